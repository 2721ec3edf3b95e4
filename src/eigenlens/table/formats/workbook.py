"""One sheet of an XLSX, XLS or ODS workbook."""

import datetime
import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from operator import itemgetter
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from eigenlens.arrays import Indices
from eigenlens.errors import option
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.options import Reading
from eigenlens.table.cells import Caption, RawCells, as_string, fold, match_name, quoted
from eigenlens.table.formats.body import Body, body_cells, without_padding
from eigenlens.table.formats.head import Row
from eigenlens.table.formats.hidden import Hidden, hidden_in
from eigenlens.table.formats.layout import HEAD_ROWS, find_layout
from eigenlens.table.formats.sheet_size import check_size
from eigenlens.table.parsing.notation import clock, spell, split_number


class _Sheet(NamedTuple):
    title: str
    grid: list[list[Any]]
    merged: list[tuple[tuple[int, int], tuple[int, int]]]  # first and last (row, column), from 0


def workbook_cells(data: bytes, name: str, reading: Reading) -> RawCells:
    wanted = None if reading.sheet is None else str(reading.sheet)
    try:
        if data.startswith(b"PK"):  # an XLS sheet cannot reach the limit
            check_size(zipfile.ZipFile(io.BytesIO(data)), name)
        sheet, notes = _choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), name, wanted)
    except CalamineError as error:
        raise ValueError(error) from error
    cells = _sheet_cells(sheet, name, reading)
    if data.startswith(b"PK"):
        hidden = hidden_in(zipfile.ZipFile(io.BytesIO(data)), sheet.title)
        notes += _hidden_notes(hidden, cells, sheet)
    return replace(cells, notes=[*notes, *cells.notes])


def _hidden_notes(hidden: Hidden, cells: RawCells, sheet: _Sheet) -> list[Note]:
    rows = sum(
        int(np.diff(np.searchsorted(np.asarray(cells.lines), [span.start + 1, span.stop + 1]))[0])
        for span in hidden.rows
    )
    filled = {
        at for row in sheet.grid[:HEAD_ROWS] for at, cell in enumerate(row) if cell is not None
    }
    columns = sum(at in span for span in hidden.columns for at in filled)
    counts = [counted(count, noun) for count, noun in ((rows, "row"), (columns, "column")) if count]
    text = f"The sheet hides {listed(counts)}, which eigenlens reads like the rest."
    advice = f"{option('where')} and {option('exclude')} can leave rows and columns out."
    return [Note(text, Weight.MATTERS, advice=advice)] if counts else []


def _sheet_cells(sheet: _Sheet, name: str, reading: Reading) -> RawCells:
    grid = sheet.grid[: reading.last_row]
    top = range(1, min(len(grid), HEAD_ROWS + (reading.header_row or 0)) + 1)
    layout = find_layout([_row(grid, line) for line in top], name, "row", reading)
    below = range(layout.start, len(grid) + 1)
    _fill_down(sheet, below)
    headings = _headings(sheet, below)
    lines = sorted(set(below) - {row.line for row in headings})
    rows = [grid[line - 1] for line in lines]
    columns = {title: list(map(itemgetter(at), rows)) for at, title in enumerate(layout.names)}
    frame = pl.DataFrame(list(map(_column, columns, columns.values())))
    body = Body(frame, np.array(lines, int))
    cells = without_padding(body_cells(body, layout, name, "sheet"))
    stored = frozenset(title for title, each in columns.items() if any(map(_is_fraction, each)))

    def verbatim() -> pl.DataFrame:
        kept = np.searchsorted(lines, np.asarray(cells.lines))
        return pl.DataFrame([_spelt(each, columns[each.name], kept) for each in cells.data])

    return replace(_with_headings(cells, headings), stored_numbers=stored, verbatim=verbatim)


def _with_headings(cells: RawCells, headings: Sequence[Row]) -> RawCells:
    if not headings or cells.lines is None:
        return cells
    captions = [
        Caption(int(cells.lines.searchsorted(row.line)), {cells.names[0]: row.filled[0]})
        for row in headings
    ]
    done = f"Skipped {counted(len(headings), 'merged heading')}"
    text = f"{done}, starting {quoted(headings[0].filled[0])}."
    note = Note(text, private=True, nameless=f"{done}.")
    return replace(cells, notes=[*cells.notes, note], captions=[*cells.captions, *captions])


def _row(grid: list[list[Any]], line: int) -> Row:
    return Row(line, list(map(_text, grid[line - 1])))


def _fill_down(sheet: _Sheet, lines: range) -> None:
    """A cell that is merged down a column holds for each of its rows."""
    for (top, left), (bottom, right) in sheet.merged:
        if left == right and top + 1 in lines and left < len(sheet.grid[top]):
            for below in sheet.grid[top + 1 : bottom + 1]:
                below[left] = sheet.grid[top][left]


def _headings(sheet: _Sheet, lines: range) -> list[Row]:
    """The rows that hold one cell, merged across the table."""
    wide = {top + 1 for (top, left), (_, right) in sheet.merged if right - left >= 2}
    rows = (_row(sheet.grid, line) for line in sorted(wide) if line in lines)
    return [row for row in rows if len(row.filled) == 1]


def _column(name: str, cells: Sequence[Any]) -> pl.Series:
    """Numbers if it holds nothing else, and none so long as to be a code; or else text."""
    if set(map(type, cells)) <= {float, int, NoneType}:
        numbers = np.array(cells, float)
        if not np.any(np.abs(numbers) >= 1e15):
            return pl.Series(name, numbers, nan_to_null=True)
    return pl.Series(name, [_text(cell) or None for cell in cells], pl.String)


def _spelt(column: pl.Series, cells: Sequence[Any], kept: Indices) -> pl.Series:
    """For outputs, in which a duration is not the seconds that it was read as."""
    types = set(map(type, cells)) - {NoneType}
    if types == {datetime.timedelta}:
        return pl.Series(column.name, cells).gather(kept)
    if datetime.timedelta in types:
        texts = [clock(each) if type(each) is datetime.timedelta else _text(each) for each in cells]
        return pl.Series(column.name, [text or None for text in texts]).gather(kept)
    return as_string(column)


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
    advice = f"{option('sheet')} chooses another: {listed(others)}."
    nameless = f"Read sheet {titles.index(sheet.title) + 1} of {len(titles)}."
    note = Note(f"Read the sheet {sheet.title!r}.", advice=advice, private=True, nameless=nameless)
    return sheet, [note] if others else []


def _open(book: CalamineWorkbook, title: str) -> _Sheet:
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        ranges = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:  # in ODS
        sheet, ranges = book.get_sheet_by_name(title, load_merged_cells=False), []
    grid = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    return _Sheet(title, grid, ranges)


def _holds_numbers(sheet: _Sheet) -> bool:
    """Numbers saved as text count too."""
    rows = (map(_text, row[:50]) for row in sheet.grid[:HEAD_ROWS])
    numeric = (row for row in rows if sum(split_number(cell) is not None for cell in row) >= 2)
    return len(list(islice(numeric, 3))) == 3


def _is_fraction(cell: Any) -> bool:
    return type(cell) is float and not cell.is_integer()


def _text(cell: Any) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, float):
        return spell(cell)
    if isinstance(cell, datetime.timedelta):
        return spell(cell.total_seconds())
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
