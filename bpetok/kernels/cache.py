"""The word cache, which maps a word's bytes to its codes. It compares whole keys, so it is exact.

A word has a 32-byte slot, and two slots make a bucket of one cache line:

    15 bytes of the word, inverted, then zeros | count | 4 codes

UTF-8 has no byte FF, so inverted bytes are never zero and the key needs no length. This file
holds the path of a hit; `recall` has the slots whose count is 0.
"""

import numpy as np

from bpetok.native import I32, I64, U8, U32, Struct, inline, kernel
from bpetok.native.lanes import LANES, Lanes, Number, load_columns, load_lanes, store_lanes
from bpetok.native.primitives import (
    choose,
    copy16,
    copy16_inverted,
    copy32,
    likely,
    load64,
    prefetch,
    shift_right,
)

KEY_BYTES = 15
INLINE_CODES = 4
SLOT, BUCKET = 4, 8  # in 64-bit cells
COUNT_SHIFT = 56
BATCH = 1024  # words whose keys are made together
AHEAD = 96  # words whose turn takes about as long as a fetch from memory

# The two masks that cut a key from 16 bytes, by length. A longer word gets a key that never hits.
KEY_MASKS = np.frombuffer(
    b"".join((b"\xff" * length).ljust(16, b"\0") for length in [*range(KEY_BYTES + 1), 0]), np.uint8
)
LOW_MIXER, HIGH_MIXER = 0x2545_F491_4F6C_DD1D, 0x5851_F42D_4C95_7F2D


class Cache(Struct):
    buckets: I64
    shift: int  # 32, less the bits of a bucket's number
    masks: U8
    stored: int  # how many words have been put in
    arena: I32
    arena_end: int
    generation: int  # of the arena: -1, then one lower each time it starts again
    round: int  # of `recall`, from 1


class Lookup(Struct):
    """A list of words on its way through a cache. Word i is `data[starts[i] : ends[i]]`.

    The codes of the words that hit are `staged` side by side. Each miss then gets an answer, and
    `splice` puts the two together.
    """

    data: U8
    starts: I32
    ends: I32
    count: int
    # For each word of a batch: two cells of key, and the bucket.
    batch_keys: I64
    batch_buckets: U32
    staged: I32
    keeps_positions: int
    positions: I32  # if so, where each word's codes start in `staged`; always, where the last end
    misses: I32  # the words that missed
    miss_count: int
    answers: I32
    answers_end: int
    # For each miss:
    gaps: I32  # where in `staged` its codes belong
    answer_starts: I32
    answer_counts: I32
    keys: I64
    hashes: U32
    # Lists of misses: to merge as they are, to take apart first, and those that repeat another.
    direct: I32
    direct_count: int
    deferred: I32
    deferred_count: int
    repeats: I32
    repeat_count: int


@inline
def key_of(masks: U8, data: U8, start: int, length: int) -> tuple[int, int]:
    row = 16 * min(length, KEY_BYTES + 1)
    low, high = ~load64(data, start), ~load64(data, start + 8)
    return low & load64(masks, row), high & load64(masks, row + 8)


@inline
def _hash(first: Number, second: Number, third: Number, fourth: Number) -> Number:
    """The hash of a key's four quarters. Only the upper of its 32 bits are well mixed."""
    mixed = first * 0x9E37_79B1 + second * 0x85EB_CA77 + third * 0xC2B2_AE3D + fourth * 0x27D4_EB2F
    return mixed & 0xFFFF_FFFF


@inline
def hash_of(low: int, high: int) -> int:
    return _hash(low, low >> 32, high, high >> 32)


@inline
def hashes_of(keys: I64, index: int) -> Lanes:
    first, second, third, fourth = load_columns(keys, 2 * index)
    return _hash(first, second, third, fourth)


@inline
def bucket_of(cache: Cache, hashed: Number) -> Number:
    return (hashed >> cache.shift) * BUCKET


@inline
def long_hash(data: U8, start: int, length: int) -> int:
    mixed = length
    for at in range(start, start + length - 8, 8):
        mixed = (mixed ^ shift_right(mixed, 32) ^ load64(data, at)) * LOW_MIXER
    last = load64(data, start + (length - 1 & ~7)) << 8 * (-length & 7)
    return (mixed ^ shift_right(mixed, 32) ^ last ^ shift_right(last, 32)) * HIGH_MIXER


@inline
def slot_of(buckets: I64, bucket: int, low: int) -> int:
    """The slot that a key is in, if it is in the bucket. No two there have the same first half."""
    return choose(buckets[bucket] == low, bucket, bucket + SLOT)


@inline
def count_in(buckets: I64, slot: int, high: int) -> int:
    """A slot's count if its key has this second half; otherwise some number that is no count."""
    differs: int = buckets[slot + 1] ^ high
    return differs << 8 | shift_right(differs, COUNT_SHIFT)


@inline
def _fetch(cache: Cache, found: Lookup, first: int, size: int) -> None:
    """Work out the keys and buckets of a batch of words, and start to fetch the first buckets."""
    keys, homes, starts = found.batch_keys, found.batch_buckets, found.starts
    rows = homes  # of the masks, until the keys are made
    for lane in range(0, size, LANES):
        length = load_lanes(found.ends, first + lane) - load_lanes(starts, first + lane)
        store_lanes(rows, lane, 16 * choose(length > KEY_BYTES, KEY_BYTES + 1, length))
    for lane in range(size):
        copy16_inverted(keys, 2 * lane, found.data, starts[first + lane], cache.masks, rows[lane])
    for lane in range(0, size, LANES):
        store_lanes(homes, lane, bucket_of(cache, hashes_of(keys, lane)))
    for lane in range(min(size, AHEAD)):
        prefetch(cache.buckets, homes[lane])


@kernel
def look_up(cache: Cache, found: Lookup) -> int:
    """Stage the codes of the words that hit, and list the others."""
    buckets, keys, homes, count = cache.buckets, found.batch_keys, found.batch_buckets, found.count
    codes, keeps_positions = found.staged, found.keeps_positions
    staged = missed = 0
    for first in range(0, count, BATCH):
        size = min(BATCH, count - first)
        _fetch(cache, found, first, size)
        for lane in range(size):
            prefetch(buckets, homes[lane + AHEAD])
            if keeps_positions:
                found.positions[first + lane] = staged
            slot = slot_of(buckets, homes[lane], keys[2 * lane])
            if likely(buckets[slot] == keys[2 * lane]):
                held = count_in(buckets, slot, keys[2 * lane + 1])
                if likely((held > 0) & (held <= INLINE_CODES)):
                    # All four are stored; the next word overwrites those that were not needed.
                    copy16(codes, staged, buckets, slot + 2)
                    staged += held
                    continue
            found.misses[missed], found.gaps[missed] = first + lane, staged
            copy16(found.keys, 2 * missed, keys, 2 * lane)
            missed += 1
    found.positions[count] = staged
    found.miss_count = missed
    return 0


@inline
def copy_codes(target: I32, at: int, source: I32, start: int, count: int) -> None:
    """Copy a few codes in whole vectors, which may overrun their end by 16."""
    done = 0
    while True:
        copy32(target, at + done, source, start + done)
        copy32(target, at + done + 8, source, start + done + 8)
        done += 16
        if done >= count:
            break


@kernel
def splice(found: Lookup, codes: I32, end: int) -> int:
    """Append all the words' codes in order, and return the new end.

    Afterwards `answer_starts` says where in `codes` each answer went.
    """
    done = 0
    for miss in range(found.miss_count):
        gap = found.gaps[miss]
        copy_codes(codes, end, found.staged, done, gap - done)
        end += gap - done
        done = gap
        copy_codes(codes, end, found.answers, found.answer_starts[miss], found.answer_counts[miss])
        found.answer_starts[miss] = end
        end += found.answer_counts[miss]
    rest: int = found.positions[found.count] - done
    copy_codes(codes, end, found.staged, done, rest)
    return end + rest
