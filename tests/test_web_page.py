"""The page in a real Chromium, against a real server, and compared with `er2net clean`."""

import io
import os
import re
import shutil
import subprocess
import zipfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from test_photo_samples import ICC, bare_face, deepen, scene, tagged, with_heif, with_pillow, with_tifffile, write_model

from bench.clean import HEAD, portrait
from bench.web import ER2NET, NO_CHROMIUM, chromium, running

pytestmark = [
    pytest.mark.skipif(not shutil.which("chromium") and not os.environ.get("REQUIRE_BROWSER"), reason=NO_CHROMIUM),
    pytest.mark.timeout(240),
]
PATIENCE_MS = 60_000
PORTRAIT = with_pillow(portrait(), "JPEG", quality=92)
PAIR = with_pillow(np.tile(portrait()[HEAD], (1, 2, 1)), "PNG")
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, tmp_path, monkeypatch):
    """Opens the page of a new server. No test may cause a script error, a CSP report or a request elsewhere."""
    monkeypatch.chdir(tmp_path)
    faults = []
    with ExitStack() as stack:

        def open_page(*options, width=1280):
            server = stack.enter_context(running("--no-browser", *options))
            context = stack.enter_context(browser.new_context(viewport={"width": width, "height": 720}))
            context.set_default_timeout(PATIENCE_MS)
            context.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
            page = context.new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
            page.goto(server.url)
            page.server = server
            return page

        yield open_page
    assert not faults


@pytest.fixture
def dimming(visit):
    """The page with a network that dims whatever is bright around the eyes."""
    return visit("--model", str(write_model(Path("model.onnx"))))


def add(page, files):
    page.set_input_files("#files", [{"name": name, "mimeType": "", "buffer": data} for name, data in files])
    finished(page, len(files))


def finished(page, count):
    expect(page.locator("#gallery li")).to_have_count(count)
    expect(page.locator("#download-all")).to_be_enabled()
    shown(page)


def shown(page):
    expect(page.locator("#stage")).to_have_attribute("aria-busy", "false")


def download(page, name):
    with page.expect_download() as event:
        page.get_by_role("button", name=name).click()
    return event.value.suggested_filename, event.value.path().read_bytes()


def unzipped(page):
    archive = zipfile.ZipFile(io.BytesIO(download(page, "Download all")[1]))
    return {name: archive.read(name) for name in archive.namelist()}


def command_line(files, *options):
    for folder in ("in", "out"):
        shutil.rmtree(folder, ignore_errors=True)
    Path("in").mkdir()
    for name, data in files:
        Path("in", name).write_bytes(data)
    subprocess.run([*ER2NET, "clean", "in", "-o", "out", *options], check=True, timeout=120)
    return {path.name: path.read_bytes() for path in Path("out").glob("[!.]*")}


def on_screen(page, x, y):
    """Where a pixel of the upright photo is."""
    box, width = page.locator("#before").bounding_box(), page.evaluate("before.firstChild.naturalWidth")
    return box["x"] + x * box["width"] / width, box["y"] + y * box["width"] / width


def colour_at(page, x, y):
    left, top = on_screen(page, x, y)
    shot = page.screenshot(clip={"x": left - 4, "y": top - 4, "width": 8, "height": 8})
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).mean((0, 1))


def mark_scene(page):
    page.get_by_role("button", name="Mark a missed face").click()
    for x in (60, 140):
        page.mouse.click(*on_screen(page, x, 60))
    expect(page.locator("#options")).to_contain_text("--eyes 60,60,140,60")
    expect(page.locator("#after img")).to_have_count(1)


def test_adjusted_downloads_are_the_command_lines_and_survive_a_reload(visit):
    page = visit()
    add(page, [("a.jpg", PORTRAIT), ("pair.png", PAIR)])
    page.get_by_role("button", name="pair.png").click()
    page.get_by_label("Strength").fill("60")
    page.get_by_role("switch", name="Clean face 1").uncheck()
    page.get_by_label("Save as").select_option("TIFF")
    expect(page.locator("#verdict")).to_contain_text(re.compile("from 1 face|Face 2: "))
    expected = command_line([("pair.png", PAIR)], "--strength", "0.6", "--faces", "2", "--format", "tif", "--layer")
    assert dict([download(page, "Download this photo"), download(page, "correction layer")]) == expected

    page.reload()
    expect(page.locator("#options")).to_have_text("--strength 0.6 --faces 2 --format tif")
    expect(page.get_by_role("switch", name="Clean face 1")).not_to_be_checked()
    assert unzipped(page) == {"pair.tif": expected["pair.tif"], **command_line([("a.jpg", PORTRAIT)], "--format=tif")}


def test_every_format_previews_upright_and_takes_marked_eyes(dimming):
    files = [
        ("a.jpg", tagged("JPEG", 6)),
        ("b.tif", with_tifffile(deepen(scene()), photometric="rgb")),
        ("c.heic", with_heif(scene())),
        ("d.jpg", with_pillow(Image.fromarray(scene()).convert("CMYK"), "JPEG")),
    ]
    add(dimming, files)
    dimming.get_by_role("button", name="a.jpg").click()
    for name, _ in files:
        expect(dimming.locator("#before img").first).to_have_attribute("alt", name)
        assert [colour_at(dimming, x, 60).mean() for x in (60, 140)] == pytest.approx([202, 72], abs=4)
        mark_scene(dimming)
        dimming.keyboard.press("ArrowRight")
    expected = command_line(files, "--model", "model.onnx", "--eyes", "60,60,140,60")
    assert unzipped(dimming) == expected and not set(files) & expected.items()


def test_preview_follows_the_divider_strength_and_switch_without_the_server(dimming):
    add(dimming, [("a.png", tagged("PNG"))])
    mark_scene(dimming)
    expect(dimming.get_by_role("button", name="Eyes")).to_have_attribute("aria-pressed", "true")
    fetched = []
    dimming.on("request", lambda request: fetched.append(request.url))
    levels = [colour_at(dimming, 60, 60).mean()]
    box = dimming.locator("#divider").bounding_box()
    dimming.mouse.move(box["x"] + box["width"] / 2, box["y"] + 50)
    dimming.mouse.down(), dimming.mouse.move(dimming.locator("#stage").bounding_box()["x"] + 9, 300), dimming.mouse.up()
    levels.append(colour_at(dimming, 60, 60).mean())
    dimming.get_by_label("Strength").fill("50")
    levels.append(colour_at(dimming, 60, 60).mean())
    dimming.get_by_role("switch").uncheck()
    levels.append(colour_at(dimming, 60, 60).mean())
    assert levels == pytest.approx([202, 102, 152, 202], abs=4)
    assert all(url.endswith("/choices") or "?since=" in url for url in fetched)
    assert download(dimming, "Download this photo") == ("a.png", tagged("PNG"))


def test_preview_follows_the_colour_profile(dimming):
    swapped = ICC.replace(b"rXYZ", b"xXYZ").replace(b"bXYZ", b"rXYZ").replace(b"xXYZ", b"bXYZ")
    rgb = scene()
    rgb[..., 2] = 10
    add(dimming, [("a.tif", with_pillow(rgb, "TIFF", icc_profile=swapped))])
    assert colour_at(dimming, 60, 60) == pytest.approx([10, 202, 202], abs=10)
    mark_scene(dimming)
    dimming.get_by_role("button", name="After").click()
    assert colour_at(dimming, 60, 60) == pytest.approx([10, 102, 102], abs=10)


def test_keyboard_alone_steps_adjusts_marks_and_downloads(visit):
    page, bare = visit(), with_pillow(bare_face(), "JPEG")
    add(page, [("a.jpg", PORTRAIT), ("b.jpg", bare), ("c.png", tagged("PNG"))])
    expect(page.locator(".tile .name")).to_have_text(["c.png", "a.jpg", "b.jpg"])
    expect(page.locator("#before img").first).to_have_attribute("alt", "c.png")
    for key in ["m", "Enter", *["ArrowRight"] * 8, "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#options")).to_contain_text("--eyes 104,72,1")
    expect(page.locator("#prompt")).to_be_empty()
    for key in ["ArrowRight", "ArrowRight", "ArrowLeft", ",", ",", ",", "."]:
        page.keyboard.press(key)
    expect(page.locator("#spoken")).to_have_text("a.jpg, 2 of 3. Glare removed.")
    with page.expect_download() as event:
        page.keyboard.press("d")
    assert event.value.path().read_bytes() == command_line([("a.jpg", PORTRAIT)], "--strength", "0.9")["a.jpg"]
    page.keyboard.press("1")
    expect(page.get_by_role("switch")).not_to_be_checked()
    for role in ("button", "slider", "switch", "combobox"):
        assert page.get_by_role(role).count() == page.get_by_role(role, name=re.compile(r"\w")).count() > 0


def test_face_without_glasses_can_be_cleaned_anyway_and_that_undone(dimming):
    files = [("a.png", with_pillow(bare_face(), "PNG"))]
    add(dimming, files)
    dimming.get_by_role("button", name="Clean anyway").click()
    expect(dimming.get_by_role("switch")).to_be_checked()
    expected = command_line(files, "--model", "model.onnx", *dimming.text_content("#options").split())
    assert unzipped(dimming) == expected != dict(files)
    dimming.get_by_role("button", name="Undo mark").click()
    expect(dimming.locator("#options")).to_be_empty()
    assert unzipped(dimming) == dict(files)


def test_bad_files_get_their_reason_and_names_stay_text_at_phone_width(visit):
    page, markup = visit(width=360), f"<img src=x onerror=alert(1)>{'w' * 80}.png"
    first, second = (with_pillow(scene(seed=seed), "PNG") for seed in range(2))
    bad = [("<b>cut.jpg", PORTRAIT[:2000]), ("empty.png", b""), ("notes.txt", b"hello"), ("raw.cr2", b"raw")]
    add(page, [*bad, ("a.png", first), ("a.png", second), (markup, first)])
    expect(page.locator(".failure .name")).to_have_text([name for name, _ in bad])
    expect(page.locator(".failure .hint")).to_contain_text(["Truncated", "empty", "Not a JPEG", "RAW"])
    page.get_by_role("button", name=markup).click()
    expect(page.locator("#name")).to_have_text(markup)
    expect(page.locator("#stage")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    files = unzipped(page)
    assert files.pop("photos left out.txt").count(b"\n") == len(bad)
    assert files == {"a.png": first, "a-2.png": second, markup.replace("<", "_").replace(">", "_"): first}


def test_dropped_folder_keeps_its_structure_and_only_its_photos_are_sent(visit):
    page, small = visit(), with_pillow(scene(shape=(16, 16), spots=()), "PNG")
    names = [*(f"shoot/{number}.png" for number in range(101)), "shoot/写真/no suffix"]  # Browsers list 100 at a time.
    for name, data in [*((name, small) for name in [*names, "shoot/.cache/a.png"]), ("shoot/notes.txt", b"hello")]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)
    with Path("shoot/huge.jpg").open("wb") as sparse:
        sparse.write(PORTRAIT), sparse.truncate(4_100_000_000)
    data = {"items": [], "files": [str(Path("shoot").absolute())], "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for kind, y in (("dragEnter", 300), ("dragOver", 300), ("drop", 10)):  # It is let go just as it reaches the header.
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": y, "data": data})
    expect(page.locator("#toast")).to_contain_text("left out 1 other file")
    finished(page, len(names) + 1)
    Path("shoot/huge.jpg").unlink()
    expect(page.locator(".failure")).to_have_text("shoot/huge.jpg4.1 GB is above the limit of 4 GB")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator(".failure")).to_have_count(0)
    assert list(unzipped(page)) == names


def test_removing_asks_first_and_a_stopped_server_is_noticed(visit):
    page = visit()
    add(page, [(f"{name}.png", tagged("PNG")) for name in "abc"])
    for answer in ("Cancel", "Remove"):
        page.get_by_role("button", name="Remove photo").click()
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
    expect(page.locator(".tile .name")).to_have_text(["b.png", "c.png"])
    page.get_by_role("button", name="Remove all").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.get_by_role("button", name="Choose photos")).to_be_visible()
    page.server.process.terminate()
    expect(page.get_by_role("alert")).to_contain_text("stopped")
