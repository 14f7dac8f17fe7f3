"""Telling a blink from glare over an eye."""

import cv2
import numpy as np

from er2net.captures.align import FACE_TO_CROP
from er2net.eyes import transform


#: The rows and columns of the face crop that hold the eyes.
EYE_BAND = slice(88, 120), slice(52, 204)


def _eye_masks() -> list[np.ndarray]:
    y, x = np.mgrid[EYE_BAND]
    unit = FACE_TO_CROP[0, 0]
    centres = transform(np.array([(-0.5, 0), (0.5, 0)]), FACE_TO_CROP)
    return [np.hypot((x - cx) / (0.22 * unit), (y - cy) / (0.1 * unit)) <= 1 for cx, cy in centres]


_EYES = _eye_masks()


def eye_change(glare: np.ndarray, clean: np.ndarray) -> float:
    """The share of an eye that changed in a way that added light cannot explain, from two matched `EYE_BAND`s."""
    darker = cv2.blur(cv2.erode(clean, np.ones((3, 3), np.uint8)).astype(np.float32) - glare, (3, 3)).mean(2) > 14
    return max(float(darker[eye].mean()) for eye in _EYES)
