"""Each kind of table reads a column's name in an option as the other options do."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import eigenlens as el


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("exclude", ["YEAR", "year,d"])
def test_an_excluded_year_gives_changes_by_position(exclude, random):
    frame = pl.DataFrame(random.normal(size=(40, 4)).cumsum(axis=0), schema=list("abcd"))
    dated = frame.with_columns(year=random.permutation(np.arange(1980, 2020)))
    result = el.pca(dated, 2, changes=True, exclude=[exclude, "d"])
    assert_allclose(result.scores, el.pca(frame.drop("d"), 2, changes=True).scores)


@pytest.mark.parametrize("exclude", [["P0", "P1"], "p0,p1"])
def test_an_excluded_column_of_distances_takes_its_row_with_it(exclude, random):
    points, names = random.normal(size=(12, 3)), [f"p{at}" for at in range(12)]
    frame = pl.DataFrame(np.linalg.norm(points[:, None] - points, axis=2), schema=names)
    assert el.pca(frame, 2, exclude=exclude).row_count == 10


def test_samples_of_a_turned_table_are_excluded_by_a_list_with_commas(random):
    frame = pl.DataFrame(random.normal(size=(30, 8)), schema=[f"s{at}" for at in range(8)])
    frame = frame.select(pl.format("g{}", pl.int_range(30)).alias("gene"), pl.all())
    assert el.pca(frame, 2, transpose=True, exclude="s0,s1").row_count == 6
