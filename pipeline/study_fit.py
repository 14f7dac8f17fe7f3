"""Packed pairs and portraits -> one row's weights, at the better of its learning rates."""

import json
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from er2net.data.pack import Pack
from er2net.data.portraits import Library
from er2net.rivals.base import Rival
from er2net.study.files import FACTS
from er2net.study.models import save_own, save_rival
from er2net.study.runs import Run, Starter, own_starter, rival_starter, study_data
from er2net.study.tasks import Data
from er2net.study.variants import variant
from pipeline.stage import Stage
from pipeline.training import trained

if TYPE_CHECKING:
    from pipeline.params import Profile

#: The training curve is taken on one in this many of the validation samples.
_CURVE_EVERY = 8


class _Unlogged:
    def metrics(self, values: dict[str, float], step: int = 0) -> None: ...

    def artifact(self, path: Path) -> None: ...


def starter(params: "Profile", row: str, data: Data) -> Starter:
    study = params.study
    if row in study.rivals:
        return rival_starter(row, study.rivals[row], params.train.losses.vgg, study.training, data)
    own = study.own.get(row, study.full)
    return own_starter(variant(row, study, params.network, params.train.losses), own, study.training, data)


def run(stage: Stage) -> None:
    params, study, row = stage.params, stage.params.study, stage.name.removeprefix("fit_")
    pack, library = Pack(stage.work / "color_correct"), Library(stage.work / "portraits")
    data = study_data(pack, library, params.render, study.training)
    start, rates = starter(params, row, data), study.rates if row in (*study.rivals, *study.own) else study.full_rates
    if row in study.settled_rates:
        rates = replace(rates, learning_rates=[study.settled_rates[row]])
    settings = study.rivals.get(row) or variant(row, study, params.network, params.train.losses)
    resumed = any((stage.work / "checkpoints" / stage.name).rglob("*.pt"))

    def train(run: Run, folder: str) -> float:
        """Returns the gain on validation. Every phase's checkpoint stays until the row is finished."""
        for name, (task, schedule) in run.phases.items():
            shown = not folder and name == "main"
            phase = stage if shown else replace(stage, name=f"{stage.name}/{folder}{name}", log=_Unlogged())
            run.task.validation = data.validation[::_CURVE_EVERY] if shown else []
            given = (settings, study.training, [each for _, each in run.phases.values()], params.render, vgg)
            began = time.process_time()
            checkpoints.enter_context(trained(phase, task, schedule, given, [pack.folder, library.folder]))
            seconds[folder] = seconds.get(folder, 0) + time.process_time() - began
        run.task.validation = data.validation
        return run.task.validate().get("val_gain_db", 0)

    probes, seconds, vgg = dict[float, float](), dict[str, float](), params.train.losses.vgg
    with ExitStack() as checkpoints:
        for number, rate in enumerate(rates.learning_rates if len(rates.learning_rates) > 1 else []):
            probes[rate] = train(start(rates.probe_share, rate), f"probe-{number}-")
        rate = max(rates.learning_rates, key=lambda each: probes.get(each, 0))
        gain = train(final := start(1, rate), "")
        if isinstance(final.network, Rival):
            save_rival(stage.out, final.network, row, vgg)
        else:
            save_own(stage.out, final.network, getattr(settings, "unet_width", 0))
        facts = {"learning_rate": rate, "steps": final.task.schedule.steps(data.examples), "val_gain_db": gain}
        facts |= {f"probe_gain_db_at_{each:g}": value for each, value in probes.items()}
        facts |= {} if resumed else {"train_seconds": seconds[""]}
        (stage.out / FACTS).write_text(json.dumps(facts, indent=2) + "\n")
    stage.log.metrics({f"final_{name}": value for name, value in facts.items()})
