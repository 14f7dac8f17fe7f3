"""SGR²N (Liu et al., 2022): separation guided by a semantic head. `blocks`: those of the four ResNet stages."""

from functools import partial

import torch
from torch import nn
from torch.nn import functional
from torchvision.models.resnet import BasicBlock
from torchvision.ops import SqueezeExcitation

from er2net.losses.adversarial import Critic
from er2net.losses.pixels import reconstruction_loss
from er2net.network.blocks import conv
from er2net.rivals.base import Batch, Rival, Terms
from er2net.rivals.layers import PyramidPooling, gradient_loss, layer, resized
from er2net.rivals.regions import REGIONS, face_regions
from er2net.rivals.settings import RivalSettings

_normed = partial(layer, norm=nn.BatchNorm2d)


def _stage(inputs: int, width: int, count: int, stride: int) -> nn.Sequential:
    shortcut = nn.Sequential(nn.Conv2d(inputs, width, 1, stride, bias=False), nn.BatchNorm2d(width))
    return nn.Sequential(
        BasicBlock(inputs, width, stride, shortcut), *(BasicBlock(width, width) for _ in range(1, count))
    )


class Network(Rival):
    BLOCKS = 4

    def __init__(self, settings: RivalSettings, vgg: str) -> None:
        super().__init__(settings, vgg)
        width, blocks, middle, last = self.width, settings.blocks, 2 * self.width, min(self.width, 64)
        self.stages = nn.ModuleList(
            [
                _normed(3 * self.plane, width, self.span(7), 2 // self.fold),
                nn.Sequential(nn.MaxPool2d(3, 2, 1), _stage(width, width, blocks[0], 1)),
                _stage(width, 2 * width, blocks[1], 2),
                _stage(2 * width, 4 * width, blocks[2], 2),
            ]
        )
        self.deepest = _stage(4 * width, 8 * width, blocks[3], 1)
        self.atrous = nn.ModuleList(_normed(8 * width, middle, 3 if d > 1 else 1, dilation=d) for d in (1, 2, 4, 6))
        self.overall, self.join = layer(8 * width, middle, 1), _normed(5 * middle, middle, 1)
        self.semantic = nn.Sequential(_normed(middle + width, middle), _normed(middle, middle))
        self.classes = conv(middle, REGIONS, 1)
        steps = [(middle + 4 * width, middle), (middle + 2 * width, width), (2 * width, width), (2 * width, width)]
        self.ups = nn.ModuleList(_normed(*step) for step in (*steps, (width + 3 * self.plane, last)))
        self.attentive = nn.ModuleList(
            nn.Sequential(layer(last, last), conv(last, last), SqueezeExcitation(last, max(1, last // 8)))
            for _ in range(3)
        )
        self.pooling = PyramidPooling(last, last // 4, self.fold)
        self.guides = nn.ModuleList([conv(middle, last, gain=0.3), conv(REGIONS, last, gain=0.3)])
        self.guided = nn.Sequential(conv(2 * last, last, 1), layer(last, last), conv(last, last, gain=0.3))
        self.out = nn.Sequential(layer(last, last), self.head(last, 6, 1))

    def separate(self, image: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The picture, the reflection and the logits of the face's regions."""
        levels = [self.folded(image)]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        x = self.deepest(levels[-1])
        overall = resized(self.overall(x.mean((2, 3), keepdim=True)), x, "nearest")
        x = self.join(torch.cat([overall, *(branch(x) for branch in self.atrous)], 1))
        logits = self.classes(semantic := self.semantic(torch.cat([resized(x, levels[2]), levels[2]], 1)))
        for up, level in zip(self.ups, reversed(levels), strict=True):
            x = up(torch.cat([resized(x, level), level], 1))
        for block in self.attentive:
            x = x.add(block(x), alpha=0.1)
        x = self.pooling(x)
        for project, features in zip(self.guides, (semantic, logits), strict=True):
            guide = resized(project(features), x)
            x = x + guide * self.guided(torch.cat([x, guide], 1))
        clean, reflection = self.out(x).chunk(2, 1)
        return self.picture(image, clean), self.picture(torch.zeros_like(image), reflection), logits

    def forward(self, image: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
        return self.separate(image)[0]

    def critics(self) -> list[Critic]:
        return [Critic(6, self.width, "squares")]

    def terms(self, batch: Batch, critics: nn.ModuleList, progress: float) -> Terms:
        image, target = batch["input"], batch["target"]
        *layers, logits = self.separate(image)
        both, truth = torch.cat(layers, 1), torch.cat([target, (image - target).clamp(min=0)], 1)
        return {
            "absolute": lambda: 2 * functional.l1_loss(both, truth),
            "gradient": lambda: 2 * gradient_loss(both, truth),
            "robust": lambda: reconstruction_loss(layers[0], target, "robust"),
            "semantic": lambda: functional.cross_entropy(logits, face_regions(batch["points"], image.shape, 4)),
            "adversarial": lambda: critics[0](truth, both),
        }
