"""The state from which a killed run goes on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from er2net.errors import Er2netError
from er2net.files import atomic

FORMAT = 1


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    #: A digest of the settings and data. A file written under another one is refused.
    fingerprint: str
    every_seconds: float = 60

    def save(self, state: dict[str, Any]) -> None:
        with atomic(self.path) as temporary:
            torch.save({"format": FORMAT, "fingerprint": self.fingerprint, **state}, temporary)

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except Exception as error:  # torch raises many kinds for a damaged file.
            raise Er2netError(f"{self.path}: damaged checkpoint; delete it to start again ({error})") from error
        if state.get("format") != FORMAT:
            raise Er2netError(f"{self.path}: checkpoint format {state.get('format')} needs another release of er2net")
        if state["fingerprint"] != self.fingerprint:
            raise Er2netError(f"{self.path}: this checkpoint is from other settings or data; delete it to start again")
        return state
