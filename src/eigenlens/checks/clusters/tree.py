"""Clusters from the neighbour graph: cut it into small pieces, and join those with no border.

The pieces that share most links are taken first, and each union is judged afresh. Joining then
goes on across the borders, so that the tree has every count of clusters down to one.
"""

import functools
import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.checks.clusters.borders import (
    STRICT,
    Border,
    Standard,
    dips_where_they_meet,
    weigh_border,
)
from eigenlens.checks.clusters.points import LARGE, NEIGHBOURS, Points
from eigenlens.methods.communities import find_communities, links_between
from eigenlens.methods.kmeans import group_means, squared_distances
from eigenlens.methods.neighbours import nearest_neighbours
from eigenlens.parallel import serial_blas

Pair = tuple[int, int]

_LARGE_NEIGHBOURS = 8  # enough to cut a large graph, in half the time
_MOST_PIECES = 2_000
_ENTWINED = 0.25  # of a group's links; one that shares so many with another has no border to it
_LOOSE = 0.003  # with fewer, as between two rings, any branch beside the other may show the border
_ENOUGH_BORDERS = 3  # of a group, before its more distant neighbours go untested
_SHALLOW, _SHALLOW_FROM = 0.45, 4_000  # a depth, and a count of points
_DWARFING, _HUGE = 5, 10_000  # times the other's rows, and rows: then only a branch is tested
_LEAST_BRANCH = 0.05  # of the smaller group; among many slivers, one has a gap by chance
_NARROWER = 0.7  # of the rows, before a branch is worth another test


@dataclass(frozen=True)
class Tree:
    """Nodes below the count of pieces are pieces. Each join makes the next node."""

    pieces: Indices  # (m,) of each point
    centres: Array  # (pieces, p)
    joins: list[Pair]
    strengths: Array  # of each join: its links over the geometric mean of the two degrees
    bordered: int  # groups that have borders between them all
    count: int  # of clusters, which leaves out shallow borders within a community
    gapped: int  # groups that are left when only gaps part them
    borders: Mapping[Pair, Border]  # between the nodes of the first

    def cut(self, count: int) -> Indices:
        """The node of each piece, when there are so many groups."""
        size = len(self.centres)
        nodes = np.arange(2 * size - 1)
        for at in reversed(range(size - count)):
            nodes[list(self.joins[at])] = nodes[size + at]
        return nodes[:size]

    def steadiest(self, low: int, high: int) -> int:
        """The count in this range from which the next join is weakest, beside the last one."""
        before = np.append(self.strengths[::-1], self.strengths[0])  # [count - 1] made that count
        counts = np.arange(low, high + 1)
        return int(counts[np.argmax(before[counts - 1] / before[counts - 2])])


def grow_tree(points: Points, pieces: Indices, standard: Standard | None = STRICT) -> Tree:
    """With no `standard` the links alone decide, and the count is 1."""
    with serial_blas:
        centres = group_means(points.values, pieces, int(pieces.max()) + 1)
        groups = _Groups(points, pieces, centres)
        borders = _join_to_borders(points, groups, standard) if standard else {}

    beside: defaultdict[int, dict[int, Border]] = defaultdict(dict)
    for (one, other), border in borders.items():
        beside[one][other] = beside[other][one] = border

    def between(pair: Pair) -> list[Border]:
        few, many = sorted((groups.nodes[each] for each in pair), key=len)
        return [x for node in few for end, x in beside[node].items() if end in many]

    def is_deep(pair: Pair) -> bool:
        # In a large table the slightest dip is certain. Those within a community are finer detail.
        return not groups.is_community(pair) or all(x.dip.depth < _SHALLOW for x in between(pair))

    bordered = len(groups.open) if borders else 1
    count = groups.join_unless(is_deep) if borders and len(pieces) > _SHALLOW_FROM else bordered
    gapped = groups.join_unless(lambda pair: all(x.kind == "gap" for x in between(pair)))
    groups.join_unless(lambda pair: False)
    joins, strengths = list(groups.children.values()), np.array(groups.strengths)
    return Tree(pieces, centres, joins, strengths, bordered, count, min(gapped, count), borders)


def _join_to_borders(points: Points, groups: "_Groups", standard: Standard) -> dict[Pair, Border]:
    borders: dict[Pair, Border] = {}
    parted: defaultdict[int, set[int]] = defaultdict(set)

    @functools.cache
    def weigh(first: int, second: int, whole: bool) -> Border | None:
        return weigh_border(points, groups.members[first], groups.members[second], standard, whole)

    def has_border(pair: Pair) -> bool:
        if min(len(parted[each] & groups.open) for each in pair) >= _ENOUGH_BORDERS:
            return True  # both are apart from groups with which they share more links
        for part in groups.facing(pair):
            if not (border := weigh(*part, part == pair)) or border.kind == "none":
                continue
            parts, wholes = ([groups.members[x] for x in each] for each in (part, pair))
            if part == pair or dips_where_they_meet(points, parts, wholes, standard):
                borders[pair] = border
                parted[pair[0]].add(pair[1])
                parted[pair[1]].add(pair[0])
                return True
        return False

    groups.join_unless(has_border)
    borders = {pair: each for pair, each in borders.items() if set(pair) <= groups.open}
    # The two ends of a chain are far apart whether or not it has a break, so they prove nothing.
    chains = {node: {node} for node in groups.open}
    for first, second in filter(groups.are_linked, borders):
        chains |= dict.fromkeys(chain := chains[first] | chains[second], chain)
    telling = (x for x in borders if groups.are_linked(x) or x[1] not in chains[x[0]])
    return borders if any(borders[pair].score > standard.certain for pair in telling) else {}


def cut_graph(points: Points, fewest: int = 1, fineness: float = 1) -> Indices:
    """Each point's piece. A larger table is cut into more of them."""
    count = len(points.values)
    ranks = np.empty(count, np.int32)
    ranks[points.order] = np.arange(count)
    used = _LARGE_NEIGHBOURS if count > LARGE else NEIGHBOURS
    neighbours = ranks[points.neighbours[points.order, :used]]
    resolution = fineness * max(1, min(count**0.5 / 20, count**0.25 / 2.5))
    pieces = find_communities(neighbours, resolution, rough=count > LARGE)[ranks]
    if pieces.max() + 1 < min(fewest, count):
        return cut_graph(points, fewest, 2 * fineness)
    while pieces.max() >= _MOST_PIECES:  # a graph in very many fragments
        centres = group_means(points.values, pieces, int(pieces.max()) + 1)
        pieces = find_communities(nearest_neighbours(centres, NEIGHBOURS).indices, 30)[pieces]
    return pieces


def members_of(labels: Indices) -> list[Indices]:
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


def neighbouring(points: Points, labels: Indices, centres: Array) -> dict[Pair, float]:
    """The links between each two groups. Groups that are near but not linked get a fraction."""
    sources, targets, counts = (each.tolist() for each in links_between(points.neighbours, labels))
    links = {(a, b): float(n) for a, b, n in zip(sources, targets, counts, strict=True) if a < b}
    centred = centres - centres.mean(axis=0)
    distances = squared_distances(centred, centred) + 1e-12 * (centred.var() or 1)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1)[:, : min(3, len(centres) - 1)]
    near = [(a, b) for a, others in enumerate(nearest.tolist()) for b in others]
    least = distances.min()
    for a, b in (*near, *_spanning_tree(distances)):
        links.setdefault((min(a, b), max(a, b)), 0.01 * least / distances[a, b])
    return links


def _spanning_tree(distances: Array) -> Iterator[Pair]:
    """Prim's method."""
    reach, sources = distances[0].copy(), np.zeros(len(distances), int)
    outside = np.arange(len(distances)) > 0
    while outside.any():
        node = int(np.where(outside, reach, np.inf).argmin())
        yield int(sources[node]), node
        outside[node] = False
        sources[distances[node] < reach] = node
        np.minimum(reach, distances[node], out=reach)


class _Groups:
    """The nodes of a growing tree, with the links between any two of them."""

    def __init__(self, points: Points, pieces: Indices, centres: Array) -> None:
        self._points, self.members = points, members_of(pieces)
        arriving = np.bincount(pieces[points.neighbours].ravel(), minlength=len(centres))
        self._degrees = (arriving + np.bincount(pieces) * points.neighbours.shape[1]).tolist()
        self._links = np.zeros((2 * len(centres) - 1,) * 2, np.float32)
        for (first, second), count in neighbouring(points, pieces, centres).items():
            self._links[first, second] = self._links[second, first] = count
        self.open = set(range(len(centres)))  # not yet joined
        self.nodes = [{each} for each in range(len(centres))]  # each node with all below it
        self.children: dict[int, Pair] = {}
        self.strengths: list[float] = []

    def join_unless(self, apart: Callable[[Pair], bool]) -> int:
        """Returns how many groups are left."""
        queue = sorted(entry for node in self.open for entry in self._pairs_with(node))
        while queue:
            weakness, pair = heapq.heappop(queue)
            if set(pair) <= self.open and not apart(pair):
                self.strengths.append(-weakness)
                for entry in self._pairs_with(self._join(*pair)):
                    heapq.heappush(queue, entry)
        return len(self.open)

    def are_linked(self, pair: Pair) -> bool:
        return bool(self._links[pair] >= 1)

    def is_community(self, pair: Pair) -> bool:
        """Whether joining the two would raise the modularity at resolution 1/2."""
        first, second = (self._degrees[each] for each in pair)
        return bool(self._links[pair] > first * second / (4 * self._points.neighbours.size))

    def facing(self, pair: Pair) -> Iterator[Pair]:
        """The pair, then ever smaller branches of it that still have most of its links.

        No one line parts a sprawling group from a neighbour, but one parts the branch beside it.
        """
        links, last = self._links, np.inf
        is_loose = links[pair] < _LOOSE * min(self._degrees[each] for each in pair)
        least = 1e-30 if is_loose else links[pair] / 2
        fewest = _LEAST_BRANCH * min(len(self.members[each]) for each in pair)
        while links[pair] <= _ENTWINED * min(self._degrees[each] for each in pair):
            branch, sizes = self._narrower(pair, least), [len(self.members[x]) for x in pair]
            if min(sizes) < fewest:
                return
            dwarfs = branch and max(sizes) > max(_DWARFING * min(sizes), _HUGE)
            if (size := sizes[0] * sizes[1]) <= _NARROWER * last and not dwarfs:
                last = size
                yield pair
            if not branch:
                return
            pair = branch

    def _narrower(self, pair: Pair, least: float) -> Pair | None:
        """With a group, the larger if possible, replaced by a child that has so many links."""
        for side in sorted((0, 1), key=lambda side: -self._degrees[pair[side]]):
            children = self.children.get(pair[side], ())
            branches = [(pair[0], x) if side else (x, pair[1]) for x in children]
            best = max(branches, key=self._links.__getitem__, default=None)
            if best and self._links[best] >= least:
                return best
        return None

    def _pairs_with(self, node: int) -> Iterator[tuple[float, Pair]]:
        """With the open nodes before it. The strongest sorts first."""
        for other in self.open.intersection(np.flatnonzero(self._links[node, :node]).tolist()):
            degrees = self._degrees[node] * self._degrees[other]
            yield -float(self._links[node, other]) / degrees**0.5, (other, node)

    def _join(self, first: int, second: int) -> int:
        node = len(self.nodes)
        self.nodes.append({node} | self.nodes[first] | self.nodes[second])
        self.members.append(np.concatenate([self.members[first], self.members[second]]))
        self._degrees.append(self._degrees[first] + self._degrees[second])
        self._links[node] = self._links[:, node] = self._links[first] + self._links[second]
        self.children[node] = first, second
        self.open ^= {first, second, node}
        return node
