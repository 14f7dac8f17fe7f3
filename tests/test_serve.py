import base64
import http.client
import io
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from test_photo_samples import write_model

from bench.clean import portrait
from er2net import Er2netError, Photo, cli
from er2net.batch.job import Options, clean_bytes, load_remover
from er2net.model_address import DEFAULT_TRACKING_URI
from er2net.network.model import ER2Net
from er2net.runtime import SHIPPED
from er2net.store_move import BACKUP, RECORD, artifacts_uri, follow_move, record_place
from flows import serve_app
from pipeline.packaging import check_model, log_model

import mlflow  # isort: skip  # `pipeline` has turned its telemetry off.

ROOT, NAME, DEADLINE = Path(__file__).parent.parent, "er2net-captures", 180
ONNX, WEIGHTS = SHIPPED / "er2net.onnx", SHIPPED / "er2net.safetensors"


def encoded(format):
    file = io.BytesIO()
    Image.fromarray(portrait()).save(file, format)
    return file.getvalue()


PHOTO = encoded("JPEG")


def cleaned_by(model):
    return clean_bytes(load_remover(model and str(model)), PHOTO, Options())[0]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Version 1 is the shipped model, 2 a model that disagrees with its weights, and 3 no model at all."""
    root = tmp_path_factory.mktemp("serve") / "my project"
    record_place(database := root / "mlflow" / "mlflow.db")
    shutil.copy(ROOT / "params.yaml", root)
    (root.parent / "broken.onnx").write_text("not a model")
    models = [ONNX, write_model(root.parent / "dim.onnx"), root.parent / "broken.onnx"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{database}")
        patch.setenv("MLFLOW_EXPERIMENT_ID", mlflow.create_experiment("a", f"{artifacts_uri(database)}/a"))
        for onnx in models:
            mlflow.register_model(log_model(onnx, WEIGHTS), NAME)
        yield SimpleNamespace(root=root, database=database, client=mlflow.MlflowClient(), models=models)


def environment(**more):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {k: v for k, v in os.environ.items() if k != "MLFLOW_TRACKING_URI"} | {"PATH": path} | more


def ask(port, path="/clean", body=None, headers=None):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=DEADLINE)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        response = connection.getresponse()
        return SimpleNamespace(status=response.status, headers=response.headers, body=response.read())


def wait_for(condition):
    deadline = time.monotonic() + DEADLINE
    while time.monotonic() < deadline:
        with suppress(ConnectionError):
            if value := condition():
                return value
        time.sleep(0.1)
    pytest.fail("waited in vain")


@contextmanager
def serving(root, *command, **variables):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, "-m", *command, "--port", str(port)]
    process = subprocess.Popen(command, cwd=root, env=environment(**variables), start_new_session=True)
    try:
        wait_for(lambda: process.poll() is not None or ask(port, "/health"))
        assert process.poll() is None
        yield port
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait(DEADLINE)


@pytest.fixture(scope="module")
def port(project):
    (temporary := project.root / "tmp").mkdir()
    with serving(project.root, "flows.serve", PYTHONPATH=str(ROOT), TMPDIR=str(temporary)) as port:
        yield port


def health(port):
    return json.loads(ask(port, "/health").body)


@pytest.mark.parametrize(
    ("query", "options"), [("", []), ("?strength=0.5&format=png", ["--strength", "0.5", "--format", "png"])]
)
def test_the_answer_is_what_the_command_writes_and_nothing_is_stored(project, port, tmp_path, query, options):
    (tmp_path / "a.jpg").write_bytes(PHOTO)
    assert cli.main(["clean", str(tmp_path / "a.jpg"), "-o", str(tmp_path / "out"), *options]) == 0
    before = set(project.root.rglob("*"))
    answer = ask(port, f"/clean{query}", PHOTO)
    assert answer.body == next((tmp_path / "out").glob("a.*")).read_bytes() != PHOTO
    assert (answer.headers["Er2net-Version"], answer.headers["Er2net-Status"]) == ("shipped", "cleaned")
    assert answer.headers["Content-Type"] == ("image/png" if query else "image/jpeg")
    assert set(project.root.rglob("*")) == before


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "cause"),
    [
        ("/clean", b"", {}, 400, "empty"),
        ("/clean", b"some text", {}, 400, "not a JPEG"),
        ("/clean", PHOTO[:5000], {}, 400, "truncated"),
        ("/clean", PHOTO[:163] + b"\xea\x60\xea\x60" + PHOTO[167:2000], {}, 400, "megapixels"),
        ("/clean", b"", {"Content-Length": str(serve_app.MAX_BODY_BYTES + 1)}, 413, "limit of 500 MB"),
        ("/clean", b"", {"Host": "example.org"}, 403, "Host"),
        ("/clean", b"", {"Origin": "https://example.org"}, 403, "Origin"),
        ("/clean?strength=2", b"", {}, 400, "strength"),
        ("/clean?strength=nan", b"", {}, 400, "strength"),
        ("/clean?strength=much", b"", {}, 400, "strength"),
        ("/clean?format=gif", PHOTO, {}, 400, "unknown format"),
        ("/clean?strenght=1", b"", {}, 400, "unknown option"),
        ("/clean", None, {}, 405, "POST a photo"),
        ("/", None, {}, 404, "POST a photo"),
    ],
    ids=lambda value: "body" if isinstance(value, bytes) else None,
)
def test_bad_requests_get_their_cause(port, path, body, headers, status, cause):
    answer = ask(port, path, body, headers)
    assert answer.status == status
    assert cause in json.loads(answer.body)["error"]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    head=st.sampled_from([PHOTO[:200], b"\x89PNG\r\n\x1a\n", b"II*\0", b"RIFF0000WEBP"]), rest=st.binary(max_size=60)
)
def test_damaged_photos_are_the_clients_fault(port, head, rest):
    assert ask(port, body=head + rest).status == 400


def test_a_crowd_is_told_to_come_back(port):
    request = b"POST /clean HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
    crowd = [socket.create_connection(("127.0.0.1", port)) for _ in range(serve_app.AT_WORK + serve_app.WAITING)]
    try:
        for connection in crowd:
            connection.sendall(request)
        wait_for(lambda: ask(port, "/clean?full", b"").status == 429)
        assert health(port)["version"] == "shipped"
    finally:
        for connection in crowd:
            connection.close()
    wait_for(lambda: ask(port, body=PHOTO).status == 200)


def test_promotions_faults_and_rollbacks_fail_no_request(project, port):
    answers, done = [], []

    def keep_asking():
        while not done:
            answers.append(ask(port, body=PHOTO))
            time.sleep(0.4)

    def rename_table(old, new):
        with closing(sqlite3.connect(project.database)) as database:
            database.execute(f"ALTER TABLE {old} RENAME TO {new}")

    def wait_for_answer(version):
        wait_for(lambda: answers and answers[-1].headers["Er2net-Version"] == version)

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(keep_asking)
        try:
            project.client.set_registered_model_alias(NAME, "champion", "2")
            wait_for_answer("2")
            rename_table("registered_models", "away")
            wait_for(lambda: "Cannot read the MLflow registry" in str(health(port)["problem"]))
            assert ask(port, body=PHOTO).headers["Er2net-Version"] == "2"
            rename_table("away", "registered_models")
            project.client.set_registered_model_alias(NAME, "champion", "3")
            wait_for(lambda: "Version 3" in str(health(port)["problem"]))
            assert ask(port, body=PHOTO).headers["Er2net-Version"] == "2"
            project.client.delete_registered_model_alias(NAME, "champion")
            wait_for_answer("shipped")
        finally:
            done.append(True)
    asking.result()
    expected = {"shipped": cleaned_by(None), "2": cleaned_by(project.models[1])}
    assert expected["shipped"] != expected["2"]
    assert all(answer.body == expected[answer.headers["Er2net-Version"]] for answer in answers)
    assert health(port) == {"model": NAME, "version": "shipped", "problem": None}


def test_mlflows_own_server_takes_and_gives_photos(project):
    def predict(data, **more):
        request = {"dataframe_records": [{"photo": base64.b64encode(data).decode()}], **more}
        return ask(port, "/invocations", json.dumps(request), {"Content-Type": "application/json"})

    project.client.set_registered_model_alias(NAME, "trial", "1")
    command = ["mlflow", "models", "serve", "-m", f"models:/{NAME}@trial", "--env-manager", "local"]
    with serving(project.root, *command, MLFLOW_TRACKING_URI=DEFAULT_TRACKING_URI) as port:
        [row] = json.loads(predict(PHOTO).body)["predictions"]
        assert (base64.b64decode(row["photo"]), row["status"]) == (cleaned_by(None), "cleaned")
        for answer, cause in [
            (predict(b"some text"), "not a JPEG"),
            (predict(b""), "empty"),
            (predict(PHOTO, params={"strength": 2.0}), "strength must be"),
            (ask(port, "/invocations", '{"inputs": [1]}', {"Content-Type": "application/json"}), "photo"),
        ]:
            assert answer.status == 400
            assert cause in json.loads(answer.body)["message"]


def test_only_a_model_that_runs_and_agrees_with_its_weights_passes_the_check(project, tmp_path):
    path = list(sys.path)
    check_model(f"models:/{NAME}/1")
    assert sys.path == path
    for number, cause in [(2, "different views"), (3, "not a usable ONNX model"), (4, "not found")]:
        with pytest.raises(Er2netError, match=cause):
            check_model(f"models:/{NAME}/{number}")

    copy = Path(mlflow.artifacts.download_artifacts(f"models:/{NAME}/1", dst_path=str(tmp_path)))
    (copy / "code/er2net/weights/locator-scout.onnx").unlink()
    with pytest.raises(Er2netError, match=r"MLflow cannot run it.*locator-scout"):
        check_model(str(copy))
    network = ER2Net.load(WEIGHTS)
    ER2Net(network.settings, network.view).save(copy / "artifacts/er2net.safetensors")
    with pytest.raises(Er2netError, match="differs from its torch weights"):
        check_model(str(copy))


def test_a_moved_project_is_noticed_and_keeps_its_versions(project, tmp_path):
    moved = tmp_path / "renamed é%"
    shutil.copytree(project.root / "mlflow", moved / "mlflow", ignore=shutil.ignore_patterns("artifacts"))
    (moved / "a.jpg").write_bytes(PHOTO)
    database = moved / "mlflow" / "mlflow.db"
    (database.parent / BACKUP).mkdir()  # Nothing can be written there.
    with pytest.raises(Er2netError, match=r"has moved.*make status"):
        follow_move(database)
    (database.parent / BACKUP).rmdir()

    command = [sys.executable, "-m", "er2net", "clean", "a.jpg", "-o", "out", "--model", f"models:/{NAME}/2"]
    artifacts = (project.root / "mlflow/artifacts").rename(moved / "mlflow/artifacts")
    try:
        run = subprocess.run(command, cwd=moved, env=environment(), capture_output=True, text=True, timeout=DEADLINE)
    finally:
        artifacts.rename(project.root / "mlflow/artifacts")
    assert run.returncode == 0 and "has moved" in run.stderr, run.stderr
    assert Photo.open(moved / "out/a.jpg").original == cleaned_by(project.models[1])
    assert not (moved / "mlflow.db").exists()
    assert (database.parent / RECORD).read_text() == artifacts_uri(database)
    for file, place in ((database, database), (database.with_name(BACKUP), project.database)):
        with closing(sqlite3.connect(file)) as connection:
            places = connection.execute("SELECT storage_location FROM model_versions").fetchall()
        assert [path.startswith(artifacts_uri(place)) for (path,) in places] == [True] * 3
