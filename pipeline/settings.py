"""The sections of `params.yaml` that only the pipeline reads."""

import re
from dataclasses import dataclass
from typing import Literal

from er2net.errors import Er2netError
from er2net.section import Section

Kind = Literal["portraits", "environments", "backgrounds", "captures"]


@dataclass(frozen=True)
class FolderSettings(Section):
    """The users' folders that a profile takes. It refuses any other."""

    required: tuple[Kind, ...]
    optional: tuple[Kind, ...]


@dataclass(frozen=True)
class RegisterSettings(Section):
    name: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w.-]+", self.name):
            raise Er2netError(f"name must be made of letters, digits, '.', '_' and '-', not {self.name!r}")
