"""Cut the words that missed the cache wherever no merge could join two characters.

The parts recur far more often than the words do, above all in scripts that use no spaces.
"""

from bpetok.kernels.cache import Lookup
from bpetok.kernels.junctions import may_join, packed_at
from bpetok.kernels.merge import WORD_END, Merger
from bpetok.kernels.utf8 import (
    CONTINUATION,
    LEAD,
    NO_ROOM,
    PADDING,
    TEXT_END,
    Text,
    copy_bytes,
    find_bytes,
)
from bpetok.native import I32, U8, Struct, inline, kernel
from bpetok.native.lanes import (
    LANES,
    chosen_lanes,
    in_all_lanes,
    lane_mask,
    load_lanes,
    preceding,
    set_bits,
    store_lanes,
)
from bpetok.native.primitives import count_ones


class Cutting(Struct):
    characters: I32  # where each starts
    masks: U8  # two for each eight characters: those inside a word, and those that may be joined
    first_parts: I32  # for each word, and one more


@inline
def gather_word(gathered: Text, size: int, data: U8, start: int, stop: int) -> int:
    """Append a word and TEXT_END, and return the new size."""
    copy_bytes(gathered.data, size, data, start, stop - start)
    gathered.data[size + stop - start] = TEXT_END
    return size + stop - start + 1


@inline
def _mark_word_ends(parts: Lookup, count: int) -> None:
    for part in range(count):
        if parts.data[parts.ends[part]] == TEXT_END:
            parts.data[parts.ends[part]] = WORD_END
            parts.ends[part] += 1


@inline
def _find_joins(merger: Merger, data: U8, cutting: Cutting, count: int, cuts: int) -> None:
    """Fill in the masks. This is a loop of its own so that its many fetches overlap."""
    characters = cutting.characters
    earlier = earlier_last_bytes = in_all_lanes(0)
    for group in range((count + LANES - 1) // LANES):
        at = load_lanes(characters, group * LANES)
        length = load_lanes(characters, group * LANES + 1) - at
        right = packed_at(data, at, length)
        last_bytes = right >> 8 * length - 8
        left, left_last_bytes = preceding(earlier, right), preceding(earlier_last_bytes, last_bytes)
        joins = may_join(merger.junctions, left, left_last_bytes, right) | 1 - cuts
        cutting.masks[2 * group] = lane_mask((right != TEXT_END) & (length != 0))
        cutting.masks[2 * group + 1] = lane_mask(joins)
        earlier, earlier_last_bytes = right, last_bytes


@kernel
def cut_into_parts(merger: Merger, cutting: Cutting, size: int, parts: Lookup, cuts: int) -> int:
    """List the parts of the gathered words, and return how many there are, or NO_ROOM.

    If `cuts` is 0, a word is one part. A word that was folded away to nothing has none.
    """
    count = find_bytes(parts.data, size, LEAD, CONTINUATION, -1, cutting.characters)
    _find_joins(merger, parts.data, cutting, count, cuts)
    word = opened = closed = inside = cutting.first_parts[0] = 0
    for group in range((count + LANES - 1) // LANES):
        if opened > len(parts.starts) - PADDING:
            return NO_ROOM
        follows_inside = cutting.masks[2 * group] << 1 & 0xFF | inside >> LANES - 1
        inside = cutting.masks[2 * group]
        joins = cutting.masks[2 * group + 1] & inside & follows_inside
        opens, closes, word_ends = inside ^ joins, follows_inside ^ joins, inside ^ 0xFF
        at = load_lanes(cutting.characters, group * LANES)
        store_lanes(parts.starts, opened, chosen_lanes(at, opens))
        store_lanes(parts.ends, closed, chosen_lanes(at, closes))
        opened_before = opened + count_ones(opens & (1 << set_bits(word_ends)) - 1)
        store_lanes(cutting.first_parts, word + 1, opened_before)
        opened += count_ones(opens)
        closed += count_ones(closes)
        word += count_ones(word_ends)
    if merger.marks_word_ends:
        _mark_word_ends(parts, opened)
    return opened
