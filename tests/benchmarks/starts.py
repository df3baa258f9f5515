"""Jobs that need a new process: commands, imports, first calls and first loads."""

import os
import subprocess
import sys
import tempfile

import bpetok
from tests.benchmarks.measuring import in_new_process, load_kernels, processors, timed
from tests.benchmarks.texts import WARM_UP


class Seconds(float):
    """The result of a job that times itself, to leave out its preparation."""


def python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True)
    if done.returncode:
        raise ChildProcessError(done.stderr.decode(errors="replace").strip())
    return done.stdout


def command(*arguments):
    python("-m", "bpetok", *arguments)


def first_encode(path, **variables):
    program = "import sys, bpetok; bpetok.load(sys.argv[1]).encode('Hi you')"
    python("-c", program, path, **variables)


def first_encode_ever(path):
    with tempfile.TemporaryDirectory() as folder:
        first_encode(path, BPETOK_CACHE_DIR=folder)


def first_codes(library, path):
    """A library's codes for a few words, from a new process that opens an exported encoding."""
    program = (
        "import pathlib, sys; from tests.benchmarks.calls import ENCODERS\n"
        "print(*ENCODERS[sys.argv[1]](pathlib.Path(sys.argv[2]), 1).one('Hi you'))"
    )
    return python("-c", program, library, path)


def first_load(path, is_cold):
    """From a file to its first codes, in a new process whose kernels are loaded already."""
    return Seconds(in_new_process(processors(), _first_load, path, is_cold))


def _first_load(path, is_cold):
    load_kernels()
    load = bpetok.load
    with tempfile.TemporaryDirectory() as folder:
        if is_cold:
            os.environ["BPETOK_CACHE_DIR"] = folder
        return timed(lambda: load(path, on_unknown="skip").encode(WARM_UP))[0]
