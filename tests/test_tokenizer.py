"""Encoding, words, tokens and decoding, through the public methods."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given

import bpetok
from bpetok import BpeTokenizer, BpetokError, Ragged
from tests.support import awkward_text

END = "<|endoftext|>"


def test_matlab_s_published_example(vowels):
    codes = vowels.encode("a cool breeze frees trees")
    assert codes.tolist() == [1, 3, 30, 12, 2, 18, 28, 26, 5, 6, 18, 28, 19, 20, 18, 28, 19]
    assert (codes.dtype, codes.ndim) == (np.int32, 1)
    assert vowels.decode(codes) == "acoolbreezefreestrees"


def test_gpt2_s_arrays_give_matlab_s_codes(gpt2):
    tokens = sorted(gpt2.vocabulary, key=gpt2.vocabulary.get)
    tokenizer = BpeTokenizer(tokens, gpt2.mergelist, ignore_case=False, strip_accents=False)
    codes = tokenizer.encode(["In this tutorial we will see", "ŭ", "😎"])
    assert codes.tolist() == [[819, 429, 11809, 357, 482, 767], [130, 256], [47250, 237]]


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("", []),
        ("q" * 100_000, [38227] * 50_000),
        (" " * 1_100_000 + "z", [220] * 1_099_999 + [1976]),
        ("pear\ud83cplum", [431, 283, 4210, 489, 388]),
        ("\udf50\ud83c", [6353]),
        ("\u1c8a's", [157, 110, 232, 338]),
        ("\U000323b0's", [172, 110, 236, 108, 6, 82]),
        (f"see {END} here", [3826, 1279, 91, 437, 1659, 5239, 91, 29, 994]),
    ],
    ids=lambda value: ascii(value[:5]),
)
def test_text_that_breaks_other_tokenizers(gpt2, text, codes):
    assert gpt2.encode(text).tolist() == codes
    assert gpt2.count(text) == len(codes)


def test_whitespace_is_unicode_s_and_not_python_s(gpt2):
    assert gpt2.word_tokenize("!\x1c!\x85!") == ["!\x1c!", "\x85", "!"]


def test_a_surrogate_pair_is_its_character_at_every_entry_point(gpt2):
    pear, codes = "\ud83c\udf50", [8582, 235, 238]
    padder = gpt2.replace(padding_token=END)
    assert gpt2.encode(pear).tolist() == gpt2.encode_tokens([pear]).tolist() == codes
    assert gpt2.encode([pear]).tolist() == padder.encode_padded([pear]).codes.tolist() == [codes]
    assert gpt2.encode("", pear).tolist() == padder.encode_prompt(pear, 3).tolist() == codes
    assert gpt2.replace(pretokenizer=list).encode(pear).tolist() == codes
    assert [chunk.codes.tolist() for chunk in gpt2.chunk(pear * 2, 3)] == [codes, codes]
    assert (gpt2.count(pear), gpt2.word_tokenize(pear)) == (3, ["🍐"])
    assert gpt2.decode_tokens(gpt2.tokenize(pear)) == "🍐"


def test_halves_of_a_pair_in_two_texts_stay_apart(gpt2):
    assert gpt2.encode(["\ud83c", "\udf50"]).tolist() == [[4210], [4210]]


def test_results_are_the_caller_s_own(gpt2):
    first, rows = gpt2.encode("Hello"), gpt2.encode(["Hello"])
    gpt2.encode(" world")[0] = gpt2.encode([" world"])[0][0] = 0
    assert (first.tolist(), rows.tolist()) == ([15496], [[15496]])
    assert gpt2.encode(" world").tolist() == [995]


COLUMNS = [
    *[list, tuple, iter, np.array, pd.Series, pd.Index, pd.Categorical, pa.array],
    lambda texts: dict(enumerate(texts)).values(),
    lambda texts: list(np.array(texts)),
    lambda texts: np.array(texts, object),
    lambda texts: np.array(texts, np.dtypes.StringDType()),
    lambda texts: pd.Series(texts, index=[5, 3, 1], dtype="string[pyarrow]"),
    lambda texts: pd.Series(texts, dtype=object),
    lambda texts: pa.array(["unused", *texts], pa.large_string())[1:],
    lambda texts: pa.array(texts).dictionary_encode(),
    lambda texts: pa.chunked_array([texts[:1], texts[1:]]),
]


@pytest.mark.parametrize("column", COLUMNS)
def test_any_iterable_of_texts_gives_one_result_for_each(gpt2, column):
    texts, rows = ["Hello world", "", "é"], [[15496, 995], [], [2634]]
    assert gpt2.encode(column(texts)).tolist() == rows
    assert gpt2.encode(column(texts), column(texts)).tolist() == [row * 2 for row in rows]
    assert gpt2.encode(column(texts), max_length=1).tolist() == [row[:1] for row in rows]
    assert gpt2.count(column(texts)).tolist() == [2, 0, 1]
    assert gpt2.word_tokenize(column(texts)) == [["Hello", " world"], [], ["é"]]
    assert gpt2.tokenize(column(texts)) == [["Hello", "Ġworld"], [], ["Ã©"]]
    assert gpt2.encode_tokens(column(texts)).tolist() == [15496, 995, 2634]
    assert list(map(len, gpt2.chunk(column(texts), 1))) == [2, 0, 1]


def test_an_empty_batch_gives_empty_results(vowels):
    assert vowels.encode([]).tolist() == vowels.encode([], []).tolist() == []
    assert vowels.count([]).tolist() == vowels.word_tokenize([]) == vowels.tokenize([]) == []
    assert vowels.decode(vowels.encode([], truncate=True)) == []


def test_a_subclass_of_str_is_one_text(vowels):
    class Shouted(str):
        def __str__(self):
            return "other"

    for text in (np.str_("aa b"), Shouted("aa b")):
        assert vowels.encode(text).tolist() == vowels.encode(text, max_length=5).tolist() == [27, 2]
        assert (vowels.count(text), vowels.tokenize(text)) == (2, ["aa", "b"])


def test_an_open_file_gives_its_lines(vowels):
    assert vowels.encode(io.StringIO("a\nb\n")).tolist() == [[1], [2]]


@pytest.mark.parametrize(
    "texts",
    [["a", None], ["a", np.nan], ["a", b"b"], pd.Series(["a", None]), pa.array(["a", None])],
)
@pytest.mark.parametrize("method", ["encode", "count", "word_tokenize", "tokenize", "chunk"])
def test_a_missing_text_is_an_error_with_its_position(vowels, method, texts):
    with pytest.raises(TypeError, match="position 1"):
        getattr(vowels, method)(texts)


@pytest.mark.parametrize(
    "texts", [None, 5, b"a", {"a"}, {"a": 1}, pd.DataFrame({"a": ["b"]}), pa.table({"a": ["b"]})]
)
def test_what_is_not_texts_in_order_is_refused(vowels, texts):
    with pytest.raises(TypeError, match="text must be"):
        vowels.encode(texts)


def test_an_unknown_symbol_is_named_with_its_place(vowels):
    with pytest.raises(BpetokError, match=r'"猫" \(U\+732B\), at index 4 of the text\. '):
        vowels.encode("É ab猫")
    with pytest.raises(BpetokError, match=r'"!".* index 600000 of the text at position 1'):
        vowels.count(["a", "ab " * 200_000 + "!" + " ?" * 200_000])
    with pytest.raises(BpetokError, match='index 1 of the word "a!"'):
        vowels.encode_tokens(["b", "a!"])
    with pytest.raises(BpetokError, match="cannot spell"):
        vowels.encode("É ab猫")
    assert vowels.encode("ab").tolist() == [1, 2]


def test_unknown_symbols_can_be_skipped_or_replaced(vowels):
    assert vowels.replace(on_unknown="skip").encode("a!a 猫").tolist() == [27]
    tokenizer = vowels.add_tokens(["<unk>"], special=True).replace(unknown_token="<unk>")
    assert tokenizer.encode("a!a 猫").tolist() == [1, 32, 1, 32, 32, 32]
    assert tokenizer.replace(unit="character").encode("猫").tolist() == [32]


def test_special_tokens_match_only_where_allowed(gpt2):
    for allowed in ("all", [END], {END}, gpt2.special_tokens):
        assert gpt2.encode(f"a{END}", allowed_special=allowed).tolist() == [64, 50256]
    assert gpt2.count(END, allowed_special="all") == 1
    assert gpt2.tokenize(f"a{END}", allowed_special="all") == ["a", END]
    assert gpt2.word_tokenize(f"a{END}", allowed_special="all") == ["a", END]
    assert gpt2.encode_tokens([END], allowed_special="all").tolist() == [50256]
    assert 50256 not in [*gpt2.encode_tokens([END]), *gpt2.encode(END)]
    with pytest.raises(BpetokError, match='"<s>"'):
        gpt2.encode("a", allowed_special=["<s>"])
    with pytest.raises(TypeError, match="allowed_special"):
        gpt2.encode("a", allowed_special=END)


def test_word_tokenize_keeps_case_accents_and_real_spaces(vowels, gpt2):
    assert vowels.wordTokenize("Cóol Breeze") == ["Cóol", "Breeze"]
    assert gpt2.word_tokenize("It's 9 o'clock") == ["It", "'s", " 9", " o", "'", "clock"]


def test_the_fold_comes_after_the_split(gpt2):
    tokenizer = gpt2.replace(ignore_case=True)
    assert tokenizer.tokenize(["IT'S", "it's"]) == [["it", "'", "s"], ["it", "'s"]]


@pytest.mark.parametrize("pretokenizer", ["gpt4", "bert"])
def test_encode_is_encode_tokens_of_word_tokenize(gpt2, pretokenizer):
    tokenizer = gpt2.replace(pretokenizer=pretokenizer, ignore_case=True, start_token=END)
    tokenizer = tokenizer.add_tokens(["Hello", "<|"])

    @given(awkward_text)
    def check(text):
        words = tokenizer.word_tokenize(text)
        assert tokenizer.encodeTokens(words).tolist() == tokenizer.encode(text).tolist()

    check()


def test_encode_tokens_merges_words_and_adds_no_spaces(gpt2):
    assert gpt2.encode_tokens(["Hello", "world", " world"]).tolist() == [15496, 6894, 995]
    assert gpt2.encode_tokens(["Ġworld"]).tolist() == [128, 254, 6894]
    assert gpt2.encode_tokens([]).tolist() == []
    assert gpt2.encode_tokens([[], ["a", ""], ("a", "b")]).tolist() == [[], [64], [64, 65]]
    assert gpt2.encode_tokens(np.array([["a"], ["b"]])).tolist() == [[64], [65]]
    for words in ("Hello", ["a", ["b"]], [["a"], "b"], [1]):
        with pytest.raises(TypeError, match="word"):
            gpt2.encode_tokens(words)


def test_tokenize_gives_spelled_or_readable_tokens(gpt2):
    assert gpt2.tokenize("Hello world") == ["Hello", "Ġworld"]
    assert gpt2.tokenize(" tea🫖", readable=True) == [" tea", r"\xf0\x9f", r"\xab", r"\x96"]
    assert gpt2.tokenize("so marmalade", continuation="@@") == ["so", "Ġmar@@", "mal@@", "ade"]


def test_word_ends_decode_as_spaces():
    tokens = ["l", "o", "w", "o</w>", "w</w>", "lo", "low</w>"]
    options = {"pretokenizer": "whitespace", "unit": "character", "end_of_word": "</w>"}
    tokenizer = BpeTokenizer(tokens, ["l o", "lo w</w>"], **options)
    assert tokenizer.tokenize("low  lo") == ["low</w>", "l", "o</w>"]
    assert tokenizer.tokenize("low  lo", continuation="@@") == ["low", "l@@", "o"]
    assert tokenizer.decode(tokenizer.encode(["low  lo", "w", ""])) == ["low lo", "w", ""]


def test_the_ways_between_tokens_and_codes(gpt2):
    assert (gpt2.token_to_code("Ġworld"), gpt2.code_to_token(995)) == (995, "Ġworld")
    assert gpt2.code_to_token(np.int32(50256)) == gpt2.code_to_token(np.array(50256)) == END
    assert gpt2.decode_tokens(["Hello", "Ġworld", END]) == f"Hello world{END}"
    assert gpt2.decode_tokens([["Hello"], []]) == ["Hello", ""]
    with pytest.raises(BpetokError, match='" world"'):
        gpt2.token_to_code(" world")
    with pytest.raises(TypeError, match="tokens"):
        gpt2.decode_tokens("Hello")


def test_decode_tidies_nothing(gpt2):
    text = "well , it 's  fine ?\r\n\0"
    assert gpt2.decode(gpt2.encode(text)) == text


@pytest.mark.parametrize(
    "form",
    [
        *[list, tuple, iter, np.array, pd.Series, pa.array, lambda codes: list(np.array(codes))],
        *[
            lambda codes, t=t: np.array(codes, t)
            for t in ("u2", "i4", ">i4", "u8", "f4", "f8", "O")
        ],
        lambda codes: list(map(float, codes)),
        lambda codes: np.array(codes, np.int32).repeat(2)[::2],
        lambda codes: np.array(codes[::-1], np.int32)[::-1],
    ],
)
def test_decode_takes_codes_in_any_form(gpt2, form):
    assert gpt2.decode(form([15496, 995])) == "Hello world"
    assert gpt2.decode_bytes(form([15496, 995])) == b"Hello world"


def test_rows_of_codes_decode_to_a_list(gpt2):
    matrix = np.array([[64, 65], [66, 67]], np.int32)
    for rows in (matrix, matrix.tolist(), list(matrix), np.asfortranarray(matrix), matrix * 1.0):
        assert gpt2.decode(rows) == ["ab", "cd"]
    assert gpt2.decode(Ragged([64, 65], [0, 0, 2])) == gpt2.decode([[], [64, 65]]) == ["", "ab"]
    assert gpt2.decode_bytes(matrix) == [b"ab", b"cd"]
    assert (gpt2.decode([]), gpt2.decode(64)) == ("", "a")


@pytest.mark.slow
def test_decode_takes_tensors(gpt2):
    torch = pytest.importorskip("torch")
    assert gpt2.decode(torch.tensor([[64, 65]])) == gpt2.decode([torch.tensor([64, 65])]) == ["ab"]
    assert gpt2.decode(torch.tensor([64.0], requires_grad=True)) == "a"
    assert gpt2.decode(list(torch.tensor([64, 65]))) == "ab"
    assert gpt2.code_to_token(torch.tensor(64)) == "a"


@pytest.mark.parametrize("code", [50300, -100, -1, 2**40, 2**32 + 64, 2**70, 1.5, np.nan, np.inf])
@pytest.mark.parametrize("form", [list, np.array, lambda codes: [[64], codes]])
def test_a_code_that_does_not_exist_is_named(gpt2, code, form):
    for skip in (False, True):
        with pytest.raises(BpetokError, match=str(code)):
            gpt2.decode(form([64, code]), skip_special_tokens=skip)
    with pytest.raises(BpetokError, match=str(code)):
        gpt2.code_to_token(code)


def test_gaps_and_codes_below_the_base_do_not_exist(vowels, vocab_dir):
    with pytest.raises(BpetokError, match="code 0"):
        vowels.decode([1, 0])
    with pytest.raises(BpetokError, match="100256, which is a gap"):
        bpetok.load("cl100k_base").decode([100256])


@pytest.mark.parametrize(
    "codes", ["64", b"64", None, {64}, ["a"], [64, None], [True], np.array([True]), [[64], 64]]
)
def test_what_is_not_codes_is_refused(gpt2, codes):
    with pytest.raises(TypeError, match="code"):
        gpt2.decode(codes)


def test_part_of_a_character_follows_the_errors_option(gpt2):
    codes = [64, 8582]
    assert (gpt2.decode(codes), gpt2.decode(codes, errors="ignore")) == ("a\ufffd", "a")
    assert gpt2.decode_bytes(codes) == b"a\xf0\x9f"
    for given_codes in (codes, [codes]):
        with pytest.raises(BpetokError, match="position 1-2"):
            gpt2.decode(given_codes, errors="strict")
    with pytest.raises(BpetokError, match='errors is "skip"'):
        gpt2.decode([64], errors="skip")


def test_special_tokens_can_be_skipped_and_added_ones_stay(gpt2):
    tokenizer = gpt2.add_tokens(["<b>"])
    assert tokenizer.decode([50256, 64, 50257], skip_special_tokens=True) == "a<b>"
    assert tokenizer.decode([[50256], [64, 50256]], skip_special_tokens=True) == ["", "a"]


def test_very_long_tokens_decode():
    tokenizer = BpeTokenizer(["a", "b" * 15, "c" * 16, "d" * 300, "e" * 3_000_000], [])
    texts = [tokenizer.code_to_token(code) for code in (1, 2, 3, 4, 5)]
    assert tokenizer.decode([1, 2, 3, 4, 5, 4]) == "".join(texts) + texts[3]
    assert tokenizer.decode([[code] for code in range(1, 6)]) == texts
    assert tokenizer.decode([4] * 40_000) == texts[3] * 40_000


def test_many_short_rows_of_long_tokens_decode_whole():
    word = "a" * 300
    tokenizer = BpeTokenizer({"a": 0}, []).add_tokens([word])
    assert tokenizer.decode(np.ones((100, 2), np.int64)) == [2 * word] * 100
    with pytest.raises(BpetokError, match="code 7"):
        tokenizer.decode(np.full((100, 2), 7))


def test_decode_tokens_names_a_token_that_is_not_in_the_vocabulary(vowels):
    with pytest.raises(BpetokError, match='"ab" is not in the vocabulary'):
        vowels.decode_tokens(["a", "ab"])
