"""Choosing rows and columns, transforming them, and empty cells."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from references import assert_same_up_to_sign
from scipy import sparse, stats
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

import eigenlens as el


def table(seed=0, rows=60):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, 2)) @ random.normal(size=(2, 5))
    values += 0.4 * random.normal(size=values.shape) + 20
    frame = pd.DataFrame(values, columns=list("abcde"))
    return frame.assign(kind=random.choice(["cat", "dog", "owl"], rows))


def said(result):
    return " ".join(map(str, [*result.findings, *result.notes]))


def assert_same_scores(first, second):
    assert_same_up_to_sign(first.scores, second.scores, 1e-8)


def test_scores_are_those_of_a_scaler_and_pca():
    frame = table()
    theirs = PCA(3).fit_transform(StandardScaler().fit_transform(frame[list("abcde")]))
    assert_same_up_to_sign(el.pca(frame, 3, ddof=0).scores, theirs, 1e-10)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("gaps", [False, True])
def test_order_units_and_offsets_do_not_matter(seed, gaps):
    random = np.random.default_rng(seed)
    frame = table(seed)[list("abcde")]
    if gaps:
        frame = frame.mask(random.random(frame.shape) < 0.08)
    changed = frame * 10.0 ** random.uniform(-3, 3, 5) + random.uniform(-1e3, 1e3, 5)
    changed = changed.iloc[random.permutation(len(frame)), random.permutation(5)]
    changed.index = changed.index.map("r{}".format)
    first, second = el.pca(frame, 2), el.pca(changed, 2)
    tolerance = 1e-5 if gaps else 1e-7
    assert_allclose(second.loadings.loc[list("abcde")], first.loadings, atol=tolerance)
    in_order = second.scores.loc[first.scores.index.map("r{}".format)]
    assert_allclose(in_order, first.scores, atol=tolerance)


def test_log_negate_and_clip_are_what_they_say():
    frame = table()
    by_hand = frame.assign(a=np.log(frame.a), b=-frame.b)[list("abcde")]
    by_hand = by_hand.clip(by_hand.quantile(0.1), by_hand.quantile(0.9), axis=1)
    result = el.pca(frame, 2, log="a", negate=["B"], clip=0.1)
    assert_allclose(result.scores, el.pca(by_hand, 2).scores, atol=1e-10)
    assert_allclose(result.prepared, stats.zscore(by_hand, ddof=1), atol=1e-10)
    assert_allclose(result.transform(frame), result.scores, atol=1e-10)


def test_reconstruction_is_in_the_tables_own_units():
    frame = table()
    result = el.pca(frame, 2, log="a", negate="b")
    assert_allclose(result.reconstruct(5), frame[list("abcde")])
    assert 0 < np.abs(result.reconstruct() - frame[list("abcde")]).to_numpy().mean() < 0.5


def test_robust_scaling_divides_by_the_median_absolute_deviation():
    frame = table()[list("abcde")]
    by_hand = frame / stats.median_abs_deviation(frame, scale="normal")
    assert_same_scores(el.pca(frame, 2, scale="robust"), el.pca(by_hand, 2, scale=False))


def test_a_weight_is_as_good_as_repeating_the_row():
    frame = table().assign(w=np.arange(60) % 4)
    repeated = frame.loc[frame.index.repeat(frame.w)].drop(columns="w").reset_index(drop=True)
    result = el.pca(frame, 2, weights="w", ddof=0)
    assert_allclose(result.loadings, el.pca(repeated, 2, ddof=0).loadings, atol=1e-10)
    assert result.to_frame()["PC1"].notna().all()  # weightless rows are still placed


def test_whitened_scores_have_unit_variance_and_matrices_are_numpys():
    frame = table()[list("abcde")]
    result = el.pca(frame, 3, whiten=True)
    assert_allclose(result.scores.cov(), np.eye(3), atol=1e-10)
    assert_allclose(result.covariance_matrix, frame.cov())
    assert_allclose(result.correlation_matrix, frame.corr())


@pytest.mark.parametrize("options", [{}, {"whiten": True}, {"log": "a", "mixed": True}])
def test_an_explanation_sums_to_the_score(options):
    frame = table()
    frame.loc[7, "c"] = np.nan
    result = el.pca(frame, 2, **options)
    explained = result.explain(8)
    assert_allclose(explained[["PC1", "PC2"]].sum(), result.scores.loc[7])
    assert explained.loc["a", "value"] == frame.a[7]
    assert np.isnan(explained.loc["c", "value"])


def test_colour_and_target_columns_are_supplementary_unless_named():
    frame = table()
    assert list(el.pca(frame, color="a", target="b").loadings.index) == list("cde")
    assert list(el.pca(frame, color="a", columns="a,c").loadings.index) == list("ac")


def test_every_row_gets_a_score_unless_it_is_mostly_empty():
    frame = table().assign(hollow=np.where(np.arange(60) % 3, np.nan, np.sin(np.arange(60))))
    frame.loc[3, "a"] = frame.loc[9, list("abcd")] = np.nan
    result = el.pca(frame)
    assert list(result.scores.index) == [row for row in range(60) if row != 9]
    assert np.flatnonzero(result.to_frame()["PC1"].isna()).tolist() == [9]
    for words in ("more than half empty: hollow", "mostly empty: 1 of 60 rows (row 10)", "1 empty"):
        assert words in said(result)
    assert len(el.pca(frame, missing="drop").scores) == 58


def test_filled_cells_do_not_make_noise_look_real():
    found = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        noise = np.where(random.random((80, 8)) < 0.25, np.nan, random.normal(size=(80, 8)))
        found += el.pca(noise, 2).above_chance > 0
    assert found <= 3


def test_a_column_that_is_constant_in_the_chosen_rows_is_set_aside():
    frame = table().assign(f=lambda frame: (frame.kind == "cat") * frame.a.round(1))
    result = el.pca(frame, where="kind <> 'cat'")
    assert "f" not in result.loadings.index
    assert "same in every analysed row: f" in said(result)


@pytest.mark.parametrize("options", [{}, {"mixed": True}, {"rotate": "promax", "whiten": True}])
def test_a_new_row_scores_as_it_did_in_the_table(options):
    frame = table()
    frame.loc[4, "b"] = np.nan
    result = el.pca(frame, 2, **options)
    for row in (4, 5):
        alone = result.transform(frame.loc[[row], frame.columns[::-1]])
        assert_allclose(alone, result.scores.loc[[row]], atol=1e-5)


def test_a_code_for_missing_is_still_one_in_a_single_new_row():
    frame = table(rows=200)
    frame.loc[::10, "a"] = -999
    result = el.pca(frame, 2)
    assert "-999" in result.findings[0].text
    assert_allclose(result.transform(frame.loc[[0]]), result.scores.loc[[0]], atol=1e-5)


def test_new_rows_name_absent_columns_and_unseen_categories():
    result = el.pca(table(), 2, mixed=True)
    with pytest.raises(el.InputError, match="lacks: 'b' and 'c'"):
        result.transform(table().drop(columns=["b", "c"]))
    with pytest.warns(UserWarning, match=r"not seen \(yak\)"):
        assert np.isfinite(result.transform(table().head(3).assign(kind="yak"))).all(axis=None)


def test_tables_come_back_as_the_callers_kind():
    frame = table().set_axis(range(100, 160))
    assert list(el.pca(frame).scores.index) == list(frame.index)
    assert isinstance(el.pca(pl.from_pandas(frame)).loadings, pl.DataFrame)
    assert isinstance(el.pca(pa.table(pl.from_pandas(frame))).variance, pa.Table)
    assert isinstance(el.pca(frame[list("abc")].to_numpy()).scores, pl.DataFrame)


def test_a_sparse_table_gives_what_the_dense_one_does():
    matrix = sparse.random_array((200, 12), density=0.3, format="csr", rng=0)
    result = el.pca(matrix, 3)
    assert_same_scores(result, el.pca(matrix.toarray(), 3))
    assert said(result) == said(el.pca(matrix.toarray(), 3))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"n_components": 6}, "have rank 5"),
        ({}, {"n_components": 1.5}, "give a count, a share"),
        ({"w": np.arange(60) - 1.5}, {"weights": "w"}, "row 1 of 'w' holds -1.5"),
        (
            {"a": lambda frame: frame.a.mask(frame.index == 2)},
            {"missing": "error"},
            "empty in row 3",
        ),
        ({}, {"missing": "zero"}, "choose from"),
        ({}, {"columns": "a"}, "at least two columns"),
        ({}, {"negate": "kind"}, "not an analysed measure"),
        ({}, {"where": "a > 1000"}, "leaves 0 rows"),
        ({}, {"exclude": "a", "color": "a"}, "also named in exclude"),
        ({}, {"rotate": "oblimin"}, "varimax"),
        ({}, {"highlight": "Nobody"}, "No analysed row is called"),
    ],
)
def test_a_request_that_cannot_be_met_names_the_cause(change, options, message):
    with pytest.raises(el.InputError, match=message):
        el.pca(table().assign(**change), **options)


def test_vif_needs_more_rows_than_columns():
    result = el.pca(np.random.default_rng(0).normal(size=(10, 200)))
    assert len(result.variance) == 9
    with pytest.raises(el.InputError, match="rows"):
        _ = result.vif


def test_a_misspelt_option_gets_a_suggestion():
    with pytest.raises(TypeError, match="Did you mean 'color'"):
        el.pca(table(), colour="kind")


def test_nan_in_a_sparse_matrix_is_refused_in_a_fit_and_in_new_rows():
    rows = np.random.default_rng(0).random((20, 4))
    fitted = el.pca(rows.copy(), 2)
    rows[3, 2] = np.nan
    for call in (el.pca, fitted.transform):
        with pytest.raises(el.InputError, match=r"'x3'.*holds NaN.*dense"):
            call(sparse.csr_array(rows))


def test_blank_rows_do_not_make_every_column_too_empty():
    rows = np.random.default_rng(0).normal(size=(50, 3))
    result = el.pca(np.vstack([rows, np.full((80, 3), np.nan)]), 2)
    assert_allclose(result.scores, el.pca(rows, 2).scores)
