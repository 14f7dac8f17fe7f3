"""ER²Net: a shared encoder, three branches and the fusion of their results."""

from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from er2net.network.blocks import GatedResidualBlock
from er2net.network.fusion import FUSIONS
from er2net.network.memory import Memory
from er2net.network.settings import DecoderSettings, NetworkSettings
from er2net.network.unet import Decoder, Encoder, Head
from er2net.view import View
from er2net.weights_file import load_weights, save_weights

#: Corrections are small beside the features, so the heads' outputs are scaled down.
_STEP = 0.1


@dataclass(frozen=True)
class Outputs:
    """(B, C, H, W) tensors. Those of a part that the settings leave out are None."""

    result: torch.Tensor
    detection_logits: torch.Tensor | None
    eliminated: torch.Tensor | None
    inpainted: torch.Tensor | None
    weight: torch.Tensor | None
    #: What the memory was asked, for `Inpainting.remember`.
    queries: torch.Tensor | None


class Elimination(nn.Module):
    def __init__(self, network: NetworkSettings, settings: DecoderSettings) -> None:
        super().__init__()
        width = settings.widths[0]
        self.decoder = Decoder(network.widths, settings, network.normalised)
        self.block = GatedResidualBlock(width) if network.residual_block else nn.Identity()
        self.head = Head(width, 4, network.stem_stride)

    def forward(self, image: torch.Tensor, features: list[torch.Tensor]) -> torch.Tensor:
        # A veil lowers contrast as well as raising the level, so the correction has a gain and an offset.
        gain, offset = self.head(self.block(self.decoder(features))).split([1, 3], 1)
        return image.add(offset, alpha=_STEP).addcmul(gain, image - 0.5, value=3 * _STEP)


class Inpainting(nn.Module):
    def __init__(self, network: NetworkSettings, settings: DecoderSettings) -> None:
        super().__init__()
        *skips, deepest = network.widths
        self.memory = Memory(network.memory_items, deepest) if network.memory_items else None
        self.decoder = Decoder([*skips, deepest * (2 if self.memory else 1)], settings, network.normalised)
        self.head = Head(settings.widths[0], 3, network.stem_stride, size=1)

    def forward(
        self, image: torch.Tensor, features: list[torch.Tensor], mask: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        """The inpainted picture and the memory's queries."""
        cell = image.shape[-1] // features[-1].shape[-1]
        queries = features[-1] * functional.max_pool2d(mask, cell)
        deepest = torch.cat([self.memory(queries), queries], 1) if self.memory else queries
        return image.add(self.head(self.decoder([*features[:-1], deepest])), alpha=_STEP), queries

    def remember(self, queries: torch.Tensor) -> None:
        if self.memory:
            self.memory.update(queries)


class ER2Net(nn.Module):
    """Takes (B, 3, H, W) RGB in 0..1. `view` says which picture it was trained to see."""

    def __init__(self, settings: NetworkSettings, view: View) -> None:
        super().__init__()
        self.settings, self.view, stride = settings, view, settings.stem_stride
        self.encoder = Encoder(
            6, stride, settings.widths, settings.blocks, settings.mirrored_levels, settings.normalised
        )
        self.detection = settings.detection and nn.Sequential(
            Decoder(settings.widths, settings.detection, settings.normalised),
            Head(settings.detection.widths[0], 1, stride, size=1),
        )
        self.elimination = settings.elimination and Elimination(settings, settings.elimination)
        self.inpainting = Inpainting(settings, settings.inpainting) if settings.inpainting else None
        self.fusion = FUSIONS[settings.fusion](stride) if self.elimination and self.inpainting else None

    def encode(self, image: torch.Tensor) -> list[torch.Tensor]:
        """Beside the picture, the encoder gets its colours relative to their mean, which no exposure or cast moves."""
        relative = (image + 0.06).log()
        relative = relative - relative.mean((2, 3), keepdim=True)
        planes = torch.cat([3 * image - 1.5, 4 * relative - 3 * relative.mean(1, keepdim=True)], 1)
        return self.encoder(planes.contiguous(memory_format=torch.channels_last))

    def detect(self, image: torch.Tensor, features: list[torch.Tensor]) -> tuple[torch.Tensor | None, torch.Tensor]:
        """The detection's logits, and the mask that the other parts get."""
        logits = self.detection(features) - 2 if self.detection else None
        return logits, torch.ones_like(image[:, :1]) if logits is None else logits.sigmoid()

    def forward(self, image: torch.Tensor) -> Outputs:
        features = self.encode(image)
        return self.restore(image, features, *self.detect(image, features))

    def restore(
        self, image: torch.Tensor, features: list[torch.Tensor], logits: torch.Tensor | None, mask: torch.Tensor
    ) -> Outputs:
        eliminated = self.elimination(image, features) if self.elimination else None
        inpainted, queries = self.inpainting(image, features, mask) if self.inpainting else (None, None)
        if self.fusion:
            result, weight = self.fusion(eliminated, inpainted, mask)
        else:
            result, weight = inpainted if eliminated is None else eliminated, None
        return Outputs(result, logits, eliminated, inpainted, weight, queries)

    def save(self, path: Path) -> None:
        save_weights(path, self, "ER2Net", {"network": asdict(self.settings), "view": asdict(self.view)})

    @classmethod
    def load(cls, path: Path) -> ER2Net:
        state, settings = load_weights(path, "ER2Net")
        network = cls(NetworkSettings.from_dict(settings["network"]), View(**settings["view"]))
        network.load_state_dict(state)
        return network.eval()
