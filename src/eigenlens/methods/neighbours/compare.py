"""The sums between a few queries and a panel of 32 rows, held in registers throughout.

Floats are subtracted first. The shortcut |a|² + |b|² − 2a·b would, in float32, lose the distances
within any tight group that lies far from the centre.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from eigenlens.methods.compiled.lanes import FUSED, LANES, Emitter, operation

PANEL = 2 * LANES

_FLOATS, _WORDS = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), ir.IntType(32)))
_HALVES, _WIDENED = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))


def _add_difference(code: Emitter, total: Any, values: Any, query: Any) -> Any:
    """Its size if `absolute` is True, or its square if that is None."""
    builder = code.builder
    difference = builder.fsub(values, code.splat(query))
    if code.kinds[4] == types.none:
        return builder.fadd(total, builder.fmul(difference, difference, flags=FUSED), flags=FUSED)
    return builder.fadd(total, code.call(f"llvm.fabs.v{LANES}f32", difference))


def _add_products(code: Emitter, total: Any, values: Any, query: Any) -> Any:
    """Of both halves of each word, in the form that LLVM turns into pmaddwd, or smlal on Arm."""
    builder, picks = code.builder, [range(first, 2 * LANES, 2) for first in (0, 1)]
    a, b = (builder.bitcast(each, _HALVES) for each in (values, code.splat(query)))
    if code.is_arm:
        for pick, word in zip(picks, (query, builder.lshr(query, query.type(16))), strict=True):
            halves = code.shuffle(a, a, pick), code.splat(builder.trunc(word, _HALVES.element))
            total = builder.add(total, builder.mul(*(builder.sext(x, _WORDS) for x in halves)))
        return total
    products = builder.mul(builder.sext(a, _WIDENED), builder.sext(b, _WIDENED))
    return builder.add(builder.add(*(code.shuffle(products, products, at) for at in picks)), total)


def _keep_rolled(body: Any) -> None:
    """Unrolled, the loop that ends with this block would spill its totals from the registers."""
    hint = body.module.add_metadata(["llvm.loop.unroll.disable"])
    loop = body.module.add_metadata([hint])
    loop.operands = loop, hint  # LLVM knows a loop's hints by their naming themselves first
    body.terminator.set_metadata("llvm.loop", loop)


def _queries_at_once(code: Emitter) -> int:
    return 4 if code.has("avx512f") else 2


@operation(lambda: types.int64)
def queries_at_once(code: Emitter) -> Any:
    """As many as fit the registers."""
    return ir.IntType(64)(_queries_at_once(code))


@operation(lambda panel, queries, batch, at, absolute, sums, limits: types.uint64)
def compare(code: Emitter) -> Any:
    """Fill sums[at:] for the queries batch[at:]. Returns a bit for each with a sum below its limit.

    Those queries share each load of the panel (columns, PANEL). `batch` is read up to three
    places past its end.
    """
    builder, first, width = code.builder, code.number(3), code.length(0)
    is_coded = code.kinds[0].dtype == types.int32
    kind, add = (_WORDS, _add_products) if is_coded else (_FLOATS, _add_difference)
    count = _queries_at_once(code)
    askers = [builder.load(code.address(2, code.plus(first, each))) for each in range(count)]
    askers = [builder.zext(asker, width.type) for asker in askers]
    starts = [builder.mul(asker, width) for asker in askers]

    def column(at: Any) -> list[tuple[Any, Any]]:
        """Each half of the panel with each query."""
        offsets = [code.plus(builder.mul(at, at.type(PANEL)), half) for half in (0, LANES)]
        halves = [builder.load(code.address(0, offset, kind), align=4) for offset in offsets]
        cells = [builder.load(code.address(1, builder.add(start, at))) for start in starts]
        return [(half, cell) for cell in cells for half in halves]

    totals = [cgutils.alloca_once_value(builder, kind(None)) for _ in range(2 * count)]
    end = code.plus(width, -is_coded)
    with cgutils.for_range(builder, end) as loop:
        for total, pair in zip(totals, column(loop.index), strict=True):
            builder.store(add(code, builder.load(total), *pair), total)
        body = builder.block
    _keep_rolled(body)
    sums = [builder.load(total) for total in totals]
    if is_coded:
        lengths = [builder.add(half, code.splat(cell)) for half, cell in column(end)]
        sums = [
            builder.sitofp(builder.sub(both, builder.add(dot, dot)), _FLOATS)
            for dot, both in zip(sums, lengths, strict=True)
        ]
    for each, vector in enumerate(sums):
        offset = code.plus(builder.mul(first, first.type(PANEL)), each * LANES)
        builder.store(vector, code.address(5, offset, _FLOATS), align=4)
    hits = first.type(0)
    for each, asker in enumerate(askers):
        a, b = sums[2 * each : 2 * each + 2]
        least = builder.select(builder.fcmp_ordered("<", a, b), a, b)
        below = builder.fcmp_ordered("<", least, code.splat(builder.load(code.address(6, asker))))
        bits = builder.bitcast(below, ir.IntType(LANES))
        is_hit = builder.icmp_unsigned("!=", bits, bits.type(0))
        hits = builder.or_(hits, builder.shl(builder.zext(is_hit, hits.type), hits.type(each)))
    return hits
