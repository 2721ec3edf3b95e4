"""The commands and options of the maps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

from eigenlens.result.method import Method, setting

MAPS = ("tsne", "umap", "both")


class MapSettings(TypedDict, total=False):
    dims: int
    map: str
    metric: str
    perplexity: float | Sequence[float]
    n_neighbors: int | Sequence[int]
    min_dist: float


_DIMS = setting("dims", "the map's dimensions (2)", type=int, choices=(2, 3))
_PERPLEXITY = setting(
    "perplexity",
    "about how many neighbours each row attends to (30); several give a map each",
    type=float,
    nargs="+",
    metavar="P",
)
_NEIGHBOURS = setting(
    "n_neighbors",
    "UMAP's neighbourhood of each row, counting the row (15); several give a map each",
    type=int,
    nargs="+",
    metavar="N",
)
_MIN_DIST = setting("min_dist", "how closely UMAP may pack rows (0.1)", type=float, metavar="X")
_MAP = setting("map", "which map to draw (tsne)", choices=MAPS, type=str.lower)
METRIC = setting(
    "metric",
    "the distance between rows (euclidean, or cosine for unit vectors)",
    choices=("euclidean", "cosine", "manhattan"),
    type=str.lower,
)
_ANY_METRIC = setting(
    "metric",
    "euclidean, cosine, manhattan, or precomputed for a square table of distances",
    type=str.lower,
    metavar="NAME",
)

TSNE = Method(
    name="tsne",
    title="t-SNE",
    summary="draw a t-SNE map, and say how far to trust it",
    package=__package__,
    result="TSNEResult",
    settings=[
        replace(_DIMS, name="n_components"),
        _PERPLEXITY,
        _ANY_METRIC,
        setting("multiscale", "one map over all the perplexities", action="store_true"),
        setting("exaggeration", "above 1, groups pull tighter", type=float, metavar="X"),
        setting("start", "where the rows begin", choices=("pca", "random"), type=str.lower),
    ],
    explore_settings=[_MAP, _DIMS, METRIC, _PERPLEXITY],
    stage=1,
)
UMAP = Method(
    name="umap",
    title="UMAP",
    summary="draw a UMAP map, and say how far to trust it",
    package=__package__,
    result="UMAPResult",
    settings=[
        setting("n_components", "the map's dimensions (2), up to 50", "--dims", type=int),
        _NEIGHBOURS,
        _MIN_DIST,
        setting("spread", "the scale of the map (1)", type=float, metavar="X"),
        _ANY_METRIC,
        setting(
            "start", "where the rows begin", choices=("pca", "spectral", "random"), type=str.lower
        ),
    ],
    explore_settings=[_MAP, _DIMS, METRIC, _PERPLEXITY, _NEIGHBOURS, _MIN_DIST],
    stage=1,
)
