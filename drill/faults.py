"""Kills, outages, a full disk and bad batches. Each needs the schedule with a worker, and triggers its own ticks."""

import errno
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import psutil

from drill import sitters
from drill.kit import MlflowServer, Report, Stuck, kill_tree, wait_for
from drill.studio import SETTINGS, Studio
from pipeline.params import read_yaml

_DECIDED = ("Promoted", "Refused")


def in_stage(studio: Studio, stage: str, run: str, condition: str = "") -> psutil.Process:
    """The stage's process, once it has opened its MLflow run."""

    def probe() -> psutil.Process | None:
        if not (found := studio.project.processes("-m pipeline", stage, "captures")):
            if state := studio.ended(run):
                raise Stuck(f"the tick ended before {stage}: {state['message']}\n{studio.project.make('status')}")
            time.sleep(0.7)
            return None
        return found[0] if studio.stage_runs(f"tags.pid = '{found[0].pid}' and status = 'RUNNING'{condition}") else None

    return wait_for(f"the stage {stage}", probe, every=0.02)


def in_training(studio: Studio, run: str) -> psutil.Process:
    return in_stage(studio, "train", run, " and metrics.loss > 0")


@contextmanager
def batch(report: Report, studio: Studio, after: str, people: range) -> Iterator[None]:
    """Add pairs, let the block trouble their run, and see that one more tick leaves all in order."""
    versions = len(studio.versions())
    sitters.drop(studio.captures, "train", people)
    time.sleep(SETTINGS["retrain.settle_seconds"])
    yield
    state = studio.tick()
    report.check(f"after {after}, the next tick finishes", state["type"] == "COMPLETED", state)
    new, consumed = studio.versions()[versions:], studio.ledger()["consumed"]
    report.check("  with one new version, which is judged", len(new) == 1 and "decision" in new[0].tags, new)
    pairs = len(list(studio.captures.glob("*/specular/*/*.jpg")))
    report.check("  and each capture consumed once", len(consumed) == len(set(consumed)) == pairs, consumed)
    report.check("  and the tick after it is idle", (state := studio.tick())["name"] == "Idle", state)
    report.check("  and no run is left running", not (left := studio.unfinished()), left)


def kills(report: Report, studio: Studio) -> None:
    """The victim is in turn the stage, DVC above it, the flow above that, and all three."""
    _back_to_shipped(studio)
    root, before = studio.project.root, studio.cleaned()
    stages = [name.partition("@")[0] for name in read_yaml(root / "dvc.lock")["stages"]]
    (root / "dvc.lock").unlink()  # So that every stage has work.
    shutil.rmtree(root / "work/captures/cache/dvc")
    with batch(report, studio, "a kill in each stage and two in promotion", range(20, 22)):
        for turn, stage in enumerate(stages):
            process = in_stage(studio, stage, run := studio.trigger())
            dvc, flow = process.parents()[:2]
            victim, whom = [(process, "it"), (dvc, "DVC"), (flow, "the flow"), (None, "all")][turn % 4]
            victim.kill() if victim else kill_tree(flow)
            state = studio.outcome(run)
            stands = state["type"] != "COMPLETED" and studio.cleaned() == before
            report.check(f"SIGKILL in {stage}, to {whom}: the tick fails and the champion loads", stands, state)

        versions, run = len(studio.versions()), studio.trigger()
        wait_for("the challenger", lambda: studio.ledger()["batch"]["version"], every=0.1)
        time.sleep(2)
        _kill_flow(studio)
        stands = studio.outcome(run)["type"] == "CRASHED" and studio.cleaned() == before
        report.check("SIGKILL while the challenger is examined: the champion loads", stands)
        run = studio.trigger()
        wait_for("the verdict", lambda: "decision.reasons" in studio.versions()[-1].tags, every=0.02)
        _kill_flow(studio)
        stands = (
            studio.outcome(run)["type"] == "CRASHED" and studio.cleaned() and len(studio.versions()) <= versions + 1
        )
        report.check("SIGKILL while the decision is stored: the champion loads", stands)
    report.check("  and the challenger is champion", studio.champion().version == studio.versions()[-1].version)


def _back_to_shipped(studio: Studio) -> None:
    """It is untrained, so the next challenger is sure to be the better one."""
    while "shipped" not in studio.champion().tags:
        studio.project.make("rollback")


def _kill_flow(studio: Studio) -> None:
    for process in studio.project.processes("prefect.engine"):
        kill_tree(process)


def outages(report: Report, studio: Studio, mlflow: MlflowServer) -> None:
    """One batch meets all three, each during training."""
    studio.project.set("captures", {"train.schedule.length": 700})
    with batch(report, studio, "an MLflow outage, a full disk and a Prefect restart", range(22, 24)):
        consumed = studio.ledger()["consumed"]
        in_training(studio, run := studio.trigger())
        mlflow.kill()
        report.check("an MLflow outage fails the tick", (state := studio.outcome(run))["type"] == "FAILED", state)
        state, attempts = studio.tick(), studio.ledger()["batch"]["attempts"]
        report.check("ticks during the outage use up no attempt", state["type"] == "FAILED" and attempts == 1, state)
        mlflow.start()

        training = in_training(studio, studio.trigger())
        flow = training.parents()[1]
        with _full_disk(studio):
            wait_for("the tick to meet the full disk", lambda: not flow.is_running())
        report.check("a full disk consumes nothing", studio.ledger()["consumed"] == consumed, studio.ledger())

        wait_for("Prefect", studio.is_deployed)
        training = in_training(studio, run := studio.trigger())
        training.suspend()
        kill_tree(server := studio.project.processes("flows.server:app")[0])
        wait_for("Prefect to be started again", lambda: not server.is_running() and studio.is_deployed(), 300)
        training.resume()
        state = studio.outcome(run)
        report.check("training outlives a Prefect restart", state["name"] in _DECIDED, state)


@contextmanager
def _full_disk(studio: Studio) -> Iterator[None]:
    """The project, MLflow's store and Prefect's database all lie on it."""
    disk = studio.project.root.parent
    if not os.path.ismount(disk):
        raise Stuck("a full disk needs a small file system of the drill's own, and so Linux's `unshare`")
    try:
        with (disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**20))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        yield
    finally:
        (disk / "filler").unlink()


def bad_batches(report: Report, studio: Studio) -> None:
    project, versions, champion = studio.project, len(studio.versions()), studio.champion().version
    sitters.drop(studio.captures, "train", range(24, 28))
    sitters.spoil(studio.captures, corrupt=24, swapped=25, strangers=26)
    project.set("captures", {"validate.max_rejected_share": 0.01})
    time.sleep(SETTINGS["retrain.settle_seconds"])
    state, status = studio.tick(), project.make("status")
    report.check(
        "a batch with too many bad pairs is refused", state["name"] == "BadCaptures" and "rejected" in status, status
    )
    report.check("and is reported only once", (state := studio.tick())["name"] == "Idle", state)

    settings = {"validate.max_rejected_share": 0.2, "retrain.settle_seconds": 8}
    project.set("captures", settings | {"train.start_from": None, "train.schedule.length": 2})  # It will be worse.
    time.sleep(8)
    sitters.drop(studio.captures, "train", [28], shots=1)
    slow = studio.captures / "train/specular" / sitters.name(28) / "0.jpg"
    whole, runs = slow.read_bytes(), [studio.trigger(), studio.trigger()]
    with slow.open("wb", buffering=0) as file:
        for sent in range(len(whole) - 1):
            file.write(whole[sent : sent + 1])
            if project.processes("-m pipeline train "):
                break
            time.sleep(0.5)
        output = project.make("repro", "PROFILE=captures", f"CAPTURES={studio.captures}", fails=True)
        file.write(whole[sent + 1 :])
    report.check("a manual repro is turned away meanwhile", "Another repro" in output, output)
    names = sorted(studio.outcome(run)["name"] for run in runs)
    report.check("of two triggers at once, one trains", names == ["Busy", "Refused"], names)
    tags = [version.tags["decision"] for version in studio.versions()[versions:]]
    report.check("its worse model is refused", tags == ["refused"] and studio.champion().version == champion, tags)
    rejects = pd.read_csv(project.root / "work/captures/color_correct/rejects.csv")
    expected = {f"train/specular/{sitters.name(number)}/0.jpg" for number in (24, 25, 26)}
    report.check("the corrupt and mislabelled pairs are rejected, and no other", set(rejects.file) == expected, rejects)
    report.check("the half-copied pair has waited", "1 new pairs" in (state := studio.tick())["message"], state)


def holds(report: Report, studio: Studio) -> None:
    project = studio.project
    sitters.drop(studio.captures, "train", range(50, 52))
    project.set("captures", {"train.start_from": "absent.safetensors", "retrain.attempts": 2})
    time.sleep(SETTINGS["retrain.settle_seconds"])
    names, status = [studio.tick()["name"] for _ in range(3)], project.make("status")
    report.check("a run that keeps failing is given up on", names == ["Failed", "GaveUp", "Idle"], names)
    report.check("make status has the cause", "no such weight file" in status and "on hold" in status, status)

    _back_to_shipped(studio)
    champion = studio.champion().version
    project.set("captures", {"train.start_from": "champion", "validate.person_from_subfolder": False})
    output, status = project.make("retrain", f"CAPTURES={studio.captures}"), project.make("status")
    stays = "Undecided" in output and studio.champion().version == champion
    report.check("make retrain tries again, and pairs without a person promote nothing", stays, output)
    page = (project.root / "reports/captures/summary.md").read_text()
    report.check("make status and the report say why", all("leak between splits" in text for text in (status, page)))
