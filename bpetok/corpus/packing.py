"""Encoding files into a training corpus."""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bpetok.corpus.draft import Writer, open_draft, share_paths
from bpetok.corpus.encoding import DocumentEncoder
from bpetok.corpus.files import InputFile, PathName, Paths, check_not_input
from bpetok.corpus.finding import find_files
from bpetok.corpus.packed import CODE_TYPES, FORMAT, VERSION, Corpus, CorpusPaths, read_manifest
from bpetok.corpus.reading import Reader, Share, total_size
from bpetok.corpus.spreading import check_executor, spread
from bpetok.errors import BpetokError, check_choice, check_text, quoted, wrong_type
from bpetok.progress import progress_bar
from bpetok.storage import atomic_path

if TYPE_CHECKING:
    from bpetok.tokenizer import BpeTokenizer


def encode_files(
    tokenizer: "BpeTokenizer",
    paths: Paths,
    output: PathName,
    *,
    end_token: str | None = None,
    field: str = "text",
    encoding: str = "utf-8",
    errors: str = "strict",
    file_format: str | None = None,
    dtype: Any = None,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> Corpus:
    """Write each document's `encode(text)`, then `end_token`, to a flat file, and open it.

    The output takes its name only when it is whole. A job that was stopped resumes when it is run
    again, from the first input that has changed. An executor's workers must reach the inputs and
    the output's folder under the same paths.
    """
    from bpetok.tokenizer import BpeTokenizer

    if not isinstance(tokenizer, BpeTokenizer):
        raise wrong_type("tokenizer", tokenizer, "a BpeTokenizer, as bpetok.load gives")
    reader = Reader(field, encoding, errors, file_format)
    target = CorpusPaths.of(output)
    end_code = _end_code(tokenizer, end_token)
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "dtype": _code_type(tokenizer, dtype),
        "max_code": tokenizer.max_code,
        "index_base": tokenizer.index_base,
        "end_code": end_code,
        "tokenizer_digest": _fingerprint(tokenizer),
    }
    files = reader.readable(_apart_from(target, find_files(paths)))
    check_executor(executor, files)
    encoder = DocumentEncoder(tokenizer, end_code=end_code)
    packer = _Packer(encoder, reader, CODE_TYPES[str(manifest["dtype"])], target.unfinished)
    shares = reader.shares(files, encoder.last_cut)
    # What cannot be fingerprinted may have changed, so its keys never match an earlier job's.
    settings = (manifest, reader, manifest["tokenizer_digest"] or os.urandom(16))
    keys = list(_share_keys(repr(settings).encode(), shares))

    with (
        open_draft(target, packer.dtype, keys) as draft,
        progress_bar("Packing", total_size(files), enabled=progress) as advance,
    ):
        advance(sum(part.size for share in shares[: draft.done] for part in share))
        left = list(zip(keys, shares, strict=True))[draft.done :]
        if executor is None:
            for key, share in left:
                packer.write(share, draft, advance)
                draft.record_share(key)
        else:
            with contextlib.closing(spread(packer.write_apart, left, executor)) as finished:
                for key, share in left:
                    next(finished)
                    draft.take_share(key)
                    advance(sum(part.size for part in share))
        draft.publish(manifest)
    return Corpus(output)


@dataclass(frozen=True)
class _Packer:
    encoder: DocumentEncoder
    reader: Reader
    dtype: np.dtype[Any]
    folder: Path

    def write(self, share: Share, writer: Writer, advance: Callable[[int], None]) -> None:
        for block, (values, offsets, _) in self.encoder.blocks(self.reader, share):
            writer.append(values, offsets[1 : len(offsets) - block.unfinished])
            advance(block.size)

    def write_apart(self, keyed_share: tuple[bytes, Share]) -> None:
        """Write a share to files of its own, unless an earlier attempt has."""
        key, share = keyed_share
        codes_path, ends_path = share_paths(self.folder, key)
        if not self.folder.is_dir():
            raise BpetokError(
                f"A worker cannot see {self.folder.parent}. Put the output in a folder that all "
                "workers have under the same path."
            )
        if not (codes_path.exists() and ends_path.exists()):
            with (
                atomic_path(codes_path) as codes_draft,
                atomic_path(ends_path) as ends_draft,
                codes_draft.open("wb") as codes,
                ends_draft.open("wb") as ends,
            ):
                self.write(share, Writer(codes, ends, self.dtype), lambda size: None)


def _end_code(tokenizer: "BpeTokenizer", end_token: str | None) -> int | None:
    if end_token is None:
        return None
    number = tokenizer._model.number(check_text("end_token", end_token))
    if number is None:
        special = ", ".join(map(quoted, list(tokenizer.special_tokens)[:5]))
        raise BpetokError(
            f"end_token {quoted(end_token)} is not in the vocabulary. Choose a token that is"
            + (f", such as {special}." if special else ", or add it with add_tokens.")
        )
    return number + tokenizer.index_base


def _code_type(tokenizer: "BpeTokenizer", dtype: Any) -> str:
    smallest = "uint16" if tokenizer.max_code < 2**16 else "uint32"
    if dtype is None:
        return smallest
    name = dtype if isinstance(dtype, str) else np.dtype(dtype).name
    if check_choice("dtype", name, CODE_TYPES) == "uint16" and smallest != "uint16":
        raise BpetokError(
            f"uint16 holds codes up to 65,535, and this tokenizer's go up to "
            f'{tokenizer.max_code:,}. Use dtype="uint32".'
        )
    return name


def _fingerprint(tokenizer: "BpeTokenizer") -> str | None:
    """A digest of all that `save` would write, or None if the tokenizer cannot be saved."""
    from bpetok.formats import native

    model = tokenizer._model
    try:
        digest = hashlib.sha256(json.dumps(native.header(model)).encode())
    except BpetokError:
        return None
    digest.update(model.vocabulary.text.encode())
    for array in (model.vocabulary.bounds, model.vocabulary.numbers, model.merges):
        digest.update(array.astype("<i8").tobytes())
    return digest.hexdigest()


def _apart_from(target: CorpusPaths, files: list[InputFile]) -> list[InputFile]:
    """The inputs, without an earlier corpus of this name that lies in one of their folders."""
    with contextlib.suppress(OSError, BpetokError):
        read_manifest(target)
        own = {path.name: path for path in target.files if path.exists()}
        others = [
            file
            for file in files
            if file.named
            or not (path := file.local_path)
            or not (path.name in own and path.samefile(own[path.name]))
        ]
        files = others or files  # a corpus that is all of the input is refused, not emptied
    check_not_input(target.files, [file.local_path for file in files])
    return files


def _share_keys(settings: bytes, shares: list[Share]) -> Iterator[bytes]:
    """For each share, a digest of everything that its codes depend on."""
    for index, share in enumerate(shares):
        digest = hashlib.sha256(settings)
        for part in share:
            file = part.file
            version = file.version or os.urandom(16)
            digest.update(
                ascii((index, file.path, file.size, version, part.start, part.stop)).encode()
            )
        yield digest.digest()
