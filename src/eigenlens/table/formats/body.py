"""The rows under a header: gathered into columns, less the blank rows and the notes among them."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, islice, repeat, takewhile
from typing import Literal

import numpy as np
import polars as pl

from eigenlens.arrays import Indices
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, counted, listed
from eigenlens.table.cells import RawCells, quoted
from eigenlens.table.formats.head import Row
from eigenlens.table.formats.layout import GridLayout
from eigenlens.table.parsing.notation import is_missing, split_number

_BATCH_CELLS = 500_000
_PROBES = 12
_LIKE_NUMBER = r"^\W*[0-9]"
_FOOTNOTE = re.compile(
    r"[#*†©]|(?:data )?(?:sources?|notes?|quelle|fuente)\b.*[: ]|(?:generated|exported|printed) "
    r"|\(\d+ rows?\b|end of |!\w+_end",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Body:
    frame: pl.DataFrame
    lines: Indices
    misfits: Mapping[int, Row] = field(default_factory=dict)  # rows of another width, by line
    footer: Sequence[Row] = ()  # closing notes, which were cut off before the rest was split


def gather(rows: Iterable[Row], names: Sequence[str]) -> Body:
    """Rows of text as columns, a batch at a time, since Python's strings are bulky."""
    rows, width = iter(rows), len(names)
    frames, lines, misfits = [], [], dict[int, Row]()
    while batch := list(islice(rows, max(_BATCH_CELLS // width, 200))):
        misfits |= {row.line: row for row in batch if len(row.cells) != width}
        padded = (cells + [""] * (width - len(cells)) for _, cells in batch)
        columns = ([cell or None for cell in column] for column in zip(*padded, strict=False))
        frames.append(pl.DataFrame(list(map(pl.Series, names, columns, repeat(pl.String)))))
        lines += [row.line for row in batch]
    frame = pl.concat(frames) if frames else pl.DataFrame(schema=dict.fromkeys(names, pl.String))
    return Body(frame, np.array(lines, int), misfits)


def body_cells(
    body: Body, layout: GridLayout, name: str, kind: Literal["text", "sheet"]
) -> RawCells:
    rows, notes = _trim(body, layout, name, "line" if kind == "text" else "row")
    frame = body.frame if len(rows) == len(body.lines) else body.frame[rows]
    header = dict(zip(layout.names, layout.written, strict=False))
    notes, lines = [*layout.notes, *notes], body.lines[rows]
    return RawCells(
        name,
        layout.names,
        frame,
        kind,
        lines,
        notes,
        header=header,
        captions=layout.captions,
        declared=layout.declared,
    )


def without_padding(cells: RawCells, keep: Container[str] = ()) -> RawCells:
    """Less the columns that have neither a name nor a cell."""
    names = cells.names if cells.kind in ("text", "sheet") else ()
    unnamed = [name for name in names if not (cells.header.get(name, "").strip() or name in keep)]
    padding = [name for name in unnamed if _is_blank(cells.data[name])]
    if not padding or not cells.height:
        return cells
    frame = cells.data.drop(padding)
    verbatim = (lambda: cells.original().drop(padding)) if cells.verbatim else None
    return replace(cells, names=frame.columns, data=frame, verbatim=verbatim)


def _is_blank(column: pl.Series) -> bool:
    present = column.drop_nulls()
    return not len(present) or (
        column.dtype == pl.String and (present.str.strip_chars() == "").all()
    )


def _trim(body: Body, layout: GridLayout, name: str, noun: str) -> tuple[Indices, list[Note]]:
    """The positions of the rows that belong to the table, and a note on the others."""
    odd = _odd_rows(body, layout)
    blank = {position for position, row in odd.items() if row.blank}
    remarks = {
        position
        for position, row in odd.items()
        if position not in blank and _is_remark(row, layout, row.line in body.misfits)
    }
    last = list(takewhile(odd.__contains__, reversed(range(len(body.lines)))))
    footer = closing_notes([odd[position] for position in reversed(last)], layout)
    remarks |= set(last[: len(footer)]) - blank
    for position, row in odd.items():
        if position in blank or position in remarks:
            continue
        if position > 1 and position - 1 in blank and _starts_table(row, layout):
            end = body.lines[max(set(range(position)) - blank, default=0)]
            raise InputError(
                f"{name} seems to hold more than one table: {noun} {row.line} ({_start(row)}) "
                f"begins another. Use {option('last_row', int(end))} to read the first, or "
                f"{option('header_row')} and {option('last_row')} to choose the {noun}s."
            )
        if row.line in body.misfits:
            raise InputError(_ragged(row, len(layout.titles), name))
    kept = np.delete(np.arange(len(body.lines)), sorted(blank | remarks))
    skipped = [*(odd[position] for position in sorted(remarks)), *body.footer]
    places = [f"{noun} {row.line} ({_start(row)})" for row in skipped if not row.blank]
    text, nameless = (
        f"Skipped as not data: {each}." for each in (listed(places, 3), counted(len(places), noun))
    )
    return kept, [Note(text, private=True, nameless=nameless)] if places else []


def _odd_rows(body: Body, layout: GridLayout) -> dict[int, Row]:
    """Rows of the wrong width, and those with no number in several columns of numbers."""
    odd = np.ones(len(body.lines), bool)
    for position in layout.numeric[:_PROBES] or [0]:
        column = body.frame.to_series(position)
        if column.dtype == pl.String and layout.numeric:
            gap = ~column.str.contains(_LIKE_NUMBER) | (column == layout.titles[position])
            odd &= gap.fill_null(True).to_numpy()
        else:
            odd &= column.is_null().to_numpy()
        if not odd.any():
            break
    positions = np.flatnonzero(odd | np.isin(body.lines, list(body.misfits))).tolist()
    found, rows = {}, body.frame[positions].rows() if positions else []
    for position, cells in zip(positions, rows, strict=True):
        line = int(body.lines[position])
        texts = ["" if cell is None else str(cell) for cell in cells]
        found[position] = body.misfits.get(line) or Row(line, texts)
    return found


def _start(row: Row) -> str:
    return quoted(row.filled[0], 30)


def _is_remark(row: Row, layout: GridLayout, misfit: bool) -> bool:
    """A comment, a ruled line, or the header again where two files were joined."""
    filled = row.filled
    numbers = sum(split_number(cell) is not None for cell in filled)
    if row.setting:
        return True
    if row.comment and (misfit or len(filled) == 1):
        return 2 * numbers < len(layout.numeric) or row.cells[0].startswith("# ") or not numbers
    ruled = all(re.fullmatch(r":?[-=_+`]{3,}:?", cell) for cell in filled)
    return ruled or filled == [name for name in layout.titles if name]


def closing_notes(rows: Sequence[Row], layout: GridLayout) -> list[Row]:
    """The last of these rows, if they are blank or prose and are no rows cut short."""

    def lacks_numbers(row: Row) -> bool:
        probes = (row.cells[position] for position in layout.numeric[:_PROBES])
        misfit = len(row.cells) != len(layout.titles)
        return misfit or not any(re.match(_LIKE_NUMBER, cell) for cell in probes)

    def could_be_data(row: Row) -> bool:
        if row.blank or _FOOTNOTE.match(first := row.filled[0]):
            return False
        among_numbers = 0 in layout.numeric and row.cells[0].strip()
        sentence = len(first.split()) > 3 or ": " in first
        return not (sentence and (among_numbers or len(row.cells) != len(layout.titles)))

    last = takewhile(lambda row: row.blank or (lacks_numbers(row) and _is_prose(row)), rows[::-1])
    return list(dropwhile(could_be_data, list(last)[::-1]))


def _is_prose(row: Row) -> bool:
    first, *others = row.filled
    if _FOOTNOTE.match(first) and not others:
        return not is_missing(first)
    return not split_number(first) and sum(bool(split_number(cell)) for cell in others) <= 1


def _starts_table(row: Row, layout: GridLayout) -> bool:
    """Whether this row, which follows a blank one, is a heading rather than a row with gaps."""
    words = [p for p in layout.numeric if p < len(row.cells) and not is_missing(row.cells[p])]
    has_numbers = any(split_number(row.cells[position]) for position in words)
    return not has_numbers and (
        len(words) >= 2 or (len(row.filled) == 1 and len(row.filled[0].split()) > 1)
    )


def _ragged(row: Row, width: int, name: str) -> str:
    cure = (
        "Put quotes round any text that holds the separator"
        if len(row.cells) > width
        else "Complete or remove it"
    )
    return (
        f"In {name}, line {row.line} has {counted(len(row.cells), 'field')} where the others have "
        f"{width}. {cure}, or use {option('last_row', row.line - 1)} if the table ends before it."
    )
