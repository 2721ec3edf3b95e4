"""k-means: many starts at once as matrix products, then the best one finished exactly.

Choosing k and testing stability take hundreds of small fits. Run as one batch, they cost less
than importing a library that would do them one by one.
"""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.parallel import chunks, map_threads, serial_blas

SEARCH_ROWS = 10_000  # starts are compared on this many rows; the winner is finished on all
_FEW_GROUPS = 64  # are summed fastest by one product, whose cost grows with their number
_SEARCH_BUDGET, _POLISH_BUDGET = 30_000_000, 1_000_000
_BATCH_CELLS = 300_000  # distances held at once: about a core's cache
_BLOCK_CELLS = 400_000
_SEARCH_STEPS, _SEARCH_TOLERANCE = 40, 3e-4
_FINAL_STEPS, _FINAL_TOLERANCE = 300, 1e-5
_FINALISTS, _POLISH_STEPS = 5, 50


@dataclass(frozen=True)
class KMeansFit:
    centres: Array  # (k, p); fewer than were asked for only if the rows are not that varied
    labels: Indices  # (n,), from 0
    inertia: float  # sum of squared distances to the nearest centre


def fit_kmeans(data: Array, k: int, *, seed: int = 0) -> KMeansFit:
    """The best of 16 to 100 starts. On a small table it is polished row by row."""
    sample, weights = _representatives(data, max(SEARCH_ROWS, 20 * k), seed)
    cost = k * len(sample) * (data.shape[1] + 30)  # of one step from one start
    starts = int(np.clip(_SEARCH_BUDGET // cost, 16, 100))
    centres, inertias = search(sample[None], [k], starts=starts, seed=seed, weights=weights)[0]
    # One start for each different outcome, best first.
    rounded = (inertias[0] / (inertias.max() or 1)).round(6)
    ranked = centres[0][np.unique(rounded, return_index=True)[1]]
    with serial_blas:
        if weights is not None or cost > _POLISH_BUDGET:
            return _settle(data, ranked[0], _FINAL_TOLERANCE)
        finalists = ranked[: np.clip(_POLISH_BUDGET // (4 * cost), 1, _FINALISTS)]
        return _settle(sample, _polish(sample, finalists), 0)


def _representatives(data: Array, most: int, seed: int) -> tuple[Array, Array | None]:
    """About `most` rows, and how many each stands for if they are not all.

    A few far rows can hold most of the variance, and an even sample would miss them. So half of
    the chance of being drawn goes by a row's squared distance from the mean.
    """
    if len(data) <= most:
        return np.asarray(data, dtype=float), None
    _, _, squares = _step(data, data.mean(axis=0, keepdims=True, dtype=float))
    chances = np.minimum(most / 2 * (1 / len(data) + squares / (squares.sum() or np.inf)), 1)
    # Not the plain seed, from which generated data may have come in the same order.
    drawn = np.random.default_rng([seed, 4]).random(len(data)) < chances
    return np.asarray(data[drawn], dtype=float), 1 / chances[drawn]


def search(
    tables: Array, counts: list[int], *, starts: int, seed: int, weights: Array | None = None
) -> list[tuple[Array, Array]]:
    """Rough fits of each of (t, n, p) tables, in single precision.

    Gives, for each count k, centres (t, starts, k, p) and inertias (t, starts). The rows'
    `weights` are at least 1.
    """
    means = tables.mean(axis=1, keepdims=True)
    points = tables - means
    unit = float(np.abs(points).max()) or 1.0  # keeps squares within single precision's range
    points = _with_ones(points / unit)
    if weights is not None:  # which scales a row's costs and its pull alike
        points *= weights
    share = max(1, _BATCH_CELLS // (tables.shape[1] * max(counts)))
    batches = [
        (which, runs)
        for which in chunks(len(tables), max(1, share // starts))
        for runs in chunks(starts, share)
    ]
    shape = (len(tables), starts)
    found = [(np.empty((*shape, k, tables.shape[2])), np.empty(shape)) for k in counts]

    def run(batch: tuple[slice, slice]) -> None:
        which, runs = batch
        random = np.random.default_rng([seed, which.start, runs.start])
        # The first k of a longer seeding are themselves a seeding for k.
        seeds = _seed(points[which], max(counts), runs.stop - runs.start, random)
        for k, (centres, inertias) in zip(counts, found, strict=True):
            centres[batch], inertias[batch] = _iterate(points[which], seeds[:, :, :k])

    map_threads(run, batches)
    return [(centres * unit + means[:, None], inertias * unit**2) for centres, inertias in found]


def best_centres(tables: Array, counts: list[int], *, starts: int, seed: int) -> list[Array]:
    """For each count k, each table's best centres from `search`, as (t, k, p)."""
    return [
        centres[np.arange(len(tables)), inertias.argmin(axis=1)]
        for centres, inertias in search(tables, counts, starts=starts, seed=seed)
    ]


def nearest_centre(data: Array, centres: Array) -> Indices:
    """The position of each row's nearest centre."""
    origin = centres.mean(axis=0)
    shifted = centres - origin
    blocks = map_threads(
        lambda rows: _costs_by_row(data[rows] - origin, shifted).argmin(axis=1), _blocks(data)
    )
    return np.concatenate(blocks) if blocks else np.empty(0, dtype=np.intp)


def group_means(data: Array, labels: Indices, count: int) -> Array:
    """(count, p) means of the rows with each label; zeros for a label that no row has."""
    sums = map_threads(lambda rows: _sums(data[rows], labels[rows], count), _blocks(data))
    means: Array = np.sum(sums, axis=0) / np.bincount(labels, minlength=count).clip(1)[:, None]
    return means


def squared_distances(rows: Array, others: Array) -> Array:
    """(len(rows), len(others)), for rows that lie near the origin."""
    distances = _costs_by_row(rows, others)
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    return distances.clip(0, out=distances)


def _with_ones(points: Array) -> Array:
    """(t, p + 1, n). The row of ones adds |c|² in one product and counts members in the other."""
    columns = np.ones((len(points), points.shape[2] + 1, points.shape[1]), dtype=np.float32)
    columns[:, :-1] = points.transpose(0, 2, 1)
    return columns


def _weighted_squares(points: Array) -> Array:
    """w · |x|² as (t, n), from columns w · (x, 1)."""
    return np.asarray((points[:, :-1] ** 2).sum(axis=1) / points[:, -1])


def _costs(points: Array, centres: Array) -> Array:
    """|x - c|² - |x|² as (t, starts, k, n), from centres (t, starts, k, p)."""
    weights = np.concatenate([-2 * centres, (centres**2).sum(axis=3, keepdims=True)], axis=3)
    costs: Array = weights.reshape(len(points), -1, points.shape[1]) @ points
    return costs.reshape(*centres.shape[:3], -1)


def _seed(points: Array, k: int, starts: int, random: np.random.Generator) -> Array:
    """Greedy k-means++: draw a few rows by squared distance, and keep the one that helps most."""
    tables, _, n = points.shape
    table, start = np.ogrid[:tables, :starts]
    lengths = _weighted_squares(points)[:, None, None]
    nearest = np.full((tables, starts, 1, n), np.inf, dtype=np.float32)
    drawn: Indices = random.integers(n, size=(tables, starts, 1))
    chosen = []
    for _ in range(k):
        candidates = points[table[..., None], :-1, drawn] / points[table[..., None], -1:, drawn]
        distances = np.minimum(_costs(points, candidates) + lengths, nearest)
        best = distances.sum(axis=3).argmin(axis=2)
        chosen.append(candidates[table, start, best])
        nearest = distances[table, start, best, None].clip(0)
        drawn = _draw(nearest[:, :, 0], 2 + int(np.log(k)), random)
    return np.stack(chosen, axis=2)


def _draw(weights: Array, count: int, random: np.random.Generator) -> Indices:
    """`count` positions along the last axis, in proportion to the weights, in one search."""
    n = weights.shape[-1]
    running = np.cumsum(weights, dtype=float)
    ends = running[n - 1 :: n, None]
    spans = np.diff(ends, axis=0, prepend=0)
    found = np.searchsorted(running, ends - spans * random.random((len(ends), count)))
    return np.reshape(found % n, (*weights.shape[:-1], count))


def _iterate(points: Array, centres: Array) -> tuple[Array, Array]:
    """Lloyd's steps on every run at once, until they gain little."""
    total = _weighted_squares(points).sum(axis=1, dtype=float)[:, None]
    inertias = np.full(centres.shape[:2], np.inf)
    for _ in range(_SEARCH_STEPS):
        costs = _costs(points, centres)
        least = costs.min(axis=2, keepdims=True)
        before, inertias = inertias, (total + least.sum(axis=(2, 3), dtype=float)).clip(0)
        # Far quicker than argmin. A row on an exact tie pulls both centres, which does no harm.
        members = np.equal(costs, least, out=costs).reshape(len(points), -1, points.shape[2])
        sums = (members @ points.transpose(0, 2, 1)).reshape(*centres.shape[:3], -1)
        sizes = sums[..., -1:]
        centres = np.where(sizes > 0, sums[..., :-1] / np.maximum(sizes, 1), centres)
        if (before - inertias).sum() <= _SEARCH_TOLERANCE * inertias.sum():
            break
    return centres, inertias


def _blocks(data: Array) -> list[slice]:
    return chunks(len(data), min(8192, max(64, _BLOCK_CELLS // data.shape[1])))


def _costs_by_row(rows: Array, centres: Array) -> Array:
    """|x - c|² - |x|² as (rows, k)."""
    costs = rows @ (-2 * centres.T)
    costs += np.einsum("ij,ij->i", centres, centres)
    return costs


def _sums(rows: Array, labels: Indices, count: int) -> Array:
    if count > _FEW_GROUPS:
        return np.column_stack([np.bincount(labels, column, count) for column in rows.T])
    members = np.zeros((count, len(rows)))
    members[labels, np.arange(len(rows))] = 1
    return members @ rows


def _step(data: Array, centres: Array) -> tuple[KMeansFit, Array, Array]:
    """One pass: the fit that these centres give, its clusters' means, and each row's error."""
    origin = centres.mean(axis=0)
    shifted = centres - origin

    def visit(rows: slice) -> tuple[Indices, Array, Array]:
        block = data[rows] - origin
        costs = _costs_by_row(block, shifted)
        labels = costs.argmin(axis=1)
        errors = costs[np.arange(len(block)), labels] + np.einsum("ij,ij->i", block, block)
        return labels, _sums(block, labels, len(centres)), errors.clip(0)

    parts, sums, errors = zip(*map_threads(visit, _blocks(data)), strict=True)
    labels, error = np.concatenate(parts), np.concatenate(errors)
    sizes = np.bincount(labels, minlength=len(centres))[:, None]
    means = origin + np.sum(sums, axis=0) / np.where(sizes > 0, sizes, np.nan)
    return KMeansFit(centres, labels, float(error.sum())), means, error


def _settle(data: Array, centres: Array, tolerance: float) -> KMeansFit:
    """Lloyd's steps in double precision. A centre left empty moves to the worst-served row."""
    before = np.inf
    for _ in range(_FINAL_STEPS):
        fit, centres, errors = _step(data, centres)
        if before - fit.inertia <= tolerance * fit.inertia:
            break
        before = fit.inertia
        centres[np.isnan(centres[:, 0])] = data[errors.argmax()]
    used = np.bincount(fit.labels, minlength=len(centres)) > 0
    return KMeansFit(fit.centres[used], (np.cumsum(used) - 1)[fit.labels], fit.inertia)


def _polish(data: Array, starts: Array) -> Array:
    """The best centres that (s, k, p) starts lead to, by moving the rows that gain.

    Where Lloyd's steps have stopped, a row may still gain if the two centres are allowed to
    follow it. That is Hartigan's test, and the row that gains most then moves alone.
    """
    origin = data.mean(axis=0)
    centred, (count, k, width) = data - origin, starts.shape
    runs, rows, clusters = np.arange(count), np.arange(len(data)), np.arange(k)[:, None]
    rounding = 1e-12 * centred.var()

    def distances_to(centres: Array) -> Array:
        return squared_distances(centres.reshape(-1, width), centred).reshape(count, k, -1)

    labels = distances_to(starts - origin).argmin(axis=1)  # (s, n)
    for _ in range(_POLISH_STEPS):
        members = labels[:, None] == clusters  # (s, k, n)
        sizes = members.sum(axis=2, keepdims=True)
        centres = members @ centred / np.maximum(sizes, 1)
        distances = distances_to(centres)
        own = distances[runs[:, None], labels, rows]
        astray = own - distances.min(axis=1) > rounding
        saved = own * (sizes / np.maximum(sizes - 1, 1))[runs[:, None], labels, 0]
        added = np.where(members, np.inf, distances * (sizes / (sizes + 1)))
        gains = saved - added.min(axis=1)
        best = gains.argmax(axis=1)
        alone = ~astray.any(axis=1) & (gains[runs, best] > rounding)
        if not (astray.any() or alone.any()):
            break
        labels[astray] = distances.mT[astray].argmin(axis=1)
        labels[alone, best[alone]] = added[alone, :, best[alone]].argmin(axis=1)
    return np.asarray(centres[own.sum(axis=1).argmin()] + origin)
