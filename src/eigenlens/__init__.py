"""Give it a table: eigenlens shows its structure and tells you which parts are real."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from eigenlens.errors import InputError

if TYPE_CHECKING:
    from eigenlens.analyses.clusters.run import cluster
    from eigenlens.analyses.explore import explore
    from eigenlens.analyses.kernel_pca.run import kernel_pca
    from eigenlens.analyses.maps.run import tsne
    from eigenlens.analyses.pca.run import pca
    from eigenlens.api.load import load

__version__ = "0.1.0"
__all__ = ["InputError", "cluster", "explore", "kernel_pca", "load", "pca", "tsne"]
_HOMES = {
    "cluster": "analyses.clusters.run",
    "explore": "analyses.explore",
    "kernel_pca": "analyses.kernel_pca.run",
    "load": "api.load",
    "pca": "analyses.pca.run",
    "tsne": "analyses.maps.run",
}


def __getattr__(name: str) -> Any:
    # Each function lives in the api module of its name, and loads NumPy only when first used.
    if name in __all__:
        return getattr(import_module(f"eigenlens.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'eigenlens' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
