"""Maps of a table, at one perplexity or several."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens import progress
from eigenlens.arrays import Array, Indices
from eigenlens.errors import InputError, option
from eigenlens.methods.neighbours import Neighbours, nearest_neighbours
from eigenlens.methods.tsne.affinities import neighbours_needed
from eigenlens.methods.tsne.copies import distinct_rows, find_copies
from eigenlens.methods.tsne.descent import Schedule, descend
from eigenlens.methods.tsne.exact import ExactLayout, joint_affinities
from eigenlens.methods.tsne.start import Start, check_start, starting_points
from eigenlens.notes import Note
from eigenlens.parallel import serial_blas


@dataclass(frozen=True)
class Map:
    coordinates: Array  # (rows, dimensions)
    perplexity: float  # as used; the largest, if the map has several scales
    kl_divergence: float
    notes: tuple[Note, ...]
    metric: str
    seed: int
    steps: int
    distinct: Indices  # the first position of each distinct row
    inverse: Indices  # for each row, which of those it is
    neighbours: Indices  # (distinct rows, at most 10), among the distinct rows, nearest first


def fit_maps(
    data: Array,
    perplexities: Sequence[float] = (30,),
    *,
    n_components: int = 2,
    metric: str = "euclidean",
    multiscale: bool = False,
    exaggeration: float = 1.0,
    start: Start = "pca",
    seed: int = 0,
) -> list[Map]:
    """A map for each perplexity, from one neighbour search; or with `multiscale`, one for all."""
    check_start(start, len(data), n_components)
    copies = find_copies(data)
    if len(copies.distinct) < 2:
        raise InputError("Every row is the same, so there is nothing to map.")
    points = distinct_rows(data, copies.distinct, metric)
    used = [float(min(each, max((len(data) - 1) / 3, 1))) for each in perplexities]
    k = neighbours_needed(max(*used, 4), len(points))
    neighbours = nearest_neighbours(points, k, metric=metric, seed=seed)
    places = starting_points(start, points, copies.distinct, n_components, metric, seed)
    maps = []
    for scales in [tuple(used)] if multiscale else [(each,) for each in used]:
        k = neighbours_needed(max(scales), len(points))
        layout = ExactLayout(
            places, joint_affinities(neighbours, k, scales, copies.counts), copies.counts
        )
        with serial_blas:
            steps = descend(layout, Schedule(exaggeration).steps(len(data)), lambda taken: False)
        maps.append(
            Map(
                layout.coordinates()[copies.inverse],
                max(scales),
                layout.divergence(),
                (),
                metric,
                seed,
                steps,
                copies.distinct,
                copies.inverse,
                neighbours.indices[:, :10].copy(),
            )
        )
    return maps
