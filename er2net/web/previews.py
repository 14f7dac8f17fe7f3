"""The pictures that the page lays over one another: the photo, each face's eyes in detail, and each correction.

The page shows a strength as the correction's opacity, so adjusting needs nothing from the server.
"""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageCms

from er2net.analysis import Analysis
from er2net.eyes import eye_distance
from er2net.photo import Patch, Photo, formats
from er2net.photo.convert import convert
from er2net.photo.pillow import to_pillow
from er2net.photo.raster import Metadata, Raster
from er2net.view import Window, halve

LONGEST = 3000
THUMBNAIL = 320, 240
#: How far a face's detail reaches from its eyes, and a thumbnail, as x and y in eye distances.
_DETAIL_REACH, _THUMBNAIL_REACH = (1.0, 0.8), (1.3, 1.3)
_FOR_SCREENS = replace(formats.JPEG, colours=("grey", "rgb"))


def write_previews(photo: Photo, analysis: Analysis, folder: Path) -> dict[str, Any]:
    """Returns what the page must know of them. Boxes are left, top, width and height in the upright photo."""
    result = analysis.apply(photo)
    whole = _shown(photo.raster, LONGEST)
    whole.save(folder / "whole.jpg", quality=88, icc_profile=whole.info.get("icc_profile"))
    faces, patches = [], iter(result.patches)
    for number, (face, finding) in enumerate(zip(result.faces, analysis.findings, strict=True), 1):
        patch = next(patches) if face.status == "cleaned" else None
        window = _window(_around(face.eyes, _DETAIL_REACH, patch), photo.shape)
        _save(_shown(_cut(photo, window), LONGEST), folder / f"before-{number}.jpg")
        if patch:
            _save(_correction(result.photo, window, patch), folder / f"after-{number}.png")
        rows, columns = window
        box = [columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start]
        faces.append({**face.as_json(), "box": box, "doubts": finding.doubts(face.guessed)})
    corners = [_around(face.eyes, _THUMBNAIL_REACH) for face in result.faces]
    heads = _thumbnail_window(np.vstack(corners), photo.shape) if corners else None
    for name, each in {"thumbnail": photo, **({"thumbnail-after": result.photo} if result.patches else {})}.items():
        thumbnail = _shown(_cut(each, heads), 2 * THUMBNAIL[0]) if heads else whole
        _save(_within(thumbnail, THUMBNAIL[0]), folder / f"{name}.jpg")
    return {**result.as_json(), "faces": faces, "width": photo.shape[1], "height": photo.shape[0]}


def _around(eyes: np.ndarray, reach: tuple[float, float], patch: Patch | None = None) -> np.ndarray:
    """Points as x, y, whose bounds hold the surroundings of the eyes, and the patch."""
    margin = np.multiply(reach, eye_distance(eyes))
    held = [[(span.start, span.stop) for span in patch.window[::-1]]] if patch else []
    return np.vstack([eyes - margin, eyes + margin, *map(np.transpose, held)])


def _window(points: np.ndarray, shape: tuple[int, int]) -> Window:
    left, top = np.floor(points.min(0)).clip(0).astype(int).tolist()
    right, bottom = np.ceil(points.max(0)).clip(1, shape[::-1]).astype(int).tolist()
    return slice(top, bottom), slice(left, right)


def _thumbnail_window(points: np.ndarray, shape: tuple[int, int]) -> Window:
    """The points' bounds, widened to the thumbnail's shape as far as the photo allows."""
    size = np.minimum((np.ptp(points, axis=0) / THUMBNAIL).max() * np.array(THUMBNAIL), shape[::-1])
    start = ((points.min(0) + points.max(0) - size) / 2).clip(0, shape[::-1] - size)
    return _window(np.array([start, start + size]), shape)


def _cut(photo: Photo, window: Window) -> Raster:
    return replace(photo.raster, pixels=photo.cut(window), orientation=1)


def _correction(cleaned: Photo, window: Window, patch: Patch) -> Image.Image:
    """The window of the cleaned photo, transparent where this patch changed nothing."""
    raster = _cut(cleaned, window)
    changed = np.zeros((*raster.pixels.shape[:2], 1), np.uint8)
    top, left = (inner.start - outer.start for inner, outer in zip(patch.window, window, strict=True))
    changed[top : top + patch.changed.shape[0], left : left + patch.changed.shape[1], 0] = patch.changed * np.uint8(255)
    image = _shown(raster, LONGEST)
    layer = Image.new("RGBA", image.size)
    layer.paste(image, mask=_shown(Raster(changed, "grey"), LONGEST).point(lambda value: 255 * (value > 0)))
    layer.info = image.info
    return layer


def _shown(raster: Raster, longest: int) -> Image.Image:
    """Upright, opaque and in 8 bits. An RGB profile is left to the browser, which may have a wide-gamut screen."""
    pixels = raster.pixels[..., : raster.channels + bool(raster.alpha)]
    while max(pixels.shape[:2]) > longest and min(pixels.shape[:2]) > 1:
        pixels = np.atleast_3d(halve(pixels))
    try:
        image = _coloured(replace(raster, pixels=pixels, metadata=Metadata(icc=raster.metadata.icc)))
    except ImageCms.PyCMSError:  # Like viewers, ignore a damaged profile.
        image = _coloured(replace(raster, pixels=pixels, metadata=Metadata()))
    return _within(image, longest) if max(image.size) > longest else image


def _within(image: Image.Image, longest: int) -> Image.Image:
    scale = min(1, longest / max(image.size))
    return image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))), reducing_gap=2)


def _coloured(raster: Raster) -> Image.Image:
    raster = convert(raster, _FOR_SCREENS)
    image, icc = to_pillow(raster.pixels), raster.metadata.icc
    if icc and raster.colour == "grey":
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, io.BytesIO(icc), srgb, outputMode="RGB") or image
    image.info["icc_profile"] = icc
    return image


def _save(image: Image.Image, path: Path) -> None:
    image.save(path, quality=95, subsampling=0, compress_level=1, icc_profile=image.info.get("icc_profile"))
