"""`eigenlens.cluster`."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Unpack

from eigenlens.analyses.clusters.evidence import Clustering
from eigenlens.analyses.clusters.method import CLUSTER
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
    data: Any, n_clusters: int | str = "auto", **options: Unpack[SharedKeywords]
) -> ClusterResult:
    """Cluster the rows of a table by k-means in its standardised columns.

    With `n_clusters="auto"` the answer is one cluster unless the rows show that there are more.
    """
    asked = _count(n_clusters)
    dataset = load_dataset(data, without_pca_options(options, "Clustering"))
    if asked and asked > len(dataset.rows):
        raise InputError(
            f"{option('n_clusters', asked)} asks for more clusters than the "
            f"{counted(len(dataset.rows), 'row')} can fill."
        )
    return ClusterResult(Clustering(dataset, asked))


def explore_cluster(
    dataset: Dataset, earlier: Mapping[str, Result], n_clusters: int | str = "auto"
) -> ClusterResult:
    return cluster(dataset, n_clusters)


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
