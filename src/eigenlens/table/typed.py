"""The numbers and dates that a text file or a sheet spelt out, for outputs that have types."""

import re

import polars as pl

from eigenlens.table.forms import Form, parse_columns
from eigenlens.table.notation import TRUTH
from eigenlens.table.table import Table

_CHANGED_AS_FLOAT = r"^\s*[-+]?(?:0[0-9]+|[0-9]{16,})\s*$"


def typed_columns(table: Table, frame: pl.DataFrame) -> dict[str, pl.Series]:
    """Those of `frame`'s columns of text that lose nothing by taking a type."""
    if table.cells.kind not in ("text", "sheet"):
        return {}
    texts = {each.name: each for each in frame if each.dtype == pl.String}
    forms = _plain_forms(table)
    typed = {}
    for name, parsed in parse_columns(texts, forms, ()).items():
        numbers = pl.Series(name, parsed.values, nan_to_null=True)
        if table.cells.partial:  # later batches must have the same type, whatever they hold
            typed[name] = numbers
        elif not parsed.strays.size and not texts[name].str.contains(_CHANGED_AS_FLOAT).any():
            typed[name] = numbers.cast(_type_of(texts[name], numbers, forms[name]))
    if table.cells.kind == "sheet":
        for name in texts.keys() & table.texts.keys():
            typed |= _dates(texts[name])
    return typed


def _plain_forms(table: Table) -> dict[str, Form]:
    units = ("", TRUTH) if table.cells.kind == "sheet" else ("",)
    return {
        column.name: form
        for column in table.columns
        if column.numeric and column.name not in table.complaints
        if column.role == "measure" or not table.cells.partial
        if (form := table.decisions.forms.get(column.name, Form())).unit in units
    }


def _type_of(text: pl.Series, numbers: pl.Series, form: Form) -> type[pl.DataType]:
    if form.unit == TRUTH:
        return pl.Boolean
    whole = ((numbers % 1 == 0) & (numbers.abs() < 1e15)).all()
    with_mark = text.str.contains(f"[0-9]{re.escape(form.decimal)}").any()
    return pl.Int64 if whole and not with_mark else pl.Float64


def _dates(text: pl.Series) -> dict[str, pl.Series]:
    timed = text.str.replace(r"^([0-9-]{10})$", "$1 00:00:00")  # a sheet omits midnight
    times = timed.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False)
    if not times.count() or times.count() != text.count():
        return {}
    return {text.name: times.dt.date() if (timed != text).all() else times}
