"""Check a vocabulary and a merge list as users give them, and pack them into arrays."""

from collections.abc import Iterable, Mapping, Set
from itertools import chain, repeat
from operator import add
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from bpetok.errors import BpetokError, check_integer, check_text, quoted, wrong_type
from bpetok.limits import MAX_CODE, MAX_MERGES, MAX_TOKEN_CHARACTERS, MAX_TOKENS
from bpetok.model.vocabulary import Vocabulary

Merges: TypeAlias = npt.NDArray[np.int32]


class EntryError(BpetokError):
    """A fault in one token or merge. A reader turns `position`, from 0, into a line of its file."""

    def __init__(self, message: str, part: str = "vocabulary", position: int = 0) -> None:
        super().__init__(message)
        self.part = part  # "vocabulary" or "mergelist"
        self.position = position


def check_token(name: str, value: object) -> str:
    token = check_text(name, value)
    if not 0 < len(token) <= MAX_TOKEN_CHARACTERS:
        raise BpetokError(
            f"{name} has {len(token):,} characters. A token has 1 to {MAX_TOKEN_CHARACTERS:,}."
        )
    try:
        token.encode()
    except UnicodeEncodeError:
        raise BpetokError(
            f"{name} is {quoted(token)}, which holds a surrogate. Tokens must be valid Unicode."
        ) from None
    return token


def read_vocabulary(given: Any, *, allows_empty: bool = False) -> Vocabulary:
    """A sequence of tokens, or a mapping from token to number."""
    tokens = _listed("vocabulary", given, "a sequence of str, or a mapping from token to number")
    if getattr(given, "ndim", 1) == 2 and 1 in given.shape:
        tokens = np.asarray(given).ravel().tolist()  # MATLAB's row and column vectors
    are_texts = set(map(type, tokens)) == {str}
    if not are_texts:
        tokens = [check_text(f"Vocabulary entry {i + 1}", token) for i, token in enumerate(tokens)]
    numbers = list(given.values()) if isinstance(given, Mapping) else []
    are_numbers = set(map(type, numbers)) == {int} and min(numbers) >= 0 and max(numbers) < MAX_CODE
    if numbers and not are_numbers:
        numbers = [
            check_integer(f"The number of {quoted(token)}", number, 0, MAX_CODE - 1)
            for token, number in zip(tokens, numbers, strict=True)
        ]
    vocabulary = Vocabulary.of(tokens, numbers or None)
    # What is at hand need not be made again from the packed text.
    vars(vocabulary)["tokens"] = tokens
    if are_texts and are_numbers and (vocabulary.numbers == np.arange(len(tokens))).all():
        vars(vocabulary)["positions"] = dict(given)
    check_tokens(vocabulary, allows_empty)
    check_distinct(vocabulary)
    return vocabulary


def _listed(name: str, given: Any, wanted: str) -> list[Any]:
    is_scalar = isinstance(given, str | bytes) or getattr(given, "ndim", 1) == 0
    if is_scalar or isinstance(given, Set) or not isinstance(given, Iterable):
        raise wrong_type(name, given, wanted)
    if hasattr(given, "to_numpy"):
        given = np.asarray(given)  # iterating over a table would give its column names
    return list(given.tolist() if isinstance(given, np.ndarray) else given)


def check_tokens(vocabulary: Vocabulary, allows_empty: bool) -> None:
    if not 0 < len(vocabulary) <= MAX_TOKENS:
        raise BpetokError(
            f"The vocabulary has {len(vocabulary):,} tokens. Give 1 to {MAX_TOKENS:,}."
        )
    lengths, shortest = np.diff(vocabulary.bounds), 0 if allows_empty else 1
    suspects = np.flatnonzero((lengths < shortest) | (lengths > MAX_TOKEN_CHARACTERS)).tolist()
    try:
        vocabulary.text.encode()
    except UnicodeEncodeError as error:
        suspects.append(int(np.searchsorted(vocabulary.bounds, error.start, "right")) - 1)
    for position in suspects:
        try:
            check_token(f"Vocabulary entry {position + 1}", vocabulary[position])
        except BpetokError as error:
            raise EntryError(str(error), "vocabulary", position) from None


def check_distinct(vocabulary: Vocabulary) -> None:
    if len(vocabulary.positions) < len(vocabulary):
        first, last = next(
            (position, vocabulary.positions[token])
            for position, token in enumerate(vocabulary.tokens)
            if vocabulary.positions[token] != position
        )
        raise EntryError(
            f"Vocabulary entries {first + 1} and {last + 1} are both {quoted(vocabulary[first])}. "
            "A token may appear only once; remove one.",
            "vocabulary",
            last,
        )


def read_merges(given: Any, vocabulary: Vocabulary) -> Merges:
    """Pairs or "left right" strings in rank order, or a mapping from pair to rank."""
    entries = _listed("mergelist", given, "a sequence of pairs, or a mapping from pair to rank")
    if isinstance(given, Mapping):
        entries.sort(key=lambda pair: check_integer(f"The rank of {quoted(pair)}", given[pair]))
    return pack_merges(*halves_of(entries), vocabulary)


def pack_merges(
    lefts: list[str], rights: list[str], vocabulary: Vocabulary, *, keeps_last: bool = False
) -> Merges:
    """A repeated pair has its first rank, unless this `keeps_last`, as GPT-2's own code does."""
    if len(lefts) > MAX_MERGES:
        raise BpetokError(f"There are {len(lefts):,} merges. The limit is {MAX_MERGES:,}.")
    find = vocabulary.positions.get
    merges = np.empty((len(lefts), 3), np.int32)
    for column, tokens in enumerate((lefts, rights, map(add, lefts, rights))):
        merges[:, column] = np.fromiter(map(find, tokens, repeat(-1)), np.int32, len(lefts))
    if len(missing := np.argwhere(merges < 0)):
        rank, column = missing[0].tolist()
        left, right = lefts[rank], rights[rank]
        raise EntryError(
            f"Merge {rank + 1} ({quoted(left)}, {quoted(right)}) "
            f"{'makes' if column == 2 else 'uses'} {quoted((left, right, left + right)[column])}, "
            "which is not in the vocabulary. Add it, or remove the merge.",
            "mergelist",
            rank,
        )
    pairs = merges[:, 0] * np.int64(len(vocabulary)) + merges[:, 1]
    if np.diff(np.sort(pairs)).all():
        return merges
    ranks = np.arange(len(merges))[:: -1 if keeps_last else 1]
    return merges[np.sort(ranks[np.unique(pairs[ranks], return_index=True)[1]])]


def split_at_spaces(lines: list[str]) -> list[str] | None:
    """Both halves of each line in turn, if every line has exactly one space."""
    is_even = set(map(str.count, lines, repeat(" "))) == {1}
    return " ".join(lines).split(" ") if is_even else None


def halves_of(entries: list[Any]) -> tuple[list[str], list[str]]:
    """The left and the right tokens of some merges."""
    # Entries that are all alike, as in any file, are taken apart without a step for each.
    kinds, halves = set(map(type, entries)), None
    if kinds == {str}:
        halves = split_at_spaces(entries)
    elif kinds <= {list, tuple} and set(map(len, entries)) == {2}:
        halves = list(chain.from_iterable(entries))
    if halves and (kinds == {str} or set(map(type, halves)) == {str}):
        return halves[::2], halves[1::2]
    lefts, rights = [], []
    for rank, entry in enumerate(entries):
        pair = entry.split(" ") if isinstance(entry, str) else entry
        if not isinstance(pair, list | tuple | np.ndarray):
            raise wrong_type(f"Merge {rank + 1}", entry, 'a pair or a "left right" string')
        if len(pair) != 2:
            raise EntryError(
                f"Merge {rank + 1} is {quoted(entry)}. "
                'Give two tokens, as a pair or as "left right" with one space.',
                "mergelist",
                rank,
            )
        left, right = pair
        if not (isinstance(left, str) and isinstance(right, str)):
            raise wrong_type(f"Merge {rank + 1}", entry, "a pair of str")
        lefts.append(left)
        rights.append(right)
    return lefts, rights
