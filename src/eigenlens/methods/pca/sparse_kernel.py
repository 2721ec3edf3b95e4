"""The compiled inner loop of sparse PCA.

Numba does not vectorise a loop over eight numbers, so they are given a type of their own, which
LLVM maps to whatever vector registers the processor has.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, models, register_model

from eigenlens.arrays import Array, Indices
from eigenlens.methods.compiled.kernel import kernel

LANES = 8  # float64 numbers in one cache line

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _Lanes(numba.types.Type):  # type: ignore[misc]
    """One row of a panel, held in registers."""


_lanes = _Lanes("pca_lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, kind: Any, panel: Any, row: Any) -> Any:
    first = context.make_array(kind)(context, builder, panel).data
    return builder.gep(builder.bitcast(first, _VECTOR.as_pointer()), [row])


@intrinsic  # type: ignore[untyped-decorator]
def _zero(typing: Any) -> Any:
    return _lanes(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic  # type: ignore[untyped-decorator]
def _load(typing: Any, panel: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, panel, *values), align=8)

    return _lanes(panel, numba.uint64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _store(typing: Any, panel: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, panel, *values[:2]), align=8)

    return numba.void(panel, numba.uint64, _lanes), emit


@intrinsic  # type: ignore[untyped-decorator]
def _add_scaled(typing: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """total + factor·lanes"""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        factors = ir.Constant(_VECTOR, ir.Undefined)
        for lane in range(LANES):
            factors = builder.insert_element(factors, values[1], ir.IntType(32)(lane))
        return builder.fadd(values[0], builder.fmul(factors, values[2]))

    return _lanes(_lanes, numba.float64, _lanes), emit


@kernel
def add_gram_product(
    starts: Indices,
    places: Indices,
    cells: Array,
    down: Array,
    weights: Array,
    vectors: Array,
    result: Array,
) -> None:
    """For each CSR row x, add weight·xᵀ(x @ vectors) to `result`. Both are (p + 1, LANES).

    Each row has one more cell than is stored, in a last column: its entry of `down`.
    """
    last = len(vectors) - 1
    zero = _zero()
    for row in range(len(weights)):
        scores = _add_scaled(zero, down[row], _load(vectors, last))
        for at in range(starts[row], starts[row + 1]):
            scores = _add_scaled(scores, cells[at], _load(vectors, places[at]))
        scores = _add_scaled(zero, weights[row], scores)
        _store(result, last, _add_scaled(_load(result, last), down[row], scores))
        for at in range(starts[row], starts[row + 1]):
            _store(result, places[at], _add_scaled(_load(result, places[at]), cells[at], scores))
