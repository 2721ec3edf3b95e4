"""Further columns for the rows: from a second table, or from an array given in place of a name."""

import os
import re
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from eigenlens.dataset.kinds.kind import NAMING, given_arrays
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.options import Options, Reading
from eigenlens.table.cells import distinct_names, fold, quoted
from eigenlens.table.formats.memory import column_of, frame_cells
from eigenlens.table.interpret import interpret
from eigenlens.table.read import read_table
from eigenlens.table.table import Table
from eigenlens.table.transpose import INTENSITY

_MOST_KEYS = 5  # columns of each table that are tried
_WORDS, _FEW_WORDS = ("text", "free text"), 12
_FILE_PARTS = re.compile(r"^.*[/\\]|(?:\.sorted)?\.(?:bam|sam|cel|raw|fastq|fq|txt)(?:\.gz)?$")


def with_arrays(table: Table, options: Options) -> tuple[Table, dict[str, str]]:
    """Each array becomes a column. Returns the name that each option then takes."""
    names = {}
    for name, given in given_arrays(options).items():
        cells = np.asarray(_aligned(given, table), dtype=object)
        if cells.shape != (table.height,):
            raise InputError(
                f"{option(name)} needs a column's name, or one value for each of the "
                f"{table.height:,} rows, but has the shape {cells.shape}."
            )
        own = getattr(given, "name", None)
        plain = [each.item() if isinstance(each, np.generic) else each for each in cells]
        plain = [None if str(each) in ("nan", "<NA>", "NaT") else each for each in plain]
        column = column_of(own if own and isinstance(own, str) else name, plain)
        table = _beside(table, column.to_frame(), f"the array for {option(name)}")
        names[name] = table.columns[-1].name
    return table, names


def sheets(join: Any) -> list[Any]:
    """The tables to join: none, one, or a list of files and frames."""
    several = isinstance(join, list | tuple) and all(
        isinstance(each, str | os.PathLike) or hasattr(each, "columns") for each in join
    )
    return list(join) if several else [] if join is None else [join]


def joined(table: Table, source: Any) -> Table:
    """By the names of the rows, or by position where the two tables do not both have names."""
    other = read_sheet(_aligned(source, table))
    if len(other.columns) == 1 and other.height == table.height - 1 and other.path:
        other = read_table(source, Reading(header_row=0))  # a bare list of names
    frame, (ours, theirs, places) = other.original(), _match(table, other)
    if places is not None:
        frame = frame.drop(theirs).select(pl.all().gather(places))
        text = f"The rows of {other.name} were matched by {table.called(ours)}."
        notes = [Note(text, columns=(ours,))]
        if lost := places.null_count() - places.gather(table.set_aside).null_count():
            text = f"For {counted(lost, 'row')} there is no line in {other.name}."
            notes.append(Note(text, Weight.MATTERS))
    elif other.height != table.height or (
        len(other.columns) > 1 and _named(table) and _named(other)
    ):
        sizes = (
            f"{each.name} has {counted(each.height, 'row')}{_first(each)}"
            for each in (table, other)
        )
        raise InputError(f"The rows cannot be joined: {', and '.join(sizes)}.")
    else:
        frame = frame.rename({"column_1": "name"}, strict=False)
        text = f"The rows of {other.name} were matched by position."
        notes = [Note(text, Weight.MATTERS if other.path else Weight.DETAIL)]
    if not frame.width:
        raise InputError(
            f"{other.name} has no column but the rows' names, so there is none to join."
        )
    table = _beside(table, frame, other.name)
    return replace(table, notes=[*table.notes, *notes])


def read_sheet(source: Any) -> Table:
    table = read_table(source)
    is_file = isinstance(source, str | os.PathLike)
    return table if is_file else replace(table, cells=replace(table.cells, name="the joined table"))


def keys(table: Table) -> list[str]:
    """The columns that may name the rows, the likeliest first."""
    naming = sorted((c for c in table.columns if c.kind in NAMING), key=lambda c: c.role != "label")
    return [each.name for each in naming[:_MOST_KEYS]]


def loose_name(name: str) -> str:
    """The same for bam/WT-1.bam, LFQ intensity WT-1 and R's WT.1."""
    return re.sub(r"[\W_]+", " ", _FILE_PARTS.sub("", INTENSITY.sub("", fold(name)))).strip()


def _match(table: Table, other: Table) -> tuple[str, str, pl.Series | None]:
    """The pair of columns that matches most rows, and each row's line in `other`."""
    own = {fold(each.name): each.name for each in table.columns if each.role != "measure"}
    pairs = [(own[fold(each.name)], each.name) for each in other.columns if fold(each.name) in own]
    pairs += [(ours, theirs) for ours in keys(table) for theirs in keys(other)]
    best: tuple[str, str, pl.Series | None] = "", "", None
    most = 0
    for spelling in (str, loose_name):
        for ours, theirs in pairs:
            names = other.text(theirs).to_list()
            lines = {spelling(name): line for line, name in enumerate(names) if name is not None}
            if len(lines) < len(names) - names.count(None):
                continue
            found = [name and lines.get(spelling(name)) for name in table.text(ours)]
            if (count := len(found) - found.count(None)) > most:
                best, most = (ours, theirs, pl.Series(found, dtype=pl.UInt32)), count
            if most == table.height:
                return best
    return best


def _named(table: Table) -> list[str]:
    return [each.name for each in table.columns if each.role == "label"]


def _first(table: Table) -> str:
    names = [quoted(each or "") for name in _named(table)[:1] for each in table.text(name).head(2)]
    return f", named {listed([*names, 'so on'])}" if names else ""


def _aligned(given: Any, table: Table) -> Any:
    """A pandas object that has the rows of the caller's frame, put in that frame's order."""
    if not (hasattr(given, "reindex") and hasattr(table.origin, "reindex")):
        return given
    index = table.origin.index
    covers = given.index.is_unique and index.isin(given.index).all()
    return given.reindex(index) if covers else given


def _beside(table: Table, frame: pl.DataFrame, name: str) -> Table:
    names = distinct_names([*(each.name for each in table.columns), *frame.columns])[0]
    frame = frame.rename(dict(zip(frame.columns, names[len(table.columns) :], strict=True)))
    other = interpret(frame_cells(frame, name), Reading())
    # A few words are groups, however rare one is or however many rows have none.
    worded = (c.name for c in other.columns if c.role != "category" and c.kind in _WORDS)
    most = min(_FEW_WORDS, table.height - 2)
    few = [name for name in worded if other.text(name).n_unique() <= most]
    return table.beside(other.with_categories(few))
