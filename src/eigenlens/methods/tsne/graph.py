"""The affinities as a sparse graph, laid out so that sixteen points are pulled at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from eigenlens.arrays import Array, Indices
from eigenlens.methods.compiled.kernel import kernel
from eigenlens.methods.compiled.lanes import LANES, aligned
from eigenlens.methods.neighbours import Neighbours
from eigenlens.methods.tsne.affinities import conditional
from eigenlens.parallel import chunks, map_threads

PRUNE = 0.12
_BLOCK_EDGES = 1 << 16
_WINDOW = 2048


@dataclass(frozen=True)
class Graph:
    """Points are numbered anew: neighbours together, and within that by their number of edges.

    Each block of 16 points then has about equally many, and takes a run of rows of 16 edges.
    """

    order: Indices  # the point that has each new number
    starts: Indices  # each block's first row of edges, and the end
    ends: Indices  # (rows, 16), the other end of each edge
    weights: Array  # (rows, 16), P times the number of rows, for one copy; 0 fills a row
    own: Array  # for each point, the same between its copies


@dataclass(frozen=True)
class Shares:
    """The conditional affinities that are large enough to matter."""

    matrix: Any
    own: Array
    order: Indices  # the points, with those that are close kept together


def strong_shares(
    neighbours: Neighbours, k: int, perplexities: tuple[float, ...], counts: Array
) -> Shares:
    """Half of the edges hold next to nothing. The others take over their weight."""
    least = PRUNE / max(perplexities) / len(perplexities)
    weighted = counts if counts.max() > 1 else None

    def prune(rows: slice) -> tuple[Array, Indices, Indices, Array]:
        shares, own = conditional(neighbours, rows, k, perplexities, weighted)
        kept = shares >= least * (1 - own[:, None])
        shares *= (
            counts[rows] * (1 - own) / np.maximum(2 * np.einsum("ij,ij->i", shares, kept), 1e-30)
        )[:, None]
        return shares[kept], neighbours.indices[rows, :k][kept], kept.sum(axis=1), own

    parts = map_threads(prune, chunks(len(counts), max(_BLOCK_EDGES // k, 1)))
    shares, ends, degrees, own = map(np.concatenate, zip(*parts, strict=True))
    starts = np.concatenate([[0], np.cumsum(degrees)])
    starts = starts.astype(np.int32 if starts[-1] < 2**30 else np.int64)
    matrix = csr_array((shares, ends, starts), shape=(len(counts),) * 2)
    order = np.arange(len(counts)) if neighbours.order is None else neighbours.order
    return Shares(matrix, own, order)


def lay_out(shares: Shares, counts: Array) -> Graph:
    joint = shares.matrix + shares.matrix.T
    degrees = np.diff(joint.indptr)
    windows = np.arange(len(counts)) // _WINDOW
    order = shares.order[np.lexsort((-degrees[shares.order], windows))]
    numbers = np.empty(len(order), np.uint32)
    numbers[order] = np.arange(len(order))
    starts = np.concatenate([[0], np.cumsum(degrees[order[::LANES]], dtype=np.int64)])
    ends, weights = aligned((starts[-1], LANES), np.uint32), aligned((starts[-1], LANES))
    edges = joint.indptr.astype(np.int64), joint.indices.astype(np.int32, copy=False), joint.data

    def fill(part: slice) -> None:
        _interleave(part.start, part.stop, order, numbers, counts, *edges, starts, ends, weights)

    map_threads(fill, chunks(len(order), 4 * _WINDOW))
    return Graph(order, starts, ends, weights, shares.own[order])


@kernel
def _interleave(first, end, order, numbers, counts, offsets, others, values, starts, ends, weights):
    for number in range(first, end):
        point = order[number]
        row, lane = starts[number // LANES], number % LANES
        for edge in range(offsets[point], offsets[point + 1]):
            ends[row, lane] = numbers[others[edge]]
            weights[row, lane] = values[edge] / counts[point]
            row += 1
