"""The arrays and checks behind a PCA result. Each is computed when it is first asked for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenlens.analyses.pca.comparisons import Comparisons
from eigenlens.analyses.pca.components import Components, flip_signs
from eigenlens.analyses.pca.outlying import Outlying, outlying_rows
from eigenlens.arrays import Array, Indices, dense, sample_rows, standardise
from eigenlens.charts.columns import interleave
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
    serial,
    shape,
    target,
    weaker,
)
from eigenlens.checks.arch import Arch, find_arch
from eigenlens.checks.collinearity import Collinearity
from eigenlens.checks.design_effect import design_effects
from eigenlens.checks.fitted import Fitted
from eigenlens.dataset.dataset import Dataset
from eigenlens.errors import InputError, option
from eigenlens.methods.pca.fit import PCAFit, fit_pca
from eigenlens.methods.pca.imputation import CrossValidation, cross_validate
from eigenlens.methods.pca.rotation import Rotation, rotate
from eigenlens.methods.sampling import Standardised, rows_within
from eigenlens.notes import counted, cut
from eigenlens.result.evidence import Evidence, Projection, lazy

_MOST_PROJECTED = 6
_MOST_RETRIED = 10_000_000  # cells
_MOST_CASES = 20_000
_WORTH_CORRECTING = 0.01  # of the variance


class PCAEvidence(Evidence):
    def __init__(
        self,
        dataset: Dataset,
        fit: PCAFit,
        kept: int | None,
        threshold: float,
        rotate: str | None,
        flip: Sequence[str],
        again: Callable[..., "PCAEvidence"],
    ) -> None:
        """`kept` None keeps the components above chance, and at least two to draw.

        `flip` names rotated components, and `again` repeats the analysis with some options changed.
        """
        super().__init__(dataset)
        self.fit, self.asked, self.threshold, self.rotate = fit, kept, threshold, rotate
        self._flip, self._again = flip, again
        self._common: dict[str, Any] = {"weights": dataset.weights, "seed": dataset.options.seed}

    def retried(self, **options: Any) -> "PCAEvidence | None":
        """What the user would get with these options. None if they are refused, or too costly."""
        if self.dataset.passes or np.prod(self.dataset.values.shape) > _MOST_RETRIED:
            return None
        try:
            return self._again(**options, threads=self.dataset.options.threads)
        except InputError:
            return None

    @property
    def description(self) -> str:
        divisor = "n − 1" if self.fit.ddof else "n"
        return f"PCA ({counted(self.kept, 'component')} kept, divisor {divisor})"

    def unusual_rows(self) -> Indices:
        return self.outliers.flagged

    @cached_property
    def projection(self) -> Projection:
        shown, components = self.shown, self.components
        names, weights = [components.name(at) for at in shown], components.weights[shown]
        scores = self.score_columns(shown)
        return Projection(self.fit, self.shares, names, weights, scores, self.leading_columns)

    @cached_property
    def components(self) -> Components:
        """Those that sentences and charts speak of. A single one has nothing to turn against."""
        if not self.rotate or self.kept < 2:
            return Components.principal(self.fit, self.shares)
        held = self.shares[: self.kept].sum()
        return Components.rotated(self.fit, held, self.rotation(self.rotate))

    @property
    def shown(self) -> Indices:
        """The components that a report can show: the kept ones, and a third to compare with."""
        return np.arange(min(max(self.drawn, 3), _MOST_PROJECTED, len(self.components)))

    @cached_property
    def leading_columns(self) -> Indices:
        """All columns: the closest to each component in turn, then the next closest, and so on."""
        return interleave(self.components.correlations(np.arange(self.drawn)).T)

    def score_columns(self, chosen: Indices) -> Array:
        """Every row's scores on these of `components` (from 0), whether or not they were kept."""
        if chosen.max() < self.drawn:
            return self.comparisons.scores[:, chosen]
        return self.components.scores(self.dataset.filled, chosen)

    @cached_property
    def kept(self) -> int:
        return self.asked or min(max(self.above_chance, 2), len(self.fit.axes))

    @property
    def above_chance(self) -> int:
        count = self.chance.above_chance
        return min(count, len(self.fit.variances)) if self.fit.complete else count

    @property
    def real(self) -> list[int]:
        """The components above chance, from 0."""
        return [at for at in range(self.above_chance) if at not in self.chance.passed_over]

    @property
    def weaker_components(self) -> list[int]:
        return list(range(self.above_chance, len(self.shares)))[: self.weaker.count]

    @property
    def drawn(self) -> int:
        """As `kept`, but a chart needs two."""
        return min(max(self.kept, 2), len(self.fit.axes))

    @lazy
    def _longer_fit(self) -> PCAFit:
        """If an iterative solver stopped short of the real components, a fit that has them all."""
        fit = self.fit
        if fit.complete or len(fit.variances) >= (wanted := self.above_chance + self.weaker.count):
            return fit
        rough = {"n_components": wanted, "tolerance": 1e-3, **self._common}  # enough for a share
        return fit_pca(self.dataset.every_row, scale=fit.scale, ddof=fit.ddof, **rough)

    @property
    def shares_as_filled(self) -> Array:
        return self._longer_fit.variances / self.fit.total

    @lazy
    def if_complete(self) -> PCAFit:
        """The fit as it would be with every cell known, where that differs enough to matter."""
        # Column means, unlike best guesses, weaken the components.
        if self.dataset.options.missing == "mean" or not (scatter := self.dataset.scatter):
            return self.fit
        fit = scatter.added_to(self._longer_fit, self.dataset.weights)
        overstated = np.cumsum(self.shares_as_filled - fit.variances / fit.total).max()
        return fit if overstated >= _WORTH_CORRECTING else self.fit

    @property
    def corrected(self) -> bool:
        return self.if_complete is not self.fit

    @cached_property
    def shares(self) -> Array:
        """Of the variance, as every sentence and chart gives them."""
        fit = self.if_complete if self.corrected else self._longer_fit
        return fit.variances / fit.total

    @lazy
    def scores(self) -> Array:
        """(rows, drawn)."""
        return self.fit.scores(self.dataset.filled, self.drawn)

    @cached_property
    def correlations(self) -> Array:
        """(columns, drawn), between columns and components."""
        return self.fit.correlations(np.arange(self.drawn))

    def called(self, names: Iterable[str]) -> list[str]:
        """Rows' names for a sentence, where a bare number would read as a figure."""
        label = self.dataset.variables.label or ""
        return [
            f"{cut(label)} {x}".strip() if x.isdecimal() else f"“{cut(x)}”" if ", " in x else cut(x)
            for x in names
        ]

    def standardise(self, values: Array) -> Array:
        return standardise(values, self.fit.center, self.fit.scale)

    @cached_property
    def observed(self) -> Standardised:
        """The standardised rows, with NaN where a cell was filled."""
        return Standardised(self.dataset.values, self.fit.center, self.fit.scale)

    @cached_property
    def _cases(self) -> Fitted:
        """What is resampled or shuffled. A line of a frequency table counts as its cases."""
        dataset, fitted = self.dataset, self._fitted
        if "frequencies" not in dataset.kinds or dataset.weights is None or dataset.timeline:
            return fitted
        ends = np.cumsum(dataset.weights)
        lines = np.searchsorted(ends, sample_rows(int(ends[-1]), _MOST_CASES, fitted.seed), "right")
        table = replace(self.observed, values=dataset.values[lines])
        return replace(fitted, table=table, weights=None)

    @property
    def _shuffling(self) -> dict[str, Any]:
        dataset, cases = self.dataset, self._cases
        scaled = dataset.options.scale is True or not dataset.recipe.measures
        rows = {"standardised": cases.table, "weights": cases.weights, "seed": cases.seed}
        return rows | {"scaled": scaled, "blocks": dataset.recipe.blocks}

    @lazy
    def chance(self) -> chance.ShuffleTest:
        if (timeline := self.dataset.timeline) is not None:
            return serial.serial_test(timeline=timeline, **self._shuffling)
        return chance.shuffle_test(**self._shuffling)

    @lazy
    def weaker(self) -> weaker.Weaker:
        if self.dataset.timeline is not None:  # that test takes the rows to be independent
            return weaker.Weaker(0, *self.observed.shape)
        return weaker.weaker_structure(above_chance=self.above_chance, **self._shuffling)

    @lazy
    def rules(self) -> rules.Rules:
        enough = rules.count_for_share(self.shares, 1, self.threshold)
        return replace(rules.component_rules(self.fit, self.threshold), threshold=enough)

    @lazy
    def cross_validation(self) -> CrossValidation:
        return cross_validate(
            self.observed, scale=False, blocks=self.dataset.recipe.blocks, **self._common
        )

    @cached_property
    def _fitted(self) -> Fitted:
        rescale, complete = self.dataset.divisors is not False, not self.dataset.gaps
        return Fitted(self.observed, self.fit, rescale=rescale, complete=complete, **self._common)

    @lazy
    def _design_effects(self) -> Array | None:
        timeline = self.dataset.timeline
        return design_effects(self.scores, self.scores, timeline) if timeline else None

    @lazy
    def intervals(self) -> bootstrap.Bootstrap:
        return bootstrap.bootstrap(self._cases, self.drawn, effects=self._design_effects)

    @lazy
    def close_pairs(self) -> tuple[tuple[int, int], ...]:
        return separation.close_pairs(self._cases, self.drawn, self._design_effects)

    @lazy
    def outliers(self) -> outliers.Outliers:
        # A component that is kept only to be drawn, or the last of all, is no part of the pattern.
        count = min(self.asked or self.above_chance or 2, self.kept, len(self.dataset.columns) - 1)
        weights = self.dataset.weights
        return outliers.find_outliers(self.observed, self.fit, max(count, 1), weights=weights)

    @lazy
    def outlying(self) -> Outlying:
        return outlying_rows(self.dataset, self.observed, self.outliers)

    @lazy
    def long_tailed(self) -> Indices:
        values = self.dataset.values
        rows = sample_rows(
            values.shape[0], rows_within(500_000, values.shape[1]), self._common["seed"]
        )
        return influence.long_tailed(dense(values[rows]))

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
    def dimension(self) -> shape.Dimension:
        return shape.dimension(self.if_complete)

    @lazy
    def arch(self) -> Arch | None:
        if self.rotate or self.dataset.timeline or self.above_chance + self.weaker.count < 2:
            return None
        return find_arch(self.scores[:, :4], self.dataset.options.seed)

    @lazy
    def curvature(self) -> shape.Curvature | None:
        if self.dataset.recipe.categories or self.dataset.timeline:  # any path is a curve
            return None
        return shape.curvature(self.observed, **self._common)

    @lazy
    def target(self) -> target.TargetCheck:
        dataset, name = self.dataset, self.dataset.variables.target
        if name is None:
            raise InputError(f"Name the column to predict with {option('target')}.")
        if name in dataset.groups:
            values = np.where((codes := dataset.groups[name][1]) < 0, np.nan, codes)
        else:
            values = dataset.table.numbers([name])[dataset.rows, 0]
        categorical = name in dataset.groups
        return target.target_check(
            self._fitted, self.kept, values, categorical=categorical, timeline=dataset.timeline
        )

    @cached_property
    def pc_comparisons(self) -> Comparisons:
        return Comparisons(self.dataset, self.scores, "PC", self.dataset.weights)

    @lazy
    def comparisons(self) -> Comparisons:
        """As `pc_comparisons`, for the rotated components if there are any."""
        if not self.components.rotation:
            return self.pc_comparisons
        scores = self.components.scores(self.dataset.filled, np.arange(self.kept))
        return Comparisons(self.dataset, scores, "RC", self.dataset.weights)

    @property
    def communalities(self) -> Array:
        """The share of each column's variance that the kept components account for."""
        return np.asarray((self.correlations[:, : self.kept] ** 2).sum(axis=1))

    def rotation(self, method: str) -> Rotation:
        turned = rotate(self.fit.axes[: self.kept], self.fit.variances[: self.kept], method)
        signs = flip_signs(self._flip if method == self.rotate else (), "RC", self.kept)
        correlations = turned.correlations * np.outer(signs, signs)
        return Rotation(
            turned.loadings * signs, correlations, turned.variances, turned.weights * signs
        )
