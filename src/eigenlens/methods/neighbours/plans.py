"""How far to search: far enough that a sample of the rows finds what an exact search does."""

import bisect
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices, sample_rows
from eigenlens.methods.neighbours import codes
from eigenlens.methods.neighbours.cells import Cells, divide
from eigenlens.methods.neighbours.links import LINKED, Links
from eigenlens.methods.neighbours.space import Space
from eigenlens.parallel import chunks, map_threads

RECALL = 0.95
_STANDARD_ERRORS = 3  # by which the sample must clear it, so that the other rows do too
_SAMPLE = 256
# Among many columns without structure, the next nearest rows are hardly further than the nearest,
# and telling them apart takes a look at most of the table. So the more rows a query is compared
# with, the further beyond its true neighbours one may lie and still count as found.
_ALLOWANCE = 0.005 / 20_000  # of the distance, for each comparison
_LARGE_TABLE = 50_000  # rows, beyond which that grows in step with them
# A table counts as having no structure by the dimension that its nearest neighbours show.
_STRUCTURED, _FORMLESS, _DIMENSION_NEIGHBOURS = 16, 21, 15
_WIDTHS, _WIDEST = 64, 0.8  # how many to choose from; the share of cells beyond which all are taken
_LEAST_RESOLVED = 0.75  # of the rows, for codes to be worth their while
_FIRST_PROBES = 24  # of the search that finds the links
_LEAST_BREADTH, _WIDER = 16, 1.25
# What following one row's links costs, in comparisons within a panel. Each linked row is fetched
# from memory alone, which weighs most where rows are short.
_LINK_COST, _LINK_COST_IN_WORDS = 30, 5000


@dataclass(frozen=True)
class Plan:
    search: Callable[[Indices], tuple[Indices, Array]]  # from queries' positions to rows and sums
    order: Indices  # the queries, with those that are close kept together
    block_size: int
    recall: float = 1.0
    checked: int = 0


@dataclass(frozen=True)
class _Index:
    cells: Cells
    centres: Cells | None = None
    probes: int = 0  # the number of cells that a query looks into; 0 for all

    @property
    def block_size(self) -> int:
        return self.cells.block_size(self.probes / (len(self.cells.starts) - 1) or 1.0)

    def search(self, queries: Array, k: int) -> tuple[Indices, Array]:
        return self.cells.search(queries, k, self._near(queries))

    def compared(self, queries: Array) -> float:
        """With how many rows a query is compared."""
        near = self._near(queries[:32])
        return self.cells.rows.size if near is None else self.cells.compared(near)

    def plan(
        self, queries: Array, k: int, order: Indices, recall: float = 1.0, sample: int = 0
    ) -> Plan:
        checked = sample if self.probes else 0
        return Plan(lambda at: self.search(queries[at], k), order, self.block_size, recall, checked)

    def _near(self, queries: Array) -> Indices | None:
        return self.centres.search(queries, self.probes)[0] if self.centres else None


class _Check:
    """A sample of the rows with their true neighbours. Each row also finds itself."""

    def __init__(self, points: Array, cells: Cells, k: int, space: Space, seed: int) -> None:
        self.rows, self.k, self._space = sample_rows(len(points), _SAMPLE, seed + 1), k, space
        self.queries = points[self.rows]
        true = self.sums(_Index(cells), max(k, _DIMENSION_NEIGHBOURS + 1))
        # Rows that the codes cannot resolve are searched again, and here they would always pass.
        counted = true[:, k - 1] >= codes.RESOLVED * codes.is_coded(points)
        self.is_resolved = counted.mean() >= _LEAST_RESOLVED
        if self.is_resolved:
            self.rows, self.queries, true = self.rows[counted], self.queries[counted], true[counted]
        self._true = space.lengths(true)
        nearest = true[:, 1 : _DIMENSION_NEIGHBOURS + 1] ** (1 if space.absolute else 0.5)
        formless = np.interp(_dimension(nearest), [_STRUCTURED, _FORMLESS], [0, 1])
        self.allowance = float(_ALLOWANCE * formless * max(len(points) / _LARGE_TABLE, 1))

    def sums(self, index: _Index, k: int) -> Array:
        parts = chunks(len(self.rows), min(index.block_size, _SAMPLE // 2))
        return np.vstack(map_threads(lambda at: index.search(self.queries[at], k)[1], parts))

    def recall(self, sums: Array, core: int, allowance: float = 0.0) -> float | None:
        """The plain recall of all k, or None if the search falls short on the first `core`."""
        # Judged by distance, since any of several tied rows is a right answer.
        lengths, edge = self._space.lengths(sums), self._true[:, core - 1, None]
        recalls = (lengths[:, 1:core] <= edge * (1 + allowance)).mean(axis=1)
        if recalls.mean() - _STANDARD_ERRORS * recalls.std() / math.sqrt(len(recalls)) < RECALL:
            return None
        return float((lengths[:, 1:] <= self._true[:, self.k - 1, None]).mean())


def _dimension(distances: Array) -> float:
    """Levina and Bickel's estimate, from each row's ascending distances. Ties show no dimension."""
    logs = np.log(distances.clip(1e-30))
    spread = float(np.median((logs[:, -1:] - logs[:, :-1]).mean(axis=1)))
    return 1 / spread if (np.diff(distances) > 0).mean() > 0.5 and spread else 0


def exhaustive_plan(points: Array, queries: Array | None, k: int, space: Space) -> Plan:
    asking = points if queries is None else queries
    return _Index(Cells.single(points, space.absolute)).plan(asking, k, np.arange(len(asking)))


def checked_plan(
    points: Array, queries: Array | None, k: int, space: Space, seed: int, core: int
) -> Plan | None:
    """The cheapest search that is good enough. None if the rows are coded too coarsely."""
    cells, centres = divide(points, space.absolute, seed)
    check = _Check(points, cells, k + (queries is not None), space, seed)
    if not check.is_resolved:
        return None
    index, recall = _narrowest(cells, centres, check)
    if queries is not None:
        order = np.argsort(centres.nearest(queries)[0], kind="stable")
        return index.plan(queries, k, order, recall, len(check.rows))
    order = cells.rows[cells.rows >= 0].astype(np.intp)
    first = _Index(cells, centres, min(_FIRST_PROBES, len(cells.starts) - 1))
    spare = index.compared(check.queries) - first.compared(check.queries)
    by_cells = index.plan(points, k, order, recall, len(check.rows))
    return _by_links(points, first, spare, order, check, core) or by_cells


def _narrowest(cells: Cells, centres: Cells, check: _Check) -> tuple[_Index, float]:
    passed = [(_Index(cells), 1.0)]

    def is_enough(probes: int) -> bool:
        index = _Index(cells, centres, probes)
        allowance = check.allowance * index.compared(check.queries)
        recall = check.recall(check.sums(index, check.k), check.k, allowance)
        if recall is not None:
            passed.append((index, recall))
        return recall is not None

    widths = np.geomspace(1, _WIDEST * (len(cells.starts) - 1), _WIDTHS).round().astype(int)
    bisect.bisect_left(np.unique(widths).tolist(), True, key=is_enough)
    return passed[-1]


def _by_links(
    points: Array, first: _Index, spare: float, order: Indices, check: _Check, core: int
) -> Plan | None:
    """A narrow search and then links, if they pass for the cost of `spare` more comparisons."""
    breadth = max(core, _LEAST_BREADTH)
    widest = spare / (_LINK_COST + _LINK_COST_IN_WORDS / points.shape[1])
    if not codes.is_coded(points) or widest < _WIDER * max(check.k, breadth):
        return None
    shape = len(points), max(check.k, LINKED + 1)
    found, sums = np.empty(shape, np.int32), np.empty(shape, np.float32)

    def begin(part: slice) -> None:
        found[order[part]], sums[order[part]] = first.search(points[order[part]], shape[1])

    map_threads(begin, chunks(len(points), first.block_size))
    links = Links(points, found, sums)
    while breadth < widest:
        search = functools.partial(links.search, k=check.k, breadth=breadth)
        tried = [each[1] for each in map_threads(search, np.array_split(check.rows, 4))]
        if (recall := check.recall(np.vstack(tried), core)) is not None:
            return Plan(search, order, _SAMPLE, recall, len(check.rows))
        breadth = round(_WIDER * breadth)
    return None
