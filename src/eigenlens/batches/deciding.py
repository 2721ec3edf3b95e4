"""Deciding how to read a table from all of its files or batches, and not from the first."""

import functools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from eigenlens.batches.joining import dialect_of, disagree, stacked
from eigenlens.batches.passes import Passes
from eigenlens.batches.reading import Plan, read_batches
from eigenlens.batches.sources import Sources, unpacked_size
from eigenlens.batches.survey import Survey, reading_of, take_survey
from eigenlens.dataset.columns import choose_variables, find_columns
from eigenlens.dataset.rows import need_rows
from eigenlens.errors import InputError
from eigenlens.notes import Note, Weight, listed
from eigenlens.options import Options
from eigenlens.table.cells import RawCells
from eigenlens.table.formats.body import without_padding
from eigenlens.table.interpret import interpret
from eigenlens.table.parsing.forms import Form
from eigenlens.table.roles import ROW_NUMBERS
from eigenlens.table.table import Table
from eigenlens.table.values import Codes

_RESPELT = Note(
    "The files differ in their separators or decimal marks, so each was read on its own. "
    "Outputs have decimal points throughout."
)


def joined_table(sources: Sources, options: Options, codes: Codes | None = None) -> Table:
    """Files that fit in memory together, as one table."""

    def read(plan: Plan) -> list[Table]:
        tables: list[Table] = []
        for path in sources.paths:
            tables += read_batches(path, options, plan, size=None)
            plan = replace(plan, names=tables[0].cells.names) if tables else plan
        return tables

    if not (tables := read(Plan())):
        raise InputError(f"There are no rows in {sources.name}.")
    notes = [Note(f"{len(sources.paths):,} files were read as one table, in the order given.")]
    if disagree(dialect_of(table.cells) for table in tables):
        tables, options = read(Plan(respell=True)), replace(options, decimal=".")
        notes.append(_RESPELT)
    cells = replace(stacked([table.cells for table in tables], sources.name), partial=False)
    starts = np.cumsum([0, *(table.height for table in tables[:-1])])
    totals = [at + row for at, each in zip(starts, tables, strict=True) for row in each.set_aside]
    whole = interpret(cells, options, codes=codes, totals=totals or None)
    notes += _totals_note(list(map(cells.place, totals)), len(totals))
    return replace(whole, notes=[*whole.notes, *notes])


def _totals_note(first: Sequence[str], count: int) -> list[Note]:
    places = [*first[:5], *[f"{count - 5:,} more"] * (count > 5)]
    text = f"Set aside as a summary of other rows: {listed(places)}."
    return [Note(text, Weight.MATTERS)] if count else []


@dataclass(frozen=True)
class Sampled:
    """A table that stands for one too large to hold, and the passes that read that one alike."""

    table: Table
    passes: Passes
    survey: Survey
    measures: tuple[str, ...]  # of the survey's moments
    misread: bool = False  # whether some batch, on its own, took a column for something else


class _FirstBatch(NamedTuple):
    names: Sequence[str]
    measures: tuple[str, ...]  # the columns that will probably be analysed
    height: int
    bytes_per_row: float


def sample_table(passes: Passes, codes: Codes | None = None) -> Sampled:
    options = passes.options
    first = passes.first(functools.partial(_first_batch, options))
    passes = replace(passes, plan=Plan(first.names), height=_estimated_height(passes, first))
    measures = first.measures if codes is None else ()
    survey, notes = take_survey(passes, measures), []
    passes = replace(passes, height=survey.counts.height)
    if disagree(survey.dialects):
        passes = replace(passes, plan=Plan(first.names, respell=True))
        survey, options = take_survey(passes, measures), replace(options, decimal=".")
        notes.append(_RESPELT)
    table = interpret(without_padding(_cells_of(survey)), options, codes=codes, totals=())
    table = _with_row_numbers(table, survey, options)
    notes += _totals_note(survey.totals, survey.counts.height - survey.counts.offered)
    flat = [c.name for c in table.columns if c.kind in ("constant", "empty")]
    if hidden := tuple(name for name in flat if name in survey.varied):
        text = f"Left out because they vary too rarely to show in the sample: {listed(hidden)}."
        notes.append(Note(text, Weight.MATTERS, columns=hidden))
    misread = any(form != reading_of(table, name) for name, form in survey.readings)
    passes = replace(passes, plan=_plan_of(table, passes.plan))
    return Sampled(replace(table, notes=[*table.notes, *notes]), passes, survey, measures, misread)


def sample_again(earlier: Sampled, measures: tuple[str, ...]) -> Sampled:
    """Of the rows that the conditions choose, with every batch read as was decided."""
    passes, survey = earlier.passes, take_survey(earlier.passes, measures)
    need_rows(survey.counts, earlier.table, passes.options)
    table = interpret(_cells_of(survey), passes.options, passes.plan.like, totals=())
    return Sampled(table, passes, survey, measures)


def planned(passes: Passes, codes: Codes) -> Passes:
    """For new rows. Only text can prove to be other than its first batch suggests."""
    if plan := passes.first(functools.partial(_plan_of_stored, codes)):
        return replace(passes, plan=plan)
    return sample_table(passes, codes).passes


def _plan_of_stored(codes: Codes, table: Table) -> Plan | None:
    is_stored = table.cells.kind in ("frame", "array")
    return (
        Plan(table.cells.names, like=replace(table.decisions, codes=codes)) if is_stored else None
    )


def _first_batch(options: Options, table: Table) -> _FirstBatch:
    find_columns(table, (*options.columns, *options.exclude))  # a slip should not cost a pass
    measures: tuple[str, ...] = ()
    with suppress(InputError):  # so few rows may mislead; the sample has the last word
        measures = choose_variables(table, options)[0].measures
    size = 8.0 * len(table.columns)
    if table.cells.kind == "text":
        rows = table.cells.data.head(1000)
        size = len(rows.write_csv(include_header=False)) / len(rows)
    return _FirstBatch(table.cells.names, measures, table.height, size)


def _estimated_height(passes: Passes, first: _FirstBatch) -> float:
    sources = passes.sources
    if sources.collection is None:
        sizes = passes.each(unpacked_size, sources.items)
        return sum(size / first.bytes_per_row if rows is None else rows for size, rows in sizes)
    stated = sources.collection.shape[0] if hasattr(sources.collection, "chunks") else np.nan
    return first.height * len(sources.items) if np.isnan(stated) else stated


def _cells_of(survey: Survey) -> RawCells:
    (cells,) = survey.sample.pieces
    return cells if cells.files else replace(cells, lines=survey.sample.positions + 1)


def _with_row_numbers(table: Table, survey: Survey, options: Options) -> Table:
    """Such columns show only in consecutive rows, so the gaps of the sample are closed first."""
    if table.cells.kind == "array":
        return table
    closed, gaps = {}, np.diff(survey.sample.positions)
    for name in filter(table.values.positions.__contains__, table.cells.names):
        values = table.values.column(name)
        if not float(values[0]).is_integer():
            continue
        if (counts := np.diff(values) == gaps).sum() > len(gaps) / 2:
            closed[name] = np.cumsum(np.r_[values[0], np.where(counts, 1, np.diff(values))])
    found = set(survey.counters or ()) - closed.keys()
    if closed:
        cells = replace(table.cells, data=table.cells.data.with_columns(**closed))
        judged = interpret(cells, options, codes={}, totals=())
        found |= {name for name in closed if judged.find(name).kind == "row numbers"}
    return table.with_columns(dict.fromkeys(found, ROW_NUMBERS._asdict()))


def _plan_of(table: Table, plan: Plan) -> Plan:
    texts, spellings = set(), {}
    frame = table.cells.data if isinstance(table.cells.data, pl.DataFrame) else pl.DataFrame()
    for stored in frame.select(pl.selectors.string()):
        name, form = stored.name, table.decisions.forms.get(stored.name)
        if form is None or replace(form, assumed=None) != Form():
            texts.add(name)
        if name in table.texts and table.find(name).role == "category":
            pairs = pl.DataFrame({"stored": stored, "read": table.texts[name]})
            spellings[name] = dict(pairs.drop_nulls("stored").unique().rows())
    return Plan(table.cells.names, plan.respell, table.decisions, frozenset(texts), spellings)
