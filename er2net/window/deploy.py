"""The window networks as weight files, as ONNX models, and as torch stand-ins for those."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import nn

from er2net.export import export_onnx
from er2net.model_header import model_metadata
from er2net.network.model import ER2Net
from er2net.rivals.base import Rival
from er2net.view import View
from er2net.weights_file import load_weights, save_weights
from er2net.window.models import GUIDED, PRESENCE, Model, kind_of
from er2net.window.network import GuidedNet, presence
from er2net.window.settings import GUIDED_WEIGHTS, GuidedSettings


class _Deployed(nn.Module):
    def __init__(self, network: GuidedNet | ER2Net | Rival) -> None:
        super().__init__()
        self.network = network

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, ...]:
        if isinstance(self.network, GuidedNet):
            layers = self.network(planes)
            return layers.transmission, layers.reflection, layers.match
        if isinstance(self.network, Rival):
            return (self.network(planes, None),)
        outputs = self.network(planes)
        assert outputs.detection_logits is not None
        return outputs.result, presence(outputs.detection_logits)


def save_guided(path: Path, network: GuidedNet, view: View) -> None:
    save_weights(path, network, GUIDED_WEIGHTS, {"network": asdict(network.settings), "view": asdict(view)})


def load_guided(path: Path) -> tuple[GuidedNet, View]:
    state, settings = load_weights(path, GUIDED_WEIGHTS)
    network = GuidedNet(GuidedSettings(**settings["network"]))
    network.load_state_dict(state)
    return network.eval(), View(**settings["view"])


def export_model(
    network: GuidedNet | ER2Net, view: View, folder: Path, name: str, largest_change: float | None = None
) -> float:
    """Returns the largest difference between ONNX Runtime and torch on a random picture."""
    planes, outputs = (7, ["reflection", "match"]) if name == GUIDED else (3, [PRESENCE])
    example = torch.rand(1, planes, view.height, view.width, generator=torch.Generator().manual_seed(0))
    metadata = model_metadata(view, kind_of(name), largest_change=largest_change)
    return export_onnx(_Deployed(network), example, folder / f"{name}.onnx", ["transmission", *outputs], metadata)


def in_torch(network: GuidedNet | ER2Net | Rival, view: View) -> Model:
    """ER²Net's `presence` is not used here, since the rivals that it is compared with have none."""
    deployed = _Deployed(network).to(memory_format=torch.channels_last).eval()  # type: ignore[call-overload]

    @torch.no_grad()
    def run(planes: np.ndarray) -> list[np.ndarray]:
        return [each.numpy() for each in deployed(torch.from_numpy(planes))]

    return Model(view, run)
