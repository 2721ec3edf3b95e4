"""`eigenlens.load`."""

from pathlib import Path

from eigenlens.analyses.registry import METHODS
from eigenlens.result.archive import load_model
from eigenlens.result.base import PathLike
from eigenlens.result.model import Model


def load(path: PathLike) -> Model:
    """The model that a result's `save` wrote. Its `transform` places new rows."""
    kinds = (kind for method in METHODS for kind in method.load("model", "MODELS"))
    return load_model(Path(path).expanduser(), kinds)
