"""Finds the part of a scene that the glass reflects, and lays it over the photo."""

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from er2net.render.canvas import blur

#: The search sees the photo at this side, as a square.
SIDE = 96
#: The window's size beside the largest one that fits the scene. Above 1 the glass shows more than the scene does.
SCALES = tuple(np.geomspace(0.4, 1.2, 19))
#: The corners of a whole picture, clockwise from the top left, as shares of its sides.
WHOLE = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])
#: The pixels by which a window may hang over the scene's edge, since nobody turns round by exactly 180°.
_OVERHANG = SIDE // 6
#: Slopes below this, in linear light, count for less: in the photo, and in the scene, whose faint edges leave no trace.
_FAINT_IN_PHOTO, _FAINT_IN_SCENE = 0.004, 0.02

#: Takes a picture and a smaller one, and gives their normalised correlation at each position.
Correlation = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Match:
    #: The normalised correlation of the edges.
    score: float
    #: Where the photo's corners lie in the scene, as in `WHOLE`.
    corners: np.ndarray


def tone_curve[Pixels: Any](scene: Pixels) -> Pixels:
    """The photometric alignment, on an array or a tensor of values from 0 to 1. In glass the middle tones darken."""
    return 0.47 * scene + 0.53 * scene**7


def by_fft(picture: np.ndarray, window: np.ndarray) -> np.ndarray:
    """OpenCV correlates in the Fourier domain, and normalises with summed-area tables."""
    return cv2.matchTemplate(picture, window, cv2.TM_CCORR_NORMED)


class Search:
    """Both pictures are uint8 RGB, and the scene is already mirrored. The photo may be squeezed from its `aspect`."""

    def __init__(self, photo: np.ndarray, scene: np.ndarray, aspect: float) -> None:
        small = cv2.resize(photo, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        self._wanted = _edges(_grey(small) ** 2, _FAINT_IN_PHOTO)
        self._scene, wider = tone_curve(_grey(scene)) ** 2, scene.shape[1] / scene.shape[0] / aspect
        self._size = np.array([max(wider, 1), max(1 / wider, 1)]) * SIDE

    def windows(self, scales: Iterable[float] = SCALES, correlate: Correlation = by_fft) -> list[Match]:
        """The best window at each scale, best first."""
        matches = []
        for scale in scales:
            size = np.round(self._size / scale).astype(int)
            seen = _edges(cv2.resize(self._scene, size.tolist(), interpolation=cv2.INTER_AREA), _FAINT_IN_SCENE)
            padded = cv2.copyMakeBorder(seen, _OVERHANG, _OVERHANG, _OVERHANG, _OVERHANG, cv2.BORDER_CONSTANT)
            # The faint constant keeps a featureless window from dividing by zero.
            _, score, _, corner = cv2.minMaxLoc(correlate(padded + np.float32(0.003), self._wanted))
            matches.append(Match(score, (WHOLE * SIDE + corner - _OVERHANG) / size))
        return sorted(matches, key=lambda match: -match.score)

    def warped(self, match: Match, steps: Iterable[float] = (0.03, 0.02, 0.01, 0.005)) -> Match:
        """Moves each corner by these shares of the window if the score rises, to follow perspective and tilt."""
        span = match.corners[2] - match.corners[0]
        scene = reduced_for(self._scene, match.corners, (SIDE, SIDE))

        def scored(corners: np.ndarray) -> Match:
            seen = _edges(crop(scene, corners, (SIDE, SIDE), cv2.BORDER_REPLICATE), _FAINT_IN_SCENE)
            lengths = cv2.norm(seen) * cv2.norm(self._wanted) + 1e-6
            return Match(float(np.vdot(seen, self._wanted)) / lengths, corners)

        best = scored(match.corners)
        for step, move in itertools.product(steps, np.eye(8).reshape(8, 4, 2) * span):
            tries = [scored(best.corners + sign * step * move) for sign in (1, -1)]
            best = max(best, *tries, key=lambda each: each.score)
        return best


def laid(scene: np.ndarray, corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A uint8 RGB scene on a photo of `size`, as RGBA that is 0 where the scene ends."""
    return crop(cv2.cvtColor(reduced_for(scene, corners, size), cv2.COLOR_RGB2RGBA), corners, size, cv2.BORDER_CONSTANT)


def crop(picture: np.ndarray, corners: np.ndarray, size: tuple[int, int], border: int) -> np.ndarray:
    source, goal = corners * picture.shape[1::-1] - 0.5, WHOLE * size - 0.5
    matrix = cv2.getPerspectiveTransform(source.astype(np.float32), goal.astype(np.float32))
    return cv2.warpPerspective(picture, matrix, size, borderMode=border)


def reduced_for(picture: np.ndarray, corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Small enough that a crop of `size` does not alias."""
    sides = np.array(size) / np.ptp(corners, axis=0)
    if (sides > 0.8 * np.array(picture.shape[1::-1])).all():
        return picture
    return cv2.resize(picture, list(map(math.ceil, sides)), interpolation=cv2.INTER_AREA)


def _grey(rgb: np.ndarray) -> np.ndarray:
    return cv2.transform(rgb.astype(np.float32), np.full((1, 3), 1 / 765))


def _edges(light: np.ndarray, faint: float) -> np.ndarray:
    """Signed gradients, each relative to those near it. A faint reflection then counts as much as what lies behind."""
    smooth = blur(light, 0.6)
    x, y = (cv2.Sobel(smooth, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1)))
    x, y = x - cv2.blur(x, (9, 9)), y - cv2.blur(y, (9, 9))  # Even shading would match any other.
    near = np.sqrt(blur(x * x + y * y, 1.5) + faint**2)
    return cv2.merge([x / near, y / near])
