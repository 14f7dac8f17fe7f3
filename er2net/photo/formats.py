"""Which format a file is in, judged by its content, and what each format can hold."""

import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath
from typing import BinaryIO, Protocol, cast

from er2net.errors import Er2netError
from er2net.photo.raster import Colour, Raster, Size

MAX_PIXELS, MAX_FILE_BYTES = 250_000_000, 4_000_000_000
HEAD_BYTES = 16
IS_RAW = "a camera RAW file; export it from your RAW editor as TIFF or JPEG first"


class Codec(Protocol):
    """The functions of each format's module."""

    def measure(self, file: BinaryIO) -> Size: ...
    def decode(self, data: bytes) -> Raster: ...
    def encode(self, raster: Raster, file: BinaryIO) -> None: ...


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    signature: bytes
    colours: tuple[Colour, ...]
    has_alpha: bool
    has_16_bits: bool

    @property
    def codec(self) -> Codec:
        """Imported on first use, so that a JPEG does not wait for the TIFF libraries."""
        return cast(Codec, import_module(f"er2net.photo.{self.name.lower()}"))


JPEG = Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), rb"\xff\xd8\xff", ("grey", "rgb", "cmyk"), False, False)
PNG = Format("PNG", (".png",), rb"\x89PNG\r\n\x1a\n", ("grey", "rgb"), True, True)
TIFF = Format("TIFF", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]", ("grey", "rgb", "cmyk"), True, True)
WEBP = Format("WebP", (".webp",), rb"RIFF....WEBP", ("rgb",), True, False)
HEIC = Format("HEIC", (".heic", ".heif", ".hif"), rb"....ftyp(hei[cxms]|mif1)", ("grey", "rgb"), True, True)
FORMATS = (JPEG, PNG, TIFF, WEBP, HEIC)

_BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}
_RAW_SIGNATURE = rb"II\*\0....CR\x02|....ftypcrx |FUJIFILMCCD-RAW|IIR[OS]|MMOR|IIU\0|FOVb|\0MRM|II\x1a\0\0\0HEAPCCDR"
_RAW_SUFFIX = r"\.(3fr|arw|cr[23w]|dng|erf|iiq|kdc|mrw|nef|nrw|orf|pef|raf|rw[2l]|sr[2fw]|x3f)"


def named(name: str) -> Format:
    """The format called `png`, `JPEG`, `tif` and so on."""
    if format := _BY_SUFFIX.get(f".{name.lower()}"):
        return format
    raise Er2netError(f"unknown format {name!r}; choose jpg, png, tif, webp or heic")


def of_suffix(path: PurePath) -> Format | None:
    return _BY_SUFFIX.get(path.suffix.lower())


def identify(head: bytes, path: PurePath) -> Format:
    """The format of a file that starts with `head`. Many RAW files start as TIFFs, so there the name counts too."""
    format = _of_content(head)
    if not head:
        raise Er2netError("the file is empty")
    if re.match(_RAW_SIGNATURE, head, re.DOTALL) or (format in (None, TIFF) and _has_raw_suffix(path)):
        raise Er2netError(IS_RAW)
    if format is None:
        raise Er2netError("not a JPEG, PNG, TIFF, WebP or HEIC photo")
    return format


def is_meant_as_photo(head: bytes, path: PurePath) -> bool:
    """Whether a file found in a folder should be cleaned, or else reported: an empty `a.jpg` is, `notes.txt` is not."""
    if _of_content(head):
        return True
    return not path.name.startswith(".") and bool(of_suffix(path) or _has_raw_suffix(path))


def _of_content(head: bytes) -> Format | None:
    return next((format for format in FORMATS if re.match(format.signature, head, re.DOTALL)), None)


def _has_raw_suffix(path: PurePath) -> bool:
    return bool(re.fullmatch(_RAW_SUFFIX, path.suffix.lower()))
