"""Choosing rows by a SQL condition, which can read nothing but its own row.

Polars opens files for a query while it parses. So the user's text never reaches it: the condition
is spelt anew from tokens, in which every word but the few that are listed here is a quoted name.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from eigenlens.arrays import Mask
from eigenlens.errors import InputError
from eigenlens.table.cells import fold
from eigenlens.table.parsing.words import are_alleles

_TOKEN = re.compile(
    r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)|\w+"""
    r"|<=>|[<>!=]=|<>|\|\||::|\^@|!?~~?\*?|\S"
)
_OPERATORS = re.compile(r"[-+*/%<>=!~|&^@:(),]+|[\d.]+(?:[eE][-+]?\d+)?")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_KEYWORDS = _words(
    "and or not xor in is null true false like ilike rlike regexp between as distinct"
)
_CASE = _words("case when then else end")
_TYPES = _words(
    "int integer bigint smallint float double real decimal numeric text varchar char string bool "
    "boolean date time timestamp datetime interval"
)
_DATE_PARTS = _words("year quarter month week day dow doy hour minute second epoch")
_FUNCTIONS = _words(  # of one row: no aggregate, window or table function
    "abs ceil ceiling floor round trunc sign mod div pow power sqrt cbrt exp ln log log2 log10 "
    "log1p pi sin cos tan asin acos atan atan2 degrees radians greatest least coalesce ifnull "
    "nullif if cast try_cast lower upper initcap length char_length trim ltrim rtrim left right "
    "substr substring strpos position replace reverse concat concat_ws split_part starts_with "
    "ends_with regexp_like date extract date_part strftime strptime"
)
_ISO_DATE = re.compile(r"'\d{4}-\d\d-\d\d(?:[ T][\d:.]+)?'")
_YEAR_LAST = re.compile(r"(?:\d\d?[-/. ]\w+|[A-Za-z]+ \d\d?,?)[-/. ]\d\d")
_ADVICE = (
    "Put text in single quotes and a name with spaces in double quotes: "
    "\"Body mass\" > 60 AND sex = 'F'."
)


def rows_where(condition: str, column: Callable[[str], pl.Series], height: int) -> Mask:
    """`column` gives the values of each name that the condition mentions."""
    tokens = list(_checked(condition))
    try:
        names = dict.fromkeys(pl.sql_expr(" ".join(tokens)).meta.root_names())
        columns = {name: column(name).alias(name) for name in names}
        _check_order(tokens, columns)
        expression = pl.sql_expr(" ".join(_as_in_columns(tokens, columns)))
        met = pl.DataFrame(list(columns.values())).select(expression).to_series()
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise InputError(f"The condition {condition!r} failed: {cause}. {_ADVICE}") from error
    if met.dtype != pl.Boolean or len(met) not in (1, height):
        raise InputError(f"The condition {condition!r} is not true or false of a row. {_ADVICE}")
    return np.broadcast_to(met.fill_null(False).to_numpy(), height).copy()


def names_in(condition: str, names: Iterable[str]) -> list[str]:
    """Those of the names that the condition mentions, outside its quoted texts."""
    words = fold(re.sub(r"""("[^"]*"|`[^`]*`)|'[^']*'""", r"\1", condition))
    likely = (name for name in names if fold(name) in words)
    return [name for name in likely if re.search(rf"(?<!\w){re.escape(fold(name))}(?!\w)", words)]


def _checked(condition: str) -> Iterator[str]:
    """The tokens, with each name in double quotes."""
    tokens: list[str] = _TOKEN.findall(condition)
    words = ["", "", *map(str.lower, tokens), ""]
    keywords = _KEYWORDS | _CASE if {"case", "when", "then"} <= set(words) else _KEYWORDS
    for at, token in enumerate(tokens):
        earlier, before, word, after = words[at : at + 4]
        is_type = word in _TYPES and (before in ("as", "::") or after.startswith("'"))
        is_part = word in _DATE_PARTS and (earlier, before, after) == ("extract", "(", "from")
        is_from = word == "from" and (before == "distinct" or before in _DATE_PARTS)
        is_known = word in keywords or (after == "(" and word in _FUNCTIONS)
        if is_known or is_type or is_part or is_from or _OPERATORS.fullmatch(token):
            yield token
        elif after == "(" or (
            word in ("select", "from") and after[:1].isalpha() and after not in keywords
        ):
            raise InputError(
                f"{condition!r} must be a condition on one row, not a query: "
                f"{token} cannot be used."
            )
        elif len(token) > 1 and token[0] in "'\"`":
            yield _name(token[1:-1]) if token[0] == "`" else token
        elif re.fullmatch(r"\w+", token):
            yield _name(token)
        else:
            raise InputError(f"The condition {condition!r} failed at {token}. {_ADVICE}")


def _check_order(tokens: Sequence[str], columns: dict[str, pl.Series]) -> None:
    """As text, 12/01/2023 would come after 01/01/2024."""
    ordering = {"<", ">", "<=", ">=", "between"}
    for name, column in columns.items():
        beside = (each for pair in pairwise(tokens) if _name(name) in pair for each in pair)
        ordered = any(each.lower() in ordering for each in beside)
        some = column.drop_nulls().head(100)
        if ordered and len(some) and all(_YEAR_LAST.match(str(each)) for each in some):
            raise InputError(
                f"The dates in {name!r}, such as {some[0]!r}, are text, which does not sort by "
                f"time. Say how they are written, as in strptime({_name(name)}, '%d/%m/%Y') >= "
                "DATE '2024-01-31'."
            )


def _name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _as_in_columns(tokens: Sequence[str], columns: dict[str, pl.Series]) -> Iterator[str]:
    """Each value as the column before it holds it: 'cb' as 'CB', '1' as 1, 4 as '4', or a date."""
    column, comparing, in_range = None, False, False
    for before, token in pairwise(["", *tokens]):
        if token[0] == '"':
            column, comparing = columns.get(token[1:-1].replace('""', '"')), False
        elif token.lower() in ("=", "==", "<>", "!=", "in"):
            comparing = True
        elif _ISO_DATE.fullmatch(token) and column is not None and column.dtype.is_temporal():
            kind = "DATE" if token.count(":") == 0 else "TIMESTAMP"
            token = token if before.lower() in _TYPES else f"{kind} {token}"
        elif token[0] == "'" or token[0].isdigit():
            candidates = [*columns.values()] if column is None else [column]
            token = _literal(token, candidates, comparing and column is not None)
        elif token not in "(,":
            comparing = False
        ends = token.lower() in ("and", "or") and not (in_range and token.lower() == "and")
        in_range = token.lower() == "between" or (in_range and token.lower() != "and")
        if token == ")" or ends:
            column = None
        yield token


def _literal(token: str, columns: Sequence[pl.Series], comparing: bool) -> str:
    text = token[1:-1].replace("''", "'") if token[0] == "'" else token
    if comparing and re.fullmatch(r"\d+(?:\.\d+)?", text):
        return text if columns[0].dtype.is_numeric() else f"'{text}'"
    if token[0] != "'" or are_alleles(text):
        return token
    levels: set[str] = {
        level for each in columns if each.dtype == pl.String for level in each.drop_nulls().unique()
    }
    alike = sorted(level for level in levels if fold(level) == fold(text))
    if text in levels or not alike:
        return token
    if len(alike) > 1:
        raise InputError(f"{text!r} could be {' or '.join(map(repr, alike))}. Spell it exactly.")
    return "'{}'".format(alike[0].replace("'", "''"))
