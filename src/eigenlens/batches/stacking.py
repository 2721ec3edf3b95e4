"""Putting together the cells of files or batches that store or spell their numbers differently."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, TypeAlias, cast

import numpy as np
import polars as pl

from eigenlens.arrays import Indices
from eigenlens.errors import InputError
from eigenlens.options import Reading
from eigenlens.table.cells import Caption, RawCells, as_string
from eigenlens.table.parsing.columns import parse_cells
from eigenlens.table.parsing.notation import split_number

Types: TypeAlias = Mapping[str, pl.DataType]  # by column; none for one that has been empty so far
NumberStyle: TypeAlias = tuple[str | None, frozenset[str]]  # a file's separator and decimal marks

_EXACT_IN_FLOAT = 2**53


def some_rows(cells: RawCells, rows: Indices) -> RawCells:
    """Only the cells of these rows, which ascend, and where they came from."""
    return replace(
        cells,
        data=cells.data[rows],
        lines=rows + 1 if cells.lines is None else cells.lines[rows],
        files=[(int(np.searchsorted(rows, start)), path) for start, path in cells.files],
        verbatim=None,
        origin=None,
        captions=(),
    )


def stacked(pieces: Sequence[RawCells], name: str) -> RawCells:
    """The rows of each piece in turn. They have the same columns."""
    starts = np.cumsum([0, *(each.height for each in pieces[:-1])]).tolist()
    placed = list(zip(starts, pieces, strict=True))
    lines = [np.arange(each.height) + 1 if each.lines is None else each.lines for each in pieces]
    # Numbers that one file shows to be text go back to their spelling in the others.
    same_types = len({tuple(getattr(each.data, "dtypes", ())) for each in pieces}) == 1
    data = [each.original() if each.verbatim and not same_types else each.data for each in pieces]

    def originals() -> pl.DataFrame:
        return pl.DataFrame(_concatenated([each.original() for each in pieces], []))

    return replace(
        pieces[0],
        name=name,
        data=_concatenated(data, pieces[0].names),
        verbatim=originals if same_types and any(each.verbatim for each in pieces) else None,
        kind=next((each.kind for each in pieces if each.kind in ("text", "sheet")), pieces[0].kind),
        lines=np.concatenate(lines),
        files=[(start + at, file) for start, each in placed for at, file in each.files],
        decimal=pieces[0].decimal if len({each.decimal for each in pieces}) == 1 else None,
        stored_numbers=frozenset().union(*(each.stored_numbers for each in pieces)),
        notes=list(dict.fromkeys(note for each in pieces for note in each.notes)),
        captions=[
            Caption(start + at, texts)
            for start, each in placed
            for at, texts in each.captions
            if at > 0 or not start
        ],
    )


def _concatenated(pieces: Sequence[Any], names: Sequence[str]) -> Any:
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        return np.concatenate(pieces)
    frames = [
        pl.DataFrame(piece, list(names), orient="row") if isinstance(piece, np.ndarray) else piece
        for piece in pieces
    ]
    if len({tuple(frame.dtypes) for frame in frames}) > 1:
        types: Types = {}
        while (wider := widened(types, frames)) != types:
            types = wider
        frames = [converted(frame, types) for frame in frames]
    return pl.concat(frames, how="vertical_relaxed", rechunk=True)


def widened(types: Types, frames: Iterable[pl.DataFrame]) -> Types:
    """Types that can also hold each cell of these frames."""
    types = dict(types)
    for column in (column for frame in frames for column in frame):
        if column.dtype == types.get(column.name) or column.null_count() == len(column):
            continue
        dtype = common_type(column.name, types.get(column.name, column.dtype), column.dtype)
        if column.dtype.is_integer() and dtype != column.dtype:
            low, high = (cast(int, each) for each in (column.min(), column.max()))
            too_long = dtype.is_float() and max(-low, high) > _EXACT_IN_FLOAT
            dtype = pl.String() if too_long or (dtype == pl.UInt64 and low < 0) else dtype
        types[column.name] = dtype
    return types


def common_type(name: str, a: pl.DataType, b: pl.DataType) -> pl.DataType:
    if a.is_integer() and b.is_integer() and pl.UInt64 in (a, b):
        return pl.UInt64()  # Parquet has nothing wider
    try:
        empty = (pl.DataFrame(schema={name: each}) for each in (a, b))
        return pl.concat(empty, how="vertical_relaxed").dtypes[0]
    except pl.exceptions.PolarsError as error:
        if not (a.is_nested() or b.is_nested()):
            return pl.String()
        raise InputError(f"Column {name!r} is stored both as {a} and as {b}.") from error


def converted(frame: pl.DataFrame, types: Types) -> pl.DataFrame:
    def convert(column: pl.Series, dtype: pl.DataType) -> pl.Series:
        if column.null_count() == len(column):
            return pl.Series(column.name, dtype=dtype).extend_constant(None, len(column))
        return as_string(column) if dtype == pl.String else column.cast(dtype)

    changed = [each for each in frame if types.get(each.name, each.dtype) != each.dtype]
    return frame.with_columns(convert(each, types[each.name]) for each in changed)


def number_style(cells: RawCells) -> NumberStyle:
    """With the decimal marks that its first rows put beyond doubt."""
    marks = {cells.decimal}
    if isinstance(cells.data, pl.DataFrame):
        texts = cells.data.head(100).select(pl.selectors.string()).get_columns()[:100]
        numbers = map(split_number, {cell for column in texts for cell in column if cell})
        marks |= {number.decimal() for number in numbers if number}
    return cells.separator, frozenset(filter(None, marks))


def disagree(styles: Iterable[NumberStyle]) -> bool:
    """Whether one file's way of writing numbers is no guide to another's."""
    return any(
        separator != other or (marks and others and marks.isdisjoint(others))
        for (separator, marks), (other, others) in combinations(set(styles), 2)
    )


def with_points(cells: RawCells, reading: Reading) -> RawCells:
    """Read on their own, and then spelt with decimal points."""
    if cells.separator == ",":  # a decimal comma that the user names is that of the other files
        reading = replace(reading, decimal=None)
    forms = parse_cells(cells, reading, None).forms
    if not (names := {name for name, form in forms.items() if form.decimal == ","}):
        return replace(cells, decimal=".")

    def respelt(frame: pl.DataFrame) -> pl.DataFrame:
        texts = pl.selectors.by_name(names) & pl.selectors.string()
        pointed = texts.str.replace_many({".": "", ",": "."})
        return frame.with_columns(
            pl.when(texts.str.contains("[0-9]")).then(pointed).otherwise(texts)
        )

    data = respelt(cells.data)
    return replace(cells, data=data, decimal=".", verbatim=lambda: respelt(cells.original()))
