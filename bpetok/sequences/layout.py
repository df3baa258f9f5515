"""Put encoded texts, or pairs of them, in a template, cut to a length."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from bpetok.errors import BpetokError
from bpetok.kernels.layout import FIRST, SECOND, lay_out
from bpetok.model.components import Slot
from bpetok.native import I32, I64

UNLIMITED = 2**62
_NO_SIDE = np.zeros(0, np.int64)


class Limit(NamedTuple):
    """The most codes that a row may have, special tokens included."""

    length: int = UNLIMITED
    keeps_ends: bool = False

    def budget(self, specials: int) -> int:
        """What is left for the texts, beside this many special tokens."""
        if self.length < specials:
            raise BpetokError(
                f"A limit of {self.length} codes cannot hold the {specials} special tokens. "
                "Raise it, or pass add_special_tokens=False."
            )
        return self.length - specials


class Rows:
    """Which code of the texts, or which special token, goes to each place of each row.

    `sides` holds the offsets of the first texts, and of the second ones if there are any.
    """

    def __init__(
        self,
        slots: tuple[Slot, ...],
        sides: Sequence[I64],
        limit: Limit,
        index_base: int,
        *,
        lengths_only: bool = False,
    ) -> None:
        firsts, seconds = sides[0], sides[1] if len(sides) == 2 else _NO_SIDE
        if len(sides[-1]) != len(firsts):
            raise BpetokError(
                f"There are {len(firsts) - 1} first texts and {len(seconds) - 1} second ones. "
                "Give both sides of each pair."
            )
        cells, self.special_codes = _compiled(slots, index_base)
        budget, rows = limit.budget(len(self.special_codes)), len(firsts) - 1
        text_codes = min(sum(side.item(-1) for side in sides), rows * budget)
        most = 0 if lengths_only else text_codes + rows * len(self.special_codes)
        self.offsets = np.empty(rows + 1, np.int64)
        picks, segments = np.empty(most, np.int64), np.empty(most, np.int32)
        size = lay_out(
            cells, budget, limit.keeps_ends, firsts, seconds, self.offsets, picks, segments
        )
        self._picks, self.segments = picks[:size], segments[:size]

    def arrange(self, sides: Sequence[npt.NDArray[Any]], at_special: Any) -> npt.NDArray[Any]:
        """Lay out values that go with the texts' codes, and these for the special tokens."""
        if count := len(self.special_codes):
            specials = np.empty((count, *sides[0].shape[1:]), sides[0].dtype)
            specials[:] = at_special
            sides = [*sides, specials]
        pool = sides[0] if len(sides) == 1 else np.concatenate(sides)
        return pool.take(self._picks, axis=0)


@functools.lru_cache(maxsize=64)
def _compiled(slots: tuple[Slot, ...], index_base: int) -> tuple[I64, I32]:
    """A template as the kernel reads it, and the codes of its special tokens."""
    cells: list[int] = []
    codes: list[int] = []
    for item, segment in slots:
        if isinstance(item, int):
            cells += [len(codes), segment + index_base]
            codes.append(item + index_base)
        else:
            cells += [FIRST if item == "first" else SECOND, segment + index_base]
    return np.array(cells, np.int64), np.array(codes, np.int32)
