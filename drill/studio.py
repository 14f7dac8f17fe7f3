"""A team's installation, seen from outside: its folder of captures, Prefect's API, the registry and the server."""

import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import httpx
from mlflow.entities.model_registry import ModelVersion

from bench.graph import MAKE
from drill import sitters
from drill.kit import TINY, Project, answers, free_port, wait_for
from er2net.files import write_rgb

MODEL, DEPLOYMENT = "er2net-captures", "er2net-retrain/captures"
SETTINGS: dict[str, Any] = TINY | {
    "train.start_from": "champion",
    "train.fresh_share": 0.0,
    "train.schedule.length": 250,
    "train.schedule.batch_size": 8,
    "train.schedule.learning_rate": 0.01,
    "pretrain_inpaint.schedule.length": 0,
    "retrain.interval_minutes": 0.5,
    "retrain.settle_seconds": 2,
    "retrain.enough_pairs": 4,
    "retrain.gates.min_people": 4,
    "retrain.gates.slice_pairs": 4,
    "retrain.gates.harmed_margin": 0.2,  # So small a network may take one person's green eyes for its glare.
}
_UNFINISHED = {"state": {"type": {"any_": ["RUNNING", "PENDING", "CANCELLING"]}}}


@dataclass
class Studio:
    project: Project
    captures: Path
    photo: Path
    prefect_port: int = field(default_factory=free_port)
    model_port: int = field(default_factory=free_port)

    @classmethod
    def create(cls, folder: Path, log: Path) -> Self:
        """The captures lie inside the project, where git could most easily pick them up."""
        project = Project.create(folder / "my studio", log, {"captures": SETTINGS})
        project.env |= {"PREFECT_WORKER_QUERY_SECONDS": "2", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1"}
        studio = cls(project, project.root / "captures", folder / "customer.png")
        studio.plant("ship")
        project.commit()
        studio.captures.mkdir()
        write_rgb(studio.photo, sitters.photos(900)[0])
        return studio

    def plant(self, what: str) -> None:
        self.project.run(sys.executable, "-c", Path(__file__).with_name("plant.py").read_text(), what)

    @contextmanager
    def scheduled(self) -> Iterator[None]:
        with self.project.running(*MAKE, "schedule", f"CAPTURES={self.captures}", f"PORT={self.prefect_port}"):
            wait_for("the deployment", self.is_deployed, 300)
            yield

    @contextmanager
    def serving(self) -> Iterator[None]:
        with self.project.running(*MAKE, "serve", f"PORT={self.model_port}"):
            wait_for("the model server", lambda: answers(f"http://127.0.0.1:{self.model_port}/health"), 300)
            yield

    @property
    def prefect(self) -> str:
        return f"http://127.0.0.1:{self.prefect_port}/api"

    def api(self, path: str, body: object = None) -> Any:
        """Prefect answers 503 while its SQLite file is locked. Its own client also asks again."""

        def ask() -> httpx.Response | None:
            method = "GET" if body is None else "POST"
            response = httpx.request(method, f"{self.prefect}/{path}", json=body, trust_env=False, timeout=60)
            return None if response.status_code == 503 else response

        return wait_for("Prefect's database", ask, 120).raise_for_status().json()

    def is_deployed(self) -> bool:
        path = f"deployments/name/{DEPLOYMENT}"
        return answers(f"{self.prefect}/{path}") and not self.api(path)["paused"]

    def trigger(self) -> str:
        deployment = self.api(f"deployments/name/{DEPLOYMENT}")["id"]
        return str(self.api(f"deployments/{deployment}/create_flow_run", {})["id"])

    def ended(self, run: str) -> dict[str, Any] | None:
        state = self.api(f"flow_runs/{run}")["state"] if answers(f"{self.prefect}/health") else None
        return state if state and state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") else None

    def outcome(self, run: str) -> dict[str, Any]:
        return wait_for("a tick to end", lambda: self.ended(run), every=2)

    def tick(self) -> dict[str, Any]:
        return self.outcome(self.trigger())

    def flow_runs(self, *names: str) -> list[dict[str, Any]]:
        return list(self.api("flow_runs/filter", {"flow_runs": {"state": {"name": {"any_": names}}}}))

    def unfinished(self) -> list[str]:
        """Whatever Prefect or MLflow still shows as running."""
        runs = self.api("flow_runs/filter", {"flow_runs": _UNFINISHED})
        runs += self.api("task_runs/filter", {"task_runs": _UNFINISHED})
        return [run["name"] for run in runs] + [run.info.run_name for run in self.stage_runs("status = 'RUNNING'")]

    def stage_runs(self, condition: str) -> list[Any]:
        experiment = (client := self.project.client).get_experiment_by_name(MODEL)
        return list(client.search_runs([experiment.experiment_id], condition)) if experiment else []

    def versions(self) -> list[ModelVersion]:
        found = self.project.client.search_model_versions(f"name = '{MODEL}'")
        return sorted(found, key=lambda version: int(version.version))

    def champion(self) -> ModelVersion:
        return self.project.client.get_model_version_by_alias(MODEL, "champion")

    def ledger(self) -> dict[str, Any]:
        return dict(json.loads((self.project.root / "records/captures/ledger.json").read_text()))

    def served(self) -> tuple[str, bytes]:
        """The version that answers, and what it makes of the photo."""
        address = f"http://127.0.0.1:{self.model_port}/clean"
        response = httpx.post(address, content=self.photo.read_bytes(), trust_env=False, timeout=60)
        return response.raise_for_status().headers["er2net-version"], response.content

    def served_by(self, version: object) -> bytes:
        wait_for(f"version {version} to be served", lambda: self.served()[0] == str(version), 120)
        return self.served()[1]

    def cleaned(self) -> bytes:
        """What the command line makes of the photo with the champion."""
        with tempfile.TemporaryDirectory() as folder:
            model = f"--model=models:/{MODEL}@champion"
            self.project.run(sys.executable, "-m", "er2net", "clean", self.photo, "-o", folder, model)
            return Path(folder, self.photo.name).read_bytes()
