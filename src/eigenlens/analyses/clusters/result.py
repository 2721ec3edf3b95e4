"""The clusters of a table, or the finding that it is one cloud."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from eigenlens.analyses.clusters.evidence import Clustering
from eigenlens.analyses.clusters.findings import cluster_findings
from eigenlens.analyses.clusters.method import Names
from eigenlens.analyses.clusters.model import ClusterModel, label_columns
from eigenlens.analyses.clusters.notes import cluster_notes
from eigenlens.analyses.clusters.plots import ClusterPlots
from eigenlens.analyses.clusters.sections import CHAPTERS
from eigenlens.arrays import Indices, sample_rows
from eigenlens.dataset.frames import Frame, plain_frame
from eigenlens.notes import Note
from eigenlens.result.base import Result, records
from eigenlens.result.call import spell
from eigenlens.result.chapter import Part
from eigenlens.result.finding import Finding
from eigenlens.result.model import Columns, reach_of
from eigenlens.result.printing import strongest_lines

_REACH_ROWS = 2_000


class ClusterResult(Result):
    """What `cluster` gives. Clusters count from 1, largest first.

    Where the rows form one cloud, `n_clusters` is 1 and the best split is kept as `segments`,
    which the names and tables then describe. With a number that was asked for, the evidence is
    weighed when it is first read.
    """

    plot: ClusterPlots

    def __init__(self, evidence: Clustering) -> None:
        super().__init__(evidence.dataset, evidence.space.notes)
        self._evidence, self.n_clusters = evidence, evidence.n_clusters

    @property
    def notes(self) -> list[Note]:
        return super().notes + cluster_notes(self._evidence)

    @property
    def labels(self) -> Indices:
        """Each analysed row's cluster."""
        return self.segments if self.n_clusters > 1 else np.ones_like(self.segments)

    @property
    def segments(self) -> Indices:
        """Each row's part in the best split: the same as `labels`, unless there is one cluster."""
        return self._evidence.split.labels + 1

    @property
    def sizes(self) -> list[int]:
        """How many rows each cluster has."""
        return [int(size) for size in np.bincount(self.labels)[1:]]

    @property
    def names(self) -> dict[int, str]:
        """Each part's name: yours, or its category, its distinctive words or its markers."""
        return dict(enumerate(self._evidence.names, start=1))

    def rename(self, names: Names) -> "ClusterResult":
        """The same clusters with your names, as in `rename({1: "Barolo"})`."""
        renamed = ClusterResult(self._evidence.renamed(names))
        renamed._again = self._again
        renamed.command = self._command_then(f"rename({spell(names, 'names')})")
        return renamed

    @property
    def level(self) -> int:
        """Which of the `levels` this is."""
        return self._evidence.level + 1

    @property
    def levels(self) -> Frame:
        """The nested splits from coarse to fine, each with its weakest border."""
        return self._frame(self._level_lines())

    @property
    def assignments(self) -> Frame:
        """The labels as a table, with the caller's index."""
        return self.dataset.row_frame(self._appended())

    @property
    def clusters(self) -> Frame:
        """Each part's size, stability, weakest border and name."""
        return self._frame(self._lines())

    @property
    def borders(self) -> Frame:
        """What lies between neighbouring parts: a gap, a thinning or none. The weakest is first."""
        return self._frame(self._border_lines())

    @property
    def markers(self) -> Frame:
        """The columns that set each part furthest from the rest, the most telling first."""
        found = self._evidence
        markers, profiles = found.described.markers, found.described.profiles
        parts = np.repeat(np.arange(len(markers)), list(map(len, markers)))
        cells = parts, np.concatenate(markers)
        return self._frame(
            {
                found.noun: parts + 1,
                "name": np.array(found.names)[parts],
                "column": np.array(self.dataset.columns)[cells[1]],
                "mean": profiles.means[cells],
                "elsewhere": profiles.rest[cells],
                "difference": profiles.contrasts[cells],
            }
        )

    @property
    def centers(self) -> Frame:
        """Each part's mean of each column, in the table's units; geometric for a logged one."""
        return self._by_part(self._evidence.described.profiles.means)

    @property
    def profiles(self) -> Frame:
        """How far each part's mean lies from the overall mean, in standard deviations."""
        return self._by_part(self._evidence.described.profiles.deviations)

    @cached_property
    def model(self) -> ClusterModel:
        """What is needed to place new rows."""
        dataset, found = self.dataset, self._evidence
        rows = sample_rows(len(dataset.rows), _REACH_ROWS, dataset.options.seed)
        partition, space = found.split.partition, found.space
        return ClusterModel(
            preprocessor=dataset.preprocessor,
            space=space.basis,
            partition=partition,
            one_cloud=self.n_clusters == 1,
            reach=reach_of(partition.distances(found.search.rows[rows])),
            metric=space.graph.metric,
            names=self._written_names,
            singles=int((found.split.sizes == 1).sum()),
        )

    @property
    def _written_names(self) -> tuple[str, ...]:
        return tuple(self._evidence.names) if self._evidence.own_names else ()

    def _appended(self) -> Columns:
        return label_columns(self._evidence.split.labels, self.n_clusters == 1, self._written_names)

    @property
    def _parts(self) -> Sequence[Part]:
        return [Part(self._evidence, ClusterPlots, CHAPTERS)]

    def _printed(self) -> dict[str, Frame]:
        profiles = strongest_lines("Standard deviations from the overall mean", self.profiles)
        return {f"{self._evidence.noun.capitalize()}s": self.clusters, **profiles}

    def _own_findings(self) -> Sequence[Finding]:
        return cluster_findings(self._evidence)

    def _summary(self) -> dict[str, Any]:
        found = self._evidence
        gap, means = found.search.gap, found.described.profiles.means
        return {
            "rows": len(found.split.labels),
            "columns": self.dataset.columns,
            "n_clusters": self.n_clusters,
            "sizes": self.sizes,
            "supported_clusters": found.supported,
            "silhouette": found.silhouette,
            f"{found.noun}s": records({**self._lines(), "means": means}),
            "borders": records(self._border_lines()),
            "level": self.level,
            "levels": records(self._level_lines()),
            "gap": {"k": np.arange(len(gap.gap)) + 1, "gap": gap.gap, "error": gap.error},
        }

    def _lines(self) -> Columns:
        found = self._evidence
        return {
            found.noun: np.arange(found.split.count) + 1,
            "size": found.split.sizes,
            "stability": found.stability,
            "apart": np.array(found.weakest_kinds) != "none",
            "border": found.weakest_kinds,
            "name": found.names,
        }

    def _border_lines(self) -> Columns:
        borders = self._evidence.borders
        pairs = np.sort(np.array(list(borders), int).reshape(-1, 2), axis=1) + 1
        return {
            "first": pairs[:, 0],
            "second": pairs[:, 1],
            "border": np.array([each.kind for each in borders.values()], str),
            "depth": np.array([each.dip.depth for each in borders.values()]),
            "z": np.array([each.dip.z for each in borders.values()]),
        }

    def _level_lines(self) -> Columns:
        found = self._evidence
        levels = np.arange(len(found.levels))
        return {
            "level": levels + 1,
            f"{found.noun}s": [split.count for split in found.levels],
            "border": [found.parted_by(level) for level in levels.tolist()],
            "recommended": levels == found.recommended,
        }

    def _frame(self, columns: Columns) -> Frame:
        return plain_frame(self.dataset.table, columns)

    def _by_part(self, values: Any) -> Frame:
        found = self._evidence
        named = (found.own_names.get(at, f"{found.noun} {at + 1}") for at in range(len(values)))
        return self.dataset.column_frame(dict(zip(named, values, strict=True)))
