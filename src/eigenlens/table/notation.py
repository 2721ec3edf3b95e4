"""What one cell of text says: a mark for missing, a number with its unit, or a word."""

import math
import re
from typing import NamedTuple

TRUTH = "true/false"  # the unit of a cell that says true or false
FEET = "feet and inches"

_MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "null", "(null)", "<na>", "\\n", "missing"}
    | {"-", "--", "---", "–", "—", "−", ".", "..", "...", "…", "?"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
_SPELLINGS = str.maketrans(
    "−–‐－\u00a0\u202f\u2009’０１２３４５６７８９．，％", "----   '0123456789.,%"
)
_TRUTHS = {"true": "1", "false": "0"}
_INFINITY = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE)


def _digits(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:[{thousands}][0-9]{{2}})*(?:[{thousands} '][0-9]{{3}})+)"
    fixed = rf"(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return rf"(?:{fixed})(?:[eE][-+]?[0-9]+)?"


DIGITS = {".": _digits(".", ","), ",": _digits(",", ".")}  # by decimal mark; polars reads them too
TO_PLAIN = {".": {",": "", " ": "", "'": ""}, ",": {".": "", " ": "", "'": "", ",": "."}}

_VALID = {mark: re.compile(pattern) for mark, pattern in DIGITS.items()}
_TO_PLAIN = {mark: str.maketrans(changes) for mark, changes in TO_PLAIN.items()}
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺¢]|USD|EUR|GBP|CHF|JPY|INR|Rs\.?"
_UNIT = r"(?!(?:st|nd|rd|th)$)(?:[%‰°]|[^\W\d_])[\w/%°·^]{0,11}\.?"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? *(?P<inner>[-+(]?)"
    rf"(?P<digits>{DIGITS['.']}|{DIGITS[',']})(?P<close>[-)]?) ?(?P<after>{_CURRENCY}|{_UNIT})?"
)
_BARE = re.compile(r"(-?)([0-9]{1,30}(?:[.,][0-9]{1,30})?)")
_IS_CURRENCY = re.compile(_CURRENCY)
_FEET = re.compile(r"([1-8])(?:-|' ?)(0?[0-9]|1[01])(\.[0-9]+)?(?:\"|''|”)?")
_LONGEST_NUMBER = 80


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
    cell = cell.strip()
    return cell.casefold() in _MISSING or cell == "None"


def is_currency(unit: str) -> bool:
    return bool(_IS_CURRENCY.fullmatch(unit))


def split_number(cell: str) -> Written | None:
    """-$1,234.50, (12), 45%, 1248 CC or TRUE in its parts; None for anything else."""
    if bare := _BARE.fullmatch(cell):  # by far the commonest case
        return Written(bool(bare[1]), bare[2], "")
    cell = cell.strip().translate(_SPELLINGS)
    if len(cell) > _LONGEST_NUMBER:
        return None
    if cell.lower() in _TRUTHS:
        return Written(False, _TRUTHS[cell.lower()], TRUTH)
    if _INFINITY.fullmatch(cell):
        return Written(cell[0] == "-", "1e999", "")
    if cell[:1] == "(" and cell[-1] == ")":  # an accountant's minus
        cell = "-" + cell[1:-1].strip()
    if not (match := _NUMBER.fullmatch(cell)):
        return None
    signs = match["sign"] + match["inner"] + match["close"]
    if signs not in ("", "+", "-", "()"):
        return None
    unit = (match["before"] or "") + (match["after"] or "")
    return Written(signs in ("-", "()"), match["digits"], unit)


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
