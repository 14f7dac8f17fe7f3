"""The sections of a window profile in `params.yaml`."""

import re
from dataclasses import dataclass
from typing import Literal

from er2net.errors import Er2netError
from er2net.losses.settings import LossSettings
from er2net.network.settings import NetworkSettings
from er2net.rivals.settings import RivalSettings
from er2net.section import Section
from er2net.training.schedule import Schedule
from er2net.view import View

#: The kind of the guided networks' weight files.
GUIDED_WEIGHTS = "GuidedNet"


@dataclass(frozen=True)
class SynthesisSettings(Section):
    #: The side of the reflected crop as a share of the scene, and the spread of its corners as a share of that.
    scales: tuple[float, float]
    perspective: float
    #: The reflection's root mean square, where white is 1.
    strengths: tuple[float, float]
    #: The share of training shots that are of the extras: rendered scenes and generated portraits.
    extra_share: float

    def __post_init__(self) -> None:
        self.require("extra_share", low=0, high=1)
        self.require("perspective", low=0, high=0.2)
        for name in ("scales", "strengths"):
            low, high = getattr(self, name)
            if not 0 < low <= high <= 1:
                raise Er2netError(f"{name} must be two rising values above 0 and at most 1, not {low} and {high}")


@dataclass(frozen=True)
class GuidedSettings(Section):
    #: The channels and residual blocks of each stream, finest level first.
    widths: list[int]
    blocks: list[int]
    #: The residual blocks of the two decoders, for each level but the deepest.
    reflection_blocks: list[int]
    transmission_blocks: list[int]
    attention: bool
    #: Without alignment the network gets the whole scene, and no tone curve.
    aligned: bool

    def __post_init__(self) -> None:
        levels = len(self.widths)
        if not 2 <= levels <= 4 or len(self.blocks) != levels or min(self.widths) < 4:
            raise Er2netError("widths and blocks need the same number of entries, from 2 to 4, and widths of 4 or more")
        if {len(self.reflection_blocks), len(self.transmission_blocks)} != {levels - 1}:
            raise Er2netError(f"reflection_blocks and transmission_blocks need {levels - 1} entries each")


@dataclass(frozen=True)
class SceneSettings(Section):
    #: Where scenes come from when no folder is given. `fetched` downloads the files of the source lists.
    library: Literal["fetched", "drawn"]
    drawn_scenes: int
    #: How many rooms, table tops and streets are rendered to train on.
    rendered: int

    def __post_init__(self) -> None:
        self.require("rendered", low=0)
        self.require("drawn_scenes", low=3)


@dataclass(frozen=True)
class PairSettings(Section):
    #: How many synthetic pairs are scored, and their side in pixels.
    synthetic: int
    side: int
    #: Real pairs outside a split's folder: 8:1:1 by scene, or all for testing.
    real_split: Literal["by_scene", "test"]
    #: The share of samples that are real, if there are real training pairs.
    real_share: float

    def __post_init__(self) -> None:
        self.require("synthetic", low=0)
        self.require("side", low=32, high=2048)
        self.require("real_share", low=0, high=1)


@dataclass(frozen=True)
class Training(Section):
    #: What the trained network sees.
    view: View
    schedule: Schedule
    #: Training pictures grow from `start_scale` times this side, to this side. Smaller ones make a step cheaper.
    side: int
    start_scale: float
    #: A .safetensors file to go on from.
    start_from: str | None

    def __post_init__(self) -> None:
        self.require("start_scale", low=0.25, high=1)
        if self.view.kind != "whole" or self.view.width != self.view.height:
            raise Er2netError("the view's kind must be whole, and its width and height equal")
        if self.side < 32 or self.side % 16:
            raise Er2netError(f"side must be a multiple of 16 from 32, not {self.side}")

    @property
    def largest(self) -> View:
        return View("whole", self.side, self.side)


@dataclass(frozen=True)
class SingleSettings(Section):
    training: Training
    network: NetworkSettings
    losses: LossSettings
    #: The weights of two more terms: the error of the result's gradients, and the judgement of reflection or none.
    edges: float
    presence: float

    def __post_init__(self) -> None:
        self.require("edges", "presence", low=0)
        if self.losses.eye:
            raise Er2netError("losses.eye must be 0, since a scene has no eyes")
        if not self.network.detection:
            raise Er2netError("the network needs its detection branch, which says whether a photo has a reflection")


@dataclass(frozen=True)
class GuidedTraining(Section):
    training: Training
    network: GuidedSettings


@dataclass(frozen=True)
class Contest(Section):
    """Each rival's own `length` replaces that of the schedule, which is ER²Net's."""

    training: Training
    rivals: dict[str, RivalSettings]

    def __post_init__(self) -> None:
        for name in self.rivals:
            if name in ("exgans", "sgr2n"):
                raise Er2netError(f"{name} needs eye points, so it cannot run on scenes")
            if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
                raise Er2netError(f"name the rival {name!r} with lower-case letters, digits and '_'")


@dataclass(frozen=True)
class ExportSettings(Section):
    #: See `Model.largest_change`. None sets no limit.
    largest_change: float | None

    def __post_init__(self) -> None:
        self.require(*(["largest_change"] if self.largest_change is not None else []), low=0.001, high=1)
