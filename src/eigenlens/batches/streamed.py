"""The dataset of a table that is too large to hold, which a random sample represents."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eigenlens.batches.deciding import Sampled, sample_again, sample_table
from eigenlens.batches.passes import Merge, Passes
from eigenlens.batches.stacking import some_rows, stacked
from eigenlens.dataset.columns import choose_variables
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.kinds.recognise import recognise
from eigenlens.dataset.labels import Request
from eigenlens.dataset.prepare import constant_columns, refuse_gaps
from eigenlens.dataset.preprocessor import Preprocessor
from eigenlens.dataset.rows import RowCounts, choose_rows, labelled, row_number
from eigenlens.errors import InputError
from eigenlens.methods.pca.blocks import Block
from eigenlens.methods.pca.fit import EXACT_SIDE
from eigenlens.methods.pca.moments import Moments
from eigenlens.methods.pca.sources import BlockSource, InMemory, Summary
from eigenlens.notes import Note, Weight, counted
from eigenlens.options import Options
from eigenlens.table.interpret import interpret
from eigenlens.table.table import Table

_MOST_MATCHES = 8  # enough to show that a label is shared


class Overall(NamedTuple):
    """The moments and counts of every row."""

    moments: Moments
    counts: RowCounts

    def merge(self, later: "Overall") -> "Overall":
        return Overall(self.moments.merge(later.moments), self.counts + later.counts)


def streamed_dataset(sampled: Sampled) -> "StreamedDataset":
    options = sampled.passes.options
    found = recognise(sampled.table, options)
    if options.where or options.supplementary_rows or sampled.misread:
        sampled = sample_again(sampled, choose_variables(found.table, found.options)[0].measures)
        again = recognise(sampled.table, found.options)
        table = replace(again.table, notes=found.table.notes)
        found = replace(found, table=table, timeline=again.timeline)
    sample = sampled.scan.sample
    dataset = Dataset.of(Request(sampled.table, options, positions=sample.positions), found)
    # Rare rows would bias the sample. One stays only if a column would be constant without it.
    kept, values = np.isfinite(sample.keys[dataset.rows]), dataset.values
    drawn = values[kept]
    if len(flat := constant_columns(drawn)):
        kept |= (values[:, flat] != np.fmax.reduce(drawn[:, flat], axis=0)).any(axis=1)
        drawn = values[kept]
    return dataset.as_subclass(
        StreamedDataset,
        rows=dataset.rows[kept],
        values=drawn,
        weights=None if dataset.weights is None else dataset.weights[kept],
        row_counts=RowCounts(gaps=dataset.gaps and int(np.isnan(drawn).sum())),
        passes=sampled.passes,
        scanned=_scanned(sampled, dataset),
    )


def _scanned(sampled: Sampled, dataset: Dataset) -> Overall | None:
    """The scan's moments, if the rows need no preparing and have no gaps."""
    recipe, moments = dataset.recipe, sampled.scan.moments
    places = {name: at for at, name in enumerate(sampled.measures)}
    if recipe.steps or recipe.categories or recipe.codes or not moments:
        return None
    if not places.keys() >= set(recipe.measures):
        return None
    moments = moments.of_columns([places[name] for name in recipe.measures])
    return Overall(moments, sampled.scan.counts) if np.isfinite(moments.offset).all() else None


@dataclass(frozen=True, eq=False, kw_only=True)
class StreamedDataset(Dataset):
    """Its table is the sample. The columns' means and scales are those of every row."""

    passes: Passes
    scanned: Overall | None

    @cached_property
    def every_row(self) -> "EveryRow":
        return EveryRow(self)

    @property
    def every_row_counts(self) -> RowCounts:
        return self.overall.counts

    @cached_property
    def preparer(self) -> "_BatchPreparer":
        unscaled = self._preprocessor(np.empty(0), np.empty(0))  # the scales come from these passes
        return _BatchPreparer(self.passes.options, unscaled, self.variables.label)

    @cached_property
    def overall(self) -> Overall:
        return self.scanned or self.passes.reduce("Fitting", self.preparer.overall, Overall.merge)

    @cached_property
    def all_notes(self) -> tuple[Note, ...]:
        count = self.overall.counts.fitted
        text = f"The {count:,} rows were read in batches"
        if is_sample := len(self.rows) < count:
            text += (
                ". Means, scales, ordinary PCA and its list of outliers come from them all. The "
                "rest, such as other checks, quantiles, the filling of empty cells, clusters, "
                "charts and counts of odd cells, comes from a random sample of "
                + counted(len(self.rows), "row")
            )
        note = Note(f"{text}.", Weight.MATTERS if is_sample else Weight.DETAIL)
        return note, *super().all_notes

    def again(self, request: Request) -> Dataset:
        """Rows that were picked from the sample are at hand, and anything else needs every row."""
        if request.within is not None:
            return Dataset.of(request)
        return streamed_dataset(sample_table(Passes(self.passes.sources, request.options)))

    def holding(self, name: str | int) -> Dataset:
        number, label, start, pieces, found = row_number(name), self.variables.label, 0, [], []
        for table in self.passes.tables("Searching"):
            rows = choose_rows(table, self.options).fitted
            rows = rows[labelled(table, label, [name])[rows] | (start + rows + 1 == number)]
            if len(rows):
                pieces.append(some_rows(table.cells, rows))
                found.extend(start + rows)
            start += table.height
            is_past = not (label and isinstance(name, str)) and start >= (number or 0)
            if is_past or len(found) > _MOST_MATCHES:
                break
        if not pieces:
            raise InputError(f"No analysed row of {self.table.name} is called {name!r}.")
        table = interpret(stacked(pieces, self.table.name), self.options, self.passes.plan.like)
        new = self.preprocessor.read(table)
        return replace(
            self,
            request=replace(self.request, positions=np.array(found)),
            table=new.table,
            rows=new.rows,
            values=new.filled,
            row_counts=RowCounts(),
        )


@dataclass(frozen=True)
class EveryRow(BlockSource):
    """What PCA is fitted on: each batch in turn, prepared as the sample was."""

    dataset: StreamedDataset

    @property
    def width(self) -> int:
        return len(self.dataset.columns)

    def moments(self, *, diagonal: bool) -> Moments:
        known = self.dataset.overall.moments
        if diagonal:
            return replace(known, scatter=known.squares)
        return known if known.scatter.ndim == 2 else super().moments(diagonal=False)

    def reduce(self, summarise: Callable[[Block], Summary], merge: Merge[Summary]) -> Summary:
        work = functools.partial(self.dataset.preparer.summary, summarise, merge)
        return self.dataset.passes.reduce("Refining", work, merge)


@dataclass(frozen=True)
class _BatchPreparer:
    """What a worker needs to prepare a batch."""

    options: Options
    preprocessor: Preprocessor
    label: str | None

    def _prepared(self, table: Table) -> tuple[InMemory, RowCounts]:
        chosen = choose_rows(table, self.options)
        new = self.preprocessor.read(table, chosen, self.label)
        if self.options.missing == "error" and new.counts.lost:
            refuse_gaps(self.preprocessor.recipe, new.table, chosen.fitted)
        return InMemory(Block(new.filled, new.weights)), new.counts

    def overall(self, table: Table) -> Overall:
        rows, counts = self._prepared(table)
        return Overall(rows.moments(diagonal=rows.width > EXACT_SIDE), counts)

    def summary(
        self, summarise: Callable[[Block], Summary], merge: Merge[Summary], table: Table
    ) -> Summary:
        return self._prepared(table)[0].reduce(summarise, merge)
