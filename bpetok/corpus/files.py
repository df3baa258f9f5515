"""One input file, wherever it is, and how to open it."""

import contextlib
import errno
import io
import os
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any, TypeAlias

from bpetok.corpus.compression import CODECS, decompressed
from bpetok.errors import BpetokError

PathName: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathName | Iterable[PathName]

STANDARD_INPUT = "-"
WEB = ("http://", "https://")

# The members of a tar archive share one position in it, and neither fsspec nor tarfile guards that.
_in_a_tar = threading.Lock()


@dataclass(frozen=True)
class InputFile:
    """One file to read. It can be sent to a worker."""

    name: str  # as messages show it
    path: str  # absolute, within its file system
    size: int = 0  # as stored; 0 if unknown
    version: str = ""  # changes when the contents do; "" if there is no way to tell
    filesystem: Any = None  # fsspec's, or None for a local file
    named: bool = True  # False if it was found in a folder or by a glob
    is_pipe: bool = False  # can be read only once, and only by this process

    @property
    def local_path(self) -> Path | None:
        is_local = self.filesystem is None or getattr(self.filesystem, "local_file", False)
        return Path(self.path) if is_local and not self.is_pipe else None

    @property
    def is_on_the_web(self) -> bool:
        return self.path.startswith(WEB)

    @property
    def _suffixes(self) -> list[str]:
        path = self.path.partition("?")[0] if self.is_on_the_web else self.path
        return PurePath(path.lower()).suffixes

    @property
    def compression(self) -> str:
        """The last suffix, if it is that of a codec."""
        last = "".join(self._suffixes[-1:])
        return last if last in CODECS else ""

    @property
    def suffix(self) -> str:
        """The suffix that tells the contents: ".jsonl" for "a.JSONL.gz"."""
        return "".join(self._suffixes[-2:-1] if self.compression else self._suffixes[-1:])

    @property
    def seekable(self) -> bool:
        """Whether reading can start in the middle. Web servers need not allow that."""
        return not (self.compression or self.is_pipe or self.is_on_the_web)

    @contextlib.contextmanager
    def open(self, *, in_order: bool = True) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Yield the contents, decompressed, and the stored bytes that they are drawn from."""
        with contextlib.ExitStack() as stack:
            if self.path == STANDARD_INPUT:
                stored: IO[bytes] = sys.stdin.buffer
            elif self.filesystem is None:
                stored = stack.enter_context(Path(self.path).open("rb"))
            else:
                stored = stack.enter_context(self._open_remote(in_order))
            if self.compression:
                yield stack.enter_context(decompressed(stored, self.compression, self.name)), stored
            else:
                yield stored, stored

    @contextlib.contextmanager
    def _open_remote(self, in_order: bool) -> Iterator[IO[bytes]]:
        # fsspec's way to fetch a page in one request, which every server allows.
        options = {"block_size": 0} if self.is_on_the_web and in_order else {}
        lock = _in_a_tar if self.filesystem.protocol == "tar" else contextlib.nullcontext()
        with remote_errors(self.name), lock:
            stream = self.filesystem.open(self.path, "rb", **options)
        with stream:
            yield io.BufferedReader(_RemoteBytes(stream, self.name, lock))


class _RemoteBytes(io.RawIOBase):
    """fsspec's file as a raw stream, which it is: a read may give only what has arrived."""

    def __init__(
        self, stream: Any, name: str, lock: contextlib.AbstractContextManager[Any]
    ) -> None:
        self._stream, self._name, self._lock = stream, name, lock

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with remote_errors(self._name), self._lock:
            return int(self._stream.readinto(buffer))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with remote_errors(self._name):
            self._stream.seek(offset, whence)
        return self.tell()

    def tell(self) -> int:
        return int(self._stream.tell())


@contextlib.contextmanager
def remote_errors(url: str) -> Iterator[None]:
    """Turn what a file system's own client raises into an OSError that names the URL."""
    try:
        yield
    except BpetokError:
        raise
    except Exception as error:
        # On the web, fsspec reports a refusal or a lost connection as a missing file.
        hides_cause = isinstance(error, FileNotFoundError) and url.startswith(WEB)
        reason = (error.__cause__ or error) if hides_cause else error
        if isinstance(reason, FileNotFoundError) or getattr(reason, "status", None) == 404:
            raise FileNotFoundError(errno.ENOENT, "No file matches", url) from error
        raise ConnectionError(
            f"{url} could not be read ({type(reason).__name__}: {reason}). "
            "Check the address and your access to it, or read a local copy."
        ) from error


def check_not_input(outputs: Iterable[Path], inputs: Sequence[PathName | None]) -> None:
    """Refuse to write over an input, under whatever name or link it is reached."""
    for output in filter(Path.exists, outputs):
        for path in filter(None, inputs):
            if os.path.exists(path) and output.samefile(path):  # noqa: PTH110 - never raises
                raise BpetokError(
                    f"{output} is an input, and would be overwritten. Choose another output."
                )


def check_no_pipes(files: Iterable[InputFile], reason: str) -> None:
    for file in files:
        if file.is_pipe:
            raise BpetokError(f"{reason}, but {file.name} is a pipe. Save it as a file first.")
