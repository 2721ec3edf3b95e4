import datetime

import polars as pl
import pytest

from eigenlens.errors import InputError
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
