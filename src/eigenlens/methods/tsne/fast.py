"""Forces from a sparse graph and a tree (Barnes and Hut), on every core."""

import math

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.methods.compiled.lanes import LANES, aligned, row_width
from eigenlens.methods.compiled.team import ThreadTeam
from eigenlens.methods.tsne.forces import ATTRACT, MOVE, REFIT, REPEL, State, take_steps
from eigenlens.methods.tsne.graph import Graph, log_ratio
from eigenlens.methods.tsne.tree import Sources, Tree, Walk, list_sources, rebuild
from eigenlens.parallel import chunks, map_threads, thread_count

_BLOCKS_AT_ONCE = 64
_POINTS_PER_THREAD = 1000
_SIZES, _BROKEN_SHARES = (20_000, 300_000), (0.02, 0.08)  # a large map bears a staler tree


class TreeLayout:
    """For more than 16 points, in up to three dimensions."""

    def __init__(self, start: Array, graph: Graph, counts: Array, tolerance: float) -> None:
        count, dimensions = start.shape
        width, blocks = row_width(dimensions), len(graph.starts) - 1
        places = aligned((blocks * LANES, width))
        places[:count, :dimensions] = start[graph.order]
        self._graph, self._axes = graph, tuple(range(dimensions))
        self._tolerance = float(tolerance)
        self._tree = Tree.over(places, counts[graph.order])
        self._sources = _room_for_sources(count, 12 * count)
        self._team = ThreadTeam(min(thread_count(), math.ceil(count / _POINTS_PER_THREAD)))
        # Tasks grow with the map: long enough to be worth claiming, and many enough to share.
        self._blocks, self._task_blocks = blocks, max(math.isqrt(blocks) * 3 // 4, 8)
        pull, push, stiffness, velocity = aligned((4, blocks * LANES, width))
        self._state = State(
            everyone=np.minimum(np.arange(count + LANES), count - 1).astype(np.uint32),
            along_curve=aligned((count, width)),
            pull=pull,
            push=push,
            stiffness=stiffness,
            velocity=velocity,
            sums=np.zeros(0),
            rows=float(counts.sum(dtype=np.float64)),
            most_broken=int(count * np.interp(math.log(count), np.log(_SIZES), _BROKEN_SHARES)),
        )
        self.points, self.velocity = places[:count], velocity[:count]
        self.masses = np.repeat(self._tree.counts[:count, None], width, axis=1)

    def advance(self, steps: Array) -> int:
        groups = rebuild(self._tree, self._axes)
        self._list_sources(groups)
        size = self._task_blocks
        tasks = self._team.plan(
            ((REFIT, 1, 1), (ATTRACT, self._blocks, size)),
            ((REPEL, groups, size // 2),),
            ((MOVE, self._blocks, 4 * size),),
        )
        self._state = self._state._replace(sums=np.zeros(len(tasks.needs)))
        given = tasks, steps, self._graph, self._state, self._tree, self._sources, self._axes
        done, _ = self._team.run(
            lambda counters, thread: take_steps(counters, thread, *given),
            len(steps) * len(tasks.needs),
        )
        return done // len(tasks.needs)

    def forces(self) -> tuple[Array, Array]:
        state, count = self._state, len(self.points)
        return state.pull[:count], state.push[:count]

    def in_given_order(self, values: Array) -> Array:
        ordered = np.empty((len(values), len(self._axes)))
        ordered[self._graph.order] = values[:, : len(self._axes)]
        return ordered

    def divergence(self) -> float:
        velocity = self.velocity.copy()
        self.advance(np.zeros((1, 3), np.float32))  # sums the kernel, and moves nothing
        self.velocity[:] = velocity
        graph, rows, tree = self._graph, self._state.rows, self._tree
        masses = tree.counts if rows > len(self.points) else None
        parts = chunks(self._blocks, _BLOCKS_AT_ONCE)
        between = sum(map_threads(lambda part: log_ratio(graph, part, tree.points, masses), parts))
        repeated = np.flatnonzero(graph.own)
        own, copies = graph.own[repeated], tree.counts[repeated]
        within = float((copies * own * np.log(own / (copies - 1))).sum())
        kernel_sum = self._state.sums.sum() - rows
        return (between + within) / rows + math.log(kernel_sum / rows)

    def _list_sources(self, groups: int) -> None:
        tasks = self._team.plan(((0, groups, self._task_blocks // 2),))
        given = tasks, self._tree, self._sources, self._tolerance

        def work(counters: Indices, thread: int) -> None:
            list_sources(counters, thread, *given, Walk.through(self._tree), self._axes)

        _, needed = self._team.run(work, len(tasks.needs))
        if needed > len(self._sources.nodes):
            self._sources = _room_for_sources(len(self.points), 2 * needed)
            self._list_sources(groups)


def _room_for_sources(points: int, entries: int) -> Sources:
    spans = np.empty((points, 2), np.uint64)
    return Sources(spans, np.empty(entries, np.uint32), np.empty(entries, np.float32))
