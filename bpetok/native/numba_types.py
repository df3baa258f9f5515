"""Teach Numba about structs, and about arrays that are only an address and a length.

Numba's own arrays carry strides and a reference count, and wrap negative indices, all of which
costs registers in a hot loop and seconds of compiling.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from bpetok.native import primitives
from bpetok.native.kernel import CHECK_BOUNDS
from bpetok.native.structs import DTYPES

WORD = ir.IntType(64)
BYTE_POINTER = ir.IntType(8).as_pointer()
SPAN = ir.LiteralStructType([BYTE_POINTER, WORD])


class SpanType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        self.size = element.bitwidth // 8
        super().__init__(f"Span({element})")


class StructType(types.Type):  # type: ignore[misc]
    def __init__(self, struct: Any) -> None:
        self.layout = struct.layout
        super().__init__(f"{struct.__module__}.{struct.__name__}")


register_model(SpanType)(lambda manager, kind: models.PrimitiveModel(manager, kind, SPAN))
register_model(StructType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, WORD.as_pointer())
)


def type_of(annotation: Any) -> Any:
    if annotation in DTYPES:
        return SpanType(from_dtype(DTYPES[annotation]))
    return types.int64 if annotation is int else StructType(annotation)


def call_named(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def constant_bytes(builder: Any, data: bytes) -> Any:
    name, constant = builder.module.get_unique_name("constant"), cgutils.make_bytearray(data)
    return cgutils.global_constant(builder.module, name, constant).bitcast(BYTE_POINTER)


class Span:
    """An array while code is being generated for it."""

    def __init__(self, builder: Any, kind: SpanType, value: Any) -> None:
        self.builder, self.kind = builder, kind
        self.element = ir.IntType(kind.element.bitwidth)
        self.base, self.length = (builder.extract_value(value, part) for part in (0, 1))

    def pointer(self, at: Any, pointee: Any = None) -> Any:
        elements = self.builder.bitcast(self.base, self.element.as_pointer())
        pointer = self.builder.gep(elements, [at])
        return self.builder.bitcast(pointer, pointee.as_pointer() if pointee else BYTE_POINTER)

    def check(self, at: Any, count: Any) -> None:
        if not CHECK_BOUNDS:
            return
        builder = self.builder
        places = (at, count, builder.add(at, count))
        beyond = [builder.icmp_unsigned(">", place, self.length) for place in places]
        with builder.if_then(builder.or_(builder.or_(*beyond[:2]), beyond[2]), likely=False):
            text = f"index out of bounds in {builder.function.name}\0".encode()
            call_named(builder, "Py_FatalError", ir.VoidType(), constant_bytes(builder, text))

    def _checked_pointer(self, at: Any, pointee: Any) -> Any:
        is_vector = isinstance(pointee, ir.VectorType)
        bits = pointee.count * pointee.element.width if is_vector else pointee.width
        self.check(at, WORD(bits // self.element.width))
        return self.pointer(at, pointee)

    def load(self, at: Any, pointee: Any) -> Any:
        return self.builder.load(self._checked_pointer(at, pointee), align=1)

    def store(self, at: Any, value: Any) -> None:
        self.builder.store(value, self._checked_pointer(at, value.type), align=1)


def make_span(builder: Any, base: Any, length: Any) -> Any:
    return builder.insert_value(builder.insert_value(SPAN(None), base, 0), length, 1)


def define(function: Any, result: Any, *leading: Any) -> Callable[[Any], Any]:
    """Make the decorated generator the meaning of `function` on the `leading` kinds of argument.

    `result` is a Numba type, or a function of the arguments' types. The generator gets the LLVM
    builder, then each array as a `Span` and each integer as 64 bits.
    """

    class Template(AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: Any, _: Any) -> Any:
            if not all(map(isinstance, arguments, leading)):
                return None
            widened = [types.int64 if isinstance(a, types.Integer) else a for a in arguments]
            return (result if isinstance(result, types.Type) else result(*widened))(*widened)

    infer_global(function)(Template)

    def register(generate: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = [
                Span(builder, kind, value) if isinstance(kind, SpanType) else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            value = generate(builder, *arguments)
            return context.get_dummy_value() if signature.return_type == types.none else value

        lower_builtin(function, *leading, types.VarArg(types.Any))(lower)
        return generate

    return register


@define(primitives.take, types.int64, SpanType, types.Integer)
@define(operator.getitem, types.int64, SpanType, types.Integer)
def _get_item(builder: Any, array: Span, at: Any) -> Any:
    widen = builder.sext if array.kind.element.signed else builder.zext
    return widen(array.load(at, array.element), WORD)


@define(operator.setitem, types.none, SpanType, types.Integer, types.Integer)
def _set_item(builder: Any, array: Span, at: Any, value: Any) -> None:
    array.store(at, builder.trunc(value, array.element))


@define(len, types.int64, SpanType)
def _length(_: Any, array: Span) -> Any:
    return array.length


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return type_of(struct.layout[name][1]) if name in struct.layout else None


def _get_field(_: Any, builder: Any, struct: StructType, cells: Any, name: str) -> Any:
    cell, annotation = struct.layout[name]
    if annotation is int:
        return builder.load(builder.gep(cells, [WORD(cell)]))

    def fixed(cell: int, pointee: Any) -> Any:
        pointer = builder.bitcast(builder.gep(cells, [WORD(cell)]), pointee.as_pointer())
        value = builder.load(pointer)
        # No kernel assigns these fields, so LLVM may keep them in registers across stores.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if annotation in DTYPES:
        return make_span(builder, fixed(cell, BYTE_POINTER), fixed(cell + 1, WORD))
    return fixed(cell, WORD.as_pointer())


def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    (struct, kind), (cells, value) = signature.args, values
    cell, annotation = struct.layout[name]
    if annotation is not int:
        raise TypeError(f"A kernel cannot assign {struct}.{name}, which is not an integer.")
    builder.store(context.cast(builder, value, kind, types.int64), builder.gep(cells, [WORD(cell)]))


lower_getattr_generic(StructType)(_get_field)
lower_setattr_generic(StructType)(_set_field)
