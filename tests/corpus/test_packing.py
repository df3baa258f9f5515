import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bpetok
from bpetok import BpetokError, encode_files, open_corpus
from bpetok.corpus import encoding, reading
from tests.corpus.support import corpus_bytes, json_lines, small_tokenizer, write_mixed_folder
from tests.support import CORPORA, awkward_text

VERSION_1 = Path(__file__).parent / "version_1"


def test_the_files_hold_the_codes_the_offsets_and_the_manifest(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(json_lines(["a the", "", "é"]))
    encode_files(small_tokenizer(), tmp_path / "a.jsonl", tmp_path / "out", end_token="<|end|>")

    assert np.memmap(tmp_path / "out.bin", "<u2").tolist() == [97, 258, 262, 262, 195, 169, 262]
    assert np.fromfile(tmp_path / "out.offsets", "<i8").tolist() == [0, 3, 4, 7]
    manifest = json.loads((tmp_path / "out.manifest.json").read_text())
    assert len(manifest.pop("tokenizer_digest")) == 64
    assert manifest == {
        "format": "bpetok-corpus",
        "version": 1,
        "dtype": "uint16",
        "max_code": 262,
        "index_base": 0,
        "end_code": 262,
        "documents": 3,
        "tokens": 7,
    }
    assert not list(tmp_path.glob(".*"))


@pytest.mark.usefixtures("small_shares")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"start_token": "<s>", "separator_token": "<|end|>", "index_base": 1},
        {"pretokenizer": "bert", "ignore_case": True, "strip_accents": True},
        {"pretokenizer": "none", "start_token": "<s>"},
        {"pretokenizer": "mecab"},
        {"pretokenizer": str.split},
    ],
)
def test_each_document_is_its_encoding_and_the_end_token(tmp_path, options):
    tokenizer = small_tokenizer(**options)
    documents = write_mixed_folder(tmp_path / "in", copies=8)
    corpus = encode_files(tokenizer, tmp_path / "in", tmp_path / "out.bin", end_token="<s>")
    end = 261 + tokenizer.index_base
    assert corpus.tolist() == [[*tokenizer.encode(text).tolist(), end] for text in documents]


def test_every_block_size_gives_gpt2s_codes(gpt2, tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_bytes(b"so marmalade\n\n\n  jars")
    for size in range(1, 23):
        monkeypatch.setattr(encoding, "BLOCK_BYTES", size)
        corpus = encode_files(gpt2, tmp_path / "a.txt", tmp_path / f"out{size}")
        assert corpus.tolist() == [[568, 1667, 7617, 671, 628, 198, 220, 33008]]


@given(
    st.lists(awkward_text, min_size=3, max_size=3).map("".join),
    st.sampled_from(["gpt2", "gpt4", "o200k", "bert", "whitespace"]),
    st.integers(1, 40),
    st.integers(8, 100),
)
def test_every_block_and_share_size_gives_the_same_codes(
    tmp_path, monkeypatch, text, pretokenizer, block_bytes, share_bytes
):
    tokenizer = small_tokenizer(pretokenizer=pretokenizer, start_token="<s>")
    monkeypatch.setattr(encoding, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(reading, "SHARE_BYTES", share_bytes)
    (tmp_path / "a.txt").write_bytes(text.encode())
    corpus = encode_files(tokenizer, tmp_path / "a.txt", tmp_path / "out")
    assert corpus.tolist() == [tokenizer.encode(text).tolist()]


@pytest.mark.usefixtures("small_shares")
def test_the_number_of_threads_changes_nothing(tmp_path):
    documents = write_mixed_folder(tmp_path / "in", copies=20)
    try:
        for threads in (1, 5):
            bpetok.set_threads(threads)
            corpus = encode_files(small_tokenizer(), tmp_path / "in", tmp_path / "out")
            assert corpus == small_tokenizer().encode(documents)
            del corpus
    finally:
        bpetok.set_threads(None)


@pytest.mark.usefixtures("small_shares")
@pytest.mark.parametrize("name", ["roberta-base", "openai-gpt", "SmolLM2-135M-Instruct"])
def test_a_tokenizer_json_keeps_its_template_and_normalizer_in_blocks(vocab_dir, tmp_path, name):
    tokenizer = bpetok.load(vocab_dir / name, on_unknown="skip")
    documents = write_mixed_folder(tmp_path / "in", copies=8)
    corpus = encode_files(tokenizer, tmp_path / "in", tmp_path / "out")
    assert corpus.tolist() == [tokenizer.encode(text).tolist() for text in documents]


@pytest.mark.slow
@pytest.mark.parametrize("name", CORPORA)
def test_real_text_packs_to_the_codes_of_the_whole_string(gpt2, corpus_dir, tmp_path, name):
    path = corpus_dir / f"{name}.txt"
    corpus = encode_files(gpt2, path, tmp_path / "out")
    assert np.array_equal(corpus.values, gpt2.encode(path.read_bytes().decode()))


@pytest.mark.parametrize(("code", "dtype"), [(65_535, "uint16"), (65_536, "uint32")])
def test_the_type_is_the_smallest_that_holds_every_code(tmp_path, code, dtype):
    tokenizer = bpetok.BpeTokenizer({"a": 0, "b": code}, [])
    (tmp_path / "a.txt").write_text("ab")
    corpus = encode_files(tokenizer, tmp_path / "a.txt", tmp_path / "out")
    assert (corpus.values.dtype, corpus.tolist()) == (dtype, [[0, code]])
    wide = encode_files(tokenizer, tmp_path / "a.txt", tmp_path / "wide", dtype=np.uint32)
    assert (wide.values.dtype, wide.tolist()) == ("uint32", [[0, code]])


def test_bad_arguments_are_refused_before_anything_is_written(tmp_path):
    source, output = tmp_path / "a.txt", tmp_path / "out"
    source.write_text("a")
    with pytest.raises(BpetokError, match="go up to 65,536"):
        encode_files(bpetok.BpeTokenizer({"a": 65_536}, []), source, output, dtype="uint16")
    with pytest.raises(BpetokError, match=r'"</s>" is not in the vocabulary.*"<s>"'):
        encode_files(small_tokenizer(), source, output, end_token="</s>")
    with pytest.raises(BpetokError, match="local file"):
        encode_files(small_tokenizer(), source, "memory://out")
    with pytest.raises(TypeError, match="tokenizer must be"):
        encode_files("gpt2", source, output)
    with pytest.raises(TypeError, match="executor must be"):
        encode_files(small_tokenizer(), source, output, executor=4)
    with pytest.raises(TypeError, match="progress must be"):
        encode_files(small_tokenizer(), source, output, progress="no")
    assert list(tmp_path.iterdir()) == [source]


def test_an_unknown_symbol_is_an_error_that_names_its_file(vowels, tmp_path):
    for name, text in {"a.txt": "fine", "b.txt": "not fine!", "c.txt": "fine"}.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(BpetokError, match=r"b\.txt.*!"):
        encode_files(vowels, tmp_path, tmp_path / "out")


@pytest.mark.parametrize(("name", "documents"), [("a.txt", [[]]), ("a.jsonl", [])])
def test_an_empty_file_gives_a_corpus_without_codes(tmp_path, name, documents):
    (tmp_path / name).touch()
    encode_files(small_tokenizer(), tmp_path / name, tmp_path / "out")
    assert open_corpus(tmp_path / "out").tolist() == documents


@pytest.mark.parametrize("name", ["out.bin", "out.offsets", "out.manifest.json"])
def test_an_input_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    for paths in (tmp_path / name, tmp_path, f"file://{tmp_path / name}"):
        with pytest.raises(BpetokError, match="is an input"):
            encode_files(small_tokenizer(), paths, tmp_path / "out")
    assert (tmp_path / name).read_text() == "mine"


def test_packing_again_into_the_input_folder_does_not_read_the_old_corpus(tmp_path):
    (tmp_path / "a.txt").write_text("ab")
    for _ in range(2):
        assert encode_files(small_tokenizer(), tmp_path, tmp_path / "out").tolist() == [[97, 98]]


def test_a_corpus_that_is_all_of_its_input_folder_is_not_emptied(tmp_path):
    (tmp_path / "a.txt").write_text("ab")
    encode_files(small_tokenizer(), tmp_path / "a.txt", tmp_path / "packed" / "out")
    with pytest.raises(BpetokError, match="is an input"):
        encode_files(small_tokenizer(), tmp_path / "packed", tmp_path / "packed" / "out")
    assert open_corpus(tmp_path / "packed" / "out").tolist() == [[97, 98]]


def test_a_failed_job_leaves_the_earlier_corpus_whole(tmp_path):
    source, output = tmp_path / "a.jsonl", tmp_path / "out"
    source.write_bytes(json_lines(["a"]))
    encode_files(small_tokenizer(), source, output)
    before = corpus_bytes(output)
    source.write_bytes(json_lines(["b"]) + b"{")
    with pytest.raises(BpetokError, match="line 2"):
        encode_files(small_tokenizer(), source, output)
    assert corpus_bytes(output) == before
    assert not list(tmp_path.glob(".*"))


class TestOpening:
    @pytest.fixture
    def copy(self, tmp_path):
        return shutil.copytree(VERSION_1, tmp_path / "copy") / "tiny"

    @pytest.mark.parametrize("name", ["tiny", "tiny.bin"])
    def test_version_1_opens_as_a_read_only_memory_map(self, name):
        corpus = open_corpus(VERSION_1 / name)
        assert isinstance(corpus, bpetok.Ragged)
        assert isinstance(corpus.values, np.memmap)
        assert not corpus[0].flags.writeable
        assert corpus.tolist() == [[97, 258, 262], [262], [195, 169, 262]]
        assert small_tokenizer().decode(corpus, skip_special_tokens=True) == ["a the", "", "é"]

    def test_a_corpus_pickles_as_its_path(self, tmp_path):
        (tmp_path / "a.txt").write_text("a" * 100_000)
        data = pickle.dumps(encode_files(small_tokenizer(), tmp_path / "a.txt", tmp_path / "out"))
        assert len(data) < 1000
        assert pickle.loads(data).lengths.tolist() == [100_000]

    @pytest.mark.parametrize(
        ("suffix", "damage", "message"),
        [
            (".manifest.json", lambda d: d.replace(b'"version": 1', b'"version": 2'), "version 2"),
            (".manifest.json", lambda d: d.replace(b"uint16", b"object"), "not the manifest"),
            (".manifest.json", lambda d: b"[]", "not the manifest"),
            (".manifest.json", lambda d: d[:20], "is damaged"),
            (".bin", lambda d: d[:-2], "has 12 bytes, where its manifest says 14"),
            (".offsets", lambda d: b"", "has 0 bytes"),
        ],
    )
    def test_a_newer_or_damaged_corpus_is_refused(self, copy, suffix, damage, message):
        path = copy.with_suffix(suffix)
        path.write_bytes(damage(path.read_bytes()))
        with pytest.raises(BpetokError, match=message):
            open_corpus(copy)
