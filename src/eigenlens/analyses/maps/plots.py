"""The charts of the maps."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from eigenlens.analyses.maps.evidence import TSNE_KIND, UMAP_KIND, MapEvidence
from eigenlens.charts import scores
from eigenlens.charts.chart import Chart
from eigenlens.charts.plot import Plot
from eigenlens.charts.row_style import RowStyle
from eigenlens.charts.scores import Plane
from eigenlens.errors import InputError
from eigenlens.notes import listed, percent
from eigenlens.result.plots import Catalogue, Plots, chart
from eigenlens.result.styles import Style


class MapPlots(Plots[MapEvidence]):
    def _main(self) -> Plot:
        return self.side_by_side() if len(self._evidence.maps) > 1 else self.map()

    @chart
    def map(
        self,
        perplexity: float | None = None,
        *,
        n_neighbors: int | None = None,
        **style: Unpack[Style],
    ) -> Chart:
        """One map. By default, the one that keeps most neighbours."""
        return self._one(self._which_map(perplexity, n_neighbors), style)

    @chart
    def side_by_side(self, **style: Unpack[Style]) -> Chart:
        """Every map, each with the share of neighbours that it keeps."""
        first, *others = self._evidence.kinds
        title = f"beside {others[0].title}" if others else f"at each {first.word}"
        planes = [self._map_plane(which) for which in self._evidence.positions()]
        return scores.side_by_side(
            f"{first.title} {title}", planes, self._styles.row_style(**style)
        )

    perplexities = side_by_side

    @chart
    def beside_pca(
        self,
        perplexity: float | None = None,
        *,
        n_neighbors: int | None = None,
        **style: Unpack[Style],
    ) -> Chart:
        """The rows on as many principal components, beside the map."""
        quality = self._evidence.pca_quality
        if quality is None:
            raise InputError("A table of distances has no principal components to compare with.")
        which = self._which_map(perplexity, n_neighbors)
        title, ours = self._evidence.maps[which].kind.title, self._map_plane(which)
        name = f"PCA: {percent(quality.neighbours_kept)} of neighbours kept"
        planes = [replace(self._pca_plane(len(ours.titles)), name=name), ours]
        return scores.side_by_side(f"PCA beside {title}", planes, self._map_style(which, style))

    def _one(self, which: int, style: Style) -> Chart:
        drawn, plane = self._evidence.maps[which], self._map_plane(which)
        title = f"The {drawn.kind.title} map at {drawn.kind.word} {drawn.label}"
        if self._evidence.dimensions > len(plane.titles):
            title += f": two of its {self._evidence.dimensions} dimensions"
        return scores.scatter(title, plane, self._map_style(which, style))

    def _which_map(self, perplexity: float | None, n_neighbors: int | None) -> int:
        """The position of a map among the result's."""
        found = self._evidence
        kind, size = (TSNE_KIND, perplexity) if n_neighbors is None else (UMAP_KIND, n_neighbors)
        if size is None:
            return found.best()
        gaps = {at: abs(found.maps[at].size - size) for at in found.positions(kind)}
        if not any(gap <= 5e-3 * size for gap in gaps.values()):
            known = listed([found.maps[at].label for at in gaps], len(gaps))
            others = f", only at {known}" * bool(gaps)
            raise InputError(f"There is no {kind.title} map at {kind.word} {size}{others}.")
        return min(gaps, key=gaps.__getitem__)

    def _map_style(self, which: int, style: Style) -> RowStyle:
        row_style = self._styles.row_style(**style)
        if style.get("color") == "reliability" and self._styles.found_by_keyword("reliability"):
            return replace(
                row_style, colouring=self._styles.paint(self._evidence.reliability(which))
            )
        return row_style

    def _map_plane(self, which: int) -> Plane:
        found, drawn = self._evidence, self._evidence.maps[which]
        kept = percent(found.qualities[which].neighbours_kept)
        places = drawn.embedding.coordinates[:, : 3 if found.dimensions == 3 else 2]
        titles = [f"{drawn.kind.title} {at + 1}" for at in range(places.shape[1])]
        if found.dimensions == 1:
            places, titles = np.pad(places, ((0, 0), (0, 1))), [*titles, ""]
        name = f"{found.name(which)}: {kept} of neighbours kept"
        return Plane(places, titles, name, measured=False)

    def _catalogue(self) -> Catalogue:
        found = self._evidence
        own: Catalogue = {"map": self.map}
        if len(found.maps) > 1:
            own["perplexities" if found.kinds == [TSNE_KIND] else "side_by_side"] = (
                self.side_by_side
            )
        return own | ({"beside_pca": self.beside_pca} if found.pca_quality else {})
