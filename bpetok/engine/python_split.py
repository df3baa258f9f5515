"""Split a block in Python: with MeCab, a user's function, or a pattern that did not compile."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from bpetok import unicode
from bpetok.engine.tables import Strings
from bpetok.errors import BpetokError, check_text, quoted, wrong_type
from bpetok.kernels.utf8 import ADDED, ADDED_BYTES, CONTINUATION, LEAD
from bpetok.native import I64, U8
from bpetok.pretokenizers.kinds import Split, WordFunction

_MARKERS = re.compile(rb"(\xff|\xfe....)", re.DOTALL)


class UnplacedWordError(BpetokError):
    """A pretokenizer gave a word that does not stand in the text, so it has no offsets."""


def split_block(
    data: U8, splits: tuple[Split, ...] | WordFunction, origins: I64 | None
) -> tuple[Strings, I64 | None]:
    """A block's words and markers side by side, and the origins of their bytes."""
    if callable(splits):
        return _split_by_function(data, splits, origins)
    return _split_by_patterns(data, splits, origins)


def _split_by_patterns(
    data: U8, splits: tuple[Split, ...], origins: I64 | None
) -> tuple[Strings, I64 | None]:
    from bpetok.patterns.backtracking import split_spans

    markers = (data >= ADDED).nonzero()[0]
    marker_ends = markers + np.where(data[markers] == ADDED, ADDED_BYTES, 1)
    text_starts = np.concatenate([[0], marker_ends])
    text_ends = np.concatenate([markers, [len(data)]])
    has_text = text_starts < text_ends
    block, starts, ends = data.tobytes(), text_starts[has_text], text_ends[has_text]
    for split in splits:
        starts, ends = split_spans(block, starts, ends, split.regex, split.behavior, split.invert)
    # Put the markers among the words. A stable sort merges two sorted runs in one pass.
    starts, bounds = np.concatenate([starts, markers]), np.concatenate([ends, text_starts])
    starts.sort(kind="stable")
    bounds.sort(kind="stable")
    dropped = starts - bounds[:-1]
    if not np.count_nonzero(dropped):
        return Strings(data, bounds), origins
    shifts = dropped.cumsum()
    sources = shifts.repeat(bounds[1:] - starts)
    sources += np.arange(len(sources))
    bounds[1:] -= shifts
    return Strings(data[sources], bounds), None if origins is None else origins[sources]


def _split_by_function(
    data: U8, function: WordFunction, origins: I64 | None
) -> tuple[Strings, I64 | None]:
    words: list[bytes] = []
    starts: list[int] = []  # in characters, where a marker is one
    place = 0
    for index, piece in enumerate(_MARKERS.split(data.tobytes())):
        if index % 2:
            words.append(piece)
            starts.append(place)
            place += 1
        elif piece:
            text = piece.decode()
            found = _checked_words(function(text))
            words += _encoded(found)
            if origins is not None:
                starts += [place + start for start in _places(text, found)]
            place += len(text)
    strings = Strings.of(words)
    if origins is None or not words:
        return strings, None
    characters = np.cumsum(strings.data[: strings.bounds[-1]] & LEAD != CONTINUATION) - 1
    shifts = np.repeat(starts - characters[strings.bounds[:-1]], np.diff(strings.bounds))
    return strings, origins[data & LEAD != CONTINUATION][characters + shifts]


def _checked_words(result: Any) -> list[str]:
    if isinstance(result, str | bytes) or not isinstance(result, Iterable):
        raise wrong_type("What the pretokenizer returns", result, "a list of str")
    words = list(result)
    if set(map(type, words)) - {str}:
        words = [check_text("Each word that the pretokenizer returns", word) for word in words]
    return list(filter(None, words))


def _encoded(words: list[str]) -> list[bytes]:
    try:
        return list(map(str.encode, words))
    except UnicodeEncodeError:
        return [unicode.without_surrogates(word).encode() for word in words]


def _places(text: str, words: list[str]) -> list[int]:
    places, end = [], 0
    for word in words:
        places.append(text.find(word, end))
        if places[-1] < 0:
            raise UnplacedWordError(
                f"The pretokenizer gave the word {quoted(word)}, which does not stand in the text "
                "after the words before it. For offsets, it must return the text's pieces in order."
            )
        end = places[-1] + len(word)
    return places
