"""The charts of a clustering."""

from dataclasses import replace

from eigenlens.analyses.clusters.result import ClusterResult
from eigenlens.charts import columns, evidence, scores
from eigenlens.charts.chart import Chart
from eigenlens.charts.plot import Plot
from eigenlens.results.plots.base import Catalogue, Plots, chart, needed
from eigenlens.results.plots.styles import RowNames


class ClusterPlots(Plots):
    @property
    def _cluster(self) -> ClusterResult:
        return needed(self._parts.cluster, "clusters")

    def _main(self) -> Plot:
        return self.clusters()

    @chart
    def clusters(self, *, shape: str | None = None, highlight: RowNames = None) -> Chart:
        """The clusters, or else the best split, on the first two principal components."""
        looks = replace(self.styles.looks(None, shape, highlight), colouring=self.styles.clusters)
        title = f"The {self._cluster.noun}s, seen on the first two components"
        plane = self._pca_plane(2)
        return scores.scatter(title, plane, looks.close_up(plane.places), ellipses=None)

    @chart
    def profiles(self) -> Chart:
        """How each cluster differs from the average row."""
        result = self._cluster
        names = [str(at + 1) for at in range(result.split.count)]
        return columns.profiles(result.facts.deviations, names, result.facts.columns, result.noun)

    @chart
    def gap(self) -> Chart:
        """The gap statistic for each number of clusters."""
        found = self._cluster.evidence
        return evidence.gaps(found.gap.gap, found.gap.error, found.n_clusters)

    def _catalogue(self) -> Catalogue:
        own: Catalogue = {"clusters": self.clusters, "profiles": self.profiles, "gap": self.gap}
        return (own if self._parts.cluster else {}) | super()._catalogue()
