"""Decides which of the network's changes are glare. The rest is dropped, so that other pixels stay identical."""

import cv2
import numpy as np

from er2net.eyes import eye_distance

#: A patch is a connected area that the network changes by more than this, where white is 1.
PATCH_LEVEL = 0.012
#: It is kept if the detection exceeds `SURE` on `SURE_AREA` square eye distances of it. Once one patch has passed,
#: the face is known to have glare, and the others need only `LIKELY`.
SURE, SURE_AREA, LIKELY = 0.7, 0.001, 0.4
#: The correction fades out over this many pixels at the edge of the view.
_EDGE = 4


def glare_support(change: np.ndarray, detection: np.ndarray, distance: float) -> np.ndarray:
    """How much of `change` to apply at each pixel, from 0 to 1. `distance` is between the eyes, in pixels."""
    size = np.maximum.reduce([np.abs(plane) for plane in cv2.split(change)])
    count, labels = cv2.connectedComponents((cv2.blur(size, (3, 3)) > PATCH_LEVEL).astype(np.uint8))
    patches = labels.astype(np.intp)

    def patches_above(level: float) -> np.ndarray:
        passed = np.bincount(patches[detection > level], minlength=count) >= SURE_AREA * distance**2
        passed[0] = False
        return passed

    if not patches_above(SURE).any():
        return np.zeros_like(detection)
    kept = cv2.dilate(patches_above(LIKELY)[patches].astype(np.float32), np.ones((5, 5), np.uint8))
    rows, columns = (np.minimum(np.arange(side), np.arange(side)[::-1]).clip(0, _EDGE) / _EDGE for side in size.shape)
    return cv2.blur(kept, (5, 5)).round(4) * np.outer(rows, columns).astype(np.float32)


def blown_out(seen: np.ndarray, change: np.ndarray, eyes: np.ndarray) -> bool:
    """Whether glare clipped two channels over a quarter of either eye, which leaves next to nothing to recover."""
    # Glare of a very pure colour clips one channel to white and another to black.
    full, empty = (sum(plane > 0.92 for plane in cv2.split(each)) for each in (seen, 1 - seen))
    lost = (full >= 1) & (full + empty >= 2) & np.any([plane < -0.15 for plane in cv2.split(change)], 0)
    axes = eye_distance(eyes) * np.array([0.36, 0.16])
    for eye in eyes:
        area = cv2.ellipse(np.zeros(lost.shape, np.uint8), (eye.tolist(), axes.tolist(), 0), (1,), -1) > 0
        if np.count_nonzero(lost & area) > 0.25 * np.count_nonzero(area):
            return True
    return False
