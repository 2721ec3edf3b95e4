"""One sheet of an XLSX, XLS or ODS workbook."""

import datetime
import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from eigenlens.errors import InputError, option
from eigenlens.notes import Note, counted, listed
from eigenlens.options import Reading
from eigenlens.table.body import body_cells, gather, without_padding
from eigenlens.table.cells import Cells, distinct_names, fold, match_name, quoted
from eigenlens.table.layout import HEAD_ROWS, Row, find_layout, up_to
from eigenlens.table.limits import MOST_SHEET_CELLS, check_unpacked
from eigenlens.table.notation import spell

_CELL_ADDRESS = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})([0-9]+)"[^>]*(?<!/)>')


def workbook_cells(data: bytes, name: str, reading: Reading) -> Cells:
    try:
        if data.startswith(b"PK"):
            _check_size(zipfile.ZipFile(io.BytesIO(data)), name)
        sheet, notes = _choose_sheet(
            CalamineWorkbook.from_filelike(io.BytesIO(data)), name, reading
        )
        grid = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} cannot be read as a workbook: {error}.") from error
    rows = (Row(line, list(map(_text, cells))) for line, cells in enumerate(grid, 1))
    kept = list(up_to(rows, reading.last_row))
    layout = find_layout(kept[: HEAD_ROWS + (reading.header_row or 0)], name, "row", reading)
    below = kept[layout.start - 1 :]
    headings = _section_headings(sheet, below)
    if headings:
        first = quoted("".join(kept[min(headings) - 1].cells))
        notes.append(Note(f"Skipped {counted(len(headings), 'merged heading')}, starting {first}."))
    names, _ = distinct_names(layout.names)
    body = gather((row for row in below if row.line not in headings), names)
    cells = without_padding(body_cells(body, layout, name, "sheet"), layout)
    columns = zip(names, zip(*grid[layout.start - 1 : len(kept)], strict=True), strict=False)
    stored = frozenset(name for name, column in columns if float in map(type, column))
    return replace(cells, notes=[*notes, *cells.notes], stored_numbers=stored)


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    """A sheet is held as a rectangle, so one far cell in a tiny file could fill the memory."""
    check_unpacked(sum(member.file_size for member in archive.infolist()), name)
    for member in archive.namelist():
        if member.startswith("xl/worksheets/") and member.endswith(".xml"):
            letters, height = set(), 0
            with archive.open(member) as xml:
                while block := xml.read(1 << 22):
                    addresses = _CELL_ADDRESS.findall(block)
                    letters |= {column for column, _ in addresses}
                    height = max(height, int(addresses[-1][1]) if addresses else 0)
            if height * max(map(_column_number, letters), default=0) > MOST_SHEET_CELLS:
                raise InputError(
                    f"A sheet of {name} spans more than the limit of {MOST_SHEET_CELLS:,} cells. "
                    "Delete any cells far from the table, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _choose_sheet(
    book: CalamineWorkbook, name: str, reading: Reading
) -> tuple[CalamineSheet, list[Note]]:
    """The sheet that is asked for, or else the first visible one that holds a table of numbers."""
    names = book.sheet_names
    if reading.sheet is not None:
        wanted = str(reading.sheet).strip()
        if (
            fold(wanted) not in map(fold, names)
            and wanted.isdecimal()
            and 1 <= int(wanted) <= len(names)
        ):
            wanted = names[int(wanted) - 1]
        return _open(book, match_name(wanted, names, f"{name} has no sheet")), []
    visible = [
        each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
    ]
    sheets = (_open(book, each) for each in visible)
    sheet = next(filter(_holds_numbers, sheets), None) or _open(book, (visible or names)[0])
    others = [repr(each) for each in visible if each != sheet.name]
    text = f"Read the sheet {sheet.name!r}; {option('sheet')} chooses another: {listed(others)}."
    return sheet, [Note(text)] if others else []


def _open(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=True)


def _holds_numbers(sheet: CalamineSheet) -> bool:
    rows = sheet.to_python(nrows=HEAD_ROWS)
    return sum(sum(type(cell) in (int, float) for cell in row) >= 2 for row in rows) >= 3


def _section_headings(sheet: CalamineSheet, rows: Sequence[Row]) -> set[int]:
    """The rows that hold nothing but one cell merged across several columns."""
    ranges = sheet.merged_cell_ranges or []
    merged = {top + 1 for (top, left), (_, right) in ranges if right - left >= 2}
    return {row.line for row in rows if row.line in merged and sum(map(bool, row.cells)) == 1}


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return spell(cell)
    if isinstance(cell, datetime.timedelta):
        return spell(cell.total_seconds())
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
