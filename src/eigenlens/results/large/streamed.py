"""Datasets of tables in parts. One too large to hold is represented by a random sample."""

import functools
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.errors import InputError
from eigenlens.methods.pca.moments import Moments
from eigenlens.notes import Note, Weight, counted
from eigenlens.results.base import Result
from eigenlens.results.dataset import Dataset
from eigenlens.results.large.passes import Passes
from eigenlens.results.large.placing import place_batch, write_placed
from eigenlens.results.large.population import Population
from eigenlens.results.preparation import Preparation


@dataclass(frozen=True, kw_only=True)
class JoinedDataset(Dataset):
    """Several files, read as one table."""

    paths: tuple[Path, ...]

    @property
    def inputs(self) -> list[Path]:
        return list(self.paths)


@dataclass(frozen=True, kw_only=True)
class StreamedDataset(JoinedDataset):
    """Its table is the sample. The columns' means and scales are those of every row."""

    passes: Passes
    positions: Indices = field(repr=False)  # of the sample's rows, in the whole table
    surveyed: Moments | None  # of every row, if the first pass could give them

    @property
    def numbers(self) -> Indices:
        return self.positions[self.rows] + 1

    @cached_property
    def every_row(self) -> Population:
        return Population(self.passes, len(self.columns), self._filling, self.surveyed)

    def _filling(self) -> Preparation:
        """Enough to prepare and fill a batch, before the means and scales are known."""
        imputer = self._imputation[0] if self.options.missing in ("impute", "mean") else None
        return Preparation(self.recipe, imputer, np.empty(0), np.empty(0))

    @property
    def counts(self) -> tuple[int, int]:
        return self.every_row.tally.moments.count, self.every_row.tally.gaps

    def need_every_row(self, purpose: str) -> None:
        raise InputError(
            f"{purpose} needs every row in memory, and {self.table.name} is read in batches."
        )

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        moments = self.every_row.tally.moments
        return moments.mean, np.sqrt(moments.squares / moments.divisor(self.options.ddof))

    @cached_property
    def all_notes(self) -> tuple[Note, ...]:
        tally = self.every_row.tally
        count = tally.moments.count
        notes = [self._sample_note(count)]
        if tally.lost:
            why = "for empty cells" if self.options.missing == "drop" else "as mostly empty"
            text = f"Left out {why}: {tally.lost:,} of {count + tally.lost:,} rows."
            notes.append(Note(text, Weight.MATTERS))
        return (*notes, *super().all_notes)

    def _sample_note(self, count: int) -> Note:
        text = f"The {count:,} rows were read in batches"
        if len(self.rows) < count:
            text += (
                ". Means, scales and ordinary PCA come from them all. The rest, such as checks, "
                "quantiles, the filling of empty cells, clusters and maps, comes from a random "
                f"sample of {counted(len(self.rows), 'row')}"
            )
        return Note(f"{text}.", Weight.MATTERS if len(self.rows) < count else Weight.DETAIL)

    def write(self, result: Result, path: Path) -> list[Note]:
        place = functools.partial(place_batch, result.model, self.options)
        return write_placed(self.passes, place, path)
