"""A patch discriminator, and its loss and the generator's from one step."""

from itertools import pairwise
from typing import Literal

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm


class Critic(nn.Module):
    def __init__(
        self, inputs: int, width: int, kind: Literal["log", "squares", "relativistic"], spectral: bool = False
    ) -> None:
        super().__init__()
        self.kind, self.layers = kind, nn.Sequential()
        for level, (before, after) in enumerate(pairwise([inputs, width, 2 * width, 4 * width, 8 * width])):
            layer = nn.Conv2d(before, after, 4, 2, 1) if level < 3 else nn.Conv2d(before, after, 3, 1, 1)
            norm = nn.BatchNorm2d(after) if level and not spectral else nn.Identity()
            self.layers.extend([spectral_norm(layer) if spectral else layer, norm, nn.LeakyReLU(0.2)])
        self.layers.append(nn.Conv2d(8 * width, 1, 3, 1, 1))

    def forward(self, real: torch.Tensor, fake: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The generator's loss and the critic's. Each reaches only its own network, so their sum trains both."""
        on_real = self.layers(real.detach()).float()
        own = self._loss(on_real, self.layers(fake.detach()).float())
        self.requires_grad_(False)
        on_fake = self.layers(fake).float()
        self.requires_grad_(True)
        return self._loss(on_fake, on_real.detach() if self.kind == "relativistic" else None), own

    def _loss(self, as_real: torch.Tensor, as_fake: torch.Tensor | None) -> torch.Tensor:
        if as_fake is not None and self.kind == "relativistic":
            as_real, as_fake = as_real - as_fake.mean(), as_fake - as_real.mean()
        distance = functional.mse_loss if self.kind == "squares" else functional.binary_cross_entropy_with_logits
        loss = distance(as_real, torch.ones_like(as_real))
        return loss if as_fake is None else (loss + distance(as_fake, torch.zeros_like(as_fake))) / 2
