"""Torch to ONNX."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

from er2net.errors import Er2netError
from er2net.files import atomic
from er2net.runtime import open_session

TOLERANCE = 1e-3


def export_onnx(
    network: nn.Module,
    example: torch.Tensor,
    path: Path,
    outputs: Sequence[str],
    metadata: Mapping[str, str],
    dynamic_axes: Sequence[int] = (),
) -> float:
    """Write a network with one input, `image`, as one file. Returns its largest difference from torch on `example`.

    The example must be longer than 1 along each of `dynamic_axes`.
    """
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    shapes = (dict.fromkeys(dynamic_axes, torch.export.Dim.DYNAMIC),)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            network.eval(),
            (example,),
            input_names=["image"],
            output_names=outputs,
            dynamic_shapes=shapes,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for item in (graph, *graph.node, *graph.value_info, *graph.input, *graph.output):
        item.ClearField("metadata_props")  # They hold stack traces, with the paths of this machine.
    onnx.helper.set_model_props(model, dict(metadata))
    with atomic(path) as temporary, torch.no_grad():
        temporary.write_bytes(model.SerializeToString())
        expected = network(example)
        expected = (expected,) if isinstance(expected, torch.Tensor) else expected
        actual = open_session(temporary).run(None, {"image": example.numpy()})
        error = float(np.max([np.abs(a - e.numpy()).max() for a, e in zip(actual, expected, strict=True)]))
        if not error <= TOLERANCE:
            raise Er2netError(f"{path}: the exported model differs from torch by {error:.2g}")
    return error
