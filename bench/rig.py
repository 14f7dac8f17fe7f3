"""A simulated capture rig: two shots of one sitter, with shake, exposure drift and sensor noise between them."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from er2net.eyes import LEFT_EYE, RIGHT_EYE, eye_centres, face_to_photo, transform
from er2net.render.canvas import Canvas, Rng, to_bytes, to_linear
from er2net.render.frames import put_on_glasses
from er2net.render.lenses import invent_lenses
from er2net.render.lights import Scenery
from er2net.render.reflection import pick_coating, reflect
from er2net.view import compose, scaling, shift, warp

#: ReyeR's five kinds of reflection: point, line, area, circular and flat.
LIGHTS = ("point", "strip", "softbox", "ring", "glow")
_GLASSES_AREA = np.array([(x, y) for x in (-1.45, 1.45) for y in (-0.65, 0.9)])


@dataclass(frozen=True)
class Sitter:
    """A bare face in a square picture, in linear light, and the glasses that it is given."""

    face: np.ndarray
    points: np.ndarray
    lenses: np.ndarray
    frame_seed: int

    @classmethod
    def seat(cls, rng: Rng, rgb: np.ndarray, points: np.ndarray, side: int) -> Self:
        height, width = rgb.shape[:2]
        scale = side / min(height, width)
        matrix = compose(shift((side - scale * width) / 2, (side - scale * height) / 2), scaling(scale, scale))
        face = to_linear(warp(rgb, matrix, (side, side)))
        return cls(face, transform(points, matrix), invent_lenses(rng), int(rng.integers(2**32)))

    def scene(self, glare: np.ndarray | None = None, blink: bool = False) -> np.ndarray:
        """The face in its glasses, in linear light."""
        window, canvas = self._canvas()
        scene = self.face.copy()
        if blink:
            scene[window] = _close_eyes(scene[window], canvas, self.points - (window[1].start, window[0].start))
        rng = np.random.default_rng(self.frame_seed)
        scene[window], frame = put_on_glasses(rng, scene[window], canvas, self.lenses)
        if glare is not None:
            scene[window] += glare * (1 - frame[..., None])
        return scene

    def glare(self, rng: Rng, light: str) -> np.ndarray:
        """A reflection, drawn again until it can be seen, as a photographer would move the lamp."""
        canvas = self._canvas()[1]
        while True:
            glare = reflect(rng, canvas, self.lenses, light, pick_coating(rng), Scenery([], []))
            if np.count_nonzero(glare.max(2) > 0.1) > 0.005 * canvas.scale**2:
                return glare

    def _canvas(self) -> tuple[tuple[slice, slice], Canvas]:
        whole = Canvas(self.face.shape[:2], eye_centres(self.points))
        window = whole.window(_GLASSES_AREA)
        return window, whole.part(window)


def shoot(rng: Rng, scene: np.ndarray, shake: float = 0.0, drift: float = 0.0) -> np.ndarray:
    """One exposure. `shake` is a share of the side, and `drift` is the spread of the exposure's logarithm."""
    side = len(scene)
    if shake:
        matrix = cv2.getRotationMatrix2D((side / 2, side / 2), rng.normal(0, 0.15), rng.normal(1, 0.001))
        direction = rng.uniform(0, 2 * np.pi)
        matrix[:, 2] += shake * side * np.array([np.cos(direction), np.sin(direction)])
        scene = warp(scene, matrix, (side, side))
    gain = np.exp(rng.normal(0, drift) + rng.normal(0, drift / 4, 3))
    noise = rng.standard_normal(scene.shape, np.float32)
    return cv2.addWeighted(
        to_bytes(cv2.transform(scene, np.diag(gain))), 1, noise, rng.uniform(1, 3), 0, dtype=cv2.CV_8U
    )


def turn_head(scene: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The middle of the face slides past its outline, as in a turn of about five degrees."""
    canvas = Canvas(scene.shape[:2], eye_centres(points))
    x, y = canvas.coordinates()
    slide = np.float32(0.12 * canvas.scale) * np.exp(-(x**2) - (y - 0.5) ** 2 / 3)
    rows, columns = (np.asarray(plane, np.float32) for plane in np.indices(scene.shape[:2]))
    return cv2.remap(scene, columns - slide, rows, cv2.INTER_LINEAR)


def _close_eyes(face: np.ndarray, canvas: Canvas, points: np.ndarray) -> np.ndarray:
    """Stretch each upper lid down to the lower one, with its lashes at the edge."""
    to_photo = face_to_photo(canvas.eyes)
    x, y = canvas.coordinates()
    for eye in (LEFT_EYE, RIGHT_EYE):
        lids = transform(points[eye], cv2.invertAffineTransform(to_photo))
        upper, lower = (np.interp(x, *lids[corners].T) for corners in ([0, 1, 2, 3], [0, 5, 4, 3]))
        drop, top, lashes = np.maximum(lower - upper, 0), upper - 0.09, upper - 0.02
        y = np.where(y < lower, y - drop * np.clip((y - top) / (lashes + drop - top), 0, 1), y)
    return cv2.remap(face, transform(np.dstack([x, y]), to_photo).astype(np.float32), None, cv2.INTER_LINEAR)
