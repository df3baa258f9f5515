import contextlib

import pytest
import regex
import tiktoken
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Regex
from tokenizers.pre_tokenizers import Split

from bpetok import BpetokError
from bpetok.formats.dialects import literal, translate

TEXT = "aab Ab\n12345 x²_y\u200d-z [c] & é.\n\nfF^$ 猫a\\{ \n"
SHARED = [
    r"\d{1,3}+",
    r"\d{2}?\w",
    r"\d{1,2}?",
    r"\w+$",
    r"^\w+",
    r"\s\Z|\s\S",
    r"\w+|\W",
    r"[\w-]+",
    r"[^\W\d]+",
    r"\b\w",
    r"\B\w",
    r"(?i)ab|f",
    r"(?i:a(?-i:b))",
    r"(?m:b.1)|(?m:y$)",
    r"[a[b]]",
    r"[a-z&&[^b]]+",
    r"[]a]",
    r"[\]\[^]",
    r"\p{^L}+|\P{N}",
    r"\p{Han}",
    r"\x41\u0062",
    r"(?>\d{1,2})+",
    r"(?<=a)b|(?<!\d)\d",
    r"a++b|\s*+\[",
    r"\^\$|\\\{",
]


def oniguruma_matches(pattern, text=TEXT):
    return [
        word for word, _ in Split(Regex(pattern), "removed", invert=True).pre_tokenize_str(text)
    ]


def regex_matches(pattern, text=TEXT):
    return [found[0] for found in regex.finditer(pattern, text) if found[0]]


@pytest.mark.parametrize(
    "pattern",
    [
        *SHARED,
        r"\s\z",
        r"\h+",
        r"\x{732b}",
        r"a(?i)b|F",
        r"[[:punct:][:digit:]]+",
        r"\d{,2}{2}",
        r"(?i:\p{Lu})",
    ],
)
def test_a_pattern_from_oniguruma_keeps_its_meaning(pattern):
    assert regex_matches(translate(pattern, "oniguruma")) == oniguruma_matches(pattern)


@pytest.mark.parametrize(
    "pattern", [*SHARED, r"(?s)b.", r"\pL\U0000732B?", r"(?P<x>\xe9)", r"\p{sc=Han}"]
)
def test_a_pattern_for_oniguruma_keeps_its_meaning(pattern):
    assert oniguruma_matches(translate(pattern, "regex", "oniguruma")) == regex_matches(pattern)


@pytest.mark.parametrize("pattern", [*SHARED, r"\s\z", r"(?s)b.", r"\x{732b}|\pN"])
def test_a_pattern_from_tiktoken_keeps_its_meaning(pattern):
    data = TEXT.encode()
    stretches = {data[start:end] for end in range(len(data) + 1) for start in range(end)}
    ranks = {stretch: rank for rank, stretch in enumerate(sorted(stretches))}
    # Every stretch of the text is a token, so the tokens are the matches.
    theirs = tiktoken.Encoding("all", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    expected = [theirs.decode([code]) for code in theirs.encode(TEXT)]
    assert regex_matches(translate(pattern, "rust")) == expected


@pytest.mark.parametrize(
    "pattern", [r"(a)\1", r"(?x) a", r"\G", r"(?i:ss)", "(a", "a)", "[a", "(" * 99]
)
def test_what_has_no_exact_translation_is_refused(pattern):
    with pytest.raises(BpetokError, match="cannot translate"):
        translate(pattern, "oniguruma")


@given(st.text(r"a.+*?()[]{}|^$\-&# " + "\n", min_size=1))
def test_a_literal_matches_itself_in_both_dialects(text):
    assert regex_matches(literal(text), text) == oniguruma_matches(literal(text), text) == [text]


PIECES = [
    *r"ab1 -^$.|+*?()[]",
    "[^",
    "&&",
    "(?:",
    "(?i:",
    "(?!",
    "{2}",
    "{1,2}",
    r"\w",
    r"\S",
    r"\b",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join))
def test_any_pattern_is_refused_or_keeps_its_meaning(pattern):
    # The engines step over an empty match in different ways, so each match must take a letter.
    pattern = f"(?:(?:(?:{pattern})))[a-z1]"
    try:
        expected = oniguruma_matches(pattern)
    except Exception:
        expected = None
    with contextlib.suppress(BpetokError):
        translated = translate(pattern, "oniguruma")
        assert expected is None or regex_matches(translated) == expected
