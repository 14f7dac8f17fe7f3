"""WebP: lossless stays lossless."""

import io
import struct
from dataclasses import replace
from typing import BinaryIO

from PIL.WebPImagePlugin import WebPImageFile

from er2net.errors import Er2netError
from er2net.photo.pillow import from_pillow, save_options, to_pillow
from er2net.photo.raster import ONLY_STILLS, Raster, Size

#: A WebP does not record the quality that it was saved with.
QUALITY = 95


def measure(file: BinaryIO) -> Size:
    image = WebPImageFile(file)
    if image.is_animated:
        raise Er2netError(ONLY_STILLS)
    return Size(image.width, image.height, 8)  # The decoder keeps two RGBA canvases.


def decode(data: bytes) -> Raster:
    return replace(from_pillow(WebPImageFile(io.BytesIO(data))), native={"lossless": _is_lossless(data)})


def encode(raster: Raster, file: BinaryIO) -> None:
    # Without loss, `quality` is the effort spent, and `exact` keeps the colours under transparent pixels.
    options = (
        {"lossless": True, "exact": True, "quality": 50} if raster.native.get("lossless") else {"quality": QUALITY}
    )
    to_pillow(raster.pixels).save(file, "WEBP", **options, **save_options(raster.metadata))


def _is_lossless(data: bytes) -> bool:
    """No library reports it. The RIFF chunk that holds the pixels is VP8L if so, and VP8 if not."""
    offset = 12
    while not (name := data[offset : offset + 4]).startswith((b"VP8 ", b"VP8L", b"ANMF")):
        (length,) = struct.unpack_from("<I", data, offset + 4)
        offset += 8 + length + length % 2
    return name != b"VP8 "
