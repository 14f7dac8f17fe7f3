"""Time the whole demo graph, and a repro with nothing to do, in a temporary copy of the project."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

from pipeline.source import PROJECT_FILES

ROOT = Path(__file__).parents[1]
GRAPH_SECONDS, NO_OP_SECONDS = 600, 5
#: Takes the environment as it is, and does not install into it.
MAKE = ["make", "--silent", "--old-file=.venv/.installed"]


def copy_project(folder: Path) -> None:
    """What a fresh checkout needs to run the graph, sharing this Python environment."""
    for name in ("er2net", "pipeline", "flows", "sources"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / ".dvc").mkdir()
    for name in (*PROJECT_FILES, ".gitignore", ".dvc/.gitignore"):
        shutil.copy(ROOT / name, folder / name)
    (folder / ".venv").symlink_to(sys.prefix)


def own_environment() -> dict[str, str]:
    """Without what would send a copy's runs to the caller's MLflow, git repository, profile or folders."""
    foreign: tuple[str, ...]
    foreign = ("MLFLOW_", "GIT_", "MAKE", "PROFILE", "PORTRAITS", "ENVIRONMENTS", "BACKGROUNDS", "CAPTURES", "ARGS")
    foreign += ("STUDY", "PREFECT_", "ER2NET_")
    return {name: value for name, value in os.environ.items() if not name.startswith(foreign)}


def _repro(folder: Path) -> float:
    start = time.perf_counter()
    subprocess.run([*MAKE, "repro"], cwd=folder, env=own_environment(), stdout=sys.stderr, check=True)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        copy_project(folder := Path(name))
        if (ROOT / "dvc.lock").is_file():  # Other profiles' entries are part of the cost.
            shutil.copy(ROOT / "dvc.lock", folder)
        subprocess.run(["git", "init", "--quiet"], cwd=folder, env=own_environment(), check=True)
        whole, no_op = _repro(folder), sorted(_repro(folder) for _ in range(3))[1]
        gain = json.loads((folder / "work/demo/evaluate/metrics.json").read_text())["rendered_er2net_strip_gain"]
    rows = [
        [job, f"{seconds:.1f} s", f"at most {limit} s", f"{seconds / limit:.2f}"]
        for job, seconds, limit in (("demo graph", whole, GRAPH_SECONDS), ("no-op, median of 3", no_op, NO_OP_SECONDS))
    ]
    rows.append(["demo model against the untouched input, eye strip", f"{gain:+.2f} dB", "above 0 dB", ""])
    print(tabulate(rows, ["make repro", "measured", "target", "ratio to target"], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
