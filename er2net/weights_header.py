"""What a weight file says of itself. Reading it needs no torch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from er2net.errors import Er2netError

FORMAT = 1


def make_header(kind: str, settings: Mapping[str, Any]) -> dict[str, str]:
    # One key, because safetensors writes several in a random order and equal weights should have equal hashes.
    return {"er2net": json.dumps({"format": FORMAT, "kind": kind, "settings": settings})}


def read_settings(path: Path, kind: str) -> dict[str, Any]:
    """The settings that rebuild the network."""
    try:
        with safe_open(path, "np") as file:
            header = json.loads((file.metadata() or {}).get("er2net", "{}"))
    except (OSError, SafetensorError) as error:
        raise Er2netError(f"{path}: missing or damaged weight file ({error})") from error
    if header.get("kind") != kind:
        raise Er2netError(f"{path}: these are not {kind} weights")
    if header["format"] != FORMAT:
        raise Er2netError(f"{path}: weight format {header['format']} needs another release of er2net")
    return header["settings"]
