"""A file too large to hold, as a series of tables that are all read like the first."""

import gzip
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from eigenlens.arrays import Array
from eigenlens.limits import LONGEST_CELL
from eigenlens.options import Reading
from eigenlens.parallel import chunks
from eigenlens.table.cells import RawCells
from eigenlens.table.formats.delimited import plan_text, split
from eigenlens.table.formats.encoding import as_utf8
from eigenlens.table.formats.memory import array_cells, frame_cells
from eigenlens.table.interpret import interpret
from eigenlens.table.read import GZIP, check_options, file_cells, format_of, reading_errors
from eigenlens.table.table import Decisions, Table

BATCH_BYTES = 32_000_000
_SCANS: dict[str, Callable[..., pl.LazyFrame]] = {"Parquet": pl.scan_parquet, "Arrow": pl.scan_ipc}


def read_batches(
    path: Path, reading: Reading, *, like: Decisions | None = None, size: int = BATCH_BYTES
) -> Iterator[Table]:
    """Tables of about `size` bytes each. A format that cannot be divided comes as one.

    A file with no rows, as Spark and Dask often write, gives none.
    """
    for cells in _batches(Path(path), reading, size):
        if cells.height:
            table = interpret(replace(cells, path=Path(path), partial=True), reading, like)
            like = like or table.decisions
            yield table


def _batches(path: Path, reading: Reading, size: int) -> Iterator[RawCells]:
    with reading_errors(path), path.open("rb") as file:
        packed = file.peek(2).startswith(GZIP)
        stream = gzip.GzipFile(fileobj=file) if packed else file
        start = stream.peek(1000)[:1000]
        kind = format_of(start, path.name)
        check_options(kind, path.name, reading)
        whole = reading.transpose or not start
        if kind == "text" and not whole and b"\0" not in start:  # UTF-16 is not cut at a byte
            yield from _text_batches(stream, path.name, reading, size)
        elif kind == "NPY" and not (whole or packed):
            yield from _array_batches(path, size)
        elif kind in _SCANS and not (whole or packed):
            yield from _frame_batches(_SCANS[kind](path, glob=False), path.name, size)
        else:
            yield file_cells(path, reading)


def _text_batches(
    stream: IO[bytes] | gzip.GzipFile, name: str, reading: Reading, size: int
) -> Iterator[RawCells]:
    plan, line = None, 1
    while block := _whole_rows(stream, size):
        block = as_utf8(block, name, reading.encoding)
        plan = plan or plan_text(block, name, reading)
        yield split(block, plan, line, partial=True)
        line += block.count(b"\n")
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
