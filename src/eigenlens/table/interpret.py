"""From cells to a table: numbers parsed, totals and codes taken out, a role for each column."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from eigenlens.arrays import is_sparse
from eigenlens.errors import InputError, option
from eigenlens.limits import check_columns
from eigenlens.notes import Note
from eigenlens.options import Reading
from eigenlens.table import roles
from eigenlens.table.cells import Block, RawCells, distinct_names, fold
from eigenlens.table.parsing import strays
from eigenlens.table.parsing.codes import codes_met, find_codes
from eigenlens.table.parsing.columns import (
    ParsedColumns,
    find_strays,
    form_notes,
    parse_cells,
    tidy_texts,
)
from eigenlens.table.parsing.forms import Form
from eigenlens.table.parsing.notation import split_number
from eigenlens.table.parsing.totals import find_totals, may_name_totals
from eigenlens.table.parsing.vectors import find_vectors
from eigenlens.table.roles import MEASURE, Column, Verdict
from eigenlens.table.table import Decisions, Table
from eigenlens.table.values import Codes, Joined, Values
from eigenlens.table.verdicts import find_verdicts

_LONGEST_SHORT_VECTOR = 4  # a position or a colour, rather than an embedding


def interpret(
    cells: RawCells,
    reading: Reading,
    like: Decisions | None = None,
    codes: Codes | None = None,
    totals: Sequence[int] | None = None,
) -> Table:
    """What is given is not worked out from these cells.

    `like` has all that was decided of the whole table, `codes` only its numbers that mean missing,
    and `totals` the rows here that sum up others.
    """
    if not cells.height or not cells.names:
        raise InputError(f"{cells.name} has no {'rows of data' if cells.names else 'columns'}.")
    check_columns(len(cells.names), cells.name)
    blocks = [cells.block] if cells.block else find_vectors(cells)
    spread = {block.name for block in blocks if block.shape}
    plain, in_blocks = cells, sum(len(block.names) for block in blocks)
    if spread:
        frame = cells.data.drop(spread)
        plain = replace(cells, names=frame.columns, data=frame)
    if plain.names:
        table = replace(_interpret(plain, reading, like, codes, totals, in_blocks), cells=cells)
    else:
        table = Table(
            cells, Decisions([], {}, {}), Values([], None), {}, cells.notes, np.zeros(0, int)
        )
    table = _with_blocks(table, blocks, like) if blocks else table
    table = _as_declared(table) if cells.declared else table
    named = reading.categories
    if named and reading.join is not None:  # the others are declared once they have been joined
        own = {fold(each.name) for each in table.columns}
        named = [name for name in named if fold(name) in own]
    return replace(table.with_categories(named) if named else table, reading=reading)


def with_forms(table: Table, fitted: Mapping[str, Form]) -> Table:
    """Read as the fitted rows were: a few new rows alone cannot show that 1.2M is millions."""
    changed = {}
    for name, form in fitted.items():
        name = table.find(name).name
        own = table.decisions.forms.get(name)
        if own and not own.assumed:
            form = replace(form, decimal=own.decimal)
        if own and not (own.unit or own.scaled):  # bare numbers are in the fitted unit
            form = replace(form, unit="")
        is_text = name in table.cells.names and (own or name in table.texts)
        if is_text and (own is None or replace(own, code_like=False, assumed=None) != form):
            changed[name] = form
    if not changed:
        return table
    known = table.with_columns({name: {"numeric": True} for name in changed}).decisions
    like = replace(known, forms={**known.forms, **changed})
    return interpret(table.cells, table.reading, like, totals=table.set_aside.tolist())


def _as_declared(table: Table) -> Table:
    """With the roles that the file itself gives its numbers."""
    declared, reason = table.cells.declared, "as the file declares"
    coded = [
        each.name
        for each in table.columns
        if each.numeric and declared.get(each.name) == "category"
    ]
    table = table.with_categories(coded, reason)
    changes = {
        each.name: {"role": role, "reason": reason}
        for each in table.columns
        if (role := declared.get(each.name)) == "unused" or (role and each.role == "measure")
    }
    return table.with_columns(changes)


def _with_blocks(table: Table, blocks: Sequence[Block], like: Decisions | None) -> Table:
    """A block that outweighs the other measures is analysed alone, and they are set beside it."""
    columns, parts = list(table.columns), [table.values]
    main = max(blocks, key=lambda block: len(block.names))
    measures = sum(column.role == "measure" for column in columns)
    alone = not main.shape or len(main.names) > max(measures, _LONGEST_SHORT_VECTOR)
    columns = list(map(roles.as_supplementary, columns)) if alone else columns
    notes = list(table.notes)
    for block in blocks:
        check_columns(len(block.names), table.name)
        names, renamed = distinct_names([*(column.name for column in columns), *block.names])
        values = Values(names[len(columns) :], block.data).without({}, table.set_aside.tolist())
        entry = (
            Verdict("measure", "vector", f"an entry of {block.name}") if block.shape else MEASURE
        )
        if alone and block is not main:
            entry = Verdict("unused", "vector", f"an entry of a second vector, {block.name}")
        verdicts = dict.fromkeys(values.names, entry) | dict(roles.constants(values))
        found = _numeric_columns(values, verdicts, len(table.set_aside))
        columns += [replace(column, block=block.name) for column in found]
        parts.append(values)
        notes += renamed
        if block.shape and entry.role == "measure":
            text = (
                f"Each cell of {block.name} holds {len(block.names):,} numbers, read as measures."
            )
            notes.append(Note(text))
    columns = _with_roles_of(like, columns) if like else columns
    return replace(
        table,
        cells=replace(table.cells, image_shape=main.shape if len(main.shape) > 1 else None),
        decisions=replace(table.decisions, columns=columns),
        values=Joined(parts),
        notes=notes,
    )


def _interpret(
    cells: RawCells,
    reading: Reading,
    like: Decisions | None,
    codes: Codes | None,
    totals: Sequence[int] | None,
    in_blocks: int,
) -> Table:
    found = parse_cells(cells, reading, like)
    totals, total_notes = _totals(cells, found) if totals is None else (totals, [])
    known = like.codes if like else codes
    values, codes, code_notes = _without_codes(found.values.without({}, totals), reading, known)
    stray_rows = find_strays(cells, found, totals)
    texts = tidy_texts(cells, found, reading, totals)
    verdicts = {} if like else find_verdicts(cells, found, values, texts, stray_rows, in_blocks)
    columns = _columns(cells, values, texts, verdicts, len(totals))
    if like:
        columns = _with_roles_of(like, columns)
    notes = [*code_notes, *cells.notes, *total_notes, *form_notes(found, texts)]
    complaints = {
        name: strays.complaint(cells, found.spelt[name], rows) for name, rows in stray_rows.items()
    }
    decisions = Decisions(columns, found.forms, codes)
    return Table(cells, decisions, values, texts, notes, np.array(totals, int), complaints)


def _totals(cells: RawCells, found: ParsedColumns) -> tuple[list[int], list[Note]]:
    if cells.kind == "array" or cells.block:
        return [], []
    texts = [
        column
        for name, column in found.others.items()
        if column.dtype == pl.String and may_name_totals(found.spellings[name])
    ]
    texts += [found.spelt[name] for name, each in found.parsed.items() if each.strays.size]
    return find_totals(cells, texts, found.values)


def _without_codes(
    values: Values, reading: Reading, known: Codes | None
) -> tuple[Values, Codes, list[Note]]:
    """Take out the user's numeric marks, and then the `known` codes or else any that show here."""
    written = [each for each in map(split_number, reading.na) if each and not each.unit]
    numbers = (each.value(each.decimal() or reading.decimal or ".") for each in written)
    marks = [number for number in numbers if number is not None]
    if is_sparse(values.data):
        if marks:
            raise InputError(f"A sparse matrix has no missing cells: leave out {option('na')}.")
        return values, {}, []
    values = values.without(dict.fromkeys(values.names, marks) if marks else {})
    if reading.keep_codes:
        return values, {}, []
    codes, notes = find_codes(values) if known is None else codes_met(values, known)
    return values.without(codes), codes if known is None else known, notes


def _columns(
    cells: RawCells,
    values: Values,
    texts: Mapping[str, pl.Series],
    verdicts: Mapping[str, Verdict],
    totals: int,
) -> list[Column]:
    columns = {column.name: column for column in _numeric_columns(values, verdicts, totals)}
    for name, text in texts.items():
        verdict = verdicts.get(name, roles.EMPTY)
        columns[name] = Column(name, *verdict, text.null_count() - totals, None, False)
    return [columns[name] for name in cells.names]


def _numeric_columns(values: Values, verdicts: Mapping[str, Verdict], totals: int) -> list[Column]:
    summary = values.summary
    with np.errstate(invalid="ignore", divide="ignore"):
        means = [m if math.isfinite(m) else None for m in (summary.total / summary.count).tolist()]
    gaps = (values.data.shape[0] - totals - summary.count).tolist()
    return [
        Column(name, *verdicts.get(name, MEASURE), missing, mean, numeric=True)
        for name, missing, mean in zip(values.names, gaps, means, strict=True)
    ]


def _with_roles_of(like: Decisions, columns: Sequence[Column]) -> list[Column]:
    earlier = {column.name: column for column in like.columns}
    return [
        replace(column, role=first.role, kind=first.kind, reason=first.reason)
        if (first := earlier.get(column.name))
        else replace(column, role="unused", reason="not in the first part")
        for column in columns
    ]
