"""Filling empty cells by regularised iterative PCA (Josse and Husson's method, as in missMDA).

With axes V and eigenvalues λ, a standardised row z is fitted by z Aᵀ A, where
A = diag(√(1 - σ²/λ)) V shrinks each component by its share of noise. The filled table is the
fixed point at which every empty cell equals its own fit. For one row that is a small linear
system, which we solve outright: it takes far fewer rounds than substituting, and gives a row the
same fill alone as within the table.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.arrays import Array, Indices, Mask, random_stream, sample_rows
from eigenlens.errors import InputError, option
from eigenlens.methods.pca.leading import leading_axes
from eigenlens.methods.pca.moments import squarable
from eigenlens.methods.sampling import Rows, centred, divisors, row_blocks, take_sample
from eigenlens.notes import counted
from eigenlens.parallel import map_threads, serial_blas

_FIT_CELLS = 2_000_000  # the model is fitted to a sample of rows beyond this
_EXACT_CELLS = 100_000  # smaller tables are iterated until the fill stops changing
_FOLDS = 8  # a large table has enough hidden cells in the first few
_WILD = 4  # standard deviations
_RANKS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30)


@dataclass(frozen=True)
class Imputer:
    """What is needed to fill a row. It holds none of the rows that it was fitted to."""

    center: Array  # (p,)
    scale: Array  # (p,)
    factors: Array  # (rank, p), the shrunken axes A
    rows: int  # how many rows it was fitted to
    converged: bool = True

    @property
    def rank(self) -> int:
        return len(self.factors)

    def fill(self, values: Array) -> Array:
        """A copy with every NaN filled from the other cells of its own row."""
        filled = np.empty(values.shape)

        def fill_block(rows: slice) -> None:
            block = filled[rows]
            block[:] = values[rows]
            _Gaps(np.isnan(block), self.rank).fill(block, self)

        map_threads(fill_block, row_blocks(*values.shape))
        return filled


@dataclass(frozen=True)
class CrossValidation:
    """How well each number of components predicts cells that were hidden from it."""

    ranks: Indices  # those tried, from 0
    errors: Array  # mean squared error, as a share of the column means'
    best: int
    at_limit: bool  # the largest rank that is ever tried was the best, so more may be better
    rows: int
    columns: int


def fit_imputer(
    values: Array,
    *,
    rank: int | None,
    scale: bool | Array = True,
    blocks: Indices | None = None,
    weights: Array | None = None,
    seed: int = 0,
) -> tuple[Imputer, Array]:
    """The model and the filled table. Rank 0 fills with means; None chooses by cross-validation.

    `scale` may give the columns' divisors.
    """
    count, width = values.shape
    tame, unit = squarable(values)
    if (unit != 1).any() and scale is not False:
        given = scale if scale is True else scale / unit
        fit = fit_imputer(tame, rank=rank, scale=given, blocks=blocks, weights=weights, seed=seed)
        return replace(fit[0], center=fit[0].center * unit, scale=fit[0].scale * unit), fit[
            1
        ] * unit
    usable = np.arange(count) if weights is None else np.flatnonzero(weights > 0)
    if rank is None:
        rank = cross_validate(values, scale=scale, blocks=blocks, weights=weights, seed=seed).best
    elif rank > (most := largest_rank(len(usable), width)):
        raise InputError(
            f"{counted(len(usable), 'row')} of {counted(width, 'column')} can be filled from at"
            f" most {counted(most, 'component')}, not {rank}. Lower {option('impute_rank')}."
        )
    if rank == 0:
        imputer = Imputer(_means(values, weights), np.ones(width), np.empty((0, width)), count)
    else:
        rows = usable[sample_rows(len(usable), max(_FIT_CELLS // width, 500, 10 * rank), seed)]
        shares = np.ones(len(rows)) if weights is None else weights[rows]
        with serial_blas:
            imputer = _fit(values[rows], shares / shares.sum(), rank, scale)
    return imputer, imputer.fill(values)


def shrunken(axes: Array, variances: Array, noise: float) -> Array:
    """The factors A of an imputer, from components and the variance of the noise in each."""
    # The floor keeps a row solvable when the table has no noise and the row few cells.
    noise_share = np.clip(noise / np.maximum(variances, 1e-300), 1e-9, 1)
    signal = np.where(variances > 1e-14 * variances[:1], 1 - noise_share, 0)
    return np.asarray(np.sqrt(signal)[:, None] * axes)


def fill_standardised(rows: Array, factors: Array) -> Array:
    """A copy of rows that are already centred and scaled, filled from these factors."""
    filled, width = np.array(rows, dtype=float), rows.shape[1]
    model = Imputer(np.zeros(width), np.ones(width), factors, 0)
    _Gaps(np.isnan(filled), model.rank).fill(filled, model)
    return filled


def largest_rank(count: int, width: int) -> int:
    """One dimension must be left over, to measure the noise by."""
    return max(min(count - 1, width) - 1, 0)


def validated_shape(count: int, width: int) -> tuple[int, int]:
    """The rows and columns that cross-validation uses."""
    columns = min(width, max(200, 150_000 // count))
    return min(count, 150_000 // columns), columns


def cross_validate(
    values: Rows,
    *,
    scale: bool | Array = True,
    blocks: Indices | None = None,
    weights: Array | None = None,
    seed: int = 0,
) -> CrossValidation:
    """Hide cells, fill them at each rank in turn, and stop once the error has stopped falling.

    Columns that share a number in `blocks` are hidden together, since a category's other
    indicators would give a hidden one away.
    """
    rows, width = validated_shape(*values.shape)
    sample = take_sample(
        values, rows=rows, columns=width, blocks=blocks, weights=weights, seed=seed
    )
    deviations = divisors(sample.variances)
    # Unclipped, the few wildest cells would settle the choice.
    table = np.clip(sample.values, -_WILD * deviations, _WILD * deviations)
    if isinstance(scale, np.ndarray):
        table /= scale[sample.columns]
    else:
        table /= deviations if scale else deviations.max()
    cells = random_stream(seed, "hidden cells").permutation(len(table) * (sample.blocks[-1] + 1))
    fold = (cells % _FOLDS).reshape(len(table), -1)[:, sample.blocks]
    trials = [
        _Trial(table, sample.missing, (fold == each) & ~sample.missing, sample.weights)
        for each in range(np.clip(40_000 // table.size, 1, _FOLDS))
    ]
    ranks, errors = [0], [np.concatenate([trial.errors() for trial in trials])]
    with serial_blas:
        for rank in _RANKS:
            stale = len(ranks) - 1 - np.argmin(np.sum(errors, axis=1))
            if rank > largest_rank(*table.shape) or stale > 2:
                break
            ranks.append(rank)
            errors.append(np.concatenate([trial.errors_at(rank) for trial in trials]))
    best, totals = ranks[_simplest_of_the_best(np.array(errors))], np.sum(errors, axis=1)
    relative = totals / (totals[0] or 1.0)
    return CrossValidation(np.array(ranks), relative, best, best == _RANKS[-1], *table.shape)


def _simplest_of_the_best(errors: Array) -> int:
    """The first row of (ranks, cells) whose total is as low as any, but for chance or a trifle."""
    best = errors[errors.sum(axis=1).argmin()]
    gain = errors[0].sum() - best.sum()
    trifle = min(0.01 * best.sum(), 0.03 * gain) + 1e-4 * gain
    standard_errors = (errors - best).std(axis=1) * np.sqrt(len(best))
    return int(np.argmax((errors - best).sum(axis=1) <= np.maximum(standard_errors, trifle)))


def _means(values: Array, weights: Array | None) -> Array:
    shares = np.ones(len(values)) if weights is None else weights
    sums = np.zeros((2, values.shape[1]))
    for rows in row_blocks(*values.shape):
        present = ~np.isnan(values[rows])
        sums += np.einsum("i,sij->sj", shares[rows], [np.where(present, values[rows], 0), present])
    return np.asarray(sums[0] / np.where(sums[1] > 0, sums[1], 1))


def _fit(values: Array, weights: Array, rank: int, scale: bool | Array) -> Imputer:
    table, missing = centred(values, weights)
    filling = _Filling(table, missing, weights, rank, scale)
    tolerance, rounds = (1e-10, 1000) if table.size <= _EXACT_CELLS else (1e-3, 40)
    imputer = filling.settle(rank, tolerance, rounds)
    return replace(imputer, center=imputer.center + _means(values, weights))


class _Gaps:
    """Where a table's empty cells are, in batches of rows that have about as many."""

    def __init__(self, missing: Mask, rank: int) -> None:
        self._missing = missing
        self._batches = list(self._batched(missing, rank))

    @staticmethod
    def _batched(missing: Mask, rank: int) -> Iterator[tuple[Indices, Indices, Mask]]:
        counts = missing.sum(axis=1)
        waiting = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        while len(waiting):
            most = counts[waiting[0]]
            rows, waiting = np.split(waiting, [max(1, 100_000 // (most * max(rank, 1)))])
            used = np.arange(most) < counts[rows, None]
            columns = np.full(used.shape, missing.shape[1])  # short rows point at a zero factor
            columns[used] = np.nonzero(missing[rows])[1]
            yield rows, columns, used

    def fill(self, table: Array, model: Imputer) -> None:
        """Overwrite the empty cells of `table` with the model's fixed point."""
        factors = np.vstack([model.factors.T, np.zeros(model.rank)])  # (p + 1, k)
        for rows, columns, used in self._batches:
            block, missing = table[rows], self._missing[rows]
            known = np.where(missing, 0.0, block - model.center) @ (model.factors / model.scale).T
            fitted = _solve_gaps(factors[columns], known[:, :, None])[:, :, 0]
            where = columns[used]
            block[missing] = model.center[where] + model.scale[where] * fitted[used]
            table[rows] = block


def _solve_gaps(gaps: Array, known: Array) -> Array:
    """z = G (known + Gᵀ z) for each row's (m, k) factors G, by the smaller of two systems."""
    _, empty, rank = gaps.shape
    if empty < rank:
        return np.linalg.solve(np.eye(empty) - gaps @ gaps.mT, gaps @ known)
    return gaps @ np.linalg.solve(np.eye(rank) - gaps.mT @ gaps, known)


class _Filling:
    """A table whose empty cells are refilled, round by round, from its own components."""

    def __init__(
        self, table: Array, missing: Mask, weights: Array, rank: int, scale: bool | Array
    ) -> None:
        self.table = table
        self._cells = np.flatnonzero(missing)
        self._gaps = _Gaps(missing, rank)
        self._weights = weights
        self._scale = scale
        self._axes: Array | None = None
        spreads = divisors(np.einsum("i,ij,ij->j", weights, table, table))
        self._units = spreads[self._cells % table.shape[1]]

    def settle(self, rank: int, tolerance: float, rounds: int) -> Imputer:
        """Refill until the cells move by less than `tolerance` standard deviations."""
        for _ in range(rounds):
            before, model = self.table.take(self._cells), self._model(rank)
            self._gaps.fill(self.table, model)
            moves = (self.table.take(self._cells) - before) / self._units
            if moves @ moves <= tolerance**2 * len(moves):
                return model
        return replace(model, converged=bool(moves @ moves <= 1e-4 * len(moves)))

    def _model(self, rank: int) -> Imputer:
        count, width = self.table.shape
        center = self._weights @ self.table
        scaled = self.table - center
        scaled *= np.sqrt(self._weights)[:, None]
        variances = np.einsum("ij,ij->j", scaled, scaled)
        if isinstance(self._scale, np.ndarray):
            scale = self._scale
        else:
            scale = divisors(variances) if self._scale else np.ones(width)
        scaled /= scale
        spectrum, self._axes = leading_axes(scaled, rank + 1, self._axes)
        left_over = variances @ scale**-2.0 - spectrum[:rank].sum()
        freedom = (count - 1 - rank) * (width - rank)
        noise = min(count * width / min(width, count - 1) * left_over / freedom, spectrum[rank])
        return Imputer(center, scale, shrunken(self._axes[:rank], spectrum[:rank], noise), count)


class _Trial:
    """One fold of the cross-validation. Each rank starts from the fill of the rank before."""

    def __init__(self, table: Array, missing: Mask, hidden: Mask, weights: Array) -> None:
        self._hidden = np.flatnonzero(hidden)
        self._weights = weights[self._hidden // table.shape[1]]
        masked = np.where(missing | hidden, np.nan, table)
        self._truth = (table - _means(masked, weights)).take(self._hidden)
        self._filling = _Filling(*centred(masked, weights), weights, 10, scale=False)

    def errors(self) -> Array:
        misses = self._filling.table.take(self._hidden) - self._truth
        return np.asarray(self._weights * misses**2)

    def errors_at(self, rank: int) -> Array:
        self._filling.settle(rank, tolerance=0.02, rounds=5)
        return self.errors()
