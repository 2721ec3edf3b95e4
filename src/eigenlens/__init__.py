"""Give it a table: eigenlens shows its structure and tells you which parts are real."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from eigenlens.errors import InputError

if TYPE_CHECKING:
    from eigenlens.api.cluster import cluster
    from eigenlens.api.explore import explore
    from eigenlens.api.kernel_pca import kernel_pca
    from eigenlens.api.load import load
    from eigenlens.api.pca import pca
    from eigenlens.api.tsne import tsne

__version__ = "0.1.0"
__all__ = ["InputError", "cluster", "explore", "kernel_pca", "load", "pca", "tsne"]


def __getattr__(name: str) -> Any:
    # Each function lives in the api module of its name, and loads NumPy only when first used.
    if name in __all__:
        return getattr(import_module(f"eigenlens.api.{name}"), name)
    raise AttributeError(f"module 'eigenlens' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
