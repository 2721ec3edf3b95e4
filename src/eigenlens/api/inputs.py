"""From whatever the caller gave to a dataset, for every public function alike."""

import functools
import os
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

from eigenlens.api.large import dataset_of_parts, parts_of, table_of_parts
from eigenlens.errors import InputError, option
from eigenlens.options import Options
from eigenlens.parallel import using_threads
from eigenlens.results.base import Result
from eigenlens.results.dataset import Dataset
from eigenlens.table.prepare import prepare
from eigenlens.table.read import read_table
from eigenlens.table.table import Table

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome", bound=Result)


def load_dataset(data: Any, options: Options) -> Dataset:
    if options.impute_rank and options.missing != "impute":
        raise InputError(
            f"{option('missing', options.missing)} has no use for {option('impute_rank')}."
        )
    if parts := parts_of(data, options):
        dataset = dataset_of_parts(parts, options)
    else:
        prepared = prepare(read_table(data, options), options)
        dataset = Dataset(**vars(prepared), options=options, impute_rank=options.impute_rank)
    for name in options.highlight:
        dataset.find(name)  # a misspelt label is refused before any work is done
    return dataset


def without_pca_options(given: Mapping[str, Any], method: str) -> Options:
    """The shared options, refusing those that only a PCA can act on."""
    options = Options.of(given)
    for name in ("target", "supplementary_rows"):
        if getattr(options, name):
            raise InputError(f"{method} cannot use {option(name)}, which is for pca and explore.")
    return options


def load_table(data: Any, options: Options) -> Table:
    """The table as it is read, or the sample of one that is too large to hold."""
    parts = parts_of(data, options)
    return table_of_parts(parts, options) if parts else read_table(data, options)


def public(analyse: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
    """Honour `threads=`, and record on the result the call that repeats it."""

    @functools.wraps(analyse)
    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Outcome:
        threads: Any = options.get("threads")
        with using_threads(threads):
            result = analyse(*arguments, **options)
        spelled = [_spell(value, "data") for value in arguments]
        spelled += [f"{name}={_spell(value, name)}" for name, value in options.items()]
        result.command = f"eigenlens.{analyse.__name__}({', '.join(spelled)})"
        return result

    return run


def _spell(value: Any, name: str) -> str:
    """A value as Python source. Data goes by a name, and a file by its name without its folder."""
    if isinstance(value, os.PathLike) or (name == "data" and isinstance(value, str)):
        return repr(os.path.basename(value))  # noqa: PTH119
    if isinstance(value, list | tuple) and name != "data":
        return f"[{', '.join(_spell(each, name) for each in value)}]"
    return repr(value) if isinstance(value, str | int | float | None) else name
