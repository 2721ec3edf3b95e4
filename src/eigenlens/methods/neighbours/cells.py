"""Rows grouped into cells, so that a query can look into the nearest cells only."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlens.arrays import Array, Indices, sample_rows
from eigenlens.methods.compiled.lanes import aligned
from eigenlens.methods.neighbours.direct import sort_neighbours, squared_sums
from eigenlens.methods.neighbours.scan import PANEL, SLACK, Shortlists, scan
from eigenlens.parallel import chunks, map_threads, serial_blas

_BLOCK_QUERIES = 512
_BLOCK_CELLS = 1 << 17
_BLOCK_WORK = 1 << 32  # multiplications: a fraction of a second, so that Ctrl-C is heard
_ROWS_PER_CENTRE = 24
_ROUNDS = 3
_MOST_CELLS = 4000


@dataclass(frozen=True)
class Cells:
    panels: Array  # (count, columns, PANEL), cell after cell; infinite where a cell falls short
    rows: Indices  # (count, PANEL), the row in each place
    starts: Indices  # each cell's first panel, and the end
    absolute: bool

    @classmethod
    def of(cls, points: Array, absolute: bool, homes: Indices | None = None) -> Self:
        """`homes` gives each row's cell. Without it there is one cell."""
        homes = np.zeros(len(points), np.uint16) if homes is None else homes
        # Rows that came in sorted order would each be nearer than the last, and all be shortlisted.
        shuffled = np.random.default_rng(0).permutation(len(points))
        order = shuffled[np.argsort(homes[shuffled], kind="stable")]
        sizes = np.bincount(homes)
        starts = np.concatenate([[0], np.cumsum(-(-sizes // PANEL))])
        gaps = starts[:-1] * PANEL - (np.cumsum(sizes) - sizes)
        rows = np.full((starts[-1], PANEL), -1, np.int32)
        rows.reshape(-1)[np.arange(len(points)) + np.repeat(gaps, sizes)] = order
        panels = aligned((len(rows), points.shape[1], PANEL), np.float32)

        def fill(part: slice) -> None:
            block = points.take(rows[part], axis=0)
            block[rows[part] < 0] = np.inf
            panels[part] = block.transpose(0, 2, 1)

        map_threads(fill, chunks(len(rows), max(2 * _BLOCK_CELLS // panels[0].size, 1)))
        return cls(panels, rows, starts, absolute)

    def block_size(self, share: float = 1.0) -> int:
        """How many queries to search at once, if each looks into that share of the rows."""
        most = min(_BLOCK_CELLS / self.panels.shape[1], _BLOCK_WORK / (share * self.panels.size))
        return max(min(int(most), _BLOCK_QUERIES) // 4, 1) * 4

    def search(self, queries: Array, k: int, near: Indices | None = None) -> tuple[Indices, Array]:
        """The k nearest rows and their sums, from each query's `near` cells or from all."""
        lists = Shortlists.empty(len(queries), k)
        visits, askers = self._everywhere(len(queries)) if near is None else self._visits(near)
        scan(self.panels, self.rows, queries, visits, askers, self.absolute or None, lists)
        rows, sums = sort_neighbours(lists.rows[:, : k + SLACK], lists.sums[:, : k + SLACK], k)
        short = lists.counts < k
        if near is not None and short.any():
            rows[short], sums[short] = self.search(queries[short], k)
        return rows, sums

    def homes_of(self, points: Array) -> Indices:
        """The nearest row to each point."""
        parts = chunks(len(points), 4 * self.block_size())
        nearest = map_threads(lambda part: self.search(points[part], 1)[0][:, 0], parts)
        return np.concatenate(nearest).astype(np.uint16)

    def _everywhere(self, queries: int) -> tuple[Indices, Indices]:
        visit = [0, len(self.panels), 0, queries]
        return np.array([visit], np.int64), np.arange(queries, dtype=np.uint32)

    def _visits(self, near: Indices) -> tuple[Indices, Indices]:
        """Queries grouped by cell. Nearer cells go first, as they bring the limits down soonest."""
        cells, probes = len(self.starts) - 1, near.shape[1]
        waves = np.searchsorted([1, 4], np.arange(probes), side="right")
        keys = (near + waves * cells).astype(np.uint16).ravel()
        askers = (np.argsort(keys, kind="stable") // probes).astype(np.uint32)
        sizes = np.bincount(keys)
        visited = np.flatnonzero(sizes)
        ends, cell = np.cumsum(sizes[visited]), visited % cells
        spans = [self.starts[cell], self.starts[cell + 1], ends - sizes[visited], ends]
        return np.column_stack(spans).astype(np.int64), askers


def divide(points: Array, absolute: bool, seed: int) -> tuple[Cells, Indices]:
    """The centres of a rough k-means, none of them empty, and each row's centre."""
    count = min(2 * math.isqrt(len(points)), _MOST_CELLS)
    sample = points[sample_rows(len(points), _ROWS_PER_CENTRE * count, seed)]
    centres = sample[sample_rows(len(sample), count, seed)]
    for _ in range(_ROUNDS):
        homes = Cells.of(centres, absolute).homes_of(sample)
        sizes = np.unique_counts(homes).counts
        members = sample[np.argsort(homes, kind="stable")]
        centres = np.add.reduceat(members, np.cumsum(sizes) - sizes)
        centres /= sizes[:, None]
    centres = centres[_tour(centres)]
    homes = Cells.of(centres, absolute).homes_of(points)
    occupied = np.bincount(homes, minlength=len(centres)) > 0
    return Cells.of(centres[occupied], absolute), (np.cumsum(occupied) - 1).astype(np.uint16)[homes]


def _tour(centres: Array) -> list[int]:
    """Each centre followed by the nearest that is left, so that neighbours stay close in memory."""
    wide = centres.astype(np.float64)
    with serial_blas:
        sums = squared_sums(wide, wide)
    visited, tour = np.zeros(len(centres)), [0]
    while len(tour) < len(centres):
        visited[tour[-1]] = np.inf
        tour.append(int(np.argmin(sums[tour[-1]] + visited)))
    return tour
