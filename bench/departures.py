"""Undoes each departure from the paper in turn, and trains briefly on the `open` profile's data.

Run `make repro PROFILE=open ARGS="pretrain_eyeflow pretrain_inpaint"` first. Scores are on validation pairs.
"""

import argparse
import sys
import tempfile
import time
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from er2net.data.pack import Pack
from er2net.data.portraits import Library
from er2net.data.samples import training_source, validation_samples
from er2net.network.eyeflow import EyeFlowNet
from er2net.network.model import ER2Net
from er2net.training.checkpoint import Checkpoint
from er2net.training.loop import fit
from er2net.training.tasks import JointTask
from pipeline.params import load_profile


def variants() -> dict[str, dict[str, dict[str, Any]]]:
    """Changes to the `network`, `schedule` and `losses` of the open profile."""
    paper = load_profile("paper").train.losses

    def printed(*names: str) -> dict[str, dict[str, Any]]:
        return {"losses": {name: getattr(paper, name) for name in names}}

    return {
        "as shipped": {},
        "as shipped, another seed": {"schedule": {"seed": 1}},
        "Adam at 0.001": {"schedule": {"optimizer": "adam", "learning_rate": 0.001}},
        "squared error, λ1 = 1 (Eq. 11)": printed("distance", "reconstruction"),
        "each branch at full weight (Eq. 11)": printed("branches"),
        "partial convolution (Eq. 6)": {"network": {"fusion": "partial"}},
        "weight loss as printed (Eq. 5)": printed("weight", "strong_threshold"),
        "detection as printed (Eq. 13)": printed("detection_threshold", "focal_alpha", "difference"),
        "symmetry loss from half way": printed("eye_start"),
        "no mirrored features": {"network": {"mirrored_levels": 0}},
        "perception loss on two VGG-16 blocks": printed("perception"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("work/open"))
    parser.add_argument("--steps", type=int, default=300)
    arguments = parser.parse_args()
    params, pack = load_profile("open"), Pack(arguments.work / "color_correct")
    source = training_source(pack, Library(arguments.work / "portraits"), params.render, 1)
    view = replace(params.view, width=112, height=48)
    validation = validation_samples(pack, view)
    print("| training | validation gain, dB | CPU seconds per step |\n|---|---|---|")
    for name, changes in variants().items():
        schedule = replace(params.train.schedule, length=arguments.steps, batch_size=8, **changes.get("schedule", {}))
        losses = replace(params.train.losses, **changes.get("losses", {}))
        settings = replace(params.train, schedule=schedule, losses=losses, start_scale=1)
        torch.manual_seed(schedule.seed)
        network = ER2Net(replace(params.network, **changes.get("network", {})), view)
        flow = EyeFlowNet.load(arguments.work / "pretrain_eyeflow" / "eyeflow.safetensors")
        task, start = JointTask(network, flow, settings, source, 1, []), time.process_time()
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
            fit(task, schedule, Checkpoint(Path(folder, "checkpoint"), ""), lambda *_: None)
        pace, task.validation = (time.process_time() - start) / arguments.steps, validation
        print(f"| {name} | {task.validate()['val_gain_db']:.2f} | {pace:.2f} |", flush=True)


if __name__ == "__main__":
    main()
