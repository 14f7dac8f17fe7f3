"""One entry of `study.rivals`."""

from dataclasses import dataclass
from typing import Literal

from er2net.errors import Er2netError
from er2net.section import Section


@dataclass(frozen=True)
class RivalSettings(Section):
    #: The run's length, in the unit of `study.training.schedule`.
    length: float
    #: The channels of the first level. Each rival's file says what its `blocks` count.
    width: int
    blocks: list[int]
    #: 2 folds each 2x2 pixels into channels, so that every layer works at half the size, as compact ER²Net does.
    fold: Literal[1, 2]
    #: Predict a change to the input, starting from none.
    residual: bool
    #: The weight of each of its loss terms. A term with weight 0 is not computed.
    losses: dict[str, float]

    def __post_init__(self) -> None:
        self.require("length", low=1)
        self.require("width", low=4)
        if min(self.losses.values(), default=-1) < 0 or not any(self.losses.values()):
            raise Er2netError("losses needs a weight above 0, and none below")
        if min(self.blocks, default=1) < 1:
            raise Er2netError("every entry of blocks must be at least 1")
