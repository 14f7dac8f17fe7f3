"""Fit a raster to another format, giving up only what that format cannot hold."""

import io
import re
import struct
from dataclasses import replace

import cv2
import numpy as np
from PIL import ImageCms
from tifftools import TifftoolsError

from er2net.photo.colour import to_8_bits, to_rgb
from er2net.photo.formats import Format
from er2net.photo.orientation import turned
from er2net.photo.pillow import to_pillow
from er2net.photo.raster import Metadata, Raster
from er2net.photo.tags import upright_exif


def convert(raster: Raster, format: Format) -> Raster:
    """The result stands upright, since viewers disagree about the orientation tag outside JPEG."""
    pixels, losses = turned(raster.pixels, raster.orientation), [*raster.losses, *raster.conversion_losses]
    metadata, colour = _upright_metadata(raster, losses), raster.colour
    if pixels.dtype == np.uint16 and not format.has_16_bits:
        pixels = to_8_bits(pixels)
        losses.append("16 bits were reduced to 8")
    if pixels.shape[2] > raster.channels + bool(raster.alpha):
        losses.append("extra channels were dropped")
    white, values = np.iinfo(pixels.dtype).max, np.ascontiguousarray(pixels[..., : raster.channels])
    alpha = pixels[..., raster.channels, None] if raster.alpha else None
    if alpha is not None and raster.alpha == "premultiplied":
        values = cv2.divide(values, alpha.repeat(raster.channels, 2), scale=white).reshape(values.shape)
    if colour not in format.colours:
        values = _inks_to_srgb(values, metadata.icc) if colour == "cmyk" else to_rgb(values, colour)
        losses.append(f"{'CMYK' if colour == 'cmyk' else colour} was converted to RGB")
        metadata, colour = replace(metadata, icc=None), "rgb"
    if alpha is not None and not format.has_alpha:
        if alpha.min() < white:
            ink = values if colour == "cmyk" else ~values
            ink = cv2.multiply(ink, alpha.repeat(ink.shape[2], 2), scale=1 / white).reshape(ink.shape)
            values = ink if colour == "cmyk" else cv2.bitwise_not(ink).reshape(ink.shape)
            losses.append("transparent parts were laid on white")
        alpha = None
    if alpha is None:
        return Raster(values, colour, metadata=metadata, losses=tuple(losses))
    return Raster(np.dstack([values, alpha]), colour, "straight", metadata=metadata, losses=tuple(losses))


def _upright_metadata(raster: Raster, losses: list[str]) -> Metadata:
    exif, xmp, dpi = raster.metadata.exif, raster.metadata.xmp, raster.metadata.dpi
    if exif:
        try:
            upright = upright_exif(exif)
            exif = exif if raster.orientation == 1 else upright
        except TifftoolsError, ValueError, RecursionError, struct.error:
            exif = None
            losses.append("damaged EXIF data was dropped")
    xmp = xmp and re.sub(rb"(tiff:Orientation(=[\"']|>))\d", rb"\g<1>1", xmp)
    return Metadata(raster.metadata.icc, exif, xmp, (dpi[1], dpi[0]) if dpi and raster.orientation > 4 else dpi)


def _inks_to_srgb(inks: np.ndarray, icc: bytes | None) -> np.ndarray:
    if icc is None:
        return to_rgb(inks, "cmyk")
    image = to_pillow(to_8_bits(inks), cmyk=True)
    return np.asarray(
        ImageCms.profileToProfile(image, io.BytesIO(icc), ImageCms.createProfile("sRGB"), outputMode="RGB")
    )
