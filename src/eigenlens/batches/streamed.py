"""The dataset of a table that is too large to hold, which a random sample represents."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from eigenlens.arrays import Indices
from eigenlens.batches.parts import stacked
from eigenlens.batches.passes import Passes
from eigenlens.batches.population import Population, Tally
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.preparation import Preparation
from eigenlens.dataset.rows import RowCounts, choose_rows, labelled, row_number
from eigenlens.errors import InputError
from eigenlens.methods.pca.moments import Moments
from eigenlens.notes import Note, Weight, counted
from eigenlens.table.interpret import interpret

_MOST_NAMESAKES = 8  # enough to show that a label is shared


@dataclass(frozen=True, eq=False, kw_only=True)
class StreamedDataset(Dataset):
    """Its table is the sample. The columns' means and scales are those of every row."""

    passes: Passes
    positions: Indices = field(repr=False)  # of the sample's rows, in the whole table
    survey_counts: RowCounts
    surveyed: Moments | None  # of every row, if the first pass could give them

    @property
    def numbers(self) -> Indices:
        return self.positions[self.rows] + 1

    @cached_property
    def every_row(self) -> Population:
        surveyed = Tally(self.surveyed, self.survey_counts) if self.surveyed else None
        return Population(self.passes, len(self.columns), self._filling, surveyed)

    def _filling(self) -> Preparation:
        """Enough to prepare and fill a batch, before the means and scales are known."""
        imputer = self._imputation[0] if self.options.missing in ("impute", "mean") else None
        return Preparation(self.recipe, imputer, np.empty(0), np.empty(0))

    @property
    def every_row_counts(self) -> RowCounts:
        return self.every_row.tally.counts

    @cached_property
    def all_notes(self) -> tuple[Note, ...]:
        return (self._sample_note(self.counts[0]), *super().all_notes)

    def _sample_note(self, count: int) -> Note:
        text = f"The {count:,} rows were read in batches"
        if len(self.rows) < count:
            text += (
                ". Means, scales, ordinary PCA and its list of outliers come from them all. The "
                "rest, such as other checks, quantiles, the filling of empty cells, clusters and "
                f"charts, comes from a random sample of {counted(len(self.rows), 'row')}"
            )
        return Note(f"{text}.", Weight.MATTERS if len(self.rows) < count else Weight.DETAIL)

    def holding(self, name: str | int) -> Dataset:
        number, start, pieces, positions = row_number(name), 0, [], []
        for table in self.passes.tables("Searching"):
            rows = choose_rows(table, self.options).fitted
            rows = rows[
                labelled(table, self.parts.label, [name])[rows] | (start + rows + 1 == number)
            ]
            if len(rows):
                pieces.append(table.cells.data[rows])
                positions.extend(start + rows)
            start += table.height
            is_past = not (self.parts.label and isinstance(name, str)) and start >= (number or 0)
            if is_past or len(positions) > _MOST_NAMESAKES:
                break
        if not pieces:
            raise InputError(f"No analysed row of {self.table.name} is called {name!r}.")
        found = np.array(positions)
        cells = replace(self.table.cells, data=stacked(pieces), lines=found + 1)
        new = self.preparation.read(interpret(cells, self.options, self.table.decisions))
        return replace(
            self,
            table=new.table,
            rows=new.rows,
            values=new.filled,
            row_counts=RowCounts(),
            positions=found,
        )
