"""A binary tree over the map, and for each group of close points, the nodes that repel it.

Nodes below `count` are copies of the points, in their order along a curve through the map, so
that what is close on the map is close in memory. Each later node joins two earlier ones.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from eigenlens.arrays import Array, Indices
from eigenlens.methods.compiled.kernel import helper, kernel
from eigenlens.methods.compiled.lanes import LANES, aligned
from eigenlens.methods.compiled.team import SPARE, Tasks, claim, fetch_add
from eigenlens.parallel import chunks, map_threads, thread_count

_GROUP = 48  # at most this many points share one walk
_BITS = 16
_POINTS_AT_ONCE, _MOST_RUNS = 1 << 16, 4
_FLAT = 0.03  # the square of a distance within which the kernel hardly bends
_WATCHED = 6  # nodes of more points are watched for coming apart
_STIR = 0.004  # a growth in variance that is too small to matter
_ONE = np.float32(1)


class Tree(NamedTuple):
    points: Array  # (a multiple of 16, row width), in the graph's order
    counts: Array  # their masses
    places: Array  # (nodes, row width): of the points, then the centres of mass
    masses: Array  # (nodes,)
    variances: Array  # (nodes,), the mean square distance from the centre
    spreads: Array  # the same with no regard to mass, so that a heavy point hides no light ones
    limits: Array  # (nodes,), a variance beyond which the node has come apart
    children: Indices  # (nodes, 2)
    shares: Array  # (nodes,), of a node's mass that its second child holds
    members: Indices  # the points along the curve
    ranks: Indices  # where each point is among the members, and 16 more
    groups: Indices  # (points + 1,), where in `members` each group begins

    @classmethod
    def over(cls, points: Array, counts: Array) -> "Tree":
        count, nodes = len(counts), 2 * len(counts) - 1
        masses, variances, spreads, limits, shares = np.zeros((5, nodes), np.float32)
        return cls(
            points=points,
            counts=np.pad(counts, (0, len(points) - count), constant_values=1),
            places=aligned((nodes, points.shape[1])),
            masses=masses,
            variances=variances,
            spreads=spreads,
            limits=limits,
            children=np.zeros((nodes, 2), np.uint32),
            shares=shares,
            members=np.zeros(count, np.uint32),
            ranks=np.zeros(count + LANES, np.uint32),
            groups=np.zeros(count + 1, np.int64),
        )


class Sources(NamedTuple):
    spans: Indices  # (groups, 2), each group's run of the other two arrays
    nodes: Indices
    softenings: Array  # what stands for the 1 in the kernel 1 / (1 + distance²)


class Walk(NamedTuple):
    """One thread's working space."""

    queue: Indices
    accepted: Indices
    reaches: Array  # 1 + gap² of each accepted node
    box: Array

    @classmethod
    def through(cls, tree: Tree) -> "Walk":
        size = len(tree.masses) + 2
        nodes = np.empty((2, size), np.uint32)
        return cls(nodes[0], nodes[1], np.empty(size, np.float32), np.zeros(8, np.float32))


@functools.cache
def _spread_bits(bits: int, dimensions: int) -> Indices:
    values = np.arange(1 << bits, dtype=np.int64)
    return np.asarray(sum((values >> bit & 1) << bit * dimensions for bit in range(bits)))


def rebuild(tree: Tree, axes: tuple[int, ...]) -> int:
    """Sort the points along a Z curve, and split it where cells end. Returns the groups' number."""
    count = len(tree.groups) - 1
    places = tree.points[:count]
    low, high = places.min(), places.max()
    index_bits = count.bit_length()
    bits = min(_BITS, index_bits // len(axes) + 6, (62 - index_bits) // len(axes))
    scale, keys = ((1 << bits) - 1) / max(high - low, 1e-20), np.empty(count, np.int64)

    def place(part: slice) -> None:
        cells = ((places[part] - low) * scale).astype(np.uint16)
        keys[part] = np.arange(part.start, part.stop)
        for axis in axes:
            keys[part] |= _spread_bits(bits, len(axes)).take(cells[:, axis]) << index_bits + axis

    def sort(part: slice) -> None:
        keys[part].sort()
        tree.members[part] = keys[part] & (1 << index_bits) - 1

    map_threads(place, chunks(count, _POINTS_AT_ONCE))
    runs = chunks(count, max(-(-count // min(thread_count(), _MOST_RUNS)), _POINTS_AT_ONCE))
    for run in runs[1:]:  # the keys all differ, so their order does not depend on the runs
        keys[run.start - runs[0].stop :].partition(runs[0].stop)
    map_threads(sort, runs)
    return _join(tree, keys, np.empty((65, 3), np.int64), axes)


@helper
def copy_points(tree: Tree, axes: tuple[int, ...]) -> None:
    for at in range(np.uint64(len(tree.members))):
        for axis in range(len(axes)):
            tree.places[at, axis] = tree.points[tree.members[at], axis]


@helper
def refit_node(tree: Tree, node: Any, axes: tuple[int, ...]) -> Any:
    """Take a node's centre and variance from its children. Returns their square distance."""
    left, right, share = tree.children[node, 0], tree.children[node, 1], tree.shares[node]
    apart = np.float32(0)
    for axis in range(len(axes)):
        place = tree.places[left, axis]
        offset = tree.places[right, axis] - place
        tree.places[node, axis] = place + share * offset
        apart += offset * offset
    variance = tree.variances[left] + share * apart
    tree.variances[node] = variance + share * (tree.variances[right] - variance)
    return apart


@kernel
def _join(tree: Tree, keys: Indices, stack: Indices, axes: tuple[int, ...]) -> int:
    """Join neighbours on the curve, those whose keys differ least first.

    The stack holds finished subtrees: the node, its first point, and the gap that follows it.
    """
    count = len(keys)
    depth, parent = 0, count
    copy_points(tree, axes)
    for at in range(count):
        tree.ranks[tree.members[at]], tree.masses[at] = at, tree.counts[tree.members[at]]
    for at in range(count):
        node = first = at
        gap = keys[at] ^ keys[at + 1] if at + 1 < count else 2**62
        while depth > 0 and stack[depth - 1, 2] < gap:
            depth -= 1
            left, middle, first = stack[depth, 0], first, stack[depth, 1]
            size = at + 1 - first
            tree.groups[middle] = size > _GROUP
            tree.children[parent, 0], tree.children[parent, 1] = left, node
            tree.masses[parent] = tree.masses[left] + tree.masses[node]
            share = tree.shares[parent] = tree.masses[node] / tree.masses[parent]
            apart = refit_node(tree, np.uint64(parent), axes)
            of_left = tree.spreads[left] + share * share * apart
            of_right = tree.spreads[node] + (_ONE - share) * (_ONE - share) * apart
            tree.spreads[parent] = of_right + (of_left - of_right) * (middle - first) / size
            tree.limits[parent] = 2 * tree.variances[parent] + _STIR if size > _WATCHED else np.inf
            node, parent = parent, parent + 1
        stack[depth, 0], stack[depth, 1], stack[depth, 2] = node, first, gap
        depth += 1
    groups = 1  # so far `groups` says whether one begins at each point; now list those that do
    for at in range(1, count):
        begins = tree.groups[at]
        tree.groups[groups] = at
        groups += begins
    tree.groups[groups] = count
    return groups


@kernel
def list_sources(
    counters: Indices,
    thread: int,
    tasks: Tasks,
    tree: Tree,
    sources: Sources,
    tolerance: float,
    walk: Walk,
    axes: tuple[int, ...],
) -> None:
    """Walk the tree once for each group. Afterwards counters[SPARE] is the room that was needed."""
    while True:
        task = claim(counters, tasks, thread)
        if task < 0:
            return
        for group in range(tasks.firsts[task], tasks.ends[task]):
            found = _walk(tree, group, np.float32(tolerance * tolerance), walk, axes)
            first = fetch_add(counters, SPARE, found)
            sources.spans[group, 0], sources.spans[group, 1] = first, first + found
            if first + found > len(sources.nodes):
                continue
            for at in range(np.uint64(found)):
                # To second order, a node of variance v pushes as a point whose kernel is
                # 1 / (1 + ε + s), with ε = v · (2 + d − 6s / (1 + s)) / d at square distance s.
                node, entry = walk.accepted[at], np.uint64(first) + at
                bend = np.float32(1 - 4 / len(axes)) + np.float32(6 / len(axes)) / walk.reaches[at]
                sources.nodes[entry] = node
                sources.softenings[entry] = _ONE + tree.variances[node] * bend


@helper
def _walk(tree: Tree, group: int, ratio: Any, walk: Walk, axes: tuple[int, ...]) -> Any:
    """Breadth first, so that no branch depends on the data. Returns how many were accepted.

    A node stands for its points when spread ≤ ratio · (flat + gap²), the gap being from its
    centre to the group's box.
    """
    for axis in range(len(axes)):
        low = high = tree.places[tree.groups[group], axis]
        for member in range(tree.groups[group], tree.groups[group + 1]):
            value = tree.places[member, axis]
            low, high = min(low, value), max(high, value)
        walk.box[axis] = np.float32(0.5) * (low + high)
        walk.box[4 + axis] = np.float32(0.5) * (high - low)
    x, y, z = walk.box[0], walk.box[1], walk.box[2]
    dx, dy, dz = walk.box[4], walk.box[5], walk.box[6]
    walk.queue[0] = len(tree.masses) - 1
    head, tail, found = np.uint64(0), np.uint64(1), np.uint64(0)
    while head < tail:
        node = walk.queue[head]
        gap = max(abs(tree.places[node, 0] - x) - dx, np.float32(0))
        reach = _ONE + gap * gap
        if len(axes) > 1:
            gap = max(abs(tree.places[node, 1] - y) - dy, np.float32(0))
            reach += gap * gap
        if len(axes) > 2:
            gap = max(abs(tree.places[node, 2] - z) - dz, np.float32(0))
            reach += gap * gap
        opened = np.uint64(tree.spreads[node] > ratio * (reach + np.float32(_FLAT - 1)))
        walk.accepted[found], walk.reaches[found] = node, reach
        walk.queue[tail] = tree.children[node, 0]
        walk.queue[tail + np.uint64(1)] = tree.children[node, 1]
        head, tail = head + np.uint64(1), tail + opened + opened
        found += np.uint64(1) - opened
    return np.int64(found)
