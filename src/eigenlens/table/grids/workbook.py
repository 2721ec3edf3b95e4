"""One sheet of an XLSX, XLS or ODS workbook."""

import datetime
import io
import re
import zipfile
from dataclasses import replace
from typing import IO, Any, NamedTuple
from xml.parsers import expat

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from eigenlens.errors import InputError, option
from eigenlens.notes import Note, counted, listed
from eigenlens.options import Reading
from eigenlens.table.cells import Cells, distinct_names, fold, match_name, quoted
from eigenlens.table.grids.body import body_cells, gather, without_padding
from eigenlens.table.grids.head import Row
from eigenlens.table.grids.layout import HEAD_ROWS, find_layout
from eigenlens.table.limits import MOST_SHEET_CELLS, check_unpacked
from eigenlens.table.notation import spell, split_number

_CELL_ADDRESS = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})([0-9]+)"[^>]*(?<!/)>')


class _Sheet(NamedTuple):
    title: str
    grid: list[list[Any]]
    merged: list[tuple[tuple[int, int], tuple[int, int]]]  # first and last (row, column), from 0


def workbook_cells(data: bytes, name: str, reading: Reading) -> Cells:
    wanted = None if reading.sheet is None else str(reading.sheet)
    try:
        if data.startswith(b"PK"):  # an XLS sheet cannot reach the limit
            _check_size(zipfile.ZipFile(io.BytesIO(data)), name)
        sheet, notes = _choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), name, wanted)
    except (CalamineError, expat.ExpatError) as error:
        raise ValueError(error) from error
    cells = _sheet_cells(sheet, name, reading)
    return replace(cells, notes=[*notes, *cells.notes])


def _sheet_cells(sheet: _Sheet, name: str, reading: Reading) -> Cells:
    grid = sheet.grid[: reading.last_row]

    def row(line: int) -> Row:
        return Row(line, list(map(_text, grid[line - 1])))

    lines = range(1, len(grid) + 1)
    head = list(map(row, lines[: HEAD_ROWS + (reading.header_row or 0)]))
    layout = find_layout(head, name, "row", reading)
    lines, names = lines[layout.start - 1 :], distinct_names(layout.names)[0]
    wide = {top + 1 for (top, left), (_, right) in sheet.merged if right - left >= 2}
    merged = (row(line) for line in sorted(wide) if line in lines)
    for (top, left), (bottom, right) in sheet.merged:
        if left == right and top + 1 in lines and left < len(grid[top]):  # one value, many rows
            for below in grid[top + 1 : bottom + 1]:
                below[left] = grid[top][left]
    headings = {line: "".join(cells) for line, cells in merged if sum(map(bool, cells)) == 1}
    body = gather((row(line) for line in lines if line not in headings), names)
    cells = without_padding(body_cells(body, layout, name, "sheet"), layout)
    columns = zip(names, zip(*grid[layout.start - 1 :], strict=True), strict=False)
    stored = frozenset(title for title, column in columns if any(map(_is_fraction, column)))
    notes = [
        Note(f"Skipped {counted(len(headings), 'merged heading')}, starting {quoted(text)}.")
        for text in list(headings.values())[:1]
    ]
    return replace(cells, notes=[*cells.notes, *notes], stored_numbers=stored)


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    """A sheet is held as a rectangle, so one far cell in a tiny file could fill the memory."""
    check_unpacked(sum(member.file_size for member in archive.infolist()), name)
    for member in archive.namelist():
        is_xlsx = member.startswith("xl/worksheets/") and member.endswith(".xml")
        if is_xlsx or member == "content.xml":
            with archive.open(member) as xml:
                span = _xlsx_span(xml) if is_xlsx else _ods_span(xml)
            if span > MOST_SHEET_CELLS:
                raise InputError(
                    f"A sheet of {name} spans more than the limit of {MOST_SHEET_CELLS:,} cells. "
                    "Delete any cells far from the table, or save it as CSV."
                )


def _xlsx_span(xml: IO[bytes]) -> int:
    letters, height = set(), 0
    while block := xml.read(1 << 22):
        addresses = _CELL_ADDRESS.findall(block)
        letters |= {column for column, _ in addresses}
        height = max(height, int(addresses[-1][1]) if addresses else 0)
    return height * max(map(_column_number, letters), default=0)


def _ods_span(xml: IO[bytes]) -> int:
    """Of the largest sheet. ODS gives no addresses, but counts repeats of rows and cells."""
    row = column = width = span = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, width, span
        if tag == "table:table":
            row = width = 0
        elif tag == "table:table-row":
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag.endswith("table-cell"):
            column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                width = max(width, column)
                span = max(span, row * width)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(xml)
    return span


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _choose_sheet(
    book: CalamineWorkbook, name: str, wanted: str | None
) -> tuple[_Sheet, list[Note]]:
    """The sheet that is asked for, or else the first visible one that holds a table of numbers."""
    titles = book.sheet_names
    if wanted is not None:
        numbered = {str(number): title for number, title in enumerate(titles, 1)}
        if fold(wanted) not in map(fold, titles):
            wanted = numbered.get(wanted.strip(), wanted)
        return _open(book, match_name(wanted, titles, f"{name} has no sheet")), []
    shown = SheetVisibleEnum.Visible
    visible = [each.name for each in book.sheets_metadata if each.visible == shown]
    sheets = (_open(book, title) for title in visible)
    sheet = next(filter(_holds_numbers, sheets), None) or _open(book, (visible or titles)[0])
    others = [repr(title) for title in visible if title != sheet.title]
    text = f"Read the sheet {sheet.title!r}; {option('sheet')} chooses another: {listed(others)}."
    return sheet, [Note(text)] if others else []


def _open(book: CalamineWorkbook, title: str) -> _Sheet:
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        ranges = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:  # in ODS
        sheet, ranges = book.get_sheet_by_name(title, load_merged_cells=False), []
    return _Sheet(title, sheet.to_python(skip_empty_area=False), ranges)


def _holds_numbers(sheet: _Sheet) -> bool:
    """Numbers saved as text count too."""
    rows = (map(_text, row[:50]) for row in sheet.grid[:HEAD_ROWS])
    return sum(sum(split_number(cell) is not None for cell in row) >= 2 for row in rows) >= 3


def _is_fraction(cell: Any) -> bool:
    return type(cell) is float and not cell.is_integer()


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return spell(cell)
    if isinstance(cell, datetime.timedelta):
        return spell(cell.total_seconds())
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
