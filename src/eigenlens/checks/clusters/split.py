"""Every row's cluster, and how well each cluster holds."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices, Mask, sample_rows
from eigenlens.checks.clusters.choice import ClusterEvidence, Grouping
from eigenlens.checks.clusters.overlap import best_jaccard
from eigenlens.checks.clusters.points import leading_components
from eigenlens.checks.clusters.stability import stability
from eigenlens.checks.clusters.valleys import find_valleys
from eigenlens.methods.kmeans import (
    Partition,
    fit_kmeans,
    group_means,
    squared_distances,
)
from eigenlens.parallel import serial_blas

RESAMPLED_ROWS = 1_000
_SAME_CLUSTER = 0.9  # Jaccard
_TINY_SEGMENT = 0.02  # of the rows


@dataclass(frozen=True)
class Split:
    """Clusters or segments, counted from 0, largest first."""

    partition: Partition
    labels: Indices  # (n,)
    plain: bool  # the k-means optimum for this many clusters
    apart: Mask  # (k,) a valley parts it from every other
    depth: Array  # (k, k) the density between two, as a share of that at the emptier centre
    stability: Array  # (k,) mean Jaccard with its best match in a resample; NaN if never drawn
    silhouette: float

    @property
    def sizes(self) -> Indices:
        return np.bincount(self.labels)

    @property
    def count(self) -> int:
        return self.partition.count


def split_rows(data: Array, evidence: ClusterEvidence, k: int | None, seed: int = 0) -> Split:
    """Into k; or, given None, into the clusters that were found, or else the best segments."""
    points = evidence.points
    with serial_blas:
        partition, labels, grouping = _assign(data, evidence, k, seed)
        partition, labels = _largest_first(partition, labels)
        rows = sample_rows(len(data), RESAMPLED_ROWS, seed)
        columns = grouping.columns if grouping else ()
        space = points.columns[:, columns] if columns else points.values
        judged = space, labels[points.rows]
        resampled = judged if grouping else (leading_components(data[rows], seed), labels[rows])
        valleys = find_valleys(*judged, partition.count)
        return Split(
            partition=partition,
            labels=labels,
            plain=grouping is None,
            apart=valleys.apart,
            depth=valleys.depth,
            stability=stability(*resampled, partition.owners, seed),
            silhouette=silhouette(np.asarray(data[rows], dtype=float), labels[rows]),
        )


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


def _assign(
    data: Array, evidence: ClusterEvidence, k: int | None, seed: int
) -> tuple[Partition, Indices, Grouping | None]:
    """Plain k-means; or, with its grouping, the test's own pieces where k-means misses them.

    Far rows, and clusters that are long or unequal, can lead k-means elsewhere.
    """
    points, grouping = evidence.points, None if k else evidence.grouping
    count = k or (grouping.count if grouping else evidence.gap.best_split)
    fit = fit_kmeans(data, count, seed=seed)
    is_tiny = np.bincount(fit.labels).min() < _TINY_SEGMENT * len(data)
    if not k and not grouping and points.isolated and is_tiny:
        pieces = fit_kmeans(points.values, count, seed=seed).labels
        grouping = Grouping(pieces, np.arange(pieces.max() + 1))
    if grouping:
        judged = data[points.rows]
        centres = group_means(judged, grouping.pieces, len(grouping.owners))
        if grouping.columns:  # centres that are equal in a column ignore it
            centres[:, np.delete(np.arange(judged.shape[1]), grouping.columns)] = 0
        found = Partition(centres, grouping.owners)
        if best_jaccard(found.assign(judged), fit.labels[points.rows]).min() < _SAME_CLUSTER:
            return found, found.assign(data), grouping
    return Partition(fit.centres, np.arange(len(fit.centres))), fit.labels, None


def _largest_first(partition: Partition, labels: Indices) -> tuple[Partition, Indices]:
    """Number the clusters by size, then by their first row. One that no row joined is dropped."""
    used, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
    numbers = np.full(partition.count, -1)
    numbers[used[np.lexsort((firsts, -sizes))]] = np.arange(len(used))
    owners = numbers[partition.owners]
    return Partition(partition.centres[owners >= 0], owners[owners >= 0]), numbers[labels]
