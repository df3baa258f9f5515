"""tiktoken's interface on bpetok's engine: `from bpetok import tiktoken` is the whole migration."""

import array
import contextlib
import functools
import operator
import re
from collections.abc import Callable, Collection, Iterable, Sequence, Set
from itertools import accumulate
from typing import Any, Literal, TypeAlias

import numpy as np
import numpy.typing as npt

from bpetok.engine.lists import as_list
from bpetok.errors import BpetokError, check_text, quoted, wrong_type
from bpetok.formats import encodings, ranks
from bpetok.formats.model_names import encoding_name_for_model
from bpetok.lazy import Memo, cached_property
from bpetok.model.description import Model
from bpetok.native import I32
from bpetok.pretokenizers.named import PATTERNS
from bpetok.tokenizer import BpeTokenizer

__all__ = [
    "Encoding",
    "encoding_for_model",
    "encoding_name_for_model",
    "get_encoding",
    "list_encoding_names",
]

Allowed: TypeAlias = Literal["all"] | Set[str]
Disallowed: TypeAlias = Literal["all"] | Collection[str]

# Up to this many codes, looking each one up costs less than a call into the engine.
FEW_CODES = 200

_NONE: frozenset[str] = frozenset()
_opened: dict[str, "Encoding"] = {}


class Encoding:
    """A byte-level tokenizer that takes and gives lists. `num_threads` is accepted and unused."""

    def __init__(
        self,
        name: str,
        *,
        pat_str: str,
        mergeable_ranks: dict[bytes, int],
        special_tokens: dict[str, int],
        explicit_n_vocab: int | None = None,
    ) -> None:
        self._open(name, pat_str, ranks.describe(pat_str, mergeable_ranks, special_tokens))
        sizes = len(mergeable_ranks) + len(special_tokens), self.n_vocab
        if explicit_n_vocab and sizes != (explicit_n_vocab, explicit_n_vocab):
            raise AssertionError(
                f"explicit_n_vocab is {explicit_n_vocab}, but there are {sizes[0]} tokens, and "
                f"the highest is {self.max_token_value}. Correct it, or leave it out."
            )

    def _open(self, name: str, pat_str: str, model: Model) -> None:
        self.name = name
        self.max_token_value = model.max_number
        self._model = model
        self._tokenizer = BpeTokenizer._from_model(model)
        self._pieces = Memo(functools.partial(_piece, self._tokenizer))
        # tiktoken's manual shows these two and `_mergeable_ranks` as the way to extend an encoding.
        self._pat_str = pat_str
        self._special_tokens = {token.text: token.number for token in model.added}
        self._special_texts = frozenset(self._special_tokens)
        self._special_codes = frozenset(self._special_tokens.values())

    @cached_property
    def _mergeable_ranks(self) -> dict[bytes, int]:
        return ranks.mergeable_ranks(self._model)

    def __repr__(self) -> str:
        return f"<Encoding {self.name!r}>"

    def __reduce_ex__(self, protocol: Any) -> Any:
        if _opened.get(self.name) is self:
            return get_encoding, (self.name,)
        return super().__reduce_ex__(protocol)

    @property
    def n_vocab(self) -> int:
        return self.max_token_value + 1

    @property
    def eot_token(self) -> int:
        return self._special_tokens[encodings.END_OF_TEXT]

    @cached_property
    def special_tokens_set(self) -> set[str]:
        return set(self._special_tokens)

    def is_special_token(self, token: int) -> bool:
        if not isinstance(token, int):
            raise AssertionError(wrong_type("token", token, "an int"))
        return token in self._special_codes

    def token_byte_values(self) -> list[bytes]:
        return list(self._sorted_tokens)

    @cached_property
    def _sorted_tokens(self) -> list[bytes]:
        return sorted(self._mergeable_ranks)

    def encode_ordinary(self, text: str) -> list[int]:
        """Encode, reading the text of special tokens as ordinary text."""
        return as_list(self._tokenizer.encode(check_text("text", text)))

    def encode(
        self, text: str, *, allowed_special: Allowed = _NONE, disallowed_special: Disallowed = "all"
    ) -> list[int]:
        """Encode. Text that spells a special token is a `ValueError` unless the options say not."""
        return as_list(self._encode(text, allowed_special, disallowed_special))

    def encode_to_numpy(
        self, text: str, *, allowed_special: Allowed = _NONE, disallowed_special: Disallowed = "all"
    ) -> npt.NDArray[np.uint32]:
        return self._encode(text, allowed_special, disallowed_special).view(np.uint32)

    def _encode(self, text: str, allowed: Allowed, disallowed: Disallowed) -> I32:
        encode, matched = self._tokenizer.encode, self._admit([text], allowed, disallowed)
        # A call with no options has a quicker path.
        codes: I32 = encode(text, allowed_special=matched) if matched else encode(text)
        return codes

    def encode_ordinary_batch(self, text: list[str], *, num_threads: int = 8) -> list[list[int]]:
        return self.encode_batch(text, disallowed_special=())

    def encode_batch(
        self,
        text: list[str],
        *,
        num_threads: int = 8,
        allowed_special: Allowed = _NONE,
        disallowed_special: Disallowed = "all",
    ) -> list[list[int]]:
        texts = list(text)
        allowed = self._admit(texts, allowed_special, disallowed_special)
        codes: list[list[int]] = self._tokenizer.encode(texts, allowed_special=allowed).tolist()
        return codes

    def _admit(self, texts: list[str], allowed: Allowed, disallowed: Disallowed) -> Any:
        """Refuse texts that hold what is disallowed, and return the special tokens to match."""
        special = self._special_texts
        matched: Any
        if allowed == "all":
            refused, matched = _NONE, allowed
        elif not isinstance(allowed, Set):
            raise wrong_type("allowed_special", allowed, '"all" or a set of str')
        else:
            refused, matched = (special - allowed, special & allowed) if allowed else (special, ())
        search = _searcher(refused if disallowed == "all" else frozenset(disallowed or ()))
        for text in texts:
            if not isinstance(text, str):
                raise wrong_type("text", text, "a str")
            if search and (found := search(text)):
                raise ValueError(
                    f"Encountered text corresponding to disallowed special token {found[0]!r}. "
                    f"Pass allowed_special={{{found[0]!r}}} to encode it as that token, or "
                    "disallowed_special=() to encode it as ordinary text."
                )
        return matched

    def encode_single_token(self, text_or_bytes: str | bytes) -> int:
        """The code of one whole token, special or not; a `KeyError` if there is none."""
        data = text_or_bytes.encode() if isinstance(text_or_bytes, str) else text_or_bytes
        try:
            return self._mergeable_ranks[data]
        except KeyError:
            if not isinstance(data, bytes):
                raise wrong_type("text_or_bytes", data, "a str or bytes") from None
            if (text := data.decode(errors="surrogateescape")) not in self._special_tokens:
                raise
            return self._special_tokens[text]

    def decode_bytes(self, tokens: Sequence[int]) -> bytes:
        if quick := self._tokenizer._decoding.quick_bytes(tokens):
            return quick
        codes = _codes(tokens)
        if len(codes) > FEW_CODES:
            # A bad code is met again below, where it raises tiktoken's KeyError.
            with contextlib.suppress(BpetokError):
                data: bytes = self._tokenizer.decode_bytes(np.frombuffer(codes, np.uintc))
                return data
        return b"".join(map(self._pieces.__getitem__, codes))

    def decode(self, tokens: Sequence[int], errors: str = "replace") -> str:
        text = self._tokenizer._decoding.quick_text(tokens) if errors == "replace" else None
        return self.decode_bytes(tokens).decode("utf-8", errors) if text is None else text

    def decode_single_token_bytes(self, token: int) -> bytes:
        return self._pieces[operator.index(token)]

    def decode_tokens_bytes(self, tokens: Sequence[int]) -> list[bytes]:
        return list(map(self._pieces.__getitem__, _codes(tokens)))

    def decode_with_offsets(self, tokens: Sequence[int]) -> tuple[str, list[int]]:
        """The text, and for each token the index of the character that holds its first byte."""
        pieces = self.decode_tokens_bytes(tokens)
        data = b"".join(pieces)
        text = data.decode()
        starts = list(accumulate(map(len, pieces), initial=0))[:-1]
        if len(text) == len(data):
            return text, starts
        character_at = np.cumsum(np.frombuffer(data, np.uint8) & 0xC0 != 0x80) - 1
        return text, character_at[starts].tolist()

    def decode_batch(
        self, batch: Sequence[Sequence[int]], *, errors: str = "replace", num_threads: int = 8
    ) -> list[str]:
        return [self.decode(tokens, errors) for tokens in batch]

    def decode_bytes_batch(
        self, batch: Sequence[Sequence[int]], *, num_threads: int = 8
    ) -> list[bytes]:
        return [self.decode_bytes(tokens) for tokens in batch]


@functools.lru_cache(maxsize=128)
def _searcher(texts: frozenset[str]) -> Callable[[str], re.Match[str] | None] | None:
    return re.compile("|".join(map(re.escape, sorted(texts)))).search if texts else None


def _codes(tokens: Iterable[int]) -> "array.array[int]":
    """The codes, with tiktoken's `TypeError` for a float and `OverflowError` for a negative one."""
    if type(tokens) is list:
        return array.array("I", tokens)
    if isinstance(tokens, str):
        raise wrong_type("tokens", tokens, "a sequence of int")
    return array.array("I", tokens.tolist() if isinstance(tokens, np.ndarray) else list(tokens))


def _piece(tokenizer: BpeTokenizer, code: int) -> bytes:
    try:
        return tokenizer._decoding.render(code)
    except BpetokError as error:
        raise KeyError(str(error)) from None


def get_encoding(encoding_name: str) -> Encoding:
    if not isinstance(encoding_name, str) or encoding_name not in encodings.ENCODINGS:
        raise ValueError(
            f"Unknown encoding {quoted(encoding_name)}. "
            f"Choose one of {', '.join(list_encoding_names())}."
        )
    if encoding_name not in _opened:
        pattern = PATTERNS[str(encodings.ENCODINGS[encoding_name].pretokenizer)]
        encoding = Encoding.__new__(Encoding)
        encoding._open(encoding_name, pattern, encodings.read(encoding_name))
        _opened.setdefault(encoding_name, encoding)
    return _opened[encoding_name]


def encoding_for_model(model_name: str) -> Encoding:
    return get_encoding(encoding_name_for_model(model_name))


def list_encoding_names() -> list[str]:
    return list(encodings.ENCODINGS)
