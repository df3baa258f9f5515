"""Counts of words and of bigrams: mappings that add, save and load."""

import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np

from bpetok.errors import BpetokError, check_integer, check_text, quoted, wrong_type
from bpetok.formats import checked_path
from bpetok.formats.files import blame, json_text, parse_json, write_texts
from bpetok.formats.nodes import Node
from bpetok.formats.settings import pretokenizer_from_json, pretokenizer_to_json
from bpetok.lazy import cached_property
from bpetok.pretokenizers.kinds import Pretokenizer, check_pretokenizer
from bpetok.training.tally import summed
from bpetok.training.words import PackedWords

FORMAT_VERSION = 1
NO_COUNTS: Mapping[str, int] = {}


class _Counts(Mapping[str, int]):
    """Immutable, and in a fixed order: commonest first, then by code point."""

    _FORMAT: ClassVar[str]

    def __init__(self, counts: Mapping[str, int] | PackedWords = NO_COUNTS) -> None:
        if isinstance(counts, _Counts):
            counts = counts.packed
        self.packed: PackedWords = counts if isinstance(counts, PackedWords) else _pack(counts)

    @cached_property
    def _mapping(self) -> dict[str, int]:
        texts = self.packed.texts()
        order = np.array(sorted(range(len(texts)), key=texts.__getitem__), np.int64)
        order = order[np.argsort(-self.packed.counts[order], kind="stable")]
        words = map(texts.__getitem__, order.tolist())
        return dict(zip(words, self.packed.counts[order].tolist(), strict=True))

    def __getitem__(self, word: str) -> int:
        return self._mapping[word]

    def __iter__(self) -> Iterator[str]:
        return iter(self._mapping)

    def __len__(self) -> int:
        return len(self.packed.counts)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} distinct, {self.total():,} in all>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_mapping"}

    def total(self) -> int:
        return sum(self.packed.counts.tolist())

    def most_common(self, n: int | None = None) -> list[tuple[str, int]]:
        """The `n` commonest with their counts, or all of them."""
        return list(self._mapping.items())[: None if n is None else check_integer("n", n)]

    def __add__(self, other: Self) -> Self:
        if type(other) is not type(self):
            return NotImplemented
        for name, value in self._settings().items():
            if value != getattr(other, name):
                raise BpetokError(
                    f"These counts were made with the {name}s {quoted(value)} and "
                    f"{quoted(getattr(other, name))}. Only counts with the same {name} add."
                )
        return type(self)(summed([self.packed, other.packed]), **self._settings())

    def __radd__(self, other: int) -> Self:
        """Lets `sum` start from its 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def _settings(self) -> dict[str, Any]:
        return {}

    def _settings_to_json(self) -> dict[str, Any]:
        return {}

    @classmethod
    def _settings_from_json(cls, root: Node) -> dict[str, Any]:
        return {}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one JSON file, atomically. Equal counts give equal bytes."""
        header = {"format": self._FORMAT, "version": FORMAT_VERSION, **self._settings_to_json()}
        text = json_text({**header, "counts": self._mapping}, levels=2)
        write_texts({checked_path("path", path): text})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote."""
        path = checked_path("path", path)
        root = parse_json(path, path.read_bytes())
        with blame(path):
            if root["format"].value != cls._FORMAT:
                wanted = f"{quoted(cls._FORMAT)}, as in the files that {cls.__name__}.save writes"
                raise root["format"].wrong(wanted)
            if (version := root["version"].number(1)) > FORMAT_VERSION:
                raise BpetokError(
                    f"These counts have format version {version}, which is newer than this "
                    f"release's {FORMAT_VERSION}. Upgrade: pip install --upgrade bpetok"
                )
            counts = root["counts"].get(dict)
            try:
                return cls(counts, **cls._settings_from_json(root))
            except TypeError as error:
                raise BpetokError(str(error)) from None


class WordCounts(_Counts):
    """How often each word occurs, unfolded, with the pretokenizer that cut the words.

    >>> dict(WordCounts({"low": 5}) + WordCounts({"low": 1, "new": 7}))
    {'new': 7, 'low': 6}
    """

    _FORMAT = "bpetok word counts"

    def __init__(
        self,
        counts: Mapping[str, int] | PackedWords = NO_COUNTS,
        *,
        pretokenizer: Pretokenizer | None = None,
    ) -> None:
        super().__init__(counts)
        if pretokenizer is None:
            pretokenizer = counts.pretokenizer if isinstance(counts, WordCounts) else "gpt2"
        self._pretokenizer = check_pretokenizer(pretokenizer)

    @property
    def pretokenizer(self) -> Pretokenizer:
        return self._pretokenizer

    def _settings(self) -> dict[str, Any]:
        return {"pretokenizer": self.pretokenizer}

    def _settings_to_json(self) -> dict[str, Any]:
        return {"pretokenizer": pretokenizer_to_json(self.pretokenizer)}

    @classmethod
    def _settings_from_json(cls, root: Node) -> dict[str, Any]:
        return {"pretokenizer": pretokenizer_from_json(root["pretokenizer"].value)}


@dataclass(frozen=True)
class BigramSelection:
    """The bigrams to keep whole, in code point order, and the count of the rarest, if any."""

    bigrams: list[str] = field(repr=False, hash=False)
    cutoff_frequency: int | None


class BigramCounts(_Counts):
    """How often each pair of neighbouring characters occurs, in scripts without spaces."""

    _FORMAT = "bpetok bigram counts"

    def select(self, top_k: int, min_frequency: int = 1) -> BigramSelection:
        """The `top_k` commonest that occur at least `min_frequency` times, and all that tie.

        >>> BigramCounts({"你好": 3, "世界": 2, "天地": 2, "日月": 1}).select(2).bigrams
        ['世界', '你好', '天地']
        """
        top_k = check_integer("top_k", top_k)
        counts = self.packed.counts
        best = -np.sort(-counts[counts >= check_integer("min_frequency", min_frequency)])[:top_k]
        if not len(best):
            return BigramSelection([], None)
        chosen = compress(self.packed.texts(), (counts >= best[-1]).tolist())
        return BigramSelection(sorted(chosen), int(best[-1]))


def _pack(counts: Any) -> PackedWords:
    """Check a mapping from word to count. Empty words and counts of 0 are dropped."""
    if not isinstance(counts, Mapping):
        raise wrong_type("counts", counts, "a mapping from word to count")
    words, values = list(counts), list(counts.values())
    if set(map(type, words)) != {str}:
        words = [check_text("Each word of the counts", word) for word in words]
    if set(map(type, values)) != {int} or min(values) < 0 or max(values) > sys.maxsize:
        values = [check_integer(f"The count of {quoted(w)}", count) for w, count in counts.items()]
    if "" in counts or 0 in values:
        return _pack({w: n for w, n in zip(words, values, strict=True) if w and n})
    # Summing joins the words that become equal when surrogates are read.
    return summed([PackedWords.of(words, values)])
