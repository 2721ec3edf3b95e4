"""The affinities as a sparse graph, laid out so that sixteen points are pulled at a time."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from eigenlens.arrays import Array, Indices
from eigenlens.methods.compiled.kernel import kernel
from eigenlens.methods.compiled.lanes import LANES, aligned
from eigenlens.methods.neighbours import Neighbours
from eigenlens.methods.tsne.affinities import conditional
from eigenlens.parallel import chunks, map_threads

_BLOCK_EDGES, _BLOCKS_AT_ONCE = 1 << 18, 32
_WINDOW = 1024
_STAND_INS = 4  # for the weak shares of a row
_HEAVIEST = 3  # that a stand-in may be, in multiples of the least strong share
_FULL_WORD = 2.0**31 - 2**25  # leaves room to round up


class Graph(NamedTuple):
    """Points are numbered anew: neighbours together, and within that by their number of edges.

    Each block of 16 points then has about equally many, and takes a run of rows of 16 edges.
    Reading the edges is most of the cost of attraction, so each is one word. Its low bits number
    the other end, and the whole word, squared and times the point's scale, is its weight.
    """

    order: Indices  # the point that has each new number
    starts: Indices  # each block's first row of edges, and the end
    edges: Indices  # (rows, 16); 0 fills a row
    mask: int  # the low bits
    scales: Array  # (blocks · 16,), to give P times the number of rows, for one copy
    own: Array  # for each point, the same between its copies


@dataclass(frozen=True)
class Shares:
    """The conditional affinities that are large enough to matter."""

    matrix: Any  # CSR: half of what all the copies of a point give to another
    own: Array
    order: Indices  # the point that each row and column stands for; close ones are kept together


def strong_shares(
    neighbours: Neighbours, k: int, perplexities: tuple[float, ...], counts: Array, least: float
) -> Shares:
    """Shares of at least `least` / perplexity, and a few that stand for the weaker ones."""
    least /= max(perplexities) * len(perplexities)
    weighted, count = counts if counts.max() > 1 else None, len(counts)
    order = np.arange(count) if neighbours.order is None else neighbours.order
    positions, own = np.empty(count, np.int32), np.empty(count, np.float32)
    positions[order] = np.arange(count)

    def prune(part: slice) -> tuple[Array, Indices, Indices]:
        rows = order[part]
        shares, own[part] = conditional(neighbours, rows, k, perplexities, weighted)
        shares, ends = shares.astype(np.float32).ravel(), neighbours.indices[rows, :k].ravel()
        degrees = np.empty(len(rows), np.int32)
        kept = _prune(shares, ends, counts[rows] * (1 - own[part]) / 2, least, degrees)
        return shares[:kept].copy(), positions.take(ends[:kept]), degrees

    # Room that is never written takes no memory, where joining all the parts would take twice.
    shares, ends = np.empty(count * k, np.float32), np.empty(count * k, np.int32)
    starts = np.zeros(count + 1, np.int32)
    parts = chunks(count, max(_BLOCK_EDGES // k, 1))
    for some in (parts[at] for at in chunks(len(parts), _BLOCKS_AT_ONCE)):
        for part, (values, others, degrees) in zip(some, map_threads(prune, some), strict=True):
            starts[1:][part] = starts[part.start] + np.cumsum(degrees)
            filled = slice(starts[part.start], starts[part.stop])
            shares[filled], ends[filled] = values, others
    for each in (shares, ends):
        each.resize(starts[-1], refcheck=False)
    return Shares(csr_array((shares, ends, starts), shape=(count, count)), own, order)


@kernel
def _prune(shares: Array, ends: Indices, totals: Array, least: float, degrees: Indices) -> int:
    """Move the edges that stay to the front, scaled to each row's total. Returns their number.

    The weak shares are what ties a tight group to the rest of the table. So a few of them stay, at
    even steps through their sum, and carry the others' weight up to a limit.
    """
    k, kept = len(shares) // len(degrees), 0
    for row in range(len(degrees)):
        strong, weak, first = np.float32(0), np.float32(0), kept
        for at in range(np.uint64(row * k), np.uint64(row * k + k)):
            strong += np.float32(least) * shares[at]
        for at in range(np.uint64(row * k), np.uint64(row * k + k)):
            weak += shares[at] if shares[at] < strong else np.float32(0)
        stride = max(weak / np.float32(_STAND_INS), strong)
        weight, due = min(stride, np.float32(_HEAVIEST) * strong), stride / np.float32(2)
        for at in range(np.uint64(row * k), np.uint64(row * k + k)):
            share = shares[at]
            if share < strong:
                due -= share
                if due > 0:
                    continue
                share, due = weight, due + stride
            shares[kept], ends[kept] = share, ends[at]
            kept += 1
        degrees[row], held = kept - first, np.float32(1e-30)
        for at in range(np.uint64(first), np.uint64(kept)):
            held += shares[at]
        for at in range(np.uint64(first), np.uint64(kept)):
            shares[at] *= totals[row] / held
    return kept


def lay_out(shares: Shares, counts: Array) -> Graph:
    graph = pack(shares.matrix + shares.matrix.T, np.arange(len(counts)))
    order = shares.order[graph.order]
    graph.scales[: len(counts)] /= counts[order]
    return graph._replace(order=order, own=shares.own[graph.order])


def pack(joint: Any, order: Indices) -> Graph:
    """A symmetric CSR matrix of weights, whose close points `order` keeps together."""
    count = len(order)
    degrees = np.diff(joint.indptr)
    order = order[np.lexsort((-degrees[order], np.arange(count) // _WINDOW))]
    numbers = np.empty(count, np.uint32)
    numbers[order] = np.arange(count)
    starts = np.concatenate([[0], np.cumsum(degrees[order[::LANES]], dtype=np.int64)])
    edges, scales = aligned((starts[-1], LANES), np.uint32), aligned((LANES * (len(starts) - 1),))
    graph = Graph(order, starts, edges, (1 << count.bit_length()) - 1, scales, scales[:0])
    offsets, others = (np.asarray(each, np.int32) for each in (joint.indptr, joint.indices))
    rows = offsets.view(np.uint32), others.view(np.uint32), joint.data
    parts = chunks(count, 8 * _WINDOW)
    map_threads(lambda part: _encode(graph, part.start, part.stop, numbers, *rows), parts)
    return graph


@kernel
def _encode(
    graph: Graph,
    first: int,
    end: int,
    numbers: Indices,
    offsets: Indices,
    others: Indices,
    weights: Array,
) -> None:
    for number in range(first, end):
        point, largest = graph.order[number], np.float32(1e-15)
        for at in range(offsets[point], offsets[point + 1]):
            largest = max(largest, weights[at])
        graph.scales[number] = largest / _FULL_WORD**2
        row, to_word = graph.starts[number // LANES], _FULL_WORD / math.sqrt(largest)
        for at in range(offsets[point], offsets[point + 1]):
            other = np.int64(numbers[others[at]])
            word = np.int64(math.sqrt(weights[at]) * to_word) + graph.mask // 2
            high = word - other if word > other else 0
            graph.edges[row, number % LANES] = high & ~graph.mask | other
            row += 1


def log_ratio(graph: Graph, blocks: slice, places: Array, masses: Array | None) -> float:
    """Σ P · log(P / kernel) over the edges of these blocks, with P times the number of rows."""
    starts = graph.starts[blocks.start : blocks.stop + 1]
    edges, degrees = graph.edges[starts[0] : starts[-1]], np.diff(starts)
    own = np.arange(blocks.start * LANES, blocks.stop * LANES).reshape(-1, LANES)
    others = edges & graph.mask
    weights = np.square(edges.astype(np.float32)) * np.repeat(graph.scales[own], degrees, axis=0)
    squares = np.square(places.take(others, axis=0) - np.repeat(places[own], degrees, axis=0))
    ratios = weights * sum((squares[..., axis] for axis in range(places.shape[1])), start=1)
    if masses is not None:
        ratios /= masses[others]
        weights *= np.repeat(masses[own], degrees, axis=0)
    return float((weights * np.log(ratios + 1e-30)).sum())
