"""Cut a text into pieces that each fit a number of tokens."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from bpetok.engine.encoder import Engine, UnknownSymbolError
from bpetok.errors import BpetokError, quoted
from bpetok.native import I32
from bpetok.sequences.layout import Limit

WINDOW = 2**15  # characters
CHUNKS_PER_WINDOW = 16

_CLOSERS = "\"'”’»)\\]」』）"
# Each matches up to the last end of its kind. Spaces go with the next word, as tokens have them.
_SENTENCE_END = re.compile(
    rf"(?s).*(?:[.!?…।؟][{_CLOSERS}]{{0,3}}(?=\s)|[。！？][{_CLOSERS}]{{0,3}}(?=[^{_CLOSERS}]))"
)
_LINE_END = re.compile(r"(?s).*\n(?=.)")
_WORD_END = re.compile(r"(?s).*(?:\S(?=\s)|[，、；：](?=.))")
_SPACE = re.compile(r"\s")


class Chunk(NamedTuple):
    """`text[start:end]` of the whole text, with what `encode` gives for it."""

    text: str
    start: int
    end: int
    codes: I32


class Chunker:
    """The text's offsets say about where a chunk must end; encoding it again makes sure."""

    def __init__(self, engine: Engine, text: str, max_tokens: int, overlap: int) -> None:
        self._engine, self._text, self._max_tokens, self._overlap = (
            engine,
            text,
            max_tokens,
            overlap,
        )
        self._budget = Limit(max_tokens).budget(len(engine.model.active_template.single) - 1)
        if overlap and overlap >= self._budget:
            raise BpetokError(
                f"overlap is {overlap}, but a chunk has room for only {self._budget} codes of "
                "text. Give a smaller overlap, or more max_tokens."
            )
        self._usual_plan, self._plan = engine.pool.usual_plan, engine.plan(traced=True)
        self._window_size, self._window_end = WINDOW, 0
        self._starts = self._ends = memoryview(b"")

    def _move_window(self, start: int) -> None:
        """Find the offsets of the next stretch. Those of a whole text could fill the memory."""
        plan, text = self._plan, self._text
        first = plan.rules.cut_near(text, start, step=-1)
        self._window_end = plan.rules.cut_near(text, start + self._window_size)
        try:
            spans = self._engine.encode_text(text[first : self._window_end], plan)[1]
        except UnknownSymbolError:
            self._engine.encode_text(text, plan)  # fails with the place in the whole text
            raise
        if first:
            spans += first
        self._starts, self._ends = spans[:, 0].data, spans[:, 1].data
        if len(spans) < CHUNKS_PER_WINDOW * self._budget:
            self._window_size *= 2

    def _first_beyond(self, start: int) -> int:
        """The first token in the window that a chunk from `start` has no room for."""
        while True:
            beyond = bisect_right(self._ends, start) + self._budget
            if beyond < len(self._starts) or self._window_end == len(self._text):
                return beyond
            if self._window_end >= start + self._window_size:
                self._window_size *= 2
            self._move_window(start)

    def chunks(self) -> list[Chunk]:
        chunks: list[Chunk] = []
        start = covered = 0
        while covered < len(self._text):
            chunk = self._chunk_from(start, covered)
            if chunk is None and start == covered:
                raise BpetokError(
                    f"The character {quoted(self._text[start])} at index {start} does not fit in "
                    f"a chunk of {self._max_tokens} tokens. Give more max_tokens."
                )
            if chunk is not None:
                chunks.append(chunk)
                covered = chunk.end
            start = self._overlap_start(chunk) if chunk and self._overlap else covered
        return chunks

    def _chunk_from(self, start: int, covered: int) -> Chunk | None:
        """A chunk that reaches past `covered`, or None if not one more character fits."""
        beyond = self._first_beyond(start)
        text, starts = self._text, self._starts
        shortest = covered + 1 + _splits_surrogates(text, covered + 1)
        while True:
            if beyond >= len(starts):
                end = len(text)
            else:
                end = max(_best_end(text, covered, starts[beyond] if beyond >= 0 else 0), shortest)
            piece = text[start:end]
            codes = self._engine.encode_text(piece, self._usual_plan)
            if len(codes) <= self._max_tokens:
                return Chunk(piece, start, end, codes)
            if end == shortest:
                return None
            beyond = min(beyond, bisect_left(starts, end)) - (len(codes) - self._max_tokens)

    def _overlap_start(self, chunk: Chunk) -> int:
        """The earliest start, at a word if possible, that repeats at most `overlap` codes."""
        text, starts = self._text, self._starts
        last = bisect_left(starts, chunk.end)
        for token in range(max(last - self._overlap, bisect_right(starts, chunk.start)), last):
            start = starts[token]
            if not text[start - 1].isspace() and (
                space := _SPACE.search(text, start, chunk.end - 1)
            ):
                start = space.start()
            shared = self._engine.encode_text(text[start : chunk.end], self._usual_plan)
            if len(shared) - (self._max_tokens - self._budget) <= self._overlap:
                return int(start)
        return chunk.end


def _best_end(text: str, start: int, limit: int) -> int:
    """The last end of a paragraph, or else of a sentence, line or word, in `(start, limit]`."""
    blank_line = text.rfind("\n\n", start + 1, limit)
    if blank_line >= 0:
        return blank_line + 2
    blank_line = text.rfind("\n\r\n", start + 1, limit)
    if blank_line >= 0:
        return blank_line + 3
    for ending in (_SENTENCE_END, _LINE_END, _WORD_END):
        if found := ending.match(text, start + (ending is _LINE_END), limit + 1):
            return found.end()
    # Inside a word, a letter stays with its marks if the whole of it can go to the next chunk.
    end = limit
    while end > start and unicodedata.combining(text[end]):
        end -= 1
    return end if end > start else limit


def _splits_surrogates(text: str, place: int) -> bool:
    return (
        "\ud800" <= text[place - 1] <= "\udbff" and "\udc00" <= text[place : place + 1] <= "\udfff"
    )
