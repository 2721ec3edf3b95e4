"""Communities of a neighbour graph, by the Louvain method (Blondel and others, 2008).

It raises the modularity Σ (links inside c − resolution · degree(c)² / total degree) by moving
nodes between communities, and then repeats that with each community as one node.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from eigenlens.arrays import Indices
from eigenlens.methods.neighbours.search import FEW_ROWS

_DOUBLINGS = 4  # a chain of more than 2⁴ steps, as along a regular grid, is cut
_MOST_SWEEPS = 20
_SETTLED = 200  # a sweep that moves fewer than one node in so many is the last


def find_communities(neighbours: Indices, resolution: float, *, rough: bool = False) -> Indices:
    """Each point's community, from 0. `neighbours` is (points, k). Points are visited in order.

    If `rough`, each point stays with its nearest neighbour, which spares the costliest level.
    """
    count = len(neighbours)
    labels = _with_nearest(neighbours[:, 0]) if rough else np.arange(count)
    own = np.bincount(neighbours.ravel(), minlength=count) + neighbours.shape[1]
    price = resolution / own.sum()
    while True:
        sources, targets, weights = links_between(neighbours, labels)
        degrees = np.bincount(labels, own).astype(np.int64)
        starts = np.searchsorted(sources, np.arange(len(degrees) + 1, dtype=np.int32))
        moved = _communities(starts, targets, weights, degrees, price, count > FEW_ROWS)
        used, moved = np.unique(moved, return_inverse=True)
        if len(used) == len(degrees):
            return labels
        labels = moved[labels]


def _with_nearest(nearest: Indices) -> Indices:
    """Steps to the nearest end in a loop. Points that reach the same loop get the same label."""
    lowest = np.minimum(nearest, np.arange(len(nearest)))
    for _ in range(_DOUBLINGS):
        lowest, nearest = np.minimum(lowest, lowest[nearest]), nearest[nearest]
    return np.unique(lowest[nearest], return_inverse=True)[1]


def links_between(neighbours: Indices, labels: Indices) -> tuple[Indices, Indices, Indices]:
    """(source, target, count) for each two labels that are linked, both ways, sorted by source."""
    labels = labels.astype(np.int32)
    ends, count = labels[neighbours], int(labels.max()) + 1
    if count**2 < neighbours.size:  # so few labels that a table of all pairs is quickest
        ends += count * labels[:, None]
        blocks = np.array_split(ends.ravel(), ends.size // max(1 << 20, 4 * count**2) + 1)
        table = np.sum([np.bincount(x, minlength=count**2) for x in blocks], 0).reshape(count, -1)
        table = (table + table.T) * ~np.eye(count, dtype=bool)
        sources, targets = np.array(np.nonzero(table), np.int32)
        return sources, targets, table[sources, targets].astype(np.int32)
    across = ends != labels[:, None]
    # Two int32 side by side sort as one int64, which is far quicker than a sort by two keys.
    pairs = np.empty((2, np.count_nonzero(across), 2), "<i4")
    pairs[0, :, 0] = pairs[1, :, 1] = ends[across]
    pairs[0, :, 1] = pairs[1, :, 0] = np.repeat(labels, across.sum(axis=1))
    keys = pairs.view("<i8").ravel()
    keys.sort()
    firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    targets, sources = keys[firsts].view("<i4").reshape(-1, 2).T.copy()
    return sources, targets, np.diff(firsts, append=len(keys)).astype(np.int32)


def _communities(
    starts: Indices, targets: Indices, weights: Indices, degrees: Indices, price: float, large: bool
) -> Indices:
    count = len(degrees)
    room = np.zeros(count, np.int32), np.zeros(count, np.int32), np.ones(count, bool)
    arrays = np.arange(count, dtype=np.int32), starts, targets, weights, degrees, degrees.copy()
    # A small graph takes less time in plain Python than Numba takes to load.
    given = [each if large else each.tolist() for each in (*arrays, *room)]
    move: Callable[..., None] = _compiled() if large else _move_nodes
    move(*given, float(price))
    return np.asarray(given[0])


@functools.cache
def _compiled() -> Callable[..., None]:
    from eigenlens.methods.compiled.kernel import kernel

    return kernel(_move_nodes)


def _move_nodes(
    labels: Any,
    starts: Any,
    targets: Any,
    weights: Any,
    degrees: Any,
    totals: Any,  # the degree of each community
    links: Any,  # from this node to each community; all zero between nodes
    met: Any,  # the communities that it has links to
    due: Any,  # nodes with a neighbour that has moved since their last visit
    price: float,
) -> None:
    """Takes lists or arrays, and gives the same answer for both."""
    for _ in range(_MOST_SWEEPS):
        moves = 0
        for node in range(len(labels)):
            if not due[node]:
                continue
            due[node], count = False, 0
            for edge in range(starts[node], starts[node + 1]):
                other = labels[targets[edge]]
                if links[other] == 0:
                    met[count] = other
                    count += 1
                links[other] += weights[edge]
            own = best = labels[node]
            totals[own] -= degrees[node]
            # Whole numbers times one price, so that a fused multiply-add cannot change a choice.
            best_links, best_total = links[own], totals[own]
            for at in range(count):
                other = met[at]
                if links[other] - best_links > price * degrees[node] * (totals[other] - best_total):
                    best, best_links, best_total = other, links[other], totals[other]
                links[other] = 0
            totals[best] += degrees[node]
            if best != own:
                labels[node] = best
                moves += 1
                for edge in range(starts[node], starts[node + 1]):
                    if labels[targets[edge]] != best:
                        due[targets[edge]] = True
        if moves <= len(labels) // _SETTLED:
            return
