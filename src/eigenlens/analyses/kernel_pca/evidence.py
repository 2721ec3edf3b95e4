"""The arrays behind a kernel PCA's result."""

from dataclasses import dataclass

import numpy as np

from eigenlens.analyses.pca.comparisons import Comparisons
from eigenlens.arrays import Array, sample_rows
from eigenlens.dataset.dataset import Dataset
from eigenlens.methods.kernel_pca.fit import KernelFit
from eigenlens.methods.kernel_pca.kernels import Kernel
from eigenlens.methods.sampling import divisors
from eigenlens.parallel import serial_blas
from eigenlens.result.evidence import Evidence, lazy

_MOST_DESCRIBED = 4
_MOST_ROWS = 20_000
_ROWS_FOR_A_COLUMN = 5  # with fewer, a weighted sum of the columns fits anything


@dataclass(frozen=True)
class Straightness:
    """How far the first components are something that ordinary PCA could have shown."""

    sums: Array  # (rows, k): the weighted sum of the columns that is nearest to each
    shares: Array  # (k,): the adjusted R² of those sums
    distances: Array  # (rows,) from the centre
    correlations: Array  # (k, columns + 1): with each column, and then with those distances


class KernelEvidence(Evidence):
    def __init__(self, dataset: Dataset, kernel: Kernel, fit: KernelFit, kept: int) -> None:
        super().__init__(dataset)
        self.kernel, self.fit, self.kept = kernel, fit.first(kept), kept
        self.shares: Array = fit.eigenvalues / fit.trace  # of every component that was computed
        self.scores: Array = self.fit.scores
        self.comparisons = Comparisons(dataset, self.scores, "KPC", None)

    @property
    def description(self) -> str:
        return f"kernel PCA ({self.kernel.name} kernel)"

    @lazy
    def straight(self) -> Straightness | None:
        """None where the kernel has no curve to find, or the rows are too few to tell."""
        count, width = self.dataset.values.shape
        if self.kernel.name in ("linear", "precomputed") or count < _ROWS_FOR_A_COLUMN * (
            width + 1
        ):
            return None
        rows, scores = self.dataset.standardised, self.scores[:, :_MOST_DESCRIBED]
        chosen = sample_rows(count, _MOST_ROWS, self.dataset.options.seed)
        distances = np.linalg.norm(rows, axis=1)
        design = np.column_stack([rows[chosen], np.ones(len(chosen))])
        with serial_blas:
            terms = np.linalg.lstsq(design, scores[chosen])[0]
            sums = rows @ terms[:-1] + terms[-1]
            others = _unit(np.column_stack([rows[chosen], distances[chosen]]))
            correlations = _unit(scores[chosen]).T @ others
        missed = (scores - sums)[chosen].var(axis=0) / scores[chosen].var(axis=0)
        shares = np.clip(1 - missed * (len(chosen) - 1) / (len(chosen) - width - 1), 0, 1)
        return Straightness(sums, shares, distances, correlations)


def _unit(columns: Array) -> Array:
    deviations = columns - columns.mean(axis=0)
    return np.asarray(deviations / divisors((deviations**2).sum(axis=0)))
