"""Where the header and the data begin, among the first rows of a text file or a sheet."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from eigenlens.errors import InputError, option
from eigenlens.limits import check_columns
from eigenlens.notes import Note, Weight, counted
from eigenlens.options import Reading
from eigenlens.table.cells import ABOVE_HEADER, Caption, Role, distinct_names, quoted
from eigenlens.table.formats.head import Head, Row
from eigenlens.table.roles import names_rows

HEAD_ROWS = 300
_GEO_FACTS = "!Sample_title", "!Sample_source_name", "!Sample_characteristics"
_ORANGE_TYPES = "c", "continuous", "d", "discrete", "s", "string", "text", "t", "time"
_ORANGE_BESIDE = {"c", "class", "m", "meta", "w", "weight"}  # roles that are not analysed
_ORANGE_ROLES = re.compile(r"(?:(?:class|meta|ignore|weight|[cmiw]|\S+=\S*)(?: +|$))+")


@dataclass(frozen=True)
class GridLayout:
    written: Sequence[str]  # the header, with a cell for each field; empty if there is none
    titles: Sequence[str]  # the same less stray spaces, and blank where there is none
    names: Sequence[str]  # one of its own for each field
    start: int  # the first line after the header
    numeric: Sequence[int]  # some of the columns that hold numbers
    notes: Sequence[Note]
    captions: Sequence[Caption] = ()
    declared: Mapping[str, Role] = field(default_factory=dict)


def find_layout(rows: Sequence[Row], name: str, noun: str, reading: Reading) -> GridLayout:
    """`noun` is what the source calls a row: a line or a row."""
    rows = [row for row in rows if not row.blank]
    if not rows:
        raise InputError(f"{name} is empty.")
    below = [row for row in rows if row.line > (reading.header_row or 0)]
    typed = _orange_rows(rows) if reading.header_row in (None, rows[0].line) else []
    below = [row for row in below if not row.setting and row not in typed]
    head = Head(below or rows, reading)
    check_columns(head.width, name)
    data, guessed = head.rows[head.first_data()].line, reading.header_row is None
    if guessed:
        header = rows[0] if typed else head.find_header()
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
    written, under = _fit_header(header, head, name), typed or head.more_header(header)
    if typed:
        notes.append(Note("The types and roles under the header were read as Orange writes them."))
    for row in [] if typed else under:
        written = [own if own.strip() else new for own, new in zip(written, row.cells, strict=True)]
        place, done = f"{noun.title()} {row.line}", "was read as part of the header."
        text = f"{place} ({quoted(row.filled[-1])}) {done}"
        notes.append(Note(text, private=True, nameless=f"{place} {done}"))
    titles = [" ".join(cell.split()) for cell in written]
    names, renamed = distinct_names(titles)
    placed = [(ABOVE_HEADER, row) for row in above[-1:] if _groups_columns(row, header)]
    placed += [(ABOVE_HEADER, row) for row in _sample_facts(above, len(names))]
    placed += [(0, row) for row in under]
    captions = [Caption(at, dict(zip(names, row.cells, strict=False))) for at, row in placed]
    start = [header, *under][-1].line + 1
    numeric, declared = list(head.units), dict(_declared(names, typed))
    return GridLayout(written, titles, names, start, numeric, notes + renamed, captions, declared)


def _orange_rows(rows: Sequence[Row]) -> list[Row]:
    """A row of types under the header, and one of roles unless that is blank."""
    if len(rows) < 4 or not 2 <= len(rows[1].cells) <= len(rows[0].cells):
        return []
    types = rows[1].filled
    # A type may also be a list of the column's values.
    are_types = all(cell in _ORANGE_TYPES or " " in cell for cell in types)
    if not are_types or {"c", "continuous"}.isdisjoint(types):
        return []
    has_roles = all(map(_ORANGE_ROLES.fullmatch, rows[2].filled))
    return list(rows[1 : 2 + has_roles]) if has_roles or rows[2].line == rows[1].line + 2 else []


def _declared(names: Sequence[str], typed: Sequence[Row]) -> Iterator[tuple[str, Role]]:
    types, roles = (typed[at].cells if at < len(typed) else [] for at in (0, 1))
    for name, kind, role in zip_longest(names, types, roles, fillvalue=""):
        if set(role.split()) & {"i", "ignore"}:
            yield name, "unused"
        elif kind in ("d", "discrete") or " " in kind.strip():
            yield name, "category"
        elif kind in ("s", "string", "text") or set(role.split()) & _ORANGE_BESIDE:
            yield name, "supplementary"


def _sample_facts(rows: Sequence[Row], width: int) -> Iterator[Row]:
    """GEO's lines such as 'tissue: liver' for each sample, as a row named tissue."""
    for row in rows:
        if len(row.cells) != width or not row.cells[0].startswith(_GEO_FACTS):
            continue
        pairs = [cell.partition(": ") for cell in row.cells[1:]]
        keys = dict.fromkeys(key for key, colon, _ in pairs if colon)
        if keys and "characteristics" in row.cells[0]:
            for key in keys:
                values = (value if own == key else "" for own, _, value in pairs)
                yield Row(row.line, [key, *values])
        elif len(set(row.cells[1:])) > 1:
            yield Row(row.line, [row.cells[0].removeprefix("!Sample_"), *row.cells[1:]])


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
    has_names = names_rows(names[0]) and 1 in head.units and 0 not in head.units
    if spare == 1 and distinct and not has_names:
        return ["", *names]
    raise InputError(
        f"In {name}, line {body[0].line} has {counted(head.width, 'field')}, but the header in "
        f"line {header.line} has {len(names)}. Correct the file, or use {option('header_row')} or "
        f"{option('sep')} if either was mistaken."
    )
