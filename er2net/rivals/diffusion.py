"""ShadowDiffusion (Guo et al., 2023) without its mask. `blocks`: the levels, blocks in each, and sampling steps.

With `residual` it diffuses the change to the input, and predicts that change instead of the noise.
"""

import torch
from torch import nn
from torch.nn import functional

from er2net.losses.pixels import reconstruction_loss
from er2net.network.blocks import conv
from er2net.rivals.base import Batch, Rival, Terms
from er2net.rivals.settings import RivalSettings

_TIMES = 1000
#: The share of the signal's variance that is left at each time.
_SIGNAL = (1 - torch.linspace(1e-4, 0.02, _TIMES)).cumprod(0)


def _norm(width: int) -> nn.GroupNorm:
    return nn.GroupNorm(16 if width % 64 == 0 else 4, width)


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, timing: int) -> None:
        super().__init__()
        self.first = nn.Sequential(_norm(inputs), nn.SiLU(), conv(inputs, outputs))
        self.second = nn.Sequential(_norm(outputs), nn.SiLU(), conv(outputs, outputs, gain=0.3))
        self.time = nn.Linear(timing, outputs)
        self.shortcut = nn.Identity() if inputs == outputs else conv(inputs, outputs, 1)

    def forward(self, x: torch.Tensor, time: torch.Tensor) -> torch.Tensor:
        return self.shortcut(x) + self.second(self.first(x) + self.time(time)[..., None, None])


class Network(Rival):
    BLOCKS = 3

    def __init__(self, settings: RivalSettings, vgg: str) -> None:
        super().__init__(settings, vgg)
        (levels, count, _), width, skips = settings.blocks, self.width, [self.width]
        self.time = nn.Sequential(nn.Linear(64, 256), nn.SiLU(), nn.Linear(256, 64))
        self.entry, self.down, self.up = conv(6 * self.plane, width), nn.ModuleList(), nn.ModuleList()
        for level in range(levels):
            for _ in range(count):
                self.down.append(_Block(skips[-1], width := self.width << level, 64))
                skips.append(width)
            if level < levels - 1:
                self.down.append(conv(width, width, stride=2))
                skips.append(width)
        self.before, self.after, self.norm = _Block(width, width, 64), _Block(width, width, 64), _norm(width)
        self.roles, self.attended = conv(width, 3 * width, 1), conv(width, width, 1, gain=0.3)
        for level in reversed(range(levels)):
            for _ in range(count + 1):
                self.up.append(_Block(width + skips.pop(), width := self.width << level, 64))
            if level:
                self.up.append(nn.Sequential(nn.Upsample(scale_factor=2), conv(width, width)))
        self.out = nn.Sequential(_norm(width), nn.SiLU(), self.head(width))

    def predict(self, image: torch.Tensor, noisy: torch.Tensor, times: torch.Tensor) -> torch.Tensor:
        """The noise, or with `residual` the signal."""
        angles = times[:, None] * 1e-4 ** (torch.arange(32, device=times.device) / 32)
        time = self.time(torch.cat([angles.sin(), angles.cos()], 1))
        # A change is far weaker than the noise. Scaling by what is left of it keeps pure noise out of the features.
        shown = noisy * _SIGNAL.to(times.device)[times].view(-1, 1, 1, 1) if self.settings.residual else noisy
        skips = [x := self.entry(self.folded(image, shown / 4 + 0.5))]
        for part in self.down:
            skips.append(x := part(x, time) if isinstance(part, _Block) else part(x))
        x = self.before(x, time)
        roles = self.roles(self.norm(x)).flatten(2).mT[:, None].chunk(3, -1)
        x = x + self.attended(functional.scaled_dot_product_attention(*roles).mT.reshape(x.shape))
        x = self.after(x, time)
        for part in self.up:
            x = part(torch.cat([x, skips.pop()], 1), time) if isinstance(part, _Block) else part(x)
        return self.out(x) * (0.2 if self.settings.residual else 1)

    def forward(self, image: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
        """Deterministic DDIM, from the same noise for every picture."""
        x = torch.randn(image.shape[1:], generator=torch.Generator().manual_seed(0)).to(image).expand_as(image)
        steps = self.settings.blocks[2]
        times = [_TIMES - 1 - step * _TIMES // steps for step in range(steps)]
        for time, after in zip(times, [*_SIGNAL[times[1:]].tolist(), 1], strict=True):
            left, out = float(_SIGNAL[time]), self.predict(image, x, torch.full([len(x)], time, device=x.device))
            signal = out if self.settings.residual else ((x - (1 - left) ** 0.5 * out) / left**0.5).clamp(-1, 1)
            x = after**0.5 * signal + ((1 - after) / (1 - left)) ** 0.5 * (x - left**0.5 * signal)
        return x / 2 + (image if self.settings.residual else 0.5)

    def terms(self, batch: Batch, critics: nn.ModuleList, progress: float) -> Terms:
        image, residual = batch["input"], self.settings.residual
        signal = 2 * (batch["target"] - (image if residual else 0.5))
        times = torch.randint(_TIMES, [(len(image) + 1) // 2], device=image.device)
        times = torch.cat([times, _TIMES - 1 - times])[: len(image)]
        left, noise = _SIGNAL.to(image.device)[times].view(-1, 1, 1, 1), torch.randn_like(signal)
        both = (
            self.predict(image, left.sqrt() * signal + (1 - left).sqrt() * noise, times),
            signal if residual else noise,
        )
        return {"absolute": lambda: functional.l1_loss(*both), "robust": lambda: reconstruction_loss(*both, "robust")}
