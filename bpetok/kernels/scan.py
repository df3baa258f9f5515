"""Turn a batch of Python strings into blocks of UTF-8, each with its list of words.

A block holds several whole texts, or one stretch of a long text. It is small enough to stay in
the processor's cache through all the stages. Each text is followed by a TEXT_END marker, and
each marker is a word of its own.
"""

from bpetok.kernels.junctions import Junctions, may_join
from bpetok.kernels.rewrite import Scratch, rewrite
from bpetok.kernels.split import (
    BETWEEN_WORDS,
    CLOSES,
    INSIDE_WORD,
    OPENS,
    Splitter,
    mark_words,
    symbol_of,
)
from bpetok.kernels.strings import append_string, is_surrogate, length_of, most_bytes, point_at
from bpetok.kernels.utf8 import NO_ROOM, PADDING, TEXT_END, Text, find_bytes, pack_character
from bpetok.native import I32, I64, U8, U32, Struct, kernel
from bpetok.native.primitives import call, i64_at

# Smaller blocks have too few misses for their fetches to overlap; larger ones leave the cache.
BLOCK_CHARACTERS = 32_768
MORE_WORDS = -1
TEXT_STOP = -1  # as a place in a text: its end


class Rules(Struct):
    """How one tokenizer finds words."""

    chain: I64  # the rewriting steps before the split
    splitter: Splitter
    splits_in_python: int
    shape: int  # the kernel that cuts words again, or 0, and its settings
    shaping: int
    # Where a text may be cut into blocks, beyond what the splitter allows:
    boldest_cut: int  # INSIDE_WORD or BETWEEN_WORDS; higher for nowhere
    unsettled: U8  # by code point: the cuts up to this kind are barred beside it
    guarded: U8  # by the low bytes of two code points: an added token may need both
    junctions: Junctions  # needed for INSIDE_WORD


class Scan(Struct):
    rules: Rules
    # The work that is left: from a place in text `index` to a place in text `last`.
    items: int  # the address of the strings' addresses
    index: int
    start: int
    last: int
    stop: int
    continues: int  # whether text 0 carries on from an earlier call
    trace: int  # the kernel that writes origins, or 0
    # The current block. Word i is `text.data[starts[i] : ends[i]]`.
    text: Text
    block_start: int  # the place in its first text at which it starts
    needed: int  # after NO_ROOM: the bytes that the block needs, 0 if not known, or MORE_WORDS
    count: int
    starts: I32
    ends: I32
    scratch: Scratch
    lanes: U32


@kernel
def find_cut(rules: Rules, string: int, at: int, stop: int, step: int) -> int:
    """The first place from `at` on where a cut changes no result, or else `stop`."""
    splitter, unsettled = rules.splitter, rules.unsettled
    if rules.boldest_cut > BETWEEN_WORDS:
        return stop
    at -= step
    while at + step != stop:
        at += step
        left, right = point_at(string, at - 1), point_at(string, at)
        cut = splitter.cuts[symbol_of(splitter, left) << 8 | symbol_of(splitter, right)]
        if cut < rules.boldest_cut:
            continue
        if at + 1 == length_of(string) or rules.guarded[(left & 0xFF) << 8 | right & 0xFF]:
            continue
        # The character after the two counts as well, since it could compose with the right one.
        barred = 0
        for near in range(at - 1, at + 2):
            point = point_at(string, near)
            barred |= is_surrogate(point) or cut <= unsettled[min(point, len(unsettled) - 1)]
        if barred:
            continue
        if cut == INSIDE_WORD:
            packed, length = pack_character(left)
            if may_join(
                rules.junctions, packed, packed >> 8 * length - 8, pack_character(right)[0]
            ):
                continue
        return at
    return stop


@kernel
def list_words(scan: Scan) -> int:
    """Turn the block's flags into its list of words. Returns 0 or NO_ROOM."""
    rules, flags, size = scan.rules, scan.scratch.flags, scan.text.size
    if rules.shape:
        call(rules.shape, rules.shaping, scan.text, flags)
    scan.count = find_bytes(flags, size, OPENS, OPENS, 0, scan.starts)
    if scan.count == NO_ROOM:
        scan.needed = MORE_WORDS
        return NO_ROOM
    if rules.splitter.drops:
        find_bytes(flags, size, CLOSES, CLOSES, 0, scan.ends)
    return 0


@kernel
def read_block(scan: Scan) -> int:
    """Read the next block. Returns 0, or NO_ROOM and reads nothing. There must be work left."""
    rules, text = scan.rules, scan.text
    strings = i64_at(scan.items, scan.last + 1)
    index, start = scan.index, scan.start
    size, room = 0, BLOCK_CHARACTERS
    while index <= scan.last:
        string = strings[index]
        is_cut = index == scan.last and scan.stop != TEXT_STOP
        stop = end = scan.stop if is_cut else length_of(string)
        if end - start > room:
            if size:
                break
            stop = find_cut(rules, string, start + room, end, 1)
        needed = size + most_bytes(string) * (stop - start) + 1
        if needed > len(text.data) - PADDING:
            scan.needed = needed
            return NO_ROOM
        first, size = size, append_string(string, start, stop, text.data, size, scan.lanes)
        if scan.trace:
            call(scan.trace, string, start, text, first, size)
        if stop < end:
            start = stop
            break
        room -= size - first + 1
        index, start = index + 1, 0
        if not is_cut:
            text.data[size] = TEXT_END
            size += 1
    text.size, text.traced = size, scan.trace != 0
    text.continues = scan.start > 0 or (scan.index == 0 and scan.continues != 0)
    if len(rules.chain) and rewrite(rules.chain, text, scan.scratch) == NO_ROOM:
        return NO_ROOM
    if not rules.splits_in_python:
        mark_words(rules.splitter, text, scan.scratch)
        if list_words(scan) == NO_ROOM:
            return NO_ROOM
    scan.block_start, scan.index, scan.start = scan.start, index, start
    return 0
