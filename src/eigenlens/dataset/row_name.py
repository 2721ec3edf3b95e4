"""How a user names a row: by its label, or by its number from 1."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from eigenlens.arrays import Mask
from eigenlens.table.cells import fold
from eigenlens.table.table import Table


@dataclass(frozen=True)
class RowName:
    name: str | int
    column: str | None  # of labels

    @property
    def number(self) -> int | None:
        digits = fold(str(self.name)).removeprefix("row ").replace(",", "")
        return int(digits) if digits.isdecimal() else None

    @property
    def may_be_label(self) -> bool:
        return self.column is not None and isinstance(self.name, str)

    def labels(self, table: Table) -> Mask:
        """Which of the table's rows have it as their label, but for letter case and spaces."""
        if self.column is None or not isinstance(self.name, str):
            return np.zeros(table.height, dtype=bool)
        return (
            _folded(table.text(self.column)).eq_missing(_folded(pl.Series([self.name]))).to_numpy()
        )


def _folded(texts: pl.Series) -> pl.Series:
    """As `fold`, for millions at once. In capitals, ß meets ss."""
    texts = texts.str.normalize("NFKC").str.to_uppercase()
    return texts.str.replace_all(r"\s+", " ").str.strip_chars()
