"""The `study` section."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from er2net.errors import Er2netError
from er2net.rivals.settings import RivalSettings
from er2net.section import Section

Sweep = Literal["focal", "weight", "flow", "eye", "memory_items", "threshold"]


@dataclass(frozen=True)
class SharedTraining(Section):
    """What every row trains with. The learning rate warms up, and falls linearly to 0."""

    unit: Literal["steps", "epochs"]
    batch_size: int
    optimizer: Literal["adam", "muon"]
    #: As in `train`.
    fresh_share: float
    start_scale: float

    def __post_init__(self) -> None:
        self.require("batch_size", low=2)
        self.require("fresh_share", low=0, high=1)
        self.require("start_scale", low=0.25, high=1)


@dataclass(frozen=True)
class OwnTraining(Section):
    """ER²Net's joint training, and its two pretrainings as shares of that length."""

    length: float
    eyeflow_share: float
    inpaint_share: float
    #: To `network` and `losses`, as in an ablation.
    changes: dict[str, Any]

    def __post_init__(self) -> None:
        self.require("length", low=1)
        self.require("eyeflow_share", "inpaint_share", low=0)


@dataclass(frozen=True)
class StudyScoring(Section):
    split: Literal["val", "test"]
    #: How many pairs get any score, and LPIPS, evenly spread. None takes all.
    pairs: int | None
    lpips_pairs: int | None
    lpips_on: Literal["strip", "whole"]

    def __post_init__(self) -> None:
        self.require(*(["pairs"] if self.pairs is not None else []), low=1)
        self.require(*(["lpips_pairs"] if self.lpips_pairs is not None else []), low=0)


@dataclass(frozen=True)
class StudySettings(Section):
    training: SharedTraining
    scoring: StudyScoring
    #: Each row of the comparison trains in full at each of these, and keeps the best on validation.
    learning_rates: list[float]
    #: Rows whose best rate is known, and that train at it alone.
    settled_rates: dict[str, float]
    #: ER²Net's own rows. The others are compared with the one named `er2net`.
    own: dict[str, OwnTraining]
    rivals: dict[str, RivalSettings]
    #: Folders of other tools' results, by row name.
    outputs: dict[str, str]
    #: What the tables say of a row.
    notes: dict[str, str]
    #: The model that ablations, seeds and sweeps change.
    full: OwnTraining
    full_rate: float
    ablations: dict[str, dict[str, Any]]
    seeds: list[int]
    unet_width: int
    sweeps: dict[Sweep, list[float]]
    swept: list[Sweep]

    def __post_init__(self) -> None:
        self.require("unet_width", low=4)
        for name in (*self.own, *self.rivals, *self.outputs, *self.ablations):
            if not re.fullmatch(r"[a-z][a-z0-9_]*", name):  # It becomes a folder, a stage name and a word of a command.
                raise Er2netError(f"name the row {name!r} with lower-case letters, digits and '_'")
        if "er2net" not in self.own:
            raise Er2netError("own needs the row er2net")
        if min(self.full_rate, min(self.learning_rates, default=0), *self.settled_rates.values()) <= 0:
            raise Er2netError("learning_rates needs a value, and every rate must be above 0")
        if unlisted := [name for name in self.swept if name not in self.sweeps]:
            raise Er2netError(f"swept names {unlisted[0]}, which has no values under sweeps")
