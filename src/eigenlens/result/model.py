"""What every model for new rows can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, TypeAlias

import numpy as np

from eigenlens.arrays import Array
from eigenlens.batches.deciding import planned
from eigenlens.batches.load import open_table
from eigenlens.batches.passes import Passes
from eigenlens.batches.placing import placed_frame
from eigenlens.batches.reading import with_spellings
from eigenlens.dataset.frames import Frame
from eigenlens.dataset.kinds.recognise import recognise
from eigenlens.dataset.preprocessor import NewRows, Preprocessor
from eigenlens.errors import InputError
from eigenlens.options import Options, Reading
from eigenlens.result.fields import Field, Loading, Record
from eigenlens.result.schema import PREPROCESSOR
from eigenlens.table.table import Table

Columns: TypeAlias = Mapping[str, Any]  # name -> one value for each row


class Model(ABC):
    """A fit that can take new rows. Subclasses are frozen dataclasses, and can be saved."""

    kind: ClassVar[str]  # its name in a saved file
    saved: ClassVar[Mapping[str, Field]]  # every field but the preprocessor
    preprocessor: Preprocessor

    @classmethod
    def schema(cls) -> Record:
        """Every field that is saved."""
        return Record(cls, {"preprocessor": PREPROCESSOR, **cls.saved}, check=cls._check)

    @abstractmethod
    def _check(self, loading: Loading) -> None:
        """Refuse a loaded model whose fields do not fit together."""

    @property
    def rows_held(self) -> int:
        """How many of the fitted rows could be recovered from a saved file."""
        return 0

    @abstractmethod
    def place(self, new: NewRows) -> Columns:
        """The result for each new row."""

    def flag(self, new: NewRows) -> Columns:
        """Further columns that say which new rows are unlike the fitted ones."""
        return {}

    def open(self, data: Any, *, scheduler: str | None = None, **reading: Any) -> Table | Passes:
        """New rows, whose cells mean what they meant in the fitted table."""
        given, kept = Reading.of(reading), self.preprocessor
        options = replace(
            Options(**vars(given), scheduler=scheduler),
            na=(*kept.na, *given.na),
            feet_inches=given.feet_inches or kept.feet_inches,
            keep_codes=given.keep_codes or kept.keep_codes,
        )
        levels = {
            c.name: dict(zip(c.levels, c.levels, strict=True)) for c in kept.recipe.categories
        }
        source = open_table(data, options, kept.codes)
        if isinstance(source, Passes):
            if kept.recipe.makes_gaps or kept.layout.pivot:
                raise InputError(
                    "This model takes changes or spreads a long table, which needs every row in "
                    f"memory, and {source.sources.name} is read in batches."
                )
            passes = planned(source, kept.codes)
            return replace(passes, plan=replace(passes.plan, spellings=levels))
        if given.pivot or given.join is not None:
            source = recognise(source, replace(options, plain=True)).table
        return with_spellings(source, levels)

    def transform(self, data: Any, **reading: Any) -> Frame:
        """Place new rows, matching columns by name. A row that cannot be placed is left empty."""
        return placed_frame(self.open(data, **reading), self, warn=True)


def reach_of(distances: Array) -> float:
    """How far off a new row may lie. Not the largest distance, which one wild row would set."""
    return 1.5 * float(np.quantile(distances, 0.99))
