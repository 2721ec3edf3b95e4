"""The rows on which clusters are judged, rid of whatever would feign or hide a cluster."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices, sample_rows
from eigenlens.methods.kmeans import squared_distances
from eigenlens.methods.pca.fit import fit_pca
from eigenlens.parallel import chunks, map_threads

MOST_ROWS = 3_000
MOST_DIMENSIONS = 30
FEW_VALUES = 10
_COMPANY = 5  # a row is isolated when its fifth neighbour is far away
_ISOLATION = 3.0  # times that distance's upper decile over all rows


@dataclass(frozen=True)
class Points:
    values: Array  # (m, at most MOST_DIMENSIONS), centred principal components
    columns: Array  # (m, p), the same rows in the data's own columns
    rows: Indices  # (m,) positions in the data
    sampled: int  # rows drawn, before copies and isolated rows were left out
    copies: int
    isolated: int
    levels: Indices  # (p,) how many different values each column had

    @property
    def stepped(self) -> int:
        """How many columns take only a few values."""
        return int((self.levels <= FEW_VALUES).sum())


def evidence_points(data: Array, seed: int) -> Points:
    random = np.random.default_rng(seed)
    drawn = sample_rows(len(data), MOST_ROWS, seed)
    sample = np.asarray(data[drawn], dtype=float)
    steps, levels = _steps(sample)
    single = _without_copies(sample, levels, random)
    spread = _jittered(sample[single], steps, random)
    values = leading_components(spread, seed)
    near = _in_company(values)
    return Points(
        values=values if len(near) == len(values) else leading_components(spread[near], seed),
        columns=spread[near],
        rows=drawn[single[near]],
        sampled=len(drawn),
        copies=len(drawn) - len(single),
        isolated=len(single) - len(near),
        levels=levels,
    )


def _steps(sample: Array) -> tuple[Array, Indices]:
    """Each column's usual distance from one of its values to the next, and how many it has."""
    gaps = np.sort(np.diff(np.sort(sample, axis=0), axis=0), axis=0)
    count = (gaps > 1e-9 * gaps[-1]).sum(axis=0)
    return gaps[-1 - count // 2, np.arange(sample.shape[1])], count + 1


def _jittered(sample: Array, steps: Array, random: np.random.Generator) -> Array:
    """Fill the gaps between answers of 1 to 5, which say nothing of the people who gave them.

    Two bell curves half a step wide leave no dip between them. Each column keeps its variance,
    or a rare 1 among 0s, which is a very long step, would drown the rest in noise.
    """
    variances, noise = sample.var(axis=0), steps / 2
    shrink = np.sqrt(variances / np.maximum(variances + noise**2, np.finfo(float).tiny))
    spread = sample - sample.mean(axis=0) + noise * random.normal(size=sample.shape)
    return np.asarray(spread * shrink)


def _without_copies(sample: Array, levels: Indices, random: np.random.Generator) -> Indices:
    """A table stacked five times is no more evidence than the table: keep a fifth of each row.

    Where the columns allow few combinations, repeats are separate observations and all stay.
    """
    keys = (sample * random.normal(size=sample.shape[1])).sum(axis=1)
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    crowded = np.log(levels).sum() < np.log(4 * len(counts))
    if crowded or len(counts) <= FEW_VALUES:
        return np.arange(len(sample))
    order = np.argsort(inverse, kind="stable")
    copy_number = np.arange(len(sample)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.sort(order[copy_number % int(np.median(counts)) == 0])


def leading_components(rows: Array, seed: int) -> Array:
    """The rows, centred, in as few dimensions as keep their distances; but no more than 30."""
    fit = fit_pca(rows, scale=False, n_components=MOST_DIMENSIONS, seed=seed)
    return fit.scores(rows) if len(fit.axes) else np.zeros((len(rows), 1))


def _in_company(values: Array) -> Indices:
    """The rows that are not isolated. k-means would spend a centre on each one that is."""
    if len(values) <= 2 * _COMPANY:
        return np.arange(len(values))

    def reach_of(rows: slice) -> Array:
        return np.partition(squared_distances(values[rows], values), _COMPANY)[:, _COMPANY].copy()

    reach = np.concatenate(map_threads(reach_of, chunks(len(values), 32)))
    is_far = reach > _ISOLATION**2 * np.quantile(reach, 0.9)
    # A far row with ten others nearer to it than the crowd is may be in a diffuse cluster.
    distances = squared_distances(values[is_far], values)
    to_crowd = distances[:, ~is_far].min(axis=1, keepdims=True)
    is_far[is_far] = (distances < to_crowd * 0.75).sum(axis=1) <= 2 * _COMPANY
    return np.flatnonzero(~is_far)
