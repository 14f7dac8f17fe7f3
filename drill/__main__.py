"""Run the drill, or some of its parts. It ends with one line of counts, and fails if any check does."""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import psutil

from bench.graph import MAKE
from drill import erasure, faults, routine, scale
from drill.kit import MlflowServer, Report, kill_tree
from drill.studio import Studio

#: All but `scale` follow on the first promotion, in one installation.
PARTS = ("refusals", "kills", "outages", "batches", "erasure", "holds", "interruption", "scale")
_OWN_DISK = ["unshare", "--user", "--map-root-user", "--mount"]
_YEARLY = {"retrain.interval_minutes": None, "retrain.cron": "0 0 29 2 *", "retrain.attempts": 30}


def operate(report: Report, folder: Path, parts: list[str]) -> None:
    studio = Studio.create(disk := folder / "disk", folder / "servers.log")
    project, mlflow = studio.project, MlflowServer(studio.project, f"sqlite:///{disk}/mlflow.db", f"{disk}/artifacts")
    mlflow.start()
    with studio.serving():
        with studio.scheduled():
            routine.unattended(report, studio)
        if "refusals" in parts:
            with report.part("refusals"):
                routine.refusals(report, studio)
                routine.lineage(report, studio)
    # From here on the drill triggers each tick, and a separate worker runs it, as a GPU host would.
    project.set("captures", _YEARLY | {"retrain.work_pool": "gpu"})
    with studio.scheduled(), project.running(*MAKE, "worker", f"PREFECT_API_URL={studio.prefect}"):
        steps = {
            "kills": lambda: faults.kills(report, studio),
            "outages": lambda: faults.outages(report, studio, mlflow),
            "batches": lambda: faults.bad_batches(report, studio),
            "erasure": lambda: erasure.erasure(report, studio),
            "holds": lambda: faults.holds(report, studio),
        }
        settings = (project.root / "params.yaml").read_bytes()
        for part in filter(parts.__contains__, steps):
            with report.part(part):
                steps[part]()
            (project.root / "params.yaml").write_bytes(settings)
    if "interruption" in parts:
        project.set("captures", {"retrain.work_pool": None, "train.schedule.length": 100000})
        erasure.interruption(report, studio)


def _run(report: Report, folder: Path, parts: list[str]) -> None:
    try:
        with report.part("the drill"):
            scale.run(report, folder / "scale") if parts == ["scale"] else operate(report, folder, parts)
    finally:
        for process in psutil.process_iter(["cwd"]):
            if Path(process.info["cwd"] or "/").is_relative_to(folder):
                kill_tree(process)


def _on_own_disk(report: Report, folder: Path, parts: list[str]) -> None:
    """A small file system can be filled without harm. It is mounted where only the drill sees it, and needs no root."""
    if not shutil.which(_OWN_DISK[0]) or subprocess.run([*_OWN_DISK, "true"], check=False).returncode:
        return _run(report, folder, parts)
    subprocess.run([*_OWN_DISK, sys.executable, "-m", "drill", *parts, f"--inside={folder}"], check=True)
    counts = json.loads((folder / "counts.json").read_text())
    report.passed += counts["passed"]
    report.failed += counts["failed"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m drill", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(PARTS)}; by default all")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    arguments, report = parser.parse_args(), Report()
    if unknown := set(parts := arguments.parts or list(PARTS)) - set(PARTS):
        parser.error(f"no part is named {min(unknown)}")
    # Started in the background, the drill would ignore Ctrl-C, and so would what it starts and has to interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "1"
    if folder := arguments.inside:
        (folder / "disk").mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=600m", "drill", folder / "disk"], check=True)
        _run(report, folder, parts)
        (folder / "counts.json").write_text(json.dumps(asdict(report)))
        return 0
    folder = Path(tempfile.mkdtemp(prefix="er2net-drill-")).resolve()
    if operating := [part for part in parts if part != "scale"]:
        _on_own_disk(report, folder, operating)
    if "scale" in parts:
        _run(report, folder, ["scale"])
    print(f"The servers' logs are in {folder}") if report.failed else shutil.rmtree(folder)
    print(f"drill: {len(report.passed)} passed, {len(report.failed)} failed")
    return int(bool(report.failed))


if __name__ == "__main__":
    sys.exit(main())
