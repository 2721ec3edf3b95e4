import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from simulations import TWO, Design, analyse, angle, contaminate

from eigenlens.checks import limits
from eigenlens.checks.fitted import Fitted
from eigenlens.checks.influence import long_tailed, steering_rows
from eigenlens.checks.outliers import find_outliers
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.methods.pca.robust import robust_rows


def clean(count=300, seed=0, **design):
    return Design(count, 12, TWO, **design).draw(np.random.default_rng(seed))


def judged(table, k=2):
    standardised, fit = analyse(table)
    return standardised, fit, find_outliers(standardised, fit, k)


def explained(table):
    standardised, fit, outliers = judged(table)
    return Fitted(standardised, fit), outliers


def test_distances_follow_their_definitions():
    table, _, outliers = judged(clean())
    left, singular, _ = np.linalg.svd(table, full_matrices=False)
    assert_allclose(outliers.t2, 299 * (left[:, :2] ** 2).sum(axis=1))
    assert_allclose(outliers.q, ((left * singular)[:, 2:] ** 2).sum(axis=1))


@pytest.mark.parametrize("tail", [1e-2, 1e-5, 1e-9])
@pytest.mark.parametrize("count", [15, 300, 100_000])
@pytest.mark.parametrize("k", [1, 3, 10])
def test_limits_match_the_exact_laws_of_equal_variances(k, count, tail):
    exact = (count - 1) ** 2 / count * stats.beta.isf(tail, k / 2, (count - k - 1) / 2)
    assert limits.fitted_t2_limit(count, k, tail) == pytest.approx(exact)
    assert limits.fitted_q_limit(np.full(k, 2.0), count, tail) == pytest.approx(2 * exact, rel=0.02)
    f = limits.new_t2_limit(count, k, tail) * count * (count - k) / (k * (count**2 - 1))
    assert stats.f.sf(f, k, count - k) == pytest.approx(tail, rel=1e-6, abs=0)
    assert limits.new_q_limit(np.ones(k), 1e8, 2, tail) == pytest.approx(
        stats.chi2.isf(tail, k), rel=0.02
    )


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_row_off_the_plane_is_first(noise):
    random = np.random.default_rng(0)
    basis = np.linalg.qr(random.normal(size=(6, 6)))[0]
    table = random.normal(size=(300, 2)) * [5, 3] @ basis[:2] + noise * random.normal(size=(300, 6))
    table[17] = 3 * basis[2]
    table, _, outliers = judged(table)
    assert outliers.flagged[0] == 17
    assert outliers.t2[17] < np.median(outliers.t2)
    assert outliers.blame(table, 17).off_plane


def test_rounding_is_no_distance_from_an_exact_plane():
    random = np.random.default_rng(0)
    table = random.normal(size=(300, 2)) @ random.normal(size=(2, 6))
    table, _, outliers = judged(table)
    assert not len(outliers.flagged)
    assert not len(outliers.limits.judge(table).flagged)
    assert len(outliers.limits.judge(table[:1] + 0.01 * np.eye(6)[:1]).flagged) == 1


def test_a_cell_that_is_ordinary_alone_is_blamed_when_its_row_contradicts_it():
    table = Design(500, 8, ((8, 0.95),)).draw(np.random.default_rng(0))
    table[5], table[5, 3], table[5, 0] = 2.0, 0.0, np.nan
    table, _, outliers = judged(table, 1)
    assert outliers.flagged[0] == 5
    blame = outliers.blame(table, 5)
    assert (blame.columns, blame.high, blame.off_plane) == ((3,), (False,), True)


def test_a_row_far_along_a_component_is_blamed_on_its_columns():
    table = clean()
    table[9] = np.repeat([0, -6, 0], [6, 4, 2])
    table, _, outliers = judged(table)
    blame = outliers.blame(table, 9)
    assert not blame.off_plane
    assert set(blame.columns) < {6, 7, 8, 9}
    assert blame.high == (False,) * 3


def test_a_new_row_is_judged_alike_alone_and_in_company():
    table, _, outliers = judged(clean(missing=0.1))
    together = outliers.limits.judge(table)
    alone = [outliers.limits.judge(row[None]) for row in table[:30]]
    assert_allclose([each.q[0] for each in alone], together.q[:30])
    assert_allclose([each.t2[0] for each in alone], outliers.t2[:30])
    assert together.t2_limit > outliers.t2_limit


def test_limits_hold_when_the_spectrum_is_incomplete():
    table = Design(400, 300, ((150, 0.5), (80, 0.5))).draw(np.random.default_rng(0))
    standardised, _, exact = judged(table)
    partial = find_outliers(standardised, fit_pca(table, n_components=5, solver="krylov"), 2)
    assert exact.q_limit < partial.q_limit < 1.4 * exact.q_limit
    assert not len(partial.flagged)


@pytest.mark.parametrize("count", [300, 5000])
@pytest.mark.parametrize("side", [1, -1])
def test_long_tails_are_not_outliers(side, count):
    table = clean(count)
    table[:, :6] = side * np.exp(table[:, :6])
    outliers = judged(table)[2]
    assert len(outliers.flagged) <= 4 < len(outliers.beyond_gaussian) / 2
    assert sorted(long_tailed(table)) == list(range(6)) * (side > 0)
    assert outliers.limits.q > outliers.q_limit


@pytest.mark.parametrize("wrong", [1, 8, 100])
def test_wrong_cells_are_not_long_tails(wrong):
    table = clean(2000) + 10
    table[:, 11] = np.exp(table[:, 11] / 3)
    table[np.arange(wrong), np.arange(wrong) % 8] = 30
    assert set(range(wrong)) <= set(flagged := judged(table)[2].flagged)
    assert len(flagged) <= wrong + 2
    assert set(long_tailed(table)) <= {11}


def test_rows_that_make_a_component_are_named():
    table = clean(200)
    table[[4, 50], 9:] = 25
    (steering,) = steering_rows(*explained(table))
    assert (steering.component, sorted(steering.rows)) == (1, [4, 50])
    assert steering.share > 0.8
    turned = angle(analyse(table)[1].axes[1:2], analyse(np.delete(table, [4, 50], 0))[1].axes[:2])
    assert min(steering.angle, turned) > 30


def test_a_far_row_that_agrees_with_a_component_does_not_steer_it():
    table = clean(200)
    table[4] = np.repeat([12, 0], 6)
    found = explained(table)
    assert 4 in found[1].flagged
    assert steering_rows(*found) == ()


@pytest.mark.parametrize("count", [200, 12_000])
def test_the_robust_fit_leaves_out_the_outliers_that_tilt_the_plain_one(count):
    table = contaminate(clean(count), "a far cluster", np.random.default_rng(1))
    bad, kept = count // 10, robust_rows(table).kept
    assert not kept[:bad].any()
    assert kept[bad:].mean() > 0.98
    assert angle(analyse(table)[1].axes[:2], analyse(table[bad:])[1].axes[:2]) > 30
    weights = kept.astype(float)
    outliers = find_outliers(*analyse(table, weights=weights), 2, weights=weights)
    assert set(outliers.flagged[:bad]) == set(range(bad))


def test_a_tight_cluster_cannot_hide_within_every_columns_range():
    random = np.random.default_rng(0)
    table = Design(1000, 10, ((10, 0.9),)).draw(random)
    table[:100] = 0.05 * table[:100] + np.tile([1, -1], 5)
    assert not robust_rows(table).kept[:100].any()


def test_a_rare_answer_is_not_a_gross_outlier():
    table = np.column_stack([clean(), np.arange(300) < 15])
    assert robust_rows(table).kept[:15].all()
