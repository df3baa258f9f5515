"""Peak memory of encoding, beyond the input and the tables, against the size of the output.

Each row is a new process. "allocated" is all that was asked for, and "resident" the pages that
were touched. "kept" stays with the tokenizer afterwards: its word caches and buffers. The ratios
are to the output: "passing" is the allocated peak less what is kept, and "in all" is the resident
peak, caches included. A large cache's table is mapped apart, so only "resident" counts it. Texts
that are too short are repeated.
"""

import numpy as np

import bpetok
from tests.benchmarks import texts
from tests.benchmarks.measuring import (
    NO_RESIDENT_PEAK,
    gauged,
    in_new_process,
    load_kernels,
    machine,
    shown,
)

WORD_BYTES = 10


def distinct_words(paths, megabytes):
    """Random lowercase words. There are 26^9, so next to none comes twice."""
    shape = int(megabytes * 1e6) // WORD_BYTES, WORD_BYTES
    letters = np.random.default_rng(0).integers(ord("a"), ord("z") + 1, shape, np.uint8)
    letters[:, 0] = ord(" ")
    return letters.tobytes().decode()


INPUTS = {
    "short text": lambda paths, _: texts.read_documents(paths[0])[0][:200],
    "batch": texts.filled,
    "one string": lambda paths, megabytes: "\n\n".join(texts.filled(paths, megabytes)),
    "distinct words": distinct_words,
}


def measure(name, paths, megabytes, encoding):
    given, tokenizer = INPUTS[name](paths, megabytes), bpetok.load(encoding)
    load_kernels()
    tokenizer.encode([texts.WARM_UP] * 2)
    # The warm-up left a thread's caches and buffers behind. They belong in the measurement.
    tokenizer._engine.pool.clear()
    memory, codes = gauged(tokenizer.encode, given)
    if isinstance(given, str):
        return texts.megabytes_of([given]), codes.nbytes / 1e6, memory
    return texts.megabytes_of(given), (codes.values.nbytes + codes.offsets.nbytes) / 1e6, memory


def line(name, *cells):
    print(f"{name:15}" + "".join(f"{cell:>11}" for cell in cells))


def run(paths, megabytes, threads, encoding):
    print(f"{machine()}\n\nMB, with {encoding}")
    sizes = "size", "output", "allocated", "resident", "kept"
    line("input", "threads", *sizes, "passing", "in all")
    for name in INPUTS:
        is_short = name == "short text"
        for count in threads[:1] if is_short else threads:
            size, output, memory = in_new_process(count, measure, name, paths, megabytes, encoding)
            kept = memory.kept - output
            sizes = size, output, memory.allocated, memory.resident, kept
            peaks = (None, None) if is_short else (memory.allocated - kept, memory.resident)
            ratios = (shown(peak and peak / output, ".2f") for peak in peaks)
            line(name, count, *(shown(value, ".1f") for value in sizes), *ratios)
    if memory.resident is None:
        print(NO_RESIDENT_PEAK)
