"""The facts from which a kind of table is recognised, and the claim that results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from eigenlens.arrays import Array, Indices, is_sparse, sample_rows
from eigenlens.checks.serial import Timeline
from eigenlens.dataset.columns import Variables, choose_variables, names_present
from eigenlens.errors import InputError
from eigenlens.notes import Note, Weight
from eigenlens.options import Options, Reading
from eigenlens.table.cells import RawCells
from eigenlens.table.interpret import interpret
from eigenlens.table.table import Table

NAMING = "identifiers", "text", "dates", "years"  # the kinds of column that can name a row
TO_RESHAPE = "to reshape"  # the kind of a sample whose table should have another shape
_SAMPLE_CELLS = 200_000
_SAMPLE_ROWS = 100, 500  # the fewest and the most


@dataclass(frozen=True)
class Claim:
    """That the table is of some kind, and what follows."""

    kind: str | None  # None for what the user asked for
    note: Note | None = None  # what was decided and the way back; or, on less evidence, the doubt
    options: Mapping[str, Any] = field(default_factory=dict)
    table: Table | None = None  # in another shape
    layout: Mapping[str, Any] = field(default_factory=dict)  # for a model to repeat that shape
    timeline: Timeline | None = None


@dataclass(frozen=True)
class Evidence:
    """A table and cheap facts about its measures, each worked out when a kind first asks."""

    table: Table
    options: Options
    kinds: frozenset[str] = frozenset()  # claimed so far

    def after(self, claim: Claim) -> "Evidence":
        options = replace(self.options, **claim.options)
        kinds = self.kinds | {claim.kind} if claim.kind else self.kinds
        return Evidence(claim.table or self.table, options, kinds)

    @cached_property
    def variables(self) -> Variables | None:
        """None if the table cannot be analysed. Options may name columns that are still to come."""
        for options in (self.options, Options()):
            if not given_arrays(options):
                with suppress(InputError):
                    return choose_variables(self.table, options)[0]
        return None

    def mentions(self, names: Iterable[str]) -> bool:
        """Whether an option refers to these columns or rows, so that the table must stay as is."""
        options = self.options
        named: list[Any] = [*options.columns, *options.supplementary, *options.negate, *options.log]
        named += [options.label, options.color, options.text, options.target, options.weights]
        sizes = [np.size(each) for each in given_arrays(options).values()]
        return self.table.height in sizes or not names_present(self.table, named).isdisjoint(names)

    @cached_property
    def excluded(self) -> set[str]:
        return names_present(self.table, self.options.exclude)

    @property
    def measures(self) -> tuple[str, ...]:
        """Empty unless they alone would shape the result."""
        return self.variables.measures if self.variables and not self.variables.categories else ()

    @property
    def width(self) -> int:
        return len(self.measures)

    @property
    def is_sample(self) -> bool:
        """Whether the table only stands for one that is read in batches."""
        return self.table.cells.partial

    @property
    def sparse(self) -> bool:
        return is_sparse(self.table.values.data)

    @cached_property
    def _positions(self) -> Indices:
        positions = self.table.values.positions
        return np.array([positions.get(name, -1) for name in self.measures], dtype=int)

    @property
    def low(self) -> Array:
        return self.table.values.summary.low[self._positions]

    @property
    def high(self) -> Array:
        return self.table.values.summary.high[self._positions]

    @property
    def mean(self) -> Array:
        summary = self.table.values.summary
        return np.asarray(summary.total / np.maximum(summary.count, 1))[self._positions]

    def sample_of(self, names: Sequence[str]) -> Any:
        """A few hundred rows of these columns, whatever the seed. Sparse if the table is."""
        most = int(np.clip(_SAMPLE_CELLS // max(self.width, 1), *_SAMPLE_ROWS))
        rows = np.setdiff1d(sample_rows(self.table.height, most, 0), self.table.set_aside)
        return self.table.values.at(rows).take(names).astype(np.float64)

    @cached_property
    def sample(self) -> Any:
        return self.sample_of(self.measures)

    @property
    def squares(self) -> Any:
        return self.sample.power(2) if self.sparse else self.sample**2

    @cached_property
    def filled(self) -> Array:
        """A dense sample, with the column's mean in each empty cell."""
        return np.where(np.isnan(self.sample), self.mean, self.sample)

    @cached_property
    def numbered(self) -> bool:
        """Whether the measures have one name but for a number, as x1, x2 and 850nm, 852nm do."""
        some = self.measures[:: max(self.width // 50, 1)]
        return len(set(map(stem, (*some, *self.measures[-1:])))) == 1


Kind: TypeAlias = Callable[[Evidence], Claim | None]


def to_reshape(reason: str) -> Claim:
    """A sample cannot be reshaped. Its note is seen only if the whole table cannot be held."""
    text = f"{reason}, but the table is too large to reshape, and was analysed as it lies."
    advice = "Save it with a column for each variable."
    return Claim(TO_RESHAPE, Note(text, Weight.FIRST, advice=advice))


def stem(name: str) -> str:
    return "".join(filter(str.isalpha, name))


def given_arrays(options: Options) -> dict[str, Any]:
    """The options that hold a column's values in place of its name."""
    given = {name: getattr(options, name) for name in ("label", "color", "text")}
    return {name: each for name, each in given.items() if not isinstance(each, str | None)}


def rebuilt(cells: RawCells, source: Table, reading: Reading) -> Table:
    """A table of reshaped cells. Who gave a pandas frame still gets pandas frames back."""
    origin = None
    if hasattr(source.origin, "iloc"):
        import pandas as pd

        origin = pd.DataFrame({each.name: each.to_numpy() for each in cells.original()})
        origin = origin.set_index(cells.names[0])
    cells = replace(cells, path=source.path, origin=origin)
    return interpret(cells, replace(reading, categories=()))
