"""Everything that `explore` found in one table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from eigenlens.analyses.clusters.result import ClusterResult
from eigenlens.analyses.kernel_pca.result import KernelPCAResult
from eigenlens.analyses.maps.result import TSNEResult
from eigenlens.analyses.pca.result import PCAResult
from eigenlens.arrays import Indices
from eigenlens.notes import Note
from eigenlens.result.base import Columns, Model, Result
from eigenlens.result.finding import Finding

if TYPE_CHECKING:
    from eigenlens.results.plots import AnalysisPlots


class Analysis(Result):
    """`pca`, `cluster` and `tsne` are full results. A part that could not be made is None.

    `kernel_pca` is there only when the cloud of rows is curved. `failures` has a message for each
    part that broke, as against one that this table does not allow.
    """

    plot: "AnalysisPlots"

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

    @property
    def placed_rows(self) -> Indices:
        return self.pca.placed_rows

    def appended(self) -> Columns:
        columns = dict(self.pca.appended())
        for part in self.parts[1:]:
            if len(part.dataset.rows) == len(self.dataset.rows):  # else it saw only a sample
                columns |= part.with_extra_rows(part.appended())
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
