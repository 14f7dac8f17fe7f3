"""The scale drill's training under torchrun. Each step follows on the one before."""

import re
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from ipaddress import ip_address

import numpy as np
import psutil
import torch
from safetensors.numpy import load_file

from bench.graph import MAKE
from drill.kit import Project, Report, free_port, wait_for
from er2net.files import sha256

_TWO = "--nproc-per-node 2"
_WEIGHTS = "work/demo/train/er2net.safetensors"
#: Of the update's length. Where training is in bfloat16, each rank rounds its gradients to three digits.
_TOLERANCE = 0.3 if torch.cpu._is_avx512_bf16_supported() else 0.001


def stages_run(output: str) -> list[str]:
    return re.findall(r"Running stage '(\w+)@", output)


def reachable(processes: list[psutil.Process]) -> list[str]:
    """The addresses beyond loopback on which they listen."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [each.laddr for each in process.net_connections() if each.status == psutil.CONN_LISTEN]
    return [f"{ip}:{port}" for ip, port in found if not ip_address(ip.removeprefix("::ffff:")).is_loopback]


def _under(project: Project, options: str) -> Project:
    return replace(project, env=project.env | {"ER2NET_TORCHRUN": options})


def _runs(project: Project, condition: str = "") -> list:
    experiment = (client := project.client).get_experiment_by_name("er2net-demo")
    return list(client.search_runs([experiment.experiment_id], condition)) if experiment else []


def whole_graph(report: Report, project: Project) -> None:
    output = _under(project, _TWO).run(sys.executable, "-m", "dvc", "repro")
    report.check("the three training stages run on two ranks", output.count("Training on 2 ranks") == 3, output)
    logged = sorted(run.data.tags["stage"] for run in _runs(project, "status = 'FINISHED'"))
    report.check("each stage logs one run, under one parent", logged == sorted(["repro", *stages_run(output)]), logged)
    report.check("going back to one process reruns nothing", not stages_run(output := project.make("repro")), output)


def other_layouts(report: Report, project: Project) -> None:
    digest, together = sha256(project.root / _WEIGHTS), load_file(project.root / _WEIGHTS)
    hosts = f"--nnodes 2 --master-addr 127.0.0.1 --master-port {free_port()} --node-rank"
    local = replace(project, env=project.env | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"})
    with _under(local, f"{hosts} 1").running("pipeline/run", "join"):
        outputs = [
            _under(local, f"{hosts} 0").run("pipeline/run", name, "demo") for name in ("pretrain_inpaint", "train")
        ]
    same = all("Training on 2 ranks" in output for output in outputs) and sha256(project.root / _WEIGHTS) == digest
    report.check("a second torchrun node joins stage after stage, and the weights are the same bytes", same, outputs)

    project.run("pipeline/run", "train", "demo")
    alone, start = (
        load_file(project.root / name) for name in (_WEIGHTS, "work/demo/pretrain_inpaint/inpaint.safetensors")
    )
    for part, memory in (("weights", False), ("memory", True)):
        names = [name for name in start if ("memory" in name) == memory]
        gap, update = (np.sqrt(sum(np.square(alone[n] - other[n]).sum() for n in names)) for other in (together, start))
        claim = f"two ranks update the {part} as one process does (they differ by {gap / update:.1e} of the update)"
        report.check(claim, gap < _TOLERANCE * update)


def stops(report: Report, project: Project) -> None:
    project.set("demo", {"train.schedule.length": 2000})
    for claim, command, sign in (
        ("SIGTERM to `make repro`", [*MAKE, "repro"], signal.SIGTERM),
        ("SIGKILL to torchrun", ["pipeline/run", "train", "demo"], signal.SIGKILL),
    ):
        _stop(report, project, claim, command, sign)

    waiting = _under(project, f"--nnodes 2 --master-addr 127.0.0.1 --master-port {free_port()}")
    with waiting.running("pipeline/run", "train", "demo") as process:
        wait_for("host 0 to listen", psutil.Process(process.pid).net_connections, 120)
    report.check("Ctrl-C ends the wait for a host that never comes", process.returncode == 130, process.returncode)


def _stop(report: Report, project: Project, claim: str, command: list[str], sign: int) -> None:
    read, killed = project.log.stat().st_size, len(_runs(project, "status = 'KILLED' and tags.stage = 'train'"))
    with _under(project, _TWO).running(*command) as process:
        wait_for("training", lambda: b"/2000  loss" in project.log.read_bytes()[read:], 300)
        training = project.processes("pipeline.launch") + project.processes("pipeline.rank")
        exposed = reachable(training)
        process.send_signal(sign)
        process.wait(120)
        wait_for("the ranks to end", lambda: not project.processes("pipeline.rank"), 120)
    marked = len(_runs(project, "status = 'KILLED' and tags.stage = 'train'")) - killed
    left = project.processes("pipeline.")
    report.check(
        f"{claim} leaves no process, and marks the run as killed",
        (len(training), left, marked) == (3, [], 1),
        (training, left, marked),
    )
    if sign == signal.SIGTERM:
        report.check("on one host, torchrun and its ranks listen on loopback only", not exposed, exposed)
