"""Files saved by real programs and people, against their listed readings."""

import json

import numpy as np
import pytest
from table_files import measures

from eigenlens.errors import InputError
from eigenlens.options import Reading
from eigenlens.table.read import read_table

CLEAN = [172.94, 73.5, 3031.6973, 5.7402, -0.476]
COLUMNS = ["height_cm", "weight_kg", "income", "glucose", "score"]
HDR = "HDR21-22_Statistical_Annex_HDI_Table.xlsx"


def means(table):
    return [table.find(name).mean for name in measures(table)]


@pytest.mark.parametrize(
    "name",
    [
        *("sample.csv", "sample.xlsx", "german-excel.csv", "utf16-excel-unicode-text.txt"),
        *("cp1252.csv", "r-short-header.tsv", "r-write-table.txt", "r-write-csv-index.csv"),
        *("comment-preamble.tsv", "data [v1].csv"),
    ],
)
def test_forms_of_the_clean_table(test_data, name):
    table = read_table(test_data / "tables" / name)
    label = next(column for column in table.columns if column.role == "label")
    assert (table.height, measures(table)) == (30, COLUMNS)
    assert means(table) == pytest.approx(CLEAN, abs=1e-4)
    assert table.text(label.name)[:3].to_list() == ["José", "Müller", "Zoë"]


@pytest.mark.parametrize(
    ("name", "width", "first_means"),
    [
        ("na-markers.csv", 5, [172.8724, 73.431, 2966.5803, 5.7336, -0.489]),
        ("numeric-header-spectra.csv", 6, [0.5192]),
        ("no-header.csv", 5, [0.0003]),
        ("thousands-points-integers.csv", 2, [53070.0667, 5.7402]),
    ],
)
def test_other_small_tables(test_data, name, width, first_means):
    table = read_table(test_data / "tables" / name)
    assert (table.height, len(measures(table))) == (30, width)
    assert means(table)[: len(first_means)] == pytest.approx(first_means, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("tables/ragged-short-row.csv", "line 21 has 6 fields"),
        ("tables/unquoted-comma-row.csv", "line 26 has 9 fields"),
        ("wild/nki.csv", "transpose=True"),
        (f"wild/{HDR}", "more than one table"),
    ],
)
def test_files_that_need_a_word_from_the_user(test_data, name, message):
    with pytest.raises(InputError, match=message):
        read_table(test_data / name)


@pytest.mark.parametrize(
    ("name", "options", "set_aside"),
    [
        ("Temp_Tunisie.csv", {}, []),
        ("AnaDo_JeuDonnees_Gene.csv", {}, []),
        ("decathlon.txt", {}, []),
        ("nki.csv", {"transpose": True}, []),
        ("Car details v3.csv", {}, ["year", "Mileage"]),
        ("API_SP.DYN.TFRT.IN_DS2_en_csv_v2.csv", {}, []),
        ("AirQualityUCI.csv", {}, []),
        *((HDR, {"header_row": row, "last_row": 202}, []) for row in (None, 5, 6, 7)),
    ],
)
def test_wild_files(test_data, name, options, set_aside):
    expected = json.loads((test_data / "wild" / "expected.json").read_text("utf-8"))[name]
    wanted = [column for column in expected["numeric_columns"] if column not in set_aside]
    table = read_table(test_data / "wild" / name, Reading(**options))
    numbers = table.numbers(measures(table))
    assert numbers.shape == (expected["rows"], len(wanted))
    assert means(table) == pytest.approx([expected["means"][column] for column in wanted])
    gaps = np.isnan(numbers)
    assert gaps.sum(axis=0).tolist() == [expected["missing"].get(column, 0) for column in wanted]
    assert (~gaps.any(axis=1)).sum() == expected["complete_rows"]


@pytest.mark.parametrize(
    ("name", "count"),
    {
        "reference/carpentries_xy/data.csv": 2,
        "reference/decathlon/data.csv": 12,
        "reference/iris/data.csv": 4,
        "reference/nfl_combine_2021/data.csv": 10,
        "reference/nfl_combine_raw/data.csv": 7,
        "reference/orange/data.csv": 8,
        "reference/tea/data.csv": 1,
        "reference/time_countries/data.csv": 5,
        "reference/usarrests/data.csv": 4,
        "reference/villanova/data.csv": 7,
        "reference/wine_famd/data.csv": 29,
        "large/satellite.csv.gz": 36,
        "large/shuttle.csv.gz": 9,
    }.items(),
)
def test_public_tables_keep_every_measurement_and_row(test_data, name, count):
    table = read_table(test_data / name)
    assert len(measures(table)) == count
    assert not {"Year", "athlete_id", "column_1"} & set(measures(table))
    assert not table.set_aside.size
    assert all("feet and inches" in note.text for note in table.notes)
