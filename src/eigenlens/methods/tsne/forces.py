"""Whole steps of the descent, compiled. Every loop handles sixteen points at a time."""

from typing import NamedTuple

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.methods.compiled.crew import Tasks, claim, finish
from eigenlens.methods.compiled.kernel import helper, kernel
from eigenlens.methods.compiled.lanes import (
    LANES,
    add_squares,
    at_least,
    full,
    load,
    put_rows,
    repeat_row,
    store,
    take_rows,
    total,
)
from eigenlens.methods.tsne import descent
from eigenlens.methods.tsne.tree import Sources, Tree

REFIT, ATTRACT, REPEL, MOVE = range(4)

_SINGLE = (0,)
_step = helper(descent.step)


class State(NamedTuple):
    starts: Indices  # these three are the graph's
    ends: Indices
    weights: Array
    everyone: Indices  # 0, 1, 2…, to a multiple of 16
    pull: Array  # (blocks, dimensions, 16), as are the next two
    velocity: Array
    gains: Array
    push: Array  # (points, row width), not yet divided by the kernel's sum
    sums: Array  # of the kernel, for each task; they count each row with itself too
    rows: float


@helper
def _refit(tree: Tree, axes: tuple[int, ...]) -> None:
    """Move each node to its children's centre of mass."""
    for node in range(np.uint64(len(tree.groups) - 1), np.uint64(len(tree.masses))):
        left, right, share = tree.children[node, 0], tree.children[node, 1], tree.shares[node]
        for axis in range(len(axes)):
            place = tree.places[left, axis]
            tree.places[node, axis] = place + share * (tree.places[right, axis] - place)


@helper
def _attract(state: State, places: Array, first: int, end: int, axes: tuple[int, ...]) -> None:
    for block in range(first, end):
        own, pull = take_rows(places, state.everyone, block * LANES, axes), full(0, axes)
        for at in range(state.starts[block] * LANES, state.starts[block + 1] * LANES, LANES):
            offset = own - take_rows(places, state.ends, at, axes)
            pull += load(state.weights, at, _SINGLE) / add_squares(1, offset) * offset
        store(state.pull, block * LANES * len(axes), pull)


@helper
def _repel(
    tree: Tree, sources: Sources, push: Array, first: int, end: int, axes: tuple[int, ...]
) -> float:
    kernel_sum = 0.0
    for group in range(first, end):
        last = tree.groups[group + 1]
        for at in range(tree.groups[group], last, LANES):
            own = take_rows(tree.places, tree.members, at, axes)
            force, sums = full(0, axes), full(0, _SINGLE)
            for entry in range(sources.spans[group, 0], sources.spans[group, 1]):
                node = sources.nodes[entry]
                offset = own - repeat_row(tree.places, node, axes)
                # A point may have come close to a node whose softening is negative.
                similarity = 1 / at_least(add_squares(sources.softenings[entry], offset), 1)
                weight = similarity * tree.masses[node]
                sums += weight
                force += weight * similarity * offset
            put_rows(push, tree.members, at, force, last - at)
            kernel_sum += total(sums * take_rows(tree.masses, tree.members, at, _SINGLE), last - at)
    return kernel_sum


@helper
def _move(
    state: State, places: Array, step: Array, first: int, end: int, axes: tuple[int, ...]
) -> None:
    kernel_sum = -state.rows
    for task in range(len(state.sums)):
        kernel_sum += state.sums[task]
    for block in range(first, end):
        point, at = block * LANES, block * LANES * len(axes)
        push = take_rows(state.push, state.everyone, point, axes) * (state.rows / kernel_sum)
        gradient = step[0] * load(state.pull, at, axes) - push
        velocity, gains = _step(
            gradient, load(state.velocity, at, axes), load(state.gains, at, axes), step[1], step[2]
        )
        store(state.velocity, at, velocity)
        store(state.gains, at, gains)
        moved = take_rows(places, state.everyone, point, axes) + velocity
        put_rows(places, state.everyone, point, moved, len(state.push) - point)


@kernel
def take_steps(
    counters: Indices,
    tasks: Tasks,
    steps: Array,
    state: State,
    tree: Tree,
    sources: Sources,
    axes: tuple[int, ...],
) -> None:
    while True:
        ticket = claim(counters, tasks.needs, len(steps))
        if ticket < 0:
            return
        step, task = ticket // len(tasks.needs), ticket % len(tasks.needs)
        kind, first, end = tasks.kinds[task], tasks.firsts[task], tasks.ends[task]
        if kind == REFIT:
            _refit(tree, axes)
        elif kind == ATTRACT:
            _attract(state, tree.places, first, end, axes)
        elif kind == REPEL:
            state.sums[task] = _repel(tree, sources, state.push, first, end, axes)
        else:
            _move(state, tree.places, steps[step], first, end, axes)
        finish(counters)
