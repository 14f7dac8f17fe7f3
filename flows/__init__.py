"""Prefect decides when DVC runs and what is promoted. No stage is defined here."""

import os
from pathlib import Path

import pipeline  # noqa: F401  It turns the other libraries' telemetry off.

#: Prefect's database and settings belong to the project.
HOME = Path(".prefect")
os.environ.setdefault("PREFECT_HOME", str(HOME.resolve()))
os.environ.update(
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
    MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false",
)
# By default MLflow waits four minutes for a server that is down. The next tick tries again anyway.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "5")
