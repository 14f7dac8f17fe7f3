"""`er2net window` and its API, with the shipped models."""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from skimage import data

from bench.window import panorama, photos
from er2net import Er2netError, GlareRemover, Photo, WindowRemover
from er2net.cli import LIBRARY_DEFAULTS, main
from er2net.files import read_rgb, write_rgb
from er2net.scoring.metrics import psnr
from er2net.window.models import SHIPPED_WINDOW
from er2net.window.sphere import Glass, places_in_view

PHOTO, TRUTH, SCENE = photos()
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><GPano:ProjectionType>equirectangular</GPano:ProjectionType></x:xmpmeta>'


@pytest.fixture(scope="module")
def remover():
    return WindowRemover.load(threads=1)


@pytest.fixture
def window(tmp_path, monkeypatch, capsys):
    """Run `er2net window ... -o out --json` beside a photo and its scene, and return its reports."""
    monkeypatch.chdir(tmp_path)
    for name, value in LIBRARY_DEFAULTS.items():
        monkeypatch.setenv(name, value)
    write_rgb(Path("a.png"), PHOTO)
    write_rgb(Path("scene.png"), SCENE)

    def run(*arguments):
        code = main(["window", "-o", "out", "--json", *arguments])
        captured = capsys.readouterr()
        reports, run.summary = [json.loads(line) for line in captured.out.splitlines()], captured.err
        assert code == (any(report["status"] == "failed" for report in reports) if reports else 2)
        return reports

    return run


def test_the_scene_as_shot_guides_the_removal(window):
    [alone] = window("a.png")
    single = read_rgb(Path("out/a.png"))
    [guided] = window("a.png", "--scene", "scene.png", "--reflection")
    assert (alone["guided"], alone["match"], guided["guided"], guided["review"]) == (False, None, True, [])
    assert psnr(read_rgb(Path("out/a.png")), TRUTH) > psnr(single, TRUTH) + 2 > psnr(PHOTO, TRUTH) + 2
    assert read_rgb(Path(guided["reflection"])).shape == PHOTO.shape
    assert np.array_equal(read_rgb(Path("a.png")), PHOTO)


@pytest.mark.parametrize(
    "scene",
    [data.chelsea(), np.zeros((9, 5, 3), np.uint8), TRUTH, TRUTH[:, ::-1]],
    ids=["another", "blank", "ahead", "mirrored"],
)
def test_a_scene_that_does_not_match_is_reported_and_not_used(window, remover, scene):
    write_rgb(Path("other.png"), scene)
    [report] = window("a.png", "--scene", "other.png")
    assert not report["guided"] and "does not match" in report["review"][0] and "does not match" in window.summary
    assert np.array_equal(read_rgb(Path("out/a.png")), remover.clean(PHOTO).photo.rgb())


def test_the_scene_is_neither_cleaned_nor_replaced(window):
    assert [report["input"] for report in window(".", "--scene", "scene.png")] == ["a.png"]
    assert "would replace the input" in window("a.png", "--scene", "out/a.png")[0]["error"]
    assert window("a.png", "--scene", "a.png") == [] and "as a photo and as its scene" in window.summary


def test_a_clear_view_of_a_pole_is_not_its_own_reflection(remover):
    assert not remover.clean(panorama(Glass(0, 90, 80), 512)[1], glass=(0, 90, 80)).guided


def test_a_finished_photo_is_skipped_until_its_scene_changes(window):
    arguments = "a.png", "--scene", "scene.png", "--reflection"
    assert [window(*arguments)[0]["status"] for _ in range(2)] == ["cleaned", "skipped"]
    write_rgb(Path("scene.png"), SCENE // 2)
    assert window(*arguments)[0]["status"] == "cleaned"
    assert "reflection" not in window("a.png")[0] and not Path("out/a.png.reflection.png").exists()


def test_a_photo_without_a_reflection_is_copied(window):
    Image.fromarray(TRUTH).save("clear.jpg")
    assert window("clear.jpg")[0]["status"] == "no_reflection"
    assert Path("out/clear.jpg").read_bytes() == Path("clear.jpg").read_bytes()


def test_from_one_photo_slight_haze_is_changed_within_the_limit_and_a_clear_reflection_beyond_it(remover):
    hazy = (TRUTH * 0.8 + 28).astype(np.uint8)
    unlimited = replace(remover, single=replace(remover.single, largest_change=None))
    assert psnr(unlimited.clean(hazy).photo.rgb(), hazy) < 35 < psnr(remover.clean(hazy).photo.rgb(), hazy) < 40
    cleaned = remover.clean(PHOTO).photo.rgb()
    assert psnr(cleaned, PHOTO) < 35 and psnr(cleaned, TRUTH) > psnr(PHOTO, TRUTH) + 1


def test_photos_stored_on_their_side_give_the_same_result(window):
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    for name, rgb in (("b.png", PHOTO), ("side.png", SCENE)):
        Image.fromarray(np.rot90(rgb)).save(name, exif=turned)
    window("a.png", "--scene", "scene.png")
    window("b.png", "--scene", "side.png")
    assert np.array_equal(read_rgb(Path("out/a.png")), read_rgb(Path("out/b.png")))


@pytest.mark.parametrize("place", [(-40, 0, 80), (175, 10, 80), (20, -80, 80)], ids=["plain", "seam", "pole"])
def test_a_panorama_changes_only_in_the_glass(window, place):
    before, truth = panorama(glass := Glass(*place), 512)
    Image.fromarray(before).save("p.webp", lossless=True, xmp=XMP, method=0)
    [report] = window("p.webp", "--glass", ",".join(map(str, place)))
    after = read_rgb(Path("out/p.webp"))
    outside = np.abs(places_in_view(glass, (512, 1024), (slice(0, 512), slice(0, 1024)))).max(0) >= 1
    assert report["guided"] and psnr(after, truth) > psnr(before, truth) + 2
    assert np.array_equal(after[outside], before[outside]) and Image.open("out/p.webp").info["xmp"] == XMP


def test_bad_input_is_named(window):
    assert "a.png: not a 360° panorama" in window("a.png", "--glass", "0,0,60")[0]["error"]
    part = XMP + b'GPano:CroppedAreaImageWidthPixels="512" GPano:FullPanoWidthPixels="1024"'
    Image.fromarray(panorama(Glass(0, 0, 60))[0]).save("part.jpg", xmp=part)
    assert "only a part of the sphere" in window("part.jpg", "--glass", "0,0,60")[0]["error"]
    for arguments, message in {
        ("--glass", "0,100,60"): "pitch must be from -90 to 90",
        ("--scene", "absent.jpg"): "absent.jpg: No such file",
        ("--strength", "2"): "strength must be from 0 to 1",
        ("--model", "a.png"): "name a folder that holds single.onnx",
    }.items():
        assert window("a.png", *arguments) == [] and message in window.summary
    assert not Path("out/a.png").exists()


@pytest.mark.parametrize(
    "picture",
    [PHOTO[..., 1], PHOTO.astype(np.uint16) * 257, cv2.cvtColor(PHOTO, cv2.COLOR_RGB2RGBA)],
    ids=["grey", "16 bits", "alpha"],
)
def test_depth_and_channels_are_kept(remover, picture):
    before, result = Photo.of(picture).pixels, remover.clean(picture, scene=SCENE)
    after = result.photo.pixels
    assert result.status == "cleaned" and (after.shape, after.dtype) == (before.shape, before.dtype)
    assert np.array_equal(after[..., 3:], before[..., 3:])


def test_strength_scales_the_change(remover):
    none, half, whole = (remover.clean(PHOTO, each, scene=SCENE).photo.rgb() / 1 - PHOTO for each in (0, 0.5, 1))
    assert not none.any() and half.mean() == pytest.approx(whole.mean() / 2, rel=0.05)


def test_odd_sizes_work_or_are_refused(remover):
    assert remover.clean(PHOTO[:1, :1], scene=SCENE).photo.shape == (1, 1)
    with pytest.raises(Er2netError, match="times as long"):
        remover.clean(PHOTO[:2])


def test_a_window_model_is_not_taken_for_a_glare_model():
    with pytest.raises(Er2netError, match="not a glare model"):
        GlareRemover.load(SHIPPED_WINDOW / "single.onnx")
