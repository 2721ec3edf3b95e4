"""`eigenlens.load`."""

from pathlib import Path

from eigenlens.results.base import Model, PathLike
from eigenlens.results.saving.archive import load_model


def load(path: PathLike) -> Model:
    """The model that a result's `save` wrote. Its `transform` places new rows."""
    return load_model(Path(path).expanduser())
