"""What the readers of all formats share: a stretch of one file, its bytes, and messages."""

import codecs
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from bpetok.corpus.files import InputFile
from bpetok.errors import BpetokError, quoted


class Records(NamedTuple):
    """The texts of some lines or rows."""

    texts: list[str]
    size: int  # the stored bytes that they used up
    volume: int  # about their bytes in memory


@dataclass(frozen=True)
class Part:
    """A file from `start` to `stop`: in bytes, or in row groups for Parquet."""

    file: InputFile
    size: int  # its share of the file's stored bytes
    start: int = 0
    stop: int | None = None  # None is the end of the file

    def chunks(self, chunk_bytes: int) -> Iterator[tuple[bytes, int]]:
        """Yield the decompressed bytes, each chunk with the stored bytes that it used up."""
        with self.file.open() as (stream, stored):
            if self.start:
                stream.seek(self.start)
            left = sys.maxsize if self.stop is None else self.stop - self.start
            reported = 0
            while left and (chunk := stream.read(min(chunk_bytes, left))):
                left -= len(chunk)
                if stream is stored or self.file.is_pipe:
                    used = len(chunk)
                else:
                    used = stored.tell() - reported
                reported += used
                yield chunk, used
                if self.file.is_pipe and len(chunk) < chunk_bytes:
                    break  # a terminal would wait for a second Ctrl-D

    def utf8_chunks(
        self, chunk_bytes: int, encoding: str, errors: str
    ) -> Iterator[tuple[bytes, int]]:
        """Like `chunks`, in UTF-8. A file that is said to be UTF-8 already is not checked here."""
        chunks = self.chunks(max(chunk_bytes, len(codecs.BOM_UTF8)))
        if encoding == "utf-8":
            yield from chunks
            return
        decoder = codecs.getincrementaldecoder(encoding)(errors)
        offset = size = 0
        try:
            for chunk, used in chain(chunks, [(b"", 0)]):
                offset, size = offset + len(chunk), size + used
                if text := decoder.decode(chunk, final=not chunk):
                    yield text.encode(), size
                    size = 0
        except UnicodeDecodeError as error:
            raise self.bad_byte_before(offset, error, encoding) from None
        except UnicodeError as error:
            raise BpetokError(
                f"{self.file.name} is not in {encoding} ({error}). Give the file's own encoding."
            ) from None

    def bad_byte_before(self, end: int, error: UnicodeDecodeError, encoding: str) -> BpetokError:
        """The message for an error in bytes that end at the offset `end`."""
        offset = end - len(error.object) + error.start
        line = "" if self.file.is_pipe else f"line {line_at(self.file, offset, encoding)}, "
        return bad_byte(f"{self.file.name}, {line}offset {offset}", error)


def line_at(file: InputFile, offset: int, encoding: str) -> int:
    """The number of the line that holds a byte. It rereads the file, so it is for errors only."""
    before = Part(file, offset, stop=offset).utf8_chunks(2**20, encoding, "replace")
    return 1 + sum(chunk.count(b"\n") for chunk, _ in before)


def bad_byte(place: str, error: UnicodeDecodeError) -> BpetokError:
    data = error.object[error.start :]
    problem = f"{place}: byte 0x{data[0]:02X} is not valid {error.encoding.upper()}."
    if data.startswith((codecs.BOM_LE, codecs.BOM_BE)):
        return BpetokError(f'{problem} It starts like UTF-16, so try encoding="utf-16".')
    if error.encoding == "utf-8" and b"\0" in error.object:
        return BpetokError(
            f"{problem} The file also has zero bytes, so it seems to be binary. Give a text file, "
            "or end its name with the suffix of its format, such as .gz or .parquet."
        )
    return BpetokError(
        f'{problem} Give the file\'s encoding, such as encoding="cp1252", or read bad bytes as '
        'U+FFFD with errors="replace".'
    )


def missing_field(field: str, fields: Iterable[str]) -> str:
    present = ", ".join(map(quoted, list(fields)[:20])) or "none"
    return f"there is no field {quoted(field)}. Choose one with field= (found: {present})."


def not_text(field: str, found: str) -> str:
    return f"{quoted(field)} is {found}, not text. Mend the file, or choose another field=."
