"""tiktoken's rank files: on each line, a token's bytes in base64 and its rank."""

from binascii import a2b_base64, b2a_base64
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from bpetok import unicode
from bpetok.errors import check_integer, check_text, quoted
from bpetok.formats import checks, encodings, exports, files, packed
from bpetok.formats.dialects import translate
from bpetok.formats.nodes import Node
from bpetok.limits import MAX_CODE
from bpetok.model.build import check_numbers, with_options
from bpetok.model.description import Model
from bpetok.model.entries import EntryError, check_distinct, check_token, check_tokens
from bpetok.model.vocabulary import Vocabulary, bounds_of
from bpetok.pretokenizers.kinds import Pattern
from bpetok.pretokenizers.named import PATTERNS
from bpetok.spelling import spell, unspell

FORMAT = "tiktoken"

_LINE = "a token in base64, a space and a rank"


def read(path: Path, /, **options: Any) -> Model:
    data = files.read_bytes(path)
    model = packed.from_contents([data], lambda: parse(path, data))
    if known := encodings.of_ranks(data):
        model = encodings.with_settings(model, known)
    elif "pretokenizer" not in options:
        raise files.fault(
            path,
            "A rank file does not say how text is split into words, and this is not one of "
            'OpenAI\'s. Pass pretokenizer="gpt2", "gpt4", "o200k" or Pattern(regex).',
        )
    return with_options(model, **options)


def parse(path: Path, data: bytes) -> Model:
    texts, numerals, lines = files.two_columns(path, files.decode(path, data), _LINE)

    def converted(values: Iterator[Any]) -> list[Any]:
        column: list[Any] = []
        try:
            column.extend(values)
        except ValueError:
            row = len(column)  # it has kept the rows before the wrong one
            raise files.wrong_line(
                path, f"{texts[row]} {numerals[row]}", _LINE, lines[row]
            ) from None
        return column

    # Whisper's file writes the empty token as "=".
    tokens = converted(a2b_base64(text, strict_mode=True) if text != "=" else b"" for text in texts)
    ranks = converted(map(int, numerals))
    if not 0 <= min(ranks, default=0) <= max(ranks, default=0) < MAX_CODE:
        row = next(row for row, rank in enumerate(ranks) if not 0 <= rank < MAX_CODE)
        message = f"The rank is {quoted(numerals[row])}. Give one from 0 to {MAX_CODE - 1:,}."
        raise files.fault(path, message, lines[row])
    vocabulary = Vocabulary(spell(b"".join(tokens)), bounds_of(tokens), np.array(ranks, np.int32))
    with files.blame(path), files.blame(path, "vocabulary", lines):
        check_tokens(vocabulary, allows_empty=True)
        if len(set(tokens)) < len(tokens):
            check_distinct(vocabulary)
        return from_ranks(vocabulary)


def describe(pattern: str, ranks: dict[bytes, int], special_tokens: dict[str, int]) -> Model:
    """The description of what tiktoken's `Encoding` is given."""
    name = next((name for name in ("gpt2", "gpt4", "o200k") if PATTERNS[name] == pattern), None)
    # tiktoken drops whatever the pattern does not match.
    pretokenizer = name or Pattern(
        translate(check_text("pat_str", pattern), "rust"), keep_gaps=False
    )
    for text, code in special_tokens.items():
        check_integer(
            f"The code of {quoted(check_token('A special token', text))}", code, 0, MAX_CODE - 1
        )
    model = from_ranks(
        checks.numbered_vocabulary(Node({spell(t): int(n) for t, n in ranks.items()}))
    )
    settings = encodings.Encoding((), pretokenizer, special_tokens)
    return checks.check_model(encodings.with_settings(model, settings))


def from_ranks(vocabulary: Vocabulary) -> Model:
    """The description that merges as tiktoken does with these numbers as ranks."""
    from bpetok.engine.ranks import merges_from_ranks

    check_numbers(Model(vocabulary, np.empty((0, 3), np.int32)))
    points, is_unit = unicode.code_points(vocabulary.text), np.diff(vocabulary.bounds) == 1
    is_known = unicode.mask_of_points(points[vocabulary.bounds[:-1][is_unit]])[points]
    if not is_known.all():
        position = int(vocabulary.bounds.searchsorted(is_known.argmin(), "right")) - 1
        raise EntryError(
            f"The token {quoted(vocabulary[position])} holds a byte that has no rank of its own. "
            "Add a rank for each single byte.",
            "vocabulary",
            position,
        )
    merges = merges_from_ranks(vocabulary)
    # tiktoken looks a whole word up first, which matters only for a token that no merge makes.
    longer = int(np.count_nonzero(np.diff(vocabulary.bounds) > 1))
    return Model(vocabulary, merges, ignore_merges=len(merges) < longer)


def write(model: Model, path: Path) -> None:
    exports.require_bare(model, FORMAT)
    exports.require_bytes(model, FORMAT)
    ranked = _as_ranks(model)
    ranks = mergeable_ranks(ranked)
    data = b"".join([b"%b %d\n" % (b2a_base64(t, newline=False), n) for t, n in ranks.items()])
    files.write_texts({path: [data]})
    known = encodings.of_ranks(data)
    reread = encodings.with_settings(ranked, known) if known else ranked
    exports.report(model, reread, path, always=() if known else ("pretokenizer",))


def mergeable_ranks(model: Model) -> dict[bytes, int]:
    """The bytes and number of each ordinary token, in the order of the numbers."""
    vocabulary = model.vocabulary
    order = np.argsort(vocabulary.numbers, kind="stable")
    ordinary = vocabulary.take(order[model.is_ordinary[order]])
    data = unspell(ordinary.text) or b""
    tokens = [data[start:end] for start, end in pairwise(ordinary.bounds.tolist())]
    return dict(zip(tokens, ordinary.numbers.tolist(), strict=True))


def _as_ranks(model: Model) -> Model:
    """What tiktoken makes of the codes as ranks, provided that it merges as the model does.

    Under ranks, only the pair by which a token's own bytes become that token ever stands side by
    side. So the two agree if the model has those pairs, in the same order, whatever else it has.
    """
    positions = np.flatnonzero(model.is_ordinary)
    ordinary = model.vocabulary.take(positions)
    if unspell(ordinary.text) is None or not np.diff(ordinary.bounds).all():
        token = next(token for token in ordinary.tokens if not unspell(token))
        raise exports.refusal(FORMAT, f"the token {quoted(token)} spells no bytes")
    ranked = from_ranks(ordinary)
    ranks = _ranks_in(model, positions[ranked.merges])
    for row in np.flatnonzero(np.diff(ranks, prepend=-1) <= 0)[:1]:
        left, right, made = ranked.merges[row]
        how = "the merges do so earlier" if ranks[row] >= 0 else "no merge does"
        raise exports.refusal(
            FORMAT,
            "it uses the codes as ranks, and they are not the order of the merges: it joins "
            f"{quoted(ordinary[left])} and {quoted(ordinary[right])} at rank "
            f"{ordinary.numbers[made]}, while {how}",
        )
    if ranked.ignore_merges and not model.ignore_merges:
        made = {left + right for left, right in ranked.mergelist}
        token = next(token for token in ordinary.tokens if len(token) > 1 and token not in made)
        raise exports.refusal(
            FORMAT,
            f"it reads a word that spells {quoted(token)} as that token, which the merges never "
            "make (if it is a control token, list it in special_tokens)",
        )
    return ranked


def _ranks_in(model: Model, merges: npt.NDArray[Any]) -> npt.NDArray[np.intp]:
    """The rank that each of these merges has in the model, or -1."""
    own, asked = (rows[:, :2] @ [len(model.vocabulary), 1] for rows in (model.merges, merges))
    _, ranks, rows = np.intersect1d(own, asked, assume_unique=True, return_indices=True)
    found = np.full(len(merges), -1)
    found[rows] = ranks
    return found
