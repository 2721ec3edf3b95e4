"""A pass over every batch of a table, in this process or on Dask's workers."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from eigenlens import progress
from eigenlens.batches.reading import Plan, read_batches
from eigenlens.batches.sources import Sources
from eigenlens.errors import InputError, on_command_line, option
from eigenlens.methods.pca.distributed import delayed_map, delayed_merge
from eigenlens.methods.pca.sources import Summary, reduce_threads
from eigenlens.options import Options
from eigenlens.parallel import using_threads
from eigenlens.table.table import Table

Merge = Callable[[Summary, Summary], Summary]
Read = Callable[[Any], Iterator[Table]]  # the batches of one source

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Passes:
    sources: Sources
    options: Options
    plan: Plan = field(default_factory=Plan)
    height: float = 0  # estimated until a pass has counted the rows

    @property
    def is_remote(self) -> bool:
        return self.sources.collection is not None or self.options.scheduler is not None

    @property
    def read(self) -> Read:
        """It can be sent to a worker without the list of sources."""
        return functools.partial(read_batches, reading=self.options, plan=self.plan)

    def tables(self, title: str) -> Iterator[Table]:
        """Every batch in order, brought to this process."""
        with progress.task(title, self.height) as advance:
            for source in self.sources.items:
                held = source if self.sources.collection is None else source.compute()
                yield from _counted(self.read(held), advance)

    def each(self, work: Callable[[Any], Summary], sources: Sequence[Any]) -> list[Summary]:
        """A small answer about each of these sources, worked out where it can be read."""
        if not self.is_remote:
            return [work(source) for source in sources]
        from dask import compute

        tasks = delayed_map(
            functools.partial(_with_option_style, on_command_line.get(), work), sources
        )
        with _client(self.options.scheduler) as client:
            return list(compute(*tasks, scheduler=client))

    def first(self, work: Callable[[Table], Summary]) -> Summary:
        """A small answer about the first batch."""
        for source in self.sources.items:
            for answer in self.each(functools.partial(_of_first, self.read, work), [source])[0]:
                return answer
        raise InputError(f"There are no rows in {self.sources.name}.")

    def reduce(
        self, title: str, summarise: Callable[[Table], Summary], merge: Merge[Summary]
    ) -> Summary:
        """Summarise every batch, and merge the summaries in the order of the rows."""
        return self.reduce_sources(title, functools.partial(_fold, summarise, merge), merge)

    def reduce_sources(
        self,
        title: str,
        summarise: Callable[[Iterator[Table], int], Summary | None],
        merge: Merge[Summary],
    ) -> Summary:
        """As `reduce`, given each source's batches and number. One with no rows may give None."""
        work = functools.partial(_of_source, self.read, summarise)
        run = self._on_workers if self.is_remote else self._here
        summary: Summary = run(title, work, functools.partial(_merge_present, merge))
        return summary

    def _here(self, title: str, work: Callable[..., Any], merge: Merge[Any]) -> Any:
        items = self.sources.items
        with progress.task(title, self.height) as advance, using_threads(self.options.threads):
            return reduce_threads(lambda at: work(items[at], at, advance), range(len(items)), merge)

    def _on_workers(self, title: str, work: Callable[..., Any], merge: Merge[Any]) -> Any:
        work = functools.partial(_with_option_style, on_command_line.get(), work)
        summaries = delayed_map(work, self.sources.items, range(len(self.sources.items)))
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


def _with_option_style(is_command: bool, work: Callable[..., Summary], *arguments: Any) -> Summary:
    """Messages raised in another process still spell options as this user types them."""
    token = on_command_line.set(is_command)
    try:
        return work(*arguments)
    finally:
        on_command_line.reset(token)


def _counted(tables: Iterator[Table], advance: progress.Advance) -> Iterator[Table]:
    for table in tables:
        yield table
        advance(table.height)


def _of_first(read: Read, work: Callable[[Table], Summary], source: Any) -> list[Summary]:
    table = next(read(source), None)
    return [] if table is None else [naming_the_file(work, table)]


def _of_source(
    read: Read,
    summarise: Callable[[Iterator[Table], int], Summary],
    source: Any,
    number: int,
    advance: progress.Advance | None = None,
) -> Summary:
    return summarise(_counted(read(source), advance) if advance else read(source), number)


def _fold(
    summarise: Callable[[Table], Summary], merge: Merge[Summary], tables: Iterator[Table], _: int
) -> Summary | None:
    total = None
    for table in tables:
        total = _merge_present(merge, total, naming_the_file(summarise, table))
    return total


def _merge_present(merge: Merge[Summary], a: Summary | None, b: Summary | None) -> Summary | None:
    return b if a is None else a if b is None else merge(a, b)


def naming_the_file(work: Callable[[Table], Summary], table: Table) -> Summary:
    """Do the work, and say in any refusal which of several files it is about."""
    try:
        return work(table)
    except InputError as error:
        if not table.cells.files or table.name in str(error):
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
