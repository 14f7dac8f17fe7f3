"""`er2net web` as a process and over HTTP, and its parts that need no browser."""

import http.client
import io
import json
import signal
import socket
import stat
import subprocess
import time
import zipfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlsplit

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image
from test_photo_samples import EYES, lossless_files, scene, tagged, with_pillow, write_model

from bench.web import ER2NET, running
from er2net import GlareRemover, Photo
from er2net.web.archive import zipped
from er2net.web.names import archive_names
from er2net.web.previews import LONGEST, write_previews

pytestmark = pytest.mark.timeout(180)
LOSSLESS = lossless_files()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("model") / "er2net.onnx")


@pytest.fixture(scope="module")
def temporary(tmp_path_factory):
    return tmp_path_factory.mktemp("temporary")


@pytest.fixture(scope="module")
def url(model, temporary):
    with running("--no-browser", "--model", str(model), env={"TMPDIR": str(temporary)}) as server:
        yield server.url


def connect(url):
    return closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60))


def ask(url, method="GET", body=None, **headers):
    with connect(url) as connection:
        body = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, url.split(urlsplit(url).netloc, 1)[1], body, headers)
        response = connection.getresponse()
        response.body = response.read()
        return response


def eventually(find):
    deadline = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def settled(url, name):
    def find():
        photos = json.loads(ask(f"{url}photos").body)["changed"]
        return next((photo for photo in photos if photo["name"] == name and photo["group"] != "waiting"), None)

    return eventually(find)


def upload(url, name, data=None):
    assert ask(f"{url}photos?name={quote(name)}", "POST", data or tagged("PNG")).status == 200
    return f"{url}photos/{settled(url, name)['id']}"


def originals(folder):
    return list(folder.rglob("original"))


def test_only_the_key_opens_the_page_and_only_from_this_site(url):
    photo, root = upload(url, "private.png"), f"http://{urlsplit(url).netloc}/"
    assert ask(f"{photo}/result").body == tagged("PNG")
    for wrong in (root, f"{root}guess/", f"{url[:-2]}/", f"{root}%C3%A9/"):
        assert {ask(wrong + rest).status for rest in ("", "photos", "photos.zip", "photos/1/result")} == {403}
    assert ask(f"{photo}/result", Host="example.test").status == 403
    assert ask(f"{url}photos", "POST", b"x", Origin="http://example.test").status == 403
    headers = ask(url).headers
    assert "default-src 'none'" in headers["Content-Security-Policy"] and headers["Cache-Control"] == "no-store"


def test_only_previews_and_the_page_are_handed_out(url):
    photo = f"{upload(url, 'a.png')}/{settled(url, 'a.png')['study']}"
    assert ask(f"{photo}/whole.jpg").status == ask(f"{url}static/main.js").status == 200
    others = [f"{photo}/analysis.pickle", f"{photo}/..%2Foriginal", f"{url}static/..%2Fapp.py", f"{url}static/.."]
    assert {ask(address).status for address in [*others, f"{url}photos/999/result"]} == {404}


def test_oversized_upload_is_refused_before_its_body(url):
    response = ask(f"{url}photos?name=a.jpg", "POST", **{"Content-Length": "4000000001"})
    assert response.status == 413 and b"limit of 4 GB" in response.body


def test_interrupted_upload_is_listed_and_leaves_no_copy(url, temporary):
    before = len(originals(temporary))
    with connect(url) as connection:
        connection.request("POST", f"{urlsplit(url).path}photos?name=half.png", b"half", {"Content-Length": "99"})
        eventually(lambda: len(originals(temporary)) > before)
    assert "did not arrive whole" in settled(url, "half.png")["error"] and len(originals(temporary)) == before


def test_removing_a_photo_deletes_its_copy(url, temporary):
    photo, before = upload(url, "removed.png"), len(originals(temporary))
    assert ask(f"{url}photos", "DELETE", {"ids": [settled(url, "removed.png")["id"]]}).status == 200
    assert len(originals(temporary)) == before - 1 and ask(f"{photo}/result").status == 404


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("choices", {"strength": 2, "chosen": None}, "from 0 to 1"),
        ("choices", {"strength": 1, "chosen": [1]}, "no face 1"),
        ("choices", b"{", "malformed"),
        ("eyes", {"eyes": [[1, 2, 3]]}, "malformed"),
        ("eyes", {"eyes": [[9, 9, 9, 9]]}, "pixels apart"),
        ("eyes", {"eyes": [[9, 9, 999, 9]]}, "outside"),
        ("result?format=gif", None, "unknown format"),
        ("result?layer", None, "no layer"),
    ],
)
def test_bad_requests_get_their_cause_and_change_nothing(url, path, body, cause):
    photo = upload(url, f"{path} {cause}.png")
    before = ask(f"{url}photos").body
    response = ask(f"{photo}/{path}", "PUT" if body else "GET", body)
    assert response.status == 400 and cause in json.loads(response.body)["error"]
    assert ask(f"{url}photos").body == before


def test_switched_off_face_stays_off_when_the_numbers_change(url):
    photo = upload(url, "two.png", with_pillow(scene([(60, 60), (60, 200)], shape=(300, 208)), "PNG"))
    ask(f"{photo}/eyes", "PUT", {"eyes": [EYES]})
    ask(f"{photo}/choices", "PUT", {"strength": 0.5, "chosen": []})
    marked = json.loads(ask(f"{photo}/eyes", "PUT", {"eyes": [[60, 200, 140, 200], EYES]}).body)
    assert (marked["chosen"], marked["strength"]) == ([1], 0.5)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_stopping_deletes_the_copies_even_during_an_upload(tmp_path, capfd, number):
    inherited = signal.signal(number, signal.SIG_DFL)  # A server leaves alone a signal that its parent ignores.
    with running("--no-browser", env={"TMPDIR": str(tmp_path)}) as server, connect(server.url) as connection:
        signal.signal(number, inherited)
        upload(server.url, "a.png")
        connection.request("POST", f"{urlsplit(server.url).path}photos", b"half", {"Content-Length": "99"})
        eventually(lambda: len(originals(tmp_path)) == 2)
        assert [stat.S_IMODE(folder.stat().st_mode) for folder in tmp_path.glob("er2net-*")] == [0o700]
        server.process.send_signal(number)
        assert server.process.wait(60) == 0
    assert not list(tmp_path.glob("er2net-*")) and not capfd.readouterr().err


def test_next_start_deletes_a_killed_servers_copies_but_not_a_running_ones(url, temporary):
    photo, before = upload(url, "kept.png"), set(originals(temporary))
    with running("--no-browser", env={"TMPDIR": str(temporary)}) as killed:
        upload(killed.url, "a.png")
        killed.process.kill()
    assert set(originals(temporary)) > before
    with running("--no-browser", env={"TMPDIR": str(temporary)}):
        assert set(originals(temporary)) == before and ask(f"{photo}/result").status == 200


def test_browser_gets_a_ticket_that_works_once(tmp_path):
    browser, record = tmp_path / "browser", tmp_path / "address"
    browser.write_text(f'#!/bin/sh\nprintf %s "$1" > "{record}"\n')
    browser.chmod(0o700)
    with running(env={"BROWSER": str(browser)}) as server:
        ticket = eventually(lambda: record.exists() and record.read_text())
        page = f"http://{urlsplit(ticket).netloc}{ask(ticket).headers['Location']}"
        assert ask(page).status == 200 and server.url not in (page, f"{ticket}/")
        assert [ask(address).status for address in (ticket, page, server.url)] == [403, 403, 200]


def test_port_in_use_and_missing_model_are_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for option, cause in [(["--port", port], f"port {port} is in use"), (["--model", "no.onnx"], "no such model")]:
            run = subprocess.run([*ER2NET, "web", "--no-browser", *option], capture_output=True, text=True, timeout=60)
            assert run.returncode == 2 and cause in run.stderr and run.stderr.count("\n") == 1


@pytest.mark.parametrize("name", LOSSLESS)
def test_previews_show_the_photo_and_its_result(model, tmp_path, name):
    photo = Photo.from_bytes(LOSSLESS[name][0])
    analysis = GlareRemover.load(model, threads=1).analyse(photo, eyes=EYES)
    left, top, width, height = write_previews(photo, analysis, tmp_path)["faces"][0]["box"]
    before, after = (Image.open(tmp_path / file).convert("RGBA") for file in ("before-1.jpg", "after-1.png"))
    seen = {photo: before, analysis.apply(photo).photo: Image.alpha_composite(before, after)}
    for truth, preview in seen.items():
        truth.save(tmp_path / "truth.jpg")
        expected = Photo.open(tmp_path / "truth.jpg").rgb()[top : top + height, left : left + width]
        assert np.abs(np.asarray(preview)[..., :3] - expected.astype(int)).max() < 16


@pytest.mark.parametrize(("shape", "mode"), [((1, 1), "RGB"), ((1, 70_000), "RGB"), ((9, 9), "L"), ((9, 9), "CMYK")])
def test_odd_shapes_and_damaged_profiles_get_a_preview(model, tmp_path, shape, mode):
    photo = Photo.from_bytes(with_pillow(Image.new(mode, shape), "TIFF", icc_profile=b"damaged"))
    write_previews(photo, GlareRemover.load(model, threads=1).analyse(photo), tmp_path)
    assert Image.open(tmp_path / "whole.jpg").size == (shape[0], min(shape[1], LONGEST))


PIECES = st.sampled_from(["/", "\\", "..", ".", " ", "a", "A", "-2", ".jpg", "C:", "con", "\0", "\u202e", "é" * 90])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.lists(PIECES, max_size=6).map("".join), max_size=6), st.sampled_from([None, "png"]))
@example(["a", "A/b.jpg", "a-2", "../a"], None)
def test_any_names_unpack_inside_their_folder_and_apart(names, format):
    chosen = archive_names(names, format)
    keys = {Path(name.as_posix().lower()) for name in chosen}
    assert len(keys) == len(names) and not keys & {folder for key in keys for folder in key.parents}
    for name in chosen:
        assert name.parts and not name.is_absolute()
        for part in name.parts:
            assert part[-1] not in ". " and len(part.encode()) <= 255 and part.split(".")[0] != "con"
            assert part.isprintable() and not set(part) & set("\\:")


def test_zip_leaves_before_its_last_file_is_made_and_states_its_sizes_first():
    made = []

    def files():
        for number in range(3):
            made.append(bytes([number]) * 5000)
            yield f"{number}.jpg", io.BytesIO(made[-1])

    stream = zipped(files(), io.BytesIO())
    first = next(stream)
    assert len(made) == 1 and made[0] in first
    archive = zipfile.ZipFile(io.BytesIO(first + b"".join(stream)))
    assert [archive.read(entry) for entry in archive.infolist()] == made
    assert not any(entry.flag_bits & 0x08 for entry in archive.infolist())
