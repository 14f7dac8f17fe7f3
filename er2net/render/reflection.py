"""The light that two curved, coated lenses send to the camera."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from er2net.render.canvas import Canvas, Rng, blur, colored, log_uniform, pick, scaled
from er2net.render.lights import SIZE, SOURCES, Scenery

#: What each coating reflects, in linear RGB, and how common it is.
COATINGS = {
    "green": ((0.22, 1.0, 0.3), 0.24),
    "teal": ((0.1, 0.85, 0.9), 0.12),
    "blue": ((0.1, 0.24, 1.0), 0.17),
    "violet": ((0.36, 0.17, 1.0), 0.17),
    "magenta": ((0.85, 0.3, 1.0), 0.05),
    "amber": ((0.9, 0.9, 0.3), 0.03),
    "white": ((0.93, 0.96, 1.0), 0.22),
}
#: A function from the mirrored direction, in units of the source's half width, to the light seen there.
Lookup = Callable[[np.ndarray, np.ndarray, float], np.ndarray]


@dataclass(frozen=True)
class Surface:
    """One side of a pair of lenses, as a curved mirror. Lengths are in eye distances."""

    #: Where the source's centre appears, from the middle of each lens, as (2, 2).
    centres: np.ndarray
    #: The half width of the source's image. A flatter surface gives a larger one.
    radius: float
    stretch: float
    angle: float
    #: A sphere turns rays faster towards its rim, which bends straight edges.
    bend: float
    defocus: float
    #: The coating's colour at the source's centre, and how it changes across the lens with the angle of incidence.
    color: np.ndarray
    drift: np.ndarray
    gains: np.ndarray

    def reflect(self, lookup: Lookup, x: np.ndarray, y: np.ndarray, side: int, scale: float) -> np.ndarray:
        """The light at places (x, y) from the middle of one lens."""
        cx, cy = self.centres[side].tolist()
        turn, at_centre = 1 + self.bend * (x * x + y * y), 1 + self.bend * (cx * cx + cy * cy)
        s, t = (x * turn - cx * at_centre) / (self.radius * self.stretch), (y * turn - cy * at_centre) / self.radius
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        seen = lookup(s * cos - t * sin, s * sin + t * cos, self.radius * scale)
        across = np.clip((x - cx) * (4 * side - 2) + (y - cy), -1, 1)
        gain = self.gains[side]
        return blur(seen, self.defocus * scale) * colored(across, self.drift * gain, self.color * gain)


def pick_coating(rng: Rng, light: str = "") -> str:
    if light in ("point", "glints") and rng.random() < 0.4:  # They are bright enough to clip any colour to white.
        return "white"
    return pick(rng, {name: share for name, (_, share) in COATINGS.items()})


def reflect(rng: Rng, canvas: Canvas, lenses: np.ndarray, light: str, coating: str, scenery: Scenery) -> np.ndarray:
    """One source in both surfaces of both lenses, as linear light to add, (H, W, 3)."""
    middles = lenses.mean(1)
    half = np.ptp(lenses, axis=1).mean(0) / 2
    if light == "environment":
        lookup, radius, strength, tilt = _environment(rng, scenery), (0.25, 1.0), (0.1, 1.0), 0.08
    else:
        source = SOURCES[light]
        lookup = _drawn(source.draw(rng, scenery))
        radius, strength, tilt = source.radius, source.strength, source.tilt
    # Lights stand above or beside the camera, so reflections gather over the eye and the upper lens.
    centre = np.clip(rng.normal((0, -0.25), (0.45, 0.48)), -1, 1) * half
    if rng.random() < 0.15:  # A light far to the side shows near the rim.
        centre[0] = rng.choice([-1, 1]) * rng.uniform(0.55, 0.95) * half[0]
    elif rng.random() < 0.15:  # One beside the camera shows on the eye, where it is hardest to tell from the iris.
        centre = rng.normal((0, -middles[:, 1].mean() - 0.02), 0.05)
    front = _surface(rng, centre, log_uniform(rng, *radius), rng.normal(0, tilt), coating)
    surfaces = [(front, 1.0)]
    if rng.random() < 0.55:
        back_coating = coating if rng.random() < 0.6 else pick_coating(rng)
        ratio = rng.uniform(0.25, 0.8) if rng.random() < 0.8 else rng.uniform(1.1, 1.8)
        back = _surface(rng, centre * ratio + rng.normal(0, 0.05, 2), front.radius * ratio, front.angle, back_coating)
        surfaces.append((back, log_uniform(rng, 0.25, 1.2)))
    power = log_uniform(rng, *strength) * (rng.uniform(2, 5) if rng.random() < 0.06 else 1)
    shown = (1, 1) if rng.random() < 0.82 else rng.permutation([1, 0])

    glare = np.zeros((*canvas.shape, 3), np.float32)
    for side in np.flatnonzero(shown).tolist():
        window = canvas.window(lenses[side])
        part = canvas.part(window)
        u, v = part.coordinates()
        x, y = u - float(middles[side, 0]), v - float(middles[side, 1])
        seen = np.sum([each.reflect(lookup, x, y, side, part.scale) * (power * share) for each, share in surfaces], 0)
        glare[window] += scaled(seen, part.mask([lenses[side]]))
    return glare


def _surface(rng: Rng, centre: np.ndarray, radius: float, angle: float, coating: str) -> Surface:
    # A frame wraps around the face, so its lenses face apart and show the source at different places.
    apart = np.array([rng.normal(-0.02, 0.09), rng.normal(0, 0.012)])
    color = _coating_color(rng, coating)
    drifts = coating != "white" and rng.random() < 0.4
    return Surface(
        centres=np.stack([centre - apart, centre + apart]),
        radius=radius,
        stretch=math.exp(rng.normal(0, 0.2)),
        angle=angle,
        bend=rng.uniform(-0.5, 2),
        defocus=log_uniform(rng, 0.002, 0.009) if rng.random() < 0.6 else log_uniform(rng, 0.008, 0.04),
        color=color,
        drift=(_coating_color(rng, pick_coating(rng)) - color) * (rng.uniform(0.1, 0.45) if drifts else 0),
        gains=rng.permutation([1, rng.uniform(0.3, 1) if rng.random() < 0.5 else 1]),
    )


def _coating_color(rng: Rng, coating: str) -> np.ndarray:
    color = np.array(COATINGS[coating][0]) * np.exp(rng.normal(0, 0.07 if coating == "white" else 0.2, 3))
    color /= color.max()
    # The purest reflections lie outside sRGB, and a camera then records them by lowering the weakest channel.
    purity = rng.uniform(1.15, 1.5) if rng.random() < 0.12 else rng.uniform(0.65, 1.15)
    return 1 + (color - 1) * purity


def _drawn(picture: np.ndarray) -> Lookup:
    def lookup(s: np.ndarray, t: np.ndarray, pixels: float) -> np.ndarray:
        level = picture
        while len(level) > max(20, 3.5 * pixels):
            level = cv2.resize(level, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        half = (len(level) - 1) / 2
        seen = cv2.remap(level, (s + 1) * half, (t + 1) * half, cv2.INTER_LINEAR)
        return seen if seen.ndim == 3 else cv2.cvtColor(seen, cv2.COLOR_GRAY2RGB)

    return lookup


def _environment(rng: Rng, scenery: Scenery) -> Lookup:
    """A panorama, turned so that the lenses face one of its brighter parts."""
    panorama = scenery.environments[int(rng.integers(len(scenery.environments)))]
    height, width = panorama.shape[:2]
    rows, columns = rng.integers(height // 6, height * 6 // 10, 24), rng.integers(0, width, 24)
    aim = int(panorama[rows, columns, 1].argmax())
    row, column, reach = float(rows[aim]), float(columns[aim]), width / (2 * math.pi) * 0.5
    contrast = rng.uniform(1, 1.5)

    def seen(s: np.ndarray, t: np.ndarray) -> np.ndarray:
        return cv2.remap(panorama, column + s * reach, row + t * reach, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    axis = np.linspace(-1, 1, SIZE // 8, dtype=np.float32)
    white = float(np.quantile(seen(*np.meshgrid(axis, axis)), 0.97)) + 1e-6
    return lambda s, t, _: np.clip(seen(s, t) / white, 1e-6, 6) ** contrast
