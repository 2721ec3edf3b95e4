"""Quick versions of benchmarks/cluster_calibration.py, and the measures behind the rule."""

import numpy as np
import pytest
from cluster_tables import CLOUDS, PLANTED, standardised
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score, silhouette_score

from eigenlens.checks.clusters.choice import weigh_clusters
from eigenlens.checks.clusters.gap import gap_statistic
from eigenlens.checks.clusters.overlap import adjusted_rand, best_jaccard, cross_counts
from eigenlens.checks.clusters.split import silhouette
from eigenlens.checks.clusters.stability import stability
from eigenlens.checks.clusters.valleys import find_valleys
from eigenlens.methods.kmeans import fit_kmeans


@pytest.mark.parametrize("family", CLOUDS)
def test_one_cloud_is_one_cluster(family):
    tables = [CLOUDS[family](np.random.default_rng(seed))[:1000] for seed in range(4)]
    assert [weigh_clusters(standardised(table)).n_clusters for table in tables] == [1] * 4


@pytest.mark.parametrize("family", PLANTED)
def test_planted_clusters_are_counted(family):
    planted = [PLANTED[family](np.random.default_rng(seed)) for seed in range(2)]
    found = [weigh_clusters(standardised(table)).n_clusters for table, _ in planted]
    assert found == [count for _, count in planted]


@pytest.mark.parametrize("seed", range(6))
def test_wine_has_three_whatever_the_seed_and_row_order(seed):
    wine = np.random.default_rng(seed).permutation(standardised(load_wine().data))
    assert weigh_clusters(wine, seed).n_clusters == 3


def test_the_gap_of_a_uniform_column_is_the_known_one():
    # Two means leave 1/4 of a uniform variance, and 1 - 2/π of a Gaussian one.
    gap = gap_statistic(np.linspace(0, 1, 600)[:, None], most=2, seed=0)
    assert_allclose(gap.gap, [0, np.log(4 * (1 - 2 / np.pi))], atol=0.04)
    assert_allclose(gap.explained, [0, 0.75], atol=1e-3)


def test_valleys_count_what_leaving_each_row_out_would():
    points = np.random.default_rng(0).normal(size=(60, 8))
    labels = fit_kmeans(points, 2).labels
    along = []
    for row, point in enumerate(points):
        rest, sides = np.delete(points, row, axis=0), np.delete(labels, row)
        start, end = (rest[sides == side].mean(axis=0) for side in (0, 1))
        along.append((point - start) @ (end - start) / ((end - start) @ (end - start)))
    first, middle, last = ((np.abs(np.array(along) - at) < 1 / 6).sum() for at in (0, 0.5, 1))
    valleys = find_valleys(points, labels, 2)
    assert (valleys.middle[0, 1], valleys.peak[0, 1]) == (middle, min(first, last))


def test_a_cut_through_a_round_blob_is_unstable_beside_a_real_cluster():
    points = np.random.default_rng(0).normal(size=(300, 5))
    points[:40] += 20
    labels = fit_kmeans(points, 3).labels
    steadiness = stability(points, labels, np.arange(3), seed=0)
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
