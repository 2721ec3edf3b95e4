"""How well a split holds: whether its parts come back when the rows are resampled."""

import numpy as np

from eigenlens.arrays import Array, Indices, random_stream
from eigenlens.checks.clusters.overlap import best_jaccard
from eigenlens.checks.clusters.points import Points
from eigenlens.checks.clusters.splits import Hierarchy
from eigenlens.methods.kmeans import best_centres, group_means, nearest_centre, squared_distances
from eigenlens.methods.neighbours.graph import NeighbourGraph

KMEANS_RESAMPLES, GRAPH_RESAMPLES = 20, 5
_KEPT = 0.8  # of the rows, in a resample
_GRAPH_ROWS, _FEWEST_OF_A_CLUSTER = 4_000, 60


def kmeans_stability(points: Array, labels: Indices, count: int, seed: int) -> Array:
    """Each part's mean Jaccard index with its best match; NaN if none of its rows is here."""
    shape = KMEANS_RESAMPLES, len(points)
    drawn = random_stream(seed, "k-means resamples").integers(len(points), size=shape)
    overlaps = np.zeros(count)
    for centres in best_centres(points[drawn], [count], starts=6, seed=seed)[0]:
        overlaps[: labels.max() + 1] += best_jaccard(labels, nearest_centre(points, centres))
    return np.where(overlaps > 0, overlaps / KMEANS_RESAMPLES, np.nan)


def graph_stability(found: Hierarchy, labels: Indices, seed: int) -> Array:
    """Each part's mean Jaccard index with the best branch of a tree that is grown afresh."""
    count, rows, labels = labels.max() + 1, found.points.values, labels[found.points.rows]
    sizes = np.bincount(labels, minlength=count).clip(1)
    chances = np.minimum(np.maximum(_GRAPH_ROWS / len(labels), _FEWEST_OF_A_CLUSTER / sizes), _KEPT)
    overlaps = np.zeros((GRAPH_RESAMPLES, len(sizes)))
    for at, overlap in enumerate(overlaps):
        drawn = random_stream(seed, "graph resamples", at).random(len(labels)) < chances[labels]
        drawn[0] |= not drawn.any()
        points = Points.of(NeighbourGraph(rows[drawn], seed=seed))
        again = Hierarchy(rows[drawn], points, standard=None)
        both = np.zeros((2 * len(again.tree.centres) - 1, len(sizes)))
        np.add.at(both, (again.piece_of, labels[drawn]), 1)
        for node, pair in enumerate(again.tree.joins, start=len(again.tree.centres)):
            both[node] = both[list(pair)].sum(axis=0)
        either = both.sum(axis=1, keepdims=True) + both[-1] - both
        overlap[:] = (both / np.maximum(either, 1)).max(axis=0)
    return np.asarray(overlaps.sum(axis=0) / np.maximum((overlaps > 0).sum(axis=0), 1))


def silhouette(points: Array, labels: Indices) -> float:
    """The mean of (b - a) / max(a, b): a row's mean distance to its own and the next cluster."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return float("nan")
    rows, points = np.arange(len(points)), points - points.mean(axis=0)
    distances = np.sqrt(squared_distances(points, points))
    np.fill_diagonal(distances, 0)
    means = group_means(distances, labels, len(sizes)).T
    within = means[rows, labels] * (sizes / np.maximum(sizes - 1, 1))[labels]
    means[rows, labels] = np.inf
    between = means.min(axis=1)
    widths = (between - within) / np.maximum(within, between).clip(np.finfo(float).tiny)
    return float(np.where(sizes[labels] > 1, widths, 0).mean())
