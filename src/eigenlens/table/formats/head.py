"""The first rows of a text file or a sheet: which are titles, which names and which data."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from eigenlens.arrays import Array, Mask
from eigenlens.options import Reading
from eigenlens.table.cells import fold
from eigenlens.table.parsing.notation import are_plain, is_missing, split_number, unit_key
from eigenlens.table.roles import names_rows

_HEAD_COLUMNS = 60
_TOP_ROWS = 5
_BEYOND_LIMIT = re.compile(r"\s*(?:[<>≤≥] ?(?:[0-9.,]+|lo[dq])|n\.?d\.?|bdl)\s*", re.IGNORECASE)
_SETTING = re.compile(r"![A-Za-z]+_\w|\^[A-Z]+ = ")
_GAP, _WORD = "<gap>", "<word>"  # a cell's kind is one of these, or else its number's unit


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    @property
    def filled(self) -> list[str]:
        return list(filter(None, map(str.strip, self.cells)))

    @property
    def setting(self) -> bool:
        """As GEO writes them above and below a table."""
        return bool(self.cells and _SETTING.match(self.cells[0]))

    @property
    def comment(self) -> bool:
        """A row may also start with #N/A, or with a label such as #12."""
        first = self.cells[0].strip() if self.cells else ""
        if self.setting:
            return True
        if not first.startswith(("#", "//")) or is_missing(first):
            return False
        return first.split()[0] in ("#", "##", "//") or not any(map(split_number, self.cells[1:20]))


def usual_width(rows: Sequence[Row]) -> int:
    """The number of fields that the table's rows have; titles, being shorter, count for less."""
    tally = Counter(len(row.cells) for row in rows if not row.blank and not row.comment)
    return max(tally, key=lambda width: (tally[width] * min(width - 0.9, 3), width), default=0)


class Head:
    """The first rows, with the kind of each cell in their first columns."""

    def __init__(self, rows: Sequence[Row], reading: Reading) -> None:
        self.rows = rows
        self.width = usual_width(rows) or len(rows[-1].cells)
        self._marks = set(map(fold, reading.na))
        self._kinds = self._kinds_by_line()
        self._full = [row for row in rows if len(row.cells) == self.width] or list(rows)
        self.units = self._numeric_columns()

    def _kinds_by_line(self) -> dict[int, tuple[str, ...]]:
        width = min(max(len(row.cells) for row in self.rows), _HEAD_COLUMNS)
        columns = zip(
            *((row.cells[:width] + [""] * width)[:width] for row in self.rows), strict=True
        )
        kinds = zip(*map(self._kinds_in, columns), strict=True)
        return {row.line: each for row, each in zip(self.rows, kinds, strict=True)}

    def _kinds_in(self, column: Sequence[str]) -> list[str]:
        top, rest = column[:_TOP_ROWS], column[_TOP_ROWS:]
        if not self._marks and (are_plain(rest, ".") or are_plain(rest, ",")):  # to save time
            return [*map(self._kind, top), *["" if cell.strip() else _GAP for cell in rest]]
        kinds = {cell: self._kind(cell) for cell in set(column)}
        return [kinds[cell] for cell in column]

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
        return sum(map(bool, map(str.strip, row.cells[:_HEAD_COLUMNS])))

    @cached_property
    def _usually_filled(self) -> float:
        return float(np.median([self._filled(row) for row in self._full[-20:]]))

    def _spans_table(self, row: Row) -> bool:
        """Titles and settings fill few of the fields."""
        return self._filled(row) > max(self._usually_filled / 2, min(self._usually_filled - 1, 1))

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
        row, above = self.rows[first], self.rows[:first]
        candidates = [each for each in above if self._could_name(each)]
        best = max(
            candidates or filter(self._names_some, above[-1:]), key=self._merit, default=None
        )
        if best and self._filled(best) >= min(self.width, _HEAD_COLUMNS) - 1:
            return best
        is_header = self._mixes_names(row) or self._numbers_are_names(row)
        return row if is_header or names_rows(row.cells[0]) else best

    def _mixes_names(self, row: Row) -> bool:
        """Whether this is like 'area, 2019, 2020', rather than data with one stray word."""
        if not self._tally(row)[1]:
            return False
        own, _ = self._against_rest(row)
        return (self._kinds[row.line][0] == _WORD and 0 in self.units) or not np.any(own % 1)

    def _could_name(self, row: Row) -> bool:
        near = len(row.cells) >= self.width - 1 or self._filled(row) > 2
        return near and self._spans_table(row) and not row.comment and self._tally(row)[1] > 0

    def _names_some(self, row: Row) -> bool:
        """For want of better, a comment or a row with blanks, if it has a cell for each field."""
        return (
            self.width in (len(row.cells), len(row.cells) - (row.cells[0] == "#"))
            and self._filled(row) >= 2
        )

    def _merit(self, row: Row) -> tuple[int, ...]:
        """How like a header this row is, the weightiest sign first."""
        cells = row.cells[:_HEAD_COLUMNS]
        return (
            abs(len(row.cells) - self.width) <= 1,
            len(set(cells) - {""}),  # units and group headings repeat themselves
            -self._kinds[row.line].count(""),  # bare numbers
            not any(cell.startswith(" ") for cell in cells),  # a title with commas in it
            row.line + 1 in self._kinds,  # no blank line follows
        )

    def more_header(self, header: Row) -> list[Row]:
        """The rows under the header that give units, longer names or the year of each column."""
        below = [row for row in self.rows if row.line > header.line][:3]
        return list(takewhile(self._continues_header, below))

    def _continues_header(self, row: Row) -> bool:
        if len(row.cells) != self.width or row.comment:
            return False
        if {cell.strip() for cell in row.cells} == {"", "-"} and 0 not in self.units:
            return True  # a row of units, for columns that have none
        numbers, words = self._tally(row)
        if numbers or not words:
            return self._dates_columns(row)
        kinds = self._kinds[row.line]
        labelled = any(kind != _GAP for place, kind in enumerate(kinds) if place not in self.units)
        different = {row.cells[place] for place in self.units if kinds[place] != _GAP}
        # A labelled row that says "<0.5", or one word throughout, is data.
        if labelled and all(map(_BEYOND_LIMIT.fullmatch, different)):
            return False
        return not labelled or len(different) >= max(len(self.units) / 2, 2)

    def _numbers(self, rows: Sequence[Row]) -> Array:
        """(rows, numeric columns), near enough whichever the decimal mark."""
        numbers = np.full((len(rows), len(self.units)), np.nan)
        for index, row in enumerate(rows):
            for place, position in enumerate(self.units):
                if position < len(row.cells) and (number := split_number(row.cells[position])):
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
        # The columns in which a whole number would be a surprise, if the row is all whole.
        whole = 0 if np.any(own % 1) else np.count_nonzero(np.mean(rest % 1 > 0, axis=0) > 0.7)
        far = _far_outside(own, rest).mean() > 0.75 and len(rest) >= 3
        counted_off = len(own) >= 3 and np.array_equal(own, np.arange(len(own)))  # by pandas
        if corner or counted_off or whole >= (2 if far else 4):
            return True
        if not _in_order(own):
            return False
        even = np.allclose(np.diff(own), own[1] - own[0], rtol=0.02)
        lone = np.mean([_in_order(each) for each in rest]) < 0.3
        years = _are_years(own).all() and _are_years(rest).mean() < 0.5
        striking = len(own) >= 8 or (even and len(own) >= 5)
        return bool(far or years or (whole >= 2 and even) or (striking and lone))


def _are_years(numbers: Array) -> Mask:
    return np.asarray((numbers % 1 == 0) & (numbers >= 1800) & (numbers <= 2100))


def _far_outside(own: Array, rest: Array) -> Mask:
    low, high = np.nanmin(rest, axis=0), np.nanmax(rest, axis=0)
    return np.asarray((own < low - (high - low)) | (own > high + (high - low)))


def _in_order(numbers: Array) -> bool:
    steps = np.diff(numbers)
    return bool(np.all(steps > 0) or np.all(steps < 0))
