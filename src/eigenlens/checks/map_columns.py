"""Which columns a map sorts the rows by: those in which neighbours on the map agree.

Agreement is 1 − (the mean difference between neighbours) / (that between any two rows): Geary's
index for a measure, whose differences are squared, and Cohen's kappa for a category.
"""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices

_TAIL = 0.01  # of each measure is clipped, so that a few wild values do not decide


@dataclass(frozen=True)
class Agreement:
    column: str
    score: float  # 1 if neighbours are equal in it, 0 if they are as unlike as any two rows
    shared: float | None = None  # of a category: the share of neighbours with a row's own level
    by_chance: float = 0.0


def category_agreement(name: str, codes: Indices, rows: Indices, others: Indices) -> Agreement:
    """`others` (rows, k) are the neighbours of `rows`. A code of −1 is missing."""
    own, theirs, counts = codes[rows, None], codes[others], np.bincount(codes[codes >= 0])
    known = (own >= 0) & (theirs >= 0)
    shared = float((known & (own == theirs)).sum() / max(known.sum(), 1))
    chance = float(counts @ (counts - 1.0) / max(counts.sum() * (counts.sum() - 1.0), 1))
    return Agreement(name, (shared - chance) / max(1 - chance, 1e-9), shared, chance)


def measure_agreement(values: Array) -> Array:
    """`values` is (1 + k, rows, columns): some rows, then their neighbours. NaN is missing."""
    ordered, last = np.sort(values[0], axis=0), np.isfinite(values[0]).sum(axis=0) - 1
    ends = np.outer([_TAIL, 1 - _TAIL], last).round().astype(int)
    low, high = np.take_along_axis(ordered, ends, axis=0)
    values = (np.clip(values, low, high) - low) / np.where(high > low, high - low, np.nan)
    near = _known_mean(np.square(values[1:] - values[0]))
    apart = 2 * _known_mean(np.square(values - _known_mean(values)))
    return np.asarray(np.nan_to_num(1 - near / apart))


def _known_mean(values: Array) -> Array:
    counts = np.isfinite(values).sum(axis=(0, 1))
    return np.asarray(np.nansum(values, axis=(0, 1)) / np.where(counts, counts, np.nan))
