"""The points on which clusters are judged, and what in them could feign a cluster."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlens.arrays import Array, Indices, sample_rows
from eigenlens.methods.neighbours.graph import NeighbourGraph
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.parallel import serial_blas

NEIGHBOURS = 15
LARGE = 30_000  # points
FEW_VALUES = 10
_STEP_ROWS = 3_000
_MOST_COLUMNS, _COMPONENTS = 100, 50
_PILE = 8
_ISOLATION = 3.0  # times the upper decile of the distance to the fifth neighbour


@dataclass(frozen=True)
class Points:
    """A table's distinct rows."""

    values: Array  # (m, p); an isolated point has a neighbour's
    neighbours: Indices  # (m, k)
    reach: Array  # (m,) the distance to the fifth of them
    order: Indices  # (m,) in which to visit them
    counts: Indices  # (m,) how many observations each is worth; 0 for an isolated one
    rows: Indices  # (m,) a row that each stands for
    steps: Array  # (p,) the usual distance from one of a column's values to the next
    levels: Indices  # (p,) how many different values it has
    axes: Array | None = None  # (p, columns), if the values are the rows seen along these
    columns: Indices | None = None  # which those are, if they were picked for their lumps

    @classmethod
    def of(cls, graph: NeighbourGraph) -> Self:
        rows, counts = graph.copies.distinct, np.bincount(graph.copies.inverse)
        values, axes = as_compared(graph.points, graph.metric), None
        some = sample_rows(len(values), _STEP_ROWS, 0)
        if values.shape[1] > _MOST_COLUMNS and len(rows) > 1:  # a test's cost grows as their square
            axes = fit_pca(values[some], scale=False, n_components=_COMPONENTS).axes
            with serial_blas:
                values = values @ axes.T
        steps, levels = _steps(values[some])
        # A table stacked five times is no more evidence than the table. But where the columns
        # allow few combinations, repeats are separate observations.
        if len(rows) > FEW_VALUES and np.log(levels).sum() >= np.log(4 * len(rows)):
            counts = -(-counts // int(np.median(counts)))
            # A pile of one row, such as all zeros, would be the middle of any group that had it.
            counts = np.minimum(counts, max(_PILE, len(rows) // 50))
        if len(rows) == 1:
            return cls(
                values,
                np.zeros((1, 1), np.int32),
                np.ones(1),
                np.arange(1),
                counts,
                rows,
                steps,
                levels,
            )
        found = graph.nearest(int(np.clip(len(rows) // 4, 1, NEIGHBOURS)))
        neighbours, reach = found.indices, found.lengths[:, :5].max(axis=1)
        # One wild row would drag its group's centre and direction. A diffuse cluster's rows are
        # far from their neighbours too, but so are those neighbours from theirs.
        far = np.flatnonzero((reach > _ISOLATION * np.quantile(reach, 0.9)) & (counts < 5))
        if len(far := far[reach[far] > _ISOLATION * np.median(reach[neighbours[far]], axis=1)]):
            values = values.copy()
            values[far], counts[far] = values[neighbours[far, -1]], 0
        # The densest first, so that neither a seed nor the order of the rows matters. In a large
        # table, close points must also be close in memory.
        is_large = len(rows) > LARGE and found.order is not None
        order = np.asarray(found.order) if is_large else np.argsort(reach, kind="stable")
        # Rows are gathered group by group, and `take` copies any other layout whole, each time.
        values = np.ascontiguousarray(values)
        return cls(values, neighbours, reach, order, counts, rows, steps, levels, axes)

    def draw(self, members: Indices, share: float) -> Indices:
        """That share of their observations, evenly spread."""
        taken = np.floor(np.cumsum(self.counts[members]) * share + 0.5).astype(np.intp)
        taken[1:] -= taken[:-1]
        return np.repeat(members, taken)


def _steps(rows: Array) -> tuple[Array, Indices]:
    ordered = np.sort(rows, axis=0)
    gaps = np.sort(np.diff(ordered, axis=0, prepend=ordered[:1]), axis=0)
    count = (gaps > 1e-9 * gaps[-1]).sum(axis=0)
    return gaps[-1 - count // 2, np.arange(rows.shape[1])], count + 1


def as_compared(rows: Array, metric: str) -> Array:
    """Where only angles count, each row at length 1."""
    if metric != "cosine":
        return rows
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-300))
