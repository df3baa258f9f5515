"""A vocabulary file with a merges file: GPT-2's two files, or lines of text from MATLAB."""

from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from bpetok.errors import quoted, warn
from bpetok.formats import checks, files, packed
from bpetok.formats.encodings import END_OF_TEXT
from bpetok.model.build import build_model, check_spelling, with_options
from bpetok.model.components import AddedToken
from bpetok.model.description import Model
from bpetok.model.entries import pack_merges
from bpetok.model.vocabulary import Vocabulary

WORD_END = "</w>"
JULIA_MARK = "#endsym:"
MANY_TOKENS = 100
LONG_TOKEN = 64


def read(vocabulary_path: Path, merges_path: Path, /, **options: Any) -> Model:
    data = files.read_bytes(vocabulary_path)
    if vocabulary_path.suffix.lower() == ".json" or files.starts_json_object(data):
        return with_checked_options(
            read_numbered(vocabulary_path, merges_path), vocabulary_path, options
        )
    text = files.decode(vocabulary_path, data)
    # The byte spelling has no blanks, so any are padding, as in a MATLAB character matrix.
    padding = "" if options.get("unit") == "character" else " \t"
    tokens = [line.rstrip(padding) for line in text.rstrip(padding + "\n").split("\n")]
    merges_data = files.read_bytes(merges_path)
    _, (lefts, rights, lines) = merge_lines(merges_path, merges_data)
    with (
        files.blame(vocabulary_path, "vocabulary", range(1, len(tokens) + 1)),
        files.blame(merges_path, "mergelist", lines),
    ):
        model = build_model(tokens, list(zip(lefts, rights, strict=True)), **options)
    return _check_complete(model, merges_path, merges_data)


def read_numbered(vocabulary_path: Path, merges_path: Path) -> Model:
    """A vocab.json and its merges, with GPT-2's settings."""
    paths = vocabulary_path, merges_path
    contents = list(map(files.read_bytes, paths))
    model = packed.from_contents(contents, lambda: parse_numbered(*paths, *contents))
    return _check_complete(model, merges_path, contents[1])


def parse_numbered(vocabulary_path: Path, merges_path: Path, numbers: bytes, pairs: bytes) -> Model:
    with files.blame(vocabulary_path):
        vocabulary = checks.numbered_vocabulary(files.parse_json(vocabulary_path, numbers))
    _, (lefts, rights, lines) = merge_lines(merges_path, pairs)
    with files.blame(merges_path), files.blame(merges_path, "mergelist", lines):
        merges = pack_merges(lefts, rights, vocabulary, keeps_last=True)
    return Model(vocabulary, merges, added=end_of_text(vocabulary))


def _check_complete(model: Model, path: Path, data: bytes) -> Model:
    """A list that is cut off is still a list, but it leaves many tokens without their merge."""
    vocabulary = model.vocabulary
    is_unmade = np.diff(vocabulary.bounds) > 1
    is_unmade[model.merges[:, 2]] = False
    if np.count_nonzero(is_unmade) < MANY_TOKENS:
        return model
    known = vocabulary.positions
    pairs = (
        token
        for token in map(vocabulary.__getitem__, np.flatnonzero(is_unmade).tolist())
        if any(token[:i] in known and token[i:] in known for i in range(1, len(token[:LONG_TOKEN])))
    )
    if len(missing := list(islice(pairs, MANY_TOKENS))) == MANY_TOKENS:
        message = (
            f"The merges never make {quoted(missing[0])} and many other tokens, so the file seems "
            "cut off. Save or download it again"
        )
        if not data.endswith((b"\n", b"\r")):
            line = len(data.splitlines())
            raise files.fault(path, f"{message}, or end its last line if it is whole.", line)
        warn(f"{path}: {message}, unless you shortened it.")
    return model


def end_of_text(vocabulary: Vocabulary) -> tuple[AddedToken, ...]:
    """GPT-2's one special token, if the vocabulary has it."""
    found = vocabulary.numbers_among([END_OF_TEXT])
    return tuple(AddedToken(text, number, special=True) for text, number in found.items())


def with_checked_options(model: Model, path: Path, options: dict[str, Any]) -> Model:
    """Apply the options to a vocab.json's description, which they may first make sense of."""
    if "end_of_word" not in options and model.vocabulary.numbers_among([f"e{WORD_END}"]):
        raise files.fault(
            path,
            f'These tokens mark the ends of words with "{WORD_END}", so they are not split as '
            "GPT-2's are. Load the model's tokenizer.json, or pass "
            f'end_of_word="{WORD_END}" with its pretokenizer and unit.',
        )
    with files.blame(path, "vocabulary"):
        model = with_options(model, **options)
    with files.blame(path):
        check_spelling(model)
        return checks.check_model(model)


def merge_lines(path: Path, data: bytes) -> tuple[str, files.Columns]:
    """The header, or "", and the merge on each other line, which may begin with "#" too."""
    text = files.decode(path, data)
    first = text.lstrip(" \t\n").partition("\n")[0]
    is_header = first.startswith("#version") or (first.startswith(":") and JULIA_MARK in first)
    header = first if is_header else ""
    wanted = "a merge: two tokens with a space between them"
    return header, files.two_columns(path, text.replace(header, "", 1), wanted)
