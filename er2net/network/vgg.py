"""The frozen VGG trunk behind the perception loss and LPIPS."""

from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import nn
from torchvision.models import vgg

from er2net.errors import Er2netError
from er2net.pretrained import find_weights


def load_vgg(weights: str) -> nn.Sequential:
    """The convolutions of VGG-16 or VGG-19, whichever `weights` holds under torchvision's names."""
    path: Path = find_weights(weights)
    try:
        with safe_open(path, "pt") as file:
            names = [name for name in file.keys() if name.startswith("features.")]  # noqa: SIM118
            state = {name.removeprefix("features."): file.get_tensor(name).float() for name in names}
        with torch.device("meta"):
            trunk = vgg.make_layers(vgg.cfgs["E" if "34.weight" in state else "D"])
        trunk.load_state_dict(state, assign=True)
    except (SafetensorError, RuntimeError) as error:
        raise Er2netError(f"{weights}: these are not the weights of VGG-16 or VGG-19 as safetensors") from error
    return trunk.eval().requires_grad_(False)
