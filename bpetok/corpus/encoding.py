"""Blocks of text to codes, with the tokens that go around each document."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from bpetok.corpus.parts import Part
from bpetok.corpus.reading import Block, Reader
from bpetok.corpus.spreading import with_helpers
from bpetok.engine.threads import thread_count
from bpetok.engine.workspace import Encoded, Plan
from bpetok.errors import BpetokError, quoted

if TYPE_CHECKING:
    from bpetok.tokenizer import BpeTokenizer

# Small enough that a block is still in the processor's cache at each step from reading to writing.
BLOCK_BYTES = 2**19
# A longer block is encoded by itself, on the engine's threads, so that few are in memory at once.
LARGE_BYTES = 2**21


@dataclass(frozen=True)
class DocumentEncoder:
    """Gives each document the codes of `encode`, however it is cut into blocks."""

    tokenizer: "BpeTokenizer"
    add_special_tokens: bool = True
    end_code: int | None = None

    def last_cut(self, text: str) -> int:
        return self.tokenizer._engine.last_cut(text)

    def blocks(self, reader: Reader, share: Iterable[Part]) -> Iterator[tuple[Block, Encoded]]:
        """Yield each block with its codes. While the caller reads and writes, threads encode."""
        plan = self._plan()
        # A pretokenizer in Python gains nothing from threads, and need not be safe with them.
        threads = 1 if plan.rules.splits_in_python else thread_count()
        blocks = reader.blocks(share, self.last_cut, BLOCK_BYTES)
        for is_large, run in groupby(blocks, _is_large):
            helpers = 0 if is_large else threads - 1
            yield from with_helpers(lambda block: (block, self._encode(block, plan)), run, helpers)

    def _encode(self, block: Block, plan: Plan) -> Encoded:
        try:
            values, offsets, spans = self.tokenizer._engine.encode(
                block.texts,
                plan,
                continues=block.continues,
                threads=None if _is_large(block) else 1,
            )
        except BpetokError as error:
            raise self._with_file(block) or error from None
        # The engine frames every text, so the frame is taken off again where a document was cut.
        after = plan.frame.after
        start = len(plan.frame.between) - after if block.continues else 0
        stop = int(offsets[-1]) - (after if block.unfinished else 0)
        offsets -= start
        offsets[0], offsets[-1] = 0, stop - start
        return Encoded(values[start:stop], offsets, spans)

    def _plan(self) -> Plan:
        plan = self.tokenizer._engine.plan(framed=self.add_special_tokens)
        if self.end_code is None:
            return plan
        frame = plan.frame
        between = np.insert(frame.between, frame.after, self.end_code)
        return plan._replace(frame=type(frame)(between=between, after=frame.after + 1))

    def _with_file(self, block: Block) -> BpetokError | None:
        """The error of the first text that cannot be encoded, with the name of its file."""
        names = (file.name for file, count in block.sources for _ in range(count))
        for index, (name, text) in enumerate(zip(names, block.texts, strict=True)):
            continues = block.continues and not index
            try:
                self.tokenizer._engine.encode([text], continues=continues)
            except BpetokError as error:
                where = f", in the stretch that starts {quoted(text)}" if continues else ""
                return BpetokError(f"{name}{where}: {error}")
        return None


def _is_large(block: Block) -> bool:
    return block.volume > LARGE_BYTES
