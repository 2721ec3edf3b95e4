"""Names for the kinds of array that the layers pass to one another."""

import platform
import sys
import zlib
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from eigenlens.parallel import chunks

Array: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]

_RUN_CELLS = 1 << 18
_IS_ARM = platform.machine().lower() in ("arm64", "aarch64")


def random_stream(seed: int, purpose: str, *keys: int) -> np.random.Generator:
    """Random numbers that no other purpose shares, nor data that was generated from `seed`."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *keys])


def sample_rows(count: int, most: int, seed: int) -> Indices:
    """Every position below `count`, or a seeded random `most` of them, in ascending order."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, most, replace=False))


def is_sparse(data: object) -> bool:
    """Whether this is a SciPy sparse matrix, without the cost of importing SciPy to ask."""
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(data))


def canonical_csr(matrix: Any) -> Any:
    """A sparse matrix by rows, with each cell stored once, since pieces would be squared apart."""
    rows = matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def with_cells(matrix: Any, cells: Array) -> Any:
    """A CSR matrix with other cells in the same places. Sharing the indices saves memory."""
    return type(matrix)((cells, matrix.indices, matrix.indptr), shape=matrix.shape)


def runs_of_rows(matrix: Any) -> list[slice]:
    """Each with few enough stored cells to stay in the cache, but many for each column."""
    (height, width), stored = matrix.shape, max(matrix.size, 1)
    return chunks(height, max(_RUN_CELLS, 16 * width) * height // stored + 1)


def dense(block: Any) -> Array:
    """A block of rows as a float64 array, whether it came sparse or not."""
    return np.asarray(block.toarray() if is_sparse(block) else block, dtype=np.float64)


def inner_products(rows: Array) -> Array:
    """`rows @ rows.T`. On Apple's M4, some versions of OpenBLAS get that wrong in float32."""
    rows = rows.astype(np.float64, copy=False) if _IS_ARM else rows
    return rows @ rows.T


def standardise(block: Any, center: Array, scale: Array, order: Literal["C", "K"] = "K") -> Array:
    deviations: Array = np.subtract(dense(block), center, order=order)
    deviations /= scale
    return deviations
