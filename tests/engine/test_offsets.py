"""Offsets index the caller's own string."""

from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given

from bpetok import BpeTokenizer, BpetokError
from bpetok.model.components import Lowercase, NormalForm
from bpetok.pretokenizers import Pattern
from tests.engine.support import (
    byte_tokenizer,
    described,
    elaborate_case,
    random_text,
    randoms,
    threads,
)
from tests.oracle import fold
from tests.support import AWKWARD_PIECES, awkward_text


def spans(tokenizer, text, **options):
    return list(map(tuple, tokenizer.encode(text, return_offsets=True, **options)[1].tolist()))


def spans_from_bytes(tokenizer, text):
    """Where no byte is changed or dropped, the tokens' lengths tell their characters."""
    owners = [place for place, character in enumerate(text) for _ in character.encode()]
    lengths = map(len, tokenizer.decode_bytes(tokenizer.encode(text)[:, None]))
    bounds = pairwise(accumulate(lengths, initial=0))
    return [(owners[start], owners[end - 1] + 1) for start, end in bounds]


def test_tokens_that_share_a_character_each_get_its_span(gpt2):
    assert spans(gpt2, "a🫖b") == [(0, 1), (1, 2), (1, 2), (1, 2), (2, 3)]


def test_offsets_pass_through_normalizers(gpt2):
    tokenizer = described(gpt2, normalizers=(NormalForm("NFKC"), Lowercase()))
    assert spans(tokenizer, "\ufb01ne CAFE\u0301 now") == [(0, 3), (3, 9), (9, 13)]


def test_offsets_pass_through_folding_and_dropped_spaces(vowels):
    assert spans(vowels, "  CÖÖL\ta") == [(2, 3), (3, 5), (5, 6), (7, 8)]


def test_a_surrogate_pair_spans_two_places(gpt2):
    assert spans(gpt2, "a\ud83c\udf50b\ud83c") == [(0, 1), *[(1, 3)] * 3, (3, 4), (4, 5)]


def test_added_special_tokens_have_empty_spans_and_matched_ones_their_text():
    tokenizer = BpeTokenizer(["<s>", "</s>", "a"], [], start_token="<s>", separator_token="</s>")
    assert spans(tokenizer, "a<s>", allowed_special="all") == [(0, 0), (0, 1), (1, 4), (0, 0)]
    assert spans(tokenizer, "aa", pair="a") == [(0, 0), (0, 1), (1, 2), (0, 0), (0, 1), (0, 0)]


@pytest.mark.parametrize("unit", ["byte", "character"])
def test_unknown_and_skipped_symbols_keep_later_offsets_right(unit):
    tokenizer = BpeTokenizer({"a": 0, "aa": 1, "?": 2}, ["a a"], pretokenizer="none", unit=unit)
    unknown = [(2, 3)] * (3 if unit == "byte" else 1)
    assert spans(tokenizer.replace(unknown_token="?"), "aa猫a") == [(0, 2), *unknown, (3, 4)]
    assert spans(tokenizer.replace(on_unknown="skip"), "猫a猫a猫a") == [(1, 4), (5, 6)]


@pytest.mark.parametrize(
    "pretokenizer", [str.split, "mecab", Pattern(r"(?<!\w\w)\w+(?#)", keep_gaps=False)]
)
def test_offsets_of_words_that_python_splits(gpt2, pretokenizer):
    tokenizer = gpt2.replace(pretokenizer=pretokenizer)
    assert spans(tokenizer, " é  cat\ncat") == [(1, 2), (4, 7), (8, 11)]


def test_words_that_are_not_in_the_text_have_no_offsets(gpt2):
    with pytest.raises(BpetokError, match='"CAT"'):
        spans(gpt2.replace(pretokenizer=lambda text: [text.upper()]), "cat")


@given(text=awkward_text)
def test_offsets_follow_the_tokens_bytes(gpt2, text):
    assert spans(gpt2, text) == spans_from_bytes(gpt2, text)


@given(awkward_text)
def test_each_folded_byte_comes_from_within_its_span(text):
    tokenizer = byte_tokenizer(pretokenizer="bert", ignore_case=True, strip_accents=True)
    codes, offsets = tokenizer.encode(text, return_offsets=True)
    for code, (start, end) in zip(codes.tolist(), offsets.tolist(), strict=True):
        assert code in fold(text[start], True, True).encode()
        assert not fold(text[start + 1 : end], True, True).strip("\0\x1c\x7f\x85\xad\u200d\ufffd")


@given(randoms)
def test_any_tokenizer_s_offsets_are_in_order_and_change_no_code(rng):
    tokenizer, pieces = elaborate_case(rng)
    texts = [random_text(rng, pieces, 25) for _ in range(6)]
    codes, offsets = tokenizer.encode(texts, return_offsets=True)
    assert codes == tokenizer.encode(texts)
    for text, row in zip(texts, offsets, strict=True):
        assert all(0 <= start < end <= len(text) for start, end in row.tolist()), text
        assert (np.diff(row, axis=0) >= 0).all(), text
        assert spans(tokenizer, text) == list(map(tuple, row.tolist()))


def test_offsets_run_on_across_blocks_and_threads(gpt2):
    text = "".join(np.random.default_rng(0).choice(np.array(AWKWARD_PIECES, object), 200_000))
    expected = spans_from_bytes(gpt2, text)
    for count in (1, 2):
        with threads(count):
            assert spans(gpt2, text) == expected
