"""CSV and its kin. The head decides the layout; polars splits a regular body, csv any other."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from eigenlens.errors import InputError, option
from eigenlens.options import Reading
from eigenlens.table.cells import Cells, distinct_names
from eigenlens.table.grids.body import Body, body_cells, closing_notes, gather, without_padding
from eigenlens.table.grids.dialect import Dialect, find_dialect
from eigenlens.table.grids.head import Row
from eigenlens.table.grids.layout import HEAD_ROWS, Layout, find_layout
from eigenlens.table.grids.regular import read_regular
from eigenlens.table.notation import is_missing

HEAD_BYTES = 500_000
_HEAD_LINES = 6
_TAIL_BYTES = 10_000
_DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+")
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
    mark: str | None  # what those columns write for a gap, such as NA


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
    dialect = find_dialect(head, reading.sep or _sep_of_one_column(head, name, reading))
    rows = dialect.rows(head, name, last_line=reading.last_row, whole=end == len(data))
    first = list(islice(rows, HEAD_ROWS + (reading.header_row or 0)))
    layout = find_layout(first, name, "line", reading)
    plain, mark = list[bool](), None
    if end < len(data) and head[:10_000].encode() in data[:50_000] and not reading.transpose:
        body = [row for row in first if row.line >= layout.start]
        plain, mark = _plain_columns(body, len(layout.names), dialect, reading)
    return TextPlan(name, reading, dialect, layout, plain, mark)


def _sep_of_one_column(head: str, name: str, reading: Reading) -> str | None:
    """One name above lines such as 12,5 may be a header, or a title above two columns."""
    first, *others = head[:2000].splitlines()[:50] or [""]
    if "," in first or len(others) < 2 or not all(map(_DECIMAL_COMMA.fullmatch, others[:-1])):
        return None
    if reading.decimal is None:
        raise InputError(
            f"In {name}, {others[0]!r} could be one number or two. "
            f"Use {option('decimal', ',')} for one, or {option('sep', ',')} for two."
        )
    return ";" if reading.decimal == "," else ","


def _head_end(data: bytes, skipped: int) -> int:
    """A line end past the first bytes and lines, at an even offset for the sake of UTF-16."""
    end = 0
    for _ in range(skipped + _HEAD_LINES):
        if not (end := data.find(b"\n", end) + 1):
            return len(data)
    end = data.find(b"\n", max(end - 1, HEAD_BYTES))
    return len(data) if end < 0 else end + end % 2


def _plain_columns(
    rows: Sequence[Row], width: int, dialect: Dialect, reading: Reading
) -> tuple[list[bool], str | None]:
    """Columns of bare numbers and one mark for gaps, where a point can only be a decimal point."""
    fields = [row.cells for row in rows if len(row.cells) == width]
    text = "\n".join("\n".join(cells) for cells in fields)
    points = _SURE_POINT.search(text) or (dialect.separator != ";" and "." not in text)
    commas = "," in text and re.search(r"(?m)^\W*[0-9.]+,[0-9]+\W*$", text)
    if reading.decimal == "," or commas or not (points or dialect.separator == ","):
        return [], None
    columns = list(zip(*fields, strict=True))
    others = [_not_plain(cells) for cells in columns]
    marks = Counter(word for words in others if len(words) == 1 for word in words)
    mark = next(
        (word for word, _ in marks.most_common() if word.strip() and is_missing(word)), None
    )
    # A column that shows nothing but the mark may yet be one of text.
    return [
        words <= {mark} and not (words and set(cells) <= {mark, ""})
        for cells, words in zip(columns, others, strict=True)
    ], mark


def _not_plain(cells: Sequence[str]) -> set[str]:
    if _PLAIN_COLUMN.fullmatch("\n".join(cells)):
        return set()
    return {cell for cell in set(cells) if not _PLAIN_COLUMN.fullmatch(cell)}


def split(data: bytes, plan: TextPlan, first_line: int = 1, partial: bool = False) -> Cells:
    """The cells of a whole file, or of the part of one that begins at `first_line`."""

    def finished(body: Body) -> Cells:
        cells = body_cells(body, plan.layout, plan.name, "text")
        cells = cells if partial else without_padding(cells, plan.layout)
        return replace(cells, separator=plan.dialect.separator)

    def as_text() -> Cells:
        return finished(_split_text(data, replace(plan, plain=[], mark=None), first_line))

    if any(plan.plain):
        for mark in [plan.mark] if plan.mark else [None, "NA"]:  # R's first gap may come late
            if body := _split_regular(data, replace(plan, mark=mark), first_line):
                return replace(finished(body), verbatim=lambda: as_text().data, gap_mark=mark)
    return as_text()


def _split_text(data: bytes, plan: TextPlan, first_line: int) -> Body:
    text = decode(data, plan.name, plan.reading.encoding)
    decoded = replace(plan, reading=replace(plan.reading, encoding="utf-8"))
    if len(data) > HEAD_BYTES and (body := _split_regular(text.encode(), decoded, first_line)):
        return body
    rows = plan.dialect.rows(text, plan.name, first_line, plan.reading.last_row)
    names, _ = distinct_names(plan.layout.names)
    return gather((row for row in rows if row.line >= plan.layout.start), names)


def _split_regular(data: bytes, plan: TextPlan, first_line: int) -> Body | None:
    """None unless every row has all its fields, but for blank lines and closing notes."""
    dialect, names = plan.dialect, distinct_names(plan.layout.names)[0]
    if dialect.wrapped or not dialect.separator.isascii():
        return None
    if plan.reading.last_row:
        data = _first_lines(data, plan.reading.last_row - first_line + 1)
    end, footer = _footer(data, plan)
    skipped = max(plan.layout.start - first_line, 0)
    types = (pl.Float64 if number else pl.String for number in plan.plain or [False] * len(names))
    schema = dict(zip(names, types, strict=True))
    if not (found := read_regular(data[:end], dialect, skipped, schema, plan.mark)):
        return None
    frame, spans = found
    after = first_line + skipped + np.cumsum(spans)
    footer = [Row(int(after[-1]) + row.line - footer[0].line, row.cells) for row in footer]
    return Body(frame, after - spans, footer=footer)


def _first_lines(data: bytes, count: int) -> bytes:
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    return data[: ends[count - 1] + 1] if count <= len(ends) else data


def _footer(data: bytes, plan: TextPlan) -> tuple[int, list[Row]]:
    """Where the closing notes begin, and their rows."""
    lines = data[-_TAIL_BYTES:].splitlines(keepends=True)[1:]
    if not lines or not plan.layout.numeric:
        return len(data), []
    text = decode(b"".join(lines), plan.name, plan.reading.encoding)
    rows = list(plan.dialect.rows(text, plan.name, whole=False))
    footer = closing_notes(rows, plan.layout)
    if not footer or rows[-1].line != len(lines):
        return len(data), []
    return len(data) - sum(map(len, lines[footer[0].line - 1 :])), footer
