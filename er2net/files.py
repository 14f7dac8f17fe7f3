"""Atomic writes, content hashes and plain RGB pictures. `er2net.Photo` is for pictures whose metadata matters."""

import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from er2net.errors import Er2netError

PICTURE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp"})


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden temporary path that becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".er2net-{uuid.uuid4().hex}.part")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_rgb(path: Path) -> np.ndarray:
    """The upright picture as (H, W, 3) uint8."""
    try:
        with Image.open(path) as image:
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode.startswith("I;16"):  # Pillow clips 16-bit grey instead of scaling it.
                return np.dstack([(np.asarray(image) >> 8).astype(np.uint8)] * 3)
            return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise Er2netError(f"{path}: unreadable or truncated picture ({error})") from error


def write_rgb(path: Path, rgb: np.ndarray, quality: int = 95) -> None:
    """Save (H, W, 3) uint8 in the format of the suffix."""
    with atomic(path) as temporary:
        kind = Image.registered_extensions()[path.suffix.lower()]
        Image.fromarray(rgb).save(temporary, kind, quality=quality, subsampling=0, compress_level=1)
