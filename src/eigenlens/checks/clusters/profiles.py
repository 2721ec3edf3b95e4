"""What sets each cluster apart, and whether a split only repeats what a column already says."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices, dense, standardise
from eigenlens.checks.clusters.overlap import adjusted_rand, cross_counts
from eigenlens.parallel import chunks, map_threads

_BLOCK_CELLS = 400_000
_NOTABLE = 0.5  # standard deviations
_LOW = 0.8
_MOST_MARKERS = 10
_MIRROR = 0.95
_MOST_MIRRORS = 10
_GLANCE = 1000  # rows


@dataclass(frozen=True)
class Profiles:
    """From observed cells only. NaN where a cluster has none in a column."""

    means: Array  # (k, p)
    overall: Array  # (p,)
    deviations: Array  # (k, p): the mean less the overall mean, in standard deviations
    explained: Array  # (p,): the share of each column's variance that lies between clusters
    rest: Array  # (k, p): the means of all the other rows
    contrasts: Array  # (k, p): the mean less that of the rest, in standard deviations


@dataclass(frozen=True)
class Mirror:
    """A column of two values, of which each cluster holds nearly only one."""

    column: int
    values: Array  # (k,) each cluster's value
    agreement: float  # the share of rows that have their cluster's value


@dataclass(frozen=True)
class Match:
    """Clusters beside a category that did not shape them."""

    name: str
    levels: tuple[str, ...]
    counts: Indices  # (k, levels)
    adjusted_rand: float


def profile(values: Array, center: Array, scale: Array, labels: Indices) -> Profiles:
    """`values` may be sparse or hold NaN. `center` and `scale` keep their squares' digits."""
    count = int(labels.max()) + 1

    def totals(rows: slice) -> Array:
        block = standardise(values[rows], center, scale)
        seen = ~np.isnan(block)
        block[~seen] = 0
        members = np.zeros((count, len(block)))
        members[labels[rows], np.arange(len(block))] = 1
        return np.stack([members @ seen, members @ block, members @ block**2])

    blocks = chunks(len(labels), max(64, _BLOCK_CELLS // len(center)))
    cells, sums, squares = sum(map_threads(totals, blocks), np.zeros((3, count, len(center))))
    with np.errstate(invalid="ignore", divide="ignore"):
        overall = sums.sum(axis=0) / cells.sum(axis=0)
        scatter = squares.sum(axis=0) - cells.sum(axis=0) * overall**2
        offsets = sums / cells - overall
        rest = (sums.sum(axis=0) - sums) / (cells.sum(axis=0) - cells)
        spread = np.sqrt(scatter / (cells.sum(axis=0) - 1))
        return Profiles(
            means=center + scale * (overall + offsets),
            overall=center + scale * overall,
            deviations=offsets / spread,
            explained=np.nansum(cells * offsets**2, axis=0) / scatter,
            rest=center + scale * rest,
            contrasts=(sums / cells - rest) / spread,
        )


def rank_markers(contrasts: Array) -> list[Indices]:
    """For each group, the columns that set it furthest from the rest, if any do.

    A high value says more than a low one of the same size, so it is preferred.
    """
    known = np.nan_to_num(contrasts)
    sizes = np.where(known > 0, known, -_LOW * known)
    order = np.argsort(-sizes, axis=1, kind="stable")[:, :_MOST_MARKERS]
    return [
        each[(np.abs(row[each]) >= _NOTABLE) & (size[each] >= size.max() / 3)]
        for each, row, size in zip(order, known, sizes, strict=True)
    ]


def find_mirrors(values: Array, profiles: Profiles, labels: Indices) -> list[Mirror]:
    """The two-valued columns that the split follows, the closest first."""
    mirrors = []
    for column in np.argsort(-profiles.explained, kind="stable")[:_MOST_MIRRORS]:
        if not profiles.explained[column] > 0.5:
            break
        if len(np.unique(dense(values[:_GLANCE, [column]]))) > 3:  # two values, and NaN
            continue
        cells = dense(values[:, [column]])[:, 0]
        seen = ~np.isnan(cells)
        levels, codes = np.unique(cells[seen], return_inverse=True)
        if len(levels) == 2:
            counts = cross_counts(labels[seen], codes)
            usual = counts.argmax(axis=1)
            # Judged within each value, so that a rare one cannot pass by being rare.
            kept = np.bincount(usual, counts.max(axis=1), minlength=2) / counts.sum(axis=0)
            if kept.min() >= _MIRROR and len(counts) == len(profiles.means):
                agreement = float(counts.max(axis=1).sum() / counts.sum())
                mirrors.append(Mirror(int(column), levels[usual], agreement))
    return mirrors


def match_category(name: str, levels: tuple[str, ...], codes: Indices, labels: Indices) -> Match:
    """`codes` are positions in `levels`, with -1 for none."""
    counts = np.zeros((labels.max() + 1, len(levels)), dtype=np.intp)
    found = cross_counts(labels[codes >= 0], codes[codes >= 0])
    counts[: found.shape[0], : found.shape[1]] = found
    return Match(name, levels, counts, adjusted_rand(counts))
