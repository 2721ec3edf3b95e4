"""What a model remembers of how its table was prepared, so that it can take new rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from eigenlens.arrays import Array, Indices, is_sparse, standardise
from eigenlens.dataset.prepare import EMPTIEST_ROW
from eigenlens.dataset.recipe import Recipe
from eigenlens.errors import InputError, suggest
from eigenlens.methods.pca.imputation import Imputer
from eigenlens.methods.sampling import Standardised
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.table.table import Column, Table


@dataclass(frozen=True)
class Preparation:
    """Statistics of the fitted rows, and none of the rows themselves."""

    recipe: Recipe
    imputer: Imputer | None  # None: rows with empty cells are left out
    center: Array  # (features,)
    scale: Array  # (features,)
    na: tuple[str, ...] = ()  # the reading options that say what cells mean
    feet_inches: tuple[str, ...] = ()
    keep_codes: bool = False

    def read(self, table: Table, rows: Indices | None = None) -> "NewRows":
        """Prepare each row that can be, on its own and with the columns matched by name."""
        needed = self._columns_in(table)
        if rows is None:
            rows = np.delete(np.arange(table.height), table.set_aside)
        values = self.recipe.apply(table, rows)
        notes = [*table.notes, *self.recipe.unseen(table)]
        whole = not self.recipe.categories and not any(each.missing for each in needed)
        if whole or is_sparse(values) or not (missing := np.isnan(values)).any():
            return NewRows(self, table, rows, values, values, 0, tuple(notes))
        missing = missing[:, np.unique(self.recipe.sources, return_index=True)[1]]
        kept = missing.mean(axis=1) <= (EMPTIEST_ROW if self.imputer else 0)
        if lost := int((~kept).sum()):
            notes.append(Note(f"Left out for empty cells: {counted(lost, 'row')}.", Weight.MATTERS))
        values = filled = values[kept]
        gaps = int(missing[kept].sum())
        if self.imputer and gaps:
            filled = self.imputer.fill(values)
            notes.append(Note(f"Filled from the model: {counted(gaps, 'empty cell')}."))
        return NewRows(self, table, rows[kept], values, filled, gaps, tuple(notes))

    def _columns_in(self, table: Table) -> list[Column]:
        found, absent = [], []
        for name in self.recipe.inputs:
            try:
                found.append(table.find(name))
            except InputError:
                absent.append(name)
                if len(absent) > 5:
                    break
        if absent:
            names = [repr(name) for name in absent[:5]] + ["more"] * (len(absent) > 5)
            spare = {column.name for column in table.columns} - set(self.recipe.inputs)
            raise InputError(
                f"The model needs columns that {table.name} lacks: {listed(names)}."
                + suggest(absent[0], sorted(spare))
            )
        return found


@dataclass(frozen=True)
class NewRows:
    """The rows of a new table that a model can place."""

    preparation: Preparation
    table: Table
    rows: Indices
    values: Any  # (rows, features), NaN where missing; sparse if the table is
    filled: Any
    gaps: int  # cells that were filled
    notes: tuple[Note, ...]

    @cached_property
    def standardised(self) -> Array:
        return standardise(self.filled, self.preparation.center, self.preparation.scale)

    @property
    def observed(self) -> Standardised:
        """With NaN where a cell was filled."""
        return Standardised(self.values, self.preparation.center, self.preparation.scale)
