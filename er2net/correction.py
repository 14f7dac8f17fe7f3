"""Runs the exported network on one face, and turns its output into a correction at the photo's own resolution."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from er2net.eyes import eye_distance, transform
from er2net.files import sha256
from er2net.model_header import GLARE, read_header
from er2net.runtime import SHIPPED, open_session
from er2net.support import blown_out, glare_support
from er2net.upsample import keeping_grey, upsample_correction
from er2net.view import View, Window, footprint, warp

#: Glare that the network still sees in its own result, in square eye distances, above which a face is flagged.
LEFTOVER_AREA = 0.01


@dataclass(frozen=True)
class Prediction:
    """The network's output on its view: float32 RGB in 0..1, and each pixel's chance of being glare."""

    clean: np.ndarray
    detection: np.ndarray


@dataclass(frozen=True)
class Correction:
    #: float32 RGB to add to the picture. It is exactly zero outside the glare.
    delta: np.ndarray
    #: An eye was blown out, so its look is invented.
    guessed: bool
    #: Some glare probably remains.
    leftover: bool


class Corrector:
    def __init__(self, path: Path, threads: int | None) -> None:
        self._session = open_session(path, threads)
        self.view, self.digest = View(**read_header(self._session, path, GLARE)["view"]), sha256(path)

    @classmethod
    def load(cls, path: Path | None = None, threads: int | None = None) -> Corrector:
        return cls(Path(path or SHIPPED / "er2net.onnx"), threads)

    def predict(self, rgb: np.ndarray) -> Prediction:
        """`rgb` is the view, as uint8 or as float32 in 0..1."""
        image = rgb * np.float32(1 / 255) if rgb.dtype == np.uint8 else rgb
        result, detection = self._session.run(None, {"image": np.stack(cv2.split(image))[None]})
        return Prediction(np.clip(cv2.merge(list(result[0])), 0, 1), detection[0, 0])

    def _predict_mirrored(self, rgb: np.ndarray) -> Prediction:
        prediction = self.predict(cv2.flip(rgb, 1))
        return Prediction(cv2.flip(prediction.clean, 1), cv2.flip(prediction.detection, 1))

    def window(self, eyes: np.ndarray, shape: tuple[int, ...]) -> Window:
        """The part of a photo that `correct` needs for this face."""
        return footprint(self.view.matrix(eyes, shape), self.view.size, shape, margin=4)

    def correct(self, rgb: np.ndarray, eyes: np.ndarray) -> Correction:
        """`rgb` is float32 in 0..1, and `eyes` are in its pixels."""
        matrix = self.view.matrix(eyes, rgb.shape)
        seen, eyes = np.clip(warp(rgb, matrix, self.view.size), 0, 1), transform(eyes, matrix)
        # The network's errors on a face and on its mirror image partly cancel.
        direct, mirrored = self.predict(seen), self._predict_mirrored(seen)
        change = (direct.clean + mirrored.clean) / 2 - seen
        support = glare_support(change, (direct.detection + mirrored.detection) / 2, eye_distance(eyes))
        if not support.any():
            return Correction(np.zeros(rgb.shape, np.float32), guessed=False, leftover=False)
        support = cv2.merge([support] * 3)
        again = self.predict(seen + change * support)
        change = keeping_grey(seen, (again.clean - seen) * support)
        left = np.count_nonzero(again.detection > 0.5) / eye_distance(eyes) ** 2
        delta = upsample_correction(rgb, seen, change, matrix)
        return Correction(delta, blown_out(seen, change, eyes), bool(left > LEFTOVER_AREA))
