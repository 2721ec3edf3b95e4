"""How many clusters a table has: one, unless the gap statistic and the valleys agree on more.

k-means cuts the rows into 2, 3, 4... pieces. A cut counts only if its gap beats chance. Pieces
with no valley between them are joined, so a long or large cluster is not counted twice, and the
answer is the most groups that come back when the rows are resampled.
"""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.clusters.gap import Gap, gap_statistic
from eigenlens.checks.clusters.overlap import cross_counts
from eigenlens.checks.clusters.points import FEW_VALUES, Points, evidence_points
from eigenlens.checks.clusters.stability import stability
from eigenlens.checks.clusters.valleys import APART, DIP, EMPTY, Valleys, find_valleys
from eigenlens.methods.kmeans import best_centres, nearest_centre
from eigenlens.parallel import serial_blas

FIRST_LIMIT, LAST_LIMIT = 12, 30  # pieces tried at first, and when that may not be enough
_STARTS = 8
_RESAMPLES, _STEADY = 8, 0.6


@dataclass(frozen=True)
class Cut:
    """The evidence rows, cut into pieces by k-means."""

    pieces: Indices  # (m,) the piece of each row
    valleys: Valleys

    @property
    def size(self) -> int:
        return len(self.valleys.sizes)


@dataclass(frozen=True)
class Grouping:
    pieces: Indices  # (m,) the piece of each evidence row
    owners: Indices  # the cluster of each piece
    touching: bool = False  # some are parted only by a dip
    column: int | None = None  # the one column that parts them, if k-means was given only that

    @property
    def count(self) -> int:
        return int(self.owners.max()) + 1

    @property
    def labels(self) -> Indices:
        return self.owners[self.pieces]


@dataclass(frozen=True)
class ClusterEvidence:
    points: Points
    gap: Gap
    grouping: Grouping | None  # None: one cloud

    @property
    def n_clusters(self) -> int:
        return self.grouping.count if self.grouping else 1


def weigh_clusters(data: Array, seed: int = 0) -> ClusterEvidence:
    with serial_blas:
        points = evidence_points(data, seed)
        for limit in (FIRST_LIMIT, LAST_LIMIT):
            most = int(np.clip(len(points.rows) // 4, 2, limit))
            gap = gap_statistic(points.values, most, seed)
            counts = [k for k in range(2, most + 1) if gap.beats_chance(k)]
            grouping = _best_grouping(points.values, _cuts(points.values, counts, seed), gap, seed)
            if most < limit or not _may_be_more(grouping, gap):
                break
        bands = _bands(points, seed)
        return ClusterEvidence(points, gap, bands if _refines(bands, grouping) else grouping)


def _cuts(points: Array, counts: list[int], seed: int) -> list[Cut]:
    cuts = []
    for centres in best_centres(points[None], counts, starts=_STARTS, seed=seed) if counts else []:
        used, pieces = np.unique(nearest_centre(points, centres[0]), return_inverse=True)
        if len(used) == centres.shape[1]:
            cuts.append(Cut(pieces, find_valleys(points, pieces, len(used))))
    return cuts


def _best_grouping(points: Array, cuts: list[Cut], gap: Gap, seed: int) -> Grouping | None:
    """The most clusters that hold, made of the fewest pieces."""
    joined = [Grouping(cut.pieces, cut.valleys.join()) for cut in cuts]
    touching = [
        Grouping(cut.pieces, np.arange(cut.size), touching=True) for cut in cuts if _dips(cut, gap)
    ]

    def holds(grouping: Grouping) -> bool:
        if grouping.count == len(grouping.owners) and gap.rises_to(grouping.count):
            return True
        # Among so many pairs of pieces some valley is luck, which a resample does not share.
        steadiness = stability(points, grouping.labels, grouping.owners, seed, _RESAMPLES)
        return bool(steadiness.min() >= _STEADY)

    candidates = [each for each in (*joined, *touching) if each.count > 1]
    candidates.sort(key=lambda each: (-each.count, len(each.owners)))
    return next(filter(holds, candidates), None)


def _dips(cut: Cut, gap: Gap) -> bool:
    """Clusters that touch: the gap peaks here, and the rows thin out between every two."""
    k = cut.size
    peaks = gap.rises_to(k) and not gap.rises_to(k + 1)
    clear = gap.gap[k - 1] - gap.gap[k - 2] > 3 * gap.error[k - 1]
    return bool(
        peaks and clear and cut.valleys.everywhere(DIP).all() and cut.valleys.reach(APART).any()
    )


def _may_be_more(grouping: Grouping | None, gap: Gap) -> bool:
    """Whether the count is near the limit, or the gap still climbs there."""
    near_limit = grouping is not None and grouping.count > len(gap.gap) - 4
    return near_limit or bool(gap.gap[-1] - gap.gap[-4] > 0.1 and gap.rises_to(len(gap.gap)))


def _bands(points: Points, seed: int) -> Grouping | None:
    """Clusters that differ in one column only.

    Standardising squeezes such a column until k-means would rather cut across its bands.
    """
    varied = np.flatnonzero(points.levels > 2 * FEW_VALUES)
    if not len(varied):
        return None
    contrast = _sparsest_stretch(points.columns[:, varied])
    if contrast.max() < 1 / EMPTY[0]:
        return None
    column = int(varied[contrast.argmax()])
    cuts = _cuts(points.columns[:, [column]], list(range(2, FIRST_LIMIT + 1)), seed)
    clear = [cut for cut in cuts if cut.valleys.everywhere(EMPTY).all()]
    if not clear:
        return None
    return Grouping(clear[-1].pieces, np.arange(clear[-1].size), column=column)


def _sparsest_stretch(columns: Array) -> Array:
    """For each column, how many times denser it is on both sides than somewhere in between."""
    run = max(5, len(columns) // 100)
    ordered = np.sort(columns, axis=0)
    widths = ordered[run:] - ordered[:-run]  # each holds the same number of rows
    below, above = np.minimum.accumulate(widths), np.minimum.accumulate(widths[::-1])[::-1]
    return np.asarray((widths / np.maximum(below, above)).max(axis=0))


def _refines(bands: Grouping | None, grouping: Grouping | None) -> bool:
    """Whether the bands tell apart all that the grouping does, and more."""
    if bands is None or grouping is None:
        return bands is not None
    shared = cross_counts(bands.labels, grouping.labels)
    return bands.count > grouping.count and shared.max(axis=1).sum() >= 0.95 * shared.sum()
