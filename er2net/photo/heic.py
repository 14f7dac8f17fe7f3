"""HEIC, through the `heic` extra. libheif hands over upright pixels, so the orientation is reset."""

import io
from typing import BinaryIO

import numpy as np

from er2net.errors import Er2netError
from er2net.photo.pillow import EXIF_PREFIX, save_options
from er2net.photo.raster import LOST_COLOUR_CODES, LOST_EXTRAS, ONLY_STILLS, Metadata, Raster, Size, layout

try:
    import pillow_heif
except ImportError as error:
    raise Er2netError("HEIC needs an extra: pip install 'er2net[heic]'") from error

QUALITY = 75
_KEPT = (
    "bit_depth",
    "chroma",
    "nclx_profile",
    "icc_profile_type",
    "content_light_level",
    "mastering_display_colour_volume",
    "ambient_viewing_environment",
)
_SRGB_OR_UNSTATED_PRIMARIES = (1, 2)


def measure(file: BinaryIO) -> Size:
    heif = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    if len(heif) > 1:
        raise Er2netError(ONLY_STILLS)
    return Size(heif.size[0], heif.size[1], 8)  # The codecs keep planar copies.


def decode(data: bytes) -> Raster:
    heif = pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
    pixels, colour, alpha = layout(np.asarray(heif)[:, : heif.size[0]])
    info = dict(heif.info)
    pillow_heif.set_orientation(info)
    icc, exif = info.get("icc_profile"), info.get("exif")
    primaries = info.get("nclx_profile", {}).get("color_primaries", 1)
    return Raster(
        pixels,
        colour,
        "premultiplied" if heif.premultiplied_alpha else alpha,
        metadata=Metadata(icc or None, exif.removeprefix(EXIF_PREFIX) if exif else None, info.get("xmp")),
        native={name: info[name] for name in _KEPT if name in info},
        losses=(LOST_EXTRAS,) if info.get("aux") or info.get("depth_images") else (),
        conversion_losses=() if icc or primaries in _SRGB_OR_UNSTATED_PRIMARIES else (LOST_COLOUR_CODES,),
    )


def encode(raster: Raster, file: BinaryIO) -> None:
    mode = ("L" if raster.colour == "grey" else "RGB") + {None: "", "straight": "A", "premultiplied": "a"}[raster.alpha]
    mode += ";16" if raster.pixels.dtype == np.uint16 else ""
    options = {**raster.native, **save_options(raster.metadata)}
    pillow_heif.encode(mode, raster.pixels.shape[1::-1], raster.pixels.tobytes(), file, quality=QUALITY, **options)
