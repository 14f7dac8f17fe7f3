"""Scenes, and any real training pairs -> one row's weights."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from er2net.data.samples import Sample, Source, mixture
from er2net.network.model import ER2Net
from er2net.rivals.base import build_rival
from er2net.study.files import FACTS
from er2net.study.models import save_rival
from er2net.study.tasks import Data, RivalTask
from er2net.training.tasks import GrowingTask
from er2net.window.deploy import load_guided, save_guided
from er2net.window.library import read_synthesis
from er2net.window.models import GUIDED, SINGLE
from er2net.window.network import GuidedNet
from er2net.window.pairs import REAL, Pairs
from er2net.window.samples import RealPhotos, SinglePhotos, validation_samples
from er2net.window.settings import Training
from er2net.window.synthesis import Synthesis
from er2net.window.tasks import GuidedTask, SingleTask
from pipeline.params import WindowProfile
from pipeline.stage import Stage
from pipeline.training import trained
from pipeline.window.rows import ABLATIONS, OWN, WEIGHTS

#: The task, how it trains, the settings that define it, and what saves its network.
Plan = tuple[GrowingTask, Training, object, Callable[[], None]]


def run(stage: Stage[WindowProfile]) -> None:
    params, row = stage.params, stage.name.removeprefix("fit_")
    scenes = [read_synthesis(stage.work / "scenes", split, params.synthesis) for split in ("train", "val")]
    guided = row in (GUIDED, *ABLATIONS)
    task, training, settings, save = (_guided if guided else _single)(stage, row, *scenes)
    inputs = [stage.work / "scenes", *([stage.work / "pairs"] if stage.given("pairs") and not guided else [])]
    inputs += [Path(training.start_from)] if training.start_from else []
    resumed, began = any((stage.work / "checkpoints" / stage.name).glob("*.pt")), time.process_time()
    with trained(stage, task, task.schedule, (settings, training, params.synthesis), inputs):
        save()
        facts = {"steps": task.schedule.steps(task.examples)}
        facts |= {} if resumed else {"train_seconds": round(time.process_time() - began)}
        (stage.out / FACTS).write_text(json.dumps(facts, indent=2) + "\n")


def _guided(stage: Stage[WindowProfile], row: str, train: Synthesis, val: Synthesis) -> Plan:
    training = stage.params.guided.training if row == GUIDED else stage.params.ablation
    assert training
    settings, view = replace(stage.params.guided.network, **ABLATIONS.get(row, {})), training.view  # type: ignore[arg-type]
    torch.manual_seed(training.schedule.seed)
    network = load_guided(Path(training.start_from))[0] if training.start_from else GuidedNet(settings)
    task = GuidedTask(network, training.largest, training.schedule, training.start_scale, train, val)
    return task, training, settings, partial(save_guided, stage.out / WEIGHTS, network, view)


def _single(stage: Stage[WindowProfile], row: str, train: Synthesis, val: Synthesis) -> Plan:
    params, single, contest = stage.params, stage.params.single, stage.params.contest
    training = single.training if row == SINGLE or not contest else contest.training
    source, examples, validation = _photos(stage, training, train, val)
    torch.manual_seed(training.schedule.seed)
    if contest and row not in (SINGLE, OWN):
        rival = build_rival(row, contest.rivals[row], single.losses.vgg)
        data = Data(training.largest, source, examples, validation, training.start_scale, source, None)
        rival_task = RivalTask(rival, data, replace(training.schedule, length=rival.settings.length))
        rival_task.validation = validation
        save = partial(save_rival, stage.out, rival, row, single.losses.vgg)
        return rival_task, training, (rival.settings, params.pairs.real_share), save
    network = ER2Net(single.network, training.view)
    if training.start_from:
        network.load_state_dict(ER2Net.load(Path(training.start_from)).state_dict())
    task = SingleTask(network, single, training, source, examples, validation)
    given = single.network, single.losses, single.edges, single.presence, params.pairs.real_share
    return task, training, given, partial(network.save, stage.out / WEIGHTS)


def _photos(
    stage: Stage[WindowProfile], training: Training, train: Synthesis, val: Synthesis
) -> tuple[Source, int, list[Sample]]:
    """The samples, the size of an epoch, and the validation samples, which are real if there are any."""
    real = held_out = RealPhotos(stage.work / "pairs", [])
    if stage.given("pairs"):
        real, held_out = (replace(real, rows=Pairs(real.folder).rows(split, REAL)) for split in ("train", "val"))
    source = mixture(real, SinglePhotos(train), stage.params.pairs.real_share if real.rows else 0)
    return source, len(real.rows), validation_samples(held_out, val, training.largest)
