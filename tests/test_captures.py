"""The three intake stages, with the values of the `captures` profile."""

import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from bench.plant import DECOYS, FAULTS, compare, plant
from bench.rig import Sitter, shoot
from er2net.captures.detectors import Detector
from er2net.captures.settings import LandmarkSettings
from er2net.data.pack import Pack
from er2net.data.tables import read_table
from er2net.demo.faces import draw_face
from er2net.demo.photos import shipped_portraits
from er2net.errors import Er2netError
from er2net.eyes import POINT_COLUMNS, eye_centres
from er2net.files import read_rgb, sha256, write_rgb
from er2net.render.canvas import to_bytes
from er2net.runtime import SHIPPED
from er2net.view import STRIP_EYE_LINE, View, warp
from pipeline import color_correct, landmarks, validate
from pipeline.params import load_profile
from pipeline.stage import Stage

PARAMS = load_profile("captures", Path(__file__).parents[1] / "params.yaml")
STAGES = {"validate": validate, "landmarks": landmarks, "color_correct": color_correct}
WORK, CAPTURES = Path("work/test"), Path("captures")
SIDE = 384


class Log(dict):
    def metrics(self, values, step=0):
        self.update(values)

    def artifact(self, path):
        assert path.is_file()


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (WORK / "given").mkdir(parents=True)
    (WORK / "given" / "captures").symlink_to(tmp_path / CAPTURES)


def run(view=PARAMS.view, **limits):
    """Run the stages, and return each one's metrics."""
    limits = {"min_pairs_per_split": 0, "max_rejected_share": 1, **limits}
    params, logs = replace(PARAMS, view=view, validate=replace(PARAMS.validate, **limits)), {}
    for name, module in STAGES.items():
        shutil.rmtree(WORK / name, ignore_errors=True)
        module.run(Stage(name, "test", params, logs.setdefault(name, Log())))
    return logs


def rejects(stage="color_correct"):
    return read_table(WORK / stage / "rejects.csv", ["file", "reason"])


def packed():
    return Pack(WORK / "color_correct")


def hashes(folder):
    return {path: sha256(path) for path in folder.rglob("*") if path.is_file()}


def sitting(seed, side=SIDE):
    rng = np.random.default_rng(seed)
    sitter = Sitter.seat(rng, *draw_face(rng)[:2], side)
    return rng, sitter, sitter.scene(sitter.glare(rng, "softbox"))


def save(name, glare, clean, points, root=CAPTURES, **cells):
    """Add a pair, with `{}` in its name for the role's folder, and a row in captures.csv."""
    write_rgb(root / name.format("input"), glare)
    write_rgb(root / name.format("target"), clean)
    row = {"file": name.format("input"), **cells}
    row |= {} if points is None else dict(zip(POINT_COLUMNS, points.flat, strict=True))
    listing = root / "captures.csv"
    earlier = [pd.read_csv(listing)] if listing.exists() else []
    pd.concat([*earlier, pd.DataFrame([row])]).to_csv(listing, index=False)


def add(name, seed, **cells):
    rng, sitter, glare = sitting(seed)
    save(name, shoot(rng, glare), shoot(rng, sitter.scene(), 0.004, 0.05), sitter.points, **cells)


def test_each_planted_pair_is_rejected_for_its_reason_and_no_other():
    rng, kinds = np.random.default_rng(0), [*FAULTS, *DECOYS, "", "", "", ""]
    portraits = ((f"pair-{n}", f"person-{n}", *draw_face(np.random.default_rng(n))[:2]) for n in range(len(kinds)))
    planted = plant(portraits, kinds, CAPTURES, rng, SIDE)
    before = hashes(CAPTURES)
    run()
    counts = compare(planted, rejects())
    assert counts.rejected.tolist() == [1] * len(FAULTS) + [0]
    # Open eyes are darker than shut ones, so beside faint glare a blink in the target can pass for a swap.
    assert counts.with_its_reason.drop(["blink_in_target", "good"]).all()
    assert len(packed()) == 8
    assert hashes(CAPTURES) == before

    with pytest.raises(Er2netError, match=r"of 19 photographed pairs are rejected \(.*2 unreadable.*allows 20%"):
        run(max_rejected_share=0.2)
    assert "missing_partner" in rejects("validate").reason.tolist()


def test_a_swap_is_caught_on_a_small_face_in_a_changing_scene():
    rng, sitter, glare = sitting(0)
    shots = np.full((2, 1200, 1200, 3), 100, np.uint8)
    shots[:, :SIDE, :SIDE] = shoot(rng, sitter.scene()), shoot(rng, glare)
    shots[0, 800:900, 800:900] = 255
    save("{}/a.jpg", *shots, sitter.points)
    add("{}/b.jpg", 1)
    run()
    assert rejects().stage.tolist() == ["landmarks"]


def test_the_share_limit_counts_all_stages_together():
    for seed in range(3):
        add(f"{{}}/{seed}.jpg", seed)
    (CAPTURES / "target/0.jpg").unlink()
    rng, sitter, _ = sitting(3)
    save("{}/blink.jpg", shoot(rng, sitter.scene(blink=True)), shoot(rng, sitter.scene()), sitter.points)
    with pytest.raises(Er2netError, match="2 of 4 photographed pairs are rejected"):
        run(max_rejected_share=0.3)
    assert rejects("landmarks").reason.tolist() == ["missing_partner", "blink"]


def test_an_empty_split_stops_the_run():
    add("train/{}/a.jpg", 0)
    with pytest.raises(Er2netError, match="The val split has 0 good pairs"):
        run(min_pairs_per_split=1)


@pytest.mark.parametrize("second_seed", [0, 1], ids=["a copy", "another pair"])
def test_a_person_in_two_splits_stops_the_run(second_seed):
    add("train/{}/a.jpg", 0, person="Anna")
    add("test/{}/b.jpg", second_seed, person="anna")
    with pytest.raises(Er2netError, match=r"anna is in test with test/input/b.jpg; anna is in train"):
        run()
    assert rejects("validate").reason.tolist() == ["leak", "leak"]


def test_a_target_in_two_splits_stops_the_run():
    rng, sitter, glare = sitting(0)
    clean = shoot(rng, sitter.scene())
    save("train/{}/a.jpg", shoot(rng, glare), clean, sitter.points)
    save("val/{}/b.jpg", shoot(rng, sitter.scene(sitter.glare(rng, "ring"))), clean, sitter.points)
    with pytest.raises(Er2netError, match="shares its target with another split"):
        run()


def test_the_person_comes_from_the_listing_then_a_pattern_or_a_subfolder():
    add("{}/anna/bo_1.jpg", 0, person="Cy")
    add("{}/anna/bo_2.jpg", 1)
    add("may/{}/3.jpg", 2)
    assert run()["validate"]["pairs_without_person"] == 1
    assert packed().table.person[:2].tolist() == ["Cy", "anna"]
    assert packed().table.person_known.tolist() == [True, True, False]
    run(person_pattern="^([^_]+)_")
    assert packed().table.person[:2].tolist() == ["Cy", "bo"]
    assert run(person_from_subfolder=False)["validate"]["pairs_without_person"] == 2


@pytest.mark.parametrize("view", [PARAMS.view, View("whole", 128, 128)])
def test_the_target_is_aligned_and_matched_without_taking_on_the_glare(view):
    _, sitter, _ = sitting(0, 768)
    truth, eyes = sitter.scene(), eye_centres(sitter.points)
    veil = np.zeros_like(truth)
    for eye in eyes:
        cv2.circle(veil, eye.astype(int), int(0.4 * (eyes[1, 0] - eyes[0, 0])), (0.02, 0.1, 0.02), -1)
    motion = cv2.getRotationMatrix2D((300, 400), 0.3, 1.002) + np.array([[0, 0, 4.4], [0, 0, -2.7]])
    drifted = warp(truth, motion, (768, 768)) * np.float32([0.8, 0.85, 0.72])
    save("{}/a.png", to_bytes(truth + veil), to_bytes(drifted), sitter.points)
    metrics, pack = run(view)["color_correct"], packed()
    expected = warp(to_bytes(truth), view.matrix(eyes, truth.shape), view.size)
    assert cv2.PSNR(pack.pair(0)[1], expected) > 42
    assert cv2.PSNR(pack.full_pair(0)[1], to_bytes(truth)) > 42
    assert metrics["mse_after_photographed"] < metrics["mse_before_photographed"] / 10


def test_rendered_pairs_keep_their_pixels_and_their_columns():
    (WORK / "given" / "captures").unlink()
    _, sitter, glare = sitting(0)
    clean, root = to_bytes(sitter.scene()), WORK / "synthesize"
    save("train/{}/a.jpg", to_bytes(glare), clean, sitter.points, root, person="a", glasses=1, area=0.25)
    save("train/{}/b.jpg", clean, clean, sitter.points, root, person="a", glasses=0, area=0)
    run(max_rejected_share=0)
    pack = pickle.loads(pickle.dumps(packed()))
    assert pack.table[["origin", "glasses", "area"]].to_numpy().tolist() == [
        ["rendered", True, 0.25],
        ["rendered", False, 0],
    ]
    target, matrix = read_rgb(root / "train/target/a.jpg"), pack.view.matrix(eye_centres(sitter.points), clean.shape)
    assert np.array_equal(pack.full_pair(0)[1], target)
    assert np.array_equal(pack.pair(0)[1], warp(target, matrix, pack.view.size))
    assert np.array_equal(*pack.pair(1))
    assert np.allclose(
        eye_centres(pack.points(0)).mean(0), ((pack.view.width - 1) / 2, STRIP_EYE_LINE * pack.view.height)
    )


def test_a_retouched_pair_that_already_matches_is_left_alone():
    _, sitter, glare = sitting(1)
    save("{}/a.png", to_bytes(glare), to_bytes(sitter.scene()), sitter.points)
    run()
    assert np.array_equal(packed().full_pair(0)[1], to_bytes(sitter.scene()))


def test_exif_rotation_gives_the_same_pair():
    add("{}/a.png", 0)
    run()
    upright = np.array(packed().pair(0))
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(read_rgb(CAPTURES / "input/a.png"))).save(CAPTURES / "input/a.png", exif=exif)
    run()
    assert np.array_equal(packed().pair(0), upright)


def test_only_new_pairs_are_decoded_and_the_result_is_that_of_a_fresh_run():
    for seed in range(3):
        add(f"{{}}/{seed}.jpg", seed)
    run()
    add("{}/new.jpg", 3)
    assert [log["decoded"] for log in run().values()] == [1, 1, 1]
    incremental = [hashes(WORK / name) for name in STAGES]
    shutil.rmtree(WORK / "cache")
    assert [log["decoded"] for log in run().values()] == [4, 4, 4]
    assert [hashes(WORK / name) for name in STAGES] == incremental


def test_a_removed_pair_leaves_the_cache():
    add("{}/a.jpg", 0)
    add("{}/b.jpg", 1)
    run()
    row, cache = packed().pair(1)[1][56].tobytes()[:300], WORK / "cache/color_correct.sqlite"
    assert row in cache.read_bytes()
    for role in ("input", "target"):
        (CAPTURES / role / "b.jpg").unlink()
    run()
    assert row not in cache.read_bytes()


def test_a_photo_that_changed_after_validation_is_not_used():
    add("{}/a.jpg", 0)
    run()
    shutil.copy(CAPTURES / "input/a.jpg", CAPTURES / "target/a.jpg")
    with pytest.raises(Er2netError, match="has changed or gone"):
        packed().full_pair(0)


def test_bad_points_shut_eyes_and_oversized_photos_are_rejected():
    rng, sitter, glare = sitting(0)
    shut = sitter.points.copy()
    shut[[11, 12, 17, 18]] = shut[[15, 14, 21, 20]]
    for name, points in (("good", sitter.points), ("outside", sitter.points + SIDE), ("shut", shut)):
        save(f"{{}}/{name}.jpg", shoot(rng, glare), shoot(rng, sitter.scene()), points)
    save("{}/large.jpg", *np.zeros((2, 1000, 1000, 3), np.uint8), sitter.points)
    run(max_megapixels=0.5)
    assert rejects().reason.tolist() == ["unreadable", "bad_points", "blink"]
    assert "1000x1000 is outside the limits" in rejects().detail.iloc[0]


def test_the_locator_finds_unlisted_points_and_keeps_listed_centres():
    portrait = next(shipped_portraits())
    photo, eyes = portrait.picture.rgb, eye_centres(portrait.points)
    centres = dict(zip(["eye0_x", "eye0_y", "eye1_x", "eye1_y"], (eyes + 2).flat, strict=True))
    save("{}/a.png", photo, photo, None)
    save("{}/b.png", photo // 2, photo // 2, None, **centres)
    save("{}/wall.png", *np.full((2, 200, 200, 3), 90, np.uint8), None)
    with pytest.raises(Er2netError, match="holds no eye locator"):
        run()
    (WORK / "train_locator").symlink_to(SHIPPED)
    run()
    found, listed = map(eye_centres, packed().table[POINT_COLUMNS].to_numpy().reshape(2, 22, 2))
    assert np.abs(found - eyes).max() < 6
    assert np.allclose(listed, eyes + 2, atol=0.02)
    assert rejects().reason.tolist() == ["no_face"]


def test_face_alignment_runs_from_local_weight_files():
    import torch
    from face_alignment.detection.sfd.net_s3fd import s3fd
    from face_alignment.models import FAN

    torch.manual_seed(0)
    torch.save(faces := s3fd().state_dict(), "face.pth")
    torch.save(FAN(4).state_dict(), "points.pth")
    photo, eyes = draw_face(np.random.default_rng(0))[0][::4, ::4].copy(), np.array([(30.0, 40), (55, 41)])
    with pytest.raises(Er2netError, match="are not face-alignment's"):
        Detector(LandmarkSettings("face_alignment", "face.pth", "face.pth", 0.2), Path())(photo, None)

    for name in faces:  # Random weights would see faces everywhere.
        if name.endswith("conf.bias"):
            faces[name][-1] = -100
    torch.save(faces, "face.pth")
    detector = Detector(LandmarkSettings("face_alignment", "face.pth", "points.pth", 0.2), Path())
    assert detector(photo, None) is None
    points = detector(photo, eyes)
    assert points.shape == (22, 2) and np.allclose(eye_centres(points), eyes)
