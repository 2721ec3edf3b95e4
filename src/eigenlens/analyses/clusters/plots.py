"""The charts of a clustering."""

from dataclasses import replace

from eigenlens.analyses.clusters.evidence import Clustering
from eigenlens.charts import columns, evidence, scores
from eigenlens.charts.chart import Chart
from eigenlens.charts.plot import Plot
from eigenlens.result.plots import Catalogue, Plots, chart
from eigenlens.result.styles import RowNames


class ClusterPlots(Plots[Clustering]):
    def _main(self) -> Plot:
        return self.clusters()

    @chart
    def clusters(self, *, shape: str | None = None, highlight: RowNames = None) -> Chart:
        """The clusters, or else the best split, on the first two principal components."""
        colouring = self._styles.paint(self._evidence.column)
        looks = replace(self._styles.looks(None, shape, highlight), colouring=colouring)
        title = f"The {self._evidence.noun}s, seen on the first two components"
        plane = self._pca_plane(2)
        return scores.scatter(title, plane, looks.close_up(plane.places), ellipses=None)

    @chart
    def profiles(self) -> Chart:
        """How each cluster differs from the average row."""
        found = self._evidence
        names = [str(at + 1) for at in range(found.split.count)]
        return columns.profiles(found.facts.deviations, names, found.facts.columns, found.noun)

    @chart
    def gap(self) -> Chart:
        """The gap statistic for each number of clusters."""
        found = self._evidence.weighed
        return evidence.gaps(found.gap.gap, found.gap.error, found.n_clusters)

    def _catalogue(self) -> Catalogue:
        return {"clusters": self.clusters, "profiles": self.profiles, "gap": self.gap}
