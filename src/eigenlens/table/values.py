"""A table's numbers, left in the frame or matrix that they came in, and one pass over them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from eigenlens.arrays import Array, Indices, canonical_csr, is_sparse
from eigenlens.parallel import chunks, map_threads
from eigenlens.table.cells import Matrix

Codes: TypeAlias = Mapping[str, Sequence[float]]  # the numbers that mean missing, by column

_BLOCK_CELLS = 500_000
_SMALL_CELLS = 4_000_000
_LONG_ROW = 2048


@dataclass(frozen=True, eq=False)
class Summary:
    """Of each column, ignoring its gaps. `low` and `high` are NaN for an empty column."""

    count: Indices
    total: Array
    low: Array
    high: Array


@dataclass(frozen=True, eq=False)
class Values:
    names: Sequence[str]
    data: pl.DataFrame | Matrix

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _whole(self) -> pl.DataFrame | Matrix:
        """A small frame becomes floats once; a large one, to save memory, a block at a time."""
        is_small = (
            isinstance(self.data, pl.DataFrame) and math.prod(self.data.shape) <= _SMALL_CELLS
        )
        return _floats(self.data) if is_small else self.data

    def take(self, names: Sequence[str]) -> Matrix:
        is_all = list(names) == list(self.names)
        data = self._whole if is_all else self.data[:, [self.positions[name] for name in names]]
        return _floats(data) if isinstance(data, pl.DataFrame) else data

    def column(self, name: str) -> Array:
        position = self.positions[name]
        if isinstance(self.data, pl.DataFrame):
            return self.data.to_series(position).to_numpy().astype(float, copy=False)
        column = self.data[:, position : position + 1]
        return np.ravel(column.toarray() if is_sparse(column) else column)

    def at(self, rows: Indices) -> "Values":
        return Values(self.names, self.data[rows]) if self.names else self

    def rows(self, start: int, stop: int) -> Array:
        return _floats(self._whole[start:stop])

    def without(self, codes: Codes, rows: Sequence[int] = ()) -> "Values":
        """With gaps in place of each column's codes and of these rows."""
        if not codes and not rows:
            return self
        data = np.array(self.take(self.names), order="F")
        data[list(rows)] = np.nan
        for name, marks in codes.items():
            column = data[:, self.positions[name]]
            column[np.isin(column, np.array(marks, column.dtype))] = np.nan
        return Values(self.names, data)

    @cached_property
    def summary(self) -> Summary:
        if not self.names:
            return Summary(np.zeros(0, int), *np.zeros((3, 0)))
        if is_sparse(self.data):
            return _summarise_sparse(self.data)
        if math.prod(self.data.shape) <= _SMALL_CELLS:
            return _summarise(_floats(self._whole))
        # Slicing a frame costs a step for each column, so its blocks are never very short.
        least = 1024 if isinstance(self.data, pl.DataFrame) else 16
        blocks = chunks(self.data.shape[0], max(_BLOCK_CELLS // len(self.names), least))
        parts = map_threads(lambda rows: _summarise(_floats(self.data[rows])), blocks)
        with np.errstate(invalid="ignore", over="ignore"):
            return Summary(
                np.sum([part.count for part in parts], axis=0),
                np.sum([part.total for part in parts], axis=0),
                np.fmin.reduce([part.low for part in parts]),
                np.fmax.reduce([part.high for part in parts]),
            )


@dataclass(frozen=True, eq=False)
class Joined:
    """Several `Values` of the same rows, side by side and each left as it is stored."""

    parts: Sequence["Values | Joined"]

    @cached_property
    def names(self) -> list[str]:
        return [name for part in self.parts for name in part.names]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @property
    def data(self) -> pl.DataFrame | Matrix:
        """How most of the columns are stored."""
        return max(self.parts, key=lambda part: len(part.names)).data

    @cached_property
    def summary(self) -> Summary:
        fields = zip(*(vars(part.summary).values() for part in self.parts), strict=True)
        return Summary(*map(np.concatenate, fields))

    def at(self, rows: Indices) -> "Joined":
        return Joined([part.at(rows) for part in self.parts])

    def column(self, name: str) -> Array:
        return next(part for part in self.parts if name in part.positions).column(name)

    def take(self, names: Sequence[str]) -> Matrix:
        groups = [[name for name in names if name in part.positions] for part in self.parts]
        taken = [part.take(own) for part, own in zip(self.parts, groups, strict=True) if own]
        if len(taken) == 1:
            return taken[0]
        places = {name: place for place, name in enumerate(chain.from_iterable(groups))}
        order = [places[name] for name in names]
        if any(map(is_sparse, taken)):
            from scipy.sparse import csr_array, hstack

            return canonical_csr(hstack(list(map(csr_array, taken)), format="csr")[:, order])
        return np.hstack(taken)[:, order]


def _floats(data: pl.DataFrame | Array) -> Array:
    array = data.to_numpy() if isinstance(data, pl.DataFrame) else data
    return array if array.dtype in (np.float32, np.float64) else array.astype(float)


def _summarise(block: Array) -> Summary:
    count = np.full(block.shape[1], len(block))
    with np.errstate(invalid="ignore", over="ignore"):
        total = _down(np.add, block, float)
        if np.isnan(total).any():
            gaps = np.isnan(block)
            count -= _down(np.add, gaps, int).astype(int)
            total = _down(np.add, np.where(gaps, 0, block), float)
    return Summary(count, total, _down(np.fmin, block), _down(np.fmax, block))


def _down(operation: np.ufunc, block: Any, dtype: type | None = None) -> Array:
    """Reduce each column. NumPy pays for every row, so short rows are laid side by side first."""
    height, width = block.shape
    abreast = _LONG_ROW // width
    if block.flags.c_contiguous and 1 < abreast < height:
        even = height - height % abreast
        folded = operation.reduce(block[:even].reshape(-1, abreast * width), dtype=dtype)
        block = np.vstack([folded.reshape(abreast, width), block[even:]])
    reduced: Array = operation.reduce(block, dtype=dtype)
    return reduced


def _summarise_sparse(matrix: Matrix) -> Summary:
    """A stretch of the stored cells at a time, so that the temporary arrays stay in the cache."""
    height, width = matrix.shape
    stored, missing, total = np.zeros(width, int), np.zeros(width, int), np.zeros(width)
    low, high = np.full((2, width), np.nan, matrix.dtype)
    for part in chunks(matrix.nnz, max(1 << 17, width)):
        columns, cells = matrix.indices[part].astype(np.intp), matrix.data[part]
        np.fmin.at(low, columns, cells)
        np.fmax.at(high, columns, cells)
        gaps = np.isnan(cells)
        stored += np.bincount(columns, minlength=width)
        missing += np.bincount(columns[gaps], minlength=width)
        total += np.bincount(columns, np.where(gaps, 0, cells), width)
    zero = np.where(stored < height, 0, np.nan).astype(matrix.dtype)
    return Summary(height - missing, total, np.fmin(low, zero), np.fmax(high, zero))
