"""Rows of codes, padded to one length."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from bpetok.errors import BpetokError, check_choice, check_integer, wrong_type
from bpetok.sequences.codes import read_codes
from bpetok.sequences.ragged import Ragged

Matrix: TypeAlias = npt.NDArray[np.int64]
Side: TypeAlias = Literal["right", "left"]


class Padded(NamedTuple):
    """A model's input, all N-by-T. `mask` is 1 at real codes, which `positions` counts."""

    codes: Matrix
    mask: Matrix
    segments: Matrix
    positions: Matrix


class Grid:
    """The places that rows of these lengths take in a matrix."""

    def __init__(
        self, lengths: Matrix, length: int | None, side: Side, multiple_of: int = 1
    ) -> None:
        longest = int(lengths.max(initial=0))
        if length is not None and longest > length:
            raise BpetokError(
                f"The row at position {lengths.argmax()} has {longest} codes, more than the length "
                f"of {length}. Give a greater length, or encode with truncate=True."
            )
        width = longest if length is None else length
        width += -width % multiple_of
        is_left = check_choice("side", side, ("right", "left")) == "left"
        self._columns = np.arange(width)
        self._firsts = (width - lengths[:, None]) if is_left else 0
        self.is_real = (
            self._columns >= self._firsts if is_left else self._columns < lengths[:, None]
        )

    def fill(self, values: npt.NDArray[Any], padding: int) -> Matrix:
        matrix = np.empty(self.is_real.shape, np.int64)
        matrix.fill(padding)
        matrix[self.is_real] = values
        return matrix

    def mask(self) -> Matrix:
        return self.is_real.astype(np.int64)

    def positions(self) -> Matrix:
        return np.asarray((self._columns - self._firsts) * self.is_real, np.int64)


def pad_sequences(
    sequences: Any,
    value: int,
    *,
    length: int | Literal["longest"] = "longest",
    side: Side = "right",
) -> tuple[Matrix, Matrix]:
    """Pad rows that are already encoded, and return the codes and their mask.

    >>> codes, mask = pad_sequences([[5, 6, 7], [8]], 0, side="left")
    >>> codes.tolist(), mask.tolist()
    ([[5, 6, 7], [0, 0, 8]], [[1, 1, 1], [0, 0, 1]])
    """
    value = check_integer("value", value, -(2**63))
    rows = read_codes(sequences, np.int64)
    if not isinstance(rows, Ragged):
        if len(rows):
            raise wrong_type("sequences", sequences, "rows of codes")
        rows = Ragged(rows, [0])
    if isinstance(length, str):
        check_choice("length", length, ("longest",))
    grid = Grid(
        rows.lengths, None if length == "longest" else check_integer("length", length), side
    )
    return grid.fill(rows.values, value), grid.mask()


def padded_texts(
    codes: Ragged,
    segments: Ragged,
    padding: int,
    first_segment: int,
    length: int | None,
    side: Side,
    multiple_of: int,
) -> Padded:
    grid = Grid(codes.lengths, length, side, multiple_of)
    filled = grid.fill(codes.values, padding)
    return Padded(filled, grid.mask(), grid.fill(segments.values, first_segment), grid.positions())
