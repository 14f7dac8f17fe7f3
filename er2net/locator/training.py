"""Trains the three networks in turn. Each later one learns to reject the mistakes of those before it."""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from er2net.data.portraits import Library
from er2net.export import export_onnx
from er2net.locator.inspector import Inspector
from er2net.locator.looks import CHECK, DETAIL, file_name
from er2net.locator.mining import hardest, mine
from er2net.locator.pool import Pool, build_pool
from er2net.locator.scout import Scout
from er2net.locator.settings import LocatorTraining
from er2net.locator.tasks import CHECK_DRILL, DETAIL_DRILL, InspectorTask, ScoutTask
from er2net.training.checkpoint import Checkpoint
from er2net.training.loop import Logger, fit
from er2net.training.schedule import Schedule

#: The validation pool's size, as a share of the training pool's.
VALIDATION_SHARE = 0.06


def train_locator(library: Library, settings: LocatorTraining, out: Path, checkpoints: Path, log: Logger) -> None:
    """Write the three ONNX files to `out`. A killed run resumes from `checkpoints`; a finished one removes them."""
    rng, threads = np.random.default_rng(settings.seed), torch.get_num_threads()
    print(f"Rendering {settings.faces} heads", flush=True)
    train = build_pool(library, "train", settings.faces, settings.clutter, rng)
    val = build_pool(library, "val", 8 + int(settings.faces * VALIDATION_SHARE), 8, rng)
    run = _Run(out, checkpoints, log, _digest(train) + repr(settings.mining_rounds))

    run.train("scout", settings.scout, lambda: ScoutTask(train, val))
    decoys = mine(train, Scout(out, threads), settings.mining_rounds, rng)
    print(f"The scout made {len(decoys)} mistakes to learn from", flush=True)
    run.train(CHECK.name, settings.check, lambda: InspectorTask(train, val, CHECK, CHECK_DRILL, decoys))
    hard = hardest(decoys, Inspector(out, CHECK, threads))
    run.train(DETAIL.name, settings.detail, lambda: InspectorTask(train, val, DETAIL, DETAIL_DRILL, hard))
    shutil.rmtree(checkpoints, ignore_errors=True)


@dataclass
class _Run:
    out: Path
    checkpoints: Path
    log: Logger
    #: All that the networks so far depend on. It names their checkpoints, so other settings or data start afresh.
    lineage: str

    def train(self, name: str, schedule: Schedule, make_task: Callable[[], ScoutTask | InspectorTask]) -> None:
        print(f"Training the {name} network", flush=True)
        self.lineage = hashlib.sha256(f"{self.lineage}{schedule}".encode()).hexdigest()
        torch.manual_seed(schedule.seed)
        task = make_task()
        checkpoint = Checkpoint(self.checkpoints / f"{name}-{self.lineage[:16]}.pt", self.lineage)
        fit(task, schedule, checkpoint, lambda row, step: self.log({f"{name}_{k}": v for k, v in row.items()}, step))
        example = task.batch(np.random.default_rng(0), 0, 2)["pictures"]
        export_onnx(task.network, example, self.out / file_name(name), task.outputs, {}, task.dynamic_axes)


def _digest(pool: Pool) -> str:
    digest = hashlib.sha256()
    for picture in (*(sprite.picture for sprite in pool.sprites), *pool.photos, *pool.clutter):
        digest.update(picture.levels[0].tobytes())
    return digest.hexdigest()
