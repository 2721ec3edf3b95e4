"""The exact solvers. Each finds the axes and variances of the centred, scaled rows."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, dense, is_sparse
from eigenlens.methods.pca.blocks import Block, tasks
from eigenlens.methods.pca.columns import EPSILON, ColumnScaling
from eigenlens.methods.pca.moments import Moments, rotated_moments
from eigenlens.methods.pca.sources import BlockSource
from eigenlens.parallel import chunks, map_threads

# Squaring the data leaves an error of ε·λ₁ in every eigenvalue. One that is smaller than this
# share of λ₁ would have fewer than ten good digits.
_WELL_CONDITIONED = 1e-6
_SLAB_CELLS = 1 << 21


@dataclass(frozen=True)
class Spectrum:
    solver: str
    axes: Array  # (k, p), orthonormal rows
    variances: Array  # at least k, descending
    resolution: float  # the least variance that the solver can tell from zero, as a share of λ₁
    complete: bool = True

    def is_accurate(self, count: int) -> bool:
        """Whether squaring the data left the first `count` components their digits."""
        return not count or bool(self.variances[count - 1] >= _WELL_CONDITIONED * self.variances[0])


def _of_root(solver: str, root: Array, columns: ColumnScaling) -> Spectrum:
    """The spectrum of `root.T @ root`, which is never formed."""
    _, singular, axes = np.linalg.svd(root, full_matrices=False)
    return Spectrum(solver, axes, singular**2, (EPSILON * max(len(columns.center), 16)) ** 2)


def by_svd(block: Block, columns: ColumnScaling) -> Spectrum:
    deviations = dense(block.rows) - columns.center
    weights = np.ones(len(deviations)) if block.weights is None else block.weights
    deviations -= weights @ deviations / weights.sum()  # the mean's own rounding
    deviations *= columns.factors / np.sqrt(columns.divisor)
    if block.weights is not None:
        deviations *= np.sqrt(block.weights)[:, None]
    return _of_root("svd", deviations, columns)


def by_covariance(covariance: Array) -> Spectrum:
    variances, vectors = np.linalg.eigh(covariance)
    return Spectrum("covariance", vectors.T[::-1], variances[::-1], EPSILON * len(covariance))


def by_gram(block: Block, columns: ColumnScaling, count: int) -> Spectrum:
    """For a wide table: ZZᵀ has the same variances as ZᵀZ, and Zᵀ takes its vectors to the axes."""
    height, width = block.rows.shape
    rows = block.rows.tocsc() if is_sparse(block.rows) else block.rows
    roots = np.sqrt((np.ones(height) if block.weights is None else block.weights) / columns.divisor)
    factors, parts = columns.factors, tasks(width, height)

    def slabs(part: slice) -> Iterator[tuple[slice, Array]]:
        buffer = np.empty((height, min(max(_SLAB_CELLS // height, 1024), width)))
        for at in chunks(part.stop - part.start, buffer.shape[1]):
            at = slice(part.start + at.start, part.start + at.stop)
            slab = buffer[:, : at.stop - at.start]
            yield at, np.subtract(dense(rows[:, at]), columns.center[at], out=slab)

    def gram_of(part: slice) -> Array:
        gram = np.zeros((height, height))
        for at, slab in slabs(part):
            slab *= factors[at]
            gram += slab @ slab.T
        return gram

    gram = functools.reduce(np.add, map_threads(gram_of, parts))
    variances, vectors = np.linalg.eigh(gram * np.outer(roots, roots))
    variances, left = variances[::-1], vectors.T[::-1][:count] * roots
    axes = np.empty((len(left), width))

    def fill(part: slice) -> None:
        for at, slab in slabs(part):
            axes[:, at] = left @ slab * factors[at]

    map_threads(fill, parts)
    lengths = np.linalg.norm(axes, axis=1, keepdims=True)
    return Spectrum("gram", axes / np.where(lengths > 0, lengths, 1), variances, EPSILON * height)


def by_second_pass(source: BlockSource, columns: ColumnScaling, rough: Spectrum) -> Spectrum:
    """The SVD of ill-conditioned rows, from their moments along the rough axes.

    Along those axes small variances are no longer summed with large ones, so each entry of the
    covariance keeps its digits.
    """
    directions = (rough.axes * columns.factors).T
    summarise = functools.partial(rotated_moments, center=columns.center, directions=directions)
    covariance = source.reduce(summarise, Moments.merge).scatter_in() / columns.divisor
    return _of_root("two-pass svd", _graded_root(covariance) @ rough.axes, columns)


def by_graded_covariance(covariance: Array, columns: ColumnScaling) -> Spectrum:
    """For rows that cannot be read again: saves the digits that unequal units would cost."""
    return _of_root("covariance", _graded_root(covariance), columns)


def _graded_root(covariance: Array) -> Array:
    """R with RᵀR = C. With D² the diagonal of C and D⁻¹CD⁻¹ = QΛQᵀ, it is √Λ QᵀD."""
    spread = np.sqrt(np.maximum(covariance.diagonal(), 0))
    divisors = np.where(spread > 0, spread, 1)
    values, vectors = np.linalg.eigh(covariance / np.outer(divisors, divisors))
    values[values < EPSILON * len(values) * values[-1]] = 0
    return np.asarray(np.sqrt(values)[:, None] * vectors.T * spread)
