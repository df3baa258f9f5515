import dataclasses
from pathlib import Path

import pytest

import bpetok
from bpetok import BpetokError
from bpetok.formats import read_model, write_model
from bpetok.formats.settings import pretokenizer_from_json, pretokenizer_to_json
from bpetok.pretokenizers import Bigrams, Chain, Mecab, Pattern, Split
from tests.formats.huggingface.families import FAMILIES, trained
from tests.formats.support import assert_same_codes, byte_tokenizer, read_json, write_json

VERSION_1 = Path(__file__).with_name("version_1.json")


def test_a_file_of_version_1_opens():
    tokenizer = bpetok.load(VERSION_1)
    # <s> ▁lo w, ▁ <unk>, then the added token, which takes the space before it.
    assert tokenizer.encode("LOW ż <new>").tolist() == [2, 8, 6, 3, 1, 21]
    assert tokenizer.decode([8, 6, 8]) == "low lo"


def test_the_same_tokenizer_is_always_the_same_bytes(tmp_path):
    bpetok.load(VERSION_1).save(tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == VERSION_1.read_bytes().replace(b"\r\n", b"\n")


@pytest.mark.parametrize("family", FAMILIES)
def test_every_setting_comes_back(family, tmp_path):
    (tmp_path / "tokenizer.json").write_text(trained(family), "utf-8")
    model = read_model(tmp_path, index_base=1, strip_accents=True, on_unknown="skip")
    write_model(model, tmp_path / "own.json")
    copy = read_model(tmp_path / "own.json")
    assert (copy.vocabulary.tokens, copy.mergelist) == (model.vocabulary.tokens, model.mergelist)
    assert copy.vocabulary.numbers.tolist() == model.vocabulary.numbers.tolist()
    for field in dataclasses.fields(model)[2:]:
        assert getattr(copy, field.name) == getattr(model, field.name)


def test_added_tokens_come_back_even_where_they_share_a_code(tmp_path):
    ours = byte_tokenizer(special_tokens={"<a>": 300, "<b>": 300}).add_tokens(
        [" low", "é", "crème"]
    )
    ours.save(tmp_path / "own.json")
    assert_same_codes(ours, bpetok.load(tmp_path), ["<b> low crème é<a>"])


@pytest.mark.parametrize(
    "pretokenizer",
    [
        "bert",
        Pattern(r"\w+", keep_gaps=False),
        Chain(["whitespace", Split("-", behavior="contiguous", invert=True)]),
        Bigrams(Pattern(".+"), ["你好", "世界"], mixed="split"),
        Mecab(user_dictionary="words.dic"),
    ],
    ids=repr,
)
def test_a_pretokenizer_comes_back_from_json(pretokenizer):
    assert pretokenizer_from_json(pretokenizer_to_json(pretokenizer)) == pretokenizer


def test_a_function_cannot_be_saved(tmp_path):
    with pytest.raises(BpetokError, match="function, which cannot be saved"):
        byte_tokenizer(pretokenizer=str.split).save(tmp_path / "own.json")


def test_a_newer_version_is_refused_by_name(tmp_path):
    with pytest.raises(BpetokError, match=r"version 2 .*Upgrade"):
        bpetok.load(write_json(tmp_path / "own.json", read_json(VERSION_1) | {"version": 2}))


def test_a_mistyped_setting_is_not_ignored(tmp_path):
    data = read_json(VERSION_1)
    data["settings"]["ignorecase"] = True
    with pytest.raises(BpetokError, match='"ignorecase"'):
        bpetok.load(write_json(tmp_path / "own.json", data))
