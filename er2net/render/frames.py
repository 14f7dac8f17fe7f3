"""Puts glasses on a bare face. All of it belongs to the clean target: none of it is glare."""

import cv2
import numpy as np

from er2net.render.canvas import Canvas, Rng, blur, clouds, colored, log_uniform, mix, pick, scaled
from er2net.render.lenses import CORNERS, grown

_STYLES = {"plastic": 0.42, "metal": 0.28, "half_rim": 0.1, "browline": 0.06, "rimless": 0.14}
_METALS = [(0.5, 0.5, 0.52), (0.6, 0.4, 0.16), (0.1, 0.1, 0.11), (0.02, 0.02, 0.02), (0.22, 0.1, 0.06)]
_TINTS = [(1, 0.75, 0.5), (1, 0.95, 0.55), (1, 0.7, 0.75), (0.8, 0.8, 0.8), (0.7, 0.82, 1), (0.75, 0.9, 0.75)]
_HALF = CORNERS // 2
_UPPER = np.clip(-3 * np.sin(np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)) + 0.8, 0, 1)


def put_on_glasses(rng: Rng, face: np.ndarray, canvas: Canvas, lenses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The face in linear light with glasses on, and the opacity of their frame."""
    style = pick(rng, _STYLES)
    light = float(np.clip(3 * np.mean(cv2.mean(face)[:3]), 0.15, 1.2))
    glass = canvas.mask(list(lenses))
    frame = np.maximum(_rims(rng, canvas, lenses, style) - glass, 0)
    face = _through_lenses(rng, face, canvas, lenses, glass)
    face = scaled(face, _shadow(rng, canvas, frame, glass))
    face = _polished_edges(rng, face, canvas, lenses, light, strong=style in ("rimless", "half_rim"))
    clear = style == "plastic" and rng.random() < 0.14
    opacity = frame * np.float32(rng.uniform(0.3, 0.7)) if clear else frame
    surface = _material(rng, canvas, style, clear) + colored(_shine(rng, canvas, frame, style), (1, 0.97, 0.94))
    face = mix(face, surface * np.float32(light), opacity)
    if rng.random() < 0.5:
        fittings = _fittings(rng, canvas, lenses) * (1 - glass)
        color = rng.random(3) ** 3 if rng.random() < 0.3 else np.array(_METALS[rng.integers(2)]) * 2
        sparkle = np.maximum(clouds(rng, canvas.shape, 12), 0) * np.float32(light * rng.uniform(0.5, 1.6))
        face = mix(face, colored(sparkle, color), fittings)
    return face, frame


def _fittings(rng: Rng, canvas: Canvas, lenses: np.ndarray) -> np.ndarray:
    """Hinges, rivets and coloured arms: bright spots just outside a lens."""
    corner, gap, width = -int(rng.integers(1, 6)), rng.uniform(0.02, 0.08), rng.uniform(0.015, 0.05)
    run = np.array([(gap, 0), (gap + log_uniform(rng, 0.01, 0.18), rng.normal(0, 0.015))])
    return canvas.mask(
        [], [(lens[corner] + run * (side, 1), width) for side, lens in zip((-1, 1), lenses, strict=True)]
    )


def _rims(rng: Rng, canvas: Canvas, lenses: np.ndarray, style: str) -> np.ndarray:
    wire, thick = rng.uniform(0.01, 0.028), rng.uniform(0.025, 0.06)
    lower, upper = {
        "plastic": (thick, thick * rng.uniform(1, 1.6)),
        "metal": (wire, wire),
        "half_rim": (-0.02, wire * 1.5),
        "browline": (wire * 0.7, thick * 1.3),
        "rimless": (-0.02, -0.02),
    }[style]
    bar = thick * 1.2 if style == "plastic" else wire * 1.1
    rise = int(rng.integers(2, 6))
    left, right = lenses[:, _HALF + rise]
    along = np.linspace(0, 1, 7)[:, None]
    bridge = left + (right - left) * along - (0, rng.uniform(0.0, 0.2)) * along * (1 - along)
    strokes = [(bridge, bar)]
    if style == "metal" and rng.random() < 0.15:
        strokes.append((lenses[:, _HALF + 9], wire))
    arm, droop, hinge = bar * rng.uniform(0.9, 1.7), rng.normal(-0.03, 0.05), -int(rng.integers(2, 6))
    for side, lens in zip((-1, 1), lenses, strict=True):
        temple = np.array([(0, 0), (side * 0.1, 0), (side * rng.uniform(0.14, 0.26), droop)])
        strokes.append((lens[hinge] + temple, arm))
    return canvas.mask(list(grown(lenses, lower + (upper - lower) * _UPPER)), strokes)


def _through_lenses(rng: Rng, face: np.ndarray, canvas: Canvas, lenses: np.ndarray, glass: np.ndarray) -> np.ndarray:
    """Refraction and transmission. A lens for long sight gathers light, so it can be brighter than the skin."""
    zoom = rng.uniform(0.86, 1.06)
    passed = np.full(3, rng.uniform(0.82, 1.22)) * (1, rng.uniform(0.97, 1), rng.uniform(0.88, 1))
    if rng.random() < 0.1:
        passed = np.array(_TINTS[rng.integers(len(_TINTS))]) ** rng.uniform(0.4, 1.6) * rng.uniform(0.45, 1)
    seen = face.copy()
    for lens, (x, y) in zip(lenses, canvas.eyes, strict=True):
        rows, columns = canvas.window(lens)
        matrix = np.array([[zoom, 0, x * (1 - zoom) - columns.start], [0, zoom, y * (1 - zoom) - rows.start]])
        size = seen[rows, columns].shape[1::-1]
        seen[rows, columns] = cv2.warpAffine(face, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    return mix(face, cv2.transform(seen, np.diag(passed)), glass)


def _shadow(rng: Rng, canvas: Canvas, frame: np.ndarray, glass: np.ndarray) -> np.ndarray:
    """The frame's shadow, and the crescent of light or shade that a lens throws on the cheek."""
    x, y = rng.normal(0, 0.035) * canvas.scale, rng.uniform(0.01, 0.12) * canvas.scale
    matrix, size = np.array([[1, 0, x], [0, 1, y]]), canvas.shape[::-1]
    crescent = np.maximum(cv2.warpAffine(glass, matrix, size) - glass, 0) * np.float32(rng.uniform(-0.2, 0.35))
    cast = crescent - cv2.warpAffine(frame, matrix, size) * np.float32(rng.uniform(0.1, 0.65))
    return 1 + blur(cast, rng.uniform(0.01, 0.035) * canvas.scale)


def _polished_edges(
    rng: Rng, face: np.ndarray, canvas: Canvas, lenses: np.ndarray, light: float, strong: bool
) -> np.ndarray:
    """The lens's cut edge and the nose pads, which glint in places and are dark in others."""
    if not strong and rng.random() < 0.35:
        return face
    width = rng.uniform(0.006, 0.022)
    strokes = [(np.vstack([lens, lens[:1]]), width) for lens in grown(lenses, -width / 2)]
    if rng.random() < 0.6:
        pads = grown(lenses, rng.uniform(-0.03, 0.03))[:, _HALF - 5 : _HALF]
        strokes += [(pad, rng.uniform(0.02, 0.04)) for pad in pads]
    glint = np.maximum(clouds(rng, canvas.shape, 4), 0) ** 3 * np.float32(light * rng.uniform(0.2, 1.3))
    edge = face * np.float32(rng.uniform(0.3, 0.8)) + colored(glint, (1, 0.93, 0.88))
    return mix(face, edge, canvas.mask([], strokes) * np.float32(rng.uniform(0.35, 0.9)))


def _material(rng: Rng, canvas: Canvas, style: str, clear: bool) -> np.ndarray:
    shading = np.maximum(clouds(rng, canvas.shape, 5), 0) + np.float32(0.3)
    if clear:
        return colored(shading, rng.uniform(0.35, 0.7) * rng.uniform((0.9, 0.6, 0.5), 1))
    if style not in ("plastic", "browline"):
        return colored(shading, _METALS[rng.integers(len(_METALS))])
    kind = pick(rng, {"black": 0.45, "tortoise": 0.25, "dyed": 0.3})
    if kind == "tortoise":
        spots = np.maximum(clouds(rng, canvas.shape, 14) - 0.45, 0)
        return colored(spots, np.array((0.6, 0.17, 0.03)) * rng.uniform(0.2, 1), 0.01)
    color = rng.random(3) ** 3 * log_uniform(rng, 0.05, 0.7) if kind == "dyed" else np.zeros(3)
    return colored(shading, color + log_uniform(rng, 0.004, 0.03))


def _shine(rng: Rng, canvas: Canvas, frame: np.ndarray, style: str) -> np.ndarray:
    """Highlights where the rounded frame faces the light."""
    sigma = 0.009 * canvas.scale
    relief = blur(frame, sigma)
    slope = cv2.Sobel(relief, cv2.CV_32F, 0, 1) + cv2.Sobel(relief, cv2.CV_32F, 1, 0) * np.float32(rng.normal(0, 0.7))
    patches = np.maximum(clouds(rng, canvas.shape, 7) - 0.45, 0)
    gloss = log_uniform(rng, 0.05, 1.5) if style == "plastic" else log_uniform(rng, 0.4, 4)
    return np.maximum(slope * np.float32(0.4 * max(sigma, 0.7)), 0) ** 2 * patches * np.float32(gloss * 2)
