"""What happens without a fault: retraining, promotion, refusal and rollback. The tests run these too."""

from drill import sitters
from drill.kit import Report, wait_for
from drill.studio import Studio
from pipeline.params import read_yaml

_ENDINGS = ("Promoted", "Refused", "Undecided", "NothingUsable", "BadCaptures", "Failed", "GaveUp", "Crashed")


def unattended(report: Report, studio: Studio) -> None:
    """Needs the schedule and the model server. Nothing is touched but the folder."""
    before = studio.served_by("shipped")
    wait_for("an idle tick", lambda: studio.flow_runs("Idle"), 300, every=2)
    report.check("a tick on an empty folder starts nothing", not studio.project.root.joinpath("dvc.lock").exists())
    staging = studio.captures.with_name("data")
    sitters.drop(staging, "train", range(100, 124), shots=1)
    sitters.drop(staging, "val", range(12, 18))
    sitters.drop(staging, "test", range(10, 12))
    staging.replace(studio.captures)

    run = wait_for("the retraining", lambda: studio.flow_runs(*_ENDINGS), every=3)[0]
    status = studio.project.make("status")
    report.check("new captures lead to a promotion", run["state_name"] == "Promoted", status)
    version = studio.champion()
    report.check("its reasons are on the version", version.tags["decision.reasons"].count("passed") == 5, version.tags)
    report.check("make status shows it", "version 1 promoted" in status and "0 new pairs" in status, status)
    after = studio.served_by(version.version)
    report.check("the served result changes with it", after != before)
    report.check("er2net clean gives the same bytes from @champion", studio.cleaned() == after)

    of_run = {"flow_runs": {"id": {"any_": [run["id"]]}}}
    tasks = {task["name"] for task in studio.api("task_runs/filter", of_run)}
    stages = {name.partition("@")[0] for name in read_yaml(studio.project.root / "dvc.lock")["stages"]}
    report.check("Prefect shows each stage and the promotion", tasks == {*stages, "promotion"}, tasks)
    summary = next(each["data"] for each in studio.api("artifacts/filter", of_run) if each["key"])
    logged = studio.stage_runs("tags.stage != 'repro'")
    report.check("its summary links each MLflow run", logged and all(each.info.run_id in summary for each in logged))
    parents = studio.stage_runs("tags.stage = 'repro'")
    report.check("they have one finished parent", [each.info.status for each in parents] == ["FINISHED"], parents)


def refusals(report: Report, studio: Studio) -> None:
    """Needs the model server, and one promotion behind it."""
    champion, promoted = studio.champion().version, studio.served()[1]
    studio.plant("challenge")
    worse, broken = (version.tags for version in studio.versions()[-2:])
    reason = worse["decision.reasons"].splitlines()[0]
    report.check("a worse model is refused", worse["decision"] == "refused" and "PSNR changes by -" in reason, worse)
    report.check("a model that cannot load is refused", "does not load" in broken["decision.reasons"], broken)
    output = studio.project.make("promote", f"VERSION={studio.versions()[-1].version}", fails=True)
    report.check("it cannot be promoted by hand either", "is not usable" in output, output)
    report.check("the champion stays in service", studio.served() == (str(champion), promoted))

    studio.project.make("promote", f"VERSION={(number := studio.versions()[-2].version)}")
    report.check("a promotion by hand changes the served result", studio.served_by(number) != promoted)
    studio.project.make("rollback")
    report.check("rollback restores the earlier result exactly", studio.served_by(champion) == promoted)


def lineage(report: Report, studio: Studio) -> None:
    """Needs the model server, and version 1 as the champion."""
    project, first = studio.project, studio.served()[1]
    output = project.make("rollback")
    studio.served_by(studio.champion().version)
    report.check("the first champion rolls back to the shipped model", "shipped" in studio.champion().tags, output)
    project.make("promote", "VERSION=1")
    report.check("and it can be promoted again", studio.served_by(1) == first)
    commit = project.run("git", "rev-parse", "HEAD").strip()
    report.check("a version names its commit", studio.champion().tags["mlflow.source.git.commit"] == commit)

    project.set("captures", {"train.schedule.seed": 1})
    sitters.drop(studio.captures, "train", [18])
    (studio.captures / "train/gt" / sitters.name(100)).rename(moved := studio.captures / "moved")
    output = project.make("rebuild", "VERSION=1")
    moved.rename(studio.captures / "train/gt" / sitters.name(100))
    report.check("it is rebuilt bit for bit after settings and captures have changed", "bit for bit" in output, output)
