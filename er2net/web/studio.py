"""The work behind the page: analysing uploads in the background, and writing results as `er2net clean` does.

Each upload has a folder, which holds its `original` and a study for each analysis.
"""

import io
import pickle
import shutil
import tempfile
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from er2net.batch.budget import PIXEL_BUDGET_BYTES, Budget
from er2net.batch.job import Options, write_layer
from er2net.batch.workers import in_order
from er2net.errors import Er2netError
from er2net.photo import Photo
from er2net.photo.reading import inspect
from er2net.remover import GlareRemover
from er2net.web.album import Album, Item, Missing
from er2net.web.archive import zipped
from er2net.web.names import archive_names, safe_name
from er2net.web.previews import write_previews

ORIGINAL, _ANALYSIS, LEFT_OUT = "original", "analysis.pickle", "photos left out.txt"


class Studio:
    def __init__(self, remover: GlareRemover, folder: Path, workers: int) -> None:
        self.album, self.folder = Album(), folder
        self._remover, self._workers, self._budget = remover, workers, Budget(PIXEL_BUDGET_BYTES)
        self._background = ThreadPoolExecutor(workers)
        #: For what the user is waiting for, which must not queue behind a batch.
        self.foreground = ThreadPoolExecutor(2)

    def close(self) -> None:
        """The copies go first, in case the system does not wait for the photos in work."""
        self._background.shutdown(wait=False, cancel_futures=True)
        self.remove([item.id for item in self.album.items()])
        for pool in (self._background, self.foreground):
            pool.shutdown(cancel_futures=True)

    def new_upload(self) -> Path:
        """The name of a folder that does not exist yet."""
        return self.folder / uuid.uuid4().hex

    def refuse(self, name: str, cause: str) -> Item:
        return self.album.add(name, self.new_upload(), cause)

    def add(self, name: str, upload: Path) -> Item:
        item = self.album.add(name, upload)
        self._background.submit(self._first_look, item)
        return item

    def remove(self, ids: Sequence[int]) -> None:
        for id in ids:
            with suppress(Missing):
                discard(self.album.remove(id).upload)

    def choose(self, id: int, strength: float, faces: Sequence[int] | None) -> Item:
        def chosen(item: Item) -> Item:
            item.ready_study()
            if faces and max(faces) > len(item.report["faces"]):
                raise Er2netError(f"there is no face {max(faces)}")
            return replace(item, options=replace(item.options, strength=strength, faces=faces))

        return self.album.change(id, chosen)

    def mark(self, id: int, eyes: Sequence[Sequence[float]]) -> Item:
        """Analyse again with these marks. A face that was switched off stays so, though its number may change."""
        self.album[id].ready_study()
        study, report = self._study(self.album[id], Options(eyes=eyes))

        def marked(item: Item) -> Item:
            was = item.options.faces
            off = [face["eyes"] for n, face in enumerate(item.report["faces"], 1) if was is not None and n not in was]
            on = [n for n, face in enumerate(report["faces"], 1) if face["eyes"] not in off]
            options = replace(item.options, eyes=eyes, faces=on if len(on) < len(report["faces"]) else None)
            return replace(item, study=study, report=report, options=options)

        return self.album.change(id, marked)

    def write(self, item: Item, format: str | None, layer: bool = False) -> tuple[BinaryIO, list[str]]:
        """A nameless file with the result or its layer, and what that could not keep."""
        study, options, file = item.ready_study(), replace(item.options, format=format), self._scratch()
        try:
            with self._turn(item) as opened:
                analysis = pickle.loads((study / _ANALYSIS).read_bytes())
                result = options.apply(analysis, opened())
                if not layer:
                    return file, options.write(result, file)["notes"]
                if result.status != "cleaned":
                    raise Er2netError("nothing is changed in this photo, so it has no layer")
                write_layer(result, file)
                return file, []
        except BaseException:
            file.close()
            raise

    def archive(self, format: str | None) -> Generator[bytes]:
        """A zip of the photos that are ready. Any others are listed in it, with the cause."""
        with self._scratch() as scratch, closing(self._results(self.album.items(), format)) as results:
            yield from zipped(results, scratch)

    def _results(self, items: Sequence[Item], format: str | None) -> Generator[tuple[str, BinaryIO]]:
        def attempt(item: Item) -> BinaryIO | str:
            try:
                return self.write(item, format)[0]
            except Er2netError as error:
                return str(error)

        ready = [item for item in items if item.study]
        causes = [(item, item.error or "it was not ready") for item in items if not item.study]
        names = archive_names([item.name for item in ready], format)
        with closing(in_order(attempt, zip(ready), self._workers)) as outcomes:
            for item, name, outcome in zip(ready, names, outcomes, strict=True):
                if isinstance(outcome, str):
                    causes.append((item, outcome))
                else:
                    yield name.as_posix(), outcome
        if causes:
            text = "".join(f"{safe_name(item.name).as_posix()}: {cause}\n" for item, cause in causes)
            yield archive_names([*map(Path.as_posix, names), LEFT_OUT], None)[-1].name, io.BytesIO(text.encode())

    def _first_look(self, item: Item) -> None:
        try:
            study, report = self._study(item, item.options)
            group = "review" if report["review"] else report["status"]
            self.album.change(item.id, lambda item: replace(item, study=study, report=report, group=group))
        except Er2netError as error:  # Also if it was removed meanwhile.
            discard(item.upload)
            cause = str(error)
            with suppress(Missing):
                self.album.change(item.id, lambda item: replace(item, error=cause, group="failed"))

    def _study(self, item: Item, options: Options) -> tuple[Path, dict[str, Any]]:
        with self._turn(item) as opened:
            photo = opened()
            analysis = options.analyse(self._remover, photo)
            study = Path(tempfile.mkdtemp(prefix="", dir=item.upload))
            with (study / _ANALYSIS).open("wb") as file:
                pickle.dump(analysis, file, pickle.HIGHEST_PROTOCOL)
            return study, write_previews(photo, analysis, study)

    @contextmanager
    def _turn(self, item: Item) -> Iterator[Callable[[], Photo]]:
        """Wait for the memory that the photo needs. Whatever fails in the block becomes an `Er2netError`."""
        name = safe_name(item.name)
        try:
            with (item.upload / ORIGINAL).open("rb") as file, self._budget.holding(inspect(file, name)[1].bytes):
                yield lambda: Photo.from_file(file, name)
        except Er2netError:
            raise
        except OSError as error:
            raise Er2netError(error.strerror or str(error)) from error
        except Exception as fault:  # One photo, even one that exhausts the memory, must not stop the rest.
            raise Er2netError(repr(fault)) from fault

    def _scratch(self) -> BinaryIO:
        return tempfile.TemporaryFile(dir=self.folder)


def discard(upload: Path) -> None:
    shutil.rmtree(upload, ignore_errors=True)
