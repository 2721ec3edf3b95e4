"""Which components hold more variance than they would if the columns were unrelated."""

from dataclasses import dataclass, replace

import numpy as np

from eigenlens.arrays import Array, Indices, Mask
from eigenlens.checks.shuffling import Shuffler, band, eigenvalue_shares
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.methods.sampling import Rows, Sample, divisors, effective_count, take_sample
from eigenlens.parallel import serial_blas

_LONG_SIDE = 20_000
_SHARED = 0.25  # of an unscaled component's variance, that the scaled table's real ones must hold


@dataclass(frozen=True)
class ShuffleTest:
    """Each component's share of variance, beside its share when every column is shuffled.

    `observed` is of the rows and columns tested, with empty cells at their column's mean, so it
    is what the band must be drawn against.
    """

    observed: Array
    low: Array  # the 5th percentile of the shuffled shares
    median: Array
    high: Array  # the 95th, raised where a component only tops the noise that earlier ones leave
    above_chance: int  # the leading components, up to the last that beats chance
    passed_over: tuple[int, ...]  # those among them (from 0) that lead by their units alone
    repeats: int
    rows: int
    columns: int


def shuffle_test(
    standardised: Rows,
    *,
    scaled: bool = True,
    seed: int = 0,
    blocks: Indices | None = None,
    weights: Array | None = None,
    repeats: int | None = None,
    rows: int | None = None,
) -> ShuffleTest:
    """Parallel analysis by permutation. NaN marks an empty cell.

    `scaled` says that the PCA divided each measure by its standard deviation.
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
        repeats = repeats or affordable_repeats(*sample.values.shape)
        equal = scaled_variances(sample)
        as_scaled = _compare(sample, equal, repeats, seed, np.float32)
        if scaled:
            return as_scaled
        unscaled = _compare(sample, sample.variances, repeats, seed, np.float64)
        real = _real_when_unscaled(sample, equal, as_scaled.above_chance, unscaled)
    leading = int(real.max(initial=-1)) + 1
    passed_over = tuple(np.setdiff1d(np.arange(leading), real).tolist())
    return replace(unscaled, above_chance=leading, passed_over=passed_over)


def affordable_shape(
    count: int, width: int, short_side: int = 800, cells: int = 2_000_000
) -> tuple[int, int]:
    """The most rows and columns to shuffle."""
    short = min(count, width, short_side)
    long = min(_LONG_SIDE, cells // short)
    return (long, short) if count >= width else (short, long)


def affordable_repeats(count: int, width: int) -> int:
    short = min(count, width)
    cost = count * width * (short + 100) + 6 * short**3  # copying, multiplying, eigenvalues
    return int(np.clip(1.2e10 // cost, 10, 199))


def scaled_variances(sample: Sample) -> Array:
    """1 for each measure that varies. A category's indicators keep the variances of their coding.

    Even a scaled table needs this: its observed cells vary more, the more of them were filled.
    """
    measures = np.bincount(sample.blocks)[sample.blocks] == 1
    return np.where(measures & (sample.variances > 0), 1.0, sample.variances)


def _with_variances(sample: Sample, variances: Array, precision: type) -> Array:
    """(p, n) columns with sums of squares in these ratios, however many cells each has."""
    squares = np.einsum("ij,ij->j", sample.values, sample.values)
    factors = np.sqrt(variances / (variances.max() or 1.0)) / divisors(squares)
    return np.ascontiguousarray((sample.values * factors).astype(precision, copy=False).T)


def _compare(
    sample: Sample, variances: Array, repeats: int, seed: int, precision: type
) -> ShuffleTest:
    count, width = sample.values.shape
    columns = _with_variances(sample, variances, precision)

    def shares(tables: Array) -> Array:
        if sample.weighted:
            tables = _weigh(tables, sample.weights, variances / (variances.max() or 1.0))
        return eigenvalue_shares(tables)[:, : count - 1]

    shuffler = Shuffler(columns, sample.missing.T, sample.blocks, seed)
    observed, chance = shuffler.compare(shares, repeats)
    low, median, high = band(chance)
    leading = int(np.cumprod(_beats(observed, high, precision)).sum())
    evidence = effective_count(count, sample.weights) - 1
    unit = high[0] / _noise_edge(median, evidence)
    for later in range(1, leading):
        # With the real components before it, the largest component of the remaining noise can
        # beat the shuffled table's second or third. It has to beat that noise's own first.
        bar = min(unit * _noise_edge(observed[later:], evidence - later), high[0])
        if observed[later] <= bar:
            high[later], leading = bar, later
            break
    return ShuffleTest(observed, low, median, high, leading, (), repeats, count, width)


def _noise_edge(spectrum: Array, count: float) -> float:
    """About where the largest of these eigenvalues would lie, if they were all noise.

    This is the Marchenko-Pastur edge of the white noise with the same first two moments.
    """
    total, count = max(spectrum.sum(), 1e-300), max(count, 1)
    level = max(spectrum @ spectrum / total - total / count, 0)
    return float((np.sqrt(level) + np.sqrt(total / count)) ** 2)


def _beats(observed: Array, high: Array, precision: type) -> Mask:
    """Rounding must not break a tie, as when shuffling cannot change a share."""
    return np.asarray(observed > high + 10 * np.finfo(precision).eps * observed[0])


def _weigh(tables: Array, weights: Array, variances: Array) -> Array:
    """(copies, p, n) columns centred and multiplied by √weight, with these sums of squares."""
    weights = weights.astype(tables.dtype)
    weighed = (tables - (tables @ weights)[..., None]) * np.sqrt(weights)
    squares = np.einsum("...i,...i->...", weighed, weighed)
    weighed *= (np.sqrt(variances) / divisors(squares))[..., None].astype(tables.dtype)
    return np.asarray(weighed)


def _real_when_unscaled(sample: Sample, equal: Array, related: int, test: ShuffleTest) -> Indices:
    """The unscaled components that beat the band and carry what the scaled table shows is real.

    The band alone misleads here. A column in large units makes a component that shuffling leaves
    as it is, which hides real ones behind it; and it beats the band once a real one overtakes it.
    """
    if not related:
        return np.arange(0)

    def unit_scores(table: Array, count: int) -> Array:
        fit = fit_pca(table, scale=False, weights=sample.weights, n_components=count)
        scores = fit.scores(table) * np.sqrt(sample.weights)[:, None]
        return np.asarray(scores / np.linalg.norm(scores, axis=0))

    real = unit_scores(_with_variances(sample, equal, np.float64).T, related)
    own = unit_scores(_with_variances(sample, sample.variances, np.float64).T, 2 * related + 20)
    shared = ((real.T @ own) ** 2).sum(axis=0)
    shared *= _beats(test.observed, test.high, np.float64)[: len(shared)]
    best = np.argsort(-shared, kind="stable")[:related]
    return np.asarray(best[shared[best] >= _SHARED])
