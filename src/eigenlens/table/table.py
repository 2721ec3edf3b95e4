"""A table that has been read: its columns' roles, their numbers and text, and the original."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from eigenlens.arrays import Array, Indices, Mask, is_sparse
from eigenlens.errors import InputError, option
from eigenlens.notes import Note
from eigenlens.options import Reading
from eigenlens.table.cells import RawCells, Role, as_string, fold, match_name
from eigenlens.table.condition import rows_where
from eigenlens.table.parsing.forms import Form
from eigenlens.table.parsing.notation import spell
from eigenlens.table.roles import Column, Verdict, as_supplementary
from eigenlens.table.values import Codes, Joined, Values

__all__ = ["Column", "Decisions", "Role", "Table"]


@dataclass(frozen=True)
class Decisions:
    """What was decided of one part of a table, for reading its other parts in the same way."""

    columns: Sequence[Column]
    forms: Mapping[str, Form]
    codes: Codes


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    cells: RawCells
    decisions: Decisions
    values: Values | Joined
    texts: Mapping[str, pl.Series]  # the columns that are not numbers
    notes: Sequence[Note]
    set_aside: Indices  # rows that are no observations; they stay in the table and its output
    complaints: Mapping[str, str] = field(default_factory=dict)  # of columns with a stray word
    reading: Reading = field(default_factory=Reading)  # the options that it was read with

    @property
    def name(self) -> str:
        return self.cells.name

    @property
    def path(self) -> Path | None:
        return self.cells.path

    @property
    def origin(self) -> Any:
        """The caller's own frame, if the table came from one."""
        return self.cells.origin

    @property
    def height(self) -> int:
        return self.cells.height

    @property
    def columns(self) -> Sequence[Column]:
        return self.decisions.columns

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def find(self, name: str) -> Column:
        """The column of this name, forgiving letter case and stray spaces."""
        if name not in self._by_name:
            name = match_name(name, self._by_name, f"{self.name} has no column")
        return self._by_name[name]

    def called(self, name: str) -> str:
        """A column's name for a sentence."""
        unnamed = name == self.columns[0].name and not self.cells.header.get(name, name).strip()
        return "the first column" if unnamed else name

    def numbers(self, names: Sequence[str]) -> Array:
        """(height, len(names)), NaN where missing. A whole array or sparse matrix is not copied."""
        if not len(names):
            return np.empty((self.height, 0))
        if list(names) != list(self.values.names):
            names = [self._numeric(name) for name in names]
        summary = self.values.summary
        infinite = np.flatnonzero(np.isinf(summary.low) | np.isinf(summary.high)).tolist()
        if faulty := {*self.complaints, *(self.values.names[each] for each in infinite)}:
            for name in filter(faulty.__contains__, names):
                raise InputError(self.complaints.get(name) or self._infinity(name))
        numbers: Array = self.values.take(names)
        if is_sparse(numbers) and (gappy := [name for name in names if self.find(name).missing]):
            raise InputError(
                f"Column {gappy[0]!r} of {self.name} holds NaN, which a sparse matrix may not. "
                "Pass a dense array to have such cells filled."
            )
        return numbers

    def text(self, name: str) -> pl.Series:
        """The column as text, null where missing, with one spelling for each category."""
        name = self.find(name).name
        if name in self.texts:
            return self.texts[name]
        if (cells := self._spelt(name)) is not None:
            return cells.cast(pl.String).str.strip_chars().set(self._gaps(name), None)
        return as_string(pl.Series(name, self.values.column(name), nan_to_null=True))

    def where(self, condition: str) -> Mask:
        """The rows that meet a SQL condition."""
        return rows_where(condition, self._parsed, self.height)

    def original(self) -> pl.DataFrame:
        """Every row and column as it came."""
        return self.cells.original()

    def named(self, name: str) -> list[Column]:
        """One column, or the entries of a vector. "a,b" means a and b, unless that is a name."""
        if name in self._by_name:
            return [self._by_name[name]]
        entries = [each for each in self.columns if each.block and fold(each.block) == fold(name)]
        try:
            return entries or [self.find(name)]
        except InputError:
            if "," not in name:
                raise
            return [self.find(part) for part in name.split(",") if part.strip()]

    def with_columns(self, changes: Mapping[str, Mapping[str, Any]], *added: Column) -> "Table":
        """With these fields of these columns changed, and further columns after them."""
        columns = [replace(c, **changes[c.name]) if c.name in changes else c for c in self.columns]
        return replace(self, decisions=replace(self.decisions, columns=[*columns, *added]))

    def beside(self, other: "Table") -> "Table":
        """With another table's columns, which describe the same rows and are not analysed."""
        if shared := [column.name for column in other.columns if column.name in self._by_name]:
            raise InputError(f"{self.name} and {other.name} both have a column {shared[0]!r}.")
        spelt = (each.name for each in other.columns if each.role != "measure")
        return replace(
            self.with_columns({}, *map(as_supplementary, other.columns)),
            cells=replace(self.cells, verbatim=lambda: self.original().hstack(other.original())),
            values=Joined([self.values, other.values]),
            texts={**self.texts, **{name: other.text(name) for name in spelt}},
            notes=[*self.notes, *other.notes],
            complaints={**self.complaints, **other.complaints},
        )

    def with_categories(self, names: Sequence[str], reason: str = "") -> "Table":
        """With these columns as categories, whatever they hold."""
        texts = {each.name: self.text(each.name) for name in names for each in self.named(name)}
        reason = reason or f"named in {option('categories')}"
        change = Verdict("category", "codes", reason)._asdict() | {"mean": None, "numeric": False}
        table = self.with_columns(dict.fromkeys(texts, change))
        return replace(table, texts={**self.texts, **texts})

    def _stored(self, name: str) -> pl.Series | None:
        frame = self.cells.data
        return frame.get_column(name, default=None) if isinstance(frame, pl.DataFrame) else None

    def _numeric(self, name: str) -> str:
        column = self.find(name)
        if not column.numeric:
            raise InputError(
                f"Column {column.name!r} of {self.name} cannot be read as numbers: {column.reason}."
            )
        return column.name

    def _infinity(self, name: str) -> str:
        column = self.values.column(name)
        rows = np.flatnonzero(np.isinf(column))
        signs = [spell(value) for value in np.unique(column[rows])]
        return (
            f"Column {name!r} of {self.name} is infinite in {self.cells.place(rows[0])}. "
            f"Correct it, treat it as missing with {option('na', signs)}, "
            f"or use {option('exclude', name)}."
        )

    def _spelt(self, name: str) -> pl.Series | None:
        """The cells, if they may say more than their floats: 007, 1.10, TRUE or a 19-digit key."""
        if (stored := self._stored(name)) is None:
            return None
        if stored.dtype.is_float() and self.cells.kind == "text" and (stored % 1 > 0).any():
            stored = self._verbatim[name]
        is_spelt = stored.dtype.is_integer() or stored.dtype in (pl.String, pl.Boolean)
        return stored if is_spelt else None

    @cached_property
    def _verbatim(self) -> pl.DataFrame:
        """Kept, since for a large text file it means splitting the file again."""
        return self.original()

    def _gaps(self, name: str) -> pl.Series:
        return pl.Series(np.isnan(self.values.column(name)) & (name not in self.complaints))

    def _parsed(self, name: str) -> pl.Series:
        column = self.find(name)
        stored = self._stored(column.name)
        if stored is not None and stored.dtype in (pl.Date, pl.Datetime, pl.Time):
            return stored
        declared = not column.numeric and column.name in self.complaints
        ranked = column.role == "measure" and column.name in self.texts  # answers in words
        if declared or ranked or column.name not in self.values.positions:
            return self.text(name)
        if column.name in self.complaints:
            raise InputError(self.complaints[column.name])
        return pl.Series(self.values.column(column.name), nan_to_null=True)
