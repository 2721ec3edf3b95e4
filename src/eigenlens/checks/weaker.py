"""Components that strong ones hide from the plain shuffle test.

Shuffling spreads a strong component's variance over all the others, which lifts the bar for the
next. So we take the known components out, scramble what is left, and take them out again.

The residuals are scrambled by giving each a random sign, not by moving them. In skewed and binary
tables some rows have larger residuals throughout, and against moved cells that alone looks like
structure.
"""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.chance import affordable_repeats, affordable_shape, scaled_variances
from eigenlens.checks.shuffling import band, eigenvalue_shares, map_copies, with_random_signs
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.methods.pca.imputation import fit_imputer
from eigenlens.methods.sampling import Rows, Sample, divisors, take_sample
from eigenlens.parallel import serial_blas

MOST_WEAKER = 5
_LEVEL = 0.98
_PILOT = 8  # copies, which settle all but the close calls
_SHORT_SIDE = 300
_CELLS = 600_000


@dataclass(frozen=True)
class Weaker:
    count: int  # further components after those above chance; the search ends at MOST_WEAKER
    rows: int
    columns: int


def weaker_structure(
    standardised: Rows,
    above_chance: int,
    *,
    scaled: bool = True,
    blocks: Indices | None = None,
    weights: Array | None = None,
    seed: int = 0,
) -> Weaker:
    """Test one further component after another, until one fails."""
    count, width = standardised.shape
    cells = _CELLS * 10 // int(np.clip(above_chance, 10, 30))  # the cost grows with the rank
    rows, columns = affordable_shape(count, width, _SHORT_SIDE, cells)
    found = 0
    with serial_blas:
        sample = take_sample(
            standardised, rows=rows, columns=columns, weights=weights, blocks=blocks, seed=seed
        )
        table = sample.values
        if scaled:
            table = table * (np.sqrt(scaled_variances(sample)) / divisors(sample.variances))
        # With nothing to take out, this would only be a second try at the plain test.
        while above_chance and found < MOST_WEAKER:
            if not _next_is_real(sample, table, above_chance + found, seed):
                break
            found += 1
    return Weaker(found, *table.shape)


def _next_is_real(sample: Sample, table: Array, known: int, seed: int) -> bool:
    count, width = table.shape
    free = width - known
    # Ledermann's bound: past it, the columns' own variances can account for whatever is left.
    if free < 2 or free * (free + 1) // 2 <= width or count - known < 4:
        return False
    filled = table
    if sample.gappy:
        gappy = np.where(sample.missing, np.nan, table)
        filled = fit_imputer(gappy, rank=known, scale=False, weights=sample.weights)[1]
    fit = fit_pca(filled, scale=False, weights=sample.weights, n_components=known + 1)
    if len(fit.axes) <= known:
        return False
    residuals = _Residuals(sample, table, fit.center, fit.axes[:known], fit.scores(filled, known))
    observed, pilot = residuals.observed(), residuals.by_chance(_PILOT, seed)
    if not 0 < observed - pilot.mean() < 8 * pilot.std():
        return bool(observed > pilot.mean() + 1e-5)
    chance = residuals.by_chance(affordable_repeats(count, 3 * width), seed)
    return bool(observed > band(chance, _LEVEL)[2] + 1e-5)


class _Residuals:
    """What the known components leave of a table, and the first component's share of that."""

    def __init__(
        self, sample: Sample, table: Array, center: Array, axes: Array, scores: Array
    ) -> None:
        root = np.sqrt(sample.weights)[:, None]
        fitted = np.where(sample.missing, 0.0, scores @ axes + center)
        directions = np.linalg.qr(np.column_stack([root, scores * root]))[0]
        left = ((table - fitted) * root).T
        unit = np.abs(left).max()
        # Empty cells put holes in the fitted part, which then leaks past the projection. It leaks
        # alike into the scrambled copies, so the holes are no evidence.
        leak = _project_off((fitted * root).T, axes, directions)
        self._blocks = sample.blocks
        self._axes, self._directions = axes.astype(np.float32), directions.astype(np.float32)
        self._leak, self._left, self._restored = (
            np.ascontiguousarray(each / unit, dtype=np.float32)
            for each in (leak, left, _restore_variances(left, axes))
        )

    def observed(self) -> float:
        return float(self._top_shares(self._left[None])[0])

    def by_chance(self, repeats: int, seed: int) -> Array:
        def scrambled(copies: int, random: np.random.Generator) -> Array:
            return self._top_shares(with_random_signs(self._restored, self._blocks, copies, random))

        return map_copies(scrambled, repeats, self._left.size, seed)

    def _top_shares(self, tables: Array) -> Array:
        left = _project_off(tables, self._axes, self._directions) + self._leak
        return eigenvalue_shares(left)[:, 0]


def _project_off(tables: Array, axes: Array, directions: Array) -> Array:
    """Take (k, p) axes out of the rows of (..., p, n) tables, and (n, k) out of their columns."""
    left = tables - axes.T @ (axes @ tables)
    left -= left @ directions @ directions.T
    return left


def _restore_variances(residuals: Array, axes: Array) -> Array:
    """Scale (p, n) residuals so that projecting them off the axes again keeps their variances.

    A column that the axes fit closely loses more by projection than the others. Left like that,
    the scrambled residuals would be more alike in size than the real ones, and lose to them.
    """
    wanted = np.einsum("ij,ij->i", residuals, residuals)
    leverage = (axes**2).sum(axis=0)
    variances = wanted.copy()
    for _ in range(50):
        # The diagonal of P diag(variances) P, where P = I - axesᵀ axes.
        mixed = (axes * variances) @ axes.T @ axes
        projected = variances * (1 - 2 * leverage) + (axes * mixed).sum(axis=0)
        variances *= wanted / np.maximum(projected, 1e-12 * wanted.max())
    return np.asarray(residuals * (np.sqrt(variances) / divisors(wanted))[:, None])
