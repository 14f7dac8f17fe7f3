"""Past one machine, by settings alone: torchrun, MLflow on PostgreSQL and S3, and a second clone."""

import re
import sys
from pathlib import Path

import httpx
import sqlalchemy

from bench.graph import MAKE
from drill import ranks, services, sitters
from drill.kit import TINY, Project, Report, Stuck, answers, free_port, wait_for
from drill.services import BUCKET, Services
from er2net.files import sha256
from pipeline.probe import probe_photo

_DVC = (sys.executable, "-m", "dvc")


def run(report: Report, folder: Path) -> None:
    try:
        services.programs()
    except Stuck as error:
        return report.check("PostgreSQL and SeaweedFS are installed", False, error)
    folder.mkdir(parents=True, exist_ok=True)
    profiles = {"demo": TINY, "captures": TINY | {"pretrain_inpaint.schedule.length": 0}}
    project = Project.create(folder / "first", folder / "servers.log", profiles)
    project.env["CUDA_VISIBLE_DEVICES"] = ""
    with services.started(project, folder) as running:
        open_ports = ranks.reachable(project.processes())
        report.check("SeaweedFS and MLflow listen on loopback only", not open_ports, open_ports)
        project.run(*_DVC, "remote", "add", "--default", "store", f"s3://{BUCKET}/dvc")
        project.run(*_DVC, "remote", "modify", "store", "endpointurl", running.endpoint)
        project.commit()
        ranks.whole_graph(report, project)
        _stores(report, project, running)
        clone = _clones(report, project, running, folder)
        _champion(report, clone, running, folder)
        running.mlflow.start()
        ranks.other_layouts(report, project)
        ranks.stops(report, project)


def _stores(report: Report, project: Project, running: Services) -> None:
    with sqlalchemy.create_engine(running.database, poolclass=sqlalchemy.NullPool).connect() as database:
        names = database.scalars(sqlalchemy.text("SELECT name FROM model_versions")).all()
    report.check("the model version is a row in PostgreSQL", names == ["er2net-demo"], names)
    report.check("its files are in S3", any(key.endswith("/er2net.onnx") for key in running.objects("mlflow/")))
    report.check("nothing went to a local MLflow store", not list(project.root.glob("ml*")))


def _clones(report: Report, project: Project, running: Services, folder: Path) -> Project:
    for split, people in (("train", range(3)), ("val", [3]), ("test", [4])):
        sitters.drop(folder / "captures", split, people)
    captures = ["PROFILE=captures", f"CAPTURES={folder / 'captures'}"]
    project.make("repro", *captures)
    project.commit()
    project.run("git", "clone", ".", folder / "second")
    clone = Project(folder / "second", project.log, project.env)
    (clone.root / ".venv").symlink_to(sys.prefix)

    def check(claim: str, profile: str, output: str) -> None:
        files = [f"work/{profile}/train/er2net.safetensors", f"reports/{profile}/typical.jpg"]
        same = all(sha256(project.root / name) == sha256(clone.root / name) for name in files)
        report.check(claim, same and not ranks.stages_run(output), output)

    project.run(*_DVC, "push")
    pushed = {"".join(key.split("/")[-2:]) for key in running.objects("dvc/")}
    private = {file.parent.name + file.name for file in project.root.glob("work/captures/cache/dvc/files/md5/*/*")}
    private -= {file.parent.name + file.name for file in project.root.glob(".dvc/cache/files/md5/*/*")}
    report.check("a bare `dvc push` sends nothing made from captures", pushed and private and not pushed & private)
    clone.run(*_DVC, "pull")
    check("a second clone pulls the demo with bare dvc, and reruns nothing", "demo", clone.run(*_DVC, "repro"))

    project.make("dvc", "PROFILE=captures", "ARGS=push")
    clone.make("repro", *captures, "ARGS=--dry --allow-missing")
    clone.make("dvc", "PROFILE=captures", "ARGS=pull")
    check("it pulls the captures profile with make, and reruns nothing", "captures", clone.make("repro", *captures))
    return clone


def _champion(report: Report, clone: Project, running: Services, folder: Path) -> None:
    def cleaned(model: str) -> bytes:
        output = folder / re.sub(r"\W", "-", model)
        clone.run(sys.executable, "-m", "er2net", "clean", probe_photo(), "-o", output, "--model", model)
        return (output / probe_photo().name).read_bytes()

    def served() -> tuple[str, bytes]:
        answer = httpx.post(f"{address}/clean", content=probe_photo().read_bytes(), trust_env=False, timeout=60)
        return answer.raise_for_status().headers["er2net-version"], answer.content

    clone.client.set_registered_model_alias("er2net-captures", "champion", "1")
    wanted = cleaned("work/captures/export")
    report.check(
        "`er2net clean` loads the champion from the server", cleaned("models:/er2net-captures@champion") == wanted
    )
    address = f"http://127.0.0.1:{(port := free_port())}"
    with clone.running(*MAKE, "serve", "PROFILE=captures", f"PORT={port}"):
        wait_for("the model server", lambda: answers(f"{address}/health"), 300)
        report.check("`make serve` does too", served() == ("1", wanted))
        running.mlflow.kill()
        wait_for("the outage to show", lambda: httpx.get(f"{address}/health", trust_env=False).json()["problem"], 45)
        report.check("and it goes on serving when the MLflow server is killed", served() == ("1", wanted))
