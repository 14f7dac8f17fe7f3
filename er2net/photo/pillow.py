"""Between Pillow's images and rasters."""

import struct
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from er2net.errors import Er2netError
from er2net.photo.orientation import known_orientation
from er2net.photo.raster import Metadata, Raster, layout

EXIF_PREFIX = b"Exif\0\0"


def from_pillow(image: Image.Image) -> Raster:
    if image.mode in ("I", "F", "LAB"):
        raise Er2netError(f"images of mode {image.mode} are not supported; convert to 8 or 16 bits, grey or RGB")
    image.load()
    orientation, metadata = describe(image)
    if image.mode == "CMYK":
        return Raster(np.asarray(image), "cmyk", None, orientation, metadata)
    if image.mode.startswith("I;16"):
        return Raster(*layout(np.asarray(image).astype(np.uint16)), orientation, metadata)
    mode = ("L" if image.mode in ("1", "L", "LA", "La") else "RGB") + ("A" if image.has_transparency_data else "")
    return Raster(*layout(np.asarray(image if image.mode == mode else image.convert(mode))), orientation, metadata)


def describe(image: Image.Image) -> tuple[int, Metadata]:
    """The orientation and the metadata."""
    exif, orientation, dpi = image.info.get("exif"), None, image.info.get("dpi")
    with suppress(SyntaxError, ValueError, struct.error):  # Damaged EXIF is carried along unread.
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    return known_orientation(orientation), Metadata(
        icc=image.info.get("icc_profile") or None,
        exif=bytes(exif).removeprefix(EXIF_PREFIX) if exif else None,
        xmp=image.info.get("xmp") or None,
        dpi=(float(dpi[0]), float(dpi[1])) if dpi and min(dpi) > 0 else None,
    )


def to_pillow(pixels: np.ndarray, cmyk: bool = False) -> Image.Image:
    """(H, W, C) uint8 as an image."""
    mode = "CMYK" if cmyk else ("L", "LA", "RGB", "RGBA")[pixels.shape[2] - 1]
    return Image.frombytes(mode, pixels.shape[1::-1], np.ascontiguousarray(pixels).data)


def save_options(metadata: Metadata) -> dict[str, Any]:
    exif = metadata.exif and EXIF_PREFIX + metadata.exif
    options = {"icc_profile": metadata.icc, "exif": exif, "xmp": metadata.xmp, "dpi": metadata.dpi}
    return {name: value for name, value in options.items() if value}
