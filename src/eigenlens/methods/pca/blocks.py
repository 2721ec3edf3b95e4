"""The arithmetic on one block of rows that every solver shares."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from eigenlens.arrays import Array, canonical_csr, is_sparse
from eigenlens.methods.pca.sparse import SPREADS_FROM_ZERO, Centred
from eigenlens.parallel import chunks, map_threads

Matrix: TypeAlias = Any  # a NumPy array or a SciPy sparse matrix

_CACHED_CELLS = 1 << 16  # half a megabyte, which stays in a core's cache between two uses
_LEAST_STRIP = 1024  # rows; with fewer, adding up the products costs as much as making them
_FEWEST_PROJECTED = 64  # rows, since BLAS packs the directions anew for each strip
_LEAST_TASK_CELLS = 1 << 18
_MOST_TASKS = 64
SPREADS_IN_PROJECTIONS = 256  # nothing is squared in one, so such a mean costs only eight bits


@dataclass(frozen=True)
class Block:
    rows: Matrix  # (n, p), of any numeric type
    weights: Array | None = None  # (n,)

    def __getitem__(self, part: slice) -> "Block":
        return Block(self.rows[part], None if self.weights is None else self.weights[part])


def as_rows(data: Matrix) -> Matrix:
    return canonical_csr(data) if is_sparse(data) else np.asarray(data)


def tasks(count: int, width: int) -> list[slice]:
    """Equal runs of rows, a power of two of them, whose (p, p) summaries take little memory."""
    wanted = min(count * width // _LEAST_TASK_CELLS, max(count // (12 * width), 2), _MOST_TASKS)
    pieces = 1 << max(wanted.bit_length() - 1, 0)
    return chunks(count, max(-(-count // pieces), 1))


def origin_for(mean: Array, spread: Array, spreads: float = SPREADS_FROM_ZERO) -> Array:
    """What to subtract from the rows before multiplying them: the mean, or nothing if it is small.

    Taking the mean out afterwards loses the variance when |μ| ≫ σ, but otherwise saves a copy.
    """
    return np.zeros_like(mean) if (np.abs(mean) <= spreads * spread).all() else mean


def strips(rows: Matrix, origin: Array, least: int = _LEAST_STRIP) -> Iterator[tuple[slice, Array]]:
    """`rows - origin` in the origin's type, in cache-sized strips, each valid until the next."""
    count, width = rows.shape
    height = max(_CACHED_CELLS // width, least)
    order: Any = "F" if not is_sparse(rows) and rows.strides[0] < rows.strides[1] else "C"
    ready = not is_sparse(rows) and rows.dtype == origin.dtype and rows.itemsize in rows.strides
    if ready and not origin.any():
        yield from ((at, rows[at]) for at in chunks(count, height))
        return
    buffer = np.empty((min(height, count), width), origin.dtype, order)
    for at in chunks(count, height):
        strip = rows[at].toarray() if is_sparse(rows) else rows[at]
        yield at, np.subtract(strip, origin, out=buffer[: len(strip)])


def project(
    rows: Matrix, center: Array, spread: Array, directions: Array, dtype: Any = np.float64
) -> Array:
    """`(rows - center) @ directions`, without a copy of the rows. `spread` is their deviation."""
    if is_sparse(rows):
        return Centred.of(rows, center, spread).times(directions).astype(dtype, copy=False)
    count, width = rows.shape
    if count * width * directions.shape[1] <= _CACHED_CELLS:  # too little for BLAS to share out
        return np.asarray((rows - center) @ directions, dtype)
    spreads = SPREADS_IN_PROJECTIONS if dtype == np.float64 else SPREADS_FROM_ZERO
    origin = origin_for(center, spread, spreads).astype(dtype)
    remainder = ((center - origin) @ directions).astype(dtype)
    directions = np.ascontiguousarray(directions, dtype)
    result = np.empty((count, directions.shape[1]), dtype)

    def fill(part: slice) -> None:
        for at, strip in strips(
            rows[part], origin, least=max(directions.shape[1] + 1, _FEWEST_PROJECTED)
        ):
            product = np.matmul(strip, directions, out=result[part][at])
            product -= remainder

    map_threads(fill, tasks(count, width))
    return result
