"""Erasing a person whom the champion learned from. It needs the schedule with a worker."""

import time
from pathlib import Path

from drill import sitters
from drill.faults import in_stage
from drill.kit import Report
from drill.studio import MODEL, SETTINGS, Studio
from er2net.data.pack import Pack
from er2net.files import sha256
from pipeline.registry import MARK

PERSON = 30


def erasure(report: Report, studio: Studio) -> None:
    project, name, earlier = studio.project, sitters.name(PERSON), studio.champion()
    sitters.drop(studio.captures, "train", [PERSON], shots=4)
    time.sleep(SETTINGS["retrain.settle_seconds"])
    studio.tick()
    project.make("promote", f"VERSION={(learner := studio.versions()[-1].version)}")
    pack = Pack(project.root / "work/captures/color_correct")
    signs = [name.encode(), *(pack.pair(row)[0].tobytes() for row in pack.table.index[pack.table.person == name])]
    originals = {path: sha256(path) for path in studio.captures.glob(f"*/*/{name}/*")}
    before = copies(studio, signs)
    named, sheets = " ".join(map(str, copies(studio, signs, sheets=False))), " ".join(map(str, before))
    found = all(place in named for place in ("pixels.u8", "cache/dvc", "lineage")) and "worst.jpg" in sheets
    report.check("the search finds their traces", found, before)

    project.commit()
    tracked = set(project.run("git", "ls-files", "-z").split("\0"))
    report.check(
        "git add --all takes none of them", not {str(project.root / each) for each in tracked} & set(map(str, before))
    )
    added = set(project.run("git", "show", "--name-only", "--format=").splitlines())
    report.check("and nothing but settings and hashes", added <= {"dvc.lock", "params.yaml"}, added)

    plan = project.make("erase", f"PERSON={name.upper()}", fails=True)
    report.check("erase first shows the originals and versions", all(str(path) in plan for path in originals), plan)
    report.check(
        "and deletes nothing unconfirmed", f"marked: {MODEL}/{learner}\n" in plan and copies(studio, signs) == before
    )
    project.make("erase", f"PERSON={name}", "CONFIRM=yes")
    report.check("erasure leaves no pixel, name or sheet of theirs", not (left := copies(studio, signs)), left)
    report.check("their originals are untouched", {path: sha256(path) for path in originals} == originals)
    marked = [version.version for version in studio.versions() if MARK in version.tags]
    report.check("the version that learned from them is marked, and no other", marked == [learner], marked)
    refusals = [project.make(command, f"VERSION={learner}", fails=True) for command in ("promote", "rebuild")]
    report.check("it cannot be promoted or rebuilt", all("erased" in output for output in refusals), refusals)

    state, latest = studio.tick(), studio.versions()[-1]
    started = latest.tags["started_from"].rpartition("/")[2], latest.tags["decision.against"]
    expected = str(earlier.version), f"version {earlier.version}"
    report.check(
        "the next tick starts from the last unmarked champion, and competes with it", started == expected, state
    )
    winner = latest if latest.tags["decision"] == "promoted" else earlier
    report.check("the better of the two is champion", studio.champion().version == winner.version, state)
    report.check("the person stays out", not (left := copies(studio, signs, sheets=False)), left)
    project.make("rollback")
    report.check("rollback passes over the marked version", MARK not in studio.champion().tags)


def interruption(report: Report, studio: Studio) -> None:
    """Ctrl-C in the middle of training. It starts the schedule itself."""
    sitters.drop(studio.captures, "train", range(40, 42))
    with studio.scheduled():
        in_stage(studio, "train", studio.trigger())
    left = [each.cmdline() for each in studio.project.processes() if "mlflow" not in " ".join(each.cmdline())]
    report.check("Ctrl-C stops Prefect, the worker, DVC and the stage", not left, left)
    report.check("and leaves no MLflow run running", not (left := studio.stage_runs("status = 'RUNNING'")), left)
    report.check("and uses up no attempt", studio.ledger()["batch"]["attempts"] == 0, studio.ledger())


def copies(studio: Studio, signs: list[bytes], sheets: bool = True) -> set[Path]:
    """Files on the drill's disk, but for the captures, that hold one of `signs`, or that are sheets of pictures."""
    found = set()
    for path in studio.project.root.parent.rglob("*"):
        if path.is_file() and not path.is_symlink() and not path.is_relative_to(studio.captures):
            content, packaged = path.read_bytes(), "er2net" in path.parts or "pipeline" in path.parts
            pictured = content.startswith((b"\xff\xd8", b"\x89PNG")) or b"data:image/" in content
            if any(sign in content for sign in signs) or (
                sheets and pictured and not packaged and path != studio.photo
            ):
                found.add(path)
    return found
