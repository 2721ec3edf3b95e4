"""A saved model's results and flags for new rows, however many there are."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eigenlens.batches.placing import Columns, Placer
from eigenlens.batches.writing import write_rows
from eigenlens.errors import InputError, option
from eigenlens.notes import Note
from eigenlens.result.model import Model
from eigenlens.table.table import Table


@dataclass(frozen=True)
class Applied:
    name: str
    count: int  # rows that were placed
    notes: Sequence[Note]
    results: Columns | None  # with each row's number; None once they are in a file


def apply_model(model: Model, data: Any, output: Path | None = None, **reading: Any) -> Applied:
    """With `output`, write every row beside its results, batch by batch if the table is large."""
    source, place = model.open(data, **reading), Placer([model], flags=True)
    origin = source.cells if isinstance(source, Table) else source.sources
    name = origin.name
    if output:
        written = write_rows(source, place, output, origin.paths)
        notes = [*written.tally.notes, *written.notes]
        return Applied(name, written.tally.counts["placed"], notes, None)
    if not isinstance(source, Table):
        raise InputError(f"{name} is too large to show. Name a file with {option('output')}.")
    _, rows, columns, tally = place(source)
    return Applied(name, len(rows), tally.notes, {"row": rows + 1, **columns})
