"""The exact solvers. Each finds the axes and variances of the centred, scaled rows."""

import functools
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array
from eigenlens.methods.pca.blocks import Block, BlockSource, dense
from eigenlens.methods.pca.columns import EPSILON, Columns
from eigenlens.methods.pca.moments import Moments, rotated_moments

# Squaring the data leaves an error of ε·λ₁ in every eigenvalue. One that is smaller than this
# share of λ₁ would have fewer than ten good digits.
_WELL_CONDITIONED = 1e-6


@dataclass(frozen=True)
class Spectrum:
    solver: str
    axes: Array  # (k, p), orthonormal rows
    variances: Array  # at least k, descending
    resolution: float  # the least variance that the solver can tell from zero, as a share of λ₁
    complete: bool = True

    def is_accurate(self, count: int) -> bool:
        """Whether squaring the data left the first `count` components their digits."""
        return not count or bool(
            self.variances[count - 1] >= _WELL_CONDITIONED * self.variances[0]
        )


def _of_root(solver: str, root: Array, columns: Columns) -> Spectrum:
    """The spectrum of `root.T @ root`, which is never formed."""
    _, singular, axes = np.linalg.svd(root, full_matrices=False)
    return Spectrum(solver, axes, singular**2, (EPSILON * max(len(columns.center), 16)) ** 2)


def by_svd(block: Block, columns: Columns) -> Spectrum:
    deviations = dense(block.rows) - columns.center
    deviations -= np.average(deviations, axis=0, weights=block.weights)  # the mean's own rounding
    deviations *= columns.factors / np.sqrt(columns.divisor)
    if block.weights is not None:
        deviations *= np.sqrt(block.weights)[:, None]
    return _of_root("svd", deviations, columns)


def by_covariance(covariance: Array) -> Spectrum:
    variances, vectors = np.linalg.eigh(covariance)
    return Spectrum("covariance", vectors.T[::-1], variances[::-1], EPSILON * len(covariance))


def by_second_pass(source: BlockSource, columns: Columns, rough: Spectrum) -> Spectrum:
    """The SVD of ill-conditioned rows, from their moments along the rough axes.

    Along those axes small variances are no longer summed with large ones, so each entry of the
    covariance C keeps its digits. With D² its diagonal and D⁻¹CD⁻¹ = QΛQᵀ, the small matrix
    √Λ QᵀD has the singular values of the rows themselves.
    """
    directions = (rough.axes * columns.factors).T
    summarise = functools.partial(rotated_moments, center=columns.center, directions=directions)
    covariance = source.reduce(summarise, Moments.merge).scatter / columns.divisor
    spread = np.sqrt(np.maximum(covariance.diagonal(), 0))
    divisors = np.where(spread > 0, spread, 1)
    values, vectors = np.linalg.eigh(covariance / np.outer(divisors, divisors))
    root = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T * spread
    return _of_root("two-pass svd", root @ rough.axes, columns)
