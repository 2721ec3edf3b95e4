"""Whole steps of the descent, compiled. Every loop handles sixteen points at a time."""

from typing import NamedTuple

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.methods.compiled.kernel import helper, kernel
from eigenlens.methods.compiled.lanes import (
    LANES,
    add_squares,
    at_least,
    full,
    load,
    load_whole,
    prefetch,
    put_rows,
    reciprocal,
    repeat_row,
    store,
    take_rows,
    total,
)
from eigenlens.methods.compiled.team import Tasks, claim, stop_at
from eigenlens.methods.tsne import descent
from eigenlens.methods.tsne.graph import Graph
from eigenlens.methods.tsne.tree import Sources, Tree, copy_points, refit_node

REFIT, ATTRACT, REPEL, MOVE = range(4)

_TASKS_AT_ONCE = 2000  # then back to Python, which hears Ctrl-C
_EDGES_AHEAD = 32 * LANES
_SINGLE = (0,)
_step = helper(descent.step)


class State(NamedTuple):
    everyone: Indices  # 0, 1, 2…, then 16 more
    along_curve: Array  # the push in the tree's order, so that no two threads write to one line
    pull: Array  # (blocks · 16, row width), as are the next three
    push: Array
    stiffness: Array  # the sum of each point's springs, once for each axis
    velocity: Array
    sums: Array  # of the kernel, for each task; they count each row with itself too
    rows: float
    most_broken: int  # nodes that may come apart before the tree is built again


@helper
def _refit(tree: Tree, axes: tuple[int, ...]) -> int:
    """Move each node to its children's centre of mass. Returns how many have come apart."""
    copy_points(tree, axes)
    broken = 0
    for node in range(np.uint64(len(tree.groups) - 1), np.uint64(len(tree.masses))):
        refit_node(tree, node, axes)
        broken += tree.variances[node] > tree.limits[node]
    return broken


@helper
def _attract(
    graph: Graph, state: State, places: Array, first: int, end: int, axes: tuple[int, ...]
) -> None:
    for block in range(first, end):
        point = block * LANES
        own = take_rows(places, state.everyone, point, axes)
        pull, stiffness = full(0, axes), full(0, _SINGLE)
        for at in range(graph.starts[block] * LANES, graph.starts[block + 1] * LANES, LANES):
            prefetch(graph.edges, at + _EDGES_AHEAD)
            offset = own - take_rows(places, graph.edges, at, axes, graph.mask)
            word = load_whole(graph.edges, at)
            spring = word * word * reciprocal(add_squares(1, offset))
            stiffness += spring
            pull += spring * offset
        scale, count = load(graph.scales, point, _SINGLE), len(graph.order) - point
        put_rows(state.pull, state.everyone, point, scale * pull, count)
        put_rows(state.stiffness, state.everyone, point, full(scale * stiffness, axes), count)


@helper
def _repel(
    tree: Tree, sources: Sources, state: State, first: int, end: int, axes: tuple[int, ...]
) -> float:
    kernel_sum = 0.0
    for group in range(first, end):
        last = tree.groups[group + 1]
        for at in range(tree.groups[group], last, LANES):
            own = take_rows(tree.places, state.everyone, at, axes)
            force, sums = full(0, axes), full(0, _SINGLE)
            for entry in range(sources.spans[group, 0], sources.spans[group, 1]):
                node = sources.nodes[entry]
                offset = own - repeat_row(tree.places, node, axes)
                # A point may have come close to a node whose softening is negative.
                similarity = reciprocal(at_least(add_squares(sources.softenings[entry], offset), 1))
                weight = similarity * tree.masses[node]
                sums += weight
                force += weight * similarity * offset
            put_rows(state.along_curve, state.everyone, at, force, last - at)
            kernel_sum += total(sums * load(tree.masses, at, _SINGLE), last - at)
    return kernel_sum


@helper
def _move(
    state: State, tree: Tree, settings: Array, first: int, end: int, axes: tuple[int, ...]
) -> None:
    """Numbers past the last point have no force on them, and are written back unchanged."""
    kernel_sum = -state.rows
    for task in range(len(state.sums)):
        kernel_sum += state.sums[task]
    for point in range(first * LANES, end * LANES, LANES):
        push = take_rows(state.along_curve, tree.ranks, point, axes) * (state.rows / kernel_sum)
        put_rows(state.push, state.everyone, point, push, len(tree.groups) - 1 - point)
    places = tree.points
    width = LANES * places.shape[1]
    for at in range(first * width, end * width, LANES):
        move, velocity = _step(
            load(state.pull, at, _SINGLE),
            load(state.push, at, _SINGLE),
            load(state.stiffness, at, _SINGLE),
            load(state.velocity, at, _SINGLE),
            settings,
        )
        store(state.velocity, at, velocity)
        store(places, at, load(places, at, _SINGLE) + move)


@kernel
def take_steps(
    counters: Indices,
    thread: int,
    tasks: Tasks,
    steps: Array,
    graph: Graph,
    state: State,
    tree: Tree,
    sources: Sources,
    axes: tuple[int, ...],
) -> None:
    for _ in range(_TASKS_AT_ONCE):
        ticket = claim(counters, tasks, thread)
        if ticket < 0:
            return
        step, task = ticket // len(tasks.needs), ticket % len(tasks.needs)
        kind, first, end = tasks.kinds[task], tasks.firsts[task], tasks.ends[task]
        if kind == REFIT:
            if _refit(tree, axes) > state.most_broken:
                stop_at(counters, (step + 1) * len(tasks.needs))
        elif kind == ATTRACT:
            _attract(graph, state, tree.points, first, end, axes)
        elif kind == REPEL:
            state.sums[task] = _repel(tree, sources, state, first, end, axes)
        else:
            _move(state, tree, steps[step], first, end, axes)
