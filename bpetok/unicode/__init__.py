"""Character properties of Unicode 16.0, whichever Python, `regex` or `unicodedata2` is installed.

A set of characters is a mask: one `bool` for each code point.
"""

import functools
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Mask: TypeAlias = npt.NDArray[np.bool_]
Ranges: TypeAlias = Iterable[tuple[int, int]]

CODE_POINTS = sys.maxunicode + 1


def code_points(text: str) -> npt.NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def text_of(points: npt.NDArray[Any]) -> str:
    return str(np.ascontiguousarray(points, "<u4").data, "utf-32-le", "surrogatepass")


def without_surrogates(text: str) -> str:
    """Read a surrogate pair as its character, and a lone surrogate as U+FFFD."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def mask_of(ranges: Ranges) -> Mask:
    """The set that holds each inclusive range of code points."""
    mask = np.zeros(CODE_POINTS, np.bool_)
    for first, last in ranges:
        mask[first : last + 1] = True
    return mask


def mask_of_points(points: npt.NDArray[Any]) -> Mask:
    mask = np.zeros(CODE_POINTS, np.bool_)
    mask[points] = True
    return mask


def ranges_of(mask: Mask) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return list(zip(edges[::2].tolist(), (edges[1::2] - 1).tolist(), strict=True))


def trimmed(table: npt.NDArray[Any]) -> npt.NDArray[Any]:
    """A table by code point, cut so that its last entry stands for all the later ones."""
    differing = np.flatnonzero(table != table[-1])
    return table[: differing.max(initial=-1) + 2].copy()


def class_body(ranges: Ranges) -> str:
    """The ranges as a pattern spells them between square brackets."""
    return "".join(rf"\U{first:08X}-\U{last:08X}" for first, last in ranges)


def _rows(name: str) -> list[list[str]]:
    lines = (Path(__file__).parent / name).read_text("ascii").splitlines()
    return [line.split() for line in lines[1:]]


@functools.cache
def _category_runs() -> tuple[list[str], npt.NDArray[np.uint8], npt.NDArray[np.int64]]:
    rows = _rows("categories.txt")
    names, indices = np.unique([name for _, name in rows], return_inverse=True)
    starts = [int(start, 16) for start, _ in rows]
    return names.tolist(), indices.astype(np.uint8), np.diff([*starts, CODE_POINTS])


def category_names() -> list[str]:
    return _category_runs()[0]


def category_indices() -> npt.NDArray[np.uint8]:
    """Each code point's general category, as a place in `category_names()`."""
    _, indices, lengths = _category_runs()
    return np.repeat(indices, lengths)


def category(*prefixes: str) -> Mask:
    """The characters of these general categories, such as "Lu", or groups, such as "L"."""
    names, indices, lengths = _category_runs()
    return np.repeat(np.array([name.startswith(prefixes) for name in names])[indices], lengths)


def assigned() -> Mask:
    return ~category("Cn")


def whitespace() -> Mask:
    """The White_Space property, which unlike `str.isspace` leaves out U+001C to U+001F."""
    return category("Z") | mask_of([(0x09, 0x0D), (0x85, 0x85)])


def word_characters() -> Mask:
    """What `\\w` matches: Alphabetic, marks, decimal digits, connectors and the two joiners."""
    enclosed_letters = [
        (0x24B6, 0x24E9),
        (0x1F130, 0x1F149),
        (0x1F150, 0x1F169),
        (0x1F170, 0x1F189),
    ]
    return category("L", "M", "Nd", "Nl", "Pc") | mask_of([(0x200C, 0x200D), *enclosed_letters])


@functools.cache
def lowercase() -> dict[int, str]:
    """The lowercase form of each character that has one, as a table for `str.translate`."""
    rows = [[int(point, 16) for point in row] for row in _rows("lowercase.txt")]
    return {upper: "".join(map(chr, lower)) for upper, *lower in rows}
