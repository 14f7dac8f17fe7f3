import csv
import math

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from er2net.data.tables import load_frame, numbers, read_table, save_frame, write_table
from er2net.errors import Er2netError

seeded = settings(derandomize=True, deadline=None, max_examples=50, database=None)


def table_of(folder, content):
    path = folder / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, ["file"])


@pytest.mark.parametrize(
    "text",
    [
        "file,eye_x\na.jpg,1.5\nb.jpg,2\n",
        "\ufefffile,eye_x\r\na.jpg,1.5\r\nb.jpg,2",
        "file,eye_x\ra.jpg,1.5\rb.jpg,2\r",
        "File;Eye X\na.jpg;1,5\nb.jpg;2\n",
        "file\teye-x\na.jpg\t1.5\nb.jpg\t2\n",
        'Shoot of May,\n\n"FILE", "EYE_X",\n a.jpg , "1.5",\n,,\nFile,Eye_x,\nb.jpg,2e0,\n\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    table = table_of(tmp_path, text)
    assert table.file.tolist() == ["a.jpg", "b.jpg"]
    assert numbers(table, ["eye_x"], tmp_path).eye_x.tolist() == [1.5, 2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "needs a header row"),
        ("name,x\na,1\n", "needs a header row with the columns: file"),
        ("file,x,X\na,1,2\n", "more than one column is named x"),
        ("file,x\na,1\nb,1,5\n", "line 3: 3 cells under 2"),
        ('file,x\n"a,1\nb,2\n', "Check the quotes"),
        ("file,x\nRené,1\n".encode("cp1252"), "not UTF-8"),
        ('file,x\na,"1,234"\n', "line 2: x is '1,234', which could be 1234 or 1.234"),
        ("file,x\na,1\nb,12 px\n", "line 3: x is '12 px'"),
        ("file,x\na,1e999\n", "plain number"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(Er2netError, match=cause):
        numbers(table_of(tmp_path, content), ["x"], tmp_path)


def test_names_stay_text_and_blank_numbers_are_nan(tmp_path):
    table = table_of(tmp_path, "file,x\n007,n/a\nNA,\n")
    assert table.file.tolist() == ["007", "NA"]
    assert all(map(math.isnan, numbers(table, ["x"], tmp_path).x))


def test_a_report_holds_no_formula(tmp_path):
    write_table(pd.DataFrame({"file": ["=1+1", "@a", "plain"], "x": [-1, 2, 3]}), tmp_path / "report.csv")
    assert (tmp_path / "report.csv").read_text().split() == ["file,x", "'=1+1,-1", "'@a,2", "plain,3"]


@seeded
@given(st.lists(st.text("ab é,;|\t\"'\n").map(str.strip), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_any_cell_survives_any_separator(tmp_path_factory, cells, separator):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("file", "note"), *enumerate(cells)])
    assert read_table(path, ["file"]).note.tolist() == cells


@seeded
@given(st.lists(st.tuples(st.text(), st.floats(allow_nan=False), st.booleans()), min_size=1, max_size=5))
def test_a_stage_table_comes_back_exactly(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "frame.json"
    save_frame(pd.DataFrame(rows, columns=["text", "number", "flag"]), path)
    assert list(load_frame(path).itertuples(index=False, name=None)) == rows
