"""A split of the rows, and the evidence for it, which is weighed when first asked for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eigenlens.analyses.clusters.findings import ClusterFacts
from eigenlens.arrays import sample_rows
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
from eigenlens.result.evidence import Evidence, FoundColumn, lazy

_MOST_LEVELS = 100  # of a category that is compared with the clusters


class Clustering(Evidence):
    def __init__(self, dataset: Dataset, asked: int | None) -> None:
        super().__init__(dataset)
        self.space, self.asked, self._seed = dataset.space(), asked, dataset.options.seed
        # Across a wide table's many columns, the filled cells' lack of scatter averages out.
        self.borrows = bool(dataset.gaps) and self.space.basis.axes is None
        if asked and asked > 1:
            self.parts = plain_parts(self.space.points, asked, self._seed)
        else:
            self.parts = found_parts(self.space.points, self.weighed, self._seed)
        self.n_clusters = self.parts.count if (asked or self.weighed.n_clusters) > 1 else 1

    @property
    def description(self) -> str:
        return "k-means"

    def found_columns(self) -> Sequence[FoundColumn]:
        return [self.column]

    @property
    def column(self) -> FoundColumn:
        return FoundColumn(
            self.noun.capitalize(),
            ["cluster", "segment"],
            lambda: self.parts.labels,
            [str(number + 1) for number in range(self.parts.count)],
            usual=self.n_clusters > 1,
        )

    @lazy
    def weighed(self) -> ClusterEvidence:
        points = self.space.points
        if self.borrows:
            points = with_borrowed_cells(points, np.isnan(self.dataset.values), self._seed)
        return weigh_clusters(points, self._seed)

    @lazy
    def split(self) -> Split:
        rows = sample_rows(len(self.space.points), RESAMPLED_ROWS, self._seed)
        scatter = self.dataset.scatter
        sample = self.space.basis.enter(scatter.drawn(rows)) if scatter else self.space.points[rows]
        return judge_parts(self.parts, self.weighed.points, rows, sample, self._seed)

    @property
    def noun(self) -> str:
        """What the parts of the split are called."""
        return "cluster" if self.n_clusters > 1 else "segment"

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
            evidence=self.weighed,
            split=self.split,
            asked=self.asked,
            noun=self.noun,
            means=recipe.undo(profiles.means),
            overall=recipe.undo(profiles.overall[None])[0],
            deviations=profiles.deviations * signs,
            mirrors=list(map(self._in_own_units, find_mirrors(dataset.values, profiles, labels))),
            matches=self._matches(),
            name_rows=dataset.names,
        )

    def _axis_names(self) -> Sequence[str]:
        if self.space.basis.axes is None:
            return self.dataset.columns
        return [f"PC{number + 1}" for number in range(len(self.space.basis.axes))]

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
