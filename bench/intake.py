"""Time and memory of `validate` through `color_correct`, run by DVC on 1024x1024 JPEG pairs with listed points."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
from mlflow import MlflowClient
from PIL import Image
from ruamel.yaml import YAML

from bench.plant import DRIFT, MAX_SHAKE, QUALITY
from bench.rig import LIGHTS, Sitter, shoot
from er2net.data.tables import write_table
from er2net.demo.faces import draw_face
from er2net.eyes import POINT_COLUMNS
from er2net.files import write_rgb
from pipeline.params import PARAMS, read_yaml

STAGES = ("validate", "landmarks", "color_correct")
SIDE, SITTINGS = 1024, 24
START_UP_SECONDS, DECODES, MAX_BYTES = 30, 4, 2e9
_ROOT = Path(__file__).parents[1]


class Cost(NamedTuple):
    seconds: float
    #: Of DVC and its stage together.
    peak_bytes: int
    #: By the stage that decoded most.
    decoded: int


class Captures:
    """A growing folder. Its pairs repeat a few sittings, with a number stamped in a corner so that none is a copy."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.rows = folder, list[list[object]]()
        rng, self.sittings = np.random.default_rng(0), []
        for number in range(SITTINGS):
            sitter = Sitter.seat(rng, *draw_face(rng)[:2], SIDE)
            glare = shoot(rng, sitter.scene(sitter.glare(rng, LIGHTS[number % len(LIGHTS)])))
            clean = shoot(rng, sitter.scene(), rng.uniform(0, MAX_SHAKE), DRIFT)
            self.sittings.append((glare, clean, sitter.points.round(1)))

    def add(self, count: int) -> None:
        for number in range(len(self.rows), len(self.rows) + count):
            *shots, points = self.sittings[number % SITTINGS]
            stamp = np.repeat([96 + 32 * (number >> bit & 1) for bit in range(20)], 8)
            for role, shot in zip(("specular", "gt"), shots, strict=True):
                shot[:8, : len(stamp)] = stamp[:, None]
                write_rgb(self.folder / role / f"{number:05}.jpg", shot, QUALITY)
            self.rows.append([f"{number:05}.jpg", f"person-{number % 356}", *points.flat])
        write_table(pd.DataFrame(self.rows, columns=["file", "person", *POINT_COLUMNS]), self.folder / "captures.csv")

    def decoding_seconds(self) -> float:
        start = time.perf_counter()
        for path in self.folder.rglob("*.jpg"):
            with Image.open(path) as image:
                image.load()
        return time.perf_counter() - start


def make_project(folder: Path) -> None:
    """A copy of the project whose `captures` profile needs no weights, since nothing is trained."""
    for name in ("er2net", "pipeline"):
        shutil.copytree(_ROOT / name, folder / name)
    shutil.copy(_ROOT / "dvc.yaml", folder)
    params = read_yaml(_ROOT / PARAMS)
    profile = params["captures"]
    profile["train"]["start_from"] = None
    profile["train"]["losses"]["perception"] = profile["evaluate"]["lpips_pairs"] = 0
    YAML(typ="safe").dump(params, folder / PARAMS)
    (folder / ".dvc").mkdir()
    (folder / ".dvc" / "config").write_text((_ROOT / ".dvc" / "config").read_text() + "    no_scm = true\n")
    for name in ("synthesize", "train_locator"):
        (folder / "work" / "captures" / name).mkdir(parents=True)


def repro(project: Path, captures: Path) -> Cost:
    command = [sys.executable, "-m", "pipeline.repro", "captures", "--captures", str(captures), "--single-item"]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [*command, *(f"{project}/dvc.yaml:{stage}@captures" for stage in STAGES)],
        cwd=project,
        stdout=subprocess.DEVNULL,
    )
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        time.sleep(0.1)
    seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit("The repro failed")
    client = MlflowClient(f"sqlite:///{project}/mlflow/mlflow.db")
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    runs = client.search_runs(experiments, "tags.stage != 'repro'", max_results=len(STAGES))
    if rejected := runs[0].data.metrics["rejected"]:
        sys.exit(f"{rejected:.0f} sound pairs were rejected")
    return Cost(seconds, peak, int(max(run.data.metrics["decoded"] for run in runs)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1361, help="ReyeR has 13610, which take 10 GB of scratch space")
    pairs = parser.parse_args().pairs
    with tempfile.TemporaryDirectory() as scratch:
        project, captures = Path(scratch, "project"), Captures(Path(scratch, "captures"))
        make_project(project)
        captures.add(pairs)
        decoding = captures.decoding_seconds()
        first = repro(project, captures.folder)
        captures.add(added := max(1, round(pairs / 100)))
        second = repro(project, captures.folder)
    allowed = START_UP_SECONDS + DECODES * decoding
    target = f"{allowed:.1f} s: {START_UP_SECONDS} s and {DECODES} times the {decoding:.1f} s of one Pillow decode"
    peak = max(first.peak_bytes, second.peak_bytes)
    rows = [
        (f"{pairs:,} pairs", f"{first.seconds:.1f} s", target, first.seconds / allowed),
        ("peak memory", f"{peak / 1e9:.2f} GB", f"{MAX_BYTES / 1e9:g} GB", peak / MAX_BYTES),
        (f"{added} pairs added", f"{second.decoded} decoded, in {second.seconds:.1f} s", added, second.decoded / added),
    ]
    table = pd.DataFrame(rows, columns=["intake", "measured", "target, at most", "ratio to target"])
    print(table.to_markdown(index=False, floatfmt=".2f"))


if __name__ == "__main__":
    main()
