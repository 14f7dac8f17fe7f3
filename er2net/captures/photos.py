"""Reading a pair's files: checked against the manifest, and no larger than a stage needs."""

import math
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from PIL import Image, ImageOps

from er2net.errors import Er2netError
from er2net.files import read_rgb, sha256
from er2net.view import halve, scaling

_UNREADABLE = (OSError, SyntaxError, ValueError, Image.DecompressionBombError)


class Reduced(NamedTuple):
    """A picture that is `factor` times smaller than its photo, whose upright width and height are `size`."""

    rgb: np.ndarray
    factor: int
    size: tuple[int, int]

    @property
    def matrix(self) -> np.ndarray:
        """The affine from the photo to the picture."""
        return scaling(1 / self.factor, 1 / self.factor)


class Originals(NamedTuple):
    """The input's and the target's paths, and the hashes and the upright width and height that `validate` took."""

    paths: tuple[Path, Path]
    hashes: tuple[str, str]
    size: tuple[int, int]

    @classmethod
    def of(cls, row: Any, root: Path = Path()) -> Self:
        width, height = map(int, row.input_size.split("x"))
        return cls((root / row.input, root / row.target), (row.input_sha256, row.target_sha256), (width, height))

    def read(self, reduction: float = 1) -> list[Reduced]:
        for path, expected in zip(self.paths, self.hashes, strict=True):
            if not path.is_file() or sha256(path) != expected:
                raise Er2netError(f"{path} has changed or gone since it was validated. Run the pipeline again.")
        return [read_reduced(path, reduction) for path in self.paths]


def stored_size(path: Path) -> tuple[int, int]:
    """The width and height in the file's header, before any EXIF rotation."""
    try:
        with Image.open(path) as image:
            return image.size
    except _UNREADABLE as error:
        raise Er2netError(f"{path}: not a readable picture ({error})") from error


def read_reduced(path: Path, reduction: float) -> Reduced:
    """The upright picture, halved as often as `reduction` allows. A JPEG is decoded at that size, which is faster."""
    factor = 2 ** max(0, math.floor(math.log2(reduction)))
    rgb, done = _draft(path, factor) or (read_rgb(path), 1)
    size = rgb.shape[1] * done, rgb.shape[0] * done
    while done < factor and min(rgb.shape[:2]) >= 32:
        rgb, done = halve(rgb), 2 * done
    return Reduced(rgb, done, size)


def _draft(path: Path, factor: int) -> tuple[np.ndarray, int] | None:
    """Only by a factor that divides both sides: a part-filled last pixel would move under an EXIF rotation."""
    try:
        with Image.open(path) as image:
            factor = math.gcd(factor, 8, *image.size)
            if factor == 1 or image.mode != "RGB" or min(image.size) < 16 * factor:
                return None
            if not image.draft("RGB", (image.width // factor, image.height // factor)):
                return None
            ImageOps.exif_transpose(image, in_place=True)
            return np.asarray(image), factor
    except _UNREADABLE:
        return None  # `read_rgb` names the cause.
