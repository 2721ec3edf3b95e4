"""The inner loop of the search: distances and the choice of the least, in one pass."""

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.methods.compiled.kernel import kernel
from eigenlens.methods.compiled.lanes import bits_below, load
from eigenlens.methods.neighbours.compare import PANEL, compare
from eigenlens.methods.neighbours.shortlists import PAIR, Shortlists, offer, write_keys

BATCH = 64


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
    hits: Indices,
    keys: Indices,
) -> None:
    """Compare queries with panels (count, columns, PANEL) of points, which `rows` name.

    Each visit is (first panel, end panel, first asker, end asker). `sums` and `hits` are room for
    one batch of askers.
    """
    for visit in range(len(visits)):
        for panel in range(visits[visit, 0], visits[visit, 1]):
            for first in range(visits[visit, 2], visits[visit, 3], BATCH):
                batch = askers[first : min(first + BATCH, visits[visit, 3])]
                done = 0
                while done < len(batch):
                    done += compare(panels[panel], queries, batch, done, absolute, sums)
                # Hits are noted first and taken after, which saves an unpredictable branch.
                noted = np.uint64(0)
                for turn in range(np.uint64(len(batch))):
                    hits[noted] = turn
                    near = load(sums, turn * np.uint64(PANEL), PAIR)
                    noted += np.uint64(bits_below(near, lists.limits[batch[turn]]) != 0)
                for each in range(noted):
                    offer(lists, batch[hits[each]], sums, hits[each] * PANEL, rows, panel * PANEL)
    for query in range(len(queries)):
        write_keys(lists, query, keys[query])
