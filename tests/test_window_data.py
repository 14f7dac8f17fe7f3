import hashlib
import tarfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.window import photos
from er2net import Er2netError
from er2net.data.library_writer import Picture
from er2net.data.sources import read_list
from er2net.demo.scenes import drawn_scenes
from er2net.files import write_rgb
from er2net.network.model import ER2Net
from er2net.view import View
from er2net.window.deploy import load_guided, save_guided
from er2net.window.layout import find_real_pairs
from er2net.window.library import ROLES, fetch_archived, read_synthesis, write_library
from er2net.window.network import GuidedNet, presence
from er2net.window.pairs import real_pairs, write_pairs
from er2net.window.samples import SinglePhotos, guided_batch
from er2net.window.settings import GuidedSettings
from er2net.window.tasks import GuidedTask, SingleTask
from pipeline.given import link
from pipeline.params import load_any_profile, load_profile
from pipeline.stage import Stage
from pipeline.window.page import free_scenes

ROOT = Path(__file__).parent.parent
PARAMS = load_any_profile("window", ROOT / "params.yaml")
NETWORK = GuidedSettings([8, 8, 8], [0, 1, 0], [0, 1], [0, 1], attention=True, aligned=True)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    write_library(folder, [(drawn_scenes(kind, 4, 0), ROLES) for kind in ("environments", "backgrounds")])
    return {split: read_synthesis(folder, split, PARAMS.synthesis) for split in ("train", "val", "test")}


@settings(derandomize=True, deadline=None, max_examples=40)
@given(seed=st.integers(0, 10_000))
def test_glass_only_adds_light_to_a_slightly_dimmed_scene(library, seed):
    made = library["train"](np.random.default_rng(seed), (48, 32))
    assert made.input.shape == made.target.shape == made.reflection.shape == (32, 48, 3)
    assert (made.input >= 0.8 * made.target - 1).all() and made.reflection.any()
    assert made.sources[0] != made.sources[-1]
    clean = library["train"](np.random.default_rng(seed), (48, 32), clean=True)
    assert np.array_equal(clean.input, made.target) and np.array_equal(clean.target, made.target)


def test_no_scene_is_in_two_splits(library):
    rng = np.random.default_rng(0)
    seen = [{name for _ in range(60) for name in each(rng, (32, 32)).sources} for each in library.values()]
    assert sum(map(len, seen)) == len(set.union(*seen)) == 8


def test_extras_are_for_training_only(tmp_path):
    extras = [replace(each, file=f"extra-{each.file}") for each in drawn_scenes("backgrounds", 3, 1)]
    write_library(tmp_path, [(drawn_scenes("backgrounds", 6, 0), ROLES)], extras)
    rng, shares = np.random.default_rng(0), {}
    for split in ("train", "val", "test"):
        synthesis = read_synthesis(tmp_path, split, PARAMS.synthesis)
        shares[split] = np.mean([synthesis(rng, (32, 32)).sources[0].startswith("extra-") for _ in range(100)])
    assert shares == {"train": pytest.approx(PARAMS.synthesis.extra_share, abs=0.15), "val": 0, "test": 0}


def test_a_picture_in_both_folders_has_one_split(tmp_path):
    pictures = list(drawn_scenes("backgrounds", 6, 0))
    renamed = [replace(each, file=f"copy-{each.file}") for each in pictures]
    table = write_library(tmp_path, [(pictures, ROLES[:1]), (renamed, ROLES[1:])])
    assert len(table) == 6 and table[list(ROLES)].all(axis=None)
    with pytest.raises(Er2netError, match="There are 2 reflections"):
        write_library(tmp_path, [(pictures[:3], ROLES[:1]), (pictures[4:], ROLES[1:])])
    with pytest.raises(Er2netError, match=r"icon\.png"):
        write_library(tmp_path, [([Picture("icon.png", np.zeros((16, 16, 3), np.uint8))], ROLES)])


def test_listed_members_come_out_of_an_archive(tmp_path):
    write_rgb(tmp_path / "a.png", photos()[1])
    with tarfile.open(tmp_path / "all.tar.xz", "w:xz") as archive:
        archive.add(tmp_path / "a.png", "in/a.png")
        archive.add(tmp_path / "a.png", "in/other.png")
    digest = hashlib.sha256((tmp_path / "all.tar.xz").read_bytes()).hexdigest()
    (tmp_path / "all.tar.xz").rename(tmp_path / digest)
    listed = pd.DataFrame([{"file": "b.jpg", "member": "in/a.png", "url": "unused", "source_sha256": digest}])
    [picture] = fetch_archived(listed, tmp_path)
    assert picture.file == "b.jpg" and np.array_equal(picture.rgb, photos()[1])
    with pytest.raises(Er2netError, match=r"all\.tar\.xz holds no file in/lost\.png"):
        list(fetch_archived(listed.assign(member="in/lost.png", archive="all.tar.xz"), tmp_path))


def test_every_listed_scene_has_a_permissive_licence_and_a_credit():
    listed = read_list(ROOT / "sources", "scenes")
    assert listed.licence.str.fullmatch(
        r"CC0-1\.0|Unlicense|CC-BY-\d\.0|Apache-2\.0|MIT|LicenseRef-public-domain"
    ).all()
    assert listed.credit.str.len().all() and listed.file.is_unique


@pytest.mark.parametrize("changes", [{}, {"attention": False}, {"aligned": False}], ids=str)
def test_every_part_of_the_guided_networks_learns(library, changes, tmp_path):
    torch.manual_seed(0)
    network, view = GuidedNet(replace(NETWORK, **changes)), View("whole", 32, 32)
    task = GuidedTask(network, view, PARAMS.guided.training.schedule, 1, library["train"], library["val"])
    batch = task.batch(np.random.default_rng(0), 0, 8)
    sum(task.losses(batch, 0).values()).backward()
    assert [name for name, each in network.named_parameters() if each.ndim == 4 and not each.grad.any()] == []
    save_guided(tmp_path / "guided.safetensors", network.eval(), view)
    loaded, stored_view = load_guided(tmp_path / "guided.safetensors")
    assert stored_view == view
    assert torch.equal(loaded(batch["planes"]).transmission, network(batch["planes"]).transmission)


def test_single_learns_which_of_two_photos_has_the_reflection(library):
    torch.manual_seed(0)
    training = replace(PARAMS.single.training, side=32, start_scale=1)
    network = ER2Net(PARAMS.single.network, training.largest)
    task = SingleTask(network, PARAMS.single, training, SinglePhotos(library["train"]), 0, []).train()
    batch, optimizer = task.batch(np.random.default_rng(0), 0, 4), torch.optim.Adam(network.parameters(), 0.003)
    for _ in range(25):
        optimizer.zero_grad()
        task.losses(batch, 0)["presence"].backward()
        optimizer.step()
    reflecting, clean = presence(network(torch.cat([batch["input"], batch["target"][:2]])).detection_logits).split(4)
    assert reflecting.min() > 0 > clean.max()


def test_a_true_scene_lies_on_its_reflection_and_a_stranger_does_not(library):
    batch = guided_batch(np.random.default_rng(0), library["train"], (64, 64), 48, aligned=True)
    scenes, reflections = (each.mean(1).flatten(1) for each in (batch["planes"][:, 3:6], batch["reflection"]))
    likeness = torch.stack([torch.stack(both).corrcoef()[0, 1] for both in zip(scenes, reflections, strict=True)])
    assert likeness[batch["match"] == 1].median() > 0.6 > likeness[batch["match"] == 0].nanmedian() + 0.15


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize(
    "names",
    [
        ["input/a.jpg", "target/a.png", "reflection/a.jpg"],
        ["Wild/Blended/A.JPG", "Wild/transmission_layer/a.jpg", "Wild/reflection_layer/a.jpg"],
        ["withgt/7/m.jpg", "withgt/7/g.jpg", "withgt/7/r.jpg"],
        ["Focus/ab/11/ab-5-m-11.png", "Focus/ab/11/ab-5-g-11.png", "Focus/ab/11/ab-5-r-11.png"],
        ["3/3-Focus-11-m.jpg", "3/3-Focus-11-g.jpg", "3/3-Focus-11-r.jpg"],
    ],
    ids=lambda names: names[0],
)
def test_each_layout_of_real_pairs_is_found(tmp_path, names):
    touch(tmp_path, *names, "readme.txt", "cover.jpg", ".hidden/m.jpg")
    [pair] = find_real_pairs(tmp_path)
    assert [str(pair[role]) for role in ("input", "target", "reflection")] == names


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a.jpg"], "holds no pairs"),
        (["input/a.jpg", "target/b.jpg"], r"a\.jpg has no target"),
        (["input/a.jpg", "input/a.png", "target/a.jpg"], "both the input"),
    ],
)
def test_a_folder_that_is_unclear_names_the_cause(tmp_path, names, message):
    touch(tmp_path, *names)
    with pytest.raises(Er2netError, match=message):
        find_real_pairs(tmp_path)


def write_real_pairs(folder, scenes=4, shots=2):
    rng = np.random.default_rng(0)
    for scene in range(scenes):
        target = cv2.resize(rng.integers(0, 200, (6, 6, 3), np.uint8), (60, 48))
        for shot in range(shots):
            opposite = cv2.resize(rng.integers(0, 256, (6, 6, 3), np.uint8), (60, 48))
            pictures = {"input": target + opposite[:, ::-1] // 5, "target": target + shot, "scene": opposite}
            for role, rgb in pictures.items():
                write_rgb(folder / role / f"=<b>{shot}{scene}.png", rgb)
    return folder


def test_shots_of_one_scene_stay_in_one_split(tmp_path):
    real = write_real_pairs(tmp_path / "real", shots=3)
    table = write_pairs(tmp_path / "out", real_pairs(real, PARAMS.pairs))
    assert table.scene.nunique() == 4 and table.groupby("scene").split.nunique().eq(1).all()
    assert set(table.split) == {"train", "val", "test"}
    everything = write_pairs(tmp_path / "out", real_pairs(real, replace(PARAMS.pairs, real_split="test")))
    assert set(everything.split) == {"test"}
    write_rgb(real / "target" / "=<b>00.png", np.zeros((50, 60, 3), np.uint8))
    with pytest.raises(Er2netError, match="another size"):
        list(real_pairs(real, PARAMS.pairs))


def test_a_users_picture_under_a_listed_name_is_not_published(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sources").symlink_to(ROOT / "sources")
    stage, names = Stage("page", "window", PARAMS, None), ["city.jpg", "dog.jpg", "kodak-3.jpg"]
    pictures = [replace(each, file=name) for each, name in zip(drawn_scenes("backgrounds", 3, 0), names, strict=True)]
    write_library(stage.work / "scenes", [(pictures, ROLES)])
    assert set(free_scenes(stage)) == {"city.jpg", "dog.jpg"}
    link("window", {"backgrounds": tmp_path})
    assert free_scenes(stage) == {}


def test_the_eyeglass_commands_refuse_a_window_profile():
    with pytest.raises(Er2netError, match="is for windows"):
        load_profile("window", ROOT / "params.yaml")
