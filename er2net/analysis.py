"""What the networks found in a photo, and its application at any strength to any of the faces."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from er2net.errors import Er2netError
from er2net.locator import Face
from er2net.photo import Patch, Photo
from er2net.view import Window

FaceStatus = Literal["cleaned", "no_glare", "skipped"]
#: A face that was left alone deserves a look if glasses were at least this likely.
DOUBTFUL_GLASSES = 0.25


@dataclass(frozen=True, eq=False)
class Glare:
    """A face's correction. No pixel is non-zero in two faces' deltas."""

    window: Window
    #: (h, w, 3) float32, to add to RGB from 0 to 1.
    delta: np.ndarray = field(repr=False)
    guessed: bool


@dataclass(frozen=True, eq=False)
class Finding:
    face: Face
    #: It wears glasses or was marked by the user, so the network looked at it.
    examined: bool
    glare: Glare | None = None
    leftover: bool = False

    def doubts(self, guessed: bool) -> list[str]:
        doubts = {
            "an eye was blown out and had to be guessed": guessed,
            "some glare probably remains": self.leftover,
            "left alone, but may wear glasses": not self.examined and self.face.glasses >= DOUBTFUL_GLASSES,
        }
        return [reason for reason, holds in doubts.items() if holds]


@dataclass(frozen=True, eq=False)
class FaceResult:
    #: (2, 2) centres as x, y; the picture's left comes first.
    eyes: np.ndarray
    status: FaceStatus
    glasses: bool
    #: An eye was blown out and had to be guessed.
    guessed: bool
    #: Some glare probably remains.
    leftover: bool

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "eyes": self.eyes.round(1).tolist()}


@dataclass(frozen=True, eq=False)
class Result:
    photo: Photo
    faces: tuple[FaceResult, ...]
    #: Why the photo deserves a second look. Empty if it does not.
    review: tuple[str, ...]
    patches: tuple[Patch, ...] = field(repr=False)

    @property
    def status(self) -> Literal["cleaned", "no_glare", "no_face"]:
        return "cleaned" if self.patches else "no_glare" if self.faces else "no_face"

    @property
    def mask(self) -> np.ndarray:
        """(H, W) bool: the pixels that changed."""
        mask = np.zeros(self.photo.shape, bool)
        for patch in self.patches:
            mask[patch.window] |= patch.changed
        return mask

    def as_json(self) -> dict[str, Any]:
        return {"status": self.status, "faces": [face.as_json() for face in self.faces], "review": list(self.review)}

    def layer(self) -> Photo:
        """The changed pixels on a transparent ground. Laid over the original, it gives `photo`."""
        return self.photo.layer(self.patches)


@dataclass(frozen=True, eq=False)
class Analysis:
    """It holds only the corrections, not the photo, so that many fit in memory."""

    shape: tuple[int, int]
    findings: tuple[Finding, ...]

    def apply(self, photo: Photo, strength: float = 1.0, faces: Collection[int] | None = None) -> Result:
        """Runs no network. `faces` counts from 1, and None means all."""
        check_choices(strength, faces)
        if photo.shape != self.shape:
            raise Er2netError(f"this analysis is of a photo of shape {self.shape}, not {photo.shape}")
        if faces and self.findings and max(faces) > len(self.findings):
            raise Er2netError(f"there is no face {max(faces)}: {len(self.findings)} found")
        results, patches, review = [], [], [] if self.findings else ["no face was found"]
        for number, finding in enumerate(self.findings, 1):
            chosen, glare = strength > 0 and (faces is None or number in faces), finding.glare
            status: FaceStatus = "no_glare" if chosen else "skipped"
            guessed = False
            if chosen and glare and (patch := photo.patch(glare.window, glare.delta, strength)).changed.any():
                patches.append(patch)
                status, guessed = "cleaned", glare.guessed
            results.append(
                FaceResult(finding.face.eyes, status, finding.examined, guessed, chosen and finding.leftover)
            )
            if chosen:
                review += [f"face {number}: {reason}" for reason in finding.doubts(guessed)]
        return Result(photo.patched(patches), tuple(results), tuple(review), tuple(patches))


def check_choices(strength: float, faces: Collection[int] | None) -> None:
    if not 0 <= strength <= 1:
        raise Er2netError(f"strength must be from 0 to 1, not {strength}")
    if faces and min(faces) < 1:
        raise Er2netError(f"faces are counted from 1, so there is no face {min(faces)}")
