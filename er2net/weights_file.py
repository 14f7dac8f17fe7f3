"""Weights as safetensors, with the settings that rebuild their network."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save
from torch import nn

from er2net.files import atomic
from er2net.weights_header import make_header, read_settings


def save_weights(path: Path, network: nn.Module, kind: str, settings: Mapping[str, Any]) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in network.state_dict().items()}
    with atomic(path) as temporary:
        temporary.write_bytes(save(tensors, make_header(kind, settings)))


def load_weights(path: Path, kind: str) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    """The state dict and the settings."""
    settings = read_settings(path, kind)
    return load_file(path), settings
