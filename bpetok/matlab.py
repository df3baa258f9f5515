"""MATLAB's names and calling conventions, so that a script moves over line for line.

A cell array is a list with one item for each document, even for a single `str`. A function returns
its first output, or a tuple of `nargout` outputs, as in MATLAB's own engine for Python.

>>> tokenizer = bpeTokenizer(["a", "b", "ab"], [["a", "b"]], Pretokenizer="whitespace")
>>> encode(tokenizer, "Abba ab")
[array([3, 2, 1, 3], dtype=int32)]
"""

import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
import numpy.typing as npt

from bpetok.errors import BpetokError, check_choice, check_flag, check_integer, quoted, wrong_type
from bpetok.sequences.ragged import Ragged
from bpetok.settings import MATLAB_PROPERTIES
from bpetok.tokenizer import BpeTokenizer, Texts, Words

__all__ = ["bpeTokenizer", "decode", "encode", "encodeTokens", "padsequences", "wordTokenize"]

_PYTHON_NAMES = {name.title().replace("_", ""): name for name in MATLAB_PROPERTIES}
_LENGTHS = {"longest": max, "shortest": min}
# How many halves of the padding, or of what is cut, come before a sequence.
_HALVES_BEFORE = {"right": 0, "left": 2, "both": 1}
_MAX_PADDING_DIM = 32  # well within NumPy's limit on dimensions


def encode(
    tokenizer: "bpeTokenizer",
    text: Texts,
    pair: Texts | None = None,
    *,
    AddSpecialTokens: bool = True,
    nargout: int = 1,
) -> Any:
    """The codes of each text or pair of texts; with `nargout=2`, their segments too."""
    outputs = _unwrapped(tokenizer).encode(
        _documents(text),
        _documents(pair),
        add_special_tokens=AddSpecialTokens,
        return_segments=check_integer("nargout", nargout, 1, 2) == 2,
    )
    return _cell_arrays(outputs)


def encodeTokens(
    tokenizer: "bpeTokenizer",
    tokens: Words,
    pair: Words | None = None,
    *,
    AddSpecialTokens: bool = True,
    nargout: int = 1,
) -> Any:
    """As `encode`, from words that are already split. The third output is each code's word."""
    count = check_integer("nargout", nargout, 1, 3)
    outputs = _unwrapped(tokenizer).encode_tokens(
        _documents(tokens),
        _documents(pair),
        add_special_tokens=AddSpecialTokens,
        return_segments=count >= 2,
        return_index=count == 3,
    )
    return _cell_arrays(outputs)


def decode(tokenizer: "bpeTokenizer", tokenCodes: Any) -> Any:
    """A text for each item of a cell array or row of a matrix; one `str` for a flat vector."""
    return _unwrapped(tokenizer).decode(tokenCodes)


def wordTokenize(tokenizer: "bpeTokenizer", text: Texts) -> list[list[str]]:
    """The words of each text, with case and accents kept."""
    words: list[list[str]] = _unwrapped(tokenizer).word_tokenize(_documents(text))
    return words


def padsequences(
    X: Any,
    paddingDim: int,
    *,
    Length: int | str = "longest",
    Direction: str = "right",
    PaddingValue: float | str = "auto",
    UniformOutput: bool = True,
    nargout: int = 1,
) -> Any:
    """Pad or cut arrays to one length along `paddingDim`; with `nargout=2`, give the mask too.

    The items are stacked along a new last axis, so vectors of codes give 1-by-T-by-N.

    >>> padsequences([[5, 6, 7], [8]], 2, Direction="both")[0].T.tolist()
    [[5, 6, 7], [0, 8, 0]]
    """
    axis = check_integer("paddingDim", paddingDim, 1, _MAX_PADDING_DIM) - 1
    halves_before = _HALVES_BEFORE[check_choice("Direction", Direction, _HALVES_BEFORE)]
    items = _sequences(X, axis)
    if isinstance(Length, str):
        Length = _LENGTHS[check_choice("Length", Length, _LENGTHS)](map(len, items), default=0)
    length = check_integer("Length", Length)
    shape = (len(items), length, *(items[0].shape[1:] if items else [1] * max(axis, 1)))
    padded, mask = _filled(shape, items, PaddingValue), np.zeros(shape, np.bool_)
    for row, item in enumerate(items):
        before = abs(length - len(item)) * halves_before // 2
        if len(item) > length:
            item, before = item[before : before + length], 0
        place = row, slice(before, before + len(item))
        padded[place], mask[place] = item, True
        if PaddingValue == "symmetric" and 0 < len(item) < length:
            widths = before, length - len(item) - before
            padded[row] = item[np.pad(np.arange(len(item)), widths, "symmetric")]
    is_uniform = check_flag("UniformOutput", UniformOutput)
    stacks = (stack.swapaxes(1, axis + 1) for stack in (padded, mask))
    outputs = tuple(np.moveaxis(stack, 0, -1) if is_uniform else list(stack) for stack in stacks)
    return outputs if check_integer("nargout", nargout, 1, 2) == 2 else outputs[0]


class bpeTokenizer:
    """MATLAB's object, from a vocabulary and a merge list, or around a loaded `BpeTokenizer`.

    Codes start at 1. The options are MATLAB's `Name=Value` arguments, and those of `BpeTokenizer`
    too. The attribute `tokenizer` is the `BpeTokenizer` that does the work.
    """

    tokenizer: BpeTokenizer

    def __init__(self, vocabulary: Any, mergelist: Any = None, **options: Any) -> None:
        options = {_PYTHON_NAMES.get(name, name): value for name, value in options.items()}
        if not isinstance(vocabulary, BpeTokenizer):
            tokenizer = BpeTokenizer(vocabulary, mergelist, index_base=1, **options)
        elif mergelist is None:
            tokenizer = vocabulary.replace(index_base=1, **options)
        else:
            raise TypeError("A BpeTokenizer has its own merges. Leave out the mergelist.")
        vars(self)["tokenizer"] = tokenizer

    def __getattr__(self, name: str) -> Any:
        if name not in _PYTHON_NAMES:
            raise AttributeError(
                f"A bpeTokenizer has no property {name!r}. It has {', '.join(_PYTHON_NAMES)}; "
                "the rest of bpetok's interface is on its attribute `tokenizer`."
            )
        value = getattr(self.tokenizer, _PYTHON_NAMES[name])
        return math.nan if value is None else value

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(
            "A tokenizer cannot be changed. "
            f"Make a new one: bpeTokenizer(tokenizer.tokenizer, {name}={quoted(value)})"
        )

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_PYTHON_NAMES]

    def __repr__(self) -> str:
        lines = (f"{name:>18}: {_displayed(getattr(self, name))}" for name in _PYTHON_NAMES)
        return "\n".join(["  bpeTokenizer with properties:", "", *lines])

    # MATLAB also lets a script write tokenizer.encode(str).
    encode = encode
    encodeTokens = encodeTokens
    decode = decode
    wordTokenize = wordTokenize


def _unwrapped(tokenizer: bpeTokenizer) -> BpeTokenizer:
    if not isinstance(tokenizer, bpeTokenizer):
        wanted = "a bpeTokenizer, such as bpeTokenizer(bpetok.load(...))"
        raise wrong_type("tokenizer", tokenizer, wanted)
    return tokenizer.tokenizer


def _documents(given: Any) -> Any:
    """A string scalar is a string array of one element."""
    return [given] if isinstance(given, str) else given


def _cell_arrays(outputs: Any) -> Any:
    if isinstance(outputs, tuple):
        return tuple(map(_cell_arrays, outputs))
    return list(outputs) if isinstance(outputs, Ragged) else [outputs]


def _sequences(X: Any, axis: int) -> list[npt.NDArray[Any]]:
    """The items of a cell array, each with `axis` swapped to the front."""
    if not isinstance(X, Iterable):
        raise wrong_type("X", X, "a list of vectors or arrays")
    items: list[npt.NDArray[Any]] = []
    least_dimensions = max(axis + 1, 2)
    for position, item in enumerate(map(np.asarray, X)):
        if item.dtype.kind not in "biuf":
            raise wrong_type(f"The item at position {position} of X", item.tolist(), "numbers")
        # As in MATLAB, an array has any number of further dimensions of size 1.
        turned = item.reshape(item.shape + (1,) * (least_dimensions - item.ndim))
        items.append(turned if item.ndim == 1 else turned.swapaxes(0, axis))
        if not item.ndim or items[-1].shape[1:] != items[0].shape[1:]:
            raise BpetokError(
                f"The item at position {position} of X has the shape {item.shape}. Give a list of "
                "vectors, or of arrays whose sizes differ only along paddingDim."
            )
    return items


def _filled(shape: tuple[int, ...], items: list[npt.NDArray[Any]], value: Any) -> npt.NDArray[Any]:
    """An array of the padding value, of `int64` unless the items hold floats."""
    if isinstance(value, str):
        check_choice("PaddingValue", value, ("auto", "symmetric"))
        value = 0
    dtypes = {item.dtype for item in items if item.size}  # an empty list reads as floats
    if not any(dtype.kind == "f" for dtype in dtypes):
        return np.full(shape, check_integer("PaddingValue", value, -(2**63)), np.int64)
    if not isinstance(value, numbers.Real):
        raise wrong_type("PaddingValue", value, 'a number, "auto" or "symmetric"')
    return np.full(shape, value, np.result_type(*dtypes))


def _displayed(value: Any) -> str:
    if isinstance(value, int):
        return str(int(value))
    return "NaN" if value is math.nan else quoted(value)
