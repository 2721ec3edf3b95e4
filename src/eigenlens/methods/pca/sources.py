"""Sources of rows. An array, a set of files and a Dask collection are three, for one PCA."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from eigenlens.arrays import Array, is_sparse, runs_of_rows
from eigenlens.methods.pca.blocks import Block, Matrix, as_rows, tasks
from eigenlens.methods.pca.moments import Moments, moments_of
from eigenlens.parallel import chunks, map_threads, serial_blas, thread_count

Item = TypeVar("Item")
Summary = TypeVar("Summary")

_MOST_AT_ONCE = 4


class BlockSource(ABC):
    """Rows that can be read, a block at a time, as often as a solver needs."""

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def reduce(
        self, summarise: Callable[[Block], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        """Summarise each block, wherever it lies, and merge the summaries in a fixed order."""

    def moments(self, *, diagonal: bool) -> Moments:
        return self.reduce(functools.partial(moments_of, diagonal=diagonal), Moments.merge)


@dataclass(frozen=True)
class InMemory(BlockSource):
    """One block, shared out among threads."""

    block: Block

    @property
    def width(self) -> int:
        return int(self.block.rows.shape[1])

    def reduce(
        self, summarise: Callable[[Block], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        return self._reduce(summarise, merge, tasks(*self.block.rows.shape))

    def moments(self, *, diagonal: bool) -> Moments:
        rows = self.block.rows
        parts = runs_of_rows(rows) if diagonal and is_sparse(rows) else tasks(*rows.shape)
        return self._reduce(functools.partial(moments_of, diagonal=diagonal), Moments.merge, parts)

    def _reduce(
        self,
        summarise: Callable[[Block], Summary],
        merge: Callable[[Summary, Summary], Summary],
        parts: Sequence[slice],
    ) -> Summary:
        if len(parts) < 2:
            with serial_blas:
                return summarise(self.block)
        return functools.reduce(merge, map_threads(lambda at: summarise(self.block[at]), parts))


def source_of(data: Matrix | BlockSource, weights: Array | None = None) -> BlockSource:
    return data if isinstance(data, BlockSource) else InMemory(Block(as_rows(data), weights))


def reduce_threads(
    summarise: Callable[[Item], Summary],
    items: Sequence[Item],
    merge: Callable[[Summary, Summary], Summary],
) -> Summary:
    """Merge the items' summaries in order. Few are worked on at once, since each takes memory."""
    rounds = (items[at] for at in chunks(len(items), min(thread_count(), _MOST_AT_ONCE)))
    summaries = (each for batch in rounds for each in map_threads(summarise, batch))
    return functools.reduce(merge, summaries)
