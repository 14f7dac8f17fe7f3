"""Layers and losses that several rivals share."""

from collections.abc import Callable

import torch
from torch import nn
from torch.nn import functional

from er2net.network.blocks import conv


def layer(
    inputs: int,
    outputs: int,
    size: int = 3,
    stride: int = 1,
    dilation: int = 1,
    norm: Callable[[int], nn.Module] = nn.Identity,
    activation: Callable[[], nn.Module] = nn.ReLU,
) -> nn.Sequential:
    return nn.Sequential(conv(inputs, outputs, size, stride, dilation, gain=1.4), norm(outputs), activation())


def resized(x: torch.Tensor, like: torch.Tensor, mode: str = "bilinear") -> torch.Tensor:
    return x if x.shape[2:] == like.shape[2:] else functional.interpolate(x, like.shape[2:], mode=mode)


def gradients(picture: torch.Tensor) -> list[torch.Tensor]:
    return [picture.diff(dim=2), picture.diff(dim=3)]


def gradient_loss(picture: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    down, across = gradients(picture - target)
    return down.abs().mean() + across.abs().mean()


class PyramidPooling(nn.Module):
    """Adds the means of cells of 4, 8, 16 and 32 pixels of the picture."""

    def __init__(self, width: int, per_scale: int, fold: int) -> None:
        super().__init__()
        self.scales = nn.ModuleList(
            nn.Sequential(
                nn.AvgPool2d(cell // fold, ceil_mode=True),
                nn.Conv2d(width, per_scale, 1, bias=False),
                nn.LeakyReLU(0.2),
            )
            for cell in (4, 8, 16, 32)
        )
        self.join = nn.Sequential(conv(width + 4 * per_scale, width, 1, gain=1.4), nn.LeakyReLU(0.2))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.join(torch.cat([x, *(resized(scale(x), x, "nearest") for scale in self.scales)], 1))


class PlainUNet(nn.Module):
    """Two normalised convolutions a level, max pooling down, transposed convolutions up, and concatenated skips."""

    def __init__(self, inputs: int, width: int, levels: int) -> None:
        super().__init__()

        def twice(inputs: int, outputs: int) -> nn.Sequential:
            return nn.Sequential(*(layer(each, outputs, norm=nn.BatchNorm2d) for each in (inputs, outputs)))

        self.down, self.below = twice(inputs, width), None
        if levels:
            inner = PlainUNet(width, 2 * width, levels - 1)
            self.below = nn.Sequential(nn.MaxPool2d(2), inner, nn.ConvTranspose2d(2 * width, width, 2, 2))
            self.up = twice(2 * width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.down(x)
        return self.up(torch.cat([x, self.below(x)], 1)) if self.below else x
