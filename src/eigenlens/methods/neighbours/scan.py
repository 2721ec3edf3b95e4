"""The inner loop of the search: distances and the choice of the least, in one pass."""

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.methods.compiled.kernel import kernel
from eigenlens.methods.compiled.lanes import count_bits
from eigenlens.methods.neighbours.compare import PANEL, compare, queries_at_once
from eigenlens.methods.neighbours.shortlists import Shortlists, offer, write_keys

BATCH = 64  # askers, one to each bit of a word
_ALL = np.uint64(2**BATCH - 1)
_FIRST_CELLS = 3
_TAPER = 0.9  # the share of its rows, outermost first, that the furthest cell goes without


@kernel
def list_visits(
    near: Indices, starts: Indices, ends: Indices, ranks: Indices, askers: Indices, visits: Indices
) -> int:
    """A visit to each panel, by the queries that look so far into its cell. Returns their number.

    Among many columns, the rows at a cell's edge are far from everything, so a query takes less of
    each cell the further away it is. Its nearest cells go first, as they bring its limit down
    soonest: so each cell is passed twice, and `ends` is zeros for a counting sort by those stops.
    """
    (queries, probes), cells = near.shape, len(starts) - 1
    for query in range(queries):
        for rank in range(probes):
            ends[np.uint64(near[query, rank] + cells * (rank >= _FIRST_CELLS) + 1)] += 1
    for stop in range(2 * cells):
        ends[stop + 1] += ends[stop]
    for rank in range(probes):
        for query in range(queries):
            own = np.uint64(near[query, rank] + cells * (rank >= _FIRST_CELLS))
            askers[np.uint64(ends[own])], ranks[np.uint64(ends[own])] = query, rank
            ends[own] += 1
    count = first = 0
    for stop in range(2 * cells):
        end, cell = ends[stop], stop % cells
        size = starts[cell + 1] - starts[cell]
        for depth in range(size if end > first else 0):
            while end > first and ranks[end - 1] >= probes - int(_TAPER * probes * depth / size):
                end -= 1
            visits[count, 0], visits[count, 1] = starts[cell] + depth, starts[cell] + depth + 1
            visits[count, 2], visits[count, 3] = first, end
            count += 1
        first = ends[stop]
    return count


@kernel
def scan(
    panels: Array,
    rows: Indices,
    queries: Array,
    visits: Indices,
    askers: Indices,
    absolute: bool | None,
    lists: Shortlists,
    sums: Array,
    keys: Indices,
) -> None:
    """Compare queries with panels (count, columns, PANEL) of points, which `rows` name.

    Each visit is (first panel, end panel, first asker, end asker). `sums` is room for one batch of
    askers.
    """
    for visit in range(len(visits)):
        for panel in range(visits[visit, 0], visits[visit, 1]):
            for first in range(visits[visit, 2], visits[visit, 3], BATCH):
                batch = askers[first : min(first + BATCH, visits[visit, 3])]
                # Hits are noted first and taken after, which saves an unpredictable branch.
                hits, own = np.uint64(0), panels[panel]
                for at in range(0, len(batch), queries_at_once()):
                    near = compare(own, queries, batch, at, absolute, sums, lists.limits)
                    hits |= near << np.uint64(at)
                hits &= _ALL >> np.uint64(BATCH - len(batch))
                while hits:
                    rest = hits - np.uint64(1)
                    at = count_bits(rest & ~hits)  # the lowest bit's place
                    offer(lists, batch[at], sums, at * PANEL, rows, panel * PANEL)
                    hits &= rest
    for query in range(len(queries)):
        write_keys(lists, query, keys[query])
