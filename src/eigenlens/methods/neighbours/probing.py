"""The compiled search: in 16-bit codes where those tell the neighbours apart, or else in floats."""

import numpy as np

from eigenlens import progress
from eigenlens.arrays import Array, Indices
from eigenlens.methods.neighbours import codes
from eigenlens.methods.neighbours.plans import Plan, checked_plan, exhaustive_plan
from eigenlens.methods.neighbours.record import Neighbours
from eigenlens.methods.neighbours.space import Space
from eigenlens.parallel import chunks, map_threads

_EXHAUSTIVE_ROWS = 5000
_EXHAUSTIVE_QUERIES = 1000  # of the table's own rows, which then cost less than a plan would
_CODED_COLUMNS = 16  # with fewer, little time goes on distances, and codes seldom resolve them


def search_cells(
    data: Array, queries: Array | None, k: int, space: Space, seed: int, exact: bool, core: int
) -> Neighbours:
    is_self, count = queries is None, len(data if queries is None else queries)
    indices, lengths = np.empty((count, k), np.int32), np.empty((count, k), np.float32)
    left = np.ones(count, bool)

    def answer(step: float | None, points: Array, asking: Array | None) -> Plan | None:
        is_few = is_self and np.count_nonzero(left) <= _EXHAUSTIVE_QUERIES
        given = points, asking, k + is_self, space
        plan = exhaustive_plan(*given) if exact or is_few else checked_plan(*given, seed, core + 1)
        if plan is None:
            return None

        def block(rows: Indices) -> None:
            found, sums = plan.search(rows)
            left[rows] = step is not None and sums[:, -1] < codes.RESOLVED
            if step is not None and asking is not None:
                left[rows] |= asking[rows, -1] == 0  # too long to be coded
            if is_self:
                found, sums = _without_self(rows, found, sums)
            indices[rows], lengths[rows] = found, space.lengths(sums * (step or 1) ** 2)
            advance(int(np.count_nonzero(~left[rows])))

        order = plan.order[left[plan.order]]
        map_threads(block, [order[part] for part in chunks(len(order), plan.block_size)])
        return plan

    exact = exact or len(data) <= _EXHAUSTIVE_ROWS
    with progress.task("Finding neighbours", count) as advance:
        plan = None
        if not (exact or space.absolute) and data.shape[1] >= _CODED_COLUMNS:
            plan = answer(*_coded(data, queries, space))
        if left.any() or not plan:
            asking = None if queries is None else space.enter(queries)
            last = answer(None, space.enter(data), asking)
            plan = plan or last
    assert plan
    return Neighbours(indices, lengths, space.unit, plan.recall, plan.checked, plan.order)


def _coded(data: Array, queries: Array | None, space: Space) -> tuple[float, Array, Array | None]:
    points = space.enter(data)
    step = codes.step_for(points)
    asking = None if queries is None else codes.encode(space.enter(queries), step)
    return step, codes.encode(points, step), asking


def _without_self(rows: Indices, found: Indices, sums: Array) -> tuple[Indices, Array]:
    """Drop the first column. If that was a copy of the row, it takes the place of the row."""
    for at in np.flatnonzero(found[:, 0] != rows):
        found[at, found[at] == rows[at]] = found[at, 0]
    return found[:, 1:], sums[:, 1:]
