import functools
import itertools
import multiprocessing
import os
import threading
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster, get_task_stream

import bpetok
from bpetok import BpetokError, encode_files
from bpetok.cli import main
from bpetok.corpus.reading import Reader
from bpetok.corpus.spreading import spread, with_helpers
from bpetok.corpus.token_counts import count_tokens
from tests.corpus.support import (
    corpus_bytes,
    die_at_write,
    json_lines,
    small_tokenizer,
    write_mixed_folder,
)

pytestmark = pytest.mark.usefixtures("small_shares")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module", params=["threads", "processes", "dask"])
def executor(request):
    if request.param == "dask":
        yield request.getfixturevalue("client").get_executor()
    elif request.param == "threads":
        with ThreadPoolExecutor(3) as pool:
            yield pool
    else:
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
            yield pool


@pytest.fixture
def source(tmp_path):
    write_mixed_folder(tmp_path / "in", copies=12)
    return tmp_path / "in"


class CountsItsCalls:
    def __init__(self):
        self.identity, self.calls = os.urandom(8), []

    def __call__(self, item):
        self.calls.append(item)
        return item, os.getpid(), self.calls.index(item)


def test_results_come_in_order_and_each_worker_keeps_one_job(executor, monkeypatch):
    monkeypatch.setattr("bpetok.corpus.spreading.MAX_PENDING", 5)
    results = list(spread(CountsItsCalls(), range(20), executor))
    assert [item for item, _, _ in results] == list(range(20))
    # A job that was unpickled again would start counting again.
    assert len({(process, call) for _, process, call in results}) == 20


def test_stopping_early_cancels_what_has_not_started():
    release, started = threading.Event(), []

    def job(item):
        started.append(item)
        return item == 0 or release.wait(10)

    with ThreadPoolExecutor(1) as pool:
        results = spread(job, range(50), pool)
        next(results)
        results.close()
        release.set()
    assert started in ([0], [0, 1])


def test_workers_write_the_same_bytes_as_one_process(executor, source, tmp_path):
    tokenizer = small_tokenizer(start_token="<s>")
    encode_files(tokenizer, source, tmp_path / "alone", end_token="<|end|>")
    for _ in range(2):
        encode_files(tokenizer, source, tmp_path / "out", end_token="<|end|>", executor=executor)
        assert corpus_bytes(tmp_path / "out") == corpus_bytes(tmp_path / "alone")
    assert not list(tmp_path.glob(".*"))


def test_workers_count_the_same_tokens_as_one_process(executor, source):
    files = Reader().find(source)
    alone, apart = (
        count_tokens(small_tokenizer(), files, Reader(), executor=e) for e in (None, executor)
    )
    assert [(t.documents, t.tokens) for t in apart] == [(t.documents, t.tokens) for t in alone]
    assert [t.documents for t in apart] == [60, 1, 1, 60]


def test_workers_train_the_same_tokenizer_as_one_process(executor, source):
    alone, apart = (bpetok.train(files=source, num_merges=40, executor=e) for e in (None, executor))
    assert apart.mergelist == alone.mergelist


def test_a_workers_error_gives_the_first_bad_line_of_the_whole_file(executor, tmp_path):
    (tmp_path / "a.jsonl").write_bytes((json_lines(["word"] * 200) + b"{\n") * 2)
    with pytest.raises(BpetokError, match=r"a\.jsonl, line 201: this is not JSON"):
        encode_files(small_tokenizer(), tmp_path / "a.jsonl", tmp_path / "out", executor=executor)
    assert not list(tmp_path.glob("out*"))


def test_the_commands_take_a_scheduler(client, source, tmp_path):
    small_tokenizer().save(tmp_path / "small.json")
    encode_files(small_tokenizer(), source, tmp_path / "alone")
    arguments = ["pack", tmp_path / "small.json", source, "-o", tmp_path / "out"]
    with client.as_current(), get_task_stream(client) as tasks:
        assert main([*map(str, arguments), "--scheduler", client.scheduler.address]) == 0
    assert len(tasks.data) > 10
    assert corpus_bytes(tmp_path / "out") == corpus_bytes(tmp_path / "alone")


def test_a_client_in_place_of_its_executor_is_shown_the_fix(client, source, tmp_path):
    with pytest.raises(TypeError, match=r"client\.get_executor\(\)"):
        encode_files(small_tokenizer(), source, tmp_path / "out", executor=client)


def die_once_while_writing(marker, task):
    if not marker.exists():
        marker.touch()
        die_at_write(1)
    return task()


class LosesAWorker(Executor):
    """Its fifth task kills the first worker that runs it, with its share still unfinished."""

    def __init__(self, executor, marker):
        self.executor, self.marker, self.submitted = executor, marker, 0

    def submit(self, task):
        self.submitted += 1
        if self.submitted == 5:
            task = functools.partial(die_once_while_writing, self.marker, task)
        return self.executor.submit(task)


def test_a_cluster_that_loses_a_worker_mid_job_writes_the_same_bytes(client, source, tmp_path):
    processes = set(client.run(os.getpid).values())
    executor = LosesAWorker(client.get_executor(), tmp_path / "died")
    encode_files(small_tokenizer(), source, tmp_path / "alone")
    encode_files(small_tokenizer(), source, tmp_path / "out", executor=executor)
    assert corpus_bytes(tmp_path / "out") == corpus_bytes(tmp_path / "alone")
    client.wait_for_workers(2, timeout=60)
    assert len(processes - set(client.run(os.getpid).values())) == 1


@pytest.mark.parametrize("helpers", [0, 1, 5])
def test_helping_threads_keep_the_order_and_report_the_first_failure(helpers):
    def job(item):
        if item >= 50:
            raise ValueError(f"item {item}")
        return -item

    results = []
    with pytest.raises(ValueError, match="item 50"):
        results.extend(with_helpers(job, itertools.count(), helpers))
    assert results == [-item for item in range(50)]
