"""Places for new rows on a finished map."""

import numpy as np

from eigenlens.arrays import Array
from eigenlens.methods.embedding import Embedding
from eigenlens.methods.neighbours import nearest_neighbours
from eigenlens.methods.neighbours.copies import distinct_rows
from eigenlens.methods.neighbours.direct import read_distances
from eigenlens.parallel import chunks, map_threads

_NEIGHBOURS = 12
_STEPS = 15
_BLOCK_ROWS = 1024


def place(new: Array, data: Array | None, fitted: Embedding) -> Array:
    """Where each new row belongs on the map of `data`, whatever other rows come with it.

    With precomputed distances, `new` holds those to every fitted row, and `data` is not needed.
    """
    if new.shape[0] == 0:
        return np.empty((0, fitted.coordinates.shape[1]))
    k = min(_NEIGHBOURS, len(fitted.distinct))
    if data is None or fitted.metric == "precomputed":
        found = read_distances(new[:, fitted.distinct], k, skip_self=False)
    else:
        points = distinct_rows(data, fitted.distinct, fitted.metric)
        found = nearest_neighbours(points, k, metric=fitted.metric, seed=fitted.seed, queries=new)
    known = fitted.coordinates[fitted.distinct]

    def settle(rows: slice) -> Array:
        shares, width = fitted.attraction(found.lengths[rows])
        anchors = known[found.indices[rows, : shares.shape[1]]]
        is_known = found.lengths[rows, :1] == 0
        return np.where(is_known, anchors[:, 0], _most_attracted(anchors, shares, width))

    return np.concatenate(map_threads(settle, chunks(new.shape[0], _BLOCK_ROWS)))


def _most_attracted(anchors: Array, shares: Array, width: float) -> Array:
    """Minimise Σ share · log(width + distance²) to each row's anchors (rows, k, dimensions)."""
    spots = anchors.transpose(2, 0, 1).copy()  # (dimensions, rows, k)
    # Neighbours may lie on several islands, so begin at the best of them and not at their mean.
    costs = np.log(width + np.square(spots[..., None] - spots[:, :, None]).sum(axis=0))
    best = np.einsum("rjk,rk->rj", costs, shares).argmin(axis=1)
    places = spots[:, np.arange(len(best)), best]
    for _ in range(_STEPS):
        weights = shares / (width + np.square(spots - places[..., None]).sum(axis=0))
        places = np.einsum("drk,rk->dr", spots, weights) / weights.sum(axis=1)
    return np.asarray(places.T)
