"""Whether the rows thin out between two groups. Any cloud can be cut, but is dense at the cut.

Three things are measured. The dip: along the line that best tells the groups apart, there are fewer
rows between them than within either. The corridor: the dip remains among the rows near that line,
since the halves of a curve show one only by bending away from it. The neck: fewer neighbour links
cross the border than cross the middle of a group.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from eigenlens.arrays import Array, Indices, Mask
from eigenlens.checks.clusters.points import Points

Kind = Literal["none", "thinning", "gap"]
KINDS: tuple[Kind, ...] = ("none", "thinning", "gap")


class Standard(NamedTuple):
    """What a border must show. benchmarks/cluster_calibration.py measures the outcome."""

    dip: tuple[float, float]  # the greatest depth and the least z
    corridor: tuple[float, float]
    neck: float  # the most links across the border, for each across the middle of a group
    likely: float  # the least score
    certain: float  # unless one border of a table has this score, it has none


STRICT = Standard((0.7, 3.0), (0.8, 2.0), 0.8, 5.8, 6.8)
LENIENT = Standard((0.6, 2.4), (1.0, 0.0), 1.0, 3.0, 5.4)  # where the gap statistic agrees

_GAP = 0.12  # the greatest depth of a gap
_MOST_NECK_Z = 4.0
_SECOND_TRY, _SECOND_Z = 0.5, 3.5  # for parts of groups: taken off the score, and the dip's least z
_ROUND = 0.2  # the share of a round group's links that cross its middle

_FEWEST, _ENOUGH, _MOST = 5, 600, 2_500  # rows on the smaller side, twice, and on the larger
_LEAST_MORE, _MOST_MORE = 1.5, 20  # times as many, for a second weighing
_SPARSE = 1.15  # times the reach; in few dimensions a true border has more, and a ring under 1.1
_WIDEST, _FEWEST_IN_CORRIDOR = 0.5, 20  # a share of the rows, and a count
_RIDGE = 0.05  # of the mean variance within the groups, and more where rows are few
_BLUR = 0.55  # of a step
_TIED = 0.6  # of a group's rows, that share one value

# A position is 0 at the first group's median and 1 at the second's. Widths are in bins.
_PER_UNIT, _FIRST = 20, 30
POSITIONS = (np.arange(80) + 0.5 - _FIRST) / _PER_UNIT
_PEAK_WIDTH, _VALLEY_WIDTHS, _MARGIN = 6, (6, 9, 12), 3


class Dip(NamedTuple):
    depth: float  # the density in the valley, as a share of that at the lower peak
    z: float
    valley: float  # its position
    counts: Array  # (2, bins) of each group at POSITIONS


@dataclass(frozen=True)
class Border:
    dip: Dip
    score: float  # the z of the corridor and the neck together; 0 if anything speaks against
    direction: Array  # (p,)
    threshold: float  # the second group has the rows with row · direction above this
    kind: Kind
    whole: bool  # measured on all of both groups, and not on two parts that face each other
    is_flat: bool  # that plane parts the whole groups about as well as their links do


def weigh_border(
    points: Points, first: Indices, second: Indices, standard: Standard = STRICT, whole: bool = True
) -> Border | None:
    """None if either group is too small to show a dip. Unless `whole`, they are parts of two."""
    smaller = min(points.counts[first].sum(), points.counts[second].sum())
    if smaller < _FEWEST:
        return None
    weigh = functools.partial(_weigh, points, (first, second), standard, whole)
    border, neck = weigh(min(1, _ENOUGH / smaller), _MOST)
    # The more rows lie in few dimensions, the shorter their links and the narrower the corridor.
    # So that it holds as many as a wide one, a border there is weighed on more of the rows.
    if smaller < _LEAST_MORE * _ENOUGH or neck is None or neck.roundness > _WIDEST / _LEAST_MORE:
        return border
    # So many rows also show a ring's hole as a dip, but its arcs are dense where they meet.
    if border.score > standard.certain and neck.is_sparse:
        return border
    more = _WIDEST / max(neck.roundness, _WIDEST / _MOST_MORE)
    border, neck = weigh(min(1, more * _ENOUGH / smaller), int(more * _MOST))
    return border if neck and neck.is_sparse else replace(border, score=0.0, kind="none")


def _weigh(
    points: Points,
    groups: tuple[Indices, Indices],
    standard: Standard,
    whole: bool,
    share: float,
    most: int,
) -> tuple[Border, "_Neck | None"]:
    """On that share of the rows, and at most so many of a group. Only a dip has a neck."""
    first, second = (points.draw(each, share) for each in groups)
    first, second = _nearest(points, first, second, most), _nearest(points, second, first, most)
    rows = points.values.take(np.concatenate([first, second]), axis=0).astype(float, copy=False)
    centre, sides = rows.mean(axis=0), np.arange(len(rows)) >= len(first)
    leaps = _leaps(rows[: len(first)], rows[len(first) :])
    rows -= centre
    discriminant = _Discriminant(rows, sides, np.maximum(points.steps, leaps))
    for is_last in (False, True):  # the graph misplaces some rows, so fit again from the valley
        direction, along = discriminant.fit(sides)
        # Steps are no gaps. Two bell curves that are half a step wide leave no dip between them.
        # Two parts may be two steps apart, with the rows between them in other parts.
        step = max(np.linalg.norm(direction * points.steps), np.abs(direction * leaps).max())
        blur = _BLUR * step * (1 if whole else 2)
        dip, threshold = _find_dip(along, sides, blur)
        beyond = along > threshold
        if is_last or dip.z < 1 or not _FEWEST <= beyond.sum() <= len(rows) - _FEWEST:
            break
        sides = beyond
    score, linked, neck = 0.0, True, None
    if _passes(dip, standard.dip):
        neck = _find_neck(points, groups, (_distinct(first), _distinct(second)))
        near = _in_corridor(rows - (neck.middle - centre), sides, neck)
        corridor, linked = _find_dip(along[near], sides[near], blur)[0], neck.across > 0
        if _passes(corridor, standard.corridor) and neck.across < standard.neck * neck.within:
            z = (np.sqrt(neck.within) - np.sqrt(neck.across)) * np.sqrt(2 / neck.neighbours)
            # A long, thin group has many places where luck could make a border.
            score = corridor.z + min(z, _MOST_NECK_Z) + np.log(neck.roundness)
    if not whole:  # one of several tries, so it must show more
        score = (score - _SECOND_TRY) * (dip.z > _SECOND_Z)
    kind = KINDS[0 if score <= standard.likely else 2 if dip.depth < _GAP or not linked else 1]
    threshold = float(threshold + centre @ direction)
    # No plane parts two moons, and the best one would cut a horn off each.
    is_flat = whole and kind != "none"
    if is_flat and neck:
        drawn, within = _distinct(np.concatenate([first, second])), np.concatenate(groups)
        cut = len(_crossers(points, drawn, within, direction, threshold))
        # In many dimensions the graph misplaces rows, and a plane gets the benefit of the doubt.
        is_flat = cut <= max(2 * neck.across, min(3 * neck.roundness, 0.7) * neck.within)
    return Border(dip, float(score), direction, threshold, kind, whole, is_flat), neck


def _distinct(members: Indices) -> Indices:
    """As `np.unique`, whose hashing is slow for so few."""
    ordered = np.sort(members)
    return np.asarray(ordered[np.append(True, ordered[1:] != ordered[:-1])])


def _passes(dip: Dip, limits: tuple[float, float]) -> bool:
    return dip.depth < limits[0] and dip.z > limits[1]


def _leaps(first: Array, second: Array) -> Array:
    """Between two groups, in each column where one of them mostly has a single value, such as 0."""
    samples = [np.sort(each[:: len(each) // 40 + 1], axis=0) for each in (first, second)]
    middles = [each[len(each) // 2] for each in samples]
    tied = [(each == at).mean(axis=0) >= _TIED for each, at in zip(samples, middles, strict=True)]
    return np.asarray(np.abs(middles[0] - middles[1]) * (tied[0] | tied[1]))


def _nearest(points: Points, members: Indices, others: Indices, most: int) -> Indices:
    """Of a group that dwarfs the other, the part that faces it."""
    if len(members) <= most:
        return members
    offsets = points.values[members] - points.values[others].mean(axis=0)
    return members[np.argpartition(np.einsum("ij,ij->i", offsets, offsets), most)[:most]]


class _Discriminant:
    """Fisher's direction between two sets of centred rows, as a ridge regression on the side."""

    def __init__(self, rows: Array, sides: Mask, steps: Array) -> None:
        count, width = rows.shape
        scatter, contrast = rows.T @ rows, sides - sides.mean()
        total = np.trace(scatter)
        within = max(total - np.square(contrast @ rows).sum() / (contrast @ contrast), 1e-9 * total)
        # A column with steps is given their variance, or it alone would tell any two sets apart.
        ridge = within / width * (_RIDGE + 2 * width / count) + count * (steps / 2) ** 2
        self._rows, self._solved = rows, rows @ np.linalg.inv(scatter + np.diag(ridge + 1e-300))
        self._leverages = np.einsum("ij,ij->i", self._solved, rows)

    def fit(self, sides: Mask) -> tuple[Array, Array]:
        """The direction, and each row's place on the direction that is fitted without it.

        In many dimensions, a row's own pull on the direction would alone dig a valley.
        """
        contrast = sides - sides.mean()
        direction = contrast @ self._solved
        along = (self._rows @ direction - self._leverages * contrast) / (1 - self._leverages)
        return direction, along


def _find_dip(along: Array, sides: Mask, blur: float) -> tuple[Dip, float]:
    """The dip, and its place in the units of `along`."""
    start, end = _median(along[~sides]), _median(along[sides])
    if end <= start:
        return Dip(1.0, 0.0, 0.5, np.zeros((2, len(POSITIONS)))), start
    scale, size = _PER_UNIT / (end - start), len(POSITIONS)
    bins = np.clip((along - start) * scale + _FIRST + 1, 0, size + 1).astype(np.intp)
    counts = np.bincount(bins + (size + 2) * sides, minlength=2 * size + 4).reshape(2, -1)[:, 1:-1]
    bell = np.exp(-0.5 * (np.arange(1 - size // 2, size // 2) / (blur * scale + 0.01)) ** 2)
    bell /= bell.sum()
    blurred = np.array([np.convolve(each, bell, "same") for each in counts])
    below = [0.0, *blurred.sum(axis=0).cumsum().tolist()]  # so few are quicker in plain Python

    def windows(lows: range, width: int) -> list[float]:
        return [below[low + width] - below[low] for low in lows]

    at = _FIRST - _PEAK_WIDTH // 2
    peaks = [max(windows(range(x - 2, x + 3), _PEAK_WIDTH)) for x in (at, at + _PER_UNIT)]
    valleys = []
    for width in _VALLEY_WIDTHS:
        lows = range(_FIRST + _MARGIN, _FIRST + _PER_UNIT - _MARGIN - width + 1)
        inside = windows(lows, width)
        count = max(min(inside), 0)
        # A small group beside a large one has a low peak, so the mean peak has a say too.
        lower, mean = (_z(peak, count, width) for peak in (min(peaks), math.sqrt(math.prod(peaks))))
        emptiest = [low for low, each in zip(lows, inside, strict=True) if each <= count + 1e-9]
        middle = (emptiest[len(emptiest) // 2] + width / 2 - _FIRST) / _PER_UNIT
        valleys.append((min(lower + 1, mean), middle, count))
    z, valley, _ = max(valleys)
    depth = round(valleys[0][2] / min(peaks), 6) if min(peaks) > 0 else 1.0
    return Dip(depth, z, float(valley), blurred), start + valley * (end - start)


def _median(values: Array) -> float:
    middle = (len(values) - 1) // 2, len(values) // 2
    ordered = np.partition(values, middle)
    return float(ordered[middle[0]] + ordered[middle[1]]) / 2


def _z(peak: float, valley: float, width: int) -> float:
    """The signed root of the likelihood ratio of two Poisson counts, against an even density."""
    expected = (peak + valley) * _PEAK_WIDTH / (_PEAK_WIDTH + width)
    pairs = (peak, expected), (valley, peak + valley - expected)
    ratio = sum(count * math.log(count / even) for count, even in pairs if count > 0)
    return math.copysign(math.sqrt(max(2 * ratio, 0)), peak - expected)


class _Neck(NamedTuple):
    across: int  # links that cross the border
    within: int  # links that cross the middle of a group, whichever has more
    neighbours: int
    roundness: float  # about 1 or more for a round group, and near 0 for a long, thin one
    is_sparse: bool  # the rows at the border reach further than those at either group's middle
    middle: Array  # (p,) of the border
    axis: Array  # (p,) a unit vector from one centre to the other


def _find_neck(points: Points, groups: Sequence[Indices], drawn: Sequence[Indices]) -> _Neck:
    """Counts the links that start at the `drawn` members of the two groups."""
    values, neighbours = points.values, points.neighbours
    sides = np.zeros(len(values), np.int8)
    sides[groups[0]], sides[groups[1]] = 1, 2
    both = np.concatenate(drawn)
    starts, which = np.nonzero(sides[neighbours[both]] + sides[both, None] == 3)
    centres = np.stack([values[each].mean(axis=0) for each in drawn])
    contacts = (values[both[starts]] + values[neighbours[both[starts], which]]) / 2
    middle = _main_contact(contacts) if len(contacts) else centres.mean(axis=0)
    crossers = []
    for members, group, direction in zip(drawn, groups, centres - middle, strict=True):
        half = _median(values[members] @ direction)
        crossers.append(_crossers(points, members, group, direction, half))
    cuts = list(map(len, crossers))
    at_border, *inside = (
        points.reach[x].mean() if len(x) else np.inf for x in (both[starts], *crossers)
    )
    k, axis = neighbours.shape[1], centres[1] - centres[0]
    roundness = max(cuts[0] / len(drawn[0]), cuts[1] / len(drawn[1])) / k / _ROUND
    is_sparse = bool(at_border > _SPARSE * max(inside))
    axis /= np.linalg.norm(axis) or 1
    return _Neck(len(starts), max(cuts), k, roundness, is_sparse, middle, axis)


def _crossers(points: Points, rows: Indices, to: Indices, normal: Array, limit: float) -> Indices:
    """The start of each link that crosses a plane, from one of the `rows` `to` one of those."""
    others = points.neighbours[rows]
    beyond, is_wanted = np.zeros((2, len(points.values)), bool)
    beyond[others] = beyond[rows] = is_wanted[to] = True
    met = np.flatnonzero(beyond)
    beyond[met] = points.values.take(met, axis=0) @ normal > limit
    return rows[np.nonzero((beyond[others] != beyond[rows, None]) & is_wanted[others])[0]]


def _main_contact(contacts: Array) -> Array:
    """Their mean, unless that is in empty space, as where two halves of a ring meet twice."""
    mean = contacts.mean(axis=0)
    inner = contacts[np.square(contacts - mean).sum(axis=1).argmin()]
    order = np.argsort(np.square(contacts - inner).sum(axis=1), kind="stable")
    near = contacts[order[: len(order) // 4 + 2]]
    is_empty = np.square(inner - mean).sum() > 4 * near.var(axis=0).sum() and len(contacts) > 20
    return np.asarray(near.mean(axis=0) if is_empty else mean)


def _in_corridor(offsets: Array, sides: Mask, neck: _Neck) -> Mask:
    """The rows of each side that lie nearest to the line through the border: half, or fewer."""
    aside = np.einsum("ij,ij->i", offsets, offsets) - (offsets @ neck.axis) ** 2
    limits = []
    for each in (aside[~sides], aside[sides]):
        kept = max(int(len(each) * min(_WIDEST, neck.roundness)), _FEWEST_IN_CORRIDOR)
        limits.append(np.sort(each)[:kept][-1])
    return np.asarray(aside <= np.where(sides, limits[1], limits[0]) + 1e-9 * offsets.var())
