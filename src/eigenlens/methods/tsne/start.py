"""Where the points begin."""

from typing import Literal, TypeAlias

import numpy as np

from eigenlens.arrays import Array, Indices, random_stream, sample_rows
from eigenlens.errors import InputError, option
from eigenlens.methods.neighbours.space import FARTHEST, Space, typical_size
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.methods.tsne.descent import SPREAD
from eigenlens.parallel import chunks, map_threads

Start: TypeAlias = Literal["pca", "random"] | Array

_JITTER = 1e-3  # of the spread: points that begin on one spot or one line could never leave it
_SAMPLE, _SAMPLE_CELLS = 5000, 1_000_000
_BLOCK_CELLS = 1 << 16
_PIVOTS = 100
_EXACT_SIDE, _TOLERANCE = 460, 0.02  # rough axes start a map as well as exact ones


def check_start(
    start: Start, rows: int, n_components: int, names: tuple[str, ...] = ("pca", "random")
) -> None:
    if isinstance(start, str):
        if start not in names:
            allowed = ", ".join(map(repr, names))
            raise InputError(f"{option('start', start)} must be {allowed} or an array.")
    elif np.shape(start) != (rows, n_components):
        raise InputError(f"The start has shape {np.shape(start)}, not {(rows, n_components)}.")
    elif not np.isfinite(start).all():
        raise InputError("The start has missing or infinite values.")


def starting_points(
    start: Start,
    points: Array,
    distinct: Indices,
    n_components: int,
    metric: str,
    seed: int,
    *,
    by_radius: bool = False,
) -> Array:
    """Places for the distinct rows. A given start keeps its shape, and not its size.

    With `by_radius`, the components give only each row's direction, and how far out it starts goes
    by its distance from the mean in all columns. Groups that are unlike the rest in ways that the
    first components miss then end at the map's edge, and not in its middle.
    """
    noise = random_stream(seed, "start of a map").standard_normal((len(distinct), n_components))
    places: Array
    if not isinstance(start, str):
        places = np.asarray(start, dtype=np.float64)[distinct]
    elif start == "pca":
        places, radii = _principal_scores(points, n_components, metric, seed)
        if by_radius:
            ranks = np.empty(len(radii))
            ranks[np.argsort(radii)] = np.arange(1, len(radii) + 1)
            places *= (ranks**2 / np.linalg.norm(places, axis=1).clip(1e-30))[:, None]
    else:
        places = noise
    places = places - places.mean(axis=0)
    places /= np.abs(places).max() or 1
    return np.asarray(SPREAD * (places / (places.std(axis=0).max() or 1) + _JITTER * noise))


def turned_like(start: Array, places: Array) -> Array:
    """Turned or mirrored to face as the start did. A shrinking map can swing through itself."""
    left, _, right = np.linalg.svd(places.T @ (start - start.mean(axis=0)))
    return np.asarray(places @ (left @ right))


def _principal_scores(
    points: Array, n_components: int, metric: str, seed: int
) -> tuple[Array, Array]:
    """And each row's square distance from the mean."""
    if metric == "precomputed":
        # Classical scaling, from the distances to a few rows.
        distances = points[:, sample_rows(len(points), _PIVOTS, seed)].astype(np.float64)
        squares = np.square(np.minimum(distances / typical_size(distances), FARTHEST))
        points = squares - squares.mean(axis=1, keepdims=True)
    space, (count, width) = Space.of(points, metric), points.shape
    sampled = min(_SAMPLE, max(_SAMPLE_CELLS // width, _SAMPLE // 5))
    sample = space.enter(points[sample_rows(count, sampled, seed)])
    fit = fit_pca(
        sample,
        scale=False,
        n_components=n_components,
        seed=seed,
        solver="krylov" if min(sample.shape) > _EXACT_SIDE else None,
        tolerance=_TOLERANCE,
    )
    weights = np.pad(fit.axes, ((0, n_components - len(fit.axes)), (0, 0))).T.astype(np.float32)
    parts = chunks(count, max(_BLOCK_CELLS // width, 1))

    def project(rows: slice) -> tuple[Array, Array]:
        block = space.enter(points[rows])
        block -= fit.center.astype(np.float32)
        return (block @ weights).astype(np.float64), np.einsum("ij,ij->i", block, block)

    scores, radii = map(np.concatenate, zip(*map_threads(project, parts), strict=True))
    return scores, radii
