"""The graph's declarations, and the checks that come before any work."""

import ast
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

from er2net.errors import Er2netError
from pipeline import given
from pipeline.deps import code_deps, imported_files, is_code
from pipeline.graph import read_stages
from pipeline.params import load_profile, read_yaml
from pipeline.preflight import check_folders, check_weights

ROOT = Path(__file__).parents[1]
STAGES = list(read_yaml(ROOT / "dvc.yaml")["stages"])


@pytest.fixture(autouse=True)
def in_root(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.fixture(scope="module")
def nodes():
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        return read_stages("demo", load_profile("demo"))


@pytest.mark.parametrize("name", STAGES)
def test_code_deps_are_what_the_stage_imports(nodes, name):
    assert list(filter(is_code, nodes[name].deps)) == code_deps(name), "Run `make deps`."


def test_imports_are_followed_into_functions_but_not_type_checks():
    files = imported_files("pipeline.portraits")
    assert {Path("er2net/demo/photos.py"), Path("er2net/render/canvas.py")} <= files
    assert Path("pipeline/params.py") not in files


@pytest.mark.parametrize("name", STAGES)
def test_params_and_data_deps_are_what_the_stage_reads(nodes, name):
    code = ast.unparse(ast.parse(Path("pipeline", f"{name}.py").read_text()))
    assert {key.partition(".")[0] for key in nodes[name].params} == set(re.findall(r"\bparams\.(?!yaml)(\w+)", code))
    read = {f"work/demo/{folder}" for folder in re.findall(r"stage\.work / '(\w+)'", code) if folder in STAGES}
    if name == "landmarks":  # Only captures can lack their points.
        assert "work/captures/train_locator" in read_stages("captures", load_profile("captures"))[name].deps
        read.remove("work/demo/train_locator")
    # The locator reads the portraits only in a profile that trains it, and the page reads whatever has been made.
    if name not in ("train_locator", "page"):
        assert {dep for dep in nodes[name].deps if dep.startswith("work/")} == read


def test_releasing_weights_reruns_nothing_in_open():
    nodes = read_stages("open", load_profile("open"))
    assert "work/open/portraits" in nodes["train_locator"].deps
    assert not [
        dep
        for node in nodes.values()
        for dep in node.deps
        if dep.startswith("er2net/weights/") or dep == "er2net/weights"
    ]


def test_starting_weights_are_a_dep():
    params = load_profile("captures")
    assert "work/captures/given/start.safetensors" in read_stages("captures", params)["train"].deps


@pytest.mark.parametrize(
    ("profile", "kind", "name", "expected"),
    [
        ("open", "portraits", "absent", "PORTRAITS=.*absent: no such folder"),
        ("open", "portraits", "notes.txt", "not a folder"),
        ("open", "portraits", ".", "holds no portraits"),
        ("open", "environments", ".", r"holds no environments: no file ends in \.hdr"),
        ("open", "captures", ".", "takes no CAPTURES"),
        ("captures", "backgrounds", ".", "needs CAPTURES=dir"),
        ("captures", "captures", ".", "holds no pairs"),
    ],
)
def test_bad_folders_are_refused(tmp_path, profile, kind, name, expected):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(Er2netError, match=expected):
        check_folders(profile, load_profile(profile), {kind: tmp_path / name})


@pytest.mark.parametrize("name", ["work/captures", "work/captures/train/mine", "."])
def test_a_folder_that_stages_would_overwrite_is_refused(tmp_path, monkeypatch, name):
    params = load_profile("captures")
    monkeypatch.chdir(tmp_path)
    Path(name).mkdir(parents=True, exist_ok=True)
    with pytest.raises(Er2netError, match="overlaps work/captures"):
        check_folders("captures", params, {"captures": Path(name)})


def test_only_weights_that_are_needed_must_exist():
    params, absent = load_profile("demo"), "absent.safetensors"
    train = replace(params.train, losses=replace(params.train.losses, perception=0, vgg=absent))
    params = replace(params, train=train, evaluate=replace(params.evaluate, vgg=absent, lpips_pairs=0))
    check_weights("demo", params)
    for change in (
        {"evaluate": replace(params.evaluate, lpips_pairs=None)},
        {"train": replace(train, start_from=absent)},
        {"train": replace(train, losses=replace(train.losses, perception=0.1))},
    ):
        with pytest.raises(Er2netError, match="no such weight file"):
            check_weights("demo", replace(params, **change))


def test_a_listing_follows_every_change_in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder, elsewhere = tmp_path / "captures", tmp_path / "elsewhere"
    for each in (folder, elsewhere):
        each.mkdir()
    (folder / "input").symlink_to(elsewhere)
    (folder / "broken.jpg").symlink_to(tmp_path / "absent")
    given.link("captures", {"captures": folder})

    def listing():
        given.write_listings("captures")
        return given.listings("captures")["captures"].read_text()

    seen = [listing()]
    assert listing() == seen[0]
    assert str(tmp_path) not in seen[0]
    (photo := elsewhere / "a.jpg").write_text("one")
    seen.append(listing())
    before = photo.stat()
    while photo.stat().st_ctime_ns == before.st_ctime_ns:  # Replaced by a tool that keeps sizes and dates.
        photo.write_text("two")
        os.utime(photo, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert len({*seen, listing()}) == 3

    given.link("captures", {})
    assert given.listings("captures") == {}
    assert photo.read_text() == "two"
