"""Kernels, and weighted sums of them, which take rows to scores and scores back to rows."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from eigenlens.arrays import Array, dense, is_sparse, sample_rows
from eigenlens.methods.pca.blocks import Matrix
from eigenlens.parallel import chunks, map_threads

KERNELS = ("rbf", "polynomial", "cosine", "linear", "precomputed")

_WIDTH_ROWS = 500
_WIDTH_QUANTILE = 0.25
_STRIP_CELLS = 1 << 19


class Similarity(Protocol):
    def between(self, rows: Matrix, others: Matrix, out: Array | None = None) -> Array:
        """The kernel of each row with each of the others."""

    def diagonal(self, rows: Matrix) -> Array:
        """The kernel of each row with itself."""


@dataclass(frozen=True)
class Kernel:
    """exp(-γ‖x - y‖²), (γ x·y + coef0)^degree, the cosine, x·y, or a matrix that is given."""

    name: str
    gamma: float = 1.0
    degree: float = 3.0
    coef0: float = 1.0

    @property
    def parameters(self) -> tuple[str, ...]:
        """Those that this kernel uses."""
        return {"rbf": ("gamma",), "polynomial": ("gamma", "degree", "coef0")}.get(self.name, ())

    @property
    def ignores_shifts(self) -> bool:
        """Whether moving every row alike leaves the components as they are."""
        return self.name in ("rbf", "linear")

    def between(self, rows: Matrix, others: Matrix, out: Array | None = None) -> Array:
        if self.name == "precomputed":
            return dense(rows)
        if self.name == "rbf":
            exponents = _exponents(rows, others, self.gamma, out)
            return np.exp(exponents, out=exponents)
        products = _products(rows, others, out)
        if self.name == "cosine":
            products /= np.outer(_lengths(rows), _lengths(others))
        return self._raised(products) if self.name == "polynomial" else products

    def diagonal(self, rows: Matrix) -> Array:
        if self.name == "precomputed":
            return np.asarray(rows.diagonal(), dtype=np.float64)
        squares = _squares(rows)
        if self.name in ("rbf", "cosine"):
            return np.where((squares > 0) | (self.name == "rbf"), 1.0, 0.0)
        return self._raised(squares) if self.name == "polynomial" else squares

    def _raised(self, products: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):  # the fit refuses what is not finite
            products *= self.gamma
            products += self.coef0
            if self.degree == 3:  # the usual one, for which pow() takes twenty times as long
                return np.multiply(products, np.square(products), out=products)
            products **= self.degree
        return products


@dataclass(frozen=True)
class Expansion:
    """The function x ↦ k(x - origin, references) @ coefficients + offset."""

    origin: Array  # (p,), already taken from the references
    references: Array  # (m, p); (m, 0) for a precomputed kernel
    coefficients: Array  # (m, outputs)
    offset: Array  # (outputs,)

    def __call__(self, kernel: Similarity, rows: Matrix) -> Array:
        result = np.empty((rows.shape[0], len(self.offset)))

        def fill(at: slice) -> None:
            values = kernel.between(shifted(rows[at], self.origin), self.references)
            result[at] = values @ self.coefficients + self.offset

        map_threads(fill, chunks(len(result), max(_STRIP_CELLS // len(self.coefficients), 64)))
        return result


def shifted(rows: Matrix, origin: Array) -> Matrix:
    """`rows - origin` in float64. Sparse rows stay so if the origin is zero."""
    return rows.astype(np.float64) if is_sparse(rows) and not origin.any() else dense(rows) - origin


def default_gamma(name: str, rows: Array, seed: int) -> float:
    """A width that suits the rows' own scale.

    For the RBF kernel, a quarter of the pairs of distinct rows lie within one width, 1/√γ. With
    the usual half, the leading components of two rings are still close to straight lines.
    """
    sample = dense(rows[sample_rows(len(rows), _WIDTH_ROWS, seed)])
    if name != "rbf":
        return 1 / (float(_squares(sample).mean()) or 1)
    sample = np.unique(sample - sample.mean(axis=0), axis=0)
    distances = -_exponents(sample, sample, 1, None)[np.triu_indices(len(sample), 1)]
    distances = distances[distances > 1e-12 * distances.max(initial=0)]
    return 1 / float(np.quantile(distances, _WIDTH_QUANTILE)) if len(distances) else 1.0


def _products(rows: Matrix, others: Matrix, out: Array | None) -> Array:
    if not (is_sparse(rows) or is_sparse(others)):
        return np.asarray(np.matmul(rows, others.T, out=out))
    return dense(rows @ others.T)


def _exponents(rows: Matrix, others: Matrix, gamma: float, out: Array | None) -> Array:
    """-γ‖x - y‖² = 2γ x·y - γ‖x‖² - γ‖y‖²; two more columns make that a single product."""
    own, theirs = -gamma * _squares(rows), -gamma * _squares(others)
    if is_sparse(rows) or is_sparse(others):
        return np.asarray(2 * gamma * _products(rows, others, None) + own[:, None] + theirs)
    left = np.column_stack([2 * gamma * rows, own, np.ones_like(own)])
    return _products(left, np.column_stack([others, np.ones_like(theirs), theirs]), out)


def _squares(rows: Matrix) -> Array:
    squares = rows.multiply(rows).sum(1) if is_sparse(rows) else np.einsum("ij,ij->i", rows, rows)
    return np.asarray(squares).ravel()


def _lengths(rows: Matrix) -> Array:
    squares = _squares(rows)
    return np.sqrt(np.where(squares > 0, squares, 1))
