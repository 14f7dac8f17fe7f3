"""The processes that train one task together. Without a process group there is one, and all of this does nothing."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from er2net.errors import Er2netError
from er2net.training.workers import drawn_ahead

Batch = dict[str, torch.Tensor]


@contextmanager
def joined(meeting: str) -> Iterator[None]:
    """Be one of torchrun's ranks: with nccl and a GPU of its own, or with gloo on the CPU."""
    if cuda := torch.cuda.is_available():
        if (local := int(os.environ["LOCAL_RANK"])) >= (gpus := torch.cuda.device_count()):
            raise Er2netError(f"each process needs a GPU of its own, and this host has {gpus}; lower --nproc-per-node")
        torch.cuda.set_device(local)
    number, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    distributed.init_process_group("nccl" if cuda else "gloo", meeting, rank=number, world_size=size)
    yield
    distributed.destroy_process_group()  # Not after an error, when it could wait for ranks that will never come.


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def from_first[T](value: T) -> T:
    """Rank 0's value."""
    box: list[Any] = [value]
    if count() > 1:
        distributed.broadcast_object_list(box)
    return box[0]


def total(values: torch.Tensor) -> torch.Tensor:
    """Replace `values` with their sum over the ranks."""
    if count() > 1:
        distributed.all_reduce(values)
    return values


def parallel(module: nn.Module) -> nn.Module:
    """Start from rank 0's weights, and average the gradients. Some networks join in only late in a run."""
    return DistributedDataParallel(module, find_unused_parameters=True) if count() > 1 else module


def shares(draw: Callable[[int], Batch], steps: range, size: int) -> Iterator[tuple[int, Batch, float]]:
    """Each step, this rank's rows of its batch, and their share of it.

    The ranks take turns to draw whole batches, so the data does not depend on their number, but its cost is divided.
    """
    if count() == 1:
        yield from ((step, batch, 1.0) for step, batch in zip(steps, drawn_ahead(draw, steps), strict=True))
        return
    if size < count():
        raise Er2netError(f"a batch of {size} cannot be split among {count()} processes; raise batch_size")
    rows = torch.arange(size).tensor_split(count())
    for first in range(0, len(steps), count()):
        turns = steps[first : first + count()]
        drawn = draw(turns[rank()]) if rank() < len(turns) else {}
        parts = [{name: value[part] for name, value in drawn.items()} for part in rows]
        for drawer, step in enumerate(turns):
            box: list[Any] = [None]
            distributed.scatter_object_list(box, parts if drawer == rank() else None, drawer)
            yield step, box[0], len(rows[rank()]) / size
