"""Rows as 16-bit whole numbers, which processors multiply two to four times as fast as floats.

A coded row is a run of int32 words, each holding two columns, and then its square length. Sums of
whole numbers are exact, so |a|² + |b|² − 2a·b loses nothing. The only error is the rounding of
each cell to one step, which is about 0.4 of a step in a distance.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from eigenlens.arrays import Array
from eigenlens.parallel import chunks, map_threads

Codes: TypeAlias = NDArray[Any]  # int32, which goes wherever the search takes rows of floats

_LONGEST = 16_000  # steps in a row, so that no square distance reaches `BEYOND`
BEYOND = 1 << 30
NO_ROW = 3 << 29  # as a square length, this is beyond every query and still overflows no sum
RESOLVED = 400.0**2  # a square distance whose root is right to about a part in a thousand
_BLOCK_CELLS = 1 << 16


def is_coded(rows: Array) -> bool:
    return rows.dtype == np.int32


def step_for(points: Array) -> float:
    """The finest step at which every row fits, with a tenth to spare for longer queries."""
    parts = chunks(len(points), max(4 * _BLOCK_CELLS // points.shape[1], 1))
    squares = map_threads(lambda at: np.einsum("ij,ij->i", points[at], points[at]).max(), parts)
    return 1.1 * math.sqrt(max(squares)) / _LONGEST or 1.0


def encode(points: Array, step: float = 1.0) -> Codes:
    """A row that is too long is coded as zeros."""
    count, width = points.shape
    words = np.zeros((count, (width + 1) // 2 + 1), np.int32)

    def fill(part: slice) -> None:
        with np.errstate(over="ignore"):
            steps = np.rint(points[part] * np.float32(1 / step))
            steps[np.einsum("ij,ij->i", steps, steps) > _LONGEST**2] = 0
        whole = steps.astype(np.int32)
        words[part].view(np.int16)[:, :width] = whole
        words[part, -1] = np.einsum("ij,ij->i", whole, whole)

    map_threads(fill, chunks(count, max(_BLOCK_CELLS // width, 1)))
    return words


def decode(words: Codes) -> Array:
    """In steps."""
    return words.view(np.int16)[:, :-2].astype(np.float32)
