"""Time an idle tick's own work, at the size of ReyeR and at ten times that. Prefect's start is not counted."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

from bench.graph import ROOT

PAIRS, TARGET_SECONDS = 13_610, 2
#: In a new process, as a tick is, with the imports that Prefect does not already make.
_TICK = """
import time, pathlib, sys
from prefect import flow, get_client, runtime, states
start = time.perf_counter()
import flows.retrain
from flows.ledger import Ledger
from flows.tick import look
from pipeline.params import load_profile
inbox, idle = look(load_profile("captures"), ledger := Ledger.load("captures"), pathlib.Path("captures"))
assert idle and "mlflow" not in sys.modules
print(time.perf_counter() - start)
ledger.consumed = [entry.key for entry in (*inbox.ready, *inbox.arriving)]
ledger.save()
"""


def measure(pairs: int) -> list[str]:
    """A tick opens no picture, so the files are empty."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "params.yaml").write_text(
            (ROOT / "params.yaml").read_text().replace("settle_seconds: 60", "settle_seconds: 9999")
        )
        for number in range(pairs):
            for role in ("input", "target"):
                (folder := root / "captures" / role / f"person{number // 50}").mkdir(parents=True, exist_ok=True)
                (folder / f"{number}.jpg").touch()
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        ticks = [
            float(subprocess.check_output([sys.executable, "-c", _TICK], cwd=root, env=environment)) for _ in range(4)
        ]
        start = time.perf_counter()
        for folder_name, _, files in os.walk(root / "captures"):
            for file in files:
                os.stat(f"{folder_name}/{file}")  # noqa: PTH116
        walk, tick = time.perf_counter() - start, statistics.median(ticks[1:])
    allowed = TARGET_SECONDS * pairs / PAIRS
    return [f"{pairs:,}", f"{tick:.2f} s", f"{tick / walk:.1f}", f"at most {allowed:g} s", f"{tick / allowed:.2f}"]


def main() -> None:
    headers = ["idle tick, pairs", "median of 3", "ratio to listing the files", "target", "ratio to target"]
    print(tabulate([measure(PAIRS), measure(10 * PAIRS)], headers, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
