"""Heads pasted over backgrounds: what the scout learns from, and what the benchmark searches."""

import math
from functools import cache

import cv2
import numpy as np

from er2net.eyes import face_to_photo, transform
from er2net.locator.pool import SPRITE, Pool, Sprite
from er2net.locator.spoil import crop_edges, recolour
from er2net.render.canvas import log_uniform
from er2net.view import compose, footprint, shift

MAX_TILT = math.radians(52)


def eyes_at(middle: np.ndarray, distance: float, angle: float) -> np.ndarray:
    half = np.array([math.cos(angle), math.sin(angle)]) * distance / 2
    return np.stack([middle - half, middle + half])


def random_tilt(rng: np.random.Generator) -> float:
    return rng.normal(0, 0.15) if rng.random() < 0.55 else rng.uniform(-MAX_TILT, MAX_TILT)


def random_shape(rng: np.random.Generator) -> np.ndarray:
    """An affine of face coordinates that leaves the eyes in place: a longer, rounder, turned or mirrored head."""
    return np.array([[rng.choice([-1, 1]), rng.normal(0, 0.06), 0], [0, math.exp(rng.normal(0.02, 0.1)), 0]])


def backdrop(pool: Pool, rng: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
    """Part of a picture with no face, at any angle and size."""
    picture = pool.draw_background(rng)
    middle = rng.random(2) * (picture.width, picture.height)
    angle = rng.uniform(-math.pi, math.pi) if rng.random() < 0.5 else 0
    scale = log_uniform(rng, 0.6, 1.2 * picture.width / min(size[0], picture.width))
    matrix = compose(face_to_photo(eyes_at(middle, scale, angle)), shift(-size[0] / 2, -size[1] / 2))
    return picture.cut(matrix, size, cv2.BORDER_REFLECT)


def paste(scene: np.ndarray, sprite: Sprite, eyes: np.ndarray, rng: np.random.Generator, *, tight: bool) -> None:
    """Blend a head in, with its eye centres at `eyes`. A `tight` one is cropped as in a close-up."""
    to_scene = compose(face_to_photo(eyes), compose(random_shape(rng), SPRITE.to_face))
    rows, columns = footprint(cv2.invertAffineTransform(to_scene), SPRITE.size, scene.shape)
    part = scene[rows, columns]
    if not part.size:
        return
    size = part.shape[1::-1]
    to_sprite = compose(cv2.invertAffineTransform(to_scene), shift(columns.start, rows.start))
    head = recolour(sprite.picture.cut(to_sprite, size, cv2.BORDER_REPLICATE), rng)
    if tight:
        lenses = transform(np.array([(-0.8, -0.3), (0.8, -0.3), (-0.8, 0.4), (0.8, 0.4)]), face_to_photo(eyes))
        crop_edges(head, rng, lenses - (columns.start, rows.start))
    mask = _masks()[-1 if tight else rng.integers(len(_masks()))]
    alpha = cv2.warpAffine(mask, to_sprite, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    part[:] = cv2.blendLinear(head, part, alpha, 1 - alpha)


def compose_scene(
    pool: Pool, rng: np.random.Generator, size: tuple[int, int], distances: list[float], tight_share: float = 0
) -> tuple[np.ndarray, list[tuple[np.ndarray, Sprite]]]:
    """A scene with a head for each of `distances` that finds room, and those heads with their eyes."""
    scene = backdrop(pool, rng, size)
    for _ in range(rng.integers(2)):  # Hair, skin and clothes that are no upright face.
        eyes = eyes_at(rng.random(2) * size, max(distances) * log_uniform(rng, 0.7, 3), rng.uniform(1.6, 4.7))
        paste(scene, pool.draw(rng), eyes, rng, tight=False)
    heads: list[tuple[np.ndarray, Sprite]] = []
    taken: list[tuple[np.ndarray, float]] = []
    for distance in distances:
        margin = np.minimum(0.8 * distance, np.array(size) / 2)
        middle = rng.uniform(margin, size - margin)
        if all(
            math.dist(middle, other) > 2.2 * max(distance, reach) + 0.7 * min(distance, reach) for other, reach in taken
        ):
            taken.append((middle, distance))
            heads.append((eyes_at(middle, distance, random_tilt(rng)), pool.draw(rng)))
            paste(scene, heads[-1][1], heads[-1][0], rng, tight=rng.random() < tight_share)
    return scene, heads


@cache
def _masks() -> list[np.ndarray]:
    """Soft ovals over a sprite, from the face alone to all of it."""
    x, y = transform(SPRITE.pixels(), SPRITE.to_face).transpose(2, 0, 1)
    ovals = [np.hypot(x / across, (y - 0.35) / down) for across, down in ((1.3, 1.75), (1.6, 2.0), (2.0, 2.2))]
    return [np.clip((1 - oval) * 8, 0, 1).astype(np.float32) for oval in ovals]
