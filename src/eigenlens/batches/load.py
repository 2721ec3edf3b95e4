"""From whatever the caller gave to a dataset, for every public function alike."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from eigenlens.batches.parts import Parts, find_parts
from eigenlens.errors import InputError, option
from eigenlens.options import Options
from eigenlens.table.read import read_table
from eigenlens.table.table import Table

if TYPE_CHECKING:  # `eigenlens columns` loads this module, and needs no method
    from eigenlens.dataset.dataset import Dataset


def load_dataset(data: Any, options: Options) -> "Dataset":
    from eigenlens.dataset.dataset import Dataset, Request

    if isinstance(data, Dataset):
        defaults = vars(Options())
        given = {name: each for name, each in vars(options).items() if each is not defaults[name]}
        return data.with_options(**given)
    if parts := _parts_of(data, options):
        from eigenlens.batches.large import dataset_of_parts

        dataset = dataset_of_parts(parts, options)
    else:
        dataset = Dataset.of(Request(read_table(data, options), options))
    for name in options.highlight:
        dataset.find(name)  # a misspelt label is refused before any work is done
    return dataset


def load_table(data: Any, options: Options) -> tuple[Table, Options]:
    """The table as it would be analysed, or the sample of one that is too large to hold."""
    from eigenlens.dataset.kinds.recognise import recognise

    if parts := _parts_of(data, options):
        from eigenlens.batches.large import table_of_parts

        return table_of_parts(parts, options), options
    found = recognise(read_table(data, options), options)
    return found.table, found.options


def _parts_of(data: Any, options: Options) -> Parts | None:
    """None for any table that is simply read whole."""
    parts = find_parts(data, options, always=options.scheduler is not None)
    if options.scheduler is None:
        return parts
    if parts is None:
        raise InputError(f"{option('scheduler')} is for files and for Dask collections.")
    if not find_spec("distributed"):
        raise InputError(
            f"{option('scheduler')} needs Dask: install the extra [dask] of eigenlens."
        )
    return parts
