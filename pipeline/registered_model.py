"""The code of a registered model version. MLflow stores this file with it."""

from pathlib import Path
from typing import Any

import numpy as np
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

from er2net.correction import Corrector


class ViewModel(PythonModel):
    """(N, H, W, 3) uint8 RGB at the size of the model's view -> the same without glare, as float32 in 0..1."""

    def load_context(self, context: PythonModelContext) -> None:
        self.corrector = Corrector.load(Path(context.artifacts["er2net.onnx"]))

    def predict(self, context: PythonModelContext, model_input: np.ndarray, params: Any = None) -> np.ndarray:
        return np.stack([self.corrector.predict(view).clean for view in model_input])


set_model(ViewModel())
