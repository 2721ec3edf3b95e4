"""What a model remembers of how its table was prepared, so that it can take new rows."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from eigenlens.arrays import Array, Indices, standardise
from eigenlens.dataset.kinds.layout import Layout
from eigenlens.dataset.recipe import Recipe
from eigenlens.dataset.rows import RowCounts, Rows, choose_rows, without_emptiest
from eigenlens.errors import InputError, suggest
from eigenlens.methods.pca.imputation import Imputer
from eigenlens.methods.sampling import Standardised
from eigenlens.notes import listed
from eigenlens.options import Options, Reading
from eigenlens.table.cells import Matrix
from eigenlens.table.interpret import with_forms
from eigenlens.table.parsing.codes import NOTORIOUS_CODES
from eigenlens.table.table import Table
from eigenlens.table.values import Codes

_FAR = 10  # standard deviations


@dataclass(frozen=True)
class Preprocessor:
    """The recipe, then filling, then scaling. It holds statistics, and none of the fitted rows."""

    recipe: Recipe
    imputer: Imputer | None  # None: rows with empty cells are left out
    center: Array  # (features,)
    scale: Array  # (features,)
    na: tuple[str, ...] = ()  # the reading options that say what cells mean
    feet_inches: tuple[str, ...] = ()
    keep_codes: bool = False
    layout: Layout = field(default_factory=Layout)

    @cached_property
    def codes(self) -> Codes:
        """The numbers that mean missing in new rows, whatever other rows come with them.

        They are those of the fitted rows, and those like -999 if they lie far below the column.
        """
        recipe, found = self.recipe, {}
        if not (recipe.makes_gaps or any(step.mixes_columns for step in recipe.steps)):
            with np.errstate(over="ignore"):
                lows = recipe.undo(self.center + _FAR * np.outer([-1, 1], self.scale)).min(axis=0)
            for name, low, scale in zip(recipe.measures, lows, self.scale, strict=False):
                if scale != 1:  # else the column's spread is not known
                    found[name] = [code for code in NOTORIOUS_CODES if code < low]
        for code in recipe.codes:
            found[code.column] = sorted({*found.get(code.column, ()), code.value})
        return found

    def read(self, table: Table, rows: Rows | None = None, label: str | None = None) -> "NewRows":
        """Prepare each row that can be, on its own and with the columns matched by name."""
        reading = Reading(na=self.na, keep_codes=self.keep_codes)
        table = self.layout.repeated(table, self.recipe.needed[0], reading)
        self._need_columns(table)
        table = with_forms(table, {each.column: each.form for each in self.recipe.notations})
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

    preprocessor: Preprocessor
    table: Table
    rows: Indices
    values: Matrix  # (rows, features), NaN where missing; sparse if the table is
    filled: Matrix
    weights: Array | None
    counts: RowCounts

    @property
    def gaps(self) -> int:
        return self.counts.gaps

    @cached_property
    def standardised(self) -> Array:
        return standardise(self.filled, self.preprocessor.center, self.preprocessor.scale)

    @property
    def observed(self) -> Standardised:
        """With NaN where a cell was filled."""
        return Standardised(self.values, self.preprocessor.center, self.preprocessor.scale)
