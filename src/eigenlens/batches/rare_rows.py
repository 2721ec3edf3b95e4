"""The rows that a random sample would miss, though they decide how a column is read.

They hold each column's lowest and highest value, its numbers such as -999, its gaps and stray
words, and each of its categories. With them a sample gets the roles, codes and levels of the whole.
"""

from collections import Counter
from collections.abc import Container, Hashable, Iterator
from itertools import compress
from typing import TypeAlias

import numpy as np
import polars as pl

from eigenlens.arrays import Array, Indices
from eigenlens.dataset.prepare import MOST_LEVELS
from eigenlens.table.cells import holds_objects
from eigenlens.table.parsing.codes import KNOWN_CODES
from eigenlens.table.table import Table
from eigenlens.table.values import Values

# By column and by what they show: a rank and a position for each of the best few rows.
RareRows: TypeAlias = dict[tuple[str, Hashable], list[tuple[float, int]]]

ROWS_EACH = 3  # a code for missing must repeat to be believed
_MOST_WORDS = 100  # of a column; with more it is no category, unless the user says so


def find_rare_rows(table: Table, rows: Indices, width: int, named: Container[str]) -> RareRows:
    """Among `rows`, for the first `width` columns. Each level of the `named` ones counts."""
    found: RareRows = {}
    at, frame = slice(None) if len(rows) == table.height else rows, table.cells.data
    skipped = _unremarkable(table) if len(rows) == table.height else ()
    for column in table.columns[:width] if len(rows) else ():
        if (name := column.name) in skipped:
            continue
        stored = frame.get_column(name, default=None) if isinstance(frame, pl.DataFrame) else None
        values = table.values.column(name)[at] if column.numeric else None
        shown = [] if values is None else list(_numbers(values))
        if stored is not None and not holds_objects(stored):
            most = _most_words(name, named)
            if values is None or column.role == "category":
                shown += [(word, 0, row) for word, row in _words(stored[at], most)]
            elif column.missing and stored.dtype == pl.String:
                unread = np.flatnonzero(np.isnan(values))
                words = _words(stored[rows[unread]], most)
                shown += [(word, 0, unread[row]) for word, row in words]
        for what, rank, row in shown:
            found.setdefault((name, what), []).append((rank, int(rows[row])))
    return found


def _most_words(name: str, named: Container[str]) -> int:
    return MOST_LEVELS if name in named else _MOST_WORDS


def _unremarkable(table: Table) -> set[str]:
    """Complete columns of fractions whose ends are like their other values, as most are."""
    values, step = table.values, table.height // 64
    if not (step and isinstance(values, Values) and values.names):
        return set()
    some = Values(values.names, values.data[step // 2 :: step]).summary
    low, high, span = values.summary.low, values.summary.high, some.high - some.low
    ends = np.array([low, high])
    with np.errstate(invalid="ignore"):
        plain = ((ends % 1 > 0) & ~np.isin(ends, KNOWN_CODES.astype(ends.dtype))).all(axis=0)
        plain &= (some.low - span < low) & (high < some.high + span) & (low * some.low > 0)
    return set(compress(values.names, plain & (values.summary.count == table.height)))


def _numbers(values: Array) -> Iterator[tuple[Hashable, float, int]]:
    """What each row shows, its rank, and the row. The ends are those of the ordinary values."""
    values = np.ascontiguousarray(values)
    ends, codes = [np.fmin.reduce(values), np.fmax.reduce(values)], KNOWN_CODES.astype(values.dtype)
    is_code = np.isin(values, codes if np.isin(ends, codes).any() else ())
    for code in np.unique(values[is_code]).tolist():
        yield from ((code, 0, row) for row in np.flatnonzero(values == code)[:ROWS_EACH])
    if (is_gap := np.isnan(values)).any():
        yield ("gap",), 0, int(is_gap.argmax())
    if not len(plain := np.flatnonzero(~(is_code | is_gap))):
        return
    low, high = plain[values[plain].argmin()], plain[values[plain].argmax()]
    yield ("low",), float(values[low]), low
    yield ("high",), -float(values[high]), high


def _words(cells: pl.Series, most: int) -> Iterator[tuple[str, int]]:
    """The first row of each different cell. Names and long texts soon show enough."""
    rows = cells.head(2 * most).is_first_distinct().arg_true()
    rows = (rows if len(rows) >= most else cells.is_first_distinct().arg_true()).head(most)
    return zip(map(str, cells.gather(rows)), rows, strict=True)


def merged(first: RareRows, later: RareRows, start: int, named: Container[str]) -> RareRows:
    """`start` is the position of the later rows."""
    found, kinds = dict(first), Counter(name for name, _ in first)
    for (name, what), rows in later.items():
        if (name, what) not in found:
            kinds[name] += 1
            if isinstance(what, str) and kinds[name] > _most_words(name, named):
                continue
        shifted = [(rank, start + row) for rank, row in rows]
        found[name, what] = sorted(found.get((name, what), []) + shifted)[:ROWS_EACH]
    return found
