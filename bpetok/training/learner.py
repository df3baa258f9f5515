"""Learn merges from words that are already sequences of symbols. All units share this."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from bpetok import unicode
from bpetok.engine.tables import scattered_zeros
from bpetok.errors import BpetokError
from bpetok.kernels.training import learn as kernels
from bpetok.kernels.training.pairs import COUNT, ROW, Pairs, move_rows, refill_queue
from bpetok.kernels.training.tokens import BOUNDARY, Tokens, enter_tokens
from bpetok.limits import MAX_TOKEN_CHARACTERS
from bpetok.model.components import FALLBACK_BYTES
from bpetok.model.description import Model
from bpetok.model.vocabulary import Vocabulary
from bpetok.native import I32, I64
from bpetok.spelling import SPELLED_BYTES
from bpetok.training.words import cut_points

MAX_CELLS = 2**31 - 1
MAX_TEXT = 2**28
FIRST_ROWS, USUAL_ROWS = 2**14, 2**18
# A small table grows, and the queue's level and the table's floor fall, by this factor at a time.
STEP = 4


class Sequences(NamedTuple):
    """Word i is `units[bounds[i] : bounds[i + 1]]`, and occurs `counts[i]` times."""

    units: npt.NDArray[Any]
    bounds: I64
    counts: I64
    symbols: I32  # the symbol of each value of a unit
    last_symbols: I32  # the same at a word's end, where the end-of-word marker is fused to it


class MergeRules(NamedTuple):
    """How far training goes, and what decides the next pair besides its count."""

    max_tokens: int  # new ones
    max_merges: int
    min_frequency: int
    max_token_length: int
    ties: str
    report: Callable[[int], object]  # hears of each few merges


class Learner:
    """Merges pairs in order of count, for as long as `run` is told to.

    `tokens` spells the symbols that exist at the start, from 1 on, in the order in which they win
    ties. Each new token is the next symbol.
    """

    def __init__(
        self, model: Model, tokens: list[str], words: Sequences, rules: MergeRules
    ) -> None:
        self._report = rules.report
        tokens = ["", *tokens]
        self.first_new = len(tokens)
        cells, weights, total = _lay_out(words)
        # One more than the rules allow, so that a caller can look at the next merge.
        capacity = len(tokens) + min(rules.max_tokens, rules.max_merges, len(cells)) + 2
        self._tokens = _tokens(model, tokens, rules.max_token_length, capacity)
        self._pairs = Pairs(tokens=self._tokens, ties_by_text=rules.ties == "text", level=total + 1)
        # Each cell starts one pair at most, and is merged away once at most, which makes two.
        places = np.empty(3 * len(cells) // 2 + 2, np.int64)
        self._words = kernels.Words(
            content=cells,
            weights=weights,
            spans=np.zeros(capacity, np.int32),
            places=places.view(np.uint32),
            sorted_notes=places[-len(cells) :],
            pairs=self._pairs,
            notes=np.empty(len(cells) + 2, np.int64),
            tallies=np.zeros(4 * capacity, np.int64),
            sides=np.empty(2 * capacity + 1, np.int32),
            merges=np.empty(4 * capacity, np.int64),
        )
        reserved = _reserved(model)
        self.bar([symbol for symbol, token in enumerate(tokens) if token in reserved])
        self._index(max(_first_floor(total, len(cells), capacity), rules.min_frequency))

    @property
    def merges(self) -> I64:
        """A row for each merge so far: the left, right and resulting symbol, and the count."""
        return self._words.merges[: 4 * self._words.merged].reshape(-1, 4)

    def new_tokens(self) -> list[str]:
        bounds = self._tokens.bounds[self.first_new : self._tokens.count + 1]
        return cut_points(self._tokens.text[bounds[0] : bounds[-1]], bounds - bounds[0])

    def bar(self, symbols: npt.ArrayLike) -> None:
        """Let no later merge use or make these symbols."""
        barred = np.asarray(symbols, np.int64)
        self._tokens.sizes[barred] = MAX_TOKEN_CHARACTERS
        self._words.spans[barred] = 1

    def run(self, merges: int, tokens: int, min_count: int) -> int:
        """Learn at most so many more merges and new tokens, from pairs at least so common.

        Returns the number of merges.
        """
        words, pairs = self._words, self._pairs
        first = words.merged
        limits = first + merges, self._tokens.count + tokens
        while True:
            before = words.merged
            status = kernels.learn(words, *limits, min_count)
            self._report(words.merged - before)
            if status == kernels.TABLE_FULL:
                self._raise_floor()
                self._grow_table()
            elif status == kernels.TEXT_FULL:
                self._grow_text()
            elif status == kernels.QUEUE_EMPTY and pairs.level > min_count:
                if pairs.level == pairs.floor:
                    self._index(max(pairs.floor // STEP, 1))
                pairs.level = max(pairs.level // STEP, pairs.floor)
                refill_queue(pairs)
            elif status != kernels.PAUSED:
                return words.merged - first

    def _index(self, floor: int) -> None:
        """Find all pairs afresh, down to a count. Most pairs are too rare ever to matter."""
        words = self._words
        self._pairs.floor = floor
        self._new_table(FIRST_ROWS)
        words.symbol_ends = np.zeros(self._tokens.count, np.int64)
        kernels.sort_notes(words)
        words.places_used, words.indexed = 1, BOUNDARY + 1
        while (status := kernels.index_pairs(words)) != kernels.DONE:
            if status == kernels.TABLE_FULL:
                self._grow_table()

    def _grow_text(self) -> None:
        text = self._tokens.text
        if len(text) > MAX_TEXT:
            raise BpetokError(
                f"The tokens have grown to about {MAX_TEXT:,} characters in all, because whole "
                "passages are being learned. Give max_token_length, or min_frequency=2."
            )
        self._tokens.text = np.pad(text, (0, min(len(text), MAX_TEXT + 1 - len(text))))

    def _new_table(self, rows: int) -> None:
        pairs = self._pairs
        pairs.table = scattered_zeros(rows * ROW, np.int64)
        pairs.queued_counts, pairs.queued_keys = np.empty((2, rows), np.int64)
        pairs.rows_used = pairs.queued = 0

    def _raise_floor(self) -> None:
        """Give up on the pairs that are far too many places from the top ever to be merged."""
        pairs, capacity = self._pairs, len(self._words.spans)
        counts = pairs.table[COUNT::ROW]
        kept = 2 * capacity - self._tokens.count
        if kept < len(counts):
            least = int(np.partition(counts, -kept)[-kept])
            pairs.floor = max(pairs.floor, min(least, pairs.level))

    def _grow_table(self) -> None:
        """Drop the pairs that have fallen under the floor, and grow unless that frees enough."""
        old, rows = self._pairs.table, len(self._pairs.table) // ROW
        if 2 * np.count_nonzero(old[COUNT::ROW] >= self._pairs.floor) >= self._pairs.rows_used:
            rows *= STEP if rows < USUAL_ROWS else 2
        self._new_table(rows)
        move_rows(self._pairs, old)
        refill_queue(self._pairs)


def _reserved(model: Model) -> set[str]:
    """The tokens that do not stand for the text that they spell, which no merge may use or make."""
    positions = (model.vocabulary.positions.get(text) for text in model.literals)
    reserved = {
        text
        for text, position in zip(model.literals, positions, strict=True)
        if position is None or not model.is_ordinary[position]
    }
    return reserved | {"", model.substitute_token, *(FALLBACK_BYTES if model.byte_fallback else ())}


def _first_floor(total: int, cells: int, symbols: int) -> int:
    """A guess at a count just under the last merge's. A wrong one costs time and nothing else."""
    return max(2, total // (120 * symbols), cells // (50 * symbols))


def _lay_out(sequences: Sequences) -> tuple[I32, I64, int]:
    """The cells of the words that hold a pair, the weight of each page, and the total weight."""
    units, bounds, counts, symbols, last_symbols = sequences
    lengths = np.diff(bounds)
    order = np.flatnonzero((lengths > 1) & (counts > 0))
    order = order[np.argsort(-counts[order])]
    lengths, counts = lengths[order], counts[order]

    # A boundary precedes each word, and each run of equal counts is padded to whole pages.
    runs = np.flatnonzero(np.diff(counts, prepend=0))
    run_cells = np.add.reduceat(lengths + 1, runs)
    run_pages = -(-run_cells >> kernels.PAGE_BITS)
    steps = lengths + 1
    steps[runs[1:] - 1] += ((run_pages << kernels.PAGE_BITS) - run_cells)[:-1]
    size = int(steps.sum()) + 1
    if size > MAX_CELLS:
        raise BpetokError(
            f"The distinct words hold {size:,} units. The limit is {MAX_CELLS:,}. Train on a "
            "sample, drop the rarest words from the counts, or use a pretokenizer that cuts more."
        )
    total = sum(map(int.__mul__, counts[runs].tolist(), run_cells.tolist()))
    if total >= sys.maxsize:
        raise BpetokError(
            f"The counts stand for {total:,} units of text, which does not fit in 64 bits. "
            "Divide them all by one number."
        )

    cells = np.zeros(size, np.int32)
    plan = np.stack([bounds[order], lengths, np.cumsum(steps) - steps + 1], axis=1)
    padded = np.concatenate([units.view(np.uint8), np.zeros(8, np.uint8)])
    kernels.lay_out(cells, padded, units.itemsize, symbols, last_symbols, plan.ravel())
    run_pages[-1:] = 1
    return cells, np.repeat(counts[runs], run_pages), total


def _tokens(model: Model, texts: list[str], max_length: int, capacity: int) -> Tokens:
    packed, marker = Vocabulary.of(texts), model.end_of_word
    sizes = np.diff(packed.bounds)
    if marker:
        sizes -= len(marker) * np.array([text[1:].endswith(marker) for text in texts])
    # Text in the byte spelling sorts as its bytes do.
    collation = np.where(SPELLED_BYTES < 0, np.arange(len(SPELLED_BYTES)) + 256, SPELLED_BYTES)
    tokens = Tokens(
        text=np.pad(unicode.code_points(packed.text), (0, 8 * capacity)),
        bounds=np.pad(packed.bounds, (0, capacity - len(texts))),
        sizes=np.pad(sizes, (0, capacity - len(texts))),
        count=len(texts),
        max_size=min(max_length, MAX_TOKEN_CHARACTERS - len(marker)),
        marker=unicode.code_points(marker),
        collation=collation[: len(collation) * model.spelled].astype(np.int32),
        by_text=np.zeros(2 << capacity.bit_length(), np.int32),
    )
    enter_tokens(tokens)
    return tokens
