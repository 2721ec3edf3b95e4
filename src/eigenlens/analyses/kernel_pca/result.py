"""The result of kernel PCA."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenlens.analyses.kernel_pca.evidence import KernelEvidence
from eigenlens.analyses.kernel_pca.findings import kernel_findings
from eigenlens.analyses.kernel_pca.model import KernelModel
from eigenlens.analyses.kernel_pca.plots import KernelPlots
from eigenlens.analyses.kernel_pca.sections import CHAPTERS
from eigenlens.arrays import Array
from eigenlens.dataset.frames import Frame, named_frame, numbered, plain_frame
from eigenlens.errors import InputError
from eigenlens.methods.kernel_pca.kernels import Expansion, Kernel
from eigenlens.methods.kernel_pca.preimages import fit_preimages
from eigenlens.notes import Note, counted
from eigenlens.result.base import Result
from eigenlens.result.chapter import Part
from eigenlens.result.finding import Finding
from eigenlens.result.model import Columns
from eigenlens.result.printing import MOST_LINES


class KernelPCAResult(Result):
    """What `kernel_pca` gives: components that can follow curves, with no loadings."""

    plot: KernelPlots

    def __init__(self, evidence: KernelEvidence, notes: Sequence[Note]) -> None:
        super().__init__(evidence.dataset, notes)
        self._evidence, self.kernel, self.n_components = evidence, evidence.kernel, evidence.kept
        self.solver = "nystrom" if evidence.fit.landmarks else "exact"
        self._prominence = 1.0  # a factor on its findings' importance

    @property
    def scores(self) -> Frame:
        """The analysed rows' coordinates, KPC1 and on."""
        return self.dataset.row_frame(self._appended())

    @property
    def eigenvalues(self) -> Array:
        """The variance of each component's scores."""
        return self._evidence.fit.eigenvalues / (len(self.dataset.rows) - self.dataset.options.ddof)

    @property
    def variance(self) -> Frame:
        """Each component's eigenvalue, and its share of all the variance in the feature space."""
        shares = self._evidence.shares[: self.n_components]
        columns = {
            "eigenvalue": self.eigenvalues,
            "proportion": shares,
            "cumulative": shares.cumsum(),
        }
        return named_frame(self.dataset.table, "component", list(self._appended()), columns)

    @cached_property
    def model(self) -> KernelModel:
        """What is needed to place new rows."""
        farthest = float(self._evidence.fit.remoteness.max())
        return KernelModel(
            self.dataset.preprocessor, self.kernel, self._evidence.fit.expansion, farthest
        )

    def inverse_transform(self, scores: Any) -> Frame:
        """Pre-images: the row, in the table's own units, that typically has each row of scores."""
        if self.kernel.name == "precomputed":
            raise InputError("A precomputed kernel has no columns for scores to go back to.")
        given = np.atleast_2d(np.asarray(scores, dtype=np.float64))
        if given.shape[1:] != (self.n_components,):
            wanted = counted(self.n_components, "score")
            raise InputError(f"Each row needs {wanted}, but the shape given is {given.shape}.")
        kernel, preimages = self._preimages
        center, scale = self.dataset.scaling
        rows = self.dataset.recipe.undo(preimages(kernel, given) * scale + center)
        return plain_frame(self.dataset.table, dict(zip(self.dataset.columns, rows.T, strict=True)))

    @cached_property
    def _preimages(self) -> tuple[Kernel, Expansion]:
        rows, seed = self.dataset.standardised, self.dataset.options.seed
        return fit_preimages(self._evidence.scores, rows, self.kernel, seed)

    @property
    def notes(self) -> list[Note]:
        if self.kernel.name != "precomputed":
            return super().notes
        return [*self.dataset.table.notes, *self.dataset.notes, *self._notes]

    def _appended(self) -> Columns:
        return numbered("KPC", self._evidence.scores)

    @property
    def _parts(self) -> Sequence[Part]:
        return [Part(self._evidence, KernelPlots, CHAPTERS)]

    def _printed(self) -> dict[str, Frame]:
        return {"Variance": self.variance.head(MOST_LINES)}

    def _unit_findings(self) -> Sequence[Finding]:
        return [] if self.kernel.name == "precomputed" else super()._unit_findings()

    def _own_findings(self) -> Sequence[Finding]:
        found = kernel_findings(self._evidence)
        return [replace(each, importance=each.importance * self._prominence) for each in found]

    def _summary(self) -> dict[str, Any]:
        kernel = self.kernel
        return {
            "rows": len(self.dataset.rows),
            "columns": self.dataset.columns,
            "kernel": kernel.name,
            **{name: getattr(kernel, name) for name in kernel.parameters},
            "solver": self.solver,
            "n_components": self.n_components,
            "eigenvalues": self.eigenvalues,
            "proportion": self._evidence.shares[: self.n_components],
        }
