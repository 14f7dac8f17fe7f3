"""A stand-in for Watanabe and Hasegawa (2021), of which only "a simple U-Net" is known. `blocks`: its poolings."""

import torch
from torch import nn
from torch.nn import functional

from er2net.losses.pixels import reconstruction_loss
from er2net.rivals.base import Batch, Rival, Terms
from er2net.rivals.layers import PlainUNet
from er2net.rivals.settings import RivalSettings


class Network(Rival):
    BLOCKS = 1

    def __init__(self, settings: RivalSettings, vgg: str) -> None:
        super().__init__(settings, vgg)
        self.body = nn.Sequential(
            PlainUNet(3 * self.plane, self.width, *settings.blocks), self.head(self.width, size=1)
        )

    def forward(self, image: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
        return self.picture(image, self.body(self.folded(image)))

    def terms(self, batch: Batch, critics: nn.ModuleList, progress: float) -> Terms:
        both = self(batch["input"], batch["points"]), batch["target"]
        return {"squared": lambda: functional.mse_loss(*both), "robust": lambda: reconstruction_loss(*both, "robust")}
