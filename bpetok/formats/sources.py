"""Work out what a source is: which format a file or folder holds, or which repository it names."""

import codecs
import re
from pathlib import Path
from typing import Any

from bpetok.errors import quoted
from bpetok.formats import files

HEAD_BYTES = 1024
TOKENIZER_JSON = "tokenizer.json"
# A vocabulary with its merges, as Hugging Face and as OpenAI name them.
PAIRS = (("vocab.json", "merges.txt"), ("encoder.json", "vocab.bpe"))
SUFFIXES = (".json", ".tiktoken", ".mat", ".codes", ".bpe", ".model", ".txt")

_BY_SUFFIX = {".json": "huggingface", ".mat": "matlab", ".tiktoken": "tiktoken"}
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_RANK_LINES = re.compile(rb"(?:\s*(?:[\w+/]{4})*[\w+/]{2}[\w+/=]{2} \d+[\r\n]){4}")
_NATIVE = re.compile(rb'"format"\s*:\s*"bpetok"')
_UNSUPPORTED = {
    re.compile(rb"GGUF"): "a GGUF model",
    re.compile(rb"(?s)\n.\n.<\w+>\x15"): "a SentencePiece model",
    re.compile(rb"version https://git-lfs"): "a Git LFS pointer, which `git lfs pull` replaces",
    re.compile(rb"(?i)\s*<(!doctype|html)"): "a web page",
}


def fetch(source: Any, built_in: tuple[str, ...]) -> Path:
    """The folder of a source that is not on this machine, if it names a Hub repository."""
    # "models/tokenizer.json" is a mistyped path, and is not sent to anyone.
    if isinstance(source, str) and _REPOSITORY.fullmatch(source) and not source.endswith(SUFFIXES):
        from bpetok.formats.huggingface import hub

        return hub.download(source)
    import difflib

    close = difflib.get_close_matches(str(source).lower(), built_in, 1)
    raise FileNotFoundError(
        f"There is no file, folder or built-in tokenizer named {source}. "
        + (f"Did you mean {quoted(close[0])}? " if close else "")
        + f'Give a path, "owner/model" on the Hugging Face Hub, or one of {", ".join(built_in)}.'
    )


def identify(path: Path) -> tuple[str, Path]:
    """The format at a path, and the file to read. Contents count before names."""
    if path.is_dir():
        return identify(_file_in(path))
    head = _head(path)
    for signature, kind in _UNSUPPORTED.items():
        if signature.match(head):
            raise files.fault(path, f"This is {kind}. Load the model's {TOKENIZER_JSON}.", 1)
    is_json = files.starts_json_object(head)
    if is_json and _is_native(files.read_bytes(path)):
        return "bpetok", path
    if pair_of(path):
        return "gpt2", path
    by_contents = {
        "huggingface": is_json,
        "matlab": head.startswith(b"MATLAB "),
        "subword-nmt": head.startswith(b"#version"),
        "tiktoken": _RANK_LINES.match(head),
    }
    by_name = _BY_SUFFIX.get(path.suffix.lower(), "subword-nmt")
    return next(filter(by_contents.get, by_contents), by_name), path


def _is_native(data: bytes) -> bool:
    # The first test is only there for being several times as fast on a large file.
    return b"bpetok" in data and _NATIVE.search(data) is not None


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES).removeprefix(codecs.BOM_UTF8)


def pair_of(path: Path) -> tuple[Path, Path] | None:
    """The vocabulary and merges files, if the path is one and the other is beside it."""
    for names in PAIRS:
        vocabulary, merges = (path.parent / name for name in names)
        if path.name in names and vocabulary.is_file() and merges.is_file():
            return vocabulary, merges
    return None


def _file_in(folder: Path) -> Path:
    if (folder / TOKENIZER_JSON).is_file():
        return folder / TOKENIZER_JSON
    for vocabulary, _ in PAIRS:
        if pair_of(folder / vocabulary):
            return folder / vocabulary
    visible = sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith("."))
    found = visible if len(visible) == 1 else list(filter(_is_tokenizer, visible))
    if len(found) > 1:
        names = ", ".join(path.name for path in found)
        raise files.fault(folder, f"The folder holds several tokenizers: {names}. Name one.")
    if not found:
        raise files.fault(
            folder,
            f"The folder holds no tokenizer: no {TOKENIZER_JSON}, vocab.json with merges.txt, or "
            "bpetok, .tiktoken, .mat or .codes file. Name the file itself.",
        )
    return found[0]


def _is_tokenizer(path: Path) -> bool:
    named = path.suffix.lower() in (".tiktoken", ".mat", ".codes") or path.name == "tokenizer.model"
    return named or _is_native(_head(path))
