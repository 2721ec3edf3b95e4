"""Libraries that only some formats need."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

from eigenlens.errors import InputError

_EXTRAS = {"anndata": "anndata", "pyreadstat": "stats"}


def library(module: str, name: str) -> Any:
    """`name` is of the file that needs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{name} needs {module}: install the extra [{_EXTRAS[module]}] of eigenlens."
        ) from error


@contextmanager
def using_anndata(name: str) -> Iterator[Any]:
    """Without its warnings of repeated names, and with the only strings that all versions write."""
    anndata = library("anndata", name)
    import pandas as pd

    with warnings.catch_warnings(action="ignore"), ExitStack() as stack:
        if pd.__version__.startswith("3."):
            stack.enter_context(pd.option_context("future.infer_string", False))
        yield anndata
