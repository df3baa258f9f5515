"""The word cache's slower half: long words, repeats within a block, and storing.

A slot whose count is 0 never hits. In place of codes it has a stamp and a number:

    the arena's generation | count << 32 | where the codes are in the arena
    the round of `recall`  | the miss that will have the word's answer

Any other stamp is out of date. A long word's key is its hash, a zero byte (which no short key has
before its end) and its length. So its bytes are compared as well; they follow its codes.
"""

from bpetok.kernels.cache import (
    COUNT_SHIFT,
    INLINE_CODES,
    KEY_BYTES,
    SLOT,
    Cache,
    Lookup,
    bucket_of,
    copy_codes,
    count_in,
    hash_of,
    hashes_of,
    key_of,
    long_hash,
    slot_of,
)
from bpetok.kernels.utf8 import ADDED, NO_ROOM, PADDING, TEXT_END, is_ascii, read_added
from bpetok.native import I32, I64, U8, inline, kernel
from bpetok.native.lanes import LANES, store_lanes
from bpetok.native.primitives import (
    byte_mask,
    choose,
    copy,
    copy16,
    copy32,
    load64,
    prefetch,
)

MAX_LONG_BYTES = 256
PLAIN_BYTES = 32  # an ASCII word of this length or more is worth cutting
AHEAD = 10  # misses whose turn takes about as long as a fetch from memory
KEY_BITS = (1 << COUNT_SHIFT) - 1

# Which misses go by way of their parts. Cutting a short ASCII word seldom finds any.
DEFER_NONE, DEFER_WIDE, DEFER_ALL = 0, 1, 2


@inline
def _claim(cache: Cache, low: int, high: int, hashed: int) -> int:
    """A key's slot. A new key takes the second of two, except now and then, so that both age."""
    buckets, slot = cache.buckets, bucket_of(cache, hashed)
    if buckets[slot + SLOT] == low:
        slot += SLOT
    elif buckets[slot] != low:
        cache.stored += 1
        if buckets[slot] and (cache.stored & 15 or not buckets[slot + SLOT]):
            slot += SLOT
    if buckets[slot] != low or buckets[slot + 1] & KEY_BITS != high:
        buckets[slot], buckets[slot + 1], buckets[slot + 2] = low, high, 0
    return slot


@inline
def _fetch_codes(cache: Cache, found: Lookup, miss: int) -> None:
    buckets = cache.buckets
    slot = slot_of(buckets, bucket_of(cache, found.hashes[miss]), found.keys[2 * miss])
    place = choose(buckets[slot + 2] == cache.generation, buckets[slot + 3] & 0xFFFF_FFFF, 0)
    prefetch(cache.arena, place)
    prefetch(cache.arena, place + 15)


@inline
def _same_bytes(data: U8, start: int, other: U8 | I32, at: int, step: int, length: int) -> bool:
    """`step` is how many elements of `other` make eight bytes."""
    differs = 0
    for done in range(0, length, 8):
        differs |= (load64(data, start + done) ^ load64(other, at)) << 8 * max(done + 8 - length, 0)
        at += step
    return differs == 0


@inline
def _finish_keys(seeds: Cache, found: Lookup, defers: int) -> None:
    """Give each long miss its key, or leave 0 if it is not worth keeping. Then hash all keys."""
    data, keys = found.data, found.keys
    for miss in range(found.miss_count):
        start, end = found.starts[found.misses[miss]], found.ends[found.misses[miss]]
        # A long word that ends in kana or Han is a clause, which will not come again.
        if KEY_BYTES < end - start <= MAX_LONG_BYTES and not (
            defers and 0xE3 <= data[end - 3] <= 0xE9
        ):
            keys[2 * miss] = long_hash(data, start, end - start) | 1
            keys[2 * miss + 1] = end - start << 8
    for miss in range(0, found.miss_count, LANES):
        store_lanes(found.hashes, miss, hashes_of(keys, miss))
    for miss in range(min(found.miss_count, 2 * AHEAD)):
        prefetch(seeds.buckets, bucket_of(seeds, found.hashes[miss]))


@kernel
def recall(cache: Cache, seeds: Cache, found: Lookup, at_text_end: I32, defers: int) -> int:
    """Answer markers, seeds and words in the arena, and list the rest. Returns 0 or NO_ROOM.

    `seeds` is a fixed table of the short tokens that their own bytes merge to.
    """
    data, answers, arena, buckets = found.data, found.answers, cache.arena, cache.buckets
    _finish_keys(seeds, found, defers)
    cache.round += 1
    end = len(at_text_end)
    if end > len(answers) - PADDING:
        return NO_ROOM
    if end:
        copy(answers, 0, at_text_end, 0, end)
    found.direct_count = found.deferred_count = found.repeat_count = 0
    for miss in range(found.miss_count):
        hashed = found.hashes[min(miss + 2 * AHEAD, found.miss_count - 1)]
        prefetch(buckets, bucket_of(cache, hashed))
        prefetch(seeds.buckets, bucket_of(seeds, hashed))
        _fetch_codes(cache, found, min(miss + AHEAD, found.miss_count - 1))
        start = found.starts[found.misses[miss]]
        length = found.ends[found.misses[miss]] - start
        if data[start] == TEXT_END:
            found.answer_starts[miss], found.answer_counts[miss] = 0, len(at_text_end)
            continue
        if end + MAX_LONG_BYTES > len(answers) - PADDING:
            return NO_ROOM
        if data[start] == ADDED:
            answers[end] = read_added(data, start)
            found.answer_starts[miss], found.answer_counts[miss] = end, 1
            end += 1
            continue
        low, high = found.keys[2 * miss], found.keys[2 * miss + 1]
        if low:
            slot = _claim(cache, low, high, found.hashes[miss])
            stamp = buckets[slot + 2] if buckets[slot + 1] <= KEY_BITS else 0
            number = buckets[slot + 3]
            if stamp == cache.generation:
                count, place = number >> 32, number & 0xFFFF_FFFF
                if length <= KEY_BYTES or _same_bytes(data, start, arena, place + count, 2, length):
                    copy_codes(answers, end, arena, place, count)
                    found.answer_starts[miss], found.answer_counts[miss] = end, count
                    end += count
                    continue
            if stamp == cache.round:
                first = found.starts[found.misses[number]]
                if length <= KEY_BYTES or _same_bytes(data, start, data, first, 8, length):
                    found.answer_starts[miss], found.repeats[found.repeat_count] = number, miss
                    found.repeat_count += 1
                    continue
            if length <= KEY_BYTES and defers != DEFER_ALL:
                seed = slot_of(seeds.buckets, bucket_of(seeds, found.hashes[miss]), low)
                if seeds.buckets[seed] == low and count_in(seeds.buckets, seed, high) == 1:
                    copy32(buckets, slot, seeds.buckets, seed)
                    answers[end] = seeds.buckets[seed + 2]
                    found.answer_starts[miss], found.answer_counts[miss] = end, 1
                    end += 1
                    continue
            buckets[slot + 1] &= KEY_BITS
            buckets[slot + 2], buckets[slot + 3] = cache.round, miss
        is_plain = length < PLAIN_BYTES and is_ascii(data, start, length)
        is_deferred = defers > is_plain
        found.deferred[found.deferred_count] = found.direct[found.direct_count] = miss
        found.deferred_count += is_deferred
        found.direct_count += not is_deferred
    found.answers_end = end
    return 0


@kernel
def remember(cache: Cache, found: Lookup, misses: I32, count: int) -> int:
    """Store the answers of these misses."""
    arena, buckets = cache.arena, cache.buckets
    for index in range(count):
        prefetch(buckets, bucket_of(cache, found.hashes[misses[min(index + 2 * AHEAD, count - 1)]]))
        miss = misses[index]
        at, codes = found.answer_starts[miss], found.answer_counts[miss]
        if not found.keys[2 * miss] or codes > MAX_LONG_BYTES:
            continue
        start = found.starts[found.misses[miss]]
        length = found.ends[found.misses[miss]] - start
        slot = _claim(cache, found.keys[2 * miss], found.keys[2 * miss + 1], found.hashes[miss])
        if length <= KEY_BYTES and 0 < codes <= INLINE_CODES:
            buckets[slot + 1] = found.keys[2 * miss + 1] | codes << COUNT_SHIFT
            copy16(buckets, slot + 2, found.answers, at)
        elif buckets[slot + 2] != cache.generation:  # or it is there already, as its only part
            if cache.arena_end + 2 * MAX_LONG_BYTES > len(arena):
                cache.arena_end = 0
                cache.generation -= 1
            place = cache.arena_end
            buckets[slot + 1] &= KEY_BITS
            buckets[slot + 2], buckets[slot + 3] = cache.generation, codes << 32 | place
            copy_codes(arena, place, found.answers, at, codes)
            for done in range(0, length, 32):
                copy32(arena, place + codes + (done >> 2), found.data, start + done)
            cache.arena_end = place + codes + choose(length > KEY_BYTES, length + 3 >> 2, 0)
    return 0


@inline
def answer_repeats(found: Lookup) -> None:
    for index in range(found.repeat_count):
        miss = found.repeats[index]
        first = found.answer_starts[miss]
        found.answer_starts[miss] = found.answer_starts[first]
        found.answer_counts[miss] = found.answer_counts[first]


@kernel
def plant(seeds: Cache, data: U8, bounds: I64, positions: I64, codes: I32) -> int:
    """Put short tokens in a table, each as a word of one code, while their buckets have room."""
    for index in range(len(positions)):
        start = bounds[positions[index]]
        length = bounds[positions[index] + 1] - start
        low, high = key_of(seeds.masks, data, start, length)
        slot = bucket_of(seeds, hash_of(low, high))
        slot += SLOT * (seeds.buckets[slot] != 0)
        # No text has the bytes of a marker, and a key cannot hold them.
        if not seeds.buckets[slot] and not byte_mask(data, start, 0xFC, 0xFC) << 64 - length:
            seeds.buckets[slot], seeds.buckets[slot + 1] = low, high | 1 << COUNT_SHIFT
            seeds.buckets[slot + 2] = codes[positions[index]]
    return 0


@kernel
def refill(cache: Cache, old_buckets: I64) -> int:
    """Move the slots of a smaller cache into this one."""
    for old in range(0, len(old_buckets), SLOT):
        if old_buckets[old]:
            low, high = old_buckets[old], old_buckets[old + 1] & KEY_BITS
            slot = _claim(cache, low, high, hash_of(low, high))
            copy32(cache.buckets, slot, old_buckets, old)
    return 0
