"""The report page of a small project, whose pairs the shipped model really cleans. Chromium reads it."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import mlflow
import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from bench.graph import ROOT
from bench.web import NO_CHROMIUM, chromium
from er2net.captures.align import IDENTITY
from er2net.captures.colour import NO_TRANSFER
from er2net.captures.intake import REJECT_COLUMNS
from er2net.data.pack import PIXELS, finish_pack
from er2net.data.sources import read_list
from er2net.data.tables import load_frame, save_frame, write_table
from er2net.eyes import POINT_COLUMNS, eye_centres
from er2net.files import sha256, write_rgb
from er2net.runtime import SHIPPED
from er2net.view import warp
from pipeline import evaluate, page, report, study_published, study_score, study_table
from pipeline.graph import Node
from pipeline.params import load_profile
from pipeline.stage import Stage
from pipeline.tracking import tracked
from tests import tiny

pytestmark = [
    pytest.mark.skipif(not shutil.which("chromium") and not os.environ.get("REQUIRE_BROWSER"), reason=NO_CHROMIUM),
    pytest.mark.timeout(600),
]
HOSTILE = '="><img src=x onerror=alert(1)></script>{{7*7}}&amp;' + "W" * 60
WORK, REPORTS = Path("work/demo"), Path("reports/demo")
OWN = [
    "work/demo/train",
    "work/demo/export",
    "work/demo/evaluate",
    "reports/demo/summary.csv",
    "reports/demo/slices.csv",
]
TABLES = ["comparison", "comparison_slices", "ablation", "sensitivity", "detection", "published"]
STUDY = [f"reports/demo/{name}.csv" for name in TABLES]
UNLOGGED = SimpleNamespace(metrics=lambda *_: None, artifact=lambda _: None)


def make_pack(view):
    """Glare grows from pair to pair, so the London faces, at both ends, are the first that a rule would choose."""
    listed, face, lines, pixels = read_list(Path("sources"), "portraits"), tiny.subject(), [], []
    london = listed.person[listed.source == "london"].iloc[0]
    people = [("secret", "london"), ("faker-f00", "faker"), (HOSTILE, "own"), ("faker-f01", "faker"), (london, "own")]
    for row, (person, source) in enumerate(people):
        glare, line = face.rgb.copy(), {"person": person, "source": source, "split": "test", "origin": "rendered"}
        glare[50:70, 50 : 60 + 8 * row] += np.uint8(20 + 10 * row)
        for role, picture in (("input", glare), ("target", face.rgb)):
            write_rgb(path := WORK / role / f"{row}.png", picture)
            line |= {role: f"{role}/{row}.png", f"{role}_sha256": sha256(path)}
            pixels.append(warp(picture, view.matrix(eye_centres(face.points), picture.shape), view.size))
        line |= {"file": "secret.png" if row in (0, 4) else f"{person}.png", "light": HOSTILE, "person_known": True}
        line |= {"input_size": "180x120", "motion": IDENTITY.tolist(), "transfer": NO_TRANSFER.tolist()}
        lines.append(line | dict(zip(POINT_COLUMNS, face.points.flat, strict=True)))
    finish_pack(folder := WORK / "color_correct", pd.DataFrame(lines), view)
    np.stack(pixels).tofile(folder / PIXELS)
    rejects = [(f"{HOSTILE}{number}", "rendered", "validate", "moved", HOSTILE) for number in range(120)]
    rejects += [("NA", "rendered", "landmarks", "blink", "")]
    write_table(pd.DataFrame(rejects, columns=REJECT_COLUMNS), folder / "rejects.csv")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A project after both a repro and a study. Its rows are untrained tiny networks."""
    from er2net.study.models import save_own
    from pipeline.study_graph import Study

    root = tmp_path_factory.mktemp("page")
    shutil.copytree(ROOT / "sources", root / "sources")
    values = YAML(typ="safe").load(ROOT / "params.yaml")["demo"]
    study = values["study"]
    values["evaluate"]["lpips_pairs"] = study["scoring"]["lpips_pairs"] = 0
    study |= {"rivals": {"nafnet": study["rivals"]["nafnet"]}, "own": {"er2net": study["own"]["er2net"]}}
    study |= {"ablations": {"no_memory": study["ablations"]["no_memory"]}, "seeds": [1], "notes": {"nafnet": HOSTILE}}
    study |= {"sweeps": {"eye": [1, 5]}, "swept": ["eye"]}
    YAML(typ="safe").dump({"demo": values}, root / "params.yaml")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        patch.setattr("er2net.scoring.bootstrap.RESAMPLES", 100)
        patch.setattr("er2net.study.cost._ROUNDS", 1)
        params = load_profile("demo")
        make_pack(params.view)

        def stage(name):
            return Stage(name, "demo", params, UNLOGGED)

        shutil.copy(SHIPPED / "er2net.onnx", stage("export").out)
        shutil.copy(SHIPPED / "er2net.safetensors", stage("train").out)
        history = pd.DataFrame({"step": [1, 2, 3], "loss": [3, 2, np.inf], "val_gain_db": [0.5, np.nan, 2]})
        write_table(history, WORK / "train" / "history.csv")
        evaluate.run(stage("evaluate"))
        report.run(stage("report"))
        for row in {row for rows in Study("demo", params).tables.values() for row in rows}:
            if not row.startswith(("input", "shipped", "memory_updated")):
                network = tiny.network(memory_items=8 + len(row))
                network.view = params.view
                save_own(folder := stage(f"fit_{row}").out, network, 0)
                (folder / "facts.json").write_text('{"learning_rate": 0.1, "steps": 3, "train_seconds": 1}')
                write_table(history, folder / "history.csv")
        for row in {row for rows in Study("demo", params).tables.values() for row in rows}:
            study_score.run(stage(f"score_{row}"))
        for name in ("comparison", "ablation", "sensitivity", "detection"):
            study_table.run(stage(f"table_{name}"))
        study_published.run(stage("table_published"))
    return root


@pytest.fixture
def project(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "project"))


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, project):
    """Makes the page and opens it. No test may cause a message, an error or a request."""
    faults = []
    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        context.set_default_timeout(120_000)

        def open_page(without=()):
            for path in map(Path, without):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            page.run(Stage("page", "demo", None, UNLOGGED))
            tab, address = context.new_page(), (REPORTS / "index.html").resolve().as_uri()
            tab.on("request", lambda request: request.url.startswith((address, "data:")) or faults.append(request.url))
            for event in ("console", "pageerror", "dialog"):
                tab.on(event, lambda message: faults.append(message))
            tab.goto(address)
            return tab

        yield open_page
    assert not faults


def sections(tab):
    return " ".join(tab.eval_on_selector_all("section", "all => all.map(each => each.id)"))


def write_lock(stages):
    Path(".dvc").mkdir()
    YAML().dump({"stages": {f"{name}@demo": entry for name, entry in stages.items()}}, Path("dvc.lock"))


def item(path, md5):
    return {"path": path, "md5": md5}


def test_the_whole_page_on_a_phone(visit):
    tab = visit()
    assert sections(tab) == "verdict speed tables cases sheets inside training data lineage"
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth && image.alt)")
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert "default-src 'none'" in tab.get_attribute("meta[http-equiv]", "content")

    # Users' text stays text, and London faces are known by their source or their name.
    for place in ("#cases", "#sheets", "#inside", "#data", "#table-comparison", "#table-slices", "#finding-limits"):
        assert HOSTILE in tab.text_content(place)
    assert "'" + HOSTILE not in tab.text_content("main")
    assert "secret" not in tab.content()
    assert "faker-js/assets-person-portrait, under CC0-1.0: faker-f00, faker-f01." in tab.inner_text("#credits")
    assert "your own pictures" in tab.inner_text("#credits")
    assert "rejected 121: 120 moved, 1 blink" in tab.inner_text("#data")
    assert tab.locator("#data .tall tbody tr").count() == 100
    assert tab.locator("#data .tall td").first.inner_text() == "NA"

    slider = tab.locator(".slider").first
    slider.locator("input").press("End")
    assert slider.locator(".before").evaluate("image => getComputedStyle(image).clipPath") == "inset(0px 0% 0px 0px)"
    faces = tab.locator(".sheets").first
    before = faces.locator(".sheet:visible > p").inner_text()
    faces.locator("input:checked").press("ArrowLeft")
    assert faces.locator(".sheet:visible > p").inner_text() != before
    methods = pd.read_csv(REPORTS / "comparison.csv").method
    assert faces.locator(".sheet:visible figure").count() == len(methods) + 1


@pytest.mark.parametrize(
    ("without", "expected"),
    [
        (STUDY, "verdict tables cases inside training data lineage"),
        (OWN, "verdict speed tables cases sheets inside training data lineage"),
        ([*OWN, *STUDY[:3], "work/demo/score_shipped_clean"], "verdict tables cases inside data lineage"),
        (["work"], "verdict speed tables lineage"),
    ],
)
def test_any_subset_gives_a_page(visit, without, expected):
    assert sections(visit(without)) == expected


def test_strips_of_another_pack_are_never_shown(visit):
    """Their numbers now belong to other faces, which may be ones that must stay hidden."""
    table = WORK / "color_correct" / "table.json"
    save_frame(load_frame(table).iloc[::-1].assign(origin="photographed", person_known=False), table)
    tab = visit()
    assert not tab.locator("img").count()
    assert "a leak between splits cannot be ruled out" in tab.inner_text("#verdict")


def test_a_study_of_earlier_data_gives_way_to_the_new_model(visit):
    pack, row = "work/demo/color_correct", "work/demo/score_input"
    write_lock(
        {
            "color_correct": {"outs": [item(pack, "new")]},
            "score_input": {"deps": [item(pack, "old")], "outs": [item(row, "same")]},
            "table_comparison": {"deps": [item(row, "same")], "outs": [item(STUDY[0], "any")]},
        }
    )
    tab = visit()
    assert tab.inner_text("h1").startswith("This run's model")
    assert "made from earlier data" in tab.inner_text("#finding-comparison")
    assert "sheets" not in sections(tab)


def test_the_lineage_names_runs_and_hashes_but_no_machine(visit, tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr("mlflow.tracking._tracking_service.utils._tracking_uri", None)
    weights, params = str(tmp_path / "start.safetensors"), load_profile("demo")
    entry = {"deps": [item(weights, "abc123")], "outs": [item("work/demo/train", "def456.dir")]}
    write_lock({"train": entry | {"params": {"params.yaml": {"demo.train": {"start_from": weights}}}}})
    with tracked(Node("train", ["view"], []), "demo", params):
        trained = mlflow.active_run().info.run_id
    with tracked(Node("page", [], []), "demo", params):
        tab = visit(["reports", "work/demo/evaluate", "work/demo/color_correct"])
    text = tab.text_content("#lineage")
    for expected in (
        trained,
        "abc123",
        "def456.dir",
        "…/start.safetensors",
        "view.width224",
        sha256(SHIPPED / "er2net.onnx"),
    ):
        assert expected in text
    assert str(tmp_path) not in tab.content()


def test_a_page_and_its_sheets_cope_with_no_face_to_show(visit, monkeypatch):
    for module in ("pipeline.page_parts.gallery", "pipeline.report"):
        monkeypatch.setattr(f"{module}.may_show", lambda pack, profile: pd.Series(False, pack.table.index))
    assert visit([]).locator("img").count() == 0
    report.run(Stage("report", "demo", load_profile("demo"), UNLOGGED))
    assert (REPORTS / "worst.jpg").is_file()
