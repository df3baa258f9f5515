"""Fill the two general tables that kernels read: pairs and slots."""

import contextlib
import mmap
import random
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import numpy.typing as npt

from bpetok import unicode
from bpetok.kernels import slots
from bpetok.kernels.pairs import EMPTY, TAG_SHIFT, PairTable, insert_pairs
from bpetok.kernels.utf8 import CONTINUATION, LEAD, PADDING
from bpetok.model.vocabulary import bounds_of
from bpetok.native import I64, U8
from bpetok.native.structs import address_of

# Two choices for each pair fill a table to almost a half; this leaves a margin.
PLACES_PER_PAIR = 2.3
CACHE_LINE, HUGE_PAGE = 64, 2**21


class Strings(NamedTuple):
    """Byte strings side by side: string i is `data[bounds[i] : bounds[i + 1]]`."""

    data: U8
    bounds: I64

    @classmethod
    def of(cls, strings: Sequence[bytes]) -> Self:
        data = np.frombuffer(b"".join([*strings, bytes(PADDING)]), np.uint8)
        return cls(data, bounds_of(strings))

    @classmethod
    def in_utf8(cls, points: npt.NDArray[Any], bounds: I64) -> Self:
        """The strings that lie between these bounds in an array of code points."""
        data = np.pad(np.frombuffer(unicode.text_of(points).encode(), np.uint8), (0, PADDING))
        return cls(data, np.flatnonzero((data < CONTINUATION) | (data >= LEAD))[bounds])

    def at(self, index: int) -> bytes:
        return self.data[self.bounds[index] : self.bounds[index + 1]].tobytes()


def scattered_zeros(count: int, dtype: npt.DTypeLike) -> npt.NDArray[Any]:
    """Zeros for a table that is read at random: it starts on a cache line, or on a huge page.

    Huge pages spare much of the cost of translating addresses. They need a mapping of their own,
    since memory that the allocator uses again keeps its small pages.
    """
    size = count * np.dtype(dtype).itemsize
    if size < HUGE_PAGE // 2:
        alignment, memory = CACHE_LINE, np.zeros(size + CACHE_LINE, np.uint8)
    else:
        pages = mmap.mmap(-1, size + -size % HUGE_PAGE + HUGE_PAGE, access=mmap.ACCESS_COPY)
        with contextlib.suppress(AttributeError, OSError):  # not every system has them
            pages.madvise(mmap.MADV_HUGEPAGE)
        alignment, memory = HUGE_PAGE, np.frombuffer(pages, np.uint8)
    table = memory[-address_of(memory) % alignment :][:size]
    # A page that is read before it is written faults twice, and then stops the other threads too.
    table[:: mmap.PAGESIZE] = 0
    return table.view(dtype)


def pair_table(
    lefts: npt.ArrayLike, rights: npt.ArrayLike, values: npt.ArrayLike, room: int = 0
) -> PairTable:
    """A table of distinct pairs, large enough for `room` pairs in all."""
    columns = [np.ascontiguousarray(column, np.int32) for column in (lefts, rights, values)]
    bits = int(max(len(columns[0]), room, 2) * PLACES_PER_PAIR).bit_length()
    attempt = 0
    while True:
        multipliers, places = random.Random(attempt), 1 << bits + attempt // 4
        cells = scattered_zeros(places + 1 + (places >> TAG_SHIFT) // 8 + 1, np.int64)
        cells[: places + 1] = EMPTY
        table = PairTable(
            entries=cells[: places + 1],
            tags=cells[places + 1 :].view(np.uint8),
            shift=65 - places.bit_length(),
            first_multiplier=multipliers.getrandbits(63) | 1,
            second_multiplier=multipliers.getrandbits(63) | 1,
        )
        if insert_pairs(table, *columns):
            return table
        attempt += 1


def slot_rows(strings: Strings, overflow_start: int = 0) -> npt.NDArray[Any]:
    """A slot for each string. Long ones point into the data, as if it began at a later place."""
    starts, lengths = strings.bounds[:-1], np.diff(strings.bounds)
    rows = np.lib.stride_tricks.sliding_window_view(strings.data, slots.SLOT_BYTES)[starts]
    is_long = lengths > slots.TAG
    rows.view(np.int64)[is_long] = np.column_stack([starts + overflow_start, lengths])[is_long]
    rows[:, slots.TAG] = np.where(is_long, slots.LONG, lengths)
    return rows
