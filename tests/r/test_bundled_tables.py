"""The main comparisons with R, on tables that need no test data. answers.R made the answers."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from references import assert_same_up_to_sign

import eigenlens as el

ANSWERS = json.loads(Path(__file__).with_name("answers.json").read_text(encoding="utf-8"))


@pytest.fixture(params=["wine", "iris"])
def name(request):
    return request.param


@pytest.fixture
def table(name):
    return el.example(name)


@pytest.fixture
def r(name):
    return ANSWERS[name]


def numbers(frame):
    return frame.select(pl.selectors.numeric()).to_numpy()


def assert_factominer(result, theirs):
    assert_allclose(result.variance["eigenvalue"][:3], theirs["eigenvalues"], rtol=1e-8)
    assert_same_up_to_sign(result.scores[:8], theirs["scores"], 1e-8)
    assert_allclose(result.row_cos2[:8], theirs["cos2"], atol=1e-8)
    assert_allclose(result.row_contributions[:8], theirs["contributions"], atol=1e-8)


@pytest.mark.parametrize("scale", [True, False])
def test_prcomp(table, r, scale):
    result, theirs = el.pca(table, 3, scale=scale), r["scaled" if scale else "unscaled"]
    assert_allclose(result.variance["sd"], theirs["sdev"], rtol=1e-9)
    assert_same_up_to_sign(numbers(result.loadings), theirs["rotation"], 1e-9)
    assert_same_up_to_sign(result.scores[:8], theirs["scores"], 1e-9)


def test_factominer_with_weights_and_a_supplementary_category(table, r):
    weighted = table.with_columns(w=np.arange(1, len(table) + 1) % 3 + 1)
    result = el.pca(weighted, 3, weights="w", ddof=0)
    assert_factominer(result, r["weighted"])
    assert_same_up_to_sign(numbers(result.correlations), r["weighted"]["correlations"], 1e-8)
    assert_same_up_to_sign(result.categories.select("^v_test.*$"), r["weighted"]["v_test"], 1e-8)


def test_famd_and_mca(table, r):
    assert_factominer(el.pca(table, 3, mixed=True, ddof=0), r["famd"])
    is_high = pl.exclude("class") > pl.exclude("class").median()
    halves = table.with_columns(is_high.replace_strict({True: "high", False: "low"}))
    assert_factominer(el.pca(halves, 3, ddof=0, plain=True), r["mca"])


def test_missmda(table, r):
    values = numbers(table)
    rows, columns = np.indices(values.shape) + 1
    gaps = (7 * rows + 3 * columns) % 41 == 0
    filled = el.pca(np.where(gaps, np.nan, values), 2).dataset.filled
    assert_allclose(filled.T[gaps.T], r["filled"], rtol=1e-5)


def test_varimax_and_collinearity(table, r):
    result = el.pca(table, 2)
    assert_same_up_to_sign(numbers(result.rotate("varimax").loadings), r["varimax"], 1e-6)
    assert_allclose(result.vif["vif"], r["vif"], rtol=1e-9)
    assert_allclose([result.kmo, result.bartlett.chi2], [r["kmo"], r["bartlett"]], rtol=1e-9)


def test_kernlab(table, r):
    scores = el.kernel_pca(table, 3, gamma=0.1).scores[:8].to_numpy()
    assert_same_up_to_sign(scores * np.sqrt(len(table)), r["kernel"], 1e-8)


def test_kmeans(table, r):
    assert sorted(np.unique(el.cluster(table, 3).labels, return_counts=True)[1]) == r["kmeans"]
