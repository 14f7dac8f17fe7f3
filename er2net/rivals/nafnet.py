"""NAFNet (Chen et al., 2022). `blocks`: those of each encoder level, of the middle, and of every decoder level."""

import torch
from torch import nn
from torch.nn import functional

from er2net.errors import Er2netError
from er2net.losses.pixels import psnr_loss
from er2net.rivals.base import Batch, Rival, Terms
from er2net.rivals.settings import RivalSettings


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
        # The source starts these at zero, from where they grow too slowly for a short run.
        self.scales = nn.Parameter(torch.ones(2, width, 1, 1))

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
        below = _Level(2 * width, counts[1:]) if len(counts) > 3 else _blocks(2 * width, counts[1])
        self.encode, self.decode = _blocks(width, counts[0]), _blocks(width, counts[-1])
        self.below = nn.Sequential(
            nn.Conv2d(width, 2 * width, 2, 2), below, nn.Conv2d(2 * width, 4 * width, 1, bias=False), nn.PixelShuffle(2)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.encode(x)
        return self.decode(x + self.below(x))


class Network(Rival):
    BLOCKS = None

    def __init__(self, settings: RivalSettings, vgg: str) -> None:
        super().__init__(settings, vgg)
        if not 3 <= len(settings.blocks) <= 7 - self.fold:
            raise Er2netError(f"{__name__}: blocks needs from 3 to {7 - self.fold} entries")
        entry = nn.Conv2d(3 * self.plane, self.width, 3, padding=1)
        self.body = nn.Sequential(entry, _Level(self.width, settings.blocks), self.head(self.width))

    def forward(self, image: torch.Tensor, points: torch.Tensor | None = None) -> torch.Tensor:
        return self.picture(image, self.body(self.folded(image)))

    def terms(self, batch: Batch, critics: nn.ModuleList, progress: float) -> Terms:
        return {"psnr": lambda: psnr_loss(self(batch["input"]), batch["target"])}
