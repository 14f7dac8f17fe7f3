"""The `portraits` and `synthesize` sections of `params.yaml`."""

from dataclasses import dataclass
from typing import Literal

from er2net.section import Section


@dataclass(frozen=True)
class PortraitSettings(Section):
    #: Where the pictures come from when no folder is given. `fetched` downloads the files of the source lists.
    faces: Literal["fetched", "drawn", "none"]
    scenery: Literal["fetched", "drawn"]
    #: Values of the `source` column whose faces are not used.
    leave_out: tuple[str, ...]
    drawn_faces: int
    drawn_scenes: int
    seed: int

    def __post_init__(self) -> None:
        self.require("drawn_faces", "seed", low=0)
        self.require("drawn_scenes", low=3)


@dataclass(frozen=True)
class PairsPerFace(Section):
    train: int
    val: int
    test: int

    def __post_init__(self) -> None:
        self.require("train", "val", "test", low=0)


@dataclass(frozen=True)
class SynthesisSettings(Section):
    pairs_per_face: PairsPerFace
    #: The side of the square around the eyes, in eye distances.
    span: float
    jpeg_quality: int
    seed: int

    def __post_init__(self) -> None:
        self.require("span", low=2.5, high=10)
        self.require("jpeg_quality", low=50, high=100)
        self.require("seed", low=0)
