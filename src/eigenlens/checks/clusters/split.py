"""Every row's cluster, and how well each cluster holds."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices, Mask, sample_rows
from eigenlens.checks.clusters.choice import ClusterEvidence, Grouping
from eigenlens.checks.clusters.overlap import best_jaccard
from eigenlens.checks.clusters.points import Points, leading_components
from eigenlens.checks.clusters.stability import stability
from eigenlens.checks.clusters.valleys import APART, find_valleys
from eigenlens.methods.kmeans import (
    Partition,
    fit_kmeans,
    group_means,
    squared_distances,
)
from eigenlens.parallel import serial_blas

RESAMPLED_ROWS = 1_000
_SAME_CLUSTER = 0.9  # Jaccard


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
    points, grouping = evidence.points, evidence.grouping if k is None else None
    k = k or (grouping.count if grouping else evidence.gap.best_split)
    with serial_blas:
        fit = fit_kmeans(data, k, seed=seed)
        partition, labels = Partition(fit.centres, np.arange(len(fit.centres))), fit.labels
        missed = _missed_by(fit.labels, data, points, grouping) if grouping else None
        if missed:
            partition, labels = missed, missed.assign(data)
        partition, labels = _largest_first(partition, labels)
        rows = sample_rows(len(data), RESAMPLED_ROWS, seed)
        if missed and grouping:
            space = (
                points.values if grouping.column is None else points.columns[:, [grouping.column]]
            )
            resampled = space, labels[points.rows]
        else:
            resampled = leading_components(data[rows], seed), labels[rows]
        valleys = find_valleys(points.values, labels[points.rows], partition.count)
        return Split(
            partition=partition,
            labels=labels,
            plain=missed is None,
            apart=valleys.everywhere(APART),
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


def _missed_by(
    labels: Indices, data: Array, points: Points, grouping: Grouping
) -> Partition | None:
    """The clusters that the test found, if plain k-means gave others.

    Far rows, and clusters that are long or unequal, can lead it elsewhere.
    """
    judged = data[points.rows]
    centres = group_means(judged, grouping.pieces, len(grouping.owners))
    if grouping.column is not None:  # centres that differ in one column ignore the others
        centres[:, np.arange(judged.shape[1]) != grouping.column] = 0
    found = Partition(centres, grouping.owners)
    same = best_jaccard(found.assign(judged), labels[points.rows]).min() >= _SAME_CLUSTER
    return None if same else found


def _largest_first(partition: Partition, labels: Indices) -> tuple[Partition, Indices]:
    """Number the clusters by size, then by their first row. One that no row joined is dropped."""
    used, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
    numbers = np.full(partition.count, -1)
    numbers[used[np.lexsort((firsts, -sizes))]] = np.arange(len(used))
    owners = numbers[partition.owners]
    return Partition(partition.centres[owners >= 0], owners[owners >= 0]), numbers[labels]
