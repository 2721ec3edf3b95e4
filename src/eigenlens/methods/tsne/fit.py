"""Maps of a table, at one perplexity or several."""

import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens import progress
from eigenlens.arrays import Array
from eigenlens.errors import InputError, option
from eigenlens.methods.embedding import KEPT_NEIGHBOURS, Embedding, graph_notes, point_count
from eigenlens.methods.neighbours import Neighbours
from eigenlens.methods.neighbours.graph import NeighbourGraph
from eigenlens.methods.neighbours.search import FEW_ROWS
from eigenlens.methods.neighbours.space import check_metric
from eigenlens.methods.tsne.affinities import gaussian_shares, neighbours_needed
from eigenlens.methods.tsne.descent import Layout, Tuning, descend, schedule
from eigenlens.methods.tsne.exact import ExactLayout, joint_affinities
from eigenlens.methods.tsne.start import Start, check_start, starting_points, turned_like
from eigenlens.notes import Note, listed
from eigenlens.parallel import serial_blas

_MOST_EXACT_ROWS = 10_000
_MOST_EDGES = 1_000_000_000
_PERPLEXITY_PER_NEIGHBOUR = 0.75  # in placing a new row
_PLACING_WIDTH = 3.0  # wider than the kernel, so that a row settles among neighbours and not on one
# Small maps can afford more edges and a finer tree, and have fewer points to average errors over.
_SIZES = 3000, 10_000, 20_000, 100_000, 1_000_000
_LEAST_SHARES, _TOLERANCES = (0.05, 0.25, 0.3, 0.35, 0.45), (0.22, 0.31, 0.33, 0.37, 0.43)


@dataclass(frozen=True)
class Map(Embedding):
    perplexity: float  # as used; the largest, if the map has several scales
    kl_divergence: float
    steps: int

    def attraction(self, lengths: Array) -> tuple[Array, float]:
        perplexity = min(_PERPLEXITY_PER_NEIGHBOUR * lengths.shape[1], self.perplexity)
        return gaussian_shares(np.square(lengths), perplexity), _PLACING_WIDTH


def fit_maps(
    data: Array | NeighbourGraph,
    perplexities: Sequence[float] = (30,),
    *,
    n_components: int = 2,
    metric: str = "euclidean",
    multiscale: bool = False,
    exaggeration: float = 1.0,
    start: Start = "pca",
    seed: int = 0,
    tuning: Tuning = Tuning(),  # noqa: B008 (frozen)
) -> list[Map]:
    """A map for each perplexity, from one neighbour search; or with `multiscale`, one for all.

    A graph brings its own metric and seed.
    """
    graph = data if isinstance(data, NeighbourGraph) else NeighbourGraph(data, metric, seed)
    rows, metric, seed = graph.rows.shape[0], graph.metric, graph.seed
    check_metric(metric)
    _check_settings(perplexities, n_components, exaggeration, tuning)
    check_start(start, rows, n_components)
    copies = graph.copies
    used = [_possible(each, rows) for each in perplexities]
    scales = [tuple(dict.fromkeys(used))] if multiscale else [(each,) for each in used]
    neighbours = _search(graph, max(used), tuning.exact)
    nearest = neighbours.indices[:, :KEPT_NEIGHBOURS].copy()
    notes = _notes(perplexities, graph, neighbours, scales[0])
    places = starting_points(
        start, graph.points, copies.distinct, n_components, metric, seed, by_radius=True
    )
    prepared = [_prepare(neighbours, each, copies.counts, tuning) for each in scales]
    del neighbours  # it is the largest thing held, and the layouts need room

    maps = []
    with serial_blas, progress.task("Drawing the t-SNE map", len(scales)) as advance:
        for each in scales:
            layout = prepared.pop(0)(places)
            steps = schedule(rows, min(each), exaggeration, tuning)
            taken = descend(layout, steps, tuning, advance)
            coordinates = turned_like(places, layout.in_given_order(layout.points))[copies.inverse]
            maps.append(
                Map(
                    coordinates=coordinates - coordinates.mean(axis=0),
                    perplexity=max(each),
                    kl_divergence=max(layout.divergence(), 0.0),
                    notes=notes,
                    metric=metric,
                    seed=seed,
                    steps=taken,
                    distinct=copies.distinct,
                    inverse=copies.inverse,
                    neighbours=nearest,
                )
            )
    return maps


def _check_settings(
    perplexities: Sequence[float], n_components: int, exaggeration: float, tuning: Tuning
) -> None:
    is_count = isinstance(n_components, int | np.integer) and not isinstance(n_components, bool)
    if not (is_count and n_components >= 1 and (n_components <= 3 or tuning.exact)):
        raise InputError(f"A t-SNE map has 1, 2 or 3 dimensions, not {n_components!r}.")
    if len(perplexities) == 0:
        raise InputError(f"{option('perplexity')} needs at least one number.")
    for each in perplexities:
        if not 1 <= each < math.inf:
            raise InputError(
                f"{option('perplexity', each)} is not possible: it is the number of neighbours "
                "that each row attends to, at least 1 and usually 5 to 50."
            )
    if not (isinstance(exaggeration, numbers.Real) and 0.1 <= exaggeration <= 100):
        raise InputError(f"{option('exaggeration', exaggeration)} must lie between 0.1 and 100.")


def _possible(perplexity: float, rows: int) -> float:
    """A row needs three times as many neighbours as its perplexity."""
    return float(perplexity if 3 * perplexity <= rows - 1 else max((rows - 1) // 3, 1))


def _search(graph: NeighbourGraph, perplexity: float, exact: bool) -> Neighbours:
    count = point_count(graph)
    if exact and count > _MOST_EXACT_ROWS:
        raise InputError(
            f"The exact method takes at most {_MOST_EXACT_ROWS:,} rows, and there are {count:,}. "
            f"Use {option('method', 'barnes_hut')}."
        )
    k = max(neighbours_needed(perplexity, count), min(KEPT_NEIGHBOURS, count - 1))
    if k * count > _MOST_EDGES:
        raise InputError(
            f"A perplexity of {perplexity:g} on {count:,} rows needs more than {_MOST_EDGES:,} "
            "distances. Lower it, or map a sample of the rows."
        )
    k = count - 1 if exact else k
    # Further out, affinities are so weak that a row nearly as near serves as well.
    return graph.nearest(k, exact=exact, core=math.ceil(perplexity / 2))


def _prepare(
    neighbours: Neighbours, perplexities: tuple[float, ...], counts: Array, tuning: Tuning
) -> Callable[[Array], Layout]:
    """Take the affinities, and return what makes a layout of them from its starting places."""
    k = len(counts) - 1 if tuning.exact else neighbours_needed(max(perplexities), len(counts))
    if tuning.exact or len(counts) <= FEW_ROWS:
        affinities = joint_affinities(neighbours, k, perplexities, counts)
        return lambda places: ExactLayout(places, affinities, counts)
    from eigenlens.methods.tsne.fast import TreeLayout
    from eigenlens.methods.tsne.graph import lay_out, strong_shares

    least, tolerance = (
        float(np.interp(math.log(len(counts)), np.log(_SIZES), settings))
        for settings in (_LEAST_SHARES, _TOLERANCES)
    )
    tolerance = tolerance if tuning.tolerance is None else tuning.tolerance
    shares = strong_shares(neighbours, k, perplexities, counts, least)
    return lambda places: TreeLayout(places, lay_out(shares, counts), counts, tolerance)


def _notes(
    asked: Sequence[float], graph: NeighbourGraph, neighbours: Neighbours, scales: tuple[float, ...]
) -> tuple[Note, ...]:
    rows = graph.rows.shape[0]
    notes = []
    if lowered := [f"{each:g}" for each in asked if _possible(each, rows) < each]:
        notes.append(
            Note(
                f"The perplexity was lowered from {listed(lowered)} to "
                f"{_possible(max(asked), rows):g}, the most that {rows:,} rows allow."
            )
        )
    if len(scales) > 1:
        each = listed([f"{scale:g}" for scale in sorted(scales)])
        notes.append(Note(f"The map weighs neighbours at perplexities {each} together."))
    return (*notes, *graph_notes(graph, neighbours))
