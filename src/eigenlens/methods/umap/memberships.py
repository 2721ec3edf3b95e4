"""How strongly each row's neighbours belong to it, and how the map is to say so."""

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.methods.neighbours import Neighbours
from eigenlens.parallel import chunks, map_threads

_BLOCK_ROWS = 8192
_TOLERANCE = 1e-3
_MOST_STEPS = 30
_LEAST_WIDTH = 1e-3  # of the mean distance, as in the reference implementation
_NEGLIGIBLE_EXPONENT = 50.0  # beyond it lie subnormal numbers, which are slow


def memberships(lengths: Array) -> Array:
    """exp(−(distance − the least above 0) / σ), with each row's σ set to give a sum of log₂ k.

    `lengths` ascend along each row, and k counts the row itself as well.
    """
    least = np.take_along_axis(lengths, (lengths > 0).argmax(axis=1)[:, None], axis=1)
    excess = np.maximum(lengths - least, 0).T.copy()
    wanted = math.log2(len(excess) + 1)
    highest = 1 / np.maximum(_LEAST_WIDTH * np.einsum("ij->i", lengths) / len(excess), 1e-20)
    precision = np.zeros(len(lengths), np.float32)  # 1 / σ
    shares = np.ones_like(excess)
    # The logarithm of the sum is convex in the precision, so Newton's steps never overshoot.
    for _ in range(_MOST_STEPS):
        total = shares.sum(axis=0)
        error = np.log(total / wanted)
        is_open = (error > _TOLERANCE) & (precision < highest)
        if not is_open.any():
            break
        slope = np.maximum(np.einsum("ji,ji->i", shares, excess) / total, 1e-30)
        precision = np.minimum(precision + is_open * error / slope, highest)
        with np.errstate(over="ignore"):
            np.multiply(excess, -precision, out=shares)
        np.exp(np.maximum(shares, -_NEGLIGIBLE_EXPONENT, out=shares), out=shares)
    return shares.T


def with_copies(found: Neighbours, sizes: Indices) -> Neighbours:
    """The neighbours once each point stands `sizes` times, with its copies numbered in a run."""
    count, k = found.indices.shape
    firsts = np.cumsum(sizes) - sizes
    others = np.column_stack([np.arange(count), found.indices])
    room = k + 1 - (np.cumsum(sizes[others], axis=1) - sizes[others])
    taken = np.clip(room, 0, sizes[others]).ravel()
    indices = _runs(firsts[others].ravel(), taken).astype(np.int32)
    indices = indices.reshape(count, -1).repeat(sizes, axis=0)
    lengths = np.pad(found.lengths, ((0, 0), (1, 0))).repeat(taken).reshape(count, -1)
    # Each list begins with the first copy, which takes the place of the list's own copy.
    indices = np.where(indices == np.arange(len(indices))[:, None], indices[:, :1], indices)
    order = None if found.order is None else _runs(firsts[found.order], sizes[found.order])
    return replace(
        found, indices=indices[:, 1:], lengths=lengths[:, 1:].repeat(sizes, axis=0), order=order
    )


def _runs(firsts: Indices, sizes: Indices) -> Indices:
    starts = np.repeat(firsts + sizes - np.cumsum(sizes), sizes)
    return np.asarray(starts + np.arange(len(starts)), np.intp)


def fuzzy_union(neighbours: Neighbours) -> Any:
    """The symmetric matrix of u + v − uv, where u and v are a pair's memberships of each other."""
    from scipy.sparse import csr_array

    count, k = neighbours.indices.shape
    parts = map_threads(lambda at: memberships(neighbours.lengths[at]), chunks(count, _BLOCK_ROWS))
    # 1 − (u + v − uv) = (1 − u)(1 − v), whose logarithm takes one sum of sparse matrices.
    logs = np.log1p(np.concatenate(parts).ravel() * np.float32(-1 + 1e-7))
    starts = np.arange(0, count * k + 1, k, dtype=np.int32)
    directed = csr_array((logs, neighbours.indices.ravel(), starts), shape=(count, count))
    union = directed + directed.T
    np.negative(np.expm1(union.data, out=union.data), out=union.data)
    return union


@functools.lru_cache
def kernel_shape(min_dist: float) -> tuple[float, float]:
    """a and b, by least squares to a curve that is 1 up to `min_dist` and then decays.

    Distances are in units of the spread.
    """
    distances = np.linspace(0, 3, 300)[1:]
    wanted = np.exp(-np.maximum(distances - min_dist, 0))
    terms = np.column_stack([np.ones_like(distances), 2 * np.log(distances)])
    shape = np.array([0.0, 1.0])  # log a, and b
    for _ in range(_MOST_STEPS):  # of Gauss and Newton
        kernel = 1 / (1 + np.exp(terms @ shape))
        slopes = terms * (kernel * (1 - kernel))[:, None]
        shape += np.linalg.solve(slopes.T @ slopes, slopes.T @ (kernel - wanted))
    return math.exp(shape[0]), float(shape[1])
