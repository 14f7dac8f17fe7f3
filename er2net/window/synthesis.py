"""Photos through glass, made from two scenes as in Sec. 8 of the panoramic paper: crop, warp, tone curve and blend."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from er2net.render.canvas import Rng, blur, clouds, log_uniform, scaled
from er2net.window.align import WHOLE, crop
from er2net.window.scenes import Scenes, Size, outline
from er2net.window.settings import SynthesisSettings

_TIGHT = 0.92


@dataclass(frozen=True)
class Mixture:
    """uint8 RGB pictures."""

    input: np.ndarray
    target: np.ndarray
    #: The reflection alone, as it would look before a black cloth.
    reflection: np.ndarray
    #: The reflected scene seen directly, already mirrored.
    scene: np.ndarray
    #: The corners of the crop that is reflected, as shares of the scene.
    corners: np.ndarray
    #: The names of the scenes in it. The first is behind the glass.
    sources: list[str]


@dataclass(frozen=True)
class Synthesis:
    transmissions: Scenes
    reflections: Scenes
    settings: SynthesisSettings

    def tight(self) -> Synthesis:
        """With little of the scene around the crop. That is quicker, and the same to a network that sees none of it."""
        return replace(self, settings=replace(self.settings, scales=(_TIGHT, _TIGHT)))

    def __call__(self, rng: Rng, size: Size, clean: bool = False) -> Mixture:
        """With `clean` nothing is reflected."""
        behind = self.transmissions.draw(rng)
        target = _shoulder(behind.shot(rng, size), knee := rng.uniform(0.6, 0.99))
        if clean:
            black = np.zeros(target.shape, np.uint8)
            return Mixture(picture := _bytes(target), picture, black, black, WHOLE, [behind.name])
        scale = rng.uniform(*self.settings.scales)
        scene_size = round(size[0] / scale), round(size[1] / scale)
        opposite = self.reflections.draw(rng, other_than=behind)
        scene = opposite.shot(rng, scene_size)
        corners = WHOLE * scale + rng.random(2) * (1 - scale)
        corners = corners + rng.normal(0, self.settings.perspective * scale * rng.random(), (4, 2))
        reflection = _in_glass(
            rng, crop(scene, corners, size, cv2.BORDER_REFLECT), log_uniform(rng, *self.settings.strengths)
        )
        pictures = _blend(rng, target, reflection), target, reflection, _shoulder(scene, knee)
        image, target, reflection, scene = map(_bytes, pictures)
        return Mixture(image, target, reflection, scene, corners, [behind.name, opposite.name])


def _in_glass(rng: Rng, scene: np.ndarray, strength: float) -> np.ndarray:
    """What the glass makes of a scene. `strength` is the root mean square of the result."""
    shape, unit = scene.shape[:2], len(scene) / 128
    # A curve like `align.tone_curve`: the middle tones darken, and lights stay bright.
    lights = rng.random() * cv2.pow(np.minimum(scene, 1), int(rng.integers(4, 10)))
    picture = cv2.pow(np.maximum(scene, 1e-6), rng.uniform(0.9, 1.7)) + lights
    if rng.random() < 0.3:  # Only what is well lit shows.
        picture = np.maximum(picture - np.quantile(picture[::4, ::4], rng.uniform(0.1, 0.6)), 0.2 * picture)
    if rng.random() < 0.3:  # Out of focus.
        picture = blur(picture, log_uniform(rng, 0.4, 2.5) * unit)
    else:  # The crop has softened it, and softness must not give it away.
        picture = np.maximum(cv2.addWeighted(picture, 1.5, blur(picture, 0.7), -0.5, 0), 0)
    if rng.random() < 0.15:  # The pane's far side reflects too.
        ghost = np.roll(picture, np.round(rng.normal(0, 2 * unit, 2)).astype(int), (0, 1))
        picture = picture + ghost * np.float32(rng.uniform(0.4, 1))
    picture = picture + picture[::4, ::4].mean((0, 1)) * np.float32(0.8 * rng.random() ** 2)  # Dust and flare.
    share = np.exp((clouds(rng, shape, int(rng.integers(1, 3))) - 0.5) * np.float32(rng.uniform(0, 1.6)))
    if rng.random() < 0.3:  # The camera and its owner, or the end of the pane.
        cover = blur(outline(rng, shape, log_uniform(rng, 0.08, 0.8)), rng.uniform(0, 2) * unit)
        share *= 1 - rng.uniform(0.6, 1) * cover
    vivid = rng.uniform(0.35, 1)  # The curves above have raised the saturation.
    colours = np.exp(rng.normal((-0.02, 0, 0.02), 0.04))[:, None] * (vivid * np.eye(3) + (1 - vivid) / 3)
    picture = scaled(picture, share)
    level = np.sqrt(np.square(picture[::4, ::4]).mean()) + 0.05
    return np.clip(cv2.transform(picture, colours * strength / level), 1e-6, 1)


def _blend(rng: Rng, target: np.ndarray, reflection: np.ndarray) -> np.ndarray:
    """a T + R, on display values as in the paper, in linear light as in a camera, or in between."""
    power = float(rng.choice([1, rng.uniform(1, 2.2), rng.uniform(1.5, 2.2)], p=[0.15, 0.35, 0.5]))
    behind, added = cv2.pow(target * (1 - 0.08 * rng.random() ** 2), power), cv2.pow(reflection, power)
    added = added * min(1.0, 0.3 + 0.5 * power) ** 2
    photo = cv2.pow(behind + added * (1 - rng.random() * behind), 1 / power)
    if rng.random() < 0.5:  # The toe of a camera's tone curve hides a faint veil in the shadows.
        photo = target + (photo - target) * photo / (photo + np.float32(rng.uniform(0.02, 0.15)))
    # A camera that meters takes some of the added light back, unless that would turn a clipped white grey.
    metered = np.clip((target[::4, ::4].mean() / photo[::4, ::4].mean()) ** rng.uniform(0, 0.7), 0.85, 1)
    return photo * (1 - np.float32(1 - metered) * (1 - cv2.pow(np.minimum(photo, 1), 8)))


def _shoulder(picture: np.ndarray, knee: float) -> np.ndarray:
    """Highlights roll off from `knee` to white."""
    over = np.maximum(picture - knee, 0)
    return np.maximum(picture - over + (1 - knee) * np.tanh(over / (1 - knee)), 1e-6)


def _bytes(picture: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(picture, alpha=255)
