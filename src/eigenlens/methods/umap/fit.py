"""The UMAP map of a table."""

import math
import numbers
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlens.arrays import Array, is_sparse
from eigenlens.errors import InputError, option
from eigenlens.limits import check_memory
from eigenlens.methods.embedding import KEPT_NEIGHBOURS, Embedding, graph_notes, point_count
from eigenlens.methods.neighbours.graph import NeighbourGraph
from eigenlens.methods.neighbours.space import check_metric
from eigenlens.methods.tsne.start import check_start, starting_points
from eigenlens.methods.umap.memberships import fuzzy_union, kernel_shape, memberships
from eigenlens.notes import Note
from eigenlens.parallel import serial_blas

MOST_DIMENSIONS = 50
_START_SPREAD = 8.0  # about that of a finished map; a smaller start loses its arrangement
_BYTES_PER_EDGE = 48
_MOST_EDGES = 1_000_000_000
_SPECTRAL_STEPS, _SPECTRAL_TOLERANCE = 300, 1e-4


@dataclass(frozen=True)
class UMAPMap(Embedding):
    n_neighbors: int  # as used; it counts the row itself
    min_dist: float
    spread: float

    def attraction(self, lengths: Array) -> tuple[Array, float]:
        a, b = kernel_shape(self.min_dist / self.spread)
        return memberships(lengths[:, : self.n_neighbors - 1]), self.spread**2 * a ** (-1 / b)


def fit_umap(
    graph: NeighbourGraph,
    n_neighbors: int = 15,
    *,
    n_components: int = 2,
    min_dist: float = 0.1,
    spread: float = 1.0,
    start: Any = "pca",
    **tuning: Any,
) -> UMAPMap:
    """`start` is "pca", "spectral", "random" or an array. `tuning` is as in `descent.Tuning`."""
    check_metric(graph.metric)
    _check_settings(n_neighbors, n_components, min_dist, spread)
    check_start(start, graph.rows.shape[0], n_components, ("pca", "spectral", "random"))
    count, copies = point_count(graph), graph.copies
    used = min(int(n_neighbors), count)
    what = f"{option('n_neighbors', used)} on {count:,} rows"
    if used * count > _MOST_EDGES:
        raise InputError(f"{what} needs more than {_MOST_EDGES:,} distances. Lower it.")
    check_memory(_BYTES_PER_EDGE * used * count, what, "Lower it, or map a sample of the rows.")
    from eigenlens.methods.tsne.graph import pack
    from eigenlens.methods.umap.descent import Tuning, descend

    neighbours = graph.nearest(used - 1)
    union = fuzzy_union(neighbours)
    if is_spectral := isinstance(start, str) and start == "spectral":
        start = "random" if is_sparse(graph.rows) else "pca"
    given = graph.points, copies.distinct, n_components, graph.metric, graph.seed
    places = starting_points(start, *given, spread=_START_SPREAD)
    if is_spectral:
        places = _eigenmap(union, places)[copies.inverse]
        places = starting_points(places, *given, spread=_START_SPREAD)
    edges = pack(union, np.arange(count) if neighbours.order is None else neighbours.order)
    del union
    places = descend(places, edges, kernel_shape(min_dist / spread), Tuning(**tuning), graph.seed)
    coordinates = spread * places[copies.inverse]
    notes = graph_notes(graph, neighbours)
    if used < n_neighbors:
        text = f"UMAP took {used} neighbours, not {n_neighbors:,}: there are no more distinct rows."
        notes.insert(0, Note(text))
    return UMAPMap(
        coordinates=coordinates - coordinates.mean(axis=0),
        notes=tuple(notes),
        metric=graph.metric,
        seed=graph.seed,
        distinct=copies.distinct,
        inverse=copies.inverse,
        neighbours=neighbours.indices[:, :KEPT_NEIGHBOURS].copy(),
        n_neighbors=used,
        min_dist=float(min_dist),
        spread=float(spread),
    )


def _check_settings(n_neighbors: Any, n_components: Any, min_dist: Any, spread: Any) -> None:
    def is_count(value: Any, least: int, most: float) -> bool:
        is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
        return is_whole and bool(least <= value <= most)

    if not is_count(n_components, 1, MOST_DIMENSIONS):
        raise InputError(f"A UMAP map has 1 to {MOST_DIMENSIONS} dimensions, not {n_components!r}.")
    if not is_count(n_neighbors, 2, math.inf):
        raise InputError(
            f"{option('n_neighbors', n_neighbors)} is not possible: it counts each row and its "
            "neighbours, at least 2 and usually 10 to 50."
        )
    if not (isinstance(spread, numbers.Real) and 0 < float(spread) < math.inf):
        raise InputError(f"{option('spread', spread)} must be a number above 0.")
    if not (isinstance(min_dist, numbers.Real) and 0 <= float(min_dist) <= float(spread)):
        raise InputError(
            f"{option('min_dist', min_dist)} must lie between 0 and {option('spread', spread)}."
        )


def _eigenmap(union: Any, guess: Array) -> Array:
    """Laplacian eigenmaps: the smoothest functions on the graph, apart from the constant one.

    Where the graph is in pieces, any mix of the pieces is as smooth, and the guess decides.
    """
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import lobpcg

    roots = np.sqrt(union.sum(axis=1, dtype=np.float64))
    normalised = diags_array(1 / roots) @ union @ diags_array(1 / roots)
    vectors = np.column_stack([roots, roots[:, None] * guess])[:, : len(roots)]
    with serial_blas, warnings.catch_warnings(action="ignore"):  # rough vectors start a map too
        vectors = np.linalg.qr(vectors)[0]
        _, vectors = lobpcg(normalised, vectors, tol=_SPECTRAL_TOLERANCE, maxiter=_SPECTRAL_STEPS)
        constant = roots / np.linalg.norm(roots)
        vectors -= np.outer(constant, constant @ vectors)
        vectors = np.linalg.svd(vectors, full_matrices=False)[0][:, :-1]
    return np.pad(vectors / roots[:, None], ((0, 0), (0, guess.shape[1] - vectors.shape[1])))
