"""The private folder for a server's copies. It goes when the server stops or, after a kill, when the next starts."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

PREFIX = "er2net-web-"
#: Made once the lock is held, so that a folder that is only being set up is never taken for a leftover.
_COPIES = "copies"


@contextmanager
def private_folder() -> Iterator[Path]:
    root = Path(tempfile.mkdtemp(prefix=PREFIX))
    try:
        _remove_leftovers(root)
        with _locked(root):
            (root / _COPIES).mkdir()
            yield root / _COPIES
    finally:
        shutil.rmtree(root, ignore_errors=True)


def _remove_leftovers(own: Path) -> None:
    for other in own.parent.glob(f"{PREFIX}*"):
        with suppress(OSError, sqlite3.Error):
            if not other.is_symlink() and other.lstat().st_uid == own.stat().st_uid and (other / _COPIES).is_dir():
                with _locked(other):
                    shutil.rmtree(other / _COPIES)
                shutil.rmtree(other)


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    """SQLite's lock works on every system, and ends with its process."""
    with closing(sqlite3.connect(root / "lock", timeout=0)) as database:
        database.execute("BEGIN EXCLUSIVE")
        yield
