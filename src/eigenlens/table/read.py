"""A table from a file of any format, standard input, a frame or an array."""

import gzip
import io
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from eigenlens import limits
from eigenlens.errors import InputError, option, suggest
from eigenlens.options import Reading
from eigenlens.table.cells import RawCells
from eigenlens.table.formats.arff import arff_cells
from eigenlens.table.formats.delimited import text_cells
from eigenlens.table.formats.encoding import as_utf8, decode
from eigenlens.table.formats.matrices import matrix_market_cells, npz_cells
from eigenlens.table.formats.memory import array_cells, frame_cells, memory_cells
from eigenlens.table.formats.single_cell import h5ad_cells, tenx_cells
from eigenlens.table.formats.statistical import READERS, statistical_cells
from eigenlens.table.interpret import interpret
from eigenlens.table.table import Table
from eigenlens.table.transpose import transposed
from eigenlens.table.values import Codes

GZIP = b"\x1f\x8b"
_GZIP_BLOCK = 1 << 20
_SIGNATURES = {
    b"PAR1": "Parquet",
    b"ARROW1": "Arrow",
    b"\xff\xff\xff\xff": "an Arrow stream",
    b"\x93NUMPY": "NPY",
    b"%%MatrixMarket": "Matrix Market",
    b"PK\x03\x04": "a workbook",
    b"\x89HDF": "AnnData",
    b"$FL2": "SPSS",
    b"$FL3": "SPSS",
    b"<stata_dta>": "Stata",
    b"HEADER RECORD*******LIB": "SAS transport",
    b"\xd0\xcf\x11\xe0": "a workbook",
}
_ENDINGS = {
    ".npz": "NPZ",
    ".json": "JSON",
    ".jsonl": "JSON",
    ".ndjson": "JSON",
    ".parquet": "Parquet",
    ".arff": "ARFF",
    ".dta": "Stata",
    ".por": "SPSS portable",
    ".sas7bdat": "SAS",
}
_OF_FILES = "sheet", "header_row", "last_row", "sep", "encoding"
_OF_CELLS = "decimal", "na", "keep_codes", "categories", "feet_inches"
_ARFF = re.compile(rb"(?:\s|%.*)*+@relation\s", re.IGNORECASE)
_MARKUP = b"<!doctype", b"<html", b"<table", b"<?xml"
_BAD_VALUES = ValueError, TypeError, KeyError, OverflowError, RecursionError, MemoryError
_BAD_BYTES = OSError, EOFError, zlib.error, zipfile.BadZipFile
_BAD_FOR_POLARS = pl.exceptions.PolarsError, pl.exceptions.PanicException


def read_table(source: Any, reading: Reading | None = None, codes: Codes | None = None) -> Table:
    """`source` is a path, "-" for standard input, a frame, an array or a sparse matrix.

    `codes` are the numbers that mean missing, if a model has decided that already.
    """
    if isinstance(source, Table):
        return _read_again(source, reading) if reading else source
    reading = reading or Reading()
    is_file = isinstance(source, str | os.PathLike)
    cells = file_cells(source, reading) if is_file else _turned(memory_cells(source), reading)
    return interpret(cells, reading, codes=codes)


def _read_again(table: Table, reading: Reading) -> Table:
    """With the options that it was not read with. Those that split a file come too late."""
    changed = {
        each.name: value
        for each in fields(Reading)
        if each.name in (*_OF_FILES, *_OF_CELLS, "transpose")
        if (value := getattr(reading, each.name))
        not in (each.default, getattr(table.reading, each.name))
    }
    for name in changed.keys() & _OF_FILES:
        raise InputError(f"{option(name)} does not apply to {table.name}, which is already read.")
    if not changed:
        return table
    cells = _turned(table.cells, reading) if "transpose" in changed else table.cells
    return interpret(cells, replace(table.reading, **changed))


def _turned(cells: RawCells, reading: Reading) -> RawCells:
    if reading.transpose and cells.block:
        raise InputError(f"{cells.name} says which are its rows: leave out {option('transpose')}.")
    return transposed(cells) if reading.transpose and cells.height else cells


def format_of(start: bytes, name: str) -> str:
    """Mostly by the first bytes, since many an .xls is text and many a .txt is not."""
    if by_ending := _ENDINGS.get(Path(name.lower().removesuffix(".gz")).suffix):
        return by_ending
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            return kind
    if _ARFF.match(start):
        return "ARFF"
    return "JSON" if b"".join(start[:100].split()).startswith((b'{"', b'[{"')) else "text"


@contextmanager
def reading_errors(path: Path, kind: str = "a table") -> Iterator[None]:
    """Turn what the system and the libraries raise for a bad file into a plain message."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        beside = os.listdir(path.parent) if path.parent.is_dir() else []  # noqa: PTH208
        raise InputError(f"There is no file {str(path)!r}.{suggest(path.name, beside)}") from error
    except (*_BAD_VALUES, *_BAD_BYTES, *_BAD_FOR_POLARS) as error:
        if isinstance(error, IsADirectoryError | PermissionError) and path.is_dir():  # by system
            raise InputError(f"{path} is a folder. Name a file in it.") from error
        cause = (str(error) or type(error).__name__).splitlines()[0].rstrip(".")
        raise InputError(f"{path.name} cannot be read as {kind}: {cause}.") from error


def file_cells(source: str | os.PathLike[str], reading: Reading) -> RawCells:
    piped = source == "-"
    path = Path("standard input") if piped else Path(source).expanduser()
    if not piped and path.is_dir():
        check_options("a folder", path.name, reading)
        with reading_errors(path, "a 10x folder"):
            return replace(_turned(tenx_cells(path), reading), path=path)
    with reading_errors(path), _opened(None if piped else path, path.name) as file:
        start = file.read(1000)
        if not start:
            raise InputError(f"{path.name} is empty.")
        kind = format_of(start, path.name)
        check_options(kind, path.name, reading)
        file.seek(0)
        with reading_errors(path, kind):
            cells = _READERS[kind](file, path.name, reading)
    return replace(_turned(cells, reading), path=None if piped else path)


@contextmanager
def _opened(path: Path | None, name: str) -> Iterator[IO[bytes]]:
    """The unpacked bytes of a file or of standard input, in which a reader can seek."""
    if path:
        limits.check_memory(path.stat().st_size, f"Reading {name}", "Use fewer rows.")
    with path.open("rb", buffering=0) if path else io.BytesIO(sys.stdin.buffer.read()) as source:
        file = source if source.seekable() else io.BytesIO(source.read())
        packed = file.read(2) == GZIP
        file.seek(0)
        yield _gunzip(file, name) if packed else file


def check_options(kind: str, name: str, reading: Reading) -> None:
    """An option that would do nothing must not seem to have been obeyed."""
    formats = {
        "sheet": ["a workbook"],
        "header_row": ["a workbook", "text"],
        "last_row": ["a workbook", "text"],
    }
    if reading.last_row is not None and reading.last_row <= (reading.header_row or 0):
        raise InputError(f"{option('last_row', reading.last_row)} leaves no rows to read.")
    for given, kinds in formats.items():
        if getattr(reading, given) is not None and kind not in kinds:
            raise InputError(f"{option(given)} does not apply to {name}, which is {kind}.")


def _gunzip(file: IO[bytes], name: str) -> IO[bytes]:
    unpacked = io.BytesIO()
    with gzip.open(file) as stream:
        while block := stream.read(_GZIP_BLOCK):
            unpacked.write(block)
            limits.check_unpacked(unpacked.tell(), name)
    unpacked.seek(0)
    return unpacked


def _text(file: IO[bytes], name: str, reading: Reading) -> RawCells:
    text = decode(file.read(), name, reading.encoding)
    if text.data[:100].lstrip().lower().startswith(_MARKUP):
        raise InputError(f"{name} is a web page or XML. Save its table as CSV or XLSX.")
    cells = text_cells(text.data, name, reading)
    return replace(cells, bom=text.bom, notes=[*text.notes, *cells.notes])


def _workbook(file: IO[bytes], name: str, reading: Reading) -> RawCells:
    from eigenlens.table.formats.workbook import workbook_cells

    return workbook_cells(file.read(), name, reading)


def _json(file: IO[bytes], name: str, reading: Reading) -> RawCells:
    from eigenlens.table.formats.records import json_cells

    return json_cells(as_utf8(file.read(), name, reading.encoding), name)


def _arff(file: IO[bytes], name: str, reading: Reading) -> RawCells:
    return arff_cells(as_utf8(file.read(), name, reading.encoding).decode(), name)


_READERS: dict[str, Callable[[IO[bytes], str, Reading], RawCells]] = {
    "text": _text,
    "Parquet": lambda file, name, _: frame_cells(pl.read_parquet(file), name),
    "Arrow": lambda file, name, _: frame_cells(pl.read_ipc(file), name),
    "an Arrow stream": lambda file, name, _: frame_cells(pl.read_ipc_stream(file), name),
    "NPY": lambda file, name, _: array_cells(np.load(file), name),
    "NPZ": lambda file, name, _: npz_cells(file, name),
    "Matrix Market": lambda file, name, _: matrix_market_cells(file, name),
    "JSON": _json,
    "a workbook": _workbook,
    "ARFF": _arff,
    "AnnData": lambda file, name, _: h5ad_cells(file, name),
    **{kind: partial(statistical_cells, kind) for kind in READERS},
}
