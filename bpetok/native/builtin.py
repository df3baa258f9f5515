"""Kernels as built-in functions, for calls so short that ctypes would take most of their time.

Such a kernel runs with the GIL held. It takes a struct and the address of its one argument, and
returns a new reference, as a function of Python's C interface does.
"""

import ctypes
import struct
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from bpetok.native.kernel import Kernel, inline, kernel, python_function
from bpetok.native.primitives import call, copy, i32_at, i64_at
from bpetok.native.structs import (
    ARRAY_OFFSET,
    DATA,
    DESCRIPTOR,
    DIMENSIONS,
    I32,
    I64,
    SHAPE,
    STRIDES,
    Struct,
)

HAS_GIL = "t" not in getattr(sys, "abiflags", "") and "free-threading" not in sys.version
BYTES_OFFSET = bytes.__basicsize__ - 1
TYPE_OFFSET = object.__basicsize__ - 8
LIST_OFFSET = object.__basicsize__  # of a list's size, and then of its items' address
METH_O = 8


class Python(Struct):
    """The addresses of what these kernels need from the interpreter and from NumPy."""

    none: int
    array_type: int
    int32: int
    Py_DecRef: int
    Py_NewRef: int
    PyBytes_FromStringAndSize: int
    PyErr_Clear: int
    PyList_New: int
    PyLong_AsSsize_t: int
    PyLong_FromSsize_t: int
    PyUnicode_DecodeUTF8: int
    PyArray_NewFromDescr: int


def _numpy_function(number: int) -> int:
    """A function of NumPy's C interface, found as any extension module finds it."""
    kind = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_int64), ctypes.py_object, ctypes.c_char_p)
    capsule = import_module("numpy._core._multiarray_umath")._ARRAY_API
    return int(kind(python_function("PyCapsule_GetPointer"))(capsule, None)[number])


PYTHON = Python(
    none=id(None),
    array_type=id(np.ndarray),
    int32=id(np.dtype(np.int32)),
    PyArray_NewFromDescr=_numpy_function(94),
    **{
        name: python_function(name)
        for name in Python.layout
        if name.startswith("Py") and not name.startswith("PyArray")
    },
)


@inline
def new_array(python: Python, codes: I32, shape: int) -> int:
    """A copy of the first codes, as a new array. `shape` is the address of their count."""
    dtype = call(python.Py_NewRef, python.int32)  # the array takes this reference
    array = call(python.PyArray_NewFromDescr, python.array_type, dtype, 1, shape, 0, 0, 0, 0)
    if array:
        copy(codes_in(array), 0, codes, 0, i64_at(shape, 1)[0])
    return array


@inline
def type_of(item: int) -> int:
    return int(i64_at(item + TYPE_OFFSET, 1)[0])


@inline
def is_codes(python: Python, item: int) -> bool:
    """Whether an object is a flat int32 array with no gaps, and not of a subclass."""
    fields = i64_at(item + ARRAY_OFFSET, DESCRIPTOR + 1)
    return bool(
        type_of(item) == python.array_type
        and fields[DESCRIPTOR] == python.int32
        and fields[DIMENSIONS] & 0xFFFF_FFFF == 1
        and i64_at(fields[STRIDES], 1)[0] == 4
    )


@inline
def codes_in(array: int) -> I32:
    fields = i64_at(array + ARRAY_OFFSET, SHAPE + 1)
    return i32_at(fields[DATA], i64_at(fields[SHAPE], 1)[0])


@inline
def items_in(listed: int) -> I64:
    """The addresses of a list's items."""
    fields = i64_at(listed + LIST_OFFSET, 2)
    return i64_at(fields[1], fields[0])


@inline
def decline(python: Python) -> int:
    """None, which leaves the call to the general path."""
    return call(python.Py_NewRef, python.none)


@kernel
def enter(binding: int, argument: int) -> int:
    """`binding` is a bytes object that starts with the addresses of a kernel and its struct."""
    addresses = i64_at(binding + BYTES_OFFSET, 2)
    return call(addresses[0], addresses[1], argument)


def as_builtin(function: Kernel[...], settings: Struct) -> Callable[[Any], Any]:
    """A function of one argument. The caller must keep `settings` alive."""
    if not HAS_GIL:
        return lambda _: None
    # The method's definition (name, function, flags, documentation) lives in the same object.
    definition = id(b"") + BYTES_OFFSET, enter.address, METH_O, 0
    binding = struct.pack("6q", function.address, settings.address, *definition)
    new = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
    builtin: Callable[[Any], Any] = new(python_function("PyCFunction_NewEx"))(
        id(binding) + BYTES_OFFSET + 16, binding, None
    )
    return builtin
