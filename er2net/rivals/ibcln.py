"""IBCLN (Li et al., 2020): two convolutional LSTMs that refine the picture and the reflection in turn.

`blocks`: the rounds, and the dilations 2, 4, 8…
"""

import torch
from torch import nn
from torch.nn import functional

from er2net.losses.adversarial import Critic
from er2net.losses.pixels import reconstruction_loss
from er2net.network.blocks import conv
from er2net.rivals.base import Batch, Rival, Terms
from er2net.rivals.layers import layer
from er2net.rivals.settings import RivalSettings

State = tuple[torch.Tensor, torch.Tensor] | None


def _up(inputs: int, outputs: int) -> nn.Sequential:
    up = nn.ConvTranspose2d(inputs, outputs, 4, 2, 1)
    return nn.Sequential(up, nn.ReplicationPad2d((1, 0, 1, 0)), nn.AvgPool2d(2, 1), nn.ReLU())


class _Generator(nn.Module):
    def __init__(self, rival: Rival) -> None:
        super().__init__()
        width, deep = rival.width, 4 * rival.width
        dilations = (1, 1, *(2 << power for power in range(rival.settings.blocks[1])), 1)
        self.first = layer(9 * rival.plane, width, rival.span(5))
        self.second = nn.Sequential(layer(width, 2 * width, stride=2), layer(2 * width, 2 * width))
        self.third = nn.Sequential(
            layer(2 * width, deep, stride=2), *(layer(deep, deep, dilation=d) for d in dilations)
        )
        self.gates, self.quarter = conv(2 * deep, 4 * deep), layer(deep, deep)
        self.up_half, self.halved = _up(deep, 2 * width), nn.Sequential(layer(2 * width, 2 * width), nn.Dropout(0.3))
        last = max(width // 2, min(width, 32))
        self.up_full, self.last = _up(2 * width, width), nn.Sequential(layer(width, last), rival.head(last))
        self.sides = nn.ModuleList([rival.head(2 * width), rival.head(deep)])

    def forward(self, x: torch.Tensor, state: State) -> tuple[torch.Tensor, list[torch.Tensor], State]:
        """The output, the features at a half and a quarter of the size, and the next state."""
        x = self.third(second := self.second(first := self.first(x)))
        hidden, cell = state or (torch.zeros_like(x), torch.zeros_like(x))
        enter, keep, new, leave = self.gates(torch.cat([x, hidden], 1)).chunk(4, 1)
        cell = keep.sigmoid() * cell + enter.sigmoid() * new.tanh()
        quarter = self.quarter(hidden := leave.sigmoid() * cell.tanh())
        half = self.halved(self.up_half(quarter) + second)
        return self.last(self.up_full(half) + first), [half, quarter], (hidden, cell)


class Network(Rival):
    BLOCKS = 2

    def __init__(self, settings: RivalSettings, vgg: str) -> None:
        super().__init__(settings, vgg)
        self.clean, self.reflection = _Generator(self), _Generator(self)

    def unroll(self, image: torch.Tensor) -> tuple[list[torch.Tensor], list[torch.Tensor], list[torch.Tensor]]:
        """Each round's picture and reflection, and the last round's smaller features."""
        cleans, reflections, first, second = [image], [torch.full_like(image, 0.1)], None, None
        for left in reversed(range(self.settings.blocks[0])):
            planes, sides, first = self.clean(self.folded(image, cleans[-1], reflections[-1]), first)
            cleans.append(self.picture(image, planes))
            if left or self.training:
                planes, _, second = self.reflection(self.folded(image, cleans[-1], reflections[-1]), second)
                reflections.append(self.picture(reflections[0], planes))
        return cleans[1:], reflections[1:], sides

    def forward(self, image: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
        return self.unroll(image)[0][-1]

    def critics(self) -> list[Critic]:
        return [Critic(3, self.width, "squares")]

    def terms(self, batch: Batch, critics: nn.ModuleList, progress: float) -> Terms:
        image, target = batch["input"], batch["target"]
        cleans, reflections, sides = self.unroll(image)

        def recomposed() -> torch.Tensor:
            def linear(picture: torch.Tensor) -> torch.Tensor:
                return picture.clamp(min=1e-4) ** 2.2

            behind, errors = linear(target), []
            for clean, reflection in zip(cleans, reflections, strict=True):
                rest = linear(image) - linear(reflection)
                errors += [functional.mse_loss(linear(clean), rest), functional.mse_loss(behind, rest)]
            return torch.stack(errors).sum()

        def perception() -> torch.Tensor:
            loss = self.perception(cleans[-1], target, 2)
            for head, features, cell, weight in zip(self.clean.sides, sides, (2, 4), (0.8, 0.6), strict=True):
                small, truth = functional.avg_pool2d(image, cell), functional.avg_pool2d(target, cell)
                loss = loss + weight * self.perception(self.picture(small, head(features)), truth, 2)
            return loss

        return {
            "squared": lambda: torch.stack([functional.mse_loss(clean, target) for clean in cleans]).sum(),
            "robust": lambda: reconstruction_loss(cleans[-1], target, "robust"),
            "recomposed": recomposed,
            "perception": perception,
            "adversarial": lambda: critics[0](target, cleans[-1]),
        }
