"""The text that kernels work on: UTF-8, with two kinds of marker among the characters.

    FF                the end of a text
    FE 8x 8x 8x 8x    an added token; the four continuation bytes hold its code, six bits each

Neither first byte occurs in UTF-8, so every stage can treat a marker as one more character.
Every buffer has `PADDING` spare elements, since kernels read and write whole vectors.
"""

from bpetok.native import I32, I64, U8, Struct, inline, kernel
from bpetok.native.lanes import LANES, Number, in_all_lanes, set_bits, store_lanes
from bpetok.native.primitives import (
    MASK_BYTES,
    byte_mask,
    choose,
    copy32,
    count_ones,
    load32,
    load64,
    store64,
)

TEXT_END = 0xFF
ADDED = 0xFE
ADDED_BYTES = 5
LEAD = 0xC0  # a byte with these two bits begins a character of several bytes, or a marker
CONTINUATION = 0x80
PADDING = 2304

# A kernel returns this when a buffer is too small. Python makes larger ones and calls it again.
NO_ROOM = -1

# An origin is the stretch of the caller's string that a byte came from: end << 32 | start.
ORIGIN_START = 0xFFFF_FFFF


class Text(Struct):
    data: U8
    size: int
    traced: int  # whether offsets are wanted
    origins: I64  # if so, one for each byte
    continues: int  # whether the first text began in an earlier block


@inline
def character_bytes(first: int) -> int:
    """The length of the character or marker that begins with a byte."""
    # One hexadecimal digit for each value of the byte's upper half.
    ordinary = 0x4322_1111_1111_1111 >> (first >> 4 << 2) & 7
    return choose(first < ADDED, ordinary, choose(first == ADDED, ADDED_BYTES, 1))


@inline
def point_of(packed: Number) -> Number:
    """The code point of the character outside ASCII that four bytes start with."""
    first = packed & 0xFF
    bits = (first & 0x1F) << 12 | (packed >> 2 & 0xFC0) | (packed >> 16 & 0x3F)
    of_four = (bits & 0x7FFF) << 6 | (packed >> 24 & 0x3F)
    return choose(first < 0xE0, bits >> 6, choose(first < 0xF0, bits, of_four))


@inline
def read_character(data: U8, at: int) -> tuple[int, int]:
    """The code point and length of a character outside ASCII. A marker has no true code point."""
    return point_of(load32(data, at)), character_bytes(data[at])


@inline
def read_any_character(data: U8, at: int) -> tuple[int, int]:
    first: int = data[at]
    return (first, 1) if first < 0x80 else read_character(data, at)


@inline
def pack_basic(point: Number) -> Number:
    """A character below U+10000: its length << 24 | its bytes, the first as the lowest."""
    last_two = 0x8080 | (point >> 6 & 0x3F) | (point & 0x3F) << 8
    two, three = 2 << 24 | last_two | 0x40, 3 << 24 | last_two << 8 | 0xE0 | point >> 12
    return choose(point < 0x80, 1 << 24 | point, choose(point < 0x800, two, three))


@inline
def pack_character(point: int) -> tuple[int, int]:
    """A character's bytes, the first as the lowest, and how many there are."""
    if point > 0xFFFF:
        sixes = (
            point >> 18 | (point >> 4 & 0x3F00) | (point << 10 & 0x3F0000) | (point & 0x3F) << 24
        )
        return 0x8080_80F0 | sixes, 4
    return pack_basic(point) & 0xFFFFFF, pack_basic(point) >> 24


@inline
def is_ascii(data: U8, at: int, length: int) -> bool:
    """For 1 to 64 bytes."""
    return byte_mask(data, at, 0x80, 0x80) << MASK_BYTES - length == 0


@inline
def character_before(data: U8, at: int) -> int:
    """Where the character that ends at `at` starts."""
    at -= 1
    while at > 0 and data[at] & LEAD == CONTINUATION:
        at -= 1
    return at


@inline
def write_added(data: U8, at: int, code: int) -> None:
    sixes = (code & 0x3F) | (code << 2 & 0x3F00) | (code << 4 & 0x3F0000) | (code >> 18) << 24
    store64(data, at, (sixes | 0x8080_8080) << 8 | ADDED)


@inline
def read_added(data: U8, at: int) -> int:
    sixes = load64(data, at + 1) & 0x3F3F_3F3F
    return (sixes & 0x3F) | (sixes >> 2 & 0xFC0) | (sixes >> 4 & 0x3F000) | (sixes >> 24) << 18


@inline
def join_origins(first: int, last: int) -> int:
    """The smallest origin that covers both."""
    return max(first, last) & ~ORIGIN_START | min(first & ORIGIN_START, last & ORIGIN_START)


@inline
def copy_bytes(target: U8, at: int, source: U8, start: int, count: int) -> None:
    """Copy a short stretch in whole vectors, which may overrun its end by 96 bytes."""
    done = 0
    while True:
        for _ in range(3):
            copy32(target, at + done, source, start + done)
            done += 32
        if done >= count:
            break


@inline
def list_bits(places: I32, count: int, mask: int, base: int) -> int:
    """Append `base + i` for each set bit i of a mask, and return the new count."""
    for bit in range(0, MASK_BYTES, LANES):
        store_lanes(places, count, set_bits(mask >> bit & 0xFF) + (base + bit))
        count += count_ones(mask >> bit & 0xFF)
    return count


@kernel
def find_bytes(data: U8, size: int, bits: int, wanted: int, flip: int, places: I32) -> int:
    """List where `byte & bits == wanted`, or with `flip` -1 where not, and return how many.

    Eight copies of `size` follow the last place, to end the last stretch. May return NO_ROOM.
    """
    count = 0
    for base in range(0, size, MASK_BYTES):
        mask = byte_mask(data, base, bits, wanted) ^ flip
        if size - base < MASK_BYTES:
            mask &= (1 << (size - base)) - 1
        if count > len(places) - PADDING:
            return NO_ROOM
        count = list_bits(places, count, mask, base)
    store_lanes(places, count, in_all_lanes(size))
    return count
