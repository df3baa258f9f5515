"""The LLVM instructions for `Lanes`."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from bpetok.native import lanes, primitives
from bpetok.native.lanes import LANES
from bpetok.native.lowering import BYTE, HALF_WORD, as_mask, splat
from bpetok.native.numba_types import WORD, Span, SpanType, call_named, constant_bytes, define

VECTOR = ir.VectorType(HALF_WORD, LANES)
_SET_BITS = b"".join(
    bytes(bit for bit in range(LANES) if mask >> bit & 1).ljust(LANES, b"\0") for mask in range(256)
)


class LanesType(types.Type):  # type: ignore[misc]
    pass


LANES_TYPE = LanesType("Lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


@define(lanes.in_all_lanes, LANES_TYPE)
def _vector(builder: Any, value: Any) -> Any:
    return value if value.type == VECTOR else splat(builder, builder.trunc(value, HALF_WORD), LANES)


def _each(builder: Any, vector: Any) -> list[Any]:
    lanes = (builder.extract_element(vector, HALF_WORD(lane)) for lane in range(LANES))
    return [builder.zext(lane, WORD) for lane in lanes]


def _joined(builder: Any, values: list[Any]) -> Any:
    vector = VECTOR(None)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, builder.zext(value, HALF_WORD), HALF_WORD(lane))
    return vector


def _define_operator(function: Any, generate: Callable[[Any, Any, Any], Any]) -> None:
    @define(function, LANES_TYPE, LanesType)
    @define(function, LANES_TYPE, types.Integer, LanesType)
    def _(builder: Any, left: Any, right: Any) -> Any:
        return generate(builder, _vector(builder, left), _vector(builder, right))


def _comparison(sign: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, *sides: builder.zext(builder.icmp_unsigned(sign, *sides), VECTOR)


def _shift(instruction: Any) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, value, by: instruction(builder, value, builder.and_(by, VECTOR(31)))


for _function, _generate in {
    operator.add: ir.IRBuilder.add,
    operator.sub: ir.IRBuilder.sub,
    operator.mul: ir.IRBuilder.mul,
    operator.and_: ir.IRBuilder.and_,
    operator.or_: ir.IRBuilder.or_,
    operator.xor: ir.IRBuilder.xor,
    operator.lshift: _shift(ir.IRBuilder.shl),
    operator.rshift: _shift(ir.IRBuilder.lshr),
    operator.lt: _comparison("<"),
    operator.le: _comparison("<="),
    operator.gt: _comparison(">"),
    operator.ge: _comparison(">="),
    operator.eq: _comparison("=="),
    operator.ne: _comparison("!="),
}.items():
    _define_operator(_function, _generate)


@define(primitives.choose, LANES_TYPE, LanesType)
def _choose(builder: Any, flags: Any, if_true: Any, if_false: Any) -> Any:
    is_true = builder.icmp_unsigned("!=", flags, VECTOR(None))
    return builder.select(is_true, _vector(builder, if_true), _vector(builder, if_false))


@define(primitives.count_ones, LANES_TYPE, LanesType)
def _count_ones(builder: Any, values: Any) -> Any:
    return call_named(builder, f"llvm.ctpop.v{LANES}i32", VECTOR, values)


@define(primitives.take, LANES_TYPE, SpanType, LanesType)
def _take(builder: Any, array: Span, places: Any) -> Any:
    return _joined(builder, [array.load(at, array.element) for at in _each(builder, places)])


@define(primitives.load32, LANES_TYPE, SpanType, LanesType)
def _load32(builder: Any, array: Span, places: Any) -> Any:
    return _joined(builder, [array.load(at, HALF_WORD) for at in _each(builder, places)])


@define(lanes.load_lanes, LANES_TYPE)
def _load_lanes(builder: Any, array: Span, at: Any) -> Any:
    return builder.zext(array.load(at, ir.VectorType(array.element, LANES)), VECTOR)


@define(lanes.load_columns, types.UniTuple(LANES_TYPE, 4))
def _load_columns(builder: Any, array: Span, at: Any) -> Any:
    def shuffled(first: Any, second: Any, places: Any) -> Any:
        return builder.shuffle_vector(first, second, VECTOR(list(places)))

    row, stride = ir.VectorType(HALF_WORD, 4), 16 // array.kind.size
    rows = [array.load(builder.add(at, WORD(stride * index)), row) for index in range(LANES)]
    # After this first step no lane moves to the other half of its vector, which would be slow.
    vectors = [shuffled(rows[index], rows[index + 4], range(LANES)) for index in range(4)]
    halves = [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]
    for _ in range(2):
        vectors = [shuffled(vectors[i], vectors[i + 2], half) for i in range(2) for half in halves]
    return cgutils.pack_array(builder, vectors)


@define(lanes.store_lanes, types.none)
def _store_lanes(builder: Any, array: Span, at: Any, values: Any) -> None:
    array.store(at, builder.trunc(values, ir.VectorType(array.element, LANES)))


@define(lanes.lane_mask, types.int64)
def _lane_mask(builder: Any, flags: Any) -> Any:
    return as_mask(builder, builder.icmp_unsigned("!=", flags, VECTOR(None)))


@define(lanes.set_bits, LANES_TYPE)
def _set_bits(builder: Any, mask: Any) -> Any:
    row = ir.VectorType(BYTE, LANES)
    rows = builder.bitcast(constant_bytes(builder, _SET_BITS), row.as_pointer())
    return builder.zext(builder.load(builder.gep(rows, [mask]), align=1), VECTOR)


@define(lanes.chosen_lanes, LANES_TYPE)
def _chosen_lanes(builder: Any, values: Any, mask: Any) -> Any:
    # LLVM knows this pattern as one instruction that permutes a vector.
    places = _each(builder, _set_bits(builder, mask))
    return _joined(builder, [builder.extract_element(values, place) for place in places])


@define(lanes.preceding, LANES_TYPE)
def _preceding(builder: Any, earlier: Any, values: Any) -> Any:
    return builder.shuffle_vector(earlier, values, VECTOR(list(range(LANES - 1, 2 * LANES - 1))))
