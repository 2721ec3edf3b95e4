"""One PCA for every source of rows. It picks the solver; the answer does not depend on which."""

import functools
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array
from eigenlens.methods.pca import exact
from eigenlens.methods.pca.blocks import Block, BlockSource, InMemory, Matrix, is_sparse, project
from eigenlens.methods.pca.columns import Columns
from eigenlens.methods.pca.exact import Spectrum
from eigenlens.methods.pca.moments import Moments, moments_of
from eigenlens.parallel import serial_blas

_SIGN_TIE = 1e-9
_SMALL_CELLS = 20_000


@dataclass(frozen=True)
class PCAFit:
    center: Array  # (p,)
    scale: Array  # (p,)
    axes: Array  # (k, p), orthonormal rows; none lies beyond the numerical rank
    variances: Array  # descending; all that are known, so at least k
    total: float
    column_variances: Array  # (p,), of the scaled columns
    covariance: Array | None  # (p, p), of the scaled columns, where the solver had it
    count: int
    ddof: int
    solver: str
    complete: bool  # `variances` is the whole spectrum

    def scores(self, data: Matrix, k: int | None = None) -> Array:
        """The coordinates of raw rows on the first `k` axes."""
        spread = np.sqrt(self.column_variances) * self.scale
        return project(data, self.center, spread, (self.axes[:k] / self.scale).T)


def fix_signs(axes: Array) -> Array:
    """Turn each row so that its largest entry is positive. Ties go to the first column."""
    sizes = np.abs(axes)
    leading = (sizes >= sizes.max(axis=1, keepdims=True) - _SIGN_TIE).argmax(axis=1)
    return np.where(axes[np.arange(len(axes)), leading][:, None] < 0, -axes, axes)


def fit_pca(
    data: Matrix | BlockSource,
    *,
    scale: bool | Array = True,
    ddof: int = 1,
    weights: Array | None = None,
    n_components: int | None = None,
    seed: int = 0,
) -> PCAFit:
    """The principal components of an array without NaN, a sparse matrix or a block source.

    `scale` may give the columns' divisors. Only the ratios of `weights` matter. There may be
    fewer than `n_components` axes, since none is kept beyond the numerical rank.
    """
    source = data if hasattr(data, "reduce") else InMemory(Block(_rows(data), weights))
    with serial_blas:  # LAPACK's last digits depend on its number of threads
        if isinstance(source, InMemory):
            height, width = source.block.rows.shape
            if height * width <= _SMALL_CELLS or height < width:
                moments = source.reduce(
                    functools.partial(moments_of, diagonal=width > 1000), Moments.merge
                )
                columns = Columns.of(moments, scale, ddof)
                covariance = None if width > 1000 else columns.covariance(moments)
                spectrum = exact.by_svd(source.block, columns)
                return _finish(spectrum, columns, covariance, n_components)
        moments = source.reduce(moments_of, Moments.merge)
        columns = Columns.of(moments, scale, ddof)
        covariance = columns.covariance(moments)
        spectrum = exact.by_covariance(covariance)
        if not spectrum.is_accurate(min(n_components or source.width, columns.most_components)):
            spectrum = exact.by_second_pass(source, columns, spectrum)
        return _finish(spectrum, columns, covariance, n_components)


def _rows(data: Matrix) -> Matrix:
    return data.tocsr() if is_sparse(data) else np.asarray(data)


def _finish(
    spectrum: Spectrum, columns: Columns, covariance: Array | None, n_components: int | None
) -> PCAFit:
    """Keep the components that are more than rounding error, and fix their signs."""
    variances = spectrum.variances[: columns.most_components]
    axes = spectrum.axes[: len(variances)][:n_components]
    real = variances > spectrum.resolution * variances[:1]
    real[: len(axes)] &= variances[: len(axes)] > columns.rounding_variance(axes)
    return PCAFit(
        center=columns.center,
        scale=columns.scale,
        axes=fix_signs(axes[real[: len(axes)]]),
        variances=variances[real],
        total=float(columns.variances.sum()),
        column_variances=columns.variances,
        covariance=covariance,
        count=columns.count,
        ddof=columns.ddof,
        solver=spectrum.solver,
        complete=spectrum.complete,
    )
