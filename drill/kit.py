"""What the drill's parts share: the tally, a small copy of the project, and waiting."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any, Self

import httpx
import psutil
from mlflow import MlflowClient
from ruamel.yaml import YAML

from bench.graph import MAKE, copy_project, own_environment
from pipeline.params import read_yaml

_BRANCH = {"widths": [8], "blocks": [0]}
#: Changes to a profile that make its network tiny and its runs short.
TINY: dict[str, Any] = {
    "view.width": 64,
    "view.height": 32,
    "network.widths": [8, 8],
    "network.blocks": [0, 1],
    "network.mirrored_levels": 1,
    "network.memory_items": 8,
    **{f"network.{name}": _BRANCH for name in ("detection", "elimination", "inpainting")},
    "portraits.drawn_faces": 4,
    "portraits.drawn_scenes": 3,
    "train_locator.training": None,
    **{f"{stage}.schedule.length": 2 for stage in ("pretrain_eyeflow", "pretrain_inpaint", "train")},
    "train.start_from": None,
    "evaluate.lpips_pairs": 0,
}


class Stuck(Exception):
    """The drill cannot go on."""


@dataclass
class Report:
    passed: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)

    def check(self, claim: str, holds: object, detail: object = "") -> None:
        (self.passed if holds else self.failed).append(claim)
        print(
            f"{time.strftime('%X')}  {'ok' if holds else 'FAILED':<7}{claim}",
            *[f"\n{detail}"] * (not holds),
            flush=True,
        )

    @contextmanager
    def part(self, name: str) -> Iterator[None]:
        """An error ends this part, and counts as a failure."""
        try:
            yield
        except Exception:
            self.check(f"{name} runs to its end", False, traceback.format_exc())


def wait_for[T](what: str, probe: Callable[[], T | None], seconds: float = 900, every: float = 0.5) -> T:
    """The probe's first true result."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise Stuck(f"waited {seconds:g} s for {what}")
        time.sleep(every)
    return result


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False, timeout=30).is_success
    except httpx.TransportError:
        return False


def kill_tree(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                each.kill()


@dataclass
class Project:
    """A copy of the project in a git repository of its own. Background commands write to `log`."""

    root: Path
    log: Path
    env: dict[str, str] = field(default_factory=dict)

    @classmethod
    def create(cls, root: Path, log: Path, profiles: dict[str, dict[str, Any]]) -> Self:
        copy_project(root)
        project = cls(root, log, {"OMP_NUM_THREADS": "1"})
        for profile, changes in profiles.items():
            project.set(profile, changes)
        project.run("git", "init")
        project.commit()
        return project

    def commit(self) -> None:
        self.run("git", "add", "--all")
        identity = ["-c", "user.name=drill", "-c", "user.email=drill@example.invalid", "-c", "commit.gpgsign=false"]
        self.run("git", *identity, "commit", "--allow-empty", "-m", "Drill")

    def set(self, profile: str, changes: dict[str, Any]) -> None:
        values = json.loads(json.dumps(read_yaml(self.root / "params.yaml")))  # Profiles no longer share sections.
        for path, value in changes.items():
            *parents, key = path.split(".")
            reduce(dict.__getitem__, parents, values[profile])[key] = value
        YAML(typ="safe").dump(values, self.root / "params.new")
        (self.root / "params.new").replace(self.root / "params.yaml")

    def run(self, *command: str | Path, fails: bool = False) -> str:
        """The command's output. It is an error if it does not end as `fails` says."""
        pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, timeout=900, check=False, **self._place(), **pipes)
        if bool(done.returncode) != fails:
            raise Stuck(f"{' '.join(map(str, command))} ended with {done.returncode}:\n{done.stdout}")
        return done.stdout

    def make(self, *arguments: str, fails: bool = False) -> str:
        return self.run(*MAKE, *arguments, fails=fails)

    def start(self, *command: str | Path) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as log:
            return subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, **self._place())

    @contextmanager
    def running(self, *command: str | Path) -> Iterator[subprocess.Popen[bytes]]:
        """In the background. Leaving the block is Ctrl-C."""
        process = self.start(*command)
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGINT)
            try:
                process.wait(120)
            except subprocess.TimeoutExpired:
                kill_tree(psutil.Process(process.pid))
                raise Stuck(f"{' '.join(map(str, command))} did not stop at Ctrl-C") from None

    def processes(self, *words: str) -> list[psutil.Process]:
        """Those that run in the project, with `words` in their command line."""
        found = [each for each in psutil.process_iter(["cwd", "cmdline"]) if each.info["cwd"] == str(self.root)]
        return [each for each in found if " ".join(words) in " ".join(each.info["cmdline"] or [])]

    @property
    def client(self) -> MlflowClient:
        uri = self.env.get("MLFLOW_TRACKING_URI", f"sqlite:///{self.root}/mlflow/mlflow.db")
        return MlflowClient(uri, uri)

    def _place(self) -> dict[str, Any]:
        return {"cwd": self.root, "env": own_environment() | self.env, "stdin": subprocess.DEVNULL}


@dataclass
class MlflowServer:
    """It holds the artifacts too, and the project's commands use it once it has started."""

    project: Project
    backend: str
    artifacts: str
    port: int = field(default_factory=free_port)

    def start(self) -> None:
        stores = ["--backend-store-uri", self.backend, "--artifacts-destination", self.artifacts]
        self.project.env["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
        options = ["--host", "127.0.0.1", "--port", str(self.port), "--workers", "1"]
        self._process = self.project.start(sys.executable, "-m", "mlflow", "server", *stores, *options)
        self.project.env["MLFLOW_TRACKING_URI"] = address = f"http://127.0.0.1:{self.port}"
        wait_for("the MLflow server", lambda: answers(f"{address}/health"), 300)

    def kill(self) -> None:
        if self._process.poll() is None:
            kill_tree(psutil.Process(self._process.pid))
        self._process.wait()
