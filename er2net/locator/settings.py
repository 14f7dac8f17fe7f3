"""The `train_locator` section."""

from dataclasses import dataclass

from er2net.section import Section
from er2net.training.schedule import Schedule


@dataclass(frozen=True)
class LocatorTraining(Section):
    seed: int
    #: Faces rendered before training starts, half of them in glasses. Each takes 160 KB of memory.
    faces: int
    #: Drawn pictures of shapes, stripes and text, added to the backgrounds.
    clutter: int
    #: How often each photo is searched, at a new angle, for what the scout mistakes for a face.
    mining_rounds: int
    scout: Schedule
    check: Schedule
    detail: Schedule

    def __post_init__(self) -> None:
        self.require("seed", "clutter", low=0)
        self.require("faces", low=2)
        self.require("mining_rounds", low=1)


@dataclass(frozen=True)
class LocatorSettings(Section):
    #: None uses the shipped locator.
    training: LocatorTraining | None
