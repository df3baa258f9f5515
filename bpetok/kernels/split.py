"""Run a compiled split pattern over a block. `bpetok.patterns.bimachine` explains the automata.

    text  --classify-->  symbols  --backward-->  hints  --forward-->  flags

A symbol is the text's own byte, except that the first byte of a wide character gives way to its
class. Both automata take two bytes a step, and leave two. A state is where its row starts in the
table, and an entry is: next state << 16 | output.
"""

import numpy as np

from bpetok.kernels.rewrite import Scratch
from bpetok.kernels.utf8 import ADDED, LEAD, Text, list_bits, point_of
from bpetok.native import U8, U16, U32, Struct, inline, kernel
from bpetok.native.lanes import LANES, Number, in_all_lanes, load_lanes, store_lanes
from bpetok.native.primitives import (
    MASK_BYTES,
    as_u16,
    byte_mask,
    choose,
    copy32,
    load32,
    part,
    store64,
)

CONTINUATIONS = np.arange(0x80, LEAD)
WIDE_SYMBOLS = np.arange(LEAD, ADDED)

# Flags: a piece starts here; it is a word, and is not dropped; the word before it ends here.
PIECE, OPENS, CLOSES = 1, 2, 4

# What a cut between two symbols does, where it leaves all other flags as they are.
INSIDE_WORD, BETWEEN_WORDS = 1, 2

MOST_LEADS = 256  # wide characters that are listed before they are classified
STATE_SHIFT = 16
# A tile is eight tracks of this many steps, side by side.
TRACKS, TRACK = 8, 128
TILE = TRACKS * TRACK
# A track takes this many steps before the next has its turn, since stores to one line are cheaper.
STRIDE = 2
# Past this many steps, a whole tile is quicker than one step after another.
WORTH_A_TILE = 200


class Splitter(Struct):
    symbols: U8  # by code point; the last entry stands for all later ones
    columns: U16  # by right symbol << 8 | left symbol: the column of `backward`
    backward: U32
    forward: U32
    cuts: U8  # by left symbol << 8 | right symbol
    drops: int  # whether some text can be left out of the words


@inline
def _listed(splitter: Splitter, point: Number) -> Number:
    """The code point whose entry in `symbols` stands for this one."""
    return choose(point < len(splitter.symbols), point, len(splitter.symbols) - 1)


@inline
def symbol_of(splitter: Splitter, point: int) -> int:
    return int(splitter.symbols[_listed(splitter, point)])


@inline
def _column(splitter: Splitter, read: int, step: int) -> tuple[U32, int]:
    """The table and its column. `step` is 1 or -1, and is known when this is compiled."""
    return (splitter.backward, splitter.columns[read]) if step < 0 else (splitter.forward, read)


@inline
def _entry(splitter: Splitter, state: int, read: int, step: int) -> int:
    table, column = _column(splitter, read, step)
    return int(table[state + column])


@inline
def _step(splitter: Splitter, state: int, source: U16, target: U16, at: int, step: int) -> int:
    target[at] = entry = _entry(splitter, state, source[at], step)
    return entry >> STATE_SHIFT


@inline
def _lone_step(splitter: Splitter, state: int, source: U16, target: U16, at: int, step: int) -> int:
    """As `_step`, where no other track fills the wait: one load leads from state to state."""
    table, column = _column(splitter, source[at], step)
    halves = as_u16(part(table, column, len(table)))
    target[at] = halves[2 * state]
    return int(halves[2 * state + 1])


@inline
def _stride(splitter: Splitter, state: int, source: U16, target: U16, at: int, step: int) -> int:
    for taken in range(STRIDE):
        state = _step(splitter, state, source, target, at + taken * step, step)
    return state


@inline
def _run_tile(splitter: Splitter, a: int, source: U16, target: U16, start: int, step: int) -> int:
    """Run eight tracks at once, so that their table look-ups overlap.

    Seven start from a guess. Each is then run again from its true state, until the two agree.
    """
    track = TRACK * step
    b = c = d = e = f = g = h = 0
    at = start
    while at != start + track:
        a = _stride(splitter, a, source, target, at, step)
        b = _stride(splitter, b, source, target, at + track, step)
        c = _stride(splitter, c, source, target, at + 2 * track, step)
        d = _stride(splitter, d, source, target, at + 3 * track, step)
        e = _stride(splitter, e, source, target, at + 4 * track, step)
        f = _stride(splitter, f, source, target, at + 5 * track, step)
        g = _stride(splitter, g, source, target, at + 6 * track, step)
        h = _stride(splitter, h, source, target, at + 7 * track, step)
        at += STRIDE * step
    for number in range(1, TRACKS):
        at, guess = start + number * track, 0
        while at != start + (number + 1) * track:
            guess = _entry(splitter, guess, source[at], step) >> STATE_SHIFT
            a = _step(splitter, a, source, target, at, step)
            if a == guess:
                a = b
                break
            at += step
        b, c, d, e, f, g = c, d, e, f, g, h
    return a


@inline
def _classify(splitter: Splitter, data: U8, scratch: Scratch, count: int) -> None:
    """Give the wide characters whose places are listed their symbols."""
    leads, points = scratch.leads, scratch.lead_points
    store_lanes(leads, count, in_all_lanes(0))
    for index in range(0, count, LANES):
        packed = load32(data, load_lanes(leads, index))
        store_lanes(points, index, _listed(splitter, point_of(packed)))
    for index in range(count):
        scratch.flags[leads[index]] = splitter.symbols[points[index]]


@kernel
def mark_words(splitter: Splitter, text: Text, scratch: Scratch) -> int:
    """Set the flags for each byte of the text, and for the place after it."""
    data, size, flags, hints = text.data, text.size, scratch.flags, scratch.hints
    symbols, count = flags, 0
    for base in range(0, size, MASK_BYTES):
        copy32(symbols, base, data, base)
        copy32(symbols, base + 32, data, base + 32)
        leads = byte_mask(data, base, LEAD, LEAD) & ~byte_mask(data, base, ADDED, ADDED)
        if leads:
            count = list_bits(scratch.leads, count, leads, base)
        if count > MOST_LEADS or (count and base + MASK_BYTES >= size):
            _classify(splitter, data, scratch, count)
            count = 0
    steps = size // 2 + 1
    if steps % TILE > WORTH_A_TILE:
        steps += -steps % TILE
    for at in range(size, 2 * steps, 8):
        store64(symbols, at, -1)  # eight TEXT_END markers
    pairs, tiled = as_u16(symbols), steps - steps % TILE

    state = 0
    for at in range(steps - 1, tiled - 1, -1):
        state = _lone_step(splitter, state, pairs, hints, at, -1)
    for at in range(tiled - 1, 0, -TILE):
        state = _run_tile(splitter, state, pairs, hints, at, -1)
    state = 0
    for at in range(0, tiled, TILE):
        state = _run_tile(splitter, state, hints, pairs, at, 1)
    for at in range(tiled, steps):
        state = _lone_step(splitter, state, hints, pairs, at, 1)
    flags[0] &= ~CLOSES
    return 0
