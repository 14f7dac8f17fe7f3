"""The code of a registered model version. MLflow stores this file with it."""

from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

from er2net.batch.job import Options, clean_bytes, load_remover
from er2net.errors import Er2netError
from er2net.model_address import MODEL_FILE


class PhotoModel(PythonModel):
    """A column `photo` of files' bytes -> the columns `photo`, as `er2net clean` would write it, and `status`."""

    def load_context(self, context: PythonModelContext) -> None:
        self.remover = load_remover(context.artifacts[MODEL_FILE])

    def predict(self, context: PythonModelContext, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        rows = []
        try:
            options = Options(**params or {})
            for number, data in enumerate(model_input["photo"], 1):
                cleaned, report = clean_bytes(self.remover, bytes(data), options, f"photo {number}")
                rows.append((cleaned, report["status"]))
        except Er2netError as error:  # MLflow's server passes on the message of no other kind.
            raise MlflowException.invalid_parameter_value(str(error)) from error
        return pd.DataFrame(rows, columns=["photo", "status"])


set_model(PhotoModel())
