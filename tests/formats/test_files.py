"""What holds for every format: files as people save them, damaged files, and safe writing."""

import json
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bpetok
from bpetok import BpetokError
from bpetok.formats import files
from tests.formats.huggingface.families import trained
from tests.formats.support import RESAVED, byte_tokenizer, save_quietly, write_json

VERSION_1 = Path(__file__).with_name("version_1.json")
SAMPLES = {
    "bpetok": "own.json",
    "huggingface": "tokenizer.json",
    "gpt2": "",
    "tiktoken": "a.tiktoken",
    "subword-nmt": "a.codes",
}
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    2**70,
    1.5,
    "",
    "x",
    "(",
    "\ud800",
    [],
    [[]],
    {},
    {"type": "Sequence"},
]


def small(format):
    if format != "subword-nmt":
        return byte_tokenizer()
    tokens = {token: n for n, token in enumerate(["l", "o", "w</w>", "lo", "low</w>"])}
    return bpetok.BpeTokenizer(tokens, ["l o", "lo w</w>"], unit="character", end_of_word="</w>")


def save_sample(format, folder):
    """Save a small tokenizer, and return its files."""
    folder.mkdir(exist_ok=True)
    save_quietly(small(format), folder / SAMPLES[format], format)
    return sorted(folder.iterdir())


def loads_or_explains(source):
    """Whatever the damage, there is a tokenizer that runs, or a message that names the file."""
    try:
        tokenizer = bpetok.load(source, pretokenizer="gpt2", on_unknown="skip")
    except BpetokError as error:
        return str(source) in str(error)
    return isinstance(
        tokenizer.decode(tokenizer.encode("Low <s> é 12", allowed_special="all")), str
    )


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize("variant", RESAVED)
def test_a_file_as_an_editor_saves_it_is_the_same_tokenizer(format, variant, tmp_path):
    folder = tmp_path / "odd [name] 語 %"
    for path in save_sample(format, folder):
        path.write_bytes(RESAVED[variant](path.read_bytes()))
    tokenizer = bpetok.load(folder, pretokenizer="gpt2")
    assert list(tokenizer.mergelist) == list(small(format).mergelist)


@pytest.mark.parametrize("format", [*SAMPLES, "matlab"])
def test_an_interrupted_save_leaves_the_old_files_whole(format, tmp_path, monkeypatch):
    name = SAMPLES.get(format, "a.mat")
    old = [tmp_path / each for each in ([name] if name else ["merges.txt", "vocab.json"])]
    for path in old:
        path.write_bytes(b"old")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        small(format).save(tmp_path / name, format=format)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == dict.fromkeys(old, b"old")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        *((name, b"", "line 1: The file is empty") for name in SAMPLES.values() if name),
        ("own.json", VERSION_1.read_bytes()[:300], r"line \d+: .*cut off"),
        ("tokenizer.json", b'{\n"version": "1.0",\n"added', "line 3: .*cut off"),
        ("tokenizer.json", b'{"model": ' + b"[" * 100_000, "nested"),
        ("tokenizer.json", b'{"model": ' + b"9" * 10_000 + b"}", "digits"),
        ("tokenizer.json", b"```json\n{}\n```", "line 1: .*Check the file"),
        ("tokenizer.json", b"[1, 2]", "object"),
        ("tokenizer.json", b"<!DOCTYPE html>", "web page"),
        ("tokenizer.json", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("tokenizer.model", b"\n\x0e\n\x05<unk>\x15\0\0\0\0", "SentencePiece"),
        ("vocab.json", b'{"a": 0}', "merges="),
        ("a.png", b"\x89PNG\r\n", "line 1: .*0x89"),
        ("a.mat", b"not MATLAB's", "MAT-file"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_cut_off_empty_or_wrong_file_is_named_with_the_cause(name, data, message, tmp_path):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(BpetokError, match=f"{name}.*{message}"):
        bpetok.load(tmp_path / name)


def test_components_nested_beyond_the_limit_are_refused(tmp_path):
    data = json.loads(trained("qwen"))
    for _ in range(100):
        data["normalizer"] = {"type": "Sequence", "normalizers": [data["normalizer"]]}
    (tmp_path / "tokenizer.json").write_text(json.dumps(data))
    with pytest.raises(BpetokError, match="normalizer is nested more than 50"):
        bpetok.load(tmp_path)


def test_a_file_beyond_the_limit_is_refused_unread(monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    with pytest.raises(BpetokError, match="at most 100"):
        bpetok.load(VERSION_1)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folders = {format: tmp_path_factory.mktemp(format) for format in SAMPLES}
    return [path for format, folder in folders.items() for path in save_sample(format, folder)]


@given(seed=st.integers(0, 2**32))
def test_damaged_bytes_load_or_are_explained(samples, seed):
    rng = random.Random(seed)
    path = rng.choice(samples)
    whole = path.read_bytes()
    start = rng.randrange(len(whole))
    end = start + rng.choice([0, 1, 5, len(whole)])
    path.write_bytes(
        whole[:start] + bytes(rng.choices(b'\0\n\r "9-{],a\xff', k=rng.randrange(3))) + whole[end:]
    )
    try:
        assert loads_or_explains(path.parent)
    finally:
        path.write_bytes(whole)


def change_any_value(parent, rng):
    while True:
        key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (parent[key] and isinstance(parent[key], dict | list)) or rng.random() < 0.15:
            break
        parent = parent[key]
    parent[key] = rng.choice(ODD_VALUES)


@given(seed=st.integers(0, 2**32))
def test_any_value_anywhere_in_the_json_loads_or_is_explained(tmp_path_factory, seed):
    rng = random.Random(seed)
    family = rng.choice(["llama3", "llama2", "clip", "herbert", "metaspace", None, None])
    data = json.loads(trained(family) if family else VERSION_1.read_bytes())
    change_any_value(data, rng)
    assert loads_or_explains(write_json(tmp_path_factory.getbasetemp() / "changed.json", data))


@given(seed=st.integers(0, 2**32))
def test_any_value_in_the_files_beside_a_pair_loads_or_is_explained(tmp_path_factory, seed):
    rng = random.Random(seed)
    beside = {
        "config.json": {"model_type": rng.choice(["roberta", "opt"])},
        "added_tokens.json": {"<s>": 260, "</s>": 261},
        "special_tokens_map.json": {
            "mask_token": {"content": "<s>", "lstrip": True},
            "additional_special_tokens": ["</s>"],
        },
        "tokenizer_config.json": {
            "added_tokens_decoder": {"262": {"content": "<x>", "special": True}},
            "extra_special_tokens": {"image_token": "<x>"},
            "bos_token": "<s>",
            "add_bos_token": True,
            "model_max_length": 8,
        },
    }
    change_any_value(beside, rng)
    folder = save_quietly(byte_tokenizer(), tmp_path_factory.mktemp("pair"), "gpt2")
    for name, value in beside.items():
        write_json(folder / name, value)
    assert loads_or_explains(folder)
