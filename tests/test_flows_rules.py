"""When a tick trains, what the gates let through, and whom erasure reaches."""

import json
import os
import subprocess
import time
import traceback
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mlflow import MlflowClient

from er2net.errors import Er2netError
from er2net.scoring.bootstrap import mean_interval
from flows.duel import held_out, iris_error
from flows.gates import judge
from flows.inbox import Inbox
from flows.ledger import Batch, Ledger
from flows.recovery import _mend_dvc, dvc_is_running, keep_dvc_lock
from flows.tick import discreetly, error_file, hold_key, look
from pipeline.erased import add_erased, erased_keys, file_hashes, matching, person_key
from pipeline.given import link
from pipeline.params import load_profile
from pipeline.registry import CHAMPION, MARK, Registry

ROOT = Path(__file__).parents[1]
PARAMS = load_profile("captures", ROOT / "params.yaml")
GATES = PARAMS.retrain.gates
quick = settings(derandomize=True, deadline=None, max_examples=25)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for role in ("input", "target"):
        (tmp_path / "pairs" / role).mkdir(parents=True)
    return tmp_path / "pairs"


def drop(folder, *names, roles=("input", "target")):
    for name in names:
        for role in roles:
            (folder / role / f"{name}.jpg").write_text(f"{role} {name}")


def rules(**changes):
    return replace(PARAMS, retrain=replace(PARAMS.retrain, **{"settle_seconds": 0, "enough_pairs": 2} | changes))


def is_idle(params, ledger, folder):
    return bool(look(params, ledger, folder)[1])


def test_training_waits_for_enough_pairs_or_enough_time(folder):
    ledger = Ledger("captures")
    assert is_idle(rules(max_wait_hours=0), ledger, folder)
    drop(folder, "a")
    assert is_idle(rules(), ledger, folder)
    assert not is_idle(rules(max_wait_hours=0), ledger, folder)
    drop(folder, "b")
    assert not is_idle(rules(), ledger, folder)


def test_files_being_copied_and_lone_files_are_left_out(folder):
    drop(folder, "a", "b")
    drop(folder, "lone", roles=["input"])
    time.sleep(1.1)
    drop(folder, "fresh")
    inbox = Inbox.read(folder, rules(settle_seconds=1).retrain, [])
    assert inbox.files(inbox.keys) == {"input/a.jpg", "target/a.jpg", "input/b.jpg", "target/b.jpg"}
    (folder / "Captures.CSV").write_text("file,per")
    assert is_idle(rules(settle_seconds=1), Ledger("captures"), folder)


def test_a_pair_is_new_again_when_rewritten_but_not_when_its_folder_moves(folder):
    drop(folder, "a", "b")
    consumed = Inbox.read(folder, rules().retrain, []).keys
    folder = folder.rename(folder.with_name("moved"))
    (folder / "input/a.jpg").chmod(0o400)
    assert Inbox.read(folder, rules().retrain, consumed).new_pairs == 0
    os.utime(folder / "target/b.jpg", (1, 1))
    assert Inbox.read(folder, rules().retrain, consumed).new_pairs == 1


def test_a_held_batch_is_tried_again_only_after_a_change(folder):
    drop(folder, "a", "b")
    ledger = Ledger("captures", held=hold_key(rules(), Inbox.read(folder, rules().retrain, []).keys))
    assert is_idle(rules(), ledger, folder)
    assert not is_idle(rules(attempts=9), ledger, folder)
    drop(folder, "c")
    assert not is_idle(rules(), ledger, folder)


def test_the_ledger_comes_back_whole_and_refuses_another_format(folder):
    (ledger := Ledger("captures", ["k"], batch=Batch(["k", "l"], 1, 2, 3), owed=True)).save("done")
    assert Ledger.load("captures") == ledger
    Path("records/captures/ledger.json").write_text('{"format": 99}')
    with pytest.raises(Er2netError, match="format 99"):
        Ledger.load("captures")


@pytest.mark.parametrize("share", [0, 0.01, 0.3, 0.7, 0.9])
def test_a_lock_file_that_was_cut_short_is_put_back(folder, share):
    entry = "    cmd: run\n    outs:\n    - path: out\n      hash: md5\n      md5: abc\n"
    whole = ("schema: '2.0'\nstages:\n" + "".join(f"  stage{number}:\n{entry}" for number in range(9))).encode()
    Path("dvc.lock").write_bytes(whole)
    keep_dvc_lock("captures")
    Path("dvc.lock").write_bytes(whole[: int(share * len(whole))])
    _mend_dvc("captures")
    assert Path("dvc.lock").read_bytes() == whole


def test_a_claim_from_before_a_restart_blocks_nothing(folder):
    (claims := Path(".dvc/tmp/rwlock")).parent.mkdir(parents=True)
    claims.write_text(json.dumps({"write": {"out": {"pid": os.getpid(), "cmd": "dvc repro"}}}))
    assert dvc_is_running()
    os.utime(claims, (1, 1))
    assert not dvc_is_running()


def test_the_text_of_an_error_stays_out_of_prefect(folder):
    Path("work/captures").mkdir(parents=True)
    with pytest.raises(Er2netError) as raised, discreetly("captures", "promotion"):
        Path(folder.name, "input", "ann" + "a.jpg").read_bytes()
    assert "anna" not in "".join(traceback.format_exception(raised.value))
    assert "anna" in error_file("captures").read_text()


def test_captures_inside_the_project_are_kept_from_git(folder):
    drop(folder, "a")
    subprocess.run(["git", "init", "-q"], check=True)
    Path(".gitignore").write_text("work\n")
    link("captures", {"captures": folder.rename("my [new] pairs*")})
    assert subprocess.check_output(["git", "status", "--porcelain"], text=True) == "?? .gitignore\n"


def scores(people=10, pairs=6, gain=1.0, **columns):
    rng, count = np.random.default_rng(0), people * pairs
    table = {"person": np.repeat(np.arange(people), pairs), "split": "val", "light": np.resize(["ring", "sun"], count)}
    table |= {"glare_area": 0.1, "skin_lightness": 60, "old_psnr": 30, "new_psnr": 30 + rng.normal(gain, 0.1, count)}
    table |= {"shipped_clean": 100, "shipped_iris": 2}
    return pd.DataFrame(table | {"old_clean": 100, "new_clean": 100, "old_iris": 2, "new_iris": 2} | columns)


@pytest.mark.parametrize(
    ("table", "outcome", "reason"),
    [
        (scores(), "promoted", "passed"),
        (scores(people=7, pairs=100, gain=9), "undecided", "too few people"),
        (scores(glare_area=0), "undecided", "too few people"),
        (pd.DataFrame(), "undecided", "too few people"),
        (scores(new_psnr=30), "refused", "interval"),
        (scores(new_psnr=np.repeat([60] + [29.9] * 9, 6)), "refused", "interval"),  # One person carries the mean.
        (scores(new_psnr=np.resize([35, 29.5], 60)), "refused", "light 'sun'"),
        (scores(new_clean=[44] + [100] * 59), "refused", "glare-free"),
        (scores(new_clean=np.resize([12, 100], 60), old_clean=np.resize([44, 100], 60)), "refused", "glare-free"),
        (scores(new_iris=2.8, old_iris=2.4), "refused", "iris"),  # Within the margin of the champion only.
        (scores(new_iris=2.9, old_iris=3), "promoted", "passed"),
        (scores(new_iris=2.6), "refused", "iris"),
        (scores(new_psnr=[np.nan] + [35] * 59), "refused", "interval"),
    ],
)
def test_each_gate_can_stop_a_challenger(table, outcome, reason):
    decision = judge(table, GATES)
    assert decision.outcome == outcome
    assert reason in decision.reasons[0]


@quick
@given(st.lists(st.floats(-5, 5), min_size=2, max_size=8), st.integers(2, 5))
def test_more_pairs_of_the_same_people_do_not_narrow_the_interval(values, copies):
    people = np.arange(len(values))
    assert mean_interval(np.repeat(values, copies), np.repeat(people, copies)) == pytest.approx(
        mean_interval(values, people), abs=1e-9
    )


def test_iris_error_sees_the_irises_and_nothing_else():
    target, eyes = np.full((100, 300, 3), 90, np.uint8), np.array([(100.0, 50), (200, 50)])
    cheek, iris = target.copy(), target.copy()
    cheek[70:] = 255
    iris[40:60, 90:110, 1] += 20
    assert iris_error(cheek, target, eyes) == 0
    assert iris_error(iris, target, eyes) > 5


def pairs(*rows):
    table = pd.DataFrame(rows, columns=["person", "split", "input_sha256"])
    return table.assign(input_sha256=table.input_sha256 * 64, target_sha256="no file", origin="photographed")


def test_nobody_that_a_model_saw_is_held_out_even_under_another_name():
    table = pairs(("Ann", "val", "a"), ("bo", "val", "b"), ("bo", "val", "c"), ("cy", "val", "d"), ("di", "test", "e"))
    learned = pairs(("ann", "train", "f"), ("unknown-1", "train", "b"))
    assert held_out(table, learned).person.tolist() == ["cy", "di"]


def test_erasure_follows_names_and_content_and_stores_neither_in_the_clear(folder):
    add_erased({person_key("Zoë Ray"), *file_hashes(pairs(("Zoë Ray", "train", "a")))})
    table = pairs((" ZOE\u0308  ray", "val", "b"), ("renamed", "train", "a"), ("other", "train", "c"))
    assert matching(table, erased_keys()).tolist() == [True, True, False]
    assert "ray" not in Path("records/erased.json").read_text().lower()


def test_rollback_walks_back_through_the_champions_whatever_a_kill_left(tmp_path):
    uri = f"sqlite:///{tmp_path}/mlflow.db"
    registry = Registry(MlflowClient(uri, uri), "model")
    assert registry.baseline() is None
    registry.client.create_registered_model("model")
    one, two, three, four = (registry.client.create_model_version("model", str(tmp_path)) for _ in range(4))
    for version in (one, two, three):
        registry.crown(version)
    registry._set_history([1, 2, 3])  # Killed while crowning the fourth.
    assert registry.predecessor().version == two.version
    registry.crown(four)
    for version in (three, four):
        registry.tag(version, MARK, "today")
    assert registry.baseline().version == two.version
    registry.return_to(two)
    assert (registry.aliased(CHAMPION).version, registry.predecessor().version) == (two.version, one.version)
    registry.return_to(one)
    assert registry.predecessor() is None
