"""Where a block's words and codes came from. Only calls that ask for words or offsets run this."""

from bpetok.kernels.cache import Lookup
from bpetok.kernels.encode import Work
from bpetok.kernels.merge import UNKNOWN, Merger, unit_at
from bpetok.kernels.parts import gather_word
from bpetok.kernels.replace import next_marker
from bpetok.kernels.rewrite import rewrite
from bpetok.kernels.scan import Scan
from bpetok.kernels.utf8 import (
    ADDED,
    ADDED_BYTES,
    NO_ROOM,
    ORIGIN_START,
    PADDING,
    TEXT_END,
    Text,
)
from bpetok.native import I32, I64, U8, Struct, inline, kernel
from bpetok.native.primitives import copy32


class Locating(Struct):
    widths: I32  # by code: the bytes of a word that the token covers
    meets_unknown: int  # whether some text has no symbol
    spans: I64  # the output: a start and an end for each code


@kernel
def gather_all(scan: Scan, gathered: Text) -> int:
    """Copy the block's words, each followed by TEXT_END. The end of a text is an empty word."""
    text, ends = scan.text, scan.ends
    if text.size + scan.count > len(gathered.data) - PADDING:
        return NO_ROOM
    size = 0
    for word in range(scan.count):
        start = scan.starts[word]
        stop = ends[word] - (text.data[start] == TEXT_END)
        if text.traced:
            for done in range(0, stop - start | 8, 8):
                copy32(gathered.origins, size + done, text.origins, start + done)
                copy32(gathered.origins, size + done + 4, text.origins, start + done + 4)
        size = gather_word(gathered, size, text.data, start, stop)
    gathered.size, gathered.traced = size, text.traced
    return 0


@inline
def _settle(found: Lookup, first: int) -> None:
    """After `splice` from `first` on, make `positions` say where each word's codes went."""
    added, positions = found.staged, found.positions  # the first is free again
    for word in range(found.count + 1):
        added[word] = 0
    for miss in range(found.miss_count):
        added[found.misses[miss] + 1] = found.answer_counts[miss]
    for word in range(found.count + 1):
        first += added[word]
        positions[word] += first


@inline
def _walk_units(merger: Merger, data: U8, at: int, stop: int, width: int) -> tuple[int, int]:
    """The start and end of the next token, in a word that may have unknown symbols."""
    start, covered, in_unknown = at, 0, False
    while at < stop and covered < max(width, 1):
        symbol, length = unit_at(merger, data, at, stop, merger.marks_word_ends)
        if symbol != UNKNOWN:
            if in_unknown:
                break
            covered += length
        elif merger.substitute == UNKNOWN:
            start += length if start == at else 0
        elif merger.fuses_unknown:
            in_unknown = True
        else:
            return start, at + length
        at += length
    return start, at


@kernel
def locate_codes(locating: Locating, work: Work, first: int) -> int:
    """Write the spans of the codes from `first` on, which are the current block's."""
    scan, encoding, spans, positions = (
        work.scan,
        work.encoding,
        locating.spans,
        work.words.positions,
    )
    _settle(work.words, first)
    text, ends = scan.text, scan.ends
    is_gathered = len(encoding.chain) or locating.meets_unknown
    if is_gathered:
        text = work.gathered
        if gather_all(scan, text) or rewrite(encoding.chain, text, scan.scratch):
            return NO_ROOM
    data, origins, widths = text.data, text.origins, locating.widths
    base, stop = scan.block_start, -1
    if first == work.opening:
        for place in range(2 * first):
            spans[place] = 0
    for word in range(scan.count):
        if is_gathered:
            at = stop + 1
            stop = at + ADDED_BYTES if data[at] == ADDED else next_marker(text, at)
        else:
            at, stop = scan.starts[word], ends[word]
        code, last = positions[word], positions[word + 1] - 1
        if scan.text.data[scan.starts[word]] == TEXT_END:
            base = 0
            for place in range(2 * code, 2 * last + 2):
                spans[place] = 0
            continue
        while code <= last:
            start, at = min(at, stop - 1), stop
            token = max(work.codes[code], 0)  # an unknown symbol's code may be -1
            if locating.meets_unknown and data[start] != ADDED:
                start, at = _walk_units(encoding.merger, data, start, stop, widths[token])
            elif code < last:
                at = min(start + widths[token], stop)
            spans[2 * code] = base + (origins[min(start, stop - 1)] & ORIGIN_START)
            spans[2 * code + 1] = base + (origins[max(at - 1, 0)] >> 32)
            code += 1
    return 0
