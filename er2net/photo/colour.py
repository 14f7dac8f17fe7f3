"""Between a photo's own channels and the RGB that the networks see. Values stay in the photo's colour space."""

import cv2
import numpy as np

from er2net.photo.raster import CHANNELS, Colour

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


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
    return cv2.multiply(~pixels[..., :3], ~spread, scale=1 / np.iinfo(pixels.dtype).max)


def add_rgb(pixels: np.ndarray, colour: Colour, delta: np.ndarray) -> np.ndarray:
    """A copy of `pixels` whose RGB has moved by `delta`, in units of white. Other channels stay as they are."""
    white, channels = np.iinfo(pixels.dtype).max, CHANNELS[colour]
    values = pixels[..., :channels].astype(np.float32) / white
    if colour == "cmyk":
        values = np.where(delta.any(2, keepdims=True), _add_to_inks(values, delta), values)
    else:
        values += delta if colour == "rgb" else delta @ _LUMA[:, None]
    result = pixels.copy()
    result[..., :channels] = np.rint(values.clip(0, 1) * white)
    return result


def _add_to_inks(inks: np.ndarray, delta: np.ndarray) -> np.ndarray:
    """Start from the photo's own black, and add more in the shadows only, as a press separation does."""
    before = (1 - inks[..., :3]) * (1 - inks[..., 3:])
    after = (before + delta).clip(0, 1)
    grey_before, grey_after = 1 - before.max(2, keepdims=True), 1 - after.max(2, keepdims=True)
    black = (inks[..., 3:] + grey_after**3 - grey_before**3).clip(0, grey_after)
    return np.dstack([1 - after / np.maximum(1 - black, 1e-6), black])
