import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors

from eigenlens.checks import map_quality
from eigenlens.checks.map_quality import Neighbourhoods
from eigenlens.errors import InputError
from eigenlens.methods.neighbours.copies import distinct_rows, find_copies


def nearest(points, metric="euclidean"):
    return NearestNeighbors(n_neighbors=10, metric=metric).fit(points).kneighbors()[1]


def judge(data, coordinates, metric="euclidean"):
    copies = find_copies(data)
    found = nearest(distinct_rows(data, copies.distinct, metric), metric)
    return Neighbourhoods.of(data, copies, found, metric, seed=0).judge(coordinates)


def test_rows_are_held_in_the_layout_that_is_gathered_without_a_copy():
    """In any other, each block copies the table, and the time grows with the square of the rows."""
    data = np.asfortranarray(np.random.default_rng(0).normal(size=(50, 4)))
    found = Neighbourhoods.of(data, find_copies(data), None, "euclidean", seed=0)
    assert found.points.flags.c_contiguous
    assert_allclose(found.radii, np.square(data - data[nearest(data)[:, -1]]).sum(axis=1))


def shared(first, second):
    return (first[:, :, None] == second[:, None]).sum(axis=(1, 2)) / 10


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "precomputed"])
def test_a_small_table_is_judged_exactly(metric):
    rows = np.random.default_rng(0).normal(size=(150, 5)) + 1
    distances = pdist(
        rows, {"manhattan": "cityblock", "precomputed": "chebyshev"}.get(metric, metric)
    )
    data, places = squareform(distances) if metric == "precomputed" else rows, rows[:, :2]
    quality = judge(data, places, metric)
    assert_allclose(quality.kept_by_row, shared(nearest(data, metric), nearest(places)))
    expected = trustworthiness(data, places, n_neighbors=10, metric=metric)
    assert_allclose(quality.trustworthiness, expected)
    assert_allclose(quality.distance_correlation, spearmanr(distances, pdist(places))[0], atol=1e-6)


def test_a_large_table_has_exact_rows_and_close_samples():
    data = np.random.default_rng(0).normal(size=(2500, 4))
    places = data[:, :3]
    quality = judge(data, places)
    assert_allclose(quality.kept_by_row, shared(nearest(data), nearest(places)))
    assert_allclose(
        quality.trustworthiness, trustworthiness(data, places, n_neighbors=10), atol=0.005
    )
    expected = spearmanr(pdist(data[::2]), pdist(places[::2]))[0]
    assert_allclose(quality.distance_correlation, expected, atol=0.02)


def test_a_turned_grid_is_perfect_despite_its_ties():
    grid = np.indices((12, 12)).reshape(2, -1).T * 0.1
    quality = judge(grid, 7 * grid @ [[0.6, 0.8], [-0.8, 0.6]])
    assert (quality.neighbours_kept, quality.trustworthiness) == (1, 1)
    assert_allclose(quality.distance_correlation, 1, atol=1e-4)


def test_copies_do_not_flatter_a_random_map():
    random = np.random.default_rng(0)
    data, places = random.normal(size=(200, 4)), random.normal(size=(200, 2))
    once, often = judge(data, places), judge(data.repeat(12, axis=0), places.repeat(12, axis=0))
    assert once.neighbours_kept == often.neighbours_kept == pytest.approx(10 / 199, abs=0.02)
    assert often.trustworthiness == pytest.approx(0.5, abs=0.04)
    assert_allclose(often.kept_by_row, once.kept_by_row.repeat(12))


def test_a_collapsed_map_does_not_count_a_row_as_its_own_neighbour():
    quality = judge(np.random.default_rng(0).normal(size=(700, 4)), np.zeros((700, 2)))
    assert quality.neighbours_kept < 0.03
    assert np.isnan(quality.distance_correlation)


@pytest.mark.parametrize("places", [np.zeros((19, 2)), np.zeros(20), np.full((20, 2), np.nan)])
def test_a_map_must_place_every_row(places):
    with pytest.raises(InputError, match="each of 20 rows"):
        judge(np.random.default_rng(0).normal(size=(20, 3)), places)


def test_a_sample_gives_its_rows_the_figures_that_the_whole_does(monkeypatch):
    monkeypatch.setattr(map_quality, "BASELINE_ROWS", 300)
    data = np.random.default_rng(0).normal(size=(1500, 3))
    truth = Neighbourhoods.of(data, find_copies(data), nearest(data), "euclidean", seed=0)
    whole, sampled = (truth.judge(data[:, :2], every_row) for every_row in (True, False))
    known = ~np.isnan(sampled.kept_by_row)
    assert known.sum() == 300
    assert_allclose(sampled.neighbours_kept, whole.kept_by_row[known].mean())
    assert sampled.trustworthiness == whole.trustworthiness
