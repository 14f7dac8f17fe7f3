"""One row's model or folder, and the held-out pairs -> its scores and eye strips."""

from pathlib import Path
from zipfile import ZipFile, ZipInfo

import cv2
import pandas as pd

from er2net.correction import Corrector
from er2net.data.pack import Pack
from er2net.data.tables import save_frame, write_table
from er2net.network.model import ER2Net
from er2net.runtime import SHIPPED
from er2net.scoring.pairs import Method, as_cleaned, evenly, held_out, scored, untouched
from er2net.scoring.settings import EvaluateSettings
from er2net.study.files import PAIRS, STRIPS
from er2net.study.methods import one_pass
from er2net.study.models import load_model
from er2net.study.outputs import from_folder
from er2net.study.rows import SHIPPED_ROWS, SWITCHED_ROWS
from pipeline.stage import Stage


def run(stage: Stage) -> None:
    params, scoring, name = stage.params, stage.params.study.scoring, stage.name.removeprefix("score_")
    pack, lines = Pack(stage.work / "color_correct"), []
    rows = evenly(held_out(pack, scoring.split), scoring.pairs)
    settings = EvaluateSettings(scoring.split, params.evaluate.vgg, scoring.lpips_pairs)
    lpips, methods = "strip_lpips" if scoring.lpips_on == "strip" else "lpips", {name: _method(stage, name, pack, rows)}
    with ZipFile(stage.out / STRIPS, "w") as strips:
        for line, case in scored(pack, rows, methods, settings, params.train.losses, [lpips]):
            lines.append(line | {"lpips": line[lpips]})
            encoded = cv2.imencode(".jpg", cv2.cvtColor(case.strip(case.result), cv2.COLOR_RGB2BGR))[1]
            strips.writestr(ZipInfo(f"{line['row']}.jpg"), encoded.tobytes())
    save_frame(pairs := pd.DataFrame(lines).drop(columns="strip_lpips"), stage.out / PAIRS)
    write_table(pairs, stage.out / "pairs.csv")
    means = pairs[pairs.glare_area > 0].groupby("origin")[["psnr", "ssim", "lpips", "strip_psnr"]].mean()
    stage.log.metrics({"_".join(key): value for key, value in means.stack().dropna().items()})


def _method(stage: Stage, name: str, pack: Pack, rows: list[int]) -> Method:
    if name == "input":
        return untouched(pack)
    if folder := stage.params.study.outputs.get(name):
        return from_folder(Path(folder), pack, rows)
    if name == "memory_updated":
        return one_pass(load_model(stage.work / "fit_full"), pack.view, remember=True)
    if name == "shipped_clean":
        return as_cleaned(pack, Corrector.load())
    if name not in (*SHIPPED_ROWS, *SWITCHED_ROWS):
        return one_pass(load_model(stage.work / f"fit_{name}"), pack.view)
    network = ER2Net.load(SHIPPED / "er2net.safetensors")
    if name == "shipped_no_inpainting":
        network.inpainting = network.fusion = None
    if name == "shipped_no_memory" and network.inpainting and network.inpainting.memory:
        network.inpainting.memory.items.zero_()
    return one_pass(network, pack.view, remember=name == "shipped_memory_updated")
