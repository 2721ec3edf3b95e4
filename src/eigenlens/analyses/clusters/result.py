"""The clusters of a table, or the finding that it is one cloud."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenlens.analyses.clusters.findings import ClusterFacts, cluster_findings
from eigenlens.analyses.clusters.notes import cluster_notes
from eigenlens.arrays import Array, Indices, sample_rows
from eigenlens.checks.clusters.choice import ClusterEvidence, weigh_clusters
from eigenlens.checks.clusters.profiles import Match, Mirror, find_mirrors, match_category, profile
from eigenlens.checks.clusters.split import (
    RESAMPLED_ROWS,
    Split,
    found_parts,
    judge_parts,
    plain_parts,
)
from eigenlens.checks.filled import with_borrowed_cells
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.frames import Frame, plain_frame
from eigenlens.dataset.preparation import NewRows, Preparation
from eigenlens.dataset.space import RowSpace, flag_beyond, reach_of
from eigenlens.methods.kmeans import Partition
from eigenlens.notes import Note
from eigenlens.result.base import Columns, Model, Result
from eigenlens.result.finding import Finding
from eigenlens.result.lazy import lazy
from eigenlens.result.units import unit_findings

if TYPE_CHECKING:
    from eigenlens.results.plots import ClusterPlots

_REACH_ROWS = 2_000
_MOST_LEVELS = 100  # of a category that is compared with the clusters


def _label_columns(labels: Indices, one_cloud: bool) -> dict[str, Indices]:
    if one_cloud:
        return {"cluster": np.ones_like(labels), "segment": labels + 1}
    return {"cluster": labels + 1}


@dataclass(frozen=True)
class ClusterModel(Model):
    preparation: Preparation
    space: RowSpace
    partition: Partition
    one_cloud: bool
    reach: float  # a row further than this from every centre is unusual

    def place(self, new: NewRows) -> Columns:
        return _label_columns(self.partition.assign(self.space.enter(new.filled)), self.one_cloud)

    def flag(self, new: NewRows) -> tuple[Columns, Sequence[Note]]:
        distances = self.partition.distances(self.space.enter(new.filled))
        return flag_beyond(distances, self.reach, "every centre")


class ClusterResult(Result):
    """Clusters count from 1, largest first.

    Where the rows form one cloud, `n_clusters` is 1 and the best split is kept as `segments`,
    which `clusters`, `centers` and `profiles` then describe. With a number that was asked for,
    the evidence is weighed when it is first read.
    """

    plot: "ClusterPlots"

    def __init__(
        self,
        dataset: Dataset,
        space: RowSpace,
        points: Array,
        asked: int | None,
        notes: Sequence[Note],
    ) -> None:
        super().__init__(dataset, notes)
        self._space, self._points, self._asked = space, points, asked
        self._seed = dataset.options.seed
        # Across a wide table's many columns, the filled cells' lack of scatter averages out.
        self._borrows = bool(dataset.gaps) and space.axes is None
        if asked and asked > 1:
            self._parts = plain_parts(points, asked, self._seed)
        else:
            self._parts = found_parts(points, self.evidence, self._seed)
        self.n_clusters = self._parts.count if (asked or self.evidence.n_clusters) > 1 else 1

    @lazy
    def evidence(self) -> ClusterEvidence:
        points = self._points
        if self._borrows:
            points = with_borrowed_cells(points, np.isnan(self.dataset.values), self._seed)
        return weigh_clusters(points, self._seed)

    @lazy
    def split(self) -> Split:
        rows = sample_rows(len(self._points), RESAMPLED_ROWS, self._seed)
        scatter = self.dataset.scatter
        sample = self._space.enter(scatter.drawn(rows)) if scatter else self._points[rows]
        return judge_parts(self._parts, self.evidence.points, rows, sample, self._seed)

    @property
    def notes(self) -> list[Note]:
        notes = super().notes
        if self._borrows:
            text = "In the test for clusters, a filled cell took a similar row's value."
            notes.append(Note(text))
        if self.dataset.scatter:
            notes.append(Note("In judging the split, each filled cell was given a random error."))
        return notes + cluster_notes(self.evidence, self._parts, self._asked)

    @property
    def labels(self) -> Indices:
        """Each analysed row's cluster."""
        return self.appended()["cluster"]

    @property
    def segments(self) -> Indices:
        """Each row's part in the best split: the same as `labels`, unless there is one cluster."""
        return self._parts.labels + 1

    @property
    def sizes(self) -> list[int]:
        return [int(size) for size in np.bincount(self.labels)[1:]]

    @property
    def noun(self) -> str:
        """What the parts of the split are called."""
        return "cluster" if self.n_clusters > 1 else "segment"

    @property
    def assignments(self) -> Frame:
        """The labels as a table, with the caller's index."""
        return self.dataset.row_frame(self.appended())

    @property
    def clusters(self) -> Frame:
        """Each part's size and stability, and whether it is apart from all the others."""
        return plain_frame(self.dataset.table, self._lines())

    @property
    def centers(self) -> Frame:
        """Each part's mean of each column, in the table's units; geometric for a logged one."""
        return self._by_part(self.facts.means)

    @property
    def profiles(self) -> Frame:
        """How far each part's mean lies from the overall mean, in standard deviations."""
        return self._by_part(self.facts.deviations)

    @lazy
    def facts(self) -> ClusterFacts:
        dataset, labels = self.dataset, self.split.labels
        recipe = dataset.recipe
        profiles = profile(dataset.values, dataset.scaling[0], labels)
        signs = np.where(np.isin(dataset.columns, recipe.negated), -1, 1)
        return ClusterFacts(
            columns=dataset.columns,
            axes=self._axis_names(),
            sources=np.take(recipe.inputs, recipe.sources).tolist(),
            measures=len(recipe.measures),
            evidence=self.evidence,
            split=self.split,
            asked=self._asked,
            noun=self.noun,
            means=recipe.undo(profiles.means),
            overall=recipe.undo(profiles.overall[None])[0],
            deviations=profiles.deviations * signs,
            mirrors=list(map(self._in_own_units, find_mirrors(dataset.values, profiles, labels))),
            matches=self._matches(),
            name_rows=dataset.names,
        )

    @cached_property
    def model(self) -> ClusterModel:
        dataset, partition = self.dataset, self._parts.partition
        rows = sample_rows(len(dataset.rows), _REACH_ROWS, self._seed)
        reach = reach_of(partition.distances(self._points[rows]))
        return ClusterModel(
            dataset.preparation, self._space, partition, self.n_clusters == 1, reach
        )

    def appended(self) -> dict[str, Indices]:
        return _label_columns(self._parts.labels, self.n_clusters == 1)

    def method_findings(self) -> Sequence[Finding]:
        return [*unit_findings(self.dataset), *cluster_findings(self.facts)]

    def summary(self) -> dict[str, Any]:
        gap, parts = self.evidence.gap, self._lines()
        return {
            "rows": len(self.split.labels),
            "columns": self.dataset.columns,
            "n_clusters": self.n_clusters,
            "sizes": self.sizes,
            "supported_clusters": self.evidence.n_clusters,
            "silhouette": self.split.silhouette,
            f"{self.noun}s": [
                {**{key: each[part] for key, each in parts.items()}, "means": means}
                for part, means in enumerate(self.facts.means)
            ],
            "gap": {"k": np.arange(len(gap.gap)) + 1, "gap": gap.gap, "error": gap.error},
        }

    def _lines(self) -> Columns:
        return {
            self.noun: np.arange(self.split.count) + 1,
            "size": self.split.sizes,
            "stability": self.split.stability,
            "apart": self.split.apart,
        }

    def _by_part(self, values: Any) -> Frame:
        named = {f"{self.noun} {number}": row for number, row in enumerate(values, start=1)}
        return self.dataset.column_frame(named)

    def _axis_names(self) -> Sequence[str]:
        if self._space.axes is None:
            return self.dataset.columns
        return [f"PC{number + 1}" for number in range(len(self._space.axes))]

    def _in_own_units(self, mirror: Mirror) -> Mirror:
        rows = np.zeros((len(mirror.values), len(self.dataset.columns)))
        rows[:, mirror.column] = mirror.values
        return replace(mirror, values=self.dataset.recipe.undo(rows)[:, mirror.column])

    def _matches(self) -> list[Match]:
        """The categories that did not shape the split, the closest to it first."""
        matches = [
            match_category(name, category.levels, codes, self.split.labels)
            for name, (category, codes) in self.dataset.groups.items()
            if name not in self.dataset.recipe.inputs and len(category.levels) <= _MOST_LEVELS
        ]
        return sorted(matches, key=lambda match: -match.adjusted_rand)
