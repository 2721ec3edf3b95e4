import datetime

import numpy as np
import polars as pl
import pytest
from table_files import said

from eigenlens.errors import InputError
from eigenlens.options import Reading
from eigenlens.table.parsing.words import level_positions
from eigenlens.table.read import read_table

FRAME = pl.DataFrame(
    {
        "POS": ["CB", "cb ", "WR", "CB", None],
        "Body mass": ["80 kg", "95 kg", "70 kg", "NA", "60 kg"],
        "day": [datetime.date(2024, month, 1) for month in range(1, 6)],
    }
)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("pos = 'cb'", [0, 1, 3]),
        ("POS NOT IN ('Wr ')", [0, 1, 3]),
        ("\"body mass\" > 75 AND POS <> 'select'", [0, 1]),
        ('"Body mass" IS NULL OR POS IS NULL', [3, 4]),
        ("day >= DATE '2024-04-01'", [3, 4]),
        ("extract(month from day) BETWEEN 2 AND 3", [1, 2]),
        ("CASE WHEN lower(POS) LIKE 'w%' THEN true ELSE false END", [2]),
        ("POS IS DISTINCT FROM 'CB' AND cast(`Body mass` AS int) > -1.5e1", [2, 4]),
        ("length(POS) = 2", [0, 1, 2, 3]),
        ("1 = 1", [0, 1, 2, 3, 4]),
    ],
)
def test_conditions_see_the_parsed_columns(condition, rows):
    assert read_table(FRAME).where(condition).nonzero()[0].tolist() == rows


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("POSS = 'CB'", "Did you mean 'POS'"),
        ("POS = = 3", "failed"),
        ("POS = 'CB' and more words", "."),
        ("POS = 'CB' POS = 'WR'", "failed"),
        ('"Body mass" + 1', "not true or false"),
        ("POS IN (SELECT x FROM other)", "not a query"),
        ("", "failed"),
    ],
)
def test_bad_conditions(condition, message):
    with pytest.raises(InputError, match=message):
        read_table(FRAME).where(condition)


@pytest.mark.parametrize(
    "query",
    [
        "from read_csv('{}')",
        "/**/from read_csv('{}')",
        "from \"read_csv\"('{}')",
        "from '{}'",
        "table x",
    ],
)
def test_a_condition_opens_no_file(tmp_path, query):
    (tmp_path / "other.csv").write_text("POS\nCB\n")
    with pytest.raises(InputError, match=r"not a query|failed"):
        read_table(FRAME).where(f"POS in ({query.format(tmp_path / 'other.csv')})")


def test_a_condition_reads_no_other_row():
    with pytest.raises(InputError, match="avg cannot be used"):
        read_table(FRAME).where('"Body mass" > avg("Body mass")')


@pytest.mark.parametrize(
    "name", ["cluster", "order", "group", "end", "case", "date", "from", "left"]
)
@pytest.mark.parametrize("test", ["= 1", "= '1'", "IN (1, 5)"])
@pytest.mark.parametrize("categories", [False, True])
def test_a_column_may_have_the_name_of_a_keyword(name, test, categories):
    table = read_table(pl.DataFrame({name: [2, 1, 1, 3]}), Reading(categories=[name] * categories))
    assert table.where(f"{name} {test}").tolist() == [False, True, True, False]


def test_case_that_is_the_meaning_is_kept():
    genotypes = ["AABB", "AaBb", "aabb", "AAbb"]
    frame = pl.DataFrame(
        {"geno": genotypes * 4, "gas": ["Co", "CO"] * 8, "sex": ["male", "Male", "male", "f"] * 4}
    )
    table = read_table(frame)
    assert [table.text(name).n_unique() for name in frame.columns] == [4, 2, 2]
    assert table.where("geno = 'aabb'").sum() == 4
    assert not table.where("geno = 'aaBB'").any()
    assert "'Male' and 'male' were read as one" in said(table)
    with pytest.raises(InputError, match="could be 'CO' or 'Co'"):
        table.where("gas = 'co'")
    assert level_positions(["MALE", "CO", "aa"], ["male", "Co", "AA"]) == {
        "MALE": 0,
        "CO": -1,
        "aa": -1,
    }


@pytest.mark.parametrize("form", ["%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%b %d, %Y"])
def test_dates_that_do_not_sort_as_text_are_not_compared_as_text(form):
    days = pl.Series(np.datetime64("2023-12-01") + np.arange(90))
    table = read_table(pl.DataFrame({"day": days.dt.strftime(form)}))
    new_year = days[31].strftime(form)
    for condition in f"day >= '{new_year}'", "'2024' < day", "day BETWEEN '2024' AND '2025'":
        with pytest.raises(InputError, match="strptime"):
            table.where(condition)
    assert table.where(f"strptime(day, '{form}') >= DATE '2024-01-01'").sum() == 59
    assert table.where(f"day = '{new_year}'").sum() == 1


@pytest.mark.parametrize("stored", [pl.String, pl.Date, pl.Datetime])
@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ("day >= '2024-01-01'", 59),
        ("day = '2024-01-01' OR n < 3", 4),
        ("day IN ('2024-01-01', '2024-01-03')", 2),
        ("day BETWEEN '2023-12-30' AND '2024-01-02' AND n > 29", 3),
        ("day > '2024-02-26 12:00:00'", 2),
        ("day > '2024-02-26 12:00'", 2),
    ],
)
def test_a_date_is_typed_alike_however_the_file_stores_it(stored, condition, count):
    days = pl.Series(np.datetime64("2023-12-01") + np.arange(90)).cast(stored)
    assert read_table(pl.DataFrame({"day": days, "n": range(90)})).where(condition).sum() == count
