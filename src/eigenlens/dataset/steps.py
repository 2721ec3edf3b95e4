"""The steps that transform a table's measures. Each is fitted once and repeated on new rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np

from eigenlens.arrays import Array, Indices, is_sparse
from eigenlens.dataset.columns import find_columns
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight, listed
from eigenlens.options import Options
from eigenlens.table.table import Table


@dataclass(frozen=True)
class Measures:
    """Some rows of a table's measures, as the earlier steps left them."""

    names: tuple[str, ...]
    values: Any  # (rows, names), NaN where missing; sparse if the table is
    table: Table
    rows: Indices

    def dense_copy(self) -> Array:
        if is_sparse(self.values):
            raise InputError("A sparse table cannot be logged, negated or clipped.")
        return np.array(self.values, dtype=np.float64)

    def named_by(self, options: Options, name: str) -> tuple[str, ...]:
        """The columns that this option names, which must all be among these."""
        found = tuple(column.name for column in find_columns(self.table, getattr(options, name)))
        if idle := [each for each in found if each not in self.names]:
            raise InputError(f"{option(name)} names {idle[0]!r}, which is not an analysed measure.")
        return found


class Step(ABC):
    """A frozen dataclass of what was learnt from the fitted rows, and none of the rows.

    It knows its columns by name, and some of them may since have been dropped.
    """

    mixes_columns: ClassVar[bool] = False  # if so, a column that is dropped later is still read

    @abstractmethod
    def apply(self, measures: Measures) -> Any:
        """New values of the same shape. The given ones may be the user's, and must not change."""

    def undo(self, values: Array, names: Sequence[str]) -> Array:
        """The values before this step, as far as they can be had. May work in place."""
        return values

    def describe(self, names: Sequence[str], descriptions: Sequence[str]) -> Sequence[str]:
        """What to call each column after this step."""
        return descriptions


# Returns None if the options do not ask for the step. It adds what it has to say to the notes.
Fitter: TypeAlias = Callable[[Measures, Options, list[Note]], Step | None]


def among(names: Sequence[str], chosen: Collection[str]) -> list[int]:
    wanted = set(chosen)
    return [position for position, name in enumerate(names) if name in wanted]


@dataclass(frozen=True)
class Log(Step):
    columns: tuple[str, ...]

    @classmethod
    def fit(cls, measures: Measures, options: Options, notes: list[Note]) -> Step | None:
        if not (columns := measures.named_by(options, "log")):
            return None
        notes.append(Note(f"Replaced by their logarithms: {listed(columns)}.", Weight.MATTERS))
        return cls(columns)

    def apply(self, measures: Measures) -> Array:
        values = measures.dense_copy()
        for position in among(measures.names, self.columns):
            column = values[:, position]
            if len(bad := np.flatnonzero(column <= 0)):
                raise InputError(
                    f"Cannot take the logarithm of {measures.names[position]!r}: "
                    f"{measures.table.cells.place(measures.rows[bad[0]])} holds "
                    f"{column[bad[0]]:g}, and only positive numbers have one. Leave the column out "
                    f"of {option('log')}, or such rows out with {option('where')}."
                )
            np.log(column, out=column)
        return values

    def undo(self, values: Array, names: Sequence[str]) -> Array:
        logged = among(names, self.columns)
        values[:, logged] = np.exp(values[:, logged])
        return values

    def describe(self, names: Sequence[str], descriptions: Sequence[str]) -> Sequence[str]:
        logged = set(among(names, self.columns))
        return ["log " * (at in logged) + text for at, text in enumerate(descriptions)]


@dataclass(frozen=True)
class Negate(Step):
    columns: tuple[str, ...]

    @classmethod
    def fit(cls, measures: Measures, options: Options, notes: list[Note]) -> Step | None:
        if not (columns := measures.named_by(options, "negate")):
            return None
        notes.append(Note(f"Negated, so that higher is better: {listed(columns)}.", Weight.MATTERS))
        return cls(columns)

    def apply(self, measures: Measures) -> Array:
        return self.undo(measures.dense_copy(), measures.names)

    def undo(self, values: Array, names: Sequence[str]) -> Array:
        values[:, among(names, self.columns)] *= -1
        return values

    def describe(self, names: Sequence[str], descriptions: Sequence[str]) -> Sequence[str]:
        negated = set(among(names, self.columns))
        return [text + " (negated)" * (at in negated) for at, text in enumerate(descriptions)]


@dataclass(frozen=True)
class Clip(Step):
    columns: tuple[str, ...]
    bounds: Array  # (2, columns): the lowest and highest value let through

    @classmethod
    def fit(cls, measures: Measures, options: Options, notes: list[Note]) -> Step | None:
        if not (share := options.clip):
            return None
        text = f"The lowest and highest {share * 100:g}% of each column were clipped."
        notes.append(Note(text, Weight.MATTERS))
        return cls(measures.names, np.nanquantile(measures.dense_copy(), [share, 1 - share], 0))

    def apply(self, measures: Measures) -> Array:
        values = measures.dense_copy()
        return values.clip(*self.bounds[:, among(self.columns, measures.names)], out=values)
