"""From cells to a table: numbers parsed, totals and codes taken out, a role for each column."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from eigenlens.arrays import Indices
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight, listed
from eigenlens.options import Reading
from eigenlens.table import roles, strays
from eigenlens.table.cells import Cells, as_text, fold, quoted
from eigenlens.table.codes import find_codes
from eigenlens.table.forms import Form, Parsed, decide_forms, parse_columns
from eigenlens.table.limits import LONGEST_CELL, check_columns
from eigenlens.table.notation import FEET, TRUTH, is_missing, split_number
from eigenlens.table.roles import Column, Verdict
from eigenlens.table.table import Decisions, Table
from eigenlens.table.totals import find_totals
from eigenlens.table.values import Codes, Values
from eigenlens.table.words import tidy_text

_MEASURE: Verdict = "measure", "numbers"


@dataclass
class _Sorted:
    """The columns, sorted into numbers and the rest."""

    values: Values
    others: dict[str, pl.Series] = field(default_factory=dict)
    spelt: dict[str, pl.Series] = field(default_factory=dict)  # the text of parsed numbers
    forms: dict[str, Form] = field(default_factory=dict)
    parsed: dict[str, Parsed] = field(default_factory=dict)
    mixtures: dict[str, str] = field(default_factory=dict)


def interpret(
    cells: Cells, reading: Reading, like: Decisions | None = None, codes: Codes | None = None
) -> Table:
    """`like` keeps the decisions of an earlier part; `codes` only its codes for missing."""
    if not cells.height or not cells.names:
        raise InputError(f"{cells.name} has no {'rows of data' if cells.names else 'columns'}.")
    check_columns(len(cells.names), cells.name)
    found = _sort_columns(cells, reading, like)
    totals, total_notes = _totals(cells, found)
    known = like.codes if like else codes or {}
    values, codes, code_notes = _without_codes(found.values.without({}, totals), reading, known)
    slips = _slips(cells, found, totals)
    texts = _texts(found, reading, totals)
    verdicts = {} if like else _verdicts(cells, found, values, texts, slips)
    columns = _columns(cells, values, texts, verdicts, len(totals))
    if like:
        columns = _with_roles_of(like, columns)
    notes = [*code_notes, *cells.notes, *total_notes, *_form_notes(found, texts)]
    complaints = {
        name: strays.complaint(cells, found.spelt[name], rows) for name, rows in slips.items()
    }
    decisions = Decisions(columns, found.forms, codes)
    return Table(cells, decisions, values, texts, notes, np.array(totals, int), complaints)


def _sort_columns(cells: Cells, reading: Reading, like: Decisions | None) -> _Sorted:
    if not isinstance(cells.data, pl.DataFrame):
        return _Sorted(Values(cells.names, cells.data))
    dtypes = cells.data.dtypes
    if all(dtype.is_float() for dtype in dtypes):
        return _Sorted(Values(cells.names, cells.data))
    columns = dict(zip(cells.names, cells.data.get_columns(), strict=True))
    strings = {name: each for name, each in columns.items() if each.dtype == pl.String}
    _check_lengths(cells, strings)
    if like:
        forms = {
            each.name: like.forms.get(each.name, Form()) for each in like.columns if each.numeric
        }
    else:
        forms = decide_forms(cells, list(strings.values()), reading)
    parsed = parse_columns(strings, forms, reading.na)
    mixtures = {}
    for name in [] if like else [name for name, each in parsed.items() if each.strays.size]:
        if mixture := strays.mixture(strings[name], forms[name], parsed[name]):
            mixtures[name] = mixture.reason
            del parsed[name]
    numbers = {
        name: pl.Series(name, parsed[name].values) if name in parsed else _stored_numbers(column)
        for name, column in columns.items()
    }
    numeric = {name: column for name, column in numbers.items() if column is not None}
    return _Sorted(
        Values(list(numeric), pl.DataFrame(list(numeric.values()))),
        others={name: column for name, column in columns.items() if name not in numeric},
        spelt={name: strings[name] for name in parsed},
        forms={name: forms[name] for name in parsed},
        parsed=parsed,
        mixtures={name: reason for name, reason in mixtures.items() if reason},
    )


def _check_lengths(cells: Cells, strings: Mapping[str, pl.Series]) -> None:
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


def _totals(cells: Cells, found: _Sorted) -> tuple[list[int], list[Note]]:
    if cells.kind == "array":
        return [], []
    texts = [column for column in found.others.values() if column.dtype == pl.String]
    texts += [found.spelt[name] for name, each in found.parsed.items() if each.strays.size]
    return find_totals(cells, texts, found.values)


def _without_codes(
    values: Values, reading: Reading, known: Codes
) -> tuple[Values, Codes, list[Note]]:
    """Take out the user's numeric marks, then those decided earlier, then any that show here."""
    written = [each for each in map(split_number, reading.na) if each and not each.unit]
    numbers = (each.value(each.decimal() or reading.decimal or ".") for each in written)
    marks = [number for number in numbers if number is not None]
    if values.sparse:
        if marks:
            raise InputError(f"A sparse matrix has no missing cells: leave out {option('na')}.")
        return values, {}, []
    values = values.without(dict.fromkeys(values.names, marks) if marks else {})
    by_folded = {fold(name): name for name in values.names} if known else {}
    here = {name: name if name in values.positions else by_folded.get(fold(name)) for name in known}
    values = values.without({ours: known[name] for name, ours in here.items() if ours})
    codes, notes = find_codes(values)
    return values.without(codes), codes, notes


def _slips(cells: Cells, found: _Sorted, totals: Sequence[int]) -> dict[str, Indices]:
    """The rows of the stray words in each column of numbers."""
    slips = {
        name: rows
        for name, each in found.parsed.items()
        if each.strays.size and (rows := np.setdiff1d(each.strays, totals)).size
    }
    strays.check_rows_of_words(cells, list(slips.values()), len(found.values.names))
    return slips


def _texts(found: _Sorted, reading: Reading, totals: Sequence[int]) -> dict[str, pl.Series]:
    if not found.others:
        return {}
    gaps = {
        text.strip()
        for name, column in list(found.spelt.items())[:200]
        for text in column.filter(np.isnan(found.parsed[name].values)).drop_nulls().unique()
        if is_missing(text)
    }
    texts = {}
    for name, column in found.others.items():
        if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
            column = as_text(name, column.to_list())
        texts[name] = tidy_text(column, reading.na, gaps)
        if totals:
            texts[name] = texts[name].scatter(totals, None)
    return texts


def _verdicts(
    cells: Cells,
    found: _Sorted,
    values: Values,
    texts: Mapping[str, pl.Series],
    slips: Mapping[str, Indices],
) -> dict[str, Verdict]:
    """The role and reason of every column but the plainest measures. Later ones prevail."""
    verdicts: dict[str, Verdict] = {
        name: ("measure", _form_reason(form)) for name, form in found.forms.items()
    }
    for name, rows in slips.items():
        word = quoted(found.spelt[name][int(rows[0])])
        verdicts[name] = "measure", f"numbers, but {cells.place(rows[0])} holds {word}"
    if cells.kind != "array":
        with_unit = {name for name, form in found.forms.items() if form.unit}
        verdicts |= {n: v for n, v in roles.number_roles(values) if n not in with_unit}
    verdicts |= dict(roles.constants(values))
    for name in [name for name, form in found.forms.items() if form.code_like and not form.unit]:
        column = found.spelt[name].drop_nulls()
        verdicts[name] = roles.identifier_role(column.n_unique(), len(column), cells.height)

    for name, column in texts.items():
        verdicts[name] = _other_verdict(found.others[name].dtype, column, found.mixtures.get(name))
    return verdicts


def _other_verdict(dtype: pl.DataType, text: pl.Series, mixture: str | None) -> Verdict:
    if mixture:
        return "unused", mixture
    if dtype.is_temporal():
        return roles.DATES
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return "unused", "lists or other objects"
    if strays.in_feet_and_inches(text):
        return "unused", f"like feet and inches, which {option('feet_inches', text.name)} converts"
    return roles.text_role(text)


def _form_reason(form: Form) -> str:
    if form.unit == TRUTH:
        return "true or false, as 1 or 0"
    if form.unit == FEET:
        return "feet and inches, as inches"
    reason = f"numbers in {form.unit}" if form.unit else "numbers"
    return reason + (", with decimal commas" if form.decimal == "," else "")


def _columns(
    cells: Cells,
    values: Values,
    texts: Mapping[str, pl.Series],
    verdicts: Mapping[str, Verdict],
    totals: int,
) -> list[Column]:
    summary = values.summary
    with np.errstate(invalid="ignore", divide="ignore"):
        means = (summary.total / summary.count).tolist()
    gaps = (cells.height - totals - summary.count).tolist()
    columns = {
        name: Column(
            name,
            *verdicts.get(name, _MEASURE),
            missing,
            mean if math.isfinite(mean) else None,
            True,
        )
        for name, missing, mean in zip(values.names, gaps, means, strict=True)
    }
    for name, text in texts.items():
        verdict = verdicts.get(name, roles.EMPTY)
        columns[name] = Column(name, *verdict, text.null_count() - totals, None, False)
    return [columns[name] for name in cells.names]


def _with_roles_of(like: Decisions, columns: Sequence[Column]) -> list[Column]:
    earlier = {column.name: column for column in like.columns}
    return [
        replace(column, role=first.role, reason=first.reason)
        if (first := earlier.get(column.name))
        else replace(column, role="unused", reason="not in the first part")
        for column in columns
    ]


def _form_notes(found: _Sorted, texts: Mapping[str, pl.Series]) -> list[Note]:
    notes = []
    if any(form.decimal == "," for form in found.forms.values()):
        notes.append(Note("Commas in numbers were read as decimal marks."))
    by_unit = defaultdict(list)
    for name, form in found.forms.items():
        by_unit[form.unit].append(name)
    if units := [f"{listed(names)} ({unit})" for unit, names in by_unit.items() if unit]:
        notes.append(Note(f"Read as plain numbers: {listed(units)}."))
    for name, reason in found.mixtures.items():
        notes.append(Note(f"{name} was set aside, since it holds {reason}.", Weight.MATTERS))
    for name in [name for name, text in texts.items() if strays.in_feet_and_inches(text)]:
        advice = f"To use it as inches, give {option('feet_inches', name)}."
        notes.append(Note(f"{name} looks like feet and inches. {advice}", Weight.MATTERS))
    return notes
