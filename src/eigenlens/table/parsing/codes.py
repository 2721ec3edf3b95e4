"""Numbers such as -999 that stand for a missing value."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.errors import option
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.table.cells import fold, note_listing, note_on
from eigenlens.table.parsing.notation import spell
from eigenlens.table.values import Codes, Values

_NINES = [10.0**digits - 1 for digits in range(3, 10)]
NOTORIOUS_CODES = [-code for code in (*_NINES, 999.9, 999.99, 9999.9, 999.25, 32768)]
_SURVEY = [777, 888, 997, 998, 7777, 8888, 9997, 9998]
_LIKELY = [-99, -99.9, -99.99, -200, 999.9, 9999.9, *_NINES, *_SURVEY, *(-code for code in _SURVEY)]
_POSSIBLE = [-7, -8, -9, -77, -88, -98, 97, 98, 99, -1]
_OFTEN_REAL = [-100, -1000]
_FEWEST_MARKERS = 30
KNOWN_CODES = np.array(NOTORIOUS_CODES + _LIKELY + _POSSIBLE + _OFTEN_REAL, float)


@dataclass(frozen=True)
class _Suspect:
    """A code that lies beyond a column's other values, and apart from them."""

    column: str
    code: float
    count: int
    far: bool  # too far from the other values to be one of them
    negative_alone: bool  # negative, where no ordinary value is


def find_codes(values: Values) -> tuple[dict[str, list[float]], list[Note]]:
    """Each column's unmistakable codes, with notes on those and on the doubtful ones."""
    if genotypes := _uncalled_genotypes(values):
        note = _note([each for each in genotypes if each.count], True)
        return {each.column: [-1.0] for each in genotypes}, [note]
    suspects = list(_suspects(values))
    tally = Counter(each.code for each in suspects if each.far or each.negative_alone)
    chance = {code: _by_chance(values, code) for code in {each.code for each in suspects}}
    proven = {
        each.code for each in suspects if _unmistakable(each, tally[each.code] - chance[each.code])
    }
    codes, groups = defaultdict(list), defaultdict(list)
    for each in suspects:
        sure = each.code in proven and (each.code < 0 or each.far)
        if sure or tally[each.code] >= chance[each.code]:
            groups[each.code, sure].append(each)
        if sure:
            codes[each.column].append(each.code)
    return dict(codes), [_note(group, sure) for (_, sure), group in groups.items()]


def _uncalled_genotypes(values: Values) -> list[_Suspect]:
    """Among many columns that count 0, 1 or 2 alleles, -1 is a call that failed."""
    low, high = values.summary.low, values.summary.high
    small = (low >= -1) & (high <= 2)
    telling = np.count_nonzero(small & (low == -1) & (high == 2))
    mostly_small = small.sum() >= max(_FEWEST_MARKERS, 0.9 * len(low))
    if not mostly_small or 4 * telling < max(np.sum(low == -1), 4):
        return []
    names = [values.names[position] for position in np.flatnonzero(small).tolist()]
    calls = values.take(names)
    failed = np.count_nonzero(calls == -1, axis=0)
    if np.any(calls[:100] % 1 > 0) or failed.sum() > 0.2 * calls.size:  # a scale from -1 to 2
        return []
    return [
        _Suspect(name, -1, count, False, True)
        for name, count in zip(names, failed.tolist(), strict=True)
    ]


def _by_chance(values: Values, code: float) -> int:
    """Among thousands of skewed columns some end in 999, as others do in 995 or 1003."""
    ends = values.summary.low if code < 0 else values.summary.high
    if code == -1:
        return 3 * int(np.count_nonzero((ends < -1) & (ends >= -3)))
    near = (np.abs(ends - code) <= 20) & ~np.isin(ends, KNOWN_CODES.astype(ends.dtype))
    return int(np.count_nonzero(near)) // 3 if abs(code) > 50 else 0


def _suspects(values: Values) -> Iterator[_Suspect]:
    for sign, ends in ((-1, values.summary.low), (1, values.summary.high)):
        codes = KNOWN_CODES[KNOWN_CODES * sign > 0]
        stored = codes.astype(ends.dtype)  # -999.9 is another number in single precision
        for position in _ending_in_code(values, ends, stored).tolist():
            name = values.names[position]
            column = values.column(name)
            is_code = np.isin(column, stored)
            rest = column[~is_code & np.isfinite(column)]
            for value, count in zip(*np.unique(column[is_code], return_counts=True), strict=True):
                if suspect := _suspect(name, float(codes[stored == value][0]), int(count), rest):
                    yield suspect


def _ending_in_code(values: Values, ends: Array, codes: Array) -> Indices:
    """The columns that end in a code, unless their first rows show ordinary values near it."""
    positions = np.flatnonzero(np.isin(ends, codes))
    if not positions.size:
        return positions
    first, end = values.rows(0, 30)[:, positions], ends[positions]
    near = (np.abs(first - end) <= _least_gap(end)) & ~np.isin(first, codes)
    return np.compress(~near.any(axis=0), positions)


def _least_gap(code: Array | float) -> Array:
    return np.asarray(np.maximum(np.abs(code) / 2, np.where(code == -1, 1.5, 2)))


def _suspect(name: str, code: float, count: int, rest: Array) -> _Suspect | None:
    if not rest.size:
        return _Suspect(name, code, count, False, False) if code <= -200 else None
    gap, span = rest.min() - code if code < 0 else code - rest.max(), np.ptp(rest)
    negative_alone = code < 0 and rest.min() >= 0
    if gap <= _least_gap(code) or (span == 0 and abs(code) <= 100):
        return None
    if gap > span or negative_alone or code in NOTORIOUS_CODES:
        far = span > 0 and gap > (3 if code < 0 else 7) * span
        return _Suspect(name, code, count, bool(far), bool(negative_alone))
    return None


def _unmistakable(suspect: _Suspect, columns: int) -> bool:
    """The more ordinary the number, the more evidence it takes."""
    if suspect.code in NOTORIOUS_CODES:
        return suspect.far or suspect.negative_alone
    if suspect.code in _LIKELY:
        repeated = suspect.count >= 3 or (suspect.count >= 2 and columns >= 2) or columns >= 3
        return repeated and (suspect.far or (suspect.negative_alone and columns >= 2))
    if suspect.code in _POSSIBLE:
        return columns >= 3 and suspect.count >= 2 and (suspect.far or suspect.negative_alone)
    return False


def _note(group: Sequence[_Suspect], sure: bool) -> Note:
    code, names = spell(group[0].code), [each.column for each in group]
    cells = counted(sum(each.count for each in group), "cell")
    if sure:
        text, weight = f"{code} was read as a mark for missing, in {cells} of {{}}.", Weight.FIRST
        advice = f"If it is a true value, use {option('keep_codes', True)}."
    else:
        text = f"{code} stands apart from the other values in {cells} of {{}}, and was kept."
        weight, advice = Weight.MATTERS, f"If it means missing, use {option('na', code)}."
    return note_listing(names, text, weight, advice)


def codes_met(values: Values, known: Codes) -> tuple[dict[str, list[float]], list[Note]]:
    """Which of the codes that were decided on other rows occur in these."""
    by_folded = {fold(name): name for name in values.names} if known else {}
    low, high, met = values.summary.low, values.summary.high, {}
    for given, codes in known.items():
        if name := given if given in values.positions else by_folded.get(fold(given)):
            at, stored = values.positions[name], np.array(codes, low.dtype)
            if ((low[at] <= stored) & (stored <= high[at])).any():
                met[name] = np.compress(np.isin(stored, values.column(name)), codes).tolist()
    found = [f"{spell(code)} in {name}" for name, codes in met.items() for code in codes]
    text = f"Read as marks for missing: {listed(found)}."
    return met, [note_on(list(met), text, Weight.FIRST)] if found else []
