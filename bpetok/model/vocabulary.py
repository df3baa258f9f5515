"""The tokens of a vocabulary and their numbers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import numpy.typing as npt

from bpetok import unicode
from bpetok.lazy import cached_property


def bounds_of(strings: Sequence[str | bytes]) -> npt.NDArray[np.int64]:
    """Where each string starts once they are joined, and where the last one ends."""
    bounds = np.zeros(len(strings) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, strings), np.int64, len(strings)), out=bounds[1:])
    return bounds


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Tokens in one string, so that a tokenizer can start without making an object for each.

    A token has a *position*, its place here, by which merges name it, and a *number*, which is
    its code less the index base.
    """

    text: str
    bounds: npt.NDArray[np.int64]  # token i is text[bounds[i] : bounds[i + 1]]
    numbers: npt.NDArray[np.int32]

    @classmethod
    def of(cls, tokens: Sequence[str], numbers: npt.ArrayLike | None = None) -> Self:
        """Pack tokens, unchecked. They are numbered by position unless `numbers` is given."""
        numbers = np.arange(len(tokens)) if numbers is None else numbers
        return cls("".join(tokens), bounds_of(tokens), np.array(numbers, np.int32))

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, position: int) -> str:
        return self.text[self.bounds[position] : self.bounds[position + 1]]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text, self.bounds, self.numbers)

    @cached_property
    def tokens(self) -> list[str]:
        text = self.text
        return [text[start:end] for start, end in pairwise(self.bounds.tolist())]

    @cached_property
    def positions(self) -> dict[str, int]:
        return dict(zip(self.tokens, range(len(self)), strict=True))

    def number(self, token: str) -> int | None:
        position = self.positions.get(token)
        return None if position is None else int(self.numbers[position])

    def find(self, texts: Collection[str]) -> dict[str, int]:
        """The positions of those texts that are tokens. For a few, it beats making `positions`."""
        starts, lengths = self.bounds[:-1], np.diff(self.bounds)
        firsts = unicode.code_points(self.text + "\0")[starts]
        alike = np.isin(firsts, [ord(text[0]) for text in texts if text]) | (lengths == 0)
        alike &= np.isin(lengths, list(map(len, texts)))
        found = {self[position]: position for position in np.flatnonzero(alike).tolist()}
        return {text: found[text] for text in texts if text in found}

    def numbers_among(self, texts: Collection[str]) -> dict[str, int]:
        return {text: int(self.numbers[position]) for text, position in self.find(texts).items()}

    def extended(self, numbers: Mapping[str, int]) -> "Vocabulary":
        """With these tokens at the end, unchecked."""
        more = self.of(list(numbers), list(numbers.values()))
        bounds = np.append(self.bounds, more.bounds[1:] + len(self.text))
        return Vocabulary(self.text + more.text, bounds, np.append(self.numbers, more.numbers))

    def take(self, positions: npt.NDArray[np.intp]) -> "Vocabulary":
        """The tokens at these positions, with their numbers."""
        if np.array_equal(positions, np.arange(len(self))):
            return self
        tokens = np.array(self.tokens, object)[positions].tolist()
        return self.of(tokens, self.numbers[positions])
