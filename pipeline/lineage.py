"""What is stored with a model version so that it can be traced and rebuilt. It lies in the version's run."""

import shutil
import tempfile
from pathlib import Path

import pandas as pd
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion

from er2net.data.tables import load_frame, save_frame
from pipeline.erased import HASHES
from pipeline.source import archive_project

FOLDER = "lineage"
PROJECT, START = "project.zip", "start.safetensors"
#: The captures of this version's run, and those that it or any of its ancestors trained on.
CAPTURES, LEARNED = "captures.json", "learned.json"
_COLUMNS = ["person", *HASHES]


def store_lineage(
    client: MlflowClient,
    run: str,
    captures: pd.DataFrame,
    inputs: list[Path],
    start: Path | None,
    parent: ModelVersion | None,
) -> None:
    """`inputs` are further small files to keep, and `parent` is the version whose weights `start` holds."""
    learned = [captures.loc[captures.split == "train", _COLUMNS], read_pairs(client, parent, LEARNED)]
    write_pairs(client, run, CAPTURES, captures)
    write_pairs(client, run, LEARNED, pd.concat(learned).drop_duplicates())
    with tempfile.TemporaryDirectory() as name:
        archive_project(Path(name, PROJECT))
        for path in inputs:
            shutil.copy(path, name)
        if start:
            shutil.copyfile(start, Path(name, START))
        client.log_artifacts(run, name, FOLDER)


def read_pairs(client: MlflowClient, version: ModelVersion | None, name: str) -> pd.DataFrame:
    """Empty for the shipped model, which learned from no capture."""
    if not version or "shipped" in version.tags:
        return pd.DataFrame(columns=_COLUMNS)
    return read_run_pairs(client, str(version.run_id), name)


def read_run_pairs(client: MlflowClient, run: str, name: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        return load_frame(Path(client.download_artifacts(run, f"{FOLDER}/{name}", folder)))


def write_pairs(client: MlflowClient, run: str, name: str, pairs: pd.DataFrame) -> None:
    with tempfile.TemporaryDirectory() as folder:
        save_frame(pairs, Path(folder, name))
        client.log_artifact(run, str(Path(folder, name)), FOLDER)
