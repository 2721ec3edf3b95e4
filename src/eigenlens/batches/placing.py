"""A model's results for every row of a table in parts, streamed to a file or left on Dask."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl

from eigenlens.batches.parts import Parts, batches_of
from eigenlens.batches.passes import Passes, naming
from eigenlens.batches.survey import plan_passes
from eigenlens.dataset.frames import Frame, spread
from eigenlens.dataset.preparation import NewRows, Preparation
from eigenlens.dataset.rows import choose_rows
from eigenlens.methods.pca.distributed import delayed_map, on_worker
from eigenlens.notes import Note
from eigenlens.options import Options, Reading
from eigenlens.table.table import Decisions, Table
from eigenlens.table.write import result_file

Columns = Mapping[str, Any]  # name -> one value for each row
Placer = Callable[[Table], tuple[NewRows, Columns]]


class Model(Protocol):
    @property
    def preparation(self) -> Preparation: ...
    def place(self, new: NewRows) -> Columns: ...


def write_placed(passes: Passes, place: Placer, path: Path) -> list[Note]:
    """Write each batch beside its results. Nothing is left behind if any batch fails."""
    with result_file(path, inputs=passes.parts.paths) as output:
        for table in passes.tables("Writing"):
            with naming(table):
                new, columns = place(table)
            output.add(table, new.rows, columns)
    return output.notes


def _lazily_placed(passes: Passes, place: Placer) -> Any:
    """A Dask array for an array, else a Dask dataframe, with NaN for rows that were left out."""
    collection = passes.parts.collection
    names = passes.first(functools.partial(_result_names, passes.options, passes.like, place))
    work = functools.partial(_placed_part, passes.options, passes.like, place, len(names))
    if hasattr(collection, "map_blocks"):
        shape = (collection.chunks[0], (len(names),))
        return collection.map_blocks(functools.partial(on_worker, work), chunks=shape, dtype=float)
    import pandas as pd
    from dask import dataframe

    framed = functools.partial(_framed, work, names)
    if collection is None:
        empty = pd.DataFrame(columns=names, dtype=float)
        return dataframe.from_delayed(delayed_map(framed, passes.parts.sources), meta=empty)
    empty = pd.DataFrame(columns=names, dtype=float, index=collection._meta.index)
    return collection.map_partitions(functools.partial(on_worker, framed), meta=empty)


def _result_names(
    options: Options, like: Decisions | None, place: Placer, source: Any
) -> list[str] | None:
    table = next(batches_of(source, options, like), None)
    return None if table is None else list(place(table)[1])


def _placed_part(
    options: Options, like: Decisions | None, place: Placer, width: int, source: Any
) -> Any:
    blocks = [np.empty((0, width))]
    for table in batches_of(source, options, like):
        new, columns = place(table)
        blocks.append(np.full((table.height, width), np.nan))
        blocks[-1][new.rows] = np.column_stack(list(columns.values()))
    return np.concatenate(blocks)


def _framed(work: Callable[[Any], Any], names: list[str], source: Any) -> Any:
    import pandas as pd

    return pd.DataFrame(work(source), columns=names, index=getattr(source, "index", None))


def model_passes(model: Model, parts: Parts, reading: Reading) -> Passes:
    """Passes over new rows, which know the model's marks for missing."""
    passes, glance = plan_passes(parts, Options(**vars(reading)))
    codes = {**glance.decisions.codes, **model.preparation.recipe.codes_by_column}
    return replace(passes, like=replace(glance.decisions, codes=codes), are_new=True)


def placed_frame(passes: Passes, model: Model) -> Frame:
    """A line of results for every row: one polars frame, or a lazy Dask collection."""
    place = functools.partial(place_batch, model, passes.options)
    if passes.is_remote:
        return _lazily_placed(passes, place)
    frames, warn = [], passes.are_new
    for table in passes.tables("Placing"):
        with naming(table):
            new, columns = place(table)
        frames.append(spread(table, new.rows, columns))
        for note in [note for note in new.notes if note.weight and warn]:
            Note(f"In {table.name}, perhaps among other places: {note}", note.weight).warn()
            warn = False  # every later batch might say the same
    return pl.concat(frames)


def place_batch(model: Model, options: Options, table: Table) -> tuple[NewRows, Columns]:
    new = model.preparation.read(table, choose_rows(table, Options(where=options.where)))
    return new, model.place(new)
