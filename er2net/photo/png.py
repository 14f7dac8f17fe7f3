"""PNG. Pillow cannot hold 16-bit colour, so libpng codes the pixels and Pillow only the chunks around them."""

import io
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import ChunkStream, PngImageFile, PngInfo

from er2net.errors import Er2netError
from er2net.photo.pillow import describe, save_options
from er2net.photo.raster import (
    LOST_COLOUR_CODES,
    LOST_CREDENTIALS,
    LOST_PALETTE,
    ONLY_STILLS,
    Metadata,
    Raster,
    Size,
    layout,
)

#: Where the signature and the IHDR chunk end, and where that chunk has its bit depth.
_HEADER_END, _DEPTH_AT = 33, 24
#: Chunks that are not marked as safe to copy, but that an edit of the pixels leaves true.
_STILL_TRUE = {b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"mDCV", b"cLLI", b"tIME"}
_COMPRESSION_LEVEL = 3


def measure(file: BinaryIO) -> Size:
    depth = file.read(_HEADER_END)[_DEPTH_AT]
    file.seek(0)
    image = PngImageFile(file)
    if image.is_animated:
        raise Er2netError(ONLY_STILLS)
    return Size(image.width, image.height, (3 if image.mode == "RGB" else 4) * (2 if depth == 16 else 1))


def decode(data: bytes) -> Raster:
    chunks, names = _read_chunks(data)
    # Pillow sees chunks that follow the pixels only by decoding those, so it gets them in a one-pixel picture.
    carrier = io.BytesIO()
    _write(np.zeros((1, 1, 3), np.uint8), chunks, carrier)
    carrier.seek(0)
    lost = {b"PLTE": LOST_PALETTE, b"caBX": LOST_CREDENTIALS}
    return Raster(
        *layout(imagecodecs.png_decode(data)),
        *describe(PngImageFile(carrier)),
        native={"chunks": chunks},
        losses=tuple(loss for name, loss in lost.items() if name in names),
        conversion_losses=(LOST_COLOUR_CODES,) if b"cICP" in names and b"iCCP" not in names else (),
    )


def encode(raster: Raster, file: BinaryIO) -> None:
    _write(raster.pixels, raster.native["chunks"] if raster.native else _chunks_for(raster.metadata), file)


def _read_chunks(data: bytes) -> tuple[bytes, set[bytes]]:
    """The chunks to carry over, as they stand, and the names of all."""
    file, kept, names = io.BytesIO(data), [], set[bytes]()
    stream = ChunkStream(file)
    file.seek(_HEADER_END)
    while b"IEND" not in names:
        if file.tell() + 8 > len(data):
            raise EOFError("it ends early")
        name, start, length = stream.read()
        names.add(name)
        end = file.seek(start + length + 4)
        if name[3:].islower() or name in _STILL_TRUE:
            kept.append(data[start - 8 : end])
    return b"".join(kept), names


def _chunks_for(metadata: Metadata) -> bytes:
    carrier, text = io.BytesIO(), PngInfo()
    if metadata.xmp:
        text.add_itxt("XML:com.adobe.xmp", metadata.xmp)
    Image.new("RGB", (1, 1)).save(carrier, "PNG", pnginfo=text, **save_options(metadata))
    return _read_chunks(carrier.getvalue())[0]


def _write(pixels: np.ndarray, chunks: bytes, file: BinaryIO) -> None:
    encoded = memoryview(imagecodecs.png_encode(np.ascontiguousarray(pixels), _COMPRESSION_LEVEL))
    file.writelines([encoded[:_HEADER_END], chunks, encoded[_HEADER_END:]])
