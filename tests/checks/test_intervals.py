import numpy as np
import pytest
from numpy.testing import assert_allclose
from simulations import EQUAL, TWO, Design, analyse
from sklearn.datasets import load_wine

from eigenlens.checks.bootstrap import bootstrap
from eigenlens.checks.fitted import Fitted
from eigenlens.checks.separation import close_pairs
from eigenlens.methods.pca.fit import fit_pca


def refits(table, fit, scale):
    random = np.random.default_rng(0)
    for _ in range(400):
        other = fit_pca(table[random.integers(len(table), size=len(table))], scale=scale)
        signs = np.sign((other.axes[:2] * fit.axes[:2]).sum(axis=1, keepdims=True))
        yield other.variances[:2] / other.total, other.axes[:2] * signs


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("width", [12, 40])  # within the resampled span, and beyond it
def test_intervals_are_as_wide_as_refitting_makes_them(width, scale):
    design = Design(300, width, ((width // 2, 0.7), (width // 3, 0.5)))
    table, fit = analyse(design.draw(np.random.default_rng(1)), scale)
    shares, axes = map(np.array, zip(*refits(table, fit, scale), strict=True))
    ours = bootstrap(Fitted(table, fit, rescale=scale), 2, repeats=2000)
    assert_allclose(ours.share_high - ours.share_low, 3.92 * shares.std(axis=0), rtol=0.15)
    assert_allclose(ours.loading_high - ours.loading_low, 3.92 * axes.std(axis=0), rtol=0.2)


@pytest.mark.parametrize(
    "design", [Design(6, 5), Design(60, 12, TWO, missing=0.3), Design(10, 200)]
)
def test_intervals_hold_the_estimate_and_stay_possible(design):
    table, fit, _ = design.analyse(np.random.default_rng(0))
    ours, shares = bootstrap(Fitted(table, fit), 4), fit.variances[:4] / fit.total
    assert (np.diff([0 * shares, ours.share_low, shares, ours.share_high], axis=0) > -1e-12).all()
    assert (np.diff([ours.loading_low, fit.axes[:4], ours.loading_high], axis=0) >= 0).all()
    assert max(ours.share_high.max(), ours.loading_high.max(), -ours.loading_low.min()) <= 1


def test_filled_cells_do_not_narrow_an_interval():
    random = np.random.default_rng(0)
    table = Design(400, 12, TWO).draw(random)
    whole = bootstrap(Fitted(*analyse(table)), 1)
    table[:300, 0] = np.nan
    gappy = bootstrap(Fitted(*analyse(table)), 1)
    widths = [(each.loading_high - each.loading_low)[0, 0] for each in (whole, gappy)]
    assert widths[1] > 1.5 * widths[0]


def test_a_sample_gives_the_whole_tables_intervals():
    table, fit, _ = Design(8000, 12, TWO).analyse(np.random.default_rng(0))
    whole, sampled = bootstrap(Fitted(table, fit), 2), bootstrap(Fitted(table, fit), 2, rows=1000)
    assert (whole.rows, sampled.rows) == (8000, 1000)
    assert_allclose(sampled.share_low, whole.share_low, atol=0.001)
    assert_allclose(sampled.loading_high, whole.loading_high, atol=0.005)


def test_close_components_are_named():
    assert close_pairs(Fitted(*analyse(load_wine().data)), 3) == ()
    table, fit, _ = Design(500, 12, EQUAL).analyse(np.random.default_rng(0))
    assert close_pairs(Fitted(table, fit), 2) == close_pairs(Fitted(table, fit), 1) == ((0, 1),)


def test_a_few_far_rows_do_not_make_very_different_components_a_pair():
    random = np.random.default_rng(0)
    table = np.exp(2.5 * random.normal(size=(400, 1)) + 0.2 * random.normal(size=(400, 8)))
    standardised, fit = analyse(table)
    assert fit.variances[0] > 20 * fit.variances[1]
    assert (0, 1) not in close_pairs(Fitted(standardised, fit), 2)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_bundles_of_a_sorted_table_give_the_intervals_that_its_rows_give(missing, monkeypatch):
    rows = Design(4500, 12, TWO, missing=missing).draw(np.random.default_rng(0))
    table, fit = analyse(rows[np.argsort(np.nansum(rows, axis=1))])
    bundled = bootstrap(Fitted(table, fit), 2, repeats=1000)
    monkeypatch.setattr("eigenlens.checks.bootstrap._BUNDLED_FROM", 5000)
    plain = bootstrap(Fitted(table, fit), 2, repeats=1000)
    for low, high in ("share_low", "share_high"), ("loading_low", "loading_high"):
        widths = (getattr(each, high) - getattr(each, low) for each in (bundled, plain))
        assert_allclose(*widths, rtol=0.15)
