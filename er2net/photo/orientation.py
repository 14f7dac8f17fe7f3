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


def upright_rgb(rgb: np.ndarray, orientation: int) -> np.ndarray:
    """The same as a contiguous array. OpenCV makes it several times faster than NumPy."""
    transposed, rows, columns = _TURNS[orientation]
    rgb = cv2.transpose(rgb) if transposed else rgb
    if (rows, columns) in _FLIP_CODES:
        rgb = cv2.flip(rgb, _FLIP_CODES[rows, columns], rgb if transposed else None)
    return np.ascontiguousarray(rgb)
