"""NAFNet (Chen et al., 2022) at 3.9 M parameters and 14 GFLOP on 512x256 pixels, as a yardstick for speed."""

import torch
from torch import nn
from torch.nn import functional


class _ChannelNorm(nn.LayerNorm):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return super().forward(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class _Gate(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.mul(*x.chunk(2, 1))


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        depthwise = nn.Conv2d(2 * width, 2 * width, 3, padding=1, groups=2 * width)
        self.spatial = nn.Sequential(_ChannelNorm(width), nn.Conv2d(width, 2 * width, 1), depthwise, _Gate())
        self.attention, self.project = nn.Conv2d(width, width, 1), nn.Conv2d(width, width, 1)
        self.mix = nn.Sequential(
            _ChannelNorm(width), nn.Conv2d(width, 2 * width, 1), _Gate(), nn.Conv2d(width, width, 1)
        )
        # Training starts these at zero, which an exporter could prune.
        self.scales = nn.Parameter(torch.full((2, width, 1, 1), 0.1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.spatial(x)
        x = x + self.project(y * self.attention(functional.adaptive_avg_pool2d(y, 1))) * self.scales[0]
        return x + self.mix(x) * self.scales[1]


def _blocks(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(_Block(width) for _ in range(count)))


class _Level(nn.Module):
    """One encoder level, all that lies below it, and its decoder level."""

    def __init__(self, width: int, counts: list[int]) -> None:
        super().__init__()
        below = _Level(2 * width, counts[1:]) if len(counts) > 2 else _blocks(2 * width, counts[1])
        self.encode, self.decode = _blocks(width, counts[0]), _blocks(width, 2)
        self.below = nn.Sequential(
            nn.Conv2d(width, 2 * width, 2, 2), below, nn.Conv2d(2 * width, 4 * width, 1, bias=False), nn.PixelShuffle(2)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.encode(x)
        return self.decode(x + self.below(x))


class NAFNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(3, 16, 3, padding=1), _Level(16, [2, 2, 4, 6, 5]), nn.Conv2d(16, 3, 3, padding=1)
        )

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return image + self.body(image)
