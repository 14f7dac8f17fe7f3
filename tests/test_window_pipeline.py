"""A window profile under the real DVC and MLflow, with tiny networks, the user's folders and one rival."""

import json
import re
from dataclasses import replace

import pandas as pd
import pytest
from test_page import UNLOGGED
from test_window_data import write_real_pairs

from bench.graph import MAKE
from bench.window import photos
from drill.kit import TINY, Project
from er2net.data.library_writer import save_picture
from er2net.demo.scenes import drawn_scenes
from er2net.files import write_rgb
from pipeline.params import load_any_profile
from pipeline.stage import Stage
from pipeline.window import fit, report, score
from pipeline.window.rows import ABLATIONS

SQUARE = {"kind": "whole", "width": 32, "height": 32}
SHORT = {"view": SQUARE, "side": 32, "start_from": None, "schedule.length": 2, "schedule.batch_size": 4}
TRAININGS = ("single.training", "guided.training", "contest.training")
CHANGES = {
    **{f"single.{key}": value for key, value in TINY.items() if key.startswith("network.")},
    **{f"{section}.{key}": value for section in TRAININGS for key, value in SHORT.items()},
    "guided.network.widths": [8, 8, 8, 8],
    "contest.rivals": {
        "nafnet": {"length": 2, "width": 4, "blocks": [1, 1, 1], "fold": 2, "residual": True, "losses": {"psnr": 1}}
    },
    "scenes.rendered": 2,
    "pairs.synthetic": 2,
    "pairs.side": 48,
    "evaluate.lpips_pairs": 0,
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("window")
    project = Project.create(folder / "my project", folder / "log", {"window_own": CHANGES})
    for role, kind in (("transmissions", "backgrounds"), ("reflections", "environments")):
        for picture in drawn_scenes(kind, 3, 0):
            save_picture(folder / role, picture)
    write_real_pairs(folder / "pairs")
    project.folders = [f"{name.upper()}={folder / name}" for name in ("transmissions", "reflections", "pairs")]
    project.make("repro", "PROFILE=window_own", *project.folders)
    return project


def test_real_and_synthetic_pairs_are_scored_apart_beside_the_input(project):
    reports = project.root / "reports" / "window_own"
    summary, comparison = (pd.read_csv(reports / f"{name}.csv") for name in ("summary", "comparison"))
    for origin in ("synthetic", "photographed"):
        rows = f"origin == '{origin}' and layer == 'transmission'"
        assert list(summary.query(rows).method)[:3] == ["input", "single", "guided"]
        assert list(comparison.query(rows).method) == ["input", "er2net", "nafnet"]
    assert set(summary.query("layer == 'reflection'").origin) == {"synthetic"}
    assert summary[["psnr", "ssim", "ncc", "lmse"]].notna().all(axis=None)
    page = (reports / "index.html").read_text()
    assert "=&lt;b&gt;" in page and "=<b>" not in page and "your own pictures" in page


def test_the_users_pictures_stay_out_of_git_and_the_shared_cache(project):
    assert project.run("git", "status", "--porcelain").split() == ["??", "dvc.lock"]
    assert "<b>" not in (project.root / "dvc.lock").read_text()
    assert not list(project.root.glob(".dvc/cache/files/**/*"))


def test_the_registered_version_cleans_a_photo(project):
    write_rgb(project.root.parent / "a.png", photos()[0])
    command = [".venv/bin/python", "-m", "er2net", "window", "../a.png", "--json", "--reflection", "-o"]
    for out, model in (
        ("../registry", "models:/er2net-window-own@challenger"),
        ("../folder", "work/window_own/export"),
    ):
        assert json.loads(project.run(*command, out, "--model", model).splitlines()[0])["status"] != "failed"
    first, second = (project.root.parent / out / "a.png.reflection.png" for out in ("registry", "folder"))
    assert first.read_bytes() == second.read_bytes()


def test_only_changed_work_reruns(project):
    def planned():
        output = project.run(*MAKE, "repro", "PROFILE=window_own", *project.folders, "ARGS=--dry")
        return re.findall(r"Running stage '(\w+)@", output)

    assert planned() == []
    project.set("window_own", {"contest.rivals.nafnet.length": 3})
    assert planned() == ["fit_nafnet"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["repro", "PROFILE=window", "PAIRS=.."],
            "takes no PAIRS folder. Name one that does, such as PROFILE=window_own",
        ),
        (["repro", "PROFILE=window_own", "PAIRS=sources"], "holds no pairs"),
        (["status", "PROFILE=window_own"], "is for windows"),
        (["release", "PROFILE=window_own"], "Only the window profile is released"),
    ],
)
def test_mistakes_are_named(project, arguments, message):
    assert message in project.make(*arguments, fails=True)


def test_the_ablations_are_compared_with_the_full_networks(project, monkeypatch):
    """In this process, which spares six stages their start."""
    monkeypatch.chdir(project.root)
    params = load_any_profile("window_own")
    params = replace(params, ablation=params.guided.training)
    steps = [(module, f"{kind}_{row}") for row in ABLATIONS for kind, module in (("fit", fit), ("score", score))]
    for module, name in (*steps, (report, "report")):
        module.run(Stage(name, "window_own", params, UNLOGGED))
    table = pd.read_csv("reports/window_own/ablation.csv").query("origin == 'synthetic' and layer == 'transmission'")
    assert list(table.method) == ["input", *ABLATIONS] and table.psnr.is_unique
    assert list(table.difference[2:]) == pytest.approx(list(table.psnr[2:] - table.psnr.iloc[1]), abs=1e-3)
