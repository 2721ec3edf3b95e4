"""Which components hold more variance than they would if the columns were unrelated."""

from collections.abc import Callable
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
    # For rows in time, where chance keeps each column's rhythm: the components of their changes.
    in_changes: int | None = None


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


def _factors(squares: Array, variances: Array) -> Array:
    """What brings columns with these sums of squares into the ratios of `variances`."""
    return np.asarray(np.sqrt(variances / (variances.max() or 1.0)) / divisors(squares))


def _with_variances(sample: Sample, variances: Array, precision: type) -> Array:
    """(p, n) columns with sums of squares in these ratios, however many cells each has."""
    factors = _factors(np.einsum("ij,ij->j", sample.values, sample.values), variances)
    return np.ascontiguousarray((sample.values * factors).astype(precision, copy=False).T)


def _compare(
    sample: Sample, variances: Array, repeats: int, seed: int, precision: type
) -> ShuffleTest:
    count, width = sample.values.shape
    columns = _with_variances(sample, variances, precision)

    def weighed(tables: Array) -> Array:
        return _weigh(tables, sample.weights, variances) if sample.weighted else tables

    shuffler = Shuffler(columns, sample.missing.T, sample.blocks, seed)
    observed, chance = shuffler.compare(lambda tables: eigenvalue_shares(weighed(tables)), repeats)
    observed, (low, median, high) = observed[: count - 1], band(chance[:, : count - 1])
    leading = int(np.cumprod(_beats(observed, high, precision)).sum())
    # With the real components before it, the largest component of the remaining noise can beat
    # the shuffled table's second or third. It has to beat that noise's own first.
    if doubtful := [each for each in range(1, leading) if observed[each] <= high[0]]:
        edge = _noise_edge(weighed(columns), sample, leading)
        unit = high[0] / edge(0)
        for later in doubtful:
            if observed[later] <= (bar := min(unit * edge(later), high[0])):
                high[later], leading = bar, later
                break
    return ShuffleTest(observed, low, median, high, leading, (), repeats, count, width)


def _noise_edge(columns: Array, sample: Sample, most: int) -> Callable[[int], float]:
    """For k below `most`: the largest eigenvalue, if what k components leave were unrelated.

    For n rows of independent columns with variances d, the spectrum ends at the least value of
    b (1 + Σ d / (b - d) / n) with b above every d. A category's d are its indicators' eigenvalues.
    """
    table = columns.astype(float)
    fit = fit_pca(table.T, scale=False, ddof=0, n_components=most)
    blocks = np.split(np.arange(len(table)), np.flatnonzero(np.diff(sample.blocks)) + 1)
    categories = [(each, np.cov(table[each], ddof=0)) for each in blocks if len(each) > 1]
    evidence = effective_count(len(sample.rows), sample.weights) - 1

    def edge(k: int) -> float:
        # A component's variance includes some noise, which stays when the component goes.
        noise = (fit.total - fit.variances[:k].sum()) / (len(table) - k)
        known = fit.axes[:k].T * np.sqrt(np.maximum(fit.variances[:k] - noise, 0))
        left = fit.column_variances - (known**2).sum(axis=1)
        for block, covariance in categories:
            left[block] = np.linalg.eigvalsh(covariance - known[block] @ known[block].T)
        above = left.max() * (1 + np.geomspace(1e-3, 1e3, 100))
        sums = (left / (above[:, None] - left)).sum(axis=1)
        return float((above * (1 + sums / max(evidence - k, 1))).min())

    return edge


def _beats(observed: Array, high: Array, precision: type) -> Mask:
    """Rounding must not break a tie, as when shuffling cannot change a share."""
    return np.asarray(observed > high + 10 * np.finfo(precision).eps * observed[0])


def _weigh(tables: Array, weights: Array, variances: Array) -> Array:
    """(copies, p, n) columns centred and multiplied by √weight, in the ratios of `variances`."""
    weights = weights.astype(tables.dtype)
    weighed = (tables - (tables @ weights)[..., None]) * np.sqrt(weights)
    squares = np.einsum("...i,...i->...", weighed, weighed)
    weighed *= _factors(squares, variances)[..., None].astype(tables.dtype)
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
