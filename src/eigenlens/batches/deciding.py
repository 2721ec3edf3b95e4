"""Deciding how to read a table from all of its files or batches, and not from the first."""

import functools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from eigenlens.batches.passes import Passes
from eigenlens.batches.reading import Plan, read_batches
from eigenlens.batches.scan import Scan, reading_of, scan_table
from eigenlens.batches.sources import Sources, unpacked_size
from eigenlens.batches.stacking import disagree, number_style, stacked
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
    if disagree(number_style(table.cells) for table in tables):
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
    """A sample of a table that is too large to hold, and the passes that read all of it alike."""

    table: Table
    passes: Passes
    scan: Scan
    measures: tuple[str, ...]  # of the scan's moments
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
    scan, notes = scan_table(passes, measures), []
    passes = replace(passes, height=scan.counts.height)
    if disagree(scan.styles):
        passes = replace(passes, plan=Plan(first.names, respell=True))
        scan, options = scan_table(passes, measures), replace(options, decimal=".")
        notes.append(_RESPELT)
    table = interpret(without_padding(_cells_of(scan)), options, codes=codes, totals=())
    table = _with_row_numbers(table, scan, options)
    notes += _totals_note(scan.totals, scan.counts.height - scan.counts.offered)
    flat = [c.name for c in table.columns if c.kind in ("constant", "empty")]
    if hidden := tuple(name for name in flat if name in scan.varied):
        text = f"Left out because they vary too rarely to show in the sample: {listed(hidden)}."
        notes.append(Note(text, Weight.MATTERS, columns=hidden))
    misread = any(form != reading_of(table, name) for name, form in scan.readings)
    passes = replace(passes, plan=_plan_of(table, passes.plan))
    return Sampled(replace(table, notes=[*table.notes, *notes]), passes, scan, measures, misread)


def sample_again(earlier: Sampled, measures: tuple[str, ...]) -> Sampled:
    """Of the rows that the conditions choose, with every batch read as was decided."""
    passes, scan = earlier.passes, scan_table(earlier.passes, measures)
    need_rows(scan.counts, earlier.table, passes.options)
    table = interpret(_cells_of(scan), passes.options, passes.plan.like, totals=())
    return Sampled(table, passes, scan, measures)


def planned(passes: Passes, codes: Codes) -> Passes:
    """For new rows. Only text can prove to be other than its first batch suggests."""
    if plan := passes.first(functools.partial(_plan_of_stored, codes)):
        return replace(passes, plan=plan)
    return sample_table(passes, codes).passes


def _plan_of_stored(codes: Codes, table: Table) -> Plan | None:
    if table.cells.kind not in ("frame", "array"):
        return None
    return Plan(table.cells.names, like=replace(table.decisions, codes=codes))


def _first_batch(options: Options, table: Table) -> _FirstBatch:
    find_columns(table, (*options.columns, *options.exclude))  # refuse a misspelt name at once
    measures: tuple[str, ...] = ()
    with suppress(InputError):  # so few rows may mislead, and the sample decides later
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


def _cells_of(scan: Scan) -> RawCells:
    (cells,) = scan.sample.pieces
    return cells if cells.files else replace(cells, lines=scan.sample.positions + 1)


def _with_row_numbers(table: Table, scan: Scan, options: Options) -> Table:
    """Mark the columns that number the rows. In a sample they skip, so the skips are undone."""
    if table.cells.kind == "array":
        return table
    closed, gaps = {}, np.diff(scan.sample.positions)
    for name in filter(table.values.positions.__contains__, table.cells.names):
        values = table.values.column(name)
        if not float(values[0]).is_integer():
            continue
        if (counts := np.diff(values) == gaps).sum() > len(gaps) / 2:
            closed[name] = np.cumsum(np.r_[values[0], np.where(counts, 1, np.diff(values))])
    found = set(scan.counters or ()) - closed.keys()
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
