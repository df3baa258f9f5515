"""The LLVM instructions for each of the `primitives`."""

from typing import Any

from llvmlite import ir
from numba import types

from bpetok.native import primitives
from bpetok.native.numba_types import (
    BYTE_POINTER,
    WORD,
    Span,
    SpanType,
    call_named,
    define,
    make_span,
)

BIT, BYTE, HALF_WORD = ir.IntType(1), ir.IntType(8), ir.IntType(32)


def splat(builder: Any, value: Any, lanes: int) -> Any:
    vector = ir.VectorType(value.type, lanes)(None)
    first = builder.insert_element(vector, value, HALF_WORD(0))
    return builder.shuffle_vector(first, vector, ir.VectorType(HALF_WORD, lanes)(None))


def as_mask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), WORD)


@define(primitives.load64, types.int64)
def _load64(_: Any, array: Span, at: Any) -> Any:
    return array.load(at, WORD)


@define(primitives.load32, types.int64, SpanType, types.Integer)
def _load32(builder: Any, array: Span, at: Any) -> Any:
    return builder.zext(array.load(at, HALF_WORD), WORD)


@define(primitives.store64, types.none)
def _store64(_: Any, array: Span, at: Any, value: Any) -> None:
    array.store(at, value)


@define(primitives.copy16, types.none)
def _copy16(_: Any, target: Span, at: Any, source: Span, start: Any) -> None:
    target.store(at, source.load(start, ir.VectorType(BYTE, 16)))


@define(primitives.copy32, types.none)
def _copy32(_: Any, target: Span, at: Any, source: Span, start: Any) -> None:
    target.store(at, source.load(start, ir.VectorType(BYTE, 32)))


@define(primitives.copy16_inverted, types.none)
def _copy16_inverted(
    builder: Any, target: Span, at: Any, source: Span, start: Any, masks: Span, row: Any
) -> None:
    vector = ir.VectorType(BYTE, 16)
    inverted = builder.not_(source.load(start, vector))
    target.store(at, builder.and_(inverted, masks.load(row, vector)))


@define(primitives.copy, types.none)
def _copy(builder: Any, target: Span, at: Any, source: Span, start: Any, count: Any) -> None:
    target.check(at, count)
    source.check(start, count)
    size = builder.mul(count, WORD(source.kind.size))
    ends = target.pointer(at), source.pointer(start)
    call_named(builder, "llvm.memmove.p0.p0.i64", ir.VoidType(), *ends, size, BIT(0))


@define(primitives.prefetch, types.none)
def _prefetch(builder: Any, array: Span, at: Any) -> None:
    for_reading, keep_close, as_data = HALF_WORD(0), HALF_WORD(3), HALF_WORD(1)
    arguments = array.pointer(at), for_reading, keep_close, as_data
    call_named(builder, "llvm.prefetch.p0", ir.VoidType(), *arguments)


@define(primitives.byte_mask, types.int64)
def _byte_mask(builder: Any, data: Span, at: Any, bits: Any, wanted: Any) -> Any:
    lanes = primitives.MASK_BYTES
    bits, wanted = (splat(builder, builder.trunc(byte, BYTE), lanes) for byte in (bits, wanted))
    masked = builder.and_(data.load(at, ir.VectorType(BYTE, lanes)), bits)
    return as_mask(builder, builder.icmp_unsigned("==", masked, wanted))


@define(primitives.narrow, types.int64)
def _narrow(builder: Any, target: Span, at: Any, source: Span, start: Any) -> Any:
    lanes = primitives.NARROW_LANES
    wide = source.load(start, ir.VectorType(source.element, lanes))
    target.store(at, builder.trunc(wide, ir.VectorType(BYTE, lanes)))
    highest_ascii = splat(builder, source.element(0x7F), lanes)
    return as_mask(builder, builder.icmp_unsigned(">", wide, highest_ascii))


@define(primitives.least, types.int64)
def _least(builder: Any, values: Span, at: Any) -> Any:
    lanes = primitives.LEAST_LANES
    vector = values.load(at, ir.VectorType(HALF_WORD, lanes))
    smallest = call_named(builder, f"llvm.vector.reduce.smin.v{lanes}i32", HALF_WORD, vector)
    return builder.sext(smallest, WORD)


@define(primitives.choose, types.int64, types.Boolean)
def _choose(builder: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    chosen = builder.select(condition, if_true, if_false)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


@define(primitives.likely, types.boolean)
def _likely(builder: Any, condition: Any) -> Any:
    return call_named(builder, "llvm.expect.i1", BIT, condition, BIT(1))


@define(primitives.shift_right, types.int64)
def _shift_right(builder: Any, value: Any, places: Any) -> Any:
    return builder.lshr(value, places)


@define(primitives.trailing_zeros, types.int64)
def _trailing_zeros(builder: Any, value: Any) -> Any:
    return builder.cttz(value, BIT(0))


@define(primitives.count_ones, types.int64, types.Integer)
def _count_ones(builder: Any, value: Any) -> Any:
    return builder.ctpop(value)


@define(primitives.part, lambda array, *_: array)
def _part(builder: Any, array: Span, start: Any, stop: Any) -> Any:
    array.check(start, builder.sub(stop, start))
    return make_span(builder, array.pointer(start), builder.sub(stop, start))


@define(primitives.as_u16, SpanType(types.uint16))
def _as_u16(builder: Any, array: Span) -> Any:
    size = builder.mul(array.length, WORD(array.kind.size))
    return make_span(builder, array.base, builder.lshr(size, WORD(1)))


@define(primitives.u8_at, SpanType(types.uint8))
@define(primitives.u16_at, SpanType(types.uint16))
@define(primitives.u32_at, SpanType(types.uint32))
@define(primitives.i32_at, SpanType(types.int32))
@define(primitives.i64_at, SpanType(types.int64))
def _array_at(builder: Any, address: Any, count: Any) -> Any:
    return make_span(builder, builder.inttoptr(address, BYTE_POINTER), count)


@define(primitives.call, types.int64)
def _call(builder: Any, address: Any, *arguments: Any) -> Any:
    values = [make_span(builder, a.base, a.length) if isinstance(a, Span) else a for a in arguments]
    kind = ir.FunctionType(WORD, [value.type for value in values])
    return builder.call(builder.inttoptr(address, kind.as_pointer()), values)
