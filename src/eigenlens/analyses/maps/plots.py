"""The charts of the maps."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from eigenlens.analyses.maps.evidence import MapEvidence
from eigenlens.charts import scores
from eigenlens.charts.chart import Chart
from eigenlens.charts.looks import Looks
from eigenlens.charts.plot import Plot
from eigenlens.charts.scores import Plane
from eigenlens.errors import InputError
from eigenlens.notes import listed, percent
from eigenlens.result.plots import Catalogue, Plots, chart
from eigenlens.result.styles import Style


class MapPlots(Plots[MapEvidence]):
    def _main(self) -> Plot:
        return self.perplexities() if len(self._evidence.maps) > 1 else self.map()

    @chart
    def map(self, perplexity: float | None = None, **style: Unpack[Style]) -> Chart:
        """One t-SNE map. By default, the one that keeps most neighbours."""
        which = self._which_map(perplexity)
        title = f"The t-SNE map at perplexity {self._evidence.maps[which].perplexity:.3g}"
        return scores.scatter(title, self._map_plane(which), self._map_looks(which, style))

    @chart
    def perplexities(self, **style: Unpack[Style]) -> Chart:
        """Every map side by side, each with the share of neighbours that it keeps."""
        planes = [self._map_plane(which, "Perplexity") for which in range(len(self._evidence.maps))]
        looks = self._styles.looks(**style)
        return scores.side_by_side("t-SNE at each perplexity", planes, looks)

    @chart
    def beside_pca(self, perplexity: float | None = None, **style: Unpack[Style]) -> Chart:
        """The rows on as many principal components, beside the t-SNE map."""
        quality = self._evidence.pca_quality
        if quality is None:
            raise InputError("A table of distances has no principal components to compare with.")
        pca = self._pca_plane(self._evidence.dimensions)
        pca = replace(pca, name=f"PCA: {percent(quality.neighbours_kept)} of neighbours kept")
        which = self._which_map(perplexity)
        planes, looks = [pca, self._map_plane(which)], self._map_looks(which, style)
        return scores.side_by_side("PCA beside t-SNE", planes, looks)

    def _which_map(self, perplexity: float | None) -> int:
        """The position of a map among the result's."""
        if perplexity is None:
            return self._evidence.best
        used = [each.perplexity for each in self._evidence.maps]
        if not np.isclose(used, perplexity, rtol=5e-3).any():
            known = listed([f"{each:.3g}" for each in used], len(used))
            raise InputError(f"There is no map at perplexity {perplexity}, only at {known}.")
        return int(np.abs(np.subtract(used, perplexity)).argmin())

    def _map_looks(self, which: int, style: Style) -> Looks:
        looks = self._styles.looks(**style)
        if style.get("color") == "reliability" and self._styles.found_by_keyword("reliability"):
            return replace(looks, colouring=self._styles.paint(self._evidence.reliability(which)))
        return looks

    def _map_plane(self, which: int, lead: str = "") -> Plane:
        found, kept = self._evidence.maps[which], self._evidence.qualities[which].neighbours_kept
        lead = f"{lead} {found.perplexity:.3g}" if lead else "t-SNE"
        name = f"{lead}: {percent(kept)} of neighbours kept"
        titles = [f"t-SNE {at + 1}" for at in range(self._evidence.dimensions)]
        return Plane(found.coordinates, titles, name, measured=False)

    def _catalogue(self) -> Catalogue:
        own: Catalogue = {"map": self.map}
        own |= {"perplexities": self.perplexities} if len(self._evidence.maps) > 1 else {}
        return own | ({"beside_pca": self.beside_pca} if self._evidence.pca_quality else {})
