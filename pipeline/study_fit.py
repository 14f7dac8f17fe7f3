"""Packed pairs and portraits -> one row's weights, at the better of its learning rates."""

import json
import shutil
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from er2net.data.pack import Pack
from er2net.data.portraits import Library
from er2net.rivals.base import Rival
from er2net.study.files import FACTS
from er2net.study.models import save_own, save_rival
from er2net.study.runs import Starter, own_starter, rival_starter, study_data
from er2net.study.tasks import Data
from er2net.study.variants import variant
from pipeline.stage import Stage, Tracker
from pipeline.training import trained

if TYPE_CHECKING:
    from pipeline.params import Profile

#: The training curve is taken on one in this many of the validation samples.
_CURVE_EVERY = 8


@dataclass(frozen=True)
class _Prefixed:
    log: Tracker
    prefix: str

    def metrics(self, values: dict[str, float], step: int = 0) -> None:
        self.log.metrics({f"{self.prefix}_{name}": value for name, value in values.items()}, step)

    def artifact(self, path: Path) -> None:
        self.log.artifact(path)


def starter(params: Profile, row: str, data: Data) -> Starter:
    study = params.study
    if row in study.rivals:
        return rival_starter(row, study.rivals[row], params.train.losses.vgg, study.training, data)
    own = study.own.get(row, study.full)
    return own_starter(variant(row, study, params.network, params.train.losses), own, study.training, data)


def run(stage: Stage) -> None:
    params, study, row = stage.params, stage.params.study, stage.name.removeprefix("fit_")
    pack, library, vgg = Pack(stage.work / "color_correct"), Library(stage.work / "portraits"), params.train.losses.vgg
    data = study_data(pack, library, params.render, study.training)
    rates = study.learning_rates if row in (*study.rivals, *study.own) else [study.full_rate]
    rates = [study.settled_rates[row]] if row in study.settled_rates else rates
    settings = study.rivals.get(row) or variant(row, study, params.network, params.train.losses)
    resumed = any((stage.work / "checkpoints" / stage.name).rglob("*.pt"))
    runs, gains, seconds = {}, {}, {}
    with ExitStack() as checkpoints:  # Every phase's checkpoint stays until the row is finished.
        for rate in rates:
            runs[rate] = each = starter(params, row, data)(1, rate)
            each.task.validation, began = data.validation[::_CURVE_EVERY], time.process_time()
            given = (settings, study.training, [schedule for _, schedule in each.phases.values()], params.render, vgg)
            for name, (task, schedule) in each.phases.items():
                label = f"{name}_at_{rate:g}"
                phase = replace(stage, name=f"{stage.name}/{label}", log=_Prefixed(stage.log, label))
                checkpoints.enter_context(trained(phase, task, schedule, given, [pack.folder, library.folder]))
            seconds[rate], each.task.validation = time.process_time() - began, data.validation
            gains[rate] = each.task.validate().get("val_gain_db", 0)
        best = runs[rate := max(rates, key=gains.__getitem__)]
        shutil.copyfile(stage.out / f"main_at_{rate:g}" / "history.csv", stage.out / "history.csv")
        if isinstance(best.network, Rival):
            save_rival(stage.out, best.network, row, vgg)
        else:
            save_own(stage.out, best.network, getattr(settings, "unet_width", 0))
        facts = {"learning_rate": rate, "steps": best.task.schedule.steps(data.examples), "val_gain_db": gains[rate]}
        facts |= {f"val_gain_db_at_{each:g}": gain for each, gain in gains.items()}
        facts |= {} if resumed else {"train_seconds": seconds[rate]}
        (stage.out / FACTS).write_text(json.dumps(facts, indent=2) + "\n")
    stage.log.metrics({f"final_{name}": value for name, value in facts.items()})
