"""Rows that sum up the others, and so are no observations."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import polars as pl

from eigenlens.arrays import Array, Mask
from eigenlens.errors import option
from eigenlens.notes import Note, Weight, listed
from eigenlens.table.cells import RawCells, quoted
from eigenlens.table.values import Values

_SUMS = (
    r"(?:grand |sub-? ?)?total(?:s|e|es)?(?: (?:result|g[ée]n[ée]ral|geral|complessivo))?"
    r"|(?:eind)?totaal|totaux|sum|summe|(?:ins)?gesamt(?:ergebnis|summe)?"
)
_STATISTICS = (
    r"mean|average|avg|median|overall|mittelwert|moyenne|(?:std?\.?|standard) ?(?:dev|err)\w*\.?"
)
_TITLE = rf"(?i)^\W*(?:{_SUMS}|{_STATISTICS})\s*(?:\(.*\))?\W*$"
# Max may be a person and SD a state, unless they stand with a title or three together.
_SHORT_TITLE = (
    r"(?i)^\W*(?:s\.?d|std|sem?|cv|rsd|var(?:iance)?|m(?:in|ax)(?:imum)?|range|n|count)\W*$"
)
_MENTION = r"(?i)^\W*(?:(?:grand |sub-? ?)?totals?|sum)\b|\b(?:sub)?totals?\W*$"
_MOST_CANDIDATES = 1000
_MOST_CLOSING = 20
_MOST_SPELLINGS = 100


def may_name_totals(spellings: Collection[str] | None) -> bool:
    """A column's few spellings, if they are known, are quicker to search than its rows."""
    if spellings is None or len(spellings) > _MOST_SPELLINGS:
        return True
    patterns = _TITLE, _SHORT_TITLE, _MENTION
    return any(re.search(pattern, text) for pattern in patterns for text in spellings)


def find_totals(
    cells: RawCells, texts: Iterable[pl.Series], values: Values
) -> tuple[list[int], list[Note]]:
    """A row is a total if its numbers sum up the others. A name only says where to look."""
    if cells.height < 3 or not values.names:
        return [], []
    texts = list(texts)
    titles, mentions = _named_rows(texts)
    closing = _closing_titles(texts, cells.height)
    rows, end, mentions = set[int](), cells.height - len(closing), mentions | closing
    if mentions:
        numbers = values.take(values.names)
        if inner := sorted(row for row in mentions if row < end):
            rows |= _adding_up(numbers[:end], inner)
        if closing:
            ordinary = np.delete(numbers[:end], sorted(rows), axis=0)
            rows |= {row for row in closing if _summarises(numbers[row], ordinary)}
    rows = rows or _unnamed_total(values, cells.height)

    def note(lead: str, rows: set[int], advice: str = "") -> Note:
        places = {row: cells.place(row) for row in sorted(rows)}
        named = {row: f" ({quoted(mentions[row].strip())})" for row in rows & mentions.keys()}
        text = f"{lead}: {listed([place + named.get(row, '') for row, place in places.items()])}."
        nameless = f"{lead}: {listed(list(places.values()))}."
        return Note(text, Weight.MATTERS, advice=advice, private=True, nameless=nameless)

    notes = [note("Set aside as a summary of other rows", rows)] if rows else []
    if doubtful := (titles | closing.keys()) - rows:
        lead = "Kept, since its numbers do not bear out a name like Total or Mean"
        notes.append(note(lead, doubtful, f"{option('where')} can leave rows out."))
    return sorted(rows), notes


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


def _closing_titles(texts: Iterable[pl.Series], height: int) -> dict[int, str]:
    """The rows that end the table under titles such as Mean, SD and n, which no other row has."""
    closing = dict[int, str]()
    for column in texts:
        last = column.tail(min(_MOST_CLOSING, height - 2)).reverse()
        titled = last.str.contains(f"{_TITLE}|{_SHORT_TITLE}").fill_null(False)
        run = []
        for title, is_title in zip(last, titled, strict=True):
            if not is_title or (column == title).sum() > 1:
                break
            run.append(title)
        if len(run) > 2 or last[: len(run)].str.contains(_TITLE).any():
            closing |= {height - 1 - back: title for back, title in enumerate(run)}
    return closing


def _summarises(row: Array, others: Array) -> bool:
    """Whether most of the row is one statistic of the others, which may be only some of them."""
    filled = np.isfinite(row) & (np.isfinite(others).sum(axis=0) > 1)
    if not filled.any():
        return not np.isfinite(row).any()
    row, others = row[filled], np.where(np.isinf(others), np.nan, others)[:, filled]
    count, total = np.isfinite(others).sum(axis=0), np.nansum(others, axis=0)
    low, median, high = np.nanquantile(others, [0, 0.5, 1], axis=0)
    mean, sd = total / count, np.nanstd(others, axis=0, ddof=1)
    rounding = np.select([row == np.round(row, d) for d in range(4)], 0.5 / 10.0 ** np.arange(4))
    sums = _close(row, total)
    with np.errstate(divide="ignore", invalid="ignore"):
        spreads = sd, sd**2, sd / np.sqrt(count), sd / mean, 100 * sd / mean, high - low
    is_count = (row == count) | ((row > count) & (row > high))
    statistics = [
        sums.any() & (sums | ((low <= row) & (row <= high))),  # a total has averages for rates
        (row >= total) & (row > high),
        np.abs(row - mean) <= 0.25 * sd + rounding,  # it may be weighted
        np.abs(row - median) <= 0.05 * sd + rounding,
        *(np.abs(row - each) <= 0.15 * np.abs(each) + rounding for each in spreads),
        (low - sd <= row) & (row <= low + rounding),
        (high - rounding <= row) & (row <= high + sd),
        (row % 1 == 0) & (row >= 0.5 * row.max()) & is_count,
    ]
    return bool(np.mean(statistics, axis=1).max() > 0.6)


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


def _unnamed_total(values: Values, height: int) -> set[int]:
    """A row that is the sum of all the others: the last, or one such as World anywhere."""
    summary = values.summary
    with np.errstate(invalid="ignore", over="ignore"):
        halves = _close(2 * summary.high, summary.total, 1e-3) & (summary.high > 1)
    candidates = [height - 1]
    if halves.sum() >= 2:
        largest = int(np.argmax(np.where(halves, summary.high, 0)))
        candidates.append(int(np.nanargmax(values.column(values.names[largest]))))
    return {row for row in candidates if height >= 6 and _is_sum_of_others(values, row)}


def _is_sum_of_others(values: Values, row: int) -> bool:
    near = values.rows(max(row - 1, 0), row + 2)
    own = near[min(row, 1)]
    with np.errstate(invalid="ignore", over="ignore"):
        others = values.summary.total - own
        # A series that doubles ends in its own sum, and small counts often agree by chance.
        agree = _close(own, others) & ~(2 * near == own).any(axis=0)
    share = _share_equal(own, others)  # a totals row holds averages for its rates
    least = 1 if share == 1 else 50
    return bool(share >= 0.5 and np.count_nonzero(agree & (np.abs(own) > least)) >= 2)


def _share_equal(row: Array, sums: Array) -> float:
    filled = np.isfinite(row) & ((row != 0) | (sums != 0))
    return float(_close(row[filled], sums[filled]).mean()) if filled.any() else 0


def _close(numbers: Array, sums: Array, tolerance: float = 2e-3) -> Mask:
    """`np.isclose` takes longer than all the rest of reading a small frame's totals."""
    return np.asarray(np.abs(numbers - sums) < tolerance * np.abs(sums) + 1e-8)
