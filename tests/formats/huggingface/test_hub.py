"""The Hub's own client, against a server on loopback."""

import functools
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants, hf_hub_download

import bpetok
from bpetok.formats.huggingface import hub
from tests.formats.support import byte_tokenizer, save_quietly, write_json

FRAMED = [260, 97, 261]


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        path = self.server.folder / self.path.rpartition("/")[2]
        data = path.read_bytes() if path.exists() else b""
        is_refused = path.name in self.server.refused
        self.send_response(403 if is_refused else 200 if data else 404)
        if not is_refused and (data or not self.server.is_mirror):
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
            if not data:
                self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return data

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Every repository holds the two files of a RoBERTa, whose config brings its template."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        tokenizer = byte_tokenizer(more=["<s>", "</s>"])
        server.folder, server.refused = save_quietly(tokenizer, tmp_path / "files", "gpt2"), []
        write_json(server.folder / "config.json", {"model_type": "roberta"})
        server.is_mirror = False
        endpoint = f"http://127.0.0.1:{server.server_port}"
        download = functools.partial(hf_hub_download, endpoint=endpoint, token=False)
        monkeypatch.setattr(hub, "hf_hub_download", download)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_repository_that_was_loaded_once_needs_the_hub_no_more(server):
    assert bpetok.load("owner/model").encode("a").tolist() == FRAMED
    server.refused = ["tokenizer.json", "vocab.json", "merges.txt", *hub.pair_rules.FILES]
    assert bpetok.load("owner/model").encode("a").tolist() == FRAMED


@pytest.mark.parametrize("name", ["tokenizer.json", "merges.txt", "config.json"])
def test_a_file_that_could_not_be_fetched_is_not_taken_for_absent(server, name):
    server.refused = [name]
    with pytest.raises(OSError, match=r"owner/model .*403.*copy of its tokenizer\.json"):
        bpetok.load("owner/model")


def test_a_bare_404_from_a_mirror_means_absent(server):
    server.is_mirror = True
    assert bpetok.load("owner/model").encode("a").tolist() == FRAMED


def test_offline_a_file_that_the_cache_lacks_is_absent(server, tmp_path, monkeypatch):
    for name in ("vocab.json", "merges.txt", "config.json"):
        hub.hf_hub_download("owner/model", name)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert bpetok.load("owner/model").encode("a").tolist() == FRAMED
