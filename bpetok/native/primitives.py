"""What kernels can do beyond indexing and arithmetic. `lowering` holds the LLVM for each.

Positions count an array's own elements. The vector operations are LLVM's portable ones, which
become AVX on x86 and NEON on Arm.
"""

from typing import Any, TypeAlias, TypeVar

import numpy.typing as npt

from bpetok.native.lanes import Number
from bpetok.native.structs import I32, I64, U8, U16, U32

Array: TypeAlias = npt.NDArray[Any]
SameArray = TypeVar("SameArray", bound=Array)

MASK_BYTES = 64
NARROW_LANES = 16
LEAST_LANES = 16


def take(array: Array, at: Number) -> Number:
    """`array[at]`, for a function that also serves for `Lanes`."""
    raise NotImplementedError


def load64(array: Array, at: int) -> int:
    """The eight bytes that start at an element, the first as the lowest."""
    raise NotImplementedError


def load32(array: Array, at: Number) -> Number:
    """As `load64`, for four bytes."""
    raise NotImplementedError


def store64(array: Array, at: int, value: int) -> None:
    """The inverse of `load64`."""
    raise NotImplementedError


def copy16(target: Array, at: int, source: Array, start: int) -> None:
    """Copy 16 bytes."""
    raise NotImplementedError


def copy32(target: Array, at: int, source: Array, start: int) -> None:
    """Copy 32 bytes."""
    raise NotImplementedError


def copy16_inverted(target: Array, at: int, source: U8, start: int, masks: U8, row: int) -> None:
    """Write `~source[start + i] & masks[row + i]`, for 16 bytes."""
    raise NotImplementedError


def copy(target: SameArray, at: int, source: SameArray, start: int, count: int) -> None:
    """Copy exactly `count` elements. The two stretches may overlap."""
    raise NotImplementedError


def prefetch(array: Array, at: int) -> None:
    """Start to fetch an element into the processor's cache. It need not be in bounds."""
    raise NotImplementedError


def byte_mask(data: U8, at: int, bits: int, wanted: int) -> int:
    """Bit i says whether `data[at + i] & bits == wanted`, for `MASK_BYTES` bytes."""
    raise NotImplementedError


def narrow(target: U8, at: int, source: Array, start: int) -> int:
    """Copy the low bytes of `NARROW_LANES` elements. Bit i says that element i is not ASCII."""
    raise NotImplementedError


def least(values: I32, at: int) -> int:
    """The smallest of `LEAST_LANES` values."""
    raise NotImplementedError


def choose(condition: Any, if_true: Number | int, if_false: Number | int) -> Number:
    """A conditional expression that never becomes a branch, for conditions with no pattern."""
    raise NotImplementedError


def likely(condition: bool) -> bool:
    """A condition that nearly always holds. It stays a branch, with the other way out of line."""
    raise NotImplementedError


def shift_right(value: int, places: int) -> int:
    """Shift zeros in from the left, where `>>` would copy the sign."""
    raise NotImplementedError


def trailing_zeros(value: int) -> int:
    """The place of the lowest set bit; 64 if there is none."""
    raise NotImplementedError


def count_ones(value: Number) -> Number:
    raise NotImplementedError


def part(array: SameArray, start: int, stop: int) -> SameArray:
    """`array[start:stop]`"""
    raise NotImplementedError


def as_u16(array: Array) -> U16:
    """`array.view(numpy.uint16)`"""
    raise NotImplementedError


def u8_at(address: int, count: int) -> U8:
    """Memory as an array. Python must keep its owner alive during the call."""
    raise NotImplementedError


def u16_at(address: int, count: int) -> U16:
    raise NotImplementedError


def u32_at(address: int, count: int) -> U32:
    raise NotImplementedError


def i32_at(address: int, count: int) -> I32:
    raise NotImplementedError


def i64_at(address: int, count: int) -> I64:
    raise NotImplementedError


def call(address: int, *arguments: Any) -> int:
    """Call the kernel at an address, so that a stage is compiled only if a tokenizer uses it."""
    raise NotImplementedError
