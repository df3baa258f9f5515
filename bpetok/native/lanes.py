"""Eight integers that a kernel works on at once. `lanes_lowering` holds the LLVM for them.

Operators act on each lane, with an `int` standing for eight equal ones, as in NumPy. So an
`@inline` function can serve for both kinds of `Number`. A lane is unsigned and 32 bits wide, and a
shift counts modulo 32.
"""

from typing import Any, TypeVar

import numpy.typing as npt

LANES = 8


class Lanes:
    def _operate(self, other: "Lanes | int") -> "Lanes":
        raise NotImplementedError

    __add__ = __sub__ = __mul__ = __and__ = __or__ = __xor__ = __lshift__ = __rshift__ = _operate
    __radd__ = __rsub__ = __rmul__ = __rand__ = __ror__ = __rlshift__ = __rrshift__ = _operate
    __lt__ = __le__ = __gt__ = __ge__ = _operate
    __eq__ = __ne__ = _operate  # type: ignore[assignment]


Number = TypeVar("Number", int, Lanes)


def in_all_lanes(value: int) -> Lanes:
    raise NotImplementedError


def load_lanes(array: npt.NDArray[Any], at: int) -> Lanes:
    """`array[at : at + 8]`"""
    raise NotImplementedError


def load_columns(array: npt.NDArray[Any], at: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Eight rows of 16 bytes, as four columns."""
    raise NotImplementedError


def store_lanes(array: npt.NDArray[Any], at: int, values: Lanes) -> None:
    """The inverse of `load_lanes`."""
    raise NotImplementedError


def lane_mask(flags: Lanes) -> int:
    """Bit i says whether lane i is not 0."""
    raise NotImplementedError


def set_bits(mask: int) -> Lanes:
    """The places of the set bits of an 8-bit mask, in order, and then zeros."""
    raise NotImplementedError


def chosen_lanes(values: Lanes, mask: int) -> Lanes:
    """`values[set_bits(mask)]`"""
    raise NotImplementedError


def preceding(earlier: Lanes, values: Lanes) -> Lanes:
    """For each lane, the one before it; for the first, the last of `earlier`."""
    raise NotImplementedError
