"""Drawn pictures with no face: the stripes, dots, rings and lettering of clothes, flags and signs."""

import string

import cv2
import numpy as np

from er2net.render.canvas import log_uniform

SIDE = 320
_SKIN = np.array([225, 170, 140])


def draw_clutter(rng: np.random.Generator, base: np.ndarray) -> np.ndarray:
    """Shapes over the `base` picture or a plain colour, folded and shaded like cloth."""
    palette = [_colour(rng) for _ in range(rng.integers(3, 8))]
    canvas = cv2.resize(base, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.6:
        canvas[:] = palette[0]
    for _ in range(rng.integers(10, 45)):
        _draw_row(canvas, rng, palette[rng.integers(len(palette))])
    folds = _smooth(rng, 2) * rng.uniform(0, 12) + np.dstack(np.meshgrid(*[np.arange(SIDE, dtype=np.float32)] * 2))
    canvas = cv2.remap(canvas, folds[..., 0], folds[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return (canvas * np.exp(_smooth(rng, 1) * rng.uniform(0, 0.4))).clip(0, 255).astype(np.uint8)


def _draw_row(canvas: np.ndarray, rng: np.random.Generator, colour: list[int]) -> None:
    """One shape, repeated at even steps."""
    kind, size, count = rng.integers(5), log_uniform(rng, 3, 45), rng.choice([1, 2, 2, 3, 8])
    angle, start = rng.uniform(0, 2 * np.pi), rng.uniform(0, SIDE, 2)
    along = np.array([np.cos(angle), np.sin(angle)])
    step, thickness = along * size * rng.uniform(2, 4), int(1 + size * rng.uniform(0, 0.35))
    axes, corners = (int(size), int(size * rng.uniform(0.4, 1))), rng.normal(0, size, (rng.integers(3, 9), 2))
    for index in range(count):
        centre = start + index * step
        at = centre.astype(int).tolist()
        if kind < 2:
            cv2.ellipse(canvas, at, axes, np.degrees(angle), 0, 360, colour, thickness if kind else -1, cv2.LINE_AA)
        elif kind == 2:
            cv2.fillPoly(canvas, [(centre + corners).astype(np.int32)], colour, cv2.LINE_AA)
        elif kind == 3:
            end = (centre + along[::-1] * (-1, 1) * size * 10).astype(int).tolist()
            cv2.line(canvas, at, end, colour, 3 * thickness, cv2.LINE_AA)
        else:
            word = "".join(rng.choice(list(string.ascii_letters + string.digits), rng.integers(2, 9)))
            cv2.putText(canvas, word, at, int(rng.integers(5)), 0.3 + size / 20, colour, min(thickness, 4), cv2.LINE_AA)


def _colour(rng: np.random.Generator) -> list[int]:
    options = [rng.uniform(0, 255, 3), np.full(3, rng.uniform(0, 50)), np.full(3, rng.uniform(200, 255))]
    return [*options, _SKIN * rng.uniform(0.3, 1.1)][rng.integers(4)].astype(int).tolist()


def _smooth(rng: np.random.Generator, channels: int) -> np.ndarray:
    coarse = rng.standard_normal((*rng.integers(3, 14, 2), channels), np.float32)
    return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC).reshape(SIDE, SIDE, channels)
