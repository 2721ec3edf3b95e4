"""Finding the table within a text file."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from table_files import BODY, HEADER, NAMES, ROWS, VALUES, measured, measures, read_text, said

from eigenlens.errors import InputError
from eigenlens.options import Reading
from eigenlens.table.read import read_table

CLEAN = HEADER + BODY
UNLABELLED = "".join(row.split(",", 1)[1] for row in ROWS)

TWINS = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "  " + CLEAN.replace(",", "    ").replace("\n", " \n  "),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "padded quotes": '"name", "a", "b", "c"\n' + BODY.replace(",", ", "),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Results, second round\n\n" + CLEAN,
    "title with commas": "Run 3, by Jo, in Paris, France\n" + CLEAN,
    "Markdown": "".join(
        f"| {line[:-1].replace(',', ' | ')} |\n" for line in [HEADER, "---,---,---,---\n", *ROWS]
    ),
    "fenced": f"```csv\n{CLEAN}```\n",
    "padded title": "Results,,,\n,,,\n" + CLEAN,
    "settings": "Operator,Jo\nRun,7\nGain,1.5\n" + CLEAN,
    "padded settings": "Operator,Jo,,\nRun,7,,\nGain,1.5,,\n" + CLEAN,
    "long preamble": "Some setting: on\n" * 60 + CLEAN,
    "comments": '# a, b, c, d\n# 5" tube\n' + HEADER + ROWS[0] + "# pause\n" + "".join(ROWS[1:]),
    "commented header": "# run 3\n# " + CLEAN,
    "group header": ",left,,right\n" + CLEAN,
    "units": HEADER + ",cm,kg,s\n" + BODY,
    "one unit": HEADER + ",$,-,-\n" + BODY,
    "questions": HEADER + "Who?,How tall?,How heavy?,How long?\n" + BODY,
    "blank rows": HEADER + "\n" + "\n,,,\n".join(ROWS) + "\n\n",
    "blank columns": "".join("," + line.replace(",", ",,") for line in [HEADER, *ROWS]),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": HEADER + BODY.replace("\n", ",\n"),
    "trailing separator in header": "name,a,b,c,\n" + BODY,
    "row names": "a,b,c\n" + BODY,
    "joined files": HEADER + "".join(ROWS[:4]) + HEADER + "".join(ROWS[4:]),
    "ruled": HEADER + "-----,----,----,----\n" + BODY,
    "footnote": CLEAN + "Source: our survey, 2024\n",
    "padded footnote": CLEAN + ",,,\nFigures are provisional,,,\n",
    "psql": CLEAN + "(8 rows)\n",
    "total": CLEAN + "Total,18.5,214,7.5\n",
    "wrapped": "".join(f'"{line.strip()}"\n' for line in [HEADER, *ROWS]),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-8 with a mark": CLEAN.encode("utf-8-sig"),
}


@pytest.mark.parametrize("form", TWINS)
def test_reads_as_its_clean_twin(tmp_path, form):
    table = read_text(tmp_path, TWINS[form])
    assert measures(table) == ["a", "b", "c"]
    assert_array_equal(measured(table), VALUES)
    assert table.text(table.columns[0].name).drop_nulls().to_list() == NAMES


@pytest.mark.parametrize("body", [BODY, UNLABELLED, UNLABELLED.replace(",", " ")])
def test_without_a_header_the_first_row_is_data(tmp_path, body):
    table = read_text(tmp_path, body)
    assert_array_equal(measured(table), VALUES)
    assert "header_row=1" in said(table)


@pytest.mark.parametrize(
    "header",
    [
        "x,400,410,420",
        "x,2019,2020,2021",
        ",0,1,2",
        "x,400.5,401.7,402.9",
        "x,8841,1203,5520",
        "x,100m,400m,1500m",
        "x,area,2019,2020",
        "x,10%,50%,90%",
        "sample,3,20,1",
    ],
)
def test_numbers_as_names(tmp_path, header):
    table = read_text(tmp_path, f"{header}\n{BODY}")
    assert measures(table) == header.split(",")[1:]
    assert_array_equal(measured(table), VALUES)


def test_a_first_row_of_small_whole_numbers_is_seldom_taken_for_names(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(100):
        answers = rng.integers(1, 6, size=(20, rng.integers(2, 8)))
        text = "\n".join(",".join(map(str, row)) for row in answers)
        assert read_text(tmp_path, text).height == 20


def test_header_row_settles_it(tmp_path):
    assert read_text(tmp_path, UNLABELLED, header_row=1).height == 7
    assert read_text(tmp_path, "400,410,420\n" + UNLABELLED, header_row=0).height == 9


def test_repeated_and_blank_names_lose_no_column(tmp_path):
    table = read_text(tmp_path, "x_2,x,,x\n" + BODY)
    assert [column.name for column in table.columns] == ["x_2", "x", "column_3", "x_3"]


def test_rows_that_start_like_comments_are_kept(tmp_path):
    labelled = read_text(tmp_path, "#,a,b,c\n" + "".join(f"#{row}" for row in ROWS))
    assert_array_equal(measured(labelled), VALUES)
    assert read_text(tmp_path, f"a,b,c\n#N/A,1,2\n{UNLABELLED}").height == 9


@pytest.mark.parametrize("row", ["Ivy Lee,,,\n", "Ivy Lee,NA,NA,NA\n"])
@pytest.mark.parametrize("position", [0, 4, 8])
def test_a_row_with_no_numbers_is_still_a_row(tmp_path, row, position):
    table = read_text(tmp_path, "".join([HEADER, *ROWS[:position], row, *ROWS[position:]]))
    assert table.text("name")[position] == "Ivy Lee"
    assert [table.find(name).missing for name in "abc"] == [1, 1, 1]


@pytest.mark.parametrize("row", ["Ivy,1,2\n", "Ivy,1,2,3,4\n", "Lee, Ivy,1,2,\n", "Ivy\n"])
@pytest.mark.parametrize("position", [0, 4, 8])
def test_a_ragged_row_names_its_line(tmp_path, row, position):
    with pytest.raises(InputError, match=f"line {position + 2} has"):
        read_text(tmp_path, "".join([HEADER, *ROWS[:position], row, *ROWS[position:]]))


def test_lines_are_counted_through_cells_with_line_breaks(tmp_path):
    with pytest.raises(InputError, match="line 12 has 2 fields"):
        read_text(tmp_path, f'{HEADER}"Two\nlines",1,2,3\n{BODY}Ivy,1\n')


def test_unquoted_decimal_commas_are_not_taken_for_row_names(tmp_path):
    with pytest.raises(InputError, match="line 2 has 3 fields, but the header in line 1 has 2"):
        read_text(tmp_path, "name,size\nAnn,1,5\nBob,2,25\nCy,3,75\n")


def test_an_open_quote_names_its_line(tmp_path):
    with pytest.raises(InputError, match="line 3 has a quote that is never closed"):
        read_text(tmp_path, f'{HEADER}{ROWS[0]}Ivy,1,2,"3\n{BODY}')


def test_a_quote_within_a_cell_is_text(tmp_path):
    table = read_text(tmp_path, f'{HEADER}5" tube,1,2,3\n{BODY}')
    assert table.text("name")[0] == '5" tube'


def test_a_second_table_is_not_joined_to_the_first(tmp_path):
    text = f"{CLEAN}\nname,x,y,z\n{BODY}"
    with pytest.raises(InputError, match=r"more than one table.*last_row=9"):
        read_text(tmp_path, text)
    assert_array_equal(measured(read_text(tmp_path, text, last_row=9)), VALUES)
    assert measures(read_text(tmp_path, text, header_row=11)) == ["x", "y", "z"]


def test_labels_with_numbers_do_not_make_spaces_the_separator(tmp_path):
    rows = "".join(f"Sample {i}\tDay {i % 2}\t{i * i}\t{i / 4}\n" for i in range(30))
    assert measures(read_text(tmp_path, "sample\tday\ta\tb\n" + rows)) == ["a", "b"]


def test_single_spaces_can_surround_a_gap(tmp_path):
    table = read_text(tmp_path, (CLEAN + "Ivy,1,,3\n").replace(",", " "))
    assert_array_equal(measured(table)[-1], [1, np.nan, 3])


def test_transposing(tmp_path):
    rows = [",".join([name, *map(str, row)]) for name, row in zip("abc", VALUES.T, strict=True)]
    table = read_text(tmp_path, "\n".join(["gene," + ",".join(NAMES), *rows]), transpose=True)
    assert measures(table) == ["a", "b", "c"]
    assert_array_equal(measured(table), VALUES)
    assert table.text("sample").to_list() == NAMES
    assert_array_equal(measured(read_text(tmp_path, UNLABELLED, transpose=True)), VALUES.T)


def test_other_encodings_are_named(tmp_path):
    data = CLEAN.replace("Ann", "Анна").encode("cp1251")
    assert read_text(tmp_path, data, encoding="cp1251").text("name")[0] == "Анна"
    with pytest.raises(InputError, match="encoding='klingon'"):
        read_text(tmp_path, data, encoding="klingon")


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "is empty"), ("\n \n", "is empty"), (HEADER, "no rows"), ("<html><p>", "web page")],
)
def test_files_with_no_table(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, text)


@pytest.mark.parametrize("word", ["−3", "€6", "Île", "µg/m³", "A–B", "東京"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_text_unlike_prose_is_decoded(tmp_path, word, encoding):
    data = CLEAN.replace("Ann", word).encode(encoding, "replace")
    expected = word.encode(encoding, "replace").decode(encoding)
    assert read_text(tmp_path, data).text("name")[0] == expected


def test_utf_16_without_its_mark_asks_for_the_encoding(tmp_path):
    with pytest.raises(InputError, match="encoding='utf-16-le'"):
        read_text(tmp_path, CLEAN.encode("utf-16-le"))


def test_the_names_that_pandas_gives_an_array(tmp_path):
    table = read_text(tmp_path, "0,1,2\n3,5,2\n4,9,0\n7,1,3\n")
    assert (measures(table), table.height) == (["0", "1", "2"], 3)


def test_a_first_row_with_no_numbers_is_not_taken_for_the_header(tmp_path):
    table = read_text(tmp_path, ",town,a\nAnn,Ely,NA\nBob,Rye,1\nCy,Ely,5\nDi,Rye,2\n")
    assert (table.height, measures(table)) == (4, ["a"])


def test_a_row_of_dashes_for_units_is_part_of_the_header(tmp_path):
    assert_array_equal(measured(read_text(tmp_path, f"{HEADER},-,-,-\n{BODY}")), VALUES)


def test_one_column_of_decimal_commas_is_not_split_in_two(tmp_path):
    path = tmp_path / "weights.csv"
    path.write_text("weight\n12,5\n13,25\n9,75\n")
    with pytest.raises(InputError, match="one number or two"):
        read_table(path)
    table = read_table(path, Reading(decimal=","))
    assert table.numbers(["weight"])[:, 0].tolist() == [12.5, 13.25, 9.75]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", "длина,ширина,высота"),
        ("cp1250", "délka,šířka,výška"),
        ("cp1252", "Area (m²),Price (€),Temp (°C)"),
        ("mac_roman", "Größe,Länge,Höhe"),
        ("cp850", "Année,Durée,Société"),
        ("cp932", "長さ,幅,高さ"),
        ("euc_jp", "長さ,幅,高さ"),
        ("big5", "長度,寬度,高度"),
        ("gbk", "长度,宽度,高度"),
    ],
)
def test_names_in_a_code_page_are_read(tmp_path, encoding, names):
    table = read_text(tmp_path, CLEAN.replace("a,b,c", names).encode(encoding))
    assert [column.name for column in table.columns[1:]] == names.split(",")


def test_one_stray_byte_does_not_garble_the_rest(tmp_path):
    data = CLEAN.replace("Ann", "Zürich").encode().replace(b"Hal", b"Malm\xf6")
    with pytest.raises(InputError, match=r"Line 9 .* encoding="):
        read_text(tmp_path, data)


def test_notes_for_a_report_quote_no_title_footnote_or_unused_column(tmp_path):
    rows = "".join(f"{row.strip()},{-999 if at % 2 else 5 + at}\n" for at, row in enumerate(ROWS))
    text = (
        f"SECRET title\n\nname,a,b,c,SECRET\n{rows}Total (SECRET),18.5,214,7.5,\n\nNote: SECRET\n"
    )
    table = read_text(tmp_path, text)
    shared = [note.shareable({"a", "b", "c"}) for note in table.notes]
    assert all("SECRET" in note.text for note in table.notes)
    assert len(shared) == 4
    assert not any("SECRET" in note.text for note in shared)


@pytest.mark.parametrize(
    "cells",
    [["early", "other"], ["island A", "other", "far north end"], ["a b", "c d"], ["1.5", "2"]],
)
def test_spaces_within_one_column_separate_nothing(tmp_path, cells):
    table = read_text(tmp_path, "\n".join(["my group", *cells * 4]))
    assert table.text("my group").to_list() == cells * 4
