"""Source lists, users' folders or drawings -> scenes to put behind the glass and to reflect, each in a split."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from er2net.data.given import given_portraits, given_scenes
from er2net.data.library_writer import Picture
from er2net.data.sources import fetch_portraits, fetch_scenes, read_list
from er2net.demo.scenes import drawn_scenes
from er2net.window.library import ROLES, fetch_archived, write_library
from er2net.window.rendered.picture import rendered_scenes
from pipeline.params import WindowProfile
from pipeline.stage import Stage

_SOURCES = Path("sources")


def run(stage: Stage[WindowProfile]) -> None:
    table = write_library(stage.out, _groups(stage), _extras(stage))
    stage.log.metrics({f"{role}_{split}": part[role].sum() for split, part in table.groupby("split") for role in ROLES})


def _groups(stage: Stage[WindowProfile]) -> Iterator[tuple[Iterable[Picture], Sequence[str]]]:
    settings, downloads = stage.params.scenes, stage.work / "cache" / "downloads"
    yield from ((given_scenes(role, folder), [role]) for role in ROLES if (folder := stage.given(role)))
    if not (roles := [role for role in ROLES if not stage.given(role)]):
        return
    for kind in ("environments", "backgrounds"):
        if folder := stage.given(kind):
            yield given_scenes(kind, folder), roles
        elif settings.library == "fetched":
            yield fetch_scenes(kind, read_list(_SOURCES, kind), downloads), roles
        else:
            yield drawn_scenes(kind, settings.drawn_scenes, 0), roles
    if settings.library == "fetched":
        yield fetch_archived(read_list(_SOURCES, "scenes"), downloads), roles


def _extras(stage: Stage[WindowProfile]) -> Iterator[Picture]:
    """Of the listed portraits only the generated ones are used."""
    settings, listed = stage.params.scenes, read_list(_SOURCES, "portraits")
    if folder := stage.given("portraits"):
        photographed = tuple(listed.query("photographed == 1").source.unique())
        yield from (each.picture for each in given_portraits(folder, listed, photographed))
    elif settings.library == "fetched" and not all(map(stage.given, ROLES)):
        generated = listed.query("photographed == 0 and glare == 0")
        yield from (each.picture for each in fetch_portraits(generated, stage.work / "cache" / "downloads"))
    yield from rendered_scenes(settings.rendered)
