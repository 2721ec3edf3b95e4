"""Parsing a table's columns into numbers and the rest."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from eigenlens.arrays import Indices
from eigenlens.errors import InputError, option
from eigenlens.limits import LONGEST_CELL
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.options import Reading
from eigenlens.table.cells import RawCells, as_text, holds_objects, note_listing, note_on, quoted
from eigenlens.table.parsing import strays
from eigenlens.table.parsing.forms import Form, Parsed, decide_forms, parse_columns
from eigenlens.table.parsing.notation import Qualifier, is_missing
from eigenlens.table.parsing.words import case_notes, count_spellings, tidy_text
from eigenlens.table.table import Decisions
from eigenlens.table.values import Values

_QUALIFIED = {
    Qualifier.BELOW: ("Values below a limit, such as <0.5, were read as half of it", Weight.FIRST),
    Qualifier.ABOVE: ("Values above a limit, such as >100, were read as the limit", Weight.FIRST),
    Qualifier.FLAG: ("Flags after numbers, such as p or *, were passed over", Weight.DETAIL),
    Qualifier.WORD: ("Words among a few whole numbers were read as missing", Weight.FIRST),
}


@dataclass(frozen=True, eq=False)
class ParsedColumns:
    """The columns that are numbers, and the rest."""

    values: Values
    others: dict[str, pl.Series] = field(default_factory=dict)
    spelt: dict[str, pl.Series] = field(default_factory=dict)  # the text of parsed numbers
    forms: dict[str, Form] = field(default_factory=dict)
    parsed: dict[str, Parsed] = field(default_factory=dict)
    mixtures: dict[str, str] = field(default_factory=dict)

    @cached_property
    def texts(self) -> dict[str, pl.Series]:
        """The other columns, whatever their type, as text."""
        return {
            name: as_text(name, each.to_list()) if holds_objects(each) else each.cast(pl.String)
            for name, each in self.others.items()
        }

    @cached_property
    def spellings(self) -> dict[str, Counter[str] | None]:
        return {name: count_spellings(column) for name, column in self.texts.items()}


def parse_cells(cells: RawCells, reading: Reading, like: Decisions | None) -> ParsedColumns:
    if not isinstance(cells.data, pl.DataFrame):
        return ParsedColumns(Values(cells.names, cells.data))
    floats = [
        name for name, dtype in zip(cells.names, cells.data.dtypes, strict=True) if dtype.is_float()
    ]
    with_commas = dict.fromkeys(floats, Form(",")) if cells.decimal == "," else {}
    if len(floats) == len(cells.names):
        return ParsedColumns(Values(cells.names, cells.data), forms=with_commas)
    columns = dict(zip(cells.names, cells.data.get_columns(), strict=True))
    strings = {name: each for name, each in columns.items() if each.dtype == pl.String}
    _check_lengths(cells, strings)
    if like:
        forms = {
            each.name: like.forms.get(each.name, Form()) for each in like.columns if each.numeric
        }
    else:
        forms = decide_forms(cells, list(strings.values()), reading)
    parsed = parse_columns(strings, forms, reading.na, lenient=True)
    mixtures = {}
    for name in [] if like else [name for name, each in parsed.items() if each.strays.size]:
        if gaps := strays.own_gaps(strings[name], forms[name], parsed[name]):
            forms[name] = replace(forms[name], gaps=gaps)
            parsed |= parse_columns(strings, {name: forms[name]}, reading.na, lenient=True)
        elif mixture := strays.mixture(strings[name], forms[name], parsed[name]):
            mixtures[name] = mixture.reason
            del parsed[name]
    numbers = {
        name: pl.Series(name, parsed[name].values) if name in parsed else _stored_numbers(column)
        for name, column in columns.items()
    }
    numeric = {name: column for name, column in numbers.items() if column is not None}
    return ParsedColumns(
        Values(list(numeric), pl.DataFrame(list(numeric.values()))),
        others={name: column for name, column in columns.items() if name not in numeric},
        spelt={name: strings[name] for name in parsed},
        forms=with_commas | {name: forms[name] for name in parsed},
        parsed=parsed,
        mixtures={name: reason for name, reason in mixtures.items() if reason},
    )


def _check_lengths(cells: RawCells, strings: Mapping[str, pl.Series]) -> None:
    for name, column in strings.items():
        if column.estimated_size() > LONGEST_CELL:
            for row in (column.str.len_chars() > LONGEST_CELL).arg_true():
                raise InputError(
                    f"In {cells.name}, {cells.place(row)}, the cell in column {name!r} is longer "
                    f"than the limit of {LONGEST_CELL:,} characters."
                )


def _stored_numbers(column: pl.Series) -> pl.Series | None:
    dtype = column.dtype
    if dtype.is_float() or dtype.is_integer():
        return column.cast(pl.Float64) if dtype == pl.Int128 else column
    if isinstance(dtype, pl.Duration):
        return column.dt.total_microseconds() / 1e6
    if isinstance(dtype, pl.Boolean | pl.Decimal | pl.Null):
        return column.cast(pl.Float64)
    return None


def find_strays(cells: RawCells, found: ParsedColumns, totals: Sequence[int]) -> dict[str, Indices]:
    """The rows of the stray words in each column of numbers."""
    stray_rows = {
        name: rows
        for name, each in found.parsed.items()
        if each.strays.size and (rows := np.setdiff1d(each.strays, totals)).size
    }
    strays.check_rows_of_words(cells, list(stray_rows.values()), len(found.values.names))
    return stray_rows


def tidy_texts(
    cells: RawCells, found: ParsedColumns, reading: Reading, totals: Sequence[int]
) -> dict[str, pl.Series]:
    if not found.others:
        return {}
    gaps = {
        text.strip()
        for name, column in list(found.spelt.items())[:200]
        if (unread := np.isnan(found.parsed[name].values)).sum() > column.null_count()
        for text in column.filter(unread).drop_nulls().unique()
        if is_missing(text)
    }
    gaps |= {cells.gap_mark.strip()} if cells.gap_mark else set()
    texts = {
        name: tidy_text(column, found.spellings[name], reading.na, gaps)
        for name, column in found.texts.items()
    }
    return {
        name: each.clone().scatter(totals, None) if totals else each for name, each in texts.items()
    }


def form_notes(found: ParsedColumns, texts: Mapping[str, pl.Series]) -> Iterator[Note]:
    if any(form.decimal == "," for form in found.forms.values()):
        yield Note("Commas in numbers were read as decimal marks.")
    for mark, meaning in ((".", "decimals"), (",", "thousands")):
        if names := [name for name, form in found.forms.items() if form.assumed == mark]:
            text = f"Numbers like 1{mark}234 in {{}} were read as {meaning}."
            advice = f"If the decimal mark is a comma, use {option('decimal', ',')}."
            yield note_listing(names, text, Weight.MATTERS, advice)
    for unit in dict.fromkeys(form.unit for form in found.forms.values() if form.unit):
        names = [name for name, form in found.forms.items() if form.unit == unit]
        yield note_on(names, f"Read as plain numbers: {listed(names)} ({unit}).")
    if names := [name for name, form in found.forms.items() if form.scaled]:
        text = f"In {listed(names)}, K, M and B were read as thousands, millions and billions."
        yield note_on(names, text)
    yield from _qualifier_notes(found)
    for name, reason in found.mixtures.items():
        yield note_on([name], f"{name} was set aside, since it holds {reason}.", Weight.MATTERS)
    for name, column in texts.items():
        yield from case_notes(name, found.spellings[name], column)
        if strays.in_feet_and_inches(column):
            advice = f"To use it as inches, give {option('feet_inches', name)}."
            yield note_on([name], f"{name} looks like feet and inches.", Weight.MATTERS, advice)


def _qualifier_notes(found: ParsedColumns) -> Iterator[Note]:
    for qualifier, (done, weight) in _QUALIFIED.items():
        counts = {name: each.qualified.get(qualifier, 0) for name, each in found.parsed.items()}
        if not (names := [name for name, count in counts.items() if count]):
            continue
        lead, end, advice = f"{done}: {counted(sum(counts.values()), 'cell')} of", ".", ""
        if qualifier == Qualifier.WORD:
            words = dict.fromkeys(word for name in names for word in found.forms[name].gaps)
            end = f" ({listed(list(map(quoted, words)), 3)})."
            advice = f"To keep them as categories, use {option('categories', names[:3])}."
        note = note_listing(names, lead + " {}.", weight, advice)
        yield replace(note, statement=f"{lead} {listed(names)}{end}")  # only it quotes the words
