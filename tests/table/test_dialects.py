"""Random tables, written in random dialects, must read back as they were."""

import csv
import gzip
import io

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from table_files import measured, measures, read_text, said

from eigenlens.batches.reading import read_batches
from eigenlens.errors import InputError
from eigenlens.options import Reading
from eigenlens.table.formats import delimited, regular

LABELS = ["José", "Müller, Zoë", "O'Neil", 'The "Rock"', "a;b", "Sample", "Søren Å", "x|y"]
MARKS = ["", "NA", "N/A", "null", "-", ".", "#N/A", "#DIV/0!"]


def pick(rng, options):
    return options[rng.integers(len(options))]


def random_values(rng):
    height, width = rng.integers(12, 60), rng.integers(2, 8)
    values = rng.normal(1, 1, (height, width)) * 10.0 ** rng.integers(1, 6, width)
    digits = [2, *rng.integers(0, 5, width - 1)]  # the first column shows the decimal mark
    values = np.column_stack([values[:, j].round(digits[j]) for j in range(width)])
    values[rng.random(values.shape) < pick(rng, [0, 0.05])] = np.nan
    values[:, 0] = np.nan_to_num(values[:, 0], nan=1.25)
    return values, digits


def spelt_rows(rng, values, digits, separator):
    decimal = pick(rng, ".,")
    thousands = pick(rng, ["", "", "." if decimal == "," else ",", "\u00a0"])
    mark = pick(rng, MARKS[separator == " " :])
    patterns = [pick(rng, ["{}"] * 6 + ["{}%", "${}", "{} kg"]) for _ in digits]
    changes = str.maketrans({",": thousands, ".": decimal})
    return [
        [
            mark if np.isnan(value) else pattern.format(f"{value:,.{places}f}".translate(changes))
            for value, places, pattern in zip(row, digits, patterns, strict=True)
        ]
        for row in values
    ]


def random_file(seed):
    """The bytes, the values, the labels if there are any, and the cells as written."""
    rng = np.random.default_rng(seed)
    values, digits = random_values(rng)
    separator, ending = pick(rng, ",,;\t| "), pick(rng, ["\n", "\n", "\r\n", "\r"])
    rows = spelt_rows(rng, values, digits, separator)
    header = [f"size {letter}" for letter in "abcdefgh"[: len(digits)]]
    labels = pick(rng, [None, [f"{pick(rng, LABELS)} {row}" for row in range(len(rows))]])
    if labels:
        rows = [[label, *row] for label, row in zip(labels, rows, strict=True)]
        header = pick(rng, [["name"], [""] if separator != " " else [], []]) + header
    trailing = [""] * (separator != " " and rng.random() < 0.15)
    text = io.StringIO()
    text.write(
        pick(rng, ["", "", "Results 2024\n\n", "# made by hand, twice\n"]).replace("\n", ending)
    )
    quoting = pick(rng, [csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows(row + trailing for row in pick(rng, [[header]] * 4 + [[]]) + rows)
    text.write(pick(rng, ["", "", ending, f"{ending}Source: our survey{ending}"]))
    data = text.getvalue().encode(pick(rng, ["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(data) if rng.random() < 0.1 else data, values, labels, rows


@pytest.fixture(params=["whole", "head first"])
def route(request, monkeypatch):
    """A small head sends a small file the way of a large one."""
    if request.param == "head first":
        monkeypatch.setattr(delimited, "HEAD_BYTES", 500)


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("block", range(4))
def test_random_dialects_read_back(tmp_path, block):
    for seed in range(50 * block, 50 * block + 50):
        data, values, labels, rows = random_file(seed)
        table = read_text(tmp_path, data)
        assert_array_equal(measured(table), values, err_msg=f"seed {seed}")
        assert table.original().fill_null("").rows() == list(map(tuple, rows)), seed
        if labels:
            assert table.text(table.columns[0].name).to_list() == labels, seed


def test_random_dialects_read_back_in_batches(tmp_path):
    for seed in range(60):
        data, values, _, _ = random_file(seed)
        (tmp_path / "table.csv").write_bytes(data)
        batches = list(read_batches(tmp_path / "table.csv", Reading(), size=700))
        numbers = np.vstack([batch.numbers(measures(batches[0])) for batch in batches])
        assert_array_equal(numbers, values, err_msg=f"seed {seed}")


def long_file(late_row):
    rows = [f'"r, {row}",{row * 7 % 13}.5,{row % 9 or ""}\n' for row in range(200)]
    return "".join(["name,a,b\n", *rows[:150], late_row, *rows[150:]])


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize(
    ("row", "message"),
    [("x,1\n", "line 152 has 2"), ("x,1,2,3\n", "line 152 has 4"), ("x,oops,1\n", "line 152, 'oo")],
)
def test_a_fault_far_below_the_head_is_found(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        measured(read_text(tmp_path, long_file(row)))


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_new_form_far_below_the_head_is_read(tmp_path, encoding):
    table = read_text(tmp_path, long_file('Zoë Müller,"1,234.5",NA\n').encode(encoding))
    assert table.text("name")[150] == "Zoë Müller"
    assert_array_equal(measured(table)[150], [1234.5, np.nan])


def large_text(seed):
    """A regular file, but for the kinds of line that people and programs add."""
    rng = np.random.default_rng(seed)
    mark, rate, labelled = pick(rng, MARKS), pick(rng, [0, 0.1]), rng.random() < 0.7

    def row(label, rate=rate):
        cells = [mark if rng.random() < rate else f"{rng.normal(5, 9):.2f}" for _ in range(3)]
        return ",".join([label, *cells, pick(rng, ["low", "high", "NA"])] if labelled else cells)

    lines = ["name,a,b,c,kind" if labelled else "a,b,c", *(row(f"r{n}") for n in range(70))]
    odd = ["", "# a remark", lines[0], row("gaps", 1), row("late", 0.5), row("long") + ",1"]
    odd += [row("short").rsplit(",", 1)[0], *map(row, ['"a\n\n""b"', '5" pipe', '"open', "Zoë"])]
    for _ in range(rng.integers(3)):
        lines.insert(rng.integers(45, 70), pick(rng, odd))
    lines += pick(rng, [[], [""], ["", "Source: Zoë, 2024"], ['"Note: a', 'b"'], ["Total,,,,"]])
    text = "\n".join([*lines, ""]).replace("\n", pick(rng, ["\n", "\r\n"]))
    return text.encode(pick(rng, ["utf-8", "cp1252"])), pick(rng, [None, None, 60])


def test_large_files_read_as_small_ones_do(tmp_path, monkeypatch):
    def outcome(data, last_row, head):
        monkeypatch.setattr(delimited, "HEAD_BYTES", head)
        try:
            table = read_text(tmp_path, data, last_row=last_row)
        except InputError as error:
            return str(error)
        columns = [(column.name, column.role, column.missing) for column in table.columns]
        return table.original().rows(), table.cells.lines.tolist(), said(table), columns

    for seed in range(150):
        assert outcome(*large_text(seed), 500) == outcome(*large_text(seed), 10**6), seed


@pytest.mark.parametrize(
    "text",
    [
        long_file("x,NA,3\n"),
        long_file("").replace(",\n", ",n/a\n"),
        long_file("\n"),
        long_file('"two\nlines",1,2\n'),
        "A title\n\n" + long_file("") + "\nSource: our survey, 2024\n",
    ],
    ids=["late mark", "marks", "blank line", "line break", "title and footnote"],
)
def test_ordinary_blemishes_leave_the_numbers_to_polars(tmp_path, monkeypatch, text):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 500)
    assert read_text(tmp_path, text).cells.data.dtypes[1:] == [pl.Float64] * 2


def with_commas(text):
    return text.replace(",", ";").replace(".", ",").replace('"r; ', '"r. ')


@pytest.mark.parametrize(
    "data",
    [
        with_commas(long_file("")),
        long_file("Zoë,1,2\n").encode("cp1252"),
        long_file("").encode("utf-16"),
        long_file("").replace('"r, ', '"r').replace(",", ", "),
    ],
    ids=["decimal commas", "Windows", "UTF-16", "spaces"],
)
def test_other_dialects_leave_the_numbers_to_polars(tmp_path, monkeypatch, data):
    small = read_text(tmp_path, data)
    monkeypatch.setattr(delimited, "HEAD_BYTES", 500)
    large = read_text(tmp_path, data)
    assert large.cells.data.dtypes[1:] == [pl.Float64] * 2
    assert (large.columns, said(large)) == (small.columns, said(small))
    assert large.original().equals(small.original())


@pytest.mark.usefixtures("route")
def test_thousands_far_below_decimal_commas(tmp_path):
    text = with_commas(long_file("LATE\n")).replace("LATE", "x;1.234;2")
    assert measured(read_text(tmp_path, text))[150].tolist() == [1234, 2]


def test_utf_16_without_its_mark_is_not_cut_into_batches(tmp_path):
    (tmp_path / "t.csv").write_text(long_file(""), encoding="utf-16-le")
    batches = read_batches(tmp_path / "t.csv", Reading(encoding="utf-16-le"), size=700)
    assert sum(batch.height for batch in batches) == 200


@pytest.mark.parametrize("labels", range(3))
@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ",")])
@pytest.mark.parametrize("gap", ["", "NA"])
def test_very_wide_files(tmp_path, monkeypatch, labels, separator, decimal, gap):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 200)
    monkeypatch.setattr(regular, "MOST_FOR_READ_CSV", 3)
    values = np.random.default_rng(labels).normal(size=(30, 6)).round(2)
    values[[0, 9, -1], [0, 3, -1]] = np.nan
    texts = {f"t{at}": [f"Zoë {row}" for row in range(30)] for at in range(labels)}
    frame = pl.DataFrame(texts | dict(zip("abcdef", values.T, strict=True)), nan_to_null=True)
    text = frame.write_csv(separator=separator, decimal_comma=decimal == ",", null_value=gap)
    assert read_text(tmp_path, text).cells.data.equals(frame)
    with pytest.raises(InputError, match="line 32 has 2 fields"):
        read_text(tmp_path, f"{text}1{separator}2\n")
