"""The clusters of a table, or the finding that it is one cloud."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from eigenlens.analyses.clusters.evidence import Clustering
from eigenlens.analyses.clusters.findings import cluster_findings
from eigenlens.analyses.clusters.model import ClusterModel, label_columns
from eigenlens.analyses.clusters.notes import cluster_notes
from eigenlens.analyses.clusters.plots import ClusterPlots
from eigenlens.analyses.clusters.sections import CHAPTERS
from eigenlens.arrays import Indices, sample_rows
from eigenlens.dataset.frames import Frame, plain_frame
from eigenlens.notes import Note
from eigenlens.result.base import Result
from eigenlens.result.chapter import Part
from eigenlens.result.finding import Finding
from eigenlens.result.model import Columns, reach_of
from eigenlens.result.printing import strongest_lines

_REACH_ROWS = 2_000


class ClusterResult(Result):
    """What `cluster` gives. Clusters count from 1, largest first.

    Where the rows form one cloud, `n_clusters` is 1 and the best split is kept as `segments`,
    which `clusters`, `centers` and `profiles` then describe. With a number that was asked for,
    the evidence is weighed when it is first read.
    """

    plot: ClusterPlots

    def __init__(self, evidence: Clustering) -> None:
        super().__init__(evidence.dataset, evidence.space.notes)
        self._evidence, self.n_clusters = evidence, evidence.n_clusters

    @property
    def notes(self) -> list[Note]:
        notes = super().notes
        if self._evidence.borrows:
            text = "In the test for clusters, a filled cell took a similar row's value."
            notes.append(Note(text))
        if self.dataset.scatter:
            notes.append(Note("In judging the split, each filled cell was given a random error."))
        return notes + cluster_notes(
            self._evidence.weighed, self._evidence.parts, self._evidence.asked
        )

    @property
    def labels(self) -> Indices:
        """Each analysed row's cluster."""
        return self._appended()["cluster"]

    @property
    def segments(self) -> Indices:
        """Each row's part in the best split: the same as `labels`, unless there is one cluster."""
        return self._evidence.parts.labels + 1

    @property
    def sizes(self) -> list[int]:
        """How many rows each cluster has."""
        return [int(size) for size in np.bincount(self.labels)[1:]]

    @property
    def assignments(self) -> Frame:
        """The labels as a table, with the caller's index."""
        return self.dataset.row_frame(self._appended())

    @property
    def clusters(self) -> Frame:
        """Each part's size and stability, and whether it is apart from all the others."""
        return plain_frame(self.dataset.table, self._lines())

    @property
    def centers(self) -> Frame:
        """Each part's mean of each column, in the table's units; geometric for a logged one."""
        return self._by_part(self._evidence.facts.means)

    @property
    def profiles(self) -> Frame:
        """How far each part's mean lies from the overall mean, in standard deviations."""
        return self._by_part(self._evidence.facts.deviations)

    @cached_property
    def model(self) -> ClusterModel:
        """What is needed to place new rows."""
        dataset, partition = self.dataset, self._evidence.parts.partition
        rows = sample_rows(len(dataset.rows), _REACH_ROWS, dataset.options.seed)
        reach = reach_of(partition.distances(self._evidence.space.points[rows]))
        return ClusterModel(
            dataset.preparation, self._evidence.space.basis, partition, self.n_clusters == 1, reach
        )

    def _appended(self) -> dict[str, Indices]:
        return label_columns(self._evidence.parts.labels, self.n_clusters == 1)

    @property
    def _parts(self) -> Sequence[Part]:
        return [Part(self._evidence, ClusterPlots, CHAPTERS)]

    def _printed(self) -> dict[str, Frame]:
        profiles = strongest_lines("Standard deviations from the overall mean", self.profiles)
        return {f"{self._evidence.noun.capitalize()}s": self.clusters, **profiles}

    def _own_findings(self) -> Sequence[Finding]:
        return cluster_findings(self._evidence.facts)

    def _summary(self) -> dict[str, Any]:
        gap, parts = self._evidence.weighed.gap, self._lines()
        return {
            "rows": len(self._evidence.split.labels),
            "columns": self.dataset.columns,
            "n_clusters": self.n_clusters,
            "sizes": self.sizes,
            "supported_clusters": self._evidence.weighed.n_clusters,
            "silhouette": self._evidence.split.silhouette,
            f"{self._evidence.noun}s": [
                {**{key: each[part] for key, each in parts.items()}, "means": means}
                for part, means in enumerate(self._evidence.facts.means)
            ],
            "gap": {"k": np.arange(len(gap.gap)) + 1, "gap": gap.gap, "error": gap.error},
        }

    def _lines(self) -> Columns:
        return {
            self._evidence.noun: np.arange(self._evidence.split.count) + 1,
            "size": self._evidence.split.sizes,
            "stability": self._evidence.split.stability,
            "apart": self._evidence.split.apart,
        }

    def _by_part(self, values: Any) -> Frame:
        named = {
            f"{self._evidence.noun} {number}": row for number, row in enumerate(values, start=1)
        }
        return self.dataset.column_frame(named)
