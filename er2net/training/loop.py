"""The one training loop."""

import datetime
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn

from er2net.errors import Er2netError
from er2net.training.checkpoint import Checkpoint
from er2net.training.optimizers import Optimizers
from er2net.training.schedule import Schedule

Batch = dict[str, torch.Tensor]
Logger = Callable[[dict[str, float], int], None]
MAX_BAD_STEPS, REPORTS, VALIDATE_EVERY_REPORTS = 20, 50, 5


class Task(nn.Module):
    """The networks being trained, with their data and losses."""

    #: The size of one epoch.
    examples: int = 1

    def batch(self, rng: np.random.Generator, step: int, size: int) -> Batch:
        """Draw from the arguments alone, so that a resumed run sees the same data."""
        raise NotImplementedError

    def losses(self, batch: Batch, progress: float) -> dict[str, torch.Tensor]:
        """Weighted terms by name; their sum is minimised. `progress` runs from 0 to 1."""
        raise NotImplementedError

    def after_update(self) -> None:
        """Change state that gradients do not reach. Skipped steps never get here."""

    def validate(self) -> dict[str, float]:
        return {}


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 wherever the hardware computes in it. It has float32's range, so it needs no loss scaling."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast("cuda", torch.bfloat16 if native else torch.float16)
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


@contextmanager
def _without_denormals() -> Iterator[None]:
    """A CPU is many times slower on the tiny gradients of a saturated sigmoid."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@_without_denormals()
def fit(task: Task, schedule: Schedule, checkpoint: Checkpoint, log: Logger) -> list[dict[str, float]]:
    """Train `task` in place, resuming from `checkpoint` if it exists. Returns the rows that were logged."""
    device = best_device()
    task.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimizers, autocast = Optimizers(task, schedule), mixed_precision(device)
    steps = schedule.steps(task.examples)
    run: dict[str, Any] = {"step": 0, "skipped": 0, "history": []}
    run["loss_scale"] = 2.0**14 if autocast.fast_dtype == torch.float16 else 1.0
    if state := checkpoint.load():
        task.load_state_dict(state["task"])
        optimizers.load_state_dict(state["optimizers"])
        run = state["run"]
        print(f"Resuming at step {run['step']} of {steps}", flush=True)
    meter, saved, bad_steps = _Meter(run["step"], steps, schedule.batch_size), time.monotonic(), 0
    report_every = max(1, steps // REPORTS)

    for step in range(run["step"], steps):
        rng = np.random.default_rng([schedule.seed, step])
        torch.manual_seed(int(rng.integers(2**62)))
        batch = {name: value.to(device) for name, value in task.batch(rng, step, schedule.batch_size).items()}
        with autocast:
            losses = task.losses(batch, step / steps)
        total = torch.stack([loss.float() for loss in losses.values()]).sum()
        if _backward(task, total, run["loss_scale"]):
            optimizers.step(schedule.rate(step, steps))
            task.after_update()
            meter.add({"loss": total, **losses})
            bad_steps = 0
        else:
            bad_steps += 1
            run["skipped"] += 1
            run["loss_scale"] = max(1.0, run["loss_scale"] / 2)
            if bad_steps >= MAX_BAD_STEPS:
                raise Er2netError(f"the loss was not finite for {bad_steps} steps in a row; lower the learning rate")

        run["step"] = done = step + 1
        if done % report_every == 0 or done == steps:
            row = meter.report(done) | {"skipped_steps": run["skipped"]}
            if done % (report_every * VALIDATE_EVERY_REPORTS) == 0 or done == steps:
                with torch.no_grad():
                    row |= task.eval().validate()
                task.train()
            log(row, done)
            run["history"].append({"step": done, **row})
        if time.monotonic() - saved >= checkpoint.every_seconds or done == steps:
            checkpoint.save({"task": task.state_dict(), "optimizers": optimizers.state_dict(), "run": run})
            saved = time.monotonic()
    task.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    return run["history"]


def _backward(task: Task, loss: torch.Tensor, scale: float) -> bool:
    """Leave gradients of norm at most 1 on each network of the task, and say whether all is finite."""
    task.zero_grad()
    (loss * scale).backward()
    norms = [nn.utils.clip_grad_norm_(network.parameters(), scale) for network in task.children()]
    if scale != 1:
        torch._foreach_div_([p.grad for p in task.parameters() if p.grad is not None], scale)
    return all(bool(value.isfinite()) for value in (loss, *norms))


class _Meter:
    """Mean losses and pace since the last report, and the progress line."""

    def __init__(self, first: int, steps: int, batch_size: int) -> None:
        self.first, self.steps, self.batch_size = first, steps, batch_size
        self.started = time.monotonic()
        self.values: dict[str, list[float]] = defaultdict(list)

    def add(self, losses: dict[str, torch.Tensor]) -> None:
        for name, loss in losses.items():
            self.values[name].append(loss.item())

    def report(self, done: int) -> dict[str, float]:
        row = {name: float(np.mean(values)) for name, values in self.values.items()}
        self.values.clear()
        pace = (time.monotonic() - self.started) / (done - self.first)
        self.first, self.started = done, time.monotonic()
        left = datetime.timedelta(seconds=round(pace * (self.steps - done)))
        print(f"step {done}/{self.steps}  loss {row.get('loss', np.nan):.4f}  {left} left", flush=True)
        return row | {"samples_per_second": self.batch_size / pace}
