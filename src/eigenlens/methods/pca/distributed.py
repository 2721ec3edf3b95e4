"""Summaries of blocks that lie on Dask's workers. Only the summaries travel."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from eigenlens.arrays import Array
from eigenlens.errors import InputError
from eigenlens.methods.pca.blocks import Block, project
from eigenlens.methods.pca.sources import BlockSource, Summary
from eigenlens.parallel import chunks, serial_blas, using_threads

_FAN_IN = 8


def on_worker(work: Callable[..., Summary], *arguments: Any) -> Summary:
    """Dask runs a task on every core already, so each keeps to one thread."""
    with using_threads(1), serial_blas:
        return work(*arguments)


def _merge_all(merge: Callable[[Summary, Summary], Summary], *summaries: Summary) -> Summary:
    return functools.reduce(merge, summaries)


def delayed_map(work: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
    from dask import delayed

    # As a node of its own, `work` and what it holds are sent once, not once for each block.
    shared = delayed(functools.partial(on_worker, work), traverse=False)
    return [delayed(_call)(shared, *each) for each in zip(*arguments, strict=True)]


def _call(work: Callable[..., Summary], *arguments: Any) -> Summary:
    return work(*arguments)


def delayed_merge(merge: Callable[[Summary, Summary], Summary], summaries: list[Any]) -> Any:
    """A tree whose shape is fixed, so that neither timing nor a lost worker changes a digit."""
    from dask import delayed

    while len(summaries) > 1:
        groups = chunks(len(summaries), _FAN_IN)
        summaries = [delayed(_merge_all)(merge, *summaries[group]) for group in groups]
    return summaries[0]


def _of_rows(summarise: Callable[[Block], Summary], rows: Any) -> Summary:
    return summarise(Block(rows))


@dataclass(frozen=True)
class DaskRows(BlockSource):
    array: Any  # two-dimensional, and chunked by rows only

    @classmethod
    def of(cls, collection: Any) -> Self:
        if hasattr(collection, "to_dask_array"):
            collection = collection.to_dask_array(lengths=True)
        if collection.ndim != 2:
            raise InputError(f"Expected rows and columns, not the shape {collection.shape}.")
        if np.isnan(collection.shape).any():
            collection = collection.copy().compute_chunk_sizes()
        return cls(collection.rechunk({1: -1}))

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.array.shape[0]), self.width

    @property
    def dtype(self) -> Any:
        return self.array.dtype

    @property
    def width(self) -> int:
        return int(self.array.shape[1])

    def reduce(
        self, summarise: Callable[[Block], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        blocks = self.array.to_delayed().ravel()
        summaries = delayed_map(functools.partial(_of_rows, summarise), blocks)
        summary: Summary = delayed_merge(merge, summaries).compute()
        return summary

    def project(self, center: Array, spread: Array, directions: Array, dtype: Any) -> Any:
        """As `blocks.project`, lazily and with the result left on the workers."""
        work = functools.partial(
            project, center=center, spread=spread, directions=directions, dtype=dtype
        )
        shape = (self.array.chunks[0], (directions.shape[1],))
        return self.array.map_blocks(functools.partial(on_worker, work), chunks=shape, dtype=dtype)
