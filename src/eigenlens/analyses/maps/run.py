"""`eigenlens.tsne` and `eigenlens.umap`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from eigenlens.analyses.maps.distances import load_distances
from eigenlens.analyses.maps.evidence import TSNE_KIND, UMAP_KIND, DrawnMap, MapEvidence, MapKind
from eigenlens.analyses.maps.method import MAPS, TSNE, UMAP
from eigenlens.analyses.maps.result import TSNEResult, UMAPResult
from eigenlens.arrays import dense
from eigenlens.batches.load import load_dataset
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.space import Space
from eigenlens.errors import InputError, option
from eigenlens.keywords import SharedKeywords
from eigenlens.methods.embedding import Embedding
from eigenlens.methods.neighbours.graph import NeighbourGraph
from eigenlens.methods.neighbours.space import check_metric
from eigenlens.methods.tsne.fit import fit_maps
from eigenlens.methods.umap.fit import fit_umap
from eigenlens.notes import listed
from eigenlens.result.base import Result
from eigenlens.result.call import public, without_pca_options


@public(TSNE.settings)
def tsne(
    data: Any,
    n_components: int = 2,
    perplexity: float | Sequence[float] = 30,
    *,
    metric: str | None = None,
    multiscale: bool = False,
    exaggeration: float = 1.0,
    start: Any = "pca",
    **options: Unpack[SharedKeywords],
) -> TSNEResult:
    """Map the rows of a table by t-SNE, so that rows which are alike lie close together.

    `start` may also hold a place for each analysed row.

    >>> result = tsne("wine.csv", perplexity=[5, 30])
    >>> result.coordinates, result.quality
    """
    dataset, asked = _load(data, metric, options, "t-SNE"), _sizes("perplexity", perplexity)
    space = dataset.space(metric)
    settings: dict[str, Any] = {
        "n_components": n_components,
        "multiscale": multiscale,
        "exaggeration": exaggeration,
        "start": start if isinstance(start, str) else dense(start),
    }
    maps = _drawn(space, TSNE_KIND, asked, settings, fit_maps)
    return TSNEResult(MapEvidence(dataset, space, maps), asked)


@public(UMAP.settings)
def umap(
    data: Any,
    n_components: int = 2,
    n_neighbors: int | Sequence[int] = 15,
    *,
    min_dist: float = 0.1,
    spread: float = 1.0,
    metric: str | None = None,
    start: Any = "pca",
    **options: Unpack[SharedKeywords],
) -> UMAPResult:
    """Map the rows of a table by UMAP, which draws tighter groups than t-SNE does.

    `start` may also hold a place for each analysed row.

    >>> result = umap("wine.csv", min_dist=0.3)
    >>> result.coordinates, result.quality
    """
    dataset, asked = _load(data, metric, options, "UMAP"), _sizes("n_neighbors", n_neighbors)
    space = dataset.space(metric)
    settings: dict[str, Any] = {
        "n_components": n_components,
        "min_dist": min_dist,
        "spread": spread,
        "start": start if isinstance(start, str) else dense(start),
    }
    maps = _drawn(space, UMAP_KIND, asked, settings, _fit_umaps)
    return UMAPResult(MapEvidence(dataset, space, maps), asked)


def explore_tsne(
    dataset: Dataset,
    earlier: Mapping[str, Result],
    map: str = "tsne",
    dims: int = 2,
    metric: str | None = None,
    perplexity: float | Sequence[float] = 30,
) -> TSNEResult | None:
    if map not in MAPS:
        raise InputError(f"{option('map', map)} is not possible: choose from {listed(MAPS)}.")
    if metric == "precomputed":
        raise InputError(f"{option('metric', metric)} is for tsne and umap.")
    return None if map == "umap" else tsne(dataset, dims, perplexity, metric=metric)


def explore_umap(
    dataset: Dataset,
    earlier: Mapping[str, Result],
    map: str = "tsne",
    dims: int = 2,
    metric: str | None = None,
    perplexity: float | Sequence[float] = 30,
    n_neighbors: int | Sequence[int] = 15,
    min_dist: float = 0.1,
) -> UMAPResult | None:
    idle = {
        "perplexity": map == "umap" and _sizes("perplexity", perplexity) != [30],
        "n_neighbors": map == "tsne" and _sizes("n_neighbors", n_neighbors) != [15],
        "min_dist": map == "tsne" and min_dist != 0.1,
    }
    if name := next(filter(idle.get, idle), None):
        other = option("map", "tsne" if map == "umap" else "umap")
        raise InputError(f"{option(name)} needs {other} or {option('map', 'both')}.")
    if map == "tsne":
        return None
    result = umap(dataset, dims, n_neighbors, min_dist=min_dist, metric=metric)
    if isinstance(rival := earlier.get("tsne"), TSNEResult):
        result._compare_with(rival)
    return result


def _load(data: Any, metric: str | None, options: Mapping[str, Any], title: str) -> Dataset:
    if metric:
        check_metric(metric)
    load = load_distances if metric == "precomputed" else load_dataset
    return load(data, without_pca_options(options, title))


def _sizes(name: str, given: Any) -> list[Any]:
    values = np.ravel(given)
    if not (values.size and values.dtype.kind in "iuf"):
        raise InputError(f"{option(name, given)} must be a number, or several.")
    return list(dict.fromkeys(values.tolist()))


def _drawn(
    space: Space,
    kind: MapKind,
    sizes: Sequence[float],
    settings: Mapping[str, Any],
    fit: Callable[..., Sequence[Embedding]],
) -> list[DrawnMap]:
    def draw() -> list[DrawnMap]:
        return [DrawnMap(kind, each) for each in fit(space.graph, sizes, **settings)]

    if not isinstance(settings["start"], str):
        return draw()
    return space.remember(kind.title, repr((sizes, settings)), draw)


def _fit_umaps(graph: NeighbourGraph, sizes: Sequence[int], **settings: Any) -> list[Embedding]:
    return [fit_umap(graph, each, **settings) for each in sizes]
