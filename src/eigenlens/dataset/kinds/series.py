"""Time series and panels, whose rows are not independent of one another."""

from dataclasses import replace

import numpy as np
import polars as pl

from eigenlens.checks.serial import Timeline, autocorrelations, persists
from eigenlens.dataset.kinds.kind import Claim, Evidence
from eigenlens.dataset.time import Changes, find_calendar
from eigenlens.errors import option
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.table.table import Column, Table


def series(evidence: Evidence) -> Claim | None:
    table, options, variables = evidence.table, evidence.options, evidence.variables
    if not variables or not variables.measures or evidence.sparse:
        return None
    if found := find_calendar(table, evidence.excluded):
        calendar, timeline = found
    elif _is_undated_series(evidence):
        calendar, timeline = None, Timeline(np.zeros(table.height, int), np.arange(table.height))
    else:
        return None
    naming = calendar.columns if calendar else ()
    numeric_keys = [name for name in naming if name in variables.measures and not options.columns]
    measures = [name for name in variables.measures if name not in numeric_keys]
    is_serial = bool(measures) and persists(
        lambda at: table.values.at(at).take(measures[:100]), timeline
    )
    if numeric_keys and not (is_serial and len(measures) > 1):
        return None
    unused = {"role": "unused", "kind": "codes", "reason": "the unit or time"}
    table, chosen = table.with_columns(dict.fromkeys(numeric_keys, unused)), {}
    in_order = np.ptp(np.sign(np.diff(timeline.times))) == 0 and "survey" not in evidence.kinds
    can_name = len(naming) == 1 or (naming and not evidence.is_sample)  # batches get no new column
    if can_name and not variables.label and (is_serial or in_order or options.changes):
        table, chosen["label"] = _labelled(table, naming)
    if not is_serial or options.changes:
        return Claim(None, None, chosen, table, timeline=timeline)
    if calendar and calendar.unit:
        units = counted(len(np.unique(timeline.units)), "series", "series")
        text = f"The rows are a panel: {units}, by {calendar.unit[0]} and {listed(calendar.time)}."
    else:
        text = f"The rows are a series, {f'by {listed(naming)}' if naming else 'in their order'}."
    text += " Each row resembles the one before it, and the checks against chance allow for that."
    advice = f"{option('changes', True)} analyses the changes from row to row."
    note = Note(text, Weight.MATTERS, advice="" if evidence.is_sample else advice, columns=naming)
    return Claim("series", note, chosen, table, timeline=timeline)


def first_rows(evidence: Evidence) -> Claim | None:
    """The first row of each series has no change to analyse."""
    if not evidence.options.changes:
        return None
    table = evidence.table
    first = np.flatnonzero(Changes.of(table, evidence.options).previous(table) < 0)
    return Claim(None, table=replace(table, set_aside=np.union1d(table.set_aside, first)))


def _labelled(table: Table, naming: tuple[str, ...]) -> tuple[Table, str]:
    if len(naming) == 1:
        return table, naming[0]
    name = listed(naming)
    texts = [table.text(each) for each in naming]
    if table.find(naming[0]).numeric and table.find(naming[0]).kind != "years":
        texts[0] = f"{naming[0]} " + texts[0] + ","  # firm 3, 1950
    labels = pl.select(pl.concat_str(texts, separator=" "))
    column = Column(name, "label", "text", "the unit and time", 0, None, False)
    return replace(
        table.with_columns({}, column), texts={**table.texts, name: labels.to_series()}
    ), name


def _is_undated_series(evidence: Evidence) -> bool:
    """Sorted rows are also like their neighbours, but zigzag about a trend as series do not."""
    if evidence.table.height < 30 or evidence.width < 2:
        return False
    first = np.arange(min(evidence.table.height, 500))
    rows = evidence.table.values.at(first).take(evidence.measures[:50])
    steps = np.sign(np.diff(rows, axis=0))
    moves = np.nansum(np.abs(steps), axis=0)
    one_way = np.abs(np.nansum(steps, axis=0)) > np.maximum(0.4 * moves, 3.3 * np.sqrt(moves))
    # Independent values turn back 2 times in 3, and a random walk 1 time in 2.
    onward = np.median(np.mean(steps[1:] * steps[:-1] > 0, axis=0))
    likeness = np.median(autocorrelations(rows[:-1], rows[1:]))
    if one_way.any():  # it grows, or else the rows are sorted by it, perhaps within groups
        return bool(evidence.width > 2 and 0.5 < onward < 0.9 and likeness > 0.95)
    return bool(0.43 < onward < 0.8 and likeness > 0.8)
