"""The one training loop, for one process or for each rank of a process group."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn

from er2net.errors import Er2netError
from er2net.training import ranks
from er2net.training.checkpoint import Checkpoint
from er2net.training.meter import Meter
from er2net.training.optimizers import Optimizers
from er2net.training.schedule import Schedule

Batch = ranks.Batch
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
        """Weighted terms by name; their sum is minimised. `progress` runs from 0 to 1.

        Several ranks give the update of one only if each term is a mean over samples that do not affect each other.
        """
        raise NotImplementedError

    def cost(self, step: int) -> float:
        """How long a step takes beside the others, for the time left."""
        return 1.0

    def after_update(self) -> None:
        """Change state that gradients do not reach. Skipped steps never get here."""

    def validate(self) -> dict[str, float]:
        return {}


class _Losses(nn.Module):
    """DistributedDataParallel watches only `forward`."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task = task

    def forward(self, batch: Batch, progress: float) -> dict[str, torch.Tensor]:
        return self.task.losses(batch, progress)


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
    """Train `task` in place, resuming from `checkpoint` if it exists. Returns the rows that were logged.

    In a process group every rank calls this. Only rank 0 validates, logs and touches the checkpoint.
    """
    device, first = best_device(), ranks.rank() == 0
    if checkpoint.fingerprint != ranks.from_first(checkpoint.fingerprint):
        raise Er2netError(f"rank {ranks.rank()} has other settings or data than rank 0; all hosts need the same files")
    task.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimizers, autocast = Optimizers(task, schedule), mixed_precision(device)
    steps = schedule.steps(task.examples)
    run: dict[str, Any] = {"step": 0, "skipped": 0, "history": []}
    run["loss_scale"] = 2.0**14 if autocast.fast_dtype == torch.float16 else 1.0
    if state := ranks.from_first(checkpoint.load() if first else None):
        task.load_state_dict(state["task"])
        optimizers.load_state_dict(state["optimizers"])
        run = state["run"]
        if first:
            print(f"Resuming at step {run['step']} of {steps}", flush=True)
    run, forward = ranks.from_first(run), ranks.parallel(_Losses(task))
    meter, saved, bad_steps = Meter(run["step"], steps, schedule.batch_size, task.cost), time.monotonic(), 0
    report_every = max(1, steps // REPORTS)

    def seeded(step: int) -> np.random.Generator:
        rng = np.random.default_rng([schedule.seed, step])
        torch.manual_seed(int(rng.integers(2**62)))
        return rng

    def draw(step: int) -> Batch:
        return task.batch(seeded(step), step, schedule.batch_size)

    for step, batch, share in ranks.shares(draw, range(run["step"], steps), schedule.batch_size):
        seeded(step)  # Another process may have drawn the batch.
        with autocast:
            losses = forward({name: value.to(device) for name, value in batch.items()}, step / steps)
        terms = share * torch.stack([loss.float() for loss in losses.values()])
        finite = _backward(task, ranks.count() * terms.sum(), run["loss_scale"])  # The gradients are averaged.
        terms = ranks.total(terms.detach().clone())
        if finite and terms.sum().isfinite():
            optimizers.step(schedule.rate(step, steps))
            task.after_update()
            meter.add({"loss": terms.sum().item(), **dict(zip(losses, terms.tolist(), strict=True))})
            bad_steps = 0
        else:
            bad_steps += 1
            run["skipped"] += 1
            run["loss_scale"] = max(1.0, run["loss_scale"] / 2)
            if bad_steps >= MAX_BAD_STEPS:
                raise Er2netError(f"the loss was not finite for {bad_steps} steps in a row; lower the learning rate")

        run["step"] = done = step + 1
        if not first:
            continue
        if done % report_every == 0 or done == steps:
            row = meter.report(done) | {"skipped_steps": run["skipped"]}
            if done % (report_every * VALIDATE_EVERY_REPORTS) == 0 or done == steps:
                with torch.no_grad():
                    row |= task.eval().validate()
                task.train()
            log(row, done)
            run["history"].append({"step": done, **row})
            meter.restart(done)
        if time.monotonic() - saved >= checkpoint.every_seconds or done == steps:
            checkpoint.save({"task": task.state_dict(), "optimizers": optimizers.state_dict(), "run": run})
            saved = time.monotonic()
    task.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    return run["history"]


def _backward(task: Task, loss: torch.Tensor, scale: float) -> bool:
    """Leave gradients of norm at most 1 on each network of the task, and say whether they are finite."""
    task.zero_grad()
    (loss * scale).backward()
    norms = [nn.utils.clip_grad_norm_(network.parameters(), scale) for network in task.children()]
    if scale != 1:
        torch._foreach_div_([p.grad for p in task.parameters() if p.grad is not None], scale)
    return all(bool(value.isfinite()) for value in norms)
