"""Compile a vocabulary and its merges into the tables that merge a word."""

from typing import Any

import numpy as np
import numpy.typing as npt

from bpetok.engine.contents import Contents
from bpetok.engine.tables import Strings, pair_table
from bpetok.kernels.cache import Lookup
from bpetok.kernels.junctions import FILTER_BITS, Junctions, find_junctions
from bpetok.kernels.merge import (
    ASKED,
    GROUP,
    LANE,
    LANE_BITS,
    NO_MERGE,
    UNKNOWN,
    WORD_END,
    Chains,
    Merger,
    merge_words,
)
from bpetok.kernels.pairs import ABSENT
from bpetok.kernels.utf8 import CONTINUATION, LEAD, PADDING
from bpetok.model.description import Model
from bpetok.native import I32, I64

# The code of an unknown symbol where that is an error. It never reaches the caller.
ERROR_CODE = -1
UTF8_BYTES = [*range(LEAD), *range(0xC2, 0xF5)]


def new_chains(capacity: int, met_unknown: int = 0) -> Chains:
    """Working space for words of up to this many bytes."""
    symbols, after, before, keys, stale = np.empty(
        (5, capacity + (GROUP + 2) * (LANE + 1)), np.int32
    )
    return Chains(
        symbols=symbols,
        after=after,
        before=before,
        keys=keys,
        stale=stale,
        asked=np.empty(3 * ASKED, np.int64),
        tree=np.empty(capacity // 8 + PADDING, np.int32),
        levels=np.empty(16, np.int32),
        members=np.empty(2 * GROUP, np.int32),
        queue=np.empty(4 * GROUP, np.int32),
        met_unknown=met_unknown,
    )


def variation(table: I32) -> int:
    """0 if a table counts up in ones, so that a kernel can add in place of reading it; else -1."""
    return 0 if (np.diff(table) == 1).all() else -1


def plain_merger(model: Model, contents: Contents) -> Merger:
    """A merger without shortcuts. It gives positions, and ERROR_CODE for an unknown symbol."""
    count = len(model.vocabulary)
    lefts, rights, results = model.merges.T
    byte_symbols = np.full(512, UNKNOWN, np.int32)
    single = np.flatnonzero(contents.is_text & (contents.widths == 1))
    # The shortest spelling comes last and wins: "A" over "<0x41>".
    single = single[np.argsort(-np.diff(model.vocabulary.bounds)[single], kind="stable")]
    data, bounds = contents.strings
    byte_symbols[data[bounds[single]] + 256 * contents.ends_word[single]] = single

    positions, points = (
        np.zeros((2, 0), np.int64) if model.unit == "byte" else _whole_characters(contents)
    )
    is_unit = ~np.isin(positions, results) | (model.unit == "character")
    inner, last = (is_unit & (contents.ends_word[positions] == flag) for flag in (False, True))
    return Merger(
        pairs=pair_table(lefts, rights, np.arange(len(results))),
        results=np.ascontiguousarray(results),
        results_vary=variation(results),
        codes_vary=-1,
        codes=np.append(np.arange(count, dtype=np.int32), np.int32(ERROR_CODE)),
        byte_symbols=byte_symbols,
        characters=_by_code_point(points[inner], positions[inner]),
        last_characters=_by_code_point(points[last], positions[last]),
        junctions=Junctions(
            whole=np.zeros(1 << FILTER_BITS - 3, np.uint8),
            partial=np.full(1 << 16, ABSENT, np.int32),
        ),
        marks_word_ends=bool(model.end_of_word),
        whole_characters=model.unit == "character",
        substitute=count,
    )


def merge_tokens(merger: Merger, contents: Contents, positions: I64) -> tuple[I32, I32, I32]:
    """Merge these tokens' own text. Returns the symbols, and each token's start and count there."""
    data, bounds = contents.strings
    starts, ends = bounds[positions], bounds[positions + 1]
    if contents.ends_word[positions].any():
        marks = [bytes([WORD_END]) * flag for flag in contents.ends_word[positions].tolist()]
        texts = map(contents.strings.at, positions.tolist())
        data, bounds = Strings.of([text + mark for text, mark in zip(texts, marks, strict=True)])
        starts, ends = bounds[:-1], bounds[1:]
    order = np.arange(len(positions), dtype=np.int32)
    found = Lookup(
        data=data,
        starts=starts.astype(np.int32),
        ends=ends.astype(np.int32),
        misses=order,
        direct=order,
        direct_count=len(order),
        answers=np.empty((ends - starts).sum(), np.int32),
        answer_starts=np.empty_like(order),
        answer_counts=np.empty_like(order),
    )
    chains = new_chains(int((ends - starts).max(initial=0)))
    merge_words(merger, chains, found)
    return found.answers, found.answer_starts, found.answer_counts


def merges_to_itself(merger: Merger, contents: Contents, positions: I64) -> npt.NDArray[np.bool_]:
    symbols, starts, counts = merge_tokens(merger, contents, positions)
    return np.asarray((counts == 1) & (symbols[starts] == positions))


def _unknown_bytes(model: Model, merger: Merger) -> npt.NDArray[np.bool_]:
    rows = merger.byte_symbols.reshape(2, 256)[: 2 if model.end_of_word else 1]
    return np.asarray((rows == UNKNOWN).any(axis=0))


def meets_unknown(model: Model, merger: Merger) -> bool:
    """Whether some text has a symbol outside the vocabulary."""
    return bool(_unknown_bytes(model, merger)[UTF8_BYTES].any())


def shows_unknown_at_edges(model: Model, merger: Merger) -> bool:
    """Whether a character with an unknown symbol always starts with an unknown byte.

    Where such a character is unknown as a whole, it must end with one too.
    """
    is_unknown = _unknown_bytes(model, merger)
    if model.unit == "character":
        return bool(
            is_unknown[CONTINUATION:].all() or not is_unknown[UTF8_BYTES[CONTINUATION:]].any()
        )
    return not is_unknown[CONTINUATION:LEAD].any()


def join_at_unknown(model: Model, merger: Merger) -> None:
    """Allow no cut and no shortcut beside an unknown byte."""
    is_unknown, partial = _unknown_bytes(model, merger), merger.junctions.partial.reshape(256, 256)
    is_unknown[UTF8_BYTES[-1] + 1 :] = False  # these are markers
    partial[is_unknown, :] = partial[:, is_unknown] = 0


def spells_its_merges(model: Model, contents: Contents) -> bool:
    """Whether each merge's text is that of its halves.

    That fails where merges build a string with another meaning, such as "<0x41>" or "</w>".
    """
    lefts, rights, results = contents.widths[model.merges.T]
    return bool((lefts + rights == results).all() and (lefts * rights).all())


def add_shortcuts(model: Model, contents: Contents, merger: Merger) -> None:
    """Find where words can be cut, and the characters that need not be merged from bytes."""
    merges = np.ascontiguousarray(model.merges)
    find_junctions(merger.junctions, merges.ravel(), *contents.strings)
    if not model.end_of_word:
        merger.ascii_keys = _ascii_keys(merges, merger.byte_symbols[:128], len(model.vocabulary))
    if model.unit != "byte":
        return
    positions, points = _whole_characters(contents)
    # One more than the highest rank that goes into each short token, and its first use as a half.
    ready = np.zeros(len(model.vocabulary), np.int64)
    ranks = np.flatnonzero(contents.widths[merges[:, 2]] <= 4)
    lefts, rights, results = merges[ranks].T
    for _ in range(3):
        np.maximum.at(ready, results, np.max([ranks + 1, ready[lefts], ready[rights]], axis=0))
    first_use = np.full(len(ready), ABSENT)
    for half in merges[:, :2].T:
        np.minimum.at(first_use, half, np.arange(len(merges)))
    usable = merges_to_itself(merger, contents, positions) & ~contents.ends_word[positions]
    usable &= ready[positions] <= first_use[positions]
    merger.characters = _by_code_point(points[usable], (ready[positions] << 32 | positions)[usable])


def _ascii_keys(merges: I32, symbols: I32, count: int) -> I32:
    byte_of = np.full(count + 1, -1, np.int16)
    byte_of[symbols] = range(128)
    lefts, rights = byte_of[merges[:, 0]], byte_of[merges[:, 1]]
    ranks = np.flatnonzero((lefts | rights) >= 0)
    keys = np.full((128, 256), NO_MERGE, np.int32)
    keys[rights[ranks], lefts[ranks]] = ranks << LANE_BITS
    return keys.ravel()


def _whole_characters(contents: Contents) -> tuple[I64, I64]:
    """The positions of the tokens that are one character of several bytes, and its code point."""
    data, bounds = contents.strings
    lengths = np.searchsorted([LEAD, 0xE0, 0xF0], data[bounds[:-1]], "right") + 1
    positions = np.flatnonzero(contents.is_text & (contents.widths == lengths) & (lengths > 1))
    packed = data.tobytes()
    found = []
    for position, start, end in np.column_stack(
        [positions, bounds[positions], bounds[positions + 1]]
    ).tolist():
        text = packed[start:end].decode(errors="surrogateescape")
        if len(text) == 1:
            found.append((position, ord(text)))
    table = np.array(found, np.int64).reshape(-1, 2)
    return table[:, 0], table[:, 1]


def _by_code_point(points: npt.NDArray[Any], entries: npt.NDArray[Any]) -> I64:
    table = np.full(points.max(initial=-1) + 2, UNKNOWN, np.int64)
    table[points] = entries
    return table
