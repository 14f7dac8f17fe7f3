import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from er2net.data.portraits import IRIS_COLUMNS, Library
from er2net.data.settings import PairsPerFace
from er2net.data.splits import SPLITS, split_of, split_people, split_scenes
from er2net.demo.faces import draw_face
from er2net.demo.photos import shipped_portraits
from er2net.demo.scenes import draw_background, draw_environment
from er2net.errors import Er2netError
from er2net.eyes import POINT_COLUMNS, eye_centres, eye_distance
from er2net.files import read_rgb, sha256, write_rgb
from er2net.render.lights import HELD_OUT
from pipeline import given as folders
from pipeline import portraits, synthesize
from pipeline.params import load_profile
from pipeline.stage import Stage

ROOT = Path(__file__).parents[1]
DEMO = load_profile("demo", ROOT / "params.yaml")
FACES = [draw_face(np.random.default_rng(seed)) for seed in range(6)]


def run(module=portraits, params=DEMO, **changes):
    params = replace(params, portraits=replace(params.portraits, **{"drawn_faces": 3, "drawn_scenes": 3, **changes}))
    stage = Stage(module.__name__.split(".")[1], "test", params, SimpleNamespace(metrics=lambda values: None))
    shutil.rmtree(stage.out)
    module.run(stage)
    return Library(stage.work / "portraits")


def hashes(folder):
    return {path.relative_to(folder): sha256(path) for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """A project folder whose source lists name only files on a loopback server."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    served, requests = tmp_path / "served", []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=served))

    def address(name):
        return {"url": f"http://127.0.0.1:{server.server_port}/{name}", "source_sha256": sha256(served / name)}

    write_rgb(served / "sheet.png", np.hstack([rgb for rgb, _, _ in FACES]))
    lists = {"portraits": [], "environments": [], "backgrounds": []}
    for n, (rgb, points, irises) in enumerate(FACES):
        labels = {
            "person": f"p{n}",
            "source": "london" if n == 4 else "faker",
            "glasses": int(n == 0),
            "glare": int(n == 5),
        }
        crop = {"left": n * len(rgb), "top": 0, "right": (n + 1) * len(rgb), "bottom": len(rgb)}
        places = dict(zip([*POINT_COLUMNS, *IRIS_COLUMNS], np.append(points, irises), strict=True))
        lists["portraits"].append({"file": f"face-{n}.jpg", **labels, **address("sheet.png"), **crop, **places})
    for n in range(3):
        rng = np.random.default_rng(n)
        cv2.imwrite(str(served / f"{n}.hdr"), draw_environment(rng)[::4, ::4])
        write_rgb(served / f"{n}.png", np.tile(draw_background(rng)[:40], (1, 3, 1)))
        lists["environments"].append({"file": f"room-{n}.hdr", **address(f"{n}.hdr")})
        lists["backgrounds"].append({"file": f"view-{n}.jpg", **address(f"{n}.png")})
    Path("sources").mkdir()
    for kind, rows in lists.items():
        pd.DataFrame(rows).to_csv(f"sources/{kind}.csv", index=False)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield SimpleNamespace(folder=served, requests=requests)
    server.shutdown()
    server.server_close()


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "my 'portraits'").mkdir()
    folders.link("test", {"portraits": path})
    return path


def own_list(folder, names):
    for name, (rgb, _, _) in zip(names, FACES, strict=False):
        write_rgb(folder / name, rgb)
    points = pd.DataFrame([points.ravel() for _, points, _ in FACES[: len(names)]], columns=POINT_COLUMNS)
    return points.assign(file=names, person=[f"Sitter {n}" for n in range(len(names))], glasses="no")


def test_listed_files_are_fetched_once_and_cropped(site):
    library = run(faces="fetched", scenery="fetched")
    assert library.faces.file.tolist() == [f"face-{n}.jpg" for n in range(5)], "the face with glare stays out"
    for row, (rgb, points, _) in enumerate(FACES[:5]):
        subject = library.subject(row)
        assert cv2.PSNR(subject.rgb, rgb) > 38
        assert np.allclose(subject.points, points, atol=0.01)
        assert (subject.lenses is not None) == (row == 0)
    assert sha256(library.folder / "environments/room-0.hdr") == sha256(site.folder / "0.hdr")
    assert library.scenery("test").backgrounds[0].shape[1] == 960
    first = hashes(library.folder)
    assert hashes(run(faces="fetched", scenery="fetched").folder) == first
    assert len(site.requests) == len(set(site.requests)) == 7


def test_a_download_with_another_hash_is_refused_and_not_kept(site):
    write_rgb(site.folder / "sheet.png", FACES[0][0])
    with pytest.raises(Er2netError, match=r"sheet\.png does not have the SHA-256 hash"):
        run(faces="fetched")
    assert hashes("work/test/cache") == {}


def test_a_failed_download_names_its_address_and_the_way_round(site):
    (site.folder / "1.hdr").unlink()
    with pytest.raises(Er2netError, match=r"Cannot download http://127.*1\.hdr.*404.*ENVIRONMENTS=dir"):
        run(scenery="fetched")


def test_a_source_can_be_left_out_but_not_misspelt():
    assert set(run(faces="fetched", leave_out=("London",)).faces.source) == {"faker"}
    with pytest.raises(Er2netError, match="'londn' is none of faker, london"):
        run(faces="fetched", leave_out=("londn",))


def test_a_folder_of_listed_crops_is_copied_and_nothing_is_fetched(site, folder):
    for n, (rgb, _, _) in enumerate(FACES):
        write_rgb(folder / f"face-{n}.jpg", rgb)
    shutil.copy(folder / "face-1.jpg", folder / "face-1 copy.jpg")
    (folder / "._face-0.jpg").write_text("not a picture")
    before = hashes(folder)
    library = run(faces="fetched", leave_out=("london",))
    assert hashes(library.folder / "faces") == {Path(f"face-{n}.jpg"): before[Path(f"face-{n}.jpg")] for n in range(4)}
    assert hashes(folder) == before
    assert site.requests == []


def test_a_folders_own_list_does_not_bring_back_listed_faces_that_stay_out(folder):
    own_list(folder, [f"face-{n}.jpg" for n in range(6)]).to_csv(folder / "portraits.csv", index=False)
    assert run(leave_out=("london",)).faces.person.tolist() == [f"sitter {n}" for n in range(4)]


def test_a_folders_own_list_reads_the_same_from_a_spreadsheet(folder):
    table = own_list(folder, ["a.png", "a.jpg", "day 2/a.png", "é.png"])
    table.loc[1, "person"] = "SITTER 0"
    table.to_csv(folder / "portraits.csv", index=False)
    library = run()
    assert (len(library.faces), library.faces.person.nunique(), set(library.faces.split)) == (4, 3, set(SPLITS))
    for row in library.faces.index:
        subject = library.subject(row)
        pupils = [subject.rgb[round(y), round(x)].max() for x, y in subject.irises]
        assert subject.rgb.shape[0] <= 400 and eye_distance(subject.irises) > 80 and min(pupils) < 90
    plain = hashes(library.folder)
    text = table.rename(columns=str.upper).to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    (folder / "portraits.csv").write_text(f"Our sitters\r\n\r\n{text};;\r\n", encoding="utf-8-sig", newline="")
    assert hashes(run().folder) == plain


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        ("file", "absent.png", "line 2: the folder has no picture 'absent.png'"),
        ("file", "1.png", "line 3: an earlier line says something else"),
        ("glasses", "maybe", "line 2: glasses is 'maybe'"),
        ("y20", None, "line 2: y20 is missing"),
        ("x36", 90000, "the eyes of 0.png must lie inside"),
        ("person", "Sitter 1", "show 2 people"),
    ],
)
def test_faults_in_a_folders_own_list_are_named(folder, column, value, expected):
    table = own_list(folder, ["0.png", "1.png", "2.png"])
    table.loc[0, column] = value
    table.to_csv(folder / "portraits.csv", index=False)
    with pytest.raises(Er2netError, match=expected):
        run()


def test_unlisted_pictures_are_labelled_by_the_locator(folder):
    hopper, collins = (portrait.picture.rgb for portrait in shipped_portraits())
    write_rgb(folder / "ada/1.png", hopper)
    write_rgb(folder / "ada/2.png", hopper[:, ::-1])
    write_rgb(folder / "face-1.jpg", collins)  # A listed name, but not that crop.
    write_rgb(folder / "large.jpg", cv2.resize(hopper, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC))
    write_rgb(folder / "wall.jpg", np.full((200, 200, 3), 128, np.uint8))
    library = run()
    assert library.faces.person.tolist() == ["ada", "ada", "p1", "large"]
    assert library.faces.glasses.tolist() == [1, 1, 0, 1]
    distances = [eye_distance(eye_centres(library.subject(row).points)) for row in range(4)]
    assert distances == pytest.approx([84, 84, 43, 240], rel=0.1)


def test_a_truncated_picture_is_named(folder):
    write_rgb(path := folder / "cut.jpg", FACES[0][0])
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(Er2netError, match=r"cut\.jpg: unreadable or truncated"):
        run()


def test_given_scenes_with_one_name_stay_apart(site, tmp_path):
    for n in range(3):
        (tmp_path / "rooms" / str(n)).mkdir(parents=True)
        shutil.copy(site.folder / f"{n}.hdr", tmp_path / "rooms" / str(n) / "room.HDR")
    folders.link("test", {"environments": tmp_path / "rooms", "backgrounds": site.folder})
    library = run(faces="none", scenery="fetched")
    assert len({library.scenery(split).environments[0].tobytes() for split in SPLITS}) == 3
    assert (library.rows("train"), site.requests) == ([], [])


def test_the_smallest_demo_fills_every_split():
    library = run(drawn_faces=1)
    for split in SPLITS:
        scenery = library.scenery(split)
        assert library.rows(split) and scenery.backgrounds and scenery.environments[0].max() > 4


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.sets(st.text(min_size=1, max_size=6), min_size=3, max_size=40))
def test_splits_are_never_empty_and_move_people_only_to_fill_one(names):
    people = split_people(names)
    assert set(people.values()) == set(split_scenes(names).values()) == set(SPLITS)
    assert sum(split != split_of(name) for name, split in people.items()) == 3 - len(set(map(split_of, names)))


def test_rendered_pairs_follow_their_faces():
    lights = {"ring": 1, **dict.fromkeys(HELD_OUT, 100)}
    params = replace(
        DEMO,
        render=replace(DEMO.render, lights=lights, bare_share=0, clean_share=0),
        synthesize=replace(DEMO.synthesize, pairs_per_face=PairsPerFace(1, 2, 2)),
    )
    out, faces = Path("work/test/synthesize"), run().faces.set_index("person")
    run(synthesize, params)
    pairs, first = pd.read_csv(out / "captures.csv"), hashes(out)
    splits = pairs.file.str.partition("/")[0]
    assert splits.tolist() == faces.split[pairs.person].tolist()
    assert splits.value_counts().to_dict() == (faces.split.value_counts() * pd.Series([1, 2, 2], SPLITS)).to_dict()
    assert set(pairs.light[splits == "train"]) == {"ring"} and set(pairs.light) & set(HELD_OUT)
    for _, pair in pairs[pairs.area > 0.02].iterrows():
        glare, clean = read_rgb(out / pair.file), read_rgb(out / pair.file.replace("specular", "gt"))
        eyes = eye_centres(pair[POINT_COLUMNS].to_numpy(float).reshape(22, 2))
        y, x = np.unravel_index(cv2.subtract(glare, clean).sum(2).argmax(), glare.shape[:2])
        assert np.hypot(*(eyes - (x, y)).T).min() < 0.8 * eye_distance(eyes)

    more = run(drawn_faces=6).faces.set_index("person")
    run(synthesize, params)
    stayed = faces.index[more.split[faces.index] == faces.split]
    files, second = [Path(file) for file in pairs.file[pairs.person.isin(stayed)]], hashes(out)
    assert files and all(second[file] == first[file] for file in files)
