"""One file or Dask partition as a series of tables that are all read in the same way."""

import gzip
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import polars as pl

from eigenlens.arrays import Array, is_sparse
from eigenlens.batches.stacking import converted, number_style, with_points
from eigenlens.errors import InputError
from eigenlens.limits import LONGEST_CELL
from eigenlens.notes import listed
from eigenlens.options import Reading
from eigenlens.parallel import chunks
from eigenlens.table.cells import RawCells, fold, quoted
from eigenlens.table.formats.body import without_padding
from eigenlens.table.formats.delimited import plan_text, split
from eigenlens.table.formats.encoding import decode
from eigenlens.table.formats.memory import array_cells, frame_cells, memory_cells
from eigenlens.table.interpret import interpret
from eigenlens.table.read import GZIP, check_options, file_cells, format_of, reading_errors
from eigenlens.table.table import Decisions, Table

# By column: each cell's category, or None for a gap.
Spellings: TypeAlias = Mapping[str, Mapping[str, str | None]]

BATCH_BYTES = 32_000_000
_SCANS: dict[str, Callable[..., pl.LazyFrame]] = {"Parquet": pl.scan_parquet, "Arrow": pl.scan_ipc}


@dataclass(frozen=True)
class Plan:
    """What is known so far about reading every batch."""

    names: Sequence[str] = ()  # the columns, in the first source's order
    respell: bool = False  # whether the files write their numbers in different ways
    like: Decisions | None = None  # until there are decisions, each batch is read on its own
    texts: frozenset[str] = frozenset()  # columns that a batch alone may take for plain numbers
    spellings: Spellings = field(default_factory=dict)


def read_batches(
    source: Any, reading: Reading, plan: Plan | None = None, *, size: int | None = BATCH_BYTES
) -> Iterator[Table]:
    """Tables of about `size` bytes each. A format that cannot be divided comes as one.

    A source with no rows, as Spark and Dask often write, gives none.
    """
    plan, mark = plan or Plan(), reading.decimal
    if isinstance(source, Path):
        every = _batches(source, reading, size) if size else [file_cells(source, reading)]
        batches = (replace(cells, path=source, files=[(0, source)]) for cells in every)
    else:
        batches = (memory_cells(each) for each in [source] if each.shape[0])
    for cells in filter(lambda cells: cells.height, batches):
        cells = _aligned(replace(cells, partial=True), plan.names or cells.names)
        if plan.respell:
            mark = mark or min(number_style(cells)[1], default=None)
            cells = with_points(cells, replace(reading, decimal=mark))
        if plan.like:
            table = interpret(_as_text(cells, plan.texts), reading, plan.like)
            yield with_spellings(table, plan.spellings)
        else:  # what these rows alone cannot settle is left open
            guess = "." if plan.respell else reading.decimal or min(number_style(cells)[1] or ".")
            yield interpret(cells, replace(reading, decimal=guess, keep_codes=True))


def _aligned(cells: RawCells, names: Sequence[str]) -> RawCells:
    """With the first source's columns in their order. They must match, but for letter case."""
    if cells.block or is_sparse(cells.data):
        raise InputError(f"{cells.name} must be read on its own, as one table in this process.")
    cells = without_padding(cells, keep=(wanted := set(names)))
    if list(cells.names) == list(names):
        return cells
    spelt = {fold(name): name for name in wanted.difference(cells.names)}
    own = {name if name in wanted else spelt.get(fold(name), name): name for name in cells.names}
    if own.keys() != wanted or len(own) < len(cells.names):
        matched = {own.get(name) for name in names}
        lacks = [quoted(name) for name in names if name not in own]
        adds = [quoted(name) for name in cells.names if name not in matched]
        faults = [f"lacks {listed(lacks)}"] * bool(lacks) + [f"adds {listed(adds)}"] * bool(adds)
        raise InputError(
            f"The columns of {cells.name} differ from those of the first file: it "
            f"{' and '.join(faults)}. Files that are read as one table need the same columns."
        )

    def aligned(frame: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({name: frame[own[name]] for name in names})

    data = aligned(cells.data if isinstance(cells.data, pl.DataFrame) else cells.original())
    return replace(cells, names=names, data=data, verbatim=lambda: aligned(cells.original()))


def _as_text(cells: RawCells, names: frozenset[str]) -> RawCells:
    late = [name for name in names if cells.data[name].dtype != pl.String]
    if not late:
        return cells
    original = cells.original()
    texts = converted(original.select(late), dict.fromkeys(late, pl.String()))
    return replace(cells, data=cells.data.with_columns(texts), verbatim=lambda: original)


def with_spellings(table: Table, spellings: Spellings) -> Table:
    """A few rows cannot show whether Aa is another spelling of AA, or NA a gap."""
    texts = dict(table.texts)
    for name in spellings.keys() & texts.keys() & set(table.cells.names):
        if (stored := table.cells.data[name]).dtype == pl.String:
            known = dict(spellings[name])
            texts[name] = stored.replace_strict(known, default=texts[name], return_dtype=pl.String)
    return replace(table, texts=texts) if spellings else table


def _batches(path: Path, reading: Reading, size: int) -> Iterator[RawCells]:
    with reading_errors(path), path.open("rb") as file:
        packed = file.peek(2).startswith(GZIP)
        stream = gzip.GzipFile(fileobj=file) if packed else file
        start = stream.peek(1000)[:1000]
        kind = format_of(start, path.name)
        check_options(kind, path.name, reading)
        if kind == "text" and start and b"\0" not in start:  # UTF-16 is not cut at a byte
            yield from _text_batches(stream, path.name, reading, size)
        elif kind == "NPY" and not packed:
            yield from _array_batches(path, size)
        elif kind in _SCANS and not packed:
            yield from _frame_batches(_SCANS[kind](path, glob=False), path.name, size)
        else:
            yield file_cells(path, reading)


def _text_batches(
    stream: IO[bytes] | gzip.GzipFile, name: str, reading: Reading, size: int
) -> Iterator[RawCells]:
    plan, line, encoding, following = None, 1, reading.encoding, _whole_rows(stream, size)
    while block := following:
        following = _whole_rows(stream, size)
        if len(following) < size / 2:  # closing rows such as totals are told by those before them
            block, following = block + following, b""
        if not (encoding or block.isascii()):  # decided once, on as much as is at hand
            encoding = decode(block + following, name, None).encoding
        text = decode(block, name, encoding)
        plan = plan or plan_text(text.data, name, reading)
        yield replace(split(text.data, plan, line, partial=True), bom=text.bom)
        line += text.data.count(b"\n")
        if reading.last_row is not None and line > reading.last_row:
            return


def _whole_rows(stream: IO[bytes] | gzip.GzipFile, size: int) -> bytes:
    """About `size` bytes, ending at a line end that is not within quotes."""
    parts = [stream.read(size), stream.readline()]
    quotes, extra = sum(part.count(b'"') for part in parts if b'"' in part), 0
    while quotes % 2 and extra < LONGEST_CELL and (line := stream.readline()):
        parts.append(line)
        quotes, extra = quotes + line.count(b'"'), extra + len(line)
    return b"".join(parts)


def _array_batches(path: Path, size: int) -> Iterator[RawCells]:
    def mapped() -> Array:  # afresh for each batch, so that earlier ones leave the memory
        array: Array = np.load(path, mmap_mode="r")
        return array

    width = len(array_cells(mapped()[:1], path.name).names)
    for rows in chunks(len(mapped()), _rows_in(size, width)):
        yield _numbered(array_cells(mapped()[rows], path.name), rows)


def _frame_batches(source: pl.LazyFrame, name: str, size: int) -> Iterator[RawCells]:
    step = _rows_in(size, len(source.collect_schema()))
    # A slice that cuts across a row group has it decoded twice.
    start = source.select(pl.first()).head(4 * step).collect(engine="in-memory")
    group, *others = start.to_series().chunk_lengths()
    if others and group:
        step = group * max(step // group, 1)
    for rows in chunks(source.select(pl.len()).collect().item(), step):
        yield _numbered(frame_cells(source[rows].collect(), name), rows)


def _rows_in(size: int, width: int) -> int:
    return max(size // (8 * max(width, 1)), 1)


def _numbered(cells: RawCells, rows: slice) -> RawCells:
    return replace(cells, lines=np.arange(rows.start, rows.stop) + 1)
