"""How each column of text writes its numbers: decided on a sample, then applied to every cell."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from eigenlens.arrays import Array, Indices
from eigenlens.errors import InputError, option
from eigenlens.options import Reading
from eigenlens.table.cells import RawCells, fold, match_name, quoted, stacks
from eigenlens.table.parsing import notation
from eigenlens.table.parsing.notation import (
    FEET,
    TRUTH,
    Qualifier,
    Written,
    is_missing,
    split_magnitude,
    split_number,
    split_qualified,
    unit_key,
)

_SAMPLE_CELLS = 100_000


@dataclass(frozen=True)
class Form:
    decimal: str = "."
    unit: str = ""
    code_like: bool = False  # leading zeros, or more digits than a float holds
    assumed: str | None = None  # the mark in cells like 1,234, if nothing in the file explains it
    scaled: bool = False  # K, M and B are thousands, millions and billions
    gaps: tuple[str, ...] = ()  # words that stand for no number, folded


@dataclass(frozen=True, eq=False)
class Parsed:
    values: Array  # NaN where a cell is missing or stray
    strays: Indices  # rows that hold neither a number of this form nor a mark for missing
    qualified: Mapping[Qualifier, int]  # how many cells say more than their values do


@dataclass(frozen=True)
class _Sample:
    """What some of a column's cells show."""

    unit: str
    code_like: bool
    proven: str | None  # the decimal mark, if any cell can be read in only one way
    doubtful: str | None  # a cell such as 1.234, which can be read in two
    mostly_numbers: bool  # else its marks say nothing of the other columns
    has_hundreds: bool  # a cell such as 950, beside which 1.234 looks like thousands
    scaled: bool = False


def decide_forms(
    cells: RawCells, columns: Sequence[pl.Series], reading: Reading
) -> dict[str, Form]:
    """The form of each of these text columns, but for those that show words and no number."""
    size = min(max(_SAMPLE_CELLS // max(len(columns), 1), 20), 1000)
    marks = frozenset(map(fold, reading.na))
    sampled = {column.name: _sample(column, size, marks) for column in columns}
    samples = {name: sample for name, sample in sampled.items() if sample}
    proven = {
        sample.proven
        for name, sample in samples.items()
        if sample.proven and sample.mostly_numbers and name not in cells.stored_numbers
    }
    if cells.decimal:  # some columns were so plainly written that they are numbers already
        proven.add(cells.decimal)
    forms = {}
    for name, sample in samples.items():
        decimal = "." if name in cells.stored_numbers else sample.proven or reading.decimal
        assumed = None if decimal or proven else _assumed_mark(sample.doubtful, cells.separator)
        decimal = decimal or _likely_decimal(cells, name, sample, proven)
        forms[name] = Form(decimal, sample.unit, sample.code_like, assumed, sample.scaled)
    in_feet = {
        match_name(name, cells.names, f"{cells.name} has no column") for name in reading.feet_inches
    }
    for column in columns:
        if column.name in in_feet and any(map(notation.inches, column.drop_nulls())):
            forms[column.name] = Form(unit=FEET)
    return forms


def _sample(column: pl.Series, size: int, marks: frozenset[str]) -> _Sample | None:
    if len(column) > 10 * size:
        column = column.drop_nulls().gather_every(max(column.count() // size, 1))
    present = list(filter(None, column.to_list()))
    present = present[:: max(len(present) // size, 1)]
    if not marks and (plain := _plain_sample(present)):
        return plain
    distinct = {text for text in set(present) if not is_missing(text)}
    if distinct and not marks and not any(map(_number_in, distinct)):
        return None
    texts = [text for text in present if text in distinct]
    texts = [text for text in texts if fold(text) not in marks] if marks else texts
    numbers = [number for number in map(split_number, texts) if number]
    units = Counter(number.unit for number in numbers)
    # The s of 3.9 s is a flag among bare numbers, and a unit otherwise.
    flags = "" in units or (len(units) > 1 and not units.keys() <= {"d", "s"})
    numbers = [number for text in texts if (number := _number_in(text, flags))]
    if texts and not numbers:
        return None
    if scaled := _are_scaled(numbers):
        numbers = [each._replace(unit=split_magnitude(each.unit)[0]) for each in numbers]
    units = Counter(number.unit for number in numbers if number.digits != "0" or number.unit)
    marked = [number for number in numbers if "." in number.digits or "," in number.digits]
    mostly_numbers = 2 * len(numbers) > len(texts)
    proofs = Counter(filter(None, map(Written.decimal, marked)))
    return _Sample(
        unit=max(units, key=units.__getitem__, default=""),
        code_like=not marked and _like_codes([number.digits for number in numbers]),
        proven=max(proofs, key=proofs.__getitem__, default=None),
        doubtful=marked[0].digits if marked and mostly_numbers else None,
        mostly_numbers=mostly_numbers,
        has_hundreds=any(len(each.digits) == 3 and each.digits.isdigit() for each in numbers),
        scaled=scaled,
    )


def _number_in(text: str, flags: bool = False) -> Written | None:
    plain = split_number(text)
    qualified = split_qualified(text) if flags or not plain else None
    return qualified[0] if qualified else plain


def _are_scaled(numbers: Sequence[Written]) -> bool:
    """Alone, K may be kelvin and M molar. Beside each other, a currency or hundreds, not."""
    split = {unit: split_magnitude(unit) for unit in {number.unit for number in numbers}}
    rests, powers = {rest for rest, _ in split.values()}, {power for _, power in split.values()}
    if len(rests) != 1 or powers == {0}:
        return False
    if len(powers - {0}) > 1 or rests != {""}:
        return True
    sizes = [
        [n.value(n.decimal() or ".") or 0 for n in numbers if bool(n.unit) == has]
        for has in (False, True)
    ]
    return bool(sizes[0]) and bool(np.median(sizes[0]) > 5 * np.median(sizes[1]))


def _plain_sample(cells: Sequence[str]) -> _Sample | None:
    """What `_sample` would find in the commonest columns, without a step for each cell."""
    text = "\n".join(cells)
    mark = "," if "," in text else "." if "." in text else None
    if notation.are_plain(cells, mark or ".") and (not mark or notation.shows_decimal(text, mark)):
        return _Sample("", False, mark, None, True, False)
    return None


def _like_codes(digits: Sequence[str]) -> bool:
    """One 05 among numbers of several widths is only a way of typing five."""
    padded = sum(len(each) > 1 and each[0] == "0" for each in digits)
    if len(set(map(len, digits))) == 1:
        return padded > 0 or len(digits[0]) > 15
    return padded > len(digits) / 4


def _assumed_mark(doubtful: str | None, separator: str | None) -> str | None:
    """Nobody doubts 1.234 in a comma-separated file."""
    if doubtful and "," in doubtful:
        return ","
    return "." if doubtful and separator != "," else None


def _likely_decimal(cells: RawCells, name: str, sample: _Sample, proven: set[str]) -> str:
    """The decimal mark of a column that proves none, from the rest of the file."""
    if len(proven) == 1:
        return next(iter(proven))
    if not sample.doubtful or (cells.separator == "," and not proven):
        return "."
    if "." in sample.doubtful and cells.separator != ";" and not sample.has_hundreds:
        return "."
    raise InputError(
        f"In {cells.name}, {quoted(sample.doubtful)} in column {name!r} could be a decimal or a "
        f"number of thousands. Name the decimal mark: {option('decimal', '.')} or "
        f"{option('decimal', ',')}."
    )


def parse_columns(
    columns: Mapping[str, pl.Series],
    forms: Mapping[str, Form],
    marks: Sequence[str],
    *,
    lenient: bool = False,
) -> dict[str, Parsed]:
    """The numbers of each column that has a form. `marks` are further words for missing.

    Unless `lenient`, a cell such as <0.5, which says more than a number can, is a stray.
    """
    by_form = defaultdict(list)
    for name, form in forms.items():
        if name in columns:
            by_form[form].append(columns[name])
    parsed, folded = {}, frozenset(map(fold, marks))
    for form, alike in by_form.items():
        for group, stack in stacks(alike):
            values, said = (each.reshape(len(group), -1) for each in _parse(stack, form, folded))
            for position, column in enumerate(group):
                rows = np.flatnonzero(said[position])
                kinds = said[position, rows] if lenient else np.full(len(rows), Qualifier.STRAY)
                tally = Counter(map(Qualifier, kinds[kinds > Qualifier.STRAY].tolist()))
                parsed[column.name] = Parsed(
                    values[position], rows[kinds == Qualifier.STRAY], tally
                )
    return parsed


def _parse(texts: pl.Series, form: Form, marks: frozenset[str]) -> tuple[Array, NDArray[np.uint8]]:
    """Polars reads the regular cells, and Python each distinct one of the others.

    Beside each value is its `Qualifier`, or 0.
    """
    numbers = _parse_regular(texts, form)
    values, said = numbers.to_numpy(writable=True), np.zeros(len(texts), np.uint8)
    rows = (numbers.is_null() & texts.is_not_null()).arg_true()
    if len(rows):
        others = texts.gather(rows)
        distinct = others.unique()
        read = np.array([_parse_cell(text, form, marks) for text in distinct], float)
        found = read[others.replace_strict(distinct, range(len(distinct))).to_numpy()]
        values[rows.to_numpy()], said[rows.to_numpy()] = found.T
    return values, said


def _parse_regular(texts: pl.Series, form: Form) -> pl.Series:
    if form.unit in (FEET, TRUTH):
        return pl.Series(dtype=pl.Float64).extend_constant(None, len(texts))
    if not form.unit and (form.decimal == "." or not texts.str.contains(".", literal=True).any()):
        pointed = texts.str.replace(",", ".", literal=True) if form.decimal == "," else texts
        plain = _unpadded(pointed).cast(pl.Float64, strict=False)
        if plain.null_count() - texts.null_count() < len(texts) // 4:
            return plain
    text = pl.first().str.strip_chars()
    bare = text.str.strip_prefix(form.unit).str.strip_suffix(form.unit).str.strip_chars()
    regular = bare.str.contains(f"^-?{notation.DIGITS[form.decimal]}$")
    if form.unit:
        regular &= bare != text
    number = bare.str.replace_many(notation.TO_PLAIN[form.decimal]).cast(pl.Float64, strict=False)
    return texts.to_frame().select(pl.when(regular).then(number)).to_series()


def _unpadded(texts: pl.Series) -> pl.Series:
    return texts.str.strip_chars_start(" ") if texts.str.starts_with(" ").any() else texts


def _parse_cell(text: str, form: Form, marks: frozenset[str]) -> tuple[float, int]:
    if is_missing(text) or fold(text) in marks or text.strip() == form.unit:
        return math.nan, 0
    if fold(text) in form.gaps:
        return math.nan, Qualifier.WORD
    value = notation.inches(text) if form.unit == FEET else _value(split_number(text), form)
    if value is not None:
        return value, 0
    number, qualifier = split_qualified(text) or (None, Qualifier.STRAY)
    if (value := _value(number, form)) is None:
        return math.nan, Qualifier.STRAY
    return value / 2 if qualifier == Qualifier.BELOW else value, qualifier


def _value(number: Written | None, form: Form) -> float | None:
    if number is None or (value := number.value(form.decimal)) is None:
        return None
    unit, power = split_magnitude(number.unit) if form.scaled else (number.unit, 0)
    needs_no_unit = value == 0 or notation.is_currency(form.unit)
    if unit_key(unit) == unit_key(form.unit) or (not unit and needs_no_unit):
        return float(Decimal(repr(value)).scaleb(power)) if power else value
    return None
