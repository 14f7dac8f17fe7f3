"""From the files and folders that a user names to the photos in them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from er2net.batch.outputs import UNFINISHED
from er2net.errors import Er2netError
from er2net.photo.formats import HEAD_BYTES, is_meant_as_photo
from er2net.photo.reading import open_file


@dataclass(frozen=True)
class Input:
    path: Path
    #: Relative to the folder that was named.
    name: Path
    #: Why it cannot be read, if that is known already.
    error: str | None = None


@dataclass
class Inputs:
    photos: list[Input] = field(default_factory=list)
    #: Files in the folders that are not photos.
    ignored: int = 0
    #: Every photo and folder met, with links resolved, so that none counts twice.
    seen: set[str] = field(default_factory=set)

    def is_new(self, path: Path) -> bool:
        count = len(self.seen)
        self.seen.add(os.path.realpath(path))
        return len(self.seen) > count


def find_inputs(paths: Iterable[Path], output: Path, spared: Iterable[Path] = ()) -> Inputs:
    """In a stable order, without the `spared` files. Hidden folders and the output folder are not entered."""
    inputs = Inputs(seen={os.path.realpath(path) for path in spared})
    for path in paths:
        if not path.is_dir():
            if inputs.is_new(path):
                inputs.photos.append(Input(path, Path(path.name)))
        elif output.is_dir() and path.samefile(output):
            raise Er2netError(f"{output}: the results would replace the originals; choose another output folder")
        else:
            inputs.photos += _walk(path, output, inputs)
    return inputs


def _walk(root: Path, output: Path, inputs: Inputs) -> Iterator[Input]:
    unreadable: list[OSError] = []
    real_output = os.path.realpath(output)
    for folder, folders, names in os.walk(root, onerror=unreadable.append, followlinks=True):
        if os.path.realpath(folder) == real_output or not inputs.is_new(Path(folder)):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(folder, name) for name in sorted(names)):
            if not path.match(UNFINISHED) and is_meant_as_photo(_head(path), path):
                if inputs.is_new(path):
                    yield Input(path, path.relative_to(root))
            elif not path.name.startswith("."):
                inputs.ignored += 1
    for error in unreadable:
        yield Input(Path(error.filename), Path(), f"{error.filename}: {error.strerror}")


def _head(path: Path) -> bytes:
    try:
        with open_file(path) as file:
            return file.read(HEAD_BYTES)
    except OSError, Er2netError:  # If its name is a photo's, cleaning it will report the cause.
        return b""
