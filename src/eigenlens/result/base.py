"""What every result can do."""

import html
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from eigenlens.arrays import Indices
from eigenlens.batches.placing import Placed, Placer, source_of
from eigenlens.batches.writing import Place, write_rows
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.frames import Frame, beside_input
from eigenlens.dataset.labels import Selection
from eigenlens.notes import Note
from eigenlens.result.chapter import Part
from eigenlens.result.finding import Finding, from_notes, opening, ranked
from eigenlens.result.model import Columns, Model
from eigenlens.result.plots import MOST_DOTS
from eigenlens.result.styles import Styles
from eigenlens.result.units import unit_findings
from eigenlens.table.annotated import annotated
from eigenlens.table.table import Table
from eigenlens.table.write import atomic
from eigenlens.terminal import harmless

if TYPE_CHECKING:
    from eigenlens.result.reporting.build import Report

PathLike: TypeAlias = str | os.PathLike[str]


class Result(ABC):
    """One analysis of one table.

    Members that begin with an underscore are how an analysis, the report and the command line
    talk to one another.
    """

    _again: Callable[[Dataset], Self]  # the same analysis of another dataset

    def __init__(self, dataset: Dataset, notes: Sequence[Note] = ()) -> None:
        self.dataset = dataset
        self.command = ""  # the command or call that repeats the analysis
        self.failures: Mapping[str, str] = {}  # a message for each part that broke
        self._notes = tuple(notes)
        self._handed_on = dataset  # to the later parts of an exploration

    @property
    @abstractmethod
    def model(self) -> Model:
        """What is needed to place new rows."""

    @property
    @abstractmethod
    def _parts(self) -> Sequence[Part]: ...

    @abstractmethod
    def _appended(self) -> Columns:
        """The columns that `write` adds to the input, for each of `_placed_rows`."""

    @abstractmethod
    def _own_findings(self) -> Sequence[Finding]:
        """What this method found, without what was done to the data beforehand."""

    @abstractmethod
    def _summary(self) -> dict[str, Any]:
        """The method's own part of `to_dict`."""

    def _printed(self) -> Mapping[str, Frame]:
        """The tables that its command prints, by their titles."""
        return {}

    def _unit_findings(self) -> Sequence[Finding]:
        return unit_findings(self.dataset)

    @property
    def row_count(self) -> int:
        """How many rows shaped the result."""
        return len(self.dataset.rows)

    @property
    def notes(self) -> list[Note]:
        """Every automatic choice."""
        return [*self.dataset.all_notes, *self._notes]

    @cached_property
    def all_findings(self) -> list[Finding]:
        """Every sentence with its evidence, the most important first."""
        return ranked([*from_notes(self.notes), *self._unit_findings(), *self._method_findings])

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
        whole = {**self._summary(), "findings": findings, "notes": list(map(str, self.notes))}
        return dict(strict_json(whole))

    def to_frame(self) -> Frame:
        """Every input row and column, followed by the results."""
        self.dataset.need_every_row("to_frame(), unlike write(),")
        return beside_input(self.dataset.table, self._placed_rows, self._appended())

    def to_anndata(self) -> Any:
        """A copy of the input as AnnData, with coordinates in `obsm` and clusters in `obs`."""
        self.dataset.need_every_row("to_anndata()")
        adata, notes = annotated(self.dataset.table, self._placed_rows, self._appended())
        for note in notes:
            note.warn()
        return adata

    def write(self, path: PathLike) -> list[Note]:
        """Write `to_frame()` as .csv, .tsv, .parquet, .xlsx or .h5ad. Returns any remarks.

        A name without an ending is a folder, with a Parquet file for each file that was read.
        """
        dataset = self.dataset
        place: Place = (
            Placer(self._models, dataset.options.where) if dataset.passes else self._placed
        )
        source = source_of(dataset)
        return list(write_rows(source, place, Path(path), dataset.inputs).notes)

    def subset(self, rows: Selection) -> Self:
        """The same analysis, made afresh on some of the analysed rows.

        `rows` is a mask, positions from 0, labels, or a SQL condition.
        """
        result = self._again(self.dataset.subset(rows))
        chosen = repr(rows) if isinstance(rows, str) else "rows"
        result.command = self._command_then(f"subset({chosen})")
        return result

    def transform(self, data: Any, **reading: Any) -> Frame:
        """Place new rows, matching columns by name. A row that cannot be placed is left empty."""
        return self.model.transform(data, **reading)

    def save(self, path: PathLike) -> None:
        """Save the model, for `eigenlens.load` and `eigenlens apply`."""
        from eigenlens.result.archive import save_model

        save_model(self.model, Path(path), inputs=self.dataset.inputs)

    @cached_property
    def plot(self) -> Any:
        """The charts, such as `plot.biplot()`."""
        return self._parts[0].plots(self._parts[0].evidence, self._styles)

    def report(self, path: PathLike) -> Sequence[str]:
        """Write the report as one HTML file. Returns a message for each section that failed."""
        report = self._report()
        with atomic(Path(path), inputs=self.dataset.inputs) as file:
            file.write_text(report.html, encoding="utf-8")
        return report.failures

    def _command_then(self, call: str) -> str:
        """How to repeat a method's call on this result. A command line has no way to."""
        return f"{self.command}.{call}" if self.command.startswith("eigenlens.") else ""

    @cached_property
    def _method_findings(self) -> Sequence[Finding]:
        return self._own_findings()

    @property
    def _models(self) -> Sequence[Model]:
        """What places the rows of a table that is read in batches."""
        return [self.model]

    def _placed(self, table: Table) -> Placed:
        return Placed(table, self._placed_rows, self._appended())

    @property
    def _placed_rows(self) -> Indices:
        return self.dataset.rows

    def _with_extra_rows(self, fitted: Columns) -> Columns:
        """Columns for the analysed rows, with the supplementary ones placed among them."""
        dataset = self.dataset
        if len(dataset.placed_rows) == len(dataset.rows):
            return fitted
        extra = self.model.place(dataset.extra)
        order = np.argsort(np.concatenate([dataset.rows, dataset.extra.rows]))
        return {name: np.concatenate([fitted[name], extra[name]])[order] for name in fitted}

    @property
    def _styles(self) -> Styles:
        return Styles([part.evidence for part in self._parts], self.row_count, MOST_DOTS)

    def _report(self, *, small: bool = False) -> "Report":
        from eigenlens.result.reporting.build import FILE, NOTEBOOK, Contents, build_report

        found = [each for each in self.all_findings if each.topic != "data"]
        return build_report(
            Contents(self._parts, self.row_count, found, self.notes, self.failures, self.command),
            NOTEBOOK if small else FILE,
        )

    def _repr_html_(self) -> str:
        # In a frame of its own, the page's styles and scripts cannot meet the notebook's.
        page = html.escape(self._report(small=True).html)
        return (
            f'<iframe title="eigenlens report" srcdoc="{page}" '
            'sandbox="allow-scripts allow-downloads" '
            'style="width:100%;height:48rem;border:0"></iframe>'
        )

    def __repr__(self) -> str:
        rows, columns = self.row_count, len(self.dataset.columns)
        heading = f"{type(self).__name__} of {self.dataset.table.name} ({rows:,} x {columns:,})"
        return "\n".join(map(harmless, [heading, *(f"- {each}" for each in self.opening)]))


def records(columns: Columns) -> list[dict[str, Any]]:
    """A table as one dictionary for each of its lines."""
    return [dict(zip(columns, line, strict=True)) for line in zip(*columns.values(), strict=True)]


def strict_json(value: Any) -> Any:
    """Plain lists, dictionaries and numbers, with None for NaN and infinity."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): strict_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [strict_json(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
