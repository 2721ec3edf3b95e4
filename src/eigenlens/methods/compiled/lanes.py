"""Sixteen float32 numbers at a time, as a type that kernels do arithmetic on.

A value is a short stack of vectors, such as the x, y and z of sixteen points. Scalars and stacks
of one broadcast, as in NumPy. The `axes` that some functions take is a tuple whose length gives
the stack's depth at compile time, so one source serves two dimensions and three.

LLVM splits a vector over whatever registers the processor has: one with AVX-512, two with AVX2,
four on Arm. Nothing here checks bounds.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    lower_builtin,
    models,
    overload_method,
    register_model,
    type_callable,
)
from numpy.typing import DTypeLike, NDArray

LANES = 16

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)
FUSED = ("contract",)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, depth: int) -> None:
        self.depth = depth
        super().__init__(f"Lanes({depth})")


register_model(Lanes)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.ArrayType(_VECTOR, kind.depth))
)


class Emitter:
    """Writes the instructions of one operation."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> None:
        self.context, self.builder = context, builder
        self.kinds, self.values = signature.args, values

    @property
    def is_arm(self) -> bool:
        return bool(self.context.codegen().magic_tuple()[0].startswith(("aarch64", "arm64")))

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.context.codegen().magic_tuple()[2].split(",")

    def length(self, argument: int) -> Any:
        array = self.context.make_array(self.kinds[argument])
        shape = array(self.context, self.builder, self.values[argument]).shape
        return self.builder.extract_value(shape, 0)

    def number(self, argument: int, kind: Any = types.intp) -> Any:
        return self.context.cast(self.builder, self.values[argument], self.kinds[argument], kind)

    def address(self, argument: int, offset: Any, pointee: Any = None) -> Any:
        """Of the element at a flat offset in a contiguous array."""
        array = self.context.make_array(self.kinds[argument])
        first = array(self.context, self.builder, self.values[argument]).data
        element = self.builder.gep(first, [offset])
        return self.builder.bitcast(element, pointee.as_pointer()) if pointee else element

    def plus(self, offset: Any, amount: int) -> Any:
        return self.builder.add(offset, offset.type(amount))

    def call(self, name: str, *arguments: Any) -> Any:
        """One of LLVM's functions, whose result is of its first argument's type."""
        kind = ir.FunctionType(arguments[0].type, [each.type for each in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, arguments)

    def shuffle(self, first: Any, second: Any, picks: Sequence[int]) -> Any:
        mask = ir.Constant(ir.VectorType(_INT, len(picks)), list(picks))
        return self.builder.shuffle_vector(first, second, mask)

    def splat(self, scalar: Any, lanes: int = LANES) -> Any:
        zeros = ir.Constant(ir.VectorType(scalar.type, lanes), None)
        single = self.builder.insert_element(zeros, scalar, _INT(0))
        return self.shuffle(single, single, [0] * lanes)

    def vectors(self, argument: int, depth: int | None = None) -> list[Any]:
        """An argument's vectors, broadcast to `depth`."""
        kind = self.kinds[argument]
        if isinstance(kind, Lanes):
            own = cgutils.unpack_tuple(self.builder, self.values[argument], kind.depth)
        else:
            own = [self.splat(self.number(argument, types.float32))]
        return list(own) * ((depth or len(own)) // len(own))

    def joined(self, parts: list[Any]) -> Any:
        """One long vector of a number of equal parts that is a power of two."""
        while len(parts) > 1:
            both = range(2 * parts[0].type.count)
            parts = [self.shuffle(a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    def row_addresses(self, depth: int, mask: Any = None) -> list[Any]:
        """Of the sixteen rows that the arguments (table, indices, at) name."""
        width, at = row_width(depth), self.number(2)
        indices = [self.builder.load(self.address(1, self.plus(at, i))) for i in range(LANES)]
        indices = [self.builder.and_(i, mask) for i in indices] if mask else indices
        offsets = [self.builder.mul(self.builder.zext(i, at.type), at.type(width)) for i in indices]
        return [self.address(0, offset, ir.VectorType(_FLOAT, width)) for offset in offsets]


def aligned(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Zeros that begin on a cache line, so that no vector straddles two."""
    buffer = np.zeros(math.prod(shape) + LANES, dtype)
    first = -buffer.ctypes.data // buffer.itemsize % LANES
    return buffer[first : first + math.prod(shape)].reshape(shape)


def row_width(depth: int) -> int:
    """How many columns a table of points needs, so that one instruction moves a row."""
    return 1 << (depth - 1).bit_length()


def operation(result: Callable[..., Any]) -> Callable[[Callable[[Emitter], Any]], Any]:
    """Make a function for kernels. `result` gives its type from those of its arguments."""

    def define(emit: Callable[[Emitter], Any]) -> Any:
        def name() -> None:
            raise NotImplementedError(f"{emit.__name__} exists only in kernels")

        type_callable(name)(lambda context: result)
        lower_builtin(name, types.VarArg(types.Any))(_lowering(emit))
        return name

    return define


def _lowering(emit: Callable[[Emitter], Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        value = emit(Emitter(context, builder, signature, values))
        if isinstance(value, list):
            return cgutils.pack_array(builder, value)
        return context.get_dummy_value() if value is None else value

    return lower


@operation(lambda value, axes: Lanes(len(axes)))
def full(code: Emitter) -> Any:
    return code.vectors(0, len(code.kinds[1]))


@operation(lambda array, at, axes: Lanes(len(axes)))
def load(code: Emitter) -> Any:
    """Consecutive vectors, from a flat offset."""
    offsets = [code.plus(code.number(1), i * LANES) for i in range(len(code.kinds[2]))]
    return [code.builder.load(code.address(0, at, _VECTOR), align=4) for at in offsets]


@operation(lambda array, at: Lanes(1))
def load_whole(code: Emitter) -> Any:
    """One vector of 32-bit whole numbers below 2³¹."""
    words = code.builder.load(code.address(0, code.number(1), ir.VectorType(_INT, LANES)), align=4)
    return [code.builder.sitofp(words, _VECTOR)]


@operation(lambda array, at: types.none)
def prefetch(code: Emitter) -> None:
    """Ask for the cache line at a flat offset, which may lie past the array's end."""
    address = code.address(0, code.number(1), ir.IntType(8))
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(code.builder.module, kind, "llvm.prefetch.p0")
    code.builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # to read, soon, as data


@operation(lambda array, at, lanes: types.none)
def store(code: Emitter) -> None:
    for i, vector in enumerate(code.vectors(2)):
        at = code.plus(code.number(1), i * LANES)
        code.builder.store(vector, code.address(0, at, _VECTOR), align=4)


@operation(lambda table, index, axes: Lanes(len(axes)))
def repeat_row(code: Emitter) -> Any:
    """One row of a table of points, in every lane."""
    depth, index = len(code.kinds[2]), code.number(1)
    at = code.builder.mul(index, index.type(row_width(depth)))
    return [code.splat(code.builder.load(code.address(0, code.plus(at, i)))) for i in range(depth)]


@operation(lambda table, indices, at, axes, mask=None: Lanes(len(axes)))
def take_rows(code: Emitter) -> Any:
    """The rows indices[at : at + 16] & mask, one to a lane. This is faster than gathers are."""
    depth = len(code.kinds[3])
    addresses = code.row_addresses(depth, code.number(4, types.uint32) if code.kinds[4:] else None)
    rows = code.joined([code.builder.load(row, align=4) for row in addresses])
    width = row_width(depth)
    return [code.shuffle(rows, rows, range(axis, LANES * width, width)) for axis in range(depth)]


@operation(lambda table, indices, at, lanes, count: types.none)
def put_rows(code: Emitter) -> None:
    """The reverse of `take_rows`, for the first `count` lanes."""
    vectors, count, builder = code.vectors(3), code.number(4), code.builder
    width = row_width(len(vectors))
    columns = code.joined(vectors + [ir.Constant(_VECTOR, None)] * (width - len(vectors)))
    nowhere = cgutils.alloca_once(builder, ir.VectorType(_FLOAT, width))
    for lane, address in enumerate(code.row_addresses(len(vectors))):
        row = code.shuffle(columns, columns, range(lane, LANES * width, LANES))
        is_wanted = builder.icmp_signed(">", count, count.type(lane))
        builder.store(row, builder.select(is_wanted, address, nowhere), align=4)


@operation(lambda start, lanes: Lanes(1))
def add_squares(code: Emitter) -> Any:
    """start + x² + y² + …, in each lane."""
    total, builder = code.vectors(0)[0], code.builder
    for vector in code.vectors(1):
        total = builder.fadd(total, builder.fmul(vector, vector, flags=FUSED), flags=FUSED)
    return [total]


@operation(lambda lanes, count: types.float32)
def total(code: Emitter) -> Any:
    """The sum of the first `count` lanes of one vector, in a fixed order."""
    lanes = ir.Constant(_VECTOR, [float(lane) for lane in range(LANES)])
    is_wanted = code.builder.fcmp_ordered("<", lanes, code.vectors(1)[0])
    vector = code.builder.select(is_wanted, code.vectors(0)[0], ir.Constant(_VECTOR, None))
    while (half := vector.type.count // 2) > 0:
        low, high = (code.shuffle(vector, vector, range(at, at + half)) for at in (0, half))
        vector = code.builder.fadd(low, high)
    return code.builder.extract_element(vector, _INT(0))


@operation(lambda lanes, limit: types.int64)
def bits_below(code: Emitter) -> Any:
    """A bit for each number of up to two vectors, set if the number is below the limit."""
    limit = code.vectors(1)[0]
    flags = code.joined([code.builder.fcmp_ordered("<", x, limit) for x in code.vectors(0)])
    bits = code.builder.bitcast(flags, ir.IntType(flags.type.count))
    return code.builder.zext(bits, ir.IntType(64))


@operation(lambda bits: types.int64)
def count_bits(code: Emitter) -> Any:
    return code.builder.ctpop(code.number(0, types.int64))


@operation(lambda lanes: Lanes(1))
def reciprocal(code: Emitter) -> Any:
    """1 / x for one vector, to three digits or better. On x86 that is far quicker than dividing."""
    vector = code.vectors(0)[0]
    if code.has("avx512f"):
        return [code.call("llvm.x86.avx512.rcp14.ps.512", vector, vector, ir.IntType(16)(-1))]
    if code.has("avx"):
        halves = [code.shuffle(vector, vector, range(at, at + 8)) for at in (0, 8)]
        return [code.joined([code.call("llvm.x86.avx.rcp.ps.256", half) for half in halves])]
    return [code.builder.fdiv(code.splat(_FLOAT(1)), vector)]


def _broadcast(a: Any, b: Any) -> Lanes | None:
    depths = [kind.depth for kind in (a, b) if isinstance(kind, Lanes)]
    return Lanes(max(depths)) if depths else None


def _lane_by_lane(combine: Callable[[Any, Any, Any], Any]) -> Callable[[Emitter], Any]:
    def emit(code: Emitter) -> Any:
        depth = max(getattr(kind, "depth", 1) for kind in code.kinds)
        pairs = zip(code.vectors(0, depth), code.vectors(1, depth), strict=True)
        return [combine(code.builder, a, b) for a, b in pairs]

    return emit


at_least = operation(_broadcast)(
    _lane_by_lane(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
)
at_most = operation(_broadcast)(
    _lane_by_lane(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
)
overload_method(Lanes, "clip", jit_options={"_nrt": False})(
    lambda lanes, low, high: lambda lanes, low, high: at_most(at_least(lanes, low), high)
)

_OPERATORS: dict[tuple[Any, ...], Callable[[Any, Any, Any], Any]] = {
    (operator.add, operator.iadd): lambda builder, a, b: builder.fadd(a, b, flags=FUSED),
    (operator.sub,): lambda builder, a, b: builder.fsub(a, b, flags=FUSED),
    (operator.mul,): lambda builder, a, b: builder.fmul(a, b, flags=FUSED),
    (operator.truediv,): lambda builder, a, b: builder.fdiv(a, b),
    (operator.lt,): lambda builder, a, b: builder.uitofp(builder.fcmp_ordered("<", a, b), _VECTOR),
}
for _symbols, _combine in _OPERATORS.items():
    for _symbol in _symbols:
        type_callable(_symbol)(lambda context: _broadcast)
        for _kinds in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
            lower_builtin(_symbol, *_kinds)(_lowering(_lane_by_lane(_combine)))
