"""Stochastic gradient descent, in which every point moves at once.

The reference implementation moves two points for each edge that it samples, so its threads race.
Here an epoch reads only the places of the one before. Each point feels all of its edges, and a
random sample of the other points; the expected forces are the same. As in our t-SNE, a step is
divided by the stiffness of the point's springs, which keeps it stable under a high momentum.
"""

import math
from dataclasses import dataclass

import numpy as np

from eigenlens import progress
from eigenlens.arrays import Array, random_stream
from eigenlens.methods.compiled.lanes import LANES, aligned, row_width
from eigenlens.methods.compiled.team import ThreadTeam
from eigenlens.methods.tsne.graph import Graph
from eigenlens.methods.umap.forces import State, run_epochs
from eigenlens.parallel import chunks, thread_count

_SIZES, _EPOCHS = (1000, 10_000), (400, 200)  # epochs cost a small map little
_RATE, _MOMENTUM = 1.5, 0.9  # both fall to zero, in a straight line
_FIRST_DRAWS, _LAST_DRAWS = 16, 48  # noise shakes a young map loose, but blurs a finished one
_STRETCH = 50  # epochs between reports of progress; even, so that places end where they began
_POINTS_PER_THREAD = 1000


@dataclass(frozen=True)
class Tuning:
    """What the estimator lets its user change."""

    epochs: int | None = None
    rate: float = 1.0  # as a multiple of ours
    repulsion: float = 5.0  # negative samples for each edge, times their weight


def descend(
    start: Array, graph: Graph, shape: tuple[float, float], tuning: Tuning, seed: int
) -> Array:
    """The final places, under the kernel whose a and b are `shape`."""
    count, dimensions = start.shape
    blocks, axes = len(graph.starts) - 1, tuple(range(dimensions))
    places = aligned((2, blocks * LANES, row_width(dimensions)))
    places[0, :count, :dimensions] = start[graph.order]
    state = State(
        places,
        aligned((blocks, dimensions, LANES)),
        np.minimum(np.arange(count + LANES), count - 1).astype(np.uint32),
        *shape,
        repulsion=tuning.repulsion / 2,  # a sampled edge pulls both its ends, and one is pushed
        seed=0,
    )
    team = ThreadTeam(min(thread_count(), math.ceil(count / _POINTS_PER_THREAD)))
    tasks = team.plan(((0, blocks, max(math.isqrt(blocks), 8)),))
    epochs, random = _schedule(count, tuning), random_stream(seed, "repelling rows")

    def run(part: Array, state: State) -> None:
        given = tasks, part, graph, state, axes
        total = len(part) * len(tasks.needs)
        team.run(lambda counters, thread: run_epochs(counters, thread, *given), total)

    with progress.task("Drawing the UMAP map", len(epochs)) as advance:
        for part in chunks(len(epochs), _STRETCH):
            run(epochs[part], state._replace(seed=int(random.integers(2**62))))
            advance(part.stop - part.start)
    final = np.empty((count, dimensions))
    final[graph.order] = places[len(epochs) % 2, :count, :dimensions]
    return final


def _schedule(count: int, tuning: Tuning) -> Array:
    """One row of (rate, momentum, random rows that repel each point) for each epoch."""
    usual = round(np.interp(math.log(count), np.log(_SIZES), _EPOCHS))
    time = np.linspace(0, 1, usual if tuning.epochs is None else tuning.epochs, endpoint=False)
    rates = _RATE * np.minimum(tuning.rate * (1 - time), 1)  # any faster would be unstable
    draws = np.interp(time, [0.5, 1], [_FIRST_DRAWS, _LAST_DRAWS]).round()
    return np.column_stack([rates, _MOMENTUM * (1 - time), draws]).astype(np.float32)
