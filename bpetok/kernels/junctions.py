"""Which two neighbouring characters a merge could ever join.

The first merge to cross a place has one token that ends there and one that starts there. If no
merge has such a pair of edges, the two sides can be encoded apart. Characters are given as their
bytes packed into one integer, the first as the lowest.
"""

from bpetok.kernels.pairs import ABSENT
from bpetok.kernels.utf8 import CONTINUATION, LEAD, character_before, character_bytes
from bpetok.native import I32, I64, U8, Struct, inline, kernel
from bpetok.native.lanes import Number
from bpetok.native.primitives import load32, take

FILTER_BITS = 20
LEFT_MIXER, RIGHT_MIXER = 0x2545_F491, 0x4F6C_DD1D


class Junctions(Struct):
    whole: U8  # a bit for the hash of each pair of whole characters that meet in a merge
    # By the byte after << 8 | the byte before: the lowest rank at which they meet with part of a
    # character on either side, or ABSENT.
    partial: I32


@inline
def packed_at(data: U8, at: Number, length: Number) -> Number:
    return load32(data, at) & 0xFFFF_FFFF >> (32 - 8 * length & 31)


@inline
def _filter_bit(left: Number, right: Number) -> Number:
    return (left * LEFT_MIXER + right * RIGHT_MIXER & 0xFFFF_FFFF) >> 32 - FILTER_BITS


@inline
def may_join(junctions: Junctions, left: Number, last_byte: Number, right: Number) -> Number:
    """0 if no merge joins two characters; 1 if one may."""
    bit = _filter_bit(left, right)
    by_parts = take(junctions.partial, (right & 0xFF) << 8 | last_byte) != ABSENT
    return take(junctions.whole, bit >> 3) >> (bit & 7) & 1 | by_parts


@kernel
def find_junctions(junctions: Junctions, merges: I32, data: U8, bounds: I64) -> int:
    """Fill in the tables. Token i has the bytes `data[bounds[i] : bounds[i + 1]]`."""
    for rank in range(len(merges) // 3 - 1, -1, -1):
        left, right = merges[3 * rank], merges[3 * rank + 1]
        end, start = bounds[left + 1], bounds[right]
        if data[start] & LEAD == CONTINUATION:
            continue
        last, length = character_before(data, end), character_bytes(data[start])
        left_is_whole = last >= bounds[left] and last + character_bytes(data[last]) == end
        left_is_whole &= data[last] & LEAD != CONTINUATION
        if left_is_whole and start + length <= bounds[right + 1]:
            bit = _filter_bit(packed_at(data, last, end - last), packed_at(data, start, length))
            junctions.whole[bit >> 3] |= 1 << (bit & 7)
        else:
            junctions.partial[data[start] << 8 | data[end - 1]] = rank
    return 0
