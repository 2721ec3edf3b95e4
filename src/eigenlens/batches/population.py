"""Every row of a table in parts, prepared batch by batch as its sample was."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenlens.batches.passes import Passes, Place
from eigenlens.dataset.preparation import Preparation
from eigenlens.dataset.rows import RowCounts, choose_rows
from eigenlens.errors import InputError, option
from eigenlens.methods.pca.blocks import Block
from eigenlens.methods.pca.fit import EXACT_SIDE
from eigenlens.methods.pca.moments import Moments
from eigenlens.methods.pca.sources import BlockSource, InMemory, Summary
from eigenlens.options import Options
from eigenlens.table.table import Table


@dataclass(frozen=True)
class Tally:
    moments: Moments
    counts: RowCounts

    def merge(self, other: "Tally") -> "Tally":
        return Tally(self.moments.merge(other.moments), self.counts + other.counts)


@dataclass(frozen=True)
class Population(BlockSource):
    passes: Passes
    features: int
    prepare: Callable[[], Preparation]  # not called unless a pass is, since it fits the imputer
    surveyed: Tally | None  # where the first pass has already given the answer

    @property
    def width(self) -> int:
        return self.features

    @cached_property
    def tally(self) -> Tally:
        if self.surveyed is not None:
            return self.surveyed
        summarise = functools.partial(_tally, self.passes.options, self.prepare())
        return self.passes.reduce("Fitting", summarise, Tally.merge)

    def moments(self, *, diagonal: bool) -> Moments:
        known = self.tally.moments
        if diagonal:
            return replace(known, scatter=known.squares)
        return known if known.scatter.ndim == 2 else super().moments(diagonal=False)

    def reduce(
        self, summarise: Callable[[Block], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        work = functools.partial(_summary, self.passes.options, self.prepare(), summarise, merge)
        return self.passes.reduce("Refining", work, merge)


def _prepared(options: Options, preparation: Preparation, table: Table) -> tuple[Block, RowCounts]:
    """A batch's rows that shape the result, the cells filled among them, and the rows lost."""
    chosen = choose_rows(table, options)
    rows, new = chosen.fitted, preparation.read(table, chosen)
    if options.missing == "error" and len(new.rows) < len(rows):
        row = np.setdiff1d(rows, new.rows)[:1]
        empty = np.isnan(preparation.recipe.apply(table, row)[0]).argmax()
        name = preparation.recipe.inputs[preparation.recipe.sources[empty]]
        raise InputError(
            f"Column {name!r} is empty in {table.cells.place(row[0])}. "
            f"Use {option('missing', 'impute')} or {option('missing', 'drop')}."
        )
    return Block(new.filled, new.weights), new.counts


def _tally(options: Options, preparation: Preparation, table: Table, place: Place) -> Tally:
    block, counts = _prepared(options, preparation, table)
    return Tally(InMemory(block).moments(diagonal=block.rows.shape[1] > EXACT_SIDE), counts)


def _summary(
    options: Options,
    preparation: Preparation,
    summarise: Callable[[Block], Summary],
    merge: Callable[[Summary, Summary], Summary],
    table: Table,
    place: Place,
) -> Summary:
    return InMemory(_prepared(options, preparation, table)[0]).reduce(summarise, merge)
