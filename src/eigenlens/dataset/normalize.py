"""Taking each row's own size out of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from eigenlens.arrays import Array, is_sparse, runs_of_rows, with_cells
from eigenlens.dataset.steps import Measures, Step
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight
from eigenlens.options import Options
from eigenlens.parallel import map_threads
from eigenlens.table.cells import Matrix

_MANY_COLUMNS, _MOST_VARIABLE = 3_000, 2_000
_DESCRIPTIONS = {
    "counts": "Each count became log(1 + count), with its row scaled to a total of {:,.0f}.",
    "total": "Each number became its share of its row's total.",
    "clr": "Each number became its centred log-ratio: its logarithm, less the mean of its row's.",
    "snv": "Each row was centred and divided by its own standard deviation (SNV).",
    "unit": "Each row was divided by its length.",
}
METHODS = tuple(_DESCRIPTIONS)


@dataclass(frozen=True)
class Normalize(Step):
    """A row with empty cells is normalised by the cells that it has."""

    mixes_columns: ClassVar[bool] = True

    method: str
    size: float = 1.0  # for counts, the common total; for clr, what stands in for a zero

    @classmethod
    def fit(cls, measures: Measures, options: Options, notes: list[Note]) -> Step | None:
        method, values, size = options.normalize, measures.values, 1.0
        if method not in _DESCRIPTIONS:
            return None
        if len(measures.names) < 2 or (is_sparse(values) and method in ("clr", "snv")):
            need = "a dense table" if is_sparse(values) else "two measures or more"
            raise InputError(f"{option('normalize', method)} needs {need}.")
        text = _DESCRIPTIONS[method]
        if method == "counts":
            # Per million, as is usual for bulk samples. Where most counts are zero, as in single
            # cells, so large a total would put a gulf between 0 and 1.
            totals = _row_sums(values)
            filled = np.count_nonzero(_cells(values)) / np.prod(values.shape)
            size = 1e6 if filled > 0.5 else float(np.median(totals) or totals.max())
        elif method == "clr":
            size = float(np.min(values, initial=np.inf, where=values > 0)) / 2
            text += " A zero counts as {:g}, half the least value." * bool(np.any(values == 0))
        notes.append(Note(text.format(size), Weight.MATTERS))
        return cls(method, size)

    def apply(self, measures: Measures) -> Matrix:
        values = measures.values
        if self.method in ("counts", "total", "clr"):
            self._refuse_negatives(measures)
        if self.method in ("clr", "snv"):
            values = measures.dense_copy()
            if self.method == "clr":
                values = np.log(np.where(values == 0, self.size, values))
            known = np.maximum(np.sum(~np.isnan(values), axis=1), 2)
            values -= (_row_sums(values) / known)[:, None]
            spreads = np.sqrt(_row_sums(values**2) / (known - 1))
            return values if self.method == "clr" else _divided(values, spreads)
        if self.method == "unit":
            squares = values.power(2) if is_sparse(values) else values**2
            return _divided(values, np.sqrt(_row_sums(squares)))
        return _divided(values, _row_sums(values) / self.size, log=self.method == "counts")

    def undo(self, values: Array, names: Sequence[str]) -> Array:
        return np.expm1(values) if self.method == "counts" else values

    def _refuse_negatives(self, measures: Measures) -> None:
        if (_cells(measures.values) < 0).any():
            rows, columns = (measures.values < 0).nonzero()
            raise InputError(
                f"{option('normalize', self.method)} needs numbers from zero up, but "
                f"{measures.names[columns[0]]!r} is negative in "
                f"{measures.table.cells.place(measures.rows[rows[0]])}."
            )


def most_variable(measures: Measures, options: Options, notes: list[Note]) -> list[str] | None:
    """Among thousands of columns of counts, most hold nothing but the noise of sampling."""
    values, width = measures.values, len(measures.names)
    if options.normalize != "counts" or options.columns or width <= _MANY_COLUMNS:
        return None
    if is_sparse(values):

        def totals(rows: slice) -> Array:
            block, ones = values[rows], np.ones(rows.stop - rows.start)
            return np.array([ones @ block, ones @ with_cells(block, block.data**2)])

        means, squares = np.sum(map_threads(totals, runs_of_rows(values)), 0) / values.shape[0]
        variances = squares - means**2
    else:
        variances = np.nanvar(values, axis=0)
    text = f"The {_MOST_VARIABLE:,} most variable of the {width:,} columns were kept."
    notes.append(Note(text, Weight.MATTERS, advice=f"{option('columns')} chooses others."))
    return [measures.names[at] for at in np.argsort(-variances, kind="stable")[:_MOST_VARIABLE]]


def _row_sums(values: Matrix) -> Array:
    sums = values.sum(axis=1, dtype=float) if is_sparse(values) else np.nansum(values, 1, float)
    return np.ravel(sums)


def _divided(values: Matrix, sizes: Array, *, log: bool = False) -> Matrix:
    """A copy, or log(1 + that). A row of zeros stays as it is."""
    sizes, given = np.where(sizes > 0, sizes, 1), _cells(values)
    cells = np.empty_like(given, float)

    def divide(rows: slice) -> None:
        at, divisors = rows, sizes[rows, None]
        if is_sparse(values):
            starts = values.indptr[rows.start : rows.stop + 1]
            at, divisors = slice(starts[0], starts[-1]), np.repeat(divisors, np.diff(starts))
        np.divide(given[at], divisors, out=cells[at])
        if log:
            np.log1p(cells[at], out=cells[at])

    map_threads(divide, runs_of_rows(values))
    return with_cells(values, cells) if is_sparse(values) else cells


def _cells(values: Matrix) -> Matrix:
    return values.data if is_sparse(values) else values
