"""Clean many photos, several at once, and report on each in order."""

import json
import tempfile
from collections.abc import Generator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

from er2net.batch.budget import PIXEL_BUDGET_BYTES, Budget
from er2net.batch.inputs import Input
from er2net.batch.job import Options, Report, write_layer
from er2net.batch.names import choose_names, layer_name
from er2net.batch.outputs import OutputFolder, Source
from er2net.batch.workers import in_order
from er2net.errors import Er2netError
from er2net.photo import Photo
from er2net.photo.reading import inspect, naming, open_file
from er2net.remover import GlareRemover


class Batch:
    def __init__(self, remover: GlareRemover, folder: OutputFolder, options: Options) -> None:
        self._remover, self._folder, self._options = remover, folder, options
        self._recipe = json.dumps({"model": remover.digest, **asdict(options)})
        self._budget = Budget(PIXEL_BUDGET_BYTES)

    def run(self, inputs: Sequence[Input], workers: int) -> Generator[Report, None, None]:
        names = choose_names(inputs, self._options.format, self._folder)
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
                layer = {"layer": str(self._folder.root / layer_name(name))} if report.pop("layer") else {}
                return {"input": str(item.path), "output": str(self._folder.root / name), **report, **layer}
        return {"input": str(item.path), "output": None, "status": "failed", "faces": [], "error": error}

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
        entry = self._folder.replaceable(name, source)
        layer = self._folder.replaceable(layer_name(name), source) if self._options.layer else None
        if entry is None or (entry.content, entry.recipe) != (source.content, self._recipe):
            return None
        report = json.loads(entry.report)
        if not report["layer"]:
            self._folder.withdraw(layer_name(name), source)
        has_layer = layer is not None and (layer.content, layer.recipe) == (entry.content, entry.recipe)
        return report if has_layer == report["layer"] else None

    def _clean(self, path: Path, name: Path, source: Source) -> Report:
        options, photo = self._options, Photo.open(path)
        with naming(path):
            result = options.apply(options.analyse(self._remover, photo), photo)
            del photo  # Frees the original's pixels before the encoder needs the room.
            has_layer = options.layer and result.status == "cleaned"
            if has_layer:
                with self._scratch() as file:
                    write_layer(result, file)
                    self._folder.publish(layer_name(name), file, source, self._recipe, {})
            else:
                self._folder.withdraw(layer_name(name), source)
            with self._scratch() as file:
                report = {**options.write(result, file), "layer": has_layer}
                self._folder.publish(name, file, source, self._recipe, report)
            return report

    def _scratch(self) -> BinaryIO:
        """A nameless file leaves nothing behind after a kill, and Pillow lets other threads run only with a file."""
        return tempfile.TemporaryFile(dir=self._folder.root)
