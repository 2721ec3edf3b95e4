"""Whether the rows thin out between two clusters. k-means cuts any cloud, dense at the cut."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices, Mask
from eigenlens.methods.kmeans import group_means, squared_distances

_WINDOW = 1 / 6  # half the width in which rows are counted, as a share of the way between centres
_SMALLEST_PIECE = 8  # fewer rows can show no valley, so they would link every other piece

# The greatest depth and the least z of each grade of valley.
DIP, APART, CERTAIN, EMPTY = (0.75, 1.0), (0.5, 2.0), (0.5, 3.0), (0.15, 3.0)


@dataclass(frozen=True)
class Valleys:
    """For each pair of clusters, counts of their rows along the line between their centres."""

    centres: Array  # (k, dimensions)
    sizes: Indices  # (k,)
    middle: Array  # (k, k), around the midpoint
    peak: Array  # (k, k), around the emptier of the two centres

    @property
    def depth(self) -> Array:
        """The density half-way, as a share of that at the emptier centre: 0 is empty space."""
        return self.middle / np.maximum(self.peak, 1)

    def reach(self, grade: tuple[float, float]) -> Mask:
        """(k, k): the pairs with at least this grade of valley between them."""
        z = (self.peak - self.middle) / np.sqrt(np.maximum(self.peak + self.middle, 1))
        return (self.depth < grade[0]) & (z > grade[1])

    def everywhere(self, grade: tuple[float, float]) -> Mask:
        """(k,): the clusters with such a valley to every other."""
        return np.asarray((self.reach(grade) | np.eye(len(self.sizes), dtype=bool)).all(axis=1))

    @property
    def apart(self) -> Mask:
        """(k,): the clusters that are apart from all that are large enough to tell."""
        untold = (self.sizes < _SMALLEST_PIECE) | np.eye(len(self.sizes), dtype=bool)
        told = (~untold).any(axis=1)
        return np.asarray((self.reach(APART) | untold).all(axis=1) & told)

    def join(self) -> Indices:
        """Each piece's group, where a chain of pieces with no valley between them is one group."""
        if self.everywhere(APART).all() and self.sizes.min() >= _SMALLEST_PIECE:
            return np.arange(len(self.sizes))
        # A chain has many links, any of which luck could break, so that takes more evidence.
        large = np.flatnonzero(self.sizes >= min(_SMALLEST_PIECE, self.sizes.max()))
        linked = ~self.reach(CERTAIN)[np.ix_(large, large)] | np.eye(len(large), dtype=bool)
        groups = np.linalg.matrix_power(linked, len(large)).argmax(axis=1)
        nearest = squared_distances(self.centres, self.centres[large]).argmin(axis=1)
        return np.unique(groups[nearest], return_inverse=True)[1]


def find_valleys(points: Array, labels: Indices, count: int) -> Valleys:
    centres = group_means(points, labels, count)
    along = _positions(points, labels, centres)
    members = np.eye(count)[labels].T

    def around(position: float) -> Array:
        counts: Array = members @ (np.abs(along - position) < _WINDOW)
        return counts

    middle, peak = around(0.5), around(0) + around(1).T
    sizes = np.bincount(labels, minlength=count)
    return Valleys(centres, sizes, middle + middle.T, np.minimum(peak, peak.T))


def _positions(points: Array, labels: Indices, centres: Array) -> Array:
    """(n, k): how far each row lies from its own centre (0) towards each other centre (1).

    Its own centre is taken without it. In many dimensions a row's pull on that centre would
    alone dig a valley.
    """
    to_other = squared_distances(points, centres)
    to_own = to_other[np.arange(len(points)), labels, None]
    between = squared_distances(centres, centres)[labels]
    # Without row x, centre c moves by (c - x) / (size - 1). The rest is the law of cosines.
    shift = 1 / np.maximum(np.bincount(labels) - 1, 1)[labels, None]
    between += shift * (to_own + between - to_other) + shift**2 * to_own
    along: Array = (to_own * (1 + shift) ** 2 + between - to_other) / np.where(
        between > 0, 2 * between, np.nan
    )
    return along
