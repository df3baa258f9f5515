import subprocess
import sys

import pytest

from bpetok.formats import packed, read_model
from bpetok.pretokenizers import Chain, Pattern, Split
from tests.formats.support import byte_tokenizer, save_quietly, write_json


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache that takes files of any size."""
    monkeypatch.setattr(packed, "LEAST_BYTES", 0)
    monkeypatch.setenv("BPETOK_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache/compiled"


@pytest.mark.parametrize("format", ["bpetok", "huggingface", "tiktoken", "gpt2"])
def test_a_file_that_is_overwritten_gives_its_new_contents(cache, tmp_path, format):
    for merge in ("a b", "c d"):
        path = save_quietly(byte_tokenizer([merge]), tmp_path / "saved", format)
        assert read_model(path, pretokenizer="gpt2").mergelist == (tuple(merge.split()),)


def test_a_config_that_is_overwritten_gives_its_new_contents(cache, tmp_path):
    save_quietly(byte_tokenizer(), tmp_path / "tokenizer.json")
    for size in (8, 9):
        write_json(tmp_path / "tokenizer_config.json", {"model_max_length": size})
        assert read_model(tmp_path).context_size == size


def test_a_damaged_entry_is_built_again(cache, tmp_path):
    path = save_quietly(byte_tokenizer(["a b"]), tmp_path / "own.json")
    read_model(path)
    (entry,) = cache.glob("vocabulary-*")
    entry.write_bytes(entry.read_bytes().replace(b"a\0b\0", b"x\0y\0"))
    assert read_model(path).mergelist == (("a", "b"),)


def test_a_start_from_the_cache_does_not_import_regex_for_a_pattern(tmp_path):
    chain = Chain([Pattern("a+", keep_gaps=False), Split("a{2}", behavior="removed", invert=True)])
    path = save_quietly(byte_tokenizer(pretokenizer=chain), tmp_path / "own.json")
    script = """
import sys, bpetok.formats.packed
bpetok.formats.packed.LEAST_BYTES = 0
print(bpetok.load(sys.argv[1]).encode("b aaa"), "regex" in sys.modules)
"""
    outputs = [subprocess.check_output([sys.executable, "-c", script, path]) for _ in range(2)]
    assert outputs[1].strip() == b"[97 97] False"


def test_a_warm_load_makes_no_object_for_each_token_and_imports_nothing_heavy(vocab_dir):
    read_model("cl100k_base")
    script = """
import sys
from bpetok.formats import read_model
made = vars(read_model("cl100k_base").vocabulary)
print([name for name in ("tokens", "positions") if name in made])
print([name for name in ("numba", "regex", "pooch", "huggingface_hub") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"[]", b"[]"]
