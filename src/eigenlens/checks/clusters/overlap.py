"""How far two labellings of the same rows agree. Labels count from 0."""

import numpy as np

from eigenlens.arrays import Array, Indices


def cross_counts(first: Indices, second: Indices) -> Indices:
    height, width = int(first.max()) + 1, int(second.max()) + 1
    cells = first.astype(np.intp) * width + second
    return np.bincount(cells, minlength=height * width).reshape(height, width)


def best_jaccard(first: Indices, second: Indices) -> Array:
    """For each group of `first`: rows in both over rows in either, with its best match."""
    both = cross_counts(first, second)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return np.asarray((both / np.maximum(either, 1)).max(axis=1))


def adjusted_rand(counts: Indices) -> float:
    """Agreement on which pairs of rows belong together: 0 by chance, 1 at best."""

    def pairs(sizes: Indices) -> float:
        return float((sizes * (sizes - 1.0)).sum())

    first, second = pairs(counts.sum(axis=1)), pairs(counts.sum(axis=0))
    expected = first * second / max(pairs(counts.sum(keepdims=True)), 1)
    room = (first + second) / 2 - expected
    return (pairs(counts) - expected) / room if room > 0 else 0.0
