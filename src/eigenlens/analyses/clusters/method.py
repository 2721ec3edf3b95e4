"""The command and options of clustering."""

from dataclasses import replace
from typing import TypedDict

from eigenlens.result.method import Method, amount, setting


class ClusterSettings(TypedDict, total=False):
    n_clusters: int | str


_COUNT = setting("n_clusters", "how many clusters: a count, or auto", type=amount, metavar="N")

CLUSTER = Method(
    name="cluster",
    title="Clustering",
    summary="find clusters, if there are any",
    package=__package__,
    result="ClusterResult",
    settings=[replace(_COUNT, flags=["-k", "--clusters"])],
    explore_settings=[_COUNT],
)
