"""A second look, in the columns whose own values come in lumps.

Standardising swells a column of mere noise and squeezes one that holds clusters, until a row's
neighbours are as often in the next cluster as in its own.
"""

from collections.abc import Iterator

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.clusters.overlap import cross_counts
from eigenlens.checks.clusters.points import FEW_VALUES

_BANDED = 7  # times denser on both sides of a stretch than within it
_STRADDLED = 5  # the same within one cluster, which has fewer rows to show it
_FLAT = 2.4  # kurtosis: 3 for a bell curve, 1.8 for an even spread, 1 for two tight lumps


def lumpy_columns(rows: Array, levels: Indices, found: Indices) -> Iterator[Indices]:
    """Sets of columns to try, if one has a nearly empty stretch that `found` clusters straddle."""
    varied = np.flatnonzero(levels > 2 * FEW_VALUES)  # a column with few values always would
    if len(rows) <= 2 * FEW_VALUES or not len(varied):
        return
    values = rows[:, varied] - rows[:, varied].mean(axis=0)
    contrast = _sparsest_stretch(values)
    if contrast.max() <= _BANDED:
        return
    kurtosis = (values**4).mean(axis=0) / values.var(axis=0) ** 2
    limit = min(_FLAT, 3 - 1.5 * np.sqrt(24 / len(values)))  # √(24/n) is its standard error
    is_lumpy = (contrast > _BANDED) | (kurtosis < limit)
    large = np.flatnonzero(np.bincount(found) > 2 * FEW_VALUES)
    parts = (values[np.ix_(found == each, is_lumpy)] for each in large)
    if any(_sparsest_stretch(part).max() > _STRADDLED for part in parts):
        lumpy = varied[is_lumpy]
        yield from [lumpy] * (1 < len(lumpy) < len(levels))
        yield from [varied[[contrast.argmax()]]] * (len(levels) > 1)


def _sparsest_stretch(columns: Array) -> Array:
    """For each column, how many times denser it is on both sides than somewhere in between."""
    run = max(10, len(columns) // 25)
    ordered = np.sort(columns, axis=0)
    widths = ordered[run:] - ordered[:-run]  # each holds the same number of rows
    widths[widths == 0] = np.inf  # ties are no lump
    below, above = np.minimum.accumulate(widths), np.minimum.accumulate(widths[::-1])[::-1]
    ratios = np.divide(
        widths, np.maximum(below, above), np.zeros_like(widths), where=widths < np.inf
    )
    return np.asarray(ratios.max(axis=0))


def refines(finer: Indices, coarser: Indices) -> bool:
    """Whether the first labels tell apart most of what the second do."""
    shared = cross_counts(finer, coarser)
    # The rows whose cluster would be guessed wrongly, knowing the finer one and knowing nothing.
    knowing, blind = (len(finer) - each for each in (shared.max(axis=1).sum(), shared.sum(0).max()))
    return bool(knowing <= blind / 3)
