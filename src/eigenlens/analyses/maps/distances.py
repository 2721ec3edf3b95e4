"""A square table of distances between its own rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenlens.batches.load import load_dataset
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.kinds.recognise import recognise
from eigenlens.errors import InputError, option
from eigenlens.notes import Note, counted
from eigenlens.options import Options
from eigenlens.table.read import read_table
from eigenlens.table.table import Table


@dataclass(frozen=True)
class _Distances(Dataset):
    """A square table, with a column for each of its rows."""

    @cached_property
    def all_notes(self) -> tuple[Note, ...]:
        read_as = Note("The table was read as the distances between its rows, and not scaled.")
        return (*self.table.notes, *self.notes, read_as)


def load_distances(data: Any, options: Options) -> Dataset:
    for name in ("negate", "log", "clip", "mixed", "changes"):
        if getattr(options, name):
            raise InputError(f"{option(name)} cannot be applied to precomputed distances.")
    table = read_table(data, options)
    options = replace(options, plain=True, normalize="none")
    joined = recognise(table, options)
    names = _distance_columns(joined.table, joined.options)
    options = replace(options, columns=names, scale=False, missing="error")
    dataset = load_dataset(table, options)
    if len(dataset.rows) < len(names):  # a row that is left out takes its column with it
        everyone = np.setdiff1d(np.arange(table.height), table.set_aside)
        kept = [names[each] for each in np.searchsorted(everyone, dataset.rows)]
        dataset = load_dataset(table, replace(options, columns=kept))
    _check_distances(dataset)
    return dataset.as_subclass(_Distances)


def _distance_columns(table: Table, options: Options) -> list[str]:
    others = [*options.exclude, *options.supplementary, options.label, options.color]
    taken = {table.find(name).name for name in others if name is not None}
    columns = [table.find(name) for name in options.columns] or table.columns
    numeric = [each for each in columns if each.numeric and each.name not in taken]
    height = table.height - len(table.set_aside)
    if len(numeric) > height:  # such as row numbers beside the distances
        numeric = [each for each in numeric if each.role == "measure"]
    if len(numeric) != height:
        raise InputError(
            f"{option('metric', 'precomputed')} needs a column of distances for each row, but "
            f"{table.name} has {counted(height, 'row')} and {counted(len(numeric), 'column')} "
            "of numbers."
        )
    return [each.name for each in numeric]


def _check_distances(dataset: Dataset) -> None:
    if dataset.sparse:
        raise InputError(
            "Precomputed distances cannot be sparse: an absent entry would be a distance of zero."
        )
    distances = dataset.values
    own = np.abs(distances.diagonal())
    if distances.shape[0] != distances.shape[1] or own.max() > 1e-3 * distances.max():
        raise InputError(
            f"The diagonal of {dataset.table.name} is not 0, as each row's distance to itself must "
            "be. Put the columns in the order of the rows, and turn similarities into distances."
        )
