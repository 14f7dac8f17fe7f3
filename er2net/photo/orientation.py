"""The eight EXIF orientations."""

import cv2
import numpy as np

#: To stand a picture upright: whether to transpose it, then the step along its rows and along its columns.
_TURNS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
_FLIP_CODES = {(1, -1): 1, (-1, 1): 0, (-1, -1): -1}


def known_orientation(value: object) -> int:
    """Like viewers, ignore a value outside 1 to 8."""
    return int(value) if isinstance(value, int) and value in _TURNS else 1


def upright_view(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Writing to the view writes to `pixels`."""
    transposed, rows, columns = _TURNS[orientation]
    return (pixels.swapaxes(0, 1) if transposed else pixels)[::rows, ::columns]


def stored_view(upright: np.ndarray, orientation: int) -> np.ndarray:
    """The inverse of `upright_view`."""
    return upright_view(upright, inverse(orientation))


def inverse(orientation: int) -> int:
    return {6: 8, 8: 6}.get(orientation, orientation)


def turned(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """`upright_view` as a contiguous array. OpenCV makes it several times faster than NumPy, for up to 4 channels."""
    if orientation == 1 or pixels.shape[2] > 4:
        return np.ascontiguousarray(upright_view(pixels, orientation))
    transposed, rows, columns = _TURNS[orientation]
    result = cv2.transpose(pixels) if transposed else pixels
    if (rows, columns) in _FLIP_CODES:
        result = cv2.flip(result, _FLIP_CODES[rows, columns], result if transposed else None)
    return np.atleast_3d(result)
