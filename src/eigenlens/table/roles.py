"""What each column is for, and why. A column of numbers is a measure until shown otherwise."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from eigenlens.notes import counted
from eigenlens.table.cells import Role
from eigenlens.table.parsing.notation import MONTH
from eigenlens.table.values import Values

Kind: TypeAlias = Literal[
    "numbers",
    "vector",  # one entry of a column of lists; `Column.block` names that column
    "codes",  # numbers that name groups
    "identifiers",
    "row numbers",
    "dates",
    "years",
    "clock",  # a month, day or hour
    "coordinates",  # on a map
    "results",  # of an earlier analysis
    "text",
    "free text",
    "mixed",  # numbers among words, or in several units
    "objects",
    "constant",
    "empty",
]


class Verdict(NamedTuple):
    role: Role
    kind: Kind
    reason: str


MEASURE = Verdict("measure", "numbers", "numbers")
EMPTY = Verdict("unused", "empty", "empty")
CONSTANT = Verdict("unused", "constant", "constant")
DATES = Verdict("unused", "dates", "dates or times")
ROW_NUMBERS = Verdict("unused", "row numbers", "row numbers")
MOST_LEVELS = 50


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    role: Role  # what it is used for
    kind: Kind  # what it holds
    reason: str  # for people: code tests `kind`
    missing: int
    mean: float | None
    numeric: bool  # whether `Table.numbers` can give it, whatever its role
    block: str | None = None  # the column of lists that it was spread from


def as_supplementary(column: Column) -> Column:
    return replace(column, role="supplementary") if column.role == "measure" else column


# Matches what `words_of` gives.
IDENTIFIER = re.compile(
    r"id .*|(?:.* )?(?:id|uid|uuid|identifier|zip|zipcode|postcode|fips|isbn|ssn|sku|barcode|seqn)"
    r"|(?:.* )?(?<!of )code|(?:user|cust|customer|pat|patient|subj|subject|emp|employee|student"
    r"|sample|player|record|order|item|product|movie|case) ?id|id ?(?:no|nr|num)"
    r"|(?:tele)?phone (?:no|number)|subject|participant|patient|respondent"
)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")

_TIME = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d+)? ?(?:[ap]m)? ?(?:z|utc|[-+]\d\d:?\d\d)?"
_DAY = (
    rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d{{4}}[-/ ]?[qmw]\d\d?|\d{{4}}[-/]\d\d|\d\d?/\d{{4}}"
    rf"|(?:\w+,? )?(?:\d\d?[-. ]+{MONTH}[-, ]*\d{{0,4}}|{MONTH}[- ]\d{{1,4}}\w*(?:,? \d{{4}})?)"
)
_EMAIL = r"^[^\s@]+@[^\s@]+\.\w+$"
_DATE_OR_TIME = rf"(?i)^(?:(?:{_DAY})(?:[t ,]+{_TIME})?|{_TIME})$"


def names_rows(name: str) -> bool:
    """Whether a column of this name would say which row is which."""
    words = words_of(name)
    return words in ("name", "sample", "gene", "country") or bool(IDENTIFIER.fullmatch(words))


def words_of(name: str) -> str:
    """A name's words, in lower case and joined by single spaces."""
    return _WORD_BREAK.sub(" ", name).strip().lower()


def repeats(levels: int, filled: int) -> bool:
    """Whether so few different values, in so many cells, name groups rather than rows."""
    return levels <= max(filled / 2, min(0.8 * filled, 10))


def constants(values: Values) -> Iterator[tuple[str, Verdict]]:
    summary = values.summary
    for position in np.flatnonzero(~(summary.low < summary.high)).tolist():
        yield values.names[position], CONSTANT if summary.count[position] else EMPTY


def side_notes(values: Values, header: Mapping[str, str]) -> Iterator[tuple[str, Verdict]]:
    """Unnamed columns with few cells, such as sums that someone worked out beside the table."""
    for position in np.flatnonzero(values.summary.count < values.data.shape[0] / 4).tolist():
        if header.get(values.names[position]) == "":
            yield values.names[position], Verdict("unused", "numbers", "unnamed and mostly empty")


def identifier_role(levels: int, filled: int, height: int) -> Verdict:
    if levels == 1:
        return CONSTANT
    if levels == filled >= 0.95 * height:
        return Verdict("label", "identifiers", "identifiers")
    if levels <= min(MOST_LEVELS, filled / 2):
        return Verdict("category", "identifiers", f"identifiers of {levels} groups")
    return Verdict("unused", "identifiers", "identifiers")


def text_role(column: pl.Series) -> Verdict:
    present = column.drop_nulls()
    filled, levels = len(present), present.n_unique()
    if levels < 2:
        return CONSTANT if levels else EMPTY
    sample = present.gather_every(max(filled // 1000, 1))
    if sample.str.contains(_DATE_OR_TIME).sum() >= 0.9 * len(sample):
        return DATES
    if sample.str.contains(_EMAIL).sum() >= len(sample) / 2:  # a report would pass them on
        return Verdict("unused", "identifiers", "e-mail addresses")
    if filled < len(column) / 4:
        return Verdict("unused", "text", "text, mostly empty")
    if levels <= MOST_LEVELS and repeats(levels, filled):
        return Verdict("category", "text", f"text with {counted(levels, 'value')}")
    if sample.str.count_matches(r"\S+").sum() > 5 * len(sample):
        return Verdict("unused", "free text", "free text")
    if levels > filled / 2:
        rows = "every row" if levels == filled else "most rows"
        return Verdict("label", "text", f"text that differs in {rows}")
    return Verdict("unused", "text", f"text with {levels:,} values, too many for a category")
