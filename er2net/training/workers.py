"""Processes that draw batches ahead of the training. One core draws far fewer than a GPU can take."""

import os
from collections.abc import Callable, Iterator

import cv2
import torch
from torch.utils.data import DataLoader

from er2net.errors import Er2netError


def drawn_ahead[T](draw: Callable[[int], T], steps: range) -> Iterator[T]:
    """What `draw` gives for each step, in order. ER2NET_WORKERS is the number of processes, and by default none."""
    if not (workers := os.environ.get("ER2NET_WORKERS") or "0").isdecimal():
        raise Er2netError(f"ER2NET_WORKERS must be a number of processes, not {workers!r}")
    if not int(workers):
        return map(draw, steps)
    cv2.setNumThreads(0)  # A forked process would wait for the threads of OpenCV's pool, which it does not have.
    loader: DataLoader = DataLoader(
        steps,  # type: ignore[arg-type]
        batch_size=None,
        collate_fn=draw,  # type: ignore[arg-type]
        num_workers=int(workers),
        multiprocessing_context="fork",
        pin_memory=torch.cuda.is_available(),
    )
    return iter(loader)
