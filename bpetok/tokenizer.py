"""The public tokenizer."""

import codecs
import functools
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, cast, overload

import numpy as np

from bpetok.engine.batch import Batch, as_tuple
from bpetok.engine.decoder import DecodeTable
from bpetok.engine.encoder import Engine
from bpetok.errors import BpetokError, check_flag, check_integer, check_text, quoted, wrong_type
from bpetok.lazy import cached_property
from bpetok.model.build import MATLAB_CONTEXT_SIZE, build_model
from bpetok.model.description import Unit
from bpetok.native import I32, I64
from bpetok.pretokenizers.kinds import Pretokenizer
from bpetok.sequences import requests, tokens
from bpetok.sequences.chunks import Chunk, Chunker
from bpetok.sequences.codes import read_codes
from bpetok.sequences.padding import Grid, Padded, Side, padded_texts
from bpetok.sequences.ragged import Ragged
from bpetok.sequences.stream import StreamDecoder
from bpetok.settings import Settings

if TYPE_CHECKING:
    from bpetok.display import TokenView

Texts: TypeAlias = str | Iterable[str]
Words: TypeAlias = Iterable[str] | Iterable[Iterable[str]]
Allowed: TypeAlias = Literal["all"] | Collection[str]
Truncate: TypeAlias = bool | Side

Method = TypeVar("Method", bound=Callable[..., Any])

NO_SPECIAL = ()
INT32 = np.dtype(np.int32)
FEW_ROWS = 64  # more are decoded sooner all together


def _plain_text_first(method: Method) -> Method:
    """Answer a call of `encode` with one text and no option before Python fills in the defaults.

    That alone would be a tenth of the time that a line takes.
    """

    @functools.wraps(method)
    def encode(self: "BpeTokenizer", text: Any, pair: Any = None, **options: Any) -> Any:
        if pair is None and not options:
            encode_at_door = self._encode_at_door
            if (codes := encode_at_door(text)) is not None:
                return codes
            if type(text) is str:
                return self._engine.encode_text(text, self._engine.pool.usual_plan)
        return method(self, text, pair, **options)

    return cast(Method, encode)


class BpeTokenizer(Settings):
    """A byte pair encoding tokenizer. It is immutable, picklable and safe to share among threads.

    Given a sequence as the vocabulary, it is MATLAB's `bpeTokenizer`: codes start at 1, and case
    and accents are folded. Given a mapping from token to number, codes stay as written and
    nothing is folded. In every method, one `str` gives one result, and any other iterable of
    `str` gives one result for each text.

    >>> tokenizer = BpeTokenizer(["a", "b", "ab"], ["a b"], pretokenizer="whitespace")
    >>> tokenizer.encode("Abba ab").tolist()
    [3, 2, 1, 3]
    """

    def __init__(
        self,
        vocabulary: Iterable[str] | Mapping[str, int],
        mergelist: Iterable[Any] | Mapping[Any, int],
        *,
        pretokenizer: Pretokenizer = "gpt2",
        ignore_case: bool | None = None,
        strip_accents: bool | None = None,
        context_size: int | None = MATLAB_CONTEXT_SIZE,
        padding_token: str = "",
        start_token: str = "",
        unknown_token: str = "",
        separator_token: str = "",
        special_tokens: Iterable[str] | Mapping[str, int] = (),
        unit: Unit = "byte",
        end_of_word: str = "",
        on_unknown: Literal["error", "skip"] = "error",
        index_base: int | None = None,
    ) -> None:
        vars(self)["_model"] = build_model(
            vocabulary,
            mergelist,
            pretokenizer=pretokenizer,
            ignore_case=ignore_case,
            strip_accents=strip_accents,
            context_size=context_size,
            padding_token=padding_token,
            start_token=start_token,
            unknown_token=unknown_token,
            separator_token=separator_token,
            special_tokens=special_tokens,
            unit=unit,
            end_of_word=end_of_word,
            on_unknown=on_unknown,
            index_base=index_base,
        )

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._model)

    @cached_property
    def _encode_at_door(self) -> Callable[[Any], I32 | None]:
        return self._engine.pool.encode_at_door

    @cached_property
    def _decoding(self) -> DecodeTable:
        return DecodeTable(self._engine)

    @_plain_text_first
    def encode(
        self,
        text: Texts,
        pair: Texts | None = None,
        *,
        add_special_tokens: bool = True,
        allowed_special: Allowed = NO_SPECIAL,
        truncate: Truncate = False,
        max_length: int | None = None,
        return_segments: bool = False,
        return_offsets: bool = False,
    ) -> Any:
        """The codes of a text, as an `int32` array; for many texts, a `Ragged`.

        Text that spells a special token is ordinary text unless `allowed_special` names it or is
        "all". Nothing is cut unless `truncate` (True, or "left" to keep the end) or `max_length`
        asks. Each `return_*` flag adds an item to a result tuple; offsets are `[start, end)`
        indices into the caller's own string.

        >>> gpt2.encode("Hello world").tolist()
        [15496, 995]
        """
        request = requests.read_request(
            self._model, add_special_tokens, allowed_special, truncate, max_length
        )
        flags = (
            check_flag("return_segments", return_segments),
            check_flag("return_offsets", return_offsets),
        )
        return requests.encode_texts(self._engine, text, pair, request, *flags)

    def encode_tokens(
        self,
        words: Words,
        pair: Words | None = None,
        *,
        add_special_tokens: bool = True,
        allowed_special: Allowed = NO_SPECIAL,
        truncate: Truncate = False,
        max_length: int | None = None,
        return_segments: bool = False,
        return_index: bool = False,
    ) -> Any:
        """As `encode`, from words that are already split. A list of lists is many documents.

        Each word is folded and merged, and no spaces are added. The index gives each code's word,
        and `index_base - 1` at the special tokens that were added.

        >>> codes, index = gpt2.encode_tokens(["Hello", " marmalade"], return_index=True)
        >>> index.tolist()
        [0, 1, 1, 1]
        """
        request = requests.read_request(
            self._model, add_special_tokens, allowed_special, truncate, max_length
        )
        flags = (
            check_flag("return_segments", return_segments),
            check_flag("return_index", return_index),
        )
        return requests.encode_words(self._engine, words, pair, request, *flags)

    @overload
    def word_tokenize(self, text: str, *, allowed_special: Allowed = ...) -> list[str]: ...  # type: ignore[overload-overlap]
    @overload
    def word_tokenize(
        self, text: Iterable[str], *, allowed_special: Allowed = ...
    ) -> list[list[str]]: ...
    def word_tokenize(self, text: Texts, *, allowed_special: Allowed = NO_SPECIAL) -> Any:
        """Split text into the words that merges stay inside. Case and accents are kept.

        >>> gpt2.word_tokenize("Don't stop")
        ['Don', "'t", ' stop']
        """
        allowed = requests.read_allowed(self._model, allowed_special)
        if isinstance(text, str):
            return self._engine.words((text,), allowed)[0]
        return self._engine.words(text, allowed)

    encodeTokens = encode_tokens
    wordTokenize = word_tokenize

    def count(
        self,
        text: Texts,
        pair: Texts | None = None,
        *,
        add_special_tokens: bool = True,
        allowed_special: Allowed = NO_SPECIAL,
        truncate: Truncate = False,
        max_length: int | None = None,
    ) -> Any:
        """`len(encode(...))` without keeping the codes: an `int`, or an array for many texts."""
        request = requests.read_request(
            self._model, add_special_tokens, allowed_special, truncate, max_length
        )
        return requests.count_codes(self._engine, text, pair, request)

    def encode_padded(
        self,
        texts: Texts,
        pair: Texts | None = None,
        *,
        length: int | Literal["longest", "context"] = "longest",
        side: Side = "right",
        multiple_of: int | None = None,
        truncate: Truncate = False,
        max_length: int | None = None,
        add_special_tokens: bool = True,
        allowed_special: Allowed = NO_SPECIAL,
    ) -> Padded:
        """Codes, mask, segments and positions, each an N-by-T `int64` array.

        It needs a padding token. A text longer than `length` is an error unless `truncate` is set.

        >>> padder = gpt2.replace(padding_token="<|endoftext|>")
        >>> padder.encode_padded(["Hello world", "Hi"]).mask.tolist()
        [[1, 1], [1, 0]]
        """
        padding = self._padding_code()
        width = requests.read_width(self._model, length)
        if truncate and width is not None:
            most = width if max_length is None else check_integer("max_length", max_length)
            max_length = min(most, width)
        request = requests.read_request(
            self._model, add_special_tokens, allowed_special, truncate, max_length
        )
        if isinstance(texts, str):
            texts, pair = [texts], None if pair is None else [check_text("pair", pair)]
        codes, segments = requests.encode_texts(self._engine, texts, pair, request, segments=True)
        multiple = 1 if multiple_of is None else check_integer("multiple_of", multiple_of, 1)
        return padded_texts(codes, segments, padding, self.index_base, width, side, multiple)

    def encode_prompt(
        self,
        text: Texts,
        context_size: int | None = None,
        *,
        padding_code: int | None = None,
        allowed_special: Allowed = NO_SPECIAL,
    ) -> I64:
        """Exactly `context_size` codes for a model to continue, padded on the left.

        A long text keeps its end. The start token is added, and no separator.

        >>> gpt2.encode_prompt("Hello world", 4, padding_code=50256).tolist()
        [50256, 50256, 15496, 995]
        """
        padding = (
            self._padding_code()
            if padding_code is None
            else check_integer("padding_code", padding_code, -(2**63))
        )
        size = self._size("context_size", context_size)
        allowed = requests.read_allowed(self._model, allowed_special)
        rows = requests.encode_prompts(
            self._engine, (text,) if isinstance(text, str) else text, allowed, size
        )
        prompts = Grid(rows.lengths, size, "left").fill(rows.values, padding)
        return prompts[0] if isinstance(text, str) else prompts

    def _padding_code(self) -> int:
        if self.padding_code is None:
            example = quoted(next(iter(self.special_tokens), "<pad>"))
            adding = "" if self.special_tokens else f".add_tokens([{example}], special=True)"
            raise BpetokError(
                "This tokenizer has no padding token. "
                f"Choose one: tokenizer{adding}.replace(padding_token={example})"
            )
        return self.padding_code

    def _size(self, name: str, given: int | None) -> int:
        return (
            requests.context_size(self._model, name)
            if given is None
            else check_integer(name, given, 1)
        )

    def chunk(self, text: Texts, max_tokens: int | None = None, *, overlap: int = 0) -> Any:
        """Cut a text into a list of `Chunk`s, each of which encodes to at most `max_tokens`.

        Cuts prefer the end of a paragraph, then of a sentence, then of a word. Neighbours share
        at most `overlap` codes; with none, the chunks join to the text.

        >>> [chunk.text for chunk in gpt2.chunk("One. Two words. Three.", 5)]
        ['One. Two words.', ' Three.']
        """
        size, overlap = self._size("max_tokens", max_tokens), check_integer("overlap", overlap)

        def chunks(one: str) -> list[Chunk]:
            return Chunker(self._engine, check_text("text", one), size, overlap).chunks()

        return chunks(text) if isinstance(text, str) else list(map(chunks, Batch(text).texts))

    def tokenize(
        self,
        text: Texts,
        *,
        readable: bool = False,
        continuation: str | None = None,
        allowed_special: Allowed = NO_SPECIAL,
    ) -> Any:
        """The tokens of a text, in the vocabulary's spelling, or as text if `readable`.

        `continuation` is put after each token that does not end its word.

        >>> gpt2.tokenize("Hello world"), gpt2.tokenize("Hello world", readable=True)
        (['Hello', 'Ġworld'], ['Hello', ' world'])
        """
        rows = tokens.tokenize(
            self._engine,
            self._decoding,
            text,
            requests.read_allowed(self._model, allowed_special),
            check_flag("readable", readable),
            None if continuation is None else check_text("continuation", continuation),
        )
        return rows[0] if isinstance(text, str) else rows

    def decode(
        self, codes: Any, *, skip_special_tokens: bool = False, errors: str = "replace"
    ) -> Any:
        """The text of some codes; for a `Ragged`, 2-D or nested input, a list of texts.

        `errors` is as for `bytes.decode`. A code that no token has is an error.

        >>> gpt2.decode([15496, 995])
        'Hello world'
        """
        if errors != "replace":
            _check_errors(errors)
        elif skip_special_tokens is False:
            if text := self._decoding.quick_text(codes):
                return text
            is_nested = type(codes) is list and codes and type(codes[0]) in (list, np.ndarray)
            if is_nested or (type(codes) is Ragged and len(codes) < FEW_ROWS):
                texts = list(map(self._decoding.quick_text, codes))
                if None not in texts:
                    return texts
        rows = self._codes(codes, skip_special_tokens)
        if isinstance(rows, Ragged):
            return self._decoding.texts_of(rows.values, rows.offsets, errors)
        return self._decoding.text_of(rows, errors)

    def decode_bytes(self, codes: Any, *, skip_special_tokens: bool = False) -> Any:
        """As `decode`, to `bytes`, which may hold part of a character."""
        if skip_special_tokens is False and (data := self._decoding.quick_bytes(codes)):
            return data
        rows = self._codes(codes, skip_special_tokens)
        if isinstance(rows, Ragged):
            return [bytes(self._decoding.bytes_of(row)) for row in rows]
        return bytes(self._decoding.bytes_of(rows))

    def _codes(self, codes: Any, skip_special_tokens: bool) -> I32 | Ragged:
        is_ready = type(codes) is np.ndarray and codes.dtype is INT32 and codes.strides == (4,)
        rows: I32 | Ragged = codes if is_ready else read_codes(codes)
        if skip_special_tokens is False or not check_flag(
            "skip_special_tokens", skip_special_tokens
        ):
            return rows
        if not isinstance(rows, Ragged):
            return rows[~self._decoding.is_special(rows)]
        kept = np.flatnonzero(~self._decoding.is_special(rows.values))
        return Ragged(rows.values[kept], kept.searchsorted(rows.offsets))

    def decode_tokens(self, tokens: Iterable[Any], *, errors: str = "replace") -> Any:
        """The text of tokens as `tokenize` spells them; for lists of tokens, a list of texts."""
        if isinstance(tokens, str):
            raise wrong_type("tokens", tokens, "a list of str")
        items = as_tuple("tokens", tokens)
        if items and isinstance(items[0], list | tuple | np.ndarray):
            return [self.decode_tokens(row, errors=errors) for row in items]
        if not self._model.passes_unknown:
            try:
                codes = list(map(self._codes_by_token.__getitem__, items))
            except (KeyError, TypeError):
                codes = list(map(self.token_to_code, items))  # which explains
            return self.decode(codes, errors=errors)
        render, last = self._model.active_decoder.render, len(items) - 1
        pieces = (
            render(check_text("A token", t), literal=False, last=i == last)
            for i, t in enumerate(items)
        )
        return b"".join(pieces).decode(errors=_check_errors(errors))

    def code_to_token(self, code: int) -> str:
        """The token that has a code, in the vocabulary's spelling."""
        number = code if type(code) is int else check_integer("code", code, -(2**63))
        return self._decoding.tokens_by_code[number]

    def stream_decoder(
        self, *, skip_special_tokens: bool = False, errors: str = "replace"
    ) -> StreamDecoder:
        """A decoder to `feed` codes as they come, and to `flush` at the end.

        >>> stream = gpt2.stream_decoder()
        >>> [stream.feed(code) for code in gpt2.encode("a🫖")]
        ['a', '', '', '🫖']
        """
        skips = check_flag("skip_special_tokens", skip_special_tokens)
        return StreamDecoder(self._decoding, skips, _check_errors(errors))

    def show(self, text: str, *, allowed_special: Allowed = NO_SPECIAL) -> "TokenView":
        """Coloured tokens with their codes, to print in a terminal or to display in a notebook."""
        from bpetok.display import TokenView

        codes, spans = self.encode(
            check_text("text", text), allowed_special=allowed_special, return_offsets=True
        )
        return TokenView(text, codes, spans, tokens.readable_tokens(self._decoding, codes))

    def save(self, path: str | os.PathLike[str], *, format: str | None = None) -> None:
        """Write the tokenizer, atomically. The format follows the name, or is bpetok's own.

        An export whose reader would give other tokens is refused, with the reason.
        """
        from bpetok.formats import write_model

        write_model(self._model, path, format)


def _check_errors(errors: str) -> str:
    try:
        codecs.lookup_error(check_text("errors", errors))
    except LookupError:
        raise BpetokError(
            f'errors is {quoted(errors)}. Choose "replace", "strict" or "ignore".'
        ) from None
    return errors
