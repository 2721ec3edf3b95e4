"""The first pass over a table in parts: a random sample of its rows, and their moments.

What to analyse is decided from the sample, which does not exist until the pass ends. So the pass
takes the moments of the columns that the first batch suggests, and for a complete table of plain
measures no second pass is needed.
"""

import functools
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenlens.arrays import Array, Indices, is_sparse
from eigenlens.batches.parts import Parts, Size, batches_of, bytes_per_row, size_of, stacked
from eigenlens.batches.passes import Passes, Place
from eigenlens.dataset.columns import assign_parts
from eigenlens.dataset.recipe import Recipe
from eigenlens.dataset.rows import RowCounts, choose_rows
from eigenlens.dataset.steps import Log
from eigenlens.errors import InputError
from eigenlens.methods.pca.blocks import Block
from eigenlens.methods.pca.fit import EXACT_SIDE
from eigenlens.methods.pca.moments import Moments
from eigenlens.methods.pca.sources import InMemory
from eigenlens.notes import Note, Weight, listed
from eigenlens.options import Options
from eigenlens.table.cells import RawCells
from eigenlens.table.parsing.notation import spell
from eigenlens.table.table import Decisions, Table

SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 5_000_000
_FEWEST_SAMPLED = 500


@dataclass(frozen=True)
class Glance:
    """What the first batch says of the whole."""

    cells: RawCells  # without its rows
    decisions: Decisions
    measures: tuple[str, ...]  # the columns that will probably be analysed
    height: int
    bytes_per_row: float


@dataclass(frozen=True)
class Sample:
    """The rows with the lowest random keys, a simple random sample however it is merged."""

    pieces: tuple[Any, ...]  # frames or arrays of cells
    positions: Indices  # in the whole table, ascending
    keys: Array

    def trimmed(self, most: int) -> "Sample":
        kept = np.sort(np.argsort(self.keys)[:most])
        return Sample((stacked(self.pieces)[kept],), self.positions[kept], self.keys[kept])


@dataclass(frozen=True)
class Survey:
    height: int
    set_aside: int  # rows of totals
    chosen: int  # rows that the options let shape the result
    sample: Sample
    moments: Moments | None  # of `Glance.measures` in the chosen rows, as they were read
    low: Array  # of each numeric column of the first batch
    high: Array
    counts: RowCounts
    codes: frozenset[tuple[str, float]]  # numbers that some batch showed to mean missing


def take_survey(passes: Passes, glance: Glance) -> Survey:
    most = min(max(_SAMPLE_CELLS // len(glance.cells.names), _FEWEST_SAMPLED), SAMPLE_ROWS)

    def run(rows: float) -> Survey:
        summarise = functools.partial(_of_batch, passes.options, glance, 1.1 * most / max(rows, 1))
        survey: Survey = passes.reduce("Reading", summarise, functools.partial(_merge, most))
        return survey

    survey = run(passes.size.rows)
    if len(survey.sample.keys) < min(most / 2, survey.chosen):  # far fewer rows than expected
        survey = run(survey.chosen)
    return replace(survey, sample=survey.sample.trimmed(most))


def plan_passes(parts: Parts, options: Options) -> tuple[Passes, Glance]:
    """Passes that read every batch as the first is read, and know about how many rows to expect."""
    passes, collection = Passes(parts, options), parts.collection
    glance = passes.first(functools.partial(_glance, options))
    if collection is None:
        sizes = passes.each(
            functools.partial(size_of, bytes_per_row=glance.bytes_per_row), parts.sources
        )
        size = Size(sum(each.rows for each in sizes), sum(each.bytes for each in sizes))
    else:
        stated = collection.shape[0] if hasattr(collection, "chunks") else np.nan
        rows = glance.height * len(parts.sources) if np.isnan(stated) else stated
        size = Size(rows, rows * glance.bytes_per_row)
    return replace(passes, like=glance.decisions, size=size), glance


def _glance(options: Options, source: Any) -> Glance | None:
    table = next(batches_of(source, options, None), None)
    if table is None:
        return None
    if is_sparse(table.cells.data):
        raise InputError("A sparse matrix cannot be read in parts. Pass it as one matrix.")
    for name in (*options.columns, *options.exclude):  # a slip should not cost a whole pass
        table.find(name)
    measures: tuple[str, ...] = ()
    with suppress(InputError):  # so few rows may mislead; the sample has the last word
        measures = assign_parts(table, options)[0].measures
    cells = replace(table.cells, data=None, lines=None, verbatim=None, origin=None, path=None)
    return Glance(cells, table.decisions, measures, table.height, bytes_per_row(table))


def _of_batch(options: Options, glance: Glance, rate: float, table: Table, place: Place) -> Survey:
    chosen = choose_rows(table, options)
    rows = chosen.fitted
    # Not the plain seed, from which generated data may have come in the same order.
    keys = np.random.default_rng([options.seed, 4, *place]).random(len(rows))
    drawn = keys < rate
    sample = Sample((table.cells.data[rows[drawn]],), rows[drawn], keys[drawn])
    # Bad cells are met here, where their file and line are known, and not later in the sample.
    values, moments = table.numbers(glance.measures), None
    if options.log and {"all", "auto"}.isdisjoint(options.log):
        logged = tuple(table.find(name).name for name in options.log)
        Recipe(logged, steps=(Log(logged),)).apply(table, rows)
    if glance.measures and not (options.log or options.negate or options.clip or options.mixed):
        values = values if len(rows) == table.height else values[rows]
        block = Block(values, chosen.weights)
        moments = InMemory(block).moments(diagonal=len(glance.measures) > EXACT_SIDE)
    names = [column.name for column in glance.decisions.columns if column.numeric]
    summary, at = table.values.summary, [table.values.positions.get(name, -1) for name in names]
    low, high = (np.append(ends, np.nan)[at] for ends in (summary.low, summary.high))
    return Survey(
        table.height,
        len(table.set_aside),
        len(rows),
        sample,
        moments,
        low,
        high,
        chosen.counts,
        pairs(table.decisions.codes),
    )


def pairs(codes: Mapping[str, Sequence[float]]) -> frozenset[tuple[str, float]]:
    return frozenset((name, code) for name, own in codes.items() for code in own)


def codes_note(codes: Iterable[tuple[str, float]]) -> Note:
    found = listed([f"{spell(code)} in {name}" for name, code in sorted(codes)])
    return Note(f"Read as marks for missing: {found}.", Weight.FIRST)


def _merge(most: int, a: Survey, b: Survey) -> Survey:
    sample = Sample(
        a.sample.pieces + b.sample.pieces,
        np.concatenate([a.sample.positions, b.sample.positions + a.height]),
        np.concatenate([a.sample.keys, b.sample.keys]),
    )
    return Survey(
        height=a.height + b.height,
        set_aside=a.set_aside + b.set_aside,
        chosen=a.chosen + b.chosen,
        sample=sample.trimmed(most) if len(sample.keys) > 2 * most else sample,
        moments=a.moments and b.moments and a.moments.merge(b.moments),
        low=np.fmin(a.low, b.low),
        high=np.fmax(a.high, b.high),
        counts=a.counts + b.counts,
        codes=a.codes | b.codes,
    )
