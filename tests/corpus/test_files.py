"""Opening files that are not on a local disk, and telling an input from an output."""

import codecs
import gzip
import http.server
import os
import shutil
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import fsspec
import pytest

from bpetok import BpetokError
from bpetok.corpus.files import check_not_input
from bpetok.corpus.finding import find_files
from tests.corpus.support import (
    DOCUMENTS,
    json_lines,
    read_documents,
    write_mixed_folder,
    write_parquet,
)


class Handler(http.server.SimpleHTTPRequestHandler):
    """Serves a folder, with no ranges. The query asks for a way to misbehave."""

    def send_head(self):
        if self.path.endswith("?forbidden"):
            return self.send_error(403)
        return super().send_head()

    def copyfile(self, source, destination):
        data = source.read()
        if self.path.endswith("?slowly"):
            for place in range(len(data)):
                destination.write(data[place : place + 1])
                time.sleep(0.01)
        else:
            destination.write(data[:-5] if self.path.endswith("?cut") else data)


@pytest.fixture
def web(tmp_path):
    """The address at which the test's folder is served."""
    address = ("127.0.0.1", 0)
    with http.server.ThreadingHTTPServer(
        address, lambda *request: Handler(*request, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_web_server_that_takes_no_ranges_serves_a_large_file(tmp_path, web):
    documents = DOCUMENTS * 15_000
    (tmp_path / "a.jsonl").write_bytes(json_lines(documents))
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(json_lines(DOCUMENTS)))
    assert read_documents(f"{web}/a.jsonl", share_bytes=1000) == documents
    assert read_documents(f"{web}/b.jsonl.gz?download=1") == DOCUMENTS


@pytest.mark.parametrize(("name", "store"), [("a.txt", bytes), ("a.txt.gz", gzip.compress)])
def test_a_file_may_arrive_a_byte_at_a_time(tmp_path, web, name, store):
    (tmp_path / name).write_bytes(store(codecs.BOM_UTF8 + "龍".encode()))
    assert read_documents(f"{web}/{name}?slowly") == ["龍"]


def test_a_download_has_no_limit_on_its_whole_time(tmp_path, web):
    (tmp_path / "a.txt").touch()
    (file,) = find_files(f"{web}/a.txt")
    assert aiohttp.client.DEFAULT_TIMEOUT.total
    assert file.filesystem.kwargs["timeout"].total is None


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
@pytest.mark.parametrize(("query", "cause"), [("forbidden", "403"), ("cut", "payload")])
def test_a_refusal_or_a_broken_download_is_named(tmp_path, web, name, query, cause):
    (tmp_path / name).write_bytes(gzip.compress(b"some text") if "gz" in name else b"some text")
    with pytest.raises(OSError, match=rf"{name}\?{query} could not be read.*{cause}"):
        read_documents(f"{web}/{name}?{query}")


def test_a_missing_page_is_a_missing_file(web):
    with pytest.raises(FileNotFoundError, match=r"a\.txt\?download=1"):
        find_files(f"{web}/a.txt?download=1")


def test_parquet_from_a_server_that_takes_no_ranges_names_that_cause(tmp_path, web):
    write_parquet(tmp_path / "a.parquet", [os.urandom(2**17).hex()], compression="none")
    with pytest.raises(OSError, match=r"a\.parquet could not be read.*range"):
        read_documents(f"{web}/a.parquet")


def test_a_remote_file_system_gives_the_same_documents(tmp_path):
    documents = write_mixed_folder(tmp_path / "in", copies=4)
    memory = fsspec.filesystem("memory")
    memory.put(str(tmp_path / "in"), "/bucket", recursive=True)
    try:
        assert read_documents("memory://bucket", share_bytes=500) == documents
        assert read_documents("memory://bucket/*.jsonl") == documents[:20]
        with pytest.raises(FileNotFoundError, match="memory://bucket/nothing"):
            find_files("memory://bucket/nothing")
    finally:
        memory.rm("/bucket", recursive=True)


def test_every_member_of_a_zip_archive_is_read_through_its_url(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("two/b.jsonl", json_lines(["b", "c"]))
        archive.writestr("one.txt", "a")
    assert read_documents(f"zip://**::{tmp_path / 'a.zip'}") == ["a", "b", "c"]


def test_threads_do_not_mix_up_the_members_of_a_tar_archive(tmp_path):
    documents = [f"{number} " * 20_000 for number in range(8)]
    (tmp_path / "in").mkdir()
    for number, text in enumerate(documents):
        (tmp_path / "in" / f"{number}.txt").write_text(text)
    files = find_files(f"tar://**::{shutil.make_archive(tmp_path / 'a', 'tar', tmp_path / 'in')}")
    archive = files[0].filesystem.fo
    seek = archive.seek
    archive.seek = lambda *place: (seek(*place), time.sleep(0.001))[0]  # lets another thread in

    def read(file):
        with file.open() as (stream, _):
            return stream.read().decode()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(read, files)) == documents


def test_a_damaged_archive_is_an_error_that_names_it(tmp_path):
    (tmp_path / "a.zip").write_text("no archive")
    with pytest.raises(OSError, match=r"a\.zip could not be read.*not a zip"):
        find_files(f"zip://**::{tmp_path / 'a.zip'}")


def test_an_input_is_recognized_under_another_name(tmp_path):
    (tmp_path / "a").write_text("a")
    os.link(tmp_path / "a", tmp_path / "b")
    with pytest.raises(BpetokError, match="is an input"):
        check_not_input([tmp_path / "b"], ["gpt2", None, tmp_path / "a"])
