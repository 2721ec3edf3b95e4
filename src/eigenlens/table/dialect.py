"""How a text file divides its lines into fields."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from eigenlens.errors import InputError, option
from eigenlens.table.layout import HEAD_ROWS, Row, usual_width
from eigenlens.table.limits import LONGEST_CELL
from eigenlens.table.notation import split_number

_SEPARATORS = "\t;|, "  # in order of preference
_SPELT = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_WRAPPED = re.compile(r'"(?:[^"]++|"")*+"')
_UNSPLIT = re.compile(r'[\t;|,"]')


@dataclass(frozen=True)
class Dialect:
    separator: str
    wrapped: bool = False  # each whole line is in quotes, as a spreadsheet saves an unsplit table

    def rows(self, text: str, name: str, first_line: int = 1, strict: bool = True) -> Iterator[Row]:
        """Each record, with the line on which it starts."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_CELL))
        spaced = self.separator == " "
        lines: Iterator[str] = io.StringIO(text, newline="")
        if self.wrapped:
            lines = map(_unwrap, lines)
        if spaced:
            lines = (line.strip() + "\n" for line in lines)
        last = [""]  # the reader ends an open quote silently, so watch for it taking this line
        reader = csv.reader(
            _then(lines, last), delimiter=self.separator, skipinitialspace=spaced or ', "' in text
        )
        line = first_line
        try:
            for cells in reader:
                if not last and cells and strict:
                    raise InputError(f"In {name}, a quote opened in line {line} is never closed.")
                if last or cells:
                    yield Row(line, cells)
                line = first_line + reader.line_num
        except csv.Error as error:
            if strict:
                raise InputError(
                    f"In {name}, line {line} has a quote that is never closed, or a cell longer "
                    f"than the limit of {LONGEST_CELL:,} characters."
                ) from error


def _then(lines: Iterator[str], last: list[str]) -> Iterator[str]:
    yield from lines
    yield last.pop()


def _unwrap(line: str) -> str:
    bare = line.strip()
    return bare[1:-1].replace('""', '"') + "\n" if _WRAPPED.fullmatch(bare) else line


def find_dialect(head: str, separator: str | None) -> Dialect:
    """The separator that gives the most regular rows and the cleanest fields."""
    lines = [line for line in islice(io.StringIO(head, newline=""), 20) if line.strip()]
    wrapped = sum(_unwrap(line) != line for line in lines) > 0.75 * len(lines)
    if separator is None:
        candidates = [Dialect(each, wrapped) for each in _SEPARATORS if each in head]
        scores = {each: _score(each, head) for each in candidates} if len(candidates) > 1 else {}
        best = max(candidates, key=lambda each: scores.get(each, 0), default=Dialect(","))
        return best
    separator = _SPELT.get(separator.lower(), separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"{option('sep', separator)} must be one character, or tab or space.")
    return Dialect(separator, wrapped)


def _score(dialect: Dialect, head: str) -> float:
    rows = islice(dialect.rows(head, "", strict=False), HEAD_ROWS)
    kept = [row for row in rows if not row.blank and not row.comment]
    width = usual_width(kept)
    if width < 2:
        return 0
    fitting = [row for row in kept if len(row.cells) == width]
    cells = [cell for row in fitting[-20:] for cell in row.cells[:50] if cell.strip()]
    merit = sum(2 if split_number(cell) else not _UNSPLIT.search(cell) for cell in cells)
    return len(fitting) / len(kept) * (0.1 + merit / max(len(cells), 1))
