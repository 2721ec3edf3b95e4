"""Components that strong ones hide from the plain shuffle test.

Shuffling spreads a strong component's variance over all the others, which lifts the bar for the
next. So we take the known components out, shuffle what is left, and take them out again.
"""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.chance import affordable_repeats, band, sample_blocks
from eigenlens.checks.shuffling import Shuffler, eigenvalue_shares
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.methods.pca.imputation import fit_imputer
from eigenlens.methods.sampling import Rows, Sample, divisors, take_sample
from eigenlens.parallel import serial_blas

MOST_WEAKER = 5
_LEVEL = 0.98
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
    blocks: Indices | None = None,
    weights: Array | None = None,
    seed: int = 0,
) -> Weaker:
    """Test one further component after another, until one fails."""
    count, width = standardised.shape
    short = min(count, width, _SHORT_SIDE)
    long = min(20_000, _CELLS // short)
    rows, columns = (long, short) if count >= width else (short, long)
    found = 0
    with serial_blas:
        sample = take_sample(
            standardised, rows=rows, columns=columns, weights=weights, blocks=blocks, seed=seed
        )
        block = sample_blocks(sample, blocks)
        # With nothing to take out, this would only be a second try at the plain test.
        while above_chance and found < MOST_WEAKER:
            if not _next_is_real(sample, block, above_chance + found, seed):
                break
            found += 1
    return Weaker(found, *sample.values.shape)


def _next_is_real(sample: Sample, block: Indices, known: int, seed: int) -> bool:
    count, width = sample.values.shape
    free = block[-1] + 1 - known
    # Ledermann's bound: past it, the columns' own variances can account for whatever is left.
    if free < 2 or free * (free + 1) // 2 <= block[-1] + 1 or count - known < 4:
        return False
    table = _comparable(sample, block)
    filled = table
    if sample.missing.any():
        gappy = np.where(sample.missing, np.nan, table)
        filled = fit_imputer(gappy, rank=known, scale=False, weights=sample.weights)[1]
    fit = fit_pca(filled, scale=False, weights=sample.weights, n_components=known + 2)
    if len(fit.axes) < known + 2:
        return False
    axes, scores = fit.axes[:known], fit.scores(filled, known)
    signal = np.where(sample.missing, 0.0, scores @ axes + fit.center)
    root = np.sqrt(sample.weights)
    known_rows = np.linalg.qr(np.column_stack([np.ones(count), scores]) * root[:, None])[0]
    noise = _restore_variances((table - signal).T, axes, block)

    def top_share(residuals: Array) -> Array:
        left = (residuals + signal.T) * root
        left -= axes.T @ (axes @ left)
        left -= left @ known_rows @ known_rows.T
        return eigenvalue_shares(left)[:, 0]

    shuffler = Shuffler(noise, sample.missing.T, block, seed + known)
    chance = shuffler.map(top_share, affordable_repeats(count, 3 * width))
    return bool(top_share((table - signal).T[None])[0] > band(chance, _LEVEL)[2])


def _comparable(sample: Sample, block: Indices) -> Array:
    return sample.values


def _restore_variances(residuals: Array, axes: Array, block: Indices) -> Array:
    """Scale (p, n) residuals so that projecting them off the axes again keeps their variances.

    A column that the axes fit closely loses more by projection than the others. Left like that,
    the shuffled residuals would be more alike in size than the real ones, and lose to them.
    """
    wanted = np.einsum("ij,ij->i", residuals, residuals)
    leverage = (axes**2).sum(axis=0)
    variances = wanted.copy()
    for _ in range(100):
        # The diagonal of P diag(variances) P, where P = I - axesᵀ axes.
        mixed = (axes * variances) @ axes.T @ axes
        projected = variances * (1 - 2 * leverage) + (axes * mixed).sum(axis=0)
        variances *= wanted / np.maximum(projected, 1e-12 * wanted.max())
    return np.ascontiguousarray(residuals * (np.sqrt(variances) / divisors(wanted))[:, None])
