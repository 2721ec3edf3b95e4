"""`eigenlens.cluster`."""

from numbers import Integral
from typing import Any

from eigenlens.analyses.clusters.result import ClusterResult
from eigenlens.batches.load import load_dataset
from eigenlens.dataset.dataset import Dataset
from eigenlens.dataset.space import row_space
from eigenlens.errors import InputError, option
from eigenlens.notes import counted
from eigenlens.result.call import public, without_pca_options

MOST_CLUSTERS = 200
_WIDEST, _COMPONENTS = 1_000, 100


@public
def cluster(data: Any, n_clusters: int | str = "auto", **options: Any) -> ClusterResult:
    """Cluster the rows of a table by k-means in its standardised columns.

    With `n_clusters="auto"` the answer is one cluster unless the rows show that there are more.
    `options` are those that every function shares, such as `columns=` and `where=`.
    """
    _count(n_clusters)  # before any reading
    return cluster_dataset(
        load_dataset(data, without_pca_options(options, "Clustering")), n_clusters
    )


def cluster_dataset(dataset: Dataset, n_clusters: int | str = "auto") -> ClusterResult:
    asked = _count(n_clusters)
    if asked and asked > len(dataset.rows):
        raise InputError(
            f"{option('n_clusters', asked)} asks for more clusters than the "
            f"{counted(len(dataset.rows), 'row')} can fill."
        )
    space, points, notes = row_space(dataset, widest=_WIDEST, components=_COMPONENTS)
    return ClusterResult(dataset, space, points, asked, notes)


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
