"""eyeFlowNet: where each pixel of the eyes lies in their mirror image."""

from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from er2net.network.settings import DecoderSettings
from er2net.network.unet import Decoder, Encoder, Head
from er2net.weights_file import load_weights, save_weights

_WIDTHS = [16, 32, 48]


class EyeFlowNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder(6, 2, _WIDTHS, [0, 0, 1])
        self.decoder = nn.Sequential(Decoder(_WIDTHS, DecoderSettings(_WIDTHS[:-1], [0, 1])), Head(_WIDTHS[0], 2, 1))

    def forward(self, eyes: torch.Tensor) -> torch.Tensor:
        """(B, 2, H, W) offsets in x and y, in units where the picture spans -1 to 1. The flow is smooth, so it is
        estimated at a quarter of the size."""
        small = functional.avg_pool2d(eyes, 2) * 4 - 2
        flow = self.decoder(self.encoder(torch.cat([small, small.flip(3)], 1))) * 0.03
        return functional.interpolate(flow, eyes.shape[2:], mode="bilinear")

    def save(self, path: Path) -> None:
        save_weights(path, self, "eyeFlowNet", {})

    @classmethod
    def load(cls, path: Path) -> EyeFlowNet:
        network = cls()
        network.load_state_dict(load_weights(path, "eyeFlowNet")[0])
        return network
