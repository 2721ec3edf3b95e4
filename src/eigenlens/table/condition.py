"""Choosing rows by a SQL condition."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from eigenlens.arrays import Mask
from eigenlens.errors import InputError
from eigenlens.table.cells import fold

_QUOTED = re.compile(r"\"[^\"]*\"|'(?:[^']|'')*'")
_ADVICE = (
    "Put text in single quotes and a name with spaces in double quotes: "
    "\"Body mass\" > 60 AND sex = 'F'."
)


def rows_where(condition: str, column: Callable[[str], pl.Series], height: int) -> Mask:
    """`column` gives the values of each name that the condition mentions."""
    if re.search(r"(?i)\bselect\b|;", _QUOTED.sub("", condition)):
        raise InputError(f"{condition!r} must be a condition on one row, not a query. {_ADVICE}")
    try:
        names = dict.fromkeys(pl.sql_expr(condition).meta.root_names())
        columns = [column(name).alias(name) for name in names]
        met = pl.DataFrame(columns).select(pl.sql_expr(_respell(condition, columns))).to_series()
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise InputError(f"The condition {condition!r} failed: {cause}. {_ADVICE}") from error
    if met.dtype != pl.Boolean or len(met) not in (1, height):
        raise InputError(f"The condition {condition!r} is not true or false of a row. {_ADVICE}")
    return np.broadcast_to(met.fill_null(False).to_numpy(), height).copy()


def _respell(condition: str, columns: Iterable[pl.Series]) -> str:
    """The condition with 'cb' as 'CB', if that is how the table spells it."""
    levels: set[str] = {
        level
        for column in columns
        if column.dtype == pl.String
        for level in column.drop_nulls().unique()
    }
    by_folded = {fold(level): level for level in sorted(levels)}

    def respell(match: re.Match[str]) -> str:
        text: str = match[0][1:-1].replace("''", "'")
        if match[0][0] == '"' or text in levels:
            return match[0]
        return "'" + by_folded.get(fold(text), text).replace("'", "''") + "'"

    return _QUOTED.sub(respell, condition)
