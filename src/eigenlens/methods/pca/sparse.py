"""Products with a centred sparse matrix, which is never formed because it would be dense."""

from dataclasses import dataclass
from typing import Self

from eigenlens.arrays import Array
from eigenlens.methods.pca.blocks import Matrix


@dataclass(frozen=True)
class Centred:
    rows: Matrix
    center: Array

    @classmethod
    def of(cls, rows: Matrix, center: Array, spread: Array) -> Self:
        return cls(rows, center)

    def times(self, directions: Array) -> Array:
        product: Array = self.rows @ directions - self.center @ directions
        return product
