"""The one reader of text, JSON Lines and Parquet files.

    paths --find--> files --shares--> shares --blocks--> blocks of text

A *share* is a worker's portion: some whole files, or a part of a large one. A *block* is what is
in memory at one time.
"""

import codecs
import dataclasses
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TypeAlias

from bpetok.corpus.files import InputFile, Paths
from bpetok.corpus.finding import find_files
from bpetok.corpus.json_lines import read_json_lines
from bpetok.corpus.parquet import read_parquet, row_group_sizes
from bpetok.corpus.parts import Part
from bpetok.corpus.plain_text import LastCut, last_byte_cut, read_text
from bpetok.errors import BpetokError, check_choice, check_text, quoted, warn

Share: TypeAlias = tuple[Part, ...]

FILE_FORMATS = ("text", "jsonl", "parquet")
BLOCK_BYTES = 2**22
SHARE_BYTES = 2**25
# What a file or a text counts for besides its contents, so that empty ones also fill a block.
OVERHEAD_BYTES = 64
# How much is read to tell a binary file, or to find a cut near the end of a share.
SAMPLE_BYTES = 8192

_SUFFIX_FORMATS = {
    ".jsonl": "jsonl",
    ".jsonlines": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}
# Each with the protocol under which fsspec opens it.
_ARCHIVES = {".tar": "tar", ".tgz": "tar", ".zip": "zip"}


@dataclasses.dataclass
class Block:
    """Documents in order. Only the first and the last can be pieces of a longer one."""

    texts: list[str]
    sources: list[tuple[InputFile, int]]  # each file in turn, with the number of its texts
    size: int  # the stored bytes that were read for it, for a progress bar
    volume: int  # about the bytes that its texts take in memory
    continues: bool = False  # the first text does not start its document
    unfinished: bool = False  # the last text does not end its document


@dataclasses.dataclass(frozen=True)
class Reader:
    """How files are read. A reader can be sent to a worker.

    `file_format` is "text", "jsonl" or "parquet"; by default each file's name decides.
    """

    field: str = "text"
    encoding: str = "utf-8"
    errors: str = "strict"
    file_format: str | None = None

    def __post_init__(self) -> None:
        check_text("field", self.field)
        check_choice("errors", self.errors, ("strict", "replace"))
        if self.file_format is not None:
            check_choice("file_format", self.file_format, FILE_FORMATS)
        try:
            "".encode(check_text("encoding", self.encoding))
        except LookupError:
            raise BpetokError(
                f"There is no text encoding named {quoted(self.encoding)}. "
                'Give one of Python\'s, such as "utf-8", "latin-1" or "utf-16".'
            ) from None
        object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name.removesuffix("-sig"))

    def format_of(self, file: InputFile) -> str:
        # Published corpora name their lines ".json.gz"; a bare ".json" is more often a document.
        usual = "jsonl" if file.suffix == ".json" and file.compression else "text"
        if file.path.lower().endswith(".parquet.gzip"):  # pandas' manual; the codec is inside
            usual = "parquet"
        return self.file_format or _SUFFIX_FORMATS.get(file.suffix, usual)

    def find(self, paths: Paths) -> list[InputFile]:
        """The files to read. Binary files in a folder are left out, with a warning."""
        return self.readable(find_files(paths))

    def readable(self, files: list[InputFile]) -> list[InputFile]:
        """The files that are not binary. A warning names the others."""
        files, binary = self.without_binary(files)
        if binary:
            more = f" and {len(binary) - 10:,} more" if len(binary) > 10 else ""
            names = ", ".join(binary[:10]) + more
            if not files:
                raise BpetokError(
                    f"Every input file is binary: {names}. Give text, JSON Lines or Parquet."
                )
            warn(f"Skipped as binary: {names}.")
        return files

    def without_binary(self, files: list[InputFile]) -> tuple[list[InputFile], list[str]]:
        """The files that are not binary, and the names of the others."""
        kept, binary = [], []
        for file in files:
            if self._is_binary(file):
                binary.append(file.name)
            else:
                kept.append(file)
        return kept, binary

    def _is_binary(self, file: InputFile) -> bool:
        """Whether a file that was not asked for by name has a NUL near its start, as in git."""
        if file.named or self.format_of(file) != "text":
            return False
        with file.open() as (stream, _):
            sample = stream.read(SAMPLE_BYTES)
        # UTF-16 is full of zero bytes, but it is text, so it gets an error that names the cause.
        if sample.startswith((codecs.BOM_LE, codecs.BOM_BE)):
            return False
        return sample.startswith(b"%PDF-") or "\0" in sample.decode(self.encoding, "replace")

    def shares(
        self, files: Iterable[InputFile], last_cut: LastCut, share_bytes: int | None = None
    ) -> list[Share]:
        """Divide files into portions of about `share_bytes` that can be read independently."""
        share_bytes = share_bytes or SHARE_BYTES
        shares: list[list[Part]] = []
        room = 0
        for file in files:
            for part in self._parts(file, last_cut, share_bytes):
                if part.start or part.size + OVERHEAD_BYTES > room:
                    shares.append([])
                    room = share_bytes
                shares[-1].append(part)
                room -= part.size + OVERHEAD_BYTES
        return [tuple(share) for share in shares]

    def _parts(self, file: InputFile, last_cut: LastCut, share_bytes: int) -> list[Part]:
        file_format = self.format_of(file)
        if file.size <= share_bytes or not file.seekable:
            return [Part(file, file.size)]
        if file_format == "parquet":
            return _row_group_parts(file, share_bytes)
        if self.encoding != "utf-8":
            return [Part(file, file.size)]
        starts = [0]
        with file.open() as (stream, _):
            for offset in range(share_bytes, file.size, share_bytes):
                if offset > starts[-1]:
                    stream.seek(offset)
                    if file_format == "jsonl":
                        start = offset + len(stream.readline())
                    else:
                        sample = stream.read(min(SAMPLE_BYTES, share_bytes))
                        start = offset + last_byte_cut(sample, last_cut)
                    if offset < start < file.size:
                        starts.append(start)
        parts = [Part(file, stop - start, start, stop) for start, stop in pairwise(starts)]
        return [*parts, Part(file, file.size - starts[-1], starts[-1])]

    def blocks(
        self, share: Iterable[Part], last_cut: LastCut, block_bytes: int | None = None
    ) -> Iterator[Block]:
        """Read a share in blocks of about `block_bytes`, or more where no cut is allowed."""
        block_bytes = block_bytes or BLOCK_BYTES
        gathered: Block | None = None
        for part in share:
            for block in self._read(part, last_cut, block_bytes):
                if gathered is None:
                    gathered = block
                else:
                    gathered.texts += block.texts
                    gathered.sources += block.sources
                    gathered.size += block.size
                    gathered.volume += block.volume
                    gathered.unfinished = block.unfinished
                held = gathered.volume + OVERHEAD_BYTES * len(gathered.texts)
                if held >= block_bytes // 2 or gathered.unfinished:
                    yield gathered
                    gathered = None
        if gathered is not None and gathered.texts:
            yield gathered

    def _read(self, part: Part, last_cut: LastCut, block_bytes: int) -> Iterator[Block]:
        file_format = self.format_of(part.file)
        if file_format == "text":
            _check_no_archive(part.file)
            for piece in read_text(part, self.encoding, self.errors, last_cut, block_bytes):
                text, size, continues, unfinished = piece
                yield Block([text], [(part.file, 1)], size, len(text), continues, unfinished)
            return
        if file_format == "jsonl":
            batches = read_json_lines(part, self.field, self.encoding, self.errors, block_bytes)
        else:
            batches = read_parquet(part, self.field, self.errors, block_bytes)
        for texts, size, volume in batches:
            yield Block(texts, [(part.file, len(texts))], size, volume)


def _check_no_archive(file: InputFile) -> None:
    """A tar of text files is valid UTF-8, so its headers would otherwise pass for text."""
    if protocol := _ARCHIVES.get(file.suffix):
        raise BpetokError(
            f"{file.name} is an archive. Unpack it, or read the files in it with the path "
            f'"{protocol}://**::{file.name}".'
        )


def _row_group_parts(file: InputFile, share_bytes: int) -> list[Part]:
    sizes = row_group_sizes(file)
    total = max(sum(sizes), 1)
    parts, start, held = [], 0, 0
    for stop, size in enumerate(sizes, 1):
        held += size
        if held >= share_bytes or stop == len(sizes):
            parts.append(Part(file, file.size * held // total, start, stop))
            start, held = stop, 0
    return parts


def total_size(files: Iterable[InputFile]) -> int | None:
    """The stored bytes of some files, or None if a pipe is among them."""
    sizes = [None if file.is_pipe else file.size for file in files]
    return None if None in sizes else sum(filter(None, sizes))
