"""Open a file with the right codec, refuse what is too large, and name the cause of every failure."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import BinaryIO

from PIL import Image

from er2net.errors import Er2netError
from er2net.photo.formats import HEAD_BYTES, MAX_FILE_BYTES, MAX_PIXELS, Format, identify
from er2net.photo.raster import Raster, Size

_TOO_MANY_PIXELS = f"above the limit of {MAX_PIXELS / 1e6:g} megapixels"

# Pillow's own limit would refuse a 200 MP photo, and it cannot be set for one file.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Put `name` before the message of any refusal or file system error."""
    try:
        yield
    except Er2netError as error:
        raise Er2netError(f"{name}: {error}") from error
    except OSError as error:
        raise Er2netError(f"{name}: {error.strerror or error}") from error


def open_file(path: Path) -> BinaryIO:
    if path.exists() and not path.is_file():  # Opening a pipe would wait for ever.
        raise Er2netError("not a regular file")
    return path.open("rb")


def check_length(length: int) -> None:
    if length > MAX_FILE_BYTES:
        raise Er2netError(f"{length / 1e9:.1f} GB is above the limit of {MAX_FILE_BYTES / 1e9:g} GB")


def inspect(file: BinaryIO, path: PurePath) -> tuple[Format, Size]:
    """Read only the header."""
    format = identify(file.read(HEAD_BYTES), path)
    check_length(file.seek(0, io.SEEK_END))
    file.seek(0)
    with _decoding(format):
        size = format.codec.measure(file)
    if size.width * size.height > MAX_PIXELS:
        raise Er2netError(f"{size.width} x {size.height} pixels is {_TOO_MANY_PIXELS}")
    return format, size


def read(file: BinaryIO, path: PurePath) -> tuple[Raster, Format, bytes]:
    format, _ = inspect(file, path)
    file.seek(0)
    data = file.read()
    with _decoding(format):
        return format.codec.decode(data), format, data


@contextmanager
def _decoding(format: Format) -> Iterator[None]:
    try:
        yield
    except Er2netError, MemoryError:
        raise
    except Image.DecompressionBombError as error:
        raise Er2netError(_TOO_MANY_PIXELS) from error
    except Exception as error:  # The decoders' errors share no base class.
        raise Er2netError(f"truncated, damaged or unsupported {format.name} file ({str(error).strip()})") from error
