"""Checks against chance for rows that follow one another in time.

Unrelated series that wander look related, and shuffled rows do not wander. So chance is made of
copies that keep each column's own rhythm: the column is split into waves (its cosine transform),
and each wave gets a random sign. For a random walk the waves are independent, so this is exact.
The transform is orthonormal, so the waves have the eigenvalues of the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.arrays import Array, Indices, dense, sample_rows
from eigenlens.checks.chance import (
    ShuffleTest,
    affordable_repeats,
    affordable_shape,
    scaled_variances,
)
from eigenlens.checks.shuffling import band, eigenvalue_shares, map_copies, with_random_signs
from eigenlens.methods.sampling import Rows, Sample, divisors, take_sample
from eigenlens.parallel import serial_blas

_LEVEL = 0.975  # for each of two tests
_SMOOTH = 0.6  # the autocorrelation of changes
_ALIGNED = 0.2  # of an axis, that must lie among the real axes of the changes
_ABRUPT = 0.6  # of the way between two clusters, in one step
_SETTLED = 0.25  # the autocorrelation of the rows about their clusters' centres
_FEWEST_VISITS = 5


@dataclass(frozen=True)
class Timeline:
    """Where each row stands in time."""

    units: Indices  # (rows,) the series that it belongs to
    times: Indices  # (rows,) its rank in time

    def of(self, rows: Indices) -> "Timeline":
        return Timeline(self.units[rows], self.times[rows])

    @property
    def order(self) -> Indices:
        return np.lexsort((self.times, self.units))

    def steps(self) -> tuple[Indices, Indices]:
        """Each row that has a successor in its unit, and that successor."""
        order = self.order
        within = np.diff(self.units[order]) == 0
        return order[:-1][within], order[1:][within]


def serial_test(
    standardised: Rows,
    timeline: Timeline,
    *,
    scaled: bool = True,
    seed: int = 0,
    blocks: Indices | None = None,
    weights: Array | None = None,
) -> ShuffleTest:
    """As `shuffle_test`. A component is real if it beats the copies, or if the changes confirm it.

    A wandering series holds few independent values, and its changes hold many. So the changes find
    a driver that the series share step by step, and the levels one that is slow or seasonal.
    """
    rows, columns = affordable_shape(*standardised.shape)
    with serial_blas:
        sample = take_sample(
            standardised, rows=rows, columns=columns, weights=weights, blocks=blocks, seed=seed
        )
        timeline = timeline.of(sample.rows)
        order = timeline.order
        table, units = _bridged(sample, order), timeline.units[order]
        within = np.diff(units) == 0
        equal = scaled_variances(sample)
        waves = _sized(_waves(table, units, levels=True), equal if scaled else sample.variances)
        levels = _compare(waves, sample, seed)
        if within.sum() < len(np.unique(units)) + 3:
            return levels
        changes = np.diff(table, axis=0)[within]
        steps = _waves(_evened(changes), units[1:][within], levels=False)
        shared = _compare(_sized(steps, equal), sample, seed).above_chance
        # The directions in which the shared changes move the columns, in the levels' own scale.
        drivers = np.linalg.svd(_sized(steps, equal), full_matrices=False)[0][:, :shared]
        moved = (steps.T @ drivers) * (_norms(waves) / divisors(_norms(table) ** 2))[:, None]
        axes = np.linalg.svd(waves, full_matrices=False)[2][:shared]
        aligned = ((axes @ np.linalg.qr(moved)[0]) ** 2).sum(axis=1) >= _ALIGNED
    confirmed = int(np.cumprod(aligned).sum())
    # Where even the changes wander, the levels' waves are in step with one another by nature.
    smooth = np.median(autocorrelations(changes[:-1], changes[1:])) > _SMOOTH
    real = confirmed if smooth else max(levels.above_chance, confirmed)
    return replace(levels, above_chance=real, in_changes=shared)


def persists(values_at: Callable[[Indices], Array], timeline: Timeline) -> bool:
    """Whether, in a good part of the columns, a row is much like the one before it."""
    before, after = timeline.steps()
    some = sample_rows(len(before), 500, 0)
    if len(some) < 8:
        return False
    likeness = autocorrelations(dense(values_at(before[some])), dense(values_at(after[some])))
    return bool(np.quantile(likeness, 0.75) > max(0.3, 2.2 / np.sqrt(len(some))))


def autocorrelations(before: Array, after: Array) -> Array:
    """Of each column, between rows and their successors. Pairs with an empty cell are skipped."""
    known = ~np.isnan(before + after)
    count = np.maximum(known.sum(axis=0), 1)
    before, after = (
        np.where(known, each - each.sum(axis=0, where=known) / count, 0) for each in (before, after)
    )
    return np.asarray(
        (before * after).sum(axis=0) / divisors((_norms(before) * _norms(after)) ** 2)
    )


def _bridged(sample: Sample, order: Indices) -> Array:
    """The weighted rows in order. Gaps are bridged: the mean would put one jump in many columns."""
    table, missing = sample.values[order], sample.missing[order]
    for column in np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0)):
        gaps, known = np.flatnonzero(missing[:, column]), np.flatnonzero(~missing[:, column])
        table[gaps, column] = np.interp(gaps, known, table[known, column])
    weights = sample.weights[order]
    return np.asarray((table - weights @ table) * np.sqrt(weights)[:, None])


def _waves(table: Array, units: Indices, *, levels: bool) -> Array:
    """The cosine transform of each unit's rows. Of changes, without their mean (the drift)."""
    from scipy.fft import dct

    _, starts, lengths = np.unique(units, return_index=True, return_counts=True)
    parts, slopes = [], np.zeros((len(starts), table.shape[1]))
    for length in np.unique(lengths):
        runs = table[starts[lengths == length, None] + np.arange(length)]  # (units, length, p)
        if levels and length > 2:  # a trend would spread over many waves, all in step
            line = np.linspace(-1, 1, length)
            line /= np.linalg.norm(line)
            slopes[lengths == length] = line @ runs
            runs = runs - line[:, None] * slopes[lengths == length, None]
        parts.append(dct(runs, axis=1, norm="ortho")[:, 1:])
    if levels:
        roots = np.sqrt(lengths)
        parts.append(_unrelated(np.add.reduceat(table, starts) / roots[:, None], slopes, roots))
    return np.concatenate([part.reshape(-1, table.shape[1]) for part in parts])


def _unrelated(means: Array, slopes: Array, roots: Array) -> Array:
    """The units' means and slopes, turned so that random signs break no tie between them.

    There are two ties. Centred means cancel, so a mirror puts their sum, which is zero, first.
    And where the series start from one value, as indices do, a unit's mean follows its slope.
    """
    normal = roots / np.linalg.norm(roots)
    normal[0] += 1
    both = np.stack([means, slopes])  # (2, units, p)
    both -= normal[:, None] * (normal @ both)[:, None] / normal[0]
    contrasts = both[:, 1:].reshape(2, -1)
    turned = np.linalg.eigh(contrasts @ contrasts.T)[1].T @ contrasts
    return np.vstack([both[:, 0], turned.reshape(-1, means.shape[1])])


def _evened(changes: Array) -> Array:
    """Rows of like size. Calm and stormy spells, or gaps in time, would seem to tie the columns."""
    centred = changes - changes.mean(axis=0)
    squares = (centred**2 / divisors(_norms(centred) ** 2) ** 2).sum(axis=1)
    # A few columns say little of a row's size, so the usual size counts too.
    return np.asarray(centred / divisors(squares + np.median(squares))[:, None])


def _norms(table: Array) -> Array:
    return np.asarray(np.linalg.norm(table, axis=0))


def _sized(table: Array, variances: Array) -> Array:
    return np.asarray(table * np.sqrt(variances / variances.max()) / divisors(_norms(table) ** 2))


def _compare(waves: Array, sample: Sample, seed: int) -> ShuffleTest:
    count, width = sample.values.shape
    columns = np.ascontiguousarray(waves.T, dtype=np.float32)

    def flipped(copies: int, random: np.random.Generator) -> Array:
        return eigenvalue_shares(with_random_signs(columns, sample.blocks, copies, random))

    repeats = affordable_repeats(count, 2 * width)
    observed = eigenvalue_shares(columns[None])[0, : count - 1]
    chance = map_copies(flipped, repeats, columns.size, seed)
    low, median, high = band(chance[:, : count - 1], _LEVEL)
    leading = int(np.cumprod(observed > high + 1e-6).sum())
    return ShuffleTest(observed, low, median, high, leading, (), repeats, count, width, 0)


def only_wandering(points: Array, labels: Indices, timeline: Timeline) -> bool:
    """Whether these clusters are no more than the places where a series happened to linger.

    In a real state the series stops wandering, or enters it by a jump, or comes back to it again
    and again. In a panel each unit is one visit.
    """
    count = int(labels.max()) + 1
    centres = np.stack([points[labels == each].mean(axis=0) for each in range(count)])
    before, after = timeline.steps()
    offsets = points - centres[labels]
    if np.sum(offsets[before] * offsets[after]) < _SETTLED * np.sum(offsets[before] ** 2):
        return False
    moves = labels[before] != labels[after]
    ways = centres[labels[after[moves]]] - centres[labels[before[moves]]]
    steps = points[after[moves]] - points[before[moves]]
    if moves.any() and np.median((steps * ways).sum(axis=1) / (ways**2).sum(axis=1)) >= _ABRUPT:
        return False
    # A visit reaches the inner half of a cluster, so that dithering at a border is not counted.
    distances = np.linalg.norm(offsets, axis=1)
    radii = np.array([np.median(distances[labels == each]) for each in range(count)])
    inner = timeline.order[(distances <= radii[labels])[timeline.order]]
    new = (np.diff(labels[inner], prepend=-1) != 0) | (
        np.diff(timeline.units[inner], prepend=-1) != 0
    )
    return bool(np.median(np.bincount(labels[inner[new]], minlength=count)) < _FEWEST_VISITS)
