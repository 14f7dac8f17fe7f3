"""SpecularityNet (Wu et al., 2021): a coarse mask and picture, then both refined. `blocks`: units in each refiner."""

from functools import partial

import torch
from torch import nn
from torch.nn import functional

from er2net.losses.adversarial import Critic
from er2net.losses.pixels import above, focal_loss, glare_strength, reconstruction_loss
from er2net.losses.settings import Threshold
from er2net.network.blocks import conv
from er2net.rivals.base import Batch, Rival, Terms
from er2net.rivals.layers import PyramidPooling, gradient_loss, layer, resized
from er2net.rivals.settings import RivalSettings

_elu = partial(layer, activation=nn.ELU)
_MASK, _ADVERSARIAL_FROM = Threshold(0.707, 0.04), 0.25


class _Gated(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int = 3) -> None:
        super().__init__()
        self.value, self.gate = _elu(inputs, outputs, size), conv(inputs, outputs, size)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.value(x) * self.gate(x).sigmoid()


class _Unit(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gated = _Gated(width, width)
        self.attention = nn.Sequential(nn.Linear(3 * width, 3 * width), nn.ELU(), nn.Linear(3 * width, width))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        seen = (y := self.gated(x)).detach()
        mean = seen.mean((2, 3))
        spread = (seen.square().mean((2, 3)) - mean.square()).clamp(min=0).sqrt()
        return x + y * self.attention(torch.cat([mean, spread, seen.amax((2, 3))], 1)).sigmoid()[..., None, None]


class _Down(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.entry = nn.Sequential(_elu(width // 2, width, stride=2), _elu(width, width))
        self.dilated = nn.Sequential(_elu(width, width, dilation=2), _elu(width, width, dilation=4))
        self.join = _elu(2 * width, width, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.join(torch.cat([x := self.entry(x), self.dilated(x)], 1))


class Network(Rival):
    BLOCKS = 1

    def __init__(self, settings: RivalSettings, vgg: str) -> None:
        super().__init__(settings, vgg)
        width, plane, wide, middle = self.width, self.plane, self.span(7), self.span(5)
        self.stem = nn.Sequential(*(_elu(inputs, width, wide) for inputs in (3 * plane, width, width)))
        self.downs = nn.ModuleList([_Down(2 * width), _Down(4 * width)])
        self.ups = nn.ModuleList(
            nn.Sequential(_elu(3 * each, each, middle), _elu(each, each, middle)) for each in (2 * width, width)
        )

        def coarse(planes: int, outputs: int) -> nn.Sequential:
            return nn.Sequential(_elu(width + planes * plane, width), _elu(width, width), self.head(width, outputs))

        def fine(outputs: int) -> nn.Sequential:
            units = (_Unit(width) for _ in range(*settings.blocks))
            pooling = PyramidPooling(width, width, self.fold)
            return nn.Sequential(_Gated(width + 7 * plane, width, wide), *units, pooling, self.head(width, outputs))

        self.coarse_mask, self.coarse, self.fine_mask, self.fine = coarse(3, 1), coarse(4, 3), fine(1), fine(3)

    def refine(self, image: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The coarse and the final picture, and the logits of both masks."""
        levels = [self.stem(self.folded(image))]
        for down in self.downs:
            levels.append(down(levels[-1]))
        x = levels.pop()
        for up in self.ups:
            x = up(torch.cat([resized(x, levels[-1]), levels.pop()], 1))

        def seeing(*pictures: torch.Tensor) -> torch.Tensor:
            return torch.cat([x, self.folded(image, *pictures)], 1)

        first = self.coarse_mask(seeing()) - 2
        coarse = self.picture(image, self.coarse(seeing(first.sigmoid())))
        second = self.fine_mask(seeing(coarse, first.sigmoid())) - 2
        return coarse, self.picture(image, self.fine(seeing(coarse, second.sigmoid()))), first, second

    def forward(self, image: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
        return self.refine(image)[1]

    def critics(self) -> list[Critic]:
        return [Critic(3, self.width, "relativistic")]

    def terms(self, batch: Batch, critics: nn.ModuleList, progress: float) -> Terms:
        image, target = batch["input"], batch["target"]
        coarse, final, *masks = self.refine(image)
        truth = above(glare_strength(image, target, "grey"), _MASK)
        return {
            "squared": lambda: functional.mse_loss(final, target) + functional.mse_loss(coarse, target) / 2,
            "gradient": lambda: gradient_loss(final, target) + gradient_loss(coarse, target) / 2,
            "perception": lambda: self.perception(final, target) + self.perception(coarse, target) / 2,
            "robust": lambda: reconstruction_loss(final, target, "robust"),
            "focal": lambda: focal_loss(torch.cat(masks, 1), truth, 0.25, 2),
            "adversarial": lambda: critics[0](target, final) if progress >= _ADVERSARIAL_FROM else image.new_zeros(()),
        }
