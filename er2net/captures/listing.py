"""`captures.csv`: what users say about their pairs."""

import logging
import re
from collections import defaultdict
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from er2net.captures.layout import LISTING, SPLIT_NAMES, fold, pair_key
from er2net.data.tables import numbers, read_table
from er2net.errors import Er2netError
from er2net.eyes import MIRROR, POINT_COLUMNS, eye_centres, typical_points

CENTRE_COLUMNS = ["eye0_x", "eye0_y", "eye1_x", "eye1_y"]
TEXT_COLUMNS = ["person", "split", "light", "glasses"]
_NOBODY = {"unknown", "n/a", "#n/a", "?", "-", "none", "null"}
_NO, _YES = {"no", "n", "false", "none"}, {"1", "1.0", "yes", "y", "true", ""}
#: Further columns carry this prefix until they are packed, so that they cannot collide with a stage's own.
EXTRA = "csv_"
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[+-]?\d\d?)?")


def read_listing(root: Path, files: list[str]) -> pd.DataFrame:
    """A row for each of `files`: `listed`, person, split, light, glasses, `points_known`, the points, and extras."""
    path, table = _read(root)
    lines = _match_lines(table, files, path)
    table = table.loc[sorted(set(lines) - {-1})]
    listing = table.reindex(columns=TEXT_COLUMNS, fill_value="").assign(split=_splits(table, path))
    extras = table.drop(columns=["file", *TEXT_COLUMNS, *POINT_COLUMNS, *CENTRE_COLUMNS], errors="ignore")
    listing = pd.concat([listing, _points(table, path), extras.apply(_typed).add_prefix(EXTRA)], axis=1)
    listing = listing.reindex(lines).reset_index(drop=True)
    listing[TEXT_COLUMNS] = listing[TEXT_COLUMNS].astype(object).fillna("").astype(str)
    return listing.assign(
        person=listing.person.mask(listing.person.map(fold).isin(_NOBODY), ""),
        light=listing.light.map(fold),
        glasses=_wears_glasses(listing.glasses),
        points_known=listing.points_known.eq(True),
        listed=np.array(lines) >= 0,
    )


def listed_cells(root: Path, files: list[str]) -> list[dict[str, str]]:
    """What the file says about each of `files`, as it was written."""
    path, table = _read(root)
    rows = table.drop(columns="file").to_dict("index")
    return [rows.get(line, {}) for line in _match_lines(table, files, path)]


def _read(root: Path) -> tuple[Path, pd.DataFrame]:
    if path := next((path for path in sorted(root.iterdir()) if path.name.lower() == LISTING), None):
        return path, read_table(path, ["file"])
    return root / LISTING, pd.DataFrame({"file": []}, dtype=str)


def _match_lines(table: pd.DataFrame, files: list[str], path: Path) -> list[int]:
    """The line that describes each file, or -1. A cell may give any ending of the path, or more than the path."""
    keys = [pair_key(PurePosixPath(file)) for file in files]
    whole, by_ending = set(keys), defaultdict(set)
    for key in keys:
        for ending in _endings(key):
            by_ending[ending].add(key)
    lines: dict[str, int] = {}
    unmatched = []
    for line, cell in table.file.items():
        key = pair_key(PurePosixPath(cell.replace("\\", "/")))
        matches = [ending for ending in _endings(key) if ending in whole][:1] or sorted(by_ending.get(key, ()))
        if not matches:
            unmatched.append(f"line {line}, {cell!r}")
        elif len(matches) > 1:
            raise Er2netError(f"{path}, line {line}: {cell!r} could be {matches[0]} or {matches[1]}. Add its folder.")
        elif (first := lines.setdefault(matches[0], line)) != line and _differ(table, first, line):
            raise Er2netError(f"{path}: lines {first} and {line} say different things about {cell!r}")
    if unmatched and files and not lines:
        raise Er2netError(f"{path}: no row names a picture in the folder (the first is {unmatched[0]})")
    if unmatched:
        logging.getLogger(__name__).warning("%s: %d rows name no picture (%s)", path, len(unmatched), unmatched[0])
    return [lines.get(key, -1) for key in keys]


def _differ(table: pd.DataFrame, first: int, second: int) -> bool:
    return not table.loc[first].drop("file").equals(table.loc[second].drop("file"))


def _endings(key: str) -> list[str]:
    parts = key.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _splits(table: pd.DataFrame, path: Path) -> list[str]:
    cells = table.reindex(columns=["split"], fill_value="").split
    for line, cell in cells.items():
        if cell and fold(cell) not in SPLIT_NAMES:
            raise Er2netError(f"{path}, line {line}: split is {cell!r}, not train, val or test")
    return [SPLIT_NAMES.get(fold(cell), "") for cell in cells]


def _wears_glasses(column: pd.Series) -> pd.Series:
    """True unless a cell says no. In a column that names or numbers the frames, 0 is just another frame."""
    cells, zeros = column.map(fold), {"0", "0.0"}
    return ~cells.isin(_NO | zeros if set(cells) <= _NO | _YES | zeros else _NO)


def _points(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The 22 points, or typical ones round the listed centres. The picture's left is put first."""
    points = _coordinates(table, POINT_COLUMNS, path)
    known = ~np.isnan(points[:, 0, 0])
    for index, centres in enumerate(_coordinates(table, CENTRE_COLUMNS, path)):
        if not known[index]:
            points[index] = typical_points(centres[np.argsort(centres[:, 0])])
        elif np.diff(eye_centres(points[index])[:, 0]) < 0:
            points[index] = points[index][MIRROR]
    return pd.DataFrame(points.reshape(-1, 44), table.index, POINT_COLUMNS).assign(points_known=known)


def _coordinates(table: pd.DataFrame, columns: list[str], path: Path) -> np.ndarray:
    values = numbers(table.reindex(columns=columns, fill_value=""), columns, path)
    blank = values.isna()
    for line in values.index[blank.any(axis=1) & ~blank.all(axis=1)]:
        raise Er2netError(
            f"{path}, line {line}: {blank.loc[line].idxmax()} is missing. "
            f"Give all of {columns[0]} to {columns[-1]}, or none."
        )
    return values.to_numpy(copy=True).reshape(len(values), len(columns) // 2, 2)


def _typed(column: pd.Series) -> pd.Series:
    """Numbers where the whole column is plainly numeric. Codes such as 007 stay text."""
    if all(_PLAIN_NUMBER.fullmatch(cell) for cell in column if cell):
        return column.map(lambda cell: float(cell or "nan"))
    return column
