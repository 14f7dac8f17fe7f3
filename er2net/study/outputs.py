"""A folder of another tool's results as a method to score."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path, PurePath

import numpy as np

from er2net.captures.layout import visible_files
from er2net.data.pack import Pack
from er2net.errors import Er2netError
from er2net.files import PICTURE_SUFFIXES, read_rgb
from er2net.scoring.pairs import Method


def from_folder(folder: Path, pack: Pack, rows: Sequence[int]) -> Method:
    files = dict(zip(rows, match_files(folder, pack.table.file[list(rows)].tolist()), strict=True))

    def read(row: int, image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, None]:
        if (result := read_rgb(files[row])).shape != image.shape:
            sizes = [f"{each.shape[1]}x{each.shape[0]}" for each in (result, image)]
            raise Er2netError(f"{files[row]} is {sizes[0]} pixels, and its input {sizes[1]}. Keep the size.")
        return result, None

    return read


def match_files(folder: Path, inputs: Sequence[str]) -> list[Path]:
    """Each input's result: a picture of the same name, in any format and letter case. Subfolders tell equals apart."""
    by_name = defaultdict(list)
    for file in map(PurePath, visible_files(folder)):
        if file.suffix.lower() in PICTURE_SUFFIXES:
            by_name[file.stem.casefold()].append(file)
    if missing := [name for name in inputs if PurePath(name).stem.casefold() not in by_name]:
        raise Er2netError(
            f"{folder} has no result for {len(missing)} of the {len(inputs)} inputs, such as {missing[0]}"
        )
    taken: dict[PurePath, str] = {}
    for name in inputs:
        shared = {file: _shared_folders(file, PurePath(name)) for file in by_name[PurePath(name).stem.casefold()]}
        best, *equal = (file for file, count in shared.items() if count == max(shared.values()))
        if equal:
            raise Er2netError(f"{folder}: both {best} and {equal[0]} could be the result for {name}")
        if taken.setdefault(best, name) != name:
            raise Er2netError(f"{folder}: {best} could be the result for {taken[best]} or {name}. Keep the subfolders.")
    return [folder / file for file in taken]


def _shared_folders(first: PurePath, second: PurePath) -> int:
    """How many folders agree, from the innermost outwards."""
    both = zip(first.parent.parts[::-1], second.parent.parts[::-1], strict=False)
    return len(list(takewhile(lambda names: names[0].casefold() == names[1].casefold(), both)))
