"""Undoing the small movement between the two shots of a pair."""

import cv2
import numpy as np

from er2net.eyes import face_to_photo, transform
from er2net.view import compose

IDENTITY = np.eye(2, 3)
FACE_SIZE = (256, 224)
#: From face coordinates to the face crop, which runs from the forehead to the upper lip with the eyes 96 px apart.
FACE_TO_CROP = np.array([[96.0, 0, 127.5], [0, 96.0, 104]])
#: Tracks shorter than this many pixels are noise.
_STILL = 0.08
_MIN_TRACKS = 8


def face_matrix(eyes: np.ndarray) -> np.ndarray:
    """The affine from the photo to its face crop."""
    return compose(FACE_TO_CROP, cv2.invertAffineTransform(face_to_photo(eyes)))


def estimate_motion(glare: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """The similarity that lays `clean` on `glare`: exactly `IDENTITY` if nothing moved or nothing can be tracked.

    Corners are chosen on the clean picture, and RANSAC drops those that glare or an eyelid drags away.
    """
    fixed, moving = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (glare, clean))
    corners = cv2.goodFeaturesToTrack(moving, 120, 0.002, max(moving.shape) / 24)
    if corners is None:
        return IDENTITY
    moving = cv2.LUT(moving, _exposure_curve(moving, fixed))
    tracked, status, errors = cv2.calcOpticalFlowPyrLK(moving, fixed, corners, corners.copy(), winSize=(15, 15))
    found, error = status.ravel() > 0, errors.ravel().astype(float)
    if found.sum() < _MIN_TRACKS:
        return IDENTITY
    good = found & (error <= np.quantile(error[found], 0.7))
    start, end = corners.reshape(-1, 2)[good], tracked.reshape(-1, 2)[good]
    if np.median(np.linalg.norm(end - start, axis=1)) < _STILL:
        return IDENTITY
    matrix, _ = cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=0.4)
    return IDENTITY if matrix is None or not 0.5 < np.linalg.det(matrix[:, :2]) < 2 else matrix


def to_photo(motion: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A motion measured in the crop that `matrix` cuts, in pixels of the photo."""
    if np.array_equal(motion, IDENTITY):
        return IDENTITY
    return compose(cv2.invertAffineTransform(matrix), compose(motion, matrix))


def half(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def move(image: np.ndarray, motion: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if np.array_equal(motion, IDENTITY) and image.shape == shape:
        return image
    return cv2.warpAffine(image, motion, shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def fill_unseen(target: np.ndarray, glare: np.ndarray, matrix: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A target that `matrix` cut from a photo of `shape`, with `glare` along the edge that the photo did not see."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * np.subtract(shape[1::-1], 1)
    unseen = np.ones(glare.shape[:2], np.uint8)
    cv2.fillConvexPoly(unseen, transform(corners, matrix).round().astype(np.int32), 0)
    return cv2.copyTo(glare, unseen, target.copy())


def shift_share(motion: np.ndarray, shape: tuple[int, ...]) -> float:
    """How far the middle half of the picture moves at most, as a share of the longer side."""
    corners = np.array([(1, 1), (3, 1), (1, 3), (3, 3)]) / 4 * shape[1::-1]
    return float(np.linalg.norm(transform(corners, motion) - corners, axis=1).max() / max(shape[:2]))


def _exposure_curve(source: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """A look-up table for the median gain, since tracking assumes equal brightness."""
    gain = np.median((reference[::4, ::4] + 1.0) / (source[::4, ::4] + 1.0))
    return np.clip(np.rint(np.arange(1, 257) * gain - 1), 0, 255).astype(np.uint8)
