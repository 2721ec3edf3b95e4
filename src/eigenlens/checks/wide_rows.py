"""Exact distances in all the columns of a table that was reduced before it was mapped."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from eigenlens.arrays import Array, Indices, dense, is_sparse, standardise
from eigenlens.methods.neighbours.space import directions
from eigenlens.parallel import chunks, map_threads

_BLOCK_CELLS = 1_000_000
_SPARSE_SHARE = 0.03  # of the cells; above it, dense products are quicker
_ROUNDING = 1e-12  # of |a|² + |b|² − 2a·b, relative to |a|²


@dataclass(frozen=True)
class WideRows:
    """Distances are squared, and under `cosine` are those between rows of length one."""

    table: Any  # dense or sparse, and never copied whole
    center: Array
    scale: Array
    distinct: Indices  # the rows of the table that positions refer to
    cosine: bool

    @cached_property
    def width(self) -> int:
        """How many numbers a row takes."""
        count, width = self.table.shape
        return int(-(-self.table.nnz // count) if self._stays_sparse else width)

    def paired(self, rows: Indices, others: Indices) -> Array:
        """From each row to each of its (rows, k) others."""
        own = self._points(rows)
        return np.column_stack([_squares(self._points(each) - own) for each in others.T])

    def among(self, rows: Indices) -> Array:
        points = self._points(rows)
        return _between(points, _squares(points), points)

    def radii(self, rows: Indices, k: int) -> Array:
        """From each of these rows to its k-th nearest in the whole table."""
        queries = self._points(rows)
        sizes = _squares(queries)

        def nearest(block: slice) -> Array:  # k + 1, as each row finds itself
            sums = _between(queries, sizes, self._points(np.arange(block.start, block.stop)))
            sums.partition(min(k, sums.shape[1] - 1), axis=1)
            return sums[:, : k + 1].copy()

        size = max(_BLOCK_CELLS // max(self.width, len(rows)), 8 * k)
        found = np.hstack(map_threads(nearest, chunks(len(self.distinct), size)))
        return np.asarray(np.partition(found, k, axis=1)[:, k] + _ROUNDING * sizes)

    @cached_property
    def _stays_sparse(self) -> bool:
        """Centring would fill the rows, and changes only the angles between them."""
        if not is_sparse(self.table) or (self.cosine and self.center.any()):
            return False
        return bool(self.table.nnz < _SPARSE_SHARE * np.prod(self.table.shape, dtype=float))

    def _points(self, rows: Indices) -> Any:
        block = self.table[self.distinct[rows]]
        if not self._stays_sparse:
            points = standardise(block, self.center, self.scale)
            return directions(points) if self.cosine else points
        from scipy.sparse import csr_array, hstack

        scaled = csr_array(block, dtype=float) * (1 / self.scale)
        if self.cosine:  # as `directions` does
            lengths = np.sqrt(_squares(scaled))[:, None]
            scaled = hstack([scaled * (1 / np.where(lengths, lengths, 1)), csr_array(lengths == 0)])
        return scaled.tocsr()


def _squares(points: Any) -> Array:
    sums = (points * points).sum(1) if is_sparse(points) else np.einsum("ij,ij->i", points, points)
    return np.asarray(sums)


def _between(queries: Any, sizes: Array, points: Any) -> Array:
    sums = dense(queries @ points.T)
    sums *= -2
    sums += sizes[:, None]
    sums += _squares(points)
    return np.maximum(sums, 0, out=sums)
