"""Cells from the frames and arrays that callers already hold."""

import math
import sys
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from eigenlens.arrays import canonical_csr, is_sparse
from eigenlens.errors import InputError
from eigenlens.limits import check_columns
from eigenlens.notes import Note
from eigenlens.table.cells import Block, RawCells, as_text, distinct_names

NAME = "the table"
_MOST_CHANNELS = 4
_ARRAY_LIKE = "__array__", "__array_interface__", "__array_struct__"


def memory_cells(source: Any) -> RawCells:
    pandas = sys.modules.get("pandas")  # if it is not imported, it did not make the source
    if (anndata := sys.modules.get("anndata")) and isinstance(source, anndata.AnnData):
        return anndata_cells(source, NAME)
    if is_sparse(source):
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
        is_array = any(hasattr(source, each) for each in _ARRAY_LIKE)
        if not (is_array or isinstance(source, list | tuple)):
            # NumPy would walk through anything that has a length, for as long as it takes.
            raise TypeError("give a path, a frame, an array or a sparse matrix.")
        array = np.asanyarray(source)
    except (IndexError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"This {type(source).__name__} is not a table: {error}") from error
    return array_cells(array, NAME)


def anndata_cells(adata: Any, name: str) -> RawCells:
    """X is the measures, and obs the columns beside them."""
    adata = adata.to_memory() if adata.isbacked else adata
    if (matrix := adata.X) is None:
        raise InputError(f"{name} has no X. Put the layer to analyse there.")
    numbers = (
        sparse_cells(matrix, name) if is_sparse(matrix) else array_cells(np.asarray(matrix), name)
    )
    block = Block("X", list(map(str, adata.var_names)), numbers.data, source=adata)
    return replace(_pandas_cells(adata.obs), name=name, block=block, origin=adata.obs)


def frame_cells(frame: pl.DataFrame, name: str) -> RawCells:
    written = frame.columns
    names, notes = distinct_names(written)
    if names != written:
        frame = pl.DataFrame(dict(zip(names, frame.get_columns(), strict=True)))
    return RawCells(name, names, frame, notes=notes, header=dict(zip(names, written, strict=True)))


def array_cells(array: Any, name: str) -> RawCells:
    if array.dtype.names and array.ndim == 1:
        return frame_cells(pl.DataFrame(array), name)
    if array.ndim in (3, 4):
        return _image_cells(array, name)
    names = _matrix_names(array, name)
    if array.dtype.kind not in "biuf":
        columns = map(column_of, names, array.T.tolist())
        return RawCells(name, names, pl.DataFrame(list(columns)), "array")
    floats = array if array.dtype in (np.float32, np.float64) else array.astype(float)
    cells = RawCells(name, names, np.asarray(np.ma.filled(floats, np.nan)), "array")
    if array.dtype.kind == "f" or np.ma.isMaskedArray(array) or not array.dtype.isnative:
        return cells
    return replace(cells, verbatim=lambda: pl.DataFrame(np.asarray(array), names, orient="row"))


def _image_cells(images: Any, name: str) -> RawCells:
    """A row for each image, with the channels last."""
    if images.ndim == 4 and images.shape[1] <= _MOST_CHANNELS < images.shape[3]:  # as PyTorch has
        images = np.moveaxis(images, 1, 3)
    shape = images.shape[1:3] if images.shape[3:] == (1,) else images.shape[1:]
    note = Note(f"Each row is an array of {' × '.join(map(str, shape))} numbers, laid out flat.")
    flat = array_cells(images.reshape(len(images), math.prod(shape)), name)
    is_image = len(shape) == 2 or shape[2] in (3, 4)
    return replace(flat, notes=[note], image_shape=shape if is_image else None)


def sparse_cells(matrix: Any, name: str) -> RawCells:
    names = _matrix_names(matrix, name)
    if matrix.dtype not in (np.float32, np.float64):
        matrix = matrix.astype(float)
    return RawCells(name, names, canonical_csr(matrix), "array")


def _matrix_names(matrix: Any, name: str) -> list[str]:
    if matrix.ndim != 2:
        raise InputError(f"Expected rows and columns, but {name} has the shape {matrix.shape}.")
    if matrix.dtype.kind == "c":
        raise InputError(f"Expected real numbers, but {name} holds complex ones.")
    check_columns(matrix.shape[1], name)
    return [f"x{number}" for number in range(1, matrix.shape[1] + 1)]


def _pandas_cells(frame: Any) -> RawCells:
    """Column by column, which needs no pyarrow and keeps columns of mixed objects."""
    written = [_column_name(label) for label in frame.columns.tolist()]
    index = [_index_column(level, written) for level in _telling_levels(frame.index)]
    written = [column.name for column in index] + written
    names, notes = distinct_names(written)
    if not index and set(frame.dtypes) in ({np.dtype("f4")}, {np.dtype("f8")}):
        data = frame.to_numpy()
    else:
        columns = index + [_pandas_column(series) for _, series in frame.items()]
        data = pl.DataFrame(dict(zip(names, columns, strict=True)))
    unnamed = frame.columns.dtype.kind in "iu" and not index
    header = dict(zip(names, written, strict=True))
    return RawCells(NAME, names, data, "array" if unnamed else "frame", notes=notes, header=header)


def _telling_levels(index: Any) -> list[Any]:
    """The levels of an index that do more than number the rows."""
    levels = map(index.get_level_values, range(index.nlevels))
    return [level for level in levels if level.name is not None or level.dtype.kind not in "iu"]


def _index_column(level: Any, taken: list[str]) -> pl.Series:
    name = "index" if level.name is None else str(level.name)
    column = _pandas_column(level.to_series()).alias(f"{name}_index" if name in taken else name)
    return as_category(column) if column.dtype.is_numeric() else column


def _column_name(label: Any) -> str:
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def _pandas_column(series: Any) -> pl.Series:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return pl.Series(series.to_numpy(), nan_to_null=True)
    if isinstance(dtype, np.dtype) and dtype.kind in "mM":
        return pl.Series(series.dt.as_unit("ns" if series.dt.unit == "ns" else "us").to_numpy())
    if dtype.name == "category":
        levels = as_category(_pandas_column(dtype.categories.to_series()))
        return levels.gather(pl.Series(series.cat.codes.to_numpy()).replace(-1, None))
    if dtype.type is str and getattr(dtype, "storage", None) == "pyarrow":
        return pl.Series(series.array.__arrow_array__())
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):  # nullable
        filled = series.to_numpy(dtype.numpy_dtype, na_value=0)
        return pl.Series(filled).set(pl.Series(series.isna().to_numpy()), None)
    return column_of("", series.to_numpy(object, na_value=None).tolist())


def as_category(column: pl.Series) -> pl.Series:
    """A column that will not be read as numbers, whatever it holds."""
    return column.cast(pl.String).cast(pl.Categorical)


def column_of(name: str, values: list[Any]) -> pl.Series:
    """Python objects as a column of their one type, or else as text, which loses none of them."""
    types = set(map(type, values)) - {type(None)}
    if types == {int, float}:
        return pl.Series(name, values, pl.Float64, strict=False)
    if types and types <= {list, tuple, np.ndarray} and (arrays := _arrays(values)) is not None:
        return arrays.alias(name)
    if len(types) == 1 and not types & {list, dict, tuple, np.ndarray}:
        column = pl.Series(name, values, strict=False)
        lost = column.null_count() and column.null_count() - sum(each is None for each in values)
        if column.dtype != pl.Object and not lost:
            return column
    return as_text(name, values)


def _arrays(values: list[Any]) -> pl.Series | None:
    """None unless the cells that are not None hold numbers in one shape."""
    filled = np.array([value is not None for value in values])
    try:
        stacked = np.array(list(compress(values, filled)))
    except ValueError:
        return None
    if stacked.dtype.kind not in "biuf" or stacked.ndim < 2 or not stacked.size:
        return None
    places = pl.Series(np.cumsum(filled) - 1).set(pl.Series(~filled), None)
    return pl.Series(stacked) if filled.all() else pl.Series(stacked).gather(places)
