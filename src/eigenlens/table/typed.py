"""The numbers and dates that a text file or a sheet spelt out, for outputs that have types."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from eigenlens.arrays import Array
from eigenlens.table.cells import columns_with
from eigenlens.table.parsing.forms import Form, parse_columns
from eigenlens.table.parsing.notation import TRUTH
from eigenlens.table.table import Table

_CHANGED_AS_FLOAT = r"^\s*[-+]?(?:0[0-9]+|[0-9]{16,})\s*$|^\+[0-9]{8,}$"  # 007, +4420…


def with_types(frame: pl.DataFrame, table: Table | None) -> pl.DataFrame:
    """`frame`, with a type for each of the table's columns of text that loses nothing by it."""
    if table is None or table.cells.kind not in ("text", "sheet"):
        return frame
    columns = frame.get_columns()
    texts = {each.name: each for each in columns if each.dtype == pl.String}
    typed = _numbers(texts, _plain_forms(table))
    if table.cells.kind == "sheet":
        for name in texts.keys() & table.texts.keys():
            typed |= _dates(texts[name])
    return pl.DataFrame([typed.get(each.name, each) for each in columns])


def numbers_among_words(frame: pl.DataFrame, table: Table | None) -> list[pl.Series]:
    """The numbers of each of a sheet's columns that also holds words, with nulls for those."""
    if table is None or table.cells.kind != "sheet":
        return []
    mixed = {*table.cells.stored_numbers, *table.complaints}
    texts = (each for each in frame if each.name in mixed and each.dtype == pl.String)
    return [
        text.cast(pl.Float64, strict=False).set(text.str.contains(_CHANGED_AS_FLOAT), None)
        for text in texts
    ]


def _plain_forms(table: Table) -> dict[str, Form]:
    units = ("", TRUTH) if table.cells.kind == "sheet" else ("",)
    return {
        column.name: form
        for column in table.columns
        if column.numeric and column.name not in table.complaints
        if (form := table.decisions.forms.get(column.name, Form())).unit in units
    }


def _numbers(texts: Mapping[str, pl.Series], forms: Mapping[str, Form]) -> dict[str, pl.Series]:
    parsed = parse_columns(texts, forms, ())
    numbers = {
        name: pl.Series(name, each.values, nan_to_null=True) for name, each in parsed.items()
    }

    def containing(pattern: str) -> set[str]:
        return columns_with(
            [texts[name] for name in parsed], lambda text: text.str.contains(pattern)
        )

    codes = containing(_CHANGED_AS_FLOAT)
    marked = {
        mark: containing(f"[0-9][{mark}]") for mark in {forms[name].decimal for name in parsed}
    }
    for name, each in parsed.items():
        if each.strays.size or name in codes:
            del numbers[name]
        elif forms[name].unit == TRUTH:
            numbers[name] = numbers[name].cast(pl.Boolean)
        elif name not in marked[forms[name].decimal] and _are_whole(each.values):
            numbers[name] = numbers[name].cast(pl.Int64)
    return numbers


def _are_whole(values: Array) -> bool:
    return not np.any((np.abs(values) >= 1e15) | (np.floor(values) < values))


def _dates(text: pl.Series) -> dict[str, pl.Series]:
    clock = text.str.to_time("%H:%M:%S%.f", strict=False)
    if clock.count() == text.count() > 0:
        return {text.name: clock}
    timed = text.str.replace(r"^([0-9-]{10})$", "$1 00:00:00")  # a sheet omits midnight
    times = timed.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False)
    if not times.count() or times.count() != text.count():
        return {}
    return {text.name: times.dt.date() if (timed != text).all() else times}
