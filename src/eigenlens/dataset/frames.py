"""Tables of results, as the caller's own kind of frame."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import polars as pl

from eigenlens.arrays import Array, Indices
from eigenlens.table.table import Table
from eigenlens.table.write import places_among, with_results

Frame: TypeAlias = Any  # pandas, polars or Arrow, whichever the caller gave


def numbered(prefix: str, values: Array) -> dict[str, Array]:
    """The columns of `values` as PC1, PC2 and so on."""
    return {f"{prefix}{number}": column for number, column in enumerate(values.T, start=1)}


def row_frame(table: Table, rows: Indices, columns: Mapping[str, Any]) -> Frame:
    """One line for each of `rows`. A pandas frame keeps their index."""
    if _library(table) == "pandas":
        import pandas as pd

        at = rows if len(rows) < table.height else slice(None)  # which copies nothing
        return pd.DataFrame(dict(columns), index=table.origin.index[at])
    return plain_frame(table, columns)


def named_frame(table: Table, key: str, names: Sequence[str], columns: Mapping[str, Any]) -> Frame:
    """One line for each name. pandas has them as its index, the others as a first column."""
    while key in columns:
        key += "_"
    frame = plain_frame(table, {key: list(names), **columns})
    return frame.set_index(key) if _library(table) == "pandas" else frame


def plain_frame(table: Table, columns: Mapping[str, Any]) -> Frame:
    if _library(table) == "pandas":
        import pandas as pd

        return pd.DataFrame(dict(columns))
    frame = pl.DataFrame(dict(columns))
    return frame.to_arrow() if _library(table) == "pyarrow" else frame


def spread(table: Table, rows: Indices, columns: Mapping[str, Any]) -> Frame:
    """One line for every row of the table, empty for those that are not among `rows`."""
    if len(rows) == table.height:
        return row_frame(table, rows, columns)
    if _library(table) == "pandas":
        frame = plain_frame(table, columns).set_axis(rows).reindex(range(table.height))
        return frame.set_axis(table.origin.index)
    order = places_among(rows, table.height)
    return plain_frame(
        table, {name: pl.Series(each).gather(order) for name, each in columns.items()}
    )


def beside_input(table: Table, rows: Indices, columns: Mapping[str, Any]) -> Frame:
    """Every row and column of the table, followed by `columns` for `rows`."""
    whole = with_results(table, rows, columns)
    if _library(table) == "pandas":
        import pandas as pd

        renamed = dict(zip(whole.columns[-len(columns) :], columns.values(), strict=True))
        return pd.concat([table.origin, spread(table, rows, renamed)], axis=1)
    return whole.to_arrow() if _library(table) == "pyarrow" else whole


def _library(table: Table) -> str:
    """Where the caller's frame, or the class that it extends, comes from."""
    modules = [kind.__module__.partition(".")[0] for kind in type(table.origin).__mro__]
    return next((name for name in modules if name in ("pandas", "pyarrow")), "polars")
