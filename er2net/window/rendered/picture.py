"""Lights a layout and takes its photo."""

from collections.abc import Iterator

import cv2
import numpy as np

from er2net.data.library_writer import Picture
from er2net.render.canvas import GAMMA, Rng, blur, clouds, colored, log_uniform, mix, scaled, to_bytes
from er2net.window.rendered.layouts import Layout, draw_layout
from er2net.window.rendered.solids import UP, Camera, facets, trace
from er2net.window.rendered.surfaces import SIDE

#: Rays are traced at the first size, and averaged down to the second.
_TRACED, SIZE = (528, 396), (352, 264)
_SHADOW_MAP, _SHADOW_TAPS = (256, 256), 6
_SKY_DEPTH = 300


def rendered_scenes(count: int) -> Iterator[Picture]:
    for number in range(count):
        yield Picture(rendered_name(number), render(np.random.default_rng([number, *b"rendered"])))


def rendered_name(number: int) -> str:
    return f"rendered-{number:04}.png"


def render(rng: Rng) -> np.ndarray:
    """uint8 RGB."""
    layout, bearing = draw_layout(rng), rng.uniform(-0.8, 0.8)
    place = np.array([layout.distance * np.sin(bearing), layout.height, layout.distance * np.cos(bearing)])
    at = np.array([0, layout.height * rng.uniform(0.25, 1.1) + layout.outdoors * rng.uniform(0, 2), 0])
    camera = Camera.aimed(place, at, layout.distance * rng.uniform(0.35, 0.75), _TRACED, rng.normal(0, 0.03))
    solids = [*layout.shell, *layout.things]
    depth, index = trace(camera, solids)
    depth = np.minimum(depth, _SKY_DEPTH)
    points = camera.rays * depth + place.astype(np.float32)[:, None, None]
    normals, places = facets(points, index, solids)
    chosen = np.array([solid.surface for solid in solids])[index]
    span, gloss, glow = np.take(
        np.array([(s.span, s.gloss, s.glow) for s in layout.surfaces], np.float32).T, chosen, -1
    )
    across, down = np.abs((places / span + 0.5) % 2 - 1) * (SIDE - 1)
    tiles = np.vstack([each.tile for each in layout.surfaces])
    colours = cv2.remap(tiles, SIDE - 1 - across, np.float32(chosen * SIDE + SIDE - 1) - down, cv2.INTER_LINEAR)
    light, shine = _lit(rng, layout, camera, points, normals, _openness(rng, depth))
    picture = colours * mix(light, np.ones(3, np.float32), np.sign(glow)) + scaled(colours, glow) + scaled(shine, gloss)
    picture = mix(picture, _sky(rng, depth.shape), (index < 0).astype(np.float32))
    return _developed(rng, *(cv2.resize(each, SIZE, interpolation=cv2.INTER_AREA) for each in (picture, 1 / depth)))


def _lit(
    rng: Rng, layout: Layout, camera: Camera, points: np.ndarray, normals: np.ndarray, openness: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The light that falls on each point, and the highlights that a glossy one would show."""
    sunny = rng.random() < (0.65 if layout.outdoors else 0.15)
    tilt = np.tensordot(np.float32(rng.normal((0, 0.2, 0), 0.15)), normals, 1)
    uneven = np.exp((clouds(rng, openness.shape, 2) - 0.5) * rng.uniform(0, 1.5))
    light = colored(openness * np.exp(tilt) * uneven, _tint(rng, -0.15 * sunny) * log_uniform(rng, 0.04, 0.4))
    shine, to_camera = np.zeros_like(light), -_unit(camera.rays)
    for number in range(2):
        is_sun = sunny and not number
        direction = _unit(rng.normal((0, 0, 0.3), (0.7, 0, 0.6)) + rng.uniform(0.4, 1.2) * UP)
        away = layout.distance * (8 if layout.outdoors or is_sun else rng.uniform(0.7, 2))
        lamp = Camera.aimed(direction * away, np.zeros(3), 1.5 * layout.distance, _SHADOW_MAP)
        towards = lamp.place.astype(np.float32)[:, None, None] - points
        near = away**2 / (np.square(towards).sum(0) + 0.1 * away**2)
        towards = _unit(towards)
        arrives = near * _unshadowed(rng, layout, lamp, points, normals, 0.6 if is_sun else log_uniform(rng, 1, 7))
        colour = _tint(rng, 0.1) * (log_uniform(rng, 0.8, 3) if is_sun else log_uniform(rng, 0.1, 0.7))
        light += colored(arrives * (normals * towards).sum(0).clip(0), colour)
        mirrored = (normals * _unit(towards + to_camera)).sum(0).clip(0.5)
        shine += colored(arrives * mirrored ** np.float32(log_uniform(rng, 15, 100)), 0.6 * colour)
    return light, shine


def _unshadowed(
    rng: Rng, layout: Layout, lamp: Camera, points: np.ndarray, normals: np.ndarray, softness: float
) -> np.ndarray:
    """From 0 to 1, by a shadow map that is read at several places within `softness` of its pixels."""
    nearest, pixel = trace(lamp, layout.things)[0].clip(max=1e6), 3 * layout.distance / _SHADOW_MAP[0]
    x, y, depth = lamp.project(points + normals * np.float32(pixel * (1 + softness)))
    grain, seen = rng.random((2, *x.shape), np.float32) - 0.5, np.zeros_like(x)
    for tap in range(_SHADOW_TAPS):
        angle = 2 * np.pi * tap / _SHADOW_TAPS
        right, down = (grain + np.array([[[np.cos(angle)]], [[np.sin(angle)]]], np.float32) * 0.7) * np.float32(
            softness
        )
        seen += cv2.remap(nearest, x + right, y + down, cv2.INTER_NEAREST, borderValue=1e6) > depth - pixel
    return blur(seen / _SHADOW_TAPS, 0.9)


def _openness(rng: Rng, depth: np.ndarray) -> np.ndarray:
    """Less light reaches corners and crevices, which lie deeper than what surrounds them."""
    sunk = [blur(1 / depth, sigma) * depth - 1 for sigma in (3, 12)]
    return np.exp(-rng.uniform(4, 14) * np.sum([each.clip(0) / (1 + 300 * each * each) for each in sunk], 0))


def _sky(rng: Rng, shape: tuple[int, ...]) -> np.ndarray:
    cover = (2 * clouds(rng, shape, 4) + 0.6 * clouds(rng, shape, 14) + rng.uniform(-2.2, 0.2)).clip(0, 1)
    blue = rng.uniform((0.2, 0.45, 0.9), (0.55, 0.7, 1))
    return colored(cover, 1.1 - blue, blue) * np.float32(log_uniform(rng, 0.5, 2))


def _developed(rng: Rng, picture: np.ndarray, nearness: np.ndarray) -> np.ndarray:
    """Depth of field, exposure, a camera's S-shaped curve and grain."""
    if rng.random() < 0.4:
        behind = (1.5 - 1.5 * nearness / np.quantile(nearness, rng.uniform(0.4, 0.75))).clip(0, 1)
        picture = mix(picture, blur(picture, rng.uniform(0.8, 2.5)), blur(behind, 1))
    metered = np.minimum(picture, np.quantile(picture[::4, ::4], 0.95)).mean() + 1e-6
    picture = (picture * np.float32(log_uniform(rng, 0.1, 0.5) / metered)).clip(1e-6) ** np.float32(rng.uniform(1, 1.4))
    picture = 1.15 * picture / (1 + picture**2) ** 0.5
    grain = 1 + rng.standard_normal(picture.shape[:2], np.float32) * np.float32(0.015 * GAMMA * rng.random())
    return to_bytes(scaled(picture, grain))


def _tint(rng: Rng, warmth: float) -> np.ndarray:
    return np.exp(rng.normal(warmth, 0.14) * np.array([1, 0, -1.3]))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt(np.square(vectors).sum(0)) + 1e-9)
