"""The rows to fit, so that gross outliers cannot tilt the components.

The plan is that of ROBPCA (Hubert, Rousseeuw and Vanden Branden): find a core of rows that looks
ordinary from every direction, fit it, and take back every row that is near that fit, both within
its plane and off it. Here each row is judged by a fit that it had no part in, since in a wide
table the rows of the core would otherwise look far nearer than equally good rows outside it.
"""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices, Mask
from eigenlens.methods.pca.imputation import fill_standardised, shrunken
from eigenlens.methods.pca.leading import leading_axes
from eigenlens.methods.sampling import Rows, row_blocks, take_sample
from eigenlens.parallel import map_threads, serial_blas

MAD_TO_SD = 1.482602218505602  # 1 / Φ⁻¹(3/4)

_CORE = 0.75  # of the rows
_FOLDS = 5
_DIRECTIONS = 100
_MOST_AXES = 20
_FEWEST_ROWS = 8  # with fewer there is no telling the core from the rest


@dataclass(frozen=True)
class RobustRows:
    kept: Mask  # (n,)
    rows: int  # how many rows the core was sought among


def robust_rows(values: Rows, *, weights: Array | None = None, seed: int = 0) -> RobustRows:
    """Which rows belong with the bulk. NaN marks an empty cell; units do not matter."""
    count, width = values.shape
    most = int(np.clip(1_000_000 // width, 300, 5000))
    rows = take_sample(values, rows=most, weights=weights, seed=seed).rows
    kept = np.ones(count, dtype=bool)
    center, factors = _robust_scaling(values[rows])
    if len(rows) < _FEWEST_ROWS or not factors.any():
        return RobustRows(kept, len(rows))
    with serial_blas:
        planes, distances = _fit_bulk((values[rows] - center) * factors)
    usual, spread = _location_and_spread(distances)

    def judge(block: slice) -> None:
        far = planes[0].distances((values[block] - center) * factors)
        kept[block] = ((far - usual) / spread).max(axis=1) <= _cutoff(len(rows))

    if len(rows) < count:
        map_threads(judge, row_blocks(count, width))
    kept[rows] = _within(_outlyingness(distances), _cutoff(len(rows)))
    return RobustRows(kept, len(rows))


@dataclass(frozen=True)
class _Plane:
    center: Array
    axes: Array
    variances: Array
    noise: float

    @classmethod
    def through(cls, rows: Array) -> "_Plane":
        center = rows.mean(axis=0)
        deviations = (rows - center) / np.sqrt(len(rows))
        rank = max(min(rows.shape[1], _MOST_AXES, len(rows) // 5), 1)
        variances, axes = leading_axes(deviations, rank)
        total = float(np.vdot(deviations, deviations))
        noise = (total - variances[:rank].sum()) / max(rows.shape[1] - rank, 1)
        floor = 1e-6 * total + 1e-300  # so that rounding in an exact sum is not a distance
        return cls(center, axes[:rank], np.maximum(variances[:rank], floor), max(noise, floor))

    def filled(self, rows: Array) -> Array:
        factors = shrunken(self.axes, self.variances, max(self.noise, self.variances[-1] / 2))
        return fill_standardised(rows - self.center, factors) + self.center

    def distances(self, rows: Array) -> Array:
        """(n, 2): cube roots, which are nearly normal, of the squared distances in and off it."""
        deviations = self.filled(rows) - self.center
        scores = deviations @ self.axes.T
        off = ((deviations - scores @ self.axes) ** 2).sum(axis=1) / self.noise
        present = np.maximum(1 - np.isnan(rows).mean(axis=1), 0.25)[:, None]
        within = scores**2 @ (1 / self.variances)
        return np.asarray(np.cbrt(np.column_stack([within, off]) / present))


def _fit_bulk(table: Array) -> tuple[list[_Plane], Array]:
    """A plane through the ordinary rows outside each fold, and each row's distances from it."""
    fold = np.arange(len(table)) % _FOLDS
    filled = np.nan_to_num(table)
    distances = np.empty((len(table), 2))
    chosen = _within(_projection_outlyingness(filled), 0)
    # The rows that are fitted stay well inside the final cutoff, or a near cluster would creep in.
    for cutoff in (0, 0, 2, 2):
        planes = [_Plane.through(filled[chosen & (fold != each)]) for each in range(_FOLDS)]
        for each, plane in enumerate(planes):
            distances[fold == each] = plane.distances(table[fold == each])
            filled[fold == each] = plane.filled(table[fold == each])
        chosen = _within(_outlyingness(distances), cutoff)
    return planes, distances


def _projection_outlyingness(table: Array) -> Array:
    """How far out each row lies, by measures that a minority of rows cannot sway.

    Shrinking every row to unit length bounds its pull on the axes (spherical PCA).
    """
    lengths = np.linalg.norm(table, axis=1)
    directions = table / np.where(lengths > 0, lengths, 1)[:, None]
    axes = leading_axes(directions, _MOST_AXES)[1][: max(min(_MOST_AXES, len(table) // 10), 2)]
    scores = table @ axes.T
    usual, spread = _location_and_spread(scores)
    within = np.linalg.norm((scores - usual) / spread, axis=1)
    off = np.linalg.norm(table - scores @ axes, axis=1)
    # A tight cluster hides among the axes, but not along the line through one of its own rows.
    white = np.linalg.qr(scores - scores.mean(axis=0))[0] * np.sqrt(len(table))
    along = white @ white[:: len(table) // _DIRECTIONS + 1].T
    usual, spread = _location_and_spread(along)
    farthest = (np.abs(along - usual) / spread).max(axis=1)
    return _outlyingness(np.column_stack([within, off, lengths, farthest]) ** (2 / 3))


def _robust_scaling(table: Array) -> tuple[Array, Array]:
    """Each column's median, and what to multiply it by; zero if its cells cannot be gross."""
    ordered = np.sort(table, axis=0)  # empty cells last
    center = _median(ordered)
    deviations = np.sort(np.abs(table - center), axis=0)
    spread = MAD_TO_SD * _median(deviations)
    # A column that is mostly one value has no such spread, so its other values give the unit.
    unusual = _median(np.sort(np.where(deviations > 0, deviations, np.nan), axis=0))
    many_valued = (np.diff(ordered, axis=0) > 0).sum(axis=0) > 1
    return center, many_valued / np.where(spread > 0, spread, np.where(unusual > 0, unusual, 1))


def _median(ordered: Array) -> Array:
    """Of sorted columns with NaN last; zero for an empty one. `nanmedian` loops over columns."""
    counts: Indices = (~np.isnan(ordered)).sum(axis=0)
    middle = np.take_along_axis(ordered, np.stack([(counts - 1) // 2, counts // 2]), axis=0)
    return np.asarray(np.nan_to_num(middle.mean(axis=0)))


def _location_and_spread(measures: Array) -> tuple[Array, Array]:
    usual = np.median(measures, axis=0)
    return usual, np.maximum(MAD_TO_SD * np.median(np.abs(measures - usual), axis=0), 0.01)


def _outlyingness(distances: Array) -> Array:
    usual, spread = _location_and_spread(distances)
    return np.asarray(((distances - usual) / spread).max(axis=1))


def _cutoff(count: int) -> float:
    """In robust standard deviations, which are themselves uncertain when rows are few."""
    return 2.8 + 30 / count


def _within(outlyingness: Array, cutoff: float) -> Mask:
    """The rows up to the cutoff, and never fewer than the core."""
    return np.asarray(outlyingness <= np.maximum(cutoff, np.quantile(outlyingness, _CORE)))
