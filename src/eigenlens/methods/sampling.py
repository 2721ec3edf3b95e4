"""The part of a table that a costly computation works on, and its moments when cells are empty."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices, Mask, sample_rows


@dataclass(frozen=True)
class Sample:
    """Some or all of a table, centred on the cells that it has."""

    values: Array  # (m, q) float64, zero where a cell is empty
    missing: Mask  # (m, q)
    weights: Array  # (m,), positive, summing to 1
    rows: Indices  # (m,) positions in the table
    columns: Indices  # (q,)

    @property
    def variances(self) -> Array:
        """Of each column's observed cells, with the divisor n."""
        return _observed_mean(self.values**2, self.missing, self.weights)

    @property
    def weighted(self) -> bool:
        return bool(np.ptp(self.weights) > 0)


def take_sample(
    table: Array,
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
        chosen = sample_rows(len(table), rows, seed)
        shares = np.ones(len(chosen))
    else:
        counted = np.flatnonzero(weights > 0)
        chosen = counted[sample_rows(len(counted), rows, seed)]
        shares = np.asarray(weights[chosen], dtype=float)
    shares = shares / shares.sum()
    kept = sample_rows(table.shape[1], columns or table.shape[1], seed + 1)
    values = table[chosen] if len(kept) == table.shape[1] else table[np.ix_(chosen, kept)]
    values, missing = centred(values, shares)
    down, across = _order_by_content(values, shares)
    if columns is not None:
        if blocks is not None:
            across = _blocks_together(across, blocks[kept])
        values, missing, kept = values.take(across, 1), missing.take(across, 1), kept[across]
    return Sample(values[down], missing[down], shares[down], chosen[down], kept)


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


def _observed_mean(values: Array, missing: Mask, weights: Array) -> Array:
    present = weights @ ~missing if missing.any() else weights.sum()
    return np.asarray(weights @ values / np.where(present > 0, present, 1.0))


def _order_by_content(values: Array, weights: Array) -> tuple[Indices, Indices]:
    """Rows and columns sorted by sums that ignore order and units, and that seldom tie."""
    marks = values / divisors(np.einsum("i,ij,ij->j", weights, values, values))
    marks += np.euler_gamma  # any irrational offset, so that mirror images do not tie
    np.abs(marks, out=marks)
    column_keys = marks.sum(axis=1) ** 2 @ marks
    row_keys = marks @ column_keys**2 * weights
    return np.argsort(row_keys, kind="stable"), np.argsort(column_keys, kind="stable")


def _blocks_together(order: Indices, blocks: Indices) -> Indices:
    _, first, block = np.unique(blocks[order], return_index=True, return_inverse=True)
    return order[np.argsort(first[block], kind="stable")]
