"""Read Python's strings where they lie, so that turning them into UTF-8 needs no GIL and no copy.

A string is immutable, and the caller holds a reference to it. CPython lays a compact one out as:

    object header | length | hash | state | (more, unless it is ASCII) | characters

The characters are 1, 2 or 4 bytes wide. The offsets are taken from the running interpreter.
"""

import ctypes
import sys

from bpetok.kernels.utf8 import CONTINUATION, LEAD, ORIGIN_START, Text, pack_basic, pack_character
from bpetok.native import I64, U8, U16, U32, inline, kernel
from bpetok.native.builtin import type_of
from bpetok.native.lanes import LANES, Number, lane_mask, load_lanes, store_lanes
from bpetok.native.primitives import (
    NARROW_LANES,
    choose,
    copy,
    count_ones,
    i64_at,
    load64,
    narrow,
    store64,
    trailing_zeros,
    u8_at,
    u16_at,
    u32_at,
)

LENGTH_OFFSET = object.__basicsize__
STATE_OFFSET = LENGTH_OFFSET + 16
ASCII_OFFSET = sys.getsizeof("") - 1
WIDE_OFFSET = ASCII_OFFSET + 16 + 8 * (sys.version_info < (3, 12))
TUPLE_ITEMS_OFFSET = tuple.__basicsize__

# The state holds the width in three bits, then a bit for "compact" and one for "ASCII".
WIDTH, COMPACT, ASCII = 7, 8, 16


def _state_shift() -> int:
    """Where those bits start, which depends on the build."""
    samples = {"ascii": 1 | COMPACT | ASCII, "\xe9\xe9": 1 | COMPACT, "\u20ac\u20ac": 2 | COMPACT}
    for shift in range(16):
        states = (ctypes.c_uint32.from_address(id(text) + STATE_OFFSET).value for text in samples)
        laid_out = ctypes.string_at(id("\xe9\xe9") + WIDE_OFFSET, 2) == b"\xe9\xe9"
        if laid_out and [state >> shift & 31 for state in states] == list(samples.values()):
            return shift
    raise ImportError("bpetok needs a 64-bit CPython whose string layout it knows.")


STATE_SHIFT = _state_shift()
REPLACEMENT = 0xFFFD
WIDE_RUN = 64  # characters of another script that are converted at a time


@inline
def length_of(string: int) -> int:
    return int(i64_at(string + LENGTH_OFFSET, 1)[0])


@inline
def _state_of(string: int) -> int:
    return int(u32_at(string + STATE_OFFSET, 1)[0] >> STATE_SHIFT)


@inline
def is_plain_string(item: int, string_type: int) -> bool:
    """Whether an object is a compact `str`, and not of a subclass."""
    return type_of(item) == string_type and _state_of(item) & COMPACT != 0


@inline
def most_bytes(string: int) -> int:
    """The most bytes of UTF-8 that one of the string's characters can take."""
    return 1 if _state_of(string) & ASCII else min((_state_of(string) & WIDTH) + 1, 4)


@inline
def point_at(string: int, index: int) -> int:
    state, length = _state_of(string), length_of(string)
    address = string + (ASCII_OFFSET if state & ASCII else WIDE_OFFSET)
    if state & WIDTH == 1:
        return int(u8_at(address, length)[index])
    if state & WIDTH == 2:
        return int(u16_at(address, length)[index])
    return int(u32_at(address, length)[index])


@inline
def is_surrogate(point: Number) -> Number:
    return point & ~0x7FF == 0xD800


@inline
def _read_surrogate(first: int, following: int) -> tuple[int, int]:
    """The character that a surrogate stands for, and how many places of the string it takes."""
    if first < 0xDC00 and following & ~0x3FF == 0xDC00:
        return 0x10000 + (first - 0xD800 << 10) + (following - 0xDC00), 2
    return REPLACEMENT, 1


@inline
def _transcode(
    points: U8 | U16 | U32, index: int, stop: int, data: U8, size: int, lanes: U32
) -> int:
    while index < stop:
        run = stop - index
        if run >= NARROW_LANES:
            wide = narrow(data, size, points, index)
            if not wide:
                index += NARROW_LANES
                size += NARROW_LANES
                continue
            index += trailing_zeros(wide)
            size += trailing_zeros(wide)
            # A lone accent goes straight back to the ASCII loop; another script has its own.
            run = 1 if count_ones(wide) <= 2 else min(stop - index, len(lanes))
        if run >= LANES:
            run -= run % LANES
            rare = 0
            for lane in range(0, run, LANES):
                eight = load_lanes(points, index + lane)
                store_lanes(lanes, lane, pack_basic(eight))
                rare |= lane_mask(is_surrogate(eight) | (eight > 0xFFFF))
            if not rare:
                for lane in range(run):
                    packed = lanes[lane]
                    store64(data, size, packed)
                    size += packed >> 24
                index += run
                continue
        run_end = index + run
        while index < run_end:
            point = points[index]
            if is_surrogate(point):
                point, taken = _read_surrogate(point, points[min(index + 1, stop - 1)])
                index += taken - 1
            packed, length = pack_character(point)
            store64(data, size, packed)
            size += length
            index += 1
    return size


@kernel
def append_string(string: int, start: int, stop: int, data: U8, size: int, lanes: U32) -> int:
    """Append `string[start:stop]` as UTF-8, and return the new size. `lanes` is working space."""
    state = _state_of(string)
    if state & ASCII:
        copy(data, size, u8_at(string + ASCII_OFFSET, stop), start, stop - start)
        return size + stop - start
    if state & WIDTH == 1:
        return _transcode(u8_at(string + WIDE_OFFSET, stop), start, stop, data, size, lanes)
    if state & WIDTH == 2:
        return _transcode(u16_at(string + WIDE_OFFSET, stop), start, stop, data, size, lanes)
    return _transcode(u32_at(string + WIDE_OFFSET, stop), start, stop, data, size, lanes)


@kernel
def trace_string(string: int, start: int, text: Text, first: int, size: int) -> int:
    """Write the origins, counted from `start`, of the bytes that `append_string` has just added."""
    data, origins = text.data, text.origins
    next_origin = 1 << 32 | 1
    origin = -1  # one character before the first: from -1 to 0
    at = first
    while at < size:
        if not load64(data, at) & ~0x7F7F_7F7F_7F7F_7F7F and at + 8 <= size:
            for lane in range(8):
                origins[at + lane] = origin + (lane + 1) * next_origin
            origin += 8 * next_origin
            at += 8
            continue
        stop = min(at + 16, size)
        while at < stop:
            origin += choose(data[at] & LEAD == CONTINUATION, 0, next_origin)
            origins[at] = origin
            if data[at] >= 0xF0 and is_surrogate(point_at(string, start + (origin & ORIGIN_START))):
                # The character came from a surrogate pair, so it takes two places.
                for byte in range(4):
                    origins[at + byte] = origin + (1 << 32)
                origin += next_origin
                at += 3
            at += 1
    return 0


@kernel
def measure_strings(items: int, string_type: int, totals: I64) -> int:
    """Fill in running totals of a tuple's lengths, with one more for the end of each text.

    Returns how many items are plain strings, before the first that is not.
    """
    strings = i64_at(items, len(totals) - 1)
    totals[0] = total = 0
    for index in range(len(strings)):
        if not is_plain_string(strings[index], string_type):
            return index
        total += length_of(strings[index]) + 1
        totals[index + 1] = total
    return len(strings)
