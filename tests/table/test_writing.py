import csv
import datetime
import json
import os
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from table_files import BODY, HEADER, read_text

import eigenlens as el
from eigenlens.batches.placing import Placed
from eigenlens.batches.reading import read_batches
from eigenlens.batches.writing import write_rows
from eigenlens.errors import InputError
from eigenlens.options import Reading
from eigenlens.table.read import read_table
from eigenlens.table.write import atomic, result_file, write_table

TEXT = 'id,size,count,mass,PC1\n007,1.50,3,5 kg,a\n012,NA,-999,6 kg,"b, c"\n100,-2e0,4,7 kg, d\n'
ROWS, RESULTS = np.array([2, 0]), {"PC1": np.array([0.1 + 0.2, 2]), "PC2": np.array([3.0, 4])}
NAMES = ["id", "size", "count", "mass", "PC1", "PC1_2", "PC2_2"]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =cmd|x", "\t=1", "-1e3*A1"]
INERT = ["-5", "-2,5", "-3 %", "+44", "-", "a=b", "{=1}", "<r>x</r>", "http://example.com"]


def write_results(table, rows, results, path):
    placed = Placed(table, rows, results)
    return list(write_rows(table, lambda _: placed, path, table.cells.paths).notes)


def csv_rows(path, separator=","):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=separator))


def sheet_cells(path):
    return list(openpyxl.load_workbook(path).active.iter_rows())


@pytest.mark.parametrize(("ending", "separator"), [("csv", ","), ("TSV", "\t")])
def test_text_comes_back_unchanged_with_results_in_their_rows(tmp_path, ending, separator):
    notes = write_results(read_text(tmp_path, TEXT), ROWS, RESULTS, tmp_path / f"out.{ending}")
    rows = csv_rows(tmp_path / f"out.{ending}", separator)
    assert [row[:5] for row in rows] == csv_rows(tmp_path / "table.csv")
    assert [row[5:] for row in rows] == [
        NAMES[5:],
        ["2.0", "4.0"],
        ["", ""],
        [str(0.1 + 0.2), "3.0"],
    ]
    assert "PC1_2 and PC2_2" in notes[0].text


def test_parquet_and_xlsx_get_numbers_as_numbers(tmp_path):
    table = read_text(tmp_path, TEXT)
    write_results(table, ROWS, RESULTS, tmp_path / "out.parquet")
    write_results(table, ROWS, RESULTS, tmp_path / "out.xlsx")
    expected = [
        ["007", 1.5, 3, "5 kg", "a", 2, 4],
        ["012", None, -999, "6 kg", "b, c", None, None],
        ["100", -2, 4, "7 kg", " d", 0.1 + 0.2, 3],
    ]
    frame = pl.read_parquet(tmp_path / "out.parquet")
    assert (frame.columns, list(map(list, frame.rows()))) == (NAMES, expected)
    assert frame["count"].dtype == pl.Int64
    expected[1][1] = "NA"
    sheet = [[cell.value for cell in row] for row in sheet_cells(tmp_path / "out.xlsx")]
    assert sheet == [NAMES, *expected]


def test_typed_input_keeps_its_types(tmp_path):
    frame = pl.DataFrame(
        {
            "code": ["1", "2", "3"],
            "key": [2**62, 5, None],
            "day": [datetime.datetime(2024, 1, day, day - 1) for day in (1, 2, 3)],
            "flag": [True, False, True],
            "parts": [[1], [2, 3], None],
        }
    )
    write_results(read_table(frame), ROWS, RESULTS, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").drop(RESULTS).equals(frame)
    write_table(frame, tmp_path / "first.xlsx")
    write_results(read_table(tmp_path / "first.xlsx"), ROWS, RESULTS, tmp_path / "second.xlsx")
    row = [cell.value for cell in sheet_cells(tmp_path / "second.xlsx")[1]]
    assert row[1:5] == [str(2**62), datetime.datetime(2024, 1, 1), True, "[1]"]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_csv_guards_formulas_and_says_so(tmp_path, dtype):
    notes = write_table(
        pl.DataFrame([pl.Series("=name", FORMULAS + INERT, dtype)]), tmp_path / "o.csv"
    )
    cells = [row[0] for row in csv_rows(tmp_path / "o.csv")]
    assert cells == [f"'{text}" for text in ["=name", *FORMULAS]] + INERT
    assert "apostrophe was put before 8 cells" in notes[0].text


def test_xlsx_keeps_formula_like_text_as_text(tmp_path):
    assert write_table(pl.DataFrame({"=name": FORMULAS + INERT}), tmp_path / "o.xlsx") == []
    cells = [
        (row[0].value, row[0].data_type, row[0].hyperlink)
        for row in sheet_cells(tmp_path / "o.xlsx")
    ]
    assert cells == [(text, "s", None) for text in ["=name", *FORMULAS, *INERT]]


@pytest.mark.parametrize(
    "frame", [pl.DataFrame({"x": ["a" * 40_000]}), pl.DataFrame({"x": np.zeros(1_048_576)})]
)
def test_what_a_sheet_cannot_hold_is_refused_and_the_old_file_kept(tmp_path, frame):
    (tmp_path / "o.xlsx").write_text("earlier")
    with pytest.raises(InputError, match=r"Write .csv or .parquet"):
        write_table(frame, tmp_path / "o.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_an_interrupted_write_leaves_the_earlier_file(tmp_path):
    def interrupted():
        with atomic(tmp_path / "o.csv") as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "o.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("name", ["o.csv", "o.parquet", "o.xlsx"])
def test_a_private_file_stays_private(tmp_path, name):
    (tmp_path / name).touch(0o600)
    before = (tmp_path / name).stat().st_mode
    write_table(pl.DataFrame({"x": [1]}), tmp_path / name)
    assert [path.stat().st_mode for path in tmp_path.iterdir()] == [before]


def test_the_input_is_never_overwritten_under_any_name(tmp_path):
    table = read_text(tmp_path, HEADER + BODY)
    link = Path.hardlink_to if os.name == "nt" else Path.symlink_to  # which needs privileges there
    link(tmp_path / "link.csv", table.path)
    for name in ("table.csv", "link.csv", f"../{tmp_path.name}/table.csv"):
        with pytest.raises(InputError, match="is the input"):
            write_results(table, ROWS, RESULTS, tmp_path / name)
    assert table.path.read_text() == HEADER + BODY


@pytest.mark.parametrize(
    ("name", "message"), [("o.json", "must end in"), ("no/o.csv", "no folder")]
)
def test_bad_output_paths(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write_table(pl.DataFrame({"x": [1]}), tmp_path / name)


@pytest.mark.parametrize("output", ["o.csv", "o.parquet", "o.xlsx"])
def test_names_that_polars_could_take_for_patterns(tmp_path, output):
    table = read_text(tmp_path, '*,^a.*$,^b$\n=u,"1,5",3\nv,"2,5",NA\nv,4,9\n')
    write_results(table, ROWS, RESULTS, tmp_path / output)
    written = read_table(tmp_path / output)
    assert [column.name for column in written.columns] == ["[*]", "[^a.*$]", "[^b$]", *RESULTS]
    assert written.numbers(["[^b$]", "[^a.*$]"])[0].tolist() == [3, 1.5]


def test_a_large_file_has_its_text_guarded_and_its_numbers_left_as_written(tmp_path, monkeypatch):
    monkeypatch.setattr("eigenlens.table.formats.delimited.HEAD_BYTES", 50)
    table = read_text(tmp_path, f"{HEADER}{BODY * 3}=A1,-1.50,2,3\n")
    write_results(table, ROWS, RESULTS, tmp_path / "o.csv")
    assert csv_rows(tmp_path / "o.csv")[-1] == ["'=A1", "-1.50", "2", "3", "", ""]


def test_the_header_comes_back_as_it_was_written(tmp_path):
    table = read_text(tmp_path, ",x,x,Body  mass \nAnn,1,2,3.5\nBob,4,1,2.5\nCy,2,7,1.5\n")
    write_results(table, ROWS, RESULTS, tmp_path / "out.csv")
    write_results(table, ROWS, RESULTS, tmp_path / "out.xlsx")
    header = ["", "x", "x", "Body  mass ", "PC1", "PC2"]
    assert csv_rows(tmp_path / "out.csv")[0] == header
    assert [cell.value or "" for cell in sheet_cells(tmp_path / "out.xlsx")[0]] == header
    assert [table.called(name) for name in ("column_1", "x_2")] == ["the first column", "x_2"]


def test_whole_numbers_of_an_array_stay_whole(tmp_path):
    table = read_table(np.array([[2**60 + 1, 2], [3, 4], [5, 7]]))
    write_results(table, ROWS, RESULTS, tmp_path / "out.csv")
    assert csv_rows(tmp_path / "out.csv")[1][:2] == [str(2**60 + 1), "2"]


def test_a_sheet_keeps_its_times_and_the_numbers_beside_its_words(tmp_path):
    rows = [["lead", "at", "phone"]]
    for hour, lead in enumerate([1.5, "<0.5", 2, 0.75]):
        rows.append([lead, datetime.time(hour, 30), f"+44207946000{hour}"])
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    write_results(read_table(tmp_path / "in.xlsx"), ROWS, RESULTS, tmp_path / "out.xlsx")
    assert [[cell.value for cell in row[:3]] for row in sheet_cells(tmp_path / "out.xlsx")] == rows


CAPTIONED = ",Left,,Right\nname,x,y,x\n,cm,kg,=s\n" + BODY


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_the_rows_around_the_header_come_back(tmp_path, ending):
    table, path = read_text(tmp_path, CAPTIONED), tmp_path / f"out.{ending}"
    write_results(table, ROWS, RESULTS, path)
    if ending == "csv":
        rows, unit = csv_rows(path), "'=s"
    else:
        rows, unit = [[cell.value or "" for cell in row] for row in sheet_cells(path)], "=s"
    assert rows[:3] == [
        ["", "Left", "", "Right", "", ""],
        ["name", "x", "y", "x", "PC1", "PC2"],
        ["", "cm", "kg", unit, "", ""],
    ]
    assert len(rows) == 3 + table.height
    assert read_table(path).numbers(["x", "PC2"])[0].tolist() == [table.numbers(["x"])[0, 0], 4]


def test_parquet_keeps_units_in_its_metadata(tmp_path):
    table = read_text(tmp_path, f"{HEADER},cm,kg,s\n{BODY}")
    (note,) = write_results(table, ROWS, RESULTS, tmp_path / "out.parquet")
    captions = json.loads(pl.read_parquet_metadata(tmp_path / "out.parquet")["captions"])
    assert captions == [{"name": "", "a": "cm", "b": "kg", "c": "s"}]
    assert "metadata" in note.text


def test_units_are_written_once_for_all_batches(tmp_path):
    (tmp_path / "in.csv").write_text(f"{HEADER},cm,kg,s\n{BODY * 9}")
    with result_file(tmp_path / "out.csv") as file:
        for batch in read_batches(tmp_path / "in.csv", Reading(), size=300):
            file.add(batch, np.arange(batch.height), {})
    assert csv_rows(tmp_path / "out.csv") == csv_rows(tmp_path / "in.csv")


def test_a_sheets_errors_and_merged_headings_come_back(tmp_path):
    book = openpyxl.Workbook()
    rows = [["name", "a", "b"], ["Ann", 1, 2.5], ["Bob", "#DIV/0!", 1e-3], ["Juniors"]]
    for row in [*rows, ["Cy", 4, "#N/A"], ["Di", 9, 7]]:
        book.active.append(row)
    book.active.merge_cells("A4:C4")
    book.save(tmp_path / "in.xlsx")
    table = read_table(tmp_path / "in.xlsx")
    assert [table.find(name).missing for name in "ab"] == [1, 1]
    write_results(table, ROWS, {"PC1": np.array([5, 6])}, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == [
        *("name,a,b,PC1", "Ann,1,2.5,6", "Bob,#DIV/0!,0.001,", "Juniors,,,"),
        *("Cy,4,#N/A,5", "Di,9,7,"),
    ]


def test_transposing_loses_no_description(tmp_path):
    text = (
        "probe,gene,s1,s2,s3\ngroup,,ill,well,ill\np1,TP53,1.5,2,3\np2,MYC,4,5.5,9\np3,KIT,7,1,2\n"
    )
    table = read_text(tmp_path, text, transpose=True)
    write_results(table, ROWS, {}, tmp_path / "out.csv")
    assert table.find("group").role == "category"
    assert csv_rows(tmp_path / "out.csv")[:3] == [
        ["sample", "p1", "p2", "p3", "group"],
        ["gene", "TP53", "MYC", "KIT", ""],
        ["s1", "1.5", "4", "7", "ill"],
    ]


@pytest.mark.parametrize(
    ("encoding", "marked"), [("utf-8", False), ("utf-8-sig", True), ("cp1252", True)]
)
def test_csv_output_is_written_as_the_input_was(tmp_path, encoding, marked):
    table = read_text(tmp_path, "Größe;b\n1,5;-0,379\n2,25;4\n".encode(encoding))
    write_results(table, np.arange(2), {"PC1": np.array([-0.102, 1.5])}, tmp_path / "out.csv")
    expected = "\ufeff" * marked + "Größe;b;PC1\n1,5;-0,379;-0,102\n2,25;4;1,5\n"
    assert (tmp_path / "out.csv").read_bytes().decode() == expected


def test_a_sheet_gets_each_value_or_its_text(tmp_path):
    night = [datetime.datetime(2024, 10, 27, hour, 30, tzinfo=datetime.UTC) for hour in (0, 1)]
    cells = {
        "price": [Decimal("1.25"), Decimal("1234567890123456.78")],
        "worked": [datetime.timedelta(hours=30), datetime.timedelta(minutes=-90)],
        "day": [datetime.date(2024, 1, 2), datetime.date(1850, 1, 2)],
        "instant": pl.Series(night).dt.convert_time_zone("Europe/Berlin"),
    }
    write_table(pl.DataFrame(cells), tmp_path / "out.xlsx")
    _, first, second = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert first[:3] == (1.25, datetime.timedelta(hours=30), datetime.datetime(2024, 1, 2))
    assert second[:3] == ("1234567890123456.78", "-1:30:00", "1850-01-02")
    assert [datetime.datetime.fromisoformat(row[3]) for row in (first, second)] == night


def test_a_sheets_durations_come_back_and_its_hidden_rows_are_named(tmp_path):
    book = openpyxl.Workbook()
    rows = [(at * at, datetime.timedelta(hours=30 + at), 9 - at) for at in range(6)]
    for row in [("a", "worked", "b"), *rows]:
        book.active.append(row)
    book.active.row_dimensions[3].hidden = book.active.column_dimensions["C"].hidden = True
    book.save(tmp_path / "in.xlsx")
    table = read_table(tmp_path / "in.xlsx")
    assert "hides 1 row and 1 column" in table.notes[0].text
    write_results(table, np.arange(6), {}, tmp_path / "out.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1:] == rows


@pytest.mark.parametrize("ending", [".parquet", ".csv", ".xlsx"])
def test_a_full_disk_is_one_message_and_leaves_nothing(tmp_path, ending):
    resource = pytest.importorskip("resource")
    frame = pl.DataFrame({"a": np.random.default_rng(0).random(20_000)})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(InputError, match=f"out{ending} could not be written: File too large"):
            write_table(frame, tmp_path / f"out{ending}")
        with pytest.raises(InputError, match=f"out{ending} could not be written"):
            el.pca(frame.with_columns(b=frame["a"] ** 2)).write(tmp_path / f"out{ending}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())
