"""Columns of numbers that name, count, date or place their rows, and so measure nothing.

Both the name and the values must fit: `school` may number schools or count years of schooling.
Values alone decide only where no measurement would take them, as with 1, 2, 3 and so on.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.table.roles import (
    DATES,
    IDENTIFIER,
    MOST_LEVELS,
    ROW_NUMBERS,
    Verdict,
    identifier_role,
    words_of,
)
from eigenlens.table.values import Values

_WIDE = 2000  # columns; the middle of a wider table is genes or words, whatever their names
_EDGE = 100

# These match a name's words, in lower case and joined by single spaces.
_SAVED_INDEX = re.compile(r"unnamed 0(?: 1)*|index level 0|row ?names?")
_COUNTER = re.compile(r"|index|level 0|idx|row|obs|(?:row |s ?|s[lr] )?(?:no|nr|num|number)")
_THINGS = (
    "serial|case|record|account|order|invoice|ticket|customer|employee|student|patient|subj(?:ect)?"
    "|participant|sample|specimen|roll|member|user|part|item|pers(?:on)?|individual|animal|mouse"
    "|family|household|litter|firm|company|school|hospital|clinic|cent(?:er|re)|store|station|team"
    "|state|county|district|prov(?:ince)?|country|city|town|vill(?:age)?|ward|tract|dept|department"
    "|commune|industry|parcel|wave|period|visit|session|trial"
)
_KEY = re.compile(
    rf"(?:{_THINGS})(?: ?(?:no|nr|num|number))?|(?:.* )?(?:key|serial|phone)|nr|\w+ no"
    r"|(?:s|sl|sr|seq|lfd|pat|emp|cust|reg|ref|int|street) ?(?:no|nr|num|number)"
    r"|(?:\w+ )?[a-z]+(?:id|code|fips?)\d?"
)
_ENDS_IN_ID = re.compile(  # chemists' and everyday words
    r".*(?:lip|ac|[aeo]|flu|qu|sol|hum|val|rap|cov|gr|res|aph|orch|chlor|sulf|ox|brom|cer|pept)id"
)
_GROUP = re.compile(
    r"class|label|target|cluster(?: \d+)?|category|species|cultivar|batch|replicate|plot|plate"
    r"|site|treatment|trt|gp|gender|sex|(?:\w+ )?(?:type|group|grp)"
)
_NOMINAL = re.compile(  # as 0 and 1, these are indicators like any other
    r"(?:race|ethnic\w*|religion|marital)(?: \w+)?|(?:\w+ )?(?:stratum|race|region)|occupation"
    r"|nationality|birthplace|origin|zone|block|pair|psu|rep|arm|cond|brand|chain|\w+type"
)
_MADE = re.compile(r"built|\bblt\b|construct|remod|renovat|founded|manufactur")  # gives an age
_YEAR_WORDS = r"yr|fy|yob|born|season|vintage|cohort|date|jahr|ann[ée]e|a[ñn]o"
_YEAR = re.compile(rf"year|\b(?:{_YEAR_WORDS})\b")
_EVENT = r"of|the|\w+ed|sold|born|birth|death|start|end|arrival|departure|sale|date|num|no"
_ONLY_YEAR = re.compile(rf"(?:(?:year|{_YEAR_WORDS}|{_EVENT})\b ?)+")
_SHORT_YEAR = re.compile(r"(?:model |birth ?)?(?:year|yr)(?: ?born)?")
_CLOCK = {  # with the range of each
    "month|mo|mon|mnth|monat|mois|mes": (1, 12),
    "quarter|qtr": (1, 4),
    "weekday|wday|dow|day ?of ?(?:the )?week|week day": (0, 7),
    "doy|yday|julian(?: day)?|day ?of ?(?:the )?year": (1, 366),
    "day|mday|day ?of ?month|tag|jour": (1, 31),
    "week|week ?of ?year": (0, 53),
    "hour|hr|hour ?of ?day": (0, 24),
    "minute|second": (0, 59),
}
_CLOCK_PART = re.compile(
    rf"(?:(?:{_EVENT}) )*(?:{'|'.join(f'({each})' for each in _CLOCK)})(?: (?:{_EVENT}))*"
)
_DAY_COUNT = re.compile(r"\b(?:date|datum|fecha|dob)\b|^(?:day|when|timestamp|datetime)$")
_TIMESTAMP = re.compile(r"\b(?:date|time|timestamp|datetime|epoch|created|updated|ts)\b")
_DEGREES = re.compile(
    r"(?:\w+ )?(?:(lat|latitude)|lon|lng|long|longitude)(?: (?:dd|deg\w*|[nsew]))?"
)
_PROJECTED = re.compile(
    r"(?:\w+ )?(?:easting|northing)|(?:coord\w*|utm) ?[xyen]|[xy] ?(?:coord\w*|utm)"
)
_AMOUNT = re.compile(r"\b(?:per|to date|yearly|hours|count|total|[mck][gml]|sq ?(?:ft|m))\b")
_QUANTITY = re.compile(  # as the last word: a price date is no price
    r"\b(?:age|dose|weight|mass|height|length|depth|distance|elevation|altitude|area|volume"
    r"|pressure|temperature|speed|calories|price|cost|score)$"
)
# These match the name itself.
_HAS_UNIT = re.compile(r"[(\[]|[ _](?:[gml]|ms|s|hz|rpm|kcal|cc|usd|eur)$", re.IGNORECASE)
_RESULT = re.compile(r"(?:K?PC|RC|(?i:t-?sne|umap)_?)\d+(?:_\w+)?")


def find_roles(values: Values, before: int = 0) -> dict[str, Verdict]:
    """A verdict for each column that is no measure. `before` counts the measures in blocks."""
    low, high, width = values.summary.low, values.summary.high, len(values.names)
    varying = np.flatnonzero(low < high)
    looked_at = (
        varying if width <= _WIDE else varying[(varying < _EDGE) | (varying >= width - _EDGE)]
    )
    columns = [_Numbers(values, position) for position in looked_at.tolist()]
    only_one = np.count_nonzero((low >= 1000) & (low <= 2500) & (high >= 1500)) == 1
    dated = sum(bool(_CLOCK_PART.fullmatch(each.words) or each.words == "year") for each in columns)
    verdicts = {}
    for each in columns:
        if each.low >= 0 and (each.low % 1 == each.high % 1 == 0 or each.low >= 1e8):
            verdict = _identifier(each) or _date(each, only_one) or _clock(each, dated > 1)
            if verdict := verdict or _counter(each) or _group(each) or _key(each):
                verdicts[each.name] = verdict
    # Without other measures, positions and scores are what the user has come to analyse.
    measures = [each for each in columns if each.name not in verdicts]
    for found in (dict(_results(measures, before)), dict(_coordinates(measures))):
        if before + len(varying) - len(verdicts) - len(found) >= 2:
            verdicts |= found
    return verdicts


@dataclass
class _Numbers:
    """A column of numbers. Its values are fetched only if its name and range do not settle it."""

    source: Values
    position: int

    def __post_init__(self) -> None:
        summary, self.name = self.source.summary, self.source.names[self.position]
        self.low, self.high = float(summary.low[self.position]), float(summary.high[self.position])
        self.count, self.words = int(summary.count[self.position]), words_of(self.name)

    @cached_property
    def values(self) -> Array:
        column = self.source.column(self.name)
        return column[~np.isnan(column)]

    @cached_property
    def whole(self) -> bool:
        return not np.any(self.values % 1)

    @cached_property
    def sizes(self) -> Indices:
        """How many rows have each value."""
        return np.unique(self.values, return_counts=True)[1]

    @property
    def levels(self) -> int:
        return len(self.sizes)

    @cached_property
    def steps(self) -> Array:
        return np.diff(self.values)

    @property
    def named_as_amount(self) -> bool:
        worded = _AMOUNT.search(self.words) or _QUANTITY.search(self.words)
        return bool(worded or _HAS_UNIT.search(self.name))

    @property
    def like_word_counts(self) -> bool:
        return self.low == 0 and len(self.source.names) > _EDGE and self.sizes[0] > 0.7 * self.count

    def within(self, least: float, most: float) -> bool:
        return least <= self.low and self.high <= most

    def as_identifier(self) -> Verdict:
        return identifier_role(self.levels, self.count, self.source.data.shape[0])


def _identifier(column: _Numbers) -> Verdict | None:
    return column.as_identifier() if IDENTIFIER.fullmatch(column.words) and column.whole else None


def _key(column: _Numbers) -> Verdict | None:
    """The number of a firm, a district or a sample, under such a name or leading sorted rows."""
    if column.low != 1 and column.high < 25 and not column.words.endswith(("id", "code")):
        return None  # indicators, small counts and years of school
    if _KEY.fullmatch(column.words) and not _ENDS_IN_ID.fullmatch(column.words):
        coded = column.words.endswith("code") or _looks_like_codes(column)
        return column.as_identifier() if column.whole and coded else None
    if column.position > 2 or column.low != 1 or not 4 <= column.high <= column.count / 2:
        return None
    numbered = not column.named_as_amount and np.isin(column.steps, (0, 1)).all()
    if numbered and column.high <= 20:  # sorted ratings, unless they lead the table in equal runs
        numbered = column.position == 0 and column.sizes.min() == column.sizes.max() >= 10
    return column.as_identifier() if numbered else None


def _looks_like_codes(column: _Numbers) -> bool:
    """Whether the values come in runs, in order, in equal groups or all different."""
    sizes, steps, span = column.sizes, column.steps, column.high - column.low + 1
    by_chance = np.sum((sizes / column.count) ** 2)  # that two rows have the same value
    in_runs = np.mean(steps == 0) > (1 + by_chance) / 2 or np.mean(steps == 1) > 0.8
    in_order = column.count >= 10 and np.mean(steps >= 0) > 0.95
    balanced = sizes.min() == sizes.max() > 1
    collisions = column.count**2 / (2 * span)  # expected among as many random draws
    distinct = column.levels >= 0.99 * column.count and (
        collisions > 3 or span < column.high / 2 or not column.words.isalpha()
    )
    return bool(in_runs or in_order or balanced or distinct or _is_jagged(column))


def _is_jagged(column: _Numbers) -> bool:
    """Neighbouring amounts are about equally common. Neighbouring codes need not be."""
    sizes = column.sizes
    if column.levels < 10 or np.median(sizes) < 5 or column.low < 1:
        return False
    return bool(np.median(np.abs(np.diff(np.log(sizes)))) > 0.7)


def _date(column: _Numbers, only_one: bool) -> Verdict | None:
    """`only_one`: no other column has values near 2000, as it would among like measurements."""
    early = column.within(1000, 2200) and _ONLY_YEAR.fullmatch(column.words)
    named = (early or column.within(1500, 2100)) and _YEAR.search(column.words)
    short = column.within(50, 99) and _SHORT_YEAR.fullmatch(column.words)
    if (named or short or (only_one and column.within(1940, 2035))) and not column.named_as_amount:
        dating = column.whole and not _MADE.search(column.words)
        return Verdict("unused", "years", "calendar years") if dating else None
    if column.within(190001, 210012) and column.whole and column.levels >= 4:
        return DATES if np.all((column.values % 100 >= 1) & (column.values % 100 <= 12)) else None
    if column.within(19000101, 21001231) and column.whole:
        month, day = column.values // 100 % 100, column.values % 100
        return DATES if np.all((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)) else None
    if column.within(101, 991231) and column.words == "date" and column.whole:  # 800102, 10398
        return DATES
    excel_days = column.within(10_000, 60_000) and _DAY_COUNT.search(column.words)
    # From 1995 to 2039, in seconds or their thousandths
    since_1970 = any(column.within(8e8 * unit, 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9))
    stamped = column.low >= 1e8 and column.words in ("timestamp", "date", "datetime")
    unix_time = stamped or (since_1970 and _TIMESTAMP.search(column.words))
    return DATES if (excel_days or unix_time) and not column.named_as_amount else None


def _clock(column: _Numbers, has_others: bool) -> Verdict | None:
    """With no other part of a date it must span most of its range: day 0 to 14 may be an age."""
    if not (match := _CLOCK_PART.fullmatch(column.words)) or column.like_word_counts:
        return None
    least, most = list(_CLOCK.values())[(match.lastindex or 1) - 1]
    if column.within(least, most) and (has_others or column.high >= 0.7 * most) and column.whole:
        return Verdict("unused", "clock", "a part of a date or time")
    return None


def _counter(column: _Numbers) -> Verdict | None:
    """1, 2, 3 under any name; under an index's name, also filtered, restarted or shuffled."""
    names = column.source.names
    headless = names[-1].startswith("column_") and names[len(names) // 2].startswith("column_")
    saved = _SAVED_INDEX.fullmatch(column.words) or (column.name == "column_1" and not headless)
    counter = saved or (column.position == 0 and _COUNTER.fullmatch(column.words))
    run = column.high - column.low + 1 == column.count >= 5 and column.low % 100 <= 1
    if not (counter or (run and not column.named_as_amount)) or not column.whole:
        return None
    if counter:
        shuffled = column.levels == column.count and (saved or column.high <= 1.5 * column.count)
        counts = shuffled or np.all(column.steps > 0) or np.mean(column.steps == 1) > 0.8
    else:
        counts = np.all(column.steps == 1) and (column.low <= 1 or column.low % 100 == 1)
    return ROW_NUMBERS if counts else None


def _group(column: _Numbers) -> Verdict | None:
    nominal = column.high > 1 and _NOMINAL.fullmatch(column.words)
    named = nominal or _GROUP.fullmatch(column.words)
    if not named or not column.whole or column.like_word_counts:
        return None
    # Codes run from about 1 with few gaps, unlike the lengths of an arm or the times of a race.
    dense = column.low <= 1 and column.high <= 2 * column.levels
    if nominal and not (dense or _looks_like_codes(column)):
        return None
    if column.levels <= min(MOST_LEVELS, column.count / 2):
        return Verdict("category", "codes", f"codes for {column.levels} groups, by its name")
    return (
        column.as_identifier() if _looks_like_codes(column) and column.words != "target" else None
    )


def _coordinates(columns: list[_Numbers]) -> Iterator[tuple[str, Verdict]]:
    """A pair or more: latitude alone is a gradient like any other, and `long` a length."""
    degrees = {
        each.name: _DEGREES.fullmatch(each.words) for each in columns if each.within(-180, 360)
    }
    has_both = {bool(match[1]) for match in degrees.values() if match} == {True, False}
    found = [name for name, match in degrees.items() if match and has_both]
    found += [
        each.name
        for each in columns
        if _PROJECTED.fullmatch(each.words)
        or (each.words in ("x", "y", "xc", "yc") and each.low > max(1e5, each.high / 2))
    ]
    for name in found if len(found) > 1 else []:
        yield name, Verdict("supplementary", "coordinates", "map coordinates")


def _results(columns: list[_Numbers], before: int) -> Iterator[tuple[str, Verdict]]:
    """Scores that follow the columns which they came from."""
    named = [each for each in columns if _RESULT.fullmatch(each.name)]
    scores = [each for each in named if each.low < 0 < each.high]  # PC1 may also be a lipid
    if scores and before + sum(each.position < scores[0].position for each in columns) >= 2:
        for each in scores:
            yield each.name, Verdict("unused", "results", "the result of an earlier analysis")
