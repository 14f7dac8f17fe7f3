"""The compact network's speed against the paper's size and NAFNet, on one strip in ONNX Runtime."""

import statistics
import tempfile
import time
from pathlib import Path

import torch
from tabulate import tabulate
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from er2net.export import export_onnx
from er2net.network.deploy import export_network
from er2net.network.model import ER2Net
from er2net.rivals import nafnet
from er2net.rivals.settings import RivalSettings
from er2net.runtime import open_session
from pipeline.params import load_profile

TARGETS = {"compact": "", "paper": "at least 10", "NAFNet": "at least 5"}
ROUNDS = 30
#: The size that the open peer uses: 3.9 M parameters, and 14 GFLOP on 512x256 pixels.
NAFNET = RivalSettings(1, 16, [2, 2, 4, 6, 5, 2], fold=1, residual=True, losses={"psnr": 1})


def main() -> None:
    view = load_profile("open").view
    image = torch.rand(1, 3, view.height, view.width)
    networks: dict[str, nn.Module] = {
        "compact": ER2Net(load_profile("open").network, view),
        "paper": ER2Net(load_profile("paper").network, view),
        "NAFNet": nafnet.Network(NAFNET, ""),
    }
    sessions, seconds = {}, {name: list[float]() for name in networks}
    with tempfile.TemporaryDirectory() as folder:
        for name, network in networks.items():
            if isinstance(network, ER2Net):
                export_network(network, Path(folder, name))
            else:
                export_onnx(network, image, Path(folder, name), ["result"], {})
            sessions[name] = open_session(Path(folder, name))
    for _ in range(ROUNDS):  # In turn, so that a busy moment costs all alike.
        for name, session in sessions.items():
            start = time.perf_counter()
            session.run(None, {"image": image.numpy()})
            seconds[name].append(time.perf_counter() - start)
    rows = []
    for name, network in networks.items():
        with torch.no_grad(), FlopCounterMode(display=False) as counter:
            network(image)
        size, median = sum(value.numel() for value in network.parameters()), statistics.median(seconds[name])
        ratio = median / statistics.median(seconds["compact"])
        rows.append([name, size / 1e6, counter.get_total_flops() / 1e9, median * 1000, ratio, TARGETS[name]])
    headers = [f"{view.width}x{view.height} strip", "M parameters", "GFLOP", "median ms", "times compact", "target"]
    print(tabulate(rows, headers, "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
