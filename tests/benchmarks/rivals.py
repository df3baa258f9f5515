"""Race the rivals at encoding, decoding, starting and training.

Every pass is a new process, so no cache has met the text. The libraries take turns, and the best
pass of each counts; a rival under half as fast as another is not timed again. The ratio is
bpetok's speed over the fastest rival's. Results that differ from those of the first library are
marked "!" and count for nothing. Merges are not compared, since trainers break ties differently.
Documents that spell a special token are left out, since some rivals always match those.
"""

import itertools
import json
import statistics
import tempfile
from functools import cache, partial
from pathlib import Path

import bpetok
from tests.benchmarks import calls, libraries, texts
from tests.benchmarks.jobs import JOBS, Pass
from tests.benchmarks.measuring import in_new_process, load_kernels, machine, shown

# A rival that takes this many times as long as the best one is not timed again.
HOPELESS = 2


def race(one_pass, names, passes):
    """Each library's least seconds, and the libraries whose results differ."""
    best, digests = {}, []
    for _ in range(passes):
        for name in names:
            seconds, digest = one_pass(name)
            best[name] = min(seconds, best.get(name, seconds))
            digests.append((name, digest))
        wrong = sorted({name for name, digest in digests if digest != digests[0][1]})
        rivals = [best[name] for name in best if name not in ("bpetok", *wrong)]
        limit = HOPELESS * min(rivals, default=0)
        names = [name for name in best if name == "bpetok" or best[name] < limit]
    return best, wrong


def ratio(speeds, wrong):
    """0 if bpetok is wrong, and None if no rival is right."""
    rivals = [speed for name, speed in speeds.items() if name not in ("bpetok", *wrong)]
    if "bpetok" in wrong:
        return 0
    return speeds["bpetok"] / max(rivals) if rivals else None


def summary(cells):
    """The geometric mean of the cells' ratios, the worst, and the cells that bpetok loses."""
    rated = sorted((cell for cell in cells if cell["ratio"] is not None), key=lambda c: c["ratio"])
    ratios = [cell["ratio"] for cell in rated]
    return {
        "mean": (ratios[0] and statistics.geometric_mean(ratios)) if ratios else None,
        "worst": ratios[0] if ratios else None,
        "loses": [f"{c['encoding']} {c['text']}".strip() for c in rated if c["ratio"] < 1],
    }


def ordinary_documents(path, megabytes, special):
    documents = [d for d in texts.read_documents(path) if not any(t in d for t in special)]
    if documents := texts.take(documents, megabytes) if megabytes else documents:
        return documents
    raise ValueError(f"{path} has no document that is free of special tokens. Give other text.")


class Track:
    """The texts and vocabulary files of one run, and the way to race a job on them."""

    def __init__(self, samples, encodings, installed, passes, folder):
        self._samples, self._encodings, self._installed = samples, encodings, installed
        self._passes, self._file = passes, folder / "input.txt"
        self._export = cache(partial(libraries.export, folder=folder))

    def cells(self, job, threads):
        """Time and print a job's table, and yield each row."""
        names = [name for name in job.libraries if name in self._installed]
        width = max(len("text"), *(len(text) for text, _ in self._samples))

        def line(encoding, text, *cells):
            print(f"{encoding:12} {text:{width}}" + "".join(f"{cell:>11}" for cell in cells))

        print(f"\n{job.title}: {job.unit} on {threads} thread{'s' * (threads > 1)}")
        line("encoding", "text", *names, "ratio")
        for encoding, (text, documents) in itertools.product(
            self._encodings if job.has_encoding else [""],
            self._samples if job.has_text else [("", [])],
        ):
            able = [name for name in names if (name, encoding) not in calls.LACKING]
            cell = self._cell(job, threads, able, encoding, documents)
            marked = (
                "!" * (n in cell["wrong"]) + shown(cell["speeds"].get(n), ".2f") for n in names
            )
            line(encoding, text, *marked, shown(cell["ratio"], ".2f"))
            yield {"encoding": encoding, "text": text, **cell}

    def _cell(self, job, threads, names, encoding, documents):
        data, amount = job.prepare(documents, encoding)
        self._file.write_bytes(data)
        vocabulary = self._export(encoding) if encoding else None

        def one_pass(name):
            return in_new_process(threads, job.run, Pass(name, vocabulary, self._file, threads))

        best, wrong = race(one_pass, names, self._passes)
        speeds = {name: amount / seconds for name, seconds in best.items()}
        return {"amount": amount, "speeds": speeds, "wrong": wrong, "ratio": ratio(speeds, wrong)}


def print_summaries(tables):
    print(f"\n{'job':10}{'threads':>8}{'geometric mean':>16}{'worst':>7}  loses, worst first")
    for table in tables:
        figures = f"{shown(table['mean'], '.2f'):>16}{shown(table['worst'], '.2f'):>7}"
        print(
            f"{table['job']:10}{table['threads']:8}{figures}  {', '.join(table['loses'])}".strip()
        )


def run(paths, jobs, megabytes, threads, encodings, passes, output):
    special = {token for name in encodings for token in bpetok.load(name).special_tokens}
    samples = [(path.stem, ordinary_documents(path, megabytes, special)) for path in paths]
    rivals = dict.fromkeys(n for job in jobs for n in JOBS[job].libraries if n != "bpetok")
    versions, tables = libraries.versions(rivals), []
    figures = {"machine": machine(), "versions": versions, "tables": tables}
    print(figures["machine"])
    load_kernels()
    with tempfile.TemporaryDirectory() as folder:
        track = Track(samples, encodings, versions, passes, Path(folder))
        for name in jobs:
            for count in threads if name == "documents" else [max(threads)]:
                cells = list(track.cells(JOBS[name], count))
                heading = {"job": name, "threads": count, "unit": JOBS[name].unit}
                tables.append(heading | summary(cells) | {"cells": cells})
                if output:
                    output.write_text(json.dumps(figures, indent=1) + "\n", encoding="ascii")
    print_summaries(tables)
    if wrong := [table["job"] for table in tables if table["worst"] == 0]:
        return f"bpetok's results differ from the first library's in: {', '.join(wrong)}."
    return None
