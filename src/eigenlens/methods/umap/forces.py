"""Whole epochs of the descent, compiled. Every loop handles sixteen points at a time."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from eigenlens.arrays import Array, Indices
from eigenlens.methods.compiled.kernel import kernel
from eigenlens.methods.compiled.lanes import (
    FUSED,
    LANES,
    Emitter,
    add_squares,
    at_least,
    at_most,
    full,
    load,
    load_whole,
    operation,
    put_rows,
    reciprocal,
    repeat_row,
    store,
    take_rows,
)
from eigenlens.methods.compiled.team import Tasks, claim
from eigenlens.methods.tsne.graph import Graph

_SINGLE = (0,)
_TASKS_AT_ONCE = 200  # then back to Python, which hears Ctrl-C
_SOFTENING = 1e-3  # added to squared distances, so that points on one spot have finite forces
_HARDEST_PUSH = 4.0  # on each axis, as in the reference implementation
_SLACK = 0.2  # of a point's summed weights, added to its stiffness in case its neighbours are far


class State(NamedTuple):
    places: Array  # (2, points, row width): each epoch reads one half and writes the other
    velocity: Array  # (blocks, axes, 16)
    everyone: Indices  # 0, 1, 2…, then 16 more
    a: float
    b: float
    seed: int


@operation(lambda bases, exponent: bases)
def power(code: Emitter) -> Any:
    """xᵇ for one vector of positive numbers, to 1.5% while b ≤ 2.

    A float's bits, read as a whole number, are its logarithm drawn in straight lines between the
    powers of two. A parabola bends those lines into shape, on the way there and back.
    """
    builder, [bases], [exponent] = code.builder, code.vectors(0), code.vectors(1)
    words = ir.VectorType(ir.IntType(32), LANES)

    def fused(x: Any, y: Any, z: Any) -> Any:
        y, z = (bases.type([each] * LANES) if isinstance(each, float) else each for each in (y, z))
        return builder.fadd(builder.fmul(x, y, flags=FUSED), z, flags=FUSED)

    def bent(x: Any, bend: float) -> Any:
        part = builder.fsub(x, code.call(f"llvm.floor.v{LANES}f32", x))
        return fused(part, fused(part, -bend, bend), x)

    bits = builder.sitofp(builder.bitcast(bases, words), bases.type)
    logarithm = builder.fmul(bent(fused(bits, 2.0**-23, -127.0), 0.346), exponent)
    bits = builder.fptosi(fused(bent(logarithm, -0.341), 2.0**23, 127 * 2.0**23), words)
    return [builder.bitcast(bits, bases.type)]


@kernel
def run_epochs(
    counters: Indices,
    thread: int,
    tasks: Tasks,
    epochs: Array,
    graph: Graph,
    state: State,
    axes: tuple[int, ...],
) -> None:
    """With odds = a · d²ᵇ, an edge pulls by odds / (1 + odds) / d, and a random row pushes by
    1 / (1 + odds) / d. The gradient's factor of 2b is left out, since the stiffness has it too.
    """
    a, b, count = state.a, state.b, len(graph.order)
    hardest = _HARDEST_PUSH / (2 * b)
    for _ in range(_TASKS_AT_ONCE):
        ticket = claim(counters, tasks, thread)
        if ticket < 0:
            return
        epoch, task = ticket // len(tasks.needs), ticket % len(tasks.needs)
        places, moved = state.places[epoch & 1], state.places[~epoch & 1]
        rate, momentum = epochs[epoch, 0], epochs[epoch, 1]
        repulsion, draws, gravity = epochs[epoch, 2], epochs[epoch, 3], epochs[epoch, 4]
        # Knuth's generator, started from the ticket and so the same on any thread.
        random = np.uint64(state.seed + ticket) * np.uint64(0x9E3779B97F4A7C15)
        for block in range(tasks.firsts[task], tasks.ends[task]):
            point = block * LANES
            own = take_rows(places, state.everyone, point, axes)
            pull = push = full(0, axes)
            stiffness = degree = full(0, _SINGLE)
            for at in range(graph.starts[block] * LANES, graph.starts[block + 1] * LANES, LANES):
                offset = own - take_rows(places, graph.edges, at, axes, graph.mask)
                square, word = add_squares(_SOFTENING, offset), load_whole(graph.edges, at)
                odds, weight = a * power(square, b), word * word
                spring = weight * (odds * reciprocal(square * odds + square))
                degree += weight
                stiffness += spring
                pull += spring * offset
            for _ in range(int(draws)):
                random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                other = (random >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)
                offset = own - repeat_row(places, other, axes)
                square = add_squares(_SOFTENING, offset)
                force = offset * reciprocal(square * (a * power(square, b) + 1))
                push += at_most(at_least(force, -hardest), hardest)
            # Each force is a multiple of the point's weights, so their scale cancels.
            force = degree * ((repulsion / draws) * push - gravity * own) - pull
            kick = force * (rate / (stiffness + _SLACK * degree + 1))
            velocity = momentum * load(state.velocity, point * len(axes), axes) + kick
            store(state.velocity, point * len(axes), velocity)
            put_rows(moved, state.everyone, point, own + velocity, count - point)
