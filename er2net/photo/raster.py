"""A decoded picture, as the codecs hand it over and take it back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from er2net.errors import Er2netError

Colour = Literal["grey", "rgb", "cmyk"]
Alpha = Literal["straight", "premultiplied"] | None
CHANNELS: dict[Colour, int] = {"grey": 1, "rgb": 3, "cmyk": 4}

ONLY_STILLS = "holds several frames or pages; only single still photos can be cleaned"
LOST_PALETTE = "the palette was replaced by full colour"
LOST_EXTRAS = "extra pictures in the file (a preview, depth map, HDR gain map or motion clip) were not kept"
LOST_CREDENTIALS = "Content Credentials were dropped, since their signature covers the old pixels"
LOST_COLOUR_CODES = "the colour space was named by codes that the new format cannot hold, so colours may shift"


class Size(NamedTuple):
    """What a file's header promises."""

    width: int
    height: int
    bytes_per_pixel: int

    @property
    def bytes(self) -> int:
        return self.width * self.height * self.bytes_per_pixel


@dataclass(frozen=True)
class Metadata:
    """What every format can carry. `exif` starts with its TIFF header."""

    icc: bytes | None = None
    exif: bytes | None = None
    xmp: bytes | None = None
    dpi: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Raster:
    #: (H, W, C) uint8 or uint16 in the file's own orientation: the colours, then alpha, then any other channels.
    pixels: np.ndarray
    colour: Colour
    alpha: Alpha = None
    #: The EXIF value, 1 to 8.
    orientation: int = 1
    metadata: Metadata = Metadata()
    #: Settings that only the codec that read them understands.
    native: Mapping[str, Any] = field(default_factory=dict)
    #: What writing it again loses, and what only another format loses.
    losses: tuple[str, ...] = ()
    conversion_losses: tuple[str, ...] = ()

    @property
    def channels(self) -> int:
        """The number of colour channels."""
        return CHANNELS[self.colour]

    @property
    def white(self) -> int:
        return int(np.iinfo(self.pixels.dtype).max)


def layout(pixels: np.ndarray) -> tuple[np.ndarray, Colour, Alpha]:
    """The first three fields of a `Raster`, for a grey or RGB array with or without alpha."""
    shaped = pixels[..., None] if pixels.ndim == 2 else pixels
    if shaped.ndim != 3 or not shaped.size or shaped.shape[2] > 4 or shaped.dtype not in (np.uint8, np.uint16):
        raise Er2netError(
            f"pixels must be uint8 or uint16, shaped (H, W) or (H, W, 1 to 4), not {pixels.dtype} {pixels.shape}"
        )
    return shaped, "grey" if shaped.shape[2] < 3 else "rgb", None if shaped.shape[2] % 2 else "straight"
