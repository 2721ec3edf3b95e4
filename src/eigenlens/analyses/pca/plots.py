"""The charts of a PCA."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from eigenlens.analyses.pca.charts import columns, distances, variance
from eigenlens.analyses.pca.column_plots import ColumnPlots
from eigenlens.analyses.pca.prose import READINGS
from eigenlens.arrays import Array, Indices
from eigenlens.charts import scores
from eigenlens.charts.chart import Chart
from eigenlens.charts.plot import Plot
from eigenlens.charts.scores import MOST_ARROWS, Plane, Scaling
from eigenlens.charts.text import shorten
from eigenlens.errors import InputError
from eigenlens.notes import counted, percent
from eigenlens.result.plots import Catalogue, chart
from eigenlens.result.styles import Style, as_list

_MOST_PANELS = 4
_MOST_ROTATED = 8
MOST_ITEMS = 150  # a rotated solution shows every column, up to so many


class PCAPlots(ColumnPlots):
    def _main(self) -> Plot:
        return self.biplot() if len(self._evidence.fit.axes) > 1 else self.loadings()

    @chart
    def scree(self) -> Chart:
        """Each component's share of the variance, with its interval, against shuffled columns."""
        found, intervals = self._evidence, self._evidence.intervals
        bounds = intervals.share_low, intervals.share_high
        return variance.scree(found.shares, found.chance, bounds, len(found.weaker_components))

    @chart
    def cumulative(self) -> Chart:
        """The running total of the shares, against the threshold."""
        found = self._evidence
        return variance.cumulative(found.shares, found.threshold, [found.kept])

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
        components = self._evidence.components
        plane, directions = self._plane(chosen), components.loadings[chosen].T
        if scaling == "correlation":
            spreads = 1 if components.rotation else np.sqrt(components.fit.variances[chosen])
            extra = None if plane.extra is None else plane.extra / spreads
            plane = replace(plane, places=plane.places / spreads, extra=extra)
            directions = components.correlations(chosen)
        row_style = self._styles.row_style(**style)
        return scores.biplot(
            self._title(chosen),
            plane,
            directions,
            self._names,
            row_style.close_up(plane.places) if close_up else row_style,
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
        row_style = self._styles.row_style(**style)
        return scores.scatter(self._title(chosen), self._plane(chosen), row_style, ellipses)

    @chart
    def score_pairs(self, components: Sequence[int] | None = None, **style: Unpack[Style]) -> Chart:
        """The rows on each pair of some components. By default, three or four."""
        count = min(max(self._evidence.drawn, 3), _MOST_PANELS, len(self._evidence.components))
        plane = self._plane(self._components(as_list(components) or range(1, count + 1)))
        if len(plane.titles) < 2:
            raise InputError("Pairs need at least two components.")
        row_style = self._styles.row_style(**style)
        title = "The components, pair by pair"
        return scores.pairs(title, plane.places, plane.titles, row_style)

    @chart
    def circle(self, x: int = 1, y: int = 2) -> Chart:
        """Each column's correlations with two components."""
        chosen, found = self._components([x, y]), self._evidence
        extra = {
            name: values[chosen]
            for name, values in found.comparisons.correlations.items()
            if chosen.max() < len(values) and np.isfinite(values).all()
        }
        correlations = found.components.correlations(chosen)
        return columns.correlation_circle(correlations, self._titles(chosen), self._names, extra)

    @chart
    def loadings(self, components: Sequence[int] | None = None) -> Chart:
        """The loadings, with bootstrap intervals for the principal components that were kept."""
        return self._loadings(self._some(components))

    def _loadings(self, chosen: Indices, named: Sequence[str] = ()) -> Chart:
        found, titles = self._evidence, self._titles(chosen)
        weights, marked = found.components.loadings[chosen], self._described(named)
        if "spectra" in self._dataset.kinds:
            return columns.loading_curves(weights, titles, *_scale_of(self._dataset.columns))
        if found.components.rotation:
            most = {} if named else {"most": MOST_ITEMS}
            return columns.loadings(
                weights, titles, self._names, [None] * len(chosen), marked, **most
            )
        low, high = found.intervals.loading_low, found.intervals.loading_high
        intervals = [(low[at], high[at]) if at < len(low) else None for at in chosen]
        return columns.loadings(weights, titles, self._names, intervals, marked)

    @property
    def _reading(self) -> str:
        """How to read the loadings."""
        if "spectra" in self._dataset.kinds:
            return READINGS["curves"]
        if self._evidence.components.rotation:
            return READINGS["loadings"]
        return READINGS["loadings"] + READINGS["intervals"]

    @chart
    def communalities(self) -> Chart:
        """The share of each column's variance that the kept components account for."""
        return columns.communalities(self._evidence.communalities, self._names, MOST_ITEMS)

    @chart
    def contributions(self, components: Sequence[int] | None = None) -> Chart:
        """Each column's share of each component."""
        chosen = self._some(components)
        weights = self._evidence.components.loadings[chosen]
        weights = weights / np.linalg.norm(weights, axis=1, keepdims=True)
        return columns.contributions(weights, self._titles(chosen), self._names)

    @chart
    def waterfall(self, row: str | int | None = None, component: int = 1) -> Chart:
        """One row's score, column by column. By default a highlighted row, else the farthest."""
        chosen, row_style = self._components([component]), self._styles.row_style()
        wanted = row_style.highlighted if row is None else self._styles.find(row)
        if not len(wanted):
            sizes = np.abs(self._evidence.score_columns(chosen)[row_style.shown])
            wanted = row_style.shown[[sizes.argmax()]]
        values = self._evidence.standardise(self._dataset.filled[wanted[:1]])[0]
        terms = values * self._evidence.components.weights[chosen[0]]
        name = self._dataset.names(wanted[:1])[0]
        return columns.waterfall(
            name, self._evidence.components.name(chosen[0]), terms, self._names
        )

    @chart
    def outliers(self, **style: Unpack[Style]) -> Chart:
        """Hotelling's T² against the residual Q, with their limits."""
        row_style = self._styles.row_style(**style)
        return distances.outliers(self._evidence.outliers, row_style)

    @chart
    def target(self) -> Chart:
        """How much of the target each component predicts."""
        check, name = self._evidence.target, str(self._dataset.variables.target)
        return variance.prediction(name, check.explained, self._evidence.kept)

    def _catalogue(self) -> Catalogue:
        found, dataset = self._evidence, self._dataset
        rank, measures = len(found.components), len(dataset.recipe.measures)
        allowed = {
            ("scree", "cumulative", "loadings", "contributions", "waterfall"): True,
            ("biplot", "scores", "circle"): rank > 1,
            ("communalities",): bool(found.rotate),
            ("score_pairs",): rank > 2,
            ("outliers",): not dataset.recipe.categories,
            ("correlations",): len(dataset.columns) > 1,
            ("scatter_matrix", "geometry"): measures > 1,
            ("cloud",): measures > 2,
            ("vif",): measures > 1 and found.collinearity_if_any is not None,
            ("groups",): dataset.color in dataset.groups,
            ("target",): dataset.variables.target is not None,
        }
        return {
            name: getattr(self, name) for names, can in allowed.items() if can for name in names
        }

    def _components(self, numbers: Sequence[int]) -> Indices:
        count = len(self._evidence.components)
        for number in numbers:
            if not isinstance(number, int | np.integer) or not 1 <= number <= count:
                known = counted(count, "component")
                raise InputError(f"There is no component {number!r}: this PCA has {known}, from 1.")
        if len(set(numbers)) < len(numbers):
            raise InputError("A chart cannot show the same component twice.")
        return np.array([number - 1 for number in numbers])

    def _some(self, numbers: Sequence[int] | None) -> Indices:
        most = _MOST_ROTATED if self._evidence.components.rotation else _MOST_PANELS
        usual = range(1, min(self._evidence.drawn, most) + 1)
        return self._components(as_list(numbers) or usual)

    def _titles(self, chosen: Indices) -> list[str]:
        return [self._evidence.components.title(at) for at in chosen]

    def _title(self, chosen: Indices) -> str:
        components = self._evidence.components
        held = percent(components.shares[chosen].sum())
        return f"{components.names(chosen)} hold {held} of the variance"

    def _plane(self, chosen: Indices) -> Plane:
        dataset, found, extra = self._dataset, self._evidence, None
        if len(dataset.extra_rows):
            extra = found.components.scores(dataset.extra.filled, chosen)
        return Plane(found.score_columns(chosen), self._titles(chosen), extra=extra)


def _scale_of(names: Sequence[str]) -> tuple[Array, str]:
    """The numbers in a spectrum's column names, such as wavelengths, or else their places."""
    found = [re.findall(r"\d+(?:\.\d+)?", name) for name in names]
    numbers = np.array([float(each[-1]) if each else np.nan for each in found])
    if (np.diff(numbers) > 0).all() or (np.diff(numbers) < 0).all():
        return numbers, f"Column, from {shorten(names[0])} to {shorten(names[-1])}"
    return np.arange(1.0, len(names) + 1), "Column, by its place"
