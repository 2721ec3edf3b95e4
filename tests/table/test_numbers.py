"""What the cells of a column mean."""

import csv
import io
import warnings

import numpy as np
import polars as pl
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal
from table_files import read_text, said

import eigenlens as el
from eigenlens.errors import InputError
from eigenlens.notes import Weight
from eigenlens.options import Reading
from eigenlens.table.read import read_table

ORDINARY = [12, 7, 31, 18, 25, 9, 14, 22, 16, 28]


def with_column(folder, cells, separator=",", other="7", **options):
    text = io.StringIO()
    rows = [[f"row {number}", cell, other] for number, cell in enumerate(cells)]
    csv.writer(text, delimiter=separator).writerows([["name", "x", "y"], *rows])
    return read_text(folder, text.getvalue(), **options)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "1.234,5", "-,5"], [1.5, 1234.5, -0.5]),
        (["1,234.5", "12", "1,234,567"], [1234.5, 12, 1234567]),
        (["1 234,5", "1\u202f000", "3"], [1234.5, 1000, 3]),
        (["1'234.5", "1’000", "12,34,567"], [1234.5, 1000, 1234567]),
        (["45%", "-2.5 %", "0"], [45, -2.5, 0]),
        (["$1,200", "-$3", "$-4", "($5)", "$(6)", "7"], [1200, -3, -4, -5, -6, 7]),
        (["1,50 €", "2 €", "−3,25 €"], [1.5, 2, -3.25]),
        (["−1.5", "–2", "+3", "(4)", "5-", " 6 ", "１２"], [-1.5, -2, 3, -4, -5, 6, 12]),
        (["1248 CC", "998cc", " CC", "1500 CC"], [1248, 998, nan, 1500]),
        (["1 year", "2 years", "5 Years"], [1, 2, 5]),
        (["1e3", "2.5E-1", ".5"], [1000, 0.25, 0.5]),
        (["true", "FALSE", "True", ""], [1, 0, 1, nan]),
        ([" $1,200.00 ", " $-   ", " $(3.00)"], [1200, 0, -3]),
        ([" 1,200.00 ", " -   ", "-"], [1200, 0, nan]),
        (["WAHR", "FALSCH", "WAHR"], [1, 0, 1]),
        (["1", "3", "#NV", "#WERT!", "#¡DIV/0!", "#NOM?", "Err:502"], [1, 3, *[nan] * 5]),
        (["5", "05", "12", "130", "44"], [5, 5, 12, 130, 44]),
        (["1", "3", "", "NA", "N/A", "null", "-", ".", "#N/A", "#DIV/0!"], [1, 3, *[nan] * 8]),
    ],
)
def test_ways_to_write_a_number(tmp_path, cells, expected):
    table = with_column(tmp_path, cells)
    assert table.find("x").role == "measure"
    assert_array_equal(table.numbers(["x"])[:, 0], expected)


@pytest.mark.parametrize(
    ("cell", "separator", "other", "expected"),
    [
        ("1.234", ";", "0,5", 1234),
        ("1.234", ";", "0.5", 1.234),
        ("1,234", ";", "0,5", 1.234),
        ("1,234", "\t", "0.5", 1234),
        ("1,234", ",", "7", 1234),
        ("1.234", ",", "7", 1.234),
        ("1.234", "\t", "7", 1.234),
    ],
)
def test_the_rest_of_the_file_settles_three_digits(tmp_path, cell, separator, other, expected):
    table = with_column(tmp_path, [cell, "5", cell], separator, other)
    assert table.numbers(["x"])[0, 0] == expected


@pytest.mark.parametrize(("cell", "separator"), [("1.234", ";"), ("1,234", "\t"), ("1.234", "\t")])
def test_three_digits_with_no_evidence_are_not_guessed(tmp_path, cell, separator):
    cells = [cell, "950", cell]
    with pytest.raises(InputError, match=f"'{cell}' in column 'x'.*decimal="):
        with_column(tmp_path, cells, separator)
    assert with_column(tmp_path, cells, separator, decimal=cell[1]).numbers(["x"])[0, 0] == 1.234


@pytest.mark.parametrize("word", ["ten", "12a", "1,5", "1.2.3", "none"])
def test_a_stray_word_names_its_cell(tmp_path, word):
    cells = [*(value + 0.5 for value in ORDINARY), word]
    table = with_column(tmp_path, cells)
    assert "line 12" in table.find("x").reason
    assert table.numbers(["y"]).shape == (11, 1)
    with pytest.raises(InputError, match=f"line 12, '{word}' in column 'x'.*na='{word}'"):
        table.numbers(["x", "y"])
    assert with_column(tmp_path, cells, na=[word]).find("x").missing == 1


def test_readings_mostly_below_a_limit_are_not_taken_for_a_category(tmp_path):
    with pytest.raises(InputError, match="'<LOD'"):
        with_column(tmp_path, ORDINARY + ["<LOD"] * 30).numbers(["x"])


@pytest.mark.parametrize(
    "cells",
    [["5 kg", "200 g", "3 kg"], ["$5", "€6", "$7"], ["5%", "0.06", "7%"], ["5 mW", "6 MW", "7 mW"]],
)
def test_mixed_units_are_set_aside_and_named(tmp_path, cells):
    table = with_column(tmp_path, cells)
    assert table.find("x").role == "unused"
    assert "x was set aside, since it holds mixed units" in said(table)
    with pytest.raises(InputError, match="mixed units"):
        table.numbers(["x"])


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "∞", "1e999"])
def test_infinity_is_never_guessed_at(tmp_path, cell):
    with pytest.raises(InputError, match=r"'x' of table.csv is infinite in line 3"):
        with_column(tmp_path, [1, cell, 4]).numbers(["x"])
    table = with_column(tmp_path, [1, cell, 4], na=["inf", "-inf"])
    assert_array_equal(table.numbers(["x"])[:, 0], [1, nan, 4])


def test_feet_and_inches_wait_for_their_option(tmp_path):
    cells = ["6-2", "5-11", "", "6'0\""]
    assert "feet_inches='x'" in said(with_column(tmp_path, cells))
    table = with_column(tmp_path, cells, feet_inches=["X "])
    assert_array_equal(table.numbers(["x"])[:, 0], [74, 71, nan, 72])


@pytest.mark.parametrize(
    "codes", [[-999], [-9999, -9999], [-999.9], [-200] * 3, [999] * 3, [-999, *[-888] * 3]]
)
@pytest.mark.parametrize("dtype", [pl.Float64, pl.Float32])
def test_an_unmistakable_code_is_missing_and_said_first(codes, dtype):
    table = read_table(pl.DataFrame({"x": pl.Series(ORDINARY + codes, dtype=dtype, strict=False)}))
    assert table.find("x").missing == len(codes)
    assert table.find("x").mean == pytest.approx(np.mean(ORDINARY))
    assert table.notes[0].weight == Weight.FIRST


@pytest.mark.parametrize("code", [-200, -99, -1, 99, 999])
def test_a_doubtful_code_is_kept_and_named(code):
    frame = pl.DataFrame({"x": [*ORDINARY, code]})
    assert read_table(frame).find("x").missing == 0
    assert f"na='{code}'" in said(read_table(frame))
    assert read_table(frame, Reading(na=[str(code)])).find("x").missing == 1


@pytest.mark.parametrize(
    "values", [[-999, -850, -20, 400, 900], [999, 999, 999, 850, 430], [-1, 0, 1, 1, -1, -1]]
)
def test_a_code_like_value_among_its_kind_is_a_value(values):
    table = read_table(pl.DataFrame({"x": values}))
    assert (table.find("x").missing, table.notes) == (0, [])


def test_taking_out_a_code_leaves_the_callers_array_alone():
    array = np.array([[*ORDINARY, -999.0], [*ORDINARY, 3]]).T
    assert np.isnan(read_table(array).numbers(["x1", "x2"])[-1, 0])
    assert array[-1, 0] == -999


@pytest.mark.parametrize(
    ("levels", "other", "missing"),
    [
        (["EU", "NA", "APAC"], "NA", 0),
        (["Europe", "NA", "Asia"], "7", 0),
        (["mild", "None", "severe"], "NA", 0),
        (["male", "NA", "female"], "NA", 4),
        (["M", "NA", "F"], "NA", 4),
        (["mild", "#N/A", "severe"], "7", 4),
    ],
)
def test_na_as_a_category(tmp_path, levels, other, missing):
    assert with_column(tmp_path, levels * 4, other=other).find("x").missing == missing


def test_na_as_a_label(tmp_path):
    cells = ["Niger", "NA", "Nepal", "Null", "Norway"]
    assert with_column(tmp_path, cells, other="NA").text("x").to_list() == cells


def test_categories_are_one_whatever_their_case_and_spaces(tmp_path):
    cells = ["Côte est", " côte  EST", "Côte est", "Co\u0302te est ", "Nord", "nord", "Nord"]
    assert with_column(tmp_path, cells).text("x").to_list() == ["Côte est"] * 4 + ["Nord"] * 3


def test_codes_known_beforehand_apply_to_a_single_row():
    table = read_table(pl.DataFrame({"X": [-200], "y": [-200]}), codes={"x": [-200], "z": [9]})
    assert_array_equal(table.numbers(["x", "y"]), [[nan, -200]])


def test_feet_and_inches_leave_a_column_of_inches_alone(tmp_path):
    assert with_column(tmp_path, [74, 71], feet_inches=["x"]).find("x").mean == 72.5


def test_a_reading_with_no_evidence_is_stated(tmp_path):
    assert "1,234 in x were read as thousands" in said(with_column(tmp_path, ["1,234", "950"]))
    assert "1.234 in x were read as decimals" in said(with_column(tmp_path, ["1.234", "5"], "\t"))
    assert said(with_column(tmp_path, ["1.234", "5"])) == ""


def test_keep_codes_keeps_all_but_the_users_own_marks():
    frame = pl.DataFrame({"x": [*ORDINARY, -999, 5]})
    table = read_table(frame, Reading(keep_codes=True, na=["5"]))
    assert_array_equal(table.numbers(["x"])[-2:, 0], [-999, nan])


def test_counts_that_end_in_999_by_chance_are_kept():
    counts = np.random.default_rng(0).poisson(5, (20, 300)).astype(float)
    counts[3] = 950 + np.arange(300) % 100
    table = read_table(counts)
    assert_array_equal(table.numbers([column.name for column in table.columns]), counts)
    assert not table.notes


def test_a_column_of_text_does_not_settle_the_decimal_mark(tmp_path):
    rows = [f"{word}\t{n}.125\n" for n, word in enumerate(["1,5", *"abcdefg"], 1)]
    assert read_text(tmp_path, "".join(["remark\tx\n", *rows])).numbers(["x"])[0, 0] == 1.125


def test_a_first_row_below_the_limit_of_detection_is_data(tmp_path):
    text = "name,a,b\nAnn,<0.5,n.d.\nBob,1.5,2\nCy,2.5,7\nDi,0.7,4\n"
    table = read_text(tmp_path, text, na=["<0.5"])
    assert table.text("name")[0] == "Ann"


def column_of(tmp_path, cells):
    rows = (f'"{cell}",{np.sin(row):.3f}\n' for row, cell in enumerate(cells))
    return read_text(tmp_path, "x,other\n" + "".join(rows))


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        (["1.5", "<0.5", "2.25", "< 0.3", ">10"], [1.5, 0.25, 2.25, 0.15, 10], "2 cells of x"),
        (["1,5", "<0,5", "2,25"], [1.5, 0.25, 2.25], "half of it"),
        (
            ["3.98 p", ":", "4.1", ": c", "4.5 be", "2.5*"],
            [3.98, np.nan, 4.1, np.nan, 4.5, 2.5],
            "3 cells",
        ),
        (["3.98 p", "4.1 p", "4.5 e"], [3.98, 4.1, 4.5], "Flags"),
        (["636.97M", "1.02B", "950K"], [636_970_000, 1.02e9, 950e3], "millions"),
        (["$1.5M", "$2M", "$3.1M"], [1.5e6, 2e6, 3.1e6], "millions"),
        (["950", "1.2K", "870", "3K"], [950, 1200, 870, 3000], "thousands"),
        (["298 K", "310 K", "275 K"], [298, 310, 275], "(K)"),
        (["3.5 s", "4.1 s", "2.5 s"], [3.5, 4.1, 2.5], "(s)"),
        (["4", "6", "8"] * 4 + ["rotary"], [4, 6, 8] * 4 + [np.nan], "'rotary'"),
    ],
)
def test_numbers_with_something_said_of_them(tmp_path, cells, values, note):
    table = column_of(tmp_path, cells)
    assert_array_equal(table.numbers(["x"])[:, 0], values)
    assert note in said(table)


@pytest.mark.parametrize(
    "cells",
    [
        ["1. Never Married", "2. Married", "2. Married", "3. Widowed"] * 4,
        ["1 Low", "2 High"] * 4,
        ["2", "4", "5more"] * 4,
        ["0", "1"] * 20 + ["2-10"] * 4,
        ["1", "2", "some", "none at all"] * 4,
        ["0.5", *"0123456789", *["some"] * 9] * 4,
    ],
)
def test_numbered_answers_are_categories(tmp_path, cells):
    table = column_of(tmp_path, cells)
    assert table.find("x").role == "category"
    assert table.text("x").to_list() == cells


def test_a_lettered_number_does_not_stop_the_table(tmp_path):
    table = column_of(tmp_path, [*range(100, 140), "136A"])
    assert table.find("x").role != "measure"
    assert "numbers with letters" in said(table)


@pytest.mark.parametrize("row", [0, 1, 2, 3])
def test_a_model_reads_one_new_row_as_it_read_the_table(tmp_path, row):
    lines = ["1.2M;<0,5;rotary;1.234,5\n", "950K;1,5 p;4;2.000,0\n", "2B;0,7;6;900,5\n"]
    lines += [f"{at}M;{at % 5},25;{4 + at % 3};{at * 70},5\n" for at in range(1, 20)]
    (tmp_path / "all.csv").write_text("".join(["a;b;c;d\n", *lines]))
    (tmp_path / "one.csv").write_text("a;b;c;d\n" + lines[row])
    el.pca(tmp_path / "all.csv", plain=True).save(tmp_path / "model.zip")
    model = el.load(tmp_path / "model.zip")
    with warnings.catch_warnings(action="ignore"):
        assert_allclose(
            model.transform(tmp_path / "one.csv"), model.transform(tmp_path / "all.csv")[row]
        )


def test_a_model_refuses_another_unit():
    frame = pl.DataFrame({"a": [f"{each} kg" for each in ORDINARY], "b": np.sin(ORDINARY)})
    with pytest.raises(InputError, match="'500 g' in column 'a'"):
        el.pca(frame).transform(pl.DataFrame({"a": ["500 g"], "b": [0.5]}))


def test_one_message_names_all_the_stray_words_of_a_column(tmp_path):
    table = column_of(tmp_path, [*map(str, ORDINARY), "about 5", "less than one"])
    with pytest.raises(InputError, match=r"na=\['about 5', 'less than one'\]"):
        table.numbers(["x"])
