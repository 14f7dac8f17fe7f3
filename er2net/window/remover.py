"""Remove the reflection from a photo taken through glass. `er2net window` is built on this."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Literal, Self

import cv2
import numpy as np
from PIL import Image

from er2net.analysis import check_choices
from er2net.errors import Er2netError
from er2net.files import sha256
from er2net.model_address import model_file
from er2net.photo import Photo
from er2net.view import halve
from er2net.window import panorama
from er2net.window.align import SCALES
from er2net.window.enlarge import Retouch
from er2net.window.estimate import MATCHING, Estimate, faces_the_glass, from_photo, from_scenes
from er2net.window.models import GUIDED, SHIPPED_WINDOW, SINGLE, Model
from er2net.window.sphere import Glass

Picture = Photo | Image.Image | np.ndarray
#: The search and the networks start from a picture that is halved until its longer side is at most this.
_WORKING_SIDE = 1536
#: A picture may be this many times as long as it is wide.
_LONGEST_SHAPE = 20


@dataclass(frozen=True, eq=False)
class WindowResult:
    photo: Photo
    status: Literal["cleaned", "no_reflection"]
    #: The chance that the glass reflects the scene, if there was one. Below `MATCHING` the scene was not used.
    match: float | None
    _estimate: Estimate = field(repr=False)
    _shape: tuple[int, ...] = field(repr=False)

    @property
    def guided(self) -> bool:
        return self.match is not None and self.match >= MATCHING

    def reflection(self) -> Photo:
        """The estimated reflection, at the photo's size. For a panorama it is the square view of the glass."""
        return Photo.of(self._estimate.reflection_at(self._shape))

    def as_json(self) -> dict[str, Any]:
        limited = self._estimate.limited and self.status == "cleaned"
        doubts = {
            "the scene does not match the reflection, so it was not used": self.match is not None and not self.guided,
            "it may have no reflection, so it was changed only slightly": limited,
        }
        return {
            "status": self.status,
            "guided": self.guided,
            "match": self.match and round(self.match, 3),
            "review": [doubt for doubt, holds in doubts.items() if holds],
        }


@dataclass(frozen=True)
class WindowRemover:
    """It keeps nothing between calls, so threads may share one."""

    single: Model
    guided: Model
    #: A hash of both models.
    digest: str

    @classmethod
    def load(cls, model: str | PathLike[str] | None = None, threads: int | None = None) -> Self:
        """`model` is a folder with single.onnx and guided.onnx, or `models:/NAME@ALIAS`. `threads` is per call."""
        with model_file(model, f"{SINGLE}.onnx") as path:
            if path and path.name != f"{SINGLE}.onnx":
                raise Er2netError(f"{path}: name a folder that holds {SINGLE}.onnx and {GUIDED}.onnx")
            folder = path.parent if path else SHIPPED_WINDOW
            single, guided = (Model.load(folder, name, threads) for name in (SINGLE, GUIDED))
            hashes = " ".join(sha256(folder / f"{name}.onnx") for name in (SINGLE, GUIDED))
        return cls(single, guided, hashlib.sha256(hashes.encode()).hexdigest())

    def clean(
        self,
        photo: Picture,
        strength: float = 1.0,
        *,
        scene: Picture | None = None,
        glass: Sequence[float] | None = None,
    ) -> WindowResult:
        """`scene` is a photo taken facing away from the glass, as shot. `glass` is a panorama's yaw, pitch and FOV."""
        check_choices(strength, None)
        photo, pane, scales = Photo.of(photo), None if glass is None else Glass(*glass), SCALES
        if pane and scene is not None:
            raise Er2netError("a panorama holds its own scene, so give either the scene or the glass")
        if pane:
            panorama.check_panorama(photo)
            (view, scenes), scales = panorama.views(photo, pane), panorama.SCALES
        else:
            view, scenes = reduced(photo), [] if scene is None else [cv2.flip(reduced(Photo.of(scene)), 1)]
        estimate, match = None, None
        if scenes:
            estimate, match = from_scenes(self.guided, view, scenes, aspect := view.shape[1] / view.shape[0], scales)
            if match >= MATCHING and not pane and faces_the_glass(view, scenes[0], aspect):
                match = 0.0
        if estimate is None or match is None or match < MATCHING:
            estimate = from_photo(self.single, view)
        cleaned = retouched(photo, estimate, strength, pane)
        status: Literal["cleaned", "no_reflection"] = "no_reflection" if cleaned is photo else "cleaned"
        return WindowResult(cleaned, status, match, estimate, view.shape if pane else photo.shape)


def retouched(photo: Photo, estimate: Estimate, strength: float = 1.0, glass: Glass | None = None) -> Photo:
    if not (strength and estimate.change.any()):
        return photo
    retouch = Retouch.of(estimate)
    return photo.patched(retouch.on_panorama(photo, glass, strength) if glass else retouch.on_photo(photo, strength))


def reduced(photo: Photo) -> np.ndarray:
    """As uint8 RGB, small enough to be quick."""
    if max(photo.shape) > _LONGEST_SHAPE * min(photo.shape):
        height, width = photo.shape
        raise Er2netError(f"{width} x {height} pixels is more than {_LONGEST_SHAPE} times as long as it is wide")
    rgb = photo.rgb()
    while max(rgb.shape) > _WORKING_SIDE:
        rgb = halve(rgb)
    return rgb
