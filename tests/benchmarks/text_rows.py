"""The rows of the `methods` table for encoding, decoding and splitting."""

import importlib.util

import bpetok
from bpetok import pretokenizers
from tests.benchmarks.measuring import each
from tests.benchmarks.row import (
    CONTEXT,
    HUGE,
    Row,
    encode,
    encode_fast,
    encode_lines,
    encode_ordinary,
)
from tests.benchmarks.samples import END


def truncating(t, **options):
    t.enable_truncation(CONTEXT, **options)
    return t


def padding(t, **options):
    t.enable_padding(pad_token=END, pad_id=t.token_to_id(END), **options)
    return t


def encoding(shelf):
    def lines(t, s):
        return [result.ids for result in t.encode_batch_fast(s.lines)]

    def end_first(t):
        return padding(truncating(t, direction="left"), direction="left", length=CONTEXT)

    yield Row("encode", encode, encode_ordinary, encode_fast)
    yield Row("encode, documents", lambda t, s: t.encode(s.documents), against="encode")
    yield Row("encode, lines", lambda t, s: t.encode(s.lines), encode_lines, lines)
    yield Row(
        "encode, a call a line",
        lambda t, s: each(t.encode, s.lines),
        lambda t, s: each(t.encode_ordinary, s.lines),
        lambda t, s: each(t.encode, s.lines),
    )
    # tokenizers would need minutes and many GB for the huge text.
    yield Row("encode, huge string", encode, encode_ordinary, sizes=HUGE)
    yield Row(
        "encode, special tokens allowed",
        lambda t, s: t.encode(s.marked, allowed_special="all"),
        lambda t, s: t.encode(s.marked, allowed_special="all"),
        lambda t, s: t.encode_batch_fast([s.marked])[0].ids,
        against="encode",
    )
    yield Row(
        "encode, pairs",
        lambda t, s: t.encode(*s.halves, return_segments=True),
        tokenizers=lambda t, s: [(e.ids, e.type_ids) for e in t.encode_batch_fast(s.pairs)],
        against="encode, lines",
    )
    yield Row(
        "encode, offsets",
        lambda t, s: t.encode(s.text, return_offsets=True),
        tokenizers=lambda t, s: t.encode(s.text).offsets,
        against="encode",
        least=1 / 3,
    )
    for side in ("right", "left"):

        def cut(t, s, side=side):
            return t.encode(s.text, truncate=side, max_length=CONTEXT)

        def their_cut(t, s, side=side):
            return encode_fast(truncating(t, direction=side), s)

        yield Row(f"truncate {side}", cut, tokenizers=their_cut, against="encode")
        yield Row(f"truncate {side}, huge string", cut, sizes=HUGE)
    yield Row(
        "encode_tokens",
        lambda t, s: t.encode_tokens(s.words),
        tokenizers=lambda t, s: t.encode_batch_fast([s.words], is_pretokenized=True)[0].ids,
        against="encode",
    )
    yield Row(
        "encode_tokens, index",
        lambda t, s: t.encode_tokens(s.words, return_index=True),
        tokenizers=lambda t, s: t.encode(s.words, is_pretokenized=True).word_ids,
        against="encode",
    )
    yield Row(
        "word_tokenize",
        lambda t, s: t.word_tokenize(s.text),
        tokenizers=lambda t, s: t.pre_tokenizer.pre_tokenize_str(s.text),
        against="encode",
    )
    yield Row(
        "tokenize",
        lambda t, s: t.tokenize(s.text),
        tokenizers=lambda t, s: t.encode(s.text).tokens,
        against="encode",
    )
    yield Row(
        "tokenize, readable",
        lambda t, s: t.tokenize(s.text, readable=True),
        lambda t, s: t.decode_tokens_bytes(encode_ordinary(t, s)),
        against="encode",
    )
    yield Row(
        "count",
        lambda t, s: t.count(s.text),
        lambda t, s: len(encode_ordinary(t, s)),
        lambda t, s: len(t.encode_batch_fast([s.text])[0]),
        against="encode",
    )
    padded = shelf.gpt2(padding_token=END)
    yield Row(
        "encode_padded",
        lambda t, s: t.encode_padded(s.lines, max_length=CONTEXT),
        tokenizers=lambda t, s: lines(padding(truncating(t)), s),
        subject=padded,
        against="encode, lines",
    )
    yield Row(
        "encode_prompt",
        lambda t, s: t.encode_prompt(s.text, CONTEXT),
        tokenizers=lambda t, s: encode_fast(end_first(t), s),
        subject=padded,
        against="encode",
    )
    yield Row("pad_sequences", lambda t, s: bpetok.pad_sequences(s.rows, 0))
    for overlap in (0, CONTEXT // 8):
        yield Row(
            "chunk, overlapping" if overlap else "chunk",
            lambda t, s, n=overlap: t.chunk(s.text, CONTEXT, overlap=n),
            tokenizers=lambda t, s, n=overlap: truncating(t, stride=n).encode(s.text).overflowing,
            against="encode",
            least=1 / 4,
        )
    yield Row("show", lambda t, s: t.show(s.text).page())


def decoding(shelf):
    def listed(t, s):
        return t.decode(s.code_list)

    batches = (
        lambda t, s: list(map(t.decode, s.row_lists)),
        lambda t, s: t.decode_batch(s.row_lists),
    )

    def their_stream(t, s):
        from tokenizers.decoders import DecodeStream

        stream = DecodeStream()
        for code in s.code_list:
            stream.step(t, code)

    yield Row("decode", lambda t, s: t.decode(s.codes), listed, listed)
    yield Row("decode, list", listed, listed, listed)
    yield Row("decode, batch", lambda t, s: t.decode(s.rows), *batches)
    yield Row("decode, batch of lists", lambda t, s: t.decode(s.row_lists), *batches)
    yield Row(
        "decode_bytes",
        lambda t, s: t.decode_bytes(s.codes),
        lambda t, s: t.decode_bytes(s.code_list),
    )
    yield Row(
        "decode_tokens",
        lambda t, s: t.decode_tokens(s.tokens),
        tokenizers=lambda t, s: t.decoder.decode(s.tokens),
    )
    yield Row(
        "stream_decoder",
        lambda t, s: each(t.stream_decoder().feed, s.code_list),
        tokenizers=their_stream,
    )
    yield Row(
        "token_to_code",
        lambda t, s: each(t.token_to_code, s.tokens),
        tokenizers=lambda t, s: each(t.token_to_id, s.tokens),
    )
    yield Row(
        "code_to_token",
        lambda t, s: each(t.code_to_token, s.code_list),
        lambda t, s: each(t.decode_single_token_bytes, s.code_list),
        lambda t, s: each(t.id_to_token, s.code_list),
    )


def splitting(shelf):
    def row(name, pretokenizer, pattern=None, split=None):
        def parts(hf):
            kinds = hf.pre_tokenizers
            steps = [kinds.Split(hf.Regex(pattern), "removed", invert=True)] if pattern else []
            steps += [getattr(kinds, split)()] if split else []
            spell = kinds.ByteLevel(add_prefix_space=False, use_regex=False)
            return {"pre_tokenizer": kinds.Sequence([*steps, spell])}

        subject = shelf.gpt2(pattern, parts, pretokenizer=pretokenizer)
        rivals = pattern and encode_ordinary, (pattern or split) and encode_fast
        return Row(f"pretokenizer {name}", encode, *rivals, subject, against="encode")

    yield row("gpt4", "gpt4", pretokenizers.GPT4_PATTERN.replace("{1,3}+", "{1,3}"))
    yield row("o200k", "o200k", pretokenizers.O200K_PATTERN)
    yield row("bert", "bert", split="BertPreTokenizer")
    yield row("whitespace", "whitespace", r"\S+")
    yield row("none", "none", r"[\s\S]+")
    for name, pattern in (
        ("Pattern", r" ?\w+|\W"),
        ("Pattern, look-behind", r"(?<=, )\w+|\w+|\W"),
        # No automaton can follow a back-reference, so `regex` splits.
        ("Pattern, not compiled", r"(\w)\1+|\w+|\W"),
    ):
        yield row(name, pretokenizers.Pattern(pattern), pattern)
    yield row("Bigrams", pretokenizers.Bigrams("gpt2", ["我们", "一个", "です", "ます"]))
    yield row("callable", str.split)
    if importlib.util.find_spec("fugashi") and importlib.util.find_spec("ipadic"):
        yield row("mecab", "mecab")
    else:
        print("MeCab is not installed, and is left out.")

    def folds(hf):
        kinds = hf.normalizers
        return {
            "normalizer": kinds.Sequence([kinds.Lowercase(), kinds.NFD(), kinds.StripAccents()])
        }

    subject = shelf.gpt2(parts=folds, ignore_case=True, strip_accents=True)
    yield Row("folding", encode, None, encode_fast, subject, against="encode", least=0.7)
