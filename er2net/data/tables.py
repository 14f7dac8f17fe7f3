"""Tables on disk: the CSV files that users write, the CSV reports that they open, and the stages' own tables."""

import csv
import io
import json
import math
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from er2net.errors import Er2netError
from er2net.files import atomic

MAX_TABLE_BYTES = 256 * 2**20
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_table(path: Path, required: Sequence[str]) -> pd.DataFrame:
    """A user's CSV file as trimmed text under lower-case column names, indexed by line number.

    The header is the first row that names every `required` column, and it decides the separator.
    """
    lines = _read_lines(path)
    start, separator = _find_header(path, lines, required)
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    rows = {}
    try:
        names = [_column_name(cell) for cell in next(reader)]
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[len(names) :]):
                raise Er2netError(
                    f"{path}, line {start + reader.line_num}: {len(cells)} cells under {len(names)} column names. "
                    f"Put quotes round any cell that contains {separator!r}."
                )
            repeated_header = cells and _column_name(cells[0]) == names[0] and list(map(_column_name, cells)) == names
            if any(cells) and not repeated_header:
                rows[start + reader.line_num] = (cells + [""] * len(names))[: len(names)]
    except csv.Error as error:
        raise Er2netError(f"{path}, line {start + reader.line_num}: {error}. Check the quotes.") from error
    if twice := sorted({name for name in names if name and names.count(name) > 1}):
        raise Er2netError(f"{path}: more than one column is named {', '.join(twice)}")
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=names, dtype=str)
    return table[[name for name in names if name]]


def numbers(table: pd.DataFrame, columns: Sequence[str], path: Path) -> pd.DataFrame:
    """Columns of the table that `read_table` read from `path`, as floats. Blank cells become NaN."""
    cells = table[list(columns)].to_numpy(object)
    decimal_commas = any("," in cell and not _THOUSANDS_OR_DECIMALS.fullmatch(cell) for cell in cells.flat)

    def parse(cell: str, line: int, column: str) -> float:
        text = cell.replace("−", "-")
        if text.lower() in _BLANKS:
            return math.nan
        if not _NUMBER.fullmatch(text) or math.isinf(value := float(text.replace(",", "."))):
            raise Er2netError(f"{path}, line {line}: {column} is {cell!r}. Write a plain number, such as 1234.5.")
        if "," in text and not decimal_commas:
            raise Er2netError(
                f"{path}, line {line}: {column} is {cell!r}, which could be {text.replace(',', '')} or "
                f"{text.replace(',', '.')}. Write the one that you mean."
            )
        return value

    values = [
        [parse(cell, line, column) for cell, column in zip(row, columns, strict=True)]
        for line, row in zip(table.index, cells, strict=True)
    ]
    return pd.DataFrame(values, index=table.index, columns=list(columns), dtype=float)


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write a report CSV, without the index. Text that a spreadsheet would run as a formula gets a leading `'`."""
    with atomic(path) as temporary:
        frame.map(_as_text).rename(columns=_as_text).to_csv(temporary, index=False, lineterminator="\r\n")


def save_frame(frame: pd.DataFrame, path: Path) -> None:
    """Store a stage's table as JSON, one column a line, so that text, numbers and flags come back exactly."""
    columns = (f"{json.dumps(name)}: {json.dumps(frame[name].tolist())}" for name in frame.columns)
    with atomic(path) as temporary:
        temporary.write_text("{\n" + ",\n".join(columns) + "\n}\n")


def load_frame(path: Path) -> pd.DataFrame:
    return pd.DataFrame(json.loads(path.read_bytes()))


def _read_lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise Er2netError(f"{path} is larger than the limit of {MAX_TABLE_BYTES >> 20} MB")
        return io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="").readlines()
    except UnicodeDecodeError as error:
        raise Er2netError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except OSError as error:
        raise Er2netError(f"{path}: {error.strerror}") from error


def _find_header(path: Path, lines: list[str], required: Sequence[str]) -> tuple[int, str]:
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        splits = {separator: set(map(_column_name, line.split(separator))) for separator in _SEPARATORS}
        separator = max(splits, key=lambda candidate: len(splits[candidate]))
        if line.strip() and splits[separator] >= set(required):
            return number, separator
    raise Er2netError(f"{path} needs a header row with the columns: {', '.join(required)}")


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().strip('"').strip().lower())


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
