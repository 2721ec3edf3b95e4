"""The charts of the two methods that can follow curves: t-SNE and kernel PCA."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from eigenlens.analyses.kernel_pca.result import KernelPCAResult
from eigenlens.analyses.maps.result import TSNEResult
from eigenlens.arrays import Array
from eigenlens.charts import scores, variance
from eigenlens.charts.chart import Chart
from eigenlens.charts.looks import Gradient, Looks
from eigenlens.charts.plot import Plot
from eigenlens.charts.scores import Plane
from eigenlens.errors import InputError
from eigenlens.notes import listed, percent
from eigenlens.results.plots.base import Catalogue, Plots, chart, component_plane, needed
from eigenlens.results.plots.styles import Style


class MapPlots(Plots):
    @property
    def _tsne(self) -> TSNEResult:
        return needed(self._parts.tsne, "t-SNE map")

    def _main(self) -> Plot:
        return self.perplexities() if len(self._tsne.maps) > 1 else self.map()

    @chart
    def map(self, perplexity: float | None = None, **style: Unpack[Style]) -> Chart:
        """One t-SNE map. By default, the one that keeps most neighbours."""
        which = self._which_map(perplexity)
        title = f"The t-SNE map at perplexity {self._tsne.maps[which].perplexity:.3g}"
        return scores.scatter(title, self._map_plane(which), self._map_looks(which, style))

    @chart
    def perplexities(self, **style: Unpack[Style]) -> Chart:
        """Every map side by side, each with the share of neighbours that it keeps."""
        planes = [self._map_plane(which, "Perplexity") for which in range(len(self._tsne.maps))]
        looks = self.styles.looks(**style)
        return scores.side_by_side("t-SNE at each perplexity", planes, looks)

    @chart
    def beside_pca(self, perplexity: float | None = None, **style: Unpack[Style]) -> Chart:
        """The rows on as many principal components, beside the t-SNE map."""
        quality = self._tsne.pca_quality
        if quality is None:
            raise InputError("A table of distances has no principal components to compare with.")
        pca = self._pca_plane(self._tsne.n_components)
        pca = replace(pca, name=f"PCA: {percent(quality.neighbours_kept)} of neighbours kept")
        which = self._which_map(perplexity)
        planes, looks = [pca, self._map_plane(which)], self._map_looks(which, style)
        return scores.side_by_side("PCA beside t-SNE", planes, looks)

    def _which_map(self, perplexity: float | None) -> int:
        """The position of a map among the result's."""
        if perplexity is None:
            return self.styles.best_map
        used = [each.perplexity for each in self._tsne.maps]
        if not np.isclose(used, perplexity, rtol=5e-3).any():
            known = listed([f"{each:.3g}" for each in used], len(used))
            raise InputError(f"There is no map at perplexity {perplexity}, only at {known}.")
        return int(np.abs(np.subtract(used, perplexity)).argmin())

    def _map_looks(self, which: int, style: Style) -> Looks:
        looks = self.styles.looks(**style)
        if self.styles.means_reliability(style.get("color")):
            return replace(looks, colouring=self.styles.reliability(which))
        return looks

    def _map_plane(self, which: int, lead: str = "") -> Plane:
        found, kept = self._tsne.maps[which], self._tsne.qualities[which].neighbours_kept
        lead = f"{lead} {found.perplexity:.3g}" if lead else "t-SNE"
        name = f"{lead}: {percent(kept)} of neighbours kept"
        titles = [f"t-SNE {at + 1}" for at in range(self._tsne.n_components)]
        return Plane(found.coordinates, titles, name, measured=False)

    def _catalogue(self) -> Catalogue:
        own: Catalogue = {}
        if result := self._parts.tsne:
            own["map"] = self.map
            own |= {"perplexities": self.perplexities} if len(result.maps) > 1 else {}
            own |= {"beside_pca": self.beside_pca} if result.pca_quality else {}
        return own | super()._catalogue()


class KernelPlots(Plots):
    @property
    def _kernel(self) -> KernelPCAResult:
        return needed(self._parts.kernel, "kernel PCA")

    def _main(self) -> Plot:
        return self.kernel()

    @chart
    def kernel(self, **style: Unpack[Style]) -> Chart:
        """The rows on the first two kernel components, beside plain PCA."""
        result, name = self._kernel, f"Kernel PCA ({self._kernel.kernel.name})"
        plane = component_plane("KPC", self._kernel_scores, result.shares, name)
        looks = self.styles.looks(**style).within(self.styles.kernel_rows)
        if style.get("color") is None and looks.colouring is None:  # to match the panels by eye
            looks = replace(looks, colouring=self.first_kernel_component)
        if result.kernel.name == "precomputed":
            return scores.scatter("Kernel PCA", plane, looks)
        planes = [self._pca_plane(2), plane]
        return scores.side_by_side("PCA beside kernel PCA", planes, looks)

    @property
    def first_kernel_component(self) -> Gradient:
        return Gradient.of("KPC1", self._kernel_scores[:, 0])

    @property
    def _kernel_scores(self) -> Array:
        """For every row, with NaN for those outside kernel PCA's sample."""
        scores = np.full((len(self._dataset.rows), self._kernel.n_components), np.nan)
        scores[self.styles.kernel_rows] = self._kernel.score_matrix
        return scores

    @chart
    def kernel_scree(self) -> Chart:
        """Each kernel component's share of the variance in the kernel's space."""
        return variance.scree(self._kernel.shares)

    def _catalogue(self) -> Catalogue:
        own: Catalogue = {"kernel": self.kernel, "kernel_scree": self.kernel_scree}
        return (own if self._parts.kernel else {}) | super()._catalogue()
