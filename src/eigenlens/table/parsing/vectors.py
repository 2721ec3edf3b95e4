"""Columns in which each cell is a vector: a list, an array, or one spelt out as text."""

import math

import numpy as np
import polars as pl

from eigenlens.arrays import Array
from eigenlens.parallel import chunks, map_threads
from eigenlens.table.cells import Block, RawCells, columns_with

# JSON's [1, 2], NumPy's [1. 2.] and PostgreSQL's {1,2}
_SPELT = r"^\s*[\[{]\s*(?:[-+.0-9]|(?i:nan|null))[^\[{]*[\]}]\s*$"
_TOP_ROWS = 200
_CHUNK_CELLS = 500_000


def find_vectors(cells: RawCells) -> list[Block]:
    if not isinstance(cells.data, pl.DataFrame):
        return []
    typed = list(zip(cells.names, cells.data.dtypes, strict=True))
    texts = [cells.data[name] for name, dtype in typed if dtype == pl.String]
    tops = [each[:_TOP_ROWS] for each in texts]
    spelt = columns_with(tops, lambda text: text.str.contains(r"^\s*[\[{]"))
    likely = (cells.data[name] for name, dtype in typed if dtype.is_nested() or name in spelt)
    return list(filter(None, map(_as_block, likely)))


def _as_block(column: pl.Series) -> Block | None:
    """None unless every filled cell holds the same number of numbers, and at least two."""
    present = column.drop_nulls()
    if not len(present) or (first := _stacked(present[:1])) is None or first.size < 2:
        return None
    rows = chunks(len(present), _CHUNK_CELLS // first.size + 1)
    stacked = np.empty((len(present), first.size), first.dtype)

    def fill(part: slice) -> bool:
        found = _stacked(present[part])
        if found is None or found.shape[1:] != first.shape[1:]:
            return False
        stacked[part] = found.reshape(-1, first.size)
        return True

    if not all(map_threads(fill, rows)):
        return None
    if len(present) < len(column):
        stacked, filled = np.full((len(column), first.size), np.nan, first.dtype), stacked
        stacked[column.is_not_null().to_numpy()] = filled
    names = [f"{column.name}_{number}" for number in range(1, first.size + 1)]
    return Block(column.name, names, stacked, first.shape[1:])


def _stacked(cells: pl.Series) -> Array | None:
    """(cells, *shape of a cell), if they all have one shape."""
    shape = [len(cells)]
    if spelt := cells.dtype == pl.String:
        if not cells.str.contains(_SPELT).all():
            return None
        cells = cells.str.strip_chars(" \t\r\n[]{}")
        commas = cells.str.contains(",", literal=True).all()
        cells = cells.str.split(",") if commas else cells.str.extract_all(r"\S+")
    while isinstance(cells.dtype, pl.List | pl.Array):
        if isinstance(cells.dtype, pl.List):
            lengths = cells.list.len()
            if lengths.n_unique() > 1 or not lengths[0]:
                return None
        cells = cells.explode()
        shape.append(len(cells) // math.prod(shape))
    if spelt:
        texts = cells.str.strip_chars()
        cells = texts.cast(pl.Float64, strict=False)
        if cells.null_count() and cells.null_count() > (texts.str.to_lowercase() == "null").sum():
            return None
    if not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean) or len(shape) < 2:
        return None
    dtype = pl.Float32 if cells.dtype == pl.Float32 else pl.Float64
    return cells.cast(dtype).to_numpy().reshape(shape)
