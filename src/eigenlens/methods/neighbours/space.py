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
    result = np.zeros((len(rows), rows.shape[1] + 1))
    result[:, :-1] = rows
    with np.errstate(over="ignore", invalid="ignore"):
        squares = np.einsum("ij,ij->i", result, result)
        if len(extreme := np.flatnonzero(~((squares > 1e-200) & (squares < 1e200)))):
            largest = np.abs(result[extreme]).max(axis=1)
            result[extreme] /= np.where(largest > 0, largest, 1)[:, None]
            result[extreme, -1] = largest == 0
            squares[extreme] = np.square(result[extreme]).sum(axis=1)
        result *= 1 / np.sqrt(squares)[:, None]
    return result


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
        return np.sqrt(sums) if self.metric == "euclidean" else sums

    def enter(self, rows: Array, dtype: DTypeLike = np.float32) -> Array:
        points = np.empty((len(rows), len(self.centre)), dtype)

        def move(part: slice) -> None:
            block = directions(rows[part]) if self.metric == "cosine" else rows[part]
            with np.errstate(over="ignore"):
                moved = np.divide(block - self.centre, self.scale, out=points[part])
            if not -FARTHEST <= moved.min() <= moved.max() <= FARTHEST:
                check_finite(rows[part])
                moved.clip(-FARTHEST, FARTHEST, out=moved)

        map_threads(move, chunks(len(rows), max(_BLOCK_CELLS // rows.shape[1], 1)))
        return points
