"""A picture at every halving of its size, so that a view costs the same at any scale."""

import math

import cv2
import numpy as np

from er2net.view import halve

#: What the networks see beyond the edge of a photo.
OUTSIDE = (112, 112, 112)

_LOG_LEVELS = (np.log((np.arange(256) + 16) / (OUTSIDE[0] + 16)) * 1.5).astype(np.float32)


def network_input(pictures: np.ndarray) -> np.ndarray:
    """(B, H, W, 3) uint8 as float32 logarithms, in which dim light and colour casts are mere offsets."""
    return cv2.LUT(pictures.reshape(-1, *pictures.shape[2:]), _LOG_LEVELS).reshape(pictures.shape)


class Pyramid:
    """Levels are made when first needed."""

    def __init__(self, rgb: np.ndarray) -> None:
        self.levels = [rgb]
        self.height, self.width = rgb.shape[:2]

    def level(self, reduction: float) -> tuple[np.ndarray, int]:
        """The smallest level that is reduced by at most `reduction`, and its own factor."""
        index = int(math.log2(max(1.0, min(reduction, self.height, self.width))))
        while len(self.levels) <= index:
            self.levels.append(halve(self.levels[-1]))
        return self.levels[index], 2**index

    def cut(self, view_to_photo: np.ndarray, size: tuple[int, int], border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
        """The view of `size` whose pixels the 2x3 affine maps to pixels of the photo."""
        level, factor = self.level(1.3 * math.hypot(view_to_photo[0, 0], view_to_photo[1, 0]))
        matrix = view_to_photo / factor
        matrix[:, 2] += (1 / factor - 1) / 2
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(level, matrix, size, flags=flags, borderMode=border, borderValue=OUTSIDE)
