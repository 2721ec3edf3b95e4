"""All that can be learnt of a table's clusters from its points, each when first asked for."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from eigenlens.arrays import Mask, random_stream, sample_rows
from eigenlens.checks.clusters.borders import LENIENT
from eigenlens.checks.clusters.gap import GAP_ROWS, Gap, gap_statistic
from eigenlens.checks.clusters.lumps import lumpy_columns, refines
from eigenlens.checks.clusters.points import Points, as_compared
from eigenlens.checks.clusters.splits import Hierarchy, Split
from eigenlens.checks.clusters.tree import cut_graph
from eigenlens.checks.filled import with_borrowed_cells
from eigenlens.methods.kmeans import fit_kmeans
from eigenlens.methods.neighbours.graph import NeighbourGraph
from eigenlens.methods.partition import Partition
from eigenlens.parallel import serial_blas

FEWEST_ROWS = 20  # below this, even two clear clusters can hardly show a dip
_MOST_FILLED = 0.4  # of a row's cells, if it is to be evidence
_MANY = 20  # clusters
_CLOSER_ROWS = 3_000  # for a second look
_EMPTY = 0.05  # a depth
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
        found, points = Hierarchy(self.rows, self.points), self.points
        for fineness in (2.5, 6, 15):
            # Where nearly every piece is a cluster, the pieces may hide smaller ones.
            pieces = len(found.tree.centres)
            if found.tree.bordered < max(_MANY, 0.7 * pieces) or len(points.rows) < 60 * pieces:
                break
            if (finer := cut_graph(points, fineness=fineness)).max() < 1.1 * pieces:
                break
            found = Hierarchy(self.rows, points, finer)
        for other in itertools.chain(self._round_clusters(found), self._in_lumpy_columns(found)):
            has_more = other.tree.count > found.tree.count
            if has_more and refines(other.best.labels, found.best.labels):
                found = other
        return found

    def _round_clusters(self, found: Hierarchy) -> Iterator[Hierarchy]:
        """A small table may show its dips only faintly, and yet its gap statistic peaks sharply."""
        points = self.points
        if not FEWEST_ROWS <= points.counts.sum() <= _CLOSER_ROWS:
            return
        if self.gap.peaks and (count := self.gap.best_split) > found.tree.count:
            pieces = fit_kmeans(points.values, count, seed=self.seed).labels
            if (other := Hierarchy(self.rows, points, pieces, LENIENT)).tree.count == count:
                yield other

    def _in_lumpy_columns(self, found: Hierarchy) -> Iterator[Hierarchy]:
        points, tree = self.points, found.tree
        share = min(1, _CLOSER_ROWS / points.counts.sum())
        some = np.unique(points.draw(np.arange(len(points.rows)), share))
        labels = tree.cut(tree.count)[tree.pieces[some]]
        for columns in lumpy_columns(points.values[some], points.levels, labels):
            narrow = Points.of(NeighbourGraph(points.values[np.ix_(some, columns)], seed=self.seed))
            axes = (np.eye(len(points.levels)) if points.axes is None else points.axes)[columns]
            rows = points.rows[some[narrow.rows]]
            other = Hierarchy(self.rows, replace(narrow, rows=rows, axes=axes, columns=columns))
            # The columns were picked for their looks, so only empty valleys will do.
            if all(each.dip.depth < _EMPTY for each in other.tree.borders.values()):
                yield other

    def graph_split(self, count: int) -> Split:
        found = self.hierarchy
        if len(found.tree.centres) < count:
            found = Hierarchy(self.rows, self.points, cut_graph(self.points, count))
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
