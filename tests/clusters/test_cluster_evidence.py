"""Quick versions of benchmarks/cluster_calibration.py, and the measures behind the rule."""

import numpy as np
import polars as pl
import pytest
from cluster_tables import CLOUDS, LONG, PLANTED, count_clusters, moons
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score, silhouette_score

import eigenlens as el
from eigenlens.checks.clusters import borders
from eigenlens.checks.clusters.gap import gap_statistic
from eigenlens.checks.clusters.overlap import adjusted_rand, best_jaccard, cross_counts
from eigenlens.checks.clusters.points import Points
from eigenlens.checks.clusters.stability import kmeans_stability, silhouette
from eigenlens.methods import communities
from eigenlens.methods.kmeans import fit_kmeans
from eigenlens.methods.neighbours import nearest_neighbours
from eigenlens.methods.neighbours.graph import NeighbourGraph


@pytest.mark.parametrize("family", CLOUDS)
def test_one_cloud_is_one_cluster(family):
    tables = [CLOUDS[family](np.random.default_rng(seed))[:1000] for seed in range(4)]
    assert [count_clusters(table) for table in tables] == [1] * 4


@pytest.mark.parametrize("family", PLANTED)
def test_planted_clusters_are_counted(family):
    planted = [PLANTED[family](np.random.default_rng(seed)) for seed in range(2)]
    assert [count_clusters(table) for table, _ in planted] == [count for _, count in planted]


def test_wine_has_three_without_a_twentieth_of_its_rows():
    random, wine = np.random.default_rng(0), load_wine().data
    assert [count_clusters(random.permutation(wine)[:169]) for _ in range(10)] == [3] * 10


def test_communities_are_the_same_compiled_or_not(monkeypatch):
    neighbours = nearest_neighbours(np.random.default_rng(0).random((300, 3)), 15).indices
    plain = communities.find_communities(neighbours, 2)
    monkeypatch.setattr(communities, "FEW_ROWS", 0)
    assert_array_equal(communities.find_communities(neighbours, 2), plain)
    assert 5 < plain.max() < 30


def test_a_ring_of_cliques_falls_into_its_cliques():
    nodes = np.arange(60)[:, None]
    neighbours = nodes // 6 * 6 + (nodes + np.arange(1, 6)) % 6
    neighbours[::6, 0] = (nodes[::6, 0] + 6) % 60
    assert adjusted_rand_score(communities.find_communities(neighbours, 1), nodes[:, 0] // 6) == 1


def test_links_are_counted_as_a_matrix_would():
    random = np.random.default_rng(0)
    neighbours, labels = random.integers(40, size=(40, 5)), random.integers(4, size=40)
    expected, found = np.zeros((2, 4, 4), int)
    np.add.at(expected, (labels[:, None], labels[neighbours]), 1)
    sources, targets, counts = communities.links_between(neighbours, labels)
    found[sources, targets] = counts
    assert_array_equal(found, (expected + expected.T) * (1 - np.eye(4, dtype=int)))


@pytest.mark.parametrize(("apart", "kind"), [(2, "none"), (4, "thinning"), (8, "gap")])
def test_the_depth_between_two_bell_curves_is_the_known_one(apart, kind):
    bell = norm.ppf((np.arange(900) + 0.5) / 900)
    along = np.sort(np.r_[bell, bell + apart])
    table = np.column_stack([along, np.random.default_rng(0).normal(size=(1800, 2))])
    points = Points.of(NeighbourGraph(table))
    border = borders.weigh_border(points, np.arange(900), np.arange(900, 1800))
    start, end = np.median(along.reshape(2, -1), axis=1)

    def within(centre):
        return (np.abs(along - centre) < 0.15 * (end - start)).sum()

    assert border.kind == kind
    assert_allclose(border.dip.depth, within(apart / 2) / within(start), atol=0.1)


def test_a_row_is_placed_by_the_direction_that_was_fitted_without_it():
    rows, sides = np.random.default_rng(0).normal(size=(30, 8)), np.arange(30) < 12
    rows -= rows.mean(axis=0)
    discriminant, contrast = borders._Discriminant(rows, sides, np.zeros(8)), sides - sides.mean()
    direction, along = discriminant.fit(sides)
    ridge = np.diag((rows.T @ (contrast - rows @ direction)) / direction)
    for row in range(30):
        rest, theirs = np.delete(rows, row, axis=0), np.delete(contrast, row)
        assert_allclose(
            along[row], rows[row] @ np.linalg.solve(rest.T @ rest + ridge, theirs @ rest)
        )


def test_the_gap_of_a_uniform_column_is_the_known_one():
    # Two means leave 1/4 of a uniform variance, and 1 - 2/π of a Gaussian one.
    gap = gap_statistic(np.linspace(0, 1, 600)[:, None], most=2, seed=0)
    assert_allclose(gap.gap, [0, np.log(4 * (1 - 2 / np.pi))], atol=0.04)


def test_a_cut_through_a_round_blob_is_unstable_beside_a_real_cluster():
    points = np.random.default_rng(0).normal(size=(300, 5))
    points[:40] += 20
    labels = fit_kmeans(points, 3).labels
    steadiness = kmeans_stability(points, labels, 3, seed=0)
    assert steadiness[labels[0]] == 1
    assert np.delete(steadiness, labels[0]).max() < 0.75


@pytest.mark.parametrize("seed", range(4))
def test_silhouette_and_rand_index_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    points, (first, second) = random.normal(size=(50, 3)), random.integers(4, size=(2, 50))
    first[0] = 4  # a cluster of one
    assert_allclose(silhouette(points, first), silhouette_score(points, first))
    assert_allclose(adjusted_rand(cross_counts(first, second)), adjusted_rand_score(first, second))


def test_jaccard_takes_the_best_match():
    assert_allclose(best_jaccard(np.array([0, 0, 0, 1]), np.array([1, 1, 0, 0])), [2 / 3, 1 / 2])


@pytest.mark.parametrize("family", list(LONG)[:4])
def test_many_rows_in_few_columns_seldom_hide_clusters_or_make_them(family):
    planted = [LONG[family](np.random.default_rng(seed)) for seed in range(4)]
    assert sum(count_clusters(table) == count for table, count in planted) >= 3


@pytest.mark.parametrize("rows", [2000, 8000])
def test_no_plane_cuts_the_horns_off_two_moons(rows):
    table, _ = moons(np.random.default_rng(0), rows, 0.08)
    labels = el.cluster(table, scale=False).labels
    assert adjusted_rand_score(np.arange(rows) % 2, np.ravel(labels)) > 0.97


def test_a_rough_cut_keeps_each_point_with_its_nearest():
    points = np.random.default_rng(0).normal(size=(3000, 4))
    neighbours = nearest_neighbours(points, 8).indices
    labels = communities.find_communities(neighbours, 2, rough=True)
    assert_array_equal(labels[neighbours[:, 0]], labels)
    assert 10 < labels.max() < 60


def test_a_frames_points_lie_row_by_row_so_that_no_border_copies_them_all():
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(50, 4)))
    assert el.cluster(frame, scale=False).dataset.space().points.flags.c_contiguous


def test_clusters_get_the_same_neighbours_whether_or_not_a_map_came_first():
    rows = np.random.default_rng(0).normal(size=(6000, 8))
    after_map = NeighbourGraph(rows)
    after_map.nearest(90, core=30)
    assert_array_equal(after_map.nearest(15).indices, NeighbourGraph(rows).nearest(15).indices)
