"""Codes to bytes, by a table with a slot for each code."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt

from bpetok.engine.encoder import Engine
from bpetok.engine.tables import Strings, scattered_zeros, slot_rows
from bpetok.errors import BpetokError
from bpetok.kernels.decode import (
    BAD_CODE,
    UNUSED,
    QuickDecoding,
    decode_at_once,
    decode_codes,
    decode_rows,
)
from bpetok.kernels.slots import SLOT_BYTES, TAG, Slots
from bpetok.lazy import Memo, cached_property
from bpetok.model.components import Decoder
from bpetok.native import I32, I64
from bpetok.native.builtin import BYTES_OFFSET, PYTHON, as_builtin
from bpetok.native.structs import address_of

# Longer input is decoded in stretches of this many codes, through a buffer that stays in cache.
STRETCH = 2**15
BUFFER_BYTES = 2 * SLOT_BYTES * STRETCH

_buffers = threading.local()
_REPLACE = b"replace"


class IncompleteTextError(UnicodeDecodeError, BpetokError):
    """The codes' bytes are not UTF-8, and the caller asked for errors="strict"."""


class DecodeTable:
    def __init__(self, engine: Engine) -> None:
        model = self._model = engine.model
        vocabulary, contents, base = model.vocabulary, engine.contents, model.index_base
        self._decoder = decoder = model.active_decoder
        self._in_use: list[QuickDecoding] = []  # a built-in holds only an address
        self._minds_edges = decoder.minds_edges
        # A code's token is an ordinary entry if one has that code, or else its first literal.
        self._positions = np.full(model.max_number + base + 1, -1, np.int32)
        ordinary = np.flatnonzero(model.is_ordinary)[::-1]
        self._positions[vocabulary.numbers[ordinary] + base] = ordinary
        self._literals = {
            token.number + base: text
            for text, token in reversed(model.literals.items())
            if self._positions[token.number + base] < 0
        }
        self._added_texts = engine.added_texts
        self.special_codes = {model.literals[text].number + base for text in model.special_texts}
        # By code, each worked out when it is first asked for:
        self.tokens_by_code = Memo(self.token)
        self.readable: Memo[int, str] = Memo(
            lambda code: self.render(code, last=True).decode(errors="backslashreplace")
        )
        self.stream_pieces = Memo(self.stream_piece)

        # In a byte vocabulary, most tokens decode to the very bytes that they cover.
        is_plain = contents.is_text & (
            decoder == Decoder(spelled=True) and model.spelled and not model.end_of_word
        )
        codes = vocabulary.numbers + base
        others = [*codes[model.is_ordinary & ~is_plain].tolist(), *self._literals]
        rendered = Strings.of([self.render(code) for code in others])
        slots = scattered_zeros(len(self._positions) * SLOT_BYTES, np.uint8)
        slots = slots.reshape(-1, SLOT_BYTES)
        slots[:, TAG] = UNUSED
        slots[codes[is_plain]] = slot_rows(contents.strings)[is_plain]
        slots[others] = slot_rows(rendered, len(contents.strings.data))
        overflow = np.concatenate([contents.strings.data, rendered.data])
        self._table = Slots(slots=slots.ravel(), overflow=overflow)

    @cached_property
    def quick_text(self) -> Callable[[Any], str | None]:
        """`text_of` with errors="replace", for the commonest input; None for any other."""
        return self._quick(id(_REPLACE) + BYTES_OFFSET)

    @cached_property
    def quick_bytes(self) -> Callable[[Any], bytes | None]:
        """As `quick_text`, for `bytes_of`."""
        return self._quick(0)

    def _quick(self, errors: int) -> Callable[[Any], Any]:
        if self._minds_edges:
            return lambda _: None
        data = np.empty(BUFFER_BYTES, np.uint8)
        settings = QuickDecoding(
            table=self._table,
            codes=np.empty(STRETCH, np.int32),
            data=data,
            data_address=address_of(data),
            python=PYTHON,
            list_type=id(list),
            int_type=id(int),
            errors=errors,
        )
        self._in_use.append(settings)
        return as_builtin(decode_at_once, settings)

    def token(self, code: int) -> str:
        if code in self._literals:
            return self._literals[code]
        if not 0 <= code < len(self._positions) or self._positions[code] < 0:
            raise self.bad_code(code)
        return self._model.vocabulary[self._positions[code]]

    def render(self, code: int, *, first: bool = False, last: bool = False) -> bytes:
        token, literal = self.token(code), code in self._literals
        token = self._added_texts[token] if literal else token
        return self._decoder.render(token, literal=literal, first=first, last=last)

    def bad_code(self, code: Any) -> BpetokError:
        lowest, highest = self._model.index_base, len(self._positions) - 1
        reason = "is a gap among" if lowest <= code <= highest else "is outside"
        return BpetokError(
            f"No token has the code {code}, which {reason} this tokenizer's codes, {lowest} to "
            f"{highest}. Check index_base, and remove any padding or label values first."
        )

    def stream_piece(self, code: int, first: bool = False) -> tuple[bytes, bytes]:
        """A token's bytes if it is the last, and what it adds to them if it is not."""
        shown = self.render(code, first=first, last=True)
        return shown, self.render(code, first=first)[len(shown) :]

    @cached_property
    def tokens(self) -> npt.NDArray[Any]:
        """Each code's token, or None. The last entry is for the code -1."""
        tokens = np.array([*self._model.vocabulary.tokens, None], object)[
            np.append(self._positions, -1)
        ]
        tokens[list(self._literals)] = list(self._literals.values())
        return np.asarray(tokens)

    @cached_property
    def _is_special(self) -> npt.NDArray[np.bool_]:
        is_special = np.zeros(len(self._positions) + 1, np.bool_)
        is_special[list(self.special_codes)] = True
        return is_special

    def is_special(self, codes: I32) -> npt.NDArray[np.bool_]:
        return self._is_special.take(codes.view(np.uint32), mode="clip")

    def inner_bytes(self, codes: I32) -> bytes | memoryview:
        """The bytes of codes from the middle of a text. A view is good until the next call."""
        count = len(codes)
        if count > STRETCH:
            stretches = (codes[start : start + STRETCH] for start in range(0, count, STRETCH))
            return b"".join([bytes(self.inner_bytes(stretch)) for stretch in stretches])
        try:
            view, address = _buffers.held
        except AttributeError:
            view, address = _buffers.held = _new_buffer(BUFFER_BYTES)
        while (
            size := decode_codes.raw(
                self._table.address, address_of(codes), count, address, len(view)
            )
        ) < 0:
            self._check(size, codes)
            view, address = _new_buffer(4 * len(view))
        data: memoryview = view[:size]
        return data

    def bytes_of(self, codes: I32) -> bytes | memoryview:
        """The bytes of a whole text's codes. A view is good until the next call."""
        if not (self._minds_edges and len(codes)):
            return self.inner_bytes(codes)
        opening = self.render(int(codes[0]), first=True, last=len(codes) == 1)
        if len(codes) == 1:
            return opening
        return b"".join(
            [opening, self.inner_bytes(codes[1:-1]), self.render(int(codes[-1]), last=True)]
        )

    def text_of(self, codes: I32, errors: str) -> str:
        try:
            return str(self.bytes_of(codes), "utf-8", errors)
        except UnicodeDecodeError as error:
            raise IncompleteTextError(*error.args) from None

    def texts_of(self, codes: I32, offsets: I64, errors: str) -> list[str]:
        """The text of each row."""
        bounds = offsets.tolist()
        if (
            self._minds_edges
            or errors == "strict"
            or len(codes) > 256 * len(bounds)
            or len(bounds) < 8
        ):
            rows = map(codes.__getitem__, map(slice, bounds, bounds[1:]))
            return [self.text_of(row, errors) for row in rows]
        ends = np.zeros_like(offsets)
        data = np.empty(SLOT_BYTES * (len(codes) + 1), np.uint8)
        while (size := decode_rows(self._table, codes, offsets, data, ends[1:])) < 0:
            self._check(size, codes)
            data = np.empty(4 * len(data), np.uint8)
        joined, bounds = data[:size].tobytes(), ends.tolist()
        return [
            row.decode("utf-8", errors)
            for row in map(joined.__getitem__, map(slice, bounds, bounds[1:]))
        ]

    def _check(self, status: int, codes: I32) -> None:
        if status == BAD_CODE:
            for code in codes.tolist():
                self.token(code)


def _new_buffer(size: int) -> tuple[memoryview, int]:
    buffer = np.empty(size, np.uint8)
    return buffer.data, address_of(buffer)
