"""Clean many photos, several at once, and report on each in order."""

import json
import tempfile
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from er2net.batch.budget import PIXEL_BUDGET_BYTES, Budget
from er2net.batch.inputs import Input
from er2net.batch.names import choose_names, extra_name
from er2net.batch.outputs import OutputFolder, Source
from er2net.batch.workers import in_order
from er2net.errors import Er2netError
from er2net.photo import Photo
from er2net.photo.reading import inspect, naming, open_file

#: One line of `--json`, or a part of one.
Report = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    photo: Photo
    #: It holds at least `status` and `review`.
    report: Report
    #: Makes the second picture, if there is one.
    extra: Callable[[], Photo] | None


class Job(Protocol):
    """What a command does to each photo."""

    #: The model and the options. A result with the same recipe is not made again.
    recipe: str
    format: str | None
    #: What the second picture beside a result is called, and whether to write it.
    extra: str
    wants_extra: bool
    #: What the report of a failed photo holds beside the error.
    failure: Report

    def run(self, photo: Photo) -> Outcome: ...


class Batch:
    def __init__(self, job: Job, folder: OutputFolder) -> None:
        self._job, self._folder, self._budget = job, folder, Budget(PIXEL_BUDGET_BYTES)

    def run(self, inputs: Sequence[Input], workers: int) -> Generator[Report]:
        names = choose_names(inputs, self._job.format, self._folder)
        self._folder.sweep({name.parent for name in names})
        yield from in_order(self._report, zip(inputs, names, strict=True), workers)

    def _report(self, item: Input, name: Path) -> Report:
        error = item.error
        if error is None:
            try:
                report = self._finish(item.path, name)
            except Er2netError as refusal:
                error = str(refusal)
            except Exception as fault:  # One photo, even one that exhausts the memory, must not stop the rest.
                error = f"{item.path}: {fault!r}"
            else:
                kind = self._job.extra
                extra = {kind: str(self._folder.root / extra_name(name, kind))} if report.pop(kind) else {}
                return {"input": str(item.path), "output": str(self._folder.root / name), **report, **extra}
        return {"input": str(item.path), "output": None, "status": "failed", **self._job.failure, "error": error}

    def _finish(self, path: Path, name: Path) -> Report:
        with naming(path):
            with open_file(path) as file:
                _, size = inspect(file, path)
            source = Source.of(path)
            if report := self._finished_earlier(name, source):
                return {**report, "status": "skipped"}
        with self._budget.holding(size.bytes):
            return self._clean(path, name, source)

    def _finished_earlier(self, name: Path, source: Source) -> Report | None:
        job, beside = self._job, extra_name(name, self._job.extra)
        entry = self._folder.replaceable(name, source)
        extra = self._folder.replaceable(beside, source) if job.wants_extra else None
        if entry is None or (entry.content, entry.recipe) != (source.content, job.recipe):
            return None
        report = json.loads(entry.report)
        if not report[job.extra]:
            self._folder.withdraw(beside, source)
        has_extra = extra is not None and (extra.content, extra.recipe) == (entry.content, entry.recipe)
        return report if has_extra == report[job.extra] else None

    def _clean(self, path: Path, name: Path, source: Source) -> Report:
        job, beside, photo = self._job, extra_name(name, self._job.extra), Photo.open(path)
        with naming(path):
            outcome = job.run(photo)
            del photo  # Frees the original's pixels before the encoder needs the room.
            if extra := job.wants_extra and outcome.extra:
                with self._scratch() as file:
                    extra().write(file, "png")
                    self._folder.publish(beside, file, source, job.recipe, {})
            else:
                self._folder.withdraw(beside, source)
            with self._scratch() as file:
                notes = list(outcome.photo.write(file, job.format))
                report = {**outcome.report, "notes": notes, job.extra: bool(extra)}
                self._folder.publish(name, file, source, job.recipe, report)
            return report

    def _scratch(self) -> BinaryIO:
        """A nameless file leaves nothing behind after a kill, and Pillow lets other threads run only with a file."""
        return tempfile.TemporaryFile(dir=self._folder.root)
