"""One thread's buffers for turning texts into blocks of words."""

from collections.abc import Iterator

import numpy as np

from bpetok.engine.batch import Batch, Task
from bpetok.engine.python_split import split_block
from bpetok.engine.rules import Rules
from bpetok.engine.steps import complete
from bpetok.errors import BpetokError
from bpetok.kernels.locate import gather_all
from bpetok.kernels.rewrite import Scratch
from bpetok.kernels.scan import BLOCK_CHARACTERS, MORE_WORDS, Scan, list_words, read_block
from bpetok.kernels.split import MOST_LEADS, OPENS, PIECE, TRACK
from bpetok.kernels.strings import WIDE_RUN, trace_string
from bpetok.kernels.utf8 import NO_ROOM, PADDING, Text
from bpetok.limits import MAX_BLOCK_BYTES

# A character takes up to four. The rest is for a block that runs on to the next place to cut.
BYTES_PER_CHARACTER = 5


class Scanner:
    """`for scan in scanner.blocks(batch, task)` leaves each block's words in `scan`."""

    def __init__(self, rules: Rules, characters: int = BLOCK_CHARACTERS) -> None:
        leads, lead_points = np.empty((2, 2 * MOST_LEADS), np.int32)
        scratch = Scratch(text=Text(), leads=leads, lead_points=lead_points)
        self.scan = Scan(text=Text(), scratch=scratch, lanes=np.empty(WIDE_RUN, np.uint32))
        self.gathered = Text()
        self.scan.rules = self.rules = rules
        self.allocate_for(characters)

    def follow(self, rules: Rules, traced: bool = False) -> None:
        """Use these rules from now on, and keep each byte's origin if `traced`."""
        self.scan.rules = self.rules = rules
        self.scan.trace = trace_string.address if traced else 0
        self._fit_rules()

    def allocate_for(self, characters: int) -> None:
        """Make room for ordinary blocks of this many characters."""
        self.allocate(BYTES_PER_CHARACTER * characters, 2 * characters)

    def allocate(self, capacity: int, words: int) -> None:
        """Make room for blocks of this many bytes and words."""
        self.capacity, self.word_capacity = capacity, words
        scan, size = self.scan, capacity + PADDING
        for text in (scan.text, scan.scratch.text, self.gathered):
            text.data, text.origins = np.empty(size, np.uint8), np.empty(0, np.int64)
        # Half a track apart, or the processor takes loads from one for stores to the other.
        flags, hints = np.empty((2, size + -size % (2 * TRACK) + TRACK), np.uint8)
        scan.scratch.flags, scan.scratch.hints = flags, hints.view(np.uint16)
        scan.scratch.points = np.empty(size // 2, np.int64)
        scan.starts, self._own_ends = np.empty((2, words + PADDING), np.int32)
        self._fit_rules()

    def _fit_rules(self) -> None:
        # If nothing is dropped, words end where the next ones start.
        self.scan.ends = self._own_ends if self.rules.splitter.drops else self.scan.starts[1:]
        if self.scan.trace and not len(self.gathered.origins):
            for text in (self.scan.text, self.scan.scratch.text, self.gathered):
                text.origins = np.empty(len(text.data), np.int64)

    def grow(self) -> None:
        """Answer NO_ROOM with larger buffers. What they held is lost."""
        complete(self.rules.chain, self.rules.steps)
        needed, self.scan.needed = self.scan.needed, 0
        if needed == MORE_WORDS:
            # Each try reads the whole block again, so a huge one goes near its size at once.
            self.allocate(self.capacity, max(3 * self.word_capacity, self.scan.text.size // 3 + 1))
            return
        if max(needed, self.capacity + 1) > MAX_BLOCK_BYTES:
            raise BpetokError(
                f"A text runs on for more than {MAX_BLOCK_BYTES // 4:,} characters with no place "
                "where this tokenizer can cut it. Split it into smaller texts."
            )
        capacity = min(max(needed + needed // 8, 2 * self.capacity), MAX_BLOCK_BYTES)
        self.allocate(capacity, self.word_capacity)

    def release(self) -> None:
        """Give back what an unusual text made the buffers grow to."""
        if self.capacity > 4 * BYTES_PER_CHARACTER * BLOCK_CHARACTERS:
            self.allocate_for(BLOCK_CHARACTERS)

    def begin(self, batch: Batch, task: Task, continues: bool = False) -> None:
        scan = self.scan
        scan.items, scan.continues = batch.items, continues
        scan.index, scan.start, scan.last, scan.stop = task

    def blocks(self, batch: Batch, task: Task, continues: bool = False) -> Iterator[Scan]:
        self.begin(batch, task, continues)
        scan = self.scan
        while scan.index <= scan.last:
            while read_block.raw(scan.address) == NO_ROOM:
                self.grow()
            if self.rules.splits_in_python:
                self._split_in_python()
            yield scan

    def _split_in_python(self) -> None:
        scan, text = self.scan, self.scan.text
        origins = text.origins[: text.size] if text.traced else None
        words, origins = split_block(text.data[: text.size], self.rules.python_splits, origins)
        size = int(words.bounds[-1])
        while True:
            # Leaves room to gather the words, each with a separator.
            if size + len(words.bounds) <= self.capacity:
                text.data[:size], text.size = words.data[:size], size
                if origins is not None:
                    text.origins[:size] = origins
                scan.scratch.flags[:size] = 0
                scan.scratch.flags[words.bounds] = PIECE | OPENS
                if list_words(scan) != NO_ROOM:
                    return
            self.grow()

    def listed_words(self, batch: Batch) -> bytes:
        """All the words, each followed by the byte FF. An empty word follows each text."""
        pieces = []
        for task in batch.tasks(self.rules):
            for scan in self.blocks(batch, task):
                gathered = self.gathered
                while gather_all.raw(scan.address, gathered.address) == NO_ROOM:
                    gathered = Text(data=np.empty(2 * len(gathered.data), np.uint8))
                pieces.append(gathered.data[: gathered.size].tobytes())
        return b"".join(pieces)
