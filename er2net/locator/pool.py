"""Heads with rendered glasses and glare, and pictures with no face. Rendering is slow, so it is done once, ahead."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from er2net.data.portraits import Library
from er2net.errors import Er2netError
from er2net.eyes import eye_centres, transform
from er2net.locator.clutter import draw_clutter
from er2net.locator.looks import Look
from er2net.locator.pyramid import Pyramid
from er2net.render.canvas import Canvas, Rng, clouds, colored, log_uniform, mix, to_bytes, to_linear
from er2net.render.frames import put_on_glasses
from er2net.render.lenses import invent_lenses
from er2net.render.pair import LIGHTS, RenderSettings, Subject, render_pair

SPRITE = Look("sprite", 192, 208, 48, 88)
FROM_FACE = cv2.invertAffineTransform(SPRITE.to_face)
SPRITE_EYES = transform(np.array([(-0.5, 0), (0.5, 0)]), FROM_FACE)

_RENDER = RenderSettings(bare_share=1, clean_share=0.5, second_light_share=0.4, lights=dict.fromkeys(LIGHTS, 1.0))
#: Of the heads in glasses: those that wear their own, and those whose eyes are hidden by glare or a dark tint.
_OWN_GLASSES_SHARE, _HIDDEN_SHARE = 0.2, 0.16
#: Of the rendered glasses, those that are faded, as fine wire and rimless ones are in a soft photo.
_FAINT_SHARE = 0.2
_GLASSES_AREA = np.array([(-1.45, -0.65), (1.45, 0.9)])


@dataclass(frozen=True)
class Sprite:
    """A head with its eye centres at `SPRITE_EYES`."""

    picture: Pyramid
    #: (22, 2), in face coordinates.
    points: np.ndarray
    glasses: bool


@dataclass(frozen=True)
class Pool:
    sprites: list[Sprite]
    photos: list[Pyramid]
    clutter: list[Pyramid]

    def draw(self, rng: Rng) -> Sprite:
        return self.sprites[rng.integers(len(self.sprites))]

    def draw_background(self, rng: Rng) -> Pyramid:
        group = self.clutter if self.clutter and rng.random() < 0.4 else self.photos
        return group[rng.integers(len(group))]


def build_pool(library: Library, split: str, faces: int, clutter: int, rng: Rng) -> Pool:
    """Every second head wears glasses. People, environments and backgrounds all come from `split`."""
    subjects, scenery = [_aligned(library.subject(row)) for row in library.rows(split)[:faces]], library.scenery(split)
    bare, wearers = [s for s in subjects if s.lenses is None], [s for s in subjects if s.lenses is not None]
    if not (bare and scenery.environments and scenery.backgrounds):
        raise Er2netError(
            f"{library.folder}: the locator needs a face without glasses, an environment and a background "
            f"in the {split} split"
        )
    settings, sprites = _RENDER.for_split(split), []
    for index in range(faces):
        glasses = bool(index % 2)
        group = wearers if glasses and wearers and rng.random() < _OWN_GLASSES_SHARE else bare
        subject = _turned(group[rng.integers(len(group))], rng)
        subject = _in_glasses(subject, rng) if glasses else subject
        picture = Pyramid(render_pair(rng, subject, scenery, settings).input)
        sprites.append(Sprite(picture, transform(subject.points, SPRITE.to_face), glasses))
    rooms = [to_bytes(panorama / (3 * np.median(panorama) + 1e-6)) for panorama in scenery.environments]
    photos = [*scenery.backgrounds, *rooms]
    photos += [variant for photo in photos for variant in (255 - photo[:, ::-1], _skin_toned(photo, rng))]
    drawn = [draw_clutter(rng, photos[rng.integers(len(photos))]) for _ in range(clutter)]
    return Pool(sprites, [Pyramid(photo) for photo in photos], [Pyramid(picture) for picture in drawn])


def _skin_toned(photo: np.ndarray, rng: Rng) -> np.ndarray:
    """Upside down, and in the colours of a face, so that colour alone never tells the two apart."""
    tint = np.outer(rng.uniform((1.1, 0.8, 0.6), (1.4, 0.95, 0.8)), np.full(3, 1 / 3))
    return cv2.transform(cv2.flip(photo, 0), 0.8 * tint + 0.2 * np.eye(3))


def _aligned(subject: Subject) -> Subject:
    return subject.warped(cv2.invertAffineTransform(SPRITE.to_photo(eye_centres(subject.points))), SPRITE.size)


def _depth(places: np.ndarray) -> np.ndarray:
    """How far a rough model of a head stands in front of its eyes, at (..., 2) face coordinates."""
    x, y = places[..., 0], places[..., 1]
    nose = np.exp(-((x / 0.22) ** 2) - ((y - 0.55) / 0.4) ** 2)
    return np.exp(-(x**2) / 1.2) - np.exp(-0.25 / 1.2) + 0.3 * nose


@cache
def _relief() -> np.ndarray:
    """Each pixel of a sprite as x, y and depth."""
    pixels = SPRITE.pixels()
    return np.dstack([pixels, _depth(transform(pixels, SPRITE.to_face)) * SPRITE.eye_distance]).astype(np.float32)


def _turned(subject: Subject, rng: Rng) -> Subject:
    """The head turned a little to the side, and up or down, since nearly all portraits face the camera."""
    turn = np.clip(rng.normal(0, (0.25, 0.12)), -0.6, 0.6)

    def moved(places: np.ndarray) -> np.ndarray:
        result = places
        for _ in range(6):
            result = places - _depth(result)[..., None] * turn
        return result

    source = cv2.transform(_relief(), np.column_stack([np.eye(2), turn]))
    rgb = cv2.remap(subject.rgb, source[..., 0], source[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    points, irises = (
        transform(moved(transform(p, SPRITE.to_face)), FROM_FACE) for p in (subject.points, subject.irises)
    )
    return Subject(rgb, points, irises, None if subject.lenses is None else moved(subject.lenses))


def _in_glasses(subject: Subject, rng: Rng) -> Subject:
    whole = Canvas(subject.rgb.shape[:2], SPRITE_EYES)
    window = whole.window(_GLASSES_AREA)
    canvas, face, lenses = whole.part(window), to_linear(subject.rgb[window]), subject.lenses
    if lenses is None:
        lenses = invent_lenses(rng)
        opacity = rng.uniform(0.45, 0.85) if rng.random() < _FAINT_SHARE else 1
        face = cv2.addWeighted(put_on_glasses(rng, face, canvas, lenses)[0], opacity, face, 1 - opacity, 0)
    if rng.random() < _HIDDEN_SHARE:
        glass = canvas.mask(list(lenses))
        colour = rng.random(3) ** rng.uniform(0, 5)
        colour *= log_uniform(rng, 0.15, 2) / colour.max() if rng.random() < 0.8 else 0.03
        cover = np.clip(rng.uniform(0.3, 1.3) - clouds(rng, canvas.shape, 4) * rng.uniform(0, 0.8), 0, 1)
        face = mix(face, colored(glass, colour), glass * cover)
    rgb = subject.rgb.copy()
    rgb[window] = to_bytes(face)
    return replace(subject, rgb=rgb, lenses=lenses)
