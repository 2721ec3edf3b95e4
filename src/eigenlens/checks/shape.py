"""The shape of the cloud of rows: how many dimensions it fills, and whether it is curved."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Mask, random_stream
from eigenlens.checks.rules import count_for_share
from eigenlens.methods.pca.fit import PCAFit
from eigenlens.methods.pca.leading import leading_axes
from eigenlens.methods.sampling import Rows, divisors, take_sample
from eigenlens.parallel import serial_blas

PLANE_SHARE = 0.9
_FEWEST_ROWS = 100
_CENTRES = 200
_AXES = 8
_FEW_VALUES = 12
_THINNER = 0.85


@dataclass(frozen=True)
class Dimension:
    effective: float  # (Σλ)² / Σλ²: the number of equal components that would be as spread out
    plane: int | None  # the fewest components that hold 90%; None if those found do not
    share: float  # what they hold


@dataclass(frozen=True)
class Curvature:
    curved: bool
    local_dimension: float  # the effective dimension of a typical row's neighbourhood
    flat_dimension: float  # the same in a flat cloud with these columns and correlations
    rows: int


def dimension(fit: PCAFit) -> Dimension:
    shares = fit.variances / fit.total
    unfound = max(min(fit.count - 1, len(fit.center)) - len(shares), 1)
    concentration = shares @ shares + (1 - shares.sum()) ** 2 / unfound
    plane = count_for_share(fit.variances, fit.total, PLANE_SHARE)
    return Dimension(float(1 / concentration), plane, float(shares[:plane].sum()))


def curvature(
    standardised: Rows, *, weights: Array | None = None, seed: int = 0
) -> Curvature | None:
    """Whether the rows lie along a curve or a bent sheet; None if they are too few to tell.

    Close up, a curved cloud has fewer dimensions than a flat one of the same spread. Clusters
    do not: close up they look like any other cloud.
    """
    random = random_stream(seed, "curvature")
    with serial_blas:
        sample = take_sample(standardised, rows=1000, columns=100, weights=weights, seed=seed)
        whole = ~sample.missing.any(axis=1)
        used = whole if whole.sum() >= _FEWEST_ROWS else np.ones_like(whole)
        if used.sum() < _FEWEST_ROWS or sample.values.shape[1] < 2:
            return None
        table = _smoothed(sample.values[used], sample.missing[used], random)
        points = _leading_points(table)
        # A Gaussian twin is wrong for skewed columns, and ranks bend an exact plane, so the
        # cloud must be thinner than both kinds of twin.
        twins = [_gaussian_twin(points, random) for _ in range(2)]
        twins += [_leading_points(_rank_twin(table, random)) for _ in range(2)]
        local, *others = map(_local_dimensions, [points, *twins])
    flat = np.reshape(others, (2, 2, -1)).mean(axis=1).min(axis=0)
    clearest = (local / flat).argmin()
    curved = bool(local[clearest] < _THINNER * flat[clearest])
    return Curvature(curved, float(local[clearest]), float(flat[clearest]), len(table))


def _smoothed(values: Array, missing: Mask, random: np.random.Generator) -> Array:
    """Spread tied values over the gap to the next, since steps look like sheets from close up."""
    steps = np.diff(np.sort(values, axis=0), axis=0)
    distinct = np.count_nonzero(steps, axis=0)
    gaps = np.where(distinct < _FEW_VALUES, steps.sum(axis=0) / np.maximum(distinct, 1), 0)
    smoothed = values + gaps * random.uniform(-0.5, 0.5, values.shape)
    return np.asarray(smoothed + missing * values.std(axis=0) * random.normal(size=values.shape))


def _gaussian_twin(table: Array, random: np.random.Generator) -> Array:
    """Turning the rows at random keeps the covariance and loses every other pattern."""
    triangle = np.linalg.qr(table - table.mean(axis=0), mode="r")
    return np.asarray(np.linalg.qr(random.normal(size=(len(table), len(triangle))))[0] @ triangle)


def _rank_twin(table: Array, random: np.random.Generator) -> Array:
    """The same values in each column, tied together by nothing but their rank correlations."""
    normal, twin = np.empty((2, *table.shape))
    quantiles = np.sort(random.normal(size=(len(table), 1)), axis=0)
    np.put_along_axis(normal, table.argsort(axis=0), quantiles, axis=0)
    order = _gaussian_twin(normal, random).argsort(axis=0)
    np.put_along_axis(twin, order, np.sort(table, axis=0), axis=0)
    return np.asarray(twin)


def _leading_points(table: Array) -> Array:
    centred = (table - table.mean(axis=0)) / (np.ptp(table) or 1)
    return np.asarray(centred @ leading_axes(centred, _AXES)[1][:_AXES].T)


def _local_dimensions(points: Array) -> Array:
    """The mean effective dimension of neighbourhoods, at a small size and at a larger one."""
    centres = points[:: max(len(points) // _CENTRES, 1)]
    distances = (points**2).sum(axis=1) - 2 * centres @ points.T
    sizes = (max(len(points) // 50, 10), max(len(points) // 15, 15))
    nearest = np.argpartition(distances, sizes, axis=1)
    dimensions = []
    for size in sizes:
        patches = points[nearest[:, :size]]
        patches -= patches.mean(axis=1, keepdims=True)
        scatter = patches.mT @ patches
        ratios = np.trace(scatter, axis1=1, axis2=2) / divisors((scatter**2).sum(axis=(1, 2)))
        dimensions.append(np.maximum(ratios**2, 1).mean())
    return np.array(dimensions)
