"""How much of a table a map keeps. Any map will do: t-SNE's, UMAP's, PCA's or another program's.

Identical rows count once, since a map gains nothing by keeping them together. Rows at the same
distance count as equally near, so the figures do not depend on how ties were broken.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from eigenlens.arrays import Array, Indices, random_stream, sample_rows
from eigenlens.checks.wide_rows import WideRows
from eigenlens.errors import InputError
from eigenlens.methods.kmeans import squared_distances
from eigenlens.methods.neighbours import nearest_neighbours
from eigenlens.methods.neighbours.copies import Copies, distinct_rows
from eigenlens.methods.neighbours.search import FEW_ROWS
from eigenlens.methods.neighbours.space import directions
from eigenlens.parallel import chunks, map_threads, serial_blas

NEIGHBOURS = 10
SAMPLED_ROWS = 1_000
BASELINE_ROWS = 20_000  # enough for the mean of a plot that is only compared with
_PAIRS = 30_000
_BLOCK_CELLS = 200_000
_TIE = 1e-9
_MOST_TREE_DIMENSIONS = 5
# Multiplications to find true neighbours in every column of a wide table. The fewest rows that
# are judged so fix the share of neighbours kept to about 0.01.
_WIDE_WORK, _FEWEST_WIDE_ROWS = 4e9, 400


@dataclass(frozen=True)
class MapQuality:
    neighbours_kept: float  # the mean share of a row's nearest neighbours that stay its nearest
    kept_by_row: Array  # (n,)
    trustworthiness: float  # 1 if the map's neighbours are the true ones, 0.5 if they are random
    distance_correlation: float  # Spearman's, over pairs of rows
    neighbours: int  # how many of each row's were looked at
    # The rows behind `neighbours_kept`, if not all of a wide table's. The others' share is NaN.
    judged_rows: Indices | None = field(default=None, repr=False)
    # (sample, 1 + neighbours): some rows, each followed by its neighbours on the map
    sampled_neighbours: Indices = field(default_factory=lambda: np.empty((0, 1), int), repr=False)


@dataclass(frozen=True)
class Neighbourhoods:
    """What is true of the table, worked out once for all of its maps."""

    points: Array  # the distinct rows
    metric: str
    copies: Copies
    k: int
    sample: Indices
    among: Array  # (sample, sample) distances, infinite on the diagonal
    pairs: tuple[Indices, Indices]  # within the sample
    wide: WideRows | None  # all the columns, if `points` holds only their leading components
    judged: Indices  # the rows whose true neighbours are known: all, unless long and wide
    radii: Array  # (judged,): how far off the k-th of those neighbours is

    @classmethod
    def of(
        cls,
        data: Array,
        copies: Copies,
        nearest: Indices | None,
        metric: str,
        seed: int,
        wide: WideRows | None = None,
    ) -> Self:
        """`nearest` holds each distinct row's neighbours among those rows, if they are known."""
        points = distinct_rows(data, copies.distinct, metric)
        k, sample = _neighbour_count(len(points)), sample_rows(len(points), SAMPLED_ROWS, seed)
        if not wide and (nearest is None or nearest.shape[1] < k):
            nearest = nearest_neighbours(points, k, metric=metric, seed=seed).indices
        # Rows are gathered block by block, and `take` copies any other layout whole, each time.
        points = np.ascontiguousarray(directions(points) if metric == "cosine" else points)
        if wide:  # distances in the components would overstate what a map keeps
            most = max(int(_WIDE_WORK / (len(points) * wide.width)), _FEWEST_WIDE_ROWS)
            judged = sample_rows(len(points), most, seed)
            radii = wide.radii(judged, k)
        else:
            assert nearest is not None
            judged, radii = np.arange(len(points)), _radii(points, nearest[:, k - 1], metric)
        with serial_blas:
            among = wide.among(sample) if wide else _all_distances(points, sample, metric)
        np.fill_diagonal(among, np.inf)
        pairs = _pairs(len(sample), seed)
        return cls(points, metric, copies, k, sample, among, pairs, wide, judged, radii)

    def judge(self, coordinates: Array, every_row: bool = True) -> MapQuality:
        """The quality of a map that has a place for every row of the table.

        Without `every_row`, a long table is judged on a sample, and the others' figures are NaN.
        """
        places, rows = np.asarray(coordinates, dtype=float), len(self.copies.inverse)
        if places.ndim != 2 or len(places) != rows or not np.isfinite(places).all():
            raise InputError(f"A map needs a line of finite coordinates for each of {rows:,} rows.")
        places = places[self.copies.distinct]
        most = len(places) if every_row or self.wide else BASELINE_ROWS
        chosen = sample_rows(len(self.judged), most, seed=0)
        asked = self.judged[chosen]
        shown = _nearest_on_map(places, self.k, np.r_[asked, self.sample])
        kept = np.full(len(places), np.nan)
        kept[asked] = self._kept(shown, asked, self.radii[chosen])
        is_sampled = len(self.judged) < len(places)
        first, second = self.pairs
        drawn = np.square(places[self.sample[first]] - places[self.sample[second]]).sum(axis=1)
        return MapQuality(
            neighbours_kept=float(kept[asked].mean()),
            kept_by_row=kept[self.copies.inverse],
            trustworthiness=self._trustworthiness(shown),
            distance_correlation=_rank_correlation(self.among[first, second], drawn),
            neighbours=self.k,
            judged_rows=self.copies.distinct[self.judged] if is_sampled else None,
            sampled_neighbours=self.copies.distinct[np.c_[self.sample, shown[self.sample]]],
        )

    @property
    def _block_rows(self) -> int:
        width = 1 if self.metric == "precomputed" else self.points.shape[1]
        return max(1, _BLOCK_CELLS // ((self.k + 1) * width))

    def _kept(self, shown: Indices, rows: Indices, radii: Array) -> Array:
        """The share of each row's neighbours on the map that are no further than its true ones."""

        def share(part: slice) -> Array:
            apart = self._true_distances(rows[part], shown[rows[part]])
            return np.asarray((apart <= radii[part, None] * (1 + _TIE)).mean(axis=1))

        size = -(-_BLOCK_CELLS // self.wide.width) if self.wide else self._block_rows
        return np.concatenate(map_threads(share, chunks(len(rows), size)))

    def _true_distances(self, rows: Indices, others: Indices) -> Array:
        if self.wide:
            return self.wide.paired(rows, others)
        return _distances(self.points, rows, others, self.metric)

    def _trustworthiness(self, shown: Indices) -> float:
        """1 less the scaled sum of how far beyond k the map's neighbours rank in the table.

        A rank is estimated from the share of sampled rows that are nearer.
        """
        n, k = len(self.points), self.k
        worst = k * (2 * n - 3 * k - 1) / 2
        if worst <= 0:
            return 1.0

        def excess(rows: slice) -> float:
            sampled = self.sample[rows]
            distances = self._true_distances(sampled, shown[sampled])
            nearer = np.count_nonzero(self.among[rows, None] < distances[..., None] * (1 - _TIE), 2)
            ranks = 1 + nearer * (n - 1) / (len(self.sample) - 1)
            return float(np.maximum(ranks - k, 0).sum())

        total = sum(map_threads(excess, chunks(len(self.sample), min(100, self._block_rows))))
        return 1 - total / (len(self.sample) * worst)


def spacing(points: Array, nearest: Indices, metric: str, seed: int) -> Array:
    """From a sample of the rows to their nearest neighbours, in the metric's own units."""
    points = directions(points) if metric == "cosine" else points
    sample = sample_rows(len(points), SAMPLED_ROWS, seed)
    sums = _distances(points, sample, nearest[sample, :1], metric)[:, 0]
    return {"euclidean": np.sqrt(sums), "cosine": sums / 2}.get(metric, sums)


def _neighbour_count(rows: int) -> int:
    """In a tiny table ten neighbours would be most of the rows, which any map keeps."""
    return max(1, min(NEIGHBOURS, (rows - 1) // 3))


def _distances(points: Array, rows: Indices, others: Indices, metric: str) -> Array:
    """From each row to each of its (rows, k) others, or their squares: only the order matters."""
    if metric == "precomputed":
        return np.asarray(points[rows[:, None], others], dtype=float)
    steps = np.take(points, others, axis=0).astype(float, copy=False)
    steps -= points[rows, None]
    if metric == "manhattan":
        return np.asarray(np.abs(steps, out=steps).sum(axis=2))
    return np.asarray(np.einsum("ijk,ijk->ij", steps, steps))


def _radii(points: Array, farthest: Indices, metric: str) -> Array:
    """From each row to the one that `farthest` gives for it, as `_distances` measures."""
    rows = np.arange(len(points))

    def measure(part: slice) -> Array:
        return _distances(points, rows[part], farthest[part, None], metric)[:, 0]

    size = max(1, _BLOCK_CELLS // points.shape[1])
    return np.concatenate(map_threads(measure, chunks(len(points), size)))


def _all_distances(points: Array, sample: Indices, metric: str) -> Array:
    if metric in ("euclidean", "cosine"):
        centred = points[sample] - np.median(points[sample], axis=0).astype(float)
        with serial_blas:
            return squared_distances(centred, centred)
    lines = map_threads(lambda row: _distances(points, row, sample[None], metric), sample[:, None])
    return np.concatenate(lines)


def _pairs(count: int, seed: int) -> tuple[Indices, Indices]:
    """Every pair, or as many at random as fix a correlation to about 0.005."""
    if count * (count - 1) <= 2 * _PAIRS:
        first, second = np.triu_indices(count, 1)
        return first, second
    random = random_stream(seed, "pairs of rows")
    first = random.integers(count, size=_PAIRS)
    return first, (first + random.integers(1, count, size=_PAIRS)) % count


def _nearest_on_map(places: Array, k: int, wanted: Indices) -> Indices:
    """(places, k), of which only the `wanted` rows need be filled in."""
    # A few rows are done before SciPy could be imported, and a tree fails in many dimensions.
    if len(places) <= FEW_ROWS or places.shape[1] > _MOST_TREE_DIMENSIONS:
        return nearest_neighbours(places, k).indices
    from scipy.spatial import KDTree

    tree = KDTree(places, leafsize=24, balanced_tree=False, compact_nodes=False)
    shown = np.empty((len(places), k), dtype=np.int32)
    # In the tree's own order, one query finds the next in cache.
    ordered = tree.indices[np.isin(tree.indices, wanted)]

    def look(part: slice) -> None:
        rows = ordered[part]
        found = tree.query(places[rows], k + 1)[1]
        # A row comes first in its own list, unless others lie on the same spot.
        shown[rows] = np.where(found[:, 1:] == rows[:, None], found[:, :1], found[:, 1:])

    map_threads(look, chunks(len(ordered), 8192))
    return shown


def _rank_correlation(first: Array, second: Array) -> float:
    """NaN if either has only one value."""
    a, b = _centred_ranks(first), _centred_ranks(second)
    size = np.sqrt((a * a).sum() * (b * b).sum())
    return float((a * b).sum() / size) if size else float("nan")


def _centred_ranks(values: Array) -> Array:
    # Single precision merges distances that are equal but for rounding.
    rounded = (values / (values.max() or 1)).astype(np.float32)
    _, inverse, counts = np.unique(rounded, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2 - len(values) / 2)[inverse])
