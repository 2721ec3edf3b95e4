"""A table's maps, and how far each can be trusted, which is measured when first asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from eigenlens.arrays import Array, dense
from eigenlens.checks.map_columns import Agreement, category_agreement, measure_agreement
from eigenlens.checks.map_quality import MapQuality, Neighbourhoods
from eigenlens.checks.wide_rows import WideRows
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.space import Space
from eigenlens.methods.embedding import Embedding
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.notes import listed, readable
from eigenlens.parallel import using_threads
from eigenlens.result.evidence import Evidence, FoundColumn, lazy

_NAMELESS = {"pixels", "embedding", "directions"}  # kinds whose single columns mean nothing
_MOST_COLUMNS, _MOST_CELLS = 2000, 3_000_000  # in which neighbours' agreement is measured


@dataclass(frozen=True)
class MapKind:
    title: str
    setting: str  # the option that says how far each row looks
    word: str  # for that option, in a sentence
    words: str
    suffix: str  # before its value, in the name of a column


TSNE_KIND = MapKind("t-SNE", "perplexity", "perplexity", "Perplexities", "_p")
UMAP_KIND = MapKind("UMAP", "n_neighbors", "neighbourhood size", "Neighbourhood sizes", "_n")


class DrawnMap:
    """The live page takes one over from run to run, and its quality with it."""

    def __init__(self, kind: MapKind, embedding: Embedding) -> None:
        self.kind, self.embedding = kind, embedding
        self._quality: MapQuality | None = None

    def quality(self, judge: Callable[[Array], MapQuality]) -> MapQuality:
        self._quality = self._quality or judge(self.embedding.coordinates)
        return self._quality

    @property
    def size(self) -> float:
        """Its perplexity or its number of neighbours."""
        return float(getattr(self.embedding, self.kind.setting))

    @property
    def label(self) -> str:
        return readable(self.size)


class MapEvidence(Evidence):
    def __init__(self, dataset: Dataset, space: Space, maps: Sequence[DrawnMap]) -> None:
        super().__init__(dataset)
        self.space, self.maps = space, tuple(maps)
        self.dimensions: int = maps[0].embedding.coordinates.shape[1]
        self.kinds = list(dict.fromkeys(each.kind for each in maps))

    @property
    def description(self) -> str:
        return listed(
            [
                f"{kind.title} in {self.dimensions}-D "
                f"({kind.word} {listed([x.label for x in self.maps if x.kind == kind])})"
                for kind in self.kinds
            ]
        )

    @property
    def metric(self) -> str:
        return self.space.graph.metric

    def found_columns(self) -> Sequence[FoundColumn]:
        return [self.reliability()]

    def reliability(self, which: int | None = None) -> FoundColumn:
        """The share of each row's neighbours that one map keeps, by default the best."""
        return FoundColumn(
            "Neighbours kept",
            ["reliability"],
            lambda: self.qualities[self.best() if which is None else which].kept_by_row,
            limits=(0.0, 1.0),
        )

    def positions(self, kind: MapKind | None = None) -> list[int]:
        return [at for at, each in enumerate(self.maps) if kind in (None, each.kind)]

    def best(self, kind: MapKind | None = None) -> int:
        """The position of the map that keeps most neighbours."""
        return max(self.positions(kind), key=lambda at: self.qualities[at].neighbours_kept)

    def name(self, which: int) -> str:
        """What tells this map from the others: 'UMAP', 'Perplexity 5' or 't-SNE, perplexity 5'."""
        drawn = self.maps[which]
        if len(self.positions(drawn.kind)) == 1:
            return drawn.kind.title
        size = f"{drawn.kind.word} {drawn.label}"
        return f"{drawn.kind.title}, {size}" if len(self.kinds) > 1 else size.capitalize()

    @cached_property
    def qualities(self) -> tuple[MapQuality, ...]:
        return tuple(each.quality(self.judge) for each in self.maps)

    @lazy
    def pca_quality(self) -> MapQuality | None:
        """The same figures for as many principal components. Distances alone have none."""
        if self.metric == "precomputed":
            return None

        def judged() -> MapQuality:
            points, seed = self.space.points, self.space.graph.seed
            fit = fit_pca(points, scale=False, n_components=self.dimensions, seed=seed)
            return self.judge(fit.scores(points), every_row=False)

        return self.space.remember("quality of PCA", self.dimensions, judged)

    @cached_property
    def agreements(self) -> list[Agreement]:
        """How well neighbours on the best map agree in each column, the best first."""
        dataset, near = self.dataset, self.qualities[self.best()].sampled_neighbours
        found = [
            category_agreement(name, codes, near[:, 0], near[:, 1:])
            for name, (_, codes) in dataset.groups.items()
        ]
        names = dataset.recipe.measures
        if names and self.metric != "precomputed" and not dataset.kinds & _NAMELESS:
            spreads = (dataset.spreads / dataset.scaling[1])[: len(names)]
            relative = (spreads / (spreads.max() or 1)).round(9)  # so that scaled columns tie
            columns = np.sort(np.argsort(-relative, kind="stable")[:_MOST_COLUMNS])
            near = near[:, : max(_MOST_CELLS // (len(near) * len(columns)), 2)].T
            values = np.stack([dense(dataset.values[rows][:, columns]) for rows in near])
            scores = measure_agreement(values).tolist()
            found += [Agreement(names[at], x) for at, x in zip(columns, scores, strict=True)]
        return sorted(found, key=lambda each: -each.score)

    def judge(self, coordinates: Any, every_row: bool = True) -> MapQuality:
        with using_threads(self.dataset.options.threads):
            return self.space.remember("neighbourhoods", (), self._truth).judge(
                coordinates, every_row
            )

    def _truth(self) -> Neighbourhoods:
        graph, basis, filled = self.space.graph, self.space.basis, self.dataset.filled
        points, nearest = graph.rows, self.maps[0].embedding.neighbours
        if scatter := self.dataset.scatter:
            filled = scatter.drawn(np.arange(len(points)))
            points = basis.enter(filled)
        wide = None
        if basis.axes is not None:
            is_cosine = graph.metric == "cosine"
            wide = WideRows(filled, basis.center, basis.scale, graph.copies.distinct, is_cosine)
        known = None if scatter else nearest
        return Neighbourhoods.of(points, graph.copies, known, graph.metric, graph.seed, wide)
