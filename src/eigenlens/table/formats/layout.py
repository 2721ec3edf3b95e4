"""Where the header and the data begin, among the first rows of a text file or a sheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from eigenlens.errors import InputError, option
from eigenlens.limits import check_columns
from eigenlens.notes import Note, Weight, counted
from eigenlens.options import Reading
from eigenlens.table.cells import ABOVE_HEADER, Caption, distinct_names, quoted
from eigenlens.table.formats.head import Head, Row
from eigenlens.table.roles import names_rows

HEAD_ROWS = 300


@dataclass(frozen=True)
class GridLayout:
    written: Sequence[str]  # the header, with a cell for each field; empty if there is none
    titles: Sequence[str]  # the same less stray spaces, and blank where there is none
    names: Sequence[str]  # one of its own for each field
    start: int  # the first line after the header
    numeric: Sequence[int]  # some of the columns that hold numbers
    notes: Sequence[Note]
    captions: Sequence[Caption] = ()


def find_layout(rows: Sequence[Row], name: str, noun: str, reading: Reading) -> GridLayout:
    """`noun` is what the source calls a row: a line or a row."""
    rows = [row for row in rows if not row.blank]
    if not rows:
        raise InputError(f"{name} is empty.")
    below = [row for row in rows if row.line > (reading.header_row or 0)]
    head = Head(below or rows, reading)
    check_columns(head.width, name)
    data, guessed = head.rows[head.first_data()].line, reading.header_row is None
    if guessed:
        header = head.find_header()
    else:
        header = next((row for row in rows if row.line == reading.header_row), None)
        if reading.header_row and not header:
            raise InputError(f"{name} has nothing in {noun} {reading.header_row} to name columns.")
    above = [row for row in rows if row.line < (header.line if header else data)]
    notes = _skipped(above, noun)
    if not header:
        if guessed:
            advice = f"If it holds the names, use {option('header_row', data)}."
            notes.append(
                Note(f"{noun.title()} {data} was read as data.", Weight.MATTERS, advice=advice)
            )
        titles = [""] * head.width
        return GridLayout([], titles, distinct_names(titles)[0], data, list(head.units), notes)
    if guessed and header.line == data and head.units:
        advice = f"If they are data, use {option('header_row', 0)}."
        notes.append(Note(f"The numbers in {noun} {data} were read as names.", advice=advice))
    written, under = _fit_header(header, head, name), head.more_header(header)
    for row in under:
        written = [own if own.strip() else new for own, new in zip(written, row.cells, strict=True)]
        place, done = f"{noun.title()} {row.line}", "was read as part of the header."
        text = f"{place} ({quoted(row.filled[-1])}) {done}"
        notes.append(Note(text, private=True, nameless=f"{place} {done}"))
    titles = [" ".join(cell.split()) for cell in written]
    names, renamed = distinct_names(titles)
    placed = [(ABOVE_HEADER, row) for row in above[-1:] if _groups_columns(row, header)]
    placed += [(0, row) for row in under]
    captions = [Caption(at, dict(zip(names, row.cells, strict=False))) for at, row in placed]
    start = [header, *under][-1].line + 1
    return GridLayout(written, titles, names, start, list(head.units), notes + renamed, captions)


def _groups_columns(row: Row, header: Row) -> bool:
    """Whether this row is like ',Left,,Right,', without which the names below it are ambiguous."""
    fits = row.line + 1 == header.line and len(row.cells) == len(header.cells)
    return fits and not row.cells[0].strip() and len(row.filled) > 1


def _skipped(rows: Sequence[Row], noun: str) -> list[Note]:
    if not rows:
        return []
    done, first = f"Skipped {counted(len(rows), noun)} above the table", quoted(rows[0].filled[0])
    return [Note(f"{done}, starting {first}.", private=True, nameless=f"{done}.")]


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
