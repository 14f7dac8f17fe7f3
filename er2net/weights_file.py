"""Weights as safetensors, with the settings that rebuild their network."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from er2net.errors import Er2netError
from er2net.files import atomic

FORMAT = 1


def save_weights(path: Path, network: nn.Module, kind: str, settings: Mapping[str, Any]) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in network.state_dict().items()}
    # One key, because safetensors writes several in a random order and equal weights should have equal hashes.
    header = json.dumps({"format": FORMAT, "kind": kind, "settings": settings})
    with atomic(path) as temporary:
        temporary.write_bytes(save(tensors, {"er2net": header}))


def read_safetensors(path: Path) -> tuple[dict[str, torch.Tensor], dict[str, str]]:
    try:
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise Er2netError(f"{path}: missing or damaged weight file ({error})") from error


def load_weights(path: Path, kind: str) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    """The state dict and the settings."""
    tensors, metadata = read_safetensors(path)
    header = json.loads(metadata.get("er2net", "{}"))
    if header.get("kind") != kind:
        raise Er2netError(f"{path}: these are not {kind} weights")
    if header["format"] != FORMAT:
        raise Er2netError(f"{path}: weight format {header['format']} needs another release of er2net")
    return tensors, header["settings"]
