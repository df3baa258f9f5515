"""subword-nmt's codes files, versions 0.1 and 0.2, and those of BytePairEncoding.jl."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from bpetok.errors import quoted, warn
from bpetok.formats import exports, files
from bpetok.formats.text_pair import JULIA_MARK, WORD_END, merge_lines
from bpetok.model.build import build_model, token_list, with_options
from bpetok.model.description import ROLES, Model
from bpetok.pretokenizers.kinds import Pattern

FORMAT = "subword-nmt"
# subword-nmt reads lines and cuts them at spaces alone: a tab or U+00A0 is part of a word.
SPACED_WORDS = Pattern(r"[^ \r\n]+", keep_gaps=False)

Pair = tuple[str, str]


def read(path: Path, /, **options: Any) -> Model:
    header, (lefts, rights, lines) = merge_lines(path, files.read_bytes(path))
    written = list(zip(lefts, rights, strict=True))
    from_julia = JULIA_MARK in header
    marker = header.rpartition(JULIA_MARK)[2] if from_julia else WORD_END
    version = "0.2" if from_julia else header.partition(":")[2].strip() or "0.1"
    if version not in ("0.1", "0.2"):
        raise files.fault(path, f"The version is {quoted(version)}. bpetok reads 0.1 and 0.2.", 1)
    if not from_julia:
        _check_kind(path, written, lines)
    if (rank := _first_out_of_order(written)) is not None:
        message = "This merge uses a token that a later line makes. Move it below that line."
        raise files.fault(path, message, lines[rank])
    pairs = _fused(written) if version == "0.1" else written
    # With no vocabulary in the file, a token that the options name can only be a new one.
    named = token_list("special_tokens", options.get("special_tokens", ()))
    named += [options[role] for role in ROLES if isinstance(options.get(role), str)]
    with files.blame(path):
        model = _derived(pairs, marker, named, written)
    return with_options(
        replace(model, pretokenizer="whitespace") if from_julia else model, **options
    )


def write(model: Model, path: Path) -> None:
    exports.require_bare(model, FORMAT)
    if (model.unit, model.end_of_word) != ("character", WORD_END):
        raise exports.refusal(FORMAT, f'it needs unit="character" and end_of_word="{WORD_END}"')
    pairs = list(model.mergelist)
    if (rank := _first_out_of_order(pairs)) is not None:
        raise exports.refusal(FORMAT, f"merge {rank + 1} uses a token that a later merge makes")
    files.write_texts({path: exports.merges_text(model, FORMAT)})
    reread = _derived(pairs, WORD_END, [], pairs)
    if any(model.number(token) != reread.number(token) for token in model.vocabulary.tokens):
        warn(f"{path} holds no vocabulary, so loading it gives the same tokens but other codes.")
    exports.report(model, reread, path, numbered=False)


def _derived(pairs: list[Pair], marker: str, more: list[str], written: list[Pair]) -> Model:
    """Number the characters, each also with the marker, and then what each merge makes."""
    text = "".join(half.removesuffix(marker) for pair in written for half in pair)
    alphabet = sorted({c + end for c in set(text) for end in ("", marker)} or {marker or WORD_END})
    tokens = [token for left, right in pairs for token in (left, right, left + right)]
    numbers = {t: n for n, t in enumerate(dict.fromkeys(filter(None, alphabet + tokens + more)))}
    model = build_model(
        numbers,
        pairs,
        pretokenizer=SPACED_WORDS,
        unit="character",
        end_of_word=marker,
        context_size=None,
    )
    return replace(model, passes_unknown=True)


def _check_kind(path: Path, pairs: list[Pair], lines: Sequence[int]) -> None:
    """Refuse other files of pairs, which would load but give tokens that nobody meant."""
    text = "".join(map("".join, pairs))
    if WORD_END not in text and ("Ġ" in text or "▁" in text):
        raise files.fault(
            path,
            f'No merge ends a word with "{WORD_END}", so this is not a subword-nmt file. Give the '
            "vocabulary that goes with it: load(vocabulary_path, merges=merges_path).",
            lines[0],
        )


def _first_out_of_order(pairs: list[Pair]) -> int | None:
    """subword-nmt merges a pair everywhere at once, which is the same only for a list in order."""
    made = {left + right: rank for rank, (left, right) in reversed(list(enumerate(pairs)))}
    late = (rank for rank, pair in enumerate(pairs) if any(made.get(h, -1) > rank for h in pair))
    return next(late, None)


def _fused(pairs: list[Pair]) -> list[Pair]:
    """Version 0.1's merges, where the marker is a symbol of its own, with the marker fused.

    A token at the end of a word is made in one way only, so each needs one merge: the last one
    that joins two parts of its text when that text is merged as a word.
    """
    ranks = {pair: rank for rank, pair in reversed(list(enumerate(pairs)))}
    fused = [(rank, pair) for pair, rank in ranks.items() if not pair[1].endswith(WORD_END)]
    for text in dict.fromkeys((left + right).removesuffix(WORD_END) for left, right in pairs):
        symbols, last = [*text, WORD_END], []
        while found := [(ranks[p], i) for i, p in enumerate(pairwise(symbols)) if p in ranks]:
            rank, place = min(found)
            left, right = symbols[place : place + 2]
            symbols[place : place + 2] = [left + right]
            if right != WORD_END:
                last = [(rank, (left, right.removesuffix(WORD_END) + WORD_END))]
        if symbols[0].removesuffix(WORD_END) == text:
            fused += last
    return [pair for _, pair in sorted(fused, key=lambda ranked: ranked[0])]
