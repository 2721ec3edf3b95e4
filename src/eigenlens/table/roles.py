"""What each column is for, and why. A column of numbers is a measure until shown otherwise."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import polars as pl

from eigenlens.arrays import Array
from eigenlens.notes import counted
from eigenlens.table.values import Values

Role: TypeAlias = Literal["measure", "category", "label", "unused"]
Verdict: TypeAlias = tuple[Role, str]

EMPTY: Verdict = "unused", "empty"
CONSTANT: Verdict = "unused", "constant"
DATES: Verdict = "unused", "dates or times"
MOST_LEVELS = 50


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    role: Role
    reason: str
    missing: int
    mean: float | None
    numeric: bool  # whether `Table.numbers` can give it, whatever its role


# These match a name's words, in lower case and joined by single spaces.
_ROW_NUMBER = re.compile(
    r"|column 1|unnamed 0|index|idx|level 0|index level 0|row ?(?:names?|num|number|no)?"
    r"|obs|s ?no|s[lr] no"
)
_IDENTIFIER = re.compile(
    r"id .*|(?:.* )?(?:id|uid|uuid|identifier|code|zip|zipcode|postcode|fips|isbn|ssn|sku|barcode)"
    r"|(?:user|customer|patient|subject|sample|player|record|order|item|product|movie|case)id"
    r"|(?:tele)?phone (?:no|number)|subject|participant|patient|respondent"
)
_IDENTIFIER_IF_DISTINCT = re.compile(
    r"no|nr|(?:.* )?(?:key|serial|phone)|(?:(?:serial|case|record|account|order|invoice|ticket"
    r"|customer|employee|student|patient|subject|participant|sample|specimen|roll|reference|ref"
    r"|member|user|code|part|item)(?: ?(?:no|nr|num|number))?)"
)
_GROUP = re.compile(r"class|label|target|group|cluster|category|type|species|cultivar|batch")
_YEAR = re.compile(
    r"year|\b(?:yr|fy|yob|born|built|founded|season|vintage|cohort|date|jahr|ann[ée]e|a[ñn]o|anno)\b"
)
_DATE = re.compile(r"\b(?:date|datum|fecha|dob|timestamp|datetime|epoch|created|updated)\b")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_HAS_UNIT = re.compile(r"[(\[]|[ _](?:[mck]?[gml]|ms|s|hz|rpm|kcal|cc|usd|eur)$", re.IGNORECASE)

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d+)? ?(?:[ap]m)? ?(?:z|utc|[-+]\d\d:?\d\d)?"
_DAY = (
    rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d{{4}}[-/ ]?[qmw]\d\d?|\d{{4}}[-/]\d\d|\d\d?/\d{{4}}"
    rf"|(?:\w+,? )?(?:\d\d?[-. ]+{_MONTH}[-, ]*\d{{0,4}}|{_MONTH}[- ]\d{{1,4}}\w*(?:,? \d{{4}})?)"
)
_DATE_OR_TIME = rf"(?i)^(?:(?:{_DAY})(?:[t ,]+{_TIME})?|{_TIME})$"


def names_rows(name: str) -> bool:
    """Whether a column of this name would say which row is which."""
    words = _words(name)
    return words == "name" or bool(_IDENTIFIER.fullmatch(words))


def _words(name: str) -> str:
    return _WORD_BREAK.sub(" ", name).strip().lower()


def constants(values: Values) -> Iterator[tuple[str, Verdict]]:
    summary = values.summary
    for position in np.flatnonzero(~(summary.low < summary.high)):
        yield values.names[position], CONSTANT if summary.count[position] else EMPTY


def whole_number_roles(values: Values) -> Iterator[tuple[str, Verdict]]:
    """The columns of whole numbers that count, name or date their rows."""
    low, high, count = values.summary.low, values.summary.high, values.summary.count
    with np.errstate(invalid="ignore"):
        possible = (low >= 0) & (low < high) & (low % 1 == 0) & (high % 1 == 0)
        counting = possible & (high - low + 1 == count)
    near_2000 = np.count_nonzero((high >= 1500) & (low <= 2500) & (low >= 1000))
    for position in np.flatnonzero(possible).tolist():
        name = values.names[position]
        lone_years = near_2000 == 1 and not _HAS_UNIT.search(name)
        shape = _Shape(
            name, position, low[position], high[position], counting[position], lone_years
        )
        if verdict := _whole_number_role(shape, values):
            yield name, verdict


@dataclass(slots=True)
class _Shape:
    name: str
    position: int
    low: float
    high: float
    counting: bool  # as many values as there are whole numbers in its range
    lone_years: bool  # nothing suggests that values near 2000 are a measurement


def _whole_number_role(shape: _Shape, values: Values) -> Verdict | None:
    """The name and range say what to suspect; only then are the values looked at."""
    words, low, high = _words(shape.name), shape.low, shape.high
    named_years = low >= 1000 and high <= 2200 and _YEAR.search(words)
    years = named_years or (shape.lone_years and low >= 1940 and high <= 2035)
    dates = (low >= 19000101 and high <= 21001231) or (low >= 10_000 and _DATE.search(words))
    index = shape.position == 0 and _ROW_NUMBER.fullmatch(words)
    identifier, if_distinct = _IDENTIFIER.fullmatch(words), _IDENTIFIER_IF_DISTINCT.fullmatch(words)
    group = _GROUP.fullmatch(words)
    if not (years or dates or index or identifier or if_distinct or group or shape.counting):
        return None
    column = values.column(shape.name)
    column = column[~np.isnan(column)]
    if np.any(column % 1):
        return None
    steps = np.diff(column)
    in_sequence = shape.counting and bool(np.all(steps == 1)) and len(column) >= 5
    if identifier or (if_distinct and len(np.unique(column)) == len(column)):
        return identifier_role(len(np.unique(column)), len(column), values.data.shape[0])
    if years:
        return "unused", "calendar years"
    if dates and (_DATE.search(words) or _are_days(column)):
        return DATES
    if (in_sequence and (low <= 1 or low % 100 == 1)) or (index and _is_index(words, steps)):
        return "unused", "row numbers"
    if group and (levels := len(np.unique(column))) <= min(MOST_LEVELS, len(column) / 2):
        return "category", f"codes for {levels} groups, by its name"
    return None


def _are_days(column: Array) -> bool:
    """Whether every value is like 20240131."""
    month, day = column // 100 % 100, column % 100
    return bool(np.all((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)))


def _is_index(words: str, steps: Array) -> bool:
    """A saved index may have been filtered, restarted or, if its name is a program's, shuffled."""
    shuffled = words in ("unnamed 0", "index level 0", "rownames")
    return shuffled or bool(np.all(steps > 0) or np.mean(steps == 1) > 0.8)


def identifier_role(levels: int, filled: int, height: int) -> Verdict:
    if levels == filled >= 0.95 * height:
        return "label", "identifiers"
    if levels <= min(MOST_LEVELS, filled / 2):
        return "category", f"identifiers of {levels} groups"
    return "unused", "identifiers"


def text_role(column: pl.Series) -> Verdict:
    present = column.drop_nulls()
    filled, levels = len(present), present.n_unique()
    if levels < 2:
        return CONSTANT if levels else EMPTY
    sample = present.gather_every(max(filled // 1000, 1))
    if sample.str.contains(_DATE_OR_TIME).sum() >= 0.9 * len(sample):
        return DATES
    if filled < len(column) / 4:
        return "unused", "text, mostly empty"
    if levels <= min(MOST_LEVELS, 0.8 * filled):
        return "category", f"text with {counted(levels, 'value')}"
    if sample.str.count_matches(r"\S+").sum() > 5 * len(sample):
        return "unused", "free text"
    if levels > filled / 2:
        return "label", f"text that differs in {'every row' if levels == filled else 'most rows'}"
    return "unused", f"text with {levels:,} values, too many for a category"
