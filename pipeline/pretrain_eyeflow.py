"""Packed pairs -> eyeFlowNet."""

import torch

from er2net.data.pack import Pack
from er2net.data.samples import StoredPairs
from er2net.training.tasks import EyeFlowTask
from pipeline.stage import Stage
from pipeline.training import trained


def run(stage: Stage) -> None:
    settings, pack = stage.params.pretrain_eyeflow, Pack(stage.work / "color_correct")
    pairs = StoredPairs.of_split(pack, "train")
    torch.manual_seed(settings.schedule.seed)
    task = EyeFlowTask(pairs, pack.view, len(pairs.rows))
    with trained(stage, task, settings.schedule, settings, [pack.folder]):
        task.eyeflow.save(stage.out / "eyeflow.safetensors")
