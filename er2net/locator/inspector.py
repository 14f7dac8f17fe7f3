"""The second and third looks: what an aligned crop shows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from er2net.eyes import LEFT_EYE, MIRROR, RIGHT_EYE, face_to_photo, transform
from er2net.locator.looks import Look, file_name
from er2net.locator.pyramid import Pyramid, network_input
from er2net.runtime import open_session

BATCH = 32


@dataclass(frozen=True)
class Readings:
    """For N candidates: points (N, 22, 2) in pixels of the photo, and two logits (N,)."""

    points: np.ndarray
    face: np.ndarray
    glasses: np.ndarray

    @property
    def eyes(self) -> np.ndarray:
        return np.stack([self.points[:, LEFT_EYE].mean(1), self.points[:, RIGHT_EYE].mean(1)], 1)


class Inspector:
    def __init__(self, folder: Path, look: Look, threads: int | None) -> None:
        self.look = look
        self.session = open_session(folder / file_name(look.name), threads)

    def read(self, pyramid: Pyramid, eyes: np.ndarray, *, mirrored_too: bool = False) -> Readings:
        """Look at each of (N, 2, 2) `eyes`. Adding the mirror image steadies the result, at twice the cost."""
        points, logits = np.zeros((len(eyes), 22, 2)), np.zeros((len(eyes), 2))
        for start in range(0, len(eyes), BATCH):
            part = slice(start, start + BATCH)
            crops = np.stack([pyramid.cut(self.look.to_photo(pair), self.look.size) for pair in eyes[part]])
            points[part], logits[part] = self._run(crops)
            if mirrored_too:
                other_points, other_logits = self._run(crops[:, :, ::-1].copy())
                points[part] = (points[part] + other_points[:, MIRROR] * (-1, 1)) / 2
                logits[part] = (logits[part] + other_logits) / 2
        for index, pair in enumerate(eyes):
            points[index] = transform(points[index], face_to_photo(pair))
        return Readings(points, logits[:, 0], logits[:, 1])

    def _run(self, crops: np.ndarray) -> list[np.ndarray]:
        return self.session.run(None, {"image": network_input(crops)})
