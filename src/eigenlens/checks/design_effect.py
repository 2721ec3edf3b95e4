"""How many rows of a series or a panel are worth one independent row.

Two unrelated columns correlate by chance as far as both vary on the same scales of time. Each is
split into Haar wavelets: the differences between neighbouring rows, between neighbouring pairs,
and so on up to those between whole units. With m of them at a scale, which hold shares a and b of
the two variances, the correlation has the variance Σ ab / m (after Bartlett, 1935).
"""

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.serial import Timeline


def design_effects(first: Array, second: Array, timeline: Timeline) -> Array:
    """(first's columns, second's): that variance over the one for independent rows, at least 1."""
    shares, counts = _by_scale(np.column_stack([first, second]), timeline)
    width = first.shape[1]
    variances = shares[:, :width].T / np.maximum(counts, 1) @ shares[:, width:]
    return np.asarray(np.maximum(variances * counts.sum(), 1))


def effects_on_fit(predictors: Array, responses: Array, fitted: Array, timeline: Timeline) -> Array:
    """For testing the fit of each response. What counts is how its residuals persist.

    But a fit to a series that wanders takes the slowest part out of them. So the more they
    persist, the more the response itself is gone by.
    """
    both = design_effects(predictors, np.hstack([responses, responses - fitted]), timeline)
    whole, residual = both.mean(axis=0).reshape(2, -1)
    return np.asarray(whole.clip(residual, residual**2))


def _by_scale(values: Array, timeline: Timeline) -> tuple[Array, Indices]:
    """Each scale's share of each column's variance, and its number of wavelets."""
    order = timeline.order
    sums, sizes, units = values[order] - values.mean(axis=0), np.ones(len(order)), timeline.units
    places = np.arange(len(order)) - np.searchsorted(units[order], units[order])  # within a unit
    between, runs = [(1 / sizes) @ sums**2], [len(order)]
    while places.any():
        firsts = np.flatnonzero(places % 2 == 0)
        sums, sizes = np.add.reduceat(sums, firsts), np.add.reduceat(sizes, firsts)
        places = places[firsts] // 2
        between.append((1 / sizes) @ sums**2)
        runs.append(len(firsts))
    squares = -np.diff(between, axis=0, append=0)
    return squares / np.maximum(between[0], np.finfo(float).tiny), -np.diff(runs, append=1)
