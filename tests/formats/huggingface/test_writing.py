import pytest
from tokenizers import Tokenizer

import bpetok
from bpetok import BpetokError, BpetokWarning
from bpetok.pretokenizers import Bigrams, Chain, Pattern, Split
from tests.formats.huggingface.families import FAMILIES, assert_agrees, trained
from tests.formats.support import (
    PROSE,
    assert_same_codes,
    awkward_texts,
    byte_tokenizer,
    save_quietly,
)

MERGES = ("1 2", "12 3", "123 4", "l o", "Ġ lo", "e r", "Ċ Ġ", "' s", "H e")


def exported(tokenizer, folder):
    return Tokenizer.from_file(str(save_quietly(tokenizer, folder / "tokenizer.json")))


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_is_written_back_with_the_same_meaning(family, tmp_path):
    (tmp_path / "source.json").write_text(trained(family), "utf-8")
    ours = bpetok.load(tmp_path / "source.json")
    original, copy = Tokenizer.from_str(trained(family)), exported(ours, tmp_path)
    texts = awkward_texts(80, [t.content for t in original.get_added_tokens_decoder().values()])
    for text in texts:
        expected, found = (t.encode(text, PROSE[:9]) for t in (original, copy))
        assert (found.ids, found.type_ids) == (expected.ids, expected.type_ids)
        assert copy.decode(found.ids, False) == original.decode(found.ids, False)
    assert_same_codes(ours, bpetok.load(tmp_path), texts)


@pytest.mark.parametrize(
    "options",
    [
        *({"pretokenizer": name} for name in ("gpt2", "gpt4", "o200k", "bert", "none")),
        {"pretokenizer": "whitespace", "ignore_case": True, "strip_accents": True},
        {"pretokenizer": "bert", "ignore_case": True},
        {"pretokenizer": Pattern(r"\d{1,3}+|\w+$|[\w[]+", keep_gaps=False)},
        {"pretokenizer": Chain([Split(r"\s", behavior="merged_with_next"), "gpt4"])},
        {"start_token": "<s>", "separator_token": "</s>", "more": ["<s>", "</s>"]},
    ],
    ids=str,
)
def test_tokenizers_gives_the_same_codes_for_an_export(options, tmp_path):
    ours = byte_tokenizer(MERGES, **options).add_tokens(["<end>"], special=True)
    texts = awkward_texts(150, ["<end>", "1234"])
    assert_agrees(ours, exported(ours, tmp_path), texts)
    assert_same_codes(ours, bpetok.load(tmp_path), texts)


@pytest.mark.parametrize("unit", ["byte", "character"])
def test_an_export_with_word_ends_decodes_to_spaced_words(unit, tmp_path):
    units = ["l", "o", "Ã", "©"] if unit == "byte" else ["l", "o", "é"]
    tokens = [*units, *(token + "</w>" for token in units), "lo</w>"]
    options = {"unit": unit, "end_of_word": "</w>", "pretokenizer": "whitespace"}
    ours = bpetok.BpeTokenizer({t: n for n, t in enumerate(tokens)}, ["l o</w>"], **options)
    assert_agrees(ours, exported(ours, tmp_path), ["lo olé é", "lol  lo"])
    assert bpetok.load(tmp_path).decode(ours.encode("lo olé")) == "lo olé"


def test_cl100k_keeps_its_possessive_digits_its_gaps_and_its_name(vocab_dir, tmp_path):
    ours = bpetok.load("cl100k_base")
    texts = ["1234567 <|endofprompt|>\n  ", *awkward_texts(50, ours.special_tokens)]
    assert_agrees(ours, exported(ours, tmp_path), texts)
    assert bpetok.load(tmp_path).pretokenizer == "gpt4"


def test_a_merge_cannot_use_the_second_of_two_tokens_that_share_a_code(tmp_path):
    numbers = {"a": 0, "<b>": 1, "<c>": 1, "a<c>": 2}
    ours = bpetok.BpeTokenizer(numbers, ["a <c>"], special_tokens=["<b>", "<c>"])
    with pytest.raises(BpetokError, match='needs "<c>"'):
        ours.save(tmp_path / "tokenizer.json")


def test_an_export_counts_from_0_and_reports_what_it_leaves_out(tmp_path):
    ours = byte_tokenizer(index_base=1, context_size=9, more=["<p>"], padding_token="<p>")
    with pytest.warns(BpetokWarning, match="context_size=9, padding_token='<p>', index_base=1"):
        ours.save(tmp_path, format="huggingface")
    assert Tokenizer.from_file(str(tmp_path / "tokenizer.json")).encode("a").ids == [97]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"ignore_case": True}, "folds text before splitting"),
        ({"pretokenizer": "bert", "strip_accents": True}, "folds text before splitting"),
        ({"pretokenizer": "mecab"}, "mecab"),
        ({"pretokenizer": Bigrams("gpt2", ["你好"])}, "Bigrams"),
        ({"pretokenizer": Pattern(r"(\w)\1")}, "cannot translate"),
        ({"unit": "unicode"}, "unicode"),
    ],
)
def test_an_export_that_would_give_other_tokens_is_refused(options, reason, tmp_path):
    with pytest.raises(BpetokError, match=reason):
        byte_tokenizer(**options).save(tmp_path / "tokenizer.json")
    assert not list(tmp_path.iterdir())
