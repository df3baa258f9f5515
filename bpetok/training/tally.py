"""A growing table of words and their counts, for one thread."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from bpetok.engine.tables import scattered_zeros
from bpetok.errors import BpetokError
from bpetok.kernels.cache import KEY_MASKS
from bpetok.kernels.training import count as kernels
from bpetok.kernels.utf8 import PADDING
from bpetok.limits import MAX_BLOCK_BYTES
from bpetok.training.words import PackedWords

# Counted words are added in stretches of about this many bytes.
STRETCH_BYTES = 2**18


class Tally(kernels.Tally):
    def __init__(self, expected: int = 0, *, by_bigram: bool = False) -> None:
        super().__init__(
            masks=KEY_MASKS,
            keys=np.empty(3 * kernels.AHEAD, np.int64),
            data=np.empty(PADDING, np.uint8),
            by_bigram=by_bigram,
            bigram_spans=np.empty(2 * kernels.BIGRAM_BATCH, np.int32),
        )
        self._start_table(expected)

    def _start_table(self, words: int) -> None:
        bits = (3 * words).bit_length()
        self.table, self.shift = scattered_zeros(kernels.ROW << bits, np.int64), 64 - bits
        self.bounds, self.distinct = np.zeros((5 << bits >> 3) + 1, np.int64), 0

    def make_room(self, words: int, size: int) -> None:
        """Make sure that so many new words, with so many bytes, fit."""
        used = int(self.bounds[self.distinct])
        if used + size + PADDING > len(self.data):
            data = np.empty(2 * (used + size) + PADDING, np.uint8)
            data[:used] = self.data[:used]
            self.data = data
        if self.distinct + words >= len(self.bounds):
            # The words go in again in the order in which they came, so the commonest, which came
            # early, keep the rows that their hashes name.
            old = self.words()
            self.data = np.empty_like(self.data)
            self._start_table(self.distinct + words)
            self.add(old)

    def add(self, words: PackedWords) -> None:
        bounds = words.bounds
        cuts = np.unique(np.searchsorted(bounds, np.arange(0, bounds[-1], STRETCH_BYTES)))
        for first, last in pairwise([*cuts.tolist(), len(words.counts)]):
            if bounds[last] - bounds[last - 1] > MAX_BLOCK_BYTES:
                raise BpetokError(
                    f"A word has over {MAX_BLOCK_BYTES:,} bytes. Cut it into several."
                )
            data = np.pad(words.data[bounds[first] : bounds[last]], (0, PADDING))
            spans = (bounds[first : last + 1] - bounds[first]).astype(np.int32)
            self.make_room(last - first, int(spans[-1]))
            kernels.add_words(self, data, spans, spans[1:], last - first, words.counts[first:last])

    def words(self) -> PackedWords:
        counts = np.zeros(self.distinct + 1, np.int64)
        kernels.list_counts(self, counts)
        bounds = self.bounds[: self.distinct + 1]
        return PackedWords(self.data[: bounds[-1]], bounds, counts[:-1])


def summed(parts: Iterable[PackedWords]) -> PackedWords:
    """Each word once, with the sum of its counts."""
    tally = Tally()
    for part in parts:
        tally.add(part)
    words = tally.words()
    # Two counts that each fit, and whose sum does not, wrap around to a negative number.
    if (words.counts < 0).any():
        raise BpetokError(
            "A word's count does not fit in 64 bits. Divide all counts by one number."
        )
    return words
