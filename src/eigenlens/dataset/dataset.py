"""The prepared rows that every method works on, with the labels to put back afterwards."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from eigenlens.arrays import Array, Indices, dense, is_sparse, sample_rows, standardise
from eigenlens.checks.filled import Scatter
from eigenlens.dataset.columns import discreet, find_columns
from eigenlens.dataset.frames import Frame, named_frame, row_frame
from eigenlens.dataset.preparation import NewRows, Preparation
from eigenlens.dataset.prepare import Prepared, labels_of, row_names
from eigenlens.dataset.recipe import Category
from eigenlens.dataset.row_name import RowName
from eigenlens.errors import InputError, option, suggest
from eigenlens.methods.pca.columns import ColumnScaling
from eigenlens.methods.pca.fit import columns_of
from eigenlens.methods.pca.imputation import Imputer, fit_imputer
from eigenlens.methods.pca.robust import MAD_TO_SD
from eigenlens.methods.pca.sources import BlockSource
from eigenlens.notes import Note, Weight, counted, percent
from eigenlens.options import Options
from eigenlens.table.write import check_output, write_results

if TYPE_CHECKING:
    from eigenlens.batches.passes import Passes
    from eigenlens.result.base import Result

MOST_COLORS = 20  # a category with more levels colours the rows only when asked to
IMPUTER_CELLS = 2_000_000  # of a complete table, to learn how to fill new rows
_FEW_GAPS = 0.001  # of the cells


@dataclass(frozen=True)
class Dataset(Prepared):
    options: Options  # with every "auto" decided
    kinds: frozenset[str] = frozenset()  # what the table was recognised as, such as "spectra"
    rank: int | None = None  # of the model that fills empty cells, unless the options give one
    paths: tuple[Path, ...] = ()  # of a table that is in several files
    passes: "Passes | None" = None  # over every row, if the table is only a sample of them

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return self.recipe.features

    @property
    def sparse(self) -> bool:
        return is_sparse(self.values)

    @property
    def metric(self) -> str:
        """The distance between rows, where the user names none."""
        return "cosine" if "directions" in self.kinds else "euclidean"

    @property
    def blocks(self) -> Indices | None:
        """A number for each column, shared by the indicators of one category."""
        return self.recipe.sources if self.recipe.categories else None

    @property
    def numbers(self) -> Indices:
        """The analysed rows' numbers, from 1."""
        return self.rows + 1

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        return list(self.paths or filter(None, [self.table.path]))

    @cached_property
    def labels(self) -> list[str] | None:
        return self.names(np.arange(len(self.rows))) if self.parts.label else None

    def names(self, positions: Indices) -> list[str]:
        """What to call these analysed rows in a sentence."""
        labels = labels_of(self.table, self.parts.label, self.rows[positions])
        return row_names(labels, self.numbers[positions])

    def find(self, name: str | int) -> Indices:
        """The positions of the analysed rows with this label, or else this number from 1."""
        wanted = RowName(name, self.parts.label)
        if len(found := np.flatnonzero(wanted.labels(self.table)[self.rows])):
            return found
        if len(found := np.flatnonzero(self.numbers == wanted.number)):
            return found
        kind = "sampled" if self.passes else "analysed"
        if wanted.number is not None:
            raise InputError(
                f"Row {wanted.number} is not among the {kind} rows, which count from 1."
            )
        way_out = f" Give a row number, or name the rows' labels with {option('label')}."
        way_out = suggest(str(name), self.labels) if self.labels else way_out
        raise InputError(f"No {kind} row is called {name!r}.{way_out}")

    def holding(self, name: str | int) -> "Dataset":
        """A dataset that has the rows of this name, even if this one is only a sample."""
        return self

    @cached_property
    def groups(self) -> dict[str, tuple[Category, Indices]]:
        """Each category column, active or not, with the level of each row (-1 for none)."""
        extra = [Category.of(self.table, name, self.rows) for name in self.parts.extra_categories]
        return {
            each.name: (each, each.codes(self.table, self.rows))
            for each in (*extra, *self.recipe.categories)
            if len(each.levels) > 1
        }

    @property
    def color(self) -> str | None:
        few = (name for name, (each, _) in self.groups.items() if len(each.levels) <= MOST_COLORS)
        return self.parts.color or next(few, None)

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
    def counts(self) -> tuple[int, int]:
        """How many rows `every_row` has, and how many of their cells were filled."""
        return len(self.rows), self.gaps

    def need_every_row(self, purpose: str) -> None:
        """Refuse `purpose` if only a sample of the rows is at hand."""
        if self.passes:
            raise InputError(
                f"{purpose} needs every row in memory, and {self.table.name} is read in batches."
            )

    @cached_property
    def divisors(self) -> bool | Array:
        """What to divide each column by: True for its standard deviation, False for nothing."""
        scale, measures = self.options.scale, len(self.recipe.measures)
        if scale != "robust" and not self.recipe.categories:
            return bool(scale)
        mean, deviation = self._moments.center, self._moments.scale
        divisors = deviation.copy() if scale else np.ones_like(deviation)
        if scale == "robust":
            values = self.values[:, :measures]
            spread = MAD_TO_SD * np.nanmedian(np.abs(values - np.nanmedian(values, 0)), 0)
            # A column that is mostly one value has no such spread.
            divisors[:measures] = np.where(spread > 0, spread, deviation[:measures])
        # An indicator over √(its share) gives a category the inertia (levels - 1), as a measure has
        # 1. MCA averages over the categories besides.
        averaged = 1 if measures else len(self.recipe.categories)
        shares = np.maximum(mean[measures:], 1 / len(self.rows) ** 2)
        count = self._moments.count
        divisors[measures:] = np.sqrt(shares * averaged * count / (count - self.options.ddof))
        return divisors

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
    def column_variances(self) -> Array:
        """After scaling."""
        return (self._moments.spread / self.scaling[1]) ** 2

    @cached_property
    def standardised(self) -> Array:
        """(rows, features), dense: mind the size of a sparse table."""
        return standardise(self.filled, *self.scaling)

    @cached_property
    def preparation(self) -> Preparation:
        fills = self.options.missing in ("impute", "mean") and not self.sparse
        imputer = self._imputation[0] if fills else None
        heights = [each.name for each in find_columns(self.table, self.options.feet_inches)]
        heights = [name for name in heights if name in self.recipe.measures]
        na, keep_codes = tuple(self.options.na), self.options.keep_codes
        return Preparation(self.recipe, imputer, *self.scaling, na, tuple(heights), keep_codes)

    @cached_property
    def scatter(self) -> Scatter | None:
        """What the filled cells lack. None if they are too few to move a figure."""
        count, width = self.values.shape
        if self.gaps <= _FEW_GAPS * count * width or not (imputer := self.preparation.imputer):
            return None
        return Scatter.of(self.values, self.filled, imputer, self.options.seed)

    @cached_property
    def extra(self) -> NewRows:
        """The supplementary rows that can be placed."""
        return self.preparation.read(self.table, self.extra_rows)

    @property
    def placed_rows(self) -> Indices:
        """The analysed and the supplementary rows, ascending."""
        return np.union1d(self.rows, self.extra.rows) if len(self.extra_rows) else self.rows

    @cached_property
    def all_notes(self) -> tuple[Note, ...]:
        """What reading, preparing, filling and scaling did."""
        used = {None, *self.parts.beside, *self.recipe.inputs}
        idle = [column.name for column in self.table.columns if column.name not in used]
        read = [discreet(note, idle) for note in self.table.notes]
        notes = [note for note in (*read, *self.notes) if note.column in used]
        scaling = [_SCALING_NOTES[self.options.scale]] if self.recipe.measures else []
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

    def sample(self, most: int) -> Self:
        """At most so many of the rows, at random, filled and scaled as they are here."""
        if len(self.rows) <= most:
            return self
        some = sample_rows(len(self.rows), most, self.options.seed)
        weights = None if self.weights is None else self.weights[some]
        part = replace(
            self, rows=self.rows[some], values=self.filled[some], weights=weights, gaps=0
        )
        vars(part).update(scaling=self.scaling, all_notes=self.all_notes)
        return part

    def write(self, result: "Result", path: Path) -> list[Note]:
        """Write every row of the table beside its results."""
        check_output(path, inputs=self.inputs)
        return write_results(self.table, result.placed_rows, result.appended(), path)

    def row_frame(self, columns: Mapping[str, Any]) -> Frame:
        return row_frame(self.table, self.rows, columns)

    def column_frame(self, columns: Mapping[str, Any]) -> Frame:
        return named_frame(self.table, "column", self.columns, columns)


_SCALING_NOTES = {
    True: Note("Each column was standardised, so that its units do not matter."),
    "robust": Note("Each column was centred and divided by its median absolute deviation."),
    False: Note("Columns were not scaled, so those with larger numbers count for more."),
}
