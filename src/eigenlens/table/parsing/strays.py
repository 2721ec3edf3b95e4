"""Columns in which only some cells are numbers: a typing error, a mix of units, or plain text."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from eigenlens.arrays import Indices
from eigenlens.errors import InputError, option
from eigenlens.notes import counted, listed
from eigenlens.table.cells import RawCells, fold, quoted
from eigenlens.table.parsing.forms import Form, Parsed
from eigenlens.table.parsing.notation import FEET, TRUTH, inches, split_number, unit_key

_SAMPLE = 1000
_MOST_WORDS = 0.25  # of the cells; with more, the words are categories in their own right
_WORDS = re.compile(r"\D{2,}")


@dataclass(frozen=True)
class Mixture:
    """Why a column with numbers in it is not read as numbers; no reason for ordinary text."""

    reason: str | None = None


def mixture(column: pl.Series, form: Form, parsed: Parsed) -> Mixture | None:
    """None if the column is numbers all the same, and its strays are errors to be named."""
    if form.unit == FEET:
        return None
    numbers, strays = parsed.values[~np.isnan(parsed.values)], column.gather(parsed.strays)
    share = len(strays) / (len(strays) + len(numbers))
    sample = strays.gather_every(max(len(strays) // _SAMPLE, 1)).to_list()
    written = [number for number in map(split_number, sample) if number]
    few = _few_values(column)
    if few and form.unit != TRUTH and (written or form.unit):  # 1 Low, 2 High; 2, 4, 5more
        return Mixture()
    scale = few and not form.unit and len(np.unique(numbers)) < max(10, len(numbers) / 3)
    if scale and (share > _MOST_WORDS or strays.n_unique() <= len(strays) / 3):  # 1, 2-10, 11-100
        return Mixture()
    lettered = 2 * sum(map(_is_subnumber, sample)) > len(sample)
    if lettered and not form.unit and not np.any(numbers % 1):
        return Mixture("numbers with letters, like identifiers")
    if share * (1 - len(written) / len(sample)) < 0.1 and form.unit != TRUTH:  # few are words
        others = [each.unit for each in written if unit_key(each.unit) != unit_key(form.unit)]
        return _mixed_units([form.unit, *others]) if others and (form.unit or share > 0.1) else None
    words = strays.n_unique()
    mostly_numbers = share < 0.5 and (share <= 0.1 or words <= 10)
    readings = words <= 3 and len(np.unique(numbers)) >= 10  # most of them "<LOD", say
    if mostly_numbers or readings:
        return None
    return Mixture("numbers mixed with text" if share < 0.5 else None)


def own_gaps(column: pl.Series, form: Form, parsed: Parsed) -> tuple[str, ...]:
    """The words among a few whole numbers, such as "refused" among ratings, which are no errors."""
    strays, numbers = column.gather(parsed.strays), parsed.values[~np.isnan(parsed.values)]
    rare = len(strays) <= _MOST_WORDS * (len(strays) + len(numbers))
    if form.unit or not rare or np.any(numbers % 1) or not _few_values(column):
        return ()
    words = sorted(set(map(fold, strays.unique())))
    return tuple(words) if all(map(_WORDS.fullmatch, words)) else ()


def _few_values(column: pl.Series) -> bool:
    return column.n_unique() <= min(15, column.count() / 3)


def _is_subnumber(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9]+[A-Fa-f]|[A-Fa-f][0-9]+", text))


def _mixed_units(units: list[str]) -> Mixture:
    units = [unit or "none" for unit in dict.fromkeys(units)]
    lettered = len(units) > 8 or set(units) <= set("ABCDEFGH")  # seats or wells: 1A, 1B
    return Mixture(None if lettered else f"mixed units ({listed(units, 3)})")


def in_feet_and_inches(column: pl.Series) -> bool:
    present = column.drop_nulls()
    if not len(present) or inches(present[0]) is None:
        return False
    return all(inches(text) is not None for text in present.unique())


def complaint(cells: RawCells, column: pl.Series, rows: Indices) -> str:
    """The message for anyone who wants this column's numbers."""
    words = column.gather(rows).str.strip_chars().unique(maintain_order=True).head(6).to_list()
    word, brief = words[0], len(words) <= 5 and max(map(len, words)) <= 40
    more = f", nor are {counted(len(rows) - 1, 'more cell')}" if len(rows) > 2 else ""
    more = ", nor is one more cell" if len(rows) == 2 else more
    marks = option("na", words if words[1:] else word)
    as_missing = f"treat it as missing with {marks}, " if brief else ""
    return (
        f"In {cells.name}, {cells.place(rows[0])}, {quoted(word)} in column {column.name!r} is not "
        f"a number like the others{more}. Correct it, {as_missing}"
        f"or use {option('exclude', column.name)}."
    )


def check_rows_of_words(cells: RawCells, strays: list[Indices], width: int) -> None:
    """A row with words in most of the `width` numeric columns shows a fault of layout."""
    if len(strays) < 3:
        return
    words_in_row = np.bincount(np.concatenate(strays))
    if words_in_row.max() >= max(3, 0.75 * width):
        raise InputError(
            f"In {cells.name}, {cells.place(int(words_in_row.argmax()))} has words where the other "
            f"rows have numbers. If each row is a variable, use {option('transpose', True)}. If "
            f"the table starts or ends elsewhere, use {option('header_row')} or "
            f"{option('last_row')}. If the words mean missing, name them with {option('na')}."
        )
