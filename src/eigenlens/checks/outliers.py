"""Rows that lie far out within the components' plane (Hotelling's T²) or far off it (Q)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import Self

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks import limits as laws
from eigenlens.methods.pca.fit import PCAFit
from eigenlens.methods.pca.imputation import fill_standardised, shrunken
from eigenlens.methods.sampling import Rows, effective_count, row_blocks
from eigenlens.parallel import map_threads

FALSE_ALARM = 0.03  # the chance that a clean Gaussian table has any row flagged
_GAP = 2.5  # a fall in squared distance that parts outliers from a tail
_MOST_BLAMED = 3
_MOST_PIECES = 5000
_ROUNDING = 1e-10  # of the total variance: a residual this small is none


@dataclass(frozen=True)
class Plane:
    """The kept components, and the distances of standardised rows from them."""

    axes: Array  # (k, p)
    variances: Array  # (k,)
    noise: float  # the mean variance of the components left out

    @classmethod
    def of(cls, fit: PCAFit, k: int) -> Self:
        left_over = max(fit.total - float(fit.variances[:k].sum()), 0.0)
        return cls(fit.axes[:k], fit.variances[:k], left_over / max(len(fit.center) - k, 1))

    def filled(self, rows: Array) -> Array:
        return fill_standardised(rows, shrunken(self.axes, self.variances, self.noise))

    def split(self, rows: Array) -> tuple[Array, Array]:
        """Scores and residuals. An empty cell is filled from the plane and leaves no residual."""
        scores = self.filled(rows) @ self.axes.T
        return scores, np.nan_to_num(rows - scores @ self.axes, copy=False)

    def distances(self, standardised: Rows) -> Array:
        """(3, n): each row's T², its Q, and its number of empty cells."""
        measured = np.zeros((3, standardised.shape[0]))

        def measure(block: slice) -> None:
            rows = standardised[block]
            scores = rows @ self.axes.T
            q = np.einsum("ij,ij->i", rows, rows) - np.einsum("ij,ij->i", scores, scores)
            if (gappy := np.isnan(q)).any():
                scores[gappy], residuals = self.split(rows[gappy])
                q[gappy] = (residuals**2).sum(axis=1)
                measured[2, block] = np.isnan(rows).sum(axis=1)
            measured[0, block] = scores**2 @ (1 / self.variances)
            measured[1, block] = np.maximum(q, 0) if len(self.axes) < rows.shape[1] else 0

        map_threads(measure, row_blocks(*standardised.shape))
        return measured


@dataclass(frozen=True)
class OutlierLimits:
    """What judges new rows, each by itself. It holds none of the fitted rows."""

    plane: Plane
    t2: float
    q: float

    def judge(self, standardised: Rows) -> "Outliers":
        t2, q, _ = self.plane.distances(standardised)
        return Outliers(t2, q, self.t2, self.q, self)


@dataclass(frozen=True)
class Blame:
    columns: tuple[int, ...]  # the most to blame first
    high: tuple[bool, ...]  # above its mean; or, off the plane, above what the other cells suggest
    off_plane: bool


@dataclass(frozen=True)
class Outliers:
    t2: Array  # (n,)
    q: Array  # (n,)
    t2_limit: float
    q_limit: float
    limits: OutlierLimits
    widened: tuple[float, float] = (1.0, 1.0)  # each limit over that of a Gaussian table

    @property
    def flagged(self) -> Indices:
        """The rows beyond either limit, worst first."""
        return self._beyond(self.t2_limit, self.q_limit)

    @property
    def beyond_gaussian(self) -> Indices:
        """Those that would be flagged if the limits did not allow for long tails."""
        return self._beyond(self.t2_limit / self.widened[0], self.q_limit / self.widened[1])

    def _beyond(self, t2: float, q: float) -> Indices:
        rows = np.flatnonzero((self.t2 > t2) | (self.q > q))
        excess = np.maximum(self.t2[rows] / t2, self.q[rows] / q)
        return rows[np.argsort(-excess, kind="stable")]

    def blame(self, standardised: Rows, row: int) -> Blame:
        """The observed cells that do most to put this row where it is."""
        plane, cells = self.limits.plane, standardised[row : row + 1]
        scores, residuals = (each[0] for each in plane.split(cells))
        values = np.nan_to_num(cells[0])
        off_plane = bool(self.q[row] / self.q_limit > self.t2[row] / self.t2_limit)
        if off_plane:
            # The fall in Q from correcting that cell alone. Ties go to the more unusual cell.
            freedom = np.maximum(1 - (plane.axes**2).sum(axis=0), 1e-9)
            parts = residuals**2 / freedom * (1 + 1e-6 * np.abs(values))
        else:
            parts = values * (scores / plane.variances @ plane.axes)  # these sum to T²
        worst = np.argsort(-parts, kind="stable")[:_MOST_BLAMED]
        worst = worst[parts[worst] > parts[worst[0]] / 2]
        high = (residuals if off_plane else values)[worst] > 0
        return Blame(tuple(worst.tolist()), tuple(high.tolist()), off_plane)


def find_outliers(
    standardised: Rows, fit: PCAFit, k: int, *, weights: Array | None = None
) -> Outliers:
    """Judge every row, with limits that a clean table of this many rows stays within."""
    given, width = standardised.shape
    count = max(fit.count, given)  # a fit to every row of a file is judged on a sample of them
    evidence = effective_count(given, weights) * count / given
    residual = _residual_variances(fit, k)
    plane = Plane.of(fit, k)
    t2, q, gaps = plane.distances(standardised)
    if gaps.any() and len(residual):
        # Filled cells lie on the plane, so the fit understates the residual of a complete row.
        freedom = np.average(np.maximum(1 - gaps / (width - k), 0), weights=weights)
        observed = np.average(q, weights=weights) / max(freedom, 1e-9)
        residual = residual * max(observed / residual.sum(), 1)
    tail = FALSE_ALARM / count / (2 if len(residual) else 1)
    to_n_minus_1 = (fit.count - fit.ddof) / (fit.count - 1)  # the laws divide by n - 1
    residual, floor = residual * to_n_minus_1, _ROUNDING * fit.total

    def t2_law(tail: float, new: bool) -> float:
        law = laws.new_t2_limit if new else laws.fitted_t2_limit
        return law(evidence, k, tail) / to_n_minus_1

    def q_law(tail: float, new: bool) -> float:
        if not len(residual):
            return floor
        if new:
            return floor + laws.new_q_limit(residual, evidence, k, tail)
        return floor + laws.fitted_q_limit(residual, count, tail)

    new = evidence < count * (1 - 1e-9)  # a row of little weight is as good as new to the fit
    used = slice(None) if weights is None else weights > 0
    along = _widening(t2[used], partial(t2_law, new=new), tail)
    off = _widening(q[used], partial(q_law, new=new), tail)
    for_new = OutlierLimits(plane, along * t2_law(tail, True), off * q_law(tail, True))
    t2_limit, q_limit = along * t2_law(tail, new), off * q_law(tail, new)
    return Outliers(t2, q, t2_limit, q_limit, for_new, (along, off))


def _widening(distances: Array, law: Callable[[float], float], tail: float) -> float:
    """The factor by which a Gaussian limit, `law(tail)`, must grow for this table's own tail.

    From the upper quartile to the √n-th farthest row, log(distance / law) rises with the normal
    score if the tail is long. We extend that line to the limit. Rows beyond a gap are no tail.
    """
    from scipy.special import betaincinv

    count, limit = len(distances), law(tail)
    far, quartile = max(int(np.sqrt(count)), 4), count // 4
    if quartile < 2 * far or not (beyond := int((distances > limit).sum())):
        return 1.0
    ranked = np.sort(distances)[::-1]
    if ranked[quartile] <= _ROUNDING * limit:
        return 1.0
    # In 99 of 100 Gaussian tables that row lies within law(least), so they keep their limit.
    least = float(betaincinv(far + 1, count - far, 0.01))
    excess = ranked[far] / law(least)
    rise = max(np.log(excess * law(0.25) / ranked[quartile]), 0)
    score = NormalDist().inv_cdf
    widened = limit * excess
    widened *= np.exp(rise * (score(tail) - score(least)) / (score(far / count) - score(0.25)))
    ranks = np.arange(min(beyond, count // 10))
    if len(gaps := np.flatnonzero(ranked[ranks] > _GAP * ranked[ranks + 1 + ranks // 5])):
        widened = min(widened, np.sqrt(ranked[gaps[-1]] * ranked[gaps[-1] + 1]))
    return float(max(widened / limit, 1))


def _residual_variances(fit: PCAFit, k: int) -> Array:
    """Of the components after `k`.

    What an iterative solver left unfound is taken in the largest pieces possible, those of the
    last component found, since that gives Q its longest tail and so raises no false alarm.
    """
    unfound = fit.total - fit.variances.sum()
    if fit.complete or unfound <= _ROUNDING * fit.total:
        return fit.variances[k:]
    pieces = int(min(np.ceil(unfound / fit.variances[-1]), _MOST_PIECES))
    return np.concatenate([fit.variances[k:], np.full(pieces, unfound / pieces)])
