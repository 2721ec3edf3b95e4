"""The result of kernel PCA, and its model for new rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenlens.analyses.kernel_pca.findings import group_findings, shape_findings, variance_finding
from eigenlens.arrays import Array
from eigenlens.checks.supplementary import GroupPlaces, place_groups
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.frames import Frame, named_frame, numbered, plain_frame
from eigenlens.dataset.preparation import NewRows, Preparation
from eigenlens.errors import InputError
from eigenlens.methods.kernel_pca.fit import KernelFit, place, remoteness
from eigenlens.methods.kernel_pca.kernels import Expansion, Kernel
from eigenlens.methods.kernel_pca.preimages import fit_preimages
from eigenlens.notes import Note, Weight, counted
from eigenlens.result.base import Columns, Model, Result
from eigenlens.result.finding import Finding
from eigenlens.result.units import unit_findings

if TYPE_CHECKING:
    from eigenlens.results.plots import KernelPlots

_ROUNDING = 1e-9


@dataclass(frozen=True)
class KernelModel(Model):
    """Holds fitted rows, all of them or the landmarks, since new rows are compared with them."""

    preparation: Preparation
    kernel: Kernel
    expansion: Expansion
    farthest: float  # the largest squared distance of a fitted row from the feature space's mean

    def place(self, new: NewRows) -> Columns:
        rows = new.filled if self.kernel.name == "precomputed" else new.standardised
        return numbered("KPC", place(self.expansion, self.kernel, rows))

    def flag(self, new: NewRows) -> tuple[Columns, Sequence[Note]]:
        if self.kernel.name == "precomputed":  # a new row's kernel with itself is not given
            return {}, ()
        distances = remoteness(self.expansion, self.kernel, new.standardised)
        unusual = distances > self.farthest * (1 + _ROUNDING)
        text = (
            f"Further from the fitted rows than any of them is, as the kernel sees it: "
            f"{counted(int(unusual.sum()), 'row')}."
        )
        return {"unusual": unusual}, [Note(text, Weight.MATTERS)] if unusual.any() else []


class KernelPCAResult(Result):
    """Components that can follow curves. They have scores but no loadings."""

    plot: "KernelPlots"

    def __init__(
        self, dataset: Dataset, kernel: Kernel, fit: KernelFit, count: int, notes: Sequence[Note]
    ) -> None:
        super().__init__(dataset, notes)
        self.kernel = kernel
        self.fit = fit.first(count)
        self.n_components = count
        self.shares: Array = fit.eigenvalues / fit.trace  # of every component that was computed
        self.score_matrix: Array = self.fit.scores
        self.solver = "nystrom" if fit.landmarks else "exact"

    @property
    def scores(self) -> Frame:
        return self.dataset.row_frame(self.appended())

    @property
    def eigenvalues(self) -> Array:
        """The variance of each component's scores."""
        return self.fit.eigenvalues / (len(self.dataset.rows) - self.dataset.options.ddof)

    @property
    def variance(self) -> Frame:
        """Each component's eigenvalue, and its share of all the variance in the feature space."""
        shares = self.shares[: self.n_components]
        columns = {
            "eigenvalue": self.eigenvalues,
            "proportion": shares,
            "cumulative": shares.cumsum(),
        }
        return named_frame(self.dataset.table, "component", list(self.appended()), columns)

    @cached_property
    def groups(self) -> dict[str, GroupPlaces]:
        """Where the levels of each category column lie."""
        return {
            name: place_groups(self.score_matrix, codes, len(category.levels), None)
            for name, (category, codes) in self.dataset.groups.items()
        }

    @cached_property
    def model(self) -> KernelModel:
        farthest = float(self.fit.remoteness.max())
        return KernelModel(self.dataset.preparation, self.kernel, self.fit.expansion, farthest)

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
        return fit_preimages(self.score_matrix, rows, self.kernel, seed)

    @property
    def notes(self) -> list[Note]:
        if self.kernel.name != "precomputed":
            return super().notes
        return [*self.dataset.table.notes, *self.dataset.notes, *self.method_notes]

    def appended(self) -> Columns:
        return numbered("KPC", self.score_matrix)

    def method_findings(self) -> Sequence[Finding]:
        dataset = self.dataset
        found = [variance_finding(self.kernel.name, self.shares[: self.n_components])]
        if self.kernel.name != "precomputed":
            found += unit_findings(dataset)
        if self.kernel.name not in ("linear", "precomputed"):
            seed = dataset.options.seed
            found += shape_findings(self.score_matrix, dataset.standardised, dataset.columns, seed)
        return found + group_findings(self.groups)

    def summary(self) -> dict[str, Any]:
        kernel = self.kernel
        return {
            "rows": len(self.dataset.rows),
            "columns": self.dataset.columns,
            "kernel": kernel.name,
            **{name: getattr(kernel, name) for name in kernel.parameters},
            "solver": self.solver,
            "n_components": self.n_components,
            "eigenvalues": self.eigenvalues,
            "proportion": self.shares[: self.n_components],
        }
