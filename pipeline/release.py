"""Opt-in: the open profile's weights -> the package. It is outside the DVC graph, so it never forces a training run."""

import logging
import shutil
from pathlib import Path
from typing import Any

from er2net.correction import Corrector
from er2net.errors import Er2netError
from er2net.files import atomic
from er2net.locator import Locator
from er2net.locator.looks import FILES
from er2net.runtime import SHIPPED
from pipeline.graph import locked_hashes
from pipeline.stage import Stage

MAX_BYTES = 20_000_000


def run(stage: Stage) -> None:
    if stage.profile != "open":
        raise Er2netError(
            "Only the open profile is released: shipped weights learn from openly licensed pictures alone"
        )
    files = [stage.work / "export" / "er2net.onnx", stage.work / "train" / "er2net.safetensors"]
    if stage.params.train_locator.training:
        files += [stage.work / "train_locator" / name for name in FILES]
    check_exported(stage, files, ["train"])
    Corrector.load(files[0])
    if stage.params.train_locator.training:
        Locator.load(stage.work / "train_locator")
    ship(stage, files, SHIPPED, MAX_BYTES)


def check_exported(stage: Stage[Any], files: list[Path], trainings: list[str]) -> None:
    remedy = f"`make repro PROFILE={stage.profile}` first"
    for path in files:
        if not path.is_file():
            raise Er2netError(f"{path} is missing. Run {remedy}.")
    for name in trainings:
        weights = (stage.work / name).as_posix()
        exported = locked_hashes(stage.profile, "deps").get("export", {}).get(weights)
        if exported != locked_hashes(stage.profile, "outs").get(name, {}).get(weights):
            raise Er2netError(f"{files[0]} was exported from earlier weights. Finish {remedy}.")


def ship(stage: Stage[Any], files: list[Path], folder: Path, most_bytes: int, in_wheel: str = "*") -> None:
    shipped = {path.name: path.stat().st_size for path in (*folder.glob("*"), *files) if path.match(in_wheel)}
    if (size := sum(shipped.values())) > most_bytes:
        raise Er2netError(
            f"The package's weights would take {size / 1e6:.1f} MB, and the limit is {most_bytes / 1e6:g}"
        )
    for path in files:
        with atomic(folder / path.name) as temporary:
            shutil.copyfile(path, temporary)
        logging.getLogger(__name__).info("Released %s", path)
    stage.log.metrics({"shipped_bytes": size})
