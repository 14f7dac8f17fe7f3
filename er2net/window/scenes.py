"""Pictures of scenes, and random shots of them as a camera would take them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from cachetools import LRUCache, cached

from er2net.data.sources import read_scene, scene_kind
from er2net.render.canvas import GAMMA, Rng, blur, log_uniform
from er2net.view import halve
from er2net.window.sphere import Glass, cut_view

Size = tuple[int, int]
_SMALLEST, _BYTES_IN_MEMORY = 64, 3_000_000_000
#: A panorama holds many views, so it is drawn this many times as often as a photo.
_PANORAMA_WEIGHT = 3


@dataclass(frozen=True)
class Scene:
    name: str
    path: Path

    @property
    def levels(self) -> list[np.ndarray]:
        """Each is half the size of the one before: uint8 for a photo, and linear float32 for a panorama."""
        return _levels(self.path)

    @property
    def is_panorama(self) -> bool:
        return scene_kind(self.path) == "environments"

    def shot(self, rng: Rng, size: Size) -> np.ndarray:
        """float32 display values. Those above 1 are light that the camera would clip."""
        picture = self._view(rng, size) if self.is_panorama else self._crop(rng, size)
        crisp = rng.uniform(0, 0.8)  # Resampling has softened it, and a photo that is only shrunk is sharp.
        return _graded(rng, cv2.addWeighted(picture, 1 + crisp, blur(picture, 0.7), -crisp, 0))

    def _level(self, pixels_per_pixel: float) -> np.ndarray:
        return self.levels[min(len(self.levels) - 1, max(0, int(math.log2(pixels_per_pixel) + 0.3)))]

    def _view(self, rng: Rng, size: Size) -> np.ndarray:
        glass = Glass(rng.uniform(-180, 180), float(np.clip(rng.normal(0, 16), -60, 60)), rng.uniform(40, 110))
        panorama = self._level(self.levels[0].shape[1] * glass.fov / 360 / size[0])
        axes = glass.axes * np.array([[rng.choice([-1, 1])], [log_uniform(rng, 0.65, 1.2)], [1]])
        light = cut_view(panorama, axes, glass.reach, size)
        sample = light[::4, ::4].reshape(-1, 3)
        metered = np.minimum(sample, np.quantile(sample, 0.95)).mean(0) + 1e-6
        balance = (metered.mean() / metered) ** rng.uniform(0, 0.7)
        exposure = np.diag(balance * log_uniform(rng, 0.08, 0.4) / metered.mean())
        return cv2.pow(np.clip(cv2.transform(light, exposure), 1e-6, 12), 1 / GAMMA)

    def _crop(self, rng: Rng, size: Size) -> np.ndarray:
        whole = np.array(self.levels[0].shape[1::-1])
        sides = np.minimum(whole, whole.min() * rng.uniform(0.4, 1.15) * np.exp(rng.normal(0, 0.2, 2)))
        picture = self._level(math.sqrt((sides / size).prod()))
        shrink = picture.shape[1] / whole[0]
        centre = (sides / 2 + rng.random(2) * (whole - sides)) * shrink
        turn = rng.normal(0, 0.1) + (rng.integers(4) * math.pi / 2 if rng.random() < 0.15 else 0)
        rotation = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
        linear = (sides * shrink)[:, None] * rotation * (rng.choice([-1, 1]), 1) / size
        matrix = np.c_[linear, centre - linear @ size / 2]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        shot = cv2.warpAffine(picture, matrix, size, flags=flags, borderMode=cv2.BORDER_REFLECT)
        return shot * np.float32(log_uniform(rng, 0.85, 1.2) / 255)


def _weight(levels: list[np.ndarray]) -> int:
    return sum(each.nbytes for each in levels)


@cached(LRUCache(_BYTES_IN_MEMORY, _weight))
def _levels(path: Path) -> list[np.ndarray]:
    levels = [read_scene(scene_kind(path), path).rgb]
    while min(levels[-1].shape[:2]) >= 2 * _SMALLEST:
        levels.append(halve(levels[-1]))
    return levels


class Scenes:
    """`extras` make up `extra_share` of the draws, however many they are."""

    def __init__(self, scenes: Sequence[Scene], extras: Sequence[Scene] = (), extra_share: float = 0) -> None:
        self._urn, self._places = list[Scene](), dict[Scene | None, range]()
        self._extras, self._extra_share = extras, extra_share
        for scene in scenes:
            first = len(self._urn)
            self._urn += [scene] * (_PANORAMA_WEIGHT if scene.is_panorama else 1)
            self._places[scene] = range(first, len(self._urn))

    def draw(self, rng: Rng, other_than: Scene | None = None) -> Scene:
        """It is `other_than` only if there is no other."""
        wants_extra = self._extras and rng.random() < self._extra_share
        if wants_extra and (extra := self._extras[int(rng.integers(len(self._extras)))]) != other_than:
            return extra
        left_out = self._places.get(other_than, range(0)) if len(self._places) > 1 else range(0)
        place = rng.integers(len(self._urn) - len(left_out))
        return self._urn[place + len(left_out) * (place >= left_out.start)]


def outline(rng: Rng, shape: tuple[int, ...], radius: float) -> np.ndarray:
    """The coverage of a random box, polygon or ellipse. `radius` is a share of the picture."""
    corners = int(rng.choice([4, 4, 4, 5, 7, 24, 24]))
    angles = (np.arange(corners) + 0.5) * 2 * math.pi / corners
    points = np.c_[np.cos(angles), np.sin(angles)] * np.exp(rng.normal(0, 0.5, 2))
    points += rng.normal(0, rng.random() ** 2 / corners, points.shape)
    points = points @ (np.eye(2) + rng.normal(0, 0.15, (2, 2))) * radius + rng.random(2)
    sheet = np.zeros(shape[:2], np.uint8)
    cv2.fillPoly(sheet, [(points * shape[1::-1] * 16).astype(np.int32)], 255, cv2.LINE_AA, 4)
    return sheet * np.float32(1 / 255)


def _graded(rng: Rng, picture: np.ndarray) -> np.ndarray:
    """Other colours, and mostly the deep blacks and the metered exposure of a camera's own processing."""
    if rng.random() < 0.9:
        darkest = np.quantile(np.minimum.reduce(cv2.split(picture))[::3, ::3], 0.01)
        black = min(darkest * rng.uniform(0.4, 1), rng.uniform(0.1, 0.35))
        picture = (picture - black) / (1 - black)
    saturation = 0 if rng.random() < 0.03 else log_uniform(rng, 0.75, 1.5)
    colours = saturation * np.eye(3) + (1 - saturation) / 3
    colours = colours[rng.permutation(3)] if rng.random() < 0.12 else colours
    cast = np.exp(rng.normal(0, 0.04, 3) + rng.normal(0, 0.12) * np.array([1, 0, -1]) * (rng.random() < 0.4))
    picture = cv2.transform(picture.astype(np.float32), colours * (cast[:, None] if saturation else 1))
    picture = cv2.pow(np.maximum(picture, 1e-6), log_uniform(rng, 0.9, 1.25))
    level, white = np.minimum(picture[::4, ::4], 1).mean() + 1e-3, np.quantile(picture[::4, ::4], 0.97) + 1e-3
    return picture * np.float32(np.clip(min(rng.uniform(0.25, 0.55) / level, 1.15 / white), 0.9, 1.7))
