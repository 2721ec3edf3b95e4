"""For each query, the candidates that are nearer than a limit, which falls as they come in."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from eigenlens.arrays import Array, Indices
from eigenlens.methods.compiled.kernel import helper
from eigenlens.methods.compiled.lanes import (
    LANES,
    Emitter,
    bits_below,
    count_bits,
    full,
    load,
    operation,
    store,
)

PAIR = (0, 1)
RUN = len(PAIR) * LANES  # candidates that are offered at once
SLACK = 7  # how many more than k a trimmed list may hold
_FIRST_DROP = 1 << 21  # in the bits of a float: about a sixth of its value
_EIGHT = 8
# For each byte, the positions of its set bits, and then of the others.
_SET_FIRST = np.argsort(~np.arange(256)[:, None] >> np.arange(_EIGHT) & 1, kind="stable")


class Shortlists(NamedTuple):
    sums: Array  # (queries, room)
    rows: Indices
    counts: Indices
    limits: Array
    k: int

    @classmethod
    def empty(cls, queries: int, k: int, limit: float) -> "Shortlists":
        shape = queries, 2 * k + 3 * RUN
        return cls(
            np.empty(shape, np.float32),
            np.empty(shape, np.int32),
            np.zeros(queries, np.int64),
            np.full(queries, limit, np.float32),
            k,
        )


@operation(lambda sums, rows, at, new_sums, sums_at, new_rows, rows_at, limit: types.int64)
def _append_below(code: Emitter) -> Any:
    """Copy those of a run of sums that are below the limit, and their rows. Returns the new end.

    There is no branch: eight at a time are shuffled to the front and stored, wanted or not.
    """
    builder, end = code.builder, code.number(2)
    floats, words, picks = (
        ir.VectorType(kind, _EIGHT) for kind in (ir.FloatType(), ir.IntType(32), ir.IntType(8))
    )
    orders = ir.ArrayType(picks, 256)([picks(each) for each in _SET_FIRST.tolist()])
    table = code.context.insert_unique_const(builder.module, "set_first", orders)
    limit = code.splat(code.number(7, types.float32), _EIGHT)
    for first in range(0, RUN, _EIGHT):
        sums, rows = (
            builder.load(code.address(at, code.plus(code.number(at + 1), first), kind), align=4)
            for at, kind in ((3, floats), (5, words))
        )
        bits = builder.bitcast(builder.fcmp_ordered("<", sums, limit), ir.IntType(_EIGHT))
        bits = builder.zext(bits, end.type)
        order = builder.zext(builder.load(cgutils.gep(builder, table, 0, bits)), words)
        for target, values in enumerate((sums, rows)):
            moved = values
            for lane in map(words.element, range(_EIGHT)):
                value = builder.extract_element(values, builder.extract_element(order, lane))
                moved = builder.insert_element(moved, value, lane)
            builder.store(moved, code.address(target, end, values.type), align=4)
        end = builder.add(end, builder.ctpop(bits))
    return end


@helper
def offer(lists: Shortlists, query: Any, sums: Array, at: Any, rows: Indices, rows_at: Any) -> None:
    """A run of candidates, from these flat offsets."""
    room, limit = lists.sums.shape[1], lists.limits[query]
    first = np.int64(query) * room
    end = first + lists.counts[query]
    end = _append_below(lists.sums, lists.rows, end, sums, at, rows, rows_at, limit)
    lists.counts[query] = end - first
    if end - first > room - 2 * RUN:
        trim(lists, np.int64(query), 2 + lists.k // 3)


@helper
def trim(lists: Shortlists, query: Any, slack: Any) -> None:
    """Keep the k least and at most `slack` more, and lower the limit to match."""
    sums, rows, count = lists.sums[query], lists.rows[query], lists.counts[query]
    if count <= lists.k + slack:
        return
    store(sums, count, full(np.inf, PAIR))
    # Search on the bits of the limit, which order as the floats do: downwards, then by halves.
    largest = np.int32(0)
    for each in range(np.uint64(count)):
        largest = max(largest, np.float32(sums[each]).view(np.int32))
    low: Any = 0
    drop: Any = _FIRST_DROP
    high, under_low, under_high = np.int64(largest) + 1, 0, count
    while under_high > lists.k + slack and high - low > 1:
        middle, drop = max((low + high) >> 1, high - drop), min(2 * drop, high)
        limit, under = np.int32(middle).view(np.float32), 0
        for at in range(0, count, RUN):
            under += count_bits(bits_below(load(sums, at, PAIR), limit))
        if under < lists.k:
            low, under_low = middle, under
        else:
            high, under_high = middle, under
    limit = lists.limits[query] = np.int32(high).view(np.float32)
    if under_high > lists.k + slack:  # too many tie at `low`, and the first of them stay
        tied = lists.limits[query] = np.int32(low).view(np.float32)
        for at in range(count):
            under_low += sums[at] == tied
            if sums[at] == tied and under_low > lists.k:
                sums[at] = np.inf
    kept = 0
    for at in range(0, count, RUN):
        kept = _append_below(sums, rows, kept, sums, at, rows, at, limit)
    lists.counts[query] = kept


@helper
def write_keys(lists: Shortlists, query: Any, keys: Indices) -> None:
    """Its k + SLACK best, as numbers that sort by sum and then by row; infinite if it has fewer."""
    trim(lists, query, np.int64(SLACK))
    count = np.uint64(lists.counts[query])
    for at in range(count):
        bits = np.int64(np.float32(lists.sums[query, at]).view(np.int32))
        keys[at] = bits << 32 | lists.rows[query, at]
    for at in range(count, np.uint64(len(keys))):
        keys[at] = np.int64(np.float32(np.inf).view(np.int32)) << 32


def sort_keys(keys: Indices, k: int) -> tuple[Indices, Array]:
    """The k nearest rows and their sums, nearest first, with ties in the order of the data."""
    keys.sort(axis=1)
    return keys[:, :k].astype(np.int32), (keys[:, :k] >> 32).astype(np.int32).view(np.float32)
