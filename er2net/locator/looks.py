"""The three looks that the locator takes. Weights fit only these sizes, so they are not settings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from er2net.eyes import face_to_photo
from er2net.view import compose

#: The scout scans every octave of the photo for eyes this many pixels apart, up to twice as many.
SCOUT_EYE_DISTANCE = 7.0
#: Pixels per cell of the scout's output.
SCOUT_STRIDE = 8


@dataclass(frozen=True)
class Look:
    """An aligned crop around a pair of eyes. Mirroring it mirrors face coordinates."""

    name: str
    width: int
    height: int
    eye_distance: float
    eye_line: float

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @cached_property
    def to_face(self) -> np.ndarray:
        return np.array([[1, 0, -(self.width - 1) / 2], [0, 1, -self.eye_line]]) / self.eye_distance

    def pixels(self) -> np.ndarray:
        """(H, W, 2): the x and y of each pixel."""
        return np.dstack(np.meshgrid(np.arange(self.width), np.arange(self.height)))

    def to_photo(self, eyes: np.ndarray) -> np.ndarray:
        return compose(face_to_photo(eyes), self.to_face)


#: The whole head, coarsely: is this a face, and where exactly?
CHECK = Look("check", 48, 48, 15, 18)
#: Temple to temple, finely enough to show rimless glasses.
DETAIL = Look("detail", 112, 64, 44, 28)


def file_name(network: str) -> str:
    return f"locator-{network}.onnx"


FILES = [file_name(network) for network in ("scout", CHECK.name, DETAIL.name)]


def cell_centres(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """x, y in pixels of those cells of the scout's output."""
    return np.stack([columns, rows], -1) * SCOUT_STRIDE + (SCOUT_STRIDE - 1) / 2
