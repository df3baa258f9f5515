"""Run short programs in new processes."""

import os
import subprocess
import sys

# A kernel is cached under the files of its own folder, so a program that has one takes this name.
AS_A_KERNEL_MODULE = '__name__ = "bpetok.kernels.example"'
VOWELS = """
import sys, bpetok
tokens = [*"abcdefghijklmnopqrstuvwxyz", "aa", "ee", "ii", "oo", "uu"]
tokenizer = bpetok.BpeTokenizer(tokens, [(v, v) for v in "aeiou"], pretokenizer="whitespace")
"""


def start(program, stderr=subprocess.PIPE, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    command = [sys.executable, "-c", program]
    return subprocess.Popen(
        command, env=environment, text=True, stdout=subprocess.PIPE, stderr=stderr
    )


def output_of(process):
    """What a process prints. It must succeed, with nothing on standard error."""
    try:
        output, errors = process.communicate(timeout=900)
    finally:
        process.kill()
    assert (process.returncode, errors or "") == (0, "")
    return output.strip()
