"""The real DVC and MLflow on a tiny network, in a copy of the project. The tests share one first repro."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from bench.graph import MAKE, ROOT
from drill import kit
from er2net.files import sha256
from pipeline.params import read_yaml

STAGES = list(read_yaml(ROOT / "dvc.yaml")["stages"])


class Project(kit.Project):
    def piped(self, *command):
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **self._place())

    def dvc(self, *arguments, **options):
        return self.run(".venv/bin/python", "-m", "dvc", *arguments, **options)

    def repro(self, *arguments):
        """The stages that ran."""
        return re.findall(r"Running stage '(\w+)@", self.run(*MAKE, "repro", *arguments))

    @contextmanager
    def restoring(self, name):
        before = (self.root / name).read_bytes()
        try:
            yield self.root / name
        finally:
            (self.root / name).write_bytes(before)

    def repros(self, profile="demo"):
        """Each parent run with its children by name, oldest first."""
        experiment = self.client.get_experiment_by_name(f"er2net-{profile}").experiment_id
        runs = self.client.search_runs([experiment], order_by=["start_time"])
        return [
            (
                run,
                {
                    each.info.run_name: each
                    for each in runs
                    if each.data.tags.get("mlflow.parentRunId") == run.info.run_id
                },
            )
            for run in runs
            if "mlflow.parentRunId" not in run.data.tags
        ]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repro")
    profiles = dict.fromkeys(("demo", "captures", "open"), kit.TINY)
    project = Project.create(folder / "my project", folder / "log", profiles)
    # No activated environment: stages have to find the project's Python themselves.
    path = [part for part in os.get_exec_path() if part != str(Path(sys.executable).parent)]
    project.env |= {"PATH": os.pathsep.join(path), "SHELL": "/bin/sh"}  # This shell passes no signal on.
    project.dvc("repro")
    return project


def test_a_bare_dvc_repro_logs_every_stage_under_one_parent(project):
    parent, children = project.repros()[0]
    assert sorted(children) == sorted(STAGES)
    commit = project.run("git", "rev-parse", "HEAD").strip()
    for run in (parent, *children.values()):
        assert (run.info.status, run.data.tags["mlflow.source.git.commit"]) == ("FINISHED", commit)
    train, lock = children["train"].data, read_yaml(project.root / "dvc.lock")["stages"]
    assert train.params["network.memory_items"] == "8"
    assert "loss" in train.metrics
    assert train.tags["data.work_demo_color_correct"] == lock["color_correct@demo"]["outs"][0]["md5"]
    assert "worst.jpg" in [file.path for file in project.client.list_artifacts(children["report"].info.run_id)]


def test_a_repro_leaves_only_its_lock_file_for_git(project):
    assert project.run("git", "status", "--porcelain").split() == ["??", "dvc.lock"]


def test_dvc_shows_metrics_and_plots(project):
    assert "rendered_er2net_strip_gain" in project.dvc("metrics", "show")
    plots = json.loads(project.dvc("plots", "show", "--json"))
    assert "errors" not in plots
    assert len(plots["data"]) == 2


def test_the_challenger_holds_the_trained_weights_and_outlives_a_move(project, tmp_path):
    version = project.client.get_model_version_by_alias("er2net-demo", "challenger")
    assert version.tags["train_run"] == project.repros()[0][1]["train"].info.run_id
    code = """
import mlflow, pandas, pipeline.probe, pipeline.store
pipeline.store.connect()
model = mlflow.pyfunc.load_model("models:/er2net-demo@challenger")
result = model.predict(pandas.DataFrame({"photo": [pipeline.probe.probe_photo().read_bytes()]}))
assert result.status[0] in ("cleaned", "no_glare")
mlflow.artifacts.download_artifacts("models:/er2net-demo@challenger", dst_path="work/download")
"""
    moved = Project(project.root.rename(tmp_path / "moved"), project.log)
    try:
        moved.run(sys.executable, "-c", code)
    finally:
        moved.root.rename(project.root)
        project.run(sys.executable, "-c", "import pipeline.store; pipeline.store.connect()")
    for made in ("export/er2net.onnx", "train/er2net.safetensors"):
        stored = next((project.root / "work/download").rglob(Path(made).name))
        assert sha256(stored) == sha256(project.root / "work/demo" / made)


def test_a_changed_module_touches_only_the_stages_that_import_it(project):
    with project.restoring("er2net/scoring/summary.py") as path:
        path.write_text(path.read_text() + "# changed\n")
        assert set(json.loads(project.dvc("status", "--json"))) == {"evaluate@demo", "report@demo", "page@demo"}


def test_a_changed_parameter_reruns_only_what_follows_from_it(project):
    project.set("demo", {"evaluate.split": "val"})
    assert sorted(project.repro()) == ["evaluate", "page", "register", "report"]
    assert sorted(project.repros()[-1][1]) == ["evaluate", "page", "register", "report"]
    assert int(project.client.get_model_version_by_alias("er2net-demo", "challenger").version) == 2


def test_captures_stay_untouched_and_disturb_no_other_profile(project, tmp_path):
    folder = shutil.copytree(project.root / "work/demo/synthesize", tmp_path / """it's "my" $HOME `pairs` #1; é""")

    def state():
        return {path: (path.lstat().st_mode, path.lstat().st_ctime_ns) for path in folder.rglob("*")}

    before, repros = state(), len(project.repros())
    arguments = ["PROFILE=captures", f"CAPTURES={folder}"]
    assert project.repro(*arguments, "ARGS=validate") == ["portraits", "synthesize", "validate"]
    assert project.repros("captures")[-1][1]["validate"].data.metrics["decoded"] > 0
    assert state() == before
    assert str(tmp_path.parent) not in (project.root / "dvc.lock").read_text()
    cached = {sha256(path) for path in (project.root / "work/captures/cache/dvc").rglob("*") if path.is_file()}
    assert cached and not cached & {sha256(path) for path in folder.rglob("*.jpg")}

    assert project.repro() == []
    assert len(project.repros()) == repros
    assert project.repro(*arguments, "ARGS=validate") == []
    next(folder.rglob("*.jpg")).unlink()
    assert project.repro(*arguments, "ARGS=--dry validate") == ["validate"]


def test_a_misspelt_key_stops_everything_with_one_line(project):
    with project.restoring("params.yaml"):
        project.set("demo", {"train.schedule.lerning_rate": 1})
        output = project.run(sys.executable, "-m", "pipeline.repro", "demo", fails=True)
    assert output == "error: params.yaml: demo.train.schedule.lerning_rate: unknown key; did you mean learning_rate?\n"


def test_release_copies_the_open_weights_and_fails_cleanly_without_them(project):
    output = project.run(*MAKE, "release", fails=True)
    assert "er2net.onnx is missing" in output and "Traceback" not in output
    parent, children = project.repros("open")[-1]
    assert (parent.info.status, children["release"].info.status) == ("FAILED", "FAILED")

    for stage in ("train", "export"):
        shutil.copytree(project.root / "work/demo" / stage, project.root / "work/open" / stage)
    project.run(*MAKE, "release")
    for made in ("export/er2net.onnx", "train/er2net.safetensors"):
        assert sha256(project.root / "er2net/weights" / Path(made).name) == sha256(project.root / "work/open" / made)


def test_a_repro_that_fails_between_stages_is_marked(project):
    with project.restoring("dvc.yaml") as graph:
        graph.write_text(graph.read_text().replace("exec pipeline/run register ${item}", "exit 1"))
        project.run(*MAKE, "repro", "ARGS=--force --single-item report register", fails=True)
    parent, children = project.repros()[-1]
    assert (parent.info.status, children["report"].info.status) == ("FAILED", "FINISHED")


def test_stopped_runs_are_marked_and_leave_no_process(project):
    def training():
        before = len(project.repros())
        process = project.piped(sys.executable, "-m", "pipeline.repro", "demo", "--single-item", "pretrain_eyeflow")
        while not any(run.data.params for _, children in project.repros()[before:] for run in children.values()):
            assert process.poll() is None, process.stdout.read()
            time.sleep(1)
        return process, psutil.Process(process.pid).children(recursive=True)

    project.set("demo", {"pretrain_eyeflow.schedule.length": 10**6})
    process, stages = training()
    try:
        second = project.run(sys.executable, "-m", "pipeline.repro", "demo", fails=True)
    finally:
        for each in stages:  # It has no chance to say so. The next stage to run does.
            each.kill()
        process.communicate(timeout=60)
    assert "Another repro of the demo profile is running" in second
    assert project.repros()[-1][0].info.status == "RUNNING"

    process, stages = training()
    process.send_signal(signal.SIGTERM)
    process.communicate(timeout=60)
    assert process.returncode and not any(each.is_running() for each in stages)
    for parent, children in project.repros()[-2:]:
        assert (parent.info.status, children["pretrain_eyeflow"].info.status) == ("KILLED", "KILLED")
