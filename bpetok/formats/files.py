"""What every format needs of a file: its lines, its JSON, and errors that say where."""

import codecs
import contextlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bpetok.errors import BpetokError, quoted
from bpetok.formats.listing import Table
from bpetok.formats.nodes import Node
from bpetok.limits import MAX_FILE_BYTES
from bpetok.model.entries import EntryError, split_at_spaces
from bpetok.storage import atomic_path

_JSON_MEMBER = re.compile(rb'\s*\{\s*"(?:[^"\\\r\n]|\\.)*+"\s*:')


class FileError(BpetokError):
    """A fault whose message already names its file."""


def fault(path: Path, message: str, line: int | None = None) -> FileError:
    return FileError(f"{path}{'' if line is None else f', line {line}'}: {message}")


@contextlib.contextmanager
def blame(path: Path, part: str | None = None, lines: Sequence[int] = ()) -> Iterator[None]:
    """Name the file in any `BpetokError`, or only in those about one `part` of a tokenizer.

    `lines` gives the line of each entry of that part.
    """
    try:
        yield
    except FileError:
        raise
    except BpetokError as error:
        if part is None:
            raise fault(path, str(error)) from None
        if isinstance(error, EntryError) and error.part == part:
            line = lines[error.position] if error.position < len(lines) else None
            raise fault(path, str(error), line) from None
        raise


def read_bytes(path: Path) -> bytes:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise fault(
            path,
            f"The file has {size:,} bytes, and bpetok reads at most {MAX_FILE_BYTES:,}. "
            "Check that it is the right file.",
        )
    return path.read_bytes()


def decode(path: Path, data: bytes) -> str:
    """The text of a file, without a BOM and with every line end as LF."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise fault(
            path,
            f"The byte 0x{error.object[error.start]:02X} is not UTF-8. If this is the right "
            "file, and a whole one, save it again as UTF-8.",
            error.object.count(b"\n", 0, error.start) + 1,
        ) from None
    if not text or text.isspace():
        raise fault(path, "The file is empty. Save or download it again.", 1)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


class Columns(NamedTuple):
    lefts: list[str]
    rights: list[str]
    lines: Sequence[int]  # the line of each row


def two_columns(path: Path, text: str, wanted: str) -> Columns:
    """The two fields of each line that is not blank. Only LF ends one: a token may hold U+2028.

    `wanted` says what a line should be.
    """
    lines = text.strip("\n").split("\n")
    first = len(text) - len(text.lstrip("\n")) + 1
    if (fields := split_at_spaces(lines)) and all(fields):
        return Columns(fields[::2], fields[1::2], range(first, first + len(lines)))
    fields, numbers = [], []
    for number, line in enumerate(lines, first):
        own = [field for field in line.split(" " if " " in line else "\t") if field]
        if len(own) == 2:
            fields += own
            numbers.append(number)
        elif line.strip(" \t"):
            raise wrong_line(path, line, wanted, number)
    return Columns(fields[::2], fields[1::2], numbers)


def wrong_line(path: Path, line: str, wanted: str, number: int) -> FileError:
    advice = "Check that this is the right file, and that it is not cut off."
    return fault(path, f"{quoted(line)} is not {wanted}. {advice}", number)


def starts_json_object(data: bytes) -> bool:
    """Whether the file opens with a member of an object. A line of tokens may be "{" or '{"'."""
    return _JSON_MEMBER.match(data.removeprefix(codecs.BOM_UTF8)) is not None


def parse_json(path: Path, data: bytes) -> Node:
    text = decode(path, data)
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        text = text.rstrip()
        cut_off = text.lstrip().startswith("{") and (text[-1] != "}" or error.pos >= len(text))
        advice = "It seems cut off; save or download it again." if cut_off else "Check the file."
        message = f"This is not valid JSON ({error.msg}: column {error.colno}). {advice}"
        raise fault(path, message, error.lineno) from None
    except RecursionError:
        raise fault(
            path, "The JSON is nested too deeply. Check that this is the right file."
        ) from None
    except ValueError as error:
        raise fault(path, str(error)) from None
    if not isinstance(value, dict):
        raise fault(path, f"The JSON is {quoted(value)}, not an object. Check the file.", 1)
    return Node(value)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise BpetokError(f"The key {quoted(key)} appears twice in one object. Remove one.")
    return mapping


def json_text(value: Any, levels: int) -> Iterator[bytes]:
    """JSON, in parts. Each member of the outer `levels` has a line, so changes show as diffs."""
    encode = json.JSONEncoder(ensure_ascii=False).encode

    def parts(value: Any, depth: int) -> Iterator[bytes]:
        margin = b"\n" + b"  " * depth
        if isinstance(value, Table):
            yield value.brackets[:1] + (margin + b"  ") * bool(value.length)
            yield from value.parts(b",%b  " % margin)
            yield margin * bool(value.length) + value.brackets[1:]
        elif depth == levels or not (value and isinstance(value, dict | list | tuple)):
            yield encode(value).encode()
        else:
            is_object = isinstance(value, dict)
            opening, closing = (b"{", b"}") if is_object else (b"[", b"]")
            for key in value:
                yield opening + margin + (f"  {encode(key)}: ".encode() if is_object else b"  ")
                yield from parts(value[key] if is_object else key, depth + 1)
                opening = b","
            yield margin + closing

    yield from parts(value, 0)
    yield b"\n"


def write_texts(texts: Mapping[Path, Iterable[bytes]]) -> None:
    """Write files from their parts. None takes an old file's place until all are written."""
    with contextlib.ExitStack() as stack:
        for path, parts in texts.items():
            with stack.enter_context(atomic_path(path)).open("wb") as file:
                file.writelines(parts)
