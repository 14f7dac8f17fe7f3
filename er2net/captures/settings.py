"""The `validate`, `landmarks` and `color_correct` sections of `params.yaml`."""

import re
from dataclasses import dataclass
from typing import Literal

from er2net.errors import Er2netError
from er2net.section import Section


@dataclass(frozen=True)
class ValidateSettings(Section):
    person_pattern: str | None
    person_from_subfolder: bool
    max_megapixels: float
    max_shift: float
    max_jitter: float
    max_darkening: float
    max_rejected_share: float
    min_pairs_per_split: int

    def __post_init__(self) -> None:
        self.require("max_shift", "max_darkening", "max_rejected_share", low=0, high=1)
        self.require("max_jitter", "min_pairs_per_split", low=0)
        self.require("max_megapixels", low=0.01, high=170)
        try:
            if self.person_pattern and re.compile(self.person_pattern).groups != 1:
                raise Er2netError("person_pattern needs one group in brackets for the person, as in '^([^_]+)_'")
        except re.error as error:
            raise Er2netError(f"person_pattern is not a regular expression: {error}") from error


@dataclass(frozen=True)
class LandmarkSettings(Section):
    detector: Literal["locator", "face_alignment"]
    face_weights: str | None
    point_weights: str | None
    max_eye_change: float

    def __post_init__(self) -> None:
        self.require("max_eye_change", low=0, high=1)
        if self.detector == "face_alignment" and not (self.face_weights and self.point_weights):
            raise Er2netError("the face_alignment detector needs face_weights and point_weights")


@dataclass(frozen=True)
class ColorSettings(Section):
    glare_threshold: float
    max_error: float

    def __post_init__(self) -> None:
        self.require("glare_threshold", low=1, high=255)
        self.require("max_error", low=0)
