"""Charts of the columns themselves, before any component is named."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from eigenlens.analyses.pca.charts import columns, geometry
from eigenlens.analyses.pca.charts.geometry import Cloud
from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.arrays import Array, Indices, dense, sample_rows, standardise
from eigenlens.charts import scores
from eigenlens.charts.chart import Chart
from eigenlens.charts.columns import named_first, profiles, short_names_of
from eigenlens.charts.text import shorten
from eigenlens.checks.clusters.profiles import profile, rank_markers
from eigenlens.errors import InputError, option
from eigenlens.methods.pca.fit import fix_signs
from eigenlens.notes import quoted
from eigenlens.result.plots import Plots, chart
from eigenlens.result.styles import Color, RowNames, Style, as_list

_MOST_IN_HEATMAP = 30
_MOST_IN_MATRIX = 8
_MOST_PANELS = 12
_MOST_ROWS_TO_CHOOSE = 2000


class ColumnPlots(Plots[PCAEvidence]):
    @chart
    def correlations(self) -> Chart:
        """A heatmap of correlations, with related columns side by side."""
        return self._heatmap()

    def _heatmap(self, named: Sequence[str] = ()) -> Chart:
        check, order = self._evidence.column_correlations, self._evidence.column_groups.order
        leading = self._evidence.leading_columns
        leading = leading[np.isin(leading, order)]
        leading = named_first(leading, self._described(named), _MOST_IN_HEATMAP)
        order = order[np.isin(order, leading)]
        places = np.searchsorted(check.columns, order)
        matrix = check.matrix[np.ix_(places, places)]
        return columns.heatmap(matrix, self._short_names(order), len(self._dataset.columns))

    @chart
    def scatter_matrix(self, columns: Sequence[str] | None = None, **style: Unpack[Style]) -> Chart:
        """Each pair of some columns. By default, the four that lead the components."""
        chosen = (
            self._find(named) if (named := as_list(columns)) else self._evidence.leading_columns[:4]
        )
        if not 2 <= len(chosen) <= _MOST_IN_MATRIX:
            raise InputError(f"A scatter matrix takes 2 to {_MOST_IN_MATRIX} columns.")
        values, row_style = dense(self._dataset.values[:, chosen]), self._styles.row_style(**style)
        return scores.pairs(
            "The columns, pair by pair", values, self._short_names(chosen), row_style
        )

    @chart
    def vif(self) -> Chart:
        """Variance inflation factors of the columns, and of the components that replace them."""
        return self._vif()

    def _vif(self, named: Sequence[str] = ()) -> Chart:
        before, after = self._evidence.collinearity.vif, self._evidence.vif_after
        return columns.vif(before, after, self._names, self._described(named))

    @chart
    def groups(self, by: str | None = None) -> Chart:
        """How each group of a category column differs from the average row."""
        name = by or self._dataset.color
        if name is None:
            raise InputError(f"Name the column of groups with {option('by')}.")
        groups = self._styles.grouping(name)
        fit = self._evidence.fit
        profiled = profile(self._dataset.values, fit.center, fit.scale, groups.codes)
        means, largest = profiled.deviations, np.argsort(-np.bincount(groups.codes), kind="stable")
        markers = rank_markers(profiled.contrasts[largest])
        order = np.arange(len(means))
        if len(order) > _MOST_IN_MATRIX:  # then like stands beside like, in the order of PC1
            order = np.argsort(np.nan_to_num(means) @ self._evidence.fit.axes[0])
        levels, kind = [groups.levels[at].name for at in order.tolist()], shorten(groups.name)
        found = profiles(means[order], markers, levels, self._names, kind)
        return replace(found, title=f"What marks each group of {quoted(groups.name)}")

    @chart
    def geometry(
        self,
        x: str | None = None,
        y: str | None = None,
        *,
        row: str | int | None = None,
        regression: bool = False,
        by: str | None = None,
        color: Color = None,
    ) -> Chart:
        """Two columns with their ellipse and axes, then turned onto those axes.

        By default the columns are a closely correlated pair. `row` is traced through the turn.
        With `by`, there is instead a panel for each group, with the group's own axes.
        """
        chosen = self._choose([x, y])
        places, titles = self._standardised(chosen)
        if by is None:
            cloud, row_style = self._cloud(places), self._styles.row_style(color)
            wanted = row_style.highlighted if row is None else self._styles.find(row)
            # A row well off both axes, but no outlier, shows the turn best.
            offsets = np.abs(cloud.scores[row_style.shown]).prod(axis=1)
            clearest = row_style.shown[np.argsort(offsets)[int(0.98 * len(offsets))]]
            traced = int(wanted[0] if len(wanted) else clearest)
            return geometry.rotation(cloud, titles, row_style, traced, regression)
        clouds = {
            level.name: (self._cloud(places, rows), rows)
            for level, rows in self._styles.grouping(by).members()
            if len(rows) > 2 and np.ptp(places[rows], axis=0).any()
        }
        if not 0 < len(clouds) <= _MOST_PANELS:
            raise InputError(
                f"{option('by', by)} must give 1 to {_MOST_PANELS} groups of 3 rows or more."
            )
        row_style = self._styles.row_style(by if color is None else color)
        return geometry.by_group(clouds, titles, row_style, regression)

    @chart
    def cloud(
        self,
        x: str | None = None,
        y: str | None = None,
        z: str | None = None,
        *,
        color: Color = None,
        highlight: RowNames = None,
    ) -> Chart:
        """Three columns in 3-D, with the plane of their first two components."""
        places, titles = self._standardised(self._choose([x, y, z]))
        row_style = self._styles.row_style(color, None, highlight)
        return geometry.solid(self._cloud(places), titles, row_style)

    @property
    def _names(self) -> Sequence[str]:
        return self._dataset.recipe.descriptions

    def _described(self, names: Sequence[str]) -> list[int]:
        return [at for at, name in enumerate(self._names) if name in names]

    def _short_names(self, chosen: Indices) -> list[str]:
        return short_names_of(self._names, chosen)

    def _find(self, names: Sequence[str]) -> Indices:
        analysed = self._dataset.columns
        found = [
            name if name in analysed else self._dataset.table.find(name).name for name in names
        ]
        if idle := [name for name in found if name not in analysed]:
            raise InputError(f"{idle[0]!r} is not one of the analysed columns.")
        return np.array([analysed.index(name) for name in found], dtype=int)

    def _choose(self, names: Sequence[str | None]) -> Indices:
        """The named columns, made up to as many as `names` with the best correlated."""
        chosen = list(self._find([name for name in names if name is not None]))
        if len(set(chosen)) < len(chosen) or len(self._dataset.columns) < len(names):
            raise InputError(f"This chart needs {len(names)} different columns.")
        if len(self._dataset.columns) == len(names) and not chosen:
            return np.arange(len(names))
        pool = np.union1d(self._evidence.leading_columns[:_MOST_IN_HEATMAP], chosen).astype(int)
        rows = sample_rows(len(self._dataset.rows), _MOST_ROWS_TO_CHOOSE, seed=0)
        values = dense(self._dataset.filled[rows][:, pool])
        with np.errstate(invalid="ignore", divide="ignore"):  # a column may be flat in a sample
            strength = np.nan_to_num(np.abs(np.corrcoef(values.T)))
        # Near-copies make a bare line, so beyond 0.9 a closer pair is a worse one.
        strength -= 4 * (strength - 0.9).clip(0) + 9 * np.eye(len(pool))
        # A column of a few values makes stripes, not a cloud, so it is the last resort.
        stripy = np.array([len(np.unique(column)) < min(8, len(rows)) for column in values.T])
        strength -= stripy * 1.0 + stripy[:, None]
        chosen = chosen or [pool[strength.max(axis=1).round(9).argmax()]]
        while len(chosen) < len(names):
            chosen.append(pool[strength[np.isin(pool, chosen)].sum(axis=0).argmax()])
        return np.array(chosen)

    def _standardised(self, chosen: Indices) -> tuple[Array, list[str]]:
        fit = self._evidence.fit
        places = standardise(self._dataset.filled[:, chosen], fit.center[chosen], fit.scale[chosen])
        unit = "standardised" if self._dataset.options.scale else "centred"
        return places, [f"{name}, {unit}" for name in self._short_names(chosen)]

    def _cloud(self, places: Array, rows: Indices | slice = slice(None)) -> Cloud:
        weights = None if self._dataset.weights is None else self._dataset.weights[rows]
        variances, axes = np.linalg.eigh(np.cov(places[rows].T, aweights=weights))
        center = np.average(places[rows], axis=0, weights=weights)
        return Cloud(places, center, fix_signs(axes.T[::-1]), variances[::-1].clip(0))
