"""Compiled patterns, and those that `regex` runs, against `regex` and `tokenizers`."""

import random

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Regex, pre_tokenizers

from bpetok import BpetokError
from bpetok.formats.dialects import translate
from bpetok.limits import MAX_NESTING, MAX_PATTERN_CHARACTERS
from bpetok.patterns.automaton import compile_splits, compiles
from bpetok.pretokenizers import GPT2_PATTERN, GPT4_PATTERN, O200K_PATTERN, Chain, Pattern, Split
from tests.engine.support import byte_tokenizer, fewer, random_text, randoms
from tests.patterns.support import (
    CHARACTERS,
    not_compiled,
    random_pattern,
    splitter,
    words_by_regex,
)

pytestmark = pytest.mark.usefixtures("scratch_cache")

BEHAVIORS = ["isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"]
# These mean the same to Oniguruma, which `tokenizers` uses. The last does not compile.
SHARED = [
    *[r"\s", r"\s+", "a", "ab", r"\d{1,2}", r"\p{L}+", r" ?[ab]+", r"[.'-]", r"\s+(?!\S)", "a|ab"],
    *[r"(?<=a)b", r"(?<![ab])\s", r"\A.", r"(?<=aa)b", r"(?=\d)", r"(a)\1"],
]


def is_compiled(*patterns):
    return compile_splits([(pattern, "isolated", False) for pattern in patterns]) is not None


def runs(rng, count):
    """Long runs make a word's start depend on text that is far away."""
    return "".join(
        random_text(rng, CHARACTERS, 2) * rng.choice([1, 1, 1, 1, 2, 3, 7]) for _ in range(count)
    )


def check_words(pattern):
    rng = random.Random(0)
    texts = [random_text(rng, CHARACTERS, 20) for _ in range(100)] + [runs(rng, 2000)]
    for keep_gaps in (True, False):
        split = splitter(Pattern(pattern, keep_gaps))
        assert split(texts) == [words_by_regex(pattern, text, keep_gaps) for text in texts]
    return texts


@fewer(2)
@given(randoms)
def test_generated_patterns_split_as_regex_does(rng):
    pattern, keep_gaps = random_pattern(rng), rng.random() < 0.5
    texts = [random_text(rng, CHARACTERS, 12) for _ in range(60)]
    texts += [runs(rng, 1500), runs(rng, 9000)]
    split = splitter(Pattern(pattern, keep_gaps))
    expected = [words_by_regex(pattern, text, keep_gaps) for text in texts]
    assert split(texts) == expected, pattern
    assert list(map(split, texts)) == expected, pattern


def test_most_generated_patterns_compile():
    rng = random.Random(0)
    assert sum(is_compiled(random_pattern(rng)) for _ in range(10)) >= 7


@pytest.mark.parametrize(
    ("pattern", "unit"),
    [
        (r"\d{1,3}", "7"),
        (r"a+b|a", "a"),
        (r"(?:ab)+c|.", "ab"),
        (r"'[^']*'|.", "'a b"),
        (r"你(?=(?:你你)*b)|你你", "你"),
        (r"\s+(?!\S)|\s|.", "\u3000"),
    ],
)
def test_words_that_depend_on_text_far_away(pattern, unit):
    assert compiles(pattern)
    split = splitter(Pattern(pattern))
    for size in (2047, 2048, 2049, 4100):
        for text in (unit * (size // len(unit.encode())) + end for end in ("", "b", "c")):
            assert split(text) == words_by_regex(pattern, text)


@fewer(2)
@given(randoms)
def test_chains_and_behaviors_split_as_tokenizers_does(rng):
    steps = [
        (rng.choice(SHARED), rng.choice(BEHAVIORS), rng.random() < 0.3)
        for _ in range(rng.randint(1, 3))
    ]
    theirs = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(Regex(pattern), *options) for pattern, *options in steps]
    )
    texts = [random_text(rng, CHARACTERS, 12) for _ in range(60)] + [runs(rng, 9000)]
    expected = [[word for word, _ in theirs.pre_tokenize_str(text)] for text in texts]
    for spelled in (str, not_compiled):
        ours = splitter(Chain(Split(spelled(p), behavior=b, invert=i) for p, b, i in steps))
        assert ours(texts) == expected, steps


@pytest.mark.parametrize("keep_gaps", [True, False])
def test_regex_gives_the_codes_and_offsets_that_automata_give(keep_gaps):
    rng = random.Random(0)
    texts = [random_text(rng, [*CHARACTERS, "<x>"], 12) for _ in range(200)]

    def results(pattern):
        tokenizer = byte_tokenizer(pretokenizer=Pattern(pattern, keep_gaps)).add_tokens(["<x>"])
        return [part.tolist() for part in tokenizer.encode(texts, return_offsets=True)]

    assert results(not_compiled(r" ?\w+")) == results(r" ?\w+")


def test_matches_that_overlap_are_an_error():
    with pytest.raises(BpetokError, match="overlap"):
        splitter(Pattern(r"a(?=b\K)"))("abab")


DIGITS_FROM_THE_RIGHT = r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))|\p{N}{1,2}"
PUBLISHED = {
    "Bloom": [r" ?[^(\s|[.,!?…。，、।۔،])]+"],
    "DeepSeek V3": [
        r"\p{N}{1,3}",
        "[一-龥\u3040-ゟ゠-ヿ]+",
        r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*"
        r"|\s*[\r\n]+|\s+(?!\S)|\s+",
    ],
    "Falcon": [r"[\p{P}$+<=>^~|`]+", GPT2_PATTERN, r"\p{N}+", "[0-9][0-9][0-9]"],
    "Kimi K2": [r"[\p{Han}]+|" + O200K_PATTERN.replace(r"\p{M}]", r"\p{M}&&[^\p{Han}]]")],
    "Tekken, digits from the right": [O200K_PATTERN.replace(r"\p{N}{1,3}", DIGITS_FROM_THE_RIGHT)],
    "SuperBPE": [r"\p{N}+", r"(?=(\d{3})+(?!\d))"],
    "Tiny Aya": [r"\d{1,3}(?=(?:\d{3})*\b)", O200K_PATTERN],
}


@pytest.mark.parametrize("family", PUBLISHED)
def test_splits_like_published_ones_compile_and_agree_with_tokenizers(family):
    patterns = [translate(pattern, "oniguruma") for pattern in PUBLISHED[family]]
    assert is_compiled(*patterns)
    steps = [pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in PUBLISHED[family]]
    text = "1234567, " + runs(random.Random(0), 3000)
    expected = [word for word, _ in pre_tokenizers.Sequence(steps).pre_tokenize_str(text)]
    assert splitter(Chain(map(Split, patterns)))(text) == expected


@pytest.mark.parametrize(
    "pattern",
    [
        *[GPT2_PATTERN, GPT4_PATTERN, O200K_PATTERN, r"\w+|[^\w\s]+", r"a+?b", r"\d{2,3}+"],
        *[r"(?i)[a-z]+", r"(?s)a.", r"(?P<x>ab)+", r"a(?=b+c)", r"a(?!bc)", r"\w+$", r"\w+\Z"],
        *[r"(?<=a)b+", r"\b\w+\b", r"\B.", r"^\w+", r"a(?=.(?<!b))", r"(?<=aa|b)b+"],
        *[r"(?<!..)\b\w", r"(?<=\d{2,3} ?).", r"(?m)^.|.$", r"(?>a|ab)b", r"(?:a|ab)++b", "a*"],
        *[r"(?=\d)", r"\w*?", r"(?<=[a-z])(?=[A-Z])", "(?x) a + | b [ #] # c\n | \\  "],
    ],
)
def test_these_patterns_compile(pattern):
    assert is_compiled(pattern)
    check_words(pattern)


def test_a_pattern_with_empty_matches_cannot_serve_a_normalizer():
    assert [compiles(pattern) for pattern in ("a+", "a*", "(?=a)")] == [True, False, False]


@pytest.mark.parametrize(
    "pattern",
    [
        *[r"(?<=a+)b+", r"(?<!.\b)\b\w", r"(?<!a.*)\B.", r"(.)\1", r"(?:a?)*b", r"(?r)\w\w", "^"],
        *[r"\X", r"(?x)a{ 2}", r"(?x)a+ ?", r"(?V1)[\w--\d]+", r"(?a)\w+", r"(?:ab){e<=1}"],
        *[r"a\Kb", r"[ab]{700}", r"a(?i)b", r"(?:a|b)*a.{12}b", r"(?#[)\w+", r"(?<=a.{5})."],
        "|".join(chr(0x4E00 + i) + "a" for i in range(150)),
        "(?:" * (MAX_NESTING + 1) + "ab" + ")" * (MAX_NESTING + 1),
    ],
    ids=lambda pattern: ascii(pattern[:20]),
)
def test_regex_runs_the_other_patterns(pattern):
    assert not is_compiled(pattern)
    texts, split = check_words(pattern), splitter(Pattern(pattern, keep_gaps=False))
    # U+0379 is unassigned, as U+323B0 was until Unicode 17.
    newer = [text + "\U000323b0" for text in texts[:100]]
    assert [[word.replace("\U000323b0", "\u0379") for word in words] for words in split(newer)] == [
        words_by_regex(pattern, text + "\u0379", keep_gaps=False) for text in texts[:100]
    ]


@given(st.lists(st.sampled_from([*r"ab()[]{}|*+?^$.\-,12:=!<i#&~ ", r"\p", "L", "(?"]), max_size=9))
def test_any_string_is_refused_or_splits_as_regex_does(pieces):
    pattern = "".join(pieces)
    try:
        split = splitter(Pattern(pattern))
    except BpetokError:
        with pytest.raises(Exception, match=r"."):
            regex.compile(pattern or "(")
    else:
        texts = [pattern, "ab{1,2}[a]-^$ \nAb1aa.|"]
        assert split(texts) == [words_by_regex(pattern, text) for text in texts]


def test_a_pattern_that_backtracks_for_ever_runs_in_linear_time():
    assert splitter(Pattern(r"(?:a+)+b|a"))("a" * 50_000) == ["a"] * 50_000


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("", "0 characters"),
        ("a" * (MAX_PATTERN_CHARACTERS + 1), "100,001 characters"),
        ("(a", "not valid"),
        (r"\p{Nothing}", "not valid"),
        ("(" * 5000 + ")" * 5000, "not valid"),
        ("a{99999999999999999999}", "not valid"),
        ("a{1000000000}", "written out"),
        ("(?:(?:(?:ab){1000}){1000,}){1000}", "written out"),
        ("(?:" * 40 + "a" + ")+" * 40, "written out"),
        ("(?V0)(?V1)a", "not valid"),
        ("(?au)a", "not valid"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_pattern_is_refused_at_once(pattern, message):
    with pytest.raises(BpetokError, match=message):
        Pattern(pattern)
