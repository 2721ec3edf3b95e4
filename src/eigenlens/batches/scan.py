"""A pass that draws a sample of a table's rows, from which it is decided how to read them all.

Until that is decided each batch is read on its own. The pass also takes the moments of the
columns that will probably be analysed, so a complete table of plain measures needs no other.
"""

import functools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.arrays import Array, Indices, random_stream
from eigenlens.batches.passes import Passes, naming_the_file
from eigenlens.batches.rare_rows import ROWS_EACH, RareRows, find_rare_rows, merged
from eigenlens.batches.stacking import NumberStyle, number_style, some_rows, stacked
from eigenlens.dataset.rows import RowCounts, choose_rows
from eigenlens.errors import InputError
from eigenlens.methods.pca.blocks import Block
from eigenlens.methods.pca.fit import EXACT_SIDE
from eigenlens.methods.pca.moments import Moments
from eigenlens.methods.pca.sources import InMemory
from eigenlens.options import Options
from eigenlens.table.cells import RawCells
from eigenlens.table.parsing.forms import Form
from eigenlens.table.table import Table

SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 5_000_000
_FEWEST_SAMPLED = 500
_FEWEST_SEARCHED = 100  # columns whose rare rows are sought
_MOST_NAMED = 6


@dataclass(frozen=True)
class Sample:
    """The rows with the lowest random keys, which are a simple random sample, and the rare rows."""

    pieces: tuple[RawCells, ...]
    positions: Indices  # in the whole table, ascending
    keys: Array  # infinite for a row that is kept only for being rare
    rare: RareRows

    def trimmed(self, most: int, name: str) -> "Sample":
        keys = self.keys.copy()
        keys[np.argsort(keys)[most:]] = np.inf
        kept = np.flatnonzero(np.isfinite(keys) | np.isin(self.positions, _rows(self.rare)))
        cells = some_rows(stacked(self.pieces, name), kept)
        return Sample((cells,), self.positions[kept], keys[kept], self.rare)


@dataclass(frozen=True)
class Scan:
    sample: Sample
    counts: RowCounts
    totals: tuple[str, ...]  # where the first rows of totals are
    moments: Moments | None  # of the columns that were asked for, as each batch read them
    styles: frozenset[NumberStyle]
    readings: frozenset[tuple[str, Form | None]]  # of each column, as `reading_of` gives it
    varied: frozenset[str]  # the columns that vary within some batch
    counters: frozenset[str] | None  # and that number the rows of every batch


def scan_table(passes: Passes, measures: tuple[str, ...]) -> Scan:
    """Of all rows, or, once it is known how to read them, of those that the conditions choose."""
    width = max(len(passes.plan.names), len(measures))
    most = min(max(_SAMPLE_CELLS // width, _FEWEST_SAMPLED), SAMPLE_ROWS)
    options = passes.options
    # Rows that a condition will leave out need no weight.
    weights = None if options.where or options.supplementary_rows else options.weights
    choice = options if passes.plan.like else Options(weights=weights)

    def run(rows: float) -> Scan:
        rate, levels = 1.1 * most / max(rows, 1), frozenset({*options.columns, *options.categories})
        work = _Scanner(choice, options.seed, measures, levels, most, rate)
        return passes.reduce_sources("Reading", work.of_source, work.merge)

    scan = run(passes.height)
    if np.isfinite(scan.sample.keys).sum() < min(most / 2, scan.counts.fitted):
        scan = run(scan.counts.fitted)  # there were far fewer rows than expected
    return replace(scan, sample=scan.sample.trimmed(most, passes.sources.name))


def reading_of(table: Table, name: str) -> Form | None:
    """How the column's cells became numbers; None if they did not."""
    if name not in table.values.positions:
        return None
    form = table.decisions.forms.get(name, Form())
    return Form(form.decimal, form.unit)


def _rows(rare: RareRows) -> Indices:
    return np.array([row for rows in rare.values() for _, row in rows], dtype=int)


@dataclass(frozen=True)
class _Scanner:
    choice: Options
    seed: int
    measures: tuple[str, ...]
    levels: frozenset[str]  # the columns of which every level matters
    most: int
    rate: float

    def of_source(self, tables: Iterator[Table], number: int) -> Scan | None:
        random, total = random_stream(self.seed, "survey", number), None
        for table in tables:
            scan = naming_the_file(functools.partial(self._of_batch, random), table)
            total = self.merge(total, scan) if total else scan
        return total

    def _of_batch(self, random: np.random.Generator, table: Table) -> Scan:
        chosen, moments = choose_rows(table, self.choice), None
        rows, filled = chosen.fitted, [each for each in table.columns if each.kind != "empty"]
        with suppress(InputError):  # on its own a batch may be misread, and a later pass will tell
            values = table.numbers(self.measures)
            block = Block(values if len(rows) == table.height else values[rows], chosen.weights)
            diagonal = len(self.measures) > EXACT_SIDE
            moments = InMemory(block).moments(diagonal=diagonal) if self.measures else None
        searched = max(self.most // (2 * ROWS_EACH), _FEWEST_SEARCHED)
        rare = find_rare_rows(table, rows, searched, self.levels)
        keys = np.full(table.height, np.inf)
        keys[rows] = random.random(len(rows))
        keys[keys >= self.rate] = np.inf
        kept = np.union1d(np.flatnonzero(np.isfinite(keys)), _rows(rare))
        counters = frozenset(each.name for each in filled if each.kind == "row numbers")
        return Scan(
            Sample((some_rows(table.cells, kept),), kept, keys[kept], rare),
            chosen.counts,
            tuple(f"{table.cells.place(row)} of {table.name}" for row in table.set_aside),
            moments,
            frozenset([number_style(table.cells)]),
            frozenset((each.name, reading_of(table, each.name)) for each in filled),
            frozenset(each.name for each in filled if each.kind != "constant"),
            counters if table.height >= 10 else None,
        )

    def merge(self, a: Scan, b: Scan) -> Scan:
        start, (one, two) = a.counts.height, (a.sample, b.sample)
        sample = Sample(
            one.pieces + two.pieces,
            np.concatenate([one.positions, two.positions + start]),
            np.concatenate([one.keys, two.keys]),
            merged(one.rare, two.rare, start, self.levels),
        )
        if len(sample.keys) > 3 * self.most:
            sample = sample.trimmed(self.most, one.pieces[0].name)
        counters = [each.counters for each in (a, b) if each.counters is not None]
        return Scan(
            sample,
            a.counts + b.counts,
            (a.totals + b.totals)[:_MOST_NAMED],
            a.moments.merge(b.moments) if a.moments and b.moments else None,
            a.styles | b.styles,
            a.readings | b.readings,
            a.varied | b.varied,
            frozenset.intersection(*counters) if counters else None,
        )
