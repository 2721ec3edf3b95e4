"""The part of a table that a costly computation works on, and its moments when cells are empty."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from eigenlens.arrays import Array, Indices, Mask, sample_rows, standardise
from eigenlens.methods.pca.moments import squarable
from eigenlens.parallel import chunks, serial_blas

_BLOCK_CELLS = 250_000


@dataclass(frozen=True)
class Standardised:
    """A dense or sparse table that is centred and scaled only as its rows are asked for."""

    values: Any
    center: Array
    scale: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], len(self.center)

    def __getitem__(self, rows: slice | Indices) -> Array:
        return standardise(self.values[rows], self.center, self.scale)


Rows: TypeAlias = Array | Standardised


@dataclass(frozen=True)
class Sample:
    """Some or all of a table, centred on the cells that it has."""

    values: Array  # (m, q) float64, zero where a cell is empty
    missing: Mask  # (m, q)
    weights: Array  # (m,), positive, summing to 1
    rows: Indices  # (m,) positions in the table
    columns: Indices  # (q,)
    blocks: Indices  # (q,) from 0: neighbouring columns that stand for one category share a number

    @cached_property
    def gappy(self) -> bool:
        return bool(self.missing.any())

    @cached_property
    def variances(self) -> Array:
        """Of each column's observed cells, with the divisor n."""
        return _observed_mean(self.values**2, self.missing, self.weights)

    @property
    def weighted(self) -> bool:
        return bool(np.ptp(self.weights) > 0)


def take_sample(
    table: Rows,
    *,
    rows: int,
    columns: int | None = None,
    weights: Array | None = None,
    blocks: Indices | None = None,
    seed: int = 0,
) -> Sample:
    """At most so many rows and columns, in an order that depends on their values alone.

    Seeded draws made in that order give the same answer however the table was sorted. Without a
    limit on columns, they all stay where they are. Rows of no weight are left out.
    """
    if weights is None:
        chosen = sample_rows(table.shape[0], rows, seed)
        shares = np.ones(len(chosen))
    else:
        counted = np.flatnonzero(weights > 0)
        chosen = counted[sample_rows(len(counted), rows, seed)]
        shares = np.asarray(weights[chosen], dtype=float)
    shares = shares / shares.sum()
    kept = sample_rows(table.shape[1], columns or table.shape[1], seed + 1)
    with serial_blas:
        values, missing = centred(_gather(table, chosen, kept), shares)
        down, across = _order_by_content(values, shares)
    if columns is not None:
        if blocks is not None:
            across = _blocks_together(across, blocks[kept])
        values, missing, kept = values.take(across, 1), missing.take(across, 1), kept[across]
    named = kept if blocks is None else blocks[kept]
    numbered = np.concatenate([[0], np.cumsum(named[1:] != named[:-1])])
    return Sample(values[down], missing[down], shares[down], chosen[down], kept, numbered)


def rows_within(cells: int, width: int) -> int:
    """How many rows to sample, for a cost of about so many cells."""
    return int(np.clip(cells // width, 200, 20_000))


def row_blocks(count: int, width: int) -> list[slice]:
    """Runs of rows that are small enough to stay in the cache."""
    return chunks(count, max(1, _BLOCK_CELLS // width))


def effective_count(count: int, weights: Array | None) -> float:
    """The number of equally weighted rows that would be as informative (Kish's formula)."""
    return count if weights is None else float(weights.sum() ** 2 / (weights @ weights))


def centred(table: Array, weights: Array) -> tuple[Array, Mask]:
    """Each cell less its column's observed mean, with zero for empty cells; and which those are."""
    missing = np.isnan(table)
    # Subtracting a value of the column first leaves a constant column exactly zero.
    values = np.subtract(table, np.fmax.reduce(table, axis=0), dtype=float)
    np.copyto(values, 0.0, where=missing)
    values -= _observed_mean(values, missing, weights)
    np.copyto(values, 0.0, where=missing)
    return values, missing


def divisors(variances: Array) -> Array:
    """Standard deviations, with 1 for a column that does not vary."""
    return np.sqrt(np.where(variances > 0, variances, 1.0))


def _gather(table: Rows, rows: Indices, columns: Indices) -> Array:
    if len(columns) == table.shape[1]:
        return table[rows]
    blocks = row_blocks(len(rows), table.shape[1])
    return np.concatenate([table[rows[block]].take(columns, axis=1) for block in blocks])


def _observed_mean(values: Array, missing: Mask, weights: Array) -> Array:
    present = weights @ ~missing if missing.any() else weights.sum()
    return np.asarray(weights @ values / np.where(present > 0, present, 1.0))


def _order_by_content(values: Array, weights: Array) -> tuple[Indices, Indices]:
    """Rows and columns sorted by sums that ignore order and units, and that seldom tie."""
    values = squarable(values)[0]
    marks = values / divisors(np.einsum("i,ij,ij->j", weights, values, values))
    marks += np.euler_gamma  # any irrational offset, so that mirror images do not tie
    np.abs(marks, out=marks)
    column_keys = marks.sum(axis=1) ** 2 @ marks
    row_keys = marks @ column_keys**2 * weights
    return np.argsort(row_keys, kind="stable"), np.argsort(column_keys, kind="stable")


def _blocks_together(order: Indices, blocks: Indices) -> Indices:
    _, first, block = np.unique(blocks[order], return_index=True, return_inverse=True)
    return order[np.argsort(first[block], kind="stable")]
