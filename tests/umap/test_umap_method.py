"""UMAP's parts against their definitions, and its maps against what they should keep."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq, curve_fit
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness
from sklearn.neighbors import KNeighborsClassifier

from eigenlens import InputError
from eigenlens.methods.compiled.kernel import kernel
from eigenlens.methods.compiled.lanes import load, store
from eigenlens.methods.neighbours import graph as graph_module
from eigenlens.methods.neighbours.graph import NeighbourGraph
from eigenlens.methods.tsne.place import place
from eigenlens.methods.umap.fit import fit_umap
from eigenlens.methods.umap.forces import power
from eigenlens.methods.umap.memberships import fuzzy_union, kernel_shape, with_copies
from eigenlens.parallel import using_threads

DIGITS, LABELS = load_digits(return_X_y=True)


def drawn(rows, *settings, **named):
    return fit_umap(NeighbourGraph(rows), *settings, **named).coordinates


def defined_union(rows, k):
    """Algorithms 2 and 3 of the paper."""
    distances = cdist(rows, rows)
    given = np.zeros_like(distances)
    for row, others in enumerate(np.argsort(distances)[:, 1:k]):
        excess = distances[row, others] - distances[row, others[0]]
        width = brentq(lambda s, e=excess: np.exp(-e / s).sum() - np.log2(k), 1e-9, 1e9)
        given[row, others] = np.exp(-excess / width)
    return given + given.T - given * given.T


@pytest.mark.parametrize("k", [5, 15, 60])
def test_memberships_are_those_of_the_paper(k):
    rows = np.random.default_rng(k).standard_normal((200, 6))
    found = fuzzy_union(NeighbourGraph(rows).nearest(k - 1)).toarray()
    assert_allclose(found, defined_union(rows, k), atol=3e-3)


def test_copies_are_neighbours_as_they_would_be_in_the_whole_table():
    random = np.random.default_rng(0)
    points, sizes = random.standard_normal((60, 3)), random.integers(1, 5, 60)
    found = with_copies(NeighbourGraph(points).nearest(8), sizes)
    distances = cdist(*[points.repeat(sizes, axis=0)] * 2)
    np.fill_diagonal(distances, np.inf)
    assert_allclose(found.distances, np.sort(distances)[:, :8], rtol=1e-5)
    assert_allclose(np.take_along_axis(distances, found.indices, 1), found.distances, rtol=1e-5)
    assert np.diff(np.sort(found.indices)).all()


def test_a_far_group_does_not_shrink_the_rest_of_the_map():
    rows = np.random.default_rng(0).standard_normal((1200, 4))
    rows[:20] += 1000  # enough to be one another's neighbours, so that nothing pulls them in
    places = drawn(rows)
    assert np.ptp(places, axis=0).max() < 4 * np.ptp(places[20:], axis=0).max()


@pytest.mark.parametrize("min_dist", [0, 0.001, 0.1, 0.5, 1])
def test_the_kernel_is_the_least_squares_fit(min_dist):
    x = np.linspace(0, 3, 300)
    wanted = np.where(x < min_dist, 1, np.exp(min_dist - x))
    fitted, _ = curve_fit(lambda x, a, b: 1 / (1 + a * x ** (2 * b)), x, wanted)
    assert_allclose(kernel_shape(min_dist), fitted, rtol=1e-4)


def test_the_quick_power_is_close():
    @kernel
    def powers(values, exponent):
        for at in range(0, len(values), 16):
            store(values, at, power(load(values, at, (0,)), exponent))

    for exponent in (0.79, 0.9, 1.93):
        bases = np.geomspace(1e-3, 1e6, 1600, dtype=np.float32)
        found = bases.copy()
        powers(found, exponent)
        assert_allclose(found, bases**exponent, rtol=0.015)


@pytest.mark.parametrize("min_dist", [0.1, 0.8])
def test_the_map_is_where_the_exact_forces_balance(min_dist):
    """The pull and the push that negative sampling has on average do equal work on the map."""
    rows = np.random.default_rng(0).standard_normal((300, 5))
    places, weights = drawn(rows, min_dist=min_dist), defined_union(rows, 15)
    a, b = kernel_shape(min_dist)
    offsets = places[:, None] - places
    squares = np.square(offsets).sum(axis=2)[..., None] + 1e-3
    odds = a * squares**b
    pull = 2 * (weights[..., None] * 2 * b * odds / (1 + odds) / squares * offsets).sum(axis=1)
    push = np.clip(2 * b / (1 + odds) / squares * offsets, -4, 4).mean(axis=1)
    push *= 5 * weights.sum(axis=1, keepdims=True)
    assert np.vdot(places, pull) == pytest.approx(np.vdot(places, push), rel=0.03)


@pytest.mark.parametrize("start", ["pca", "spectral", "random"])
def test_digits_keep_their_neighbours(start):
    assert trustworthiness(DIGITS[::2], drawn(DIGITS[::2], start=start)) > 0.98


@pytest.mark.parametrize("dimensions", [1, 5])
def test_other_dimensions_keep_the_classes_apart(dimensions):
    places = drawn(DIGITS, n_components=dimensions)
    assert places.shape == (len(DIGITS), dimensions)
    assert KNeighborsClassifier().fit(places, LABELS).score(places, LABELS) > 0.9


def test_a_spectral_start_unrolls_a_spiral():
    turn = np.linspace(3, 20, 400)
    spiral = turn[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])
    places = drawn(spiral, 8, start="spectral", epochs=0)
    assert abs(spearmanr(places[:, 0], turn)[0]) > 0.99


def test_the_map_is_the_same_on_any_number_of_threads():
    rows = np.random.default_rng(0).standard_normal((3500, 5))
    maps = []
    for threads in (1, 3):
        with using_threads(threads):
            maps.append(drawn(rows, epochs=61))
    assert_array_equal(*maps)


def test_a_graph_that_was_searched_is_not_searched_again(monkeypatch):
    graph = NeighbourGraph(DIGITS[:300])
    graph.nearest(90)
    monkeypatch.delattr(graph_module, "nearest_neighbours")
    assert trustworthiness(DIGITS[:300], fit_umap(graph).coordinates) > 0.97


def test_spread_scales_the_map_and_min_dist_loosens_it():
    rows = DIGITS[:300]
    assert_allclose(drawn(rows, min_dist=0.4, spread=4), 4 * drawn(rows))
    gaps = [np.sort(pdist(drawn(rows, min_dist=each)))[300] for each in (0, 0.8)]
    assert gaps[1] > 3 * gaps[0]


@pytest.mark.parametrize("start", ["pca", "spectral"])
@pytest.mark.parametrize("count", [2, 3, 17])
def test_a_few_rows_with_copies_and_a_wild_one_are_mapped(count, start):
    rows = np.random.default_rng(0).integers(0, 1000, (count, 3)).astype(float)
    rows[0] = 1e200
    places = drawn(np.vstack([rows, rows]), start=start)
    assert_array_equal(places[:count], places[count:])
    assert pdist(places[:count]).min() > 0


@pytest.mark.parametrize("n_neighbors", [2, 15])
def test_new_rows_land_among_their_class(n_neighbors):
    fitted = fit_umap(NeighbourGraph(DIGITS[:1500]), n_neighbors)
    places = place(DIGITS[1500:], DIGITS[:1500], fitted)
    nearest = KNeighborsClassifier(1).fit(fitted.coordinates, LABELS[:1500])
    assert nearest.score(places, LABELS[1500:]) > 0.9


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"n_neighbors": 1}, "n_neighbors"),
        ({"n_neighbors": 2.5}, "n_neighbors"),
        ({"n_components": 51}, "1 to 50 dimensions"),
        ({"min_dist": 2}, "between 0 and spread"),
        ({"spread": np.nan}, "between 1e-6"),
        ({"start": "tsne"}, "'spectral'"),
    ],
)
def test_a_bad_setting_is_named(setting, message):
    with pytest.raises(InputError, match=message):
        drawn(DIGITS[:50], **setting)
