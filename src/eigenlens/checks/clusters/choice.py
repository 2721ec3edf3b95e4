"""How many clusters a table has: one, unless the gap statistic and the valleys agree on more.

k-means cuts the rows into 2, 3, 4... pieces. A cut counts only if its gap beats chance. Pieces
with no valley between them are joined, so a long or large cluster is not counted twice, and the
answer is the most groups that come back when the rows are resampled.
"""

from dataclasses import dataclass, replace

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.clusters.gap import Gap, gap_statistic
from eigenlens.checks.clusters.lumps import banded_columns, lumpy_columns
from eigenlens.checks.clusters.overlap import cross_counts
from eigenlens.checks.clusters.points import MOST_DIMENSIONS, Points, evidence_points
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
    columns: tuple[int, ...] = ()  # the columns that k-means was given, if not all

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
        gap, grouping = _search(points.values, seed)
        # Standardising swells a column of mere noise and squeezes one that holds clusters, until
        # k-means would rather cut the noise. So look again in the columns that have lumps.
        for closer in (_in_lumpy_columns(points, seed), _in_one_column(points, seed)):
            grouping = closer if _refines(closer, grouping) else grouping
        return ClusterEvidence(points, gap, grouping)


def _search(points: Array, seed: int) -> tuple[Gap, Grouping | None]:
    for limit in (FIRST_LIMIT, LAST_LIMIT):
        most = int(np.clip(len(points) // 4, 2, limit))
        gap = gap_statistic(points, most, seed)
        counts = [k for k in range(2, most + 1) if gap.beats_chance(k)]
        grouping = _best_grouping(points, _cuts(points, counts, seed), gap, seed)
        if most < limit or not _may_be_more(grouping, gap):
            break
    return gap, grouping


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


def _in_lumpy_columns(points: Points, seed: int) -> Grouping | None:
    columns = lumpy_columns(points)
    if not 1 < len(columns) <= min(MOST_DIMENSIONS, len(points.levels) - 1):
        return None
    found = _search(points.columns[:, columns], seed)[1]
    # The columns were picked for their looks, so a mere dip is not enough.
    return replace(found, columns=columns) if found and not found.touching else None


def _in_one_column(points: Points, seed: int) -> Grouping | None:
    """Bands with nearly nothing between them."""
    for column in banded_columns(points)[:1]:
        cuts = _cuts(points.columns[:, [column]], list(range(2, FIRST_LIMIT + 1)), seed)
        for cut in reversed(cuts):
            if cut.valleys.everywhere(EMPTY).all():
                return Grouping(cut.pieces, np.arange(cut.size), columns=(column,))
    return None


def _refines(finer: Grouping | None, grouping: Grouping | None) -> bool:
    """Whether the first tells apart most of what the second does, and more."""
    if finer is None or grouping is None:
        return finer is not None
    shared = cross_counts(finer.labels, grouping.labels)
    # The rows whose cluster would be guessed wrongly, knowing the finer one and knowing nothing.
    knowing, blind = (
        shared.sum() - shared.max(axis=1).sum(),
        shared.sum() - shared.sum(axis=0).max(),
    )
    return finer.count > grouping.count and bool(knowing <= blind / 3)
