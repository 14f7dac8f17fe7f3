from dataclasses import replace

import pytest
import torch

from er2net.errors import Er2netError
from er2net.network.eyeflow import EyeFlowNet
from er2net.training.checkpoint import Checkpoint
from er2net.training.loop import fit
from er2net.training.meter import Meter
from er2net.training.settings import TrainSettings
from er2net.training.tasks import JointTask
from pipeline.training import fingerprint_of
from tests import tiny


class Killed(Exception):
    pass


def joint(schedule=tiny.SCHEDULE, losses=tiny.LOSSES, kind=JointTask, **changes):
    network, settings = tiny.network(**changes), TrainSettings(schedule, losses, None, 1, 0.5)
    return kind(network, EyeFlowNet(), settings, tiny.fresh_glare(), 8, [])


def run(task, path, fingerprint="same", log=lambda row, step: None):
    return fit(task, task.schedule, Checkpoint(path, fingerprint, every_seconds=0), log)


def kill_at_step_four(row, step):
    if step == 4:
        raise Killed


@pytest.mark.parametrize("optimizer", ["muon", "adam"])
def test_a_killed_run_resumes_to_identical_weights(optimizer, tmp_path, capsys):
    schedule = replace(tiny.SCHEDULE, optimizer=optimizer)
    run(straight := joint(schedule), tmp_path / "straight")
    with pytest.raises(Killed):
        run(joint(schedule), tmp_path / "killed", log=kill_at_step_four)
    history = run(resumed := joint(schedule), tmp_path / "killed")
    assert "Resuming at step 3" in capsys.readouterr().out
    assert [row["step"] for row in history] == [1, 2, 3, 4, 5, 6]
    torch.testing.assert_close(resumed.state_dict(), straight.state_dict(), rtol=0, atol=0)
    assert not torch.equal(resumed.network.inpainting.memory.items, tiny.network().inpainting.memory.items)


def test_workers_draw_the_same_batches(tmp_path, monkeypatch):
    run(alone := joint(), tmp_path / "alone")
    monkeypatch.setenv("ER2NET_WORKERS", "2")
    run(helped := joint(), tmp_path / "helped")
    torch.testing.assert_close(helped.state_dict(), alone.state_dict(), rtol=0, atol=0)
    monkeypatch.setenv("ER2NET_WORKERS", "-1")
    with pytest.raises(Er2netError, match="ER2NET_WORKERS must be a number"):
        run(joint(), tmp_path / "refused")


def test_a_checkpoint_from_other_settings_is_refused_and_kept(tmp_path):
    run(joint(), tmp_path / "checkpoint")
    before = (tmp_path / "checkpoint").read_bytes()
    with pytest.raises(Er2netError, match="other settings or data"):
        run(joint(), tmp_path / "checkpoint", "other")
    assert (tmp_path / "checkpoint").read_bytes() == before


class Poisoned(JointTask):
    def batch(self, rng, step, size):
        batch = super().batch(rng, step, size)
        batch["input"][0, 0, 0, 0] = torch.nan
        return batch


def test_non_finite_steps_change_nothing_and_end_the_run_if_they_last(tmp_path):
    task = joint(kind=Poisoned)
    before = {name: value.clone() for name, value in task.state_dict().items()}
    assert run(task, tmp_path / "short")[-1]["skipped_steps"] == 6
    torch.testing.assert_close(task.state_dict(), before, rtol=0, atol=0)
    with pytest.raises(Er2netError, match="not finite"):
        run(joint(replace(tiny.SCHEDULE, length=30), kind=Poisoned), tmp_path / "long")


@pytest.mark.parametrize("name", tiny.ABLATIONS)
def test_every_ablation_takes_steps(name, tmp_path):
    task = joint(replace(tiny.SCHEDULE, length=2), **tiny.ABLATIONS[name])
    before = task.network.encoder.levels[0][0].weight.clone()
    assert run(task, tmp_path / "checkpoint")[-1]["skipped_steps"] == 0
    assert not torch.equal(task.network.encoder.levels[0][0].weight, before)


def test_the_printed_schedule():
    schedule = replace(
        tiny.SCHEDULE, length=80, unit="epochs", learning_rate=1e-4, final_learning_rate=1e-5, decay="step"
    )
    schedule = replace(schedule, decay_factor=0.4, decay_every=5)
    assert schedule.steps(20) == 800
    rates = [schedule.rate(step, 800) for step in (0, 49, 50, 100, 150, 799)]
    assert rates == pytest.approx([1e-4, 1e-4, 4e-5, 1.6e-5, 1e-5, 1e-5])


def test_the_time_left_allows_for_dearer_steps(capsys):
    meter = Meter(0, 4, 2, cost=[1, 1, 9, 9].__getitem__)
    meter.started -= 1000
    meter.report(2)
    assert " 2:30:" in capsys.readouterr().out


def test_checkpoints_of_a_plain_network_keep_the_fingerprint_of_format_1():
    assert fingerprint_of(tiny.NETWORK, ["a"]) == "3fe8aa7a7f6a375f01fbd2410c9e6762ba7d37665ad4a9ea14ddc05f9321c6d4"
    assert fingerprint_of(replace(tiny.NETWORK, normalised=True), ["a"]) != fingerprint_of(tiny.NETWORK, ["a"])
