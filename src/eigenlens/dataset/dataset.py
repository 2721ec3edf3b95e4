"""The analysed rows as the numbers that every method works on: filled, scaled and placed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenlens.arrays import Array, Indices, dense, is_sparse, sample_rows, standardise
from eigenlens.checks.filled import Scatter
from eigenlens.checks.serial import Timeline, persists
from eigenlens.dataset.columns import choose_variables, find_columns
from eigenlens.dataset.frames import Frame, named_frame
from eigenlens.dataset.kinds.recognise import Recognised, recognise
from eigenlens.dataset.labels import LabelledRows, Request, Selection
from eigenlens.dataset.prepare import fit_recipe
from eigenlens.dataset.preprocessor import NewRows, Preprocessor
from eigenlens.dataset.recipe import Category, Recipe
from eigenlens.dataset.rows import (
    RowCounts,
    Rows,
    choose_rows,
    labelled,
    row_notes,
)
from eigenlens.dataset.scaling import SCALING_NOTES, divisors_of
from eigenlens.dataset.space import Space, find_space
from eigenlens.errors import InputError, option
from eigenlens.methods.pca.columns import ColumnScaling, check_spreads
from eigenlens.methods.pca.fit import columns_of
from eigenlens.methods.pca.imputation import Imputer, fit_imputer
from eigenlens.methods.pca.sources import BlockSource
from eigenlens.notes import Note, Weight, counted, percent
from eigenlens.options import Options, Reading

MOST_COLORS = 20  # a category with more levels colours the rows only when asked to
IMPUTER_CELLS = 2_000_000  # of a complete table, to learn how to fill new rows
_FEW_GAPS = 0.001  # of the cells


@dataclass(frozen=True, eq=False)
class Dataset(LabelledRows):
    recognised: Recognised
    recipe: Recipe
    extra_rows: Indices  # supplementary: placed, but not fitted
    values: Array  # (rows, features), NaN where missing; sparse if the table is
    weights: Array | None
    row_counts: RowCounts
    notes: tuple[Note, ...]  # on the columns and the recipe's steps
    rank: int | None = None  # of the model that fills empty cells, unless the options give one
    passes: Any = None  # over every row, if the table is only a sample of them

    @staticmethod
    def of(request: Request, recognised: Recognised | None = None) -> "Dataset":
        if request.options.impute_rank and request.options.missing != "impute":
            missing = option("missing", request.options.missing)
            raise InputError(f"{missing} has no use for {option('impute_rank')}.")
        is_whole = request.positions is None
        recognised = recognised or recognise(request.table, request.options, whole=is_whole)
        table, options = recognised.table, recognised.options
        variables, notes = choose_variables(table, options)
        chosen = choose_rows(table, options, request.within)
        recipe, rows, values = fit_recipe(table, variables, options, chosen, notes)
        if request.within is not None:
            among = f"{table.height:,} {'rows' if is_whole else 'sampled rows'}"
            text = f"This is a subset: {len(request.within):,} of the {among}."
            notes.insert(0, Note(text, Weight.MATTERS))
        return Dataset(
            *(request, table, options, variables, rows.fitted, recognised, recipe),
            *(rows.extra, values, rows.weights, rows.counts, tuple(notes)),
        )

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

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return self.recipe.features

    @property
    def gaps(self) -> int:
        """The empty cells of `values`."""
        return self.row_counts.gaps

    @property
    def sparse(self) -> bool:
        return is_sparse(self.values)

    @property
    def kinds(self) -> frozenset[str]:
        """What the table was recognised as, such as "spectra"."""
        return self.recognised.kinds

    @property
    def are_scores(self) -> bool:
        """Whether the columns are components already, and so unrelated by construction."""
        return not self.kinds.isdisjoint({"scores", "distances"})

    @cached_property
    def timeline(self) -> Timeline | None:
        """Where the analysed rows stand in time, if each is like the one before it."""
        if self.recognised.timeline is None:
            return None
        timeline = self.recognised.timeline.of(self.rows)
        return timeline if persists(lambda rows: self.values[rows, :100], timeline) else None

    @property
    def metric(self) -> str:
        """The distance between rows, where the user names none."""
        return "cosine" if "directions" in self.kinds else "euclidean"

    @property
    def blocks(self) -> Indices | None:
        """A number for each column, shared by the indicators of one category."""
        return self.recipe.sources if self.recipe.categories else None

    def holding(self, name: str | int) -> "Dataset":
        """A dataset that has the rows of this name, even if this one is only a sample."""
        return self

    @cached_property
    def groups(self) -> dict[str, tuple[Category, Indices]]:
        """Each category column, active or not, with the level of each row (-1 for none)."""
        extra = [
            Category.of(self.table, name, self.rows) for name in self.variables.extra_categories
        ]
        return {
            each.name: (each, each.codes(self.table, self.rows))
            for each in (*extra, *self.recipe.categories)
            if len(each.levels) > 1
        }

    @property
    def color(self) -> str | None:
        few = (name for name, (each, _) in self.groups.items() if len(each.levels) <= MOST_COLORS)
        return self.variables.color or next(few, None)

    @cached_property
    def _imputation(self) -> tuple[Imputer, Array]:
        count, width = self.values.shape
        most = count if self.gaps else max(IMPUTER_CELLS // width, 200)
        rows = sample_rows(count, most, self.options.seed)
        return fit_imputer(
            dense(self.values[rows]),
            rank=0 if self.options.missing == "mean" else self.options.impute_rank or self.rank,
            scale=bool(self.options.scale or self.recipe.categories),
            weights=None if self.weights is None else self.weights[rows],
            blocks=self.blocks,
            seed=self.options.seed,
        )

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

    @property
    def counts(self) -> tuple[int, int]:
        """How many rows `every_row` has, and how many of their cells were filled."""
        return self.every_row_counts.fitted, self.every_row_counts.gaps

    def need_every_row(self, purpose: str) -> None:
        """Refuse `purpose` if only a sample of the rows is at hand."""
        if self.passes:
            raise InputError(
                f"{purpose} needs every row in memory, and {self.table.name} is read in batches."
            )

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
        return (*notes, *self._filling_notes(), *scaling)

    def _filling_notes(self) -> Iterator[Note]:
        count, gaps = self.counts
        if not gaps:
            return
        share, imputer = gaps / (count * len(self.recipe.inputs)), self._imputation[0]
        rank = imputer.rank
        source = f"related columns, by {counted(rank, 'component')}" if rank else "column means"
        source += f" fitted to {imputer.rows:,} of the rows" * (imputer.rows < count)
        text = (
            f"Filled {counted(gaps, 'empty cell')} ({percent(share)}) from {source}. "
            "Filled cells do not count as evidence."
        )
        yield Note(text, Weight.MATTERS if share >= 0.01 else Weight.DETAIL)
        if not imputer.converged:
            text = f"The filling had not settled: try a lower {option('impute_rank')}."
            yield Note(text, Weight.MATTERS)

    def sample(self, most: int) -> "Dataset":
        """At most so many of the rows, at random, filled and scaled as they are here."""
        if len(self.rows) <= most:
            return self
        some = sample_rows(len(self.rows), most, self.options.seed)
        own: dict[str, Any] = {
            "rows": self.rows[some],
            "values": self.filled[some],
            "weights": None if self.weights is None else self.weights[some],
            "row_counts": RowCounts(most, most, most),
        }
        return _Sample(**(self.fields | own), whole=self)

    @property
    def fields(self) -> dict[str, Any]:
        """For making a special kind of dataset from this one."""
        return {each.name: getattr(self, each.name) for each in fields(Dataset)}

    def column_frame(self, columns: Mapping[str, Any]) -> Frame:
        return named_frame(self.table, "column", self.columns, columns)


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
