"""What each column is for, and why. A column of numbers is a measure until shown otherwise."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from eigenlens.arrays import Array
from eigenlens.notes import counted
from eigenlens.table.parsing.notation import MONTH
from eigenlens.table.values import Values

Role: TypeAlias = Literal["measure", "supplementary", "category", "label", "unused"]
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


NO_VALUES = Verdict("unused", "empty", "empty")
ONE_VALUE = Verdict("unused", "constant", "constant")
DATES = Verdict("unused", "dates", "dates or times")
ROW_NUMBERS = Verdict("unused", "row numbers", "row numbers")
CONSTANT, EMPTY = ("unused", "constant"), ("unused", "empty")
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


# These match a name's words, in lower case and joined by single spaces.
_SAVED_INDEX = re.compile(r"unnamed 0(?: 1)*|index level 0|row ?names?")
_COUNTER = re.compile(r"|index|level 0|idx|row|obs|(?:row |s ?|s[lr] )?(?:no|nr|num|number)")
_IDENTIFIER = re.compile(
    r"id .*|(?:.* )?(?:id|uid|uuid|identifier|zip|zipcode|postcode|fips|isbn|ssn|sku|barcode|seqn)"
    r"|(?:.* )?(?<!of )code|(?:user|cust|customer|pat|patient|subj|subject|emp|employee|student"
    r"|sample|player|record|order|item|product|movie|case) ?id"
    r"|(?:tele)?phone (?:no|number)|subject|participant|patient|respondent"
)
_IDENTIFIER_IF_DISTINCT = re.compile(
    r"(?:.* )?(?:key|serial|phone)|(?:serial|case|record|account|order|invoice|ticket|customer"
    r"|employee|student|patient|subject|participant|sample|specimen|roll|member|user|part|item)"
    r"(?: ?(?:no|nr|num|number))?|(?:s|sl|sr|lfd|pat|emp|cust|reg|ref) ?(?:no|nr)|nr"
)
_GROUP = re.compile(
    r"class|label|target|group|cluster|category|type|species|cultivar"
    r"|batch|replicate|rep|plot|plate|site|treatment"
)
_YEAR = re.compile(
    r"year|\b(?:yr|fy|yob|born|built|founded|season|vintage|cohort|date|jahr|ann[ée]e|a[ñn]o)\b"
)
_DAY_COUNT = re.compile(r"\b(?:date|datum|fecha|dob)\b|^(?:day|when|timestamp|datetime)$")
_TIMESTAMP = re.compile(r"\b(?:date|time|timestamp|datetime|epoch|created|updated|ts)\b")
_AMOUNT = re.compile(r"\b(?:per|to date|yearly|hours|count|total)\b")
_QUANTITY = re.compile(  # as the last word: a price date is no price
    r"\b(?:age|dose|weight|mass|height|length|depth|distance|elevation|altitude|area|volume"
    r"|pressure|temperature|speed|calories|price|cost|score)$"
)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_HAS_UNIT = re.compile(r"[(\[]|[ _](?:[mck]?[gml]|ms|s|hz|rpm|kcal|cc|usd|eur)$", re.IGNORECASE)

_TIME = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d+)? ?(?:[ap]m)? ?(?:z|utc|[-+]\d\d:?\d\d)?"
_DAY = (
    rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d{{4}}[-/ ]?[qmw]\d\d?|\d{{4}}[-/]\d\d|\d\d?/\d{{4}}"
    rf"|(?:\w+,? )?(?:\d\d?[-. ]+{MONTH}[-, ]*\d{{0,4}}|{MONTH}[- ]\d{{1,4}}\w*(?:,? \d{{4}})?)"
)
_DATE_OR_TIME = rf"(?i)^(?:(?:{_DAY})(?:[t ,]+{_TIME})?|{_TIME})$"


def names_rows(name: str) -> bool:
    """Whether a column of this name would say which row is which."""
    words = _words(name)
    return words in ("name", "sample", "gene", "country") or bool(_IDENTIFIER.fullmatch(words))


def _words(name: str) -> str:
    return _WORD_BREAK.sub(" ", name).strip().lower()


def repeats(levels: int, filled: int) -> bool:
    """Whether so few different values, in so many cells, name groups rather than rows."""
    return levels <= max(filled / 2, min(0.8 * filled, 10))


def constants(values: Values) -> Iterator[tuple[str, Verdict]]:
    summary = values.summary
    for position in np.flatnonzero(~(summary.low < summary.high)).tolist():
        yield values.names[position], ONE_VALUE if summary.count[position] else NO_VALUES


def jottings(values: Values, header: Mapping[str, str]) -> Iterator[tuple[str, Verdict]]:
    """The few numbers that someone worked out beside the table, under no name."""
    for position in np.flatnonzero(values.summary.count < values.data.shape[0] / 4).tolist():
        if header.get(values.names[position]) == "":
            yield values.names[position], Verdict("unused", "numbers", "unnamed and mostly empty")


def number_roles(values: Values) -> Iterator[tuple[str, Verdict]]:
    """The columns of numbers that count, name or date their rows."""
    low, high, count = values.summary.low, values.summary.high, values.summary.count
    with np.errstate(invalid="ignore"):
        whole_ends = (low % 1 == 0) & (high % 1 == 0)
        possible = (low >= 0) & (low < high) & (whole_ends | (low >= 1e8))
    lone = np.count_nonzero((low >= 1000) & (low <= 2500) & (high >= 1500)) == 1
    for position in np.flatnonzero(possible).tolist():
        name = values.names[position]
        column = _Numbers(
            values, name, _words(name), low[position], high[position], count[position]
        )
        if (
            verdict := _identifier(column)
            or _date(column, lone)
            or _counter(column)
            or _group(column)
        ):
            yield name, verdict


@dataclass
class _Numbers:
    """A column whose name and range are at hand, and whose values are fetched only on suspicion."""

    source: Values
    name: str
    words: str
    low: float
    high: float
    count: int

    @cached_property
    def values(self) -> Array:
        column = self.source.column(self.name)
        return column[~np.isnan(column)]

    @cached_property
    def whole(self) -> bool:
        return not np.any(self.values % 1)

    @cached_property
    def levels(self) -> int:
        return len(np.unique(self.values))

    @property
    def named_as_amount(self) -> bool:
        worded = _AMOUNT.search(self.words) or _QUANTITY.search(self.words)
        return bool(worded or _HAS_UNIT.search(self.name))

    def within(self, least: float, most: float) -> bool:
        return least <= self.low and self.high <= most


def _identifier(column: _Numbers) -> Verdict | None:
    named = _IDENTIFIER.fullmatch(column.words) or (
        _IDENTIFIER_IF_DISTINCT.fullmatch(column.words) and column.levels == column.count
    )
    if named and column.whole:
        return identifier_role(column.levels, column.count, column.source.data.shape[0])
    return None


def _date(column: _Numbers, lone: bool) -> Verdict | None:
    """`lone`: no other column has values near 2000, as it would among like measurements."""
    named = (column.within(1000, 2100) and _YEAR.search(column.words)) or (
        column.within(50, 99) and column.words in ("year", "yr", "model year")
    )
    if (named or (lone and column.within(1940, 2035))) and not column.named_as_amount:
        return Verdict("unused", "years", "calendar years") if column.whole else None
    if column.within(190001, 210012) and column.whole and column.levels >= 4:
        return DATES if np.all((column.values % 100 >= 1) & (column.values % 100 <= 12)) else None
    if column.within(19000101, 21001231) and column.whole:
        month, day = column.values // 100 % 100, column.values % 100
        return DATES if np.all((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)) else None
    excel_days = column.within(10_000, 60_000) and _DAY_COUNT.search(column.words)
    unix_time = column.low >= 1e8 and _TIMESTAMP.search(column.words)
    return DATES if (excel_days or unix_time) and not column.named_as_amount else None


def _counter(column: _Numbers) -> Verdict | None:
    """1, 2, 3 under any name; under an index's name, also filtered, restarted or shuffled."""
    names = column.source.names
    first = column.name == names[0]
    headless = names[-1].startswith("column_") and names[len(names) // 2].startswith("column_")
    saved = _SAVED_INDEX.fullmatch(column.words) or (column.name == "column_1" and not headless)
    counter = saved or (first and _COUNTER.fullmatch(column.words))
    run = column.high - column.low + 1 == column.count >= 5 and column.low % 100 <= 1
    if not (counter or (run and not column.named_as_amount)) or not column.whole:
        return None
    steps = np.diff(column.values)
    if counter:
        counts = np.all(steps > 0) or np.mean(steps == 1) > 0.8
        counts = counts or (saved and column.levels == column.count)
    else:
        counts = np.all(steps == 1) and (column.low <= 1 or column.low % 100 == 1)
    return ROW_NUMBERS if counts else None


def _group(column: _Numbers) -> Verdict | None:
    named = _GROUP.fullmatch(column.words) and column.whole
    if named and column.levels <= min(MOST_LEVELS, column.count / 2):
        return Verdict("category", "codes", f"codes for {column.levels} groups, by its name")
    return None


def identifier_role(levels: int, filled: int, height: int) -> Verdict:
    if levels == 1:
        return ONE_VALUE
    if levels == filled >= 0.95 * height:
        return Verdict("label", "identifiers", "identifiers")
    if levels <= min(MOST_LEVELS, filled / 2):
        return Verdict("category", "identifiers", f"identifiers of {levels} groups")
    return Verdict("unused", "identifiers", "identifiers")


def text_role(column: pl.Series) -> Verdict:
    present = column.drop_nulls()
    filled, levels = len(present), present.n_unique()
    if levels < 2:
        return ONE_VALUE if levels else NO_VALUES
    sample = present.gather_every(max(filled // 1000, 1))
    if sample.str.contains(_DATE_OR_TIME).sum() >= 0.9 * len(sample):
        return DATES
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
