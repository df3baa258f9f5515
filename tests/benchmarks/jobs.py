"""The jobs of `rivals`: what each is given, and one timed pass of it."""

import hashlib
import importlib
import os
import pickle
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import bpetok
from tests.benchmarks import calls, starts
from tests.benchmarks.measuring import each, timed
from tests.benchmarks.texts import WARM_UP, megabytes_of

CALLS, CALL_CHARACTERS = 50_000, 80
TRAINED_SIZE = 32_000
# A job of many calls keeps no results while the clock runs. One call in this many is made again.
CHECKED_EVERY = 10


class Given(NamedTuple):
    """A job's input."""

    data: bytes
    amount: float  # in the job's unit


class Pass(NamedTuple):
    library: str
    vocabulary: Path | None  # from `libraries.export`
    file: Path  # holds `Given.data`
    threads: int

    def calls(self):
        return calls.ENCODERS[self.library](self.vocabulary, self.threads)

    def items(self):
        return pickle.loads(self.file.read_bytes())


class Job(NamedTuple):
    title: str
    unit: str
    prepare: Callable  # from the documents and the encoding's name to a `Given`
    run: Callable  # from a `Pass` to the seconds that it took, and a digest of its results
    libraries: tuple[str, ...] = tuple(calls.ENCODERS)
    has_text: bool = True
    has_encoding: bool = True


def _lines_of(documents):
    return [line for text in documents for whole in text.splitlines() if (line := whole.rstrip())]


def _documents(documents, encoding):
    return Given(pickle.dumps(documents), megabytes_of(documents))


def _lines(documents, encoding):
    return _documents(_lines_of(documents), encoding)


def _short_lines(documents, encoding):
    lines = _lines_of(line[:CALL_CHARACTERS] for line in _lines_of(documents[:CALLS]))[:CALLS]
    return Given(pickle.dumps(lines), len(lines) / 1e3)


def _codes(documents, encoding):
    return Given(pickle.dumps(bpetok.load(encoding).encode(documents)), megabytes_of(documents))


def _text_file(documents, encoding):
    data = calls.BETWEEN_DOCUMENTS.join(documents).encode()
    return Given(data, len(data) / 1e6)


def _digest(rows):
    digest = hashlib.sha256()
    for row in rows:
        digest.update(np.ascontiguousarray(row, np.uint32))
    return digest.digest()


def _batch(this):
    library, texts = this.calls(), this.items()
    library.batch([WARM_UP] * 2)
    seconds, result = timed(library.batch, texts)
    return seconds, _digest(library.rows(result))


def _one_by_one(call, warm_up, items, as_numbers=lambda result: result):
    call(warm_up)
    seconds, _ = timed(each, call, items)
    return seconds, _digest(as_numbers(call(item)) for item in items[::CHECKED_EVERY])


def _encode(name, this):
    return _one_by_one(getattr(this.calls(), name), WARM_UP, this.items())


def _offsets(this):
    def codes_and_ends(result):
        # Starts are left out: libraries differ on where a token that begins mid-character starts.
        codes, spans = result
        return np.concatenate([codes, np.asarray(spans)[:, 1]])

    return _one_by_one(this.calls().offsets, WARM_UP, this.items(), codes_and_ends)


def _decode(this):
    library, rows = this.calls(), this.items()
    own = library.one(WARM_UP)
    rows = rows.tolist() if isinstance(own, list) else [row.astype(own.dtype) for row in rows]
    return _one_by_one(library.decode, own, rows, lambda text: memoryview(text.encode()))


def _start(this):
    return timed(starts.first_codes, this.library, this.vocabulary)


def _train(this):
    # Trainers report their progress, and warn when a small text runs out of pairs.
    warnings.simplefilter("ignore")
    with Path(os.devnull).open("wb") as nowhere:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(nowhere.fileno(), stream.fileno())
    train = partial(calls.TRAINERS[this.library], importlib.import_module(this.library))
    train(Path(__file__), 300)
    return timed(train, this.file, TRAINED_SIZE)[0], None


JOBS = {
    "documents": Job("All documents in one call", "MB/s", _documents, _batch),
    "lines": Job("All lines in one call", "MB/s", _lines, _batch),
    "calls": Job(
        f"One call for each line, cut to {CALL_CHARACTERS} characters",
        "thousand calls/s",
        _short_lines,
        partial(_encode, "one"),
    ),
    "lists": Job("Each document to a list", "MB/s", _documents, partial(_encode, "listed")),
    "decode": Job("Each document's codes to a str", "MB/s", _codes, _decode),
    "offsets": Job("Each document, with offsets", "MB/s", _documents, _offsets, calls.WITH_OFFSETS),
    "start": Job(
        "A new process to its first codes",
        "starts/s",
        lambda documents, encoding: Given(b"", 1),
        _start,
        has_text=False,
    ),
    "train": Job(
        f"Training {TRAINED_SIZE:,} tokens from a file",
        "MB/s",
        _text_file,
        _train,
        tuple(calls.TRAINERS),
        has_encoding=False,
    ),
}
