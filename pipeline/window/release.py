"""Opt-in: the window profile's models and weights -> the package."""

from pathlib import Path

from er2net.data.sources import read_list
from er2net.errors import Er2netError
from er2net.window.library import read_extras, read_index
from er2net.window.models import GUIDED, SHIPPED_WINDOW, SINGLE
from er2net.window.remover import WindowRemover
from er2net.window.rendered.picture import rendered_name
from pipeline.params import WindowProfile
from pipeline.release import check_exported, ship
from pipeline.stage import Stage
from pipeline.window.graph import SOURCE_LISTS

MAX_BYTES = 10_000_000


def run(stage: Stage[WindowProfile]) -> None:
    if stage.profile != "window":
        raise Er2netError("Only the window profile is released: shipped weights learn from openly licensed pictures")
    files = [stage.work / "export" / f"{name}.{kind}" for name in (SINGLE, GUIDED) for kind in ("onnx", "safetensors")]
    listed = {file for name in SOURCE_LISTS for file in read_list(Path("sources"), name).file}
    listed |= set(map(rendered_name, range(stage.params.scenes.rendered)))
    scenes = stage.work / "scenes"
    if unlisted := {*read_index(scenes).name, *(extra.name for extra in read_extras(scenes))} - listed:
        raise Er2netError(f"{min(unlisted)} is in no source list, so its licence and credit are unknown")
    check_exported(stage, files, [f"fit_{SINGLE}", f"fit_{GUIDED}"])
    WindowRemover.load(stage.work / "export")
    ship(stage, files, SHIPPED_WINDOW, MAX_BYTES, in_wheel="*.onnx")
