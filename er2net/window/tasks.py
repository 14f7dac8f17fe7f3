"""What the window networks optimise."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from er2net.data.samples import Sample, Source
from er2net.losses.pixels import psnr_loss
from er2net.network.eyeflow import EyeFlowNet
from er2net.network.model import ER2Net
from er2net.training.loop import Batch
from er2net.training.schedule import Schedule
from er2net.training.settings import TrainSettings
from er2net.training.tasks import GrowingTask, JointTask
from er2net.view import View
from er2net.window.network import GuidedNet, presence, slopes
from er2net.window.samples import VALIDATION_SAMPLES, SinglePhotos, guided_batch
from er2net.window.settings import SingleSettings, Training
from er2net.window.synthesis import Synthesis

#: The share of a run after which batch normalisation keeps its statistics. Those of a small batch move with its
#: pictures' brightness, which hides the faint veil that the network is to find.
_SETTLED = 0.1


class SingleTask(JointTask):
    """ER²Net learns to remove a reflection as if there always were one. Its detection also learns whether there is."""

    def __init__(
        self, network: ER2Net, own: SingleSettings, training: Training, source: Source, examples: int, val: list[Sample]
    ) -> None:
        settings = TrainSettings(training.schedule, own.losses, None, 1, training.start_scale)
        super().__init__(network, EyeFlowNet(), settings, source, examples, val)
        self.own, self.view = own, training.largest

    def losses(self, batch: Batch, progress: float) -> dict[str, torch.Tensor]:
        """The first half of the targets pass the detection too, each beside its own photo with the reflection."""
        for layer in self.network.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.train(self.training and progress < _SETTLED)
        image, target, count = batch["input"], batch["target"], len(batch["input"])
        features = self.network.encode(both := torch.cat([image, target[: (count + 1) // 2]]))
        logits, mask = self.network.detect(both, features)
        assert logits is not None
        outputs = self.network.restore(image, [each[:count] for each in features], logits[:count], mask[:count])
        self.queries, (reflecting, clean) = outputs.queries, presence(logits).tensor_split([count])
        misjudged = functional.softplus(-reflecting).mean() + functional.softplus(clean).mean()
        return self.terms(outputs, batch, progress) | {
            "edges": self.own.edges * psnr_loss(2 * slopes(outputs.result), 2 * slopes(target)),
            "presence": self.own.presence * (misjudged + functional.softplus(logits[count:]).mean() / 2),
        }


class GuidedTask(GrowingTask):
    def __init__(
        self, network: GuidedNet, view: View, schedule: Schedule, start_scale: float, train: Synthesis, val: Synthesis
    ) -> None:
        super().__init__(SinglePhotos(train), view, schedule.batch_size)
        self.network, self.schedule, self.start_scale, self.synthesis = network, schedule, start_scale, train
        aligned = network.settings.aligned
        self.held_out = guided_batch(np.random.default_rng(0), val, view.size, VALIDATION_SAMPLES, aligned)

    def batch(self, rng: np.random.Generator, step: int, size: int) -> Batch:
        return guided_batch(rng, self.synthesis, self.grown(step).size, size, self.network.settings.aligned)

    def losses(self, batch: Batch, progress: float) -> dict[str, torch.Tensor]:
        """In decibels, or weighted to count about as much."""
        layers, true = self.network(batch["planes"]), batch["match"] > 0
        reflection = batch["reflection"][true]
        return {
            "transmission": psnr_loss(layers.transmission, batch["target"]),
            "reflection": 0.4 * psnr_loss(layers.reflection[true], reflection),
            "gradients": 30 * functional.l1_loss(layers.gradients[true], slopes(reflection).norm(dim=1, keepdim=True)),
            "match": 3 * functional.binary_cross_entropy_with_logits(layers.match, batch["match"]),
        }

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        batch = {name: value.to(next(self.parameters()).device) for name, value in self.held_out.items()}
        layers, true = self.network(batch["planes"]), batch["match"] > 0
        before, after = (
            psnr_loss(picture[true, :3].clamp(0, 1), batch["target"][true])
            for picture in (batch["planes"], layers.transmission)
        )
        return {"val_gain_db": float(before - after), "val_match": float(((layers.match > 0) == true).float().mean())}
