"""Source lists, users' folders or the demo's drawings -> clean faces, environments and backgrounds, each in a split."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from er2net.captures.layout import fold
from er2net.data.given import check_sources, given_portraits, given_scenes
from er2net.data.library_writer import Picture, Portrait, write_faces, write_scenes
from er2net.data.portraits import Library
from er2net.data.sources import fetch_portraits, fetch_scenes, read_list
from er2net.demo.faces import drawn_portraits
from er2net.demo.scenes import drawn_scenes
from pipeline.stage import Stage

SOURCES = Path("sources")


def run(stage: Stage) -> None:
    write_scenes(stage.out, {kind: _scenes(stage, kind) for kind in ("environments", "backgrounds")})
    write_faces(stage.out, _portraits(stage))
    library = Library(stage.out)
    faces, scenes = library.faces, library.scenes
    stage.log.metrics(
        {
            "people": faces.person.nunique(),
            "faces_with_glasses": faces.glasses.sum(),
            **faces.split.value_counts().add_prefix("faces_"),
            **(scenes.kind + "_" + scenes.split).value_counts(),
        }
    )


def _portraits(stage: Stage) -> Iterable[Portrait]:
    settings, listed = stage.params.portraits, read_list(SOURCES, "portraits")
    if folder := stage.given("portraits"):
        return given_portraits(folder, listed, settings.leave_out)
    if settings.faces == "fetched":
        check_sources(settings.leave_out, set(listed.source))
        wanted = (listed.glare == 0) & ~listed.source.isin(map(fold, settings.leave_out))
        return fetch_portraits(listed[wanted], stage.work / "cache" / "downloads")
    if settings.faces == "drawn":
        from er2net.demo.photos import shipped_portraits

        return chain(drawn_portraits(settings.drawn_faces, settings.seed), shipped_portraits())
    return []


def _scenes(stage: Stage, kind: str) -> Iterable[Picture]:
    settings = stage.params.portraits
    if folder := stage.given(kind):
        return given_scenes(kind, folder)
    if settings.scenery == "fetched":
        return fetch_scenes(kind, read_list(SOURCES, kind), stage.work / "cache" / "downloads")
    return drawn_scenes(kind, settings.drawn_scenes, settings.seed)
