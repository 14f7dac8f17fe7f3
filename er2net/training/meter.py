"""Mean losses and pace since the last report, and the progress line."""

import datetime
import time
from collections import defaultdict
from collections.abc import Callable

import numpy as np


class Meter:
    def __init__(self, first: int, steps: int, batch_size: int, cost: Callable[[int], float]) -> None:
        self.first, self.steps, self.batch_size = first, steps, batch_size
        #: The work before each step.
        self.work = np.cumsum([0, *map(cost, range(steps))])
        self.started = time.monotonic()
        self.values: dict[str, list[float]] = defaultdict(list)

    def add(self, losses: dict[str, float]) -> None:
        for name, loss in losses.items():
            self.values[name].append(loss)

    def report(self, done: int) -> dict[str, float]:
        row = {name: float(np.mean(values)) for name, values in self.values.items()}
        self.values.clear()
        seconds, work = time.monotonic() - self.started, self.work
        left = datetime.timedelta(seconds=round(seconds * (work[-1] - work[done]) / (work[done] - work[self.first])))
        print(f"step {done}/{self.steps}  loss {row.get('loss', np.nan):.4f}  {left} left", flush=True)
        return row | {"samples_per_second": self.batch_size * (done - self.first) / seconds}

    def restart(self, done: int) -> None:
        """Call after validation, whose time would otherwise count as the next steps'."""
        self.first, self.started = done, time.monotonic()
