"""One run of a row, as the phases that the training loop takes in turn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import torch

from er2net.data.pack import Pack
from er2net.data.portraits import Library
from er2net.data.samples import MaskedEyes, StoredPairs, portrait_faces, training_source, validation_samples
from er2net.network.model import ER2Net
from er2net.render.pair import RenderSettings
from er2net.rivals.base import Rival, build_rival
from er2net.rivals.settings import RivalSettings
from er2net.study.models import build_own
from er2net.study.settings import OwnTraining, SharedTraining
from er2net.study.tasks import Data, RivalTask, VariantTask
from er2net.study.variants import Variant
from er2net.training.loop import Task
from er2net.training.schedule import Schedule
from er2net.training.settings import TrainSettings
from er2net.training.tasks import EyeFlowTask, GrowingTask, InpaintTask


@dataclass(frozen=True)
class Run:
    network: ER2Net | Rival
    #: By name. The last one is the main training.
    phases: dict[str, tuple[Task, Schedule]]

    @property
    def task(self) -> GrowingTask:
        return cast(GrowingTask, self.phases["main"][0])


#: Starts a run afresh, from a share of its full length and a learning rate.
Starter = Callable[[float, float], Run]


def study_data(pack: Pack, library: Library, render: RenderSettings, training: SharedTraining) -> Data:
    stored, faces = StoredPairs.of_split(pack, "train"), portrait_faces(library, pack.view)
    source = training_source(pack, library, render, training.fresh_share)
    masked = MaskedEyes(faces, library.scenery("train"), render) if faces else None
    return Data(
        pack.view, source, len(stored.rows), validation_samples(pack, pack.view), training.start_scale, stored, masked
    )


def rival_starter(name: str, settings: RivalSettings, vgg: str, training: SharedTraining, data: Data) -> Starter:
    def start(share: float, rate: float) -> Run:
        schedule = _schedule(training, settings.length * share, rate, 0)
        torch.manual_seed(0)
        network = build_rival(name, settings, vgg)
        return Run(network, {"main": (RivalTask(network, data, schedule), schedule)})

    return start


def own_starter(variant: Variant, own: OwnTraining, training: SharedTraining, data: Data) -> Starter:
    def start(share: float, rate: float) -> Run:
        schedule = _schedule(training, own.length * share, rate, variant.seed)
        torch.manual_seed(variant.seed)
        flow = EyeFlowTask(data.stored, data.view, data.examples)
        network, phases = build_own(variant.network, data.view, variant.unet_width), dict[str, tuple[Task, Schedule]]()
        if variant.losses.eye:
            phases["eyeflow"] = flow, replace(schedule, length=schedule.length * own.eyeflow_share)
        if network.inpainting and data.masked:
            inpaint = InpaintTask(network, data.masked, data.examples)
            phases["inpaint"] = inpaint, replace(schedule, length=schedule.length * own.inpaint_share)
        settings = TrainSettings(schedule, variant.losses, None, training.fresh_share, training.start_scale)
        phases["main"] = VariantTask(network, flow.eyeflow, settings, data, variant.adversarial), schedule
        return Run(network, phases)

    return start


def _schedule(training: SharedTraining, length: float, rate: float, seed: int) -> Schedule:
    return Schedule(length, training.unit, training.batch_size, training.optimizer, rate, 0, "linear", 1, 1, seed)
