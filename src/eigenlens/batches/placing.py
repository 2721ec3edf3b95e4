"""Models' results for every row of a table. One in memory is a single batch."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import polars as pl

from eigenlens.arrays import Indices
from eigenlens.batches.passes import Passes, Read, naming_the_file
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.frames import Frame, spread
from eigenlens.dataset.preprocessor import NewRows, Preprocessor
from eigenlens.dataset.rows import choose_rows
from eigenlens.dataset.time import Changes
from eigenlens.methods.pca.distributed import delayed_map, on_worker
from eigenlens.notes import Note, Weight, counted, listed
from eigenlens.options import Options
from eigenlens.table.table import Table
from eigenlens.table.write import places_among

Columns: TypeAlias = Mapping[str, Any]  # name -> one value for each row

_MOST_LEVELS = 1000  # of the unseen ones, to remember
_MOST_NOTES = 30
_COUNTED = {
    "lost": ("Left out for empty cells", "row", Weight.MATTERS),
    "first": ("Left out for having no row before them, or empty cells", "row", Weight.MATTERS),
    "gaps": ("Filled from the model", "empty cell", Weight.DETAIL),
    "unusual": (
        "Unlike the fitted rows, and marked in the column 'unusual'",
        "row",
        Weight.MATTERS,
    ),
}


class Model(Protocol):
    @property
    def preprocessor(self) -> Preprocessor: ...
    def place(self, new: NewRows) -> Columns: ...
    def flag(self, new: NewRows) -> Columns: ...


@dataclass(frozen=True)
class Tally:
    """What happened to the rows that were placed. The tallies of batches add up."""

    counts: Counter[str] = field(default_factory=Counter)  # "placed", and the keys of _COUNTED
    unseen_rows: Counter[str] = field(default_factory=Counter)  # by category column
    unseen: frozenset[tuple[str, str]] = frozenset()  # column and level
    read: Sequence[Note] = ()

    def __add__(self, later: "Tally") -> "Tally":
        return Tally(
            self.counts + later.counts,
            self.unseen_rows + later.unseen_rows,
            self.unseen | later.unseen if len(self.unseen) < _MOST_LEVELS else self.unseen,
            list(dict.fromkeys([*self.read, *later.read]))[:_MOST_NOTES],
        )

    @property
    def notes(self) -> list[Note]:
        notes = list(self.read)
        for name, rows in self.unseen_rows.items():
            levels = listed(sorted(level for column, level in self.unseen if column == name))
            text = f"{name} has categories that the model has not seen ({levels}), in "
            notes.append(
                Note(f"{text}{counted(rows, 'row')}. They count as missing.", Weight.MATTERS)
            )
        return notes + [
            Note(f"{lead}: {counted(self.counts[key], noun)}.", weight)
            for key, (lead, noun, weight) in _COUNTED.items()
            if self.counts[key]
        ]


class Placed(NamedTuple):
    table: Table
    rows: Indices
    columns: Columns  # for those rows
    tally: Tally = Tally()


@dataclass(frozen=True)
class Placer:
    """Places one batch. The models were fitted to the same columns, so they keep the same rows."""

    models: Sequence[Model]
    where: str | None = None
    flags: bool = False

    def __call__(self, table: Table) -> Placed:
        chosen = choose_rows(table, Options(where=self.where)) if self.where else None
        columns: dict[str, Any] = {}
        for model in self.models:
            new = model.preprocessor.read(table, chosen)
            columns |= {**model.place(new), **(model.flag(new) if self.flags else {})}
        unusual = int(np.sum(columns.get("unusual", 0)))
        unseen = {each.name: each.unseen(new.table) for each in new.preprocessor.recipe.categories}
        levels = {name: each.unique().sort().head(_MOST_LEVELS) for name, each in unseen.items()}
        changes = any(isinstance(step, Changes) for step in new.preprocessor.recipe.steps)
        lost = {"first" if changes else "lost": new.counts.lost}
        tally = Tally(
            Counter(placed=len(new.rows), gaps=new.gaps, unusual=unusual, **lost),
            +Counter({name: len(cells) for name, cells in unseen.items()}),
            frozenset((name, level) for name, each in levels.items() for level in each),
            new.table.notes,
        )
        return Placed(new.table, new.rows, columns, tally)


def source_of(dataset: Dataset) -> Table | Passes:
    """Where every row of a dataset's table is to be had."""
    return dataset.passes if isinstance(dataset.passes, Passes) else dataset.table


def batches_of(source: Table | Passes, title: str) -> Iterable[Table]:
    return [source] if isinstance(source, Table) else source.tables(title)


def placed_frame(source: Table | Passes, model: Model, *, warn: bool = False) -> Frame:
    """A line of results for every row: the caller's kind of frame, or a lazy Dask collection."""
    place = Placer([model], None if isinstance(source, Table) else source.options.where)
    if isinstance(source, Passes) and source.is_remote:
        return _lazily_placed(source, place)
    frames, tally = [], Tally()
    for table in batches_of(source, "Placing"):
        placed = naming_the_file(place, table)
        frames.append(spread(placed.table, placed.rows, placed.columns))
        tally += placed.tally
    for note in tally.notes if warn else ():
        note.warn()
    return frames[0] if len(frames) == 1 else pl.concat(frames)


def _lazily_placed(passes: Passes, place: Placer) -> Any:
    """A Dask array for an array, else a Dask dataframe, with NaN for rows that were left out."""
    collection, empty = passes.sources.collection, passes.first(functools.partial(_no_lines, place))
    lines = functools.partial(_lines_of_source, passes.read, place, empty)
    if hasattr(collection, "map_blocks"):
        shape = (collection.chunks[0], (empty.select(pl.selectors.numeric()).width,))
        work = functools.partial(on_worker, _as_array, lines)
        return collection.map_blocks(work, chunks=shape, dtype=float)
    from dask import dataframe

    framed, meta = functools.partial(_as_pandas, lines), empty.to_pandas()
    if collection is None:
        return dataframe.from_delayed(delayed_map(framed, passes.sources.items), meta=meta)
    meta = meta.set_axis(collection._meta.index)
    return collection.map_partitions(functools.partial(on_worker, framed), meta=meta)


def _lines(place: Placer, table: Table) -> pl.DataFrame:
    placed = place(table)
    frame = pl.DataFrame(dict(placed.columns)).cast({pl.selectors.numeric(): pl.Float64})
    return frame.select(pl.all().gather(places_among(placed.rows, table.height)))


def _no_lines(place: Placer, table: Table) -> pl.DataFrame:
    return _lines(place, table).clear()


def _lines_of_source(read: Read, place: Placer, empty: pl.DataFrame, source: Any) -> pl.DataFrame:
    return pl.concat([empty, *(_lines(place, table) for table in read(source))])


def _as_array(lines: Callable[[Any], pl.DataFrame], source: Any) -> Any:
    return lines(source).select(pl.selectors.numeric()).to_numpy()


def _as_pandas(lines: Callable[[Any], pl.DataFrame], source: Any) -> Any:
    frame = lines(source).to_pandas()
    return frame.set_axis(source.index) if hasattr(source, "index") else frame
