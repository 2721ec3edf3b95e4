"""`eigenlens.load`."""

from pathlib import Path

from eigenlens.result.archive import load_model
from eigenlens.result.base import Model, PathLike


def load(path: PathLike) -> Model:
    """The model that a result's `save` wrote. Its `transform` places new rows."""
    return load_model(Path(path).expanduser())
