"""Where two groups meet in the neighbour graph, and the corridor of rows through that place."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenlens.arrays import Array, Indices, Mask
from eigenlens.checks.clusters.dips import median
from eigenlens.checks.clusters.points import Points

_ROUND = 0.2  # the share of a round group's links that cross its middle
_SPARSE = 1.15  # times the reach; in few dimensions a true border has more, and a ring under 1.1
WIDEST, _FEWEST_IN_CORRIDOR = 0.5, 20  # a share of the rows, and a count


class Neck(NamedTuple):
    across: int  # links that cross the border
    within: int  # links that cross the middle of a group, whichever has more
    neighbours: int
    roundness: float  # about 1 or more for a round group, and near 0 for a long, thin one
    is_sparse: bool  # the rows at the border reach further than those at either group's middle
    middle: Array  # (p,) of the border
    axis: Array  # (p,) a unit vector from one centre to the other


def find_neck(points: Points, groups: Sequence[Indices], drawn: Sequence[Indices]) -> Neck:
    """Counts the links that start at the `drawn` members of the two groups."""
    values, neighbours = points.values, points.neighbours
    sides = np.zeros(len(values), np.int8)
    sides[groups[0]], sides[groups[1]] = 1, 2
    both = np.concatenate(drawn)
    starts, which = np.nonzero(sides.take(neighbours.take(both, 0)) + sides[both, None] == 3)
    centres = np.stack([values.take(each, 0).mean(axis=0) for each in drawn])
    contacts = (values[both[starts]] + values[neighbours[both[starts], which]]) / 2
    middle = _main_contact(contacts) if len(contacts) else centres.mean(axis=0)
    cuts, reaches = [], []
    for members, group, direction in zip(drawn, groups, centres - middle, strict=True):
        inner = crossers(
            points, members, group, direction, median(values.take(members, 0) @ direction)
        )
        cuts.append(len(inner))
        reaches.append(points.reach[inner].mean() if len(inner) else 0)
    is_sparse = not len(starts) or bool(points.reach[both[starts]].mean() > _SPARSE * max(reaches))
    k, axis = neighbours.shape[1], centres[1] - centres[0]
    roundness = max(cuts[0] / len(drawn[0]), cuts[1] / len(drawn[1])) / k / _ROUND
    axis /= np.linalg.norm(axis) or 1
    return Neck(len(starts), max(cuts), k, roundness, is_sparse, middle, axis)


def crossers(points: Points, rows: Indices, to: Indices, normal: Array, limit: float) -> Indices:
    """The start of each link that crosses a plane, from one of the `rows` `to` one of those."""
    others = points.neighbours.take(rows, axis=0).astype(np.intp)
    beyond, is_wanted = np.zeros((2, len(points.values)), bool)
    beyond[others] = beyond[rows] = is_wanted[to] = True
    met = np.flatnonzero(beyond)
    beyond[met] = points.values.take(met, axis=0) @ normal > limit
    crossing = (beyond.take(others) != beyond[rows, None]) & is_wanted.take(others)
    return np.asarray(rows[np.flatnonzero(crossing) // others.shape[1]])


def _main_contact(contacts: Array) -> Array:
    """Their mean, unless that is in empty space, as where two halves of a ring meet twice."""
    mean = contacts.mean(axis=0)
    inner = contacts[np.square(contacts - mean).sum(axis=1).argmin()]
    order = np.argsort(np.square(contacts - inner).sum(axis=1), kind="stable")
    near = contacts[order[: len(order) // 4 + 2]]
    is_empty = np.square(inner - mean).sum() > 4 * near.var(axis=0).sum() and len(contacts) > 20
    return np.asarray(near.mean(axis=0) if is_empty else mean)


def in_corridor(offsets: Array, sides: Mask, neck: Neck) -> Mask:
    """The rows of each side that lie nearest to the line through the border: half, or fewer."""
    aside = np.einsum("ij,ij->i", offsets, offsets) - (offsets @ neck.axis) ** 2
    limits = []
    for each in (aside[~sides], aside[sides]):
        kept = max(int(len(each) * min(WIDEST, neck.roundness)), _FEWEST_IN_CORRIDOR)
        limits.append(np.sort(each)[:kept][-1])
    return np.asarray(aside <= np.where(sides, limits[1], limits[0]) + 1e-9 * offsets.var())
