"""Rows of different lengths in one flat array."""

import operator
import sys
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import Any, SupportsIndex, overload

import numpy as np
import numpy.typing as npt

from bpetok.engine.lists import as_list
from bpetok.errors import BpetokError, quoted

# Below this many values a row, slicing one list is quicker than making a view of each row.
SHORT_ROW = 40
# Fewer values than this do not repay loading a kernel, in a process that has none.
MANY_VALUES = 4096


class Ragged(Sequence[npt.NDArray[Any]]):
    """A sequence of arrays, where row i is the view `values[offsets[i] : offsets[i + 1]]`.

    >>> rows = Ragged([7, 8, 9], [0, 2, 2, 3])
    >>> rows.tolist(), rows.lengths.tolist()
    ([[7, 8], [], [9]], [2, 0, 1])
    """

    __slots__ = ("_offsets", "_values")

    def __init__(self, values: npt.ArrayLike, offsets: npt.ArrayLike) -> None:
        self._values, self._offsets = np.asanyarray(values), np.asanyarray(offsets)
        bounds = self._offsets
        if not (
            self._values.ndim
            and bounds.ndim == 1
            and bounds.dtype.kind in "iu"
            and len(bounds)
            and (bounds[0], bounds[-1]) == (0, len(self._values))
            and (bounds[:-1] <= bounds[1:]).all()
        ):
            raise BpetokError(
                "The offsets of a Ragged must be integers that rise from 0 to len(values)."
            )

    @classmethod
    def _unchecked(cls, values: npt.NDArray[Any], offsets: npt.NDArray[Any]) -> "Ragged":
        """For arrays that are right by construction; the check is most of a small call."""
        rows = cls.__new__(cls)
        rows._values, rows._offsets = values, offsets
        return rows

    @property
    def values(self) -> npt.NDArray[Any]:
        return self._values

    @property
    def offsets(self) -> npt.NDArray[Any]:
        return self._offsets

    @property
    def lengths(self) -> npt.NDArray[Any]:
        lengths: npt.NDArray[Any] = self._offsets[1:] - self._offsets[:-1]
        return lengths

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @overload
    def __getitem__(self, index: SupportsIndex) -> npt.NDArray[Any]: ...
    @overload
    def __getitem__(self, index: slice) -> "Ragged": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "npt.NDArray[Any] | Ragged":
        if isinstance(index, slice):
            rows = range(len(self))[index]
            if rows and rows.step == 1:
                bounds = self._offsets[rows.start : rows.stop + 1]
                return Ragged(self._values[bounds[0] : bounds[-1]], bounds - bounds[0])
            chosen = [self[row] for row in rows]
            return Ragged(np.concatenate([self._values[:0], *chosen]), offsets_of(map(len, chosen)))
        row = operator.index(index)
        if not -len(self) <= row < len(self):
            raise IndexError(f"There is no row {row} among {len(self)}.")
        row %= len(self)
        return self._values[self._offsets[row] : self._offsets[row + 1]]

    def _slices(self) -> Iterator[slice]:
        bounds = self._offsets.tolist()
        return map(slice, bounds, islice(bounds, 1, None))

    def __iter__(self) -> Iterator[npt.NDArray[Any]]:
        return map(self._values.__getitem__, self._slices())

    def __contains__(self, row: Any) -> bool:
        return any(np.array_equal(own, row) for own in self)

    def index(self, row: Any, start: int = 0, stop: int = sys.maxsize) -> int:
        for place in range(len(self))[start:stop]:
            if np.array_equal(self[place], row):
                return place
        raise BpetokError(f"No row equals {quoted(row)}.")

    def count(self, row: Any) -> int:
        return sum(np.array_equal(own, row) for own in self)

    def tolist(self) -> list[list[Any]]:
        values = self._values
        are_codes = len(values) >= MANY_VALUES and values.dtype == np.int32
        to_list: Any = as_list if are_codes else type(values).tolist
        if len(values) < SHORT_ROW * len(self):
            return list(map(to_list(values).__getitem__, self._slices()))
        return list(map(to_list, self))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Ragged):
            return NotImplemented
        return np.array_equal(self._offsets, other._offsets) and np.array_equal(
            self._values, other._values
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Ragged, (self._values, self._offsets)

    def __repr__(self) -> str:
        shown = [np.array2string(row, separator=", ", threshold=12) for row in self[:6]]
        more = [f"... {len(self) - 6:,} more rows"] if len(self) > 6 else []
        return f"Ragged([{', '.join(shown + more)}])"


def offsets_of(lengths: Any) -> npt.NDArray[np.int64]:
    """The offsets of rows with these lengths."""
    return np.fromiter(accumulate(lengths, initial=0), np.int64)
