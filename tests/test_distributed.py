"""Two real ranks against one process. Run as a script, this file is one of the ranks."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest
import torch

from er2net.errors import Er2netError
from er2net.network.eyeflow import EyeFlowNet
from er2net.training import loop, ranks
from er2net.training.checkpoint import Checkpoint
from er2net.training.settings import TrainSettings
from er2net.training.tasks import EyeFlowTask, InpaintTask, JointTask
from tests import tiny

#: Neither the rows of a batch nor the steps divide evenly between two ranks.
SCHEDULE = replace(tiny.SCHEDULE, batch_size=3, length=3)
#: eyeFlowNet has no gradient in the first step.
SETTINGS = TrainSettings(SCHEDULE, replace(tiny.LOSSES, eye_start=0.3, distance="robust"), None, 1, 0.5)


class Poisoned(JointTask):
    def batch(self, rng, step, size):
        batch = super().batch(rng, step, size)
        if step == 1:
            batch["input"][-1, 0, 0, 0] = torch.nan  # Only the last rank sees it.
        return batch


def joint(kind=JointTask):
    return kind(tiny.network(), EyeFlowNet(), SETTINGS, tiny.fresh_glare(), 8, [])


TASKS = {
    "joint": joint,
    "poisoned": lambda: joint(Poisoned),
    "inpaint": lambda: InpaintTask(tiny.network(), tiny.fresh_glare(), 8),
    "eyeflow": lambda: EyeFlowTask(tiny.fresh_glare(), tiny.VIEW, 8),
}


def train(name, path, fingerprint="same", schedule=SCHEDULE, killed_at=None):
    def log(row, step):
        if step == killed_at:
            raise KeyboardInterrupt
        rows.append(row)

    torch.manual_seed(0)
    task, rows = TASKS[name](), []
    before = {key: value.clone() for key, value in task.state_dict().items()}
    # bfloat16 would round each rank's gradients, and hide a small fault.
    with patch.object(loop, "mixed_precision", lambda device: torch.autocast(device.type, enabled=False)):
        loop.fit(task, schedule, Checkpoint(path, fingerprint, every_seconds=0), log)
    return {"update": {key: value - before[key] for key, value in task.state_dict().items()}, "rows": rows}


def be_a_rank(folder):
    with ranks.joined((folder / "meeting").as_uri()):
        own = folder / str(ranks.rank())
        results = {name: train(name, own / name) for name in TASKS}
        results["resumed"] = train("joint", own / "killed")
        with pytest.raises(Er2netError, match="cannot be split among 2"):
            train("eyeflow", own / "small", schedule=replace(SCHEDULE, batch_size=1))
        torch.save(results, folder / f"results-{ranks.rank()}")
        try:
            train("eyeflow", own / "other", fingerprint=str(ranks.rank()))
        except Er2netError as error:
            (folder / "refusal").write_text(str(error))
            os._exit(0)
        except RuntimeError:  # The other rank has gone.
            os._exit(0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    with suppress(KeyboardInterrupt):
        train("joint", folder / "0" / "killed", killed_at=2)
    shared = {"WORLD_SIZE": "2", "CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    shared["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    command, root = [sys.executable, "-m", "tests.test_distributed", str(folder)], Path(__file__).parent.parent
    processes = [subprocess.Popen(command, cwd=root, env=os.environ | shared | {"RANK": rank}) for rank in "01"]
    try:
        assert [process.wait(300) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    return folder


def flat(update, memory):
    return torch.cat(
        [torch.zeros(1), *(value.flatten() for key, value in update.items() if ("memory" in key) == memory)]
    )


@pytest.mark.parametrize("name", [*TASKS, "resumed"])
def test_two_ranks_give_the_update_of_one(folder, name, tmp_path):
    alone = train(name.replace("resumed", "joint"), tmp_path / "checkpoint")
    first, second = (torch.load(folder / f"results-{rank}")[name] for rank in "01")
    torch.testing.assert_close(first["update"], second["update"], rtol=0, atol=0)
    for memory in (False, True) if name != "eyeflow" else (False,):
        wanted = flat(alone["update"], memory)
        assert (flat(first["update"], memory) - wanted).norm() < 2e-3 * wanted.norm()

    assert second["rows"] == []
    for row, wanted in zip(first["rows"], alone["rows"][name == "resumed" :], strict=True):
        del row["samples_per_second"], wanted["samples_per_second"]
        assert row == pytest.approx(wanted, rel=1e-3)
    assert first["rows"][-1]["skipped_steps"] == (name == "poisoned")


def test_only_rank_zero_writes(folder):
    assert (folder / "0" / "joint").is_file()
    assert not (folder / "1").exists()


def test_a_rank_with_other_data_is_refused(folder):
    assert "rank 1 has other settings or data" in (folder / "refusal").read_text()


if __name__ == "__main__":
    be_a_rank(Path(sys.argv[1]))
