"""Count words exactly, as the encoder's cache looks them up.

Each distinct word is appended to `data` once, and has a row in an open-addressed table:

    a short word    its 15 bytes as the cache keys them | SHORT     count    its number
    a longer one    a hash of it, its length            | LONG      count    its number
"""

from bpetok.kernels.cache import HIGH_MIXER, KEY_BYTES, LOW_MIXER, key_of, long_hash
from bpetok.kernels.scan import Scan, read_block
from bpetok.kernels.utf8 import ADDED, PADDING, character_bytes, copy_bytes
from bpetok.native import I32, I64, U8, Struct, inline, kernel
from bpetok.native.primitives import load64, part, prefetch, shift_right

LOW, HIGH, COUNT, NUMBER, ROW = 0, 1, 2, 3, 4
SHORT, LONG = 1 << 56, 2 << 56
NO_ROW = -1
TALLY_FULL = -2
# A word's row is fetched this many words before it is needed. Its key waits in a lane of `keys`.
AHEAD = 64
BIGRAM_BATCH = 1024


class Tally(Struct):
    table: I64  # a power of two of rows; a free one is all zeros
    shift: int  # 64, less the bits of a row's number
    masks: U8
    keys: I64
    # Word i is `data[bounds[i] : bounds[i + 1]]`.
    data: U8
    bounds: I64
    distinct: int
    # If set, each pair of neighbouring characters in a word is counted in its place.
    by_bigram: int
    bigram_spans: I32


@inline
def _holds(tally: Tally, row: int, data: U8, start: int, length: int) -> bool:
    """Whether a long word is the one in a row that has its hash and its length."""
    stored = tally.bounds[tally.table[row + NUMBER]]
    differs = load64(tally.data, stored + length - 8) ^ load64(data, start + length - 8)
    for done in range(0, length - 8, 8):
        differs |= load64(tally.data, stored + done) ^ load64(data, start + done)
    return differs == 0


@kernel
def _find_or_add(tally: Tally, lane: int, data: U8, start: int, length: int) -> int:
    """The row of the word whose key is in a lane. A new word gets a row with a count of 0."""
    if length == 0 or data[start] >= ADDED:
        return NO_ROW  # a marker is not a word of the text
    table, keys = tally.table, tally.keys
    low, high, row = keys[lane], keys[AHEAD + lane], int(keys[2 * AHEAD + lane])
    while table[row + HIGH]:
        same_key = table[row + LOW] == low and table[row + HIGH] == high
        if same_key and (high < LONG or _holds(tally, row, data, start, length)):
            return row
        row = (row + ROW) & (len(table) - 1)
    number = tally.distinct
    table[row + LOW], table[row + HIGH], table[row + NUMBER] = low, high, number
    copy_bytes(tally.data, tally.bounds[number], data, start, length)
    tally.bounds[number + 1] = tally.bounds[number] + length
    tally.distinct = number + 1
    return row


@kernel
def add_words(tally: Tally, data: U8, starts: I32, ends: I32, count: int, weights: I64) -> int:
    """Count words, each once or by its weight. The tally must have room for them all."""
    table, keys, shift = tally.table, tally.keys, tally.shift
    for word in range(-AHEAD, count):
        lane = word & AHEAD - 1
        if word >= 0:
            low, high, row = keys[lane], keys[AHEAD + lane], keys[2 * AHEAD + lane]
            if table[row + LOW] ^ low | table[row + HIGH] ^ high | high & LONG:
                row = _find_or_add(tally, lane, data, starts[word], ends[word] - starts[word])
            if row != NO_ROW:
                table[row + COUNT] += weights[word] if len(weights) else 1
        if word + AHEAD < count:
            start = starts[word + AHEAD]
            length = ends[word + AHEAD] - start
            low, high = key_of(tally.masks, data, start, length)
            high |= SHORT
            if length > KEY_BYTES:
                low, high = long_hash(data, start, length), length | LONG
            row = shift_right(low * LOW_MIXER + high * HIGH_MIXER, shift) * ROW
            prefetch(table, row)
            keys[lane], keys[AHEAD + lane], keys[2 * AHEAD + lane] = low, high, row
    return 0


@kernel
def list_counts(tally: Tally, counts: I64) -> int:
    """Add each word's count to `counts`, by the word's number. A free row adds 0 to the first."""
    for row in range(0, len(tally.table), ROW):
        counts[tally.table[row + NUMBER]] += tally.table[row + COUNT]
    return 0


@inline
def _add_bigrams(tally: Tally, data: U8, starts: I32, ends: I32, count: int, once: I64) -> None:
    firsts, lasts = tally.bigram_spans, part(tally.bigram_spans, BIGRAM_BATCH, 2 * BIGRAM_BATCH)
    found = 0
    for word in range(count):
        at = starts[word]
        middle = at + character_bytes(data[at])
        while middle < ends[word]:
            firsts[found], lasts[found] = at, middle + character_bytes(data[middle])
            at, middle = middle, lasts[found]
            found += 1
            if found == BIGRAM_BATCH:
                add_words(tally, data, firsts, lasts, found, once)
                found = 0
    add_words(tally, data, firsts, lasts, found, once)


@inline
def room_for_block(by_bigram: int, words: int, size: int) -> tuple[int, int]:
    """The most new words and bytes in a block. A character in a bigram has 3 bytes or more."""
    return (size // 3, 2 * size) if by_bigram else (words, size)


@kernel
def count_block(tally: Tally, scan: Scan) -> int:
    """Count the block that has been read. Returns 0, or TALLY_FULL and counts nothing."""
    words, size = room_for_block(tally.by_bigram, scan.count, scan.text.size)
    if tally.distinct + words >= len(tally.bounds):
        return TALLY_FULL
    if tally.bounds[tally.distinct] + size > len(tally.data) - PADDING:
        return TALLY_FULL
    once = part(tally.keys, 0, 0)
    if tally.by_bigram:
        _add_bigrams(tally, scan.text.data, scan.starts, scan.ends, scan.count, once)
    else:
        add_words(tally, scan.text.data, scan.starts, scan.ends, scan.count, once)
    return 0


@kernel
def count_blocks(tally: Tally, scan: Scan) -> int:
    """Count all that the scan has left. Returns 0, NO_ROOM or TALLY_FULL."""
    status = 0
    while status == 0 and scan.index <= scan.last:
        status = read_block(scan) or count_block(tally, scan)
    return status
