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
from eigenlens.methods.neighbours import Neighbours
from eigenlens.methods.neighbours.graph import NeighbourGraph
from eigenlens.methods.neighbours.space import check_metric
from eigenlens.methods.tsne.start import check_start, starting_points
from eigenlens.methods.umap.memberships import fuzzy_union, kernel_shape, memberships, with_copies
from eigenlens.notes import Note
from eigenlens.parallel import serial_blas

MOST_DIMENSIONS = 50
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
    neighbours = graph.nearest(used - 1)
    places = _lay_out(graph, neighbours, n_components, min_dist / spread, start, tuning)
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


def _lay_out(
    graph: NeighbourGraph,
    neighbours: Neighbours,
    n_components: int,
    min_dist: float,
    start: Any,
    tuning: dict[str, Any],
) -> Array:
    """A place for each distinct row, at a spread of one."""
    from eigenlens.methods.tsne.graph import pack
    from eigenlens.methods.umap.descent import Tuning, descend

    name = start if isinstance(start, str) else "given"
    if name == "spectral":
        start = "random" if is_sparse(graph.rows) else "pca"
    places = starting_points(
        start, graph.points, graph.copies.distinct, n_components, graph.metric, graph.seed
    )
    # Copies that filled a whole neighbourhood would cut their row off from all others.
    sizes = np.minimum(graph.copies.counts, (neighbours.indices.shape[1] + 1) // 2).astype(int)
    if sizes.max() > 1:
        neighbours, places = with_copies(neighbours, sizes), places.repeat(sizes, axis=0)
    union = fuzzy_union(neighbours)
    if name == "spectral":
        places = _eigenmap(union, places)
    edges = pack(union, np.arange(len(places)) if neighbours.order is None else neighbours.order)
    del union
    smooth = name in ("pca", "random")
    places = descend(places, edges, kernel_shape(min_dist), Tuning(**tuning), graph.seed, smooth)
    return np.asarray(places[np.cumsum(sizes) - sizes])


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
    if not (isinstance(spread, numbers.Real) and 1e-6 <= float(spread) <= 1e6):
        raise InputError(f"{option('spread', spread)} must lie between 1e-6 and 1e6.")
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
        # The SVD leaves any rotation of them, so put the smoothest first.
        vectors = vectors @ np.linalg.eigh(vectors.T @ (normalised @ vectors))[1][:, ::-1]
    return np.pad(vectors / roots[:, None], ((0, 0), (0, guess.shape[1] - vectors.shape[1])))
