"""The chosen split of the rows, and the evidence for it, which is weighed when first asked for."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from numbers import Integral
from typing import Self

import numpy as np

from eigenlens.analyses.clusters.description import Description
from eigenlens.analyses.clusters.method import Names
from eigenlens.arrays import Array, Indices, sample_rows
from eigenlens.checks.clusters.borders import KINDS, STRICT, Border, Kind
from eigenlens.checks.clusters.points import as_compared
from eigenlens.checks.clusters.search import Search
from eigenlens.checks.clusters.splits import Split, borders_between, weakest_first
from eigenlens.checks.clusters.stability import graph_stability, kmeans_stability, silhouette
from eigenlens.checks.clusters.tree import Pair
from eigenlens.checks.serial import only_wandering
from eigenlens.dataset.dataset import Dataset
from eigenlens.errors import InputError, option, suggest
from eigenlens.notes import counted
from eigenlens.parallel import serial_blas
from eigenlens.result.evidence import Evidence, FoundColumn, lazy

RESAMPLED_ROWS = 1_000


class Clustering(Evidence):
    def __init__(
        self,
        dataset: Dataset,
        asked: int | None,
        by_graph: bool,
        level: int | None = None,
        metric: str | None = None,
    ) -> None:
        super().__init__(dataset)
        self.space, self.asked, self._metric = dataset.space(metric), asked, metric
        # Across a wide table's many columns, the filled cells' lack of scatter averages out.
        self.borrows = bool(dataset.scatter) and self.space.basis.axes is None
        self.search: Search = self.space.remember("clusters", self.borrows, self._new_search)
        count = asked if asked and asked > 1 else self.supported
        self.n_clusters = 1 if asked == 1 else count
        self.by_graph = by_graph and self.n_clusters > 1
        self.has_levels = self.by_graph and not asked
        self.level = self._chosen(level)
        if self.has_levels:
            self.split = self.levels[self.level]
        elif self.by_graph:
            self.split = self.search.graph_split(count)
        else:
            self.split = self.search.kmeans_split(count) if count > 1 else self.search.segments
        self.n_clusters = self.split.count if self.n_clusters > 1 else 1
        self.own_names: Mapping[int, str] = {}  # the user's, by part

    def _new_search(self) -> Search:
        return Search(self.space.graph, np.isnan(self.dataset.values) if self.borrows else None)

    def _chosen(self, level: int | None) -> int:
        counts = self.search.hierarchy.counts if self.has_levels else [self.n_clusters]
        if level is None:
            return counts.index(self.search.hierarchy.tree.count) if self.has_levels else 0
        if not isinstance(level, Integral) or not 1 <= level <= len(counts):
            has = f"1 to {len(counts)}" if len(counts) > 1 else "only level 1"
            raise InputError(f"{option('level', level)} is not possible: this table has {has}.")
        return level - 1

    @property
    def description(self) -> str:
        return "clusters of the neighbour graph" if self.by_graph else "k-means"

    @property
    def metric(self) -> str | None:
        return self._metric

    @property
    def noun(self) -> str:
        """What the parts of the split are called."""
        return "cluster" if self.n_clusters > 1 else "segment"

    @lazy
    def wanders(self) -> bool:
        """Whether the clusters are only the places where a time series lingered."""
        found, timeline = self.search.hierarchy, self.dataset.timeline
        if timeline is None or found.tree.count == 1:
            return False
        return only_wandering(self.search.rows, found.best.labels, timeline)

    @lazy
    def supported(self) -> int:
        """How many clusters the rows themselves show."""
        found = self.search.hierarchy
        return 1 if found.tree.count == 1 or self.wanders else found.best.count

    @lazy
    def levels(self) -> Sequence[Split]:
        """From coarse to fine."""
        found = self.search.hierarchy
        return [found.split(count) for count in found.counts] if self.has_levels else [self.split]

    @property
    def recommended(self) -> int:
        return self._chosen(None)

    @lazy
    def borders(self) -> Mapping[Pair, Border]:
        """Between neighbouring parts, the weakest first."""
        search = self.search
        if self.has_levels and self.split.count <= search.hierarchy.tree.bordered:
            return search.hierarchy.borders(self.split)
        points = search.hierarchy.points if self.by_graph else search.points
        found = borders_between(points, self.split, search.hierarchy.standard or STRICT)
        if self.supported == 1:  # among the many cuts of one cloud, luck favours some
            found = {pair: replace(each, kind="none") for pair, each in found.items()}
        return dict(weakest_first(found))

    @cached_property
    def weakest_kinds(self) -> list[Kind]:
        """Each part's weakest border. One that is too small to show any has none."""
        kinds: dict[int, Kind] = {}
        for pair, border in self.borders.items():
            kinds = dict.fromkeys(pair, border.kind) | kinds
        return [kinds.get(part, "none") for part in range(self.split.count)]

    def parted_by(self, level: int) -> Kind:
        """The weakest border of a level."""
        if level == self.level:
            return min(self.weakest_kinds, key=KINDS.index)
        if self.levels[level].count > self.search.hierarchy.tree.bordered:
            return "none"
        borders = self.search.hierarchy.borders(self.levels[level]).values()
        return min((each.kind for each in borders), key=KINDS.index, default="none")

    @lazy
    def _sample(self) -> tuple[Array, Indices]:
        """Some rows, with a random error in each filled cell, and their parts."""
        rows = sample_rows(len(self.split.labels), RESAMPLED_ROWS, self.search.seed)
        scatter, space = self.dataset.scatter, self.space
        points = space.basis.enter(scatter.drawn(rows)) if scatter else space.points[rows]
        return as_compared(points, space.graph.metric), self.split.labels[rows]

    @lazy
    def stability(self) -> Array:
        search, split = self.search, self.split

        def resample() -> Array:
            if self.by_graph:
                return graph_stability(search.hierarchy, split.labels, search.seed)
            return kmeans_stability(*self._sample, split.count, search.seed)

        key = self.borrows, self.by_graph, self.n_clusters, split.count
        with serial_blas:
            return self.space.remember("cluster stability", key, resample)

    @lazy
    def silhouette(self) -> float:
        with serial_blas:
            return silhouette(*self._sample)

    @cached_property
    def _descriptions(self) -> Sequence[Description]:
        return [Description(self.dataset, split) for split in self.levels]

    @property
    def described(self) -> Description:
        return self._descriptions[self.level]

    @property
    def names(self) -> list[str]:
        """The user's name for each part, else ours, else its number."""
        return [
            self.own_names.get(part, name or f"{self.noun} {part + 1}")
            for part, name in enumerate(self.described.names)
        ]

    def called(self, part: int) -> str:
        """In few letters: the user's name, or else the number."""
        return self.own_names.get(part, str(part + 1))

    def titles(self, level: int) -> list[str]:
        """For legends: the user's name, or else the number with our name."""
        own = self.own_names if level == self.level else {}
        return [
            own.get(part, f"{part + 1}: {name}" if name else str(part + 1))
            for part, name in enumerate(self._descriptions[level].names)
        ]

    def renamed(self, names: Names) -> Self:
        pairs = names.items() if isinstance(names, Mapping) else _spelt_out(names)
        renamed = copy.copy(self)
        renamed.own_names = {**self.own_names, **{self._part(k): str(v).strip() for k, v in pairs}}
        called = [renamed.called(part) for part in range(self.split.count)]
        if not all(called) or len(set(called)) < len(called):
            raise InputError(f"Each {self.noun} needs a name of its own, which cannot be empty.")
        return renamed

    def _part(self, key: object) -> int:
        """By its number, or by the name that it has now."""
        if str(key).isdecimal() and 1 <= int(str(key)) <= self.split.count:
            return int(str(key)) - 1
        if key in self.names:
            return self.names.index(str(key))
        raise InputError(
            f"There is no {self.noun} {key!r} to name: this split has "
            f"{counted(self.split.count, self.noun)}, from 1.{suggest(str(key), self.names)}"
        )

    def found_columns(self) -> Sequence[FoundColumn]:
        return [self.column]

    @property
    def column(self) -> FoundColumn:
        nested = [
            FoundColumn(
                self.noun.capitalize(),
                ["cluster", "segment"],
                partial(getattr, split, "labels"),
                self.titles(level),
                usual=self.n_clusters > 1,
            )
            for level, split in enumerate(self.levels)
        ]
        return replace(nested[self.level], nested=nested)


def _spelt_out(names: Sequence[str]) -> list[tuple[object, str]]:
    """'2=Barolo' names the second part, and a bare 'Barolo' the part at its own place."""
    parts = [str(each).partition("=") for each in ([names] if isinstance(names, str) else names)]
    return [
        (key, name) if key.isdecimal() and equals else (at, key + equals + name)
        for at, (key, equals, name) in enumerate(parts, start=1)
    ]
