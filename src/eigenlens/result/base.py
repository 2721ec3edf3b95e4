"""What every result, and every model for new rows, can do."""

import html
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from eigenlens.arrays import Indices
from eigenlens.batches.parts import find_parts
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.frames import Frame, beside_input, spread
from eigenlens.dataset.preparation import NewRows, Preparation
from eigenlens.notes import Note
from eigenlens.options import Reading
from eigenlens.result.finding import Finding, from_notes, opening
from eigenlens.table.read import read_table
from eigenlens.table.write import atomic

if TYPE_CHECKING:
    from eigenlens.results.plots import Plots

PathLike: TypeAlias = str | os.PathLike[str]
Columns: TypeAlias = Mapping[str, Any]  # name -> one value for each row


class Model(ABC):
    """A fit that can take new rows. Subclasses are frozen dataclasses, and can be saved."""

    preparation: Preparation

    @abstractmethod
    def place(self, new: NewRows) -> Columns:
        """The result for each new row."""

    def flag(self, new: NewRows) -> tuple[Columns, Sequence[Note]]:
        """Further columns that say which new rows are unlike the fitted ones, and a summary."""
        return {}, ()

    def reading(self, **options: Any) -> Reading:
        """The given options, with those that said what the fitted table's cells meant."""
        given, kept = Reading.of(options), self.preparation
        return replace(
            given,
            na=(*kept.na, *given.na),
            feet_inches=given.feet_inches or kept.feet_inches,
            keep_codes=given.keep_codes or kept.keep_codes,
        )

    def read(self, data: Any, **reading: Any) -> NewRows:
        """Read and prepare new rows as the fitted ones were."""
        codes = self.preparation.recipe.codes_by_column
        return self.preparation.read(read_table(data, self.reading(**reading), codes))

    def transform(self, data: Any, **reading: Any) -> Frame:
        """Place new rows, matching columns by name. A row that cannot be placed is left empty."""
        if parts := find_parts(data, given := self.reading(**reading)):
            from eigenlens.batches.placing import model_passes, placed_frame

            return placed_frame(model_passes(self, parts, given), self)
        new = self.read(data, **reading)
        for note in new.notes:
            note.warn()
        return spread(new.table, new.rows, self.place(new))


class Result(ABC):
    """One analysis of one table."""

    def __init__(self, dataset: Dataset, notes: Sequence[Note] = ()) -> None:
        self.dataset = dataset
        self.method_notes = tuple(notes)
        self.command = ""  # the command or call that repeats the analysis

    @property
    @abstractmethod
    def model(self) -> Model:
        """What is needed to place new rows."""

    @abstractmethod
    def appended(self) -> Columns:
        """The columns that `write` adds to the input, for each of `placed_rows`."""

    @abstractmethod
    def method_findings(self) -> Sequence[Finding]:
        """What this method found, without what was done to the data beforehand."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The method's own part of `to_dict`."""

    @property
    def placed_rows(self) -> Indices:
        return self.dataset.rows

    def with_extra_rows(self, fitted: Columns) -> Columns:
        """Columns for the analysed rows, with the supplementary ones placed among them."""
        dataset = self.dataset
        if len(dataset.placed_rows) == len(dataset.rows):
            return fitted
        extra = self.model.place(dataset.extra)
        order = np.argsort(np.concatenate([dataset.rows, dataset.extra.rows]))
        return {name: np.concatenate([fitted[name], extra[name]])[order] for name in fitted}

    @property
    def row_count(self) -> int:
        """How many rows shaped the result."""
        return len(self.dataset.rows)

    @property
    def notes(self) -> list[Note]:
        """Every automatic choice."""
        return [*self.dataset.all_notes, *self.method_notes]

    @cached_property
    def all_findings(self) -> list[Finding]:
        found = [*from_notes(self.notes), *self.method_findings()]
        return sorted(found, key=lambda finding: -finding.importance)

    @property
    def findings(self) -> list[Finding]:
        """Sentences with their evidence, the most important first."""
        return self.all_findings

    @property
    def opening(self) -> list[Finding]:
        """The five to eight findings that a reader should see first."""
        return opening(self.all_findings)

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON values."""
        findings = [
            {"topic": each.topic, "text": each.text, "evidence": each.evidence}
            for each in self.findings
        ]
        whole = {**self.summary(), "findings": findings, "notes": list(map(str, self.notes))}
        return dict(strict_json(whole))

    def to_frame(self) -> Frame:
        """Every input row and column, followed by the results."""
        self.dataset.need_every_row("to_frame(), unlike write(),")
        return beside_input(self.dataset.table, self.placed_rows, self.appended())

    def write(self, path: PathLike) -> list[Note]:
        """Write `to_frame()` as .csv, .tsv, .parquet or .xlsx. Returns any remarks."""
        return self.dataset.write(self, Path(path))

    def transform(self, data: Any, **reading: Any) -> Frame:
        """Place new rows, matching columns by name. A row that cannot be placed is left empty."""
        return self.model.transform(data, **reading)

    def save(self, path: PathLike) -> None:
        """Save the model, for `eigenlens.load` and `eigenlens apply`."""
        from eigenlens.result.archive import save_model

        save_model(self.model, Path(path), inputs=self.inputs)

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        return self.dataset.inputs

    @cached_property
    def plot(self) -> "Plots":
        """The charts, such as `plot.biplot()`."""
        from eigenlens.results.plots import plots_for

        return plots_for(self)

    def report(self, path: PathLike) -> Sequence[str]:
        """Write the report as one HTML file. Returns a message for each section that failed."""
        from eigenlens.results.report.build import build_report

        report = build_report(self)
        with atomic(Path(path), inputs=self.inputs) as partial:
            partial.write_text(report.html, encoding="utf-8")
        return report.failures

    def _repr_html_(self) -> str:
        from eigenlens.results.report.build import build_report

        # In a frame of its own, the page's styles and scripts cannot meet the notebook's.
        return (
            f'<iframe title="eigenlens report" srcdoc="{html.escape(build_report(self).html)}" '
            'sandbox="allow-scripts allow-downloads" '
            'style="width:100%;height:48rem;border:0"></iframe>'
        )

    def __repr__(self) -> str:
        from eigenlens.terminal import harmless

        rows, columns = self.row_count, len(self.dataset.columns)
        heading = f"{type(self).__name__} of {self.dataset.table.name} ({rows:,} x {columns:,})"
        return "\n".join(map(harmless, [heading, *(f"- {each}" for each in self.opening)]))


def strict_json(value: Any) -> Any:
    """Plain lists, dictionaries and numbers, with None for NaN and infinity."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): strict_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [strict_json(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
