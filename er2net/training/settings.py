"""The `pretrain_eyeflow`, `pretrain_inpaint` and `train` sections."""

from dataclasses import dataclass

from er2net.losses.settings import LossSettings
from er2net.section import Section
from er2net.training.schedule import Schedule


@dataclass(frozen=True)
class EyeFlowSettings(Section):
    schedule: Schedule


@dataclass(frozen=True)
class InpaintSettings(Section):
    schedule: Schedule
    #: The most training portraits to use.
    portraits: int

    def __post_init__(self) -> None:
        self.require("portraits", low=1)


@dataclass(frozen=True)
class TrainSettings(Section):
    schedule: Schedule
    losses: LossSettings
    #: Weights to go on from, in place of the pretrained inpainting branch.
    start_from: str | None
    #: The share of samples that get newly rendered glare. The rest are stored pairs.
    fresh_share: float
    #: Pictures start at this share of the view's size, where steps are cheaper, and grow to all of it.
    start_scale: float

    def __post_init__(self) -> None:
        self.require("fresh_share", low=0, high=1)
        self.require("start_scale", low=0.25, high=1)
