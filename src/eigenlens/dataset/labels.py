"""The analysed rows and columns as their user knows them: by name, number, group and kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from eigenlens.arrays import Indices
from eigenlens.dataset.columns import Variables
from eigenlens.dataset.frames import Frame, named_frame, row_frame
from eigenlens.dataset.kinds.join import sheets
from eigenlens.dataset.kinds.recognise import Recognised
from eigenlens.dataset.recipe import Category, Recipe
from eigenlens.dataset.rows import labelled, labels_of, row_names, row_number
from eigenlens.errors import InputError, option, suggest
from eigenlens.options import Options
from eigenlens.table.table import Table

MOST_COLORS = 20  # a category with more levels colours the rows only when asked to

# A SQL condition, a label; or a mask over the analysed rows, their positions from 0, or labels.
Selection: TypeAlias = str | Sequence[str] | ArrayLike


@dataclass(frozen=True)
class Request:
    """What a dataset was made from, and can be made from again."""

    table: Table  # as it was read
    options: Options  # as they were given
    within: Indices | None = None  # the rows of a subset
    positions: Indices | None = None  # of its rows in a larger table, if it is a sample


@dataclass(frozen=True, eq=False)
class LabelledRows:
    request: Request
    recognised: Recognised
    table: Table
    options: Options  # with every "auto" decided
    variables: Variables
    recipe: Recipe
    rows: Indices  # positions in the table, ascending

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return self.recipe.features

    @property
    def kinds(self) -> frozenset[str]:
        """What the table was recognised as, such as "spectra"."""
        return self.recognised.kinds

    @property
    def are_scores(self) -> bool:
        """Whether the columns are components already, and so unrelated by construction."""
        return not self.kinds.isdisjoint({"scores", "distances"})

    @property
    def metric(self) -> str:
        """The distance between rows, where the user names none."""
        return "cosine" if "directions" in self.kinds else "euclidean"

    @cached_property
    def groups(self) -> dict[str, tuple[Category, Indices]]:
        """Each category column, active or not, with the level of each row (-1 for none)."""
        extra = [
            Category.of(self.table, name, self.rows) for name in self.variables.extra_categories
        ]
        return {
            each.name: (each, each.codes(self.table, self.rows))
            for each in (*extra, *self.recipe.categories)
            if len(each.levels) > 1
        }

    @property
    def color(self) -> str | None:
        few = (name for name, (each, _) in self.groups.items() if len(each.levels) <= MOST_COLORS)
        return self.variables.color or next(few, None)

    @property
    def numbers(self) -> Indices:
        """The analysed rows' numbers, from 1."""
        positions = self.request.positions
        return (self.rows if positions is None else positions[self.rows]) + 1

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        files = (each for each in sheets(self.options.join) if isinstance(each, str | Path))
        joined = (Path(each).expanduser() for each in files)
        return [*self.request.table.cells.paths, *joined]

    @cached_property
    def labels(self) -> list[str] | None:
        return self.names(np.arange(len(self.rows))) if self.variables.label else None

    def names(self, positions: Indices) -> list[str]:
        """What to call these analysed rows in a sentence."""
        labels = labels_of(self.table, self.variables.label, self.rows[positions])
        return row_names(labels, self.numbers[positions])

    @cached_property
    def texts(self) -> list[str] | None:
        """The text that each analysed row stands for."""
        if self.variables.text is None:
            return None
        return self.table.text(self.variables.text).gather(self.rows).fill_null("").to_list()

    def _called(self, name: str | int) -> Indices:
        found = np.flatnonzero(labelled(self.table, self.variables.label, [name])[self.rows])
        return found if len(found) else np.flatnonzero(self.numbers == row_number(name))

    def find(self, name: str | int) -> Indices:
        """The positions of the analysed rows with this label, or else this number from 1."""
        if len(found := self._called(name)):
            return found
        kind = "analysed" if self.request.positions is None else "sampled"
        if (number := row_number(name)) is not None:
            raise InputError(f"Row {number} is not among the {kind} rows, which count from 1.")
        way_out = f" Give a row number, or name the rows' labels with {option('label')}."
        way_out = suggest(str(name), self.labels) if self.labels else way_out
        raise InputError(f"No {kind} row is called {name!r}.{way_out}")

    def _selected(self, rows: Selection) -> Indices:
        """As positions in the table."""
        given, count = np.atleast_1d(np.asarray(rows)), len(self.rows)
        if given.dtype == bool and given.shape in ((count,), (self.table.height,)):
            return np.compress(given if len(given) == count else given[self.rows], self.rows)
        if given.ndim == 1 and (given.dtype.kind in "iu" or not len(given)):
            if len(given) and not (-count <= given.min() and given.max() < count):
                raise InputError(f"Positions of the analysed rows run from 0 to {count - 1:,}.")
            return np.unique(self.rows[given.astype(int)])
        if given.ndim == 1 and all(isinstance(each, str) for each in given):
            names = given.tolist()
            found = self.rows[labelled(self.table, self.variables.label, names)[self.rows]]
            spelt = set(labels_of(self.table, self.variables.label, found))
            others = [self.rows[self.find(name)] for name in names if name not in spelt]
            return np.unique(np.concatenate([found, *others]))
        raise InputError(
            f"Choose rows by a mask of {count:,} values that are true or false, by positions, by "
            "labels, or by a SQL condition."
        )

    def row_frame(self, columns: Mapping[str, Any]) -> Frame:
        return row_frame(self.table, self.rows, columns)

    def column_frame(self, columns: Mapping[str, Any]) -> Frame:
        return named_frame(self.table, "column", self.columns, columns)
