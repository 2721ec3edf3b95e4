"""Turns `color=`, `shape=` and `highlight=` into the looks of a result's rows."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

from eigenlens.arrays import Indices, dense
from eigenlens.charts.looks import Gradient, Groups, Looks
from eigenlens.charts.palette import SYMBOLS
from eigenlens.dataset.recipe import Category
from eigenlens.errors import InputError, option
from eigenlens.results.plots.parts import ResultParts

Color: TypeAlias = str | Literal[False] | None  # None is the result's own, and False is none
RowNames: TypeAlias = str | int | Iterable[str | int] | None

_FIRST_CLUSTER_COLOUR = 4  # so that cluster 1 is not taken for the first group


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

    def __init__(self, parts: ResultParts, most_rows: int) -> None:
        self._parts, self._most_rows = parts, most_rows
        self._dataset = parts.whole.dataset

    def looks(
        self, color: Color = None, shape: str | None = None, highlight: RowNames = None
    ) -> Looks:
        if color is None and shape is None and highlight is None:
            return self._usual
        colouring = self._usual.colouring if color is None else self.colouring(color)
        shaping = None if shape is None else self._shaping(shape)
        highlighted = self._usual.highlighted if highlight is None else self.find(highlight)
        return self._sampled(colouring, shaping, highlighted)

    def find(self, rows: RowNames) -> Indices:
        found = [row for name in as_list(rows) for row in self._dataset.find(name)]
        return np.unique(np.array(found, int))

    def colouring(self, name: str | Literal[False]) -> Groups | Gradient | None:
        """By a column if there is one of that name; else by cluster or by the map's reliability."""
        if name is False:
            return None
        if name in ("cluster", "segment") and name not in self._column_names and self.clusters:
            return self.clusters
        if self.means_reliability(name):
            return self.reliability(self.best_map)
        column = self._dataset.table.find(name)
        if column.name in self.groups:
            return self.groups[column.name]
        if column.numeric:
            values = self._dataset.table.numbers([column.name])[self._dataset.rows]
            return Gradient.of(column.name, dense(values)[:, 0])
        return self._groups_of(column.name)

    def grouping(self, name: str) -> Groups:
        """As `colouring`, but each distinct number is a group too."""
        found = self.colouring(name)
        return found if isinstance(found, Groups) else self._groups_of(name)

    def means_reliability(self, color: Color) -> bool:
        return color == "reliability" and color not in self._column_names and bool(self._parts.tsne)

    @property
    def best_map(self) -> int:
        """The position of the t-SNE map that keeps most neighbours."""
        assert self._parts.tsne
        return int(np.argmax([each.neighbours_kept for each in self._parts.tsne.qualities]))

    def reliability(self, which: int) -> Gradient:
        assert self._parts.tsne
        kept = self._parts.tsne.qualities[which].kept_by_row
        return Gradient(self._unused("Neighbours kept"), kept, (0.0, 1.0))

    @cached_property
    def groups(self) -> dict[str, Groups]:
        return {
            name: Groups.of(name, category.levels, codes)
            for name, (category, codes) in self._dataset.groups.items()
        }

    @cached_property
    def clusters(self) -> Groups | None:
        if not (result := self._parts.cluster):
            return None
        names = [str(number + 1) for number in range(result.split.count)]
        name = self._unused(result.noun.capitalize())
        return Groups.of(name, names, result.split.labels, _FIRST_CLUSTER_COLOUR)

    @cached_property
    def kernel_rows(self) -> Indices:
        """Kernel PCA may have seen only a sample."""
        kernel = self._parts.kernel
        return np.searchsorted(self._dataset.rows, kernel.dataset.rows) if kernel else np.arange(0)

    @cached_property
    def _usual(self) -> Looks:
        dataset, cluster = self._dataset, self._parts.cluster
        colouring = self.clusters if cluster and cluster.n_clusters > 1 else None
        highlighted = self.find(dataset.options.highlight)
        return self._sampled(
            self.colouring(dataset.color) if dataset.color else colouring, None, highlighted
        )

    def _sampled(
        self, colouring: Groups | Gradient | None, shaping: Groups | None, highlighted: Indices
    ) -> Looks:
        dataset, count = self._dataset, len(self._dataset.rows)
        total = max(self._parts.whole.row_count, count)  # a streamed table is held as a sample
        looks = Looks(
            count=total,
            shown=np.arange(count),
            names=dataset.names,
            named=bool(dataset.parts.label),
            highlighted=highlighted,
            outliers=self._outliers,
            colouring=colouring,
            shaping=shaping,
            seed=dataset.options.seed,
            complete=total == count,
        )
        others = [*self.groups.values(), *filter(None, [self.clusters])]
        looks = looks.at_most(self._most_rows, others)
        return looks.including(self.kernel_rows) if len(self.kernel_rows) < count else looks

    def _outliers(self) -> Indices:
        return self._parts.pca.evidence.outliers.flagged if self._parts.pca else np.arange(0)

    def _shaping(self, name: str) -> Groups:
        groups = self.grouping(name)
        if len(groups.levels) > len(SYMBOLS):
            raise InputError(
                f"{option('shape', name)} has too many values: there are {len(SYMBOLS)} shapes."
            )
        return groups.shaped()

    def _groups_of(self, name: str) -> Groups:
        table, rows = self._dataset.table, self._dataset.rows
        name = table.find(name).name
        category = Category.of(table, name, rows)
        return Groups.of(name, category.levels, category.codes(table, rows))

    @cached_property
    def _column_names(self) -> set[str]:
        return {column.name for column in self._dataset.table.columns}

    def _unused(self, name: str) -> str:
        """A name of ours, marked if the table has a column that is called the same."""
        return f"{name} (found)" if name in self._column_names else name
