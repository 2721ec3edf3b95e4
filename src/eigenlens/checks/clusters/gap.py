"""The gap statistic: how much tighter k-means packs the rows than it packs one Gaussian cloud."""

import itertools
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, random_stream
from eigenlens.methods.kmeans import search

GAP_ROWS = 600
REFERENCES = 10
_STARTS = 3


@dataclass(frozen=True)
class Gap:
    """One entry for each k from 1."""

    gap: Array  # the references' mean log inertia, less the rows' own
    error: Array  # the standard deviation of a gap that is due to chance

    def rises_to(self, k: int) -> bool:
        """Whether the kth cluster gains more than it would in one cloud, by a standard error."""
        return k <= len(self.gap) and bool(self.gap[k - 1] - self.error[k - 1] > self.gap[k - 2])

    @property
    def best_split(self) -> int:
        """The first k from 2 after which the gap stops rising: the one-standard-error rule."""
        return next(k for k in itertools.count(2) if not self.rises_to(k + 1))

    @property
    def peaks(self) -> bool:
        """Whether the best split beats both chance and the split before it, by three errors."""
        at = self.best_split - 1
        return bool(self.gap[at] - max(self.gap[at - 1], 0) > 3 * self.error[at])


def gap_statistic(points: Array, most: int, seed: int) -> Gap:
    sample = points - points.mean(axis=0)
    tables = np.concatenate([sample[None], _clouds(sample, seed)])
    fits = search(tables, list(range(2, most + 1)), starts=_STARTS, seed=seed)
    total = (sample**2).sum() or 1.0
    inertias = [np.full(len(tables), total), *(each.min(axis=1) for _, each in fits)]
    logs = np.log(np.maximum(np.array(inertias) / total, 1e-7))  # single precision's floor
    return Gap(
        gap=logs[:, 1:].mean(axis=1) - logs[:, 0],
        error=logs[:, 1:].std(axis=1, ddof=1) * np.sqrt(1 + 1 / REFERENCES),
    )


def _clouds(sample: Array, seed: int) -> Array:
    """Gaussian tables with exactly the sample's covariance, so that only their shape differs."""
    spreads = np.linalg.svd(sample, compute_uv=False)[: len(sample) - 1]
    noise = random_stream(seed, "gap clouds").normal(size=(REFERENCES, len(sample), len(spreads)))
    clouds = np.linalg.qr(noise - noise.mean(axis=1, keepdims=True))[0] * spreads
    return np.pad(clouds, [(0, 0), (0, 0), (0, sample.shape[1] - len(spreads))])
