"""Documents from JSON Lines."""

import functools
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import numpy as np

from bpetok.corpus.parts import Part, Records, bad_byte, line_at, missing_field, not_text
from bpetok.errors import BpetokError, quoted


def read_json_lines(
    part: Part, field: str, encoding: str, errors: str, chunk_bytes: int
) -> Iterator[Records]:
    """Yield the texts of some lines at a time."""
    lines_before, offset = 0, part.start

    def line_by_line(data: bytes) -> Iterator[str]:
        start = offset
        for index, line in enumerate(io.BytesIO(data), lines_before):
            try:
                yield from _parse_line(line, field, errors)
            except ValueError as error:
                place = f"{part.file.name}, line {line_at(part.file, part.start, encoding) + index}"
                if isinstance(error, UnicodeDecodeError):
                    raise bad_byte(f"{place}, offset {start + error.start}", error) from None
                raise BpetokError(f"{place}: {error}") from None
            start += len(line)

    for data, used in _whole_lines(part.utf8_chunks(chunk_bytes, encoding, errors)):
        texts = _parse_all(data, field)
        lines = len(texts) or data.count(b"\n")
        yield Records(texts or list(line_by_line(data)), used, len(data))
        lines_before, offset = lines_before + lines, offset + len(data)


def _whole_lines(chunks: Iterable[tuple[bytes, int]]) -> Iterator[tuple[bytes, int]]:
    """The same bytes, cut only at the ends of lines."""
    unfinished: list[bytes] = []
    for chunk, used in chunks:
        if end := chunk.rfind(b"\n") + 1:
            yield b"".join([*unfinished, memoryview(chunk)[:end]]), used
            unfinished = [chunk[end:]]
        else:
            unfinished.append(chunk)
            yield b"", used
    if any(unfinished):
        yield b"".join(unfinished), 0


def _parse_all(data: bytes, field: str) -> list[str]:
    """The text of each line, from one call of the parser; or none, if any line is odd."""
    try:
        records = _decoder(field).decode_lines(data)
    except (ValueError, RecursionError):
        return []
    # msgspec takes any whitespace between objects, so that each has its own line is checked here.
    view = np.frombuffer(data, np.uint8)
    firsts = view[np.flatnonzero(view[:-1] == ord("\n")) + 1]
    if len(records) != len(firsts) + 1 or (firsts != ord("{")).any() or data[0] != ord("{"):
        return []
    return [record.text for record in records]


def _parse_line(line: bytes, field: str, errors: str) -> Iterable[str]:
    try:
        return [_decoder(field).decode(line).text]
    except (ValueError, RecursionError):
        return _parse_leniently(line, field, errors)


@functools.cache
def _decoder(field: str) -> "msgspec.json.Decoder[Any]":
    """It builds only the field, as `.text`. A key that needs escaping raises ValueError."""
    record = msgspec.defstruct("Record", [("text", str)], rename={"text": field}, gc=False)
    return msgspec.json.Decoder(record)


def _parse_leniently(line: bytes, field: str, errors: str) -> Iterator[str]:
    """Read a line that msgspec refused, or say what is wrong with it.

    Real files have blank lines, BOMs and CR line ends, and Python writes NaN and lone surrogates.
    """
    for source in line.decode("utf-8", errors).removeprefix("\ufeff").rstrip("\n").split("\r"):
        if not source.strip():
            continue
        try:
            record = json.loads(source)
        except json.JSONDecodeError as error:
            raise BpetokError(
                f"this is not JSON ({error.msg}: column {error.colno}). "
                "Each line must be one whole object."
            ) from None
        except RecursionError:
            raise BpetokError("this JSON is nested too deeply to read.") from None
        if not isinstance(record, dict):
            raise BpetokError(
                f'{quoted(source)} is not an object. Write each line as {{{quoted(field)}: "..."}}.'
            )
        if field not in record:
            raise BpetokError(missing_field(field, record))
        if not isinstance(record[field], str):
            raise BpetokError(not_text(field, json.dumps(record[field])[:40]))
        yield record[field]
