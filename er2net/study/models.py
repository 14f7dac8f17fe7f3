"""The trained network of any row, as a weight file that rebuilds it."""

from dataclasses import asdict
from pathlib import Path

import torch
from torch import nn

from er2net.network.model import ER2Net
from er2net.network.settings import NetworkSettings
from er2net.network.unet import Head
from er2net.rivals.base import Rival, build_rival
from er2net.rivals.layers import PlainUNet
from er2net.rivals.settings import RivalSettings
from er2net.view import View
from er2net.weights_file import load_weights, save_weights

FILE, _KIND = "model.safetensors", "study"


class WithUNetMask(ER2Net):
    """A plain U-Net stands in for the detection branch. It learns from the focal loss alone."""

    def __init__(self, settings: NetworkSettings, view: View, width: int) -> None:
        super().__init__(settings, view)
        fold = settings.stem_stride
        self.unet = nn.Sequential(nn.PixelUnshuffle(fold), PlainUNet(3 * fold**2, width, 3), Head(width, 1, fold, 1))

    def detect(self, image: torch.Tensor, features: list[torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
        logits = self.unet((4 * image - 2).contiguous(memory_format=torch.channels_last)) - 2
        return logits, logits.detach().sigmoid()


def build_own(settings: NetworkSettings, view: View, unet_width: int) -> ER2Net:
    return WithUNetMask(settings, view, unet_width) if unet_width else ER2Net(settings, view)


def save_own(folder: Path, network: ER2Net, unet_width: int) -> None:
    settings = {"network": asdict(network.settings), "view": asdict(network.view), "unet_width": unet_width}
    save_weights(folder / FILE, network, _KIND, settings)


def save_rival(folder: Path, network: Rival, name: str, vgg: str) -> None:
    save_weights(folder / FILE, network, _KIND, {"rival": name, "settings": asdict(network.settings), "vgg": vgg})


def load_model(folder: Path) -> ER2Net | Rival:
    state, kept = load_weights(folder / FILE, _KIND)
    network = (
        build_rival(kept["rival"], RivalSettings(**kept["settings"]), kept["vgg"])
        if "rival" in kept
        else build_own(NetworkSettings.from_dict(kept["network"]), View(**kept["view"]), kept["unet_width"])
    )
    network.load_state_dict(state)
    return network.eval()
