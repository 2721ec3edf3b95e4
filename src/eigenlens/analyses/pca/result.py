"""The result of a principal component analysis."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.analyses.pca.findings.collect import pca_findings, pca_notes
from eigenlens.analyses.pca.model import PCAModel, Scoring
from eigenlens.analyses.pca.plots import MOST_ITEMS, PCAPlots
from eigenlens.analyses.pca.sections import CHAPTERS
from eigenlens.analyses.pca.tables import PCATables
from eigenlens.arrays import Array, Indices
from eigenlens.batches.placing import placed_frame, source_of
from eigenlens.checks.collinearity import Bartlett
from eigenlens.dataset.frames import Frame, named_frame, numbered, row_frame
from eigenlens.notes import Note
from eigenlens.result.base import Result, records
from eigenlens.result.chapter import Part
from eigenlens.result.finding import Finding
from eigenlens.result.model import Columns
from eigenlens.result.printing import MOST_LINES, strongest_lines
from eigenlens.result.units import unit_findings


@dataclass(frozen=True)
class Rotated:
    """The kept components, turned so that each rests on few columns."""

    loadings: Frame  # weights x standard deviations, as in factor analysis; promax's pattern
    variance: Frame
    correlations: Frame  # among the rotated components
    scores: Frame  # of unit variance


class PCAResult(PCATables, Result):
    """What `pca` gives. Each check runs when it is first needed.

    Tables come as the caller's kind of frame, with a column for each kept component.
    """

    plot: PCAPlots

    def __init__(
        self,
        evidence: PCAEvidence,
        notes: Sequence[Note] = (),
        *,
        whiten: bool = False,
    ) -> None:
        super().__init__(evidence.dataset, notes)
        self._evidence, self.whiten, self.rotation = evidence, whiten, evidence.rotate

    @property
    def above_chance(self) -> int:
        """How many components hold more variance than they would in shuffled columns."""
        return self._evidence.above_chance

    @property
    def row_count(self) -> int:
        return self._evidence.fit.count

    @property
    def scores(self) -> Frame:
        """The analysed rows' coordinates. `to_frame()` has them beside every input row.

        A table that is read in batches gives a line for every row, and on Dask a lazy collection.
        """
        if self.dataset.passes:
            return placed_frame(source_of(self.dataset), self.model)
        return self.dataset.row_frame(self._scoring.columns(self._scores))

    @property
    def supplementary_scores(self) -> Frame:
        """The scores and cos2 of the rows that were placed without shaping the components."""
        extra = self.dataset.extra
        scores = self._evidence.fit.scores(extra.filled, self.n_components)
        cos2 = self._cos2(scores, extra.filled) if len(scores) else scores
        columns = {**self._scoring.columns(scores), **numbered("cos2_", cos2)}
        return row_frame(self.dataset.table, extra.rows, columns)

    @property
    def kmo(self) -> float | None:
        """The Kaiser-Meyer-Olkin measure of sampling adequacy, over all the columns."""
        return self._evidence.collinearity.kmo

    @property
    def bartlett(self) -> Bartlett | None:
        """Bartlett's test that the columns are uncorrelated."""
        return self._evidence.collinearity.bartlett

    def rotate(self, method: str = "varimax") -> Rotated:
        """Rotate the kept components by 'varimax' or 'promax'."""
        turned, dataset = self._evidence.rotation(method), self.dataset
        names = [f"RC{number + 1}" for number in range(self.n_components)]
        variance = {"variance": turned.variances}
        variance["proportion"] = turned.variances / self._evidence.fit.total
        return Rotated(
            dataset.column_frame(numbered("RC", turned.loadings)),
            named_frame(dataset.table, "component", names, variance),
            named_frame(dataset.table, "component", names, numbered("RC", turned.correlations)),
            dataset.row_frame(numbered("RC", self._scores @ (self._axes @ turned.weights))),
        )

    @cached_property
    def _scoring(self) -> Scoring:
        fit = self._evidence.fit
        turn = (
            self._axes @ self._evidence.rotation(self.rotation).weights if self.rotation else None
        )
        variances = fit.variances[: self.n_components]
        return Scoring(self._axes, variances, fit.spread, self.whiten, turn)

    @cached_property
    def model(self) -> PCAModel:
        """What is needed to place new rows."""
        fit = self._evidence.fit
        preprocessor = replace(self.dataset.preprocessor, center=fit.center, scale=fit.scale)
        return PCAModel(preprocessor, self._scoring, self._evidence.outliers.limits)

    @property
    def _placed_rows(self) -> Indices:
        return self.dataset.placed_rows

    def _appended(self) -> Columns:
        return self._with_extra_rows(self._scoring.columns(self._scores))

    @property
    def notes(self) -> list[Note]:
        return [*super().notes, *pca_notes(self._evidence)]

    @property
    def _parts(self) -> Sequence[Part]:
        return [Part(self._evidence, PCAPlots, CHAPTERS)]

    def _printed(self) -> dict[str, Frame]:
        lines = min(max(self.n_components + 2, 6), MOST_LINES)
        chance = self.chance.select("component", chance="high")
        variance = self.variance.head(lines).join(
            chance, "component", "left", maintain_order="left"
        )
        tables = {"Variance (chance: the share that shuffled columns reach 1 time in 20)": variance}
        if not (method := self.rotation):
            return tables | strongest_lines("Loadings", self.loadings)
        title, loadings = f"Loadings after {method}", self.rotate(method).loadings
        if len(self.dataset.columns) > MOST_ITEMS:
            return tables | strongest_lines(title, loadings)
        return tables | {title: loadings.with_columns(self.communalities["communality"])}

    def _unit_findings(self) -> Sequence[Finding]:
        return unit_findings(self.dataset, np.sqrt(self._evidence.fit.column_variances))

    def _own_findings(self) -> Sequence[Finding]:
        return list(pca_findings(self._evidence))

    def _summary(self) -> dict[str, Any]:
        evidence, columns, kept = self._evidence, self.dataset.columns, self.n_components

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
            "proportion": evidence.fit.variances / evidence.fit.total,
            "loadings": by_column(self._axes.T),
            "correlations": by_column(evidence.correlations[:, :kept]),
            "filled_cells": self.dataset.every_row_counts.gaps,
            "vif": by_column(check.vif if check else np.full(len(columns), np.nan)),
            "kmo": check and check.kmo,
            "bartlett": check and check.bartlett and asdict(check.bartlett),
            "outliers": records(self._outlier_columns()),
        }
        if self.rotation:
            summary["rotated_loadings"] = by_column(evidence.rotation(self.rotation).loadings)
            summary["communalities"] = by_column(evidence.communalities)
        return summary
