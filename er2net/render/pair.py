"""Renders a glare/clean pair from a clean face, at the resolution of the picture that it is given."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from er2net.errors import Er2netError
from er2net.eyes import eye_centres, face_to_photo, transform
from er2net.render.camera import Camera
from er2net.render.canvas import Canvas, Rng, blur, pick, scaled, to_linear
from er2net.render.frames import put_on_glasses
from er2net.render.lenses import invent_lenses
from er2net.render.lights import HELD_OUT, SOURCES, Scenery
from er2net.render.makeover import add_backdrop, add_sheen, make_over
from er2net.render.reflection import pick_coating, reflect
from er2net.section import Section
from er2net.view import warp

LIGHTS = (*SOURCES, "environment")
_GLASSES_AREA = np.array([(x, y) for x in (-1.45, 1.45) for y in (-0.65, 0.9)])
#: Added linear light above this counts towards a pair's `area`.
_VISIBLE = 0.02


@dataclass(frozen=True)
class RenderSettings(Section):
    #: The share of bare faces that stay bare, and of faces in glasses that get no glare.
    bare_share: float
    clean_share: float
    second_light_share: float
    #: How often each kind of light is drawn, in any unit.
    lights: dict[str, float]

    def __post_init__(self) -> None:
        self.require("bare_share", "clean_share", "second_light_share", low=0, high=1)
        if unknown := set(self.lights) - set(LIGHTS):
            raise Er2netError(f"unknown light {min(unknown)}; the lights are {', '.join(LIGHTS)}")
        if min(self.lights.values(), default=0) < 0 or sum(self.for_training_lights().values()) <= 0:
            raise Er2netError("lights: give no negative weight, and a positive one to a light that is not held out")

    def for_training_lights(self) -> dict[str, float]:
        return {name: weight for name, weight in self.lights.items() if name not in HELD_OUT}

    def for_split(self, split: str) -> RenderSettings:
        return replace(self, lights=self.for_training_lights()) if split == "train" else self


@dataclass(frozen=True)
class Subject:
    """A face with no glare."""

    #: uint8 RGB, with the 22 points and the two iris centres in its pixels.
    rgb: np.ndarray
    points: np.ndarray
    irises: np.ndarray
    #: The outlines of the glasses that it already wears, in face coordinates, or None.
    lenses: np.ndarray | None

    def warped(self, matrix: np.ndarray, size: tuple[int, int]) -> Subject:
        points, irises = transform(self.points, matrix), transform(self.irises, matrix)
        return Subject(warp(self.rgb, matrix, size), points, irises, self.lenses)


@dataclass(frozen=True)
class Pair:
    input: np.ndarray
    target: np.ndarray
    glasses: bool
    #: `none` when there is no glare.
    light: str
    colour: str
    #: The most linear light added, where 1 is white, and the area that it visibly covers, in square eye distances.
    strength: float
    area: float


def render_pair(rng: Rng, subject: Subject, scenery: Scenery, settings: RenderSettings) -> Pair:
    whole = Canvas(subject.rgb.shape[:2], eye_centres(subject.points))
    window = whole.window(_GLASSES_AREA)
    canvas, scene = whole.part(window), to_linear(subject.rgb)
    to_face = cv2.invertAffineTransform(face_to_photo(whole.eyes))
    make_over(rng, scene[window], canvas, transform(subject.points, to_face), transform(subject.irises, to_face))
    lenses, frame = subject.lenses, None
    if rng.random() < 0.2:
        add_sheen(rng, scene, whole)
    if lenses is None and rng.random() < 0.25:
        add_backdrop(rng, scene, whole)
    if lenses is None and rng.random() >= settings.bare_share:
        lenses = invent_lenses(rng)
        scene[window], frame = put_on_glasses(rng, scene[window], canvas, lenses)

    camera = Camera.random(rng, canvas.scale, float(np.mean(cv2.mean(scene[window])[:3])))
    scene = camera.expose(scene)
    target = camera.record(scene)
    if lenses is None or rng.random() < settings.clean_share:
        return Pair(target, target, lenses is not None, "none", "none", 0.0, 0.0)

    light = pick(rng, settings.lights)
    coating = pick_coating(rng, light)
    glare = reflect(rng, canvas, lenses, light, coating, scenery)
    if rng.random() < settings.second_light_share:
        second = light if rng.random() < 0.4 else pick(rng, settings.lights)
        glare += reflect(rng, canvas, lenses, second, coating, scenery) * rng.uniform(0.3, 1)
    if frame is not None:
        glare = scaled(glare, 1 - frame)
    if rng.random() < 0.4:  # Dust and the camera's own lens spread some of the light.
        glare += blur(glare, rng.uniform(0.012, 0.03) * canvas.scale) * rng.uniform(0.05, 0.3)
    scene[window] = camera.add_light(scene[window], glare)
    peak = np.maximum(np.maximum(glare[..., 0], glare[..., 1]), glare[..., 2])
    area = np.count_nonzero(peak > _VISIBLE) / canvas.scale**2
    return Pair(camera.record(scene), target, True, light, coating, float(peak.max()), float(area))
