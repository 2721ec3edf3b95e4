"""Cells from the frames and arrays that callers already hold."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from eigenlens.errors import InputError
from eigenlens.table.cells import Cells, as_text, distinct_names
from eigenlens.table.limits import check_columns

NAME = "the table"


def memory_cells(source: Any) -> Cells:
    # A library that has not been imported cannot have made the source.
    pandas, sparse = sys.modules.get("pandas"), sys.modules.get("scipy.sparse")
    if sparse and sparse.issparse(source):
        return sparse_cells(source, NAME)
    if pandas and isinstance(source, pandas.DataFrame):
        return replace(_pandas_cells(source), origin=source)
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return replace(frame_cells(source, NAME), origin=source)
    try:
        if hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
            return replace(frame_cells(pl.DataFrame(source), NAME), origin=source)
        if isinstance(source, dict) or (isinstance(source, list) and isinstance(source[0], dict)):
            return frame_cells(pl.DataFrame(source, strict=False, infer_schema_length=None), NAME)
        array = np.asanyarray(source)
    except (IndexError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"This {type(source).__name__} is not a table: {error}") from error
    return array_cells(array, NAME)


def frame_cells(frame: pl.DataFrame, name: str) -> Cells:
    written = frame.columns
    names, notes = distinct_names(written)
    if names != written:
        frame = frame.rename(dict(zip(written, names, strict=True)))
    return Cells(name, names, frame, notes=notes)


def array_cells(array: Any, name: str) -> Cells:
    if array.dtype.names and array.ndim == 1:
        return frame_cells(pl.DataFrame(array), name)
    names = _matrix_names(array, name)
    if array.dtype.kind not in "biuf":
        columns = map(column_of, names, array.T.tolist())
        return Cells(name, names, pl.DataFrame(list(columns)), "array")
    if array.dtype not in (np.float32, np.float64):
        array = array.astype(float)
    return Cells(name, names, np.asarray(np.ma.filled(array, np.nan)), "array")


def sparse_cells(matrix: Any, name: str) -> Cells:
    names = _matrix_names(matrix, name)
    matrix = matrix.tocsr()
    if matrix.dtype not in (np.float32, np.float64):
        matrix = matrix.astype(float)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return Cells(name, names, matrix, "array")


def _matrix_names(matrix: Any, name: str) -> list[str]:
    if matrix.ndim != 2:
        raise InputError(f"Expected rows and columns, but {name} has the shape {matrix.shape}.")
    if matrix.dtype.kind == "c":
        raise InputError(f"Expected real numbers, but {name} holds complex ones.")
    check_columns(matrix.shape[1], name)
    return [f"x{number}" for number in range(1, matrix.shape[1] + 1)]


def _pandas_cells(frame: Any) -> Cells:
    """An index that says something becomes a column. Needs no pyarrow."""
    index = frame.index
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    levels = [level for level in levels if level.name is not None or level.dtype.kind not in "iu"]
    written = ["index" if level.name is None else str(level.name) for level in levels]
    own, _ = distinct_names([_column_name(label) for label in frame.columns.tolist()])
    own_names = set(own)
    written = [f"{name}_index" if name in own_names else name for name in written]
    names, notes = distinct_names(written + [_column_name(each) for each in frame.columns.tolist()])
    kind: Any = "array" if frame.columns.dtype.kind in "iu" and not levels else "frame"
    if not levels and set(frame.dtypes) in ({np.dtype("f4")}, {np.dtype("f8")}):
        return Cells(NAME, names, frame.to_numpy(), kind, notes=notes)
    parts = [
        *(level.astype(object).to_series() for level in levels),
        *(c for _, c in frame.items()),
    ]
    columns = list(map(_pandas_column, names, parts))
    columns[: len(levels)] = [
        column.cast(pl.String).cast(pl.Categorical) if column.dtype.is_numeric() else column
        for column in columns[: len(levels)]
    ]
    return Cells(NAME, names, pl.DataFrame(columns), kind, notes=notes)


def _column_name(label: Any) -> str:
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def _pandas_column(name: str, series: Any) -> pl.Series:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        return pl.Series(name, series.to_numpy(), nan_to_null=True)
    values = series.astype(object).where(series.notna(), None).tolist()
    column = column_of(name, values)
    return column.cast(pl.String).cast(pl.Categorical) if series.dtype == "category" else column


def column_of(name: str, values: list[Any]) -> pl.Series:
    """Python objects as a column of their one type, or else as text, which loses none of them."""
    types = set(map(type, values)) - {type(None)}
    if types == {int, float}:
        return pl.Series(name, values, pl.Float64, strict=False)
    if (
        len(types) == 1
        and not types & {list, dict}
        and (column := pl.Series(name, values, strict=False)).dtype != pl.Object
    ):
        return column
    return as_text(name, values)
