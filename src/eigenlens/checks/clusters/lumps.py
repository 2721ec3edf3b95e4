"""Columns whose own values hint at clusters. One with few values always would, and is skipped."""

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.clusters.points import FEW_VALUES, Points
from eigenlens.checks.clusters.valleys import EMPTY

_FLAT = 2.4  # kurtosis: 3 for a bell curve, 1.8 for an even spread, 1 for two tight lumps


def banded_columns(points: Points) -> list[int]:
    """Those with a nearly empty stretch between two full ones, the starkest first."""
    varied = _varied(points)
    contrast = _sparsest_stretch(points.columns[:, varied])
    return [int(varied[each]) for each in np.argsort(-contrast) if contrast[each] > 1 / EMPTY[0]]


def lumpy_columns(points: Points) -> tuple[int, ...]:
    """Those that are banded, or clearly flatter than a bell curve."""
    varied = _varied(points)
    values = points.columns[:, varied] - points.columns[:, varied].mean(axis=0)
    squares = np.square(values / values.std(axis=0))
    limit = min(_FLAT, 3 - 1.5 * np.sqrt(24 / len(values)))  # √(24/n) is its standard error
    flat = varied[np.square(squares).mean(axis=0) < limit]
    return tuple(sorted({*map(int, flat), *banded_columns(points)}))


def _varied(points: Points) -> Indices:
    return np.flatnonzero(points.levels > 2 * FEW_VALUES)


def _sparsest_stretch(columns: Array) -> Array:
    """For each column, how many times denser it is on both sides than somewhere in between."""
    run = max(10, len(columns) // 25)
    ordered = np.sort(columns, axis=0)
    widths = ordered[run:] - ordered[:-run]  # each holds the same number of rows
    below, above = np.minimum.accumulate(widths), np.minimum.accumulate(widths[::-1])[::-1]
    return np.asarray((widths / np.maximum(below, above)).max(axis=0, initial=0))
