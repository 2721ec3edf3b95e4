"""A rule that gives any row its cluster, and holds no rows."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.methods.kmeans import nearest_centre
from eigenlens.parallel import chunks, map_threads, serial_blas

_BLOCK_CELLS = 200_000


@dataclass(frozen=True)
class Planes:
    """Borders that are drawn more exactly than the centres draw them."""

    groups: Indices  # (centres,) the group of each, from 0
    firsts: Indices  # (planes,) the group on the low side of each plane
    seconds: Indices  # (planes,)
    normals: Array  # (planes, p)
    thresholds: Array  # (planes,)


@dataclass(frozen=True)
class Partition:
    """Each row joins its nearest centre's cluster. A long cluster owns several centres."""

    centres: Array  # (centres, p)
    owners: Indices  # (centres,) the cluster of each, from 0
    whitening: Array | None = None  # (p, d): a step s is as long as s · whitening
    planes: Planes | None = None  # each decides for the rows whose two nearest groups it parts

    def assign(self, data: Array) -> Indices:
        return self.owners[self.centre_of(data)]

    def centre_of(self, data: Array) -> Indices:
        if self.whitening is None or not len(data):
            return nearest_centre(data, self.centres)
        origin = self.centres.mean(axis=0)
        with serial_blas:
            weights = (self.centres - origin) @ self.whitening @ self.whitening.T
        offsets = np.einsum("ij,ij->i", weights, self.centres + origin) / 2

        def choose(rows: slice) -> Indices:
            closeness = data[rows] @ weights.T
            closeness -= offsets
            return self._decide(data[rows], closeness)

        blocks = chunks(len(data), max(64, _BLOCK_CELLS // len(self.centres)))
        return np.concatenate(map_threads(choose, blocks))

    def _decide(self, rows: Array, closeness: Array) -> Indices:
        best: Indices = closeness.argmax(axis=1)
        if (planes := self.planes) is None:
            return best
        own = planes.groups[best]
        np.putmask(closeness, planes.groups == own[:, None], -np.inf)
        rival = closeness.argmax(axis=1)
        between = np.full((planes.groups.max() + 1,) * 2, -1)
        between[planes.firsts, planes.seconds] = np.arange(len(planes.firsts))
        plane = np.maximum(between[own, planes.groups[rival]], between[planes.groups[rival], own])
        above = np.einsum("ij,ij->i", rows, planes.normals[plane]) > planes.thresholds[plane]
        return np.where((plane >= 0) & (above == (own == planes.firsts[plane])), rival, best)

    def distances(self, data: Array) -> Array:
        """From each row to its nearest centre."""
        steps = data - self.centres[nearest_centre(data, self.centres)]
        return np.asarray(np.linalg.norm(steps, axis=1))
