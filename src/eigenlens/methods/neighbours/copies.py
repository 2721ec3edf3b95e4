"""Identical rows, which become one point that weighs as much as all of them."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices, is_sparse, random_stream
from eigenlens.parallel import chunks, map_threads

_BLOCK_CELLS = 1 << 16


@dataclass(frozen=True)
class Copies:
    distinct: Indices  # the first position of each distinct row, ascending
    inverse: Indices  # for each row, which of those it is

    @property
    def counts(self) -> Array:
        return np.bincount(self.inverse).astype(np.float32)


def find_copies(data: Array) -> Copies:
    everyone = np.arange(data.shape[0])
    if is_sparse(data):  # a graph of distances, whose rows cannot be compared
        return Copies(everyone, everyone)
    block = max(_BLOCK_CELLS // data.shape[1], 1)
    weights = random_stream(0, "hashing").integers(0, 2**64, data.shape[1], np.uint64)
    weights |= 1
    parts = chunks(len(data), block)
    hashes = np.concatenate(map_threads(lambda rows: _hashes(data[rows], weights), parts))
    if np.diff(np.sort(hashes)).all():
        return Copies(everyone, everyone)
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    originals = firsts[groups]
    for rows in parts:  # two rows that only share a hash stay apart
        same = (data[rows] == data[originals[rows]]).all(axis=1)
        originals[rows] = np.where(same, originals[rows], everyone[rows])
    return Copies(*np.unique(originals, return_inverse=True))


def distinct_rows(data: Array, distinct: Indices, metric: str) -> Array:
    """Those rows of `data`, and those columns too if it holds distances."""
    if len(distinct) == data.shape[0]:
        return data
    return data[np.ix_(distinct, distinct)] if metric == "precomputed" else data[distinct]


def _hashes(rows: Array, weights: Indices) -> Indices:
    bits = np.add(rows, 0.0, dtype=np.float64).view(np.uint64)  # adding zero turns −0 into 0
    bits ^= bits >> 32  # whole numbers differ only in their high bits, which products lose
    return np.asarray(np.einsum("ij,j->i", bits, weights))
