"""The commands and options of the maps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

from eigenlens.result.method import Method, setting


class MapSettings(TypedDict, total=False):
    dims: int
    perplexity: float | Sequence[float]


_DIMS = setting("dims", "the map's dimensions (2)", type=int, choices=(2, 3))
_PERPLEXITY = setting(
    "perplexity",
    "about how many neighbours each row attends to (30); several give a map each",
    type=float,
    nargs="+",
    metavar="P",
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
        setting(
            "metric",
            "euclidean, cosine, manhattan, or precomputed for a square table of distances",
            type=str.lower,
            metavar="NAME",
        ),
        setting("multiscale", "one map over all the perplexities", action="store_true"),
        setting("exaggeration", "above 1, groups pull tighter", type=float, metavar="X"),
        setting("start", "where the rows begin", choices=("pca", "random"), type=str.lower),
    ],
    explore_settings=[_DIMS, _PERPLEXITY],
    stage=1,
)
