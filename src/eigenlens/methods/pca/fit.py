"""One PCA for every source of rows. It picks the solver; the answer does not depend on which."""

import functools
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eigenlens.arrays import Array, Indices, is_sparse
from eigenlens.methods.pca import exact
from eigenlens.methods.pca.blocks import Matrix, project
from eigenlens.methods.pca.columns import EPSILON, ColumnScaling
from eigenlens.methods.pca.exact import Spectrum
from eigenlens.methods.pca.iterative import by_krylov
from eigenlens.methods.pca.krylov import TOLERANCE
from eigenlens.methods.pca.moments import Moments, moments_of
from eigenlens.methods.pca.sources import BlockSource, InMemory, source_of
from eigenlens.parallel import serial_blas

Solver = Literal["svd", "covariance", "gram", "krylov"]

_SIGN_TIE = 1e-9
_SMALL_CELLS = 20_000
_SMALL_WIDTH = 1000  # up to here the covariance is cheap enough to give with any exact solver
EXACT_SIDE = 3000  # of the matrix to decompose, which then takes a few seconds
_EXACT_SPARSE_SIDE = 300
_KRYLOV_COMPONENTS = 50
_FLOAT32_SHARE = 1e-3  # of λ₁: a variance above it keeps five digits or more
_FLOAT32_RANGE = 1e-20, 1e20  # of λ₁, within which no product that matters leaves float32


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

    @property
    def spread(self) -> Array:
        """The columns' standard deviations, before scaling."""
        return np.sqrt(self.column_variances) * self.scale

    def scores(self, data: Matrix, k: int | None = None) -> Array:
        """The coordinates of raw rows on the first `k` axes."""
        return project(data, self.center, self.spread, (self.axes[:k] / self.scale).T)

    def correlations(self, components: Indices) -> Array:
        """(columns, components). A column that does not vary is unrelated to each."""
        variances = np.where(self.column_variances > 0, self.column_variances, np.inf)
        lengths = np.sqrt(self.variances[components] / variances[:, None])
        return np.asarray(self.axes[components].T * lengths)

    def moments(self) -> Moments | None:
        """The summary to merge further rows with, where the solver had the covariance."""
        if self.covariance is None:
            return None
        scatter = self.covariance * (self.count - self.ddof)
        offset = np.zeros_like(self.center)
        return Moments(self.count, self.count, self.center, offset, scatter, EPSILON, self.scale)


def leading_signs(axes: Array) -> Array:
    """The sign of each row's largest entry. Ties go to the first column."""
    sizes = np.abs(axes)
    leading = (sizes >= sizes.max(axis=1, keepdims=True) - _SIGN_TIE).argmax(axis=1)
    return np.where(axes[np.arange(len(axes)), leading] < 0, -1.0, 1.0)


def fix_signs(axes: Array) -> Array:
    """Turn each row so that its largest entry is positive."""
    return axes * leading_signs(axes)[:, None]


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

    `scale` may give the columns' divisors. Only the ratios of `weights` matter, and a block source
    carries its own. There may be fewer than `n_components` axes, since none is kept beyond the
    numerical rank. Without `n_components` there are all of them, or the first 50 if no exact
    solver is affordable.
    """
    source = source_of(data, weights)
    solver = solver or choose_solver(source, n_components)
    has_scatter = solver == "covariance" or (solver != "krylov" and source.width <= _SMALL_WIDTH)
    with serial_blas:  # LAPACK's last digits depend on its number of threads
        moments = source.moments(diagonal=not has_scatter)
        columns = ColumnScaling.of(moments, scale, ddof)
        covariance = columns.covariance(moments) if has_scatter else None
        if solver == "krylov":
            count = max(min(n_components or _KRYLOV_COMPONENTS, columns.most_components), 1)
            spectrum = by_krylov(source, columns, count, seed, tolerance)
        else:
            count = min(n_components or source.width, columns.most_components)
            spectrum = _solve_exactly(solver, source, columns, covariance, count)
        return finish(spectrum, columns, covariance, n_components)


def fit_moments(moments: Moments, *, scale: bool) -> PCAFit:
    """The principal components of rows that are known only by their moments."""
    columns = ColumnScaling.of(moments, scale, ddof=1)
    covariance = columns.covariance(moments)
    with serial_blas:
        spectrum = exact.by_covariance(covariance)
        if not spectrum.is_accurate(columns.most_components):
            spectrum = exact.by_graded_covariance(covariance, columns)
        return finish(spectrum, columns, covariance, None)


def fit_in_float32(rows: Array, count: int) -> PCAFit | None:
    """Unscaled PCA with float32's quicker products; None if they cannot resolve `count` axes."""
    source = source_of(rows)
    if choose_solver(source, count) != "covariance":
        return None
    moments = source.reduce(functools.partial(moments_of, dtype=np.float32), Moments.merge)
    if not np.isfinite(moments.scatter).all():
        return None
    columns = ColumnScaling.of(moments, scale=False, ddof=1)
    covariance = columns.covariance(moments)
    with serial_blas:
        spectrum = exact.by_covariance(covariance)
    (low, high), (first, last) = _FLOAT32_RANGE, spectrum.variances[[0, count - 1]]
    is_resolved = low < first < high and last > _FLOAT32_SHARE * first
    return finish(spectrum, columns, covariance, count) if is_resolved else None


def columns_of(
    data: Matrix | BlockSource, *, scale: bool | Array, ddof: int = 1, weights: Array | None = None
) -> ColumnScaling:
    """The columns' centres and scales alone, as `fit_pca` would find them."""
    return ColumnScaling.of(source_of(data, weights).moments(diagonal=True), scale, ddof)


def choose_solver(source: BlockSource, n_components: int | None) -> Solver:
    """An exact solver wherever one is affordable."""
    wanted = n_components or _KRYLOV_COMPONENTS
    if not isinstance(source, InMemory):
        return "covariance" if source.width <= max(EXACT_SIDE, 20 * wanted) else "krylov"
    rows = source.block.rows
    height, width = rows.shape
    if height * width <= _SMALL_CELLS:
        return "svd"
    # A Krylov step on a sparse matrix is cheap, so there it pays much sooner.
    side, ratio = (_EXACT_SPARSE_SIDE, 5) if is_sparse(rows) else (EXACT_SIDE, 20)
    if min(height, width) > max(side, ratio * wanted):
        return "krylov"
    return "covariance" if height >= width else "gram"


def _solve_exactly(
    solver: Solver,
    source: BlockSource,
    columns: ColumnScaling,
    covariance: Array | None,
    count: int,
) -> Spectrum:
    """Square the data, which is quick, and go back to the rows if that cost too many digits."""
    if solver == "covariance" and covariance is not None:
        rough = exact.by_covariance(covariance)
        return rough if rough.is_accurate(count) else exact.by_second_pass(source, columns, rough)
    assert isinstance(source, InMemory)
    if solver == "gram":
        rough = exact.by_gram(source.block, columns, count)
        if rough.is_accurate(count) or is_sparse(source.block.rows):
            return rough
    return exact.by_svd(source.block, columns)


def finish(
    spectrum: Spectrum, columns: ColumnScaling, covariance: Array | None, n_components: int | None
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
