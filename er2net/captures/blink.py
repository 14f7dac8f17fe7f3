"""Telling a blink from glare over an eye. Glare adds light: it darkens nothing, and only fades what is under it."""

import cv2
import numpy as np

from er2net.captures.align import FACE_TO_CROP
from er2net.eyes import LEFT_EYE, RIGHT_EYE, transform

#: The rows and columns of the face crop that hold the eyes.
EYE_BAND = slice(88, 120), slice(52, 204)
#: Lids closer than this share of the eye's width are shut. A broad smile leaves more.
_SHUT = 0.08
#: In 8-bit levels: darker by more than noise, and so bright that a camera's roll-off may have flattened all detail.
_DARKER, _WASHED_OUT = 14, 200
#: An edge should show if glare leaves it this many levels a pixel. It is lost below the first share of that, and
#: covered by an edge of the glare above the second.
_VISIBLE, _LOST, _COVERED = 1.5, 0.25, 3
#: Counted as kept edges, so that a few pixels of a hidden eye decide nothing.
_DOUBT = 250


def _eye_masks() -> list[np.ndarray]:
    y, x = np.mgrid[EYE_BAND]
    unit = FACE_TO_CROP[0, 0]
    centres = transform(np.array([(-0.5, 0), (0.5, 0)]), FACE_TO_CROP)
    return [np.hypot((x - cx) / (0.22 * unit), (y - cy) / (0.1 * unit)) <= 1 for cx, cy in centres]


_EYES = _eye_masks()
_BOTH_EYES = np.flatnonzero(_EYES[0] | _EYES[1])


def eyes_shut(points: np.ndarray) -> bool:
    """Whether the 22 points show both eyes closed."""
    lids = np.stack([points[LEFT_EYE], points[RIGHT_EYE]])
    gaps = np.linalg.norm(lids[:, [1, 2]] - lids[:, [5, 4]], axis=2).mean(1)
    return bool((gaps < _SHUT * np.linalg.norm(lids[:, 0] - lids[:, 3], axis=1)).all())


def eye_change(glare: np.ndarray, clean: np.ndarray) -> float:
    """The share of the eyes that changed in a way that added light cannot explain, from two matched `EYE_BAND`s."""
    return min(1.0, _darkened(glare, clean) + _lost_edges(glare, clean))


def _darkened(glare: np.ndarray, clean: np.ndarray) -> float:
    darkest_nearby = cv2.erode(clean, np.ones((3, 3), np.uint8)).astype(np.float32)
    limit = np.minimum(_DARKER, 3 + darkest_nearby.mean(2) / 10)  # A dark lid differs little from its iris.
    darker = cv2.blur(darkest_nearby - glare, (3, 3)).mean(2) > limit
    return max(float(darker[eye].mean()) for eye in _EYES)


def _lost_edges(glare: np.ndarray, clean: np.ndarray) -> float:
    """The share of the target's edges that should show through the glare, and do so in no channel."""
    (level, slope), (own_level, own_slope) = _levels_and_slopes(glare), _levels_and_slopes(clean)
    black = own_level.min(1, keepdims=True) - 5
    fading = np.minimum(1, (own_level - black) / np.maximum(level - black, 1))
    fading *= np.clip((_WASHED_OUT - level) / np.maximum(_WASHED_OUT - own_level, 10), 0, 1)
    strength = np.hypot(*own_slope) + 1e-3
    expected, found = strength * fading, (slope * own_slope).sum(0) / strength
    visible = expected > _VISIBLE
    kept = (visible & (found > _LOST * expected)).any(0)
    lost = (visible & (np.hypot(*slope) < _COVERED * expected)).any(0) & ~kept
    weight = expected.max(0)
    return float(weight[lost].sum() / (weight[lost | kept].sum() + _DOUBT))


def _levels_and_slopes(band: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eyes' pixels as (3, N), and their gradients as (2, 3, N)."""
    smooth = cv2.GaussianBlur(band.astype(np.float32), (5, 5), 0.7)
    planes = [smooth, cv2.Sobel(smooth, -1, 1, 0, scale=1 / 8), cv2.Sobel(smooth, -1, 0, 1, scale=1 / 8)]
    values = np.array([plane.reshape(-1, 3)[_BOTH_EYES].T for plane in planes])
    return values[0], values[1:]
