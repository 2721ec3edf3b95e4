"""Which components hold more variance than they would if the columns were unrelated."""

from dataclasses import dataclass, replace

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.shuffling import Shuffler, eigenvalue_shares
from eigenlens.methods.sampling import Rows, Sample, divisors, take_sample
from eigenlens.parallel import serial_blas

_SHORT_SIDE = 800
_LONG_SIDE = 20_000
_CELLS = 2_400_000
_TIE = 1e-6  # relative; single precision must not break a tie between equal shares


@dataclass(frozen=True)
class ShuffleTest:
    """Each component's share of variance, beside its share when every column is shuffled.

    `observed` is of the rows and columns tested, with empty cells at their column's mean, so it
    is what the band must be drawn against.
    """

    observed: Array
    low: Array  # the 5th percentile of the shuffled shares
    median: Array
    high: Array  # the 95th
    above_chance: int  # the leading components, up to the last that beats chance
    passed_over: tuple[int, ...]  # those among them (from 0) that lead by their units alone
    repeats: int
    rows: int
    columns: int


def shuffle_test(
    standardised: Rows,
    *,
    seed: int = 0,
    blocks: Indices | None = None,
    weights: Array | None = None,
    repeats: int | None = None,
    rows: int | None = None,
) -> ShuffleTest:
    """Parallel analysis by permutation. NaN marks an empty cell.

    Columns that share a number in `blocks`, such as one category's indicators, move together.
    `repeats` and `rows` are by default as many as keep the test about as quick as the PCA.
    """
    most_rows, most_columns = affordable_shape(*standardised.shape)
    with serial_blas:
        sample = take_sample(
            standardised,
            rows=rows or most_rows,
            columns=most_columns,
            weights=weights,
            blocks=blocks,
            seed=seed,
        )
        block = sample_blocks(sample, blocks)
        repeats = repeats or affordable_repeats(*sample.values.shape)
        variances = sample.variances
        equalised = _equalised(variances, block)
        if equalised is None:
            return _compare(sample, variances, block, repeats, seed, np.float32)
        test = _compare(sample, variances, block, repeats, seed, np.float64)
        related = _compare(sample, equalised, block, repeats, seed, np.float32).above_chance
    return _past_large_columns(test, related)


def affordable_shape(count: int, width: int) -> tuple[int, int]:
    """The most rows and columns to shuffle."""
    short = min(count, width, _SHORT_SIDE)
    long = min(_LONG_SIDE, _CELLS // short)
    return (long, short) if count >= width else (short, long)


def affordable_repeats(count: int, width: int) -> int:
    short = min(count, width)
    cost = count * width * (short + 100) + 6 * short**3  # copying, multiplying, eigenvalues
    return int(np.clip(1.6e10 // cost, 10, 199))


def sample_blocks(sample: Sample, blocks: Indices | None) -> Indices:
    """The block of each sampled column, numbered in the sample's own order."""
    if blocks is None:
        return np.arange(len(sample.columns))
    named = blocks[sample.columns]
    return np.concatenate([[0], np.cumsum(named[1:] != named[:-1])])


def band(draws: Array, level: float = 0.95) -> tuple[Array, Array, Array]:
    """The low, middle and high values of (repeats, ...) draws; one more tops `high` 1 - level."""
    repeats = len(draws)
    if (repeats + 1) * (1 - level) >= 2:
        low, median, high = np.quantile(draws, [1 - level, 0.5, level], axis=0, method="weibull")
        return low, median, high
    from scipy.special import stdtrit

    # Too few draws for a percentile, so a normal prediction interval stands in.
    reach = stdtrit(repeats - 1, level) * np.sqrt(1 + 1 / repeats) * draws.std(axis=0, ddof=1)
    mean = draws.mean(axis=0)
    return np.maximum(mean - reach, 0), mean, mean + reach


def weigh(tables: Array, weights: Array, variances: Array) -> Array:
    """(..., p, n) columns centred and multiplied by √weight, with these sums of squares."""
    weights = weights.astype(tables.dtype)
    weighed = (tables - (tables @ weights)[..., None]) * np.sqrt(weights)
    squares = np.einsum("...i,...i->...", weighed, weighed)
    weighed *= (np.sqrt(variances) / divisors(squares))[..., None].astype(tables.dtype)
    return np.asarray(weighed)


def _compare(
    sample: Sample, variances: Array, block: Indices, repeats: int, seed: int, precision: type
) -> ShuffleTest:
    count, width = sample.values.shape
    variances = variances / (variances.max() or 1.0)
    # Each column keeps its variance, however many of its cells are empty.
    squares = np.einsum("ij,ij->j", sample.values, sample.values)
    columns: Array = np.empty((width, count), dtype=precision)
    np.multiply(sample.values.T, (np.sqrt(variances) / divisors(squares))[:, None], out=columns)

    def shares(tables: Array) -> Array:
        if sample.weighted:
            tables = weigh(tables, sample.weights, variances)
        return eigenvalue_shares(tables)[:, : count - 1]

    observed = shares(columns[None])[0]
    low, median, high = band(Shuffler(columns, sample.missing.T, block, seed).map(shares, repeats))
    tie = _TIE if precision is np.float32 else _TIE**2
    leading = int(np.cumprod(observed > high + tie * observed[0]).sum())
    return ShuffleTest(observed, low, median, high, leading, (), repeats, count, width)


def _equalised(variances: Array, block: Indices) -> Array | None:
    """The variances with every numeric column's made equal; None if they nearly are."""
    numeric = (np.bincount(block)[block] == 1) & (variances > 0)
    if not numeric.any() or variances[numeric].max() < 2 * variances[numeric].min():
        return None
    return np.where(numeric, 1.0, variances)


def _past_large_columns(test: ShuffleTest, related: int) -> ShuffleTest:
    """Look beyond components that lead only because one column is in large units.

    Shuffling leaves such a component as it is, so it would hide real ones behind it. We look for
    as many as the same table shows when its columns are scaled, which keeps false alarms rare.
    """
    beating = np.flatnonzero(test.observed > test.high + _TIE**2 * test.observed[0])[:related]
    if len(beating) <= test.above_chance:
        return test
    last = int(beating[-1])
    passed_over = tuple(np.setdiff1d(np.arange(last), beating).tolist())
    return replace(test, above_chance=last + 1, passed_over=passed_over)
