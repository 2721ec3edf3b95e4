"""The arrays and checks behind a PCA result. Each is computed when it is first asked for."""

from functools import cached_property
from typing import Any

import numpy as np

from eigenlens.analyses.pca.outlying import Outlying, outlying_rows
from eigenlens.arrays import Array, Indices, standardise
from eigenlens.charts.columns import take_turns
from eigenlens.checks import (
    bootstrap,
    chance,
    collinearity,
    correlation,
    groups,
    influence,
    outliers,
    rules,
    separation,
    shape,
    supplementary,
    target,
    weaker,
)
from eigenlens.checks.collinearity import Collinearity
from eigenlens.checks.fitted import Fitted
from eigenlens.dataset.dataset import Dataset
from eigenlens.errors import InputError, option
from eigenlens.methods.pca.fit import PCAFit
from eigenlens.methods.pca.imputation import CrossValidation, cross_validate
from eigenlens.methods.pca.rotation import Rotation, rotate
from eigenlens.methods.sampling import Standardised
from eigenlens.notes import counted
from eigenlens.result.evidence import Evidence, Projection, lazy

_MOST_PROJECTED = 6


class PCAEvidence(Evidence):
    def __init__(
        self, dataset: Dataset, fit: PCAFit, kept: int | None, threshold: float, rotate: str | None
    ) -> None:
        """`kept` None keeps the components above chance, and at least two to draw."""
        super().__init__(dataset)
        self.fit, self.threshold, self.rotate = fit, threshold, rotate
        self.asked = kept
        self._common: dict[str, Any] = {"weights": dataset.weights, "seed": dataset.options.seed}

    @property
    def description(self) -> str:
        divisor = "n − 1" if self.fit.ddof else "n"
        return f"PCA ({counted(self.kept, 'component')} kept, divisor {divisor})"

    def unusual_rows(self) -> Indices:
        return self.outliers.flagged

    @cached_property
    def projection(self) -> Projection:
        return Projection(self.fit, self.score_columns(self.shown), self.leading_columns)

    @property
    def shown(self) -> Indices:
        """The components that a report can show: the kept ones, and a third to compare with."""
        return np.arange(min(max(self.drawn, 3), _MOST_PROJECTED, len(self.fit.axes)))

    @cached_property
    def leading_columns(self) -> Indices:
        """All columns: the closest to each component in turn, then the next closest, and so on."""
        return take_turns(self.correlations.T)

    def score_columns(self, chosen: Indices) -> Array:
        """Every row's scores on these components (from 0), whether or not they were kept."""
        if chosen.max() < self.drawn:
            return self.scores[:, chosen]
        return self.fit.scores(self.dataset.filled, int(chosen.max()) + 1)[:, chosen]

    @cached_property
    def kept(self) -> int:
        return self.asked or min(max(self.above_chance, 2), len(self.fit.axes))

    @property
    def above_chance(self) -> int:
        return min(self.chance.above_chance, len(self.fit.variances))

    @property
    def drawn(self) -> int:
        """As `kept`, but a chart needs two."""
        return min(max(self.kept, 2), len(self.fit.axes))

    @property
    def shares(self) -> Array:
        return self.fit.variances / self.fit.total

    @lazy
    def scores(self) -> Array:
        """(rows, drawn)."""
        return self.fit.scores(self.dataset.filled, self.drawn)

    @cached_property
    def correlations(self) -> Array:
        """(columns, drawn), between columns and components."""
        return self.fit.correlations(np.arange(self.drawn))

    def standardise(self, values: Array) -> Array:
        return standardise(values, self.fit.center, self.fit.scale)

    @cached_property
    def observed(self) -> Standardised:
        """The standardised rows, with NaN where a cell was filled."""
        return Standardised(self.dataset.values, self.fit.center, self.fit.scale)

    @property
    def _shuffling(self) -> dict[str, Any]:
        scaled = self.dataset.options.scale is True or not self.dataset.recipe.measures
        return self._common | {"scaled": scaled, "blocks": self.dataset.blocks}

    @lazy
    def chance(self) -> chance.ShuffleTest:
        return chance.shuffle_test(self.observed, **self._shuffling)

    @lazy
    def weaker(self) -> weaker.Weaker:
        return weaker.weaker_structure(self.observed, self.above_chance, **self._shuffling)

    @lazy
    def rules(self) -> rules.Rules:
        return rules.component_rules(self.fit, self.threshold)

    @lazy
    def cross_validation(self) -> CrossValidation:
        return cross_validate(
            self.observed, scale=False, blocks=self.dataset.blocks, **self._common
        )

    @cached_property
    def _fitted(self) -> Fitted:
        rescale, complete = self.dataset.divisors is not False, not self.dataset.gaps
        return Fitted(self.observed, self.fit, rescale=rescale, complete=complete, **self._common)

    @lazy
    def intervals(self) -> bootstrap.Bootstrap:
        return bootstrap.bootstrap(self._fitted, self.drawn)

    @lazy
    def close_pairs(self) -> tuple[tuple[int, int], ...]:
        return separation.close_pairs(self._fitted, self.drawn)

    @lazy
    def outliers(self) -> outliers.Outliers:
        return outliers.find_outliers(
            self.observed, self.fit, self.kept, weights=self.dataset.weights
        )

    @lazy
    def outlying(self) -> Outlying:
        return outlying_rows(self.dataset, self.observed, self.outliers)

    @lazy
    def long_tails(self) -> influence.LongTails | None:
        return influence.long_tails(self._fitted, self.outliers)

    @lazy
    def steering(self) -> tuple[influence.Steering, ...]:
        return influence.steering_rows(self._fitted, self.outliers)

    @lazy
    def column_correlations(self) -> correlation.Correlations:
        return correlation.correlate(self._fitted)

    @lazy
    def column_groups(self) -> groups.ColumnGroups:
        return groups.column_groups(self.column_correlations, self.fit)

    @lazy
    def collinearity(self) -> Collinearity:
        """Raises InputError where there is no such thing."""
        if self.dataset.recipe.categories:
            raise InputError("VIF, KMO and Bartlett's test are for measures, not for categories.")
        return collinearity.collinearity(self._fitted)

    @cached_property
    def collinearity_if_any(self) -> Collinearity | None:
        try:
            return self.collinearity
        except InputError:
            return None

    @lazy
    def vif_after(self) -> Array:
        spread = np.cov(self.scores[:, : self.kept], rowvar=False, aweights=self.dataset.weights)
        return collinearity.inflation_factors(spread)

    @lazy
    def unflattered(self) -> PCAFit:
        """The fit, with the scatter that filled cells lack put back into its variances."""
        if self.dataset.options.missing == "mean":  # which weakens the components instead
            return self.fit
        scatter = self.dataset.scatter
        return scatter.added_to(self.fit, self.dataset.weights) if scatter else self.fit

    @lazy
    def dimension(self) -> shape.Dimension:
        return shape.dimension(self.unflattered)

    @lazy
    def curvature(self) -> shape.Curvature | None:
        if self.dataset.recipe.categories:
            return None
        return shape.curvature(self.observed, **self._common)

    @lazy
    def target(self) -> target.TargetCheck:
        dataset, name = self.dataset, self.dataset.parts.target
        if name is None:
            raise InputError(f"Name the column to predict with {option('target')}.")
        if name in dataset.groups:
            values = np.where((codes := dataset.groups[name][1]) < 0, np.nan, codes)
        else:
            values = dataset.table.numbers([name])[dataset.rows, 0]
        categorical = name in dataset.groups
        return target.target_check(self._fitted, self.kept, values, categorical=categorical)

    @lazy
    def group_places(self) -> dict[str, supplementary.GroupPlaces]:
        return {
            name: supplementary.place_groups(
                self.scores, codes, len(category.levels), self.dataset.weights
            )
            for name, (category, codes) in self.dataset.groups.items()
        }

    @lazy
    def extra_measures(self) -> dict[str, supplementary.MeasurePlace]:
        dataset, names = self.dataset, self.dataset.parts.extra_measures
        columns = dataset.table.numbers(names)[dataset.rows].T
        return {
            name: supplementary.place_measure(self.scores, column, dataset.weights)
            for name, column in zip(names, columns, strict=True)
        }

    @property
    def extra_correlations(self) -> dict[str, Array]:
        return {name: each.correlations for name, each in self.extra_measures.items()}

    def rotation(self, method: str) -> Rotation:
        return rotate(self.fit.axes[: self.kept], self.fit.variances[: self.kept], method)
