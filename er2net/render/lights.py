"""Pictures of light sources, in linear light, as a lens would mirror them if it were flat."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from er2net.render.canvas import Rng, clouds, colored, log_uniform, scaled, to_linear

SIZE = 160
_AXIS = np.linspace(-1, 1, SIZE, dtype=np.float32)
_X, _Y = np.meshgrid(_AXIS, _AXIS)
_RADIUS, _ANGLE = np.hypot(_X, _Y), np.arctan2(_Y, _X)
_WHITE = (1.0, 1.0, 1.0)


@dataclass(frozen=True)
class Scenery:
    """What there is to reflect: equirectangular HDR panoramas in linear light, and uint8 RGB pictures."""

    environments: Sequence[np.ndarray]
    backgrounds: Sequence[np.ndarray]


@dataclass(frozen=True)
class Source:
    #: Returns (SIZE, SIZE) or (SIZE, SIZE, 3), peaking near 1.
    draw: Callable[[Rng, Scenery], np.ndarray]
    #: The half width of its reflection, in eye distances.
    radius: tuple[float, float]
    #: The range of light that it usually adds, where 1 is the photo's white.
    strength: tuple[float, float]
    #: The spread of its rotation, in radians.
    tilt: float = 0.12


def _inside(distance: np.ndarray) -> np.ndarray:
    return np.clip(0.5 - distance * (SIZE / 2), 0, 1)


def _box(width: float, height: float) -> np.ndarray:
    return np.outer(_inside(np.abs(_AXIS) - height), _inside(np.abs(_AXIS) - width))


def _uneven(rng: Rng, most: float, cells: int = 2) -> np.ndarray:
    return 1 - np.float32(rng.uniform(0, most)) * clouds(rng, (SIZE, SIZE), cells)


def _picture(rng: Rng, scenery: Scenery) -> np.ndarray:
    picture = scenery.backgrounds[int(rng.integers(len(scenery.backgrounds)))]
    side = max(1, int(min(picture.shape[:2]) * rng.uniform(0.3, 1)))
    top, left = rng.integers(0, np.array(picture.shape[:2]) - side + 1)
    linear = to_linear(cv2.resize(picture[top : top + side, left : left + side], (SIZE, SIZE)))
    return linear / (np.quantile(linear[::8, ::8], 0.95).astype(np.float32) + np.float32(0.02))


def _ring(rng: Rng, _: Scenery) -> np.ndarray:
    half = log_uniform(rng, 0.03, 0.19)
    ring = _inside(np.abs(_RADIUS - (0.95 - half)) - half)
    if rng.random() < 0.35:
        gaps = np.cos(_ANGLE * int(rng.choice([1, 3, 4, 6, 12, 24, 36])) + rng.uniform(0, 6)) > rng.uniform(0.3, 0.99)
        ring = ring * (1 - gaps * np.float32(rng.uniform(0.4, 1)))
    if rng.random() < 0.25:  # The camera and the room inside the ring.
        ring = ring + _inside(_RADIUS - 0.9) * _uneven(rng, 1, 4) * np.float32(rng.uniform(0.02, 0.2))
    return ring * _uneven(rng, 0.6)


def _softbox(rng: Rng, _: Scenery) -> np.ndarray:
    if rng.random() < 0.5:
        panel = _box(*rng.permutation([0.92, rng.uniform(0.5, 0.92)]).tolist())
        if rng.random() < 0.15:  # A honeycomb grid.
            pitch = rng.uniform(12, 30)
            panel = panel * np.clip(2 + 1.5 * np.minimum(np.cos(_X * pitch), np.cos(_Y * pitch)), 0.3, 1)
    else:  # An octabox, umbrella or beauty dish.
        sector = np.pi / int(rng.choice([6, 8, 8, 16]))
        off_axis = np.abs(_ANGLE - np.round(_ANGLE / (2 * sector)) * (2 * sector))
        panel = _inside(_RADIUS * np.cos(off_axis) - 0.85) * (1 - rng.uniform(0, 0.5) * (off_axis / sector) ** 6)
        if rng.random() < 0.3:
            panel = panel * (1 - 0.8 * _inside(_RADIUS - rng.uniform(0.1, 0.4)))
    return panel * _uneven(rng, 0.6) * np.exp(-rng.uniform(0, 1.5) * _RADIUS**2)


def _strip(rng: Rng, _: Scenery) -> np.ndarray:
    return _box(0.92, log_uniform(rng, 0.03, 0.3)) * _uneven(rng, 0.6, 3)


def _point(rng: Rng, _: Scenery) -> np.ndarray:
    rays = 1 + rng.uniform(0, 0.7) * np.cos(_ANGLE * int(rng.integers(4, 14)))
    halo = log_uniform(rng, 0.05, 1.0) * np.exp(-5 * _RADIUS) * rays * np.maximum(1 - _RADIUS, 0)
    return _inside(_RADIUS - rng.uniform(0.07, 0.35)) + halo


def _glints(rng: Rng, _: Scenery) -> np.ndarray:
    """A few small lamps or flashes close together."""
    sheet = np.zeros((SIZE, SIZE), np.uint8)
    for x, y in rng.integers(25, SIZE - 25, (rng.integers(1, 7), 2)).tolist():
        cv2.ellipse(sheet, ((x, y), rng.uniform(12, 45, 2).tolist(), 0), (int(rng.integers(130, 256)),), -1)
    return to_linear(sheet)


def _glow(rng: Rng, _: Scenery) -> np.ndarray:
    """A lamp out of focus, or a lit wall."""
    return np.maximum(1 - _RADIUS**2, 0) ** log_uniform(rng, 0.7, 3) * _uneven(rng, 1, int(rng.integers(2, 6)))


def _window(rng: Rng, scenery: Scenery) -> np.ndarray:
    bar = rng.uniform(0.75, 0.99)
    rows, columns = (np.cos((_AXIS + 1) * np.pi * int(panes)) < bar for panes in rng.integers(1, 5, 2))
    panes = _box(rng.uniform(0.5, 0.95), 0.92) * np.outer(rows, columns)
    if rng.random() < 0.25:  # Blinds.
        panes = panes * (0.6 + 0.4 * np.cos(_Y * rng.uniform(25, 70)))
    view = rng.uniform(0, 0.9)
    return scaled(np.minimum(_picture(rng, scenery), 1) * view + (1 - view), panes)


def _lamps(rng: Rng, _: Scenery) -> np.ndarray:
    """Rows of ceiling lights, in perspective."""
    depth = 1 + rng.uniform(0, 0.6) * _Y
    x, y = _X / depth * rng.uniform(1, 4.5), _Y / depth * rng.uniform(0.5, 2.5)
    width, height = rng.uniform(0.08, 0.4), rng.uniform(0.05, 0.2)
    lamps = (np.abs(x - np.round(x)) < width) & (np.abs(y - np.round(y)) < height)
    return lamps * _box(0.95, rng.uniform(0.3, 0.95)) * _uneven(rng, 0.8, 3)


def _screen(rng: Rng, scenery: Scenery) -> np.ndarray:
    if rng.random() < 0.55:
        content = np.minimum(_picture(rng, scenery), 1.2) + np.float32(rng.uniform(0, 0.3))
    else:
        page = np.full((SIZE, SIZE, 3), rng.choice([255, 255, 90]), np.uint8)
        for _ in range(rng.integers(0, 6)):
            left, top, width, height = rng.integers(0, SIZE * 3 // 4, 4).tolist()
            cv2.rectangle(page, (left, top), (left + width, top + height), rng.integers(40, 256, 3).tolist(), -1)
        ink, size = (int(rng.choice([20, 120, 255])),) * 3, rng.uniform(0.3, 1.2)
        for line in range(rng.integers(0, 10)):
            text = bytes(rng.integers(65, 123, rng.integers(1, 20)).tolist()).decode()
            cv2.putText(page, text, (20, 35 + int(line * size * 34)), cv2.FONT_HERSHEY_SIMPLEX, size, ink)
        content = to_linear(page)
    sides = [0.93, rng.uniform(0.5, 0.72)]
    return scaled(content, _box(*(sides if rng.random() < 0.8 else sides[::-1])))


def _sky(rng: Rng, _: Scenery) -> np.ndarray:
    skyline = rng.uniform(-0.2, 0.3) + rng.uniform(0, 0.5) * (clouds(rng, (SIZE, SIZE), int(rng.integers(3, 20))) - 0.5)
    above = np.clip((skyline - _Y) * log_uniform(rng, 3, 40), 0, 1) * np.clip(4 - 4 * _RADIUS, 0, 1)
    sky = colored(above * _uneven(rng, 0.6, 5), rng.uniform((0.5, 0.75, 1), 1))
    sun = np.exp(-np.hypot(_X - rng.uniform(-0.4, 0.4), _Y - rng.uniform(-0.4, 0)) * 35)
    return sky + colored(sun * above, _WHITE) * np.float32(12 * (rng.random() < 0.5))


def _neon(rng: Rng, _: Scenery) -> np.ndarray:
    sheet = np.zeros((SIZE, SIZE), np.uint8)
    corners = rng.integers(15, SIZE - 15, (rng.integers(3, 7), 2), np.int32)
    cv2.polylines(sheet, [corners], True, 255, int(rng.integers(5, 16)), cv2.LINE_AA)
    return to_linear(sheet)


def _cross(rng: Rng, _: Scenery) -> np.ndarray:
    arm = rng.uniform(0.1, 0.4)
    return np.maximum(_box(0.9, arm), _box(arm, 0.9)) * _uneven(rng, 0.5)


SOURCES = {
    "ring": Source(_ring, (0.085, 0.4), (0.14, 1.6), tilt=3),
    "softbox": Source(_softbox, (0.08, 0.45), (0.07, 1.1), tilt=0.25),
    "strip": Source(_strip, (0.1, 0.45), (0.12, 1.5), tilt=1.2),
    "point": Source(_point, (0.05, 0.28), (0.3, 6.0), tilt=3),
    "glints": Source(_glints, (0.06, 0.2), (0.4, 4.0), tilt=3),
    "glow": Source(_glow, (0.12, 0.48), (0.1, 1.0), tilt=3),
    "window": Source(_window, (0.12, 0.5), (0.09, 1.1)),
    "lamps": Source(_lamps, (0.12, 0.5), (0.16, 2.0), tilt=0.3),
    "screen": Source(_screen, (0.14, 0.6), (0.1, 1.3), tilt=0.06),
    "sky": Source(_sky, (0.5, 1.0), (0.08, 0.7)),
    "neon": Source(_neon, (0.1, 0.4), (0.06, 1.2), tilt=3),
    "cross": Source(_cross, (0.08, 0.35), (0.06, 1.0), tilt=3),
}
#: Shapes that only validation and test pairs show, to measure how the model does on a light that it has never met.
HELD_OUT = ("neon", "cross")
