"""A block's words to codes.

    words -> cache -> misses -> fold -> cut into parts -> cache -> misses -> merge
                         `---------------- short ASCII words ---------------^

The cache is keyed on words as they stand in the text, so a hit skips all the rest.
"""

from bpetok.kernels.cache import Cache, Lookup, look_up, splice
from bpetok.kernels.merge import Chains, Merger, merge_words
from bpetok.kernels.parts import Cutting, cut_into_parts, gather_word
from bpetok.kernels.recall import DEFER_NONE, answer_repeats, recall, remember
from bpetok.kernels.rewrite import rewrite
from bpetok.kernels.scan import MORE_WORDS, Scan, read_block
from bpetok.kernels.utf8 import (
    NO_ROOM,
    PADDING,
    TEXT_END,
    Text,
)
from bpetok.native import I32, I64, Struct, inline, kernel
from bpetok.native.primitives import call, copy

OUTPUT_FULL = -2


class Encoding(Struct):
    """How one tokenizer turns words into codes."""

    chain: I64  # the rewriting steps for a word
    merger: Merger
    seeds: Cache
    defers: int  # see `recall`
    cuts_words: int
    fails_on_unknown: int


class Frame(Struct):
    """The template's codes around each text."""

    between: I32  # those after one text, then those before the next
    after: int  # how many come after


class Work(Struct):
    """One thread's buffers and caches."""

    scan: Scan
    encoding: Encoding
    frame: Frame
    word_cache: Cache
    part_cache: Cache  # the same one, unless a word is more than a part
    words: Lookup
    parts: Lookup
    chains: Chains
    gathered: Text  # the words that missed, each followed by TEXT_END
    cutting: Cutting
    # The output:
    codes: I32
    size: int
    opening: int  # how many of them come before the first text
    text_ends: I64
    text_count: int
    locate: int  # the kernel that writes offsets, or 0, and its settings
    locating: int
    # For `short.encode_strings`:
    string_type: int
    crowded_at: int


@kernel
def answer_directly(work: Work, cache: Cache, found: Lookup, defers: int) -> int:
    """Look words up, and answer all but the deferred misses. Returns 0 or NO_ROOM."""
    look_up(cache, found)
    if recall(cache, work.encoding.seeds, found, work.frame.between, defers) == NO_ROOM:
        return NO_ROOM
    if found.direct_count:
        # A word has no more codes than bytes.
        if found.answers_end + found.ends[found.count - 1] > len(found.answers) - PADDING:
            return NO_ROOM
        merge_words(work.encoding.merger, work.chains, found)
        remember(cache, found, found.direct, found.direct_count)
    return 0


@inline
def _answer_by_parts(work: Work) -> int:
    """Answer the block's deferred misses. Returns 0 or NO_ROOM."""
    words, parts, gathered, count = work.words, work.parts, work.gathered, work.words.deferred_count
    if work.scan.text.size + count > len(gathered.data) - PADDING:
        return NO_ROOM
    size = 0
    for index in range(count):
        word = words.misses[words.deferred[index]]
        size = gather_word(gathered, size, words.data, words.starts[word], words.ends[word])
    gathered.size, gathered.traced = size, 0
    chain = work.encoding.chain
    if len(chain) and rewrite(chain, gathered, work.scan.scratch) == NO_ROOM:
        return NO_ROOM
    first = words.answers_end
    if first + gathered.size > len(words.answers) - PADDING:
        return NO_ROOM
    merger, cuts = work.encoding.merger, work.encoding.cuts_words
    parts.count = cut_into_parts(merger, work.cutting, gathered.size, parts, cuts)
    if parts.count == NO_ROOM:
        work.scan.needed = MORE_WORDS
        return NO_ROOM
    if answer_directly(work, work.part_cache, parts, DEFER_NONE):
        return NO_ROOM
    answer_repeats(parts)
    words.answers_end = splice(parts, words.answers, first)
    # A word's codes end after those of the parts before the next word: hits, and misses so far.
    start, answered, part_miss = first, first, 0
    for index in range(count):
        next_part = work.cutting.first_parts[index + 1]
        while part_miss < parts.miss_count and parts.misses[part_miss] < next_part:
            answered += parts.answer_counts[part_miss]
            part_miss += 1
        miss, end = words.deferred[index], answered + parts.positions[next_part]
        words.answer_starts[miss], words.answer_counts[miss] = start, end - start
        start = end
    return remember(work.word_cache, words, words.deferred, count)


@kernel
def encode_block(work: Work) -> int:
    """Append the codes of the block that has been read. Returns 0, NO_ROOM or OUTPUT_FULL."""
    words, frame = work.words, work.frame
    data, starts = words.data, words.starts
    # A block seldom has more codes than bytes. Asking now spares merging a huge one twice.
    if work.size + work.scan.text.size > len(work.codes) - PADDING:
        return OUTPUT_FULL
    words.count = work.scan.count
    if answer_directly(work, work.word_cache, words, work.encoding.defers) == NO_ROOM:
        return NO_ROOM
    if words.deferred_count and _answer_by_parts(work) == NO_ROOM:
        return NO_ROOM
    answer_repeats(words)
    first = work.size
    size = first + words.positions[words.count]
    for miss in range(words.miss_count):
        size += words.answer_counts[miss]
    if size > len(work.codes) - PADDING:
        return OUTPUT_FULL
    work.size = splice(words, work.codes, first)
    texts = work.text_count
    for miss in range(words.miss_count):
        work.text_ends[texts] = words.answer_starts[miss] + frame.after
        texts += data[starts[words.misses[miss]]] == TEXT_END
    work.text_count = texts
    return call(work.locate, work.locating, work, first) if work.locate else 0


@kernel
def encode_blocks(work: Work) -> int:
    """Encode all that the scan has left. Returns 0, NO_ROOM or OUTPUT_FULL."""
    status = 0
    while status == 0 and work.scan.index <= work.scan.last:
        status = read_block(work.scan) or encode_block(work)
    return status


@kernel
def open_output(work: Work, opens_batch: int) -> int:
    """Empty the output, and return 0 or OUTPUT_FULL. A batch opens with its first text's prefix."""
    frame = work.frame
    work.size = work.opening = len(frame.between) - frame.after if opens_batch else 0
    work.text_count = 0
    if work.size > len(work.codes):
        return OUTPUT_FULL
    if work.size:
        copy(work.codes, 0, frame.between, frame.after, work.size)
    return 0
