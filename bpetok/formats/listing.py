"""A vocabulary and its merges as the rows of a file, copied straight from the packed text."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bpetok import unicode
from bpetok.model.description import Model
from bpetok.model.vocabulary import Vocabulary
from bpetok.unicode.images import Places, places_of_runs

# Few enough that the places of their bytes stay in the processor's cache.
ROWS_AT_ONCE = 1024
DIGITS = 8  # of the highest number


class Column(NamedTuple):
    """Row i has `lengths[i]` bytes of `data`, from `starts[i]`."""

    data: bytes
    starts: Places
    lengths: Places

    def at(self, rows: Places) -> "Column":
        return Column(self.data, self.starts[rows], self.lengths[rows])


class Table(NamedTuple):
    """Each row is a cell from each column in turn. Bytes stand for a column of themselves."""

    length: int
    columns: tuple[Column | bytes, ...]
    brackets: bytes = b""  # of the JSON object or list whose members the rows are

    def parts(self, separator: bytes) -> Iterator[bytes]:
        """The rows, with the separator between them."""
        columns = [
            Column(c, np.zeros(self.length, np.intp), np.full(self.length, len(c)))
            if isinstance(c, bytes)
            else c
            for c in (separator, *self.columns)
        ]
        columns[0].lengths[:1] = 0
        data = np.frombuffer(b"".join(column.data for column in columns), np.uint8)
        offsets = np.cumsum([0, *(len(column.data) for column in columns[:-1])])
        for first in range(0, self.length, ROWS_AT_ONCE):
            rows = slice(first, first + ROWS_AT_ONCE)
            starts = np.column_stack([column.starts[rows] for column in columns]) + offsets
            lengths = np.column_stack([column.lengths[rows] for column in columns])
            yield data.take(places_of_runs(starts.ravel(), lengths.ravel())).tobytes()


def _as_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _tokens(vocabulary: Vocabulary, in_json: bool) -> Column:
    points = unicode.code_points(vocabulary.text)
    widths = np.repeat(np.arange(1, 5, dtype=np.uint8), np.diff([0, 0x80, 0x800, 2**16, 2**16 + 1]))
    if in_json:
        widths[:0x80] = [len(_as_json(chr(point))) for point in range(0x80)]
    places = np.zeros(len(points) + 1, np.intp)
    np.cumsum(widths.take(points, mode="clip"), out=places[1:])
    bounds = places[vocabulary.bounds]
    text = _as_json(vocabulary.text) if in_json else vocabulary.text
    return Column(text.encode(), bounds[:-1], np.diff(bounds))


def _numerals(vocabulary: Vocabulary) -> Column:
    powers = 10 ** np.arange(DIGITS, dtype=np.int32)
    digits = np.empty((len(vocabulary), DIGITS), np.uint8)
    for place, power in enumerate(powers[::-1]):
        digits[:, place] = vocabulary.numbers // power % 10 + ord("0")
    lengths = powers[1:].searchsorted(vocabulary.numbers, "right") + 1
    return Column(digits.tobytes(), np.arange(1, len(digits) + 1) * DIGITS - lengths, lengths)


def vocabulary_object(vocabulary: Vocabulary) -> Table:
    columns = b'"', _tokens(vocabulary, in_json=True), b'": ', _numerals(vocabulary)
    return Table(len(vocabulary), columns, b"{}")


def merge_list(model: Model) -> Table:
    lefts, rights = map(_tokens(model.vocabulary, in_json=True).at, model.merges.T[:2])
    return Table(len(model.merges), (b'["', lefts, b'", "', rights, b'"]'), b"[]")


def merge_lines(model: Model) -> bytes:
    lefts, rights = map(_tokens(model.vocabulary, in_json=False).at, model.merges.T[:2])
    return b"".join(Table(len(model.merges), (lefts, b" ", rights)).parts(b"\n"))
