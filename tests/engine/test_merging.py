"""The engine against the oracle, on random small vocabularies."""

import pytest
from hypothesis import given

from bpetok import BpeTokenizer, BpetokError
from tests.engine.support import LETTERS, fewer, random_case, random_text, randoms, threads
from tests.oracle import spell


@pytest.mark.parametrize("unit", ["byte", "unicode", "character"])
@given(rng=randoms)
def test_random_vocabularies_encode_as_the_oracle_does(unit, rng):
    tokenizer, oracle, letters = random_case(rng, unit=unit)
    expected = {}
    for most in (3, 8, 8, 15, 15, 40, 40, 150):
        text = random_text(rng, letters * 8 + rng.sample(LETTERS, rng.randint(0, 1)), most)
        try:
            expected[text] = oracle.encode(text)
        except KeyError:
            with pytest.raises(BpetokError, match="cannot spell"):
                tokenizer.encode(text, return_offsets=rng.random() < 0.5)
        else:
            assert tokenizer.encode(text).tolist() == expected[text], text
    # By now the words come from the cache.
    texts, rows = list(expected), list(expected.values())
    assert tokenizer.encode(texts).tolist() == rows
    assert tokenizer.count(texts).tolist() == list(map(len, rows))
    assert tokenizer.encode(texts, return_offsets=True)[0].tolist() == rows
    if texts:
        assert tokenizer.encode_tokens(tokenizer.word_tokenize(texts)).tolist() == rows


@fewer(4)
@given(randoms)
def test_long_words_merge_as_the_oracle_does(rng):
    tokenizer, oracle, letters = random_case(rng, pretokenizer="none", on_unknown="skip")
    for length in (14, 15, 16, 17, 31, 32, 33, 64, 65, 260):
        word = "".join(rng.choices(letters[:3], k=length))
        assert tokenizer.encode(word).tolist() == oracle.encode(word), word


@fewer(12)
@given(randoms)
def test_blocks_tasks_and_threads_change_no_code(rng):
    pretokenizer = rng.choice(["gpt2", "gpt4", "o200k", "bert", "whitespace"])
    tokenizer, oracle, letters = random_case(rng, pretokenizer=pretokenizer, on_unknown="skip")
    # Each line splits by itself, so the oracle need not read the whole text.
    lines = [f"b{random_text(rng, letters, 40)}b\n" for _ in range(300)]
    codes_of = {line: oracle.encode(line) for line in lines}
    lines = rng.choices(lines, k=32_000)
    text, expected = "".join(lines), [code for line in lines for code in codes_of[line]]
    assert len(text) > 5 * 2**17
    for count in (1, 2, 5):
        with threads(count):
            assert tokenizer.encode(text).tolist() == expected
            assert tokenizer.count(text) == len(expected)
            rows = tokenizer.encode(lines)
        assert rows.values.tolist() == expected
        assert rows.lengths.tolist() == [len(codes_of[line]) for line in lines]


@fewer(8)
@given(randoms)
def test_a_word_longer_than_a_block_merges_as_its_parts_do(rng):
    options = {"pretokenizer": "none", "end_of_word": "", "unknown_token": "<unk>"}
    tokenizer, oracle, letters = random_case(rng, **options)
    # No merge holds "#", so none can join two parts.
    parts = rng.choices([random_text(rng, letters, 60) + "#" for _ in range(50)], k=10_000)
    expected = [code for part in parts for code in oracle.encode_word(part)]
    with threads(rng.choice([1, 2])):
        assert tokenizer.encode("".join(parts)).tolist() == expected


@pytest.mark.parametrize(
    ("merges", "text", "tokens"),
    [
        (["b c", "a b"], "abc", ["a", "bc"]),
        (["a b", "b c"], "abc", ["ab", "c"]),
        (["a a"], "aaa", ["aa", "a"]),
        (["b c", "a b", "ab c"], "abcx", ["a", "bc", "x"]),
        (["aa a", "a a"], "aaaa", ["aaa", "a"]),
        (["a b", "b c", "a b"], "abc", ["ab", "c"]),
    ],
)
def test_the_lowest_rank_merges_first_and_then_the_leftmost_pair(merges, text, tokens):
    vocabulary = ["abc", "aaa", "bc", "ab", "aa", *"abcx"]
    assert BpeTokenizer(vocabulary, merges).tokenize(text) == tokens


def test_an_early_merge_across_two_characters_keeps_both_from_forming():
    lead, tail = spell("é".encode())
    vocabulary = {lead: 0, tail: 1, tail + lead: 2, lead + tail: 3}
    tokenizer = BpeTokenizer(vocabulary, [(tail, lead), (lead, tail)])
    assert tokenizer.encode(["é", "éé", "ééé"]).tolist() == [[3], [0, 2, 1], [0, 2, 2, 1]]


def test_a_run_that_cannot_be_cut_merges_from_its_left_end():
    runs = ["a" * 2**power for power in range(8)]
    tokenizer = BpeTokenizer(runs, [(run, run) for run in runs[:-1]])
    assert tokenizer.encode("a" * (128 * 3000 + 37)).tolist() == [8] * 3000 + [6, 3, 1]
