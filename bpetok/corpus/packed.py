"""The files of a packed corpus, and opening them.

NAME.bin            every document's codes, end to end: little-endian uint16 or uint32
NAME.offsets        little-endian int64; document i is codes[offsets[i] : offsets[i + 1]]
NAME.manifest.json  the type and the counts. It is written last, so it marks a whole corpus.
"""

import errno
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import numpy.typing as npt

from bpetok.corpus.files import PathName
from bpetok.errors import BpetokError, quoted
from bpetok.formats import checked_path
from bpetok.sequences.ragged import Ragged

FORMAT = "bpetok-corpus"
VERSION = 1
CODE_TYPES: dict[str, np.dtype[Any]] = {"uint16": np.dtype("<u2"), "uint32": np.dtype("<u4")}
OFFSET_TYPE = np.dtype("<i8")


@dataclass(frozen=True)
class CorpusPaths:
    codes: Path
    offsets: Path
    manifest: Path
    unfinished: Path  # the folder of a job in progress; hidden, so never taken for input

    @classmethod
    def of(cls, output: PathName) -> Self:
        """The paths of a corpus that is named with or without its ".bin"."""
        path, given = checked_path("output", output).absolute(), os.fspath(output)
        if "://" in given or given.endswith(("/", os.sep)) or Path(given).name in ("", ".."):
            raise BpetokError(
                f'A corpus cannot be named {quoted(given)}. Give a local file, such as "train.bin".'
            )
        stem = path.name.removesuffix(".bin")
        names = (f"{stem}.bin", f"{stem}.offsets", f"{stem}.manifest.json", f".{stem}.unfinished")
        return cls(*map(path.with_name, names))

    @property
    def files(self) -> tuple[Path, Path, Path]:
        return self.codes, self.offsets, self.manifest


class Corpus(Ragged):
    """A `Ragged` over the memory maps of a packed corpus, with its `path` and `manifest`.

    It pickles as its path, so a worker process maps the files instead of receiving a copy.
    """

    def __init__(self, output: PathName) -> None:
        paths = CorpusPaths.of(output)
        self.path = paths.codes
        self.manifest = manifest = read_manifest(paths)
        super().__init__(
            _mapped(paths.codes, CODE_TYPES[manifest["dtype"]], manifest["tokens"]),
            _mapped(paths.offsets, OFFSET_TYPE, manifest["documents"] + 1),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return open_corpus, (self.path,)


def open_corpus(output: PathName) -> Corpus:
    """Open what `encode_files` wrote, as a read-only, memory-mapped `Ragged` of documents."""
    return Corpus(output)


def read_manifest(paths: CorpusPaths) -> dict[str, Any]:
    path = paths.manifest
    if not path.exists() and paths.unfinished.exists():
        problem = "This corpus is unfinished. Pack it again to resume"
        raise FileNotFoundError(errno.ENOENT, problem, str(paths.codes))
    try:
        manifest = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise BpetokError(f"{path} is damaged ({error}). Pack the corpus again.") from None
    match manifest:
        case {"format": str(name), "version": int(version)} if name == FORMAT and version > VERSION:
            raise BpetokError(
                f"{path} is of version {version}, and this bpetok reads up to version {VERSION}. "
                "Upgrade it with: pip install --upgrade bpetok"
            )
        case {
            "format": str(name),
            "version": int(),
            "dtype": str(dtype),
            "tokens": int(tokens),
            "documents": int(documents),
        } if name == FORMAT and dtype in CODE_TYPES and min(tokens, documents) >= 0:
            return dict(manifest)
    raise BpetokError(f"{path} is not the manifest of a packed corpus. Pack the corpus again.")


def _mapped(path: Path, dtype: np.dtype[Any], length: int) -> npt.NDArray[Any]:
    size = path.stat().st_size
    if size != length * dtype.itemsize:
        raise BpetokError(
            f"{path} has {size:,} bytes, where its manifest says {length * dtype.itemsize:,}. "
            "Copy or pack the corpus again."
        )
    # An empty file cannot be mapped.
    return np.memmap(path, dtype, "r") if length else np.frombuffer(b"", dtype)
