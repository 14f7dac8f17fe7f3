"""Zhang, Ng and Chen (2018): dilated convolutions on VGG hypercolumns. `blocks`: VGG blocks, and dilations 1, 2, 4…"""

import torch
from torch import nn
from torch.nn import functional

from er2net.losses.adversarial import Critic
from er2net.losses.pixels import reconstruction_loss
from er2net.network.blocks import conv
from er2net.rivals.base import Batch, Rival, Terms
from er2net.rivals.layers import gradients, resized
from er2net.rivals.settings import RivalSettings

_VGG_WIDTHS = (64, 128, 256, 512, 512)


class _AdaptiveNorm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.shares = nn.BatchNorm2d(width), nn.Parameter(torch.tensor([1.0, 0.0]))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return functional.leaky_relu(self.shares[0] * x + self.shares[1] * self.norm(x), 0.2)


class Network(Rival):
    BLOCKS = 2

    def __init__(self, settings: RivalSettings, vgg: str) -> None:
        super().__init__(settings, vgg)
        levels, dilations = settings.blocks
        # A 1x1 convolution commutes with resizing, so each VGG level is narrowed first and the column is never built.
        self.entry = conv(3 * self.plane, self.width, 1)
        self.columns = nn.ModuleList(conv(width, self.width, 1, gain=0.2) for width in _VGG_WIDTHS[:levels])
        self.body = nn.Sequential(_AdaptiveNorm(self.width))
        for dilation in (*(2**power for power in range(dilations)), 1):
            nn.init.dirac_((layer := conv(self.width, self.width, dilation=dilation)).weight)
            self.body.extend([layer, _AdaptiveNorm(self.width)])
        self.body.append(self.head(self.width, 6, 1))

    def separate(self, image: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        x = self.entry(self.folded(image))
        small = functional.avg_pool2d(image, self.fold).contiguous(memory_format=torch.channels_last)
        for column, features in zip(self.columns, self.vgg(len(self.columns)).features(small), strict=True):
            x = x + resized(column(features), x)
        clean, reflection = self.body(x).chunk(2, 1)
        return self.picture(image, clean), self.picture(torch.zeros_like(image), reflection)

    def forward(self, image: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
        return self.separate(image)[0]

    def critics(self) -> list[Critic]:
        return [Critic(6, self.width, "log")]

    def terms(self, batch: Batch, critics: nn.ModuleList, progress: float) -> Terms:
        image, target = batch["input"], batch["target"]
        clean, reflection = self.separate(image)
        layers = [(clean, target), (reflection, (image - target).clamp(min=0))]
        return {
            "absolute": lambda: functional.l1_loss(*layers[0]) + functional.l1_loss(*layers[1]),
            "perception": lambda: self.perception(*layers[0]) + self.perception(*layers[1]),
            "robust": lambda: reconstruction_loss(clean, target, "robust"),
            "exclusion": lambda: exclusion_loss(clean, reflection),
            "adversarial": lambda: critics[0](torch.cat([image, target], 1), torch.cat([image, clean], 1)),
        }


def exclusion_loss(clean: torch.Tensor, reflection: torch.Tensor) -> torch.Tensor:
    """The two layers should not have edges in the same places, at any of three scales."""
    terms = []
    for _ in range(3):
        for first, second in zip(gradients(clean), gradients(reflection), strict=True):
            balance = first.abs().mean() / (second.abs().mean() + 1e-6)
            terms.append((((first / 2).tanh() * (balance * second).tanh()).square().mean() + 1e-12) ** 0.25)
        clean, reflection = functional.avg_pool2d(clean, 2), functional.avg_pool2d(reflection, 2)
    return torch.stack(terms).mean()
