"""Every row's cluster, at each level of a tree or by k-means, and the borders between them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenlens.arrays import Array, Indices, sample_rows
from eigenlens.checks.clusters.borders import KINDS, STRICT, Border, Standard, weigh_border
from eigenlens.checks.clusters.points import Points
from eigenlens.checks.clusters.tree import (
    Pair,
    Tree,
    cut_graph,
    grow_tree,
    members_of,
    neighbouring,
)
from eigenlens.methods.kmeans import group_means, nearest_centre
from eigenlens.methods.partition import Partition, Planes
from eigenlens.parallel import serial_blas

_METRIC_ROWS = 10_000
_SHRINKAGE = 0.3
_MANY = 6  # clusters, from which a coarser level helps even if no gaps mark one


@dataclass(frozen=True)
class Split:
    """Clusters or segments. They count from 0, by size and then by their first row."""

    partition: Partition
    labels: Indices  # (n,)

    @staticmethod
    def of(partition: Partition, centre_of: Indices) -> "Split":
        labels = partition.owners[centre_of]
        sizes = np.bincount(labels, minlength=partition.owners.max() + 1)
        firsts = np.full(len(sizes), len(labels))
        np.minimum.at(firsts, labels, np.arange(len(labels)))
        numbers = np.argsort(np.lexsort((firsts, -sizes)))
        owners, used = numbers[partition.owners], sizes[partition.owners] > 0
        if not used.all():  # a cluster that no row joined
            heirs = nearest_centre(partition.centres[~used], partition.centres[used])
            owners[~used] = owners[used][heirs]
        return Split(replace(partition, owners=owners), numbers[labels])

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(self.labels)

    @property
    def count(self) -> int:
        return len(self.sizes)


class Hierarchy:
    """A tree with a piece for every row, so that all its levels are nested."""

    def __init__(
        self,
        rows: Array,
        points: Points,
        pieces: Indices | None = None,
        standard: Standard | None = STRICT,
    ) -> None:
        self._rows, self.points, self.standard = rows, points, standard
        self.tree = grow_tree(points, cut_graph(points) if pieces is None else pieces, standard)

    @cached_property
    def best(self) -> Split:
        return self.split(self.tree.count)

    @cached_property
    def counts(self) -> list[int]:
        """Of the levels worth a look, from coarse to fine."""
        tree, count = self.tree, self.tree.count
        counts = {tree.bordered, count, tree.gapped}
        if count >= _MANY and tree.gapped in (1, count):
            counts.add(tree.steadiest(max(2, count // 4), count // 2))
        if (finest := min(len(tree.centres), 2 * count)) > tree.bordered:
            counts.add(tree.steadiest(min(tree.bordered + 1 + count // 4, finest), finest))
        return sorted(counts - {1})

    def split(self, count: int) -> Split:
        owners = np.unique(self.tree.cut(count), return_inverse=True)[1]
        return Split.of(replace(self._partition, owners=owners), self.piece_of)

    def borders(self, split: Split) -> Mapping[Pair, Border]:
        """For a split that joins bordered groups: the weakest border between each two parts."""
        nodes = self.tree.cut(self.tree.bordered).tolist()
        part = dict(zip(nodes, split.partition.owners.tolist(), strict=True))
        found: dict[Pair, Border] = {}
        for (first, second), border in weakest_first(self.tree.borders):
            pair = part[first], part[second]
            if pair[0] != pair[1] and pair not in found and pair[::-1] not in found:
                found[pair] = border
        return found

    @cached_property
    def piece_of(self) -> Indices:
        return self._partition.centre_of(self._rows)

    @cached_property
    def _partition(self) -> Partition:
        tree, planes = self.tree, None
        nodes, groups = np.unique(tree.cut(tree.bordered), return_inverse=True)
        axes = np.eye(self._rows.shape[1]) if self.points.axes is None else self.points.axes
        with serial_blas:
            if flat := {pair: each for pair, each in tree.borders.items() if each.is_flat}:
                firsts, seconds = np.searchsorted(nodes, list(flat)).T.copy()
                normals = np.array([each.direction for each in flat.values()]) @ axes
                thresholds = np.array([each.threshold for each in flat.values()])
                planes = Planes(groups, firsts, seconds, normals, thresholds)
            whitening = axes.T @ _whitening(self.points, tree)
            return Partition(tree.centres @ axes, groups, whitening, planes)


def _whitening(points: Points, tree: Tree) -> Array:
    """Makes the scatter within pieces nearly round."""
    some = sample_rows(len(points.values), _METRIC_ROWS, 0)
    residuals = points.values[some] - tree.centres[tree.pieces[some]]
    covariance = residuals.T @ residuals / len(some)
    ridge = _SHRINKAGE * (covariance.diagonal().mean() or 1) + (points.steps / 2) ** 2
    return np.linalg.inv(np.linalg.cholesky(covariance + np.diag(ridge))).T


def weakest_first(borders: Mapping[Pair, Border]) -> list[tuple[Pair, Border]]:
    return sorted(borders.items(), key=lambda x: (KINDS.index(x[1].kind), -x[1].dip.depth))


def borders_between(points: Points, split: Split, standard: Standard) -> dict[Pair, Border]:
    """Of any split, between the parts that are neighbours and are large enough to tell."""
    parts, labels = np.unique(split.labels[points.rows], return_inverse=True)
    members = members_of(labels)
    with serial_blas:
        pairs = neighbouring(points, labels, group_means(points.values, labels, len(parts)))
        found = {(a, b): weigh_border(points, members[a], members[b], standard) for a, b in pairs}
    return {(int(parts[a]), int(parts[b])): each for (a, b), each in found.items() if each}
