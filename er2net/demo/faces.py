"""Drawn faces, with their 22 points."""

from collections.abc import Iterator

import numpy as np

from er2net.data.library_writer import Picture, Portrait
from er2net.eyes import LEFT_EYE, MIRROR, RIGHT_EYE, TYPICAL_FACE
from er2net.render.canvas import Canvas, Rng, blur, clouds, colored, mix, scaled, to_bytes, to_linear

SIZE = 400
_SKINS = np.array([(250, 219, 198), (232, 184, 150), (201, 148, 108), (152, 101, 68), (104, 66, 46), (66, 44, 35)])
_IRISES = np.array([(48, 30, 22), (86, 54, 30), (122, 96, 48), (92, 116, 78), (96, 132, 168), (120, 130, 138)])
_HAIRS = np.array([(22, 20, 20), (46, 32, 24), (92, 60, 36), (138, 70, 38), (196, 162, 104), (176, 176, 178)])
_TURN = np.linspace(0, 2 * np.pi, 48)


def drawn_portraits(count: int, seed: int) -> Iterator[Portrait]:
    for number in range(count):
        rgb, points, irises = draw_face(np.random.default_rng([seed, number]))
        name = f"drawn-{number:03}"
        yield Portrait(Picture(f"{name}.jpg", rgb), name, "drawn", False, points, irises)


def draw_face(rng: Rng) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """uint8 RGB, with the 22 points and the two iris centres in its pixels."""
    tilt = rng.normal(0, 0.06)
    half = rng.uniform(42, 56) * np.array([np.cos(tilt), np.sin(tilt)])
    middle = rng.normal((SIZE * 0.5, SIZE * 0.44), 5)
    canvas = Canvas((SIZE, SIZE), np.stack([middle - half, middle + half]))
    skin, hair = _shade(rng, _SKINS), _shade(rng, _HAIRS)
    points, gaze = _features(rng), rng.normal((0, -0.01), (0.025, 0.008))
    irises = np.array([(-0.5, 0), (0.5, 0)]) + gaze

    image = _head(rng, canvas, skin, hair)
    iris, radius, brow_width = _shade(rng, _IRISES), rng.uniform(0.082, 0.1), rng.uniform(0.03, 0.085)
    for lids, brow, centre in zip((LEFT_EYE, RIGHT_EYE), (points[:5], points[5:10]), irises, strict=True):
        window = canvas.window(centre + np.array([(-0.6, -0.6), (0.6, 0.35)]))
        part = canvas.part(window)
        eye = _eye(rng, image[window], part, points[lids], centre, radius, iris, skin)
        hairs = blur(part.mask([], [(_curve(brow), brow_width)]), 1.5) * (0.6 + 0.4 * clouds(rng, part.shape, 40))
        image[window] = _paint(eye, hairs, hair * 0.5)
    x, y = canvas.coordinates()
    across, down = rng.normal(0, (0.2, 0.08)).tolist()
    light = np.exp(across * np.tanh(x) + down * np.tanh(y)) * (0.95 + 0.1 * clouds(rng, canvas.shape, 150))
    return to_bytes(scaled(image, light) * rng.uniform(0.65, 1.05)), canvas.pixels(points), canvas.pixels(irises)


def _shade(rng: Rng, colors: np.ndarray) -> np.ndarray:
    """A linear colour from anywhere along a row of sRGB colours."""
    place = rng.uniform(0, len(colors) - 1)
    color = [np.interp(place, range(len(colors)), channel) for channel in colors.T]
    return to_linear(np.array([color], np.uint8))[0] * rng.uniform(0.94, 1.04, 3)


def _paint(image: np.ndarray, coverage: np.ndarray, color: np.ndarray) -> np.ndarray:
    return scaled(image, 1 - coverage) + colored(coverage, color)


def _oval(x: float, y: float, width: float, height: float) -> np.ndarray:
    return np.stack([x + width * np.cos(_TURN), y + height * np.sin(_TURN)], 1)


def _curve(points: np.ndarray) -> np.ndarray:
    """A smooth line through points that run from left to right, or back."""
    x = np.linspace(points[0, 0], points[-1, 0], 16)
    return np.stack([x, np.polyval(np.polyfit(points[:, 0], points[:, 1], min(3, len(points) - 1)), x)], 1)


def _features(rng: Rng) -> np.ndarray:
    points = np.zeros((22, 2))
    points[:5] = TYPICAL_FACE[:5] + rng.normal(0, (0.02, 0.035)) + rng.normal(0, 0.01, (5, 2))
    lids = (TYPICAL_FACE[LEFT_EYE] - (-0.5, 0)) * rng.uniform((0.88, 0.7), (1.12, 1.35))
    lids[:, 1] += lids[:, 0] * rng.normal(0, 0.06)
    points[LEFT_EYE] = lids + np.array([-0.5, 0])
    return points + points[MIRROR] * (-1, 1)


def _head(rng: Rng, canvas: Canvas, skin: np.ndarray, hair: np.ndarray) -> np.ndarray:
    width, chin, hairline, nose, mouth = rng.uniform((1.05, 1.7, -1.25, 0.62, 1.02), (1.25, 1.95, -0.8, 0.78, 1.16))
    wall = _shade(rng, rng.integers(20, 250, (1, 1)) + rng.integers(-20, 6, (2, 3)))
    image = colored(0.7 + 0.3 * clouds(rng, canvas.shape, 3), wall)
    strands = colored(0.5 + clouds(rng, canvas.shape, 60), hair)
    image = mix(image, strands, blur(canvas.mask([_oval(0, -0.2, width + 0.2, rng.uniform(1.3, 2))]), 2))
    image = _paint(image, canvas.mask([_oval(0, 2, 0.75, 1.2)]), skin * 0.55)
    face = canvas.mask([_oval(0, (chin + hairline) / 2, width, (chin - hairline) / 2)])
    hollows = canvas.mask([_oval(side * 0.46, -0.06, 0.32, 0.2) for side in (-1, 1)] + [_oval(0, nose, 0.26, 0.1)])
    ridges = canvas.mask([_oval(0, 0.3, 0.07, 0.4), *(_oval(side * 0.62, 0.55, 0.2, 0.14) for side in (-1, 1))])
    relief = blur(face, 14) * (0.92 + 0.16 * clouds(rng, canvas.shape, 12))
    relief += blur(ridges, 8) * rng.uniform(0.1, 0.45) - blur(hollows, 7) * rng.uniform(0.2, 0.45)
    image = mix(image, colored(relief, skin), face)
    nostrils = canvas.mask([_oval(side * 0.13, nose, 0.06, 0.03) for side in (-1, 1)])
    image = _paint(image, blur(nostrils, 1.5), skin * 0.15)
    lips, smile = rng.uniform((0.32, 0.07), (0.45, 0.15)), rng.uniform(-0.01, 0.06)
    image = _paint(image, blur(canvas.mask([_oval(0, mouth, *lips)]), 1.5), skin * (0.75, 0.42, 0.5))
    line = _curve(np.array([(-lips[0], mouth - smile / 2), (0, mouth + smile / 2), (lips[0], mouth - smile / 2)]))
    return _paint(image, canvas.mask([], [(line, 0.018)]), skin * 0.15)


def _eye(
    rng: Rng,
    image: np.ndarray,
    canvas: Canvas,
    lids: np.ndarray,
    centre: np.ndarray,
    radius: float,
    iris: np.ndarray,
    skin: np.ndarray,
) -> np.ndarray:
    def disc(share: float) -> np.ndarray:
        return canvas.mask([_oval(centre[0], centre[1], radius * share, radius * share)])

    upper, lower = _curve(lids[:4]), _curve(lids[[3, 4, 5, 0]])
    opening = canvas.mask([np.vstack([upper, lower])])
    ball = colored(blur(opening, 3), np.array([0.45, 0.42, 0.4]) + 0.3 * skin.mean())
    ball = _paint(ball, disc(1), iris * 0.35)
    fibres = disc(0.86) * (0.5 + 0.5 * clouds(rng, canvas.shape, 45))
    ball = _paint(ball, fibres, iris)
    ball = _paint(ball, disc(0.38), np.full(3, 0.003))
    image = mix(image, ball, opening)
    folds = blur(canvas.mask([], [(upper - (0, 0.05), 0.012), (lower, 0.012)]), 0.8)
    image = _paint(image, folds * 0.6, skin * 0.3)
    lashes = [(np.array([(x, y), (x + (x - centre[0]) * 0.15, y - 0.03)]), 0.005) for x, y in upper[1:-1]]
    return _paint(image, canvas.mask([], [(upper, 0.02), *lashes]), skin * 0.05)
