"""A photo: upright to its user, but stored and written again as its file had it."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from os import PathLike
from pathlib import Path, PurePath
from typing import BinaryIO, Self

import cv2
import numpy as np
from PIL import Image

from er2net.errors import Er2netError
from er2net.files import atomic
from er2net.photo import formats
from er2net.photo.colour import add_rgb, any_channel, to_8_bits, to_rgb
from er2net.photo.formats import Format
from er2net.photo.orientation import inverse, stored_view, turned, upright_view
from er2net.photo.pillow import from_pillow, save_options, to_pillow
from er2net.photo.raster import Metadata, Raster, layout
from er2net.photo.reading import naming, open_file, read
from er2net.view import Window


@dataclass(frozen=True, eq=False)
class Patch:
    """New pixels for a window of the upright photo. They count only where `changed` is true."""

    window: Window
    pixels: np.ndarray
    changed: np.ndarray


@dataclass(frozen=True, eq=False)
class Photo:
    """Immutable. Coordinates are always those of the upright picture."""

    raster: Raster = field(repr=False)
    #: The format that it fits without conversion, if one is known.
    format: Format | None = None
    path: Path | None = None
    #: The file's bytes, for as long as no pixel has changed.
    original: bytes | None = field(default=None, repr=False)

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        path = Path(path)
        with naming(path), open_file(path) as file:
            raster, format, data = read(file, path)
        return cls(raster, format, path.absolute(), data)

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "photo") -> Self:
        """The content of a file. Errors call it `name`."""
        with naming(name):
            return cls.from_file(io.BytesIO(data), PurePath(name))

    @classmethod
    def from_file(cls, file: BinaryIO, name: PurePath) -> Self:
        """The whole of a seekable file. Only the suffix of `name` counts, and errors do not repeat it."""
        file.seek(0)
        raster, format, data = read(file, name)
        return cls(raster, format, None, data)

    @classmethod
    def of(cls, picture: Photo | Image.Image | np.ndarray) -> Photo:
        """A Pillow image, or a grey or RGB array of uint8 or uint16 with or without alpha. Its pixels are copied."""
        if isinstance(picture, Photo):
            return picture
        if isinstance(picture, Image.Image):
            return cls(from_pillow(picture))
        if isinstance(picture, np.ndarray):
            return cls(Raster(*layout(picture.copy())))
        raise Er2netError(f"expected a Photo, a Pillow image or an array, not {type(picture).__name__}; see Photo.open")

    @property
    def pixels(self) -> np.ndarray:
        """A read-only (H, W, C) view, with the photo's own depth and channels."""
        view = upright_view(self.raster.pixels, self.raster.orientation)
        view.flags.writeable = False
        return view

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width."""
        return self.pixels.shape[0], self.pixels.shape[1]

    def rgb(self) -> np.ndarray:
        """The whole picture as read-only (H, W, 3) uint8."""
        rgb = turned(to_rgb(to_8_bits(self.raster.pixels), self.raster.colour), self.raster.orientation).view()
        rgb.flags.writeable = False
        return rgb

    def read(self, window: Window) -> np.ndarray:
        """A window as float32 RGB from 0 to 1, with the photo's full precision."""
        return np.divide(to_rgb(self.cut(window), self.raster.colour), self.raster.white, dtype=np.float32)

    def patch(self, window: Window, delta: np.ndarray, strength: float = 1.0) -> Patch:
        """What a window becomes when `strength * delta` is added to what `read` gives."""
        before = self.cut(window)
        after = add_rgb(before, self.raster.colour, delta, strength)
        return Patch(window, after, any_channel(after != before))

    def patched(self, patches: Iterable[Patch]) -> Self:
        """The photo itself if no pixel changes."""
        changing = (patch for patch in patches if patch.changed.any())
        if (first := next(changing, None)) is None:
            return self
        pixels, orientation = self.raster.pixels.copy(), self.raster.orientation
        for patch in chain([first], changing):
            target = stored_view(upright_view(pixels, orientation)[patch.window], orientation)
            new, mask = (
                turned(part, inverse(orientation)) for part in (patch.pixels, patch.changed[..., None].view(np.uint8))
            )
            target[:] = np.atleast_3d(cv2.copyTo(new, mask, target.copy()))
        return replace(self, raster=replace(self.raster, pixels=pixels), original=None)

    def layer(self, patches: Sequence[Patch]) -> Photo:
        """The patches on a transparent ground of the photo's size, depth and colour space."""
        raster, channels = self.raster, self.raster.channels
        pixels = np.zeros((*self.shape, channels + 1), raster.pixels.dtype)
        for patch in patches:
            part = pixels[patch.window]
            part[patch.changed, :channels] = patch.pixels[patch.changed, :channels]
            part[patch.changed, channels] = patch.pixels[patch.changed, channels] if raster.alpha else raster.white
        metadata = Metadata(icc=raster.metadata.icc, dpi=raster.metadata.dpi)
        layer = Raster(pixels, raster.colour, raster.alpha or "straight", metadata=metadata)
        fits_png = layer.colour in formats.PNG.colours and layer.alpha == "straight"
        return Photo(layer, formats.PNG if fits_png else None, self.path)

    def to_pillow(self) -> Image.Image:
        """An upright 8-bit image, with the ICC profile, EXIF, XMP and DPI in its `info`."""
        raster = self._converted(_PILLOW_WITH_ALPHA if self.raster.alpha else formats.JPEG)
        image = to_pillow(raster.pixels, cmyk=raster.colour == "cmyk")
        image.info.update(save_options(raster.metadata).items())
        return image

    def save(self, path: str | PathLike[str], format: str | None = None) -> tuple[str, ...]:
        """Write atomically, in `format`, or that of the suffix, or the photo's own. Returns what could not be kept."""
        path = Path(path)
        with naming(path):
            if self.path and self.path.exists() and path.exists() and path.samefile(self.path):
                raise Er2netError("this is the original, which is never replaced; choose another name")
            by_suffix = formats.of_suffix(path)
            with atomic(path) as temporary, temporary.open("wb") as file:
                return self.write(file, format or (by_suffix.name if by_suffix else None))

    def write(self, file: BinaryIO, format: str | None = None) -> tuple[str, ...]:
        """As `save`, to an empty, seekable file. An unchanged photo in its own format is copied byte for byte."""
        target = formats.named(format) if format else self.format
        if target is None:
            raise Er2netError("this photo has no format of its own; name one, such as png")
        if target is self.format and self.original is not None:
            file.write(self.original)
            return ()
        try:
            raster = self.raster if target is self.format else self._converted(target)
            target.codec.encode(raster, file)
        except Er2netError, OSError, MemoryError:
            raise
        except Exception as error:  # The encoders' errors share no base class.
            raise Er2netError(f"cannot be written as {target.name} ({error})") from error
        return raster.losses

    def cut(self, window: Window) -> np.ndarray:
        """`pixels[window]` as a contiguous array."""
        return turned(stored_view(self.pixels[window], self.raster.orientation), self.raster.orientation)

    def _converted(self, format: Format) -> Raster:
        from er2net.photo.convert import convert  # Its libraries would slow every start.

        return convert(self.raster, format)


_PILLOW_WITH_ALPHA = replace(formats.PNG, has_16_bits=False)
