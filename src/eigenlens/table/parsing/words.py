"""Columns of text: one spelling for each category, and which cells are gaps."""

from collections import Counter
from collections.abc import Collection

import polars as pl

from eigenlens.table.cells import fold
from eigenlens.table.parsing.notation import is_missing
from eigenlens.table.roles import MOST_LEVELS, repeats

_MOST_SPELLINGS = 100 * MOST_LEVELS
_COULD_BE_A_WORD = ("na", "none", "nan", "missing", "-", "−", "–")


def count_spellings(column: pl.Series) -> Counter[str] | None:
    """How often each text stands in the column; None if there are too many for categories."""
    if (
        len(column) > 10 * _MOST_SPELLINGS
        and column[: 2 * _MOST_SPELLINGS].n_unique() > _MOST_SPELLINGS
    ):
        return None
    tally = column.drop_nulls().rename("text").value_counts()
    return Counter(dict(tally.rows())) if len(tally) <= _MOST_SPELLINGS else None


def tidy_text(
    column: pl.Series,
    counts: Counter[str] | None,
    marks: Collection[str],
    gaps_elsewhere: Collection[str],
) -> pl.Series:
    """Spellings that differ only in case or spaces become the commonest of them.

    `marks` are the user's marks for missing, and `gaps_elsewhere` those seen among the numbers.
    """
    tally = Counter[str]()
    for text, count in (counts or {}).items():
        tally[text.strip()] += count
    del tally[""]
    spellings = sorted(tally, key=lambda text: (-tally[text], text))
    usual = {fold(text): " ".join(text.split()) for text in reversed(spellings)}
    if counts is None or (len(usual) > 2 and not repeats(len(usual), tally.total())):
        return column.str.strip_chars().replace(list({"", *marks}), None)  # names of rows
    gaps = {"", *map(fold, marks), *_gaps(spellings, gaps_elsewhere)}
    tidy = {text: None if fold(text) in gaps else usual[fold(text)] for text in counts}
    if all(text == changed for text, changed in tidy.items()):
        return column
    return column.replace_strict(tidy, default=None, return_dtype=pl.String)


def _gaps(spellings: list[str], gaps_elsewhere: Collection[str]) -> set[str]:
    """NA may be Namibia or sodium. It is a gap if the numbers use it so, except among codes."""
    words = [text for text in spellings if not is_missing(text)]
    codes = [text for text in words if len(text) == 2 or (len(text) > 2 and text.isupper())]
    among_codes = 2 * len(codes) > len(words) and not {"yes", "no"} & set(map(fold, words))
    return {
        fold(text)
        for text in spellings
        if is_missing(text)
        and (fold(text) not in _COULD_BE_A_WORD or (text in gaps_elsewhere and not among_codes))
    }
