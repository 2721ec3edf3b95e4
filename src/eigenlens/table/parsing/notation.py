"""What one cell of text says: a mark for missing, a number with its unit, or a word."""

import math
import re
from collections.abc import Iterable
from datetime import timedelta
from enum import IntEnum
from typing import NamedTuple

TRUTH = "true/false"  # the unit of a cell that says true or false
FEET = "feet and inches"

_MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "null", "(null)", "<na>", "\\n", "missing"}
    | {"-", "--", "---", "–", "—", "−", ".", "..", "...", "…", "?", ":"}
)
# Excel's errors in any language (#DIV/0!, #WERT!, #¡VALOR!, #N/A, #NV), and LibreOffice's.
_ERROR = re.compile(r"#[¡¿]?[^\W\d]+(?:/0)?[!?]|#N/?[ABDV]|#GETTING_DATA|Err:5\d\d", re.IGNORECASE)
_FLAGS = "[bcdefnprsuz]{1,3}"  # Eurostat's: provisional, estimated, confidential…
_FLAGGED_GAP = re.compile(f": {_FLAGS}")
_FLAGGED = re.compile(rf"(.*[0-9])(?: {_FLAGS}| ?\({_FLAGS}\)| ?[*†‡]{{1,3}})")
_BEYOND = re.compile(r"(?:([<≤])|[>≥])=? ?(.+)|([0-9]+)\+")
_MAGNITUDE = re.compile(r"(.*?)(k|K|M|mn|B|bn|T)(\W?)")
_POWERS = {"k": 3, "K": 3, "M": 6, "mn": 6, "B": 9, "bn": 9, "T": 12}
_SPELLINGS = str.maketrans(
    "−–‐－\u00a0\u202f\u2009’０１２３４５６７８９．，％", "----   '0123456789.,%", "\x1a"
)
_TRUTHS = {
    **dict.fromkeys(["true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"], "1"),
    **dict.fromkeys(["false", "falsch", "faux", "falso", "onwaar"], "0"),
}
_COMMA_STYLE_ZERO = " -   "  # as Excel saves it, spaces and all
_INFINITY = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE)


def _digits(decimal: str, thousands: str) -> str:
    lakhs = "(?:,[0-9]{2})*" if thousands == "," else ""
    grouped = rf"[1-9][0-9]{{0,2}}{lakhs}(?:[{thousands} '][0-9]{{3}})+"
    fixed = rf"(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return rf"(?:{fixed})(?:[eE][-+]?[0-9]+)?"


DIGITS = {".": _digits(".", ","), ",": _digits(",", ".")}  # by decimal mark; polars reads them too
TO_PLAIN = {".": {",": "", " ": "", "'": ""}, ",": {".": "", " ": "", "'": "", ",": "."}}

_VALID = {mark: re.compile(pattern) for mark, pattern in DIGITS.items()}
_TO_PLAIN = {mark: str.maketrans(changes) for mark, changes in TO_PLAIN.items()}
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺¢]|USD|EUR|GBP|CHF|JPY|INR|Rs\.?"
MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_NO_UNIT = rf"st|nd|rd|th|(?i:{MONTH})|Q[1-4]|[MW][0-9]{{2}}"  # 3rd, 1 May, 2024Q1
_UNIT = rf"(?!(?:{_NO_UNIT})$)(?:[%‰°]|[^\W\d_])[\w/%°·^]{{0,11}}\.?"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? *(?P<inner>[-+(]?)"
    rf"(?P<digits>{DIGITS['.']}|{DIGITS[',']})"
    r"(?P<close>\)|-(?![^\W\d])|)"  # 5- is negative, and 5-FU a name
    rf" ?(?P<after>{_CURRENCY}|{_UNIT})?"
)
_BARE = re.compile(r"(-?)([0-9]{1,30}(?:[.,][0-9]{1,30})?)")
_PLAIN = r" *+(?:-?(?:0|[1-9][0-9]{0,14}+)(?:[MARK][0-9]++)?+(?:[eE][-+]?[0-9]++)?+)?+"
_PLAIN_LINES = {
    mark: re.compile(rf"{_PLAIN}(?:\n{_PLAIN})*+".replace("MARK", mark)) for mark in ".,"
}
_SURE_MARK = r"[MARK](?:(?<=\b0.)[0-9]|(?<=[0-9].)(?:[0-9]{1,2}|[0-9]{4,})\b)"
_SURE_MARKS = {mark: re.compile(_SURE_MARK.replace("MARK", mark)) for mark in ".,"}
_ACCOUNTING_ZERO = re.compile(rf"({_CURRENCY}) *-|- *({_CURRENCY})")
_IS_CURRENCY = re.compile(_CURRENCY)
_FEET = re.compile(r"([1-8])(?:-|' ?)(0?[0-9]|1[01])(\.[0-9]+)?(?:\"|''|”)?")
_LONGEST_NUMBER = 80


class Qualifier(IntEnum):
    """Why a cell among numbers is not simply its number."""

    STRAY = 1  # it is no number at all
    BELOW = 2  # a limit of detection
    ABOVE = 3
    FLAG = 4
    WORD = 5  # one of the column's own words for missing


class Written(NamedTuple):
    """A number as it was written, before its decimal mark is known."""

    negative: bool
    digits: str
    unit: str

    def value(self, decimal: str) -> float | None:
        if not _VALID[decimal].fullmatch(self.digits):
            return None
        size = float(self.digits.translate(_TO_PLAIN[decimal]))
        return -size if self.negative else size

    def decimal(self) -> str | None:
        """The decimal mark that these digits prove. 1,234 and 12 prove none."""
        fitting = [mark for mark, valid in _VALID.items() if valid.fullmatch(self.digits)]
        return fitting[0] if len(fitting) == 1 else None


def is_missing(cell: str) -> bool:
    """Whether a cell among numbers marks a gap. Python's None does; 'none' may mean zero."""
    bare = cell.strip()
    marked = bare.casefold() in _MISSING or bare == "None" or _ERROR.fullmatch(bare)
    marked = marked or _FLAGGED_GAP.fullmatch(bare)
    return bool(marked) and cell != _COMMA_STYLE_ZERO


def is_currency(unit: str) -> bool:
    return bool(_IS_CURRENCY.fullmatch(unit))


def split_number(cell: str) -> Written | None:
    """-$1,234.50, (12), 45%, 1248 CC or TRUE in its parts; None for anything else."""
    if bare := _BARE.fullmatch(cell):  # by far the commonest case
        return Written(bool(bare[1]), bare[2], "")
    if cell == _COMMA_STYLE_ZERO:
        return Written(False, "0", "")
    cell = cell.strip().translate(_SPELLINGS)
    if len(cell) > _LONGEST_NUMBER:
        return None
    if cell.lower() in _TRUTHS:
        return Written(False, _TRUTHS[cell.lower()], TRUTH)
    if _INFINITY.fullmatch(cell):
        return Written(cell[0] == "-", "1e999", "")
    if zero := _ACCOUNTING_ZERO.fullmatch(cell):
        return Written(False, "0", zero[1] or zero[2])
    if cell[:1] == "(" and cell[-1] == ")":  # an accountant's minus
        cell = "-" + cell[1:-1].strip()
    if not (match := _NUMBER.fullmatch(cell)):
        return None
    signs = match["sign"] + match["inner"] + match["close"]
    is_numbered_word = match["digits"].endswith(".") and match["after"]  # 2. Married
    if signs not in ("", "+", "-", "()") or is_numbered_word:
        return None
    unit = (match["before"] or "") + (match["after"] or "")
    return Written(signs in ("-", "()"), match["digits"], unit)


def split_qualified(cell: str) -> tuple[Written, Qualifier] | None:
    """<0.5, >100, 3+ or 3.98 p: a number, and what is said of it."""
    cell = cell.strip()
    if len(cell) > _LONGEST_NUMBER:
        return None
    if beyond := _BEYOND.fullmatch(cell):
        number = split_number(beyond[2] or beyond[3])
        if number and not number.negative:
            return number, Qualifier.BELOW if beyond[1] else Qualifier.ABOVE
    elif (flagged := _FLAGGED.fullmatch(cell)) and (number := split_number(flagged[1])):
        return number, Qualifier.FLAG
    return None


def split_magnitude(unit: str) -> tuple[str, int]:
    """'$M' as '$' and 6, the power of ten. Other units come back whole, with 0."""
    match = _MAGNITUDE.fullmatch(unit)
    rest = match[1] + match[3] if match else ""
    return (rest, _POWERS[match[2]]) if match and (not rest or is_currency(rest)) else (unit, 0)


def are_plain(cells: Iterable[str], decimal: str) -> bool:
    """Whether each cell is blank, or a bare number that a float holds: no unit, 007 or 1,000."""
    return bool(_PLAIN_LINES[decimal].fullmatch("\n".join(cells)))


def shows_decimal(text: str, mark: str) -> bool:
    """Whether this mark stands somewhere as no separator of thousands could: 1.5 or 0.125."""
    return bool(_SURE_MARKS[mark].search(text))


def unit_key(unit: str) -> str:
    """The same for Kg and kg, or year and years, but not for mW and MW."""
    if len(unit) <= 3:
        return unit if unit[:1] in "mM" else unit.lower()
    return unit.lower().removesuffix("s")


def inches(cell: str) -> float | None:
    """74 for 6-2 or 6'2"."""
    match = _FEET.fullmatch(cell.strip().translate(_SPELLINGS))
    return 12 * int(match[1]) + float(match[2] + (match[3] or "")) if match else None


def spell(number: float) -> str:
    """-999 rather than -999.0."""
    whole = math.isfinite(number) and number == int(number) and abs(number) < 1e16
    return str(int(number)) if whole else repr(float(number))


def clock(duration: timedelta) -> str:
    """30:00:00, as a spreadsheet shows a day and six hours."""
    hours, rest = divmod(abs(duration), timedelta(hours=1))
    return f"{'-' * (duration.days < 0)}{hours}{str(rest)[1:]}"
