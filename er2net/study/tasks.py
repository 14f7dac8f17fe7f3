"""What the rows of a study optimise."""

from dataclasses import dataclass

import torch
from torch import nn

from er2net.data.samples import Sample, Source
from er2net.errors import Er2netError
from er2net.losses.adversarial import Critic
from er2net.network.eyeflow import EyeFlowNet
from er2net.network.model import ER2Net, Outputs
from er2net.rivals.base import Rival
from er2net.training.loop import Batch
from er2net.training.schedule import Schedule
from er2net.training.settings import TrainSettings
from er2net.training.tasks import GrowingTask, JointTask
from er2net.view import View


@dataclass(frozen=True)
class Data:
    """What all rows learn from."""

    view: View
    source: Source
    examples: int
    validation: list[Sample]
    start_scale: float
    #: For ER²Net's pretraining: stored pairs, and portraits with the eyes painted out, if there are any.
    stored: Source
    masked: Source | None


class RivalTask(GrowingTask):
    def __init__(self, network: Rival, data: Data, schedule: Schedule) -> None:
        super().__init__(data.source, data.view, data.examples)
        self.schedule, self.start_scale, self.validation = schedule, data.start_scale, []
        self.network = network
        self.critics = nn.ModuleList(network.critics()) if network.settings.losses.get("adversarial") else None

    def cleaned(self, batch: Batch) -> torch.Tensor:
        return self.network(batch["input"], batch["points"])

    def losses(self, batch: Batch, progress: float) -> dict[str, torch.Tensor]:
        terms = self.network.terms(batch, self.critics or nn.ModuleList(), progress)
        weights, losses = self.network.settings.losses, {}
        if set(terms) != set(weights):
            raise Er2netError(f"{self.network.__module__}: losses needs a weight for each of {', '.join(terms)}, only")
        for name in filter(weights.get, terms):
            if isinstance(value := terms[name](), tuple):
                value, losses["critic"] = value
            losses[name] = weights[name] * value
        return losses


class VariantTask(JointTask):
    """Joint training, with an adversarial loss if its weight is above 0."""

    def __init__(
        self, network: ER2Net, eyeflow: EyeFlowNet, settings: TrainSettings, data: Data, adversarial: float
    ) -> None:
        super().__init__(network, eyeflow, settings, data.source, data.examples, [])
        self.adversarial = adversarial
        self.critic = Critic(3, network.settings.widths[0] // 2, "log", spectral=True) if adversarial else None

    def terms(self, outputs: Outputs, batch: Batch, progress: float) -> dict[str, torch.Tensor]:
        terms = super().terms(outputs, batch, progress)
        if self.critic and progress >= self.objective.settings.eye_start:
            fooling, terms["critic"] = self.critic(batch["target"], outputs.result)
            terms["adversarial"] = self.adversarial * fooling
        return terms
