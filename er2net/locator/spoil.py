"""Bad light and bad cameras, in 8 bits.

The renderer's camera aims at realism. This one is harsher and far cheaper, since it runs on every training crop.
"""

from functools import cache

import cv2
import numpy as np

from er2net.locator.pyramid import OUTSIDE
from er2net.render.canvas import log_uniform

_LEVELS = np.arange(256, dtype=np.float32) / 255
_GREY = np.tile([0.3, 0.59, 0.11], (3, 1))
_NOISE_SIDE = 512


def recolour(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another saturation, cast and brightness."""
    saturation = 0.0 if rng.random() < 0.08 else rng.uniform(0.4, 1.35)
    gains = np.exp(rng.normal(0, 0.25 if rng.random() < 0.25 else 0.05, 3) + rng.uniform(-0.3, 0.2))
    if saturation == 0 and rng.random() < 0.7:
        gains[:] = gains[0]
    return cv2.transform(rgb, gains[:, None] * (saturation * np.eye(3) + (1 - saturation) * _GREY))


def spoil(rgb: np.ndarray, rng: np.random.Generator, max_reduction: float) -> np.ndarray:
    """As if shot in other light with as few as 1 / `max_reduction` of the pixels each way, and enlarged again."""
    size = rgb.shape[1::-1]
    if rng.random() < 0.4:
        shade = rng.integers(110, 256, (2, 3), np.uint8)
        shade = cv2.cvtColor(cv2.resize(shade, size), cv2.COLOR_GRAY2RGB)
        rgb = cv2.multiply(rgb, shade, scale=1 / 200)
    if rng.random() < 0.45:
        reduction = log_uniform(rng, 1, max_reduction)
        rgb = cv2.GaussianBlur(rgb, (0, 0), reduction * rng.uniform(0.2, 0.5), sigmaY=reduction * rng.uniform(0.2, 0.5))
        rgb = cv2.resize(rgb, (round(size[0] / reduction), round(size[1] / reduction)))
    rgb = cv2.LUT(recolour(rgb, rng), _tone_curve(rng))
    if rng.random() < 0.25:
        amount = rng.uniform(0.3, 1.5)
        rgb = cv2.addWeighted(rgb, 1 + amount, cv2.GaussianBlur(rgb, (3, 3), 0), -amount, 0)
    if rng.random() < 0.45:
        top, left = (rng.integers(_NOISE_SIDE - side + 1) for side in rgb.shape[:2])
        noise = _noise()[rng.integers(2), top : top + rgb.shape[0], left : left + rgb.shape[1]]
        gain = log_uniform(rng, 1, 8) / 32
        rgb = cv2.addWeighted(rgb, 1, noise, gain, -128 * gain)
    if rng.random() < 0.35:
        encoded = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 95))])[1]
        rgb = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))[..., ::-1]
    return cv2.resize(rgb, size)


def crop_edges(rgb: np.ndarray, rng: np.random.Generator, keep: np.ndarray) -> None:
    """Paint over what a tighter photo would lack. The box around the `keep` points stays."""
    low, high = np.maximum(keep.min(0), 0), np.maximum(keep.max(0), 0)
    for axis, lines in enumerate((rgb.swapaxes(0, 1), rgb)):
        if rng.random() < 0.6:
            lines[: int(rng.uniform(0, low[axis]))] = OUTSIDE
        if rng.random() < 0.6:
            lines[1 + int(high[axis] + rng.random() * max(0, len(lines) - high[axis])) :] = OUTSIDE


def _tone_curve(rng: np.random.Generator) -> np.ndarray:
    kind = rng.random()
    gain = rng.uniform(0.15, 0.6) if kind < 0.15 else rng.uniform(1.1, 1.6) if kind < 0.3 else 1.0
    haze = rng.uniform(0, 0.35) * min(gain, 1) if rng.random() < 0.25 else 0.0
    curve = haze + (gain - haze) * _LEVELS ** log_uniform(rng, 0.55, 1.4)
    return (np.minimum(curve, 1) * 255 + 0.5).astype(np.uint8)


@cache
def _noise() -> np.ndarray:
    """Coloured and grey noise, of mean 128 and deviation 32."""
    noise = np.random.default_rng(0).normal(128, 32, (2, _NOISE_SIDE, _NOISE_SIDE, 3))
    noise[1] = noise[1, ..., :1]
    return noise.clip(0, 255).round().astype(np.uint8)
