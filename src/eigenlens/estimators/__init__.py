"""Replacements for scikit-learn's PCA, KernelPCA and TSNE, and for umap-learn's UMAP.

Change the import, and nothing else.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigenlens.estimators.kernel_pca import KernelPCA
    from eigenlens.estimators.pca import PCA
    from eigenlens.estimators.tsne import TSNE
    from eigenlens.estimators.umap import UMAP

__all__ = ["PCA", "TSNE", "UMAP", "KernelPCA"]

_MODULES = {"PCA": "pca", "KernelPCA": "kernel_pca", "TSNE": "tsne", "UMAP": "umap"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that PCA does not wait for t-SNE's compiler.
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
