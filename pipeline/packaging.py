"""The exported model as an MLflow model."""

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
from er2net.model_address import model_file

_REQUIREMENTS = ("mlflow", "numpy", "onnxruntime", "opencv-python-headless", "pillow", "tqdm")


def check_model(uri: str) -> None:
    with model_file(uri) as path:
        corrector = Corrector.load(path)
    example = _example(corrector)
    if not np.allclose(
        mlflow.pyfunc.load_model(uri).predict(example)[0], corrector.predict(example[0]).clean, atol=1e-4
    ):
        raise Er2netError(f"{uri} does not give the results of its exported model")


def _example(corrector: Corrector) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, (1, *corrector.view.size[::-1], 3), np.uint8)


def log_model(onnx: Path, weights: Path) -> str:
    files, example = [onnx, weights], _example(Corrector.load(onnx))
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
