"""One run of a profile at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from er2net.errors import Er2netError

#: The process that holds the lock, for those that it starts.
OWNER = "ER2NET_RUN_OWNER"


class Busy(Er2netError):
    """The profile is in use."""


@contextmanager
def exclusive(profile: str) -> Iterator[None]:
    if OWNER in os.environ:
        yield
        return
    try:
        lock = FileLock(Path("work", profile, "repro.lock")).acquire(timeout=0)
    except Timeout:
        raise Busy(f"Another repro of the {profile} profile is running") from None
    with lock:
        yield
