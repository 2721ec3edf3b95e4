"""Copies of a table in which no column is related to any other, and their eigenvalues."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenlens.arrays import Array, Indices, Mask, inner_products, random_stream
from eigenlens.parallel import chunks, map_threads

_BATCH_CELLS = 250_000  # copies are made in batches that stay in the cache
_LONG_COLUMN = 150  # with this many cells, a column has enough different rotations


class Shuffler:
    """Deals out each column's observed cells anew. Empty cells stay where they are.

    Moving cells one by one costs more than the PCA that follows. So long columns are shuffled
    once, and each copy rotates every column by its own random amount: a block copy, after which
    any two columns still meet in a random order.
    """

    def __init__(self, columns: Array, missing: Mask, blocks: Indices, seed: int) -> None:
        """`columns` and `missing` are (p, n). Columns of one block are dealt in the same order."""
        self._columns = columns
        self._seed = seed
        _, first, self._block = np.unique(blocks, return_index=True, return_inverse=True)
        self._empty = np.ascontiguousarray(missing[first])
        self._counts = columns.shape[1] - self._empty.sum(axis=1)
        self._gappy = bool(self._empty.any())
        self._rotating = columns.shape[1] >= _LONG_COLUMN
        if self._rotating:
            self._rotations = self._shuffle_once(random_stream(seed, "shuffled columns"))

    def compare(self, measure: Callable[[Array], Array], repeats: int) -> tuple[Array, Array]:
        """`measure`, which takes (copies, p, n) batches, of the table itself and of its copies."""
        deal = self._rotated if self._rotating else self._shuffled

        def run(copies: int, random: np.random.Generator) -> Array:
            return measure(self._around_gaps(deal(copies, random)))

        chance = map_copies(run, repeats, self._columns.size, self._seed)
        return measure(self._columns[None])[0], chance

    def _shuffled(self, copies: int, random: np.random.Generator) -> Array:
        """(copies, p, n), with each column's observed cells first."""
        keys = random.random((copies, *self._empty.shape), dtype=np.float32) + self._empty
        width, count = self._columns.shape
        order = keys.argsort(axis=2)[:, self._block]
        order += count * np.arange(width)[:, None]
        return self._columns.take(order)

    def _shuffle_once(self, random: np.random.Generator) -> Array:
        """(p, n + 1, n): a view of every rotation of each shuffled column."""
        shuffled = self._shuffled(1, random)[0]
        twice = np.concatenate([shuffled, shuffled], axis=1)
        count = shuffled.shape[1]
        for column in np.flatnonzero(self._counts[self._block] < count):
            observed = self._counts[self._block[column]]
            twice[column, observed : observed + count] = shuffled[column]
        return sliding_window_view(twice, count, axis=1)

    def _rotated(self, copies: int, random: np.random.Generator) -> Array:
        shifts = random.integers(np.maximum(self._counts, 1), size=(copies, len(self._counts)))
        return self._rotations[np.arange(len(self._block)), shifts[:, self._block]]

    def _around_gaps(self, packed: Array) -> Array:
        if not self._gappy:
            return packed
        leading = np.arange(packed.shape[2]) < self._counts[self._block, None]
        present = ~self._empty[self._block]
        copies = np.zeros_like(packed)
        for copy, cells in zip(copies, packed, strict=True):
            copy[present] = cells[leading]
        return copies


def map_copies(
    run: Callable[[int, np.random.Generator], Array], repeats: int, cells: int, seed: int
) -> Array:
    """Join what `run(copies, random)` gives for each batch, whichever thread it falls to."""

    def run_batch(batch: slice) -> Array:
        return run(batch.stop - batch.start, random_stream(seed, "copies", batch.start))

    return np.concatenate(map_threads(run_batch, chunks(repeats, max(1, _BATCH_CELLS // cells))))


def with_random_signs(
    columns: Array, blocks: Indices, copies: int, random: np.random.Generator
) -> Array:
    """(copies, p, n), from (p, n) columns. Those of one block get the same signs."""
    shape = (copies, blocks[-1] + 1, columns.shape[1])
    signs = 1 - 2 * random.integers(2, size=shape, dtype=np.int8)
    return np.asarray(columns * signs[:, blocks])


def band(draws: Array, level: float = 0.95) -> tuple[Array, Array, Array]:
    """The low, middle and high of (repeats, ...) draws. A new one is below `high` at `level`."""
    repeats = len(draws)
    if (repeats + 1) * (1 - level) >= 2:
        low, median, high = np.quantile(draws, [1 - level, 0.5, level], axis=0, method="weibull")
        return low, median, high
    # Too few draws for a percentile, so a normal prediction interval stands in. Student's
    # quantile comes from its first-order expansion, rounded up, which spares importing SciPy.
    normal = NormalDist().inv_cdf(level)
    student = normal + (normal**3 + normal) / (4 * (repeats - 2))
    reach = student * np.sqrt(1 + 1 / repeats) * draws.std(axis=0, ddof=1)
    mean = draws.mean(axis=0)
    return np.maximum(mean - reach, 0), mean, mean + reach


def eigenvalue_shares(tables: Array) -> Array:
    """(copies, min(p, n)) shares of variance, descending, of centred (copies, p, n) tables."""
    short = tables if tables.shape[1] <= tables.shape[2] else tables.mT
    products = np.stack([inner_products(table) for table in short], dtype=float)
    spectra = np.maximum(np.linalg.eigvalsh(products)[:, ::-1], 0)
    return np.asarray(spectra / np.maximum(spectra.sum(axis=1, keepdims=True), 1e-300))
