"""From whatever the caller gave to a dataset, for every public function alike."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from eigenlens.batches.deciding import Sampled, joined_table, sample_table
from eigenlens.batches.passes import Passes
from eigenlens.batches.sources import Sources, find_sources
from eigenlens.batches.streamed import streamed_dataset
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.kinds.kind import TO_RESHAPE
from eigenlens.dataset.kinds.recognise import recognise, refuse_in_batches
from eigenlens.dataset.labels import Request
from eigenlens.errors import InputError
from eigenlens.limits import check_memory
from eigenlens.notes import Note, Weight
from eigenlens.options import Options
from eigenlens.table.read import read_table
from eigenlens.table.table import Table
from eigenlens.table.values import Codes

_BYTES_PER_RESHAPED_CELL = 100


def open_table(data: Any, options: Options, codes: Codes | None = None) -> Table | Passes:
    """The table itself if it fits in this process, and else the way to its batches."""
    if not isinstance(sources := find_sources(data, options), Sources):
        return read_table(sources, options, codes)
    passes = Passes(sources, options)
    if not (passes.is_remote or sources.is_large):
        return joined_table(sources, options, codes)
    refuse_in_batches(options, sources.name)
    return passes


def _whole_or_sampled(data: Any, options: Options) -> Table | Sampled:
    """A large table that needs another shape is read whole after all, if there is room."""
    if isinstance(opened := open_table(data, options), Table):
        return opened
    sampled = sample_table(opened)
    if not opened.is_remote and TO_RESHAPE in recognise(sampled.table, options).kinds:
        cells, sources = sampled.scan.counts.height * len(sampled.table.columns), opened.sources
        with suppress(InputError):
            check_memory(_BYTES_PER_RESHAPED_CELL * cells, f"Reshaping {sources.name}", "")
            if len(sources.paths) > 1:
                return joined_table(sources, options)
            return read_table(sources.paths[0], options)
    return sampled


def load_dataset(data: Any, options: Options) -> Dataset:
    if isinstance(data, Dataset):
        defaults = vars(Options())
        given = {name: each for name, each in vars(options).items() if each is not defaults[name]}
        return data.with_options(**given)
    if isinstance(opened := _whole_or_sampled(data, options), Table):
        dataset = Dataset.of(Request(opened, options))
    else:
        dataset = streamed_dataset(opened)
    for name in options.highlight:
        dataset.find(name)  # a misspelt label is refused before any work is done
    return dataset


def load_table(data: Any, options: Options) -> tuple[Table, Options]:
    """The table as it would be analysed, or the sample of one that is too large to hold."""
    if isinstance(opened := _whole_or_sampled(data, options), Table):
        found = recognise(opened, options)
        return found.table, found.options
    found, height = recognise(opened.table, options), opened.scan.counts.height
    text = f"These are the columns of a sample: {found.table.height:,} of the {height:,} rows."
    notes = [Note(text, Weight.MATTERS), *found.table.notes]
    return replace(found.table, notes=notes), found.options
