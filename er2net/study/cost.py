"""What one pass of a network costs."""

import time
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from er2net.eyes import transform, typical_points
from er2net.network.model import ER2Net
from er2net.view import View

#: Timing stops after this many rounds, or after three once it has taken this many seconds.
_ROUNDS, _SECONDS = 40, 30


@torch.no_grad()
def costs(networks: Mapping[str, nn.Module], view: View) -> pd.DataFrame:
    """Latency is the median CPU time on one thread. The networks take turns, so that a busy moment costs all alike."""
    passes = {name: _pass(network, view) for name, network in networks.items()}
    seconds, threads, began = {name: list[float]() for name in networks}, torch.get_num_threads(), time.process_time()
    torch.set_num_threads(1)
    for done in range(_ROUNDS):
        if done >= 3 and time.process_time() - began > _SECONDS:
            break
        for name, run in passes.items():
            start = time.thread_time()
            run()
            seconds[name].append(time.thread_time() - start)
    torch.set_num_threads(threads)
    lines = []
    for name, network in networks.items():
        with FlopCounterMode(display=False) as counter:
            passes[name]()
        size = sum(value.numel() for value in network.parameters())
        lines.append((name, size / 1e6, counter.get_total_flops() / 1e9, 1000 * np.median(seconds[name])))
    return pd.DataFrame(lines, columns=["method", "parameters_m", "gflop", "latency_ms"])


def _pass(network: nn.Module, view: View) -> Callable[[], object]:
    network.to(memory_format=torch.channels_last).eval().requires_grad_(False)  # type: ignore[call-overload]
    view = network.view if isinstance(network, ER2Net) else view
    image, eyes = torch.rand(1, 3, view.height, view.width), np.array([(100.0, 128), (156, 128)])
    points = torch.tensor(transform(typical_points(eyes), view.matrix(eyes, (256, 256))))[None].float()
    return lambda: network(image) if isinstance(network, ER2Net) else network(image, points)
