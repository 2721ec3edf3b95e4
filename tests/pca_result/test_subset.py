import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import eigenlens as el


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    rows = np.exp(random.normal(size=(60, 1)) + random.normal(size=(60, 3)))
    return pl.DataFrame(rows, schema=list("abc")).with_columns(
        name=np.array([f"s{row}" for row in range(60)]),
        site=np.repeat(["north", "south", "west"], 20),
        depth=np.r_[np.full(40, 2.5), random.normal(size=20)],
    )


@pytest.mark.parametrize(
    "rows",
    [
        "site = 'south'",
        np.arange(10, 30),
        list(range(29, 9, -1)),
        (np.arange(50) >= 10) & (np.arange(50) < 30),
        np.arange(60) // 20 == 1,
        [f"S{row}" for row in range(20, 40)],
    ],
)
def test_a_subset_is_prepared_as_if_it_were_the_table(frame, rows):
    options = {"log": "a", "clip": 0.1}
    whole = el.pca(frame, where="name NOT LIKE 's_'", highlight=["s25", "s55"], **options).dataset
    subset, alone = whole.subset(rows), el.pca(frame[20:40], **options).dataset
    assert subset.columns == ("a", "b", "c")
    assert_array_equal(subset.numbers, np.arange(21, 41))
    assert_allclose(subset.standardised, alone.standardised)
    assert subset.options.highlight == ("s25",)
    assert subset.subset([0, 1, -1]).labels == ["s20", "s21", "s39"]
    assert subset.with_options(log=None).values.min() > 0


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([0, 1], "The subset has 2 rows"),
        ([0, 1, 60], "from 0 to 59"),
        ([True, False], "mask of 60"),
        (["s1", "s2", "nobody"], "nobody"),
    ],
)
def test_a_selection_that_cannot_be_met_is_refused(frame, rows, message):
    with pytest.raises(el.InputError, match=message):
        el.pca(frame).dataset.subset(rows)


def test_options_are_obeyed_or_refused_when_a_dataset_is_passed_on(frame):
    dataset = el.pca(frame, negate="b").dataset
    passed, direct = (el.pca(each, where="a > 1", negate="b") for each in (dataset, frame))
    assert_allclose(passed.scores, direct.scores)
    assert el.pca(dataset, negate="b").dataset is dataset
    unscaled = el.pca(frame, scale=False).dataset
    assert_allclose(el.pca(data=unscaled, scale="auto").scores, el.pca(frame).scores)
    with pytest.raises(el.InputError, match="read already, so na"):
        el.pca(dataset, na=2.5)
