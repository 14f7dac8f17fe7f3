"""What is in the captures folder, from names, sizes and times alone. No picture is opened."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from er2net.captures.layout import LISTING, find_pairs
from er2net.errors import Er2netError
from pipeline.given import name_key, signature
from pipeline.settings import RetrainSettings


@dataclass(frozen=True)
class Entry:
    """A pair, a picture without its partner, or `captures.csv`."""

    files: tuple[str, ...]
    #: It changes with the files' names, sizes and modification times, and survives a move of the folder.
    key: str
    #: Seconds since one of its files last changed here.
    age: float
    is_listing: bool


@dataclass(frozen=True)
class Inbox:
    #: Still being copied, or waiting for a partner.
    arriving: list[Entry]
    ready: list[Entry]
    #: Those of `ready` that no finished run has used.
    new: list[Entry]

    @classmethod
    def read(cls, folder: Path, settings: RetrainSettings, consumed: Collection[str]) -> Self:
        if not folder.is_dir():
            raise Er2netError(f"CAPTURES={folder}: no such folder")
        root, now, known = str(folder), time.time(), set(consumed)
        groups = [tuple(filter(None, (pair.input, pair.target))) for pair in find_pairs(folder, required=False)]
        groups += [(path.name,) for path in folder.iterdir() if path.name.lower() == LISTING]
        arriving, ready = list[Entry](), list[Entry]()
        for files in groups:
            signatures = [signature(f"{root}/{file}") or (0, 0, 0) for file in files]
            key = name_key(repr((files, [each[:2] for each in signatures])))
            age = now - max(changed for *_, changed in signatures) / 1e9
            entry = Entry(files, key, age, files[0].lower() == LISTING)
            alone = len(files) == 1 and not entry.is_listing
            patience = max(settings.settle_seconds, 3600 * settings.max_wait_hours * alone)
            (ready if key in known or age >= patience else arriving).append(entry)
        return cls(arriving, ready, [entry for entry in ready if entry.key not in known])

    @property
    def new_pairs(self) -> int:
        return sum(not entry.is_listing for entry in self.new)

    @property
    def keys(self) -> list[str]:
        return [entry.key for entry in self.ready]

    def is_due(self, settings: RetrainSettings) -> bool:
        """An edit of `captures.csv` alone also counts, once it has waited."""
        waited = self.new and max(entry.age for entry in self.new) >= 3600 * settings.max_wait_hours
        return self.new_pairs >= settings.enough_pairs or bool(waited)

    def can_start(self) -> bool:
        """`captures.csv` cannot be left out while it is being written, as a picture can."""
        return any(len(each.files) == 2 for each in self.ready) and not any(each.is_listing for each in self.arriving)

    def files(self, keys: Collection[str]) -> set[str]:
        """What a run on `keys` reads. `captures.csv` is always read as it is now."""
        inside = set(keys)
        return {file for entry in self.ready if entry.key in inside or entry.is_listing for file in entry.files}

    def __str__(self) -> str:
        return f"{self.new_pairs} new pairs, and {len(self.arriving)} still being copied or without a partner"
