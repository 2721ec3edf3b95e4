"""The fast way through a large text file: polars splits it, and we check that csv would agree."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from eigenlens.arrays import Indices
from eigenlens.parallel import chunks
from eigenlens.table.grids.dialect import Dialect

_BLANK_LINE = re.compile(rb"\n(?=\r?\n)")
_BLOCK_BYTES = 1 << 18


def read_regular(
    data: bytes,
    dialect: Dialect,
    skipped: int,
    schema: Mapping[str, type[pl.DataType]],
    mark: str | None,
) -> tuple[pl.DataFrame, Indices] | None:
    """The rows below `skipped` lines and how many lines each takes; None unless all are whole.

    `mark` is what the columns of numbers write for a gap.
    """
    marks = {name: mark for name, dtype in schema.items() if dtype is pl.Float64} if mark else None
    try:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=dialect.separator,
            skip_lines=skipped,
            schema=schema,
            null_values=marks,
        )
    except pl.exceptions.PolarsError:
        return None
    if mark and _has_empty_row(frame):  # a row of marks is data, and a blank line is not
        return None
    start = 0
    for _ in range(skipped):
        start = data.find(b"\n", start) + 1
    quoted = data.find(b'"', start) >= 0
    texts = [column for column in frame if column.dtype == pl.String] if quoted else []
    breaks = _line_breaks(texts, data, frame.height)
    if (
        not frame.height
        or breaks is None
        or not _has_every_field(frame, texts, data, start, dialect)
    ):
        return None
    return frame, breaks + 1


def _has_empty_row(frame: pl.DataFrame) -> bool:
    if not all(frame.null_count().row(0)):
        return False
    return bool(frame.select(pl.all_horizontal(pl.all().is_null()).any()).item())


def _line_breaks(texts: Sequence[pl.Series], data: bytes, height: int) -> Indices | None:
    """The breaks within each row's cells; None if one comes of a stray quote, as in 5" pipe."""
    breaks = np.zeros(height, int)
    for column in texts:
        rows, place = column.str.contains("[\r\n]").arg_true(), 0
        for row, cell in zip(rows, column.gather(rows), strict=True):
            written = b'"%b"' % cell.replace('"', '""').encode()
            if (place := data.find(written, place)) < 0 or b"\r" in written.replace(b"\r\n", b""):
                return None
            breaks[row] += cell.count("\n")
    return breaks


def _has_every_field(
    frame: pl.DataFrame, texts: Sequence[pl.Series], data: bytes, start: int, dialect: Dialect
) -> bool:
    """Polars pads a short row silently, so where it may have done, count the separators."""
    if dialect.padded and (dialect.separator != " " or any(frame.null_count().row(0))):
        return False
    if not frame.to_series(-1).has_nulls():
        return True
    within = sum(
        int(each.str.count_matches(dialect.separator, literal=True).sum()) for each in texts
    )
    body = np.frombuffer(data, np.uint8, offset=start)
    blocks = (body[block] for block in chunks(len(body), _BLOCK_BYTES))
    separators = sum(np.count_nonzero(block == ord(dialect.separator)) for block in blocks)
    lacking = frame.height * (frame.width - 1) - (separators - within)
    return bool(lacking == 0 or lacking == _blank_lines(data, start, texts) * (frame.width - 1))


def _blank_lines(data: bytes, start: int, texts: Sequence[pl.Series]) -> int:
    broken = (cell for column in texts for cell in column.filter(column.str.contains("\n")))
    in_cells = sum(len(_BLANK_LINE.findall(cell.encode())) for cell in broken)
    return len(_BLANK_LINE.findall(data, max(start - 1, 0))) - in_cells
