"""A limit on the memory that the photos in work take together."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

#: The decoded size of the photos in work at one time. Each takes about four times that at its peak.
PIXEL_BUDGET_BYTES = 280_000_000


class Budget:
    """First come, first served. A request above the whole budget runs alone."""

    def __init__(self, total: int) -> None:
        self._total = self._free = total
        self._queue, self._changed = threading.Lock(), threading.Condition()

    @contextmanager
    def holding(self, amount: int) -> Iterator[None]:
        amount = min(amount, self._total)
        with self._queue, self._changed:
            self._changed.wait_for(lambda: self._free >= amount)
            self._free -= amount
        try:
            yield
        finally:
            with self._changed:
                self._free += amount
                self._changed.notify_all()
