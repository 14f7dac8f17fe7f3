"""What a network sees of a photo: the aligned eye strip, or the whole picture resized."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from er2net.errors import Er2netError
from er2net.eyes import face_to_photo, transform
from er2net.section import Section

#: The strip's width in eye distances, and the share of its height above the eyes. Lenses hang below the eyes.
STRIP_SPAN, STRIP_EYE_LINE = 2.3, 0.43

Window = tuple[slice, slice]


@dataclass(frozen=True)
class View(Section):
    kind: Literal["strip", "whole"]
    width: int
    height: int

    def __post_init__(self) -> None:
        if min(self.size) < 16 or self.width % 16 or self.height % 16:
            raise Er2netError(f"view: width and height must be multiples of 16, not {self.width} and {self.height}")

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def matrix(self, eyes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """The 2x3 affine from pixels of a photo of `shape` to pixels of the view."""
        if self.kind == "whole":
            return scaling(self.width / shape[1], self.height / shape[0])
        scale = self.width / STRIP_SPAN
        face_to_view = np.array([[scale, 0, (self.width - 1) / 2], [0, scale, self.height * STRIP_EYE_LINE]])
        return compose(face_to_view, cv2.invertAffineTransform(face_to_photo(eyes)))


#: The eye strip on which every model is scored.
EYE_STRIP = View("strip", 256, 112)


def scaling(x: float, y: float) -> np.ndarray:
    """The affine that `cv2.resize` applies, with pixel centres on whole numbers."""
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2]])


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1.0, 0, x], [0, 1.0, y]])


def compose(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    return outer @ np.vstack([inner, [0, 0, 1]])


def footprint(matrix: np.ndarray, size: tuple[int, int], shape: tuple[int, ...], margin: int = 0) -> Window:
    """The rows and columns of a photo that a view of `size` covers. They are empty if it lies outside."""
    corners = np.array([(0, 0), (size[0], 0), (0, size[1]), size]) - 0.5
    corners = transform(corners, cv2.invertAffineTransform(matrix))
    left, top = np.clip(np.floor(corners.min(0)) - margin, 0, shape[1::-1]).astype(int)
    right, bottom = np.clip(np.ceil(corners.max(0)) + margin + 1, 0, shape[1::-1]).astype(int)
    return slice(int(top), int(bottom)), slice(int(left), int(right))


def halve(rgb: np.ndarray) -> np.ndarray:
    """Means of 2x2 pixels, without an odd last row or column. OpenCV is several times slower at other ratios."""
    height, width = rgb.shape[0] // 2, rgb.shape[1] // 2
    return cv2.resize(rgb[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def warp(image: np.ndarray, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Cut a view without aliasing. The cost follows the area covered, not the size of the photo."""
    scale = [min(1.0, math.hypot(*column)) for column in matrix[:, :2].T]
    if min(scale) < 0.8:
        rows, columns = footprint(matrix, size, image.shape, margin=math.ceil(3 / min(scale)))
        part = image[rows, columns]
        if part.size:
            reduced = max(1, round(part.shape[1] * scale[0])), max(1, round(part.shape[0] * scale[1]))
            image = cv2.resize(part, reduced, interpolation=cv2.INTER_AREA)
            enlarge = scaling(part.shape[1] / reduced[0], part.shape[0] / reduced[1])
            matrix = compose(matrix, compose(shift(columns.start, rows.start), enlarge))
    return cv2.warpAffine(image, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
