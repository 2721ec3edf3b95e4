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

_SIZES, _EPOCHS = (1000, 4000), (300, 140)  # epochs cost a small map little
# Each setting at some shares of the run, with straight lines between.
_RATES = (0.3, 0.8, 1), (1.5, 0.3, 0)  # a rate above 1.5 would be unstable
_MOMENTA = (0.4, 1), (0.9, 0)
_REPULSIONS = (0, 0.1, 0.4, 0.55), (1, 1.2, 1.2, 1)  # a little more opens the map out sooner
_DRAWS = (0.3, 1), (24, 64)  # noise shakes a young map loose, but blurs a finished one
_GRAVITIES = (0.3, 0.5), (3e-4, 0)  # nothing else brings in an island that began far out
_SMOOTHING = np.tile(np.array([1, 0.5, 0, 1, 0], np.float32), (8, 1))  # epochs without repulsion
_LINEAR_SPREAD = 1e-3  # in so small a map, a spring's force is proportional to its length
_START_SPREAD = 5.0  # near a finished map's; a smaller start turns about and loses its arrangement
_JITTER = 1e-3  # of the spread: points that begin on one spot or one line could never leave it
_STRETCH = 50  # epochs between reports of progress; even, so that places end where they began
_POINTS_PER_THREAD = 1000


@dataclass(frozen=True)
class Tuning:
    """What the estimator lets its user change."""

    epochs: int | None = None
    rate: float = 1.0  # as a multiple of ours
    repulsion: float = 5.0  # negative samples for each edge, times their weight


def descend(
    start: Array, graph: Graph, shape: tuple[float, float], tuning: Tuning, seed: int, smooth: bool
) -> Array:
    """The final places, under the kernel whose a and b are `shape`.

    Far neighbours pull weakly, so a start that parts them would tear the map. With `smooth`, each
    point is first moved a few times to the mean of its neighbours.
    """
    random, epochs = random_stream(seed, "UMAP descent"), _schedule(len(start), tuning)
    with progress.task("Drawing the UMAP map", len(epochs) + smooth * len(_SMOOTHING)) as advance:
        if smooth:
            small = _LINEAR_SPREAD * _gathered(start)
            start = _run(small, graph, shape, _SMOOTHING, random, advance)
        start = _gathered(start) + _JITTER * random.standard_normal(start.shape)
        return _run(_START_SPREAD * start, graph, shape, epochs, random, advance)


def _gathered(places: Array) -> Array:
    """At a spread of one, with far points brought to the edge, since nothing would pull them in."""
    places = places - np.median(places, axis=0)
    radii = np.linalg.norm(places, axis=1, keepdims=True)
    places /= np.maximum(radii / (1.5 * np.quantile(radii, 0.9) or math.inf), 1)
    return np.asarray(places / (places.std(axis=0).max() or 1))


def _run(
    start: Array,
    graph: Graph,
    shape: tuple[float, float],
    epochs: Array,
    random: np.random.Generator,
    advance: progress.Advance,
) -> Array:
    count, dimensions = start.shape
    blocks, axes = len(graph.starts) - 1, tuple(range(dimensions))
    places = aligned((2, blocks * LANES, row_width(dimensions)))
    places[0, :count, :dimensions] = start[graph.order]
    state = State(
        places,
        aligned((blocks, dimensions, LANES)),
        np.minimum(np.arange(count + LANES), count - 1).astype(np.uint32),
        *shape,
        seed=0,
    )
    team = ThreadTeam(min(thread_count(), math.ceil(count / _POINTS_PER_THREAD)))
    tasks = team.plan(((0, blocks, max(math.isqrt(blocks), 8)),))

    def run(part: Array, state: State) -> None:
        given = tasks, part, graph, state, axes
        total = len(part) * len(tasks.needs)
        team.run(lambda counters, thread: run_epochs(counters, thread, *given), total)

    for part in chunks(len(epochs), _STRETCH):
        run(epochs[part], state._replace(seed=int(random.integers(2**62))))
        advance(part.stop - part.start)
    final = np.empty((count, dimensions))
    final[graph.order] = places[len(epochs) % 2, :count, :dimensions]
    return final


def _schedule(count: int, tuning: Tuning) -> Array:
    """One row for each epoch: rate, momentum, repulsion, rows drawn to repel, and gravity."""
    usual = round(np.interp(math.log(count), np.log(_SIZES), _EPOCHS))
    time = np.linspace(0, 1, usual if tuning.epochs is None else tuning.epochs, endpoint=False)
    rates, momenta, repulsions, draws, gravities = (
        np.interp(time, *each) for each in (_RATES, _MOMENTA, _REPULSIONS, _DRAWS, _GRAVITIES)
    )
    rates = np.minimum(tuning.rate * rates, max(_RATES[1]))
    repulsions *= tuning.repulsion / 2  # a sampled edge pulls both its ends, and one is pushed
    return np.stack([rates, momenta, repulsions, draws.round(), gravities], 1, dtype=np.float32)
