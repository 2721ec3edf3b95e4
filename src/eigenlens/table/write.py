"""Writing tables that lose nothing, whole or not at all."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from eigenlens.arrays import Indices
from eigenlens.errors import InputError
from eigenlens.notes import Note, Weight, listed
from eigenlens.table.formats.extras import library
from eigenlens.table.sinks import SINKS, Sink
from eigenlens.table.table import Table

Location: TypeAlias = str | os.PathLike[str]
Results: TypeAlias = Mapping[str, NDArray[Any]]

ANNDATA = ".h5ad"


def check_output(path: Location, *, inputs: Sequence[Location | None] = ()) -> None:
    """Refuse, before any work is done, a path that cannot or must not be written."""
    target = Path(path).expanduser()
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is a folder or a device. Name a file to write.")
    if not target.parent.is_dir():
        raise InputError(f"{target} cannot be written: there is no folder {target.parent}.")
    for source in filter(None, inputs):
        with suppress(OSError):
            if target.samefile(source):
                raise InputError(
                    f"{target} is the input, which is never overwritten. Choose another name."
                )
    if not os.access(target.parent, os.W_OK) or (
        target.exists() and not os.access(target, os.W_OK)
    ):
        raise InputError(f"{target} cannot be written: permission denied.")
    if sys.platform == "win32" and target.exists():
        try:
            target.rename(target)  # Windows refuses this too while a program has the file open
        except PermissionError as error:
            raise InputError(
                f"{target} is open in another program. Close it there, or choose another name."
            ) from error


def check_table_output(path: Location, *, inputs: Sequence[Location | None] = ()) -> None:
    if (ending := Path(path).suffix.lower()) == ANNDATA:
        library("anndata", str(path))
    elif ending not in SINKS:
        endings = ", ".join([*SINKS, ANNDATA])
        raise InputError(f"{path} must end in one of {endings}, which sets the format.")
    check_output(path, inputs=inputs)


@contextmanager
def atomic(path: Location, *, inputs: Sequence[Location | None] = ()) -> Iterator[Path]:
    """A temporary path with the same ending, which replaces `path` if the block succeeds."""
    check_output(path, inputs=inputs)
    target = Path(path).expanduser().resolve()
    temporary = target.with_name(f".partial-{secrets.token_hex(6)}{Path(path).suffix}")
    try:
        temporary.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror or error}.") from error
    except InputError as error:  # from a writer that knows only the temporary name
        error.args = (str(error).replace(str(temporary), str(path)),)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def with_results(table: Table, rows: Indices, results: Results) -> pl.DataFrame:
    """Every input row and column, then the results of `rows`, empty for the other rows."""
    places, names = places_among(rows, table.height), _result_names(table, results)
    added = [pl.Series(names[name], values).gather(places) for name, values in results.items()]
    return table.original().hstack(
        [each.fill_nan(None) if each.dtype.is_float() else each for each in added]
    )


def places_among(rows: Indices, height: int) -> pl.Series:
    """For each of a table's rows, its position among `rows`, or null."""
    places = np.full(height, np.nan)
    places[rows] = np.arange(len(rows))
    return pl.Series(places, nan_to_null=True).cast(pl.UInt32)


def _result_names(table: Table, results: Results) -> dict[str, str]:
    """If one result clashes with an input column, all take the same suffix: PC1_2, PC2_2."""
    taken, number = {column.name for column in table.columns}, 1
    names = {name: name for name in results}
    while not taken.isdisjoint(names.values()):
        number += 1
        names = {name: f"{name}_{number}" for name in results}
    return names


class ResultFile:
    """An output table that takes its rows in one batch or several."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._renamed: list[str] = []

    def add(self, table: Table, rows: Indices, results: Results) -> None:
        self._renamed = [new for old, new in _result_names(table, results).items() if new != old]
        self._sink.add(with_results(table, rows, results), table)

    @property
    def notes(self) -> list[Note]:
        text = f"The input already has such columns, so the results are {listed(self._renamed)}."
        return [Note(text, Weight.MATTERS)] * bool(self._renamed) + self._sink.notes()


@contextmanager
def _sink(path: Location, inputs: Sequence[Location | None] = ()) -> Iterator[Sink]:
    check_table_output(path, inputs=inputs)
    if Path(path).suffix.lower() not in SINKS:
        raise InputError(
            f"{ANNDATA} is only for the rows of a table that fits in memory. Write .parquet."
        )
    with atomic(path) as temporary, SINKS[temporary.suffix.lower()](temporary) as sink:
        yield sink


@contextmanager
def result_file(path: Location) -> Iterator[ResultFile]:
    with _sink(path) as sink:
        yield ResultFile(sink)


def write_table(
    frame: pl.DataFrame, path: Location, *, inputs: Sequence[Location | None] = ()
) -> list[Note]:
    with _sink(path, inputs) as sink:
        sink.add(frame)
    return sink.notes()
