"""How a text file divides its lines into fields."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from eigenlens.errors import InputError, option
from eigenlens.limits import LONGEST_CELL
from eigenlens.table.formats.head import Row, usual_width
from eigenlens.table.formats.layout import HEAD_ROWS
from eigenlens.table.parsing.notation import split_number

_SEPARATORS = "\t;|, "  # in order of preference
_SPELT = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_WRAPPED = re.compile(r'"(?:[^"]++|"")*+"')
_SEPARATOR_OR_QUOTE = re.compile(r'[\t;|,"]')
_SPACED_DIGITS = re.compile(r"(?<![-/.0-9])[0-9]+%? [-$]*[0-9][.0-9\u00a0]*$")
_VECTOR = re.compile(r"[\[{][-+.0-9eE, ]++[\]}]")
_END = "\ud800"  # in no decoded text; csv ends an open quote silently, but swallows this first


@dataclass(frozen=True)
class Dialect:
    separator: str
    padded: bool  # spaces after a separator are no part of the field
    wrapped: bool  # each whole line is in quotes, as a spreadsheet saves an unsplit table

    def rows(
        self,
        text: str,
        name: str,
        first_line: int = 1,
        last_line: int | None = None,
        whole: bool = True,
    ) -> Iterator[Row]:
        """Each record, with the line on which it starts. Unless `whole`, it may end in mid-cell."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_CELL))
        lines = map(_unwrap, _lines(text)) if self.wrapped else _lines(text)
        if self.padded and self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        reader = csv.reader(
            chain(lines, [_END]), delimiter=self.separator, skipinitialspace=self.padded
        )
        line = first_line
        with suppress(csv.Error):
            for cells in reader:
                if cells == [_END]:
                    return
                if cells and cells[-1].endswith(_END):
                    break
                yield Row(line, cells)
                line = first_line + reader.line_num
                if last_line and line > last_line:
                    return
        if whole:
            raise InputError(
                f"In {name}, line {line} has a quote that is never closed, or a cell longer than "
                f"the limit of {LONGEST_CELL:,} characters."
            )


def _lines(text: str) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")


def _unwrap(line: str) -> str:
    bare = line.strip()
    return bare[1:-1].replace('""', '"') + "\n" if _WRAPPED.fullmatch(bare) else line


def find_dialect(head: str, separator: str | None) -> Dialect:
    """The separator that gives the most regular rows and the cleanest fields."""
    head = _VECTOR.sub("0", head)  # whose commas and spaces would outnumber the separators
    lines = [line for line in islice(_lines(head), 20) if line.strip()]
    wrapped = sum(_unwrap(line) != line for line in lines) > 0.75 * len(lines)
    separators = (
        [each for each in _SEPARATORS if each in head] if separator is None else [_given(separator)]
    )
    if separator is None and separators == [" "] and _is_one_column(head):
        separators = []
    candidates = []
    for each in separators or [","]:
        paddings = (
            (True, False) if each == " " else (False, True) if f'{each} "' in head else (False,)
        )
        candidates += [Dialect(each, padded, wrapped) for padded in paddings]
    return max(candidates, key=lambda each: _score(each, head)) if candidates[1:] else candidates[0]


def _is_one_column(head: str) -> bool:
    """Whether the spaces are those within names, such as 'island A', and separate nothing."""
    lines = [line for line in islice(_lines(head), HEAD_ROWS) if line.strip()][-20:]
    rows = [line.split() for line in lines if not line.startswith("#")]
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    has_numbers = sum(any(map(split_number, row)) for row in rows) > len(rows) / 2
    is_table = has_numbers or '"' in "".join(lines) or (width > 2 and count == len(rows))
    return width == 1 or not is_table


def _given(separator: str) -> str:
    character = _SPELT.get(separator.lower(), separator)
    if len(character) != 1 or character in '"\r\n':
        raise InputError(f"{option('sep', separator)} must be one character, or tab or space.")
    return character


def _score(dialect: Dialect, head: str) -> float:
    rows = islice(dialect.rows(head, "", whole=False), HEAD_ROWS)
    kept = [row for row in rows if not row.blank and not row.comment]
    width = usual_width(kept)
    if width < 2:
        return 0
    fitting = [row for row in kept if len(row.cells) == width]
    # Lines of another width count less above the table, where they may be its preamble.
    below = len(kept) - kept.index(fitting[0])
    regularity = len(fitting) / below * (len(fitting) / len(kept)) ** 0.25
    cells = [cell.strip() for row in fitting[-20:] for cell in row.cells[:50] if cell.strip()]
    cleanness = 0.1 + sum(map(_cleanness, cells)) / max(len(cells), 1)
    # Spaces would split a tab-separated file just as well, and its labels such as "Day 1" too.
    handicap = 0.8 if dialect.separator == " " and "\t" in head else 1
    return float(regularity * cleanness * handicap)


def _cleanness(cell: str) -> int:
    """2 for a number, 1 for a word, 0 for what looks like several fields."""
    several = _SPACED_DIGITS.search(cell)
    if split_number(cell):
        return 1 if several else 2
    return 0 if several or _SEPARATOR_OR_QUOTE.search(cell) else 1
