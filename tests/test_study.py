"""Every row and table of a study on tiny networks, in a copy of the project."""

import importlib
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from bench.graph import ROOT
from drill.kit import TINY, Project
from er2net.data.pack import Pack
from er2net.errors import Er2netError
from er2net.files import write_rgb
from er2net.study.files import read_facts, read_pairs, read_strip
from er2net.study.methods import with_change
from er2net.study.models import load_model
from er2net.study.outputs import match_files
from er2net.study.tables import quality
from er2net.view import EYE_STRIP
from pipeline.graph import read_stages
from pipeline.params import load_profile, read_yaml
from pipeline.shown import may_show
from pipeline.stage import Stage
from pipeline.study_graph import Study, with_study
from pipeline.tables import publish
from tests import tiny

RIVALS = list(read_yaml(ROOT / "params.yaml")["demo"]["study"]["rivals"])
SMALL = {
    "portraits.drawn_faces": 6,
    "synthesize.pairs_per_face": {"train": 1, "val": 2, "test": 3},
    "study.training.batch_size": 2,
    "study.training.start_scale": 1,
    "study.scoring.lpips_pairs": 0,
    "study.own.er2net_narrow": {"length": 2, "eyeflow_share": 0, "inpaint_share": 0, "changes": {"seed": 5}},
    "study.settled_rates": {"er2net_narrow": 0.001},
    "study.unet_width": 4,
    "study.outputs": {"oracle": "results"},
    "study.notes.oracle": "<b>50% & more</b>",
    "study.sweeps": {
        "focal": [2],
        "weight": [0.1, 1],
        "flow": [2],
        "eye": [2],
        "memory_items": [4],
        "threshold": [0.3],
    },
    "study.swept": ["focal", "weight", "flow", "eye", "memory_items", "threshold"],
    **{
        f"study.{row}.{key}": value
        for row in ("own.er2net", "full")
        for key, value in (("length", 4), ("inpaint_share", 0.3))
    },
    "study.own.er2net.length": 5,  # So short a run never reaches its symmetry loss, and at 4 would be `no_eye_loss`.
    **{f"study.rivals.{row}.{key}": value for row in RIVALS for key, value in (("length", 2), ("width", 4))},
}


class Unlogged:
    def metrics(self, values, step=0):
        assert all(isinstance(float(value), float) for value in values.values())

    def artifact(self, path):
        assert path.is_file()


def run_stage(params, name, module=None):
    importlib.import_module(f"pipeline.{module or name}").run(Stage(name, "demo", params, Unlogged()))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    changes = TINY | SMALL | {"train.losses.vgg": tiny.save_vgg(folder / "vgg.safetensors")}
    project = Project.create(folder / "my project", folder / "log", {"demo": changes})
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project.root)
        params = load_profile("demo")
        for name in ("portraits", "synthesize", "validate", "landmarks", "color_correct"):
            run_stage(params, name)
        pack = Pack(Path("work/demo/color_correct"))
        for row in pack.table.index[pack.table.split == "test"]:
            write_rgb(Path("results", Path(pack.table.file[row]).stem.upper() + ".png"), pack.full_pair(row)[1])
        for node in Study("demo", params).chosen("all").values():
            run_stage(params, node.name, node.module)
    return project


def table(project, name):
    return pd.read_csv(project.root / "reports" / "demo" / f"{name}.csv")


def test_the_comparison_holds_every_method_with_its_costs(project):
    rows = table(project, "comparison").set_index("method")
    assert list(rows.index) == [
        "input",
        *sorted(RIVALS),
        "er2net",
        "er2net_narrow",
        "oracle",
        "shipped",
        "shipped_clean",
    ]
    trained = rows.loc[[*RIVALS, "er2net"]]
    assert set(trained.group) == {
        "unequal time" if trained.train_seconds.max() > 1.3 * trained.train_seconds.min() else "equal time"
    }
    assert (trained[["psnr", "ssim", "parameters_m", "latency_ms", "gflop", "train_seconds"]] > 0).all(axis=None)
    assert rows.strip_psnr["oracle"] == 100
    assert rows.strip_gain["shipped"] > 1
    assert rows.difference["input"] == pytest.approx(-rows.strip_gain["er2net"], abs=1e-3)


def test_the_better_rate_on_validation_is_used(project):
    for row in (*RIVALS, "er2net"):
        facts = read_facts(project.root / "work/demo", row)
        gains = {float(name.rpartition("_")[2]): gain for name, gain in facts.items() if "_at_" in name}
        assert len(gains) == 2
        assert gains[facts["learning_rate"]] == max(gains.values())
    assert read_facts(project.root / "work/demo", "er2net_narrow")["learning_rate"] == 0.001
    assert not list((project.root / "work/demo/checkpoints").rglob("*.pt"))


def test_every_variant_trains_another_model(project):
    models = {path.parent.name: path.read_bytes() for path in project.root.glob("work/demo/fit_*/model.safetensors")}
    assert {f"fit_{row}" for row in ("adversarial", "no_eye_loss", "unet_mask", "seed_2", "flow_2")} <= set(models)
    del models["fit_flow_2"]  # eyeFlowNet has no other loss, and the optimiser ignores the scale of its gradient.
    plain, doubled = (pd.read_csv(project.root / f"work/demo/fit_{row}/history.csv").flow for row in ("full", "flow_2"))
    assert doubled.sum() == pytest.approx(2 * plain.sum(), rel=0.01) and plain.sum() > 0
    assert len(set(models.values())) == len(models)
    assert load_model(project.root / "work/demo/fit_no_memory").inpainting.memory is None
    assert "critic" in pd.read_csv(project.root / "work/demo/fit_adversarial/history.csv")


def test_the_other_tables_have_their_rows(project):
    sweeps = table(project, "sensitivity").query("parameter == 'weight'")
    assert sweeps[["value", "method"]].values.tolist() == [[0.1, "full"], [1, "weight_1"]]
    assert table(project, "ablation").set_index("method").against["shipped_no_memory"] == "shipped"
    detection = table(project, "detection").set_index("method").drop("shipped")  # Its view is another.
    assert detection.ber.to_numpy() == pytest.approx((detection.rber + detection.nber) / 2, abs=1e-3)
    assert list(detection.index) == ["full", "unet_mask", "seed_1", "seed_2"]
    assert list(table(project, "landmarks").method) == ["input", "shipped_clean", "target"]
    assert set(table(project, "comparison_slices").slice) == {"light", "glare area", "skin tone", "colour"}


def test_switching_a_part_of_the_shipped_model_changes_its_result(project):
    work = project.root / "work/demo"
    rows = ("shipped", "shipped_no_inpainting", "shipped_no_memory", "shipped_memory_updated")
    assert len({tuple(read_pairs(work, row).psnr) for row in rows}) == len(rows)
    assert read_strip(work, "shipped", read_pairs(work, "shipped").row[0]).shape == (112, 256, 3)


def test_dvc_runs_an_added_rival_and_reruns_no_other_row(project, tmp_path):
    copy = replace(project, root=Path(shutil.copytree(project.root, tmp_path / "copy", symlinks=True)))

    def fit(*rows):
        stages = " ".join(f"fit_{row}@demo" for row in rows)
        output = copy.make("dvc", f"STUDY={','.join(rows)}", f"ARGS=repro --single-item {stages}")
        return re.findall(r"Running stage '(\w+)@", output)

    assert fit("watanabe") == ["fit_watanabe"]
    manual = (ROOT / "docs/comparison.md").read_text(encoding="utf-8")
    code, entry = (re.search(f"```{kind}\n(.*?)```", manual, re.DOTALL)[1] for kind in ("python", "yaml"))
    (copy.root / "er2net/rivals/mine.py").write_text(code)
    copy.set("demo", {"study.rivals.mine": YAML(typ="safe").load(entry)["mine"] | {"length": 2}})
    assert fit("watanabe", "mine") == ["fit_mine"]
    experiment = copy.client.get_experiment_by_name("er2net-demo").experiment_id
    (run,) = copy.client.search_runs([experiment], "tags.stage = 'fit_mine'")
    assert run.data.params["study.rivals.mine.width"] == "32"
    assert run.data.metrics["final_steps"] == 2


@pytest.mark.parametrize("profile", ["demo", "open", "captures", "paper"])
def test_a_study_needs_no_long_training_and_is_opt_in(project, monkeypatch, profile):
    monkeypatch.chdir(project.root)
    params, graph = load_profile(profile), read_yaml(ROOT / "dvc.yaml")
    params = replace(params, study=replace(params.study, scoring=replace(params.study.scoring, lpips_pairs=0)))
    assert with_study(graph, profile, params, Study(profile, params).chosen("")) == graph
    stages = with_study(graph, profile, params, Study(profile, params).chosen("All"))["stages"]
    listed = set(stages) & set(read_stages(profile, params)) - {"page"}
    locator = {"train_locator"} if profile in ("captures", "paper") else set()  # There it is only a copy.
    assert listed == {"portraits", "synthesize", "validate", "landmarks", "color_correct", *locator}
    listing = json.loads(Path(stages["fit_zhang"]["do"]["deps"][-1]).read_text())
    assert [key for key in listing if Path(key).stem in RIVALS] == ["er2net/rivals/zhang.py"]
    assert listing["study.training"]["batch_size"] == params.study.training.batch_size


@pytest.mark.parametrize(
    ("text", "change", "expected"),
    [
        ("comparsion", {}, r"STUDY=comparsion: name all, a table \(comparison"),
        ("x", {"ablations": {"x": {"network": {"fuson": "plain"}}}}, "row x: fuson: unknown key"),
        ("x", {"ablations": {"x": {"network": {"fusion": "mean"}}}}, "row x.network.fusion: should be"),
        ("x", {"ablations": {"x": {"losses": {"eye": -1}}}}, "row x: eye must be at least 0"),
        ("x", {"outputs": {"x": "absent"}}, "no such folder: absent"),
        ("all", {"outputs": {"zhang": "."}}, "the name zhang is taken"),
    ],
)
def test_a_bad_study_is_refused_before_any_work(monkeypatch, text, change, expected):
    monkeypatch.chdir(ROOT)
    params = load_profile("demo")
    study = replace(params.study, scoring=replace(params.study.scoring, lpips_pairs=0), **change)
    with pytest.raises(Er2netError, match=expected):
        Study("demo", replace(params, study=study)).chosen(text)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["Anna/01.PNG", "ben/01.jpg", "notes.txt"], None),
        (["out/input/anna/01.jpg", "out/input/ben/01.jpg"], None),
        (["anna/02.jpg"], "no result for 2 of the 2 inputs"),
        (["01.jpg"], "could be the result for input/anna/01.jpg or input/ben/01.jpg"),
        (["anna/01.jpg", "anna/01.png", "ben/01.jpg"], "both anna/01.jpg and anna/01.png"),
    ],
)
def test_another_tools_results_are_matched_by_name_or_refused(tmp_path, files, expected):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    inputs = ["input/anna/01.jpg", "input/ben/01.jpg"]
    if expected:
        with pytest.raises(Er2netError, match=expected):
            match_files(tmp_path, inputs)
    else:
        assert match_files(tmp_path, inputs) == [tmp_path / name for name in files[:2]]


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.floats(40, 160), st.floats(-0.3, 0.3), st.integers(-150, 200))
def test_a_change_reaches_the_strip_and_nothing_beyond_it(distance, slope, level):
    image = np.full((400, 500, 3), 100, np.uint8)
    eyes = np.array([250, 200]) + np.array([[-0.5], [0.5]]) * distance * np.array([1, slope])
    change = np.full((EYE_STRIP.height, EYE_STRIP.width, 3), level, np.float32)
    result = with_change(image, change, EYE_STRIP.matrix(eyes, image.shape))
    assert (result[195:205, 240:260] == np.clip(100 + level, 0, 255)).all()
    assert (result != 100).any(2).sum() <= 1.2 * 2.3 * 1.01 * distance**2 * (1 + slope**2)


def test_a_difference_must_beat_both_the_people_and_the_seeds():
    offsets = {"input": -3, "full": 0, "seed_1": 0.1, "seed_2": 0.2, "slight": 0.5, "clear": -0.5, "uneven": 0.7}
    pairs = pd.DataFrame(
        dict.fromkeys(["psnr", "ssim", "lpips", "strip_ssim", "glare_psnr", "glare_area"], 1.0)
        | {"row": row, "person": row // 2, "origin": "rendered", "method": method}
        | {"strip_psnr": 30 + row + offset + (method == "uneven") * 4 * (-1) ** (row // 2)}
        for row in range(16)
        for method, offset in offsets.items()
    )
    rows = quality(pairs, dict.fromkeys(["slight", "clear", "uneven"], "full"), ["full", "seed_1", "seed_2"]).set_index(
        "method"
    )
    assert rows.seed_spread["full"] == pytest.approx(0.2)
    assert rows.difference.dropna().tolist() == pytest.approx([0.4, -0.6, 0.6])
    assert rows.seed_margin["full"] == pytest.approx(0.497, abs=1e-3)
    assert rows.verdict.dropna().tolist() == ["inside the noise", "worse", "inside the noise"]


def test_users_text_stays_text_in_every_format(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    publish(Stage("", "x", None, Unlogged()), "t", pd.DataFrame({"light": [r"=1|<b>\input{a}&%"]}), "Of ER²Net.")
    csv, markdown, latex = (Path("reports/x/t." + suffix).read_text() for suffix in ("csv", "md", "tex"))
    assert "'=1" in csv
    assert not re.search(r"<b>|1\|", markdown)
    assert r"\textbackslash{}input\{a\}\&\%" in latex


def test_the_published_profile_shows_only_listed_people(monkeypatch):
    monkeypatch.chdir(ROOT)
    people = [("faker-f00", "faker"), ("anna", "own"), ("anna", "faker"), ("faker-f00", "own"), ("ben", "london")]
    pack = SimpleNamespace(table=pd.DataFrame(people, columns=["person", "source"]))
    assert may_show(pack, "open").tolist() == [True, False, False, False, False]
    assert may_show(pack, "captures").tolist() == [True, True, True, True, False]
