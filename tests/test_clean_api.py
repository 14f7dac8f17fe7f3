import io
import os
import subprocess
import sys

import matplotlib.cbook
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from test_photo_samples import EYES, bare_face, lossless_files, scene, tagged, write_model

from er2net import Er2netError, GlareRemover, Photo

LOSSLESS = lossless_files()
#: Two faces so close that each one's strip covers an eye of the other.
NEIGHBOURS = [[40, 60, 100, 60], [124, 60, 184, 60]]


@pytest.fixture(scope="module")
def remover(tmp_path_factory):
    return GlareRemover.load(write_model(tmp_path_factory.mktemp("model") / "er2net.onnx").parent, threads=1)


def written(photo, format=None):
    file = io.BytesIO()
    photo.write(file, format)
    return file.getvalue()


@pytest.mark.parametrize("name", LOSSLESS)
def test_only_the_glare_changes(remover, name):
    data, pixels = LOSSLESS[name]
    result = remover.clean(Photo.from_bytes(data), eyes=EYES)
    after = Photo.from_bytes(written(result.photo))
    changed = (after.pixels != pixels).any(2)
    assert result.status == "cleaned"
    np.testing.assert_array_equal(result.mask, changed)
    assert changed[50:70, 50:70].all() and changed.sum() == changed[40:80, 40:80].sum()
    assert np.abs(after.rgb()[54:66, 54:66].mean() - 0.4 * 255) < 2


@pytest.mark.parametrize("orientation", range(2, 9))
def test_eyes_and_results_are_those_of_the_upright_photo(remover, orientation):
    turned = remover.clean(Photo.from_bytes(tagged("PNG", orientation)), eyes=EYES)
    plain = remover.clean(scene(), eyes=EYES)
    np.testing.assert_array_equal(turned.photo.pixels, plain.photo.pixels)
    np.testing.assert_array_equal(turned.layer().pixels, plain.layer().pixels)


def test_arrays_and_images_are_taken_and_left_unchanged(remover):
    rgb = scene()
    result = remover.clean(rgb, eyes=[[140, 60], [60, 60]])
    np.testing.assert_array_equal(rgb, scene())
    np.testing.assert_array_equal(remover.clean(Image.fromarray(rgb), eyes=EYES).photo.rgb(), result.photo.rgb())
    assert result.faces[0].eyes.tolist() == [[60, 60], [140, 60]]


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.floats(0, 1))
def test_strength_scales_the_correction(remover, strength):
    photo = Photo.of(scene())
    analysis = remover.analyse(photo, eyes=EYES)
    full, part = (analysis.apply(photo, value).photo.pixels.astype(int) - photo.pixels for value in (1, strength))
    assert full.min() < -90 and np.abs(part - strength * full).max() <= 1


def test_strength_zero_and_no_glare_return_the_input(remover):
    photo = Photo.from_bytes(tagged("JPEG"))
    assert written(remover.clean(photo, 0, eyes=EYES).photo) == tagged("JPEG")
    calm = Photo.of(scene(spots=()))
    result = remover.clean(calm, eyes=EYES)
    assert (result.status, result.faces[0].status, result.photo) == ("no_glare", "no_glare", calm)


def test_overlapping_faces_are_corrected_once_and_can_be_chosen(remover):
    photo = Photo.of(scene(spots=[(96, 60), (128, 60)]))
    analysis = remover.analyse(photo, eyes=NEIGHBOURS)
    both, first, second = (analysis.apply(photo, faces=faces) for faces in (None, [1], [2]))
    for x in (96, 128):
        assert np.abs(both.photo.rgb()[54:66, x - 6 : x + 6].mean() - 0.4 * 255) < 2
    assert first.mask[60, 96] and not first.mask[:, 113:].any() and not (first.mask & second.mask).any()
    np.testing.assert_array_equal(first.mask | second.mask, both.mask)
    assert [face.status for face in second.faces] == ["skipped", "cleaned"]


def test_a_face_marked_twice_is_one_face(remover):
    assert len(remover.clean(scene(), eyes=[EYES, np.add(EYES, 3)]).faces) == 1


@pytest.mark.parametrize("name", ["rgb-8.png", "grey-8.tif", "cmyk-8.tif"])
def test_layer_over_the_original_gives_the_result(remover, name):
    photo = Photo.from_bytes(LOSSLESS[name][0])
    result = remover.clean(photo, 0.7, eyes=EYES)
    layer = Image.open(io.BytesIO(written(result.layer(), "png"))).convert("RGBA")
    stacked = Image.alpha_composite(Image.fromarray(photo.rgb()).convert("RGBA"), layer)
    np.testing.assert_array_equal(np.asarray(stacked)[..., :3], result.photo.rgb())
    np.testing.assert_array_equal(np.asarray(layer)[..., 3] > 0, result.mask)


def test_blown_out_eye_is_flagged_for_review(remover):
    rgb = scene()
    rgb[45:75, 40:80] = 255
    result = remover.clean(rgb, eyes=EYES)
    assert result.faces[0].guessed and "face 1: an eye was blown out and had to be guessed" in result.review
    assert not remover.clean(scene(), eyes=EYES).faces[0].guessed


def test_real_faces_are_found_and_only_glasses_are_touched(remover):
    wearer = remover.clean(Photo.open(matplotlib.cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))
    assert (wearer.status, wearer.faces[0].glasses) == ("cleaned", True)
    assert not wearer.mask[300:].any()
    rgb = bare_face()
    bare = remover.clean(rgb)
    assert (bare.status, bare.faces[0].glasses) == ("no_glare", False)
    np.testing.assert_array_equal(bare.photo.pixels, rgb)
    marked = remover.clean(rgb, eyes=bare.faces[0].eyes + 1)
    assert (marked.faces[0].status, len(marked.faces)) == ("cleaned", len(bare.faces))


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 2), (64, 64)])
def test_finding_no_face_is_a_result(remover, shape):
    result = remover.clean(np.zeros(shape, np.uint8))
    assert (result.status, result.faces, result.review) == ("no_face", (), ("no face was found",))


@pytest.mark.parametrize("eyes", [[0, 0, 208, 144], [0, 0, 4, 0], [200, 140, 208, 144], [60, 20, 60, 100]])
def test_eyes_may_lie_anywhere_in_the_photo(remover, eyes):
    assert len(remover.clean(scene(), eyes=eyes).faces) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"strength": 1.5}, "from 0 to 1"),
        ({"strength": float("nan")}, "from 0 to 1"),
        ({"eyes": [1, 2, 3]}, "four numbers"),
        ({"eyes": [60, 60, 400, 60]}, "outside"),
        ({"eyes": [60, 60, 60, 60]}, "apart"),
        ({"eyes": EYES, "faces": [0]}, "from 1"),
        ({"eyes": EYES, "faces": [2]}, "no face 2"),
    ],
)
def test_bad_options_name_their_cause(remover, options, cause):
    with pytest.raises(Er2netError, match=cause):
        remover.clean(scene(), **options)


def test_registry_address_without_a_database_creates_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    with pytest.raises(Er2netError, match="no MLflow database"):
        GlareRemover.load("models:/glare@champion")
    assert not list(tmp_path.iterdir())


def test_registry_address_follows_the_alias(tmp_path, monkeypatch):
    uri = f"sqlite:///{tmp_path}/mlflow.db"
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    import mlflow

    client = mlflow.MlflowClient(uri, uri)
    experiment = client.create_experiment("glare", (tmp_path / "artifacts").as_uri())
    client.create_registered_model("glare")
    for ceiling in (0.4, 0.6):
        path = write_model(tmp_path / str(ceiling) / "artifacts" / "er2net.onnx", ceiling)
        logged = client.create_logged_model(experiment)
        client.log_model_artifacts(logged.model_id, str(path.parent.parent))
        version = client.create_model_version("glare", logged.model_uri, model_id=logged.model_id)
        client.set_registered_model_alias("glare", "champion", version.version)
        assert GlareRemover.load("models:/glare@champion").digest == GlareRemover.load(path).digest
    with pytest.raises(Er2netError, match="models:/glare@nobody"):
        GlareRemover.load("models:/glare@nobody")


def test_importing_the_package_loads_nothing_and_turns_telemetry_off():
    code = "import er2net, os, sys; print('numpy' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split() == ["False", "1"]
