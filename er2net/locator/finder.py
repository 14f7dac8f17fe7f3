"""Find the faces in a photo: scan it, check each candidate, then read the survivors closely."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from er2net.errors import Er2netError
from er2net.eyes import eye_distance, face_to_photo, transform
from er2net.locator.inspector import Inspector
from er2net.locator.looks import CHECK, DETAIL, SCOUT_EYE_DISTANCE
from er2net.locator.pyramid import Pyramid
from er2net.locator.scout import Scout, distinct, eye_distances, sigmoid
from er2net.runtime import SHIPPED
from er2net.view import compose

#: The default search covers eyes at least this far apart: in pixels, and as a share of the longer side.
DEFAULT_MIN_PIXELS, DEFAULT_MIN_SHARE = 16.0, 0.01
SMALLEST_EYE_DISTANCE = 4.0
#: The scout resizes the photo to suit the smallest face wanted. This bounds that copy; the default needs 0.5 million.
MAX_SCANNED_PIXELS = 100e6
#: A face that measures this share of the minimum is kept, so that a measuring error never loses one at the limit.
SIZE_TOLERANCE = 0.85
#: What a candidate needs from the scout, from each of its two checks, and in the end.
MIN_SCOUT_SCORE, MIN_CHECK_SCORES, MIN_SCORE = 0.15, (0.05, 0.2), 0.9
#: Above a half, since training shows glasses too faint to see, and a bare face must stay untouched.
MIN_GLASSES = 0.75


@dataclass(frozen=True, eq=False)
class Face:
    """Coordinates are x, y in pixels of the photo, and the picture's left comes first."""

    #: (2, 2) centres.
    eyes: np.ndarray
    #: (22, 2), as in `er2net.eyes`.
    points: np.ndarray
    #: The probability that this is a face and that it wears glasses.
    glasses: float
    wears_glasses: bool
    #: The probability that this is a face.
    score: float


@dataclass(frozen=True)
class Locator:
    """It keeps nothing between calls, so threads may share one."""

    scout: Scout
    check: Inspector
    detail: Inspector

    @classmethod
    def load(cls, folder: Path = SHIPPED, threads: int | None = None) -> Self:
        folder = Path(folder)
        return cls(Scout(folder, threads), Inspector(folder, CHECK, threads), Inspector(folder, DETAIL, threads))

    def find(self, rgb: np.ndarray, min_eye_distance: float | None = None) -> list[Face]:
        """The faces in an upright (H, W, 3) uint8 photo, from left to right."""
        pyramid = _pyramid(rgb)
        if min_eye_distance is None:
            min_eye_distance = max(DEFAULT_MIN_PIXELS, DEFAULT_MIN_SHARE * max(rgb.shape[:2]))
        if not SMALLEST_EYE_DISTANCE <= min_eye_distance < math.inf:
            raise Er2netError(
                f"the smallest eye distance must be at least {SMALLEST_EYE_DISTANCE:g} pixels, not {min_eye_distance}"
            )
        smallest = SCOUT_EYE_DISTANCE * math.sqrt(pyramid.width * pyramid.height / MAX_SCANNED_PIXELS)
        if min_eye_distance < smallest:
            raise Er2netError(
                f"in a photo of this size the smallest eye distance must be at least {math.ceil(smallest)} pixels, "
                f"not {min_eye_distance:g}"
            )
        eyes, _ = self.scout.scan(pyramid, min_eye_distance, MIN_SCOUT_SCORE)
        for min_score in MIN_CHECK_SCORES:
            checked = self.check.read(pyramid, eyes)
            kept = [i for i in distinct(checked.eyes, checked.face, 0.25) if sigmoid(checked.face[i]) >= min_score]
            eyes, face_logits, glasses_logits = checked.eyes[kept], checked.face[kept], checked.glasses[kept]

        seen = self.detail.read(pyramid, eyes, mirrored_too=True)
        eyes, scores = seen.eyes, _agreed(face_logits, seen.face)
        glasses = scores * _agreed(glasses_logits, seen.glasses)
        wanted = (scores >= MIN_SCORE) & (eye_distances(eyes) >= SIZE_TOLERANCE * min_eye_distance)
        wanted &= eyes[:, 0, 0] < eyes[:, 1, 0]
        wanted &= ((eyes.mean(1) >= 0) & (eyes.mean(1) < rgb.shape[1::-1])).all(1)
        kept = [i for i in distinct(eyes, scores * wanted, reach=0.9) if wanted[i]]
        faces = [_face(eyes[i], seen.points[i], glasses[i], scores[i]) for i in kept]
        return sorted(faces, key=lambda face: tuple(face.eyes.mean(0)))

    def describe(self, rgb: np.ndarray, eyes: np.ndarray) -> Face:
        """The face whose centres are known. They are kept, and the 22 points are placed around them."""
        pyramid, eyes = _pyramid(rgb), np.array(eyes, np.float64)
        if eyes.shape != (2, 2) or not np.isfinite(eyes).all() or eye_distance(eyes) < 1:
            raise Er2netError(f"eyes must be two different points, each as x and y, not {eyes.tolist()}")
        checked = self.check.read(pyramid, eyes[None])
        seen = self.detail.read(pyramid, eyes[None], mirrored_too=True)
        onto_given = compose(face_to_photo(eyes), cv2.invertAffineTransform(face_to_photo(seen.eyes[0])))
        score, glasses = _agreed(checked.face, seen.face)[0], _agreed(checked.glasses, seen.glasses)[0]
        return _face(eyes, transform(seen.points[0], onto_given), glasses, score)


def largest(faces: list[Face]) -> Face:
    """The main face of a portrait."""
    return max(faces, key=lambda face: eye_distance(face.eyes))


def _agreed(check_logits: np.ndarray, detail_logits: np.ndarray) -> np.ndarray:
    """The two looks are fooled by different things, so each has an equal say."""
    return sigmoid((check_logits + detail_logits) / 2)


def _face(eyes: np.ndarray, points: np.ndarray, glasses: float, score: float) -> Face:
    return Face(eyes, points, float(glasses), bool(glasses >= MIN_GLASSES), float(score))


def _pyramid(rgb: np.ndarray) -> Pyramid:
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
        raise Er2netError(f"the locator needs an (H, W, 3) uint8 picture, not {rgb.shape} {rgb.dtype}")
    return Pyramid(np.ascontiguousarray(rgb))
