"""Everything that `explore` found in one table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eigenlens.findings.finding import Finding
from eigenlens.notes import Note
from eigenlens.results.base import Columns, Model, Result
from eigenlens.results.clusters import ClusterResult
from eigenlens.results.kernel_pca import KernelPCAResult
from eigenlens.results.pca.result import PCAResult
from eigenlens.results.tsne import TSNEResult


class Analysis(Result):
    """`pca`, `cluster` and `tsne` are full results. A part that could not be made is None.

    `kernel_pca` is there only when the cloud of rows is curved. `failures` has a message for each
    part that broke, as against one that this table does not allow.
    """

    def __init__(
        self,
        pca: PCAResult,
        cluster: ClusterResult | None,
        tsne: TSNEResult | None,
        kernel_pca: KernelPCAResult | None,
        notes: Sequence[Note],
        failures: Mapping[str, str],
    ) -> None:
        super().__init__(pca.dataset, notes)
        self.pca, self.cluster, self.tsne, self.kernel_pca = pca, cluster, tsne, kernel_pca
        self.failures = failures

    @property
    def parts(self) -> list[Result]:
        return [part for part in (self.pca, self.cluster, self.tsne, self.kernel_pca) if part]

    @property
    def row_count(self) -> int:
        return self.pca.row_count

    @property
    def findings(self) -> list[Finding]:
        """The five to eight most important. `all_findings` has the rest too."""
        return self.opening

    @property
    def notes(self) -> list[Note]:
        every = [note for part in self.parts for note in part.notes]
        return list(dict.fromkeys([*every, *self.method_notes]))

    @property
    def model(self) -> Model:
        """The PCA's. Each other part has its own."""
        return self.pca.model

    def appended(self) -> Columns:
        columns: dict[str, Any] = {}
        for part in self.parts:
            fitted = np.isin(part.placed_rows, self.dataset.rows)
            if fitted.sum() == len(self.dataset.rows):  # else it saw only a sample
                columns |= {name: values[fitted] for name, values in part.appended().items()}
        return columns

    def method_findings(self) -> Sequence[Finding]:
        # Nobody asked for kernel PCA, so its findings stay beside its chart. Each part repeats what
        # was done to the data, and which unscaled columns hold the variance.
        return [
            replace(each, topic="kernel", importance=each.importance / 2)
            if part is self.kernel_pca
            else each
            for part in self.parts
            for each in part.all_findings
            if each.topic != "data" and (part is self.pca or each.topic != "variance")
        ]

    def summary(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in ("pca", "cluster", "tsne", "kernel_pca")}
        return {name: part and part.to_dict() for name, part in parts.items()}
