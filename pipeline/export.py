"""Weights -> the ONNX model."""

from er2net.network.deploy import export_network
from er2net.network.model import ER2Net
from pipeline.stage import Stage


def run(stage: Stage) -> None:
    path = stage.out / "er2net.onnx"
    difference = export_network(ER2Net.load(stage.work / "train" / "er2net.safetensors"), path)
    stage.log.metrics({"largest_difference_from_torch": difference, "megabytes": path.stat().st_size / 1e6})
