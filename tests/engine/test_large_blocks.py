"""Texts that offer no cut make a block, and its lists of words and parts, grow."""

import pytest

from bpetok import BpeTokenizer
from bpetok.pretokenizers import Pattern

COUNT = 400_000


@pytest.fixture(scope="module")
def letters():
    return BpeTokenizer({"a": 0, "b": 1, "aa": 2, "é": 3}, ["a a"], unit="character")


@pytest.mark.parametrize("pretokenizer", [Pattern("a{1,3}"), Pattern("a{1,3}(?#)")])
def test_a_block_holds_any_number_of_words(letters, pretokenizer):
    codes, spans = letters.replace(pretokenizer=pretokenizer).encode(
        "aaa" * COUNT, return_offsets=True
    )
    assert codes.tolist() == [2, 0] * COUNT
    assert spans[-2:].tolist() == [[3 * COUNT - 3, 3 * COUNT - 1], [3 * COUNT - 1, 3 * COUNT]]


def test_a_word_holds_any_number_of_parts(letters):
    # Folding changes every character here, so the text cannot be cut before it is folded.
    folding = letters.replace(pretokenizer="none", ignore_case=True)
    assert folding.encode("AAÉB" * COUNT).tolist() == [2, 3, 1] * COUNT
