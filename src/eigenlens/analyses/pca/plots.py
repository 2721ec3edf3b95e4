"""The charts of a PCA."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from eigenlens.analyses.pca.column_plots import ColumnPlots
from eigenlens.arrays import Indices
from eigenlens.charts import columns, evidence, scores, variance
from eigenlens.charts.chart import Chart
from eigenlens.charts.plot import Plot
from eigenlens.charts.scores import MOST_ARROWS, Plane, Scaling
from eigenlens.errors import InputError
from eigenlens.notes import counted, listed, percent
from eigenlens.result.plots import Catalogue, chart, component_title
from eigenlens.result.styles import Style, as_list

_MOST_PANELS = 4


class PCAPlots(ColumnPlots):
    def _main(self) -> Plot:
        return self.biplot() if len(self._evidence.fit.axes) > 1 else self.loadings()

    @chart
    def scree(self) -> Chart:
        """Each component's share of the variance, with its interval, against shuffled columns."""
        found, intervals = self._evidence, self._evidence.intervals
        bounds = intervals.share_low, intervals.share_high
        return variance.scree(found.shares, found.chance, bounds)

    @chart
    def cumulative(self) -> Chart:
        """The running total of the shares, against the threshold."""
        return variance.cumulative(self._evidence.shares, self._evidence.threshold)

    @chart
    def biplot(
        self,
        x: int = 1,
        y: int = 2,
        *,
        ellipses: bool | None = None,
        scaling: Scaling = "distance",
        arrows: int = MOST_ARROWS,
        close_up: bool = False,
        **style: Unpack[Style],
    ) -> Chart:
        """Rows as dots and columns as arrows, on components `x` and `y`.

        "distance" scaling keeps the distances between rows, and "correlation" scaling the angles
        between columns. Ellipses are drawn by default for up to six groups. `close_up` leaves
        out a few far rows, if they would shrink the rest.
        """
        chosen = self._components([x, y])
        plane, directions = self._plane(chosen), self._evidence.fit.axes[chosen].T
        if scaling == "correlation":
            spreads = np.sqrt(self._evidence.fit.variances[chosen])
            extra = None if plane.extra is None else plane.extra / spreads
            plane = replace(plane, places=plane.places / spreads, extra=extra)
            directions = self._evidence.fit.correlations(chosen)
        looks = self._styles.looks(**style)
        return scores.biplot(
            self._title(chosen),
            plane,
            directions,
            self._names,
            looks.close_up(plane.places) if close_up else looks,
            scaling=scaling,
            ellipses=ellipses,
            arrows=arrows,
        )

    @chart
    def scores(
        self,
        x: int = 1,
        y: int = 2,
        z: int | None = None,
        *,
        ellipses: bool | None = False,
        **style: Unpack[Style],
    ) -> Chart:
        """The rows on two components, or on three."""
        chosen = self._components([x, y] if z is None else [x, y, z])
        looks = self._styles.looks(**style)
        return scores.scatter(self._title(chosen), self._plane(chosen), looks, ellipses)

    @chart
    def score_pairs(self, components: Sequence[int] | None = None, **style: Unpack[Style]) -> Chart:
        """The rows on each pair of some components. By default, three or four."""
        count = min(max(self._evidence.drawn, 3), _MOST_PANELS, len(self._evidence.fit.axes))
        plane = self._plane(self._components(as_list(components) or range(1, count + 1)))
        if len(plane.titles) < 2:
            raise InputError("Pairs need at least two components.")
        looks = self._styles.looks(**style)
        title = "The components, pair by pair"
        return scores.pairs(title, plane.places, plane.titles, looks)

    @chart
    def circle(self, x: int = 1, y: int = 2) -> Chart:
        """Each column's correlations with two components."""
        chosen, found = self._components([x, y]), self._evidence
        extra = {
            name: values[chosen]
            for name, values in found.extra_correlations.items()
            if chosen.max() < len(values) and np.isfinite(values).all()
        }
        correlations = found.fit.correlations(chosen)
        return columns.correlation_circle(correlations, self._titles(chosen), self._names, extra)

    @chart
    def loadings(self, components: Sequence[int] | None = None) -> Chart:
        """The loadings, with bootstrap intervals for the components that were kept."""
        chosen, bounds = self._some(components), self._evidence.intervals
        intervals = [
            (bounds.loading_low[at], bounds.loading_high[at])
            if at < len(bounds.loading_low)
            else None
            for at in chosen
        ]
        weights = self._evidence.fit.axes[chosen]
        return columns.loadings(weights, self._titles(chosen), self._names, intervals)

    @chart
    def contributions(self, components: Sequence[int] | None = None) -> Chart:
        """Each column's share of each component."""
        chosen = self._some(components)
        weights = self._evidence.fit.axes[chosen]
        return columns.contributions(weights, self._titles(chosen), self._names)

    @chart
    def waterfall(self, row: str | int | None = None, component: int = 1) -> Chart:
        """One row's score, column by column. By default a highlighted row, else the farthest."""
        chosen, looks = self._components([component]), self._styles.looks()
        wanted = looks.highlighted if row is None else self._styles.find(row)
        if not len(wanted):
            wanted = looks.shown[
                [np.abs(self._evidence.score_columns(chosen)[looks.shown]).argmax()]
            ]
        values = self._evidence.standardise(self._dataset.filled[wanted[:1]])[0]
        terms = values * self._evidence.fit.axes[chosen[0]]
        name = self._dataset.names(wanted[:1])[0]
        return columns.waterfall(name, f"PC{component}", terms, self._names)

    @chart
    def outliers(self, **style: Unpack[Style]) -> Chart:
        """Hotelling's T² against the residual Q, with their limits."""
        looks = self._styles.looks(**style)
        return evidence.outliers(self._evidence.outliers, looks)

    @chart
    def target(self) -> Chart:
        """How much of the target each component predicts."""
        check, name = self._evidence.target, str(self._dataset.parts.target)
        return variance.prediction(name, check.explained, self._evidence.kept)

    def _catalogue(self) -> Catalogue:
        found, dataset = self._evidence, self._dataset
        rank, measures = len(found.fit.axes), len(dataset.recipe.measures)
        allowed = {
            ("scree", "cumulative", "loadings", "contributions", "waterfall"): True,
            ("biplot", "scores", "circle"): rank > 1,
            ("score_pairs",): rank > 2,
            ("outliers",): not dataset.recipe.categories,
            ("correlations",): len(dataset.columns) > 1,
            ("scatter_matrix", "geometry"): measures > 1,
            ("cloud",): measures > 2,
            ("vif",): measures > 1 and found.collinearity_if_any is not None,
            ("groups",): dataset.color in dataset.groups,
            ("target",): dataset.parts.target is not None,
        }
        return {
            name: getattr(self, name) for names, can in allowed.items() if can for name in names
        }

    def _components(self, numbers: Sequence[int]) -> Indices:
        count = len(self._evidence.fit.axes)
        for number in numbers:
            if not isinstance(number, int | np.integer) or not 1 <= number <= count:
                known = counted(count, "component")
                raise InputError(f"There is no component {number!r}: this PCA has {known}, from 1.")
        if len(set(numbers)) < len(numbers):
            raise InputError("A chart cannot show the same component twice.")
        return np.array([number - 1 for number in numbers])

    def _some(self, numbers: Sequence[int] | None) -> Indices:
        usual = range(1, min(self._evidence.drawn, _MOST_PANELS) + 1)
        return self._components(as_list(numbers) or usual)

    def _titles(self, chosen: Indices) -> list[str]:
        return [component_title("PC", at, self._evidence.shares) for at in chosen]

    def _title(self, chosen: Indices) -> str:
        held = percent(self._evidence.shares[chosen].sum())
        return f"{listed([f'PC{at + 1}' for at in chosen])} hold {held} of the variance"

    def _plane(self, chosen: Indices) -> Plane:
        dataset, fit, extra = self._dataset, self._evidence.fit, None
        if len(dataset.extra_rows):
            extra = fit.scores(dataset.extra.filled, int(chosen.max()) + 1)[:, chosen]
        return Plane(self._evidence.score_columns(chosen), self._titles(chosen), extra=extra)
