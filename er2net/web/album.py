"""The photos on the page, and the user's choices for each. Only a few lines about each photo stay in memory."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from er2net.batch.job import Options
from er2net.errors import Er2netError

MAX_PHOTOS = 10_000


class Missing(Er2netError):
    """There is no such photo, or no longer."""


@dataclass(frozen=True)
class Item:
    id: int
    #: As the browser sent it. It is never part of a path on this machine.
    name: str
    upload: Path
    error: str | None = None
    #: The folder of its analysis and previews, and what `write_previews` said of them.
    study: Path | None = None
    report: dict[str, Any] = field(default_factory=dict)
    #: Where it stands in the gallery. The first analysis decides, so that a photo stays put while it is adjusted.
    group: str = "waiting"
    options: Options = field(default_factory=Options)
    version: int = 0

    def ready_study(self) -> Path:
        if self.study is None:
            raise Er2netError(self.error or "this photo is not ready yet")
        return self.study

    def as_json(self) -> dict[str, Any]:
        choices = {"strength": self.options.strength, "chosen": self.options.faces, "eyes": self.options.eyes or []}
        named = {name: getattr(self, name) for name in ("id", "name", "error", "group", "version")}
        return {**named, "study": self.study and self.study.name, **self.report, **choices}


class Album:
    """Threads may share one. Each change raises its version, so that a page can ask for what is new."""

    def __init__(self) -> None:
        self._items: dict[int, Item] = {}
        self._lock, self._ids, self._version = threading.RLock(), count(1), 0

    def __getitem__(self, id: int) -> Item:
        if item := self._items.get(id):
            return item
        raise Missing("there is no such photo; it may have been removed")

    def items(self) -> list[Item]:
        with self._lock:
            return list(self._items.values())

    def check_room(self) -> None:
        if len(self._items) >= MAX_PHOTOS:
            raise Er2netError(f"the page holds at most {MAX_PHOTOS:,} photos; download and remove these first")

    def add(self, name: str, upload: Path, error: str | None = None) -> Item:
        with self._lock:
            self.check_room()
            return self._put(Item(next(self._ids), name, upload, error, group="failed" if error else "waiting"))

    def change(self, id: int, how: Callable[[Item], Item]) -> Item:
        with self._lock:
            return self._put(how(self[id]))

    def remove(self, id: int) -> Item:
        with self._lock:
            self._version += 1
            return self._items.pop(self[id].id)

    def since(self, version: int) -> dict[str, Any]:
        """The photos that changed and, if anything did, the ids of all."""
        with self._lock:
            if version == self._version:
                return {"version": version}
            changed = [item.as_json() for item in self._items.values() if item.version > version]
            return {"version": self._version, "changed": changed, "ids": list(self._items)}

    def _put(self, item: Item) -> Item:
        self._version += 1
        self._items[item.id] = replace(item, version=self._version)
        return self._items[item.id]
