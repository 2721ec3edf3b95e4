"""Where a table's rows lie, if in several files, one too large to hold, or a Dask collection."""

import glob
import os
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl

from eigenlens.errors import InputError, option
from eigenlens.options import Options
from eigenlens.table.read import GZIP, format_of, reading_errors

MOST_BYTES = 1_000_000_000  # of text or numbers, to read whole; that takes a few times as much
_GZIP_RATIO = 3
_DIVISIBLE = ("text", "Parquet", "Arrow", "NPY")


@dataclass(frozen=True)
class Sources:
    name: str
    items: Sequence[Any]  # paths, or Dask's delayed arrays or frames
    collection: Any = None  # the Dask array or dataframe that they come from

    @property
    def paths(self) -> tuple[Path, ...]:
        return () if self.collection is not None else tuple(self.items)

    @property
    def is_large(self) -> bool:
        return sum(unpacked_size(path)[0] for path in self.items) > MOST_BYTES


def is_dask(data: object) -> bool:
    return "dask" in sys.modules and hasattr(data, "__dask_graph__")


def find_sources(data: Any, options: Options) -> Any:
    """`Sources`, or else the one file or frame that is simply read whole."""
    if options.scheduler is not None and not find_spec("distributed"):
        raise InputError(
            f"{option('scheduler')} needs Dask: install the extra [dask] of eigenlens."
        )
    sources = _of_collection(data) if is_dask(data) else _of_files(data)
    if sources is None:
        if options.scheduler is not None:
            raise InputError(f"{option('scheduler')} is for files and for Dask collections.")
        return data
    is_one_file = len(sources.paths) == 1 and options.scheduler is None
    if is_one_file and (options.transpose or not _worth_dividing(sources.paths[0])):
        return sources.paths[0]
    if options.transpose:
        raise InputError(f"{option('transpose', True)} needs one file, read by this process.")
    return sources


def _of_files(data: Any) -> Sources | None:
    given = data if isinstance(data, list | tuple) else [data]
    if not given or not all(isinstance(each, str | os.PathLike) for each in given):
        return None
    if "-" in given:
        if len(given) > 1:
            raise InputError("Standard input cannot be one of several files.")
        return None
    # Workers may have another working folder. A message names an absent file as it was typed.
    paths = [path.absolute() if path.exists() else path for path in named_files(given)]
    twice, times = Counter(path.resolve() for path in paths).most_common(1)[0]
    if times > 1:
        raise InputError(f"{twice.name} is named twice, so its rows would count twice.")
    return Sources(paths[0].name + f" and {len(paths) - 1:,} more" * (len(paths) > 1), paths)


def named_files(names: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """With ~ and wildcards expanded, which neither Python nor Windows' shells do."""
    paths: list[Path] = []
    for path in (Path(name).expanduser() for name in names):
        matches = [] if path.exists() else sorted(glob.glob(str(path)))  # noqa: PTH207
        paths += list(map(Path, matches)) or [path]
    return paths


def _of_collection(data: Any) -> Sources:
    if getattr(data, "ndim", None) != 2:
        raise InputError("Expected a Dask dataframe, or a Dask array of rows and columns.")
    if hasattr(data, "rechunk"):
        data = data.rechunk({1: -1}) if data.numblocks[1] > 1 else data
        return Sources("the Dask array", list(data.to_delayed().ravel()), data)
    return Sources("the Dask dataframe", data.to_delayed(), data)


def _worth_dividing(path: Path) -> bool:
    if not path.is_file() or unpacked_size(path)[0] <= MOST_BYTES:
        return False
    return format_of(_start(path), path.name) in _DIVISIBLE


def _start(path: Path) -> bytes:
    with reading_errors(path), path.open("rb") as file:
        return file.read(1000)


def unpacked_size(path: Path) -> tuple[float, int | None]:
    """About how many bytes a file unpacks to, and its rows if it states them."""
    start, stored = _start(path), path.stat().st_size
    if start.startswith(GZIP):
        return stored * _GZIP_RATIO, None
    if format_of(start, path.name) != "Parquet" or not stored:
        return stored, None
    with reading_errors(path, "Parquet"):
        scan = pl.scan_parquet(path, glob=False)
        rows = scan.select(pl.len()).collect().item()
        # Columns of vectors and long texts take far more than eight bytes a cell.
        return max(8 * rows * len(scan.collect_schema()), stored), rows
