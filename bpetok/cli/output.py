"""Results to standard output, and messages to standard error."""

import contextlib
import json
import os
import re
import sys
from typing import Any

import typer

from bpetok.display import escaped

# What a terminal would obey or reorder: controls other than tab and line ends, and bidi overrides.
_STEERING = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")
# Those that JSON leaves raw, with what some readers take for line ends, and what UTF-8 cannot hold.
_RAW_IN_JSON = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNDECODED = re.compile(r"[\udc80-\udcff]+")


def write(text: str) -> None:
    """Write UTF-8, whatever the locale, with line ends as they are. A closed pipe ends the run."""
    try:
        data = memoryview(text.encode("utf-8", "backslashreplace"))
        while data:  # unbuffered, as under PYTHONUNBUFFERED, a write may take only a part
            data = data[sys.stdout.buffer.write(data) :]
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes again as it exits, and would report the same failure.
        with contextlib.suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise typer.Exit from None
        raise OSError(error.errno, error.strerror, "standard output") from None


def write_text(text: str) -> None:
    """Write a user's text: exactly to a file or pipe, and without its controls to a terminal."""
    if sys.stdout.isatty():
        text = _STEERING.sub(lambda match: escaped(match[0]), text).removesuffix("\n") + "\n"
    write(text)


def legible(text: str) -> str:
    """A name or a message as one harmless line."""
    return escaped(as_utf8(text))


def as_utf8(text: str) -> str:
    """Read as UTF-8 the bytes of an argument or a file name that the locale could not decode."""
    return _UNDECODED.sub(lambda run: os.fsencode(run[0]).decode(errors="surrogateescape"), text)


def to_json(value: Any) -> str:
    text = as_utf8(json.dumps(value, ensure_ascii=False))
    return _RAW_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def write_json(value: Any) -> None:
    write(to_json(value) + "\n")


def write_rich(renderable: Any) -> None:
    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False, legacy_windows=False)
    with console.capture() as capture:
        console.print(renderable, crop=False)
    write(capture.get())


def say(message: str) -> None:
    """Write one line to standard error."""
    print(legible(re.sub(r"\s*\n\s*", " ", message.strip())), file=sys.stderr, flush=True)
