"""Work on several photos at once."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

MAX_WORKERS = 8


def usable_cores() -> int:
    return os.process_cpu_count() or 1


def in_order[T](work: Callable[..., T], calls: Iterable[tuple], workers: int) -> Generator[T]:
    """`work(*call)` for each call, never far ahead of the reader. Closing it cancels the rest."""
    pool, waiting = ThreadPoolExecutor(workers), deque[Future[T]]()
    try:
        for call in calls:
            waiting.append(pool.submit(work, *call))
            if len(waiting) >= 4 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
