"""Layouts, `captures.csv`, people and splits."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from er2net.captures.layout import Found, find_pairs
from er2net.captures.listing import read_listing
from er2net.captures.manifest import assign_splits
from er2net.captures.preflight import check_captures
from er2net.captures.settings import LandmarkSettings
from er2net.errors import Er2netError
from er2net.eyes import MIRROR, POINT_COLUMNS, eye_centres, typical_points

POINTS = typical_points(np.array([(100.0, 120), (160, 118)]))


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def listing_of(root, text, files):
    (root / "captures.csv").write_text(text, encoding="utf-8")
    return read_listing(root, files)


def splits_of(people, given_splits=None, targets=None):
    files = [f"{number}.jpg" for number in range(len(people))]
    columns = {"file": files, "person": people, "split": given_splits or "", "target_pixels": targets or files}
    return assign_splits(pd.DataFrame(columns))


def test_both_layouts_pair_up_whatever_the_case_or_suffix(tmp_path):
    touch(tmp_path, "Val/Specular/a.JPG", "Val/GT/A.png", "input/anna/day/b.jpg", "target/anna/day/b.jpg")
    touch(tmp_path, "may/input/c.jpg", "target/d.jpg", "input/.hidden.jpg", "input/notes.txt", "__MACOSX/input/e.jpg")
    assert find_pairs(tmp_path, required=True) == [
        Found("Val/Specular/a.JPG", "Val/GT/A.png", "val", ""),
        Found("input/anna/day/b.jpg", "target/anna/day/b.jpg", "", "anna"),
        Found("may/input/c.jpg", "", "", ""),
        Found("", "target/d.jpg", "", ""),
    ]


def test_a_link_to_its_own_folder_is_not_followed(tmp_path):
    touch(tmp_path, "input/a.jpg", "target/a.jpg")
    (tmp_path / "input" / "again").symlink_to(tmp_path)
    assert len(find_pairs(tmp_path, required=True)) == 1


@pytest.mark.parametrize("cell", ["a", "A.JPG", "specular/a.jpg", "train/gt/a.png", r"C:\shoot\train\specular\a.jpg"])
def test_a_row_names_its_pair_in_any_way(tmp_path, cell):
    listing = listing_of(tmp_path, f"file,person\n{cell},007\n", ["train/specular/a.jpg", "train/specular/b.jpg"])
    assert listing.person.tolist() == ["007", ""]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,person\na.jpg,x\n", "could be train/a or val/a"),
        ("file,person\nval/a.jpg,x\nval/a.jpg,y\n", "lines 2 and 3 say different things"),
        ("file,person\nz.jpg,x\n", "no row names a picture"),
        ("file,split\nval/a.jpg,dev\n", "not train, val or test"),
        ("file,eye0_x,eye0_y,eye1_x,eye1_y\nval/a.jpg,1,2,3,\n", "eye1_y is missing"),
    ],
)
def test_an_unclear_listing_is_refused(tmp_path, text, cause):
    with pytest.raises(Er2netError, match=cause):
        listing_of(tmp_path, text, ["train/specular/a.jpg", "val/specular/a.jpg"])


def test_spacing_and_case_make_no_difference_and_unknown_is_no_name(tmp_path):
    listing = listing_of(tmp_path, "file,person,light\nA\xa01,Unknown,Ring\n", ["input/a 1.jpg"])
    assert listing[["listed", "person", "light"]].to_numpy().tolist() == [[True, "", "ring"]]


def test_points_and_centres_put_the_left_of_the_picture_first(tmp_path):
    rows = [{"file": "a", **dict(zip(POINT_COLUMNS, POINTS[MIRROR].flat, strict=True))}]
    rows += [{"file": "b", "eye0_x": 160, "eye0_y": 118, "eye1_x": 100, "eye1_y": 120}, {"file": "c"}]
    listing = listing_of(tmp_path, pd.DataFrame(rows).to_csv(index=False), [f"input/{name}.jpg" for name in "abc"])
    full, centres, unlisted = listing[POINT_COLUMNS].to_numpy().reshape(3, 22, 2)
    assert np.allclose(full, POINTS) and np.allclose(eye_centres(centres), eye_centres(POINTS))
    assert np.isnan(unlisted).all()
    assert listing.points_known.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("cells", "worn"), [(["0", "Yes", ""], [False, True, True]), (["0", "7", "none"], [True, True, False])]
)
def test_glasses_is_a_flag_or_the_name_of_a_frame(tmp_path, cells, worn):
    text = "file,glasses\n" + "".join(f"{name},{cell}\n" for name, cell in zip("abc", cells, strict=True))
    assert listing_of(tmp_path, text, [f"input/{name}.jpg" for name in "abc"]).glasses.tolist() == worn


def test_splits_are_eight_to_one_to_one():
    counts = Counter(splits_of([f"person {number}" for number in range(3000)]).split)
    assert [round(counts[split] / 300) for split in ("train", "val", "test")] == [8, 1, 1]


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(*[st.lists(st.text("abAB1", max_size=3), min_size=1, max_size=12)] * 2)
def test_added_pairs_move_nobody_and_nobody_is_in_two_splits(people, more):
    before, after = splits_of(people), splits_of(people + more)
    assert after.split[: len(people)].tolist() == before.split.tolist()
    assert after.groupby(after.person.str.lower()).split.nunique().max() == 1


def test_a_given_split_takes_the_person_and_a_shared_target_along():
    for split in ("train", "test"):
        table = splits_of(["Anna", "anna", ""], [split, "", ""], ["one", "two", "two"])
        assert table.split.tolist() == [split] * 3
        assert table.person.tolist() == ["Anna"] * 3


def test_preflight_asks_for_weights_only_if_a_pair_needs_them(tmp_path):
    detector = LandmarkSettings("face_alignment", str(tmp_path / "face.pth"), str(tmp_path / "points.pth"), 0.2)
    with pytest.raises(Er2netError, match="holds no pairs"):
        check_captures(tmp_path, detector)
    touch(tmp_path, "input/a.jpg", "target/a.jpg")
    check_captures(tmp_path, replace(detector, detector="locator"))
    with pytest.raises(Er2netError, match=r"landmarks\.face_weights: .*face\.pth is missing"):
        check_captures(tmp_path, detector)
    pd.DataFrame([["a", *POINTS.flat]], columns=["file", *POINT_COLUMNS]).to_csv(tmp_path / "captures.csv", index=False)
    check_captures(tmp_path, detector)
