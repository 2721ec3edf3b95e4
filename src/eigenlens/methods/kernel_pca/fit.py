"""PCA in a kernel's feature space: the eigenvectors of HKH, where H = I - 11ᵀ/n centres."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from eigenlens import progress
from eigenlens.arrays import Array, dense, is_sparse, sample_rows
from eigenlens.errors import InputError, option
from eigenlens.methods.kernel_pca.kernels import Expansion, Kernel, Similarity, shifted
from eigenlens.methods.kernel_pca.landmarks import Basis, basis_of
from eigenlens.methods.kernel_pca.tiles import TiledKernel
from eigenlens.methods.pca.blocks import Block, Matrix
from eigenlens.methods.pca.columns import EPSILON
from eigenlens.methods.pca.fit import leading_signs
from eigenlens.methods.pca.krylov import Product, leading_eigenpairs
from eigenlens.methods.pca.moments import Moments, moments_of, precision_of
from eigenlens.methods.pca.sources import reduce_threads
from eigenlens.parallel import chunks, serial_blas

EXACT_ROWS = 20_000  # whose half kernel matrix takes 1.6 GB
LANDMARKS = 2_000

# Given a product, the matrix's size and a count: eigenvalues, descending, and vectors in rows.
Eigensolver = Callable[[Product, int, int], tuple[Array, Array]]

_ZERO = 1e-12  # of the largest eigenvalue
_NEGATIVE = -1e-5
_STRIP_ROWS = 4096


@dataclass(frozen=True)
class KernelFit:
    # Its outputs are the k scores, then ⟨φ(x), μ⟩ - ‖μ‖²/2, where μ is the mean of φ.
    expansion: Expansion
    eigenvalues: Array  # (k,), of HKH; zero beyond its rank
    vectors: Array  # (n, k), unit eigenvectors
    trace: float  # of HKH
    remoteness: Array  # (n,), ‖φ(x) - μ‖²
    landmarks: int = 0  # 0: exact
    captured: float = 1.0  # the share of the trace that the landmarks span

    @property
    def scores(self) -> Array:
        return self.vectors * np.sqrt(self.eigenvalues)

    def flipped(self, signs: Array) -> "KernelFit":
        """With each component multiplied by its sign."""
        whole, outputs = self.expansion, np.append(signs, 1)
        turned = replace(
            whole, coefficients=whole.coefficients * outputs, offset=whole.offset * outputs
        )
        return replace(self, expansion=turned, vectors=self.vectors * signs)

    def first(self, count: int) -> "KernelFit":
        kept, whole = [*range(count), -1], self.expansion
        return replace(
            self,
            expansion=replace(
                whole, coefficients=whole.coefficients[:, kept], offset=whole.offset[kept]
            ),
            eigenvalues=self.eigenvalues[:count],
            vectors=self.vectors[:, :count],
        )


def fit_kernel_pca(
    rows: Matrix,
    kernel: Similarity,
    count: int,
    *,
    seed: int = 0,
    landmarks: int | None = None,
    solve: Eigensolver | None = None,
) -> KernelFit:
    """The first `count` components. `landmarks` is 0 for the exact answer, or None to choose."""
    height, width = rows.shape
    is_given = isinstance(kernel, Kernel) and kernel.name == "precomputed"
    if landmarks is None:
        landmarks = 0 if height <= EXACT_ROWS else max(LANDMARKS, 4 * count)
    # Distances and products of rows far from zero would lose their digits.
    is_moved = isinstance(kernel, Kernel) and kernel.ignores_shifts and not is_sparse(rows)
    origin = rows.mean(axis=0, dtype=np.float64) if is_moved else np.zeros(width)
    solve = solve or functools.partial(leading_eigenpairs, seed=seed)
    zero = max(_ZERO, 2 * precision_of(rows.dtype))
    with serial_blas:
        if is_given:
            fit = _exact(dense(rows), kernel.diagonal(rows), np.empty((height, 0)), count, solve)
            return _finish(fit, origin, zero)
        moved = shifted(rows, origin)
        if 0 < landmarks < height and (basis := _random_basis(moved, kernel, landmarks, seed)):
            fit = replace(_nystrom(moved, kernel, basis, count, solve), landmarks=landmarks)
        else:
            fit = _exact(TiledKernel(kernel, moved), kernel.diagonal(moved), moved, count, solve)
    return _finish(fit, origin, zero)


def place(expansion: Expansion, kernel: Similarity, rows: Matrix) -> Array:
    """The scores of new rows."""
    return expansion(kernel, rows)[:, :-1]


def remoteness(expansion: Expansion, kernel: Similarity, rows: Matrix) -> Array:
    """The squared distance of each row from the fitted rows' mean, in the feature space."""
    return kernel.diagonal(shifted(rows, expansion.origin)) - 2 * expansion(kernel, rows)[:, -1]


def _exact(
    matrix: Array | TiledKernel, diagonal: Array, rows: Matrix, count: int, solve: Eigensolver
) -> KernelFit:
    height = len(diagonal)
    uniform = np.full((height, 1), 1 / height)
    with np.errstate(over="ignore", invalid="ignore"):
        means = _finite(matrix @ uniform)[:, 0]

    def multiply(vectors: Array) -> Array:
        product = matrix @ (vectors - vectors.mean(axis=0))
        return np.asarray(product - product.mean(axis=0))

    values, vectors = solve(multiply, height, min(count, height))
    values = np.where(np.abs(values) > 4 * EPSILON * np.abs(diagonal).sum(), values, 0)
    # Coefficients that sum to zero centre a new row's kernel for nothing.
    lengths = np.sqrt(np.where(values > 0, values, np.inf))
    coefficients = (vectors.T - vectors.mean(axis=1)) / lengths
    offset = np.append(-means @ coefficients, -means.mean() / 2)
    expansion = Expansion(np.empty(0), rows, np.hstack([coefficients, uniform]), offset)
    distances = diagonal - 2 * means + means.mean()
    return KernelFit(expansion, values, vectors.T, float(distances.sum()), distances)


def _random_basis(rows: Matrix, kernel: Similarity, count: int, seed: int) -> Basis | None:
    landmarks = rows[sample_rows(rows.shape[0], count, seed)]
    return basis_of(landmarks, _finite(kernel.between(landmarks, landmarks)))


def _nystrom(
    rows: Matrix, kernel: Similarity, basis: Basis, count: int, solve: Eigensolver
) -> KernelFit:
    """Ordinary PCA of φ(x) = k(x, L) W: every row, projected on the landmarks L."""
    references, whitening = basis.references, basis.whitening
    moments = _kernel_moments(rows, kernel, references)
    half, mean = _finite(moments.scatter_in()) @ whitening, moments.mean @ whitening
    size = len(whitening)
    values, axes = solve(lambda vectors: whitening.T @ (half @ vectors), size, min(count, size))
    lacking = (0, count - len(values))  # a kernel of low rank has fewer components
    values, axes = np.pad(values, lacking), np.pad(axes, (lacking, (0, 0)))
    coefficients = whitening @ np.vstack([axes, mean]).T
    offset = np.append(-axes @ mean, -mean @ mean / 2)
    expansion = Expansion(np.zeros(rows.shape[1]), references, coefficients, offset)
    outputs = expansion(kernel, rows)
    distances = kernel.diagonal(rows) - 2 * outputs[:, -1]
    unit = outputs[:, :-1] / np.sqrt(np.where(values > 0, values, np.inf))
    trace = float(distances.sum())
    captured = min(float(np.einsum("ij,ij->", whitening, half)) / trace, 1) if trace > 0 else 1
    return KernelFit(expansion, values, unit, trace, distances, captured=captured)


def _kernel_moments(rows: Matrix, kernel: Similarity, references: Matrix) -> Moments:
    """The moments of k(rows, references), of which only a strip is held at a time."""

    def of_part(part: slice) -> Moments:
        moments = moments_of(Block(kernel.between(rows[part], references)))
        advance(part.stop - part.start)
        return moments

    with progress.task("Kernel PCA", rows.shape[0]) as advance:
        return reduce_threads(of_part, chunks(rows.shape[0], _STRIP_ROWS), Moments.merge)


def _finite(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise InputError(
            f"The kernel gives numbers that are not finite. Try a lower, whole {option('degree')}."
        )
    return values


def _finish(fit: KernelFit, origin: Array, zero: float) -> KernelFit:
    """Silence the components that are rounding error, and fix the signs of the others."""
    largest = max(fit.eigenvalues[0], 0)
    if fit.eigenvalues[-1] < min(_NEGATIVE, -4e4 * zero) * largest:
        raise InputError(
            "There are significant negative eigenvalues among those asked for, so this is not a "
            f"valid kernel. Only the first {np.count_nonzero(fit.eigenvalues > 0)} are positive."
        )
    real, signs = fit.eigenvalues > zero * largest, leading_signs(fit.vectors.T)
    factors, rough = np.append(real * signs, 1), fit.expansion
    expansion = Expansion(
        origin, rough.references, rough.coefficients * factors, rough.offset * factors
    )
    values = np.where(real, fit.eigenvalues, 0)
    return replace(fit, expansion=expansion, eigenvalues=values, vectors=fit.vectors * signs)
