"""The short form of the drill: real Prefect, DVC, MLflow and model server, and a tiny network."""

import pytest

from drill import routine
from drill.kit import Report
from drill.studio import Studio


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flows").resolve()
    studio = Studio.create(folder, folder / "servers.log")
    with studio.serving():
        yield studio
    assert not studio.project.processes()


def test_new_captures_are_trained_on_promoted_and_served(studio):
    with studio.scheduled():
        routine.unattended(report := Report(), studio)
    assert report.passed and not report.failed, studio.project.log.read_text()


def test_bad_models_are_refused_and_rollback_is_exact(studio):
    routine.refusals(report := Report(), studio)
    assert report.passed and not report.failed
