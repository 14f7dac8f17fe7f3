"""The locator's data and its stage, on a tiny library."""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st

from er2net.data.library_writer import Picture, Portrait, write_faces, write_scenes
from er2net.data.portraits import Library
from er2net.errors import Er2netError
from er2net.eyes import eye_centres, eye_distance, transform, typical_points
from er2net.locator import Locator
from er2net.locator.looks import CHECK, FILES, SCOUT_STRIDE, cell_centres
from er2net.locator.pool import SPRITE_EYES, Pool, Sprite, build_pool
from er2net.locator.pyramid import Pyramid
from er2net.locator.settings import LocatorSettings, LocatorTraining
from er2net.locator.tasks import CHECK_DRILL, InspectorTask, ScoutTask
from er2net.runtime import SHIPPED
from er2net.training.schedule import Schedule
from pipeline import train_locator
from pipeline.stage import Stage

EYES = np.array([(103.5, 101.0), (146.5, 103.5)])
SCHEDULE = Schedule(2, "steps", 4, "muon", 0.003, 0, "linear", 1, 1, 0)
TINY = LocatorTraining(seed=0, faces=6, clutter=1, mining_rounds=1, scout=SCHEDULE, check=SCHEDULE, detail=SCHEDULE)


class Log:
    def __init__(self, stop_at=None):
        self.names, self.files, self.stop_at = set(), [], stop_at

    def metrics(self, values, step=0):
        if self.stop_at in values:
            raise KeyboardInterrupt
        self.names |= set(values)

    def artifact(self, path):
        self.files.append(path.name)


def run_stage(training, log):
    stage = Stage("train_locator", "open", SimpleNamespace(train_locator=LocatorSettings(training)), log)
    train_locator.run(stage)
    return stage


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder, head = tmp_path / "work/open/portraits", skimage.data.astronaut()[:256, 100:356]
    photo = cv2.resize(skimage.data.coffee(), (128, 64))
    write_faces(folder, [Portrait(Picture(f"{n}.png", head), n, "", False, typical_points(EYES), EYES) for n in "abc"])
    environments = [Picture(f"{name}.hdr", photo / np.float32(200)) for name in "abc"]
    write_scenes(folder, {"environments": environments, "backgrounds": [Picture(f"{n}.png", photo) for n in "abc"]})
    return Library(folder)


def test_the_stage_resumes_and_writes_a_locator_that_runs(library, capsys):
    with pytest.raises(KeyboardInterrupt):
        run_stage(TINY, Log(stop_at="check_loss"))
    stage = run_stage(TINY, log := Log())
    assert capsys.readouterr().out.count("Resuming") == 1
    assert {"check_val_eyes", "detail_val_glasses"} <= log.names
    assert "scout_loss" not in log.names
    assert log.files == FILES
    assert not list(stage.work.rglob("*.pt"))
    face = Locator.load(stage.out).describe(library.subject(0).rgb, EYES)
    assert np.abs(face.points - typical_points(EYES)).max() < 5


def test_without_training_the_stage_copies_the_shipped_locator(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stage = run_stage(None, Log())
    assert all((stage.out / name).read_bytes() == (SHIPPED / name).read_bytes() for name in FILES)


def test_a_pool_is_seeded_aligned_and_reads_only_its_split(library):
    for table, folders in ((library.faces, ["faces"]), (library.scenes, ["environments", "backgrounds"])):
        for file in table.file[table.split != "train"]:
            for folder in folders:
                (library.folder / folder / file).unlink(missing_ok=True)
    first, second = (build_pool(library, "train", 8, 1, np.random.default_rng(0)) for _ in range(2))
    assert [sprite.glasses for sprite in first.sprites] == [False, True] * 4
    for sprite, again in zip(first.sprites, second.sprites, strict=True):
        assert np.array_equal(sprite.picture.levels[0], again.picture.levels[0])
        assert np.allclose(eye_centres(sprite.points), [(-0.5, 0), (0.5, 0)], atol=0.02)


def test_a_split_without_bare_faces_is_named(library):
    library.faces["glasses"] = 1
    with pytest.raises(Er2netError, match="a face without glasses"):
        build_pool(library, "train", 2, 0, np.random.default_rng(0))


def test_too_few_faces_are_refused():
    with pytest.raises(Er2netError, match="faces must be at least 2"):
        replace(TINY, faces=1)


def spotted_pool():
    """One head that is black but for its white eyes, and a black background."""
    rgb = np.zeros((208, 192, 3), np.uint8)
    for eye in SPRITE_EYES:
        cv2.circle(rgb, eye.round().astype(int).tolist(), 12, (255, 255, 255), -1)
    points = typical_points(np.array([(-0.5, 0), (0.5, 0)]))
    return Pool([Sprite(Pyramid(rgb), points, False)], [Pyramid(np.zeros_like(rgb))], [])


def share_on_spots(pairs):
    """Of (picture, eyes) pairs, those whose labelled eyes are both brighter than the point between them."""
    levels = [
        [cv2.getRectSubPix(picture, (1, 1), point.tolist()).mean() for point in (*eyes, eyes.mean(0))]
        for picture, eyes in pairs
    ]
    return np.mean([min(left, right) > between for left, right, between in levels])


@settings(derandomize=True, deadline=None, max_examples=5)
@given(st.integers(0, 2**32))
def test_labels_follow_the_eyes_through_every_augmentation(seed):
    pool, rng = spotted_pool(), np.random.default_rng(seed)
    task, to_crop = InspectorTask(pool, pool, CHECK, CHECK_DRILL, []), cv2.invertAffineTransform(CHECK.to_face)
    crops = [
        (s["pictures"], transform(eye_centres(s["points"]), to_crop))
        for s in (task.sample(pool, rng) for _ in range(40))
    ]
    assert share_on_spots(crops) > 0.85
    assert all(eyes[0, 0] < eyes[1, 0] for _, eyes in crops)

    scout, scenes = ScoutTask(pool, pool), []
    for sample in (scout.sample(pool, rng) for _ in range(30)):
        row, column = np.unravel_index(sample["heat"].argmax(), sample["heat"].shape)
        offset, across = sample["geometry"][row, column].reshape(2, 2) * SCOUT_STRIDE
        scenes.append((sample["pictures"], cell_centres(row, column) + offset + np.outer((-0.5, 0.5), across)))
    assert share_on_spots(scenes) > 0.85
    assert all(6 < eye_distance(eyes) < 16 for _, eyes in scenes)
