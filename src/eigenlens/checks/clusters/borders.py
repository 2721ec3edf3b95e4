"""Whether the rows thin out between two groups. Any cloud can be cut, but is dense at the cut.

Three things are measured. The dip: along the line that best tells the groups apart, there are fewer
rows between them than within either. The corridor: the dip remains among the rows near that line,
since the halves of a curve show one only by bending away from it. The neck: fewer neighbour links
cross the border than cross the middle of a group.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from eigenlens.arrays import Array, Indices, Mask
from eigenlens.checks.clusters.dips import Dip, find_dip
from eigenlens.checks.clusters.necks import WIDEST, Neck, crossers, find_neck, in_corridor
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

_FEWEST, _ENOUGH, _MOST = 5, 600, 2_500  # rows on the smaller side, twice, and on the larger
_LEAST_MORE, _MOST_MORE = 1.5, 20  # times as many, for a second weighing
_RIDGE = 0.05  # of the mean variance within the groups, and more where rows are few
_BLUR = 0.55  # of a step
_TIED = 0.6  # of a group's rows, that share one value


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
    if smaller < _LEAST_MORE * _ENOUGH or neck is None or neck.roundness > WIDEST / _LEAST_MORE:
        return border
    # So many rows also show a ring's hole as a dip, but its arcs are dense where they meet.
    if border.score > standard.certain and neck.is_sparse:
        return border
    more = WIDEST / max(neck.roundness, WIDEST / _MOST_MORE)
    border, neck = weigh(min(1, more * _ENOUGH / smaller), int(more * _MOST))
    return border if neck and neck.is_sparse else replace(border, score=0.0, kind="none")


def dips_where_they_meet(
    points: Points, parts: Sequence[Indices], groups: Sequence[Indices], standard: Standard
) -> bool:
    """Whether the dip between two parts remains among their groups' rows nearest to it.

    It does not if the parts only seem to face each other, and other parts lie between them.
    """
    strides = [len(each) // _MOST + 1 for each in parts]
    some = [each[::stride] for each, stride in zip(parts, strides, strict=True)]
    middle = (points.values[some[0]].mean(axis=0) + points.values[some[1]].mean(axis=0)) / 2
    first, second = (
        _nearest(points, groups[at][:: strides[at]], middle, len(some[at])) for at in (0, 1)
    )
    border = weigh_border(points, first, second, standard, whole=False)
    return border is not None and _passes(border.dip, (standard.dip[0], 1))


def _weigh(
    points: Points,
    groups: tuple[Indices, Indices],
    standard: Standard,
    whole: bool,
    share: float,
    most: int,
) -> tuple[Border, Neck | None]:
    """On that share of the rows, and at most so many of a group. Only a dip has a neck."""
    first, second = (points.draw(each, share) for each in groups)
    if max(len(first), len(second)) > most:  # of a group that dwarfs the other, the facing part
        one, other = (points.values[each].mean(axis=0) for each in (first, second))
        first, second = _nearest(points, first, other, most), _nearest(points, second, one, most)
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
        dip, threshold = find_dip(along, sides, blur)
        beyond = along > threshold
        if is_last or dip.z < 1 or not _FEWEST <= beyond.sum() <= len(rows) - _FEWEST:
            break
        sides = beyond
    score, linked, neck = 0.0, True, None
    if _passes(dip, standard.dip):
        neck = find_neck(points, groups, (_distinct(first), _distinct(second)))
        near = in_corridor(rows - (neck.middle - centre), sides, neck)
        corridor, linked = find_dip(along[near], sides[near], blur)[0], neck.across > 0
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
        cut = len(crossers(points, drawn, within, direction, threshold))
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


def _nearest(points: Points, members: Indices, place: Array, most: int) -> Indices:
    if len(members) <= most:
        return members
    offsets = points.values.take(members, axis=0) - place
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
