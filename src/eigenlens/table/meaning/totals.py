"""Rows that sum up the others, and so are no observations."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from eigenlens.arrays import Array
from eigenlens.errors import option
from eigenlens.notes import Note, Weight, listed
from eigenlens.table.cells import Cells, quoted
from eigenlens.table.values import Values

_SUMS = r"(?:grand |sub-? ?)?total(?:s|e|es)?|totaal|totaux|sum|summe|gesamt|insgesamt"
_STATISTICS = r"mean|average|avg|median|overall|mittelwert|moyenne|std\.? ?dev\.?|sd"
_TITLE = rf"(?i)^\W*(?:{_SUMS}|{_STATISTICS})\s*(?:\(.*\))?\W*$"
_MENTION = r"(?i)^\W*(?:(?:grand |sub-? ?)?totals?|sum)\b|\b(?:sub)?totals?\W*$"
_MOST_CANDIDATES = 1000


def find_totals(
    cells: Cells, texts: Iterable[pl.Series], values: Values
) -> tuple[list[int], list[Note]]:
    """A row is a total if it is called one and ends the table, or if its numbers add up."""
    if cells.height < 3 or not values.names:
        return [], []
    titles, mentions = _named_rows(texts)
    end = cells.height
    while end - 1 in titles and end > 2:
        end -= 1
    rows = set(range(end, cells.height))
    if inner := sorted(row for row in mentions if row < end):
        rows |= _adding_up(values.take(values.names)[:end], inner)
    if not rows and _last_row_adds_up(values, cells.height):
        rows = {cells.height - 1}

    def note(template: str, rows: set[int]) -> list[Note]:
        places = [
            cells.place(row) + (f" ({quoted(mentions[row].strip())})" if row in mentions else "")
            for row in sorted(rows)
        ]
        return [Note(template.format(listed(places)), Weight.MATTERS)] if rows else []

    doubt = f"Kept, though named like a summary: {{}}. {option('where')} can leave rows out."
    return sorted(rows), note("Set aside as a summary of other rows: {}.", rows) + note(
        doubt, titles - rows
    )


def _named_rows(texts: Iterable[pl.Series]) -> tuple[set[int], dict[int, str]]:
    """Rows with a title such as Total that no other row has; and all that mention a total."""
    titles, mentions = set(), dict[int, str]()
    for column in texts:
        rows = column.str.contains(f"{_TITLE}|{_MENTION}").arg_true()
        if 0 < len(rows) <= _MOST_CANDIDATES:
            found = column.gather(rows)
            mentions |= dict(zip(rows, found, strict=True))
            titles |= set(rows.filter(found.str.contains(_TITLE) & found.is_unique()))
    return titles, mentions


def _adding_up(numbers: Array, candidates: Sequence[int]) -> set[int]:
    """The candidates that are the sum of all ordinary rows, or of those since the last one."""
    ordinary = np.nan_to_num(numbers, posinf=0, neginf=0)
    ordinary[candidates] = 0
    whole, found, start = ordinary.sum(axis=0), set(), 0
    for row in candidates:
        sums = [whole, ordinary[start:row].sum(axis=0)] if row - start > 1 else [whole]
        if any(_share_equal(numbers[row], each) >= 0.5 for each in sums):
            found.add(row)
        start = row + 1
    return found


def _last_row_adds_up(values: Values, height: int) -> bool:
    last = values.rows(height - 1, height)[0]
    with np.errstate(invalid="ignore"):
        others = values.summary.total - last
    # Ones and zeros would often agree by chance.
    telling = np.isfinite(others) & (np.abs(last) > 1)
    return bool(height >= 6 and telling.sum() >= 2 and _share_equal(last, others) == 1)


def _share_equal(row: Array, sums: Array) -> float:
    filled = np.isfinite(row) & ((row != 0) | (sums != 0))
    return float(np.isclose(row[filled], sums[filled], rtol=2e-3).mean()) if filled.any() else 0
