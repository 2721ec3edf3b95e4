"""One PCA for every source of rows. It picks the solver; the answer does not depend on which."""

import functools
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eigenlens.arrays import Array, is_sparse
from eigenlens.methods.pca import exact
from eigenlens.methods.pca.blocks import Block, BlockSource, InMemory, Matrix, project
from eigenlens.methods.pca.columns import Columns
from eigenlens.methods.pca.exact import Spectrum
from eigenlens.methods.pca.iterative import by_krylov
from eigenlens.methods.pca.krylov import TOLERANCE
from eigenlens.methods.pca.moments import Moments, moments_of
from eigenlens.parallel import serial_blas

Solver = Literal["svd", "covariance", "gram", "krylov"]

_SIGN_TIE = 1e-9
_SMALL_CELLS = 20_000
_SMALL_WIDTH = 1000  # up to here the covariance is cheap enough to give with any exact solver
_EXACT_SIDE = 3000  # of the matrix to decompose, which then takes a few seconds
_EXACT_SPARSE_SIDE = 300
_KRYLOV_COMPONENTS = 50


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
    solver: Solver | None = None,
    tolerance: float = TOLERANCE,
) -> PCAFit:
    """The principal components of an array without NaN, a sparse matrix or a block source.

    `scale` may give the columns' divisors. Only the ratios of `weights` matter. There may be
    fewer than `n_components` axes, since none is kept beyond the numerical rank. Without
    `n_components` there are all of them, or the first 50 if no exact solver is affordable.
    """
    source = data if hasattr(data, "reduce") else InMemory(Block(_rows(data), weights))
    solver = solver or choose_solver(source, n_components)
    has_scatter = solver == "covariance" or (solver != "krylov" and source.width <= _SMALL_WIDTH)
    with serial_blas:  # LAPACK's last digits depend on its number of threads
        summarise = functools.partial(moments_of, diagonal=not has_scatter)
        moments = source.reduce(summarise, Moments.merge)
        columns = Columns.of(moments, scale, ddof)
        covariance = columns.covariance(moments) if has_scatter else None
        if solver == "krylov":
            count = max(min(n_components or _KRYLOV_COMPONENTS, columns.most_components), 1)
            spectrum = by_krylov(source, columns, count, seed, tolerance)
        else:
            count = min(n_components or source.width, columns.most_components)
            spectrum = _solve_exactly(solver, source, columns, covariance, count)
        return _finish(spectrum, columns, covariance, n_components)


def fit_moments(moments: Moments, *, scale: bool, n_components: int | None) -> PCAFit:
    """The principal components of rows that are known only by their moments."""
    columns = Columns.of(moments, scale, ddof=1)
    covariance = columns.covariance(moments)
    with serial_blas:
        return _finish(exact.by_covariance(covariance), columns, covariance, n_components)


def choose_solver(source: BlockSource, n_components: int | None) -> Solver:
    """An exact solver wherever one is affordable."""
    wanted = n_components or _KRYLOV_COMPONENTS
    if not isinstance(source, InMemory):
        return "covariance" if source.width <= max(_EXACT_SIDE, 20 * wanted) else "krylov"
    rows = source.block.rows
    height, width = rows.shape
    if height * width <= _SMALL_CELLS:
        return "svd"
    affordable = max(_EXACT_SPARSE_SIDE, 5 * wanted) if is_sparse(rows) else _EXACT_SIDE
    if min(height, width) > max(affordable, 0 if is_sparse(rows) else 20 * wanted):
        return "krylov"
    return "covariance" if height >= width else "gram"


def _solve_exactly(
    solver: Solver, source: BlockSource, columns: Columns, covariance: Array | None, count: int
) -> Spectrum:
    """Square the data, which is quick, and go back to the rows if that cost too many digits."""
    if solver == "covariance" and covariance is not None:
        rough = exact.by_covariance(covariance)
        return rough if rough.is_accurate(count) else exact.by_second_pass(source, columns, rough)
    assert isinstance(source, InMemory)
    if solver == "gram" and (rough := exact.by_gram(source.block, columns, count)).is_accurate(
        count
    ):
        return rough
    return exact.by_svd(source.block, columns)


def _rows(data: Matrix) -> Matrix:
    if not is_sparse(data):
        return np.asarray(data)
    rows = data.tocsr()
    if not rows.has_canonical_format:  # a cell stored in two pieces would be squared in two
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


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
