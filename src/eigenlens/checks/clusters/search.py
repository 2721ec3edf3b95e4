"""All that can be learnt of a table's clusters from its points, each when first asked for."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from eigenlens.arrays import Mask, random_stream, sample_rows
from eigenlens.checks.clusters.gap import GAP_ROWS, Gap, gap_statistic
from eigenlens.checks.clusters.lumps import lumpy_columns, refines
from eigenlens.checks.clusters.points import Points, as_compared
from eigenlens.checks.clusters.splits import Hierarchy, Split
from eigenlens.checks.filled import with_borrowed_cells
from eigenlens.methods.kmeans import fit_kmeans
from eigenlens.methods.neighbours.graph import NeighbourGraph
from eigenlens.methods.partition import Partition
from eigenlens.parallel import serial_blas

_MOST_FILLED = 0.4  # of a row's cells, if it is to be evidence
_CLOSER_ROWS = 3_000
_MOST_SEGMENTS = 12
_TINY_SEGMENT = 0.02  # of the rows


class Search:
    """`missing` marks the cells of the graph's rows that were filled, if they could matter."""

    def __init__(self, graph: NeighbourGraph, missing: Mask | None = None) -> None:
        self.graph, self.missing, self.seed = graph, missing, graph.seed
        self.rows = as_compared(graph.rows, graph.metric)

    @cached_property
    def points(self) -> Points:
        """Filled rows lie on lines and planes, so the tests get a graph of likelier rows."""
        graph, missing = self.graph, self.missing
        if missing is None:
            return Points.of(graph)
        shares = missing.mean(axis=1)
        kept = np.flatnonzero(shares <= max(_MOST_FILLED, np.quantile(shares, 0.25)))
        likely = with_borrowed_cells(graph.rows[kept], missing[kept], self.seed)
        points = Points.of(NeighbourGraph(likely, graph.metric, graph.seed))
        return replace(points, rows=kept[points.rows])

    @cached_property
    def hierarchy(self) -> Hierarchy:
        points = self.points
        found = Hierarchy(self.rows, points)
        some = np.unique(
            points.draw(np.arange(len(points.rows)), min(1, _CLOSER_ROWS / points.counts.sum()))
        )
        labels = found.tree.cut(found.tree.count)[found.tree.pieces[some]]
        for columns in lumpy_columns(points.values[some], points.levels, labels):
            # Centres that are equal in a column ignore it.
            kept = points.values[some] * np.isin(np.arange(len(points.levels)), columns)
            narrow = Points.of(NeighbourGraph(kept, seed=self.seed))
            narrow = replace(narrow, rows=points.rows[some[narrow.rows]])
            closer = Hierarchy(self.rows, narrow, columns=columns)
            # The columns were picked for their looks, so a thinning is not enough.
            if closer.tree.gapped == closer.tree.count > found.tree.count and refines(
                *(each.split(each.tree.count).labels for each in (closer, found))
            ):
                found = closer
        return found

    def graph_split(self, count: int) -> Split:
        found = self.hierarchy
        if len(found.tree.centres) < count:
            found = Hierarchy(self.rows, self.points, fewest_pieces=count)
        return found.split(min(count, len(found.tree.centres)))

    def kmeans_split(self, count: int) -> Split:
        fit = fit_kmeans(self.rows, count, seed=self.seed)
        return Split.of(Partition(fit.centres, np.arange(len(fit.centres))), fit.labels)

    @cached_property
    def segments(self) -> Split:
        """The best k-means split of one cloud, which is not spent on a few far rows."""
        split, points = self.kmeans_split(self.gap.best_split), self.points
        if not points.counts.all() and split.sizes.min() < _TINY_SEGMENT * len(self.rows):
            crowd = np.delete(self.rows, points.rows[points.counts == 0], axis=0)
            centres = fit_kmeans(crowd, self.gap.best_split, seed=self.seed).centres
            partition = Partition(centres, np.arange(len(centres)))
            return Split.of(partition, partition.centre_of(self.rows))
        return split

    @cached_property
    def gap(self) -> Gap:
        points = self.points
        drawn = points.draw(np.arange(len(points.values)), 1)
        sample = points.values[drawn[sample_rows(len(drawn), GAP_ROWS, self.seed)]]
        # k-means would find the steps of a column, so they are blurred. Each keeps its variance.
        variances, noise = sample.var(axis=0), points.steps / 2
        sample += noise * random_stream(self.seed, "blurred steps").normal(size=sample.shape)
        sample *= np.sqrt(variances / np.maximum(variances + noise**2, np.finfo(float).tiny))
        with serial_blas:
            most = int(np.clip(len(sample) // 4, 2, _MOST_SEGMENTS))
            return gap_statistic(sample, most, self.seed)
