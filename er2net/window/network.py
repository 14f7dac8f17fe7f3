"""The panoramic method's two networks: one refines the aligned scene into the reflection, and one removes that."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional

from er2net.network.blocks import activation, conv, with_norm
from er2net.network.settings import DecoderSettings
from er2net.network.unet import Decoder, Encoder, Head
from er2net.window.align import tone_curve
from er2net.window.settings import GuidedSettings

_STEP = 0.1


@dataclass(frozen=True)
class Layers:
    transmission: torch.Tensor
    reflection: torch.Tensor
    #: The size of the reflection's gradients.
    gradients: torch.Tensor
    #: (B,) logits: whether the photo reflects this scene at all.
    match: torch.Tensor


def presence(detection_logits: torch.Tensor) -> torch.Tensor:
    """(B,) logits: whether a photo has a reflection at all, by ER²Net's detection."""
    return detection_logits.mean((1, 2, 3))


def slopes(picture: torch.Tensor) -> torch.Tensor:
    """(B, 2, H, W): the grey picture's central differences."""
    grey = functional.pad(picture.mean(1, keepdim=True), (1, 1, 1, 1), mode="replicate")
    return torch.cat([grey[..., 1:-1, 2:] - grey[..., 1:-1, :-2], grey[..., 2:, 1:-1] - grey[..., :-2, 1:-1]], 1)


def _agreement(photo: torch.Tensor, scene: torch.Tensor) -> torch.Tensor:
    """How well the edges of the two agree, and how strongly the scene's appear. Convolutions learn products slowly."""
    own, reflected = slopes(photo.square()), slopes(scene.square())
    product, first, second = (
        (a * b).sum(1, keepdim=True) for a, b in ((own, reflected), (own, own), (reflected, reflected))
    )
    shown = second / (second + 0.02**2)
    alike = product * ((first + 0.004**2) * (second + 0.02**2)).rsqrt()
    strength = (product / (second + 0.02**2)).clamp(-1, 1)
    overall = strength.mean((2, 3), keepdim=True) / (shown.mean((2, 3), keepdim=True) + 0.002)
    return torch.cat([3 * alike, 2 * shown, 3 * strength, 3 * overall.expand_as(shown)], 1)


def _features(*planes: torch.Tensor) -> torch.Tensor:
    return torch.cat(planes, 1).contiguous(memory_format=torch.channels_last)


def _joined(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(with_norm(conv(inputs, outputs, 1), normalised=True), activation())


class Refinement(nn.Module):
    """Two streams, which exchange their features at every level but the first."""

    def __init__(self, settings: GuidedSettings) -> None:
        super().__init__()
        widths, bare = settings.widths, [0] * (len(settings.widths) - 1)
        self.photo, self.scene = (Encoder(inputs, 2, widths, settings.blocks, 1, True) for inputs in (7, 4))
        self.mixtures = nn.ModuleList(conv(2 * width, 2 * width, 1, gain=0.7) for width in widths[1:])
        self.reflection = nn.Sequential(
            Decoder(widths, DecoderSettings(widths[:-1], settings.reflection_blocks), True), Head(widths[0], 4, 2)
        )
        self.gradients = nn.Sequential(Decoder(widths, DecoderSettings([8] * len(bare), bare)), Head(8, 1, 2, size=1))
        self.match = nn.Sequential(
            _joined(2 * widths[-1], 32), nn.AdaptiveAvgPool2d(1), conv(32, 32, 1), activation(), conv(32, 1, 1)
        )

    def forward(
        self, photo: torch.Tensor, scene: torch.Tensor, known: torch.Tensor
    ) -> tuple[list[torch.Tensor], torch.Tensor, torch.Tensor, torch.Tensor]:
        """The photo's features, the reflection, its gradients and the match."""
        x, y = _features(4 * photo - 2, _agreement(photo, scene) * known), _features(5 * scene - 1.5, known - 1)
        own, reflected = [], []
        for level, (first, second) in enumerate(zip(self.photo.levels, self.scene.levels, strict=True)):
            x, y = first(x), second(y)
            if level:
                to_photo, to_scene = self.mixtures[level - 1](torch.cat([x, y], 1)).chunk(2, 1)
                x, y = x + to_photo, y + to_scene
            own.append(x)
            reflected.append(y)
        gain, offset = self.reflection(reflected).split([1, 3], 1)
        reflection = scene * (0.5 + 3 * _STEP * gain) + _STEP * (1 + offset)
        return own, reflection, _STEP * self.gradients(own), self.match(torch.cat([x, y], 1)).flatten().float()


class Guidance(nn.Module):
    """Joins the photo's features with the reflection's: through an attention map, or side by side."""

    def __init__(self, width: int, reflection_width: int, attention: bool) -> None:
        super().__init__()
        self.attention = conv(2, 1) if attention else None
        self.reflected = conv(2 * width, width, 1) if attention else nn.Identity()
        self.join = conv(2 * width if attention else width + reflection_width, width, 1)

    def forward(self, photo: torch.Tensor, reflection: torch.Tensor) -> torch.Tensor:
        if self.attention is None:
            return self.join(torch.cat([photo, reflection], 1))
        where = self.attention(torch.cat([reflection.mean(1, True), reflection.amax(1, True)], 1)).sigmoid()
        inside = where * photo
        return self.join(torch.cat([photo - inside, self.reflected(torch.cat([inside, photo], 1))], 1))


class Transmission(nn.Module):
    def __init__(self, settings: GuidedSettings) -> None:
        super().__init__()
        widths, narrow = settings.widths, [8] * len(settings.widths)
        self.reflection = Encoder(3, 2, narrow, [0] * len(widths), normalised=True)
        self.guidance = nn.ModuleList(Guidance(width, 8, settings.attention) for width in widths)
        self.decoder = Decoder(widths, DecoderSettings(widths[:-1], settings.transmission_blocks), True)
        self.head = Head(widths[0], 5, 2)

    def forward(self, photo: torch.Tensor, features: list[torch.Tensor], reflection: torch.Tensor) -> torch.Tensor:
        levels = zip(self.guidance, features, self.reflection(_features(5 * reflection - 1)), strict=True)
        gain, share, offset = self.head(self.decoder([join(*both) for join, *both in levels])).split([1, 1, 3], 1)
        # Light adds linearly, so a reflection raises display values by about its square over theirs.
        added = reflection.square() / (photo + 0.15)
        return photo + _STEP * (offset + 3 * gain * (photo - 0.5)) - (0.5 + 3 * _STEP * share) * added


class GuidedNet(nn.Module):
    """Takes (B, 7, H, W) in 0..1: the photo, the scene laid over it, and 1 where the scene is known."""

    def __init__(self, settings: GuidedSettings) -> None:
        super().__init__()
        self.settings, self.refinement, self.transmission = settings, Refinement(settings), Transmission(settings)

    def forward(self, planes: torch.Tensor) -> Layers:
        photo, scene, known = planes.split([3, 3, 1], 1)
        scene = tone_curve(scene) if self.settings.aligned else scene
        features, reflection, gradients, match = self.refinement(photo, scene, known)
        return Layers(self.transmission(photo, features, reflection), reflection, gradients, match)
