"""DVC's stages as Prefect tasks."""

import os
import subprocess
import sys
from collections import deque
from dataclasses import dataclass

import mlflow
from mlflow.entities import Run
from prefect import task
from prefect.artifacts import create_link_artifact
from prefect.cache_policies import NO_CACHE

from er2net.errors import Er2netError, RefusedCaptures
from flows.processes import Family
from flows.recovery import keep_dvc_lock
from flows.tick import error_file
from pipeline.exclusive import OWNER
from pipeline.tracking import own_stage_run


@dataclass(frozen=True)
class Step:
    """`link` is its MLflow run, and is empty if the stage was up to date."""

    stage: str
    link: str


@task(task_run_name="{stage}", cache_policy=NO_CACHE)
def run_stage(profile: str, stage: str) -> Step:
    error = dvc(profile, "repro", "--single-item", f"{stage}@{profile}")
    if run := own_stage_run(profile, stage):
        create_link_artifact(_link(run), f"{stage} in MLflow")
    if not error:
        return Step(stage, _link(run) if run else "")
    tags = run.data.tags if run else {}
    error_file(profile).write_text(f"{stage}: {tags.get('error', error)}\n")
    if tags.get("error.type") == RefusedCaptures.__name__:
        raise RefusedCaptures(f"{stage} refused the captures")
    raise Er2netError(f"{stage} failed ({tags.get('error.type', 'it was killed, or DVC could not run it')})")


def dvc(profile: str, *command: str) -> str:
    """Run DVC on the profile, under this process's lock. Returns the end of its output if it failed."""
    family, tail = Family("stage", profile), deque[str](maxlen=8)
    environment = {OWNER: str(os.getpid()), "STUDY": "", "PYTHONUNBUFFERED": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    copy = keep_dvc_lock(profile)
    process = family.start("-m", "pipeline.repro", profile, "--dvc", *command, env=environment, **pipes)
    assert process.stdout
    try:
        for line in process.stdout:
            tail.append(line)
            print(line, end="", file=sys.stderr, flush=True)
        process.wait()
    finally:
        family.stop()
    if process.returncode:
        return "".join(tail).strip() or f"exit status {process.returncode}"
    copy.unlink(missing_ok=True)
    return ""


def _link(run: Run) -> str:
    """On the tracking server, or else on the one that `make ui` starts."""
    uri = mlflow.get_tracking_uri()
    server = uri.rstrip("/") if uri.startswith("http") else "http://127.0.0.1:5000"
    return f"{server}/#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}"
