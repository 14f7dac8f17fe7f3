"""Drawing in face coordinates, and the random draws that the renderer shares."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from er2net.eyes import eye_distance, face_to_photo, transform

Rng = np.random.Generator

GAMMA = 2.2
_LINEAR = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)
_SUBPIXEL_BITS, _SUPERSAMPLE = 4, 2


def to_linear(rgb: np.ndarray) -> np.ndarray:
    return cv2.LUT(rgb, _LINEAR)


def to_bytes(linear: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(np.clip(linear, 1e-8, 1) ** np.float32(1 / GAMMA), alpha=255)


def pick[T](rng: Rng, weights: Mapping[T, float]) -> T:
    edges = np.cumsum(list(weights.values()))
    return list(weights)[int(np.searchsorted(edges, rng.random() * edges[-1]))]


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def clouds(rng: Rng, shape: tuple[int, ...], cells: int) -> np.ndarray:
    """Smooth noise, roughly in [0, 1], with `cells` features from top to bottom."""
    coarse = rng.random((cells + 1, 1 + max(1, cells * shape[1] // shape[0])), np.float32)
    return cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    size = 2 * math.ceil(2.2 * sigma) + 1
    return image if sigma < 0.3 else cv2.GaussianBlur(image, (size, size), sigma)


def colored(plane: np.ndarray, color: np.ndarray | tuple[float, ...], base: np.ndarray | float = 0.0) -> np.ndarray:
    """`base + plane * color` as (H, W, 3). NumPy is ten times slower at broadcasting over a short last axis."""
    matrix = np.empty((3, 2), np.float32)
    matrix[:, 0], matrix[:, 1] = color, base
    return cv2.transform(plane, matrix)


def scaled(image: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """An (H, W, 3) picture times an (H, W) plane."""
    return image * cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB)


def mix(under: np.ndarray, over: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return under + scaled(over - under, alpha)


@dataclass(frozen=True)
class Canvas:
    """A picture's pixel grid. Shapes are given in eye distances, with the eyes at (-0.5, 0) and (0.5, 0)."""

    shape: tuple[int, int]
    eyes: np.ndarray

    @property
    def scale(self) -> float:
        return eye_distance(self.eyes)

    def pixels(self, points: np.ndarray) -> np.ndarray:
        return transform(points, face_to_photo(self.eyes))

    def mask(self, fills: list[np.ndarray], strokes: list[tuple[np.ndarray, float]] | None = None) -> np.ndarray:
        """The coverage of polygons, and of open lines with their widths."""
        sheet = np.zeros((self.shape[0] * _SUPERSAMPLE, self.shape[1] * _SUPERSAMPLE), np.uint8)
        for polygon in fills:
            cv2.fillPoly(sheet, [self._fixed(polygon)], 255, cv2.LINE_8, _SUBPIXEL_BITS)
        for line, width in strokes or []:
            thickness = max(1, round(width * self.scale * _SUPERSAMPLE))
            cv2.polylines(sheet, [self._fixed(line)], False, 255, thickness, cv2.LINE_8, _SUBPIXEL_BITS)
        coverage = cv2.resize(sheet, self.shape[::-1], interpolation=cv2.INTER_AREA) * np.float32(1 / 255)
        return blur(coverage, 0.45)

    def _fixed(self, points: np.ndarray) -> np.ndarray:
        return (((self.pixels(points) + 0.5) * _SUPERSAMPLE - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)

    def window(self, points: np.ndarray) -> tuple[slice, slice]:
        """The rows and columns around `points`, never empty."""
        pixels = self.pixels(points)
        left, top = np.clip(pixels.min(0) - 2, 0, np.array(self.shape[::-1]) - 2).astype(int)
        right, bottom = np.clip(pixels.max(0) + 3, (left + 2, top + 2), self.shape[::-1]).astype(int)
        return slice(top, bottom), slice(left, right)

    def part(self, window: tuple[slice, slice]) -> Canvas:
        rows, columns = window
        return Canvas((rows.stop - rows.start, columns.stop - columns.start), self.eyes - (columns.start, rows.start))

    def coordinates(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's place on the face, as two (H, W) planes."""
        (a, b, c), (d, e, f) = cv2.invertAffineTransform(face_to_photo(self.eyes)).astype(np.float32)
        x, y = np.arange(self.shape[1], dtype=np.float32), np.arange(self.shape[0], dtype=np.float32)[:, None]
        return a * x + (b * y + c), d * x + (e * y + f)
