import signal
import subprocess
import sys
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bpetok
from bpetok import BpetokError, BpetokWarning, train
from bpetok.pretokenizers import Bigrams, Pattern
from bpetok.spelling import spell
from bpetok.training import learner
from tests.support import awkward_text, documents
from tests.training.corpora import MIXED_LETTERS, tied_texts

SENNRICH = {"low": 5, "lower": 2, "newest": 6, "widest": 3}
SUBWORD_NMT = {"pretokenizer": "whitespace", "unit": "character", "end_of_word": "</w>"}


def learned(tokenizer, first=256):
    return [tokenizer.decode_bytes([code]) for code in range(first, tokenizer.vocab_size)]


def utf8(*tokens):
    return [token.encode() if isinstance(token, str) else token for token in tokens]


@pytest.mark.parametrize(
    ("byte_order", "tokens"), [("gpt2", ["ab", "yz", " a"]), ("raw", [" a", "ab", "yz"])]
)
def test_the_byte_order_decides_ties(byte_order, tokens):
    assert learned(train([" a", "ab", "yz"], num_merges=3, byte_order=byte_order)) == utf8(*tokens)


def test_the_whole_text_as_one_word_gives_the_classic_example():
    tokenizer = train(
        ["aaabdaaabac"], num_merges=50, pretokenizer="none", byte_order="raw", min_frequency=2
    )
    assert tokenizer.mergelist == [("a", "a"), ("a", "b"), ("aa", "ab")]
    assert tokenizer.encode("aaabdaaabac").tolist() == [258, 100, 258, 97, 99]


def test_an_end_of_word_marker_gives_the_example_of_subword_nmt():
    tokenizer = train(counts=SENNRICH, num_merges=10, ties="text", **SUBWORD_NMT)
    assert ", ".join(map(" ".join, tokenizer.mergelist)) == (
        "s t</w>, e st</w>, l o, w est</w>, n e, ne west</w>, lo w</w>, w i, wi d, wid est</w>"
    )
    pieces = tokenizer.tokenize("lowest newer", continuation="@@")
    assert " ".join(pieces) == "lo@@ west ne@@ w@@ e@@ r"
    assert tokenizer.decode(tokenizer.encode("lowest newer")) == "lowest newer"


def test_codes_are_special_tokens_then_roles_then_the_alphabet_then_merges():
    tokenizer = train(
        ["ba ba"],
        num_merges=1,
        special_tokens=["[MASK]", "[SEP]"],
        separator_token="[SEP]",
        unknown_token="[UNK]",
        start_token="[CLS]",
        padding_token="[PAD]",
        **SUBWORD_NMT,
    )
    tokens = "[MASK] [SEP] [PAD] [CLS] [UNK] a b a</w> b</w> ba</w>"
    assert dict(tokenizer.vocabulary) == {token: code for code, token in enumerate(tokens.split())}
    assert tokenizer.encode("ba xb").tolist() == [3, 9, 4, 8, 1]


def test_shaped_unicode_training_ends_at_the_first_rare_pair():
    texts = ["你好世界", "你好，tokenizer"]
    shaped = Bigrams("gpt2", bpetok.count_bigrams(texts).select(100, min_frequency=2))
    with pytest.warns(BpetokWarning, match="ended at 262 tokens.*at least 2 times"):
        tokenizer = train(
            texts, vocab_size=10_000, pretokenizer=shaped, unit="unicode", byte_order="raw"
        )
    assert learned(tokenizer) == utf8("你", "好", "你好", "世", "界", "，")
    assert tokenizer.encode("你好世界").tolist() == [258, 259, 260]


def test_characters_compete_with_merges_for_codes():
    tokenizer = train(
        counts={"你好": 3, "你们": 2, "ab": 3},
        vocab_size=262,
        special_tokens=["<s>"],
        unit="unicode",
        byte_order="raw",
    )
    assert learned(tokenizer, 257) == utf8("你", "好", "你好", "ab", "们")
    assert tokenizer.encode("世").tolist() == [229, 185, 151]


def test_byte_fallback_shares_the_prefixes_of_rare_characters():
    tokenizer = train(
        counts={"你好": 5, "仔": 3, "他": 3, "们": 3, "ab": 2},
        vocab_size=264,
        unit="unicode",
        byte_order="raw",
        primary_vocab_ratio=0.5,
    )
    assert learned(tokenizer) == utf8("你", "好", "你好", "仔", "ab", b"\xe4\xbb", "他", "们")
    assert tokenizer.encode("他").tolist() == [262]
    assert tokenizer.encode("仙").tolist() == [261, 153]


def test_a_corpus_too_small_for_the_primary_share_ends_early():
    with pytest.warns(BpetokWarning, match="ended at 259 tokens"):
        tokenizer = train(["你好"], vocab_size=300, unit="unicode", primary_vocab_ratio=0.5)
    assert learned(tokenizer) == utf8("你", "好", "你好")


def test_a_character_is_admitted_with_and_without_the_marker():
    tokenizer = train(
        counts={"你好": 2, "好": 1}, vocab_size=517, unit="unicode", end_of_word="</w>"
    )
    expected = ["好", "好</w>", "你", "你</w>", "你好</w>"]
    assert list(tokenizer.vocabulary)[512:] == [spell(token.encode()) for token in expected]
    assert tokenizer.encode("好你").tolist() == [512, 515]


@pytest.mark.parametrize(
    ("unit", "tokens"),
    [("byte", [b"\xa0\x80", "ab"]), ("unicode", ["é", "ab"]), ("character", ["ab", "é", "ࠀ"])],
)
def test_max_token_length_is_inclusive(unit, tokens):
    counts = {"byte": {"ࠀ": 3, "abc": 1}, "unicode": {"ࠀ": 3, "é": 2, "abc": 1}}
    tokenizer = train(
        counts=counts.get(unit, {"abb": 1, "é": 1, "ࠀ": 1}),
        num_merges=9,
        unit=unit,
        max_token_length=2,
        byte_order="raw",
    )
    assert sorted(learned(tokenizer, 2 if unit == "character" else 256)) == sorted(utf8(*tokens))


@given(
    seed=st.integers(0, 99),
    slots=st.integers(0, 40),
    ratio=st.sampled_from([0, 0.4, 0.8, 1]),
    marker=st.sampled_from(["", "</w>"]),
    limits=st.fixed_dictionaries(
        {},
        optional=dict.fromkeys(
            ["num_merges", "min_frequency", "max_token_length"], st.integers(1, 9)
        ),
    ),
)
@pytest.mark.filterwarnings("ignore:Training ended")
def test_unicode_training_keeps_every_limit_and_makes_sound_merges(
    seed, slots, ratio, marker, limits
):
    texts, size = tied_texts(seed, MIXED_LETTERS), 256 * (1 + bool(marker)) + slots
    settings = {"unit": "unicode", "end_of_word": marker, "pretokenizer": "whitespace"}
    tokenizer = train(texts, vocab_size=size, primary_vocab_ratio=ratio, **settings, **limits)
    assert tokenizer.vocab_size == len(tokenizer.vocabulary) <= size
    assert tokenizer.num_merges <= limits.get("num_merges", slots)
    lengths = [len(token.removesuffix(marker)) for token in tokenizer.vocabulary]
    assert max(lengths) <= limits.get("max_token_length", 99)
    rebuilt = bpetok.BpeTokenizer(dict(tokenizer.vocabulary), tokenizer.mergelist, **settings)
    assert rebuilt.encode(texts).tolist() == tokenizer.encode(texts).tolist()
    expected = texts[0] if marker else texts[0].replace(" ", "")
    assert tokenizer.decode(tokenizer.encode(texts[0])) == expected


def test_tokens_that_grow_without_end_are_refused(monkeypatch):
    monkeypatch.setattr(learner, "MAX_TEXT", 10_000)
    text = "".join(map(chr, range(0x4F00, 0x4E00, -1)))
    with pytest.raises(BpetokError, match="max_token_length"):
        train([text], num_merges=999, unit="character", ties="text")


def test_the_first_limit_reached_ends_training():
    assert train(counts=SENNRICH, vocab_size=258, num_merges=5).num_merges == 2
    assert train(counts=SENNRICH, vocab_size=300, num_merges=5).vocab_size == 261
    assert train(counts=SENNRICH, num_merges=0).vocab_size == 256


def test_words_are_folded_after_counting():
    counts = bpetok.count_words(["Éa ea EA xy xy"], pretokenizer="whitespace")
    assert counts == {"Éa": 1, "ea": 1, "EA": 1, "xy": 2}
    assert train(counts=counts, num_merges=1).mergelist == [("x", "y")]
    tokenizer = train(counts=counts, num_merges=1, ignore_case=True, strip_accents=True)
    assert tokenizer.mergelist == [("e", "a")]
    assert tokenizer.encode("ÉA").tolist() == [256]


@pytest.mark.parametrize("unit", ["byte", "unicode", "character"])
def test_a_word_may_fold_away_to_nothing(unit):
    counts = {"\u0301": 5, "ab": 1}
    tokenizer = train(
        counts=counts, num_merges=5, unit=unit, strip_accents=True, end_of_word="</w>"
    )
    assert tokenizer.mergelist == [("a", "b</w>")]


def test_other_options_go_to_the_tokenizer():
    tokenizer = train(["ab"], num_merges=1, index_base=1, context_size=8)
    assert (tokenizer.encode("ab").tolist(), tokenizer.context_size) == ([257], 8)


@pytest.mark.parametrize("pretokenizer", [Pattern(r"\w+", keep_gaps=False), str.split, "bert"])
def test_any_pretokenizer_bounds_the_merges(pretokenizer):
    tokenizer = train(["ab c ab c ab"], num_merges=9, pretokenizer=pretokenizer)
    assert tokenizer.mergelist == [("a", "b")]


def test_ties_do_not_follow_the_order_of_hashing():
    script = "import bpetok; print(bpetok.train(['ka ke ki ko ku'], num_merges=4).mergelist)"
    expected = [("Ġ", "k"), ("k", "a"), ("Ġk", "e"), ("Ġk", "i")]
    for _ in range(2):
        done = subprocess.run([sys.executable, "-X", "utf8", "-c", script], capture_output=True)
        assert done.stdout.decode().strip() == str(expected)


@pytest.mark.parametrize("unit", ["byte", "unicode", "character"])
@pytest.mark.parametrize(("texts", "merges"), [(["ox"], [("o", "x")]), ([], []), ([""], [])])
def test_too_little_text_gives_a_warning(texts, merges, unit):
    with pytest.warns(BpetokWarning, match="short of vocab_size=1,000"):
        tokenizer = train(texts, vocab_size=1000, unit=unit)
    assert tokenizer.mergelist == merges
    assert tokenizer.encode("").tolist() == []


def test_a_full_vocabulary_gives_no_warning():
    with warnings.catch_warnings(action="error"):
        assert train(["ox"], vocab_size=257).vocab_size == 257


def test_special_tokens_are_not_learned():
    tokenizer = train(["ox<|sep|>" * 20], num_merges=9, special_tokens=["<|sep|>"])
    assert tokenizer.mergelist == [("o", "x")]


def test_no_merge_makes_a_special_token_out_of_ordinary_text():
    tokenizer = train(
        ["<S> <S>"],
        num_merges=9,
        special_tokens=["<s>"],
        ignore_case=True,
        pretokenizer="whitespace",
    )
    assert tokenizer.mergelist == [("<", "s")]
    assert 0 not in tokenizer.encode("<s>")


def test_text_that_spells_the_marker_is_not_taken_for_a_word_end():
    text = "a</w>b a</w>c a</w>d a a"
    tokenizer = train([text], num_merges=50, **SUBWORD_NMT)
    assert tokenizer.decode(tokenizer.encode(text)) == text


def test_a_file_gives_the_merges_of_its_text(tmp_path):
    text = "x\n\n\n" * 20
    (tmp_path / "a.txt").write_bytes(text.encode())
    expected = [("Ċ", "Ċ"), ("ĊĊ", "Ċ")]
    assert train([text], num_merges=5).mergelist == expected
    assert train(files=tmp_path / "a.txt", num_merges=5).mergelist == expected


def test_a_bad_byte_is_named_with_its_file_and_offset(tmp_path):
    (tmp_path / "bad.txt").write_bytes(b"fine\nca\xe9\n")
    with pytest.raises(BpetokError, match=r"bad\.txt.*offset 7"):
        train(files=[tmp_path / "bad.txt"], num_merges=1)
    for options, character in ({"encoding": "latin-1"}, "é"), ({"errors": "replace"}, "\ufffd"):
        tokenizer = train(files=[tmp_path / "bad.txt"], num_merges=0, unit="character", **options)
        assert character in tokenizer.vocabulary


def test_json_lines_are_read_by_field(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "ab", "body": "xy"}\n')
    assert train(files=tmp_path, field="body", num_merges=5).mergelist == [("x", "y")]


def test_counts_in_the_billions_keep_their_order():
    counts = {"ab": 2**31 - 1, "cd": 2**32 + 1, "ef": 2**53, "gh": 2**53 + 1}
    assert learned(train(counts=counts, num_merges=4)) == utf8("gh", "ef", "cd", "ab")


@pytest.fixture(scope="module", params=[("byte", 1), ("unicode", 1), ("unicode", 0.3)], ids=str)
def trained(request):
    unit, ratio = request.param
    texts = tied_texts(5, MIXED_LETTERS)
    shaped = Bigrams("gpt4", bpetok.count_bigrams(texts).select(50))
    return train(texts, vocab_size=290, unit=unit, primary_vocab_ratio=ratio, pretokenizer=shaped)


@given(text=awkward_text)
def test_a_trained_tokenizer_round_trips_any_text(trained, text):
    assert trained.decode(trained.encode(text)) == text


def test_a_saved_tokenizer_remembers_shaping_and_fallback(trained, tmp_path):
    trained.save(tmp_path / "trained.json")
    loaded = bpetok.load(tmp_path / "trained.json")
    texts = tied_texts(6, MIXED_LETTERS)
    assert loaded.pretokenizer.bigrams == trained.pretokenizer.bigrams
    assert loaded.encode(texts).tolist() == trained.encode(texts).tolist()


def test_megabytes_train_without_a_pretokenizer():
    text = "".join(documents("english")[:150])
    tokenizer = train([text], vocab_size=1000, pretokenizer="none")
    assert len(text) > 10**6
    assert b" of the " in learned(tokenizer) or b"of the " in learned(tokenizer)
    assert tokenizer.decode(tokenizer.encode(text[:50_000])) == text[:50_000]


def test_progress_is_shown_on_request(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    train(["ab"], num_merges=1)
    assert capsys.readouterr().err == ""
    train(["ab"], num_merges=1, progress=True)
    shown = capsys.readouterr()
    assert "Counting words" in shown.err
    assert "Learning merges" in shown.err
    assert shown.out == ""


def test_ctrl_c_stops_an_endless_stream(request):
    # Where the tests run as a background job, the signal starts out ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))

    def endless():
        for number in range(10**12):
            if number == 3000:
                signal.raise_signal(signal.SIGINT)
            yield "some more words " * 100

    with pytest.raises(KeyboardInterrupt):
        train(endless(), num_merges=1)
    assert train(["ab"], num_merges=1).mergelist == [("a", "b")]


def unread():
    raise AssertionError("The settings must be checked before the corpus is read.")
    yield


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"texts": "text"}, TypeError, r"\[text\].*files="),
        ({"texts": [b"text"]}, TypeError, "must be a str"),
        ({"texts": 5}, TypeError, "texts must be"),
        ({"texts": None}, BpetokError, "texts, files or counts"),
        ({"counts": {"a": 1}}, BpetokError, "texts and counts"),
        ({"texts": None, "counts": ["a"]}, TypeError, "mapping from word to count"),
        ({"texts": None, "counts": {"ab": -1}}, BpetokError, 'count of "ab" is -1'),
        ({"texts": None, "counts": {"ab": 2**62, "b": 1}}, BpetokError, "64 bits"),
        ({"vocab_size": None}, BpetokError, "vocab_size, num_merges or both"),
        ({"vocab_size": 256, "special_tokens": ["<s>"]}, BpetokError, "at least 257"),
        ({"texts": ["abc"], "vocab_size": 2, "unit": "character"}, BpetokError, "at least 3"),
        ({"vocab_size": 10**9}, BpetokError, "to 2,000,000"),
        ({"num_merges": -1}, BpetokError, "num_merges is -1"),
        ({"max_token_length": 0}, BpetokError, "max_token_length is 0"),
        ({"min_frequency": "2"}, TypeError, "min_frequency must be"),
        ({"unit": "word"}, BpetokError, 'unit is "word"'),
        ({"ties": "first"}, BpetokError, 'ties is "first"'),
        ({"byte_order": "big"}, BpetokError, 'byte_order is "big"'),
        ({"special_tokens": "<s>"}, TypeError, "a list of str"),
        ({"special_tokens": ["Ġ"]}, BpetokError, "how a byte is spelled"),
        ({"primary_vocab_ratio": 0.5}, BpetokError, 'unit="unicode"'),
        ({"primary_vocab_ratio": float("nan")}, BpetokError, "from 0 to 1"),
        ({"start_from": "gpt2"}, TypeError, "bpetok.load"),
        ({"executor": 4}, TypeError, "Executor"),
        ({"vocabsize": 5}, TypeError, "no option 'vocabsize'"),
    ],
)
def test_bad_settings_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        train(**{"texts": unread(), "vocab_size": 300, **options})


def test_counts_bring_their_pretokenizer():
    counts = bpetok.count_words(["a b"], pretokenizer="whitespace")
    assert train(counts=counts, num_merges=1).pretokenizer == "whitespace"
    with pytest.raises(BpetokError, match="count again"):
        train(counts=counts, num_merges=1, pretokenizer="gpt2")
