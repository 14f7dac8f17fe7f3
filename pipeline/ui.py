"""MLflow's web pages for this project's runs and models, on loopback."""

import argparse
import os
import sys

import mlflow

from pipeline.command import run_command
from pipeline.store import connect


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m pipeline.ui", description=__doc__)
    parser.add_argument("--port", type=int, default=5000)
    port = parser.parse_args().port
    if (uri := mlflow.get_tracking_uri()).startswith("http"):
        print(f"MLFLOW_TRACKING_URI names a server, which has its own pages: {uri}")
        return
    connect()
    options = ["--backend-store-uri", mlflow.get_tracking_uri(), "--host", "127.0.0.1", "--port", str(port)]
    # Job runners and extra workers would take gigabytes.
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *options, "--workers", "1"])


if __name__ == "__main__":
    run_command(main)
