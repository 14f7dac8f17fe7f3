"""What solids are made of: paint, wood, stripes, tiles, print and foliage."""

import string
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from er2net.render.canvas import Rng, clouds, colored, log_uniform, mix, pick, scaled
from er2net.window.scenes import outline

SIDE = 128
_TILE = SIDE, SIDE
Pattern = Callable[[Rng, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Surface:
    #: Linear RGB. It repeats, mirrored.
    tile: np.ndarray
    #: The tile's side in the world.
    span: float
    gloss: float
    #: Above 0 it gives light, as a lamp or a window does.
    glow: float = 0


def paint(rng: Rng, vivid: float) -> np.ndarray:
    """A linear colour. `vivid` is the chance of a strong one, and the others are grey, white or brown."""
    if rng.random() < vivid:
        return rng.uniform(0.25, 0.9) * rng.permutation([1, rng.random() ** 2, 0.2 * rng.random() ** 2]) + 0.005
    warm = np.exp(np.array([0, -0.45, -1]) * rng.uniform(0.3, 2.2) * (rng.random() < 0.4) + rng.normal(0, 0.06, 3))
    return (rng.uniform(0.4, 0.85) if rng.random() < 0.45 else log_uniform(rng, 0.015, 0.5)) * warm


def _fractal(rng: Rng, fall: float) -> np.ndarray:
    """Noise about 0 with a spread of 1. With `fall` near 0 it is as strong in fine detail as in coarse."""
    noise = np.sum([(clouds(rng, _TILE, cells) - 0.5) * cells**-fall for cells in (2, 5, 12, 30, 80)], 0)
    return noise / noise.std()


def _plain(rng: Rng, colour: np.ndarray) -> np.ndarray:
    return colored(_fractal(rng, rng.uniform(-0.3, 0.8)), colour * log_uniform(rng, 0.005, 0.1), colour)


def _rough(rng: Rng, colour: np.ndarray) -> np.ndarray:
    tint = np.dstack([_fractal(rng, 0.4) for _ in range(3)]) * rng.uniform(0, 0.12)
    light = np.exp(_fractal(rng, rng.uniform(-0.6, 0.3)) * rng.uniform(0.15, 0.7))
    return colored(light, colour * 0.8) * np.exp(tint)


def _grain(rng: Rng, colour: np.ndarray) -> np.ndarray:
    fibres = cv2.resize(_fractal(rng, rng.uniform(-0.3, 0.3))[:, : rng.integers(4, 24)], _TILE)
    return colored(np.exp(fibres * rng.uniform(0.05, 0.3)), colour)


def _ruled(rng: Rng, colour: np.ndarray) -> np.ndarray:
    """Stripes, boards, tiles or the windows of a house."""
    counts = rng.integers(1, 12, 2) * (1, rng.random() < 0.6) + (0, 1e-6)
    across, down = (np.arange(SIDE) * count / SIDE % 1 for count in counts)
    joints = (across < log_uniform(rng, 0.05, 0.5))[:, None] | ((down > 1 - log_uniform(rng, 0.05, 0.5))[None])
    cells = np.exp(rng.normal(0, 0.4 * rng.random() ** 2, np.ceil(counts).astype(int))).astype(np.float32)
    field = scaled(_plain(rng, colour), cv2.resize(cells, _TILE, interpolation=cv2.INTER_NEAREST))
    other = paint(rng, 0.1) if rng.random() < 0.5 else colour * log_uniform(rng, 0.3, 1.3)
    return mix(field, _plain(rng, other), joints.astype(np.float32))


def _printed(rng: Rng, colour: np.ndarray) -> np.ndarray:
    tile, ink = _plain(rng, colour), np.zeros(_TILE, np.uint8)
    for _ in range(rng.integers(0, 9)):
        tile = mix(tile, paint(rng, 0.5).astype(np.float32), outline(rng, _TILE, log_uniform(rng, 0.04, 0.4)))
    for _ in range(rng.integers(0, 6)):
        word, size = "".join(rng.choice(list(string.ascii_letters), 8)), log_uniform(rng, 0.3, 1.4)
        cv2.putText(ink, word, rng.integers(0, SIDE, 2).tolist(), int(rng.integers(4)), size, 255, round(1 + 2 * size))
    return mix(tile, paint(rng, 0.3).astype(np.float32), ink * np.float32(1 / 255))


WALLS: dict[Pattern, float] = {_plain: 6, _rough: 0.7, _grain: 1, _ruled: 2, _printed: 0.3}
FLOORS: dict[Pattern, float] = {_plain: 2, _rough: 2, _grain: 2, _ruled: 2}
THINGS: dict[Pattern, float] = {_plain: 5, _rough: 1, _grain: 1, _ruled: 1, _printed: 2}
HOUSES: dict[Pattern, float] = {_plain: 1, _ruled: 3}
LEAVES: dict[Pattern, float] = {_rough: 1}


def surface(rng: Rng, patterns: dict[Pattern, float], colour: np.ndarray, span: float, glow: float = 0) -> Surface:
    tile = pick(rng, patterns)(rng, colour).clip(0.002, 1).astype(np.float32)
    tile = tile.swapaxes(0, 1) if rng.random() < 0.3 else tile
    return Surface(tile, span * log_uniform(rng, 0.5, 2), rng.random() ** 3 * (patterns is not LEAVES), glow)
