"""Per-pair results kept between runs, so that only new or changed pairs are decoded."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import cv2
from tqdm import tqdm

from er2net.errors import Er2netError
from er2net.files import sha256

#: One more than the cores covers the waits for the interpreter. More than 4 would hold too many photos at once.
THREADS = min(4, (os.cpu_count() or 1) + 1)
_BATCH = 64
_PACKAGE = Path(__file__).parents[1]


class Result(NamedTuple):
    values: dict[str, Any]
    pixels: bytes = b""


class Job(NamedTuple):
    """`key` is JSON that holds everything the result depends on: content hashes and settings, never a path."""

    key: object
    compute: Callable[[], Result]


class Cache:
    """One stage's results, in a SQLite file. `computed` counts those that were not in it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.computed = 0
        code = [*sorted(_PACKAGE.glob("captures/*.py")), *(_PACKAGE / f"{n}.py" for n in ("eyes", "files", "view"))]
        self._code = [sha256(source) for source in code]

    def run(self, jobs: Sequence[Job]) -> Iterator[Result]:
        """The results in order. Once all are read, other entries are erased: a removed face does not linger here."""
        threads = cv2.getNumThreads()
        cv2.setNumThreads(1)  # The pairs already fill the cores.
        try:
            yield from self._run(jobs)
        except sqlite3.DatabaseError as error:
            raise Er2netError(f"{self.path}: {error}. It is only a cache, and can be deleted.") from error
        finally:
            cv2.setNumThreads(threads)

    def _run(self, jobs: Sequence[Job]) -> Iterator[Result]:
        keys = [hashlib.sha256(json.dumps([self._code, job.key]).encode()).hexdigest() for job in jobs]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with (
            closing(sqlite3.connect(self.path)) as store,
            ThreadPoolExecutor(THREADS) as pool,
            tqdm(total=len(jobs), desc=self.path.stem, unit="pair", disable=None, leave=False) as progress,
        ):
            store.executescript(
                "PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL; PRAGMA secure_delete = ON;"
                "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, json TEXT, pixels BLOB)"
            )
            stored = {key for (key,) in store.execute("SELECT key FROM results")}
            for start in range(0, len(jobs), _BATCH):
                batch = list(zip(keys[start : start + _BATCH], jobs[start : start + _BATCH], strict=True))
                new = {key: job for key, job in batch if key not in stored}
                with store:
                    for key, result in zip(new, pool.map(lambda job: job.compute(), new.values()), strict=True):
                        row = key, json.dumps(result.values), result.pixels
                        store.execute("INSERT INTO results VALUES (?, ?, ?)", row)
                stored.update(new)
                self.computed += len(new)
                progress.update(len(batch))
                for key, _ in batch:
                    text, pixels = store.execute("SELECT json, pixels FROM results WHERE key = ?", [key]).fetchone()
                    yield Result(json.loads(text), pixels)
            with store:
                store.executemany("DELETE FROM results WHERE key = ?", [[key] for key in stored - set(keys)])
