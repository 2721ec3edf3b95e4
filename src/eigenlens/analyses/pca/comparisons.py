"""How the columns that shaped nothing relate to a set of components, of any kind."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenlens.arrays import Array
from eigenlens.checks.supplementary import GroupPlaces, MeasurePlace, place_groups, place_measure
from eigenlens.dataset.dataset import Dataset
from eigenlens.result.evidence import lazy

MOST_COMPARED = 8  # components
LEVEL = 0.01  # of the F test, shared among the components and categories that are tried
_SEPARATED = 2.0  # standard deviations within the groups: a cut then misplaces one row in six
_FEWEST_ROWS = 3  # of a group that a sentence names, if there is a choice
_LEAST_GAP, _LEAST_ETA2 = 0.3, 0.02


@dataclass(frozen=True)
class Difference:
    """The two levels of a category that lie most clearly apart on one component."""

    column: str
    component: int
    high: str
    low: str
    gap: float  # between their means, in standard deviations of the scores
    eta2: float
    separates: bool  # the two hardly overlap


@dataclass(frozen=True, eq=False)
class Comparisons:
    dataset: Dataset
    scores: Array  # (rows, components)
    prefix: str
    weights: Array | None

    @lazy
    def groups(self) -> dict[str, GroupPlaces]:
        timeline = self.dataset.timeline
        return {
            name: place_groups(self.scores, codes, len(category.levels), self.weights, timeline)
            for name, (category, codes) in self.dataset.groups.items()
        }

    @lazy
    def measures(self) -> dict[str, MeasurePlace]:
        return {
            name: place_measure(
                self.scores, self.values_of(name), self.weights, self.dataset.timeline
            )
            for name in self.dataset.variables.extra_measures
        }

    def values_of(self, measure: str) -> Array:
        return np.asarray(self.dataset.table.numbers([measure])[self.dataset.rows, 0])

    @property
    def correlations(self) -> dict[str, Array]:
        return {name: each.correlations for name, each in self.measures.items()}

    @property
    def categories(self) -> list[str]:
        """The supplementary ones."""
        return [name for name in self.groups if name in self.dataset.variables.extra_categories]

    @cached_property
    def differences(self) -> list[Difference]:
        """Those that are beyond chance and large enough to matter, the largest first."""
        found, columns = [], self.categories
        for column in columns:
            p_values = self.groups[column].p_values[:MOST_COMPARED]
            clear = np.flatnonzero(p_values * len(p_values) * len(columns) < LEVEL).tolist()
            found += [self._difference(column, at) for at in clear]
        found = [each for each in found if each.gap >= _LEAST_GAP and each.eta2 >= _LEAST_ETA2]
        return sorted(found, key=lambda each: -each.eta2)

    def _difference(self, column: str, at: int) -> Difference:
        (category, codes), places = self.dataset.groups[column], self.groups[column]
        tests = places.v_tests[:, at] * (places.sizes >= _FEWEST_ROWS)
        pair = tests.argmax(), tests.argmin()
        high, low = (category.levels[level] for level in pair)
        spread, eta2 = places.spreads[at], float(places.eta2[at])
        gap = float((places.centres[pair[0], at] - places.centres[pair[1], at]) / spread)
        # Their own variance, unless that of all groups is larger: a small group's may be near 0.
        own = np.mean([self.scores[codes == level, at].var() for level in pair]) / spread**2
        separates = eta2 >= 0.25 and gap >= _SEPARATED * np.sqrt(max(own, 1 - eta2))
        return Difference(column, at, high, low, gap, eta2, bool(separates))
