"""Decompressing a file as it is read.

fsspec's registry of codecs is not used: it can pick `zstandard`, whose reader takes a file that is
cut off for a whole one.
"""

import contextlib
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import IO, Any

from bpetok.errors import BpetokError, import_extra

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
# Each suffix with its module, all of which have the same `open`.
CODECS = {
    ".bz2": "bz2",
    ".gz": "gzip",
    ".lz4": "lz4.frame",
    ".lzma": "lzma",
    ".xz": "lzma",
    ".zst": _ZSTD,
}
_IN_THE_EXTRA = ("backports.zstd", "lz4.frame")
# Published dumps are made with `zstd --long=31`, which is beyond the reader's default.
_ZSTD_WINDOW_BITS = 31


@contextlib.contextmanager
def decompressed(stored: Any, suffix: str, name: str) -> Iterator[IO[bytes]]:
    """Yield the contents of a compressed stream. `name` is the file's, for messages."""
    module = CODECS[suffix]
    is_extra = module in _IN_THE_EXTRA
    codec = import_extra(module, "codecs", f"Reading {name}") if is_extra else import_module(module)
    options = {}
    if module == _ZSTD:
        options["options"] = {codec.DecompressionParameter.window_log_max: _ZSTD_WINDOW_BITS}
    try:
        if not stored.peek(1):
            raise EOFError("it is empty")  # which gzip alone would let pass
        with codec.open(stored, "rb", **options) as stream:
            yield stream
    except Exception as error:  # the codecs' errors have no other base in common
        if not is_about_contents(error):
            raise
        raise BpetokError(
            f"{name} is cut off, damaged, or not in {suffix} format ({error}). "
            "Fetch it again, or correct its name."
        ) from None


def is_about_contents(error: Exception) -> bool:
    """Whether a parser's error blames the bytes, and not the disk, the network or the memory."""
    is_explained = isinstance(error, BpetokError | ConnectionError | MemoryError)
    return not (is_explained or getattr(error, "errno", None))
