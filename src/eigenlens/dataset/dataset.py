"""The analysed rows as the numbers that every method works on: filled, scaled and placed."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np

from eigenlens.arrays import Array, Indices, is_sparse, sample_rows, standardise
from eigenlens.checks.filled import Scatter
from eigenlens.checks.serial import Timeline, persists
from eigenlens.dataset.columns import choose_variables, find_columns
from eigenlens.dataset.filling import filling_notes, fit_filling
from eigenlens.dataset.kinds.recognise import Recognised, recognise
from eigenlens.dataset.labels import LabelledRows, Request, Selection
from eigenlens.dataset.prepare import fit_recipe
from eigenlens.dataset.preprocessor import NewRows, Preprocessor
from eigenlens.dataset.rows import RowCounts, Rows, choose_rows, labelled, row_notes
from eigenlens.dataset.scaling import SCALING_NOTES, divisors_of
from eigenlens.dataset.space import Space, find_space
from eigenlens.errors import InputError, needs_every_row, option
from eigenlens.methods.pca.columns import ColumnScaling, check_spreads
from eigenlens.methods.pca.fit import columns_of
from eigenlens.methods.pca.imputation import Imputer
from eigenlens.methods.pca.sources import BlockSource, Summary
from eigenlens.notes import Note, Weight
from eigenlens.options import Options, Reading
from eigenlens.table.table import Table

Subclass = TypeVar("Subclass", bound="Dataset")

_FEW_GAPS = 0.001  # of the cells


class BatchedTable(Protocol):
    """Every row of a table that is too large to hold. `batches` supplies it."""

    @property
    def options(self) -> Options: ...

    def reduce(
        self,
        title: str,
        summarise: Callable[[Table], Summary],
        merge: Callable[[Summary, Summary], Summary],
    ) -> Summary: ...


@dataclass(frozen=True, eq=False)
class Dataset(LabelledRows):
    extra_rows: Indices  # supplementary: placed, but not fitted
    values: Array  # (rows, features), NaN where missing; sparse if the table is
    weights: Array | None
    row_counts: RowCounts
    notes: tuple[Note, ...]  # on the columns and the recipe's steps
    rank: int | None = None  # of the model that fills empty cells, unless the options give one
    passes: BatchedTable | None = None  # if `table` is only a sample of the rows

    @staticmethod
    def of(request: Request, recognised: Recognised | None = None) -> "Dataset":
        if request.options.impute_rank and request.options.missing != "impute":
            missing = option("missing", request.options.missing)
            raise InputError(f"{missing} has no use for {option('impute_rank')}.")
        recognised = recognised or recognise(request.table, request.options)
        table, options = recognised.table, recognised.options
        variables, notes = choose_variables(table, options)
        chosen = choose_rows(table, options, request.within)
        recipe, rows, values = fit_recipe(table, variables, options, chosen, notes)
        if request.within is not None:
            among = f"{table.height:,} {'sampled rows' if table.cells.partial else 'rows'}"
            text = f"This is a subset: {len(request.within):,} of the {among}."
            notes.insert(0, Note(text, Weight.MATTERS))
        labelled_rows = request, recognised, table, options, variables, recipe, rows.fitted
        return Dataset(*labelled_rows, rows.extra, values, rows.weights, rows.counts, tuple(notes))

    def with_options(self, **changes: Any) -> "Dataset":
        """The same rows of the same table, prepared afresh. None gives an option its default."""
        given = self.request.options
        options = Options.of({**vars(given), **changes})
        changed = options.differences(given)
        if not changed - {"threads"}:
            return self
        if reading := [each.name for each in fields(Reading) if each.name in changed]:
            raise InputError(
                f"{self.table.name} has been read already, so {option(reading[0])} comes too late. "
                "Pass the file or the frame itself."
            )
        return self.again(replace(self.request, options=options))

    def subset(self, rows: Selection) -> "Dataset":
        """Some of the analysed rows, prepared afresh without reading the table again."""
        request, label = self.request, self.variables.label
        if isinstance(rows, str) and not labelled(self.table, label, [rows]).any():
            where = f"({self.options.where}) AND ({rows})" if self.options.where else rows
            request = replace(request, options=replace(request.options, where=where))
            subset = self.again(request)
        else:
            subset = self.again(replace(request, within=self._selected(rows)))
        held = tuple(name for name in self.options.highlight if len(subset._called(name)))
        request = replace(subset.request, options=replace(subset.request.options, highlight=held))
        return replace(subset, request=request, options=replace(subset.options, highlight=held))

    def again(self, request: Request) -> "Dataset":
        """The table that has been read, prepared for another request."""
        return Dataset.of(request)

    @property
    def gaps(self) -> int:
        """The empty cells of `values`."""
        return self.row_counts.gaps

    @property
    def sparse(self) -> bool:
        return is_sparse(self.values)

    @cached_property
    def timeline(self) -> Timeline | None:
        """Where the analysed rows stand in time, if each is like the one before it."""
        if self.recognised.timeline is None:
            return None
        timeline = self.recognised.timeline.of(self.rows)
        return timeline if persists(lambda rows: self.values[rows, :100], timeline) else None

    def holding(self, name: str | int) -> "Dataset":
        """A dataset that has the rows of this name, even if this one is only a sample."""
        return self

    @cached_property
    def _imputation(self) -> tuple[Imputer, Array]:
        options = replace(self.options, impute_rank=self.options.impute_rank or self.rank)
        return fit_filling(self.values, self.weights, self.recipe, options, self.gaps > 0)

    @property
    def filled(self) -> Array:
        """(rows, features) in prepared units, with no cell missing. Sparse if the table is."""
        return self._imputation[1] if self.gaps else self.values

    @property
    def every_row(self) -> Array | BlockSource:
        """What PCA is fitted on, which is more than `filled` where the table is only a sample."""
        return self.filled

    @property
    def every_row_counts(self) -> RowCounts:
        return self.row_counts

    def need_every_row(self, purpose: str) -> None:
        """Refuse `purpose` if only a sample of the rows is at hand."""
        if self.passes:
            raise needs_every_row(purpose, self.table.name)

    @cached_property
    def divisors(self) -> bool | Array:
        """What to divide each column by: True for its standard deviation, False for nothing."""
        if self.options.scale != "robust" and not self.recipe.categories:
            return bool(self.options.scale)
        return divisors_of(self.values, self._moments, self.recipe, self.options)

    @cached_property
    def _moments(self) -> ColumnScaling:
        return columns_of(self.every_row, scale=True, ddof=self.options.ddof, weights=self.weights)

    @cached_property
    def scaling(self) -> tuple[Array, Array]:
        """What is subtracted from each column, and what it is then divided by."""
        mean, deviation = self._moments.center, self._moments.scale
        if isinstance(self.divisors, bool):
            return mean, deviation if self.divisors else np.ones_like(mean)
        return mean, self.divisors

    @property
    def spreads(self) -> Array:
        """The columns' standard deviations, before scaling."""
        return self._moments.spread

    @cached_property
    def standardised(self) -> Array:
        """(rows, features), dense: mind the size of a sparse table."""
        check_spreads(self.spreads / self.scaling[1])
        return standardise(self.filled, *self.scaling)

    def space(self, metric: str | None = None) -> Space:
        """The rows as points with their neighbour graph, found once for each metric."""
        metric = metric or self.metric
        if metric not in self._spaces:
            if metric != "precomputed":
                check_spreads(self.spreads / self.scaling[1])
            self._spaces[metric] = find_space(
                self.filled,
                *self.scaling,
                metric,
                self.options.seed,
                weighted=self.weights is not None,
                embedding=bool(self.kinds & {"embedding", "directions"}),
            )
        return self._spaces[metric]

    def adopt_spaces(self, earlier: "Dataset") -> bool:
        """Share its spaces, with the work done in them, if both datasets have the same numbers."""
        if earlier is self:
            return True
        ours, theirs = ((each.options.seed, each.weights is None) for each in (self, earlier))
        pairs = zip((self.filled, *self.scaling), (earlier.filled, *earlier.scaling), strict=True)
        if ours == theirs and all(_equal(*pair) for pair in pairs):
            self._spaces.update(earlier._spaces)
            return True
        return False

    @cached_property
    def _spaces(self) -> dict[str, Space]:
        return {}

    @cached_property
    def preprocessor(self) -> Preprocessor:
        return self._preprocessor(*self.scaling)

    def _preprocessor(self, center: Array, scale: Array) -> Preprocessor:
        fills = self.options.missing in ("impute", "mean") and not self.sparse
        imputer = self._imputation[0] if fills else None
        heights = [each.name for each in find_columns(self.table, self.options.feet_inches)]
        heights = [name for name in heights if name in self.recipe.needed]
        na, keep, layout = tuple(self.options.na), self.options.keep_codes, self.recognised.layout
        return Preprocessor(self.recipe, imputer, center, scale, na, tuple(heights), keep, layout)

    @cached_property
    def scatter(self) -> Scatter | None:
        """What the filled cells lack. None if they are too few to move a figure."""
        count, width = self.values.shape
        if self.gaps <= _FEW_GAPS * count * width or not (imputer := self.preprocessor.imputer):
            return None
        return Scatter.of(self.values, self.filled, imputer, self.weights, self.options.seed)

    @cached_property
    def extra(self) -> NewRows:
        """The supplementary rows that can be placed."""
        return self.preprocessor.read(self.table, Rows(self.extra_rows))

    @property
    def placed_rows(self) -> Indices:
        """The analysed and the supplementary rows, ascending."""
        return np.union1d(self.rows, self.extra.rows) if len(self.extra_rows) else self.rows

    @cached_property
    def all_notes(self) -> tuple[Note, ...]:
        """What reading, preparing, filling and scaling did."""
        used = {None, *self.variables.beside, *self.recipe.inputs}
        of_rows = row_notes(self.every_row_counts, self.table, self.options)
        notes = [note for note in (*self.table.notes, *of_rows, *self.notes) if note.column in used]
        scaling = [SCALING_NOTES[self.options.scale]] if self.recipe.measures else []
        if self.every_row_counts.gaps:
            notes += filling_notes(self._imputation[0], self.every_row_counts, self.recipe)
        return (*notes, *scaling)

    def sample(self, most: int) -> "Dataset":
        """At most so many of the rows, at random, filled and scaled as they are here."""
        if len(self.rows) <= most:
            return self
        some = sample_rows(len(self.rows), most, self.options.seed)
        return self.as_subclass(
            _Sample,
            whole=self,
            rows=self.rows[some],
            values=self.filled[some],
            weights=None if self.weights is None else self.weights[some],
            row_counts=RowCounts(most, most, most),
        )

    def as_subclass(self, kind: type[Subclass], **changes: Any) -> Subclass:
        """As `dataclasses.replace`, but making a special kind of dataset."""
        return kind(**{each.name: getattr(self, each.name) for each in fields(Dataset)} | changes)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Sample(Dataset):
    whole: Dataset

    @cached_property
    def scaling(self) -> tuple[Array, Array]:
        return self.whole.scaling

    @cached_property
    def all_notes(self) -> tuple[Note, ...]:
        return self.whole.all_notes


def _equal(a: Any, b: Any) -> bool:
    """For dense and sparse arrays alike."""
    return bool(a is b or (type(a) is type(b) and a.shape == b.shape and not (a != b).sum()))
