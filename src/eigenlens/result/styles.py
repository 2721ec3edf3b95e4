"""Turns `color=`, `shape=` and `highlight=` into a `RowStyle`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

from eigenlens.arrays import Array, Indices, dense
from eigenlens.charts.palette import SYMBOLS
from eigenlens.charts.row_style import Gradient, Groups, RowStyle
from eigenlens.dataset.recipe import Category
from eigenlens.errors import InputError, option
from eigenlens.result.evidence import Evidence, FoundColumn, Projection

Color: TypeAlias = str | Literal[False] | None  # None is the result's own, and False is none
RowNames: TypeAlias = str | int | Iterable[str | int] | None


class Style(TypedDict, total=False):
    """How a chart draws rows."""

    color: Color
    shape: str | None
    highlight: RowNames


def as_list(given: object) -> list[Any]:
    """One value, or any list, array or series of them, as plain Python values."""
    if given is None:
        return []
    values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [each.item() if isinstance(each, np.generic) else each for each in values]


class Styles:
    """A group has one colour in all the charts of a result."""

    def __init__(
        self, parts: Sequence[Evidence], row_count: int, most_rows: int, interactive: bool = False
    ) -> None:
        self._interactive = interactive
        self._parts, self._row_count, self._most_rows = parts, row_count, most_rows
        self.dataset = parts[0].dataset

    def row_style(
        self, color: Color = None, shape: str | None = None, highlight: RowNames = None
    ) -> RowStyle:
        if color is None and shape is None and highlight is None:
            return self._usual
        colouring = self._usual.colouring if color is None else self.colouring(color)
        shaping = None if shape is None else self._shaping(shape)
        highlighted = self._usual.highlighted if highlight is None else self.find(highlight)
        return self._sampled(colouring, shaping, highlighted)

    def find(self, rows: RowNames) -> Indices:
        found = [row for name in as_list(rows) for row in self.dataset.find(name)]
        return np.unique(np.array(found, int))

    def colouring(self, name: str | Literal[False]) -> Groups | Gradient | None:
        """By a column if there is one of that name; else by something that an analysis found."""
        if name is False:
            return None
        if found := self.found_by_keyword(name):
            return self.paint(found)
        column = self.dataset.table.find(name)
        if column.name in self.groups:
            return self.groups[column.name]
        if column.numeric:
            values = self.dataset.table.numbers([column.name])[self.dataset.rows]
            return Gradient.of(column.name, dense(values)[:, 0])
        return self._groups_of(column.name)

    def grouping(self, name: str) -> Groups:
        """As `colouring`, but each distinct number is a group too."""
        found = self.colouring(name)
        return found if isinstance(found, Groups) else self._groups_of(name)

    @cached_property
    def found(self) -> list[FoundColumn]:
        return [each for part in self._parts for each in part.found_columns()]

    def found_by_keyword(self, color: Color) -> FoundColumn | None:
        meant = (each for each in self.found if color in each.keywords)
        return None if color in self._column_names else next(meant, None)

    def name_of(self, found: FoundColumn) -> str:
        """Marked if the table has a column that is called the same."""
        return f"{found.name} (found)" if found.name in self._column_names else found.name

    def paint(self, found: FoundColumn) -> Groups | Gradient:
        name = self.name_of(found)
        values: Any = found.values()
        if found.levels is not None:
            return Groups.of(name, found.levels, values, found=True)
        return Gradient(name, values, found.limits) if found.limits else Gradient.of(name, values)

    @cached_property
    def projection(self) -> Projection | None:
        return next(filter(None, (part.projection for part in self._parts)), None)

    @property
    def metric(self) -> str | None:
        return next(filter(None, (part.metric for part in self._parts)), None)

    def rows_of(self, part: Evidence) -> Indices:
        """Where a part's rows are among the result's, since it may have seen only a sample."""
        return np.searchsorted(self.dataset.rows, part.dataset.rows)

    def for_every_row(self, rows: Indices, values: Array | Indices, blank: float = np.nan) -> Any:
        """The `values` of some `rows`, with `blank` for the others."""
        whole = np.full((len(self.dataset.rows), *values.shape[1:]), blank)
        whole[rows] = values
        return whole

    @cached_property
    def groups(self) -> dict[str, Groups]:
        return {
            name: Groups.of(name, category.levels, codes)
            for name, (category, codes) in self.dataset.groups.items()
        }

    @cached_property
    def _found_groups(self) -> list[Groups]:
        painted = (self.paint(each) for each in self.found if each.levels is not None)
        return [each for each in painted if isinstance(each, Groups)]

    @cached_property
    def _usual(self) -> RowStyle:
        dataset = self.dataset
        colouring = next((self.paint(each) for each in self.found if each.usual), None)
        highlighted = self.find(dataset.options.highlight)
        # Texts are read for their topics, whichever category happens to come first.
        color = dataset.variables.color if colouring and dataset.variables.text else dataset.color
        return self._sampled(self.colouring(color) if color else colouring, None, highlighted)

    def _sampled(
        self, colouring: Groups | Gradient | None, shaping: Groups | None, highlighted: Indices
    ) -> RowStyle:
        dataset, count = self.dataset, len(self.dataset.rows)
        total = max(self._row_count, count)  # a streamed table is held as a sample
        row_style = RowStyle(
            count=total,
            shown=np.arange(count),
            names=dataset.names,
            named=bool(dataset.variables.label),
            highlighted=highlighted,
            outliers=self._outliers,
            colouring=colouring,
            shaping=shaping,
            seed=dataset.options.seed,
            complete=total == count,
        )
        row_style = row_style.at_most(self._most_rows, [*self.groups.values(), *self._found_groups])
        for part in self._parts:
            if len(part.dataset.rows) < count:
                row_style = row_style.including(self.rows_of(part))
        return replace(row_style, interactive=self._interactive)

    def _outliers(self) -> Indices:
        return np.concatenate([part.unusual_rows() for part in self._parts])

    def _shaping(self, name: str) -> Groups:
        groups = self.grouping(name)
        if len(groups.levels) > len(SYMBOLS):
            raise InputError(
                f"{option('shape', name)} has too many values: there are {len(SYMBOLS)} shapes."
            )
        return groups.shaped()

    def _groups_of(self, name: str) -> Groups:
        table, rows = self.dataset.table, self.dataset.rows
        name = table.find(name).name
        category = Category.of(table, name, rows)
        return Groups.of(name, category.levels, category.codes(table, rows))

    @cached_property
    def _column_names(self) -> set[str]:
        return {column.name for column in self.dataset.table.columns}
