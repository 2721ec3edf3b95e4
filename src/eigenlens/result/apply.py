"""A saved model's results and flags for new rows, however many there are."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenlens.batches.parts import find_parts, joined_table
from eigenlens.batches.placing import model_passes, write_placed
from eigenlens.batches.survey import codes_note, pairs
from eigenlens.dataset.preparation import NewRows
from eigenlens.dataset.recipe import unseen_note
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, Weight, counted
from eigenlens.result.model import Columns, Model
from eigenlens.table.table import Table
from eigenlens.table.write import check_table_output, write_results

_MOST_LEVELS = 1000  # of the unseen ones, to remember
_SUMS = {
    "lost": ("Left out for empty cells or as totals", "row"),
    "gaps": ("Filled from the model", "empty cell"),
    "unusual": ("Unlike the fitted rows, and marked in the column 'unusual'", "row"),
}


@dataclass(frozen=True)
class Applied:
    name: str
    count: int  # rows that were placed
    notes: Sequence[Note]
    results: Columns | None  # with each row's number; None once they are in a file


def apply_model(model: Model, data: Any, output: Path | None = None, **reading: Any) -> Applied:
    """With `output`, write every row beside its results, batch by batch if the table is large."""
    given = model.reading(**reading)
    parts = find_parts(data, given)
    if parts is None:
        return _apply_whole(model, model.read(data, **reading), output)
    passes = model_passes(model, parts, given)
    if output:
        check_table_output(output, inputs=parts.paths)
    if passes.fits_here:
        table = joined_table(parts, given, model.preparation.recipe.codes_by_column)
        return _apply_whole(model, model.read(table), output)
    if output is None:
        raise InputError(f"{parts.name} is too large to show. Name a file with {option('output')}.")
    tally = _Tally(model)
    notes = write_placed(passes, tally.place, output)
    return Applied(parts.name, tally.placed, [*tally.notes(), *notes], None)


def _apply_whole(model: Model, new: NewRows, output: Path | None) -> Applied:
    flags, remarks = model.flag(new)
    columns, notes = {**model.place(new), **flags}, [*new.notes, *remarks]
    applied = Applied(new.table.name, len(new.rows), notes, {"row": new.rows + 1, **columns})
    if output is None:
        return applied
    return replace(
        applied, notes=notes + write_results(new.table, new.rows, columns, output), results=None
    )


class _Tally:
    """Places batches, and adds up what each would have said."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.placed = 0
        self._counts = Counter[str]()
        self._unseen_rows = Counter[str]()
        self._unseen: defaultdict[str, set[str]] = defaultdict(set)
        self._codes: set[tuple[str, float]] = set()

    def place(self, table: Table) -> tuple[NewRows, Columns]:
        new = self.model.preparation.read(table)
        flags = self.model.flag(new)[0]
        self.placed += len(new.rows)
        self._counts.update(
            lost=table.height - len(new.rows),
            gaps=new.gaps,
            unusual=int(np.sum(flags.get("unusual", 0))),
        )
        self._codes |= pairs(table.decisions.codes)
        for category in self.model.preparation.recipe.categories:
            levels = category.unseen(table)
            self._unseen_rows[category.name] += len(levels)
            if len(self._unseen[category.name]) < _MOST_LEVELS:
                self._unseen[category.name].update(levels.unique().sort().head(_MOST_LEVELS))
        return new, {**self.model.place(new), **flags}

    def notes(self) -> list[Note]:
        notes = [codes_note(self._codes)] if self._codes else []
        notes += [
            Note(f"{lead}: {counted(self._counts[name], noun)}.", Weight.MATTERS)
            for name, (lead, noun) in _SUMS.items()
            if self._counts[name]
        ]
        return notes + [
            unseen_note(name, self._unseen[name], rows)
            for name, rows in self._unseen_rows.items()
            if rows
        ]
