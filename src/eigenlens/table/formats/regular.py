"""The fast way through a large text file: polars splits it, and we check that csv would agree."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from eigenlens.arrays import Indices
from eigenlens.parallel import chunks
from eigenlens.table.formats.dialect import Dialect

MOST_FOR_READ_CSV = 10_000  # columns; beyond this its cost for each one grows
_BLANK_LINE = re.compile(rb"\n(?=\r?\n)")
_BLOCK_BYTES = 1 << 18


@dataclass(frozen=True)
class FloatColumns:
    """The columns that polars may read as numbers straight away, and how they are written."""

    positions: frozenset[int] = frozenset()
    decimal: str = "."
    gap: str | None = None  # such as NA


def read_regular(
    data: bytes, dialect: Dialect, skipped: int, names: Sequence[str], floats: FloatColumns
) -> tuple[pl.DataFrame, Indices] | None:
    """The rows below `skipped` lines and how many lines each takes; None unless all are whole."""
    start = 0
    for _ in range(skipped):
        start = data.find(b"\n", start) + 1
    has_quotes = data.find(b'"', start) >= 0
    labels = len(names) - len(floats.positions)
    is_wide = len(floats.positions) > MOST_FOR_READ_CSV and min(floats.positions) == labels
    try:
        if is_wide and not has_quotes:
            frame = _read_wide(data[start:], dialect.separator, names, floats)
        else:
            frame = _read_csv(data, dialect.separator, skipped, names, floats)
    except pl.exceptions.PolarsError:
        return None
    # A row of marks is data, and a blank line is not.
    if frame is None or not frame.height or (floats.gap and _has_empty_row(frame)):
        return None
    texts = [frame.to_series(each) for each in range(len(names)) if each not in floats.positions]
    # Told of decimal commas, polars would still take the point of a late 1.234 for a decimal one.
    if floats.decimal == "," and _count_outside(texts, ".", data, start):
        return None
    quoted = texts if has_quotes else []
    breaks = _line_breaks(quoted, data, frame.height)
    if breaks is None or not _has_every_field(frame, quoted, data, start, dialect):
        return None
    return frame, breaks + 1


def _read_csv(
    data: bytes, separator: str, skipped: int, names: Sequence[str], floats: FloatColumns
) -> pl.DataFrame:
    numeric = [names[position] for position in floats.positions]
    return pl.read_csv(
        data,
        has_header=False,
        separator=separator,
        skip_lines=skipped,
        schema=dict.fromkeys(names, pl.String()) | dict.fromkeys(numeric, pl.Float64()),
        null_values=dict.fromkeys(names, "") | dict.fromkeys(numeric, floats.gap or ""),
        decimal_comma=floats.decimal == ",",
    )


def _read_wide(
    body: bytes, separator: str, names: Sequence[str], floats: FloatColumns
) -> pl.DataFrame | None:
    """Rows of labels and then numbers, the numbers being read as one long column and folded."""
    width, mark = len(floats.positions), separator.encode()
    labels, numeric = names[:-width], list(names[-width:])
    rows = [line.split(mark, len(labels)) for line in body.splitlines()]
    if not rows or any(row[-1].count(mark) != width - 1 for row in rows):
        return None
    lines = b"".join(row.pop().replace(mark, b"\n") + b"\n" for row in rows)
    numbers = _read_csv(lines, separator, 0, ["all"], replace(floats, positions=frozenset([0])))
    by_row = [numbers["all"].slice(row * width, width).alias(str(row)) for row in range(len(rows))]
    frame = pl.DataFrame(by_row).transpose(column_names=numeric)
    for at, name in enumerate(labels):
        cells = [row[at].decode() or None for row in rows]
        frame.insert_column(at, pl.Series(name, cells, pl.String))
    return frame


def _count_outside(texts: Sequence[pl.Series], character: str, data: bytes, start: int) -> int:
    """How often the character stands in the data from `start` on, but for within these columns."""
    within = sum(int(each.str.count_matches(character, literal=True).sum()) for each in texts)
    body = np.frombuffer(data, np.uint8, offset=start)
    blocks = (body[block] for block in chunks(len(body), _BLOCK_BYTES))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks) - within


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
    separators = _count_outside(texts, dialect.separator, data, start)
    lacking = frame.height * (frame.width - 1) - separators
    return bool(lacking == 0 or lacking == _blank_lines(data, start, texts) * (frame.width - 1))


def _blank_lines(data: bytes, start: int, texts: Sequence[pl.Series]) -> int:
    broken = (cell for column in texts for cell in column.filter(column.str.contains("\n")))
    in_cells = sum(len(_BLANK_LINE.findall(cell.encode())) for cell in broken)
    return len(_BLANK_LINE.findall(data, max(start - 1, 0))) - in_cells
