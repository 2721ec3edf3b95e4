"""CSV and its kin. The head decides the layout; polars splits a regular body, csv any other."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile

import numpy as np
import polars as pl

from eigenlens.errors import InputError, option
from eigenlens.options import Reading
from eigenlens.table.cells import Cells, distinct_names
from eigenlens.table.grids.body import Body, body_cells, gather, without_padding
from eigenlens.table.grids.dialect import Dialect, find_dialect
from eigenlens.table.grids.head import Row
from eigenlens.table.grids.layout import HEAD_ROWS, Layout, find_layout

HEAD_BYTES = 500_000
_HEAD_LINES = 6
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PLAIN = r"(?:-?(?:0|[1-9][0-9]{0,14}+)(?:\.[0-9]++)?+(?:[eE][-+]?[0-9]++)?+)?+"
_PLAIN_COLUMN = re.compile(rf"{_PLAIN}(?:\n{_PLAIN})*+")
_SURE_POINT = re.compile(r"[0-9]\.(?:[0-9]{1,2}|[0-9]{4,})\b|\b0\.[0-9]")


@dataclass(frozen=True)
class TextPlan:
    """What a file's head says about splitting all of it."""

    name: str
    reading: Reading
    dialect: Dialect
    layout: Layout
    plain: Sequence[bool]  # the columns that polars may read as numbers straight away


def decode(data: bytes, name: str, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"{name} cannot be read with {option('encoding', encoding)}: {error}."
            ) from error
    # The library scores text as prose, which a table is not: it would read a UTF-8 minus sign as
    # three Windows characters. So its scores neither rule an encoding out nor choose one.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    if not matches:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. "
            f"If it is text, name its encoding, as in {option('encoding', 'cp1251')}."
        )
    return str(min(matches, key=lambda match: match.encoding == "cp1252"))


def text_cells(data: bytes, name: str, reading: Reading) -> Cells:
    return split(data, plan_text(data, name, reading))


def plan_text(data: bytes, name: str, reading: Reading) -> TextPlan:
    end = _head_end(data, reading.header_row or 0)
    head = decode(data[:end], name, reading.encoding)
    if head[:1000].count("\0") > len(head[:1000]) / 10:
        raise InputError(
            f"{name} is not a table of text, or needs {option('encoding', 'utf-16-le')}."
        )
    dialect = find_dialect(head, reading.sep)
    rows = dialect.rows(head, name, whole=end == len(data))
    first = list(islice(_up_to(rows, reading.last_row), HEAD_ROWS + (reading.header_row or 0)))
    layout = find_layout(first, name, "line", reading)
    plain = []
    if end < len(data) and head[:10_000].encode() in data[:50_000] and not reading.transpose:
        body = [row for row in first if row.line >= layout.start]
        plain = _plain_columns(body, len(layout.names), dialect, reading)
    return TextPlan(name, reading, dialect, layout, plain)


def _head_end(data: bytes, skipped: int) -> int:
    """A line end past the first bytes and lines, at an even offset for the sake of UTF-16."""
    end = 0
    for _ in range(skipped + _HEAD_LINES):
        if not (end := data.find(b"\n", end) + 1):
            return len(data)
    end = data.find(b"\n", max(end - 1, HEAD_BYTES))
    return len(data) if end < 0 else end + end % 2


def _up_to(rows: Iterable[Row], last_line: int | None) -> Iterable[Row]:
    return rows if last_line is None else takewhile(lambda row: row.line <= last_line, rows)


def _plain_columns(
    rows: Sequence[Row], width: int, dialect: Dialect, reading: Reading
) -> list[bool]:
    """Columns of bare numbers, in a file where a point can only be a decimal point."""
    fields = [row.cells for row in rows if len(row.cells) == width]
    text = "\n".join("\n".join(cells) for cells in fields)
    points = _SURE_POINT.search(text) or (dialect.separator != ";" and "." not in text)
    commas = "," in text and re.search(r"(?m)^\W*[0-9.]+,[0-9]+\W*$", text)
    if reading.decimal == "," or commas or not (points or dialect.separator == ","):
        return []
    return [bool(_PLAIN_COLUMN.fullmatch("\n".join(cells))) for cells in zip(*fields, strict=True)]


def split(data: bytes, plan: TextPlan, first_line: int = 1, partial: bool = False) -> Cells:
    """The cells of a whole file, or of the part of one that begins at `first_line`."""
    body = _split_regular(data, plan, first_line, plan.plain) if any(plan.plain) else None
    cells = body_cells(body or _split_text(data, plan, first_line), plan.layout, plan.name, "text")
    cells = replace(
        cells if partial else without_padding(cells, plan.layout), separator=plan.dialect.separator
    )
    if body is None:
        return cells
    as_text = replace(plan, plain=[])
    return replace(cells, verbatim=lambda: split(data, as_text, first_line, partial).data)


def _split_text(data: bytes, plan: TextPlan, first_line: int) -> Body:
    text = decode(data, plan.name, plan.reading.encoding)
    if len(data) > HEAD_BYTES and (body := _split_regular(text.encode(), plan, first_line, [])):
        return body
    rows = _up_to(plan.dialect.rows(text, plan.name, first_line), plan.reading.last_row)
    names, _ = distinct_names(plan.layout.names)
    return gather((row for row in rows if row.line >= plan.layout.start), names)


def _split_regular(
    data: bytes, plan: TextPlan, first_line: int, plain: Sequence[bool]
) -> Body | None:
    """None unless every line is one row with all its fields."""
    dialect, names = plan.dialect, distinct_names(plan.layout.names)[0]
    if dialect.wrapped or plan.reading.last_row or not dialect.separator.isascii():
        return None
    skipped = max(plan.layout.start - first_line, 0)
    types = (pl.Float64 if number else pl.String for number in plain or [False] * len(names))
    schema = dict(zip(names, types, strict=True))
    try:
        frame = pl.read_csv(
            data, has_header=False, separator=dialect.separator, skip_lines=skipped, schema=schema
        )
    except pl.exceptions.PolarsError:
        return None
    start = 0
    for _ in range(skipped):
        start = data.find(b"\n", start) + 1
    if not frame.height or not _is_regular(frame, data, start, dialect):
        return None
    return Body(frame, np.arange(frame.height) + first_line + skipped)


def _is_regular(frame: pl.DataFrame, data: bytes, start: int, dialect: Dialect) -> bool:
    """Whether polars, which pads a short row silently, split `data[start:]` as csv would."""
    if dialect.padded and (dialect.separator != " " or any(frame.null_count().row(0))):
        return False
    texts = pl.Series(dtype=pl.String)
    if data.find(b'"', start) >= 0:
        texts = pl.concat([texts, *(each for each in frame if each.dtype == pl.String)])
    if texts.str.contains("[\r\n]").any():
        return False
    if not frame.to_series(-1).has_nulls():
        return True
    within = texts.str.count_matches(dialect.separator, literal=True).sum()
    closing = data[-1000:][len(data[-1000:].rstrip(b"\r\n")) :].count(b"\n")
    rows = frame.height - max(closing - 1, 0)
    return bool(data.count(dialect.separator.encode(), start) - within == rows * (frame.width - 1))
