"""Rows grouped into cells, so that a query can look into the nearest cells only."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlens.arrays import Array, Indices, random_stream, sample_rows
from eigenlens.methods.compiled.lanes import aligned
from eigenlens.methods.neighbours import codes
from eigenlens.methods.neighbours.compare import PANEL
from eigenlens.methods.neighbours.scan import BATCH, list_visits, scan
from eigenlens.methods.neighbours.shortlists import SLACK, Shortlists, sort_keys
from eigenlens.parallel import chunks, map_threads, serial_blas

_BLOCK_QUERIES = 512
_BLOCK_CELLS = 1 << 17
_BLOCK_WORK = 1 << 32  # multiplications: a fraction of a second, so that Ctrl-C is heard
_ROWS_PER_CENTRE = 24
_MOST_CELLS = 4000  # a cell's number has 12 bits


@dataclass(frozen=True)
class Cells:
    panels: Array  # (count, columns, PANEL), cell after cell; infinite where a cell falls short
    rows: Indices  # (count, PANEL), the row in each place
    starts: Indices  # each cell's first panel, and the end
    absolute: bool

    @classmethod
    def single(cls, points: Array, absolute: bool) -> Self:
        # Rows that came in sorted order would each be nearer than the last, and all be shortlisted.
        shuffled = random_stream(0, "order of comparing").permutation(len(points))
        return cls.of(points, absolute, shuffled, np.array([len(points)]))

    @classmethod
    def of(cls, points: Array, absolute: bool, order: Indices, sizes: Indices) -> Self:
        """Cells of these sizes, which take the rows in this order."""
        starts = np.concatenate([[0], np.cumsum(-(-sizes // PANEL))])
        rows = np.full((starts[-1], PANEL), -1, np.int32)
        rows.reshape(-1)[np.repeat(starts[:-1] * PANEL, sizes) + _counting_up(sizes)] = order
        panels = aligned((len(rows), points.shape[1], PANEL), points.dtype)
        no_row = np.full(points.shape[1], np.inf)
        if codes.is_coded(points):
            no_row[:-1], no_row[-1] = 0, codes.NO_ROW

        def fill(part: slice) -> None:
            block = points.take(rows[part], axis=0)
            block[rows[part] < 0] = no_row
            panels[part] = block.transpose(0, 2, 1)

        map_threads(fill, chunks(len(rows), max(2 * _BLOCK_CELLS // panels[0].size, 1)))
        return cls(panels, rows, starts, absolute)

    def block_size(self, share: float = 1.0) -> int:
        """How many queries to search at once, if each looks into that share of the rows."""
        most = min(_BLOCK_CELLS / self.panels.shape[1], _BLOCK_WORK / (share * self.panels.size))
        return max(min(int(most), _BLOCK_QUERIES) // 4, 1) * 4

    def search(self, queries: Array, k: int, near: Indices | None = None) -> tuple[Indices, Array]:
        """The k nearest rows and their sums, from each query's `near` cells or from all."""
        lists = Shortlists.empty(
            len(queries), k, codes.BEYOND if codes.is_coded(queries) else np.inf
        )
        visits, askers = self._everywhere(len(queries)) if near is None else self._visits(near)
        askers = np.concatenate([askers, askers[-1:].repeat(3)])  # queries are compared in fours
        room = lists, aligned((BATCH * PANEL,))
        keys = np.empty((len(queries), k + SLACK), np.int64)
        scan(self.panels, self.rows, queries, visits, askers, self.absolute or None, *room, keys)
        rows, sums = sort_keys(keys, k)
        short = lists.counts < k
        if near is not None and short.any():
            rows[short], sums[short] = self.search(queries[short], k)
        return rows, sums

    def nearest(self, points: Array) -> tuple[Indices, Array]:
        """The nearest row to each point, and its sum."""
        parts = chunks(len(points), 4 * self.block_size())
        found = map_threads(lambda part: self.search(points[part], 1), parts)
        rows, sums = map(np.concatenate, zip(*found, strict=True))
        return rows[:, 0].astype(np.uint16), sums[:, 0]

    def compared(self, near: Indices) -> float:
        """With how many rows a query is compared, on average."""
        visits, _ = self._visits(near)
        return float(PANEL * (visits[:, 3] - visits[:, 2]).sum() / len(near))

    def _everywhere(self, queries: int) -> tuple[Indices, Indices]:
        visit = [0, len(self.panels), 0, queries]
        return np.array([visit], np.int64), np.arange(queries, dtype=np.uint16)

    def _visits(self, near: Indices) -> tuple[Indices, Indices]:
        visits = np.empty((2 * len(self.panels), 4), np.int64)
        askers, ranks = np.empty((2, near.size), np.uint16)
        ends = np.zeros(2 * len(self.starts) - 1, np.int64)
        return visits[: list_visits(near, self.starts, ends, ranks, askers, visits)], askers


def _counting_up(sizes: Indices) -> Indices:
    """0, 1, 2… up to each size in turn."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def divide(points: Array, absolute: bool, seed: int) -> tuple[Cells, Cells]:
    """Cells, each from its centre outwards, and their centres.

    They come from one round of k-means. Further rounds make the search no quicker.
    """
    count = min(2 * math.isqrt(len(points)), _MOST_CELLS)
    sample = points[sample_rows(len(points), _ROWS_PER_CENTRE * count, seed)]
    centres = sample[sample_rows(len(sample), count, seed)]
    decode, encode = (codes.decode, codes.encode) if codes.is_coded(points) else (np.asarray,) * 2
    homes, _ = Cells.single(centres, absolute).nearest(sample)
    sizes = np.unique_counts(homes).counts
    members = decode(sample[np.argsort(homes, kind="stable")])
    totals = np.array([each.sum(axis=0) for each in np.split(members, np.cumsum(sizes[:-1]))])
    centres = encode(totals / sizes[:, None].astype(np.float32))
    centres = centres[_tour(decode(centres))]
    homes, radii = Cells.single(centres, absolute).nearest(points)
    occupied, sizes = np.unique_counts(homes)
    # One sort of cell, the radius's leading bits and row is far quicker than a sort by two keys.
    keys = (homes.astype(np.int64) << 19 | radii.view(np.int32) >> 12) << 32 | np.arange(len(homes))
    cells = Cells.of(points, absolute, np.sort(keys).astype(np.int32), sizes)
    return cells, Cells.single(centres[occupied], absolute)


def _tour(centres: Array) -> list[int]:
    """Each centre followed by the nearest that is left, so that neighbours stay close in memory."""
    wide = centres.astype(np.float64)
    with serial_blas:
        sums = np.square(wide).sum(axis=1) - 2 * wide @ wide.T  # less each row's own square
    visited, tour = np.zeros(len(centres)), [0]
    while len(tour) < len(centres):
        visited[tour[-1]] = np.inf
        tour.append(int(np.argmin(sums[tour[-1]] + visited)))
    return tour
