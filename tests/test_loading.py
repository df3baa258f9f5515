from pathlib import Path

import pytest

import bpetok
from bpetok import BpetokError
from bpetok.formats.huggingface import hub
from tests.formats.support import byte_tokenizer, save_quietly


@pytest.fixture
def fetched(tmp_path, monkeypatch):
    """The repositories that `load` asks of the Hub, where each holds the same small tokenizer."""
    folder = save_quietly(byte_tokenizer(["h u"]), tmp_path / "snapshot", "gpt2")
    asked = []
    monkeypatch.setattr(hub, "download", lambda repository: asked.append(repository) or folder)
    monkeypatch.chdir(tmp_path)
    return asked


@pytest.mark.parametrize(
    ("name", "codes", "highest"),
    [
        ("gpt2", [31373, 220, 220, 995], 50256),
        ("r50k_base", [31373, 220, 220, 995], 50256),
        ("p50k_base", [31373, 50257, 995], 50280),
        ("p50k_edit", [31373, 50257, 995], 50283),
        ("cl100k_base", [15339, 256, 1917], 100276),
        ("o200k_base", [24912, 256, 2375], 200018),
        ("o200k_harmony", [24912, 256, 2375], 201087),
    ],
)
def test_a_named_encoding_has_its_published_codes(vocab_dir, name, codes, highest):
    tokenizer = bpetok.load(name)
    assert tokenizer.encode("hello   world").tolist() == codes
    assert (tokenizer.max_code, tokenizer.context_size) == (highest, None)


def test_options_override_the_source(vocab_dir):
    tokenizer = bpetok.load("gpt2", index_base=1, padding_token="<|endoftext|>", context_size=8)
    assert tokenizer.encode("In this tutorial").tolist() == [819, 429, 11809]
    assert (tokenizer.padding_code, tokenizer.context_size) == (50257, 8)
    with pytest.raises(TypeError, match="no option 'lowercase'"):
        bpetok.load("gpt2", lowercase=True)


def test_a_name_wins_over_a_path_unless_it_is_written_as_one(vocab_dir, fetched):
    byte_tokenizer().save("gpt2")
    assert [bpetok.load(s).num_merges for s in ("gpt2", "./gpt2", Path("gpt2"))] == [50_000, 4, 4]


def test_a_path_wins_over_the_hub(fetched):
    assert bpetok.load("owner/model").tokenize("hu") == ["hu"]
    Path("owner").mkdir()
    byte_tokenizer().save("owner/model")
    assert bpetok.load("owner/model").tokenize("hu") == ["h", "u"]


@pytest.mark.parametrize(
    "source", [Path("owner/model"), "./model", "/owner/model", "a/b/c", "models/tokenizer.json"]
)
def test_a_missing_path_is_never_fetched(fetched, source):
    with pytest.raises(FileNotFoundError, match="no file, folder or built-in"):
        bpetok.load(source)
    assert not fetched


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(FileNotFoundError, match='Did you mean "cl100k_base"'):
        bpetok.load("cl100k")


def test_a_folder_must_hold_exactly_one_tokenizer(tmp_path):
    with pytest.raises(BpetokError, match="holds no tokenizer"):
        bpetok.load(tmp_path)
    (tmp_path / "notes.txt").write_text("Some notes")
    byte_tokenizer().save(tmp_path / "a.json")
    assert bpetok.load(tmp_path).num_merges == 4
    byte_tokenizer().save(tmp_path / "b.json")
    with pytest.raises(BpetokError, match=r"several tokenizers: a\.json, b\.json"):
        bpetok.load(tmp_path)


def test_a_source_or_format_of_the_wrong_kind_is_refused(tmp_path):
    with pytest.raises(TypeError, match="a str or a path"):
        bpetok.load(None)
    with pytest.raises(BpetokError, match="names no file"):
        bpetok.load("")
    with pytest.raises(BpetokError, match='"subword-nmt"'):
        byte_tokenizer().save(tmp_path / "a", format="onnx")
