"""The tables of a PCA result, labelled with the user's own names."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from eigenlens.analyses.pca.comparisons import Comparisons
from eigenlens.analyses.pca.evidence import PCAEvidence
from eigenlens.arrays import Array, dense
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.frames import Frame, named_frame, numbered, plain_frame
from eigenlens.dataset.recipe import Recipe
from eigenlens.errors import InputError
from eigenlens.limits import check_memory
from eigenlens.notes import percent
from eigenlens.parallel import chunks


class PCATables:
    """Each table is the caller's kind of frame, and has a column for each kept component."""

    dataset: Dataset
    _evidence: PCAEvidence
    whiten: bool

    @property
    def n_components(self) -> int:
        """How many components were kept."""
        return self._evidence.kept

    @property
    def variance(self) -> Frame:
        """Every component's eigenvalue, standard deviation, share and cumulative share.

        Where filled cells overstate the shares, `proportion_if_complete` has the corrected ones.
        """
        found, variances = self._evidence, self._evidence.fit.variances
        shares = variances / found.fit.total
        columns = {"eigenvalue": variances, "sd": np.sqrt(variances), "proportion": shares}
        columns["cumulative"] = np.cumsum(shares)
        if found.corrected:
            columns["proportion_if_complete"] = found.shares[: len(shares)]
        return self._by_component(columns)

    @property
    def communalities(self) -> Frame:
        """The share of each column's variance that the kept components account for."""
        return self.dataset.column_frame({"communality": self._evidence.communalities})

    @property
    def gradient(self) -> Frame:
        """Where PC2 is an arch of PC1, each row's place along that arch, from 0 to 1."""
        self.dataset.need_every_row("The gradient")
        if not (arch := self._evidence.arch):
            raise InputError("These rows do not lie along an arch, so they have no one gradient.")
        return self.dataset.row_frame({"gradient": arch.positions})

    @property
    def loadings(self) -> Frame:
        """The unit-length weights of the columns."""
        return self._by_column(self._axes.T)

    @property
    def correlations(self) -> Frame:
        """Between each column and each component."""
        return self._by_column(self._evidence.correlations)

    @property
    def contributions(self) -> Frame:
        """The percentage of each component that each column supplies."""
        return self._by_column(100 * self._axes.T**2)

    @property
    def cos2(self) -> Frame:
        """The share of each column's variance that each component shows."""
        return self._by_column(self._evidence.correlations**2)

    @property
    def row_contributions(self) -> Frame:
        """The percentage of each component that each row supplies."""
        weights = self.dataset.weights
        squares = self._scores**2 * (1 if weights is None else weights[:, None])
        return self.dataset.row_frame(numbered("PC", 100 * squares / squares.sum(axis=0)))

    @property
    def row_cos2(self) -> Frame:
        """The share of each row's squared distance from the centre that each component shows."""
        return self.dataset.row_frame(numbered("PC", self._cos2(self._scores, self.dataset.filled)))

    @property
    def covariance_matrix(self) -> Frame:
        """Between the prepared columns, before scaling."""
        scale = self._evidence.fit.scale
        return self._square(self._scaled_covariance() * np.outer(scale, scale))

    @property
    def correlation_matrix(self) -> Frame:
        """Between the prepared columns."""
        spreads = np.sqrt(self._evidence.fit.column_variances)
        spreads[spreads == 0] = np.nan
        return self._square(self._scaled_covariance() / np.outer(spreads, spreads))

    @property
    def categories(self) -> Frame:
        """Each level of each category column: its centre, and its v-test (beyond ±2 is notable)."""
        columns: dict[str, list[Any]] = {"column": [], "level": [], "rows": []}
        kept, fit = self.n_components, self._evidence.fit
        for name, places in self._evidence.pc_comparisons.groups.items():
            category, codes = self.dataset.groups[name]
            centres, v_tests = places.centres[:, :kept], places.v_tests[:, :kept]
            if self.dataset.recipe.measures:
                cos2 = self._cos2(centres, self._level_means(codes, len(centres)))
            else:  # MCA sees a level as a column, and gives its principal coordinates
                centres, cos2 = centres / np.sqrt(fit.variances[:kept]), places.cos2[:, :kept]
            part = {"column": [name] * len(centres), "level": category.levels, "rows": places.sizes}
            part |= numbered("PC", centres) | numbered("v_test", v_tests) | numbered("cos2_", cos2)
            if self._evidence.components.rotation:
                part |= numbered("RC", self._evidence.comparisons.groups[name].centres)
            for key, values in part.items():
                columns.setdefault(key, []).extend(np.asarray(values).tolist())
        return plain_frame(self.dataset.table, columns)

    @property
    def eta2(self) -> Frame:
        """The share of each component's variance that lies between a column's categories."""
        return self._by_name(lambda found: {name: x.eta2 for name, x in found.groups.items()})

    @property
    def supplementary_columns(self) -> Frame:
        """Correlations of the measures that did not shape the components."""
        return self._by_name(lambda found: found.correlations)

    @property
    def vif(self) -> Frame:
        """Each column's variance inflation factor, and its KMO measure of sampling adequacy."""
        check = self._evidence.collinearity
        kmo = np.full(len(check.vif), np.nan) if check.column_kmo is None else check.column_kmo
        return self.dataset.column_frame({"vif": check.vif, "kmo": kmo})

    @property
    def vif_after(self) -> Frame:
        """The same for the kept components, which are uncorrelated."""
        return self._by_component({"vif": self._evidence.vif_after})

    @property
    def rules(self) -> Frame:
        """How many components each rule would keep."""
        evidence, rules = self._evidence, self._evidence.rules
        counts = {
            "above chance (shuffled columns)": evidence.above_chance,
            "with weaker structure": evidence.above_chance + evidence.weaker.count,
            f"{percent(evidence.threshold)} of the variance": rules.threshold,
            "Kaiser": rules.kaiser,
            "elbow": rules.elbow,
            "Gavish-Donoho": rules.gavish_donoho,
            "cross-validation": evidence.cross_validation.best,
        }
        columns = {"components": [None if each is None else int(each) for each in counts.values()]}
        return named_frame(self.dataset.table, "rule", list(counts), columns)

    @property
    def chance(self) -> Frame:
        """Each component's share beside the 5th, 50th and 95th percentiles of shuffled tables'."""
        test = self._evidence.chance
        names = ("observed", "low", "median", "high")
        return self._by_component({name: getattr(test, name) for name in names})

    @property
    def variance_intervals(self) -> Frame:
        """95% bootstrap intervals for the kept components' shares."""
        found, kept = self._evidence.intervals, self.n_components
        columns = {"proportion": self._evidence.shares_as_filled, "low": found.share_low}
        columns["high"] = found.share_high
        return self._by_component({name: values[:kept] for name, values in columns.items()})

    @property
    def loading_intervals(self) -> Frame:
        """95% bootstrap intervals for the loadings."""
        found, columns = self._evidence.intervals, {}
        for component, axis in enumerate(self._axes):
            name = f"PC{component + 1}"
            columns[name] = axis
            columns[f"{name}_low"] = found.loading_low[component]
            columns[f"{name}_high"] = found.loading_high[component]
        return self.dataset.column_frame(columns)

    @property
    def outliers(self) -> Frame:
        """The rows beyond the limit of T² or Q, worst first. Rows count from 1."""
        return plain_frame(self.dataset.table, self._outlier_columns())

    def _outlier_columns(self) -> dict[str, Any]:
        outlying = self._evidence.outlying
        flagged = outlying.found.flagged
        return {
            "row": outlying.numbers[flagged],
            "label": outlying.names(flagged),
            "t2": outlying.found.t2[flagged],
            "q": outlying.found.q[flagged],
            "blame": [", ".join(outlying.blame(row)) for row in flagged],
        }

    @property
    def target(self) -> Frame:
        """The share of the target that each component explains in rows held out."""
        return self._by_component({"explained": self._evidence.target.explained})

    @property
    def prepared(self) -> Frame:
        """The table as the PCA saw it: transformed, filled, centred and scaled."""
        return self._like_the_table(self._evidence.standardise(self._whole()))

    def reconstruct(self, n_components: int | None = None) -> Frame:
        """The rows as the first components give them back, in the table's own units."""
        fit, count = self._evidence.fit, n_components or self.n_components
        if not 0 < count <= len(fit.axes):
            raise InputError(
                f"There are {len(fit.axes)} components to reconstruct from, not {count}."
            )
        values = fit.scores(self._whole(), count) @ fit.axes[:count] * fit.scale + fit.center
        return self._like_the_table(self.dataset.recipe.undo(values))

    def explain(self, row: str | int) -> Frame:
        """Why a row has its scores: a PC column is standardised x loading, and sums to a score.

        `row` is a label, or a number from 1.
        """
        dataset = self.dataset.holding(row)
        found = dataset.find(row)
        if len(found) > 1:
            numbers = ", ".join(map(str, dataset.numbers[found[:8]]))
            raise InputError(f"Several rows are called {row!r}: give a number ({numbers}).")
        as_read = Recipe(dataset.recipe.measures, dataset.recipe.categories)
        standardised = self._evidence.standardise(dataset.filled[found])[0]
        columns = {"value": dense(as_read.apply(dataset.table, dataset.rows[found]))[0]}
        columns["standardised"] = standardised
        lengths = np.sqrt(self._evidence.fit.variances[: self.n_components, None])
        for number, axis in enumerate(self._axes / lengths if self.whiten else self._axes, start=1):
            columns |= {f"loading{number}": axis, f"PC{number}": standardised * axis}
        return dataset.column_frame(columns)

    @property
    def _axes(self) -> Array:
        return self._evidence.fit.axes[: self.n_components]

    @property
    def _scores(self) -> Array:
        return self._evidence.scores[:, : self.n_components]

    def _whole(self) -> Array:
        count, width = self.dataset.values.shape
        check_memory(8 * count * width, "A dense copy of the table", "Ask for fewer columns.")
        return self.dataset.filled

    def _cos2(self, scores: Array, values: Array) -> Array:
        blocks = chunks(len(scores), max(1, 1_000_000 // values.shape[1]))
        lengths = np.concatenate(
            [(self._evidence.standardise(values[rows]) ** 2).sum(axis=1) for rows in blocks]
        )
        return np.asarray(scores**2 / np.where(lengths > 0, lengths, np.nan)[:, None])

    def _level_means(self, codes: Any, levels: int) -> Array:
        weights = np.ones(len(codes)) if self.dataset.weights is None else self.dataset.weights
        members = ((codes == level) * weights for level in range(levels))
        return np.array([each @ self.dataset.filled / (each.sum() or np.nan) for each in members])

    def _scaled_covariance(self) -> Array:
        fit, weights = self._evidence.fit, self.dataset.weights
        if fit.covariance is not None:
            return fit.covariance
        check_memory(16 * len(fit.scale) ** 2, "A matrix of all columns", "Ask for fewer columns.")
        rows = self._evidence.standardise(self._whole())
        spread = np.cov(rows, rowvar=False, ddof=0, aweights=weights)
        return np.asarray(spread * fit.count / (fit.count - fit.ddof))

    def _by_column(self, values: Array) -> Frame:
        return self.dataset.column_frame(numbered("PC", values[:, : self.n_components]))

    def _by_component(self, columns: Mapping[str, Array]) -> Frame:
        names = [f"PC{number + 1}" for number in range(len(next(iter(columns.values()))))]
        return named_frame(self.dataset.table, "component", names, columns)

    def _by_name(self, lines: Callable[[Comparisons], Mapping[str, Array]]) -> Frame:
        """With columns for the rotated components too, if there are any."""
        found = self._evidence
        columns: dict[str, Any] = {}
        for each in (found.pc_comparisons, found.comparisons):
            values = np.reshape(list(lines(each).values()), (-1, found.drawn))
            columns |= numbered(each.prefix, values[:, : self.n_components])
        return named_frame(self.dataset.table, "column", list(lines(found.pc_comparisons)), columns)

    def _square(self, matrix: Array) -> Frame:
        return self.dataset.column_frame(dict(zip(self.dataset.columns, matrix, strict=True)))

    def _like_the_table(self, values: Array) -> Frame:
        return self.dataset.row_frame(dict(zip(self.dataset.columns, values.T, strict=True)))
