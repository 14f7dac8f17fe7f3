"""Clearing up after a run that was killed or ran out of disk. The caller holds the profile's lock."""

import json
import shutil
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
from prefect import get_client
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter, TaskRunFilter
from prefect.runtime import flow_run
from prefect.states import Crashed, State

from er2net.errors import Er2netError
from er2net.files import atomic
from flows.ledger import Ledger
from flows.processes import Family
from pipeline.params import read_yaml

FLOW_NAME = "er2net-retrain"
_DVC_LOCK, _DVC_CLAIMS = Path("dvc.lock"), Path(".dvc/tmp/rwlock")
#: A tick that does not hold the lock ends within seconds.
_LONGEST_IDLE_TICK = timedelta(minutes=10)
_UNFINISHED = {"state": {"type": {"any_": ["RUNNING", "PENDING", "CANCELLING"]}}}


def recover(profile: str, ledger: Ledger) -> None:
    if ledger.unsettled:
        from pipeline.tracking import mark_unfinished

        Family("stage", profile).stop()
        _mend_dvc(profile)
        closed = mark_unfinished(profile, "FAILED")
    _crash_flow_runs(profile, ledger.unsettled)
    if ledger.unsettled and closed:
        ledger.unsettled = None
        ledger.save()


def dvc_is_running() -> bool:
    """Whether any DVC command, a bare `dvc repro` too, is making an output in this project."""
    try:
        writers, written = json.loads(_DVC_CLAIMS.read_bytes()).get("write", {}), _DVC_CLAIMS.stat().st_mtime
    except OSError, ValueError:
        return False
    for claim in writers.values():
        with suppress(psutil.Error):  # After a restart, the number may be another process's.
            if (process := psutil.Process(claim["pid"])).cmdline() and process.create_time() <= written:
                return True
    return False


def keep_dvc_lock(profile: str) -> Path:
    """DVC rewrites its lock file in place, so a kill or a full disk can cut it short. Returns a copy's path."""
    if _DVC_LOCK.is_file():
        with atomic(_copy(profile)) as temporary:
            shutil.copyfile(_DVC_LOCK, temporary)
    return _copy(profile)


def _copy(profile: str) -> Path:
    return Path("work", profile, "dvc.lock.before")


def _mend_dvc(profile: str) -> None:
    if not dvc_is_running():
        _DVC_CLAIMS.unlink(missing_ok=True)  # It too may be cut short.
    if _DVC_LOCK.is_file() and not _is_whole(_DVC_LOCK, _copy(profile)):
        _copy(profile).replace(_DVC_LOCK) if _copy(profile).is_file() else _DVC_LOCK.unlink()
    _copy(profile).unlink(missing_ok=True)


def _is_whole(path: Path, before: Path) -> bool:
    from dvc.schema import COMPILED_LOCKFILE_SCHEMA
    from voluptuous import Invalid

    try:
        stages = COMPILED_LOCKFILE_SCHEMA(read_yaml(path))["stages"]
    except Er2netError, Invalid, KeyError:
        return False
    complete = all("outs" in entry for entry in stages.values())
    return complete and (not before.is_file() or set(read_yaml(before)["stages"]) <= set(stages))


def _crash_flow_runs(profile: str, known: str | None) -> None:
    """Prefect shows a run as running for ever if its worker died with it."""
    state: State = Crashed(message="Its process is gone.")
    long_ago = datetime.now(UTC) - _LONGEST_IDLE_TICK
    with get_client(sync_client=True) as client:
        ours = FlowFilter.model_validate({"name": {"any_": [FLOW_NAME]}})
        for run in client.read_flow_runs(flow_filter=ours, flow_run_filter=FlowRunFilter.model_validate(_UNFINISHED)):
            stale = run.parameters.get("profile") == profile and run.state and run.state.timestamp < long_ago
            if str(run.id) != flow_run.id and (stale or str(run.id) == known):
                client.set_flow_run_state(run.id, state, force=True)
        if known and known != flow_run.id:
            tasks = TaskRunFilter.model_validate(_UNFINISHED | {"flow_run_id": {"any_": [known]}})
            for task in client.read_task_runs(task_run_filter=tasks):
                client.set_task_run_state(task.id, state, force=True)
