"""A table from pairs of small integers to a value, with look-ups that never branch.

Each pair has two possible places (cuckoo hashing). An entry is:

    left (21 bits) | right (21 bits) | value (22 bits)

Most pairs that merging asks for are not there, and the table is too large for the processor's
cache. So a much smaller table of tags says at which place, if any, a pair is worth looking for.
"""

from bpetok.native import I32, I64, U8, Struct, inline, kernel
from bpetok.native.primitives import choose, prefetch, shift_right

VALUE_BITS = 22
SIDE_BITS = 21
ABSENT = (1 << VALUE_BITS) - 1
NO_SYMBOL = (1 << SIDE_BITS) - 1  # is in no pair
EMPTY = -1  # reads as: NO_SYMBOL with NO_SYMBOL is ABSENT
MAX_MOVES = 500

TAG_SHIFT = 1  # two places share a tag
# A pair sets one of a tag's low six bits if it is at its first place, or else one of the high two.
FIRST_BITS = 0x0102_0408_1020_0102


class PairTable(Struct):
    entries: I64  # place i is at i + 1, after an entry that stays empty
    tags: U8  # by first place
    shift: int  # 64, less the bits of a place
    first_multiplier: int
    second_multiplier: int


@inline
def pair_key(left: int, right: int) -> int:
    return left << SIDE_BITS | right


@inline
def _places(table: PairTable, key: int) -> tuple[int, int]:
    first, second = key * table.first_multiplier, key * table.second_multiplier
    return shift_right(first, table.shift), shift_right(second, table.shift)


@inline
def _tag_bits(second: int) -> tuple[int, int]:
    return FIRST_BITS >> (second & 56) & 0xFF, 0x40 << (second & 1)


@inline
def fetch_tag(table: PairTable, key: int) -> None:
    prefetch(table.tags, _places(table, key)[0] >> TAG_SHIFT)


@inline
def likely_places(table: PairTable, key: int) -> tuple[int, int]:
    """One more than each of the two places, or 0 where the pair surely is not."""
    first, second = _places(table, key)
    tag = table.tags[first >> TAG_SHIFT]
    at_first, at_second = _tag_bits(second)
    return choose(tag & at_first != 0, first + 1, 0), choose(tag & at_second != 0, second + 1, 0)


@inline
def value_at(table: PairTable, key: int, first: int, second: int) -> int:
    one: int = table.entries[first] ^ key << VALUE_BITS
    other: int = table.entries[second] ^ key << VALUE_BITS
    return choose(one >> VALUE_BITS == 0, one, choose(other >> VALUE_BITS == 0, other, ABSENT))


@inline
def find_pair(table: PairTable, left: int, right: int) -> int:
    first, second = _places(table, pair_key(left, right))
    return value_at(table, pair_key(left, right), first + 1, second + 1)


@kernel
def insert_pairs(table: PairTable, lefts: I32, rights: I32, values: I32) -> int:
    """Add distinct new pairs. Returns 0 if an entry is left without a place."""
    entries = table.entries
    for index in range(len(values)):
        entry = pair_key(lefts[index], rights[index]) << VALUE_BITS | values[index]
        place, moves = -1, 0
        while entry != EMPTY:
            if moves == MAX_MOVES:
                return 0
            first, second = _places(table, shift_right(entry, VALUE_BITS))
            # A newcomer takes a free second place before it moves another entry.
            is_taken = entries[first + 1] != EMPTY and entries[second + 1] == EMPTY
            place = second if place == first or (is_taken and not moves) else first
            at_first, at_second = _tag_bits(second)
            table.tags[first >> TAG_SHIFT] |= at_first if place == first else at_second
            entry, entries[place + 1] = entries[place + 1], entry
            moves += 1
    return 1
