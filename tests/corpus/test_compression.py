import subprocess
import sys
from importlib import import_module

import pytest

from bpetok import BpetokError
from bpetok.corpus.compression import CODECS
from tests.corpus.support import DOCUMENTS, json_lines, read_documents

each_codec = pytest.mark.parametrize("suffix", CODECS)


def compressed(data, suffix):
    return import_module(CODECS[suffix]).compress(data)


@each_codec
def test_joined_streams_give_the_documents_of_both(tmp_path, suffix):
    path = tmp_path / f"A.JSONL{suffix}"
    path.write_bytes(compressed(json_lines(DOCUMENTS), suffix) * 2)
    assert read_documents(path, share_bytes=50, block_bytes=20) == DOCUMENTS * 2


@each_codec
def test_a_file_that_is_cut_off_or_misnamed_is_an_error(tmp_path, suffix):
    path = tmp_path / f"a.txt{suffix}"
    whole = compressed(str(list(range(50_000))).encode(), suffix)
    for data in (whole[:-1], whole[: len(whole) // 2], whole[:3], b"", b"not compressed at all"):
        path.write_bytes(data)
        with pytest.raises(BpetokError, match=rf"a\.txt\{suffix} is cut off, damaged"):
            read_documents(path)


def test_zstd_with_a_long_window_is_read(tmp_path):
    zstd = import_module(CODECS[".zst"])
    options = {zstd.CompressionParameter.window_log: 28}
    with zstd.open(tmp_path / "a.txt.zst", "wb", options=options) as file:
        file.write(b"some text")
    assert read_documents(tmp_path) == ["some text"]


def test_a_missing_codec_is_named_with_its_extra(tmp_path, monkeypatch):
    (tmp_path / "a.txt.lz4").write_bytes(compressed(b"a", ".lz4"))
    monkeypatch.setitem(sys.modules, "lz4.frame", None)
    with pytest.raises(BpetokError, match=r"a\.txt\.lz4 needs lz4.*\[codecs\]"):
        read_documents(tmp_path)


def test_a_python_built_without_lzma_reads_other_files():
    program = "import sys; sys.modules['lzma'] = None; import bpetok.corpus.reading"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
