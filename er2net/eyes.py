"""The 22 brow and eye points: numbers 17-26 and 36-47 of the 68-point scheme.

Points are (22, 2) arrays of x, y in pixels, and `eyes` is a (2, 2) array of centres. The picture's left comes first.
"""

import numpy as np

POINT_IDS = (*range(17, 27), *range(36, 48))
POINT_COLUMNS = [f"{axis}{number}" for number in POINT_IDS for axis in "xy"]
LEFT_EYE, RIGHT_EYE = slice(10, 16), slice(16, 22)
#: Point i of a mirrored face is point MIRROR[i] of the original.
MIRROR = [9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 19, 18, 17, 16, 21, 20, 13, 12, 11, 10, 15, 14]

_LEFT_BROW = [(-0.89, -0.24), (-0.79, -0.32), (-0.65, -0.37), (-0.46, -0.36), (-0.23, -0.33)]
_LEFT_LIDS = [(-0.7, 0.0), (-0.6, -0.063), (-0.44, -0.073), (-0.27, 0.03), (-0.41, 0.053), (-0.57, 0.057)]


def _typical_face() -> np.ndarray:
    points = np.zeros((22, 2))
    points[:5], points[LEFT_EYE] = _LEFT_BROW, _LEFT_LIDS
    points[LEFT_EYE] += (-0.5, 0) - points[LEFT_EYE].mean(0)
    return points + points[MIRROR] * (-1, 1)


#: A typical face in eye distances, with its eye centres at (-0.5, 0) and (0.5, 0).
TYPICAL_FACE = _typical_face()


def eye_centres(points: np.ndarray) -> np.ndarray:
    return np.stack([points[LEFT_EYE].mean(0), points[RIGHT_EYE].mean(0)])


def eye_distance(eyes: np.ndarray) -> float:
    return float(np.linalg.norm(eyes[1] - eyes[0]))


def face_to_photo(eyes: np.ndarray) -> np.ndarray:
    """The 2x3 similarity from face coordinates (those of `TYPICAL_FACE`) to pixels."""
    (dx, dy), (x, y) = eyes[1] - eyes[0], eyes.mean(0)
    return np.array([[dx, -dy, x], [dy, dx, y]], np.float64)


def transform(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return points @ matrix[:, :2].T + matrix[:, 2]


def typical_points(eyes: np.ndarray) -> np.ndarray:
    """Where the 22 points usually lie, when only the centres are known."""
    return transform(TYPICAL_FACE, face_to_photo(eyes))
