"""Training portraits in glasses, with masked eyes -> the encoder and the inpainting branch."""

from dataclasses import replace

import torch

from er2net.data.portraits import Library
from er2net.data.samples import MaskedEyes, portrait_faces
from er2net.network.model import ER2Net
from er2net.training.tasks import InpaintTask
from pipeline.stage import Stage
from pipeline.training import trained


def run(stage: Stage) -> None:
    params, settings, library = stage.params, stage.params.pretrain_inpaint, Library(stage.work / "portraits")
    faces = portrait_faces(library, params.view, settings.portraits)
    torch.manual_seed(settings.schedule.seed)
    network = ER2Net(params.network, params.view)
    schedule = settings.schedule if faces and network.inpainting else replace(settings.schedule, length=0)
    print(f"{len(faces)} of the {settings.portraits} portraits asked for, {len(faces.wearers)} in their own glasses")
    stage.log.metrics({"portraits": len(faces), "portraits_in_own_glasses": len(faces.wearers)})
    task = InpaintTask(network, MaskedEyes(faces, library.scenery("train"), params.render), len(faces))
    with trained(stage, task, schedule, (settings, params.network, params.view, params.render), [library.folder]):
        network.save(stage.out / "inpaint.safetensors")
