"""Every format of file, and every kind of frame and array."""

import datetime
import decimal
import gzip
import io
import json
import os
import shutil
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal
from polars.testing import assert_frame_equal
from table_files import BODY, HEADER, NAMES, VALUES, measured, measures, read_text, said

from eigenlens.errors import InputError
from eigenlens.options import Reading
from eigenlens.table.formats.hidden import hidden_in
from eigenlens.table.read import read_table

FRAME = pl.DataFrame({"name": NAMES, **dict(zip("abc", VALUES.T, strict=True))})
PANDAS = FRAME.to_pandas()


def write_ods(path):
    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="{kind}">{text}</table:table-cell>'

    rows = ("".join(map(cell, row)) for row in [FRAME.columns, *FRAME.rows()])
    rows = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')


WRITERS = {
    "t.csv.gz": lambda path: path.write_bytes(gzip.compress((HEADER + BODY).encode())),
    "really text.xls": lambda path: FRAME.write_csv(path, separator="\t"),
    "t [1].parquet": lambda path: PANDAS.to_parquet(path),
    "t.feather": lambda path: PANDAS.to_feather(path),
    "t.arrows": FRAME.write_ipc_stream,
    "t.xlsx": lambda path: PANDAS.to_excel(path, startrow=2, startcol=1, index=False),
    "t.ods": write_ods,
    "t.xls": lambda path: shutil.copy(Path(__file__).with_name("eight_rows.xls"), path),  # by xlwt
    "t.jsonl": FRAME.write_ndjson,
    "lists.json": lambda path: path.write_text(json.dumps(FRAME.to_dict(as_series=False))),
    "service.json": lambda path: path.write_text(json.dumps({"n": 8, "rows": FRAME.to_dicts()})),
    **{
        f"{orient}.json": lambda path, orient=orient: PANDAS.to_json(path, orient=orient)
        for orient in ("records", "columns", "index", "split", "values")
    },
    "t.npy": lambda path: np.save(path, VALUES),
    "dense.npz": lambda path: np.savez(path, VALUES),
    "dense.mtx": lambda path: scipy.io.mmwrite(path, VALUES),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format(tmp_path, name):
    WRITERS[name](tmp_path / name)
    table = read_table(tmp_path / name)
    assert_array_equal(measured(table), VALUES)
    assert (table.name, table.path) == (name, tmp_path / name)


@pytest.mark.parametrize(
    "name", [name for name in WRITERS if name.endswith(("t", "x", "z", "y", "n", "r"))]
)
def test_a_file_cut_short_gets_a_message(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    with pytest.raises(InputError, match="cannot be read as"):
        read_text(tmp_path, path.read_bytes()[:-40], name)


@pytest.mark.parametrize(
    ("name", "write"), [("t.npz", scipy.sparse.save_npz), ("t.mtx", scipy.io.mmwrite)]
)
def test_sparse_files_stay_sparse(tmp_path, name, write):
    write(tmp_path / name, scipy.sparse.coo_array(VALUES))
    assert_array_equal(read_table(tmp_path / name).numbers(["x1", "x3"]).toarray(), VALUES[:, ::2])


def test_an_array_of_objects_is_not_unpickled(tmp_path):
    np.save(tmp_path / "t.npy", VALUES.astype(object))
    with pytest.raises(InputError, match="cannot be read as NPY"):
        read_table(tmp_path / "t.npy")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((HEADER + BODY).encode())))
    table = read_table("-")
    assert_array_equal(measured(table), VALUES)
    assert table.path is None


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "results.csv").touch()
    with pytest.raises(InputError, match=r"no file .*Did you mean 'results.csv'"):
        read_table(tmp_path / "result.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


def test_json_records_may_change_type_or_gain_keys_late(tmp_path):
    records = [{"a": 1, "b": {"c": 2}}] * 300 + [{"a": 1.5, "b": {"c": "NA"}, "d": 7}]
    table = read_text(tmp_path, "\n".join(map(json.dumps, records)), "t.jsonl")
    assert_array_equal(table.numbers(["a", "b.c", "d"])[-2:], [[1, 2, np.nan], [1.5, np.nan, 7]])


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(folder / "t.xlsx")
    return folder / "t.xlsx"


def test_choosing_a_sheet(tmp_path):
    rows = [FRAME.columns, *FRAME.rows()]
    path = workbook(tmp_path, Cover=[["Read me"]], Data=rows, Less=rows[:5])
    assert read_table(path).height == 8
    assert "Read the sheet 'Data'" in said(read_table(path))
    assert [read_table(path, Reading(sheet=each)).height for each in ("less ", "3")] == [4, 4]
    with pytest.raises(InputError, match=r"no sheet 'Dat'. Did you mean 'Data'"):
        read_table(path, Reading(sheet="Dat"))
    with pytest.raises(InputError, match="sheet= does not apply"):
        read_text(tmp_path, HEADER + BODY, sheet="Data")


def test_a_sheets_own_numbers_ignore_the_decimal_commas_of_its_text(tmp_path):
    path = workbook(tmp_path, S=[["a", "b"], [26.553, "1,5"], [1.234, 2], [3.125, "3,25"]])
    assert_array_equal(measured(read_table(path)), [[26.553, 1.5], [1.234, 2], [3.125, 3.25]])


@pytest.mark.parametrize("source", [FRAME, PANDAS, FRAME.to_arrow()], ids=type)
def test_frames_are_remembered(source):
    table = read_table(source)
    assert_array_equal(measured(table), VALUES)
    assert table.origin is source


@pytest.mark.parametrize(
    "source",
    [
        FRAME.lazy(),
        FRAME.to_dicts(),
        FRAME.to_dict(),
        VALUES.tolist(),
        PANDAS.to_numpy(),
        PANDAS.to_records(index=False),
        PANDAS.convert_dtypes(dtype_backend="pyarrow"),
    ],
    ids=type,
)
def test_other_things_that_hold_a_table(source):
    assert_array_equal(measured(read_table(source)), VALUES)


def test_pandas_types():
    frame = pd.DataFrame(
        {
            "count": pd.array([4, None, 9, 4], "Int64"),
            "flag": pd.array([True, None, False, True], "boolean"),
            "price": [decimal.Decimal(text) for text in ("1.5", "2.25", "3", "4")],
            "mixed": [1, "2.5", None, 7.5],
            "wait": pd.to_timedelta([1, 2, None, 4], unit="min"),
            "grade": pd.Categorical([1, 2, 1, 1]),
            "when": pd.date_range("2024-01-01", periods=4, tz="Europe/Paris"),
            "parts": [[1], [2, "a"], [], None],
        },
        index=list("wxyz"),
    )
    table = read_table(frame)
    assert measures(table) == ["count", "flag", "price", "mixed", "wait"]
    assert_array_equal(measured(table)[1], [np.nan, np.nan, 2.25, 2.5, 120])
    assert (table.find("grade").role, table.find("index").role) == ("category", "label")
    assert table.find("when").reason == "dates or times"


def test_arrow_types():
    columns = {
        "a": pa.array([1.5, 2, 4], pa.float32()),
        "b": pa.array([2**63 + 1, 5, None], pa.uint64()),
        "kind": pa.array(["u", "v", "u"]).dictionary_encode(),
        "day": [datetime.date(2024, 1, day) for day in (1, 2, 3)],
        "raw": [b"\xff", b"a", None],
        "pair": [{"x": 1}, {"x": 2}, None],
    }
    table = read_table(pa.table(columns))
    assert [column.role for column in table.columns] == ["measure"] * 2 + ["category"] + [
        "unused"
    ] * 3
    assert table.text("b").to_list() == [str(2**63 + 1), "5", None]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_array_is_not_copied(dtype):
    array = VALUES.astype(dtype)
    assert read_table(array).numbers(["x1", "x2", "x3"]) is array


def test_masked_cells_are_missing():
    assert read_table(np.ma.masked_greater(VALUES, 40)).find("x2").missing == 1


def test_sparse_columns_are_summarised_like_dense_ones():
    dense = np.array([[0, 2, 0, 5, -1], [0, 2, 3, np.nan, -2], [0, 2, 0, 1, -4]])
    assert read_table(scipy.sparse.csc_array(dense)).columns == read_table(dense).columns


@pytest.mark.parametrize(
    "source", [np.ones(5), np.ones((2,) * 5), np.ones((3, 2)) * 1j, 7, None, []]
)
def test_things_that_are_no_table(source):
    with pytest.raises(InputError):
        read_table(source)


def test_the_index_that_pandas_appends_to_parquet_is_no_measure(tmp_path):
    PANDAS.sort_values("a").to_parquet(tmp_path / "t.parquet")
    assert measures(read_table(tmp_path / "t.parquet")) == ["a", "b", "c"]


def test_a_cell_merged_down_a_column_holds_for_each_row(tmp_path):
    teams = ["red"] * 5 + ["blue"] * 3
    PANDAS.assign(team=teams).set_index(["team", "name"]).to_excel(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx").text("team").to_list() == teams


@pytest.mark.parametrize("width", [1, 3, 700, 3000])
@pytest.mark.parametrize("order", "CF")
def test_an_arrays_summary_is_numpys(width, order):
    rng = np.random.default_rng(width)
    array = np.asarray(rng.normal(size=(15_000 // width + 9, width)), order=order)
    array[1:][rng.random(array[1:].shape) < 0.1] = np.nan
    summary = read_table(array).values.summary
    assert_array_equal(summary.count, np.isfinite(array).sum(axis=0))
    assert_array_equal([summary.low, summary.high], [np.nanmin(array, 0), np.nanmax(array, 0)])
    np.testing.assert_allclose(summary.total, np.nansum(array, axis=0), atol=1e-9)


@pytest.mark.parametrize(
    "late",
    [
        {"n": 1, "x": None, "s": 'say "a": null'},
        {"n": 1.5, "x": 2, "s": "u"},
        {"n": 1, "x": 2.5, "extra": 7},
        {"n": None, "x": 2.5, "s": "u", "extra": 7},
        {"n": 1, "x": "NA", "s": "u"},
        {"n": 1, "x": float("nan")},
        {"n": 1, "x": 2.5, "s": {"inner": 1}},
        {"n": 1},
        {"n": 1, "x": 2.5, "s": "ends in },{", "t": [{"a": 1}, {"a": 2}]},
    ],
)
def test_json_lines_read_as_the_same_list_of_records(tmp_path, late):
    records = [{"n": row * 7 % 11, "x": row / 4, "s": "uv"[row % 2]} for row in range(150)] + [late]
    lines = read_text(tmp_path, "\n".join(map(json.dumps, records)), "t.jsonl")
    for indent in (None, 1):  # only the indented list is sure to be read without polars
        listed = read_text(tmp_path, json.dumps(records, indent=indent), "t.json")
        assert_frame_equal(lines.original(), listed.original())


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_json_keeps_row_keys_that_are_numbers(tmp_path, orient):
    keys = [2019, 7, 2021, 40, 3, 88, 1990, 12]
    table = read_text(tmp_path, PANDAS.set_axis(keys).to_json(orient=orient), "t.json")
    assert measures(table) == ["a", "b", "c"]
    assert table.text("row_name").to_list() == list(map(str, keys))


def test_a_named_pipe(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    threading.Thread(
        target=path.write_bytes, args=[gzip.compress((HEADER + BODY).encode())]
    ).start()
    assert_array_equal(measured(read_table(path)), VALUES)


def test_an_archive_that_holds_no_single_table(tmp_path):
    np.savez(tmp_path / "two.npz", X=VALUES, y=VALUES[:, 0])
    with pytest.raises(InputError, match="holds 2 arrays"):
        read_table(tmp_path / "two.npz")
    with zipfile.ZipFile(tmp_path / "text.npz", "w") as archive:
        archive.writestr("notes.txt", "no array")
    with pytest.raises(InputError, match="Expected rows and columns"):
        read_table(tmp_path / "text.npz")


def test_an_unknown_object_is_refused_without_being_walked():
    class Endless:
        def __len__(self):
            return 10**9

        def __getitem__(self, row):
            raise AssertionError

    with pytest.raises(InputError, match="This Endless is not a table: give a path"):
        read_table(Endless())


def test_rows_and_columns_that_an_ods_sheet_hides():
    content = """<table:table table:name="other"><table:table-row table:visibility="collapse"/>
        </table:table><table:table table:name="R&amp;D">
        <table:table-column table:number-columns-repeated="2"/>
        <table:table-column table:visibility="collapse"/><table:table-row/>
        <table:table-row table:number-rows-repeated="3" table:visibility="filter"/></table:table>"""
    with zipfile.ZipFile(io.BytesIO(), "w") as archive:
        archive.writestr("content.xml", content)
        assert hidden_in(archive, "R&D") == ([range(1, 4)], [range(2, 3)])
