"""One thread's buffers and word caches for encoding."""

import sys
from typing import Any, NamedTuple

import numpy as np

from bpetok.engine.batch import Batch, Task
from bpetok.engine.caches import enlarged, new_cache
from bpetok.engine.encoding import Encoding
from bpetok.engine.merger import new_chains
from bpetok.engine.rules import Rules
from bpetok.engine.scanner import Scanner
from bpetok.engine.steps import complete
from bpetok.engine.tables import scattered_zeros
from bpetok.kernels import cache
from bpetok.kernels.cache import Lookup
from bpetok.kernels.encode import (
    OUTPUT_FULL,
    Frame,
    Work,
    encode_block,
    encode_blocks,
    open_output,
)
from bpetok.kernels.locate import Locating, locate_codes
from bpetok.kernels.merge import Chains
from bpetok.kernels.parts import Cutting
from bpetok.kernels.recall import DEFER_ALL
from bpetok.kernels.scan import BLOCK_CHARACTERS
from bpetok.kernels.short import encode_strings
from bpetok.kernels.strings import TUPLE_ITEMS_OFFSET
from bpetok.kernels.utf8 import PADDING
from bpetok.native import I32, I64, U8

# A cache starts at 96 KB and grows with the words it meets, to 24 MB. A thread has one or two.
FEWEST_BUCKETS, SMALL_BUCKETS, MOST_BUCKETS = 2**10, 2**16, 2**18
WORDS_PER_ROOT = 30
USUAL_OUTPUT, USUAL_TEXTS = 2**20, 2**10
NO_SPANS = np.empty((0, 2), np.int64)


class Plan(NamedTuple):
    """What one kind of call asks of a workspace."""

    rules: Rules
    frame: Frame
    traced: bool


class Piece(NamedTuple):
    """A task's results, as views that are good until the workspace runs again."""

    codes: I32
    text_ends: I64
    spans: I64


class Encoded(NamedTuple):
    """Text i has the codes `values[offsets[i] : offsets[i + 1]]`; each has a row of `spans`."""

    values: I32
    offsets: I64
    spans: I64


class Workspace(Scanner):
    def __init__(self, encoding: Encoding, plan: Plan) -> None:
        self.encoding = encoding
        word_cache = new_cache(FEWEST_BUCKETS)
        shares_cache = encoding.defers != DEFER_ALL
        self.work = Work(
            encoding=encoding,
            word_cache=word_cache,
            part_cache=word_cache if shares_cache else new_cache(FEWEST_BUCKETS),
            chains=Chains(),
            string_type=id(str),
            crowded_at=FEWEST_BUCKETS,
        )
        self.address, self._buckets = self.work.address, FEWEST_BUCKETS
        self.fits = _characters_for(FEWEST_BUCKETS)
        self.locating = Locating(spans=np.empty(0, np.int64))
        super().__init__(plan.rules, self.fits)
        self.work.scan, self.work.gathered = self.scan, self.gathered
        self.work.locating = self.locating.address
        self._allocate_output(self.capacity)
        self._allocate_offsets(USUAL_TEXTS)
        self.adopt(plan)

    def adopt(self, plan: Plan) -> None:
        self.plan = plan
        self.follow(plan.rules, plan.traced)
        self.work.frame, self.work.words.ends = plan.frame, self.scan.ends
        self.work.locate = locate_codes.address if plan.traced else 0
        self.work.words.keeps_positions = plan.traced
        if plan.traced:
            encoding = self.encoding
            self.locating.widths = encoding.widths
            self.locating.meets_unknown = encoding.meets_unknown and not encoding.fails_on_unknown
            if len(self.locating.spans) < 2 * len(self.codes):
                self.locating.spans = np.empty(2 * len(self.codes), np.int64)

    def allocate(self, capacity: int, words: int) -> None:
        super().allocate(capacity, words)
        work, scan = self.work, self.scan
        first_parts, part_starts, part_ends = np.empty((3, words + PADDING), np.int32)
        characters = np.empty(capacity + PADDING, np.int32)
        work.cutting = Cutting(
            characters=characters,
            masks=np.empty(capacity // 4 + PADDING, np.uint8),
            first_parts=first_parts,
        )
        work.words = _new_lookup(scan.text.data, scan.starts, scan.ends)
        work.parts = _new_lookup(self.gathered.data, part_starts, part_ends)
        work.words.keeps_positions, work.parts.keeps_positions = bool(work.locate), True
        work.chains = new_chains(capacity, work.chains.met_unknown)

    def _allocate_output(self, size: int) -> None:
        self.work.codes = self.codes = np.empty(size, np.int32)
        self.locating.spans = np.empty(2 * size if self.work.locate else 0, np.int64)

    def _allocate_offsets(self, texts: int) -> None:
        self.offsets = np.zeros(texts + 2, np.int64)
        self.work.text_ends = self.offsets[1:]

    def grow(self) -> None:
        complete(self.encoding.chain, self.encoding.steps)
        super().grow()

    def release(self) -> None:
        super().release()
        if len(self.codes) > USUAL_OUTPUT:
            self._allocate_output(USUAL_OUTPUT)
        if len(self.offsets) > USUAL_OUTPUT // 8:
            self._allocate_offsets(USUAL_TEXTS)

    @property
    def failed(self) -> bool:
        """Whether it met an unknown symbol where that is an error. Its caches are then spoiled."""
        return bool(self.work.chains.met_unknown and self.encoding.fails_on_unknown)

    def fit_caches(self, characters: int = 0) -> None:
        """Enlarge the caches if they are crowded, or too small for the text to come."""
        work, wanted = self.work, self._buckets
        if max(work.word_cache.stored, work.part_cache.stored) > work.crowded_at:
            wanted *= 4 if wanted < SMALL_BUCKETS else 2
        while characters > _characters_for(wanted) and wanted < MOST_BUCKETS // 2:
            wanted *= 2
        if wanted == self._buckets:
            return
        if self._buckets == FEWEST_BUCKETS:  # the buffers start small too
            self.allocate_for(BLOCK_CHARACTERS)
            self._allocate_output(USUAL_OUTPUT)
        self._buckets, self.fits = wanted, _characters_for(wanted)
        shares_cache = work.part_cache is work.word_cache
        work.word_cache = enlarged(work.word_cache, wanted)
        work.part_cache = work.word_cache if shares_cache else enlarged(work.part_cache, wanted)
        work.crowded_at = wanted * 3 // 2 if wanted < MOST_BUCKETS else sys.maxsize

    def run_short(self, texts: tuple[Any, ...], most: int) -> int:
        """Encode a little text as it is. Returns its number of codes, or less than 0 for `run`."""
        items = id(texts) + TUPLE_ITEMS_OFFSET
        return encode_strings.raw(self.address, items, len(texts), min(most, self.fits))

    def run(self, batch: Batch, task: Task, continues: bool, room: I32 | None = None) -> Piece:
        """Encode a task. The template's codes follow each text, with those that open the next.

        They go to `room` if it is given and holds them.
        """
        work = self.work
        if room is not None:
            work.codes = room
        if len(work.text_ends) < task.last - task.first + 2:
            self._allocate_offsets(2 * (task.last - task.first + 1))
        while status := self._attempt(batch, task, continues):
            if status == OUTPUT_FULL and work.codes is room:
                work.codes = self.codes
            elif status == OUTPUT_FULL:
                self._allocate_output(max(4 * len(self.codes), 2 * self.scan.text.size))
            else:
                self.grow()
        spans = self.spans(work.size) if self.plan.traced else NO_SPANS
        piece = Piece(work.codes[: work.size], work.text_ends[: work.text_count], spans)
        work.codes = self.codes
        return piece

    def result(self, size: int, texts: int) -> Encoded:
        """A copy of the output, after a whole batch has been one task."""
        spans = self.spans(size).copy() if self.plan.traced else NO_SPANS
        return Encoded(self.codes[:size].copy(), self.offsets[: texts + 1].copy(), spans)

    def spans(self, count: int) -> I64:
        return self.locating.spans[: 2 * count].reshape(-1, 2)

    def _attempt(self, batch: Batch, task: Task, continues: bool) -> int:
        if status := open_output.raw(self.address, task.first == task.start == 0):
            return status
        if not self.rules.splits_in_python:
            self.begin(batch, task, continues)
            return encode_blocks.raw(self.address)
        statuses = (encode_block.raw(self.address) for _ in self.blocks(batch, task, continues))
        return next(filter(None, statuses), 0)


def _characters_for(buckets: int) -> int:
    """The text that a cache suits. Distinct words grow about as its root does (Heaps' law)."""
    return (2 * buckets // WORDS_PER_ROOT) ** 2


def _new_lookup(data: U8, starts: I32, ends: I32) -> Lookup:
    size = len(starts)
    lists = (
        "positions",
        "misses",
        "gaps",
        "answer_starts",
        "answer_counts",
        "direct",
        "deferred",
        "repeats",
    )
    return Lookup(
        data=data,
        starts=starts,
        ends=ends,
        batch_keys=scattered_zeros(2 * cache.BATCH, np.int64),
        batch_buckets=scattered_zeros(cache.BATCH + cache.AHEAD, np.uint32),
        staged=np.empty(cache.INLINE_CODES * size, np.int32),
        answers=np.empty(2 * len(data), np.int32),
        keys=np.empty(2 * size, np.int64),
        hashes=np.empty(size, np.uint32),
        **dict(zip(lists, np.empty((len(lists), size), np.int32), strict=True)),
    )
