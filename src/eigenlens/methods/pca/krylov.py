"""The leading eigenpairs of a positive semi-definite matrix that is known only by its products.

Block Lanczos with full reorthogonalisation and thick restarts. Multiplying a block of vectors
costs little more than multiplying one, because the time goes on reading the matrix.
"""

from collections.abc import Callable

import numpy as np

from eigenlens.arrays import Array
from eigenlens.errors import InputError

Product = Callable[[Array], Array]  # (d, b) -> the matrix times it, (d, b)

TOLERANCE = 1e-10  # ‖Av - λv‖ ≤ TOLERANCE·λ, or is down to the rounding error of λ₁
_ROUNDING = 1e-15
_MOST_STEPS = 5000
_TIE = 1e-8


def leading_eigenpairs(
    multiply: Product, size: int, count: int, *, block: int, seed: int, tolerance: float = TOLERANCE
) -> tuple[Array, Array]:
    """The `count` largest eigenvalues, descending, and their eigenvectors as rows."""
    while _capacity(count, block) + block <= size:
        values, vectors = _Lanczos(multiply, size, count, block, seed).converge(tolerance)
        # A block finds at most as many copies of a repeated eigenvalue as it has vectors.
        above_last = values[values > values[-1] * (1 + _TIE) + _ROUNDING * values[0]]
        if not (above_last[block - 1 :] >= above_last[: 1 - block] * (1 - _TIE)).any():
            return values, vectors
        block *= 2
    values, vectors = np.linalg.eigh(multiply(np.eye(size)))
    return values[::-1][:count], vectors.T[::-1][:count]


def _capacity(count: int, block: int) -> int:
    return 3 * count + 16 * block


class _Lanczos:
    """An orthonormal basis Q, in rows, beside the projection T = Q A Qᵀ."""

    def __init__(self, multiply: Product, size: int, count: int, block: int, seed: int) -> None:
        self.multiply, self.count, self.block = multiply, count, block
        self.random = np.random.default_rng(seed)
        capacity = _capacity(count, block)
        self.basis = np.empty((capacity, size))
        self.projection = np.zeros((capacity, capacity))
        self.used = 0
        self.coupled = 0  # the first row of the basis that the next block's image can lean on
        self.next = np.linalg.qr(self.random.standard_normal((size, block)))[0]

    def converge(self, tolerance: float) -> tuple[Array, Array]:
        for step in range(_MOST_STEPS):
            remainder = self._extend()
            is_full = self.used + self.block > len(self.basis)
            if self.used < self.count or not (is_full or step < 32 or step % 4 == 0):
                continue
            values, vectors = np.linalg.eigh(self.projection[: self.used, : self.used])
            values, vectors = values[::-1], vectors[:, ::-1]
            wanted = slice(self.count)
            residuals = np.linalg.norm(remainder @ vectors[-self.block :, wanted], axis=0)
            if (residuals <= tolerance * np.abs(values[wanted]) + _ROUNDING * abs(values[0])).all():
                return values[wanted], vectors[:, wanted].T @ self.basis[: self.used]
            if is_full:
                self._restart(values, vectors)
        raise InputError(
            f"The components did not settle in {_MOST_STEPS:,} steps, because their variances "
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
