"""What every model for new rows can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, TypeAlias

import numpy as np

from eigenlens.arrays import Array
from eigenlens.batches.parts import find_parts
from eigenlens.batches.placing import model_passes, placed_frame
from eigenlens.dataset.frames import Frame, spread
from eigenlens.dataset.kinds.recognise import recognise
from eigenlens.dataset.preparation import NewRows, Preparation
from eigenlens.notes import Note, Weight, counted
from eigenlens.options import Options, Reading
from eigenlens.result.fields import Record
from eigenlens.table.read import read_table

Columns: TypeAlias = Mapping[str, Any]  # name -> one value for each row


class Model(ABC):
    """A fit that can take new rows. Subclasses are frozen dataclasses, and can be saved."""

    kind: ClassVar[str]  # its name in a saved file
    preparation: Preparation

    @classmethod
    @abstractmethod
    def schema(cls) -> Record:
        """Every field that is saved."""

    @property
    def rows_held(self) -> int:
        """How many of the fitted rows could be recovered from a saved file."""
        return 0

    @abstractmethod
    def place(self, new: NewRows) -> Columns:
        """The result for each new row."""

    def flag(self, new: NewRows) -> tuple[Columns, Sequence[Note]]:
        """Further columns that say which new rows are unlike the fitted ones, and a summary."""
        return {}, ()

    def reading(self, **options: Any) -> Reading:
        """The given options, with those that said what the fitted table's cells meant."""
        given, kept = Reading.of(options), self.preparation
        return replace(
            given,
            na=(*kept.na, *given.na),
            feet_inches=given.feet_inches or kept.feet_inches,
            keep_codes=given.keep_codes or kept.keep_codes,
        )

    def read(self, data: Any, **reading: Any) -> NewRows:
        """Read and prepare new rows as the fitted ones were."""
        codes = self.preparation.recipe.codes_by_column
        given = self.reading(**reading)
        table = read_table(data, given, codes)
        if given.pivot or given.join is not None:
            table = recognise(table, replace(Options(**vars(given)), plain=True)).table
        return self.preparation.read(table)

    def transform(self, data: Any, **reading: Any) -> Frame:
        """Place new rows, matching columns by name. A row that cannot be placed is left empty."""
        if parts := find_parts(data, given := self.reading(**reading)):
            return placed_frame(model_passes(self, parts, given), self)
        new = self.read(data, **reading)
        for note in new.notes:
            note.warn()
        return spread(new.table, new.rows, self.place(new))


def reach_of(distances: Array) -> float:
    """How far off a new row may lie. Not the largest distance, which one wild row would set."""
    return 1.5 * float(np.quantile(distances, 0.99))


def flag_beyond(distances: Array, reach: float, what: str) -> tuple[Columns, list[Note]]:
    unusual = distances > reach
    text = f"Far from {what}: {counted(int(unusual.sum()), 'row')}, marked in the column 'unusual'."
    return {"unusual": unusual}, [Note(text, Weight.MATTERS)] if unusual.any() else []
