"""The charts of a clustering."""

from dataclasses import replace

import numpy as np

from eigenlens.analyses.clusters import charts
from eigenlens.analyses.clusters.evidence import Clustering
from eigenlens.arrays import dense, standardise
from eigenlens.charts import columns, scores
from eigenlens.charts.chart import Chart
from eigenlens.charts.palette import QUIET
from eigenlens.charts.plot import Plot
from eigenlens.charts.row_style import Groups
from eigenlens.checks.clusters.tree import members_of
from eigenlens.errors import InputError
from eigenlens.result.plots import Catalogue, Plots, chart
from eigenlens.result.styles import RowNames

_HEATMAP_ROWS, _HEATMAP_COLUMNS = 200, 30


class ClusterPlots(Plots[Clustering]):
    def _main(self) -> Plot:
        return self.clusters()

    @chart
    def clusters(self, *, shape: str | None = None, highlight: RowNames = None) -> Chart:
        """The clusters, or else the best split, on the first two principal components."""
        colouring = self._styles.paint(self._evidence.column)
        row_style = replace(self._styles.row_style(None, shape, highlight), colouring=colouring)
        title = f"The {self._evidence.noun}s, seen on the first two components"
        plane = self._pca_plane(2)
        return scores.scatter(title, plane, row_style.close_up(plane.places), ellipses=None)

    @chart
    def profiles(self) -> Chart:
        """How each cluster differs from the average row."""
        found, described = self._evidence, self._evidence.described
        deviations, names = described.profiles.deviations, self._dataset.columns
        return columns.profiles(deviations, described.markers, self._called, names, found.noun)

    @chart
    def markers(self) -> Chart:
        """A heatmap of the rows by the columns that mark the clusters, ordered by cluster."""
        found, dataset = self._evidence, self._dataset
        profiles, labels = found.described.profiles, found.split.labels
        chosen = columns.marking(profiles.deviations, found.described.markers, _HEATMAP_COLUMNS)
        share = min(1, _HEATMAP_ROWS / len(labels))
        drawn = []
        for members in members_of(labels):
            count = min(len(members), max(round(share * len(members)), 2))
            drawn.append(members[np.linspace(0, len(members) - 1, count).astype(int)])
        cells = dense(dataset.values[np.concatenate(drawn)][:, chosen])
        spreads = dataset.spreads * np.where(
            np.isin(dataset.columns, dataset.recipe.negated), -1, 1
        )
        cells = standardise(cells, dataset.scaling[0][chosen], spreads[chosen])
        names = columns.short_names_of(dataset.columns, chosen)
        sizes = list(map(len, drawn))
        return charts.heatmap(cells, names, sizes, self._called, len(labels), found.noun)

    @chart
    def borders(self) -> Chart:
        """The rows along the line between two clusters, for the weakest borders."""
        found = self._evidence
        if not found.borders:
            raise InputError(f"The {found.noun}s are too small to show a border.")
        return charts.dips(found.borders, self._called, self._colours, found.noun)

    @chart
    def tree(self) -> Chart:
        """How the clusters of each level divide into those of the next."""
        found = self._evidence
        labels = [split.labels for split in found.levels]
        return charts.tree(labels, found.level, self._called, self._colours, found.noun)

    @chart
    def gap(self) -> Chart:
        """The gap statistic of k-means for each number of clusters."""
        gap = self._evidence.search.gap
        return charts.gaps(gap.gap, gap.error, self._evidence.split.count)

    @property
    def _called(self) -> list[str]:
        return [self._evidence.called(part) for part in range(self._evidence.split.count)]

    @property
    def _colours(self) -> list[str]:
        found = self._evidence
        groups = self._styles.paint(found.column)
        assert isinstance(groups, Groups)
        colours = {level.name: level.colour for level in groups.levels}
        return [colours.get(title, QUIET) for title in found.titles(found.level)]

    def _catalogue(self) -> Catalogue:
        found = self._evidence
        return {
            "clusters": self.clusters,
            "profiles": self.profiles,
            "markers": self.markers,
            **({"borders": self.borders} if found.borders else {}),
            **({"tree": self.tree} if len(found.levels) > 1 else {}),
            "gap": self.gap,
        }
