"""Rewriting steps that replace characters, replace matches, or change the ends of a stretch."""

from bpetok.kernels.rewrite import DECLINED, Scratch, keep, set_origins
from bpetok.kernels.slots import LONG, SLOT_BYTES, TAG, Slots, long_string
from bpetok.kernels.split import OPENS, PIECE, Splitter, mark_words
from bpetok.kernels.utf8 import (
    ADDED,
    NO_ROOM,
    PADDING,
    TEXT_END,
    Text,
    character_before,
    character_bytes,
    join_origins,
    read_any_character,
    read_character,
)
from bpetok.native import U8, U16, Struct, inline, kernel
from bpetok.native.primitives import (
    MASK_BYTES,
    byte_mask,
    choose,
    copy,
    copy16,
    load64,
    store64,
    trailing_zeros,
)

PAGE = 256
# Tags of a character's slot: it stays as it is; the map cannot stand for its steps here.
SAME, DECLINES = 0x80, 0xFE

# The bits of a character's entry in `kinds`.
IS_SPACE, IS_WORD = 1, 2


class CharacterMap(Struct):
    pages: U16  # by code point // PAGE. The slots of ASCII come first, and none is SAME
    images: Slots
    singles: U8  # by byte: the one ASCII byte that it becomes, or 0x80


class Replacement(Struct):
    matcher: Splitter  # drops the matches
    content: U8


class Edges(Struct):
    kinds: U8  # by code point; the last entry stands for all later ones
    strips_left: int
    strips_right: int
    prefix: U8
    unless_present: int
    first_only: int


@inline
def _map_ascii(
    table: CharacterMap, source: Text, target: Text, at: int, size: int
) -> tuple[int, int]:
    """Map eight bytes at a time, for as long as each becomes one byte. Returns both new places."""
    last = min(source.size, at + len(target.data) - PADDING - size) - 8
    while at <= last:
        packed = 0
        for lane in range(8):
            packed |= table.singles[source.data[at + lane]] << 8 * lane
        store64(target.data, size, packed)
        if source.traced:
            copy(target.origins, size, source.origins, at, 8)
        mapped = trailing_zeros(packed & ~0x7F7F_7F7F_7F7F_7F7F) >> 3
        if mapped < 8:
            return at + mapped, size + mapped
        at += 8
        size += 8
    return at, size


@kernel
def map_characters(table: CharacterMap, source: Text, target: Text, _: Scratch) -> int:
    data, output, slots = source.data, target.data, table.images.slots
    end, limit, traced = source.size, len(output) - PADDING, source.traced
    at = size = 0
    while at < end:
        if data[at] < 0x80:
            at, size = _map_ascii(table, source, target, at, size)
        first = data[at]
        if at == end:
            break
        if first < 0x80:
            slot, taken = first * SLOT_BYTES, 1
            length = slots[slot + TAG]
            copy16(output, size, slots, slot)
        else:
            point, taken = read_character(data, at)
            point = choose(first < ADDED, point, 0xD800)  # no map changes a surrogate
            slot = (table.pages[point >> 8] * PAGE + (point & 0xFF)) * SLOT_BYTES
            same = slots[slot + TAG] == SAME
            length = choose(same, taken, slots[slot + TAG])
            copy16(output, size, slots, slot)
            store64(output, size, choose(same, load64(data, at), load64(slots, slot)))
        if length >= DECLINES or size > limit - SLOT_BYTES:
            if length == DECLINES:
                return DECLINED
            if length != LONG:
                return NO_ROOM
            start, length = long_string(slots, slot)
            if size + length > limit:
                return NO_ROOM
            copy(output, size, table.images.overflow, start, length)
        if traced:
            set_origins(target, size, size + length, source.origins[at])
        size += length
        at += taken
    return size


@inline
def _insert(target: Text, size: int, content: U8, source: Text, first: int, last: int) -> int:
    """Append new bytes, which come from two places of the source and all between them."""
    if size == NO_ROOM or size + len(content) > len(target.data) - PADDING:
        return NO_ROOM
    copy(target.data, size, content, 0, len(content))
    if source.traced:
        origin = join_origins(source.origins[first], source.origins[last])
        set_origins(target, size, size + len(content), origin)
    return size + len(content)


@kernel
def replace_matches(rule: Replacement, source: Text, target: Text, scratch: Scratch) -> int:
    flags = scratch.flags
    mark_words(rule.matcher, source, scratch)
    size = done = 0
    for base in range(0, source.size, MASK_BYTES):
        matches = byte_mask(flags, base, PIECE | OPENS, PIECE)
        while matches and base + trailing_zeros(matches) < source.size:
            start = base + trailing_zeros(matches)
            stop = start + 1 + trailing_zeros(byte_mask(flags, start + 1, PIECE, PIECE))
            while not flags[stop] & PIECE:
                stop += 1
            # Most matches of a pattern such as \s+ are their own replacement.
            if stop - start != 1 or len(rule.content) != 1 or source.data[start] != rule.content[0]:
                size = keep(target, size, source, done, start)
                size = _insert(target, size, rule.content, source, start, stop - 1)
                done = stop
            matches &= matches - 1
    return keep(target, size, source, done, source.size)


@inline
def kind_at(kinds: U8, data: U8, at: int) -> int:
    """The bits of `kinds` for a character. A marker has none."""
    return 0 if data[at] >= ADDED else kinds[min(read_any_character(data, at)[0], len(kinds) - 1)]


@inline
def skip_spaces(kinds: U8, data: U8, at: int, stop: int) -> int:
    while at < stop and kind_at(kinds, data, at) & IS_SPACE:
        at += character_bytes(data[at])
    return at


@inline
def skip_spaces_back(kinds: U8, data: U8, at: int, stop: int) -> int:
    while at > stop and kind_at(kinds, data, character_before(data, at)) & IS_SPACE:
        at = character_before(data, at)
    return at


@inline
def next_marker(text: Text, at: int) -> int:
    """Where the stretch that holds `at` ends."""
    while True:
        ahead = trailing_zeros(byte_mask(text.data, at, ADDED, ADDED))
        at += ahead
        if ahead < MASK_BYTES or at >= text.size:
            return min(at, text.size)


@kernel
def change_edges(edges: Edges, source: Text, target: Text, _: Scratch) -> int:
    """Strip each stretch, or put a prefix before it."""
    data, prefix = source.data, edges.prefix
    at = size = 0
    while at < source.size:
        marker = next_marker(source, at)
        start = skip_spaces(edges.kinds, data, at, marker) if edges.strips_left else at
        stop = skip_spaces_back(edges.kinds, data, marker, start) if edges.strips_right else marker
        wanted = start < stop and not (at == 0 and source.continues)
        if wanted and edges.first_only:
            wanted = at == 0 or data[at - 1] == TEXT_END
        if wanted and edges.unless_present:
            same = 0
            while same < min(len(prefix), stop - start) and data[start + same] == prefix[same]:
                same += 1
            wanted = same < len(prefix)
        if wanted:
            size = _insert(target, size, prefix, source, start, start)
        size = keep(target, size, source, start, stop)
        at = min(marker + character_bytes(data[marker]), source.size)
        size = keep(target, size, source, marker, at)
    return size
