"""Reinhard's colour transfer (2001), with statistics from outside the glare."""

import cv2
import numpy as np

_RGB_TO_LMS = np.array([[0.3811, 0.5783, 0.0402], [0.1967, 0.7244, 0.0782], [0.0241, 0.1288, 0.8444]])
_LMS_TO_LAB = np.diag([3**-0.5, 6**-0.5, 2**-0.5]) @ np.array([[1, 1, 1], [1, 1, -2], [1, -1, 0]])
#: Added before the logarithm, so that noise in black pixels does not rule the statistics.
_BLACK = 16.0
#: A transfer is (2, 3): the scale and the offset of each lαβ channel.
NO_TRANSFER = np.array([np.ones(3), np.zeros(3)])
_MIN_PIXELS = 200


def fit_transfer(
    glare: np.ndarray, clean: np.ndarray, threshold: float, allowed: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The transfer that gives the aligned `clean` the colours of `glare`, and the mask of pixels outside the glare.

    Glare is whatever differs by more than `threshold` levels once the colours agree, so the two are found in turn.
    `allowed` limits the statistics further. A transfer too small to show in 8 bits is exactly `NO_TRANSFER`.
    """
    shape = glare.shape[1::-1]
    half = max(1, shape[0] // 2), max(1, shape[1] // 2)
    glare, clean = (cv2.blur(cv2.resize(image, half, interpolation=cv2.INTER_AREA), (3, 3)) for image in (glare, clean))
    usable = largest_channel(cv2.max(glare, clean)) < 250
    if allowed is not None:
        usable &= cv2.resize(allowed.view(np.uint8), half, interpolation=cv2.INTER_NEAREST) > 0
    if usable.sum() < _MIN_PIXELS:
        usable[:] = True
    reference, source = _to_lab(glare), _to_lab(clean)
    transfer = np.array([np.ones(3), np.median((reference - source)[usable][::5], axis=0)])
    for _ in range(2):
        difference = largest_channel(cv2.absdiff(glare, _from_lab(source, transfer)))
        limit = max(threshold, 2.5 * float(np.median(difference[usable][::5])))
        outside = cv2.erode((difference <= limit).view(np.uint8), np.ones((5, 5), np.uint8))
        mask = outside & usable
        if mask.sum() < _MIN_PIXELS:
            break
        (mean, deviation), (own_mean, own_deviation) = (cv2.meanStdDev(lab, mask=mask) for lab in (reference, source))
        scale = np.clip((deviation + 1e-3) / (own_deviation + 1e-3), 0.5, 2)
        transfer = np.hstack([scale, mean - scale * own_mean]).T
    if cv2.absdiff(_from_lab(source, transfer), clean)[usable].mean() < 0.25:
        transfer = NO_TRANSFER
    return transfer, cv2.resize(outside, shape, interpolation=cv2.INTER_NEAREST) > 0


def apply_transfer(image: np.ndarray, transfer: np.ndarray) -> np.ndarray:
    if np.array_equal(transfer, NO_TRANSFER):
        return image
    bands = (image[top : top + 256] for top in range(0, len(image), 256))
    return np.concatenate([_from_lab(_to_lab(band), transfer) for band in bands])


def largest_channel(image: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(image[..., 0], image[..., 1]), image[..., 2])


def _to_lab(image: np.ndarray) -> np.ndarray:
    return cv2.transform(cv2.log(cv2.transform(image.astype(np.float32) + _BLACK, _RGB_TO_LMS)), _LMS_TO_LAB)


def _from_lab(lab: np.ndarray, transfer: np.ndarray) -> np.ndarray:
    """Apply the transfer, and return to uint8 RGB."""
    matrix = _LMS_TO_LAB.T @ np.column_stack([np.diag(transfer[0]), transfer[1]])
    rgb = cv2.transform(cv2.exp(cv2.transform(lab, matrix)), np.linalg.inv(_RGB_TO_LMS))
    return np.clip(rgb + (0.5 - _BLACK), 0, 255).astype(np.uint8)
