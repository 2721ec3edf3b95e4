"""The leading eigenpairs of a positive semi-definite matrix that is known only by its products.

Block Lanczos with full reorthogonalisation and thick restarts. Multiplying a block of vectors
costs little more than multiplying one, because the time goes on reading the matrix.
"""

from collections.abc import Callable

import numpy as np

from eigenlens.arrays import Array, random_stream
from eigenlens.errors import InputError

Product = Callable[[Array], Array]  # (d, b) -> the matrix times it, (d, b)

TOLERANCE = 1e-10  # ‖Av - λv‖ ≤ TOLERANCE·λ, or is down to the rounding error of λ₁
_ROUNDING = 1e-15
MOST_RESTARTS = 200
_TIE = 1e-8


def leading_eigenpairs(
    multiply: Product,
    size: int,
    count: int,
    *,
    seed: int,
    block: int = 8,
    tolerance: float = TOLERANCE,
    most_restarts: int = MOST_RESTARTS,
) -> tuple[Array, Array]:
    """The `count` largest eigenvalues, descending, and their eigenvectors as rows."""
    while 2 * _capacity(count, block) <= size:
        values, vectors = _Lanczos(multiply, size, count, block, seed).converge(
            tolerance, most_restarts
        )
        # A block finds at most as many copies of a repeated eigenvalue as it has vectors.
        above_last = values[values > values[-1] * (1 + _TIE) + _ROUNDING * values[0]]
        if not (above_last[block - 1 :] >= above_last[: 1 - block] * (1 - _TIE)).any():
            return values, vectors
        block *= 2
    return dense_eigenpairs(multiply, size, count)


def dense_eigenpairs(multiply: Product, size: int, count: int) -> tuple[Array, Array]:
    """The same, by forming the matrix: quicker when it is small or many pairs are wanted."""
    values, vectors = np.linalg.eigh(multiply(np.eye(size)))
    return values[::-1][:count], vectors.T[::-1][:count]


def _capacity(count: int, block: int) -> int:
    return 2 * count + 14 * block


class _Lanczos:
    """An orthonormal basis Q, in rows, beside the projection T = Q A Qᵀ."""

    def __init__(self, multiply: Product, size: int, count: int, block: int, seed: int) -> None:
        self.multiply, self.count, self.block = multiply, count, block
        self.random = random_stream(seed, "krylov")
        capacity = _capacity(count, block)
        self.basis = np.empty((capacity, size))
        self.projection = np.zeros((capacity, capacity))
        self.used = 0
        self.coupled = 0  # the first row of the basis that the next block's image can lean on
        self.next = np.linalg.qr(self.random.standard_normal((size, block)))[0]

    def converge(self, tolerance: float, most_restarts: int) -> tuple[Array, Array]:
        restarts = 0
        while restarts <= most_restarts:
            remainder = self._extend()
            is_full = self.used + self.block > len(self.basis)
            if self.used < self.count or not (is_full or restarts == 0):
                continue
            values, vectors = np.linalg.eigh(self.projection[: self.used, : self.used])
            values, vectors = values[::-1], vectors[:, ::-1]
            wanted = slice(self.count)
            residuals = np.linalg.norm(remainder @ vectors[-self.block :, wanted], axis=0)
            if (residuals <= tolerance * np.abs(values[wanted]) + _ROUNDING * abs(values[0])).all():
                return values[wanted], vectors[:, wanted].T @ self.basis[: self.used]
            if is_full:
                self._restart(values, vectors)
                restarts += 1
        raise InputError(
            f"The components did not settle in {most_restarts:,} restarts, because their variances "
            "are nearly equal. Ask for fewer components."
        )

    def _extend(self) -> Array:
        """Take in the next block. Returns R, where its image's new part is (next block) @ R."""
        start, self.used = self.used, self.used + self.block
        self.basis[start : self.used] = self.next.T
        image = self.multiply(self.next)
        near = self.basis[self.coupled : self.used]
        leaning = near @ image
        self.projection[start : self.used, self.coupled : self.used] = leaning.T  # lower triangle
        self.coupled = start
        image -= near.T @ leaning
        self.next = self._orthonormal(image)
        return self.next.T @ image

    def _orthonormal(self, vectors: Array) -> Array:
        """Orthonormal columns that span the part of `vectors` outside the basis."""
        basis = self.basis[: self.used]
        vectors = np.linalg.qr(vectors)[0]
        while True:
            vectors, triangle = np.linalg.qr(vectors - ((basis @ vectors).T @ basis).T)
            if np.linalg.svd(triangle, compute_uv=False)[-1] > 0.5:
                return vectors
            # Some direction lay inside the basis, which happens once a low rank is exhausted.
            lost = np.abs(triangle.diagonal()) < _TIE
            vectors[:, lost] = self.random.standard_normal((len(vectors), int(lost.sum())))
            vectors = np.linalg.qr(vectors)[0]

    def _restart(self, values: Array, vectors: Array) -> None:
        """Keep the best approximations so far, and make room for more."""
        kept = self.count + (self.used - self.count) // 3
        self.basis[:kept] = vectors[:, :kept].T @ self.basis[: self.used]
        self.projection[:] = 0
        self.projection[range(kept), range(kept)] = values[:kept]
        self.used, self.coupled = kept, 0
