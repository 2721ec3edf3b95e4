"""The command and options of clustering."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias, TypedDict

from eigenlens.analyses.maps.method import METRIC
from eigenlens.result.method import Method, amount, setting

Names: TypeAlias = Mapping[int, str] | Mapping[str, str] | Sequence[str]


class ClusterSettings(TypedDict, total=False):
    n_clusters: int | str
    method: str | None
    level: int | None
    names: Names | None


_COUNT = setting("n_clusters", "how many clusters: a count, or auto", type=amount, metavar="N")
_OTHERS = [
    setting(
        "method",
        "how to find clusters: graph, or kmeans if a count is given",
        choices=("graph", "kmeans"),
        type=str.lower,
    ),
    setting(
        "level", "which level of clusters, from 1, the coarsest", expires=(), type=int, metavar="N"
    ),
    setting(
        "names",
        "your names for the clusters, as 1=Barolo",
        expires=("level", "n_clusters", "method", "metric"),
        nargs="+",
        metavar="N=NAME",
    ),
    METRIC,
]

CLUSTER = Method(
    name="cluster",
    title="Clustering",
    summary="find clusters, if there are any",
    package=__package__,
    result="ClusterResult",
    settings=[replace(_COUNT, flags=["-k", "--clusters"]), *_OTHERS],
    explore_settings=[_COUNT, *_OTHERS],
)
