"""JPEG: written again with the file's own tables, subsampling and metadata segments."""

import io
import struct
from dataclasses import replace
from typing import BinaryIO

from PIL.JpegImagePlugin import JpegImageFile, get_sampling

from er2net.photo.pillow import from_pillow, save_options, to_pillow
from er2net.photo.raster import LOST_CREDENTIALS, LOST_EXTRAS, Raster, Size

#: For photos that were not JPEGs before.
QUALITY = 95
_ADOBE_RGB, _ADOBE_YCCK = 0, 2
#: Segments that would be wrong in the new file, and what is lost with each. The encoder writes its own JFIF and Adobe.
_DROPPED = {
    ("APP0", b"JFIF"): None,
    ("APP14", b"Adobe"): None,
    ("APP2", b"MPF\0"): LOST_EXTRAS,
    ("APP2", b"urn:iso:std:iso:ts:21496"): LOST_EXTRAS,
    ("APP11", b"JP"): LOST_CREDENTIALS,
}


def measure(file: BinaryIO) -> Size:
    image = JpegImageFile(file)
    return Size(image.width, image.height, image.layers)


def decode(data: bytes) -> Raster:
    image = JpegImageFile(io.BytesIO(data))
    raster = from_pillow(image)
    segments, losses = [], [LOST_EXTRAS] if b"MotionPhoto" in (raster.metadata.xmp or b"") else []
    for name, content in image.applist:
        dropped = [loss for (kind, start), loss in _DROPPED.items() if kind == name and content.startswith(start)]
        losses += filter(None, dropped)
        if not dropped:
            marker = 0xFFFE if name == "COM" else 0xFFE0 + int(name.removeprefix("APP"))
            segments.append(struct.pack(">HH", marker, len(content) + 2) + content)
    transform, tables = image.info.get("adobe_transform"), [table for _, table in sorted(image.quantization.items())]
    options = {
        # Pillow writes YCCK back as plain CMYK, whose inks must not get the coarser chroma table.
        "qtables": tables[:1] if transform == _ADOBE_YCCK else tables,
        "subsampling": max(0, get_sampling(image)),
        "progressive": "progressive" in image.info,
        "keep_rgb": image.mode == "RGB" and transform == _ADOBE_RGB and get_sampling(image) == 0,
        "dpi": image.info["dpi"] if image.info.get("jfif_unit") in (1, 2) else (0, 0),
        "extra": b"".join(segments),
    }
    return replace(raster, native=options, losses=tuple(dict.fromkeys(losses)))


def encode(raster: Raster, file: BinaryIO) -> None:
    options = raster.native or {"quality": QUALITY, "subsampling": 0, **save_options(raster.metadata)}
    to_pillow(raster.pixels, cmyk=raster.colour == "cmyk").save(file, "JPEG", **options)
