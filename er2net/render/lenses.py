"""Lens outlines in face coordinates, (2, N, 2) with the picture's left first: invented, or fitted to real glasses."""

import cv2
import numpy as np

from er2net.eyes import transform
from er2net.render.canvas import Canvas, Rng, blur
from er2net.view import EYE_STRIP, warp

#: An outline starts at the temple, and its first half is the lower one.
CORNERS = 48
_ANGLES = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
# Centre x and y, half width and height, squareness below and above, narrowing towards the cheek, lift at the temple.
_TYPICAL = np.array([0.54, 0.08, 0.39, 0.31, 2.6, 3.0, 0.08, 0.03])
_SPREAD = np.array([0.06, 0.07, 0.04, 0.06, 0.4, 0.7, 0.05, 0.04])


def _outline(shape: np.ndarray, side: int) -> np.ndarray:
    """Superellipses, (..., 8) to (..., CORNERS, 2)."""
    x, y, width, height, below, above, taper, lift = np.moveaxis(shape, -1, 0)[..., None]
    cos, sin = np.cos(_ANGLES), np.sin(_ANGLES)
    power = np.maximum(np.where(sin > 0, below, above), 1.9)
    radius = (np.abs(cos) ** power + np.abs(sin) ** power) ** (-1 / power)
    p, q = radius * cos, radius * sin
    return np.stack([side * (x + width * p * (1 - taper * q)), y + height * q - lift * p], -1)


def invent_lenses(rng: Rng) -> np.ndarray:
    width = rng.uniform(0.34, 0.45)
    height = width * rng.triangular(0.45, 0.6, 1.02)
    below = 2 + (1.1 - height / width) * rng.uniform(0.5, 4.5)
    x, y = width + rng.uniform(0.1, 0.17), height * rng.uniform(0.0, 0.5)
    shape = np.array([x, y, width, height, below, below + rng.uniform(0, 1.8), *rng.uniform((0, -0.02), (0.16, 0.05))])
    turn, tilt = rng.normal(0, (0.035, 0.015))
    return transform(np.stack([_outline(shape, -1), _outline(shape, 1)]), np.array([[1, -tilt, turn], [tilt, 1, 0]]))


def fit_lenses(rgb: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    """The outlines that follow the most edges around a wearer's eyes, by a shrinking random search."""
    matrix = EYE_STRIP.matrix(eyes, rgb.shape)
    grey = blur(np.log(warp(rgb, matrix, EYE_STRIP.size).mean(2, dtype=np.float32) + 20), 1.0)
    gradient = np.dstack([cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)])
    gradient = gradient / (2 * np.abs(gradient).mean() + 1e-6)
    canvas, rng = Canvas(grey.shape, transform(eyes, matrix)), np.random.default_rng(0)

    def outlines(candidates: np.ndarray) -> np.ndarray:
        """Each candidate is a shape and the half difference between the two lenses' places."""
        offset = np.pad(candidates[:, 8:], ((0, 0), (0, 6)))
        return np.stack([_outline(candidates[:, :8] + side * offset, side) for side in (-1, 1)], 1)

    centre, spread = np.append(_TYPICAL, (0, 0)), np.append(_SPREAD, (0.07, 0.015))
    best = centre[None]
    for step in (1.0, 0.5, 0.3, 0.15):
        candidates = np.vstack([best, rng.choice(best, 250) + rng.normal(0, spread * step, (250, 10))])
        points = canvas.pixels(outlines(candidates)).astype(np.float32)
        along = np.roll(points, 1, 2) - np.roll(points, -1, 2)
        seen = cv2.remap(gradient, points.reshape(len(points), -1, 2), None, cv2.INTER_LINEAR).reshape(points.shape)  # type: ignore[call-overload]
        across = (seen[..., 0] * along[..., 1] - seen[..., 1] * along[..., 0]) / np.hypot(along[..., 0], along[..., 1])
        score = np.tanh(np.abs(across)).mean((1, 2)) - 0.02 * (((candidates - centre) / spread) ** 2).mean(1)
        best = candidates[np.argsort(-score)[:8]]
    return grown(outlines(best[:1])[0], -0.012)


def grown(lenses: np.ndarray, by: np.ndarray | float) -> np.ndarray:
    """Outlines moved outwards by one distance, or by one for each corner."""
    outward = lenses - lenses.mean(-2, keepdims=True)
    return lenses + outward / np.linalg.norm(outward, axis=-1, keepdims=True) * np.asarray(by)[..., None]
