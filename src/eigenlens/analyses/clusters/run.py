"""`eigenlens.cluster`."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Unpack

from eigenlens.analyses.clusters.evidence import Clustering
from eigenlens.analyses.clusters.method import CLUSTER, Names
from eigenlens.analyses.clusters.result import ClusterResult
from eigenlens.batches.load import load_dataset
from eigenlens.dataset.dataset import Dataset
from eigenlens.errors import InputError, option
from eigenlens.keywords import SharedKeywords
from eigenlens.notes import counted
from eigenlens.result.base import Result
from eigenlens.result.call import public, without_pca_options

MOST_CLUSTERS = 200


@public(CLUSTER.settings)
def cluster(
    data: Any,
    n_clusters: int | str = "auto",
    *,
    method: str | None = None,
    level: int | None = None,
    names: Names | None = None,
    metric: str | None = None,
    **options: Unpack[SharedKeywords],
) -> ClusterResult:
    """Find the groups of rows between which the rows thin out, and name them.

    The answer is one cluster unless the rows show that there are more. A given `n_clusters`
    means k-means, unless `method="graph"`.

    >>> found = cluster("wine.csv")
    >>> found.labels, found.names, found.borders
    """
    asked = _count(n_clusters)
    if method not in (None, "graph", "kmeans"):
        raise InputError(f"{option('method', method)} is not possible: give graph or kmeans.")
    if metric not in (None, "euclidean", "cosine", "manhattan"):
        way_out = "give euclidean, cosine or manhattan"
        raise InputError(f"{option('metric', metric)} is not possible for clusters: {way_out}.")
    if level is not None and (asked or method == "kmeans"):
        other = option("n_clusters", asked) if asked else option("method", method)
        raise InputError(f"{other} gives one split, so it has no {option('level')} to choose.")
    dataset = load_dataset(data, without_pca_options(options, "Clustering"))
    if asked and asked > len(dataset.rows):
        raise InputError(
            f"{option('n_clusters', asked)} asks for more clusters than the "
            f"{counted(len(dataset.rows), 'row')} can fill."
        )
    by_graph = method == "graph" if method else not asked
    found = Clustering(dataset, asked, by_graph, level, metric)
    return ClusterResult(found.renamed(names) if names else found)


def explore_cluster(
    dataset: Dataset,
    earlier: Mapping[str, Result],
    n_clusters: int | str = "auto",
    method: str | None = None,
    level: int | None = None,
    names: Names | None = None,
    metric: str | None = None,
) -> ClusterResult:
    return cluster(dataset, n_clusters, method=method, level=level, names=names, metric=metric)


def _count(n_clusters: Any) -> int | None:
    if isinstance(n_clusters, str) and n_clusters == "auto":
        return None
    whole = isinstance(n_clusters, Integral) and not isinstance(n_clusters, bool)
    if whole and 1 <= n_clusters <= MOST_CLUSTERS:
        return int(n_clusters)
    raise InputError(
        f"{option('n_clusters', n_clusters)} is not possible: give a whole number from 1 to "
        f"{MOST_CLUSTERS}, or 'auto'."
    )
