"""How a table's columns become numbers: steps for the measures, indicators for the categories."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from eigenlens.arrays import Array, Indices, Mask
from eigenlens.dataset.steps import Measures, Negate, Step, among
from eigenlens.table.parsing.forms import Form
from eigenlens.table.parsing.words import level_positions
from eigenlens.table.table import Table


@dataclass(frozen=True)
class Category:
    """A column of categories, and the levels that it had in the analysed rows."""

    name: str
    levels: tuple[str, ...]

    @classmethod
    def of(cls, table: Table, name: str, rows: Indices) -> Self:
        return cls(name, tuple(table.text(name).gather(rows).drop_nulls().unique().sort()))

    def codes(self, table: Table, rows: Indices) -> Indices:
        """Each row's position among the levels; -1 where it is missing or none of them."""
        text = table.text(self.name).gather(rows)
        known = level_positions(text.drop_nulls().unique(), self.levels)
        if not known:
            return np.full(len(rows), -1)
        return text.replace_strict(known, default=-1).to_numpy()

    def unseen(self, table: Table) -> pl.Series:
        """The cells that hold none of the levels."""
        unknown = self.codes(table, np.arange(table.height)) < 0
        return table.text(self.name).filter(unknown).drop_nulls()

    def indicators(self, table: Table, rows: Indices) -> Array:
        codes = self.codes(table, rows)[:, None]
        return np.where(codes < 0, np.nan, codes == np.arange(len(self.levels)))


@dataclass(frozen=True)
class Code:
    column: str
    value: float


@dataclass(frozen=True)
class Notation:
    """How a measure was written, if not as bare numbers with points. The fields are `Form`'s."""

    column: str
    decimal: str
    unit: str
    scaled: bool
    gaps: tuple[str, ...]

    @property
    def form(self) -> Form:
        return Form(self.decimal, self.unit, scaled=self.scaled, gaps=self.gaps)


@dataclass(frozen=True)
class Recipe:
    """It is fixed when a table is fitted, so that a new row is treated as the fitted rows were."""

    measures: tuple[str, ...]
    categories: tuple[Category, ...] = ()
    steps: tuple[Step, ...] = ()
    # Every measure that the steps read, if one of them mixes columns and some were then dropped.
    read: tuple[str, ...] = ()
    # Numbers such as -999 that the reader found to mean missing, which one new row cannot show.
    codes: tuple[Code, ...] = ()
    notations: tuple[Notation, ...] = ()

    @property
    def negated(self) -> tuple[str, ...]:
        return next((step.columns for step in self.steps if isinstance(step, Negate)), ())

    @property
    def inputs(self) -> tuple[str, ...]:
        """The table's columns that are analysed."""
        return self.measures + tuple(category.name for category in self.categories)

    @property
    def needed(self) -> tuple[str, ...]:
        """The columns that new rows must have."""
        return (self.read or self.measures) + tuple(each.name for each in self.categories)

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the prepared columns."""
        levels = (f"{each.name}={level}" for each in self.categories for level in each.levels)
        return self.measures + tuple(levels)

    @property
    def descriptions(self) -> tuple[str, ...]:
        """`features`, each saying if it is no longer the table's own column."""
        described: Sequence[str] = self.measures
        for step in self.steps:
            described = step.describe(self.measures, described)
        return (*described, *self.features[len(self.measures) :])

    @property
    def sources(self) -> Indices:
        """For each prepared column, the position in `inputs` of the column that it came from."""
        widths = [1] * len(self.measures) + [len(each.levels) for each in self.categories]
        return np.repeat(np.arange(len(widths)), widths)

    @property
    def blocks(self) -> Indices | None:
        """`sources`, if some of the columns are indicators that share a category."""
        return self.sources if self.categories else None

    def keeping(self, names: Collection[str]) -> Self:
        """With only these of its inputs."""
        kept, is_mixed = set(names), any(step.mixes_columns for step in self.steps)
        return replace(
            self,
            measures=tuple(name for name in self.measures if name in kept),
            categories=tuple(each for each in self.categories if each.name in kept),
            read=(self.read or self.measures) if is_mixed else (),
        )

    def transformed(self, table: Table, rows: Indices) -> Measures:
        """The measures of these rows after every step. Copies only what it must."""
        names = self.read or self.measures
        values = table.numbers(names)
        measures = Measures(
            names, values[rows] if len(rows) < table.height else values, table, rows
        )
        for step in self.steps:
            measures = measures.after(step)
        if len(names) > len(self.measures):
            kept = measures.values[:, among(names, self.measures)]
            return replace(measures, names=self.measures, values=kept)
        return measures

    def with_indicators(self, measures: Measures) -> Array:
        blocks = [each.indicators(measures.table, measures.rows) for each in self.categories]
        return np.hstack([measures.values, *blocks]) if blocks else measures.values

    def apply(self, table: Table, rows: Indices) -> Array:
        """(rows, features), with NaN where a cell is missing."""
        return self.with_indicators(self.transformed(table, rows))

    def empty_cells(self, table: Table, rows: Indices) -> Mask | None:
        """(rows, inputs), counting a level that was never seen. None if there can be none."""
        gappy = {column.name for column in table.columns if column.missing}
        gappy_measures = gappy and any(table.find(name).missing for name in self.measures)
        if not (self.categories or gappy_measures or self.makes_gaps):
            return None
        blocks = [each.codes(table, rows)[:, None] < 0 for each in self.categories]
        if self.makes_gaps:
            return np.hstack([np.isnan(self.transformed(table, rows).values), *blocks])
        return np.hstack([np.isnan(table.numbers(self.measures))[rows], *blocks])

    @property
    def makes_gaps(self) -> bool:
        return any(step.makes_gaps for step in self.steps)

    def undo(self, values: Array) -> Array:
        """Prepared values in the table's own units, as far as the steps can be undone."""
        values, width = values.copy(), len(self.measures)
        for step in reversed(self.steps):
            values[:, :width] = step.undo(values[:, :width], self.measures)
        return values
