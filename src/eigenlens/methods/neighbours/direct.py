"""Neighbours read from a whole matrix of distances. Nothing here needs compiling."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eigenlens.arrays import Array, Indices, is_sparse, sample_rows
from eigenlens.errors import InputError
from eigenlens.methods.neighbours.record import Neighbours
from eigenlens.methods.neighbours.space import FARTHEST, Space, check_finite, typical_size
from eigenlens.parallel import chunks, map_threads

_BLOCK_CELLS = 1 << 19
_TRUSTED_SHARE = 1e-6  # of |a|² + |b|²; below it, |a − b|² has lost half of its digits


def search_directly(data: Array, queries: Array | None, k: int, space: Space) -> Neighbours:
    points = space.enter(data, np.float64)
    asking = points if queries is None else space.enter(queries, np.float64)
    between = _absolute_sums if space.absolute else squared_sums
    shape = len(asking), len(points)
    indices, sums = _smallest(lambda rows: between(asking[rows], points), shape, k, queries is None)
    return Neighbours(indices, space.lengths(sums), space.unit)


def read_distances(distances: Array, k: int, skip_self: bool) -> Neighbours:
    """From a matrix of the distances from each query to every row, or if sparse to some."""
    if is_sparse(distances):
        return _read_graph(distances, k, skip_self)
    unit = typical_size(distances[sample_rows(len(distances), 15, seed=0)])
    found = _smallest(lambda rows: _in_units(distances[rows], unit), distances.shape, k, skip_self)
    return Neighbours(*found, unit)


def _read_graph(graph: Any, k: int, skip_self: bool) -> Neighbours:
    edges = graph.tocoo()
    wanted = (edges.row != edges.col) | (not skip_self)
    rows, others, distances = edges.row[wanted], edges.col[wanted], edges.data[wanted]
    degrees = np.bincount(rows, minlength=graph.shape[0])
    if degrees.min() < k:
        raise InputError(
            f"Each row needs the distances to {k:,} neighbours, but one has {degrees.min():,}. "
            "Give more of them, or lower the perplexity or n_neighbors."
        )
    unit = typical_size(distances[:, None])
    lengths = _in_units(distances, unit)
    nearest = np.lexsort((lengths, rows))[(np.cumsum(degrees) - degrees)[:, None] + np.arange(k)]
    return Neighbours(others[nearest].astype(np.int32), lengths[nearest], unit)


def _in_units(distances: Array, unit: float) -> Array:
    check_finite(distances)
    if distances.min() < -1e-5 * distances.max():  # 1 - cosine can round to just below 0
        raise InputError(f"A distance cannot be negative, but one is {distances.min():g}.")
    return np.asarray(np.clip(distances / unit, 0, FARTHEST), np.float32)


def _pack(indices: Indices, sums: Array) -> Indices:
    # Floats that are not negative sort as their bits do, and NumPy sorts integers with vectors.
    keys: Indices = np.abs(sums, dtype=np.float32).view(np.uint32).astype(np.int64)
    keys <<= 32
    keys |= indices
    return keys


def _unpack(keys: Indices) -> tuple[Indices, Array]:
    return keys.astype(np.int32), (keys >> 32).astype(np.int32).view(np.float32)


def _smallest(
    block: Callable[[slice], Array], shape: tuple[int, ...], k: int, skip_self: bool
) -> tuple[Indices, Array]:
    def pick(rows: slice) -> Indices:
        sums = block(rows)
        if skip_self:
            np.fill_diagonal(sums[:, rows], np.inf)
        keys = np.partition(_pack(np.arange(shape[1]), sums), k - 1, axis=1)
        return np.sort(keys[:, :k], axis=1)

    parts = chunks(shape[0], max(_BLOCK_CELLS // shape[1], 1))
    return _unpack(np.concatenate(map_threads(pick, parts)))


def squared_sums(queries: Array, points: Array) -> Array:
    sizes = np.square(queries).sum(axis=1)[:, None] + np.square(points).sum(axis=1)
    sums: Array = sizes - 2 * queries @ points.T
    doubtful = sums < _TRUSTED_SHARE * sizes
    for row in np.flatnonzero(doubtful.any(axis=1)):
        sums[row, doubtful[row]] = np.square(points[doubtful[row]] - queries[row]).sum(axis=1)
    return sums


def _absolute_sums(queries: Array, points: Array) -> Array:
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(queries, points, "cityblock"))
