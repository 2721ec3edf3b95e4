"""A pass over every batch of a table in parts, in this process or on Dask's workers."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from eigenlens import progress
from eigenlens.batches.parts import Parts, Size, batches_of
from eigenlens.errors import InputError, on_command_line, option
from eigenlens.methods.pca.distributed import delayed_map, delayed_merge
from eigenlens.methods.pca.sources import Summary, reduce_threads
from eigenlens.options import Options
from eigenlens.parallel import using_threads
from eigenlens.table.table import Decisions, Table

Merge = Callable[[Summary, Summary], Summary]
Place = tuple[int, int]  # of a batch: which part, and where in it

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Passes:
    parts: Parts
    options: Options
    like: Decisions | None = None  # how to read every batch; None until the first has been seen
    size: Size = field(default_factory=Size)
    are_new: bool = False  # whether these rows are other than the fitted ones, which notes describe

    @property
    def is_remote(self) -> bool:
        return self.parts.collection is not None or self.options.scheduler is not None

    @property
    def fits_here(self) -> bool:
        return not (self.is_remote or self.size.is_large)

    def tables(self, title: str) -> Iterator[Table]:
        """Every batch in order, brought to this process."""
        with progress.task(title, self.size.rows) as advance:
            for source in self.parts.sources:
                held = source if self.parts.collection is None else source.compute()
                for table in batches_of(held, self.options, self.like):
                    yield table
                    advance(table.height)

    def each(self, work: Callable[[Any], Summary], sources: Sequence[Any]) -> list[Summary]:
        """A small answer about each of these parts, worked out where the part can be read."""
        if not self.is_remote:
            return [work(source) for source in sources]
        from dask import compute

        tasks = delayed_map(functools.partial(_spelt_for, on_command_line.get(), work), sources)
        with _client(self.options.scheduler) as client:
            return list(compute(*tasks, scheduler=client))

    def first(self, work: Callable[[Any], Summary | None]) -> Summary:
        """The answer about the first part that has rows."""
        for source in self.parts.sources:
            if (answer := self.each(work, [source])[0]) is not None:
                return answer
        raise InputError(f"There are no rows in {self.parts.name}.")

    def reduce(
        self, title: str, summarise: Callable[[Table, Place], Summary], merge: Merge[Summary]
    ) -> Summary:
        """Summarise every batch, and merge the summaries in the order of the rows."""
        fold = functools.partial(_fold, self.options, self.like, summarise, merge)
        run = self._on_workers if self.is_remote else self._here
        summary: Summary = run(title, fold, functools.partial(_merge_present, merge))
        return summary

    def _here(self, title: str, work: Callable[..., Any], merge: Merge[Any]) -> Any:
        sources = self.parts.sources
        with progress.task(title, self.size.rows) as advance, using_threads(self.options.threads):
            return reduce_threads(
                lambda at: work(sources[at], at, advance), range(len(sources)), merge
            )

    def _on_workers(self, title: str, work: Callable[..., Any], merge: Merge[Any]) -> Any:
        work = functools.partial(_spelt_for, on_command_line.get(), work)
        summaries = delayed_map(work, self.parts.sources, range(len(self.parts.sources)))
        total = delayed_merge(merge, summaries)
        with _client(self.options.scheduler) as client:
            if client is None:
                return total.compute()
            from distributed import as_completed

            whole, *ticks = client.compute([total, *delayed_map(bool, summaries)])
            with progress.task(title, len(ticks)) as advance:
                for tick in as_completed(ticks, loop=client.loop):
                    tick.result()  # a damaged file ends the pass at once
                    advance(1)
            return whole.result()


def _spelt_for(is_command: bool, work: Callable[..., Summary], *arguments: Any) -> Summary:
    """Messages raised in another process still spell options as this user types them."""
    token = on_command_line.set(is_command)
    try:
        return work(*arguments)
    finally:
        on_command_line.reset(token)


def _fold(
    options: Options,
    like: Decisions | None,
    summarise: Callable[[Table, Place], Summary],
    merge: Merge[Summary],
    source: Any,
    part: int,
    advance: progress.Advance | None = None,
) -> Summary | None:
    total = None
    for batch, table in enumerate(batches_of(source, options, like)):
        with naming(table):
            total = _merge_present(merge, total, summarise(table, (part, batch)))
        if advance:
            advance(table.height)
    return total


def _merge_present(merge: Merge[Summary], a: Summary | None, b: Summary | None) -> Summary | None:
    """A Dask partition with no rows has no summary."""
    return b if a is None else a if b is None else merge(a, b)


@contextmanager
def naming(table: Table) -> Iterator[None]:
    """Among many files, a message must say which."""
    try:
        yield
    except InputError as error:
        if table.path is None or table.name in str(error):
            raise
        raise InputError(f"In {table.name}: {error}") from error


@contextmanager
def _client(address: str | None) -> Iterator[Any]:
    """A connection to the scheduler; or None, which leaves Dask to use the caller's own."""
    if address is None:
        yield None
        return
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {option('scheduler', address)}. "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"The scheduler at {address} has no workers. Start some with `dask worker ADDRESS`."
            ) from error
        yield client
