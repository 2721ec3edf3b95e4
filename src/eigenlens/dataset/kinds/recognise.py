"""Ask each kind of table in turn whether this is one of its own."""

from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from eigenlens.checks.serial import Timeline
from eigenlens.dataset.kinds import counts, long, one_scale, series, square, survey
from eigenlens.dataset.kinds import variables_in_rows as in_rows
from eigenlens.dataset.kinds.join import joined, sheets, with_arrays
from eigenlens.dataset.kinds.kind import Claim, Evidence, Kind, given_arrays, stem
from eigenlens.dataset.kinds.layout import Layout
from eigenlens.errors import needs_every_row, option
from eigenlens.notes import Note, Weight, listed
from eigenlens.options import Options
from eigenlens.table.table import Table

_MOST_CODES = 12


def _join(evidence: Evidence) -> Claim | None:
    table, options = evidence.table, evidence.options
    if options.join is not None:
        table = reduce(joined, sheets(options.join), table).with_categories(options.categories)
    table, names = with_arrays(table, options)
    return None if table is evidence.table else Claim(None, options=names, table=table)


def _colour_codes(evidence: Evidence) -> Claim | None:
    """Rows that are coloured by a few whole numbers are coloured by groups."""
    table, parts = evidence.table, evidence.options.color and evidence.variables
    if not parts or parts.color not in parts.extra_measures or parts.color == parts.target:
        return None
    values = table.values.column(parts.color)
    codes = np.unique(values[~np.isnan(values)])
    few = len(codes) <= min(_MOST_CODES, table.height / 2) and not np.any(codes % 1)
    return Claim(None, table=table.with_categories([parts.color])) if few else None


def _beside_a_block(evidence: Evidence) -> Claim | None:
    """A few named measures beside a numbered block of some kind, such as fat beside a spectrum."""
    options = evidence.options
    if evidence.width < 24 or evidence.sparse or options.columns or options.scale != "auto":
        return None
    middle = stem(evidence.measures[evidence.width // 2])
    ends = dict.fromkeys((*evidence.measures[:10], *evidence.measures[-10:]))
    others = [name for name in ends if stem(name) != middle]
    if options.transpose:  # any name may be a gene's, but these are an aligner's leftovers
        others = [name for name in others if name.startswith(("__", "N_"))]
    text = f"Kept out of the numbered columns that shape the result: {listed(others)}."
    note = Note(text, Weight.MATTERS, advice=f"{option('columns')} chooses.", columns=tuple(others))
    claim = Claim(None, note, {"supplementary": (*options.supplementary, *others)})
    block = evidence.after(claim)
    is_block = 0 < len(others) <= evidence.width / 5 and (options.transpose or block.numbered)
    return claim if is_block and any(kind(block) for kind in _OF_ONE_SCALE) else None


_OF_ONE_SCALE = (
    one_scale.directions,
    one_scale.component_scores,
    one_scale.pixels,
    one_scale.spectra,
    one_scale.embedding,
    counts.counts,
)
# Each sees the table and the options as the earlier ones left them.
_KINDS: tuple[Kind, ...] = (
    long.pivoted,
    long.long_table,
    in_rows.variables_in_rows,
    in_rows.left_out_samples,
    in_rows.intensities,
    _join,
    _colour_codes,
    square.square,
    survey.ordered_answers,
    survey.bookkeeping,
    survey.mostly_categories,
    _beside_a_block,
    *_OF_ONE_SCALE,
    one_scale.text_of_vectors,
    counts.normalized,
    counts.parts_of_a_whole,
    series.series,
    series.first_rows,
)
# These carry out options, so they apply with `plain` too.
_ASKED_FOR = (
    long.pivoted,
    in_rows.left_out_samples,
    _join,
    _colour_codes,
    counts.normalized,
    series.first_rows,
)
_PLAINLY: dict[str, Any] = {"scale": True, "normalize": "none"}  # where no kind decides


@dataclass(frozen=True)
class Recognised:
    table: Table  # reshaped, and with a note for each claim
    options: Options  # with nothing left on "auto"
    kinds: frozenset[str] = frozenset()
    layout: Layout = field(default_factory=Layout)
    timeline: Timeline | None = None  # of the table's rows


def refuse_in_batches(options: Options, table: str) -> None:
    """Refuse the options that reshape the table, or that give each of its rows a value."""
    given = {"pivot": options.pivot, "changes": options.changes, "join": options.join is not None}
    if names := [*(name for name in given if given[name]), *given_arrays(options)]:
        raise needs_every_row(option(names[0]), table)


def recognise(table: Table, options: Options) -> Recognised:
    """A sample of a larger table keeps its shape."""
    evidence, notes, timeline, layout = Evidence(table, options), [], None, Layout()
    if evidence.is_sample:
        refuse_in_batches(options, table.name)
    for kind in _ASKED_FOR if options.plain else _KINDS:
        with np.errstate(all="ignore"):  # NaN fails every test, and so is no evidence
            claim = kind(evidence)
        if claim:
            evidence = evidence.after(claim)
            notes += [claim.note] if claim.note else []
            layout, timeline = replace(layout, **claim.layout), claim.timeline or timeline
    table, options = evidence.table, evidence.options
    layout = replace(layout, turned=bool(options.transpose))
    undecided = {name: each for name, each in _PLAINLY.items() if getattr(options, name) == "auto"}
    table = replace(table, notes=[*notes, *table.notes]) if notes else table
    return Recognised(table, replace(options, **undecided), evidence.kinds, layout, timeline)
