"""Between a photo's own channels and the RGB that the networks see. Values stay in the photo's colour space."""

from functools import reduce

import cv2
import numpy as np

from er2net.photo.raster import CHANNELS, Colour


def to_8_bits(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    return cv2.convertScaleAbs(pixels.reshape(len(pixels), -1), alpha=1 / 257).reshape(pixels.shape)


def to_rgb(pixels: np.ndarray, colour: Colour) -> np.ndarray:
    """(H, W, 3) of the same integer type."""
    if colour == "rgb":
        return pixels[..., :3]
    first = np.ascontiguousarray(pixels[..., 0 if colour == "grey" else 3])
    spread = cv2.cvtColor(first, cv2.COLOR_GRAY2RGB)
    if colour == "grey":
        return spread
    return cv2.multiply(~pixels[..., :3], cv2.bitwise_not(spread), scale=1 / np.iinfo(pixels.dtype).max)


def any_channel(values: np.ndarray) -> np.ndarray:
    """`values.any(2)`, which NumPy does ten times slower."""
    return reduce(np.logical_or, np.moveaxis(values != 0, 2, 0))


def add_rgb(pixels: np.ndarray, colour: Colour, delta: np.ndarray, strength: float) -> np.ndarray:
    """A copy of `pixels` whose RGB has moved by `strength * delta`, in units of white. Other channels stay."""
    white, channels = np.iinfo(pixels.dtype).max, CHANNELS[colour]
    values = pixels[..., :channels]
    if colour == "cmyk":
        inks = values.astype(np.float32) / white
        delta, strength = (_add_to_inks(inks, delta * strength) - inks) * any_channel(delta)[..., None], 1
    elif colour == "grey":
        delta = cv2.cvtColor(delta, cv2.COLOR_RGB2GRAY)
    depth = cv2.CV_8U if pixels.dtype == np.uint8 else cv2.CV_16U
    moved = cv2.addWeighted(values, 1, delta, strength * white, 0, dtype=depth)  # It rounds and clamps.
    return np.dstack([moved, pixels[..., channels:]]) if pixels.shape[2] > channels else np.atleast_3d(moved)


def _add_to_inks(inks: np.ndarray, delta: np.ndarray) -> np.ndarray:
    """Start from the photo's own black, and add more in the shadows only, as a press separation does."""
    before = (1 - inks[..., :3]) * (1 - inks[..., 3:])
    after = (before + delta).clip(0, 1)
    grey_before, grey_after = 1 - before.max(2, keepdims=True), 1 - after.max(2, keepdims=True)
    black = (inks[..., 3:] + grey_after**3 - grey_before**3).clip(0, grey_after)
    return np.dstack([1 - after / np.maximum(1 - black, 1e-6), black])
