"""What a model remembers of how its table was prepared, so that it can take new rows."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from eigenlens.arrays import Array, Indices, standardise
from eigenlens.dataset.kinds.layout import Layout
from eigenlens.dataset.recipe import Recipe, unseen_note
from eigenlens.dataset.rows import RowCounts, Rows, choose_rows, without_emptiest
from eigenlens.errors import InputError, suggest
from eigenlens.methods.pca.imputation import Imputer
from eigenlens.methods.sampling import Standardised
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.options import Options, Reading
from eigenlens.table.table import Table


@dataclass(frozen=True)
class Preparation:
    """The recipe, then filling, then scaling. It holds statistics, and none of the fitted rows."""

    recipe: Recipe
    imputer: Imputer | None  # None: rows with empty cells are left out
    center: Array  # (features,)
    scale: Array  # (features,)
    na: tuple[str, ...] = ()  # the reading options that say what cells mean
    feet_inches: tuple[str, ...] = ()
    keep_codes: bool = False
    layout: Layout = field(default_factory=Layout)

    def read(self, table: Table, rows: Rows | None = None, label: str | None = None) -> "NewRows":
        """Prepare each row that can be, on its own and with the columns matched by name."""
        reading = Reading(na=self.na, keep_codes=self.keep_codes)
        table = self.layout.repeated(table, self.recipe.needed[0], reading)
        self._need_columns(table)
        rows = rows or choose_rows(table, Options())
        empty = self.recipe.empty_cells(table, rows.fitted)
        kept = without_emptiest(rows, empty, table, self.imputer is not None, label)
        values = self.recipe.apply(table, kept.fitted)
        filled = self.imputer.fill(values) if self.imputer and kept.counts.gaps else values
        return NewRows(self, table, kept.fitted, values, filled, kept.weights, kept.counts)

    def _need_columns(self, table: Table) -> None:
        absent = []
        for name in self.recipe.needed:
            try:
                table.find(name)
            except InputError:
                absent.append(name)
                if len(absent) > 5:
                    break
        if absent:
            names = [repr(name) for name in absent[:5]] + ["more"] * (len(absent) > 5)
            spare = {column.name for column in table.columns} - set(self.recipe.needed)
            raise InputError(
                f"The model needs columns that {table.name} lacks: {listed(names)}."
                + suggest(absent[0], sorted(spare))
            )


@dataclass(frozen=True)
class NewRows:
    """The rows of a new table, or of one batch, that a model can place."""

    preparation: Preparation
    table: Table
    rows: Indices
    values: Any  # (rows, features), NaN where missing; sparse if the table is
    filled: Any
    weights: Array | None
    counts: RowCounts

    @property
    def gaps(self) -> int:
        return self.counts.gaps

    @property
    def notes(self) -> list[Note]:
        found = {each.name: each.unseen(self.table) for each in self.preparation.recipe.categories}
        notes = [
            unseen_note(name, new.unique(), len(new)) for name, new in found.items() if len(new)
        ]
        if lost := self.counts.lost:
            notes.append(Note(f"Left out for empty cells: {counted(lost, 'row')}.", Weight.MATTERS))
        if self.gaps:
            notes.append(Note(f"Filled from the model: {counted(self.gaps, 'empty cell')}."))
        return [*self.table.notes, *notes]

    @cached_property
    def standardised(self) -> Array:
        return standardise(self.filled, self.preparation.center, self.preparation.scale)

    @property
    def observed(self) -> Standardised:
        """With NaN where a cell was filled."""
        return Standardised(self.values, self.preparation.center, self.preparation.scale)
