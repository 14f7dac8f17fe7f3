"""The deployment of the retraining flow, and the worker that runs it. They are the same on one host and on two."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from uuid import UUID

import httpx
from filelock import FileLock, Timeout
from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.deployments.runner import EntrypointType, RunnerDeployment
from prefect.exceptions import ObjectAlreadyExists, PrefectException
from prefect.schedules import Cron, Interval, Schedule
from prefect.workers.process import ProcessWorker

from er2net.errors import Er2netError
from flows import HOME
from flows.ledger import Ledger
from flows.processes import Family
from flows.recovery import recover
from flows.retrain import retrain
from pipeline.exclusive import Busy, exclusive
from pipeline.settings import RetrainSettings

_RESTART_SECONDS = 5


def schedule(profile: str, settings: RetrainSettings, folders: dict[str, Path], revive: Callable[[], None]) -> None:
    """Until Ctrl-C, which also pauses the deployment."""
    try:
        lock = FileLock(HOME / f"schedule-{profile}.lock").acquire(timeout=0)
    except Timeout:
        raise Er2netError(f"The {profile} profile is already scheduled from this folder") from None
    with lock:
        deployment = _deploy(profile, settings, folders)
        when = (
            f"at '{settings.cron}' ({settings.timezone})"
            if settings.cron
            else f"every {settings.interval_minutes:g} min"
        )
        print(f"Watching {folders['captures']} {when}. Ctrl-C stops.")
        print(f"Prefect: {os.environ['PREFECT_API_URL'].removesuffix('/api')}", flush=True)
        try:
            if settings.work_pool:
                print(f"Ticks wait for a worker of the pool {settings.work_pool}: run `make worker` there.", flush=True)
                _keep(revive)
            else:
                work(profile, settings, revive)
        finally:
            with suppress(PrefectException, httpx.HTTPError), get_client(sync_client=True) as client:
                client.pause_deployment(deployment)


def work(profile: str, settings: RetrainSettings, revive: Callable[[], None]) -> None:
    """Run the pool's ticks in this folder until Ctrl-C."""
    family = Family("worker", profile)
    # The second slot lets a tick see that training is under way and end, instead of queueing behind it.
    command = [
        "-m",
        "prefect",
        "worker",
        "start",
        "--pool",
        _pool(profile, settings),
        "--type",
        "process",
        "--limit",
        "2",
    ]
    environment = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])}
    family.stop()  # One whose owner was killed.
    try:
        worker = family.start(*command, env=environment)

        def revive_both() -> None:
            nonlocal worker
            revive()
            if worker.poll() is not None:
                print("The Prefect worker stopped. Starting it again.", flush=True)
                worker = family.start(*command, env=environment)

        _keep(revive_both)
    finally:
        family.stop()
        with suppress(Busy, PrefectException, httpx.HTTPError), exclusive(profile):
            (ledger := Ledger.load(profile)).note_stop()  # A worker that stops gives its flow no time to.
            recover(profile, ledger)


def _timetable(settings: RetrainSettings) -> Schedule:
    if settings.cron:
        return Cron(settings.cron, timezone=settings.timezone)
    return Interval(timedelta(minutes=settings.interval_minutes or 0))


def _keep(revive: Callable[[], None]) -> None:
    while True:
        time.sleep(_RESTART_SECONDS)
        try:
            revive()
        except (Er2netError, OSError) as error:  # A full disk, say. It may pass.
            print(f"error: {error}", file=sys.stderr, flush=True)


def _pool(profile: str, settings: RetrainSettings) -> str:
    return settings.work_pool or f"er2net-{profile}"


def _deploy(profile: str, settings: RetrainSettings, folders: dict[str, Path]) -> UUID:
    pool, template = _pool(profile, settings), ProcessWorker.get_default_base_job_template()
    try:
        deployment = RunnerDeployment.from_flow(
            retrain,
            name=profile,
            schedule=_timetable(settings),
            paused=False,
            parameters={"profile": profile, "folders": {kind: str(path.absolute()) for kind, path in folders.items()}},
            work_pool_name=pool,
            # Both are relative to the worker, whose project folder may be another.
            job_variables={"working_dir": ".", "command": "python -m prefect.engine"},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
    except ValueError as error:
        raise Er2netError(f"params.yaml: retrain.cron or retrain.timezone: {error}") from error
    with get_client(sync_client=True) as client:
        with suppress(ObjectAlreadyExists):
            client.create_work_pool(WorkPoolCreate(name=pool, type="process", base_job_template=template))
        identifier: UUID = deployment.apply()  # type: ignore[assignment]
        client.resume_deployment(identifier)
    return identifier
