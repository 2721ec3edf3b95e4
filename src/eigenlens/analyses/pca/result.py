"""The result of a principal component analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.analyses.pca.findings.collect import pca_findings, pca_notes
from eigenlens.analyses.pca.model import PCAModel, Scoring
from eigenlens.analyses.pca.tables import PCATables
from eigenlens.arrays import Array, Indices
from eigenlens.checks.collinearity import Bartlett
from eigenlens.dataset.frames import Frame, named_frame, numbered, row_frame
from eigenlens.notes import Note
from eigenlens.result.base import Columns, Result
from eigenlens.result.finding import Finding

if TYPE_CHECKING:
    from eigenlens.results.plots import PCAPlots


@dataclass(frozen=True)
class Rotated:
    """The kept components, turned so that each rests on few columns."""

    loadings: Frame  # weights x standard deviations, as in factor analysis; promax's pattern
    variance: Frame
    correlations: Frame  # among the rotated components
    scores: Frame  # of unit variance


class PCAResult(PCATables, Result):
    plot: "PCAPlots"

    def __init__(
        self,
        evidence: PCAEvidence,
        notes: Sequence[Note] = (),
        *,
        whiten: bool = False,
        rotation: str | None = None,
    ) -> None:
        super().__init__(evidence.dataset, notes)
        self.evidence, self.whiten, self.rotation = evidence, whiten, rotation

    @property
    def above_chance(self) -> int:
        """How many components hold more variance than they would in shuffled columns."""
        return self.evidence.above_chance

    @property
    def row_count(self) -> int:
        return self.evidence.fit.count

    @property
    def scores(self) -> Frame:
        """The analysed rows' coordinates. `to_frame()` has them beside every input row.

        A table that is read in batches gives a line for every row, and on Dask a lazy collection.
        """
        if self.dataset.passes:
            from eigenlens.batches.placing import placed_frame

            return placed_frame(self.dataset.passes, self.model)
        return self.dataset.row_frame(self._scoring.columns(self._scores))

    @property
    def supplementary_scores(self) -> Frame:
        """The scores and cos2 of the rows that were placed without shaping the components."""
        extra = self.dataset.extra
        scores = self.evidence.fit.scores(extra.filled, self.n_components)
        cos2 = self._cos2(scores, extra.filled) if len(scores) else scores
        columns = {**self._scoring.columns(scores), **numbered("cos2_", cos2)}
        return row_frame(self.dataset.table, extra.rows, columns)

    @property
    def kmo(self) -> float | None:
        return self.evidence.collinearity.kmo

    @property
    def bartlett(self) -> Bartlett | None:
        return self.evidence.collinearity.bartlett

    def rotate(self, method: str = "varimax") -> Rotated:
        """Rotate the kept components by 'varimax' or 'promax'."""
        turned, dataset = self.evidence.rotation(method), self.dataset
        names = [f"RC{number + 1}" for number in range(self.n_components)]
        variance = {"variance": turned.variances}
        variance["proportion"] = turned.variances / self.evidence.fit.total
        return Rotated(
            dataset.column_frame(numbered("RC", turned.loadings)),
            named_frame(dataset.table, "component", names, variance),
            named_frame(dataset.table, "component", names, numbered("RC", turned.correlations)),
            dataset.row_frame(numbered("RC", self._scores @ (self._axes @ turned.weights))),
        )

    @cached_property
    def _scoring(self) -> Scoring:
        fit = self.evidence.fit
        turn = self._axes @ self.evidence.rotation(self.rotation).weights if self.rotation else None
        variances = fit.variances[: self.n_components]
        return Scoring(self._axes, variances, fit.spread, self.whiten, turn)

    @cached_property
    def model(self) -> PCAModel:
        fit = self.evidence.fit
        preparation = replace(self.dataset.preparation, center=fit.center, scale=fit.scale)
        return PCAModel(preparation, self._scoring, self.evidence.outliers.limits)

    @property
    def placed_rows(self) -> Indices:
        return self.dataset.placed_rows

    def appended(self) -> Columns:
        return self.with_extra_rows(self._scoring.columns(self._scores))

    @property
    def notes(self) -> list[Note]:
        return [*super().notes, *pca_notes(self.evidence)]

    def method_findings(self) -> Sequence[Finding]:
        return list(pca_findings(self.evidence))

    def summary(self) -> dict[str, Any]:
        evidence, columns, kept = self.evidence, self.dataset.columns, self.n_components

        def by_column(values: Array) -> dict[str, Any]:
            return dict(zip(columns, values.tolist(), strict=True))

        check = evidence.collinearity_if_any
        summary = {
            "rows": self.row_count,
            "columns": columns,
            "n_components": kept,
            "above_chance": self.above_chance,
            "weaker": evidence.weaker.count,
            "eigenvalues": evidence.fit.variances,
            "proportion": evidence.shares,
            "loadings": by_column(self._axes.T),
            "correlations": by_column(evidence.correlations[:, :kept]),
            "filled_cells": self.dataset.counts[1],
            "vif": by_column(check.vif if check else np.full(len(columns), np.nan)),
            "kmo": check and check.kmo,
            "bartlett": check and check.bartlett and vars(check.bartlett),
            "outliers": self._outlier_records(),
        }
        if self.rotation:
            summary["rotated_loadings"] = by_column(evidence.rotation(self.rotation).loadings)
        return summary

    def _outlier_records(self) -> list[dict[str, Any]]:
        table = self._outlier_columns()
        return [dict(zip(table, line, strict=True)) for line in zip(*table.values(), strict=True)]
