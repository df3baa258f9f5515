"""Byte pair merging: the lowest rank first, and the leftmost pair among equals.

A word is a linked list of symbols, which are positions in the vocabulary. Each place has a key
for the pair that starts there, `rank << 4 | place % 16`, so that the least of 16 keys names both
the next merge and its place. The place after the last symbol holds NO_SYMBOL, and closes the list
into a ring.
"""

from bpetok.kernels.cache import Lookup
from bpetok.kernels.junctions import Junctions
from bpetok.kernels.pairs import (
    ABSENT,
    NO_SYMBOL,
    PairTable,
    fetch_tag,
    likely_places,
    pair_key,
    value_at,
)
from bpetok.kernels.utf8 import LEAD, is_ascii, read_character
from bpetok.native import I32, I64, U8, Struct, inline, kernel
from bpetok.native.lanes import LANES, set_bits, store_lanes
from bpetok.native.primitives import LEAST_LANES, MASK_BYTES, choose, least, load64, prefetch

LANE_BITS = 4
LANE = LEAST_LANES - 1
NO_MERGE = ABSENT << LANE_BITS
# Up to this many words are merged in step, so that their table look-ups overlap.
GROUP = 128
# From this many symbols on, a word is merged alone, with a tree in place of a scan of its keys.
LONG_WORD = 512
ASKED = 256  # pairs that are fetched before the first is read

WORD_END = 0xFD  # follows a word's last byte, where the vocabulary marks word ends
UNKNOWN = -1


class Merger(Struct):
    pairs: PairTable  # to ranks
    results: I32  # by rank
    results_vary: int  # see `_read`
    codes: I32  # by symbol
    codes_vary: int
    byte_symbols: I32  # by byte; then again for the last byte of a word
    # By code point: rank << 32 | symbol, or UNKNOWN. The rank is 0 for a character that is a unit.
    # For one that its bytes would merge into, it is one more than the rank of their last merge.
    characters: I64
    last_characters: I64
    # By second byte << 8 | first: the keys of two ASCII bytes. May be empty.
    ascii_keys: I32
    junctions: Junctions
    marks_word_ends: int
    whole_characters: int  # whether a character with an unknown byte is one unknown symbol
    substitute: int  # the symbol for an unknown one, or UNKNOWN to skip it
    fuses_unknown: int


class Chains(Struct):
    symbols: I32
    after: I32
    before: I32
    keys: I32
    tree: I32  # above a long word's keys: the least of each 16, level upon level
    levels: I32  # where each level starts
    members: I32  # the group's misses, then where each starts
    queue: I32  # for its words that may merge again: start, ring, next place and its key
    stale: I32  # the places whose keys are still to be looked up
    asked: I64
    met_unknown: int


@inline
def unit_at(merger: Merger, data: U8, at: int, stop: int, is_marked: int) -> tuple[int, int]:
    """The symbol that a word starts with at a place, or UNKNOWN, and its length in bytes.

    `is_marked` says that the unit which ends at `stop` carries the end-of-word marker.
    """
    first = data[at]
    if first >= LEAD:
        point, length = read_character(data, at)
        table = merger.last_characters if is_marked and at + length == stop else merger.characters
        entry = table[min(point, len(table) - 1)]
        # Starting with the whole character is exact if no neighbour can take a byte of it sooner.
        partial = merger.junctions.partial
        from_left = partial[first << 8 | data[max(at - 1, 0)]]
        from_right = partial[load64(data, at + length - 1) & 0xFFFF]
        if entry != UNKNOWN and at + length <= stop and entry >> 32 <= min(from_left, from_right):
            return entry & NO_SYMBOL, length
        if merger.whole_characters:
            for byte in range(at, at + length):
                if merger.byte_symbols[data[byte]] == UNKNOWN:
                    return UNKNOWN, length
    return merger.byte_symbols[first + 256 * (is_marked & (at + 1 == stop))], 1


@kernel
def set_keys(merger: Merger, chains: Chains, count: int) -> int:
    """Look up the pairs at the stale places.

    Most of the time goes on waiting for memory. Each loop is short, so that many of its fetches
    are under way at once.
    """
    table, symbols, after, keys = merger.pairs, chains.symbols, chains.after, chains.keys
    asked, stale = chains.asked, chains.stale
    for begin in range(0, count, ASKED):
        size = min(ASKED, count - begin)
        for index in range(size):
            place = stale[begin + index]
            asked[3 * index] = pair = pair_key(symbols[place], symbols[after[place]])
            fetch_tag(table, pair)
            keys[place] = NO_MERGE
        likely = 0
        for index in range(size):
            pair = asked[3 * index]
            first, second = likely_places(table, pair)
            prefetch(table.entries, first)
            prefetch(table.entries, second)
            asked[3 * likely], asked[3 * likely + 1] = pair, first << 32 | second
            asked[3 * likely + 2] = stale[begin + index]
            likely += first | second != 0
        for index in range(likely):
            places, place = asked[3 * index + 1], asked[3 * index + 2]
            rank = value_at(table, asked[3 * index], places >> 32, places & 0xFFFF_FFFF)
            keys[place] = rank << LANE_BITS | place & LANE
    return 0


@inline
def _read(table: I32, varies: int, index: int) -> int:
    """`table[index]`. Where the table only counts up, `varies` is 0 and spares the fetch."""
    return int(table[index & varies] + (index & ~varies))


@inline
def _link(chains: Chains, base: int, ring: int) -> None:
    for row in range(base, ring + 1, LEAST_LANES):
        for lane in range(0, LEAST_LANES, LANES):
            store_lanes(chains.after, row + lane, set_bits(0xFF) + (row + lane + 1))
            store_lanes(chains.before, row + lane, set_bits(0xFF) + (row + lane - 1))
    # No pair starts at the last symbol, or after it in its row of keys.
    chains.keys[max(ring - 1, base)] = NO_MERGE
    for place in range(ring, ring + LEAST_LANES):
        chains.keys[place] = NO_MERGE
    chains.symbols[ring], chains.after[ring], chains.before[base] = NO_SYMBOL, ring, ring


@inline
def _start_ascii(merger: Merger, chains: Chains, data: U8, at: int, length: int, base: int) -> bool:
    """Write the symbols and keys of a short ASCII word. Returns False if it is no such word."""
    if length > MASK_BYTES or not len(merger.ascii_keys) or not is_ascii(data, at, length):
        return False
    unknown = 0
    for lane in range(length):
        pair = load64(data, at + lane) & 0x7F7F
        chains.symbols[base + lane] = symbol = merger.byte_symbols[pair & 0xFF]
        chains.keys[base + lane] = merger.ascii_keys[pair] | lane & LANE
        unknown |= symbol
    return unknown >= 0


@inline
def _start_word(merger: Merger, chains: Chains, data: U8, at: int, stop: int, place: int) -> int:
    """Write a word's symbols from a place on, and return the place after them."""
    is_marked = merger.marks_word_ends & (data[stop - 1] == WORD_END)
    stop -= is_marked
    was_unknown = False
    while at < stop:
        symbol, length = unit_at(merger, data, at, stop, is_marked)
        at += length
        is_unknown = symbol == UNKNOWN
        if is_unknown:
            chains.met_unknown = 1
            symbol = merger.substitute
            if symbol == UNKNOWN or (was_unknown and merger.fuses_unknown):
                continue
        was_unknown = is_unknown
        chains.symbols[place] = symbol
        place += 1
    return place


@inline
def _merge_at(merger: Merger, chains: Chains, place: int, rank: int, ring: int, stale: int) -> int:
    """Apply a merge, and add the places that it makes stale to their list. Returns its length."""
    gone = chains.after[place]
    after: int = chains.after[gone]
    chains.symbols[place] = _read(merger.results, merger.results_vary, rank)
    chains.after[place], chains.before[after] = after, place
    chains.keys[gone] = chains.keys[place] = NO_MERGE
    # No pair starts or ends at the ring, which lies after all other places.
    before: int = chains.before[place]
    chains.stale[stale] = before
    stale += before < place
    chains.stale[stale] = place
    return stale + (after != ring)


@inline
def _finish_word(merger: Merger, chains: Chains, place: int, found: Lookup, miss: int) -> None:
    found.answer_starts[miss] = end = found.answers_end
    while chains.symbols[place] != NO_SYMBOL:
        found.answers[end] = _read(merger.codes, merger.codes_vary, chains.symbols[place])
        end += 1
        place = chains.after[place]
    found.answer_counts[miss] = end - found.answers_end
    found.answers_end = end


@inline
def _lift(chains: Chains, base: int, level: int, node: int) -> bool:
    """Set a node to the least key below it, with the node's own lane. Says whether it changed."""
    if level == 0:
        key = least(chains.keys, base + (node << LANE_BITS))
    else:
        key = least(chains.tree, chains.levels[level - 1] + (node << LANE_BITS))
    old: int = chains.tree[chains.levels[level] + node]
    chains.tree[chains.levels[level] + node] = key = key & ~LANE | node & LANE
    return key != old


@kernel
def merge_long(merger: Merger, chains: Chains, base: int, ring: int) -> int:
    """Merge a word of any length, in a few steps of its tree for each merge."""
    depth, nodes, free = 0, ring - base + 1, 0
    while nodes > 1:
        nodes = nodes + LANE >> LANE_BITS
        chains.levels[depth] = free
        for node in range(nodes):
            _lift(chains, base, depth, node)
        for node in range(nodes, (nodes | LANE) + 1):
            chains.tree[free + node] = NO_MERGE
        free += (nodes | LANE) + 1
        depth += 1
    level, node = depth - 1, 0
    while chains.tree[chains.levels[depth - 1]] < NO_MERGE:
        while level:
            level -= 1
            node <<= LANE_BITS
            node |= least(chains.tree, chains.levels[level] + node) & LANE
        key = least(chains.keys, base + (node << LANE_BITS))
        place = base + (node << LANE_BITS | key & LANE)
        left = chains.before[place] - base >> LANE_BITS
        right = chains.after[place] - base >> LANE_BITS
        set_keys(merger, chains, _merge_at(merger, chains, place, key >> LANE_BITS, ring, 0))
        # Above the first level that does not change, the way down stays the same.
        while True:
            changed = _lift(chains, base, level, node)
            if left != node:
                changed |= _lift(chains, base, level, left)
            if right != node:
                changed |= _lift(chains, base, level, right)
            if not changed or level == depth - 1:
                break
            level += 1
            left, node, right = left >> LANE_BITS, node >> LANE_BITS, right >> LANE_BITS
    return 0


@inline
def _merge_group(merger: Merger, chains: Chains, active: int) -> None:
    """Give each queued word its next merge, round after round, until none has one."""
    queue = chains.queue
    while active:
        waiting, active = active, 0
        for turn in range(waiting):
            base, ring = queue[turn], queue[GROUP + turn]
            key, best = least(chains.keys, base), base
            for row in range(base + LEAST_LANES, ring, LEAST_LANES):
                other = least(chains.keys, row)
                is_lower = other < key & ~LANE
                key, best = choose(is_lower, other, key), choose(is_lower, row, best)
            queue[active], queue[GROUP + active] = base, ring
            queue[2 * GROUP + active], queue[3 * GROUP + active] = best + (key & LANE), key
            active += key < NO_MERGE
        stale = 0
        for turn in range(active):
            place, key = queue[2 * GROUP + turn], queue[3 * GROUP + turn]
            stale = _merge_at(merger, chains, place, key >> LANE_BITS, queue[GROUP + turn], stale)
        set_keys(merger, chains, stale)


@kernel
def merge_words(merger: Merger, chains: Chains, found: Lookup) -> int:
    """Answer the direct misses."""
    data, queue, index = found.data, chains.queue, 0
    while index < found.direct_count:
        members = stale = base = 0
        while base < GROUP * LEAST_LANES and index < found.direct_count:
            miss = found.direct[index]
            index += 1
            start, stop = found.starts[found.misses[miss]], found.ends[found.misses[miss]]
            if _start_ascii(merger, chains, data, start, stop - start, base):
                ring = base + stop - start
            else:
                ring = _start_word(merger, chains, data, start, stop, base)
                for place in range(base, ring - 1):
                    chains.stale[stale] = place
                    stale += 1
            _link(chains, base, ring)
            if ring - base < LONG_WORD:
                chains.members[members], chains.members[GROUP + members] = miss, base
                queue[members], queue[GROUP + members] = base, ring
                members += 1
                base = (ring | LANE) + 1
            else:
                set_keys(merger, chains, stale)
                stale = 0
                merge_long(merger, chains, base, ring)
                _finish_word(merger, chains, base, found, miss)
        set_keys(merger, chains, stale)
        _merge_group(merger, chains, members)
        for member in range(members):
            miss, base = chains.members[member], chains.members[GROUP + member]
            _finish_word(merger, chains, base, found, miss)
    return 0
