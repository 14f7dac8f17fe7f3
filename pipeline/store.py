"""Where MLflow keeps its runs and models."""

import logging
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow import MlflowClient

from er2net.model_address import DEFAULT_TRACKING_URI

DATABASE = Path(DEFAULT_TRACKING_URI.removeprefix("sqlite:///"))
FOLDER = DATABASE.parent
_PLACES = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def connect() -> MlflowClient:
    """Point MLflow at `MLFLOW_TRACKING_URI`, or else at the project's own SQLite file."""
    for name in ("mlflow", "alembic"):
        logging.getLogger(name).setLevel(logging.WARNING)
    if not _embedded():
        return MlflowClient()
    # The address is relative, since a URL cannot hold every folder name.
    mlflow.set_tracking_uri(DEFAULT_TRACKING_URI)
    with FileLock(FOLDER / "setup.lock"):
        client = MlflowClient()
        _follow_move()
    return client


def experiment_id(client: MlflowClient, name: str) -> str:
    if experiment := client.get_experiment_by_name(name):
        if experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
        return experiment.experiment_id
    return client.create_experiment(name, f"{_artifacts()}/{name}" if _embedded() else None)


def _embedded() -> bool:
    return os.environ.get("MLFLOW_TRACKING_URI", "") in ("", DEFAULT_TRACKING_URI)


def _artifacts() -> str:
    return (FOLDER / "artifacts").resolve().as_uri()


def _follow_move() -> None:
    """MLflow stores absolute paths, and has no call to change them. A moved project would lose its models."""
    record, here = FOLDER / "artifacts.txt", _artifacts()
    if record.is_file() and (before := record.read_text()) != here:
        with closing(sqlite3.connect(DATABASE)) as database, database:
            for table, column in _PLACES.items():
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": f"{before}/", "new": f"{here}/"},
                )
    record.write_text(here)
