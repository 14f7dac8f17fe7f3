"""Operate a profile. People call this through make: docs/operating.md."""

import argparse
import os
import signal
from pathlib import Path

from er2net.errors import Er2netError
from flows.server import DEFAULT_PORT, prefect_server
from flows.tick import retrain_settings
from pipeline.command import run_command
from pipeline.given import KINDS
from pipeline.params import Profile, load_profile
from pipeline.preflight import check_places

WITH_PREFECT = ("schedule", "worker", "retrain")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m flows", description=__doc__, allow_abbrev=False)
    parser.add_argument("profile")
    parser.add_argument("command", choices=[*WITH_PREFECT, "status", "promote", "rollback", "rebuild", "erase"])
    for option in (*KINDS, "version", "person"):
        parser.add_argument(f"--{option}", default="")
    parser.add_argument("--port", type=int, default=DEFAULT_PORT)
    parser.add_argument("--yes", action="store_true")
    arguments = parser.parse_args()
    params = load_profile(arguments.profile)
    folders = {kind: Path(text).expanduser().absolute() for kind in KINDS if (text := getattr(arguments, kind))}
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if stop != signal.SIGHUP or signal.getsignal(stop) != signal.SIG_IGN:  # nohup ignores it.
            signal.signal(stop, _stop_once)
    if arguments.command in WITH_PREFECT:
        return _with_prefect(arguments, params, folders)

    from mlflow.exceptions import MlflowException

    try:
        print(_with_registry(arguments, params, folders))
    except MlflowException as error:
        raise Er2netError(f"Cannot use the MLflow store: {error.message}") from error
    return 0


def _with_prefect(arguments: argparse.Namespace, params: Profile, folders: dict[str, Path]) -> int:
    profile, command = arguments.profile, arguments.command
    settings = retrain_settings(profile, params)
    if command == "worker" and not (settings.work_pool and os.environ.get("PREFECT_API_URL")):
        raise Er2netError(
            "A worker needs retrain.work_pool in params.yaml, and the server's address in PREFECT_API_URL"
        )
    if command == "retrain" or (command == "schedule" and not (settings.work_pool and "captures" in folders)):
        check_places(profile, params, folders)
    with prefect_server(arguments.port if command == "schedule" else 0) as revive:
        from flows.retrain import retrain
        from flows.schedule import schedule, work

        if command == "schedule":
            schedule(profile, settings, folders, revive)
        elif command == "worker":
            work(profile, settings, revive)
        state = retrain(profile, folders, now=True, return_state=True)
        print(f"{state.name}: {state.message}")
        return int(not state.is_completed() or state.name in ("Busy", "Idle"))


def _with_registry(arguments: argparse.Namespace, params: Profile, folders: dict[str, Path]) -> str:
    from flows.erase import erase
    from flows.promotion import promote, rollback
    from flows.rebuild import rebuild
    from flows.status import status

    profile, command = arguments.profile, arguments.command
    if command in ("promote", "rebuild") and not arguments.version.isdecimal():
        raise Er2netError(f"Give the version's number, as in: make {command} VERSION=3")
    commands = {
        "status": lambda: status(profile, params),
        "promote": lambda: promote(profile, params, int(arguments.version)),
        "rollback": lambda: rollback(profile, params),
        "rebuild": lambda: rebuild(profile, params, int(arguments.version), folders),
        "erase": lambda: erase(arguments.person, arguments.yes),
    }
    return commands[command]()


def _stop_once(*_: object) -> None:
    """A second Ctrl-C would cut the clearing up short, and leave processes behind."""
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt


if __name__ == "__main__":
    run_command(main)
