"""Things that resemble glare and must stay: catchlights, irises, eye shadow, shiny skin and the backdrop."""

import cv2
import numpy as np

from er2net.eyes import LEFT_EYE, RIGHT_EYE
from er2net.render.canvas import Canvas, Rng, blur, clouds, colored, log_uniform, mix, pick

IRIS_RADIUS = 0.09
_IRISES = [(0.55, 1.0, 1.6), (0.75, 1.05, 1.25), (0.8, 1.15, 0.75), (0.55, 1.15, 1.2), (1.3, 1.0, 0.45)]


def make_over(rng: Rng, face: np.ndarray, canvas: Canvas, points: np.ndarray, irises: np.ndarray) -> None:
    """Change a face in linear light, in place. `points` and the iris centres are in face coordinates."""
    recolor, catchlight, shadow = rng.random(3) < (0.1, 0.4, 0.03)
    if not (recolor or catchlight or shadow):
        return
    iris_color = np.array(_IRISES[rng.integers(len(_IRISES))]) * rng.uniform(1, 2.6)
    shape = pick(rng, {"ring": 0.4, "spot": 0.35, "box": 0.25})
    offset, size = rng.normal((0, -0.012), 0.012), rng.uniform(0.014, 0.036)
    brightness, shadow_color = log_uniform(rng, 0.25, 2), rng.uniform(-0.7, 0.1, 3)
    for lids, iris in zip((points[LEFT_EYE], points[RIGHT_EYE]), irises, strict=True):
        window = canvas.window(lids.mean(0) + np.array([(-0.3, -0.24), (0.3, 0.14)]))
        part, eye = canvas.part(window), face[window]
        u, v = part.coordinates()
        opening = blur(part.mask([lids]), 0.006 * part.scale)
        if recolor:
            radius = np.hypot(u - float(iris[0]), v - float(iris[1])) / IRIS_RADIUS
            ring = np.clip((0.95 - radius) * 5, 0, 1) * np.clip((radius - 0.3) * 6, 0, 1)
            eye[:] = mix(
                eye, colored(np.minimum(cv2.cvtColor(eye, cv2.COLOR_RGB2GRAY), 0.15), iris_color), ring * opening
            )
        if catchlight:
            x, y = np.abs(u - float(iris[0] + offset[0])), np.abs(v - float(iris[1] + offset[1]))
            outside = {
                "ring": np.abs(np.hypot(x, y) - size) - 0.003,
                "spot": np.hypot(x, y) - size / 2,
                "box": np.maximum(x, y) - size / 2,
            }[shape]
            eye += colored(np.clip(0.5 - outside * part.scale, 0, 1) * opening, (brightness,) * 3)
        if shadow:
            lid = blur(part.mask([], [(lids[:4] - (0, 0.05), 0.08)]), 0.025 * part.scale)
            eye *= colored(lid * (1 - opening), shadow_color, 1.0)


def add_sheen(rng: Rng, face: np.ndarray, canvas: Canvas) -> None:
    """Skin mirrors some light too, which greys dark skin most. It follows the face's relief, and ignores the lenses."""
    grey = blur(cv2.cvtColor(face, cv2.COLOR_RGB2GRAY), 0.008 * canvas.scale)
    raised = np.clip(grey / (blur(grey, 0.1 * canvas.scale) + np.float32(0.005)) - 0.5, 0, 1) ** 2
    patches = np.maximum(clouds(rng, canvas.shape, int(rng.integers(2, 7))) - 0.2, 0)
    face += colored(raised * patches, rng.uniform((0.8, 0.9, 0.9), (1, 1, 1.2)) * log_uniform(rng, 0.05, 0.45))


def add_backdrop(rng: Rng, face: np.ndarray, canvas: Canvas) -> None:
    """A bright or coloured wall beside the head, which then shows through the outer edge of a lens."""
    x, y = canvas.coordinates()
    beside = np.abs(x - rng.normal(0, 0.08)) - rng.uniform(0.95, 1.15) + rng.uniform(0, 0.3) * y * y
    color = rng.random(3) ** 2 if rng.random() < 0.6 else np.full(3, rng.uniform(0.4, 1))
    wall = colored(clouds(rng, canvas.shape, 3), color * rng.uniform(0, 0.5), color * 0.6)
    face[:] = mix(face, wall, np.clip(beside * rng.uniform(20, 100), 0, 1))
