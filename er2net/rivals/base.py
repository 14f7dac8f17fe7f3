"""What every rival has in common. `er2net.rivals.<name>` holds a subclass of `Rival` called `Network`."""

import importlib
from collections.abc import Callable
from typing import ClassVar

import torch
from torch import nn
from torch.nn import functional

from er2net.errors import Er2netError
from er2net.losses.adversarial import Critic
from er2net.losses.perception import Perception
from er2net.network.unet import Head
from er2net.rivals.settings import RivalSettings

Batch = dict[str, torch.Tensor]
#: Loss terms by name, each computed only if its weight is above 0. `adversarial` gives the critics' own loss too.
Terms = dict[str, Callable[[], torch.Tensor | tuple[torch.Tensor, torch.Tensor]]]
#: The weight of each VGG block in the perceptual loss of Zhang et al., which others adopted.
VGG_FACTORS = [1 / 2.6, 1 / 4.8, 1 / 3.7, 1 / 5.6, 10 / 1.5]


class Rival(nn.Module):
    """Takes (B, 3, H, W) RGB in 0..1 and the (B, 22, 2) eye points in pixels, and returns the clean picture."""

    #: How many entries `blocks` needs. None takes any number.
    BLOCKS: ClassVar[int | None] = 0

    def __init__(self, settings: RivalSettings, vgg: str) -> None:
        super().__init__()
        if self.BLOCKS not in (None, len(settings.blocks)):
            raise Er2netError(f"{self.__module__}: blocks needs {self.BLOCKS} entries, not {len(settings.blocks)}")
        self.settings, self.width, self.fold = settings, settings.width, settings.fold
        #: The channels that one plane of a picture takes once folded.
        self.plane = settings.fold**2
        self._vgg, self._perception = vgg, dict[int, Perception]()

    def terms(self, batch: Batch, critics: nn.ModuleList, progress: float) -> Terms:
        raise NotImplementedError

    def critics(self) -> list[Critic]:
        """They are trained beside the network, and not kept."""
        return []

    def folded(self, *pictures: torch.Tensor) -> torch.Tensor:
        """Planes in 0..1 as centred features."""
        planes = functional.pixel_unshuffle(4 * torch.cat(pictures, 1) - 2, self.fold)
        return planes.contiguous(memory_format=torch.channels_last)

    def span(self, size: int) -> int:
        """The odd kernel size that covers about `size` pixels of the picture."""
        return max(3, size // self.fold | 1)

    def head(self, width: int, planes: int = 3, size: int = 3) -> Head:
        return Head(width, planes, self.fold, size)

    def picture(self, image: torch.Tensor, planes: torch.Tensor) -> torch.Tensor:
        """A head's output as a picture."""
        return image.add(planes, alpha=0.1) if self.settings.residual else planes + 0.5

    def vgg(self, blocks: int) -> Perception:
        if blocks not in self._perception:
            self._perception[blocks] = Perception(self._vgg, VGG_FACTORS[:blocks])
        return self._perception[blocks]

    def perception(self, picture: torch.Tensor, target: torch.Tensor, blocks: int = 5) -> torch.Tensor:
        return self.vgg(blocks).distance(picture, self.vgg(blocks).features(target))


def build_rival(name: str, settings: RivalSettings, vgg: str) -> Rival:
    return importlib.import_module(f"er2net.rivals.{name}").Network(settings, vgg)
