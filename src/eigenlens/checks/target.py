"""How well the components predict a target, for rows that the prediction was not fitted to.

PCA ranks components by their variance and never sees the target, so the ones that it discards
can be the ones that matter. Least squares gives leave-one-out errors in closed form, e / (1 - h),
so there are no folds to choose. But in a series a row's neighbours would give it away, so there
whole spells are held out. A category is predicted as its indicator columns.
"""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices, Mask, sample_rows
from eigenlens.checks.fitted import Fitted
from eigenlens.checks.outliers import Plane
from eigenlens.checks.serial import Timeline
from eigenlens.errors import InputError
from eigenlens.methods.pca.moments import squarable
from eigenlens.methods.sampling import divisors, effective_count, row_blocks, rows_within
from eigenlens.notes import counted
from eigenlens.parallel import map_threads, serial_blas

_FEWEST_ROWS = 10
_MOST_COMPONENTS = 1000
_MOST_LEVELS = 30
_SPELLS = 5
_WORTHWHILE = 0.1  # the gain in R² that makes the discarded components matter


@dataclass(frozen=True)
class TargetCheck:
    """Shares of the target's variance (R²) in rows held out, with none below zero."""

    explained: Array  # by each component alone
    kept: float  # by the kept components together
    overall: float  # by those and the discarded ones that help
    discarded_matter: bool
    carriers: tuple[int, ...]  # the discarded components that clearly help, the best first
    rows: int


def target_check(
    fitted: Fitted,
    k: int,
    target: Array,
    *,
    categorical: bool = False,
    timeline: Timeline | None = None,
) -> TargetCheck:
    """`target` has a number for each row (a code, if `categorical`), or NaN."""
    axes, weights = fitted.fit.axes[:_MOST_COMPONENTS], fitted.weights
    shares = np.ones(len(target)) if weights is None else weights
    rows = np.flatnonzero(~np.isnan(target) & (shares > 0))
    most = max(rows_within(2_000_000, len(axes)), 4000)
    rows = rows[sample_rows(len(rows), most, fitted.seed)]
    scores, whole = _scores(fitted, k, axes, rows)
    if whole.sum() >= max(len(rows) / 2, 50):  # a filled cell blurs the smallest components
        rows, scores = rows[whole], scores[whole]
    _check_target(target[rows])
    spells = _spells(timeline.of(rows), target[rows], categorical) if timeline else []
    with serial_blas:
        responses = _responses(target[rows], categorical)
        regression = _Regression(scores, responses, shares[rows], spells)
        explained = regression.each_alone()
        kept = np.arange(min(k, len(axes), len(rows) - 3))
        carriers = regression.clear_additions(kept, explained)
        plain = regression.errors(kept)
        candidates = [plain, regression.errors(np.concatenate([kept, carriers]))]
        if len(axes) < len(rows) / 2:  # the signal may be spread too thinly to name any
            candidates.append(regression.errors(np.arange(len(axes))))
    best = min(candidates, key=np.sum)
    held, overall = (max(1 - float(errors.sum()), 0.0) for errors in (plain, best))
    gains = np.array([(plain - best)[each].sum() for each in spells]) if spells else plain - best
    clear = gains.sum() > 2 * gains.std() * np.sqrt(len(gains))
    matter = bool(clear and overall - held >= max(_WORTHWHILE, overall / 4))
    return TargetCheck(explained, held, overall, matter, tuple(carriers.tolist()), len(rows))


def _scores(fitted: Fitted, k: int, axes: Array, rows: Indices) -> tuple[Array, Mask]:
    """The rows' scores on every axis, and which rows are complete."""
    plane = Plane.of(fitted.fit, k)

    def score(block: slice) -> Array:
        cells = fitted.table[rows[block]]
        return np.column_stack([plane.filled(cells) @ axes.T, ~np.isnan(cells).any(axis=1)])

    blocks = map_threads(score, row_blocks(len(rows), axes.shape[1]))
    scored = np.concatenate([np.empty((0, len(axes) + 1)), *blocks])
    return scored[:, :-1], scored[:, -1] > 0


def _spells(timeline: Timeline, target: Array, categorical: bool) -> list[Indices]:
    """A panel is held out by units, unless they are what is to be predicted."""
    is_unit = categorical and len(np.unique(target)) >= len(np.unique(timeline.units))
    order = np.argsort(timeline.times, kind="stable") if is_unit else timeline.order
    return np.array_split(order, _SPELLS)


def _check_target(values: Array) -> None:
    if len(values) < _FEWEST_ROWS:
        raise InputError(
            f"The target has a value in {counted(len(values), 'row')}, and testing a prediction"
            f" needs at least {_FEWEST_ROWS}."
        )
    if values.min() == values.max():
        raise InputError("The target has the same value in every row, so nothing can predict it.")


def _responses(values: Array, categorical: bool) -> Array:
    if not categorical:
        return values[:, None].astype(float)
    levels, counts = np.unique(values, return_counts=True)
    commonest = levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
    return np.asarray(values[:, None] == commonest, dtype=float)


class _Regression:
    """Weighted least squares of the responses on any choice of components."""

    def __init__(
        self, scores: Array, responses: Array, weights: Array, spells: list[Indices]
    ) -> None:
        self._weights, self._spells = weights / weights.sum(), spells
        self._count = effective_count(len(weights), weights)
        self._scores, self._responses = (
            (each - self._weights @ each) * np.sqrt(self._weights)[:, None]
            for each in (scores, squarable(responses)[0])
        )
        self._scores /= divisors((self._scores**2).sum(axis=0))
        self._responses /= np.linalg.norm(self._responses)

    def errors(self, components: Indices) -> Array:
        """Each row's squared error when it is held out; they sum to 1 - R²."""
        basis = self._basis(components)
        residuals = self._responses - basis @ (basis.T @ self._responses)
        if not self._spells:
            return self._left_out((residuals**2).sum(axis=1), (basis**2).sum(axis=1))
        basis = np.column_stack([np.sqrt(self._weights), basis])
        for spell in self._spells:  # (I - BBᵀ)⁻¹ e, where B is the spell's rows of the basis
            own = basis[spell]
            rest = (1 + 1e-9) * np.eye(own.shape[1]) - own.T @ own
            residuals[spell] += own @ np.linalg.solve(rest, own.T @ residuals[spell])
        return np.asarray((residuals**2).sum(axis=1))

    def each_alone(self) -> Array:
        x, y = self._scores.T, self._responses
        if self._spells:
            return np.maximum([1 - self.errors(at).sum() for at in np.arange(len(x))[:, None]], 0)
        slopes = x @ y
        squares = (y**2).sum(axis=1) + x * (x * (slopes**2).sum(axis=1)[:, None] - 2 * slopes @ y.T)
        return np.asarray(np.maximum(1 - self._left_out(squares, x**2).sum(axis=1), 0))

    def clear_additions(self, kept: Indices, explained: Array) -> Indices:
        """The other components that fit what `kept` leaves better than any would by chance."""
        from scipy.special import betainccinv

        others = np.arange(len(kept), len(explained))
        freedom = self._count - len(kept) - 2
        if not len(others) or freedom < 2:
            return others[:0]
        basis = self._basis(kept)
        left = self._responses - basis @ (basis.T @ self._responses)
        gains = ((self._scores[:, others].T @ left) ** 2).sum(axis=1)
        by_chance = betainccinv(0.5, freedom / 2, 0.01 / len(others)) * (left**2).sum()
        best = np.argsort(-gains, kind="stable")[: int(freedom // 2)]
        return np.asarray(others[best[gains[best] > max(by_chance, 0.01)]])

    def _basis(self, components: Indices) -> Array:
        """Orthonormal columns that span these scores, which are nearly orthogonal already."""
        chosen = self._scores[:, components]
        spectrum, vectors = np.linalg.eigh(chosen.T @ chosen)
        real = spectrum > 1e-9
        return np.asarray(chosen @ (vectors[:, real] / np.sqrt(spectrum[real])))

    def _left_out(self, squares: Array, leverage: Array) -> Array:
        return np.asarray(squares / np.maximum(1 - self._weights - leverage, 1e-6) ** 2)
