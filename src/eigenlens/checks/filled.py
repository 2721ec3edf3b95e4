"""Putting back the scatter that filled cells lack.

A filled cell is its row's best guess, so filled rows lie closer to a plane, and to one another,
than the true rows do. Judged as they stand, they overstate components, clusters and maps.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenlens.arrays import Array, Indices, Mask, random_stream, sample_rows, standardise
from eigenlens.methods.pca.fit import PCAFit
from eigenlens.methods.pca.imputation import Imputer
from eigenlens.methods.sampling import rows_within
from eigenlens.parallel import chunks, map_threads, serial_blas

_CELLS = 500_000
_MOST_DONORS = 30
_DONOR_PAIRS = 10_000_000  # distances between rows with gaps and rows that may fill them


@dataclass(frozen=True)
class Scatter:
    """How far the true cells of a table lie from the filled ones."""

    filled: Array  # (n, p)
    missing: Mask  # (n, p)
    errors: Array  # (p,) root mean square, in the columns' own units
    seed: int

    @classmethod
    def of(
        cls, values: Array, filled: Array, imputer: Imputer, weights: Array | None, seed: int
    ) -> Self:
        """Measured by how well each observed cell would have been filled, had it been empty."""
        missing, factors = np.isnan(values), imputer.factors
        rows = sample_rows(len(values), rows_within(_CELLS, values.shape[1]), seed)
        table, seen = standardise(filled[rows], imputer.center, imputer.scale), ~missing[rows]
        with serial_blas:  # a cell's leave-one-out error is its residual / (1 - its leverage)
            misses = (table - table @ factors.T @ factors) / (1 - (factors**2).sum(axis=0))
        counts = seen if weights is None else seen * (weights / weights.mean())[rows, None]
        squares = (counts * misses**2).sum(axis=0) / counts.sum(axis=0).clip(1e-9)
        return cls(filled, missing, np.sqrt(squares) * imputer.scale, seed)

    def drawn(self, rows: Indices) -> Array:
        """These rows as they might be, with a random error in each filled cell."""
        table, (down, across) = self.filled[rows], np.nonzero(self.missing[rows])
        noise = random_stream(self.seed, "errors of filling").normal(size=len(down))
        table[down, across] += noise * self.errors[across]
        return table

    def added_to(self, fit: PCAFit, weights: Array | None) -> PCAFit:
        """The same axes, with the variances that the true cells would give them."""
        lost = np.average(self.missing, axis=0, weights=weights) * (self.errors / fit.scale) ** 2
        gains = np.full(len(fit.variances), lost.mean())
        gains[: len(fit.axes)] = fit.axes**2 @ lost
        return replace(fit, variances=fit.variances + gains, total=fit.total + lost.sum())


def with_borrowed_cells(points: Array, missing: Mask, seed: int) -> Array:
    """The points, with a similar row's value in each gap.

    A random error would blur real clusters and the steps of a column. A gap that no similar row
    can fill takes the value of any row that has one.
    """
    wanting = np.flatnonzero(missing.any(axis=1))
    most = int(np.clip(_DONOR_PAIRS // (len(wanting) + 1), 200, 3_000))
    rows = sample_rows(len(points), most, seed)
    sample, seen, borrowed = points[rows], ~missing[rows], points.copy()
    count, squares = int(np.clip(len(rows) // 10, 1, _MOST_DONORS)), sample**2
    holders = np.argsort(~seen, axis=0, kind="stable")  # each column's observed rows first

    def borrow(part: slice) -> None:
        block, random = wanting[part], random_stream(seed, "donors", part.start)
        known, own = ~missing[block], points[block]
        # Squared distances over each row's own observed columns, less a constant of the row.
        distances = known @ squares.T - 2 * (known * own) @ sample.T
        nearest = random.permuted(np.argpartition(distances, count - 1)[:, :count], axis=1)
        first = seen[nearest].argmax(axis=1)  # (block, columns)
        donors, columns = np.take_along_axis(nearest, first, 1), np.arange(sample.shape[1])
        anyone = holders[random.integers(seen.sum(axis=0).clip(1), size=own.shape), columns]
        donors = np.where(seen[donors, columns], donors, anyone)
        borrowed[block] = np.where(known, own, sample[donors, columns])

    map_threads(borrow, chunks(len(wanting), 128))
    return borrowed
