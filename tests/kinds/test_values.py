"""Counts, shares, long tails, answers in words and changes over time."""

import datetime

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.datasets import load_iris

import eigenlens as el

RNG = np.random.default_rng(0)
SIZES = np.exp(RNG.normal(size=(40, 1)) + 0.3 * RNG.normal(size=(40, 5)))
WORDS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
RANKS = np.clip(np.round(3 + RNG.normal(size=(60, 1)) + RNG.normal(size=(60, 4))), 1, 5).astype(int)
SURVEY = pl.DataFrame(WORDS[RANKS - 1], ["q1", "q2", "q3", "q4"], orient="row")
WALKS = 100 * np.exp(0.02 * RNG.normal(size=(90, 4)).cumsum(axis=0))
DAYS = [datetime.date(2025, 12, 1) + datetime.timedelta(day) for day in range(90)]
PRICES = pl.DataFrame(WALKS, list("abcd"))


def saved(result, folder):
    result.save(folder / "model.zip")
    return el.load(folder / "model.zip")


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("total", SIZES / SIZES.sum(axis=1, keepdims=True)),
        ("counts", np.log1p(1e6 * SIZES / SIZES.sum(axis=1, keepdims=True))),
        ("clr", np.log(SIZES / stats.gmean(SIZES, axis=1, keepdims=True))),
        ("snv", stats.zscore(SIZES, axis=1, ddof=1)),
        ("unit", SIZES / np.linalg.norm(SIZES, axis=1, keepdims=True)),
    ],
)
def test_each_normalisation_is_its_formula_and_is_saved(method, expected, tmp_path):
    result = el.pca(SIZES, 2, normalize=method)
    assert_allclose(result.dataset.values, expected)
    assert_allclose(saved(result, tmp_path).transform(7 * SIZES[:1]), result.scores[:1])


def test_a_negative_number_has_no_share():
    with pytest.raises(el.InputError, match="'x1' is negative in row 1"):
        el.pca(SIZES - 9, normalize="total")


def test_sparse_counts_stay_sparse_and_keep_their_most_variable_columns(tmp_path):
    rates = np.exp(RNG.normal(-2, 1.5, 3600)) * RNG.uniform(0.5, 2, (60, 1))
    counts = sparse.csr_array(RNG.poisson(rates))
    result = el.pca(counts, 2)
    totals = counts.sum(axis=1)
    logs = np.log1p(counts.toarray() / totals[:, None] * np.median(totals))
    assert result.dataset.sparse
    assert_allclose(
        result.dataset.values.toarray(), logs[:, np.sort(np.argsort(-logs.var(0))[:2000])]
    )
    assert_allclose(saved(result, tmp_path).transform(counts[:2]), result.scores[:2], atol=1e-6)


@pytest.mark.parametrize("most", [1, 2, 9])
def test_presences_genotypes_and_codes_are_not_counts(most):
    assert not el.pca(RNG.binomial(most, RNG.uniform(0.01, 0.5, 80), (100, 80)), 2).dataset.kinds


def test_parts_of_a_whole_are_named_and_left_as_they_are():
    shares = np.round(100 * SIZES / SIZES.sum(axis=1, keepdims=True), 1)
    dataset = el.pca(shares, 2).dataset
    assert dataset.kinds == {"parts"}
    assert_allclose(dataset.values, shares)


@pytest.mark.parametrize("log", ["auto", ["x2", "x3"]])
def test_log_takes_long_tails_or_named_columns_and_softens_zeros(log, tmp_path):
    values = np.column_stack([RNG.normal(9, 1, 300), np.exp(1.5 * RNG.normal(size=(300, 2)))])
    values[:9, 2] = 0
    result = el.pca(values, 3, log=log)
    knee = np.quantile(values[9:, 2], 0.1)
    expected = [values[:, 0], np.log(values[:, 1]), np.arcsinh(values[:, 2] / knee)]
    assert_allclose(result.dataset.values.T, expected)
    assert_allclose(result.dataset.recipe.undo(result.dataset.values), values)
    assert_allclose(saved(result, tmp_path).transform(values[:1]), result.scores[:1])


def test_answers_count_as_ranks_without_the_bookkeeping(tmp_path):
    extra = {"Duration (in seconds)": RNG.integers(60, 900, 60), "weight": RNG.uniform(0.5, 2, 60)}
    result = el.pca(SURVEY.with_columns(**extra), 2)
    assert_allclose(result.dataset.values, RANKS)
    assert result.to_frame()["q1"].equals(SURVEY["q1"])
    assert_allclose(saved(result, tmp_path).transform(SURVEY[:1]), result.scores[:1])
    assert len(el.pca(SURVEY, 2, where="q1 <> 'Agree'").scores) == np.sum(RANKS[:, 0] != 4)
    assert len(el.pca(SURVEY, 2, mixed=True).dataset.columns) == 20


def test_no_opinion_and_a_slip_are_missing():
    frame = SURVEY.with_columns(SURVEY["q1"].clone().scatter([0, 1], ["Don't know", "Agre"]))
    assert el.pca(frame, 2).dataset.gaps == 2


def test_mostly_categories_need_no_option_and_frequencies_weigh_their_lines():
    frame = pl.DataFrame(RNG.choice(["x", "y", "z"], (60, 4)), list("abcd"), orient="row")
    aged = frame.with_columns(age=RNG.normal(40, 9, 60))
    assert_allclose(el.pca(aged, 2).scores, el.pca(aged, 2, mixed=True).scores)
    tallied = el.pca(frame.group_by(pl.all()).len("Freq"), 2).variance["proportion"]
    assert_allclose(tallied[:2], el.pca(frame, 2).variance["proportion"][:2])


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%b %d, %Y"])
def test_changes_follow_the_dates_however_they_are_written(form):
    frame = PRICES.with_columns(Date=pl.Series([day.strftime(form) for day in DAYS]))[::-1]
    dataset = el.pca(frame, 2, changes=True, log="all").dataset
    assert_allclose(dataset.values[::-1], np.diff(np.log(WALKS), axis=0))
    assert (dataset.labels[0], dataset.timeline) == (DAYS[-1].strftime(form), None)


def test_a_panel_is_named_and_differenced_within_its_units(tmp_path):
    frame = PRICES.with_columns(state=np.arange(90) // 10 * 3, year=2000 + np.arange(90) % 10)
    frame = frame.select("state", "year", *"abcd")
    dataset = el.pca(frame, 2).dataset
    assert (dataset.columns, dataset.labels[11]) == (tuple("abcd"), "state 3, 2001")
    result = el.pca(frame, 2, changes=True)
    assert_allclose(result.dataset.values, np.diff(WALKS.reshape(9, 10, 4), axis=1).reshape(-1, 4))
    with pytest.warns(UserWarning, match="no row before them"):
        assert_allclose(saved(result, tmp_path).transform(frame[:2])[1:], result.scores[:1])


def test_a_date_after_hundreds_of_prices_still_orders_them():
    steps = RNG.normal(size=(30, 300))
    days = np.datetime64("2026-01-01") + np.arange(30)
    frame = pl.DataFrame(steps.cumsum(axis=0), orient="row").with_columns(date=days)
    assert_allclose(el.pca(frame.reverse(), 2, changes=True).dataset.values[::-1], steps[1:])


def test_undated_walks_are_a_series_and_sorted_rows_are_not():
    assert el.pca(WALKS, 2).dataset.kinds == {"series"}
    growing = WALKS * np.exp(np.arange(90)[:, None] * [0.04, 0.02, 0, 0.03])
    assert el.pca(growing, 2).dataset.kinds == {"series"}
    sizes = np.sort(RNG.uniform(1, 3, (4, 50))).reshape(-1, 1) * RNG.normal(1, 0.01, (200, 5))
    for rows in load_iris().data, SIZES[np.argsort(SIZES.sum(axis=1))], sizes:
        assert el.pca(rows, 2).dataset.timeline is None


@pytest.mark.parametrize(
    "ends", [("1 (not at all)", "5 (very much)"), ("1 - Low", "5 - High, always")]
)
def test_ratings_with_words_at_their_ends_count_as_ranks(ends, tmp_path):
    frame = pl.DataFrame(np.array([ends[0], *"234", ends[1]])[RANKS.astype(int) - 1], orient="row")
    result = el.pca(frame, 2)
    assert_allclose(result.dataset.values, RANKS)
    assert_allclose(saved(result, tmp_path).transform(frame[:1]), result.scores[:1])
