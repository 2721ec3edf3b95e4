import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from simulations import STRONG_AND_WEAK, TWO, Design, analyse
from sklearn.datasets import load_wine

import eigenlens as el
from eigenlens.checks.chance import shuffle_test
from eigenlens.checks.rules import component_rules, count_for_share, threshold_factor
from eigenlens.checks.shuffling import Shuffler, band
from eigenlens.checks.weaker import weaker_structure
from eigenlens.errors import InputError
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.methods.pca.imputation import fit_imputer


def shares(table):
    spectrum = np.linalg.svd(table - table.mean(axis=0), compute_uv=False) ** 2
    return spectrum / spectrum.sum()


@pytest.mark.parametrize("count", [40, 178])  # shuffled afresh, and rotated
def test_the_band_is_that_of_a_plain_loop(count):
    table, random = analyse(load_wine().data[:count])[0], np.random.default_rng(0)
    plain = np.array([shares(random.permuted(table, axis=0)) for _ in range(1500)])
    test = shuffle_test(table, repeats=1500)
    assert_allclose(test.observed, shares(table), atol=1e-6)
    ours, theirs = [test.low, test.median, test.high], np.quantile(plain, [0.05, 0.5, 0.95], axis=0)
    assert_allclose(ours, theirs, rtol=0.025, atol=2e-4)


@pytest.mark.parametrize("count", [30, 400])
def test_shuffling_keeps_values_gaps_and_blocks(count):
    random = np.random.default_rng(0)
    columns = random.random((3, count)) + 1
    missing = random.random((3, count)) < 0.3
    columns[2], missing[2] = -columns[1], missing[1]
    columns[missing] = 0
    copies = Shuffler(columns, missing, np.array([0, 1, 1]), 0).compare(np.copy, 20)[1]
    assert (np.sort(copies, axis=2) == np.sort(columns, axis=1)).all()
    assert ((copies == 0) == missing).all()
    assert_array_equal(copies[:, 2], -copies[:, 1])
    assert np.mean(copies[:, ~missing] == columns[~missing]) < 0.1


@pytest.mark.parametrize("repeats", [10, 38, 199])
def test_a_new_draw_tops_the_band_one_time_in_twenty(repeats):
    draws = np.random.default_rng(0).normal(size=(repeats + 1, 20_000))
    assert np.mean(draws[0] > band(draws[1:])[2]) == pytest.approx(0.05, abs=0.005)


def test_wine_has_three_components_by_most_rules():
    table, fit = analyse(load_wine().data)
    assert shuffle_test(table).above_chance == 3
    rules = component_rules(fit)
    assert (rules.threshold, rules.kaiser, rules.elbow) == (5, 3, 3)


def test_filled_cells_would_pass_as_structure_but_do_not():
    tables = [Design(100, 12, missing=0.25).draw(np.random.default_rng(s)) for s in range(20)]
    assert sum(shuffle_test(fit_imputer(t, rank=2)[1]).above_chance > 0 for t in tables) >= 18
    assert sum(shuffle_test(analyse(t)[0]).above_chance > 0 for t in tables) <= 2


def test_a_weak_factor_is_missed_by_the_plain_test_and_found_by_the_sequential():
    table = STRONG_AND_WEAK.draw(np.random.default_rng(0))
    assert shuffle_test(table).above_chance == 1
    assert weaker_structure(table, 1).count == 1


@pytest.mark.parametrize(
    ("units", "expected"),
    [(1000, (2, (0,))), (1.4, (1, ()))],  # the column leads the factor; the factor overtakes it
)
def test_an_unrelated_column_in_large_units_neither_passes_nor_hides(units, expected):
    right = 0
    for seed in range(20):
        table = Design(300, 8, ((4, 0.7),)).draw(np.random.default_rng(seed))
        table[:, -1] *= units
        test = shuffle_test(table, scaled=False)
        assert_allclose(test.observed, shares(table), rtol=1e-6)
        right += (test.above_chance, test.passed_over) == expected
    assert right >= 17


def test_structure_in_rows_of_little_weight_is_no_structure():
    random = np.random.default_rng(0)
    table = random.normal(size=(600, 8))
    table[:300] += 2 * random.normal(size=(300, 1))
    assert shuffle_test(table).above_chance == 1
    assert shuffle_test(table, weights=np.repeat([1e-4, 1], 300)).above_chance == 0


def test_a_table_that_shuffling_cannot_change_is_not_above_chance():
    assert shuffle_test(np.arange(10.0)[:, None]).above_chance == 0
    one_category = np.eye(3)[np.arange(30) % 3]
    assert shuffle_test(one_category, blocks=np.zeros(3, int)).above_chance == 0


def test_large_tables_are_sampled_and_say_so():
    random = np.random.default_rng(0)
    tall = shuffle_test(Design(50_000, 12, TWO).draw(random))
    assert (tall.rows, tall.columns, tall.above_chance) == (20_000, 12, 2)
    wide = shuffle_test(Design(20, 30_000, ((9000, 0.6),)).draw(random), repeats=20)
    assert (wide.rows, wide.columns, wide.above_chance) == (20, 20_000, 1)


def test_the_threshold_factor_has_its_published_values():
    assert threshold_factor(100, 100) == pytest.approx(2.858, abs=1e-3)
    for beta in 0.05, 0.25, 0.5:
        cubic = 0.56 * beta**3 - 0.95 * beta**2 + 1.82 * beta + 1.43
        assert threshold_factor(1000, int(1000 * beta)) == pytest.approx(cubic, abs=0.02)


@pytest.mark.parametrize("shape", [(300, 40), (40, 300)])
@pytest.mark.parametrize("rank", [0, 4])
def test_gavish_donoho_finds_a_rank_in_white_noise(shape, rank):
    random = np.random.default_rng(0)
    signal = random.normal(size=(shape[0], rank)) @ random.normal(size=(rank, shape[1]))
    fit = fit_pca(signal + random.normal(size=shape), scale=False)
    assert component_rules(fit).gavish_donoho == rank


def test_rules_do_not_guess_at_eigenvalues_that_were_not_found():
    fit = fit_pca(np.random.default_rng(0).normal(size=(200, 150)), n_components=3, solver="krylov")
    assert set(vars(component_rules(fit)).values()) == {None}


def test_the_share_threshold():
    variances = np.array([0.5, 0.3, 0.2])
    assert [count_for_share(variances, 1, share) for share in (0.5, 0.8, 0.81, 1)] == [1, 2, 3, 3]
    with pytest.raises(InputError, match="threshold=80 must be a share"):
        el.pca(load_wine().data, threshold=80)
