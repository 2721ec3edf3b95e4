"""Where the header and the data begin, among the first rows of a text file or a sheet."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from eigenlens.arrays import Array
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight, counted
from eigenlens.options import Reading
from eigenlens.table.cells import fold, quoted
from eigenlens.table.limits import check_columns
from eigenlens.table.notation import is_missing, split_number, unit_key
from eigenlens.table.roles import names_rows

HEAD_ROWS = 300
_HEAD_COLUMNS = 60
_GAP, _WORD = "<gap>", "<word>"  # a cell's kind is one of these, or else its number's unit


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def blank(self) -> bool:
        return not any(cell.strip() for cell in self.cells)

    @property
    def comment(self) -> bool:
        return bool(self.cells) and self.cells[0].lstrip().startswith(("#", "//"))


@dataclass(frozen=True)
class Layout:
    names: Sequence[str]  # as written, one for each field of a row; blank where there is none
    start: int  # the first line after the header
    numeric: Sequence[int]  # some of the columns that hold numbers
    notes: Sequence[Note]


def up_to(rows: Iterable[Row], last_line: int | None) -> Iterable[Row]:
    return rows if last_line is None else takewhile(lambda row: row.line <= last_line, rows)


def usual_width(rows: Sequence[Row]) -> int:
    """The number of fields that the table's rows have; titles, being shorter, count for less."""
    tally = Counter(len(row.cells) for row in rows if not row.blank and not row.comment)
    return max(tally, key=lambda width: (tally[width] * min(width - 0.9, 3), width), default=0)


def find_layout(rows: Sequence[Row], name: str, noun: str, reading: Reading) -> Layout:
    """`noun` is what the source calls a row: a line or a row."""
    rows = [row for row in rows if not row.blank]
    if not rows:
        raise InputError(f"{name} is empty.")
    below = [row for row in rows if row.line > (reading.header_row or 0)]
    head = _Head(below or rows, reading)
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
        return Layout([""] * head.width, data, list(head.units), notes)
    notes = _skipped([row for row in rows if row.line < header.line], noun)
    if header.line == data and reading.header_row is None:
        advice = f"If they are data, use {option('header_row', 0)}."
        notes += [Note(f"The numbers in {noun} {data} were read as names. {advice}")] * bool(
            head.units
        )
    names, start = _fit_header(header, head, name), header.line + 1
    for row in head.more_header(header):
        names = [given or more.strip() for given, more in zip(names, row.cells, strict=True)]
        start = row.line + 1
        example = quoted(next(cell for cell in reversed(row.cells) if cell.strip()))
        notes.append(Note(f"{noun.title()} {row.line} ({example}) was read as part of the header."))
    return Layout(names, start, list(head.units), notes)


def _skipped(rows: Sequence[Row], noun: str) -> list[Note]:
    if not rows:
        return []
    first = quoted(next(cell.strip() for cell in rows[0].cells if cell.strip()))
    return [Note(f"Skipped {counted(len(rows), noun)} above the table, starting {first}.")]


def _fit_header(header: Row, head: "_Head", name: str) -> list[str]:
    """One name for each field, allowing for a trailing separator and for R's row names."""
    names = [" ".join(cell.split()) for cell in header.cells]
    if names[0].startswith("#") and len(names) > head.width and names[0] == "#":
        names = names[1:]
    elif names[0].startswith("# "):  # as NumPy writes a header
        names[0] = names[0][2:] if not names[0].startswith("# of ") else names[0]
    while len(names) > head.width and not names[-1]:
        names.pop()
    body = [row for row in head.rows if row.line > header.line and len(row.cells) == head.width]
    if len(names) == head.width or not body:
        return names
    if len(names) < head.width and not any(
        "".join(row.cells[len(names) :]).strip() for row in body
    ):
        return names + [""] * (head.width - len(names))
    distinct = len({row.cells[0] for row in body}) == len(body)
    if (
        len(names) == head.width - 1
        and distinct
        and not (names_rows(names[0]) and 0 not in head.units and 1 in head.units)
    ):
        return ["", *names]
    raise InputError(
        f"In {name}, line {body[0].line} has {counted(head.width, 'field')}, but the header in "
        f"line {header.line} has {len(names)}. Correct the file, or use {option('header_row')} or "
        f"{option('sep')} if either was mistaken."
    )


class _Head:
    """The first rows, with the kind of each cell in their first columns."""

    def __init__(self, rows: Sequence[Row], reading: Reading) -> None:
        self.rows = rows
        self.width = usual_width(rows) or len(rows[-1].cells)
        self._marks = set(map(fold, reading.na))
        self._kinds = {row.line: self._kinds_in(row) for row in rows}
        self._full = [row for row in rows if len(row.cells) == self.width] or list(rows)
        self.units = self._numeric_columns()

    def _kinds_in(self, row: Row) -> list[str]:
        kinds = [self._kind(cell) for cell in row.cells[:_HEAD_COLUMNS]]
        return kinds + [_GAP] * (min(self.width, _HEAD_COLUMNS) - len(kinds))

    def _kind(self, cell: str) -> str:
        if is_missing(cell) or (self._marks and fold(cell) in self._marks):
            return _GAP
        number = split_number(cell)
        return unit_key(number.unit) if number else _WORD

    def _numeric_columns(self) -> Mapping[int, set[str]]:
        """The columns that hold mostly numbers below the top rows, each with its units."""
        lower = [self._kinds[row.line] for row in self._full[(len(self._full) + 2) // 3 :]]
        units = {}
        for position, kinds in enumerate(zip(*lower, strict=True)):
            if kinds.count(_WORD) < (len(kinds) - kinds.count(_GAP)) / 2:
                units[position] = set(kinds) - {_GAP, _WORD}
        return units

    def _tally(self, row: Row) -> tuple[int, int]:
        """How many numeric columns have a number like their others here, and how many a word."""
        kinds = self._kinds[row.line]
        numbers = sum(kinds[position] in units for position, units in self.units.items())
        return numbers, sum(kinds[position] != _GAP for position in self.units) - numbers

    def _filled(self, row: Row) -> int:
        return len({cell.strip() for cell in row.cells[:_HEAD_COLUMNS]} - {""})

    def _spans_table(self, row: Row) -> bool:
        """Titles and settings fill few of the fields."""
        usual = np.median([self._filled(each) for each in self._full[-20:]])
        return self._filled(row) > max(usual / 2, min(usual - 1, 1))

    def first_data(self) -> int:
        """The position of the first row that holds mostly numbers, be they names or data."""
        for position, row in enumerate(self.rows):
            numbers, words = self._tally(row)
            if len(row.cells) == self.width and numbers > words and not self._is_preamble(position):
                return position
        return 0

    def _is_preamble(self, position: int) -> bool:
        """Whether this sparse row, such as 'Run, 7', has a header not far below it."""
        row = self.rows[position]
        if row.cells[-1].strip() and not row.comment:
            return False
        above = any(map(self._is_words, self.rows[:position]))
        below = self.rows[position + 1 : position + 20]
        fuller = (each for each in below if self._filled(each) > self._filled(row))
        return (not above or self._filled(row) <= 2) and any(map(self._is_words, fuller))

    def _is_words(self, row: Row) -> bool:
        numbers, words = self._tally(row)
        return words > numbers and self._spans_table(row)

    def find_header(self) -> Row | None:
        if not self.units:
            wide = [row for row in self.rows if self._spans_table(row) and not row.comment]
            return (wide or self.rows)[0]
        first = self.first_data()
        above = [row for row in self.rows[:first] if self._could_name(row)]
        plain = [row for row in above if not row.comment]
        candidates = plain or [row for row in above[-1:] if len(row.cells) >= self.width]
        row = self.rows[first]
        best = max(candidates, key=self._merit, default=None)
        if best and self._filled(best) >= min(self.width, _HEAD_COLUMNS) - 1:
            return best
        return row if self._tally(row)[1] or self._numbers_are_names(row) else best

    def _could_name(self, row: Row) -> bool:
        near = len(row.cells) >= self.width - 1 or self._filled(row) > 2
        return near and self._spans_table(row)

    def _merit(self, row: Row) -> tuple[bool, int]:
        return abs(len(row.cells) - self.width) <= 1, self._filled(row)

    def more_header(self, header: Row) -> list[Row]:
        """The rows under the header that give units, longer names or the year of each column."""
        more = []
        for row in [row for row in self.rows if row.line > header.line][:3]:
            if len(row.cells) != self.width:
                break
            numbers, words = self._tally(row)
            if not (
                (words >= max(len(self.units) / 2, 1) and not numbers) or self._dates_columns(row)
            ):
                break
            more.append(row)
        return more

    def _numbers(self, rows: Sequence[Row]) -> Array:
        """(rows, numeric columns), near enough whichever the decimal mark."""
        numbers = np.full((len(rows), len(self.units)), np.nan)
        for index, row in enumerate(rows):
            for place, position in enumerate(self.units):
                if number := split_number(row.cells[position]):
                    numbers[index, place] = number.value(number.decimal() or ".")
        return np.where(np.isinf(numbers), np.nan, numbers)

    def _against_rest(self, row: Row) -> tuple[Array, Array]:
        """This row's numbers, and those of some later rows in the same columns."""
        later = [each for each in self._full if each.line > row.line][:50]
        numbers = self._numbers([row, *later])
        known = ~np.isnan(numbers[0]) & ~np.isnan(numbers[1:]).all(axis=0)
        return numbers[0, known], numbers[1:, known]

    def _dates_columns(self, row: Row) -> bool:
        if row.cells[0].strip():
            return False
        own, rest = self._against_rest(row)
        return len(own) >= 2 and bool(
            _are_years(own).all() and _far_outside(own, rest).mean() > 0.5
        )

    def _numbers_are_names(self, row: Row) -> bool:
        """Wavelengths, years and sample numbers differ in kind from the readings under them."""
        own, rest = self._against_rest(row)
        if len(own) < 2 or len(set(own)) < len(own):
            return False
        corner = not row.cells[0].strip() and all(each.cells[0].strip() for each in self._full[1:])
        whole = not np.any(own % 1) and np.mean(rest[~np.isnan(rest)] % 1 != 0) > 0.8
        far = _far_outside(own, rest).mean() > 0.75 and len(rest) >= 3
        if corner or (whole and (far or len(own) >= 4)):
            return True
        if not _in_order(own):
            return False
        even = np.allclose(np.diff(own), own[1] - own[0], rtol=0.02)
        lone = np.mean([_in_order(each) for each in rest]) < 0.3
        years = _are_years(own).all() and _are_years(rest).mean() < 0.5
        striking = len(own) >= 8 or (even and len(own) >= 5)
        return bool(far or years or (whole and even) or (striking and lone))


def _are_years(numbers: Array) -> Array:
    return np.asarray((numbers % 1 == 0) & (numbers >= 1800) & (numbers <= 2100))


def _far_outside(own: Array, rest: Array) -> Array:
    low, high = np.nanmin(rest, axis=0), np.nanmax(rest, axis=0)
    return np.asarray((own < low - (high - low)) | (own > high + (high - low)))


def _in_order(numbers: Array) -> bool:
    steps = np.diff(numbers)
    return bool(np.all(steps > 0) or np.all(steps < 0))
