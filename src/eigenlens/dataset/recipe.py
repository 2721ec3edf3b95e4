"""How a table's columns become the numbers that the methods see."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from eigenlens.arrays import Array, Indices
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.table.cells import fold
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
        positions = {fold(level): position for position, level in enumerate(self.levels)}
        known = {each: positions.get(fold(each), -1) for each in text.drop_nulls().unique()}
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
class Recipe:
    """Logarithm, then negation, then clipping of the measures; an indicator for each level.

    It is fixed when a table is fitted, so that a new row is treated as the fitted rows were.
    """

    measures: tuple[str, ...]
    categories: tuple[Category, ...] = ()
    logged: tuple[str, ...] = ()
    negated: tuple[str, ...] = ()
    bounds: Array | None = None  # (2, measures): the lowest and highest value let through
    # Numbers such as -999 that the reader found to mean missing, which one new row cannot show.
    codes: tuple[Code, ...] = ()

    @property
    def inputs(self) -> tuple[str, ...]:
        """The table's columns that are needed."""
        return self.measures + tuple(category.name for category in self.categories)

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the prepared columns."""
        levels = (f"{each.name}={level}" for each in self.categories for level in each.levels)
        return self.measures + tuple(levels)

    @property
    def descriptions(self) -> tuple[str, ...]:
        """`features`, each saying if it is no longer the table's own column."""
        logged, negated = set(self.logged), set(self.negated)
        return tuple(
            "log " * (name in logged) + name + " (negated)" * (name in negated)
            for name in self.features
        )

    @property
    def codes_by_column(self) -> dict[str, list[float]]:
        found: dict[str, list[float]] = {}
        for code in self.codes:
            found.setdefault(code.column, []).append(code.value)
        return found

    @property
    def sources(self) -> Indices:
        """For each prepared column, the position in `inputs` of the column that it came from."""
        widths = [1] * len(self.measures) + [len(each.levels) for each in self.categories]
        return np.repeat(np.arange(len(widths)), widths)

    def apply(self, table: Table, rows: Indices) -> Array:
        """(rows, features), with NaN where a cell is missing. Copies only what it must."""
        blocks = [self._measures(table, rows)] if self.measures else []
        blocks += [category.indicators(table, rows) for category in self.categories]
        return blocks[0] if len(blocks) == 1 else np.hstack(blocks)

    def clipped_at(self, share: float, values: Array) -> Self:
        measures = values[:, : len(self.measures)]
        return replace(self, bounds=np.nanquantile(measures, [share, 1 - share], axis=0))

    def undo(self, values: Array) -> Array:
        """Prepared values in the table's own units. Clipping cannot be undone."""
        values = values.copy()
        values[:, self._positions(self.negated)] *= -1
        logged = self._positions(self.logged)
        values[:, logged] = np.exp(values[:, logged])
        return values

    def unseen(self, table: Table) -> list[Note]:
        """A note for each column that has categories which the fitted rows did not."""
        found = {category.name: category.unseen(table) for category in self.categories}
        return [
            unseen_note(name, new.unique(), len(new)) for name, new in found.items() if len(new)
        ]

    def _positions(self, names: tuple[str, ...]) -> list[int]:
        wanted = set(names)
        return [position for position, name in enumerate(self.measures) if name in wanted]

    def _measures(self, table: Table, rows: Indices) -> Array:
        values = table.numbers(self.measures)
        if len(rows) < table.height:
            values = values[rows]
        if not (self.logged or self.negated or self.bounds is not None):
            return values
        values = values.astype(np.float64)
        for position in self._positions(self.logged):
            values[:, position] = _logarithm(
                values[:, position], self.measures[position], table, rows
            )
        values[:, self._positions(self.negated)] *= -1
        return values if self.bounds is None else values.clip(*self.bounds, out=values)


def unseen_note(name: str, levels: Iterable[str], rows: int) -> Note:
    text = f"{name} has categories that the model has not seen ({listed(sorted(levels))})"
    return Note(f"{text}, in {counted(rows, 'row')}. They count as missing.", Weight.MATTERS)


def _logarithm(column: Array, name: str, table: Table, rows: Indices) -> Array:
    bad = np.flatnonzero(column <= 0)
    if len(bad):
        raise InputError(
            f"Cannot take the logarithm of {name!r}: {table.cells.place(rows[bad[0]])} holds "
            f"{column[bad[0]]:g}, and only positive numbers have one. Leave the column out of "
            f"{option('log')}, or such rows out with {option('where')}."
        )
    return np.log(column)
