"""Special tokens, pairs, segments, word indices and truncation."""

from itertools import product

import pytest
import tokenizers

from bpetok import BpetokError


def lists(results):
    return [result.tolist() for result in results]


@pytest.mark.parametrize(
    ("options", "single", "pair", "segments"),
    [
        ({}, [2, 4, 3], [2, 4, 3, 5, 3], [1, 1, 1, 2, 2]),
        ({"start_token": ""}, [4, 3], [4, 3, 5, 3], [1, 1, 2, 2]),
        ({"separator_token": ""}, [2, 4], [2, 4, 5], [1, 1, 2]),
        ({"index_base": 0}, [1, 3, 2], [1, 3, 2, 4, 2], [0, 0, 0, 1, 1]),
    ],
)
def test_the_template_follows_the_role_tokens(framed, options, single, pair, segments):
    tokenizer = framed.replace(**options)
    assert tokenizer.encode("a").tolist() == single
    assert lists(tokenizer.encode("a", return_segments=True))[1] == segments[:1] * len(single)
    assert lists(tokenizer.encode("a", "b", return_segments=True)) == [pair, segments]
    assert lists(tokenizer.encode(["a"], ["b"], return_segments=True)) == [[pair], [segments]]
    assert (tokenizer.count("a"), tokenizer.count("a", "b")) == (len(single), len(pair))


def test_special_tokens_can_be_left_out(framed):
    results = framed.encode("a", "b", add_special_tokens=False, return_segments=True)
    assert lists(results) == [[4, 5], [1, 2]]
    assert framed.tokenize("a") == ["a"]


def test_empty_texts_get_their_special_tokens(framed):
    assert framed.encode(["", "a", ""]).tolist() == [[2, 3], [2, 4, 3], [2, 3]]
    assert framed.encode("", "").tolist() == [2, 3, 3]
    assert framed.encode([]).tolist() == []


def test_every_row_of_a_large_batch_gets_its_special_tokens(framed):
    texts = ["a", ""] * 200_000 + ["b " * 200_000]
    expected = [[2, 4, 3], [2, 3]] * 200_000 + [[2, *[5] * 200_000, 3]]
    assert framed.encode(texts).tolist() == expected


def test_results_come_in_the_order_of_their_flags(framed):
    results = framed.encode("a", return_offsets=True, return_segments=True)
    assert lists(results) == [[2, 4, 3], [1, 1, 1], [[0, 0], [0, 1], [0, 0]]]


def test_the_word_index_restarts_in_the_second_text(framed):
    results = framed.encode_tokens(["ab", "", "c"], ["d"], return_segments=True, return_index=True)
    assert lists(results) == [[2, 4, 5, 6, 3, 7, 3], [1, 1, 1, 1, 1, 2, 2], [0, 1, 1, 3, 0, 1, 0]]
    index = framed.replace(index_base=0).encode_tokens([["a", "b"], ["c"]], return_index=True)[1]
    assert index.tolist() == [[-1, 0, 1, -1], [-1, 0, -1]]
    index = framed.encode_tokens(["ab", "c"], truncate="left", max_length=4, return_index=True)[1]
    assert index.tolist() == [0, 1, 2, 0]


def test_the_sides_of_a_pair_must_match(framed):
    for method in (framed.encode, framed.count, framed.encode_padded):
        with pytest.raises(BpetokError, match="2 first texts and 1 second"):
            method(["a", "b"], ["c"])
        with pytest.raises(TypeError, match="pair"):
            method("a", ["c"])
    with pytest.raises(BpetokError, match="2 first texts and 1 second"):
        framed.encode_tokens([["a"], ["b"]], [["c"]])


@pytest.mark.parametrize(
    ("options", "codes"),
    [
        ({}, [2, 4, 5, 6, 7, 8, 9, 3]),
        ({"truncate": True}, [2, 4, 5, 6, 7, 3]),
        ({"truncate": "left"}, [2, 6, 7, 8, 9, 3]),
        ({"max_length": 3}, [2, 4, 3]),
        ({"max_length": 2, "truncate": "left"}, [2, 3]),
        ({"max_length": 2, "add_special_tokens": False}, [4, 5]),
        ({"max_length": 0, "add_special_tokens": False}, []),
        ({"max_length": 2**62 + 1}, [2, 4, 5, 6, 7, 8, 9, 3]),
    ],
)
def test_nothing_is_cut_unless_the_call_asks(framed, options, codes):
    assert framed.encode("abcdef", **options).tolist() == codes
    assert framed.encode(["abcdef"] * 2, **options).tolist() == [codes] * 2
    assert framed.encode_tokens(["abc", "def"], **options).tolist() == codes
    assert framed.count("abcdef", **options) == len(codes)


@pytest.mark.parametrize("side", ["right", "left"])
def test_pairs_are_cut_as_tokenizers_cuts_them(framed, side):
    theirs = tokenizers.Tokenizer(tokenizers.models.BPE(dict(framed.vocabulary), []))
    theirs.post_processor = tokenizers.processors.BertProcessing(("</s>", 3), ("<s>", 2))
    pairs = [("abcdefg"[:i], "hijklmn"[:j]) for i, j in product(range(8), range(1, 8))]
    for length in range(5, 14):
        theirs.enable_truncation(length, direction=side)
        expected = [theirs.encode(*pair).ids for pair in pairs]
        options = {"truncate": side, "max_length": length}
        assert framed.encode(*zip(*pairs, strict=True), **options).tolist() == expected
        assert framed.count(*zip(*pairs, strict=True), **options).tolist() == [*map(len, expected)]


def test_an_odd_place_goes_to_the_longer_side_or_else_the_second(framed):
    assert framed.encode("aaaa", "bbb", max_length=6).tolist() == [2, 4, 4, 3, 5, 3]
    assert framed.encode("aaa", "bbb", max_length=6).tolist() == [2, 4, 3, 5, 5, 3]


def test_bad_limits_are_refused(framed):
    with pytest.raises(BpetokError, match="2 codes cannot hold the 3 special tokens"):
        framed.encode("a", "b", max_length=2)
    with pytest.raises(BpetokError, match=r"no context_size\. Pass max_length"):
        framed.replace(context_size=None).encode("a", truncate=True)
    with pytest.raises(BpetokError, match="max_length is -1"):
        framed.encode("a", max_length=-1)
    with pytest.raises(BpetokError, match='truncate is "middle"'):
        framed.encode("a", truncate="middle")
    with pytest.raises(TypeError, match="truncate"):
        framed.encode("a", truncate=4)


def test_an_unknown_symbol_near_the_kept_end_is_named_with_its_true_place(framed):
    with pytest.raises(BpetokError, match="index 2000 "):
        framed.encode("a " * 1000 + "!", truncate="left")


@pytest.mark.parametrize("gap", [1, 700])
def test_truncating_a_long_text_keeps_the_codes_and_offsets_of_its_ends(framed, gap):
    text = ("a" + " " * gap) * 20_000 + "b"
    last, step = len(text) - 1, gap + 1
    codes, spans = framed.encode(["c", text], max_length=4, return_offsets=True)
    assert codes.tolist() == [[2, 6, 3], [2, 4, 4, 3]]
    assert spans[1][1:3].tolist() == [[0, 1], [step, step + 1]]
    codes, spans = framed.encode(["c", text], truncate="left", max_length=4, return_offsets=True)
    assert codes.tolist() == [[2, 6, 3], [2, 4, 5, 3]]
    assert spans[1][1:3].tolist() == [[last - step, last - gap], [last, last + 1]]


def test_an_unknown_symbol_in_the_kept_end_is_named_with_its_place_in_the_whole_text(framed):
    with pytest.raises(BpetokError, match="at index 100000 of the text"):
        framed.encode("a " * 50_000 + "?", truncate="left")
