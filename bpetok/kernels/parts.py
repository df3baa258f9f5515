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


@kernel
def cut_into_parts(merger: Merger, cutting: Cutting, size: int, parts: Lookup, cuts: int) -> int:
    """List the parts of the gathered words, and return how many there are, or NO_ROOM.

    If `cuts` is 0, a word is one part. A word that was folded away to nothing has none.
    """
    data, characters = parts.data, cutting.characters
    word = opened = closed = cutting.first_parts[0] = 0
    # These three hold the eight characters before the current ones.
    earlier = earlier_last_bytes = earlier_inside = in_all_lanes(0)
    for index in range(0, find_bytes(data, size, LEAD, CONTINUATION, -1, characters), LANES):
        if opened > len(parts.starts) - PADDING:
            return NO_ROOM
        at = load_lanes(characters, index)
        length = load_lanes(characters, index + 1) - at
        right = packed_at(data, at, length)
        last_bytes, is_inside = right >> 8 * length - 8, (right != TEXT_END) & (length != 0)
        left, was_inside = preceding(earlier, right), preceding(earlier_inside, is_inside)
        joins = may_join(merger.junctions, left, preceding(earlier_last_bytes, last_bytes), right)
        joins = (joins | 1 - cuts) & was_inside & is_inside
        earlier, earlier_last_bytes, earlier_inside = right, last_bytes, is_inside

        opens, closes = lane_mask(is_inside ^ joins), lane_mask(was_inside ^ joins)
        word_ends = lane_mask(is_inside ^ 1)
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
