"""Character classes and folding are those of Unicode 16.0, whatever is installed."""

import sys

import numpy as np
import pytest
import tiktoken
import unicodedata2

from bpetok import unicode
from bpetok.pretokenizers import Pattern
from tests.engine.support import byte_tokenizer
from tests.patterns.support import not_compiled, splitter

NEW_IN_16, NEW_IN_17 = "\u1c89\u1c8a\U00010d50", "\ua7ce\U000323b0\U00010940"


def matched_by_tiktoken(pattern, text):
    """tiktoken's regular expressions follow Unicode 16.0, and it drops what they do not match."""
    ranks = {bytes([byte]): byte for byte in range(256)}
    encoding = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return bytes(encoding.encode_ordinary(text)).decode()


@pytest.fixture(scope="module")
def characters():
    return "".join(map(chr, [*range(0xD800), *range(0xE000, 0x34000), *range(0xE0000, 0xE0200)]))


def test_the_number_of_characters_is_that_of_the_standard():
    assert (~unicode.category("Cn", "Co", "Cs", "Cc")).sum() == 154_998
    assert len(unicode.assigned()) == sys.maxunicode + 1


@pytest.mark.parametrize(
    "atom",
    [r"\p{L}", r"\p{Lu}", r"\p{Mn}", r"\p{P}", r"\d", r"\s", r"\w", r"[^\p{N}\p{S}]", r"\p{Han}"],
)
@pytest.mark.parametrize("tail", ["+", not_compiled("+")], ids=["compiled", "regex"])
def test_classes_are_tiktoken_s(characters, atom, tail):
    found = "".join(splitter(Pattern(atom + tail, keep_gaps=False))(characters))
    expected = matched_by_tiktoken(atom + "+", characters)
    assert [hex(ord(c)) for c in sorted(set(found) ^ set(expected))] == []


def test_the_tables_for_added_tokens_are_tiktoken_s_classes(characters):
    points = unicode.code_points(characters)
    for mask, atom in ((unicode.whitespace(), r"\s"), (unicode.word_characters(), r"\w")):
        assert unicode.text_of(points[mask[points]]) == matched_by_tiktoken(atom + "+", characters)


@pytest.mark.parametrize("pattern", [r"\b.", not_compiled(r"\b.")], ids=["compiled", "regex"])
def test_word_edges_follow_unicode_16(pattern):
    split = splitter(Pattern(pattern, keep_gaps=False))
    assert split(["a" + NEW_IN_16, "a" + NEW_IN_17]) == [["a"], ["a", NEW_IN_17[0]]]


def test_folding_knows_unicode_16_and_nothing_newer():
    tokenizer = byte_tokenizer(pretokenizer="none", ignore_case=True, strip_accents=True)
    # U+0897 is a mark since 16.0, and U+1ACF since 17.0.
    texts = [NEW_IN_16, NEW_IN_17, "a\u0897", "a\u1acf", "\U000105c9"]
    folded = ["\u1c8a\u1c8a\U00010d70", NEW_IN_17, "a", "a\u1acf", "\U000105d2"]
    assert tokenizer.decode(tokenizer.encode(texts)) == folded


def test_nothing_that_is_pinned_as_assigned_is_unknown_to_unicodedata2():
    points = np.flatnonzero(~unicode.category("Cn", "Co")).tolist()
    assert [point for point in points if unicodedata2.category(chr(point)) == "Cn"] == []
