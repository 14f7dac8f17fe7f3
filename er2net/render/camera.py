"""From light to a file. One `Camera` treats the two pictures of a pair alike, down to the grain."""

from dataclasses import dataclass

import cv2
import numpy as np

from er2net.render.canvas import Rng, blur, log_uniform, to_bytes

_LUMA = np.array([0.2126, 0.7152, 0.0722])
_GRAIN = np.random.default_rng(0).standard_normal((512, 512, 3), np.float32)


@dataclass(frozen=True)
class Camera:
    #: Exposure and white balance, as a 3x3 matrix in linear light.
    balance: np.ndarray
    #: Whether highlights roll off, or clip.
    shoulder: bool
    saturation: float
    tone_curve: np.ndarray
    blur: float
    #: The picture is recorded at this share of its size, and enlarged again.
    resolution: float
    enlarger: int
    noise: float
    noise_at: tuple[int, int]
    sharpening: float
    jpeg_quality: int | None

    @classmethod
    def random(cls, rng: Rng, eye_distance: float, brightness: float) -> Camera:
        """`brightness` is the face's mean linear light."""
        cast = np.exp(rng.normal(0, 0.06, 3))
        if rng.random() < 0.2:  # Mixed or coloured light, most often bluer or pinker than the skin.
            cast = np.exp(rng.normal((-0.08, -0.1, 0.35), (0.2, 0.16, 0.35)))
        elif rng.random() < 0.07:  # Lit by a screen.
            cast = np.exp(rng.normal((-0.8, -0.3, 0.3), 0.15))
        # Photographers expose for the face, which lifts a dim one part of the way to a middle tone.
        metered = np.clip(0.3 / max(brightness, 0.01), 1, 4) ** rng.uniform(0, 1)
        exposure = metered * log_uniform(rng, 0.8, 1.45) if rng.random() < 0.87 else log_uniform(rng, 0.25, 0.9)
        level = (np.arange(256) / 255) ** np.exp(rng.normal(-0.04, 0.12))
        level += rng.uniform(-0.25, 0.35) * level * (1 - level) * (2 * level - 1) * 2
        black = rng.uniform(0, 0.16) if rng.random() < 0.25 else 0
        small = rng.random() < 0.35
        return cls(
            balance=np.diag(cast * exposure),
            shoulder=rng.random() < 0.5,
            saturation=0 if rng.random() < 0.08 else rng.uniform(0.7, 1.15),
            tone_curve=np.round(255 * (black + (1 - black) * level)).astype(np.uint8),
            blur=rng.uniform(0.3, 0.9) if rng.random() < 0.25 else 0,
            resolution=min(1.0, log_uniform(rng, 16, 80) / eye_distance) if small else 1.0,
            enlarger=int(rng.choice([cv2.INTER_CUBIC, cv2.INTER_CUBIC, cv2.INTER_LINEAR])),
            noise=log_uniform(rng, 0.5, 5) if rng.random() < 0.6 else 0,
            noise_at=(int(rng.integers(256)), int(rng.integers(256))),
            sharpening=rng.uniform(0.2, 1.2) if rng.random() < 0.35 else 0,
            jpeg_quality=int(rng.integers(55, 97)) if rng.random() < (0.85 if small else 0.3) else None,
        )

    def expose(self, linear: np.ndarray) -> np.ndarray:
        return cv2.transform(linear, self.balance)

    def add_light(self, exposed: np.ndarray, glare: np.ndarray) -> np.ndarray:
        """The sum in linear light. Under a shoulder the face is taken as already rolled off, and the sum follows."""
        return 1 - np.maximum(1 - exposed, 0) * np.exp(-glare) if self.shoulder else exposed + glare

    def record(self, linear: np.ndarray) -> np.ndarray:
        """uint8 RGB of the same size."""
        size = linear.shape[1::-1]
        linear = blur(linear, self.blur)
        if self.resolution < 1:
            reduced = [max(2, round(side * self.resolution)) for side in size]
            linear = cv2.resize(linear, reduced, interpolation=cv2.INTER_AREA)
        vivid = self.saturation * np.eye(3) + (1 - self.saturation) * _LUMA
        rgb = cv2.LUT(cv2.transform(to_bytes(linear), vivid), self.tone_curve)
        if self.noise:
            rgb = cv2.addWeighted(rgb, 1, self._grain(*rgb.shape[:2]), self.noise, 0, dtype=cv2.CV_8U)
        if self.sharpening:
            rgb = cv2.addWeighted(rgb, 1 + self.sharpening, blur(rgb, 0.9), -self.sharpening, 0)
        if self.jpeg_quality:
            bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
            _, data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality])
            rgb = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))
        return cv2.resize(rgb, size, interpolation=self.enlarger)

    def _grain(self, height: int, width: int) -> np.ndarray:
        grain: np.ndarray = _GRAIN[self.noise_at[0] :, self.noise_at[1] :][:height, :width]
        grain = cv2.copyMakeBorder(grain, 0, height - grain.shape[0], 0, width - grain.shape[1], cv2.BORDER_WRAP)
        return cv2.transform(grain, 0.35 * np.eye(3) + 0.4 if self.saturation else np.full((3, 3), 0.55))
