"""A table that lies in several files, in one too large to hold, or in a Dask collection."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from eigenlens.batches.reading import read_batches
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, listed
from eigenlens.options import Reading
from eigenlens.table.cells import Caption, quoted
from eigenlens.table.formats.memory import memory_cells
from eigenlens.table.interpret import interpret
from eigenlens.table.read import GZIP, format_of, reading_errors
from eigenlens.table.table import Decisions, Table
from eigenlens.table.values import Codes

MOST_BYTES = 1_000_000_000  # of text or numbers, to read whole; that takes a few times as much
_GZIP_RATIO = 3
_READ_WHOLE = (".npz", ".mtx", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods")


@dataclass(frozen=True)
class Size:
    """Estimated, and good enough to choose a rate of sampling."""

    rows: float = 0
    bytes: float = 0

    @property
    def is_large(self) -> bool:
        return self.bytes > MOST_BYTES


@dataclass(frozen=True)
class Parts:
    name: str
    sources: Sequence[Any]  # paths, or Dask's promises of arrays or frames
    collection: Any = None  # the Dask array or dataframe that they come from

    @property
    def paths(self) -> list[Path]:
        return [] if self.collection is not None else list(self.sources)


def is_dask(data: object) -> bool:
    return "dask" in sys.modules and hasattr(data, "__dask_graph__")


def find_parts(data: Any, reading: Reading, *, always: bool = False) -> Parts | None:
    """The parts of `data`; None for a table that is simply read whole, unless `always`."""
    if is_dask(data):
        return _collection_parts(data)
    sources = data if isinstance(data, list | tuple) else [data]
    if not sources or not all(isinstance(each, str | os.PathLike) for each in sources):
        return None
    if "-" in sources:
        if len(sources) > 1:
            raise InputError("Standard input cannot be one of several files.")
        return None
    paths = [Path(each).expanduser().absolute() for each in sources]
    twice, times = Counter(path.resolve() for path in paths).most_common(1)[0]
    if times > 1:
        raise InputError(f"{twice.name} is named twice, so its rows would count twice.")
    is_one = len(paths) == 1
    if is_one and not always and (reading.transpose or not _is_large(paths[0])):
        return None
    if reading.transpose:
        raise InputError(f"{option('transpose', True)} needs one file, read by this process.")
    return Parts(paths[0].name if is_one else f"{paths[0].name} and {len(paths) - 1:,} more", paths)


def _collection_parts(data: Any) -> Parts:
    if getattr(data, "ndim", None) != 2:
        raise InputError("Expected a Dask dataframe, or a Dask array of rows and columns.")
    if hasattr(data, "rechunk"):
        data = data.rechunk({1: -1}) if data.numblocks[1] > 1 else data
        return Parts("the Dask array", list(data.to_delayed().ravel()), data)
    return Parts("the Dask dataframe", data.to_delayed(), data)


def _is_large(path: Path) -> bool:
    """Whether it is worth reading in batches, and can be."""
    return path.is_file() and path.suffix.lower() not in _READ_WHOLE and _stored_size(path).is_large


def _stored_size(path: Path) -> Size:
    """The bytes that a file unpacks to, and its rows if it states them."""
    with reading_errors(path), path.open("rb") as file:
        start, stored = file.read(1000), path.stat().st_size
    kind = format_of(start, path.name)
    if start.startswith(GZIP):
        return Size(0, stored * _GZIP_RATIO)
    if kind != "Parquet" or not stored:
        return Size(0, stored)
    with reading_errors(path, "Parquet"):
        scan = pl.scan_parquet(path, glob=False)
        rows = scan.select(pl.len()).collect().item()
        return Size(rows, 8 * rows * len(scan.collect_schema()))


def size_of(path: Path, bytes_per_row: float) -> Size:
    size = _stored_size(path)
    return replace(size, rows=size.rows or size.bytes / bytes_per_row)


def bytes_per_row(table: Table) -> float:
    """What a row takes in its file, roughly."""
    if table.cells.kind != "text":
        return 8.0 * len(table.columns)
    first = pl.DataFrame(table.cells.data).head(1000)
    return len(first.write_csv(include_header=False)) / len(first)


def batches_of(source: Any, reading: Reading, like: Decisions | None) -> Iterator[Table]:
    """The tables in one part: a file, or an array or frame that a worker holds."""
    if isinstance(source, Path):
        tables = read_batches(source, reading, like=like)
    elif source.shape[0]:
        cells = replace(memory_cells(source), partial=True)
        tables = iter([interpret(cells, reading, like)])
    else:
        return
    for table in tables:
        yield table if like is None else _aligned(table, [each.name for each in like.columns])


def _aligned(table: Table, names: list[str]) -> Table:
    """With its columns in the order of the first part's, which they must match."""
    own = list(table.cells.names)
    if own == names:
        return table
    if set(own) != set(names):
        lacks = [quoted(name) for name in names if name not in own]
        adds = [quoted(name) for name in own if name not in names]
        faults = [f"lacks {listed(lacks)}"] * bool(lacks) + [f"adds {listed(adds)}"] * bool(adds)
        raise InputError(
            f"The columns of {table.name} differ from those of the first file: it "
            f"{' and '.join(faults)}. Files that are read as one table need the same columns."
        )
    cells = table.cells
    data, verbatim = pl.DataFrame(cells.data).select(names), lambda: cells.original().select(names)
    return replace(table, cells=replace(cells, names=names, data=data, verbatim=verbatim))


def stacked(pieces: Sequence[Any]) -> Any:
    """Rows from several batches, whose columns may have been stored as different types."""
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        return np.concatenate(pieces)
    names = next(piece.columns for piece in pieces if isinstance(piece, pl.DataFrame))
    frames = [
        pl.DataFrame(piece, schema=names, orient="row") if isinstance(piece, np.ndarray) else piece
        for piece in pieces
    ]
    # A text file's numbers are text in some batches, and 7 must not become "7.0" in the others.
    spelt = {name for each in frames for name, kind in each.schema.items() if kind == pl.String}
    floats = pl.selectors.by_name(spelt) & pl.selectors.float()
    frames = [each.with_columns(floats.cast(pl.String).str.strip_suffix(".0")) for each in frames]
    try:
        return pl.concat(frames, how="vertical_relaxed", rechunk=True)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"The parts store a column as types that do not mix: {error}.") from error


def joined_table(parts: Parts, reading: Reading, codes: Codes | None = None) -> Table:
    """Files that fit in memory together, as one table."""
    tables: list[Table] = []
    for path in parts.sources:
        tables += list(batches_of(path, reading, tables[0].decisions if tables else None))
    pieces = [table.cells for table in tables]
    starts = np.cumsum([0, *(each.height for each in pieces)]).tolist()
    captions = [
        Caption(start + at, texts)
        for start, each in zip(starts, pieces, strict=False)
        for at, texts in each.captions
        if at > 0 or not start
    ]
    cells = replace(
        pieces[0],
        captions=captions,
        stored_numbers=frozenset().union(*(each.stored_numbers for each in pieces)),
        name=parts.name,
        data=stacked([each.data for each in pieces]),
        lines=None,
        verbatim=lambda: stacked([each.original() for each in pieces]),
        partial=False,
    )
    whole = interpret(cells, reading, codes=codes)
    # A part's own complaint names the file and the line.
    located = {name: text for table in reversed(tables) for name, text in table.complaints.items()}
    complaints = {name: located.get(name, text) for name, text in whole.complaints.items()}
    note = Note(f"{len(parts.sources):,} files were read as one table, in the order given.")
    return replace(whole, complaints=complaints, notes=[*whole.notes, note])
