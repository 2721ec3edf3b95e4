"""The way back from scores to rows, learnt by regression on the fitted rows."""

import numpy as np

from eigenlens.arrays import Array, sample_rows
from eigenlens.methods.kernel_pca.kernels import Expansion, Kernel, Similarity
from eigenlens.parallel import serial_blas

_MOST_ROWS = 2_000
_RIDGE = 1e-3


def ridge_preimages(scores: Array, rows: Array, kernel: Similarity, ridge: float) -> Expansion:
    """Kernel ridge regression. It shrinks towards the rows' mean, not towards zero."""
    mean = rows.mean(axis=0, dtype=np.float64)
    with serial_blas:
        matrix = kernel.between(scores, scores)
        matrix[np.diag_indices_from(matrix)] += ridge
        coefficients = np.linalg.solve(matrix, rows - mean)
    return Expansion(np.zeros(scores.shape[1]), scores, coefficients, mean)


def fit_preimages(
    scores: Array, rows: Array, forward: Kernel, seed: int
) -> tuple[Kernel, Expansion]:
    """A map from scores to the rows that typically have them, and the kernel that it uses."""
    count = scores.shape[1]
    if forward.name == "linear":  # then least squares gives PCA's own reconstruction
        mean = rows.mean(axis=0)
        with serial_blas:
            slopes = np.linalg.lstsq(scores, rows - mean)[0]
        return forward, Expansion(np.zeros(count), np.eye(count), slopes, mean)
    chosen = sample_rows(len(rows), _MOST_ROWS, seed)
    kernel = Kernel("rbf", gamma=1 / float(scores.var(axis=0).sum()))
    return kernel, ridge_preimages(scores[chosen], rows[chosen], kernel, _RIDGE)
