"""Training samples per second of the compact network, with fresh glare and with stored pairs."""

import sys
import tempfile
import time
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from tabulate import tabulate

from er2net.data.samples import Faces, FreshGlare, Source
from er2net.demo.faces import draw_face
from er2net.demo.scenes import draw_background, draw_environment
from er2net.network.eyeflow import EyeFlowNet
from er2net.network.model import ER2Net
from er2net.render.lights import Scenery
from er2net.render.pair import Subject
from er2net.training.checkpoint import Checkpoint
from er2net.training.loop import fit
from er2net.training.tasks import JointTask
from pipeline.params import Profile, load_profile

STEPS = 25


def samples_per_second(params: Profile, source: Source, steps: int) -> float:
    settings = replace(params.train, start_scale=1, schedule=replace(params.train.schedule, length=steps))
    task = JointTask(ER2Net(params.network, params.view), EyeFlowNet(), settings, source, 1, [])
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        history = fit(task, settings.schedule, Checkpoint(Path(folder, "checkpoint"), ""), lambda *_: None)
    return history[-1]["samples_per_second"]


def main() -> None:
    params, rng = load_profile("open"), np.random.default_rng(0)
    subjects = [Subject(*draw_face(rng), None) for _ in range(20)]
    scenery = Scenery([draw_environment(rng)], [draw_background(rng)])
    fresh = FreshGlare(Faces(subjects.__getitem__, [], list(range(len(subjects)))), scenery, params.render)
    start = time.perf_counter()
    stored = [fresh(rng, params.view) for _ in range(200)]
    rendering = (time.perf_counter() - start) / len(stored)
    samples_per_second(params, fresh, 3)  # The first steps also build the convolution kernels.
    with_fresh = samples_per_second(params, fresh, STEPS)
    with_stored = samples_per_second(params, lambda rng, _: stored[rng.integers(len(stored))], STEPS)
    rows = [["fresh glare", with_fresh, f"{rendering * with_fresh:.0%}"], ["stored pairs, in memory", with_stored, ""]]
    headers = [f"training on {torch.get_num_threads()} threads", "samples per second", "share spent rendering"]
    print(tabulate(rows, headers, "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
