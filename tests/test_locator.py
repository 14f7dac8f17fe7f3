"""The shipped locator, on two public-domain portraits that it never trained on."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import matplotlib.cbook
import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st

from bench import locator as bench
from er2net.errors import Er2netError
from er2net.eyes import eye_centres, eye_distance, transform
from er2net.files import read_rgb, write_rgb
from er2net.locator import Locator, largest, scout
from er2net.locator.looks import FILES
from er2net.locator.pyramid import Pyramid
from er2net.runtime import SHIPPED
from er2net.view import compose, scaling, shift

BARE = bench.Case(skimage.data.astronaut(), np.array([[(203.5, 101.0), (246.5, 103.5)]]), ["bare"])
WEARER = bench.Case(
    read_rgb(matplotlib.cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)),
    np.array([[(221.0, 190.5), (305.5, 187.0)]]),
    ["glasses"],
)
both = pytest.mark.parametrize("case", [BARE, WEARER], ids=["bare", "wearer"])
seeded = settings(derandomize=True, deadline=None, max_examples=25)


@pytest.fixture(scope="module")
def locator():
    return Locator.load(threads=1)


def assert_found(faces, case, within=0.1):
    assert len(faces) == len(case.eyes)
    for eyes, group in zip(case.eyes, case.groups, strict=True):
        face = min(faces, key=lambda face: np.abs(face.eyes - eyes).max())
        assert np.linalg.norm(face.eyes - eyes, axis=1).max() < within * eye_distance(eyes)
        assert face.wears_glasses == (group == "glasses")


@both
def test_eyes_points_and_glasses_are_read(locator, case):
    faces = locator.find(case.rgb)
    assert_found(faces, case, within=0.06)
    assert np.allclose(eye_centres(faces[0].points), faces[0].eyes)
    assert faces[0].points[:10, 1].max() < faces[0].eyes[:, 1].max()


@both
@pytest.mark.parametrize("change", [bench.tilted, bench.close_up, bench.dark_webcam])
def test_hard_shots_are_read(locator, case, change):
    changed = change(case, np.random.default_rng(0))
    assert_found(locator.find(changed.rgb), changed)


@seeded
@given(st.sampled_from([BARE, WEARER]), st.floats(20, 220), st.floats(-40, 40))
def test_any_size_and_tilt_is_found(locator, case, distance, degrees):
    turned = case.warped(cv2.getRotationMatrix2D(case.eyes[0].mean(0), degrees, 1), (512, 384))
    changed = bench.resized(turned, distance)
    assert_found(locator.find(changed.rgb), changed)


def test_a_face_is_found_when_glare_hides_both_eyes(locator):
    rgb = WEARER.rgb.copy()
    for eye in WEARER.eyes[0]:
        cv2.ellipse(rgb, (eye.tolist(), (46, 32), 0), (150, 255, 190), -1)
    assert_found(locator.find(rgb), WEARER, within=0.15)


def test_a_group_comes_once_each_from_left_to_right(locator):
    group = bench.crowd([BARE, WEARER] * 15)
    faces = locator.find(group.rgb)
    assert_found(faces, group)
    middles = [face.eyes[:, 0].mean() for face in faces]
    assert middles == sorted(middles)


def test_the_largest_face_need_not_be_the_first(locator):
    faces = locator.find(np.hstack([BARE.rgb, WEARER.rgb[:512]]))
    assert len(faces) == 2
    assert largest(faces) is faces[1]


def test_small_faces_are_found_only_on_request(locator):
    small = bench.resized(WEARER, 11)
    assert locator.find(small.rgb) == []
    assert len(locator.find(small.rgb, min_eye_distance=10)) == 1


@pytest.mark.parametrize("name", ["coffee", "rocket", "brick", "page"])
def test_pictures_without_a_face_give_none(locator, name):
    picture = getattr(skimage.data, name)()
    assert locator.find(picture if picture.ndim == 3 else np.dstack([picture] * 3)) == []


@seeded
@given(st.integers(1, 90), st.sampled_from([1, 2, 7, 33, 500, 40_000]), st.booleans(), st.integers(0, 255))
def test_blank_pictures_of_any_shape_give_none(locator, short, long, upright, level):
    assert locator.find(np.full((long, short, 3) if upright else (short, long, 3), level, np.uint8)) == []


@both
def test_describe_keeps_the_given_eyes(locator, case):
    eyes = case.eyes[0] + np.array([(2, -1), (1, 2)])
    face = locator.describe(case.rgb, eyes)
    assert np.array_equal(face.eyes, eyes)
    assert np.allclose(eye_centres(face.points), eyes)
    assert face.wears_glasses == (case is WEARER)
    assert face.score > 0.9 > locator.describe(case.rgb, eyes + np.array([0, 280])).score


def test_threads_may_share_a_locator(locator):
    pictures = [BARE.rgb, WEARER.rgb, WEARER.rgb[:, ::-1]] * 3
    with ThreadPoolExecutor(4) as threads:
        for rgb, (face,) in zip(pictures, threads.map(locator.find, pictures), strict=True):
            assert np.array_equal(face.points, locator.find(rgb)[0].points)


def test_tiles_leave_no_seam(locator, monkeypatch):
    pyramid = Pyramid(bench.crowd([BARE, WEARER] * 6).rgb)
    whole = locator.scout.scan(pyramid, 16, 0.3)
    monkeypatch.setattr(scout, "TILE", 64)
    for tiled, expected in zip(locator.scout.scan(pyramid, 16, 0.3), whole, strict=True):
        assert np.allclose(tiled, expected, atol=1e-3)


@seeded
@given(st.floats(0.7, 12), st.floats(-5, 5), st.floats(-5, 5))
def test_every_pyramid_level_puts_a_spot_in_the_same_place(reduction, x, y):
    rgb = np.zeros((401, 403, 3), np.uint8)
    rgb[185:216, 185:216] = 255
    rgb = cv2.GaussianBlur(rgb, (0, 0), reduction)
    to_photo = compose(shift(200 + x - 40 * reduction, 200 + y - 40 * reduction), scaling(reduction, reduction))
    moments = cv2.moments(Pyramid(rgb).cut(to_photo, (80, 80), cv2.BORDER_REPLICATE)[..., 0])
    centre = transform(np.array([moments["m10"], moments["m01"]]) / moments["m00"], to_photo)
    assert np.abs(centre - 200).max() < 0.05 * max(1, reduction)


@pytest.mark.parametrize("rgb", [BARE.rgb[..., 0], BARE.rgb.astype(np.float32), BARE.rgb[:0]])
def test_other_arrays_are_refused(locator, rgb):
    with pytest.raises(Er2netError, match="uint8 picture"):
        locator.find(rgb)


@pytest.mark.parametrize("distance", [0, 3, -20, np.nan, np.inf])
def test_a_senseless_minimum_is_refused(locator, distance):
    with pytest.raises(Er2netError, match="at least 4 pixels"):
        locator.find(BARE.rgb, distance)


def test_a_search_too_large_for_memory_is_refused(locator):
    with pytest.raises(Er2netError, match="at least 7 pixels"):
        locator.find(np.zeros((9000, 10_000, 3), np.uint8), 4)


@pytest.mark.parametrize("eyes", [[(1, 1), (1, 1)], [(1, 1), (np.nan, 1)], [1, 2, 3]])
def test_senseless_eyes_are_refused(locator, eyes):
    with pytest.raises(Er2netError, match="two different points"):
        locator.describe(BARE.rgb, eyes)


def test_missing_weights_are_named(tmp_path):
    with pytest.raises(Er2netError, match=r"locator-scout\.onnx"):
        Locator.load(tmp_path)


def test_finding_needs_no_training_library_and_under_4_mb():
    code = "import sys, er2net.locator as l; l.Locator.load(); print({'torch', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    assert sum((SHIPPED / name).stat().st_size for name in FILES) < 4e6


def test_the_benchmark_counts_misses_and_false_finds(locator, tmp_path):
    write_rgb(tmp_path / "a" / "right.png", WEARER.rgb)
    write_rgb(tmp_path / "a" / "mislabelled.png", WEARER.rgb)
    rows = ["file,eye0_x,eye0_y,eye1_x,eye1_y", "a/right.png,223,191,303,187", "a/mislabelled.png,20,20,80,20"]
    (tmp_path / "eyes.csv").write_text("\n".join(rows))
    row = bench.score(locator, bench.read_photos(tmp_path))
    assert (row["found"], row["false finds"], row["false, flagged"], row["flagged: a"]) == ("1 of 2", 1, 1, "1 of 2")
