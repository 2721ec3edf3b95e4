"""Numbers such as -999 that stand for a missing value."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.errors import option
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.table.notation import spell
from eigenlens.table.values import Values

_NINES = [10.0**digits - 1 for digits in range(3, 10)]
_NOTORIOUS = [-code for code in (*_NINES, 999.9, 999.99, 9999.9, 999.25, 32768)]
_LIKELY = [-99, -99.9, -99.99, -200, -777, -888, -7777, -8888, 999.9, 9999.9, *_NINES]
_POSSIBLE = [-9, 99]
_OFTEN_REAL = [-1, -100, -1000]


@dataclass(frozen=True)
class _Suspect:
    """A code that is a column's least or greatest value, and stands apart from the others."""

    column: str
    code: float
    count: int
    far: bool  # too far from the other values to be one of them
    negative_alone: bool  # the column's only negative value


def find_codes(values: Values) -> tuple[dict[str, list[float]], list[Note]]:
    """Each column's unmistakable codes, with notes on those and on the doubtful ones."""
    suspects = _suspects(values)
    columns_with = Counter(each.code for each in suspects if each.far or each.negative_alone)
    proven = {each.code for each in suspects if _unmistakable(each, columns_with[each.code])}
    codes, groups = defaultdict(list), defaultdict(list)
    for each in suspects:
        sure = each.code in proven and (each.code < 0 or each.far)
        groups[each.code, sure].append(each)
        if sure:
            codes[each.column].append(each.code)
    return dict(codes), [_note(group, sure) for (_, sure), group in groups.items()]


def _suspects(values: Values) -> list[_Suspect]:
    known = np.array(_NOTORIOUS + _LIKELY + _POSSIBLE + _OFTEN_REAL, float)
    found = []
    for sign, ends in ((-1, values.summary.low), (1, values.summary.high)):
        codes = known[known * sign > 0]
        stored = codes.astype(ends.dtype)  # -999.9 is another number in single precision
        for position in np.flatnonzero(np.isin(ends, stored)):
            code = float(codes[stored == ends[position]][0])
            found.append(_suspect(values, values.names[position], code))
    return [suspect for suspect in found if suspect]


def _suspect(values: Values, name: str, code: float) -> _Suspect | None:
    column = values.column(name)
    is_code = column == code
    rest = column[~is_code & np.isfinite(column)]
    if not rest.size:
        return _Suspect(name, code, int(is_code.sum()), False, False) if code <= -99 else None
    # Seen from the code, the other values lie between `gap` and `gap + span` away.
    gap, span = np.abs(rest - code).min(), np.ptp(rest)
    negative_alone = code < 0 and rest.min() >= 0
    if code == -1:
        apart = negative_alone and gap > 2 and span > 0
    else:
        apart = (
            gap > span or (negative_alone and gap > 0) or (code in _NOTORIOUS and gap > span / 4)
        )
    far = span > 0 and gap > (3 if code < 0 else 7) * span
    return _Suspect(name, code, int(is_code.sum()), far, negative_alone) if apart else None


def _unmistakable(suspect: _Suspect, columns: int) -> bool:
    """The more ordinary the number, the more evidence it takes."""
    if suspect.code in _NOTORIOUS:
        return suspect.far or suspect.negative_alone
    if suspect.code in _LIKELY:
        repeated = suspect.count >= 3 or (suspect.count >= 2 and columns >= 2) or columns >= 3
        return repeated and (suspect.far or (suspect.negative_alone and columns >= 2))
    if suspect.code in _POSSIBLE:
        return columns >= 3 and suspect.count >= 2 and (suspect.far or suspect.negative_alone)
    return False


def _note(group: Sequence[_Suspect], sure: bool) -> Note:
    code = spell(group[0].code)
    cells = counted(sum(each.count for each in group), "cell")
    where = f"{cells} of {listed([each.column for each in group])}"
    if sure:
        return Note(f"{code} was read as a mark for missing, in {where}.", Weight.FIRST)
    return Note(
        f"{code} stands apart from the other values in {where}, and was kept. "
        f"If it means missing, use {option('na', code)}.",
        Weight.MATTERS,
    )
