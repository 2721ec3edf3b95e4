"""A table's maps, and how far each can be trusted, which is measured when first asked for."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from eigenlens.checks.map_quality import MapQuality, Neighbourhoods
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.space import Space
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.methods.tsne.fit import Map
from eigenlens.notes import listed
from eigenlens.parallel import using_threads
from eigenlens.result.evidence import Evidence, FoundColumn, lazy


class MapEvidence(Evidence):
    def __init__(self, dataset: Dataset, space: Space, maps: Sequence[Map]) -> None:
        super().__init__(dataset)
        self.space, self.maps = space, tuple(maps)
        self.dimensions: int = maps[0].coordinates.shape[1]

    @property
    def description(self) -> str:
        perplexities = listed([f"{each.perplexity:.3g}" for each in self.maps])
        return f"t-SNE in {self.dimensions}-D (perplexity {perplexities})"

    def found_columns(self) -> Sequence[FoundColumn]:
        return [self.reliability()]

    def reliability(self, which: int | None = None) -> FoundColumn:
        """The share of each row's neighbours that one map keeps, by default the best."""
        return FoundColumn(
            "Neighbours kept",
            ["reliability"],
            lambda: self.qualities[self.best if which is None else which].kept_by_row,
            limits=(0.0, 1.0),
        )

    @property
    def best(self) -> int:
        """The position of the map that keeps most neighbours."""
        return int(np.argmax([each.neighbours_kept for each in self.qualities]))

    @cached_property
    def qualities(self) -> tuple[MapQuality, ...]:
        return tuple(self.judge(each.coordinates) for each in self.maps)

    @lazy
    def pca_quality(self) -> MapQuality | None:
        """The same figures for as many principal components. Distances alone have none."""
        if self.maps[0].metric == "precomputed":
            return None
        seed = self.dataset.options.seed
        fit = fit_pca(self.space.points, scale=False, n_components=self.dimensions, seed=seed)
        return self.judge(fit.scores(self.space.points))

    def judge(self, coordinates: Any) -> MapQuality:
        with using_threads(self.dataset.options.threads):
            return self._neighbourhoods.judge(coordinates)

    @cached_property
    def _neighbourhoods(self) -> Neighbourhoods:
        graph, points, nearest = self.space.graph, self.space.points, self.maps[0].neighbours
        if scatter := self.dataset.scatter:
            points = self.space.basis.enter(scatter.drawn(np.arange(len(points))))
        known = None if scatter else nearest
        return Neighbourhoods.of(points, graph.copies, known, graph.metric, graph.seed)
