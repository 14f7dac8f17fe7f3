"""TIFF tags with their types and sub-directories. An EXIF block is a TIFF without pixels, so this serves both."""

import io
from collections.abc import Mapping
from typing import Any, BinaryIO, Literal

import tifftools
from tifftools import Datatype, Tag

Tags = dict[int, dict[str, Any]]

#: Tags that say how pixels are stored, and so hold for one file only.
_STORAGE = {
    *(254, 255, 256, 257, 258, 259, 262, 263, 266, 273, 277, 278, 279, 280, 281, 284, 288, 289, 292, 293, 297),
    *(317, 320, 322, 323, 324, 325, 330, 338, 339, 340, 341, 347, *range(512, 522), 529, 530, 531, 532),
}
_MAX_SEEKS = 100_000


class _Bounded(io.BytesIO):
    """tifftools would follow directories that point at each other for ever."""

    seeks = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self.seeks += 1
        if self.seeks > _MAX_SEEKS:
            raise ValueError("its tags form a loop")
        return super().seek(offset, whence)


def read_tags(data: bytes) -> Tags:
    """The descriptive tags of the first directory."""
    directories = tifftools.read_tiff(_Bounded(data))["ifds"]
    tifftools.tifftools.memoize_rawdata.cache_clear()  # It would hold on to ten files' Photoshop layers.
    return _readable(directories[0])["tags"] if directories else {}


def _readable(directory: Mapping[str, Any], skipped: set[int] = _STORAGE) -> dict[str, Any]:
    """Without the tags whose values lie outside the file, and without a reference to that file."""
    tags = {code: dict(tag) for code, tag in directory["tags"].items() if "data" in tag and code not in skipped}
    for tag in tags.values():
        if "ifds" in tag:
            tag["ifds"] = [[_readable(chain[0], set())] for chain in tag["ifds"] if chain]
    return {"tags": {code: tag for code, tag in tags.items() if tag.get("ifds", True)}, "path_or_fobj": False}


def byte_order(data: bytes | None) -> Literal["<", ">"]:
    """Tags must keep their byte order: IPTC blocks and maker notes are raw bytes that rely on it."""
    return ">" if data and data.startswith(b"MM") else "<"


def to_exif(tags: Tags, order: str) -> bytes | None:
    if not tags:
        return None
    file = io.BytesIO()
    tifftools.write_tiff([{"tags": tags}], file, bigEndian=order == ">", ifdsFirst=True)
    return file.getvalue()


def upright_exif(exif: bytes) -> bytes | None:
    """The block without its orientation, and without the thumbnail, which would now lie on its side."""
    tags = {code: tag for code, tag in read_tags(exif).items() if code != Tag.Orientation.value}
    return to_exif(tags, byte_order(exif))


def copy_with_tags(source: BinaryIO, tags: Tags, target: BinaryIO) -> None:
    """Copy a TIFF, adding tags to it."""
    tiff = tifftools.read_tiff(source)
    tiff["ifds"][0]["tags"].update(tags)
    tifftools.write_tiff(tiff, target)


def bytes_tag(data: bytes, datatype: Any = Datatype.UNDEFINED) -> dict[str, Any]:
    return {"datatype": datatype, "data": data}


def tag_bytes(tag: Mapping[str, Any] | None) -> bytes | None:
    if tag is None:
        return None
    return tag["data"].encode() if isinstance(tag["data"], str) else bytes(tag["data"])
