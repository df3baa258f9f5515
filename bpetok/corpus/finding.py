"""The files that paths, folders, globs and URLs name."""

import errno
import glob
import io
import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from bpetok.corpus.files import STANDARD_INPUT, WEB, InputFile, Paths, remote_errors
from bpetok.errors import BpetokError, wrong_type
from bpetok.formats import checked_path

# How long a web server may say nothing.
SILENT_SECONDS = 300
# The entries by which fsspec's file systems tell one version of a file from the next.
_VERSION_KEYS = (
    *("mtime", "created", "updated", "LastModified", "Last-Modified"),
    *("ETag", "etag", "blob_id", "CRC"),
)


def find_files(paths: Paths) -> list[InputFile]:
    """The files that `paths` name, in the order given. A folder or glob is sorted by name.

    Folders are searched to any depth, without the entries whose names start with a dot.
    """
    # A set has no order, and the lines of an open file would be taken for names.
    is_misleading = isinstance(paths, bytes | set | frozenset | io.IOBase)
    if is_misleading or not isinstance(paths, os.PathLike | Iterable):
        raise wrong_type("paths", paths, "a path or a list of paths")
    files: list[InputFile] = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        expanded, name = checked_path("An input", path), os.fspath(path)
        if path == STANDARD_INPUT:
            found = [InputFile("standard input", STANDARD_INPUT, is_pipe=True)]
        elif "://" in name:
            with remote_errors(name):
                found = _find_remote(name)
        else:
            found = _find_local(Path(name) if os.path.lexists(name) else expanded)
        if not found:
            raise FileNotFoundError(errno.ENOENT, "No file matches", name)
        files += found
    return files


def _find_local(path: Path) -> list[InputFile]:
    # What exists is taken literally, so that "notes [old]" is a name and not a glob.
    if os.path.lexists(path) or glob.escape(str(path)) == str(path):
        return list(_walk(path)) if path.is_dir() else [_local_file(path, named=True)]
    root = next((parent for parent in path.parents if parent.is_dir()), Path())
    pattern = str(path.relative_to(root))
    # Unlike Path.glob, this leaves out hidden entries, as a shell does.
    matches = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
    found = {file.path: file for match in matches for file in _walk(root / match)}
    return sorted(found.values(), key=lambda file: Path(file.path).parts)


def _walk(path: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[InputFile]:
    """The regular files at or under a path. Links are followed, except back to an ancestor."""
    if path.is_symlink() and not path.exists():
        raise FileNotFoundError(errno.ENOENT, "This link is broken. Mend or remove it", str(path))
    mode = path.stat().st_mode
    if stat.S_ISREG(mode):
        yield _local_file(path, named=False)
    elif stat.S_ISDIR(mode) and (real := path.resolve()) not in ancestors:
        for child in sorted(path.iterdir(), key=lambda child: child.name):
            if not _is_hidden(child.name):
                yield from _walk(child, ancestors | {real})


def _is_hidden(name: str) -> bool:
    # The members of a tar archive are often named "./a.txt".
    return name.startswith(".") and name != "."


def _local_file(path: Path, *, named: bool) -> InputFile:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        return InputFile(str(path), str(path.absolute()), is_pipe=True)
    # The change time also moves when a tool rewrites a file and restores its modification time.
    version = f"{status.st_mtime_ns} {status.st_ctime_ns}"
    return InputFile(str(path), str(path.absolute()), status.st_size, version, named=named)


def _find_remote(url: str) -> list[InputFile]:
    from fsspec.core import url_to_fs

    try:
        filesystem, path = url_to_fs(url, **(_web_options() if url.startswith(WEB) else {}))
    except ImportError as error:
        raise BpetokError(f"Reading {url} needs a package that is missing: {error}") from None
    except ValueError as error:
        raise BpetokError(f"fsspec cannot open {url}: {error}") from None

    def file(name: str, path: str, info: dict[str, Any], *, named: bool) -> InputFile:
        version = " ".join(str(info[key]) for key in _VERSION_KEYS if info.get(key))
        return InputFile(name, path, info.get("size") or 0, version, filesystem, named)

    try:
        info = filesystem.info(path)
    except FileNotFoundError:
        # In a web address, "?" starts the query.
        if not re.search(r"[*[]" if path.startswith(WEB) else r"[*?[]", path):
            raise
        root, entries = re.split(r"[*?[]", path)[0], filesystem.glob
    else:
        if info["type"] != "directory":
            return [file(url, path, info, named=True)]
        root, entries = path.rstrip("/") + "/", filesystem.find
    found = entries(path, detail=True)
    below_root = root.count("/") if root.strip("/") else 0
    return [
        file(filesystem.unstrip_protocol(path), path, found[path], named=False)
        for path in sorted(found, key=lambda path: path.split("/"))
        if found[path]["type"] != "directory"
        and not any(map(_is_hidden, path.split("/")[below_root:]))
    ]


def _web_options() -> dict[str, Any]:
    from aiohttp import ClientTimeout

    # By default aiohttp ends any request after five minutes, and a large file is one request.
    return {"timeout": ClientTimeout(sock_connect=SILENT_SECONDS, sock_read=SILENT_SECONDS)}
