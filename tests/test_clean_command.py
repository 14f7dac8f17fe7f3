import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from test_photo_samples import EYES, bare_face, deepen, scene, tagged, with_pillow, with_tifffile, write_model

from bench.clean import portrait
from er2net import GlareRemover, Photo
from er2net.batch.budget import Budget
from er2net.batch.job import Options, clean_bytes
from er2net.batch.outputs import RECORD
from er2net.cli import LIBRARY_DEFAULTS, main

MARKED = ["--eyes", ",".join(map(str, EYES))]


@pytest.fixture
def clean(tmp_path, monkeypatch, capsys):
    """Run `er2net clean ... -o out --json` in an empty folder, and return its reports."""
    monkeypatch.chdir(tmp_path)
    for name, value in LIBRARY_DEFAULTS.items():
        monkeypatch.setenv(name, value)  # So that they do not outlast the test.
    write_model(tmp_path / "model.onnx")

    def run(*arguments, marked=True):
        code = main(["clean", "-o", "out", "--json", "--model", "model.onnx", *MARKED * marked, *arguments])
        captured = capsys.readouterr()
        reports, run.summary = [json.loads(line) for line in captured.out.splitlines()], captured.err
        assert code == (any(report["status"] == "failed" for report in reports) if reports else 2)
        return reports

    return run


def put(name, data=None, seed=0):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(with_pillow(scene(seed=seed), "PNG") if data is None else data)
    return path


def statuses(reports):
    return [report["status"] for report in reports]


def contents(folder="out"):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_report_and_result_match_the_python_api(clean):
    put("a.jpg", tagged("JPEG", 6))
    (report,) = clean("a.jpg", "--strength", "0.8")
    assert (report["input"], report["output"], report["status"]) == ("a.jpg", "out/a.jpg", "cleaned")
    assert (report["faces"][0]["eyes"], report["faces"][0]["status"]) == ([[60, 60], [140, 60]], "cleaned")
    GlareRemover.load("model.onnx").clean(Photo.open("a.jpg"), 0.8, eyes=EYES).photo.save("api.jpg")
    assert contents() == {"a.jpg": Path("api.jpg").read_bytes()}


def test_folders_keep_their_structure_and_strays_are_ignored(clean):
    names = ["写真/a b.PNG", "deep/er/-x.png", "no suffix", "png inside.jpg", "new\nline\x1b.png", ".hidden.png"]
    names += [os.fsdecode(b"caf\xe9.png"), "n" * 251 + ".png"] if sys.platform == "linux" else []
    for name in names:
        put(f"in/{name}")
    put("in/notes.txt", b"hello"), put("in/._a.jpg", b"\0\5\26\7"), put("in/.cache/a.png")
    Path("in/loop").symlink_to(Path("in").absolute())
    os.mkfifo("in/pipe")
    assert statuses(clean("in")) == ["cleaned"] * len(names)
    assert sorted(contents()) == sorted(names)
    assert Image.open("out/png inside.jpg").format == "PNG"
    assert "2 other files ignored" in clean.summary


def test_bad_files_fail_with_their_cause_and_the_rest_go_on(clean):
    put("in/a\x1b.jpg", b""), put("in/b.jpg", tagged("JPEG")[:-300]), put("in/c.cr2", b"raw"), put("in/d.png")
    reports = clean("in", "missing.jpg")
    assert statuses(reports) == ["failed", "failed", "failed", "cleaned", "failed"]
    for report, cause in zip(reports, ["empty", "truncated", "RAW", "", "No such file"], strict=True):
        assert cause in report.get("error", "") and cause in clean.summary
    assert list(contents()) == ["d.png"] and "\x1b" not in clean.summary


def test_photos_that_need_no_change_are_copied(clean):
    put("in/blank.jpg", with_pillow(np.zeros((64, 64, 3), np.uint8), "JPEG"))
    put("in/no-glasses.jpg", with_pillow(bare_face(), "JPEG"))
    assert statuses(clean("in", marked=False)) == ["no_face", "no_glare"]
    assert contents() == contents("in")
    assert "second look:\n  out/blank.jpg: no face was found" in clean.summary


def test_rerun_skips_only_what_has_the_same_input_model_and_options(clean):
    put("in/a.png"), put("in/b.png", seed=1)
    first = clean("in")
    assert clean("in") == [{**report, "status": "skipped"} for report in first]
    put("in/a.png", seed=2)
    assert statuses(clean("in")) == ["cleaned", "skipped"]
    Path("out/b.png").unlink()
    assert statuses(clean("in")) == ["skipped", "cleaned"]
    shutil.move("in", "moved")
    assert statuses(clean("moved")) == ["skipped", "skipped"]
    before = contents()
    assert statuses(clean("moved", "--strength", "0.5")) == ["cleaned", "cleaned"]
    write_model(Path("model.onnx"), ceiling=0.5)
    assert statuses(clean("moved", "--strength", "0.5")) == ["cleaned", "cleaned"]
    assert contents().keys() == before.keys() and contents()["a.png"] != before["a.png"]


def test_same_name_twice_gives_two_results_in_one_run_or_two(clean):
    for seed, name in enumerate(["x/a.png", "y/a.png", "y/a-2.png", "z/a.png"]):
        put(name, seed=seed)
    outputs = {report["input"]: report["output"] for report in clean("x", "y", "x/a.png")}
    assert outputs == {"x/a.png": "out/a.png", "y/a-2.png": "out/a-2.png", "y/a.png": "out/a-3.png"}
    assert "y/a.png -> out/a-3.png" in clean.summary
    before = contents()
    assert clean("z")[0]["output"] == "out/a-4.png"
    assert statuses(clean("z", "y", "x")) == ["skipped"] * 4
    assert before.items() < contents().items()


def test_format_converts_and_keeps_results_apart(clean):
    put("in/a.jpg", tagged("JPEG")), put("in/a.png"), put("in/v1.2")
    assert [report["output"] for report in clean("in", "--format", "PNG")] == [
        "out/a-2.png",
        "out/a.png",
        "out/v1.2.png",
    ]
    assert {Image.open(f"out/{name}").format for name in contents()} == {"PNG"}


def test_foreign_and_edited_files_are_never_replaced(clean):
    put("in/a.png"), put("in/b.png"), put("out/a.png", b"mine")
    assert "not written by er2net" in clean("in")[0]["error"]
    put("out/b.png", b"retouched")
    assert "changed after" in clean("in", "--strength", "0.5")[1]["error"]
    assert contents() == {"a.png": b"mine", "b.png": b"retouched"}


def test_inputs_are_never_replaced(clean):
    put("in/a.png")
    clean("in")
    before = contents()
    assert "would replace the input" in clean("out/a.png", "--strength", "0.5")[0]["error"]
    assert clean("out") == [] and "would replace the originals" in clean.summary
    assert contents() == before


def test_output_folder_inside_the_input_is_not_walked(clean):
    put("a.png")
    assert (statuses(clean(".")), statuses(clean("."))) == (["cleaned"], ["skipped"])


def test_layer_is_written_restored_and_withdrawn(clean):
    put("a.png")
    layer = Path(clean("a.png", "--layer")[0]["layer"])
    assert (layer, Image.open(layer).mode) == (Path("out/a.png.layer.png"), "RGBA")
    assert statuses(clean("a.png", "--layer")) == ["skipped"]
    layer.unlink()
    assert statuses(clean("a.png", "--layer")) == ["cleaned"] and layer.exists()
    assert "layer" not in clean("a.png", "--layer", "--strength", "0")[0]
    assert contents() == {"a.png": Path("a.png").read_bytes()}


def test_rerun_without_layer_removes_only_the_layers_that_it_wrote(clean):
    for seed, name in enumerate("abc"):
        put(f"in/{name}.png", seed=seed)
    clean("in/a.png", "in/b.png", "--layer")
    put("out/b.png.layer.png", b"retouched"), put("out/c.png.layer.png", b"mine")
    assert statuses(clean("in", "--strength", "0.5")) == ["cleaned"] * 3
    layers = {name: data for name, data in contents().items() if "layer" in name}
    assert layers == {"b.png.layer.png": b"retouched", "c.png.layer.png": b"mine"}


def test_clean_bytes_gives_what_the_command_writes(clean):
    data, remover = put("a.jpg", tagged("JPEG", 6)).read_bytes(), GlareRemover.load("model.onnx")
    (printed,) = clean("a.jpg", "--strength", "0.8", "--format", "tif", "--layer")
    result, report = clean_bytes(remover, data, Options(0.8, "tif", [EYES]))
    layer, _ = clean_bytes(remover, data, Options(0.8, "tif", [EYES], layer=True))
    assert contents() == {"a.tif": result, "a.tif.layer.png": layer}
    assert report.items() < printed.items() and report["status"] == "cleaned"


def test_result_does_not_depend_on_the_number_of_cores(clean, monkeypatch):
    put("a.tif", with_tifffile(deepen(portrait()), photometric="rgb"))
    for cores in (1, 8, 16):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _, cores=cores: range(cores), raising=False)
        assert main(["clean", "a.tif", "-o", str(cores)]) == 0
    assert contents("1") == contents("8") == contents("16") != {"a.tif": Path("a.tif").read_bytes()}


def test_faces_option_chooses(clean):
    put("a.png", with_pillow(scene([(60, 60), (60, 200)], shape=(300, 208)), "PNG"))
    (report,) = clean("a.png", "--eyes", "60,200,140,200", "--faces", "2")
    assert statuses(report["faces"]) == ["skipped", "cleaned"]
    assert np.asarray(Image.open("out/a.png"))[[60, 200], 60, 0].tolist() == pytest.approx([202, 102], abs=5)


def test_min_eye_distance_sets_which_faces_count(clean):
    put("a.png", with_pillow(bare_face(), "PNG"))
    found = [clean("a.png", "--min-eye-distance", pixels, marked=False)[0]["faces"] for pixels in ("20", "150")]
    assert found[0] and not found[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.png", "--strength", "2"], "from 0 to 1"),
        (["a.png", "--model", "missing.onnx"], "no such model"),
        (["a.png", "--model", "a.png"], "not a usable ONNX model"),
        (["a.png", "-o", "model.onnx"], "not a folder"),
        (["empty"], "no JPEG"),
    ],
)
def test_bad_settings_stop_before_anything_is_written(clean, arguments, cause):
    put("a.png"), Path("empty").mkdir()
    assert clean(*arguments) == [] and cause in clean.summary
    assert not Path("out").exists()


@pytest.mark.parametrize("option", ["--eyes=1,2,3", "--eyes=1,2,3,nan", "--faces=one", "--min-eye-distance=1"])
def test_malformed_options_say_what_was_expected(clean, capsys, option):
    with pytest.raises(SystemExit, match="2"):
        clean("a.png", option)
    assert f"{option.partition('=')[0]}: expected" in capsys.readouterr().err


def test_killed_run_leaves_whole_files_and_the_next_one_finishes(clean):
    for seed in range(24):
        put(f"in/{seed}.png", seed=seed)
    command = [sys.executable, "-m", "er2net", "clean", "in", "-o", "out", "--json", "--model", "model.onnx", *MARKED]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
    left = {name: data for name, data in contents().items() if not name.startswith(".")}
    put("out/.er2net-0123.part", b"half")
    assert set(statuses(clean("in"))) <= {"cleaned", "skipped"}
    assert left and left.items() <= contents().items() and contents().keys() == contents("in").keys()


def test_budget_admits_only_what_fits_and_an_oversized_request_alone():
    budget, entered = Budget(10), threading.Event()

    def oversized():
        with budget.holding(99):
            entered.set()

    with budget.holding(4), budget.holding(6):
        thread = threading.Thread(target=oversized)
        thread.start()
        assert not entered.wait(0.1)
    thread.join()
    assert entered.is_set()
