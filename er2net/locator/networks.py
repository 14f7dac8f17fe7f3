"""The locator's networks. Both take (B, H, W, 3) pictures from `pyramid.network_input`."""

import torch
from torch import nn

from er2net.eyes import TYPICAL_FACE
from er2net.locator.looks import Look


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding=(kernel - stride + 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _stage(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(_layer(inputs, outputs, stride=2), _layer(outputs, outputs))


class ScoutNet(nn.Module):
    """For each 8x8 cell: a face logit, then in cells the way to the middle of the eyes, and from left eye to right."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(_layer(3, 32, 6, 4), _layer(32, 48, 4, 2), _layer(48, 48), _layer(48, 48))
        self.head = nn.Conv2d(48, 5, 1)
        nn.init.normal_(self.head.weight, std=0.01)
        self.head.bias = nn.Parameter(torch.tensor([-3.0, 0, 0, 1.2, 0]))

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        return self.head(self.body(pictures.permute(0, 3, 1, 2)))


class InspectorNet(nn.Module):
    """From an aligned crop: (B, 22, 2) points in face coordinates, and (B, 2) logits of a face and of glasses."""

    typical: torch.Tensor

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.near = nn.Sequential(_layer(3, 16, 4, 2), _stage(16, 32), _stage(32, 64))
        self.far = _stage(64, 96)
        cells = look.width * look.height // 16**2
        self.whole = nn.Sequential(_layer(96, 32, 1), nn.Flatten(), nn.Linear(32 * cells, 128), nn.ReLU())
        self.points = nn.Linear(128, 44)
        self.logits = nn.Linear(128 + 96, 2)
        nn.init.zeros_(self.points.weight)
        nn.init.zeros_(self.points.bias)
        self.register_buffer("typical", torch.tensor(TYPICAL_FACE, dtype=torch.float32))

    def forward(self, pictures: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        pictures = pictures.flatten(1, 2).sub(pictures.mean((1, 2))[:, None]).view_as(pictures)
        contrast = pictures.abs().mean((1, 2, 3), keepdim=True) + 0.05
        features = self.far(self.near((pictures / contrast).permute(0, 3, 1, 2)))
        whole = self.whole(features)
        points = self.typical + 0.1 * self.points(whole).float().view(-1, 22, 2)
        return points, self.logits(torch.cat([whole, features.mean((2, 3))], 1))
