"""Reinhard's colour transfer (2001), with statistics from outside the glare."""

import cv2
import numpy as np

_RGB_TO_LMS = np.array([[0.3811, 0.5783, 0.0402], [0.1967, 0.7244, 0.0782], [0.0241, 0.1288, 0.8444]])
_LMS_TO_LAB = np.diag([3**-0.5, 6**-0.5, 2**-0.5]) @ np.array([[1, 1, 1], [1, 1, -2], [1, -1, 0]])
#: Added before the logarithm, so that noise in black pixels does not rule the statistics.
_BLACK = 8.0
_RGB_TO_RAISED_LMS = np.column_stack([_RGB_TO_LMS, _RGB_TO_LMS.sum(1) * _BLACK])
_RAISED_LMS_TO_RGB = np.column_stack([np.linalg.inv(_RGB_TO_LMS), np.full(3, -_BLACK)])
#: A transfer is (2, 3): the scale and the offset of each lαβ channel.
NO_TRANSFER = np.array([np.ones(3), np.zeros(3)])
#: Levels from here up may be clipped.
CLIPPED = 250
_MIN_PIXELS = 200
_MARGIN = np.ones((5, 5), np.uint8)


def fit_transfer(
    glare: np.ndarray, clean: np.ndarray, threshold: float, allowed: np.ndarray | None = None
) -> np.ndarray:
    """The transfer that gives the aligned `clean` the colours of `glare`. Pictures of 128 px a side are enough.

    Whatever differs by more than `threshold` levels once the colours roughly agree is left out, as is all outside
    `allowed`. A transfer too small to show in 8 bits is exactly `NO_TRANSFER`.
    """
    usable = cv2.inRange(cv2.max(glare, clean), np.zeros(3, np.uint8), np.full(3, CLIPPED - 1, np.uint8))
    usable = cv2.erode(usable, np.ones((3, 3), np.uint8))
    if allowed is not None and np.count_nonzero(cv2.min(usable, allowed)) >= _MIN_PIXELS:
        usable = cv2.min(usable, allowed)
    if np.count_nonzero(usable) < _MIN_PIXELS:
        return NO_TRANSFER
    glare, clean = cv2.blur(glare, (3, 3)), cv2.blur(clean, (3, 3))
    reference, source = _to_lab(glare), _to_lab(clean)
    sample = np.flatnonzero(usable)[::13]
    transfer = np.array([np.ones(3), np.median((reference - source).reshape(-1, 3)[sample], axis=0)])
    for leniency in (4, 1):  # A changed tone curve first passes for glare.
        difference = largest_channel(cv2.absdiff(glare, _from_lab(source, transfer)))
        limit = max(leniency * threshold, 2.5 * float(np.median(difference.ravel()[sample])))
        mask = cv2.min(cv2.erode((difference <= limit).view(np.uint8), _MARGIN), usable)
        if np.count_nonzero(mask) < _MIN_PIXELS:
            break
        (mean, deviation), (own_mean, own_deviation) = (cv2.meanStdDev(lab, mask=mask) for lab in (reference, source))
        scale = np.clip((deviation + 1e-3) / (own_deviation + 1e-3), 0.5, 2)
        transfer = np.hstack([scale, mean - scale * own_mean]).T
    change = max(cv2.mean(cv2.absdiff(_from_lab(source, transfer), clean), usable))
    return NO_TRANSFER if change < 0.25 else transfer


def apply_transfer(clean: np.ndarray, transfer: np.ndarray, glare: np.ndarray) -> np.ndarray:
    """`clean` in its new colours. A clipped highlight has no known level, so it is not dimmed below `glare`."""
    if np.array_equal(transfer, NO_TRANSFER):
        return clean
    bands = (clean[top : top + 256] for top in range(0, len(clean), 256))
    matched = np.concatenate([_from_lab(_to_lab(band), transfer) for band in bands])
    highlights = cv2.threshold(clean, CLIPPED - 1, 0, cv2.THRESH_TOZERO)[1]
    return cv2.max(matched, cv2.min(highlights, glare))


def outside_glare(glare: np.ndarray, clean: np.ndarray, threshold: float) -> np.ndarray:
    """A uint8 mask of all but the glare and its edge. Where the input is darker there is no glare, only error."""
    glare, clean = cv2.blur(glare, (3, 3)), cv2.blur(clean, (3, 3))
    brighter, darker = (largest_channel(cv2.subtract(a, b)) > threshold for a, b in ((glare, clean), (clean, glare)))
    return cv2.max(cv2.erode((~brighter).view(np.uint8), _MARGIN), (darker & ~brighter).view(np.uint8))


def largest_channel(image: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(image)
    return cv2.max(cv2.max(red, green), blue)


def _to_lab(image: np.ndarray) -> np.ndarray:
    return cv2.transform(cv2.log(cv2.transform(image.astype(np.float32), _RGB_TO_RAISED_LMS)), _LMS_TO_LAB)


def _from_lab(lab: np.ndarray, transfer: np.ndarray) -> np.ndarray:
    """Apply the transfer, and return to uint8 RGB."""
    matrix = _LMS_TO_LAB.T @ np.column_stack([np.diag(transfer[0]), transfer[1]])
    rgb = cv2.transform(cv2.exp(cv2.transform(lab, matrix)), _RAISED_LMS_TO_RGB)
    return cv2.convertScaleAbs(cv2.threshold(rgb, 0, 0, cv2.THRESH_TOZERO)[1])
