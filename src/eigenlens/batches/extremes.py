"""A pass that judges every row of a table in batches, and keeps the worst."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigenlens.arrays import Array, Indices
from eigenlens.checks.outliers import OutlierLimits
from eigenlens.dataset.dataset import BatchedTable
from eigenlens.dataset.preprocessor import Preprocessor
from eigenlens.dataset.rows import choose_rows, labels_of, row_names
from eigenlens.methods.sampling import Standardised
from eigenlens.options import Options
from eigenlens.table.table import Table

MOST_KEPT = 1_000


@dataclass(frozen=True)
class Extremes:
    height: int  # rows that were read
    count: int  # rows beyond a limit, of which the fields below hold the worst
    rows: Indices  # positions among those read
    labels: NDArray[np.object_]
    values: Array  # prepared, with NaN where a cell is empty

    def names(self, positions: Indices) -> list[str]:
        return row_names(self.labels[positions], self.rows[positions] + 1)


def find_extremes(
    passes: BatchedTable, preprocessor: Preprocessor, limits: OutlierLimits, label: str | None
) -> Extremes:
    search = _Search(passes.options, preprocessor, limits, label, MOST_KEPT)
    return passes.reduce("Seeking outliers", search.of_batch, search.merge)


@dataclass(frozen=True)
class _Search:
    options: Options
    preprocessor: Preprocessor
    limits: OutlierLimits
    label: str | None
    most: int

    def of_batch(self, table: Table) -> Extremes:
        new = self.preprocessor.read(table, choose_rows(table, self.options))
        flagged = self._flagged(new.values)
        worst = flagged[: self.most]
        labels = np.array(labels_of(table, self.label, new.rows[worst]), dtype=object)
        return Extremes(table.height, len(flagged), new.rows[worst], labels, new.values[worst])

    def merge(self, a: Extremes, b: Extremes) -> Extremes:
        values = np.concatenate([a.values, b.values])
        worst = self._flagged(values)[: self.most]
        rows = np.concatenate([a.rows, b.rows + a.height])[worst]
        labels = np.concatenate([a.labels, b.labels])[worst]
        return Extremes(a.height + b.height, a.count + b.count, rows, labels, values[worst])

    def _flagged(self, values: Array) -> Indices:
        rows = Standardised(values, self.preprocessor.center, self.preprocessor.scale)
        return self.limits.judge(rows).flagged
