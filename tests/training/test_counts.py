import json
import pickle
from pathlib import Path

import pytest

from bpetok import BigramCounts, BpetokError, WordCounts
from bpetok.pretokenizers import Bigrams, Pattern

SAVED = Path(__file__).parent / "saved"


def test_counts_are_listed_commonest_first_and_then_by_code_point():
    counts = WordCounts({"b": 2, "é": 2, "a": 2, "z": 9, "never": 0})
    assert list(counts.items()) == [("z", 9), ("a", 2), ("b", 2), ("é", 2)]
    assert (counts.most_common(1), counts.total(), len(counts)) == ([("z", 9)], 15, 4)


def test_counts_add_past_32_bits():
    long = "a word of more than fifteen bytes"
    parts = [WordCounts({"a": 2**32, long: 1}), WordCounts({"a": 2**32, "b": 1, long: 2})]
    assert parts[0] + parts[1] == sum(parts) == {"a": 2**33, "b": 1, long: 3}


def test_a_sum_past_64_bits_is_refused():
    with pytest.raises(BpetokError, match="64 bits"):
        WordCounts({"a": 2**62}) + WordCounts({"a": 2**62})


def test_only_counts_of_one_kind_add():
    with pytest.raises(BpetokError, match='"gpt2" and "gpt4"'):
        WordCounts({"a": 1}) + WordCounts({"a": 1}, pretokenizer="gpt4")
    with pytest.raises(TypeError):
        WordCounts({"你好": 1}) + BigramCounts({"你好": 1})


def test_surrogates_read_as_they_do_in_text():
    assert WordCounts({chr(0xD83C): 1, "\ufffd": 2, "\ud83c\udf50": 4}) == {"\ufffd": 3, "🍐": 4}


@pytest.mark.parametrize(
    "pretokenizer",
    ["gpt4", Pattern(r"\w+"), Bigrams("gpt2", BigramCounts({"你好": 3}).select(1), "split")],
    ids=repr,
)
def test_saved_and_pickled_counts_keep_words_and_pretokenizer(pretokenizer, tmp_path):
    counts = WordCounts({'"\r\n\0\u2028': 2**62, " 猫": 1}, pretokenizer=pretokenizer)
    counts.save(tmp_path / "counts.json")
    for copy in WordCounts.load(tmp_path / "counts.json"), pickle.loads(pickle.dumps(counts)):
        assert copy == {'"\r\n\0\u2028': 2**62, " 猫": 1}
        assert copy.pretokenizer == pretokenizer


def test_a_tilde_in_a_path_is_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    WordCounts({"a": 1}).save("~/counts.json")
    assert WordCounts.load("~/counts.json") == WordCounts.load(tmp_path / "counts.json") == {"a": 1}


def test_counts_from_a_function_cannot_be_saved(tmp_path):
    with pytest.raises(BpetokError, match="saved"):
        WordCounts({"a": 1}, pretokenizer=str.split).save(tmp_path / "counts.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "resave", [bytes, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")]
)
def test_files_of_version_1_open(resave, tmp_path):
    for name in ("words_v1.json", "bigrams_v1.json"):
        (tmp_path / name).write_bytes(resave((SAVED / name).read_bytes()))
    words = WordCounts.load(tmp_path / "words_v1.json")
    assert words == {"low": 5_000_000_000, " 你好": 2, "\n": 1}
    assert words.pretokenizer.bigrams == {"你好"}
    assert words.pretokenizer.cutoff_frequency == 3
    assert BigramCounts.load(tmp_path / "bigrams_v1.json") == {"你好": 3, "世界": 2}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format version 2.*Upgrade"),
        ({"format": "bpetok bigram counts"}, 'must be "bpetok word counts"'),
        ({"counts": ["a"]}, "must be an object"),
        ({"counts": None}, "counts is missing"),
        ({"counts": {"a": 1.5}}, 'count of "a" is 1.5'),
        ({"pretokenizer": "gpt9"}, "gpt9"),
    ],
)
def test_a_wrong_file_is_refused_by_name(change, message, tmp_path):
    data = json.loads((SAVED / "words_v1.json").read_bytes())
    (tmp_path / "wrong.json").write_text(json.dumps(data | change))
    with pytest.raises(BpetokError, match=f"wrong.json.*{message}"):
        WordCounts.load(tmp_path / "wrong.json")


def test_a_cut_off_file_is_refused(tmp_path):
    (tmp_path / "cut.json").write_bytes((SAVED / "words_v1.json").read_bytes()[:-5])
    with pytest.raises(BpetokError, match="cut off"):
        WordCounts.load(tmp_path / "cut.json")


@pytest.mark.parametrize(
    ("top_k", "min_frequency", "bigrams", "cutoff"),
    [
        (2, 1, ["世界", "你好", "天地"], 2),
        (1, 1, ["你好"], 3),
        (9, 2, ["世界", "你好", "天地"], 2),
        (9, 4, [], None),
        (0, 1, [], None),
    ],
)
def test_a_selection_keeps_ties_with_its_last_bigram(top_k, min_frequency, bigrams, cutoff):
    counts = BigramCounts({"你好": 3, "世界": 2, "天地": 2, "日月": 1})
    selection = counts.select(top_k, min_frequency)
    assert (selection.bigrams, selection.cutoff_frequency) == (bigrams, cutoff)
