import math
import pickle

import numpy as np
import pytest

from bpetok import BpetokError
from bpetok.matlab import bpeTokenizer, decode, encode, encodeTokens, padsequences, wordTokenize

DISPLAY = """\
  bpeTokenizer with properties:

        IgnoreCase: 1
      StripAccents: 1
      PaddingToken: ""
       PaddingCode: NaN
        StartToken: ""
         StartCode: NaN
      UnknownToken: ""
       UnknownCode: NaN
    SeparatorToken: ""
     SeparatorCode: NaN
      Pretokenizer: "whitespace"
       ContextSize: 512"""


def cells(cell_array):
    assert type(cell_array) is list
    return [item.tolist() for item in cell_array]


@pytest.fixture(scope="module")
def tokenizer():
    return bpeTokenizer(
        ["[PAD]", "[CLS]", "[UNK]", "[SEP]", "a", "b", "ab"],
        [["a", "b"]],
        Pretokenizer="whitespace",
        PaddingToken="[PAD]",
        StartToken="[CLS]",
        UnknownToken="[UNK]",
        SeparatorToken="[SEP]",
        ContextSize=64.0,
        IgnoreCase=1,
        StripAccents=0,
    )


def test_the_published_example_moves_over_line_for_line():
    vocabulary = [*"abcdefghijklmnopqrstuvwxyz", "aa", "ee", "ii", "oo", "uu"]
    mergelist = [["a", "a"], ["e", "e"], ["i", "i"], ["o", "o"], ["u", "u"]]
    tokenizer = bpeTokenizer(vocabulary, mergelist, Pretokenizer="whitespace")
    tokenCodes = encode(tokenizer, "a cool breeze frees trees")
    assert cells(tokenCodes) == [[1, 3, 30, 12, 2, 18, 28, 26, 5, 6, 18, 28, 19, 20, 18, 28, 19]]
    assert repr(tokenizer) == DISPLAY
    assert math.isnan(tokenizer.PaddingCode)


def test_name_value_arguments_become_properties(tokenizer):
    roles = ["Padding", "Start", "Unknown", "Separator"]
    assert [getattr(tokenizer, f"{role}Code") for role in roles] == [1, 2, 3, 4]
    assert (tokenizer.IgnoreCase, tokenizer.StripAccents) == (True, False)
    assert (tokenizer.StartToken, tokenizer.ContextSize) == ("[CLS]", 64)
    assert "SeparatorCode" in dir(tokenizer)


def test_encode_gives_a_cell_for_each_document(tokenizer):
    assert cells(encode(tokenizer, ["AB b", "", "z"])) == [[2, 7, 6, 4], [2, 4], [2, 3, 4]]
    assert cells(encode(tokenizer, "ab", AddSpecialTokens=False)) == [[7]]
    assert encode(tokenizer, []) == []


def test_a_pair_has_segments_from_one(tokenizer):
    codes, segments = encode(tokenizer, "ab", ["b a"], nargout=2)
    assert cells(codes) == [[2, 7, 4, 6, 5, 4]]
    assert cells(segments) == [[1, 1, 1, 2, 2, 2]]


def test_encode_tokens_has_three_outputs(tokenizer):
    codes, segments, index = encodeTokens(tokenizer, ["ba", "ab"], ["a"], nargout=3)
    assert cells(codes) == [[2, 6, 5, 7, 4, 5, 4]]
    assert cells(segments) == [[1, 1, 1, 1, 1, 2, 2]]
    assert cells(index) == [[0, 1, 1, 2, 0, 1, 0]]
    assert len(encodeTokens(tokenizer, ["a"], nargout=2)) == 2
    assert cells(encodeTokens(tokenizer, "ab", AddSpecialTokens=False)) == [[7]]


def test_the_words_of_word_tokenize_go_to_encode_tokens(tokenizer):
    words = wordTokenize(tokenizer, ["Ab ba", "b"])
    assert words == [["Ab", "ba"], ["b"]]
    assert wordTokenize(tokenizer, "Ab ba") == [["Ab", "ba"]]
    assert cells(encodeTokens(tokenizer, words)) == [[2, 7, 6, 5, 4], [2, 6, 4]]


def test_decode_gives_a_text_for_each_cell(tokenizer):
    assert decode(tokenizer, encode(tokenizer, "ab b")) == ["[CLS]abb[SEP]"]
    assert decode(tokenizer, [7.0, 5.0]) == "aba"


def test_functions_can_be_called_as_methods(tokenizer):
    assert tokenizer.decode(tokenizer.encode("ba", AddSpecialTokens=False)) == ["ba"]
    assert cells(tokenizer.encodeTokens(tokenizer.wordTokenize("a"))) == [[2, 5, 4]]


def test_a_loaded_tokenizer_is_wrapped_with_codes_from_one(gpt2):
    tokenizer = bpeTokenizer(gpt2, PaddingToken="<|endoftext|>")
    codes = encode(tokenizer, ["In this tutorial we will see", "ŭ", "😎"])
    assert cells(codes) == [[819, 429, 11809, 357, 482, 767], [130, 256], [47250, 237]]
    assert tokenizer.PaddingCode == 50257
    assert bpeTokenizer(tokenizer.tokenizer).PaddingCode == 50257


def test_options_that_messages_suggest_are_taken_as_written():
    tokenizer = bpeTokenizer(["猫"], [], unit="character", on_unknown="skip")
    assert cells(encode(tokenizer, "猫と猫")) == [[1, 1]]


def test_a_tokenizer_pickles_and_cannot_be_changed(tokenizer):
    assert repr(pickle.loads(pickle.dumps(tokenizer))) == repr(tokenizer)
    with pytest.raises(AttributeError, match="ContextSize=8"):
        tokenizer.ContextSize = 8
    with pytest.raises(AttributeError, match="no property 'Vocab'"):
        _ = tokenizer.Vocab


def test_padsequences_is_one_by_time_by_batch(tokenizer):
    codes = encode(tokenizer, ["ab b a", "a"])
    padded, mask = padsequences(codes, 2, PaddingValue=tokenizer.PaddingCode, nargout=2)
    assert (padded.shape, mask.shape, mask.dtype) == ((1, 5, 2), (1, 5, 2), np.bool_)
    assert padded[0].T.tolist() == [[2, 7, 6, 5, 4], [2, 5, 4, 1, 1]]
    assert mask[0].T.tolist() == [[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]]


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({}, [[5, 6, 7], [8, 0, 0]]),
        ({"Direction": "left"}, [[5, 6, 7], [0, 0, 8]]),
        ({"Length": 4.0, "PaddingValue": -1}, [[5, 6, 7, -1], [8, -1, -1, -1]]),
        ({"Length": 2}, [[5, 6], [8, 0]]),
        ({"Length": 2, "Direction": "left"}, [[6, 7], [0, 8]]),
        ({"Length": "shortest"}, [[5], [8]]),
        ({"Length": "shortest", "Direction": "left"}, [[7], [8]]),
        ({"Direction": "both"}, [[5, 6, 7], [0, 8, 0]]),
        ({"Length": 4, "Direction": "both"}, [[5, 6, 7, 0], [0, 8, 0, 0]]),
        ({"Length": 2, "Direction": "both"}, [[5, 6], [8, 0]]),
        ({"Length": "shortest", "Direction": "both"}, [[6], [8]]),
        ({"Length": 7, "PaddingValue": "symmetric"}, [[5, 6, 7, 7, 6, 5, 5], [8] * 7]),
        (
            {"Length": 7, "PaddingValue": "symmetric", "Direction": "both"},
            [[6, 5, 5, 6, 7, 7, 6], [8] * 7],
        ),
    ],
)
def test_padsequences_pads_and_cuts(options, rows):
    assert padsequences([[5, 6, 7], [8]], 2, **options)[0].T.tolist() == rows


def test_padsequences_takes_row_and_column_vectors():
    rows = [np.array([[5.0, 6.0]]), np.array([[8.0]])]
    assert padsequences(rows, 2).tolist() == [[[5, 8], [6, 0]]]
    assert padsequences([row.T for row in rows], 1).tolist() == [[[5, 8]], [[6, 0]]]
    assert padsequences([], 2).shape == (1, 0, 0)


def test_padsequences_stacks_matrices_as_mathworks_example_does():
    waves = [np.ones((steps, 3), np.float32) for steps in (103, 200)]
    padded, mask = padsequences(waves, 1, PaddingValue=math.nan, nargout=2)
    assert (padded.shape, padded.dtype) == ((200, 3, 2), np.float32)
    assert mask.sum(axis=0).tolist() == [[103, 200]] * 3
    assert (np.isnan(padded) == ~mask).all()
    assert padsequences([wave.T for wave in waves], 2).shape == (3, 200, 2)
    assert padsequences([np.ones((2, 3, 4)), np.ones((2, 3))], 3).shape == (2, 3, 4, 2)


def test_padsequences_gives_cell_arrays_unless_the_output_is_uniform():
    options = {"Direction": "left", "PaddingValue": "symmetric", "UniformOutput": False}
    padded, mask = padsequences([[5, 6], [8], []], 2, **options, nargout=2)
    assert [item.tolist() for item in padded] == [[[5, 6]], [[8, 8]], [[0, 0]]]
    assert [item.tolist() for item in mask] == [[[1, 1]], [[0, 1]], [[0, 0]]]
    assert padded[0].dtype == np.int64


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda t: encode(t, "a", nargout=3), BpetokError, "nargout is 3"),
        (lambda t: encode(t.tokenizer, "a"), TypeError, "must be a bpeTokenizer"),
        (lambda t: bpeTokenizer(t.tokenizer, []), TypeError, "own merges"),
        (lambda t: bpeTokenizer(["a"]), TypeError, "mergelist"),
        (lambda t: bpeTokenizer(["a"], [], Context=3), TypeError, "Context"),
        (lambda t: padsequences([[1]], 0), BpetokError, "paddingDim is 0"),
        (lambda t: padsequences([1, 2], 2), BpetokError, "list of vectors"),
        (lambda t: padsequences([[1], np.ones((2, 3))], 2), BpetokError, r"shape \(2, 3\)"),
        (lambda t: padsequences([[1]], 2, Direction="up"), BpetokError, "Direction"),
        (lambda t: padsequences(["ab"], 2), TypeError, "position 0"),
        (lambda t: padsequences([[1]], 2, PaddingValue="edge"), BpetokError, "symmetric"),
        (lambda t: padsequences([[1]], 2, PaddingValue=math.nan), BpetokError, "PaddingValue"),
    ],
)
def test_bad_arguments_are_named(tokenizer, call, error, message):
    with pytest.raises(error, match=message):
        call(tokenizer)
