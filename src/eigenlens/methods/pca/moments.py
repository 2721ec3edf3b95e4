"""The count, mean and centred scatter of some rows: a summary that merges exactly."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenlens.arrays import Array, dense, inner_products, is_sparse, with_cells
from eigenlens.methods.pca.blocks import Block, origin_for, strips

_GLANCE_ROWS = 64
_FEW_GLANCES = 4
_SMALLEST, _LARGEST = 1e-100, 1e100  # sizes whose products float64 holds with room to spare


@dataclass(frozen=True)
class Moments:
    count: int  # rows of positive weight
    weight: float
    # The mean is origin + offset. Kept apart, the difference of two large means keeps its digits.
    origin: Array  # (p,)
    offset: Array  # (p,)
    scatter: Array  # Σ w zzᵀ, where z = (x - μ) / unit: (p, p), or only its diagonal, (p,)
    precision: float  # the relative rounding error of the input's type
    unit: Array | float = 1.0  # (p,), if the squares of some column would leave float64's range

    @property
    def mean(self) -> Array:
        return self.origin + self.offset

    @property
    def squares(self) -> Array:
        return self.scatter if self.scatter.ndim == 1 else self.scatter.diagonal()

    @property
    def lengths(self) -> Array:
        """√(Σ w (x - μ)²) of each column."""
        return np.asarray(np.sqrt(np.maximum(self.squares, 0)) * self.unit)

    def scatter_in(self, unit: Array | float = 1.0) -> Array:
        ratios = np.atleast_1d(self.unit / unit)
        if (ratios == 1).all():
            return self.scatter
        down = ratios[:, None] if self.scatter.ndim == 2 else ratios
        return np.asarray(self.scatter * ratios * down)

    def divisor(self, ddof: int) -> float:
        """n - ddof, for weights that average 1; their unit does not matter."""
        return self.weight * (self.count - ddof) / self.count

    def of_columns(self, at: list[int]) -> "Moments":
        scatter = self.scatter[np.ix_(*[at] * self.scatter.ndim)]
        origin, offset, unit = np.broadcast_arrays(self.origin, self.offset, self.unit)
        return replace(self, origin=origin[at], offset=offset[at], scatter=scatter, unit=unit[at])

    def merge(self, other: "Moments") -> "Moments":
        """The moments of both sets of rows: S = S₁ + S₂ + (w₁w₂/w) δδᵀ, where δ = μ₂ - μ₁."""
        if not (self.count and other.count):
            return self if self.count else other
        weight = self.weight + other.weight
        with np.errstate(invalid="ignore", over="ignore"):
            delta = (other.origin - self.origin) + (other.offset - self.offset)
            between = delta * np.sqrt(self.weight / weight * other.weight)
            unit = squarable_unit(
                np.maximum(np.maximum(self.lengths, other.lengths), np.abs(between))
            )
            scatter = _square(between / unit, self.scatter)
            scatter += self.scatter_in(unit)
            scatter += other.scatter_in(unit)
            offset = self.offset + delta * (other.weight / weight)
        count, precision = self.count + other.count, max(self.precision, other.precision)
        return Moments(count, weight, self.origin, offset, scatter, precision, unit)


def squarable_unit(sizes: Array) -> Array:
    """1, or for a tiny or huge size a power of two near it, which divides without rounding."""
    is_extreme = (sizes > 0) & (sizes < _SMALLEST) | (sizes > _LARGEST)
    return np.asarray(np.ldexp(1.0, (np.frexp(sizes)[1] * is_extreme).clip(-1000, 1000)))


def squarable(values: Array) -> tuple[Array, Array]:
    """Dense columns, which may hold NaN, in units in which they can be squared; and those units."""
    unit = squarable_unit(np.fmax(np.fmax.reduce(values), -np.fmin.reduce(values)))
    return values if (unit == 1).all() else values / unit, unit


def _square(vector: Array, like: Array) -> Array:
    return np.outer(vector, vector) if like.ndim == 2 else vector * vector


def precision_of(dtype: np.dtype[np.generic]) -> float:
    return 2.0**-23 if dtype == np.float32 else 2.0**-52


def _rough_origin(block: Block, diagonal: bool) -> Array:
    """A point near enough to the mean that the rest can be taken out afterwards."""
    if block.weights is not None:
        return np.asarray(block.weights @ block.rows / block.weights.sum(), dtype=np.float64)
    every = block.rows.shape[0] // _GLANCE_ROWS
    if diagonal or every < _FEW_GLANCES:
        return dense(block.rows[:1]).flatten()  # no row is more than √n deviations from the mean
    glance = dense(block.rows[::every])
    deviations = glance - glance[0]  # so that a constant column's mean is exact
    return origin_for(glance[0] + deviations.mean(axis=0), deviations.std(axis=0))


def moments_of(block: Block, *, diagonal: bool = False, dtype: Any = np.float64) -> Moments:
    """One pass over a block, or two if its numbers are tiny or huge.

    A NaN or an infinity in it comes out in the mean.
    """
    plain = _sum_up(block, diagonal, dtype)
    is_large_enough = np.maximum(plain.lengths, np.abs(plain.origin)) > _SMALLEST
    doubtful = np.flatnonzero(~(is_large_enough & (plain.lengths < _LARGEST)))
    if not (plain.count and len(doubtful) and block.rows.dtype == np.float64):
        return plain
    unit = np.ones(len(plain.origin))
    unit[doubtful] = squarable_unit(dense(abs(block.rows[:, doubtful]).max(axis=0)).ravel())
    if (unit == 1).all():
        return plain
    rows = block.rows.multiply(1 / unit).tocsr() if is_sparse(block.rows) else block.rows / unit
    scaled = _sum_up(replace(block, rows=rows), diagonal, dtype)
    return replace(scaled, origin=scaled.origin * unit, offset=scaled.offset * unit, unit=unit)


def _sum_up(block: Block, diagonal: bool, dtype: Any) -> Moments:
    """Each strip of rows is multiplied in `dtype`, and the strips are added up in float64."""
    height, width = block.rows.shape
    weights = block.weights
    count = height if weights is None else int(np.count_nonzero(weights))
    sums, scatter = np.zeros(width), np.zeros(width if diagonal else (width, width))
    precision = precision_of(block.rows.dtype)
    if not count:
        return Moments(0, 0.0, sums, sums, scatter, precision)
    weight = float(height if weights is None else weights.sum())
    with np.errstate(invalid="ignore", over="ignore"):
        if diagonal and is_sparse(block.rows):
            return Moments(count, weight, *_of_sparse_columns(block, weight), precision)
        origin = _rough_origin(block, diagonal).astype(dtype, copy=False)
        for at, strip in strips(block.rows, origin, least=8 if diagonal else max(1024, 4 * width)):
            sums += (np.ones(len(strip), dtype) if weights is None else weights[at]) @ strip
            rooted = strip if weights is None else strip * np.sqrt(weights[at])[:, None]
            scatter += (
                np.einsum("ij,ij->j", rooted, rooted) if diagonal else inner_products(rooted.T)
            )
        scatter -= _square(sums / np.sqrt(weight), scatter)
    return Moments(count, weight, dense(origin), sums / weight, scatter, precision)


def _of_sparse_columns(block: Block, weight: float) -> tuple[Array, Array, Array]:
    """Each column's origin, offset and sum of squares, from its stored cells alone."""
    rows, ones = block.rows, np.ones(block.rows.shape[0])

    def total(cells: Array, weights: Array | None = block.weights) -> Any:
        return (ones if weights is None else weights) @ with_cells(rows, cells)

    stored = np.ones(len(rows.data))
    counts = total(stored, None)
    held = counts if block.weights is None else total(stored)
    unstored = np.where(counts == len(ones), 0, weight - held)
    origin = total(rows.data) / weight
    deviations = np.subtract(rows.data, origin.take(rows.indices), out=stored)
    offset = (total(deviations) - unstored * origin) / weight
    return origin, offset, total(deviations**2) + unstored * origin**2 - weight * offset**2


def rotated_moments(block: Block, center: Array, directions: Array) -> Moments:
    """The moments of `(rows - center) @ directions`."""
    total = moments_of(Block(np.empty((0, directions.shape[1]))))
    for at, strip in strips(block.rows, center):
        total = total.merge(moments_of(replace(block[at], rows=strip @ directions)))
    return total
