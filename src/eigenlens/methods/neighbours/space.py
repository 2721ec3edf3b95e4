"""Rows moved to where their distances can be taken without losing digits."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from eigenlens.arrays import Array, sample_rows
from eigenlens.errors import InputError, option
from eigenlens.parallel import chunks, map_threads

METRICS = ("euclidean", "cosine", "manhattan", "precomputed")

FARTHEST = 1e15  # in units of a typical row; float32 still holds a sum of its squares
_SAMPLE = 63
_BLOCK_CELLS = 1 << 16


def check_metric(metric: str) -> None:
    if metric not in METRICS:
        allowed = ", ".join(map(repr, METRICS))
        raise InputError(f"{option('metric', metric)} is not possible: choose from {allowed}.")


def check_finite(rows: Array) -> None:
    if not np.isfinite(rows).all():
        raise InputError("Distances cannot be taken between rows with missing or infinite values.")


def directions(rows: Array) -> Array:
    """Rows of length one. A last column gives rows of zeros a direction of their own."""
    largest = np.abs(rows).max(axis=1, keepdims=True).astype(np.float64)
    rows = np.column_stack([rows / np.where(largest > 0, largest, 1), largest == 0])
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def typical_size(rows: Array) -> float:
    """A power of two, which divides without rounding, near the size of a typical row."""
    sizes = np.abs(rows).max(axis=1)
    sizes = np.sort(sizes[sizes > 0])
    return float(np.ldexp(0.5, np.frexp(sizes[len(sizes) // 2])[1])) if len(sizes) else 1.0


@dataclass(frozen=True)
class Space:
    """Ranks pairs of rows by a sum over columns: of |differences|, or of their squares."""

    metric: str
    centre: Array
    scale: float

    @classmethod
    def of(cls, data: Array, metric: str) -> Self:
        sample: Array = data[sample_rows(len(data), _SAMPLE, seed=0)].astype(np.float64)
        check_finite(sample)
        if metric == "cosine":
            sample = directions(sample)
        centre = np.sort(sample, axis=0)[len(sample) // 2]
        return cls(metric, centre, typical_size(sample - centre))

    @property
    def absolute(self) -> bool:
        return self.metric == "manhattan"

    @property
    def unit(self) -> float:
        # Between directions, 1 − cos = |a − b|² / 2.
        return self.scale**2 / 2 if self.metric == "cosine" else self.scale

    def lengths(self, sums: Array) -> Array:
        return np.sqrt(sums, out=sums) if self.metric == "euclidean" else sums

    def enter(self, rows: Array, dtype: DTypeLike = np.float32) -> Array:
        points = np.empty((len(rows), len(self.centre)), dtype)

        def move(part: slice) -> None:
            check_finite(rows[part])
            block = directions(rows[part]) if self.metric == "cosine" else rows[part]
            with np.errstate(over="ignore"):
                block = block - self.centre
                block /= self.scale
            np.clip(block, -FARTHEST, FARTHEST, out=points[part])

        map_threads(move, chunks(len(rows), max(_BLOCK_CELLS // rows.shape[1], 1)))
        return points
