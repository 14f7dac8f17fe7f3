"""Drawn panoramas and backgrounds, for lenses to reflect."""

from collections.abc import Iterator

import cv2
import numpy as np

from er2net.data.library_writer import Picture
from er2net.render.canvas import Rng, blur, clouds, colored, log_uniform, to_bytes, to_linear

WIDTH, HEIGHT = 512, 256


def drawn_scenes(kind: str, count: int, seed: int) -> Iterator[Picture]:
    draw, suffix = (draw_environment, "hdr") if kind == "environments" else (draw_background, "jpg")
    for number in range(count):
        yield Picture(f"drawn-{number:03}.{suffix}", draw(np.random.default_rng([seed, number, *kind.encode()])))


def draw_background(rng: Rng) -> np.ndarray:
    """Sky, a skyline and scattered things, as uint8 RGB."""
    sky = colored(
        clouds(rng, (HEIGHT, WIDTH), int(rng.integers(2, 9))), (0.35, 0.3, 0.2), rng.uniform(0.2, (0.4, 0.5, 0.8))
    )
    picture, horizon = to_bytes(sky), int(HEIGHT * rng.uniform(0.45, 0.7))
    picture[horizon:] = rng.integers(30, 130, 3)
    for _ in range(rng.integers(8, 30)):
        x, width, height = rng.integers((0, 8, 8), (WIDTH, 70, horizon)).tolist()
        color = (rng.integers(30, 190) + rng.integers(-30, 30, 3)).tolist()
        if rng.random() < 0.6:
            cv2.rectangle(picture, (x, horizon - height), (x + width, horizon + width // 3), color, -1)
        else:
            cv2.circle(picture, (x, horizon + 40 - height // 2), width // 2, color, -1, cv2.LINE_AA)
    return to_bytes(to_linear(picture) * (0.6 + 0.5 * clouds(rng, (HEIGHT, WIDTH), 50))[..., None])


def draw_environment(rng: Rng) -> np.ndarray:
    """An equirectangular panorama in linear light: a sunny street, or a dim room with windows and lamps."""
    panorama = to_linear(draw_background(rng))
    if rng.random() < 0.3:
        x, y = rng.integers((0, 20), (WIDTH, HEIGHT // 3)).tolist()
        cv2.circle(panorama, (x, y), 3, (900, 820, 700), -1)
        return blur(panorama, 0.7)
    outside, panorama = panorama * log_uniform(rng, 6, 30), panorama[::-1] * rng.uniform(0.1, 0.4, 3).astype(np.float32)
    for _ in range(rng.integers(2, 6)):
        x, y, width, height = rng.integers((0, 70, 15, 25), (WIDTH - 60, 110, 60, 60)).tolist()
        panorama[y : y + height, x : x + width] = outside[y : y + height, x : x + width]
    lamp = (rng.uniform((1, 0.8, 0.5), 1) * log_uniform(rng, 10, 60)).tolist()
    for _ in range(rng.integers(2, 12)):
        x, y, width, height = rng.integers((0, 30, 2, 2), (WIDTH, 100, 18, 6)).tolist()
        cv2.ellipse(panorama, (x, y), (width, height), 0, 0, 360, lamp, -1)
    return blur(panorama, 0.7)
