"""Counting the tokens of files."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from bpetok.corpus.encoding import DocumentEncoder
from bpetok.corpus.files import InputFile
from bpetok.corpus.reading import Reader, Share, total_size
from bpetok.corpus.spreading import check_executor, spread
from bpetok.progress import progress_bar

if TYPE_CHECKING:
    from bpetok.tokenizer import BpeTokenizer

_NO_CODES = np.empty(0, np.int32)


@dataclass(frozen=True, eq=False)
class TokenCount:
    documents: int = 0
    tokens: int = 0
    # These two are filled only in a detailed count.
    text_bytes: int = 0  # as UTF-8
    codes_used: npt.NDArray[np.int32] = field(default_factory=lambda: _NO_CODES)


def total_of(counts: Sequence[TokenCount]) -> TokenCount:
    if len(counts) == 1:
        return counts[0]
    return TokenCount(
        sum(count.documents for count in counts),
        sum(count.tokens for count in counts),
        sum(count.text_bytes for count in counts),
        distinct(np.concatenate([_NO_CODES, *(count.codes_used for count in counts)])),
    )


def distinct(numbers: npt.NDArray[Any]) -> npt.NDArray[np.int32]:
    """What `numpy.unique` gives for codes or characters, many times as fast."""
    seen = np.zeros(int(numbers.max(initial=0)) + 1, np.bool_)
    seen[numbers] = True
    return np.flatnonzero(seen).astype(np.int32)


def count_tokens(
    tokenizer: "BpeTokenizer",
    files: list[InputFile],
    reader: Reader,
    *,
    executor: Executor | None = None,
    detailed: bool = False,
) -> list[TokenCount]:
    """A count for each file. A document counts as `len(encode(text))`."""
    check_executor(executor, files)
    encoder = DocumentEncoder(tokenizer)
    shares = reader.shares(files, encoder.last_cut)
    # By identity, as a file that is named twice is counted twice.
    counts: dict[int, list[TokenCount]] = {id(file): [] for file in files}
    with progress_bar("Counting", total_size(files)) as advance:
        job = functools.partial(
            _count_share, encoder, reader, detailed, None if executor else advance
        )
        for share, results in zip(shares, spread(job, shares, executor), strict=True):
            for part, count in zip(share, results, strict=True):
                counts[id(part.file)].append(count)
                if executor:
                    advance(part.size)
    return list(map(total_of, counts.values()))


def _count_share(
    encoder: DocumentEncoder,
    reader: Reader,
    detailed: bool,
    advance: Callable[[int], None] | None,
    share: Share,
) -> list[TokenCount]:
    """A count for each part of a share."""
    counts: dict[int, list[TokenCount]] = {id(part.file): [] for part in share}
    for block, (values, offsets, _) in encoder.blocks(reader, share):
        stop = 0
        for file, texts in block.sources:
            start, stop = stop, stop + texts
            documents = texts - (block.continues and start == 0)
            codes = values[offsets[start] : offsets[stop]]
            count = TokenCount(documents, len(codes))
            if detailed:
                size = sum(len(t.encode(errors="surrogatepass")) for t in block.texts[start:stop])
                count = TokenCount(documents, len(codes), size, distinct(codes))
            counts[id(file)].append(count)
        if advance:
            advance(block.size)
    return list(map(total_of, counts.values()))
