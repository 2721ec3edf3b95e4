import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import spearmanr
from simulations import TWO, Design, analyse
from sklearn.datasets import load_wine, make_blobs, make_circles
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from eigenlens.checks.arch import find_arch
from eigenlens.checks.fitted import Fitted
from eigenlens.checks.shape import curvature, dimension
from eigenlens.checks.target import target_check
from eigenlens.errors import InputError


def plane(draw):
    random = np.random.default_rng(0)
    return getattr(random, draw)(size=(400, 3)) @ np.linalg.qr(random.normal(size=(15, 3)))[0].T


def test_fifteen_columns_near_a_plane():
    table = plane("normal") + 0.02 * np.random.default_rng(1).normal(size=(400, 15))
    found = dimension(analyse(table, scale=False)[1])
    assert found.plane == 3
    assert found.effective == pytest.approx(3, abs=0.1)
    assert found.share > 0.99


@pytest.mark.parametrize("draw", ["normal", "uniform", "exponential"])
def test_an_exact_plane_is_flat(draw):
    assert not curvature(analyse(plane(draw))[0]).curved


@pytest.mark.parametrize("width", [2, 10])
def test_clusters_are_not_curvature(width):
    assert not curvature(analyse(make_blobs(400, width, random_state=0)[0])[0]).curved


def test_rings_are_curved_once_there_are_rows_enough():
    rings = make_circles(300, noise=0.05, factor=0.4, random_state=0)[0]
    found = curvature(rings)
    assert found.curved
    assert found.local_dimension < 1.5 < found.flat_dimension
    assert curvature(rings[:50]) is None


def left_out_r2(scores, responses):
    predicted = cross_val_predict(LinearRegression(), scores, responses, cv=LeaveOneOut())
    spread = ((responses - responses.mean(axis=0)) ** 2).sum()
    return max(1 - ((responses - predicted) ** 2).sum() / spread, 0)


@pytest.mark.parametrize("categorical", [False, True])
def test_shares_of_the_target_are_those_of_refitting_without_each_row(categorical):
    wine = load_wine()
    table, fit = analyse(wine.data[::3])
    target, scores = wine.target[::3], table @ fit.axes.T
    responses = np.eye(3)[target] if categorical else target
    ours = target_check(Fitted(table, fit), 2, target.astype(float), categorical=categorical)
    assert_allclose(ours.explained[:3], [left_out_r2(scores[:, [a]], responses) for a in range(3)])
    assert ours.kept == pytest.approx(left_out_r2(scores[:, :2], responses))
    assert not ours.discarded_matter


@pytest.mark.parametrize("missing", [0, 0.05])
@pytest.mark.parametrize("categorical", [False, True])
def test_a_target_in_the_gap_between_two_near_copies(categorical, missing):
    random = np.random.default_rng(0)
    table = Design(400, 6, ((2, 0.99), (4, 0.6))).draw(random)
    target = table[:, 0] - table[:, 1]
    target = (target > 0).astype(float) if categorical else target
    target[:20] = table[random.random(table.shape) < missing] = np.nan
    ours = target_check(Fitted(*analyse(table)), 2, target, categorical=categorical)
    assert (ours.discarded_matter, ours.carriers[0]) == (True, 5)
    assert ours.kept < 0.05 < 0.55 < ours.overall
    assert ours.rows <= 380


def test_noise_is_not_predicted_however_wide_the_table():
    random = np.random.default_rng(0)
    table, fit, _ = Design(40, 500).analyse(random)
    ours = target_check(Fitted(table, fit), 2, random.normal(size=40))
    assert not ours.discarded_matter
    assert ours.overall < 0.1


@pytest.mark.parametrize(
    ("target", "message"),
    [(np.ones(50), "same value in every row"), (np.full(50, np.nan), "a value in 0 rows")],
)
def test_a_target_that_cannot_be_tested(target, message):
    table, fit, _ = Design(50, 12, TWO).analyse(np.random.default_rng(0))
    with pytest.raises(InputError, match=message):
        target_check(Fitted(table, fit), 2, target)


@pytest.mark.parametrize("width", [0.15, 0.3])
@pytest.mark.parametrize("count", [60, 2000])
def test_an_arch_gives_back_its_gradient(count, width):
    random = np.random.default_rng(0)
    slope = random.random(count)
    peaks = 40 * np.exp(-(((slope[:, None] - np.linspace(0, 1, 25)) / width) ** 2) / 2)
    table, fit = analyse(random.poisson(peaks).astype(float))
    scores = table @ fit.axes[:3].T
    arch = find_arch(scores)
    assert abs(spearmanr(arch.positions, slope)[0]) > 0.99
    assert spearmanr(arch.positions, scores[:, 0])[0] > 0.8
    assert fit.variances[0] < arch.variance < fit.variances[:3].sum()


def test_clouds_clusters_and_rings_are_no_arch():
    wine, fit = analyse(load_wine().data)
    corners = make_blobs(300, centers=[[-8, 0], [0, 5], [8, 0]], random_state=0)[0]
    ring = make_circles(300, noise=0.02, factor=0.95, random_state=0)[0] * [1.2, 1]
    sizes = np.repeat(range(3), [140, 70, 120])  # two that touch, and a third far off
    noise = np.random.default_rng(0).normal(size=(330, 2)) * [0.4, 0.5]
    penguins = np.array([[-1.2, -1.1], [-1.9, 1.9], [2.4, 0.2]])[sizes] + noise
    for scores in (penguins, wine @ fit.axes[:3].T, corners, ring, plane("normal")[:, :3]):
        assert find_arch(scores) is None


@pytest.mark.parametrize("count", [3, 4, 5, 8])
def test_blobs_are_no_arch_wherever_they_lie(count):
    for seed in range(10):
        table, fit = analyse(make_blobs(200, 6, centers=count, random_state=seed)[0])
        assert find_arch(table @ fit.axes[:3].T) is None
