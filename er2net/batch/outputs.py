"""The output folder, and its record of which files this tool wrote there, from what.

A file is replaced only if the record shows that it is this tool's unedited result for the same input. An entry is
made before its file appears, so a kill at any moment leaves no result that a later run would take for a stranger's.
"""

import hashlib
import json
import os
import shutil
import sqlite3
import threading
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self

from er2net.errors import Er2netError
from er2net.files import atomic, sha256
from er2net.photo.reading import naming

RECORD = ".er2net.sqlite"
#: The temporary names of `er2net.files.atomic`.
UNFINISHED = ".er2net-*.part"
_LOCK_TIMEOUT_S = 120
_SCHEMA = """CREATE TABLE IF NOT EXISTS files
    (name BLOB, digest TEXT, place TEXT, content TEXT, recipe TEXT, report TEXT, PRIMARY KEY (name, digest))"""


@dataclass(frozen=True)
class Entry:
    #: The hash of the result.
    digest: str
    place: str
    content: str
    #: The model and the options.
    recipe: str
    report: str


@dataclass(frozen=True)
class Source:
    """An input, known both by its path and by its bytes, so that it may be edited or moved."""

    #: Both are hashes. The record travels with the folder, and paths are private.
    place: str
    content: str

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(place_of(path), sha256(path))

    def made(self, entry: Entry) -> bool:
        return self.place == entry.place or self.content == entry.content


def place_of(path: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()


class OutputFolder:
    """Threads may share one, and processes the folder. Names are relative to `root`."""

    def __init__(self, root: Path, inputs: set[str]) -> None:
        """`inputs` are resolved paths, never to be replaced."""
        self.root, self._inputs, self._lock = root, inputs, threading.RLock()
        with naming(root):
            if root.exists() and not root.is_dir():
                raise Er2netError("not a folder")
            root.mkdir(parents=True, exist_ok=True)
            (root / RECORD).touch()
        self._database = sqlite3.connect(root / RECORD, timeout=_LOCK_TIMEOUT_S, check_same_thread=False)
        with self._locked() as database:
            database.execute(_SCHEMA)
        self._ignores_case = (root / RECORD.upper()).exists()

    def close(self) -> None:
        self._database.close()

    def key(self, name: Path) -> bytes:
        """Equal for names that this file system takes for one."""
        text = name.as_posix()
        return os.fsencode(unicodedata.normalize("NFC", text).lower() if self._ignores_case else text)

    def sweep(self, folders: Iterable[Path]) -> None:
        """Remove what killed runs left. Files are written under the lock, so none of these is still in use."""
        with self._locked():
            for folder in folders:
                for path in list((self.root / folder).glob(UNFINISHED)):
                    path.unlink(missing_ok=True)

    def exists(self, name: Path) -> bool:
        return os.path.lexists(self.root / name)

    def entries(self, name: Path) -> list[Entry]:
        with self._connected() as database:
            query = "SELECT digest, place, content, recipe, report FROM files WHERE name = ?"
            return [Entry(*row) for row in database.execute(query, [self.key(name)])]

    def replaceable(self, name: Path, source: Source) -> Entry | None:
        """The entry of the file at `name`, or None if there is no file. Refuses a file that must not be replaced."""
        path = self.root / name
        if os.path.realpath(path) in self._inputs:
            raise Er2netError(f"its result would replace the input {path}; choose another output folder")
        if not self.exists(name):
            return None
        entries = self.entries(name)
        digest = sha256(path) if entries and path.is_file() else None
        entry = next((entry for entry in entries if entry.digest == digest), None)
        if entry is None:
            cause = "was changed after er2net wrote it" if entries else "exists and was not written by er2net"
            raise Er2netError(f"{path} {cause}; move it away or choose another output folder")
        if not source.made(entry):
            raise Er2netError(f"{path} is the result of another photo; move it away or choose another output folder")
        return entry

    def publish(self, name: Path, file: BinaryIO, source: Source, recipe: str, report: dict[str, Any]) -> None:
        """Make the content of `file` appear at `name`, whole or not at all."""
        file.seek(0)
        key, digest = self.key(name), hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        row = key, digest, source.place, source.content, recipe, json.dumps(report)
        with self._locked() as database:
            self.replaceable(name, source)
            database.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", row)
        with self._locked() as database:
            self.replaceable(name, source)
            file.seek(0)
            with atomic(self.root / name) as temporary, temporary.open("wb") as copy:
                shutil.copyfileobj(file, copy)
            database.execute("DELETE FROM files WHERE name = ? AND digest != ?", [key, digest])

    def withdraw(self, name: Path, source: Source) -> None:
        """Remove an earlier result that no longer holds. A file that must not be replaced stays."""
        if self.exists(name):
            with self._locked(), suppress(Er2netError):
                if self.replaceable(name, source):
                    (self.root / name).unlink()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock:
                yield self._database
        except sqlite3.Error as error:
            raise Er2netError(f"{self.root / RECORD}: cannot use the record of finished photos ({error})") from error

    @contextmanager
    def _locked(self) -> Iterator[sqlite3.Connection]:
        """A transaction that excludes other threads and other processes."""
        with self._connected() as database, database:
            database.execute("BEGIN IMMEDIATE")
            yield database
