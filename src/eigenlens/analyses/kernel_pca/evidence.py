"""The arrays behind a kernel PCA's result."""

from functools import cached_property

from eigenlens.arrays import Array
from eigenlens.checks.supplementary import GroupPlaces, place_groups
from eigenlens.dataset.dataset import Dataset
from eigenlens.methods.kernel_pca.fit import KernelFit
from eigenlens.methods.kernel_pca.kernels import Kernel
from eigenlens.result.evidence import Evidence


class KernelEvidence(Evidence):
    def __init__(self, dataset: Dataset, kernel: Kernel, fit: KernelFit, kept: int) -> None:
        super().__init__(dataset)
        self.kernel, self.fit, self.kept = kernel, fit.first(kept), kept
        self.shares: Array = fit.eigenvalues / fit.trace  # of every component that was computed
        self.scores: Array = self.fit.scores

    @property
    def description(self) -> str:
        return f"kernel PCA ({self.kernel.name} kernel)"

    @cached_property
    def groups(self) -> dict[str, GroupPlaces]:
        """Where the levels of each category column lie."""
        return {
            name: place_groups(self.scores, codes, len(category.levels), None)
            for name, (category, codes) in self.dataset.groups.items()
        }
