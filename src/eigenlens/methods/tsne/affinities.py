"""From distances to affinities: each row spreads one unit over its neighbours, as a Gaussian."""

import math

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.methods.neighbours import Neighbours

_NEIGHBOURS_PER_PERPLEXITY = 3
_ENTROPY_TOLERANCE = 1e-3
_MOST_STEPS = 40
_LOG_PRECISION_LIMIT = 25.0
_NEGLIGIBLE_EXPONENT = 50.0  # beyond it lie subnormal numbers, which are slow
_MOST_COPIES = 0.75  # of the perplexity


def neighbours_needed(perplexity: float, points: int) -> int:
    return min(math.ceil(_NEIGHBOURS_PER_PERPLEXITY * perplexity), points - 1)


def conditional(
    neighbours: Neighbours,
    rows: slice | Indices,
    k: int,
    perplexities: tuple[float, ...],
    counts: Array | None,
) -> tuple[Array, Array]:
    """What each of `rows` gives to its first `k` neighbours, and to its own copies.

    Several perplexities are averaged, which keeps structure at each of their scales.
    """
    squares = np.square(neighbours.lengths[rows, :k])
    if counts is None:
        shares = sum(gaussian_shares(squares, each) for each in perplexities)
        return np.divide(shares, len(perplexities)), np.zeros(len(squares), np.float32)
    sizes = np.column_stack([counts[rows] - 1, counts[neighbours.indices[rows, :k]]])
    squares = np.column_stack([np.where(sizes[:, 0] > 0, 0, squares[:, 0]), squares])
    shares = sum(gaussian_shares(squares, each, _counted(sizes, each)) for each in perplexities)
    shares = np.divide(shares, len(perplexities))
    return shares[:, 1:], shares[:, 0]


def _counted(sizes: Array, perplexity: float) -> Array:
    """How many copies of itself, and of each neighbour, a row attends to."""
    # Copies that filled the whole perplexity would cut the row off from all others, and the map
    # would say nothing of where it belongs.
    sizes = np.minimum(sizes, np.float32(max(_MOST_COPIES * perplexity, 1)))
    room = math.ceil(_NEIGHBOURS_PER_PERPLEXITY * perplexity) - (np.cumsum(sizes, axis=1) - sizes)
    return np.asarray(np.clip(room, 0, sizes))


def gaussian_shares(squares: Array, perplexity: float, sizes: Array | None = None) -> Array:
    """Rows proportional to size · exp(−β · square), with each β set to give the perplexity.

    `squares` ascend along each row. A neighbour of size s counts as s neighbours.
    """
    excess = _scaled_excess(squares, perplexity)
    shares = np.empty_like(excess)
    rows = np.arange(len(excess))
    guess = np.full(len(excess), 1.2, excess.dtype)  # log β
    low, high = guess - _LOG_PRECISION_LIMIT, guess + _LOG_PRECISION_LIMIT
    for _ in range(_MOST_STEPS):
        shares[rows], entropy, slope = _gaussian(excess, np.exp(guess), sizes)
        error = entropy - math.log(perplexity)
        low, high = np.where(error > 0, guess, low), np.where(error > 0, high, guess)
        # Newton's step, or bisection where that would leave the bracket.
        newton = guess + np.clip(error / np.maximum(slope, 1e-6), -3, 3)
        guess = np.where((low < newton) & (newton < high), newton, (low + high) / 2)
        left = np.flatnonzero((np.abs(error) > _ENTROPY_TOLERANCE) & (high - low > 0.5e-3))
        if len(left) == 0:
            break
        if len(left) < len(rows):
            rows, excess, guess = rows[left], excess[left], guess[left]
            low, high = low[left], high[left]
            sizes = None if sizes is None else sizes[left]
    return shares


def _scaled_excess(squares: Array, perplexity: float) -> Array:
    """Squares above each row's least, in a unit that puts its β near one."""
    excess = squares - squares[:, :1]
    unit = excess[:, min(int(perplexity), excess.shape[1] - 1)]
    unit = np.where(unit > 0, unit, excess[:, -1])
    with np.errstate(over="ignore"):
        excess /= np.where(unit > 0, unit, 1)[:, None]
    return np.minimum(excess, 1e15, out=excess)


def _gaussian(excess: Array, precision: Array, sizes: Array | None) -> tuple[Array, Array, Array]:
    """The shares, their entropy, and how fast that falls with log β."""
    exponents = excess * -precision[:, None]
    np.maximum(exponents, -_NEGLIGIBLE_EXPONENT, out=exponents)
    shares = np.exp(exponents)
    if sizes is not None:
        shares *= sizes
    total = np.einsum("ij->i", shares)
    shares *= (1 / total)[:, None]
    weighted = shares * exponents
    mean = np.einsum("ij->i", weighted)
    variance = np.einsum("ij,ij->i", weighted, exponents) - mean * mean
    return shares, np.log(total) - mean, variance
