"""Give it a table: eigenlens shows its structure and tells you which parts are real.

Start with `explore`. Each method also has a function of its own, such as `pca` and `cluster`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from eigenlens.analyses.registry import METHODS as _METHODS
from eigenlens.errors import InputError as InputError
from eigenlens.version import __version__ as __version__

if TYPE_CHECKING:
    from eigenlens.analyses.analysis import Analysis as Analysis
    from eigenlens.analyses.clusters.result import ClusterResult as ClusterResult
    from eigenlens.analyses.clusters.run import cluster as cluster
    from eigenlens.analyses.explore import explore as explore
    from eigenlens.analyses.kernel_pca.result import KernelPCAResult as KernelPCAResult
    from eigenlens.analyses.kernel_pca.run import kernel_pca as kernel_pca
    from eigenlens.analyses.load import load as load
    from eigenlens.analyses.maps.result import TSNEResult as TSNEResult
    from eigenlens.analyses.maps.result import UMAPResult as UMAPResult
    from eigenlens.analyses.maps.run import tsne as tsne
    from eigenlens.analyses.maps.run import umap as umap
    from eigenlens.analyses.pca.result import PCAResult as PCAResult
    from eigenlens.analyses.pca.run import pca as pca
    from eigenlens.charts.plot import Plot as Plot
    from eigenlens.notes import Note as Note
    from eigenlens.result.base import Result as Result
    from eigenlens.result.finding import Finding as Finding
    from eigenlens.result.model import Model as Model
    from eigenlens.table.examples import example as example

# Each loads when it is first used, so that importing eigenlens does not load NumPy.
_HOMES = {
    "explore": "eigenlens.analyses.explore",
    "example": "eigenlens.table.examples",
    "load": "eigenlens.analyses.load",
    **{method.name: f"{method.package}.run" for method in _METHODS},
    **{method.result: f"{method.package}.result" for method in _METHODS},
    "Analysis": "eigenlens.analyses.analysis",
    "Finding": "eigenlens.result.finding",
    "InputError": "eigenlens.errors",
    "Model": "eigenlens.result.model",
    "Note": "eigenlens.notes",
    "Plot": "eigenlens.charts.plot",
    "Result": "eigenlens.result.base",
}

if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of these
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name in _HOMES:
            return getattr(import_module(_HOMES[name]), name)
        raise AttributeError(f"module 'eigenlens' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
