"""CSV and its kin. The head decides the layout; polars splits a regular body, csv any other."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from eigenlens.errors import InputError, option
from eigenlens.options import Reading
from eigenlens.table.cells import RawCells, fold
from eigenlens.table.formats.body import Body, body_cells, closing_notes, gather, without_padding
from eigenlens.table.formats.dialect import Dialect, find_dialect
from eigenlens.table.formats.head import Row
from eigenlens.table.formats.layout import HEAD_ROWS, GridLayout, find_layout
from eigenlens.table.formats.regular import FloatColumns, read_regular
from eigenlens.table.parsing.notation import are_plain, is_missing, shows_decimal

HEAD_BYTES = 500_000
_HEAD_LINES = 6
_TAIL_BYTES = 10_000
_MOST_CODE_COLUMNS = 10  # more columns of one width than this are measurements
_DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+")
_NUMBER_WITH = {mark: re.compile(rf"(?m)^\W*[0-9.,]*[0-9][{mark}][0-9]+\W*$") for mark in ".,"}


@dataclass(frozen=True)
class TextPlan:
    """What a file's head says about splitting all of it."""

    name: str
    last_line: int | None
    dialect: Dialect
    layout: GridLayout
    floats: FloatColumns


def text_cells(data: bytes, name: str, reading: Reading) -> RawCells:
    """`data` is UTF-8, here and below."""
    data = data.removesuffix(b"\x1a")  # DOS ends a file so
    return split(data, plan_text(data, name, reading))


def plan_text(data: bytes, name: str, reading: Reading) -> TextPlan:
    end = _head_end(data, reading.header_row or 0)
    head = data[:end].decode()
    if head[:1000].count("\0") > len(head[:1000]) / 10:
        raise InputError(
            f"{name} is not a table of text, or needs {option('encoding', 'utf-16-le')}."
        )
    dialect = find_dialect(head, reading.sep or _sep_of_one_column(head, name, reading))
    rows = dialect.rows(head, name, last_line=reading.last_row, whole=end == len(data))
    first = list(islice(rows, HEAD_ROWS + (reading.header_row or 0)))
    layout = find_layout(first, name, "line", reading)
    floats = FloatColumns()
    if end < len(data) and not reading.transpose:
        body = [row.cells for row in first if row.line >= layout.start]
        whole = [cells for cells in body if len(cells) == len(layout.names)]
        floats = _plain_columns(whole, dialect.separator, reading)
        # As categories, 1.1 and 1.10 differ.
        named = {fold(part) for name in reading.categories for part in (name, *name.split(","))}
        categories = {at for at, each in enumerate(layout.names) if fold(each) in named}
        floats = replace(floats, positions=floats.positions - categories)
    return TextPlan(name, reading.last_row, dialect, layout, floats)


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
    """A line end past the first bytes and lines."""
    end = 0
    while data.startswith(b"!", end) and (after := data.find(b"\n", end) + 1):  # GEO's settings
        end = after + data.startswith(b"\n", after)
    for _ in range(skipped + _HEAD_LINES):
        if not (end := data.find(b"\n", end) + 1):
            return len(data)
    end = data.find(b"\n", max(end - 1, HEAD_BYTES))
    return len(data) if end < 0 else end


def _plain_columns(rows: Sequence[list[str]], separator: str, reading: Reading) -> FloatColumns:
    """Columns of bare numbers and one mark for gaps, where the decimal mark is beyond doubt."""
    decimal = _sure_decimal("\n".join(map("\n".join, rows)), separator)
    if not decimal or reading.decimal not in (None, decimal):
        return FloatColumns()
    columns = list(zip(*rows, strict=True))
    others = {
        position: {cell for cell in set(cells) if not are_plain([cell], decimal)}
        for position, cells in enumerate(columns)
        if not are_plain(cells, decimal)
    }
    marks = Counter(word for words in others.values() if len(words) == 1 for word in words)
    gap = next((word for word, _ in marks.most_common() if word.strip() and is_missing(word)), None)
    # A column that shows nothing but the mark may yet be one of text.
    texts = {at for at, words in others.items() if words != {gap} or set(columns[at]) <= {gap, ""}}
    # Codes such as 10115 may go on to 01234 below the head, and a float would lose that zero.
    codes = {at for at, cells in enumerate(columns) if _are_fixed_width(cells, gap)}
    if len(codes) <= _MOST_CODE_COLUMNS:
        texts |= codes
    return FloatColumns(frozenset(range(len(columns))) - texts, decimal, gap)


def _are_fixed_width(cells: Sequence[str], gap: str | None) -> bool:
    """Whether the filled cells all have the same number of digits, and more than one."""
    filled = {cell.strip() for cell in set(cells) - {gap}} - {""}
    widths = set(map(len, filled))
    return len(widths) == 1 and min(widths) > 1 and all(map(str.isdigit, filled))


def _sure_decimal(cells: str, separator: str) -> str | None:
    """`cells` has one to a line."""
    if "," in cells and _NUMBER_WITH[","].search(cells):
        mixed = separator == "," or _NUMBER_WITH["."].search(cells)
        return "," if shows_decimal(cells, ",") and not mixed else None
    unmarked = separator != ";" and "." not in cells
    return "." if separator == "," or unmarked or shows_decimal(cells, ".") else None


def split(data: bytes, plan: TextPlan, first_line: int = 1, partial: bool = False) -> RawCells:
    """The cells of a whole file, or of the part of one that begins at `first_line`."""

    def finished(body: Body) -> RawCells:
        cells = body_cells(body, plan.layout, plan.name, "text")
        cells = cells if partial else without_padding(cells)
        return replace(cells, separator=plan.dialect.separator)

    def as_text() -> RawCells:
        regular = _split_regular(data, plan, FloatColumns(), first_line)
        return finished(regular or _split_any(data, plan, first_line))

    floats = plan.floats
    # Parts are joined later, when the floats of one may have to be spelt, with points, as text.
    if floats.positions and not (partial and floats.decimal == ","):
        for gap in [floats.gap] if floats.gap else [None, "NA"]:  # R's first gap may come late
            if body := _split_regular(data, plan, replace(floats, gap=gap), first_line):
                cells = replace(finished(body), gap_mark=gap, decimal=floats.decimal)
                return replace(cells, verbatim=lambda: as_text().data)
    return as_text()


def _split_any(data: bytes, plan: TextPlan, first_line: int) -> Body:
    rows = plan.dialect.rows(data.decode(), plan.name, first_line, plan.last_line)
    return gather((row for row in rows if row.line >= plan.layout.start), plan.layout.names)


def _split_regular(
    data: bytes, plan: TextPlan, floats: FloatColumns, first_line: int
) -> Body | None:
    """None unless every row has all its fields, but for blank lines and closing notes."""
    dialect = plan.dialect
    if len(data) <= HEAD_BYTES / 10 or dialect.wrapped or not dialect.separator.isascii():
        return None
    if plan.last_line:
        data = _first_lines(data, plan.last_line - first_line + 1)
    end, footer = _footer(data, plan)
    skipped = max(plan.layout.start - first_line, 0)
    if not (found := read_regular(data[:end], dialect, skipped, plan.layout.names, floats)):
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
    rows = list(plan.dialect.rows(b"".join(lines).decode(), plan.name, whole=False))
    footer = closing_notes(rows, plan.layout)
    if not footer or rows[-1].line != len(lines):
        return len(data), []
    return len(data) - sum(map(len, lines[footer[0].line - 1 :])), footer
