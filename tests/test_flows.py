"""The short form of the drill: real Prefect, DVC, MLflow and model server, and a tiny network."""

import pytest

from drill import erasure, routine, sitters
from drill.kit import Report
from drill.studio import Studio
from pipeline.registry import MARK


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


def test_erasure_reaches_the_projects_own_store(studio):
    name = sitters.name(100)
    assert len(erasure.copies(studio, [name.encode()])) > 10
    studio.project.make("erase", f"PERSON={name}", "CONFIRM=yes")
    assert not erasure.copies(studio, [name.encode()])
    assert [MARK in version.tags for version in studio.versions()] == [True, False, False]
    assert studio.ledger()["owed"]
