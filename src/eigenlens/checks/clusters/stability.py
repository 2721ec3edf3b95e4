"""Whether a cluster comes back when the rows are resampled and clustered afresh."""

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.clusters.overlap import best_jaccard
from eigenlens.checks.clusters.valleys import find_valleys
from eigenlens.methods.kmeans import best_centres, nearest_centre

RESAMPLES = 20


def stability(
    points: Array, labels: Indices, owners: Indices, seed: int, resamples: int = RESAMPLES
) -> Array:
    """Each cluster's mean Jaccard index with its best match; NaN if none of its rows is here.

    `owners` gives the cluster of each k-means piece. Where some share one, so that the clusters
    came of joining pieces, each resample's pieces are joined by their own valleys.
    """
    pieces, count = len(owners), owners.max() + 1
    drawn = np.random.default_rng([seed, 2]).integers(len(points), size=(resamples, len(points)))
    starts = 6 if pieces == count else 2  # joining mends a poor start
    overlaps = np.zeros(count)
    for centres in best_centres(points[drawn], [pieces], starts=starts, seed=seed)[0]:
        again = nearest_centre(points, centres)
        if pieces > count:
            again = find_valleys(points, again, pieces).join()[again]
        overlaps[: labels.max() + 1] += best_jaccard(labels, again)
    return np.where(overlaps > 0, overlaps / resamples, np.nan)
