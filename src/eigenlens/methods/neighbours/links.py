"""A search that follows links from a row's best candidates to their own neighbours.

Among sentence vectors a row's last few neighbours lie in cells all over the table, but nearly
always beside one of its others. Links also run backwards, or the rows that are nobody's nearest
could not be reached.
"""

import threading
from typing import Any

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.methods.compiled.kernel import helper, kernel
from eigenlens.methods.compiled.lanes import prefetch
from eigenlens.methods.neighbours.codes import BEYOND, Codes
from eigenlens.methods.neighbours.shortlists import (
    RUN,
    SLACK,
    Shortlists,
    offer,
    sort_keys,
    trim,
    write_keys,
)

LINKED = 16  # how many of its first candidates link back to a row
_FORWARD, _BACKWARD = 8, 16
_AHEAD, _CELLS_PER_LINE = 6, 32  # how many rows ahead to fetch from memory
_SEEN, _FOLLOWED = 1, 2


class Links:
    def __init__(self, codes: Codes, found: Indices, sums: Array) -> None:
        """`found` has each row's first candidates, nearest first, and `sums` their distances."""
        self._cells, self._found, self._sums = codes.view(np.int16), found, sums
        self._links = np.empty((len(found), _FORWARD + _BACKWARD), np.uint32)
        self._links[:, :_FORWARD] = found[:, 1 : _FORWARD + 1]
        self._degrees = np.full(len(found), _FORWARD, np.uint8)
        _link_back(found[:, 1 : LINKED + 1].T.copy(), self._links, self._degrees)
        self._own = threading.local()

    def search(self, rows: Indices, k: int, breadth: int) -> tuple[Indices, Array]:
        """The k nearest to these rows, once the links of the best `breadth` bring none nearer."""
        if not hasattr(self._own, "marks"):
            self._own.marks = np.zeros(len(self._found), np.uint8)
            self._own.seen = np.zeros(len(self._found) + RUN, np.uint32)
        keys = np.empty((len(rows), k + SLACK), np.int64)
        found, sums = self._found[rows], self._sums[rows]
        followed, nearest = (Shortlists.empty(1, size, BEYOND) for size in (breadth, k))
        room = followed, nearest, np.empty(RUN, np.float32)
        graph = self._cells, self._links, self._degrees
        _follow(*graph, rows, found, sums, *room, self._own.marks, self._own.seen, keys)
        return sort_keys(keys, k)


@kernel
def _link_back(ranked: Indices, links: Indices, degrees: Indices) -> None:
    """`ranked` is (ranks, rows), so that a popular row keeps those to which it is nearest."""
    for rank in range(len(ranked)):
        for row in range(ranked.shape[1]):
            other = ranked[rank, row]
            if degrees[other] < links.shape[1]:
                links[other, degrees[other]] = row
                degrees[other] += 1


@helper
def _fetch_row(cells: Indices, row: Any) -> None:
    for at in range(row * cells.shape[1], (row + 1) * cells.shape[1], _CELLS_PER_LINE):
        prefetch(cells, at)


@helper
def _square_distance(a: Indices, b: Indices) -> Any:
    total = np.int32(0)
    for at in range(np.uint64(len(a) - 2)):
        difference = np.int16(a[at] - b[at])
        total = np.int32(total + difference * difference)
    return total


@kernel
def _follow(
    cells: Indices,
    links: Indices,
    degrees: Indices,
    rows: Indices,
    found: Indices,
    found_sums: Array,
    lists: Shortlists,  # the rows whose links are followed
    nearest: Shortlists,
    sums: Array,
    marks: Indices,
    seen: Indices,
    keys: Indices,
) -> None:
    only = np.int64(0)
    for query in range(len(rows)):
        measured = count = found.shape[1]
        for each in (lists, nearest):
            each.counts[0], each.limits[0] = min(count, each.k), BEYOND
            for at in range(each.counts[0]):
                each.rows[0, at], each.sums[0, at] = found[query, at], found_sums[query, at]
        for at in range(count):
            seen[at] = found[query, at]
            marks[seen[at]] = _SEEN
        while True:
            for at in range(lists.counts[0]):
                row = np.uint64(lists.rows[0, at])
                if marks[row] != _FOLLOWED:
                    marks[row] = _FOLLOWED
                    for link in range(np.uint64(degrees[row])):
                        other = seen[np.uint64(count)] = links[row, link]
                        count += marks[other] == 0
                        marks[other] = max(marks[other], _SEEN)
            if measured == count:
                break
            for first in range(measured, count, RUN):
                for at in range(RUN):
                    sums[at] = np.inf
                for at in range(first, min(first + RUN, count)):
                    _fetch_row(cells, seen[min(at + _AHEAD, count - 1)])
                    sums[at - first] = _square_distance(cells[rows[query]], cells[seen[at]])
                offer(lists, only, sums, only, seen, first)
                offer(nearest, only, sums, only, seen, first)
            measured = count
            trim(lists, only, np.int64(SLACK))
        write_keys(nearest, only, keys[query])
        for at in range(count):
            marks[seen[at]] = 0
