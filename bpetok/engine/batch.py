"""Texts as the kernels read them, and their division into tasks."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from bpetok.engine.rules import Rules
from bpetok.errors import quoted, wrong_type
from bpetok.kernels.scan import TEXT_STOP
from bpetok.kernels.strings import TUPLE_ITEMS_OFFSET, measure_strings
from bpetok.native.structs import address_of

TASK_CHARACTERS = 2**18


class Task(NamedTuple):
    """From a place in one text to a place in another, or to its end (TEXT_STOP)."""

    first: int
    start: int
    last: int
    stop: int


def as_tuple(name: str, texts: Any) -> tuple[Any, ...]:
    """The items of a list, an iterator, or a NumPy, pandas or Arrow column."""
    if isinstance(texts, list | tuple):
        return tuple(texts)
    is_table = getattr(texts, "ndim", 1) != 1 or hasattr(texts, "column_names")
    if (
        is_table
        or isinstance(texts, bytes | bytearray | Mapping | Set)
        or not isinstance(texts, Iterable)
    ):
        raise wrong_type(name, texts, "a str, or a sequence or column of str")
    if hasattr(texts, "to_pylist"):
        return tuple(texts.to_pylist())
    return tuple(texts.tolist() if hasattr(texts, "tolist") else texts)


class Batch:
    """Texts that stay alive and in place while kernels read them."""

    def __init__(self, texts: Any, noun: str = "text") -> None:
        self.noun = noun
        self.texts: tuple[str, ...] = as_tuple(noun, texts)
        # Running totals of the characters, with one more for the end of each text.
        self.totals = np.empty(len(self.texts) + 1, np.int64)
        if self._measure() < len(self.texts):
            self.texts = tuple(_plain(text, place, noun) for place, text in enumerate(self.texts))
            self._measure()
        self.size = int(self.totals[-1])

    def _measure(self) -> int:
        return measure_strings.raw(self.items, id(str), address_of(self.totals), len(self.totals))

    @property
    def items(self) -> int:
        return id(self.texts) + TUPLE_ITEMS_OFFSET

    @property
    def whole(self) -> Task:
        return Task(0, 0, len(self.texts) - 1, TEXT_STOP)

    def name_of(self, position: int) -> str:
        if self.noun == "word":
            return f"the word {quoted(self.texts[position])}"
        return "the text" if len(self.texts) == 1 else f"the text at position {position}"

    def tasks(self, rules: Rules, size: int = TASK_CHARACTERS) -> Iterator[Task]:
        """Consecutive tasks of about `size` characters, cut only where no result changes."""
        first = start = 0
        if 0 < self.size <= size:
            yield self.whole
            return
        while first < len(self.texts):
            target = int(self.totals[first]) + start + size
            last = min(int(self.totals.searchsorted(target)), len(self.texts)) - 1
            text = self.texts[last]
            is_long = len(text) > size // 4
            stop = rules.cut_near(text, target - int(self.totals[last])) if is_long else len(text)
            yield Task(first, start, last, stop if stop < len(text) else TEXT_STOP)
            first, start = (last, stop) if stop < len(text) else (last + 1, 0)

    def sample(self, count: int, length: int) -> tuple[str, ...]:
        """Stretches of at most `length` characters, from places spread evenly over the batch."""
        places = np.arange(count) * self.size // count
        rows = self.totals.searchsorted(places, "right") - 1
        starts = (places - self.totals[rows]).tolist()
        texts = map(self.texts.__getitem__, rows.tolist())
        return tuple(text[at : at + length] for text, at in zip(texts, starts, strict=True))

    def progress(self, task: Task) -> float:
        """The share of the batch that is done after a task."""
        done = (
            self.totals[task.last + 1]
            if task.stop == TEXT_STOP
            else self.totals[task.last] + task.stop
        )
        return float(done / self.size)


def _plain(text: object, position: int, noun: str) -> str:
    if not isinstance(text, str):
        raise TypeError(
            f"The {noun} at position {position} is {quoted(text)}, of type {type(text).__name__}. "
            'It must be a str; fill missing ones with "" or drop them.'
        )
    return str.__str__(text)
