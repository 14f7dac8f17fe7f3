"""TIFF. tifffile codes the pixels, and tifftools carries the tags over, EXIF and GPS directories included."""

import io
import tempfile
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC
from tifftools import Datatype

from er2net.errors import Er2netError
from er2net.photo.formats import IS_RAW
from er2net.photo.orientation import known_orientation
from er2net.photo.raster import CHANNELS, LOST_PALETTE, ONLY_STILLS, Alpha, Colour, Metadata, Raster, Size
from er2net.photo.tags import Tags, byte_order, bytes_tag, copy_with_tags, read_tags, tag_bytes, to_exif

_ORIENTATION, _XMP, _IPTC, _PHOTOSHOP, _ICC, _LAYERS, _DNG_VERSION = 274, 700, 33723, 34377, 34675, 37724, 50706
_PHOTOMETRICS = {"grey": PHOTOMETRIC.MINISBLACK, "rgb": PHOTOMETRIC.RGB, "cmyk": PHOTOMETRIC.SEPARATED}
_COLOURS: dict[int, Colour] = {
    PHOTOMETRIC.MINISWHITE: "grey",
    PHOTOMETRIC.MINISBLACK: "grey",
    PHOTOMETRIC.RGB: "rgb",
    PHOTOMETRIC.PALETTE: "rgb",
    PHOTOMETRIC.SEPARATED: "cmyk",
}
_ALPHAS: dict[int, Alpha] = {EXTRASAMPLE.UNASSALPHA: "straight", EXTRASAMPLE.ASSOCALPHA: "premultiplied"}
#: Any other compression becomes Deflate, so that a TIFF never loses detail.
_KEPT_COMPRESSIONS = {COMPRESSION.NONE, COMPRESSION.LZW, COMPRESSION.PACKBITS, COMPRESSION.DEFLATE, COMPRESSION.ZSTD}
_LOST_LAYERS = "Photoshop layers were flattened"


def measure(file: BinaryIO) -> Size:
    with tifffile.TiffFile(file) as tiff:
        page, _ = _photo_page(tiff)
        return Size(page.imagewidth, page.imagelength, page.samplesperpixel * page.bitspersample // 8)


def decode(data: bytes) -> Raster:
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        page, colour = _photo_page(tiff)
        if max(np.add(page.dataoffsets, page.databytecounts)) > len(data):
            raise EOFError("it ends early")
        pixels = _pixels(page)
    tags = read_tags(data)
    losses = [_LOST_LAYERS] if tags.pop(_LAYERS, None) else []
    losses += [LOST_PALETTE] if page.photometric == PHOTOMETRIC.PALETTE else []
    extras = (*page.extrasamples, *[EXTRASAMPLE.UNSPECIFIED] * pixels.shape[2])[: pixels.shape[2] - CHANNELS[colour]]
    compression = page.compression if page.compression in _KEPT_COMPRESSIONS else COMPRESSION.ADOBE_DEFLATE
    exif_tags = {code: tag for code, tag in tags.items() if code not in (_XMP, _IPTC, _PHOTOSHOP, _ICC)}
    metadata = Metadata(
        icc=tag_bytes(tags.get(_ICC)),
        exif=to_exif(exif_tags, byte_order(data)),
        xmp=tag_bytes(tags.get(_XMP)),
        dpi=_dpi(page),
    )
    return Raster(
        pixels,
        colour,
        _ALPHAS.get(extras[0]) if extras else None,
        known_orientation(tags[_ORIENTATION]["data"][0] if _ORIENTATION in tags else None),
        metadata,
        native={"tags": tags, "compression": compression, "extras": extras, "order": byte_order(data)},
        losses=tuple(losses),
    )


def encode(raster: Raster, file: BinaryIO) -> None:
    native = raster.native or _settings_for(raster)
    dpi = raster.metadata.dpi
    with tempfile.TemporaryFile() as bare:
        tifffile.imwrite(
            tifffile.FileHandle(bare, name="bare.tif"),
            raster.pixels[..., 0] if raster.pixels.shape[2] == 1 else raster.pixels,
            photometric=_PHOTOMETRICS[raster.colour],
            planarconfig="contig",
            byteorder=native["order"],
            extrasamples=native["extras"],
            compression=native["compression"],
            predictor=native["compression"] not in (COMPRESSION.NONE, COMPRESSION.PACKBITS),
            resolution=dpi,
            resolutionunit="inch" if dpi else None,
            software=False,
            metadata=None,
            maxworkers=1,
        )
        copy_with_tags(bare, native["tags"], file)


def _photo_page(tiff: tifffile.TiffFile) -> tuple[tifffile.TiffPage, Colour]:
    if not tiff.pages:
        raise EOFError("it ends before its first picture")
    page = tiff.pages.first
    kinds = {part.photometric for part in (page, *(page.pages or ()))}  # type: ignore[union-attr]
    if _DNG_VERSION in page.tags or kinds & {PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW}:
        raise Er2netError(IS_RAW)
    if page.imagedepth > 1 or any(not other.aspage().is_reduced for other in tiff.pages[1:3]):
        raise Er2netError(ONLY_STILLS)
    if page.bitspersample not in (8, 16) or page.dtype not in (np.uint8, np.uint16):
        raise Er2netError(f"a TIFF of {page.bitspersample}-bit {page.dtype} values; save it with 8 or 16 bits")
    decoded_as_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
    if not (colour := "rgb" if decoded_as_rgb else _COLOURS.get(page.photometric)):
        raise Er2netError(f"a TIFF in {PHOTOMETRIC(page.photometric).name} colour; save it as RGB, grey or CMYK")
    return page, colour


def _pixels(page: tifffile.TiffPage) -> np.ndarray:
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        return (page.colormap.T >> 8).astype(np.uint8)[page.asarray(maxworkers=1)]
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (planes, H, W, samples), and one of those two is 1.
    pixels = np.ascontiguousarray(planes.transpose(1, 2, 0, 3)).reshape(*planes.shape[1:3], -1)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels[..., 0] = ~pixels[..., 0]
    return pixels


def _dpi(page: tifffile.TiffPage) -> tuple[float, float] | None:
    if "XResolution" not in page.tags or page.resolutionunit == tifffile.RESUNIT.NONE:
        return None
    x, y = page.get_resolution(tifffile.RESUNIT.INCH)
    return (x, y) if min(x, y) > 0 else None


def _settings_for(raster: Raster) -> dict[str, Any]:
    metadata = raster.metadata
    tags: Tags = read_tags(metadata.exif) if metadata.exif else {}
    if metadata.icc:
        tags[_ICC] = bytes_tag(metadata.icc)
    if metadata.xmp:
        tags[_XMP] = bytes_tag(metadata.xmp, Datatype.BYTE)
    extras = [EXTRASAMPLE.UNASSALPHA] if raster.alpha else []
    return {
        "tags": tags,
        "compression": COMPRESSION.ADOBE_DEFLATE,
        "extras": extras,
        "order": byte_order(metadata.exif),
    }
