"""The steps that transform a table's measures. Each is fitted once and repeated on new rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import ClassVar, TypeAlias

import numpy as np

from eigenlens.arrays import Array, Indices, is_sparse
from eigenlens.checks.influence import long_tailed
from eigenlens.dataset.columns import find_columns
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight, listed
from eigenlens.options import Options
from eigenlens.table.cells import Matrix
from eigenlens.table.table import Table


@dataclass(frozen=True)
class Measures:
    """Some rows of a table's measures, as the earlier steps left them."""

    names: tuple[str, ...]
    values: Matrix  # (rows, names), NaN where missing; sparse if the table is
    table: Table
    rows: Indices
    taken: tuple["Step", ...] = ()

    def after(self, step: "Step") -> "Measures":
        return replace(self, values=step.apply(self), taken=(*self.taken, step))

    def at(self, rows: Indices) -> "Measures":
        """Other rows of the table, after the same steps."""
        read = Measures(self.names, self.table.numbers(self.names)[rows], self.table, rows)
        return reduce(Measures.after, self.taken, read)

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
    makes_gaps: ClassVar[bool] = False  # in cells that were not empty

    @abstractmethod
    def apply(self, measures: Measures) -> Matrix:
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
    softened: tuple[str, ...] = ()  # those of them that take asinh(x / knee)
    knees: tuple[float, ...] = ()

    @classmethod
    def fit(cls, measures: Measures, options: Options, notes: list[Note]) -> Step | None:
        if not options.log:
            return None
        if is_sparse(measures.values):
            raise InputError(
                f"A sparse table cannot be logged. Use {option('normalize', 'counts')}."
            )
        columns = _to_log(measures, options)
        if not columns:
            notes.append(Note("No column has a long tail, so none was logged.", Weight.MATTERS))
            return None
        values = measures.values[:, among(measures.names, columns)]
        soft = np.flatnonzero((values <= 0).any(axis=0) & (np.abs(values) > 0).any(axis=0))
        softened = tuple(columns[at] for at in soft)
        if exact := np.delete(np.array(columns, dtype=object), soft).tolist():
            notes.append(Note(f"Replaced by their logarithms: {listed(exact)}.", Weight.MATTERS))
        if softened:
            text = (
                "Replaced by asinh(x / c), which is a logarithm above c and also takes zeros and "
                f"negatives: {listed(softened)}."
            )
            notes.append(Note(text, Weight.MATTERS))
        return cls(columns, softened, tuple(_knee(values[:, at]) for at in soft))

    def apply(self, measures: Measures) -> Array:
        values, knees = measures.dense_copy(), dict(zip(self.softened, self.knees, strict=True))
        for position in among(measures.names, self.columns):
            column = values[:, position]
            if knee := knees.get(measures.names[position]):
                np.arcsinh(column / knee, out=column)
                continue
            if len(bad := np.flatnonzero(column <= 0)):
                raise InputError(
                    f"Cannot take the logarithm of {measures.names[position]!r}: "
                    f"{measures.table.cells.place(measures.rows[bad[0]])} holds "
                    f"{column[bad[0]]:g}, and only positive numbers have one. Leave such rows out "
                    f"with {option('where')}, or fit on rows that include them."
                )
            np.log(column, out=column)
        return values

    def undo(self, values: Array, names: Sequence[str]) -> Array:
        knees = dict(zip(self.softened, self.knees, strict=True))
        for at in among(names, self.columns):
            knee = knees.get(names[at])
            values[:, at] = knee * np.sinh(values[:, at]) if knee else np.exp(values[:, at])
        return values

    def describe(self, names: Sequence[str], descriptions: Sequence[str]) -> Sequence[str]:
        logged = set(among(names, self.columns))
        return ["log " * (at in logged) + text for at, text in enumerate(descriptions)]


def _to_log(measures: Measures, options: Options) -> tuple[str, ...]:
    # A column that is called "all" or "auto" is that column.
    words = {"all", "auto"}.intersection(options.log) - set(measures.names)
    rest = replace(options, log=[name for name in options.log if name not in words])
    chosen = among(measures.names, measures.named_by(rest, "log"))
    if "auto" in words:
        chosen += long_tailed(measures.values).tolist()
    named = tuple(measures.names[at] for at in sorted(set(chosen)))
    return measures.names if "all" in words else named


def _knee(column: Array) -> float:
    """The c of asinh(x / c). For signed values a small c would open a false gap at 0."""
    sizes = np.abs(column[np.abs(column) > 0])
    return float(np.quantile(sizes, 0.5 if np.any(column < 0) else 0.1))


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
