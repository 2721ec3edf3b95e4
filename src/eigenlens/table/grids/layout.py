"""Where the header and the data begin, among the first rows of a text file or a sheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight, counted
from eigenlens.options import Reading
from eigenlens.table.cells import quoted
from eigenlens.table.grids.head import Head, Row
from eigenlens.table.limits import check_columns
from eigenlens.table.roles import names_rows

HEAD_ROWS = 300


@dataclass(frozen=True)
class Layout:
    written: Sequence[str]  # the header, with a cell for each field; empty if there is none
    names: Sequence[str]  # the same less stray spaces, and blank where there is none
    start: int  # the first line after the header
    numeric: Sequence[int]  # some of the columns that hold numbers
    notes: Sequence[Note]


def find_layout(rows: Sequence[Row], name: str, noun: str, reading: Reading) -> Layout:
    """`noun` is what the source calls a row: a line or a row."""
    rows = [row for row in rows if not row.blank]
    if not rows:
        raise InputError(f"{name} is empty.")
    below = [row for row in rows if row.line > (reading.header_row or 0)]
    head = Head(below or rows, reading)
    check_columns(head.width, name)
    if reading.header_row is None:
        header = head.find_header()
    else:
        header = next((row for row in rows if row.line == reading.header_row), None)
        if reading.header_row and not header:
            raise InputError(f"{name} has nothing in {noun} {reading.header_row} to name columns.")
    data = head.rows[head.first_data()].line
    if not header:
        notes = _skipped([row for row in rows if row.line < data], noun)
        if reading.header_row is None:
            advice = f"If it holds the names, use {option('header_row', data)}."
            notes.append(Note(f"{noun.title()} {data} was read as data. {advice}", Weight.MATTERS))
        return Layout([], [""] * head.width, data, list(head.units), notes)
    notes = _skipped([row for row in rows if row.line < header.line], noun)
    if header.line == data and reading.header_row is None:
        advice = f"If they are data, use {option('header_row', 0)}."
        notes += [Note(f"The numbers in {noun} {data} were read as names. {advice}")] * bool(
            head.units
        )
    written, start = _fit_header(header, head, name), header.line + 1
    for row in head.more_header(header):
        written = [
            own if own.strip() else more for own, more in zip(written, row.cells, strict=True)
        ]
        start = row.line + 1
        example = quoted(next(cell for cell in reversed(row.cells) if cell.strip()))
        notes.append(Note(f"{noun.title()} {row.line} ({example}) was read as part of the header."))
    names = [" ".join(cell.split()) for cell in written]
    return Layout(written, names, start, list(head.units), notes)


def _skipped(rows: Sequence[Row], noun: str) -> list[Note]:
    if not rows:
        return []
    first = quoted(next(cell.strip() for cell in rows[0].cells if cell.strip()))
    return [Note(f"Skipped {counted(len(rows), noun)} above the table, starting {first}.")]


def _fit_header(header: Row, head: Head, name: str) -> list[str]:
    """One name for each field, allowing for a trailing separator and for R's row names."""
    names = list(header.cells)
    while len(names) > head.width and not names[-1].strip():
        names.pop()
    if names[0].strip() == "#" and len(names) > head.width:  # NumPy writes the header as a comment
        del names[0]
    names[0] = re.sub(r"^\s*#\s+(?!of |\s|$)", "", names[0])
    body = [row for row in head.rows if row.line > header.line and len(row.cells) == head.width]
    spare = head.width - len(names)
    if spare == 0 or not body:
        return names
    if spare > 0 and all(Row(0, row.cells[-spare:]).blank for row in body):
        return names + [""] * spare
    distinct = len({row.cells[0] for row in body}) == len(body)
    # Under a header that starts with "name", a second field of numbers is no row name of R's.
    if (
        spare == 1
        and distinct
        and not (names_rows(names[0]) and 1 in head.units and 0 not in head.units)
    ):
        return ["", *names]
    raise InputError(
        f"In {name}, line {body[0].line} has {counted(head.width, 'field')}, but the header in "
        f"line {header.line} has {len(names)}. Correct the file, or use {option('header_row')} or "
        f"{option('sep')} if either was mistaken."
    )
