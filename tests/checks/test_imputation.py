import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from simulations import THREE, TWO, Design, categories

from eigenlens.errors import InputError
from eigenlens.methods.pca.imputation import cross_validate, fit_imputer

SMALL = Design(120, 12, TWO, missing=0.2)


def gappy(design=SMALL):
    return design.draw(np.random.default_rng(0))


def by_substitution(table, rank, scale):
    """The published algorithm, step by step."""
    missing, (count, width) = np.isnan(table), table.shape
    filled = np.where(missing, np.nanmean(table, axis=0), table)
    for _ in range(150):
        mean, spread = filled.mean(axis=0), filled.std(axis=0) if scale else 1
        left, singular, right = np.linalg.svd((filled - mean) / spread, full_matrices=False)
        noise = count * width / min(width, count - 1) * (singular[rank:] ** 2).sum()
        noise = min(noise / ((count - 1 - rank) * (width - rank)), singular[rank] ** 2)
        fitted = left[:, :rank] * (singular[:rank] - noise / singular[:rank]) @ right[:rank]
        filled[missing] = (fitted * spread + mean)[missing]
    return filled


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("shape", [(60, 12), (20, 80), (80, 70)])
def test_every_solver_reaches_the_published_fixed_point(shape, scale):
    table = gappy(Design(*shape, ((shape[1] // 2, 0.8), (shape[1] // 3, 0.7)), missing=0.1))
    imputer, filled = fit_imputer(table, rank=2, scale=scale)
    assert imputer.converged
    assert_allclose(filled, by_substitution(table, 2, scale), atol=1e-6)


@pytest.mark.parametrize("rank", [0, 2, 6])
def test_a_row_is_filled_alone_as_within_the_table(rank):
    table = gappy()
    imputer, filled = fit_imputer(table, rank=rank)
    alone = np.vstack([imputer.fill(row[None]) for row in table])
    assert_allclose(alone, filled, atol=1e-12)
    assert_array_equal(filled[~np.isnan(table)], table[~np.isnan(table)])
    assert_allclose(imputer.fill(np.full((1, 12), np.nan))[0], imputer.center)


def test_rank_zero_fills_with_weighted_means():
    table = np.array([[1, 10], [np.nan, 20], [4, np.nan]])
    filled = fit_imputer(table, rank=0, weights=np.array([2.0, 1, 1]))[1]
    assert_allclose(filled, [[1, 10], [2, 20], [4, 40 / 3]])


def test_rows_of_no_weight_are_filled_but_not_fitted():
    table = gappy()
    table[:10] *= 1000
    weights = (np.arange(len(table)) >= 10).astype(float)
    filled = fit_imputer(table, rank=None, weights=weights)[1]
    assert_allclose(filled[10:], fit_imputer(table[10:], rank=None)[1], atol=1e-8)
    assert np.isfinite(filled).all()


def test_the_fill_ignores_order_units_and_offsets():
    table, random = gappy(), np.random.default_rng(1)
    rows, columns = random.permutation(120), random.permutation(12)
    units = 10.0 ** random.integers(-2, 5, 12)
    other = (table * units + 1e5)[np.ix_(rows, columns)]
    assert_allclose(cross_validate(other).errors, cross_validate(table).errors, rtol=1e-6)
    back = (fit_imputer(other, rank=None)[1] - 1e5) / units[columns]
    assert_allclose(back, fit_imputer(table, rank=None)[1][np.ix_(rows, columns)], atol=1e-6)


def test_a_table_without_noise_is_recovered():
    random = np.random.default_rng(0)
    truth = random.normal(size=(200, 2)) @ random.normal(size=(2, 10))
    table = np.where(random.random(truth.shape) < 0.1, np.nan, truth)
    imputer, filled = fit_imputer(table, rank=None)
    assert imputer.rank == 2
    assert_allclose(filled, truth, atol=1e-5)


def test_a_large_table_is_filled_from_a_sample_nearly_as_well_as_can_be():
    random = np.random.default_rng(0)
    truth = Design(150_000, 15, THREE).draw(random)
    missing = random.random(truth.shape) < 0.02
    imputer, filled = fit_imputer(np.where(missing, np.nan, truth), rank=None)
    assert (imputer.rank, imputer.converged) == (3, True)
    assert imputer.rows < len(truth)
    best = np.mean(1 / np.diag(np.linalg.inv(np.cov(truth.T))))
    assert np.mean((filled - truth)[missing] ** 2) < 1.05 * best


def test_a_categorys_indicators_do_not_predict_one_another():
    table, blocks = categories(Design(300, 6), np.random.default_rng(0))
    assert cross_validate(table, scale=False, blocks=blocks).best == 0
    table, blocks = categories(Design(300, 10, ((4, 0.6), (4, 0.5))), np.random.default_rng(0))
    assert cross_validate(table, scale=False, blocks=blocks).best == 2


def test_too_high_a_rank_names_the_limit():
    with pytest.raises(InputError, match=r"at most 11 components, not 12.*impute_rank"):
        fit_imputer(gappy(), rank=12)
