"""The perception loss (Eq. 12)."""

import torch
from torch import nn
from torch.nn import functional
from torchvision.transforms.functional import normalize

from er2net.network.vgg import load_vgg


class Perception:
    """Compares the last activations of VGG's first blocks. Not a module, so that checkpoints leave the trunk out."""

    def __init__(self, weights: str, factors: list[float]) -> None:
        self.trunk, self.factors = load_vgg(weights), factors

    def features(self, picture: torch.Tensor) -> list[torch.Tensor]:
        x, found = normalize(picture, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]), []
        for layer in self.trunk.to(picture.device):
            if isinstance(layer, nn.MaxPool2d):
                found.append(x)
            if len(found) == len(self.factors):
                break
            x = layer(x)
        return found

    def distance(self, picture: torch.Tensor, wanted: list[torch.Tensor]) -> torch.Tensor:
        layers = zip(self.factors, self.features(picture), wanted, strict=False)
        return torch.stack([factor * functional.l1_loss(seen, truth) for factor, seen, truth in layers]).sum()
