"""Packed pairs, both pretrained parts and optionally earlier weights -> ER²Net."""

from er2net.data.pack import Pack
from er2net.data.portraits import Library
from er2net.data.samples import training_source, validation_samples
from er2net.network.eyeflow import EyeFlowNet
from er2net.network.model import ER2Net
from er2net.training.tasks import JointTask
from pipeline.given import start_weights
from pipeline.stage import Stage
from pipeline.training import trained


def run(stage: Stage) -> None:
    params, settings = stage.params, stage.params.train
    pack, library = Pack(stage.work / "color_correct"), Library(stage.work / "portraits")
    start = start_weights(stage.profile, params) or stage.work / "pretrain_inpaint" / "inpaint.safetensors"
    flow = stage.work / "pretrain_eyeflow" / "eyeflow.safetensors"
    network = ER2Net.load(start)
    source = training_source(pack, library, params.render, settings.fresh_share)
    examples, validation = int((pack.table.split == "train").sum()), validation_samples(pack, pack.view)
    task = JointTask(network, EyeFlowNet.load(flow), settings, source, examples, validation)
    inputs = [start, flow, pack.folder, library.folder]
    with trained(stage, task, settings.schedule, (settings, params.network, params.render), inputs):
        network.save(stage.out / "er2net.safetensors")
    stage.log.metrics({"parameters": sum(parameter.numel() for parameter in network.parameters())})
