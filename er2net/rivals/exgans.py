"""ExGANs (Dolhansky and Canton Ferrer, 2018): fills in the eyes from an exemplar. `blocks`: its residual blocks.

A single photo has no second picture of its person, so the exemplar is its mirror image. With `residual` the holes are
marked but not blanked.
"""

from functools import partial

import torch
from torch import nn
from torch.nn import functional

from er2net.losses.adversarial import Critic
from er2net.losses.pixels import reconstruction_loss
from er2net.rivals.base import Batch, Rival, Terms
from er2net.rivals.layers import layer
from er2net.rivals.regions import face_regions
from er2net.rivals.settings import RivalSettings

_instance = partial(nn.InstanceNorm2d, affine=True)
_normed = partial(layer, norm=_instance)


class Network(Rival):
    BLOCKS = 1

    def __init__(self, settings: RivalSettings, vgg: str) -> None:
        super().__init__(settings, vgg)
        width, deep, inputs, size = self.width, 4 * self.width, 8 * self.plane, self.span(5)
        last = max(width // 2, min(width, 32))
        self.down = nn.Sequential(
            _normed(inputs, width, self.span(7)), _normed(width, 2 * width, 4, 2), _normed(2 * width, deep, 4, 2)
        )
        self.blocks = nn.ModuleList(
            nn.Sequential(_normed(deep, deep), _normed(deep, deep, activation=nn.Identity))
            for _ in range(*settings.blocks)
        )
        self.up = nn.Sequential()
        for before, after in ((deep, 2 * width), (2 * width, last)):
            self.up.extend([nn.ConvTranspose2d(before, after, size, 2, size // 2, 1), _instance(after), nn.ReLU()])
        self.out = self.head(last + inputs, size=self.span(7))

    def forward(self, image: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
        hole = _hole(image, points)
        shown = image if self.settings.residual else image * (1 - hole)
        x = self.down(given := self.folded(shown, 1 - hole, image.flip(3), hole.flip(3)))
        for block in self.blocks:
            x = x + block(x)
        return image + hole * (self.picture(image, self.out(torch.cat([self.up(x), given], 1))) - image)

    def critics(self) -> list[Critic]:
        return [Critic(planes, 2 * self.width, "log", spectral=True) for planes in (6, 3)]

    def terms(self, batch: Batch, critics: nn.ModuleList, progress: float) -> Terms:
        image, target, points = batch["input"], batch["target"], batch["points"]
        result = self(image, points)

        def adversarial() -> tuple[torch.Tensor, torch.Tensor]:
            hole = _hole(image, points)
            whole = critics[0](*(torch.cat([each, image.flip(3)], 1) for each in (target, result)))
            eyes = critics[1](target * hole, result * hole)
            return (whole[0] + eyes[0]) / 2, whole[1] + eyes[1]

        return {
            "absolute": lambda: functional.l1_loss(result, target),
            "robust": lambda: reconstruction_loss(result, target, "robust"),
            "adversarial": adversarial,
        }


def _hole(image: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
    return (face_regions(points, image.shape) > 0)[:, None].float()
