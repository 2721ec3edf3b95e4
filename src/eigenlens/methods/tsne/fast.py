"""Forces from a sparse graph and a tree (Barnes and Hut), on every core."""

import math

import numpy as np

from eigenlens.arrays import Array
from eigenlens.methods.compiled.crew import SPARE, Crew, Tasks
from eigenlens.methods.compiled.lanes import LANES, aligned, row_width
from eigenlens.methods.tsne.forces import ATTRACT, MOVE, REFIT, REPEL, State, take_steps
from eigenlens.methods.tsne.graph import Graph
from eigenlens.methods.tsne.tree import Sources, Tree, Walk, list_sources, rebuild
from eigenlens.parallel import chunks, map_threads, thread_count

_BLOCKS_AT_ONCE = 64
_POINTS_PER_THREAD = 1000


class TreeLayout:
    def __init__(self, start: Array, graph: Graph, counts: Array, tolerance: float | None) -> None:
        count, dimensions = start.shape
        self._graph, self._tolerance, self._crew = (
            graph,
            (
                tolerance
                if isinstance(tolerance, tuple)
                else (0.22 if tolerance is None else tolerance, 0.1, 1.0)
            ),
            Crew(min(thread_count(), -(-count // _POINTS_PER_THREAD))),
        )
        self._axes = tuple(range(dimensions))
        places = aligned((2 * count - 1, row_width(dimensions)))
        places[:count, :dimensions] = start[graph.order]
        self._points = places[:count, :dimensions]
        self._tree = Tree.over(places, counts[graph.order])
        self._sources = _room_for_sources(count, 8 * count)
        self._blocks = len(graph.starts) - 1
        # Tasks grow with the map: long enough to be worth claiming, and many enough to share.
        self._task_blocks = max(math.isqrt(self._blocks) * 3 // 4, 8)
        shape = self._blocks, dimensions, LANES
        everyone = np.minimum(np.arange(self._blocks * LANES), count - 1).astype(np.uint32)
        self._state = State(
            *(graph.starts, graph.ends, graph.weights, everyone),
            *(aligned(shape), aligned(shape), aligned(shape)),
            push=aligned((count, row_width(dimensions))),
            sums=np.zeros(0),
            rows=float(counts.sum(dtype=np.float64)),
        )
        self._state.gains[:] = 1

    def advance(self, steps: Array) -> None:
        groups = rebuild(self._tree, self._axes)
        self._list_sources(groups)
        size = self._task_blocks
        tasks = Tasks.of(
            [(REFIT, 1, 1), (ATTRACT, self._blocks, size)],
            [(REPEL, groups, size * 2 // 3)],
            [(MOVE, self._blocks, 4 * size)],
        )
        self._state = self._state._replace(sums=np.zeros(len(tasks.needs)))
        given = tasks, steps, self._state, self._tree, self._sources, self._axes
        self._crew.run(lambda counters: take_steps(counters, *given), len(steps) * len(tasks.needs))

    def coordinates(self) -> Array:
        return self._in_given_order(self._points)

    def forces(self) -> tuple[Array, Array]:
        """The attraction and the repulsion on one row at each point, times the number of rows."""
        kernel_sum = self._measure()
        pull = self._state.pull.transpose(0, 2, 1).reshape(-1, len(self._axes))
        push = self._state.push[:, : len(self._axes)] * (self._state.rows / kernel_sum)
        return self._in_given_order(pull[: len(push)]), self._in_given_order(push)

    def divergence(self) -> float:
        graph, rows, kernel_sum = self._graph, self._state.rows, self._measure()
        places, masses = self._tree.places, self._tree.masses
        has_copies = rows > len(self._points)

        def over_edges(blocks: slice) -> float:
            starts = graph.starts[blocks.start : blocks.stop + 1]
            ends, weights = (
                graph.ends[starts[0] : starts[-1]],
                graph.weights[starts[0] : starts[-1]],
            )
            own = self._state.everyone.reshape(-1, LANES)[blocks]
            offsets = places.take(ends, axis=0)
            offsets -= np.repeat(places[own], np.diff(starts), axis=0)
            np.square(offsets, out=offsets)
            ratios = weights * sum((offsets[..., axis] for axis in self._axes), start=1)
            if has_copies:
                ratios /= masses[ends]
                weights = weights * np.repeat(masses[own], np.diff(starts), axis=0)
            return float((weights * np.log(ratios + 1e-30)).sum())

        edges = sum(map_threads(over_edges, chunks(self._blocks, _BLOCKS_AT_ONCE)))
        repeated = np.flatnonzero(graph.own)
        own, copies = graph.own[repeated], masses[repeated]
        among_copies = float((copies * own * np.log(own / (copies - 1))).sum())
        return (edges + among_copies) / rows + math.log(kernel_sum / rows)

    def _measure(self) -> float:
        """Find the forces without moving, and return the kernel's sum over pairs of rows."""
        velocity, gains = self._state.velocity.copy(), self._state.gains.copy()
        self.advance(np.zeros((1, 3), np.float32))
        self._state.velocity[:], self._state.gains[:] = velocity, gains
        return float(self._state.sums.sum()) - self._state.rows

    def _list_sources(self, groups: int) -> None:
        tasks = Tasks.of([(0, groups, self._task_blocks // 2)])
        given = tasks, self._tree, self._sources, self._tolerance
        counters = self._crew.run(
            lambda counters: list_sources(counters, *given, Walk.through(self._tree), self._axes),
            len(tasks.needs),
        )
        if counters[SPARE] > len(self._sources.nodes):
            self._sources = _room_for_sources(len(self._points), 2 * int(counters[SPARE]))
            self._list_sources(groups)

    def _in_given_order(self, values: Array) -> Array:
        ordered = np.empty(values.shape)
        ordered[self._graph.order] = values
        return ordered


def _room_for_sources(points: int, entries: int) -> Sources:
    spans = np.empty((points, 2), np.uint64)
    return Sources(spans, np.empty(entries, np.uint32), np.empty(entries, np.float32))
