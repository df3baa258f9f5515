"""Count the words or the bigrams of texts or files, with the encoder's own splitter."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from bpetok import unicode
from bpetok.corpus.files import Paths
from bpetok.corpus.reading import OVERHEAD_BYTES, Block, Reader, Share, total_size
from bpetok.corpus.spreading import check_executor, spread
from bpetok.engine.batch import Batch, Task, as_tuple
from bpetok.engine.encoder import Engine
from bpetok.engine.rules import Rules
from bpetok.engine.scanner import Scanner
from bpetok.engine.threads import share, thread_count
from bpetok.errors import BpetokError, check_text, wrong_type
from bpetok.kernels.training.count import count_block, count_blocks, room_for_block
from bpetok.kernels.utf8 import NO_ROOM
from bpetok.lazy import cached_property
from bpetok.model.build import token_list
from bpetok.model.description import Model
from bpetok.pretokenizers.kinds import ELIGIBLE, Pattern, Pretokenizer, check_pretokenizer
from bpetok.progress import progress_bar
from bpetok.training.alphabet import special_model
from bpetok.training.counts import BigramCounts, WordCounts
from bpetok.training.tally import Tally
from bpetok.training.words import PackedWords

# What a worker counts at a time: a share of the files, or a batch of the texts.
Portion: TypeAlias = Share | list[str]

# Files are read in blocks so small that one is still in the processor's cache when it is counted.
BLOCK_BYTES = 2**17
# A stream of texts is drawn on in batches of about this many characters.
BATCH_CHARACTERS = 2**21
# A tally for megabytes of text starts with room for this many words, and so seldom grows.
USUAL_WORDS = 2**16


def count_words(
    texts: Iterable[str] | None = None,
    *,
    files: Paths | None = None,
    pretokenizer: Pretokenizer = "gpt2",
    special_tokens: Iterable[str] = (),
    executor: Executor | None = None,
    progress: bool | None = None,
    field: str = "text",
    encoding: str = "utf-8",
    errors: str = "strict",
    file_format: str | None = None,
) -> WordCounts:
    """Count the words of `texts` or of `files`, unfolded. Special tokens are cut out first.

    >>> dict(count_words(["to be or not to be"]))
    {' be': 2, ' not': 1, ' or': 1, ' to': 1, 'to': 1}
    """
    model = _splitting_model(pretokenizer, special_tokens)
    counting = Counting(model, Reader(field, encoding, errors, file_format))
    words = counting.run(texts, files, executor, progress)
    return WordCounts(words, pretokenizer=model.pretokenizer)


def count_bigrams(
    texts: Iterable[str] | None = None,
    *,
    files: Paths | None = None,
    special_tokens: Iterable[str] = (),
    executor: Executor | None = None,
    progress: bool | None = None,
    field: str = "text",
    encoding: str = "utf-8",
    errors: str = "strict",
    file_format: str | None = None,
) -> BigramCounts:
    """Count the pairs of neighbouring characters in scripts without spaces, overlaps included.

    >>> dict(count_bigrams(["你好，你好吗"]))
    {'你好': 2, '好吗': 1}
    """
    runs = Pattern(f"[{unicode.class_body(ELIGIBLE)}]+", keep_gaps=False)
    reader = Reader(field, encoding, errors, file_format)
    counting = Counting(_splitting_model(runs, special_tokens), reader, by_bigram=True)
    return BigramCounts(counting.run(texts, files, executor, progress))


def _splitting_model(pretokenizer: Any, special_tokens: Any) -> Model:
    model = special_model(token_list("special_tokens", special_tokens))
    return replace(model, pretokenizer=check_pretokenizer(pretokenizer))


def check_one_source(**sources: Any) -> None:
    given = [name for name, source in sources.items() if source is not None]
    if len(given) != 1:
        *others, last = sources
        raise BpetokError(
            f"The call has {' and '.join(given) or 'no corpus'}. Give one of {', '.join(others)} "
            f"or {last}. To use several, count each and add the counts."
        )


class _Piece(NamedTuple):
    """What a thread counts at a time."""

    batch: Batch
    tasks: Iterable[Task]
    continues: bool
    size: int  # for the progress bar


class _Counter:
    """One thread's scanner and tally."""

    def __init__(self, rules: Rules, by_bigram: bool, size: int) -> None:
        self._scanner = Scanner(rules)
        self.tally = Tally(min(size // 16, USUAL_WORDS), by_bigram=by_bigram)

    def count(self, piece: _Piece) -> None:
        scanner = self._scanner
        for task in piece.tasks:
            if scanner.rules.splits_in_python:
                for _ in scanner.blocks(piece.batch, task, piece.continues):
                    self._count_block()
                continue
            scanner.begin(piece.batch, task, piece.continues)
            while status := count_blocks(self.tally, scanner.scan):
                if status == NO_ROOM:
                    scanner.grow()
                else:
                    self._count_block()

    def _count_block(self) -> None:
        tally, scan = self.tally, self._scanner.scan
        tally.make_room(*room_for_block(tally.by_bigram, scan.count, scan.text.size))
        count_block(tally, scan)


@dataclass(frozen=True)
class Counting:
    """How to count: as a model cuts words, with all its special tokens. Workers get a copy."""

    model: Model
    reader: Reader
    by_bigram: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self.reader, self.by_bigram)

    @cached_property
    def rules(self) -> Rules:
        return Engine(self.model).rules(frozenset(self.model.literals), "splitting")

    def run(self, texts: Any, files: Paths | None, executor: Any, progress: Any) -> PackedWords:
        check_one_source(texts=texts, files=files)
        found = [] if files is None else self.reader.find(files)
        check_executor(executor, found)
        portions: Iterable[Portion]
        if files is None:
            portions, total = _batches(_stream(texts)), None
        else:
            portions, total = self.reader.shares(found, self.rules.last_cut), total_size(found)
        title = "Counting bigrams" if self.by_bigram else "Counting words"
        with progress_bar(title, total, enabled=progress) as advance:
            if executor is None:
                return self._count(portions, thread_count(), advance)
            return self._spread(portions, executor, advance)

    def _spread(
        self, portions: Iterable[Portion], executor: Executor, advance: Callable[[int], None]
    ) -> PackedWords:
        tally = Tally()
        with contextlib.closing(spread(self._count_on_worker, portions, executor)) as results:
            for words, size in results:
                tally.add(words)
                advance(size)
        return tally.words()

    def _count_on_worker(self, portion: Portion) -> tuple[PackedWords, int]:
        sizes: list[int] = []
        return self._count([portion], 1, sizes.append), sum(sizes)

    def _count(
        self, portions: Iterable[Portion], threads: int, advance: Callable[[int], None]
    ) -> PackedWords:
        rules = self.rules
        idle: list[_Counter] = []

        def work(pieces: Iterator[tuple[int, _Piece]]) -> None:
            try:
                counter = idle.pop()
            except IndexError:
                counter = _Counter(rules, self.by_bigram, size)
            for _, piece in pieces:
                counter.count(piece)
                advance(piece.size)
            idle.append(counter)

        # Only this thread draws on the portions, since a caller's iterator may be tied to it.
        for portion in portions:
            pieces, size = self._pieces(portion)
            share(pieces, work, 1 if rules.splits_in_python else min(threads, size // BLOCK_BYTES))
        tally = idle.pop().tally if idle else Tally()
        while idle:
            tally.add(idle.pop().tally.words())
        return tally.words()

    def _pieces(self, portion: Portion) -> tuple[Iterator[_Piece], int]:
        """A portion in pieces, each read when a thread asks for it, and its size."""
        if isinstance(portion, list):
            batch = Batch(portion)
            return self._task_pieces(batch), batch.size
        blocks = self.reader.blocks(portion, self.rules.last_cut, BLOCK_BYTES)
        size = sum(sys.maxsize if part.file.is_pipe else part.size for part in portion)
        return map(self._block_piece, blocks), size

    def _block_piece(self, block: Block) -> _Piece:
        batch = Batch(block.texts)
        return _Piece(batch, batch.tasks(self.rules), block.continues, block.size)

    def _task_pieces(self, batch: Batch) -> Iterator[_Piece]:
        done = 0
        for task in batch.tasks(self.rules):
            before, done = done, round(batch.progress(task) * batch.size)
            yield _Piece(batch, [task], False, done - before)


def _stream(texts: Any) -> Iterable[Any]:
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise TypeError(
            f"{wrong_type('texts', texts, 'an iterable of str')} Pass [text] for one text, "
            "files= for a path, or counts= to train on a mapping from word to count."
        )
    is_column = hasattr(texts, "ndim") or hasattr(texts, "to_pylist")
    return as_tuple("texts", texts) if is_column else texts


def _batches(texts: Iterable[Any]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for position, text in enumerate(texts):
        if type(text) is not str:
            text = check_text(f"The text at position {position}", text)
        batch.append(text)
        size += len(text) + OVERHEAD_BYTES
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch
