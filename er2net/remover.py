"""Find the faces in a photo and remove the glare from their glasses. The command line is built on this."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from er2net.analysis import Analysis, Finding, Glare, Result, check_choices
from er2net.correction import Corrector
from er2net.errors import Er2netError
from er2net.eyes import eye_distance
from er2net.files import sha256
from er2net.locator import Face, Locator
from er2net.model_address import MODEL_FILE, model_file
from er2net.photo import Photo
from er2net.photo.colour import any_channel
from er2net.runtime import SHIPPED
from er2net.view import Window

#: Marked eyes replace a found face whose middle is within this many eye distances of theirs.
SAME_FACE = 0.7
MIN_MARKED_DISTANCE = 4.0


@dataclass(frozen=True)
class GlareRemover:
    """It keeps nothing between calls, so threads may share one."""

    locator: Locator
    corrector: Corrector

    @classmethod
    def load(cls, model: str | PathLike[str] | None = None, threads: int | None = None) -> Self:
        """`model` is an .onnx file, a folder with er2net.onnx or `models:/NAME@ALIAS`. `threads` is per call."""
        with model_file(model) as path:
            corrector = Corrector.load(path, threads)
        return cls(Locator.load(threads=threads), corrector)

    @property
    def digest(self) -> str:
        """A hash of the model and the shipped locator."""
        locator = [sha256(path) for path in sorted(SHIPPED.glob("*.onnx")) if path.name != MODEL_FILE]
        return hashlib.sha256(" ".join([self.corrector.digest, *locator]).encode()).hexdigest()

    def clean(
        self,
        photo: Photo | Image.Image | np.ndarray,
        strength: float = 1.0,
        *,
        eyes: ArrayLike | None = None,
        faces: Collection[int] | None = None,
        min_eye_distance: float | None = None,
    ) -> Result:
        """`analyse`, then `Analysis.apply`."""
        check_choices(strength, faces)
        photo = Photo.of(photo)
        return self.analyse(photo, eyes=eyes, min_eye_distance=min_eye_distance).apply(photo, strength, faces)

    def analyse(
        self, photo: Photo, *, eyes: ArrayLike | None = None, min_eye_distance: float | None = None
    ) -> Analysis:
        """Run the networks. `eyes` marks faces, each as x1, y1, x2, y2, to examine whatever the locator says."""
        marked = _marked_eyes(eyes, photo.shape)
        rgb = photo.rgb()
        faces = self.locator.find(rgb, min_eye_distance)
        examined = [face.wears_glasses for face in faces]
        for pair in marked:
            index = next((i for i, face in enumerate(faces) if _same_face(face.eyes, pair)), len(faces))
            faces[index : index + 1], examined[index : index + 1] = [self.locator.describe(rgb, pair)], [True]
        del rgb
        findings = [
            self._examine(photo, faces, i) if examined[i] else Finding(faces[i], False) for i in range(len(faces))
        ]
        return Analysis(photo.shape, tuple(findings))

    def _examine(self, photo: Photo, faces: Sequence[Face], index: int) -> Finding:
        face = faces[index]
        rows, columns = window = self.corrector.window(face.eyes, photo.shape)
        correction = self.corrector.correct(photo.read(window), face.eyes - (columns.start, rows.start))
        if not np.isfinite(correction.delta).all():
            raise Er2netError("the model gave values that are not finite")
        delta = correction.delta
        _spare_neighbours(delta, window, faces, index)
        left, top, width, height = cv2.boundingRect(any_channel(delta).view(np.uint8))
        if not width:
            return Finding(face, True, leftover=correction.leftover)
        delta, top, left = delta[top : top + height, left : left + width].copy(), top + rows.start, left + columns.start
        glare = Glare((slice(top, top + height), slice(left, left + width)), delta, correction.guessed)
        return Finding(face, True, glare, correction.leftover)


def _marked_eyes(eyes: ArrayLike | None, shape: tuple[int, int]) -> list[np.ndarray]:
    try:
        pairs = np.array([] if eyes is None else eyes, np.float64).reshape(-1, 2, 2)
    except (TypeError, ValueError) as error:
        raise Er2netError(f"eyes must be four numbers for each face, x1, y1, x2, y2, not {eyes!r}") from error
    for pair in pairs:
        if not ((pair >= 0) & (pair <= shape[::-1])).all():
            raise Er2netError(f"the eyes {pair.tolist()} lie outside the photo's {shape[1]} x {shape[0]} pixels")
        if eye_distance(pair) < MIN_MARKED_DISTANCE:
            raise Er2netError(f"the eyes {pair.tolist()} must be at least {MIN_MARKED_DISTANCE:g} pixels apart")
    return [pair[::-1] if pair[0, 0] > pair[1, 0] else pair for pair in pairs]


def _same_face(first: np.ndarray, second: np.ndarray) -> bool:
    reach = SAME_FACE * max(eye_distance(first), eye_distance(second))
    return bool(np.linalg.norm(first.mean(0) - second.mean(0)) < reach)


def _spare_neighbours(delta: np.ndarray, window: Window, faces: Sequence[Face], index: int) -> None:
    """Zero what lies nearer another face's eyes, so that no pixel is corrected twice or on someone else."""
    y, x = (np.arange(span.start, span.stop, dtype=np.float32) for span in window)
    own, eyes = None, faces[index].eyes
    bound = _remoteness(x[[0, -1]], y[[0, -1]], eyes, np.maximum).max()
    for other, face in enumerate(faces):
        nearest_x, nearest_y = face.eyes[:, 0].clip(x[0], x[-1]), face.eyes[:, 1].clip(y[0], y[-1])
        if other != index and _remoteness(nearest_x, nearest_y, face.eyes).min() <= bound:
            own = _remoteness(x, y, eyes) if own is None else own
            theirs = _remoteness(x, y, face.eyes)
            delta[theirs <= own if other < index else theirs < own] = 0


def _remoteness(x: np.ndarray, y: np.ndarray, eyes: np.ndarray, pick: np.ufunc = np.minimum) -> np.ndarray:
    """The square distance from each point of a grid to the nearer eye, in that face's eye distances."""
    left, right = ((x - eye_x) ** 2 + (y[:, None] - eye_y) ** 2 for eye_x, eye_y in eyes.tolist())
    return pick(left, right) / eye_distance(eyes) ** 2
