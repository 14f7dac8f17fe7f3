"""The exported model -> a version in MLflow's registry, aliased `challenger` once it has been loaded and run."""

import json
import logging
import os
import shutil
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path

import mlflow
import numpy as np
from mlflow.models import ModelSignature
from mlflow.types import Schema, TensorSpec

from er2net.correction import Corrector
from er2net.errors import Er2netError
from er2net.files import sha256
from pipeline.stage import Stage

ALIAS = "challenger"
_REQUIREMENTS = ("mlflow", "numpy", "onnxruntime", "opencv-python-headless", "pillow", "tqdm")


def run(stage: Stage) -> None:
    onnx, weights = stage.work / "export" / "er2net.onnx", stage.work / "train" / "er2net.safetensors"
    corrector = Corrector.load(onnx)
    example = np.random.default_rng(0).integers(0, 256, (1, *corrector.view.size[::-1], 3), np.uint8)
    uri = _log_model([onnx, weights], example)
    result = mlflow.pyfunc.load_model(uri).predict(example)
    if not np.allclose(result[0], corrector.predict(example[0]).clean, atol=1e-4):
        raise Er2netError(f"The stored model does not give the results of {onnx}, so it was not registered")

    client, name = mlflow.MlflowClient(), stage.params.register.name
    tags = {"profile": stage.profile, "sha256.onnx": sha256(onnx), "sha256.safetensors": sha256(weights)}
    if trained := mlflow.search_runs(
        filter_string=f"tags.`sha256.er2net` = '{sha256(weights)}'", search_all_experiments=True, output_format="list"
    ):
        tags["train_run"] = trained[0].info.run_id
    number = mlflow.register_model(uri, name, tags=tags).version
    client.set_registered_model_alias(name, ALIAS, number)
    stage.log.metrics(json.loads((stage.work / "evaluate" / "metrics.json").read_text()))
    (stage.out / "version.json").write_text(json.dumps({"name": name, "version": int(number)}) + "\n")
    logging.getLogger(__name__).info("models:/%s@%s is now version %s", name, ALIAS, number)


def _log_model(files: list[Path], example: np.ndarray) -> str:
    shape = (-1, *example.shape[1:])
    takes, gives = (Schema([TensorSpec(np.dtype(kind), shape)]) for kind in (np.uint8, np.float32))
    os.environ.update(MLFLOW_UV_AUTO_DETECT="false", MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false")
    warnings.filterwarnings("ignore", ".*An input example was not provided")  # `run` tries the stored model itself.
    with tempfile.TemporaryDirectory() as folder:
        # With its own copy of the library, a version keeps working when the project has moved on.
        library = shutil.copytree("er2net", f"{folder}/er2net", ignore=shutil.ignore_patterns("weights", "__pycache__"))
        return mlflow.pyfunc.log_model(
            name="er2net",
            python_model="pipeline/registered_model.py",
            artifacts={path.name: str(path) for path in files},
            code_paths=[library],
            signature=ModelSignature(takes, gives),
            pip_requirements=[f"{package}=={version(package)}" for package in _REQUIREMENTS],
        ).model_uri
