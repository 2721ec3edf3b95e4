"""What a search returns."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices


@dataclass(frozen=True)
class Neighbours:
    indices: Indices  # (queries, k), nearest first
    lengths: Array  # (queries, k), distances in multiples of `unit`, which float32 can hold
    unit: float
    recall: float = 1.0  # the share of true neighbours found, for a sample of rows
    checked: int = 0  # the size of that sample; 0 if the search was exhaustive
    order: Indices | None = None  # the queries, with those that are close kept together

    @property
    def distances(self) -> Array:
        return self.lengths.astype(np.float64) * self.unit
